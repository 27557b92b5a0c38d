// Package jsontime gives fields of type [time.Duration] a readable JSON form.
package jsontime

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/tender/tender/resources"
)

// Duration is written as "1m30s". It is read from such a string, or from a number
// of nanoseconds, which is how package json writes a [time.Duration].
type Duration time.Duration

// MarshalText returns the form of [time.Duration.String].
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalJSON reads either form. Null changes nothing.
func (d *Duration) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*time.Duration)(d)) == nil {
		return nil
	}
	var text string
	if json.Unmarshal(data, &text) == nil {
		if parsed, err := time.ParseDuration(text); err == nil {
			*d = Duration(parsed)
			return nil
		}
	}
	return fmt.Errorf(`%w: %.64s is neither a duration such as "30s" nor a whole number of nanoseconds`, resources.ErrInvalid, data)
}
