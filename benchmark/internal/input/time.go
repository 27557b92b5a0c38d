package input

import (
	"fmt"
	"math"
	"time"
)

// MaxTime is the longest time that input may give: about 63 years. A few such
// times still add up inside a [time.Duration].
const MaxTime = 2e9 * time.Second

// Seconds converts a time to the nearest microsecond. A positive one stays positive.
func Seconds(seconds float64) (time.Duration, error) {
	switch {
	case seconds == 0:
		return 0, nil
	case seconds > MaxTime.Seconds():
		return 0, fmt.Errorf("%w: %g seconds is more than %.0f", ErrLimit, seconds, MaxTime.Seconds())
	case seconds > 0:
		return time.Duration(max(1, math.Round(seconds*1e6))) * time.Microsecond, nil
	}
	return 0, fmt.Errorf("%g seconds is negative", seconds)
}
