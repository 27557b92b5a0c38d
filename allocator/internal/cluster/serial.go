package cluster

import "strconv"

// A Serial never repeats: seq only grows, and a master that has lost its state
// starts a new epoch.
type Serial struct{ Epoch, Seq uint64 }

// Format returns the text form, such as "o1-42".
func (s Serial) Format(prefix string) string {
	return prefix + strconv.FormatUint(s.Epoch, 10) + "-" + strconv.FormatUint(s.Seq, 10)
}
