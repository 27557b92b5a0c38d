package trace

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tender/tender/benchmark/internal/input"
)

var (
	// onClock is as Slurm, Python or a spreadsheet writes it: 1-02:00:00, "1 day, 2:00:00", 26:00:00.
	onClock = regexp.MustCompile(`^(?:(\d+)(?:-| days?,? ))?(\d+):([0-5]\d)(?::([0-5]\d))?(\.\d+)?$`)
	// withUnits is such as 1d12h or 1h 30m.
	withUnits = regexp.MustCompile(`^(?:([\d.]+)d ?)?(?:([\d.]+)h ?)?(?:([\d.]+)m ?)?(?:([\d.]+)s)?$`)
)

// span reads a length of time. An empty cell is zero, and a negative one is [Unknown].
func (s *spelling) span(text string) (time.Duration, error) {
	seconds, err := s.seconds(text)
	switch {
	case err != nil:
		return 0, err
	case seconds < 0:
		return Unknown, nil
	}
	return input.Seconds(seconds)
}

// estimate reads a time limit. One that is missing, or longer than any run, is zero.
func (s *spelling) estimate(text string) (time.Duration, error) {
	if isBlank(text) {
		return 0, nil
	}
	limit, err := s.span(text)
	if errors.Is(err, input.ErrLimit) {
		return 0, nil
	}
	return max(0, limit), err
}

func (s *spelling) seconds(text string) (float64, error) {
	seconds, err := s.amount(text)
	if err == nil {
		return seconds, nil
	}
	if parts := withUnits.FindStringSubmatch(text); parts != nil {
		return addUp(parts[1], parts[2], parts[3], parts[4])
	}
	parts := onClock.FindStringSubmatch(text)
	switch {
	case parts == nil && errors.Is(err, errNotNumber):
		return 0, errors.New("not a plain number of seconds, nor a time such as 01:30:00 or 1-02:00:00")
	case parts == nil:
		return 0, err
	case parts[4] != "":
		return addUp(parts[1], parts[2], parts[3], parts[4]+parts[5])
	case parts[1] != "":
		return addUp(parts[1], parts[2], parts[3]+parts[5], "")
	case s.slurm || parts[5] != "":
		return addUp("", "", parts[2], parts[3]+parts[5])
	}
	return 0, errors.New("could be hours and minutes, or minutes and seconds: write all three, as in 01:30:00")
}

func addUp(days, hours, minutes, seconds string) (total float64, err error) {
	units := []float64{86400, 3600, 60, 1}
	for i, text := range []string{days, hours, minutes, seconds} {
		value, err := strconv.ParseFloat("0"+text, 64)
		if err != nil {
			return 0, errNotNumber
		}
		total += float64(value * units[i])
	}
	return total, nil
}

// blanks are how logs say that a time is not known, or has no limit.
var blanks = []string{"", "-", "na", "n/a", "nan", "nat", "null", "none", "unknown", "invalid", "unlimited", "infinite", "partition_limit"}

func isBlank(text string) bool {
	return slices.ContainsFunc(blanks, func(blank string) bool { return strings.EqualFold(text, blank) })
}
