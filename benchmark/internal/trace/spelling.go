package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tender/tender/benchmark/internal/input"
)

// perSecond has the date layouts of a column that holds numbers.
var perSecond = map[string]float64{"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}

// A spelling reads the numbers and dates of one file, and refuses those that
// could mean two things.
type spelling struct {
	decimal, dateLayout string
	// commaLocale says that the file comes from where 1.234 may be over a thousand.
	commaLocale bool
	// slurm says that 10:00 is ten minutes.
	slurm bool

	lastLayout string // of the row before, which the next most likely shares
	sawSeconds bool
}

var errNotNumber = errors.New("not a plain number")

// number reads decimal notation only: ParseFloat alone would take NaN and 0x1p4.
func number(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789+-.eE") != "" {
		return 0, errNotNumber
	}
	return value, nil
}

var grouped = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)

// amount reads a number. An empty cell is zero.
func (s *spelling) amount(text string) (float64, error) {
	switch {
	case text == "":
		return 0, nil
	case s.decimal == "," && strings.Contains(text, "."):
		return 0, errors.New("a point, but the decimal mark is a comma: write numbers without grouping")
	case s.decimal == ",":
		text = strings.Replace(text, ",", ".", 1)
	case strings.Contains(text, ","):
		return 0, errors.New(`a comma in a number: write numbers without grouping, or set "decimal": "," in the scenario's trace`)
	case s.decimal == "" && s.commaLocale && grouped.MatchString(text):
		return 0, errors.New(`the point could group thousands: if it marks a fraction, set "decimal": "." in the scenario's trace`)
	}
	return number(text)
}

// instant reads seconds, or a date as the time since 1970. A date without a
// zone is in UTC.
func (s *spelling) instant(text string) (time.Duration, error) {
	if text == "" {
		return 0, errors.New("the submission time is missing")
	}
	unit, numeric := perSecond[s.dateLayout]
	if s.dateLayout != "" && !numeric {
		date, err := time.Parse(s.dateLayout, text)
		if err != nil {
			return 0, fmt.Errorf("not a date in the layout %q", s.dateLayout)
		}
		return sinceEpoch(date)
	}
	value, err := s.amount(text)
	switch {
	case err == nil && s.lastLayout != "":
		return 0, errors.New("seconds, but earlier rows have dates")
	case err == nil && !numeric && value > maxClock:
		return 0, fmt.Errorf(`%w: too large for seconds: set "date_layout" in the scenario's trace, such as "milliseconds"`, input.ErrLimit)
	case err == nil:
		s.sawSeconds = true
		return clock(value / max(1, unit))
	case numeric || strings.Trim(text, "0123456789,.") == "" && strings.Count(text, ".") < 2:
		return 0, err
	}
	return s.date(text)
}

// dateLayouts all put the year first or name the month. Zones are numeric or
// UTC, because package time takes an abbreviation that it does not know for UTC.
var dateLayouts = func() (layouts []string) {
	for _, day := range []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2-Jan-2006", "2 January 2006",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "Mon, 2 Jan 2006"} {
		layouts = append(layouts, day)
		for _, hour := range []string{" 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"} {
				layouts = append(layouts, day+hour+zone)
			}
		}
	}
	return append(layouts, time.ANSIC, "20060102T150405", "20060102T150405Z0700")
}()

func (s *spelling) date(text string) (time.Duration, error) {
	layout := cmp.Or(s.lastLayout, dateLayouts[0])
	date, err := time.Parse(layout, text)
	for i := 0; err != nil && i < len(dateLayouts); i++ {
		layout = dateLayouts[i]
		date, err = time.Parse(layout, text)
	}
	switch {
	case err != nil:
		return 0, errors.New(`not seconds, nor a date that has only one reading: set "date_layout" in the scenario's trace, ` +
			`such as "2/1/2006 15:04" for the day first or "1/2/2006 15:04" for the month first`)
	case s.sawSeconds:
		return 0, errors.New("a date, but earlier rows have seconds")
	}
	s.lastLayout = layout
	return sinceEpoch(date)
}

// maxClock bounds a submission time before it is rebased. It admits Unix times
// and refuses them in milliseconds, and any two can be subtracted.
const maxClock = 4.5e9

func clock(seconds float64) (time.Duration, error) {
	if math.Abs(seconds) > maxClock {
		return 0, fmt.Errorf("%w: %.0f seconds from zero, or from 1970, is more than %.0f", input.ErrLimit, seconds, maxClock)
	}
	return time.Duration(math.Round(seconds*1e6)) * time.Microsecond, nil
}

func sinceEpoch(date time.Time) (time.Duration, error) {
	whole, err := clock(float64(date.Unix()))
	return whole + time.Duration(date.Nanosecond()).Round(time.Microsecond), err
}

// checkClock refuses a column of numbers that could all be dates.
func (s *spelling) checkClock(rows []Row) error {
	if s.dateLayout != "" || !s.sawSeconds || len(rows) == 0 {
		return nil
	}
	all := func(is func(Row) bool) bool {
		return !slices.ContainsFunc(rows, func(r Row) bool { return !is(r) })
	}
	const fix = `set "date_layout": "seconds" in the scenario's trace if they are seconds`
	switch {
	case all(isCompactDate):
		return errors.New(`the numbers could be dates: ` + fix + `, or "20060102" if not`)
	case all(isSpreadsheetDay) && !all(func(r Row) bool { return r.Submit%time.Second == 0 }):
		return errors.New(`the numbers could be a spreadsheet's count of days: ` + fix + `, or save them as dates`)
	}
	return nil
}

func isCompactDate(r Row) bool {
	date, err := time.Parse("20060102", fmt.Sprint(int64(r.Submit/time.Second)))
	return err == nil && date.Year() >= 1980 && date.Year() < 2050
}

// isSpreadsheetDay covers the years 2000 to 2039, in days since 1900.
func isSpreadsheetDay(r Row) bool {
	return r.Submit >= 36526*time.Second && r.Submit < 51136*time.Second
}

// CheckDateLayout refuses a [Layout.DateLayout] that would lose a part of a date.
func CheckDateLayout(layout string) error {
	if layout == "" || perSecond[layout] > 0 {
		return nil
	}
	if strings.Contains(layout, "MST") {
		return errors.New("a zone's abbreviation has no certain offset: use -0700, or spell out the one that the file has")
	}
	sample := time.Date(2017, 10, 29, 17, 0, 0, 0, time.UTC)
	got, err := time.Parse(layout, sample.Format(layout))
	if err != nil || !got.Equal(sample) && !got.Equal(sample.Truncate(24*time.Hour)) {
		return fmt.Errorf(`%.64q is not a layout: write 2 January 2006, 15:04:05 as the file would, such as "2/1/2006 15:04:05"`, layout)
	}
	return nil
}
