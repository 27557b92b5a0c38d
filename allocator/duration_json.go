package allocator

import (
	"encoding/json"

	"github.com/tender/tender/allocator/internal/jsontime"
)

// Each jsonForm below is a view of its struct in which the durations are hidden
// by fields of the same names that point at them. Its type plain has no methods,
// so package json does not call back.

// MarshalJSON writes Duration in the form "30s".
func (t Task) MarshalJSON() ([]byte, error) { return json.Marshal(t.jsonForm()) }

// UnmarshalJSON reads Duration in the form "30s", or as nanoseconds.
func (t *Task) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, t.jsonForm()) }

func (t *Task) jsonForm() any {
	type plain Task
	return &struct {
		*plain
		Duration *jsontime.Duration
	}{(*plain)(t), (*jsontime.Duration)(&t.Duration)}
}

// MarshalJSON writes Duration in the form "30s".
func (t TaskInfo) MarshalJSON() ([]byte, error) { return json.Marshal(t.jsonForm()) }

// UnmarshalJSON reads Duration in the form "30s", or as nanoseconds.
func (t *TaskInfo) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, t.jsonForm()) }

func (t *TaskInfo) jsonForm() any {
	type plain TaskInfo
	return &struct {
		*plain
		Duration *jsontime.Duration
	}{(*plain)(t), (*jsontime.Duration)(&t.Duration)}
}

// MarshalJSON writes Duration in the form "30s".
func (w Window) MarshalJSON() ([]byte, error) { return json.Marshal(w.jsonForm()) }

// UnmarshalJSON reads Duration in the form "30s", or as nanoseconds.
func (w *Window) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, w.jsonForm()) }

func (w *Window) jsonForm() any {
	type plain Window
	return &struct {
		*plain
		Duration *jsontime.Duration
	}{(*plain)(w), (*jsontime.Duration)(&w.Duration)}
}

// MarshalJSON writes Delay and MinRuntime in the form "30s".
func (c ReclaimConfig) MarshalJSON() ([]byte, error) { return json.Marshal(c.jsonForm()) }

// UnmarshalJSON reads Delay and MinRuntime in the form "30s", or as nanoseconds.
func (c *ReclaimConfig) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, c.jsonForm()) }

func (c *ReclaimConfig) jsonForm() any {
	type plain ReclaimConfig
	return &struct {
		*plain
		Delay      *jsontime.Duration
		MinRuntime *jsontime.Duration
	}{(*plain)(c), (*jsontime.Duration)(&c.Delay), (*jsontime.Duration)(&c.MinRuntime)}
}
