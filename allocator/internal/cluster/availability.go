package cluster

import "math"

// Spare returns how many more of its tasks may be put under notice.
func (r *Request) Spare() int {
	if r.Spec.MinAvailable == 0 {
		return math.MaxInt
	}
	return max(0, r.Available-r.Spec.MinAvailable)
}

// SetServing records that a task has been launched, or is being released. The caller
// recounts its request.
func (t *Task) SetServing(serving bool) {
	t.serving = serving
	t.FileMove()
	t.countAvailable()
}

// Available reports whether a task runs, and nothing has marked it to stop.
func (t *Task) Available() bool { return t.available }

// countAvailable follows any change in whether a task is available.
func (t *Task) countAvailable() {
	available := t.serving && !t.Leaving && !t.Doomed()
	if available == t.available {
		return
	}
	t.available = available
	switch r := t.Request; {
	case r == nil:
	case available:
		r.Available++
	default:
		r.Available--
	}
}
