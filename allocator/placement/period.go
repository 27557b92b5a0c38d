package placement

import (
	"math"
	"time"
)

// Period is a length of time in a setting where zero is a real choice. The zero
// value means the setting's default; use [For] or [Forever] for anything else.
type Period int64

// Forever is the period that never ends.
const Forever Period = math.MaxInt64

// noTime is a real zero. Positive periods are nanoseconds.
const noTime Period = -1

// For returns the period d. Zero or less means no time at all, not the default.
func For(d time.Duration) Period {
	if d <= 0 {
		return noTime
	}
	return Period(d)
}

// Or returns the period's length, or def for the default. [Forever] gives the
// largest Duration, so take care when adding to it.
func (p Period) Or(def time.Duration) time.Duration {
	if p == 0 {
		return def
	}
	return time.Duration(max(p, 0))
}

// String returns "default", "forever" or a duration such as "1m30s".
func (p Period) String() string {
	switch p {
	case 0:
		return "default"
	case Forever:
		return "forever"
	}
	return p.Or(0).String()
}

// MarshalText returns the text of [Period.String].
func (p Period) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads "default", "forever" or what [time.ParseDuration] reads.
func (p *Period) UnmarshalText(text []byte) error {
	switch s := string(text); s {
	case "default":
		*p = 0
	case "forever":
		*p = Forever
	default:
		d, err := time.ParseDuration(s)
		if err != nil {
			return invalid(`period %s is not "default", "forever" or a duration such as "90s"`, excerpt(s))
		}
		*p = For(d)
	}
	return nil
}
