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

// A unit suits times from some number of seconds on.
type unit struct {
	name          string
	seconds, from float64
}

var units = []unit{{"s", 1, 0}, {"min", 60, longestInSeconds}, {"h", 3600, 2 * 3600}, {"d", 86400, 3 * 86400}}

// unitFor returns the unit that suits a typical time, or a larger one if that
// would give the longest more than four digits.
func unitFor(typical, longest float64) unit {
	i := 0
	for i+1 < len(units) && (typical >= units[i+1].from || longest >= 10_000*units[i].seconds) {
		i++
	}
	return units[i]
}

// A timing is seconds, or noTiming for a figure of no jobs.
type timing float64

const noTiming timing = -1

func (s Spread) timing(seconds float64) timing {
	if s.Jobs == 0 {
		return noTiming
	}
	return timing(seconds)
}

func (s Spread) mean() timing    { return s.timing(s.Mean) }
func (s Spread) p95() timing     { return s.timing(s.P95) }
func (s Spread) p99() timing     { return s.timing(s.P99) }
func (s Spread) longest() timing { return s.timing(s.Longest) }

// inOneUnit writes times so that they can be compared, taking their geometric mean as typical.
func inOneUnit(times []timing) []string {
	var logs, positive, longest float64
	for _, t := range times {
		if t > 0 {
			logs, positive, longest = logs+math.Log(float64(t)), positive+1, max(longest, float64(t))
		}
	}
	u := unitFor(math.Round(math.Exp(ratio(logs, positive))), longest)
	return each(times, func(t timing) string {
		if t == noTiming {
			return "-"
		}
		return digits(float64(t)/u.seconds) + " " + u.name
	})
}

// digits writes a number with about as many as a reader can use.
func digits(value float64) string {
	switch {
	case value == 0 || value >= 100:
		return fmt.Sprintf("%.0f", value)
	case value >= 1:
		return fmt.Sprintf("%.1f", value)
	case value >= 0.01:
		return fmt.Sprintf("%.2f", value)
	}
	return "<0.01"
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
