package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Printable escapes whatever in a text could move a terminal's cursor, or hide or reorder text.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

const longestInSeconds = 600

// span writes seconds in a unit that suits them.
func span(seconds float64) string {
	switch {
	case seconds < 10:
		return fmt.Sprintf("%.2g s", math.Round(seconds*100)/100)
	case seconds < longestInSeconds:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds < 2*3600:
		return fmt.Sprintf("%.0f min", seconds/60)
	case seconds < 3*86400:
		return fmt.Sprintf("%.1f h", seconds/3600)
	}
	return fmt.Sprintf("%.1f d", seconds/86400)
}

func percent(share float64) string {
	switch {
	case share == 0:
		return "0%"
	case share < 0.0001:
		return "<0.01%"
	case share < 0.01:
		return fmt.Sprintf("%.2f%%", 100*share)
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// figure writes one of the figures of some waits, or a dash if there were none.
func (w Waits) figure(seconds float64) string {
	if w.Jobs == 0 {
		return "-"
	}
	return span(seconds)
}

// exactFigure adds the seconds to a figure in another unit.
func (w Waits) exactFigure(seconds float64) string {
	if seconds < longestInSeconds {
		return w.figure(seconds)
	}
	return fmt.Sprintf("%s (%.0f s)", span(seconds), seconds)
}
