package loop

import (
	"encoding/json"

	"github.com/tender/tender/allocator/internal/jsontime"
)

// MarshalJSON writes Lag in the form "30s".
func (c Config) MarshalJSON() ([]byte, error) { return json.Marshal(c.jsonForm()) }

// UnmarshalJSON reads Lag in the form "30s", or as nanoseconds.
func (c *Config) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, c.jsonForm()) }

// jsonForm is a view of c without its methods, in which Lag has a readable form.
func (c *Config) jsonForm() any {
	type plain Config
	return &struct {
		*plain
		Lag *jsontime.Duration
	}{(*plain)(c), (*jsontime.Duration)(&c.Lag)}
}
