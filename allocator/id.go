package allocator

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tender/tender/allocator/internal/cluster"
)

// FrameworkID names a framework. The master chooses it.
type FrameworkID string

// TaskID names a task. The caller chooses it, and it is unique among the live
// tasks of all frameworks: a master whose frameworks choose their own adds a prefix.
type TaskID string

// RequestID names a request among those of its framework.
type RequestID string

// OfferID names an offer or an inverse offer. Its text form is "o1-42".
type OfferID struct{ id cluster.Serial }

// NoticeID names a notice. Its text form is "n1-42".
type NoticeID struct{ id cluster.Serial }

// WaitID is the single-use token of a hook's wait. Its text form is "w1-42".
type WaitID struct{ id cluster.Serial }

// String returns the text form.
func (o OfferID) String() string { return o.id.Format("o") }

// MarshalText returns the text form.
func (o OfferID) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText reads the text form.
func (o *OfferID) UnmarshalText(text []byte) error { return parseSerial(&o.id, "o", text) }

// String returns the text form.
func (n NoticeID) String() string { return n.id.Format("n") }

// MarshalText returns the text form.
func (n NoticeID) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// UnmarshalText reads the text form.
func (n *NoticeID) UnmarshalText(text []byte) error { return parseSerial(&n.id, "n", text) }

// String returns the text form.
func (w WaitID) String() string { return w.id.Format("w") }

// MarshalText returns the text form.
func (w WaitID) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText reads the text form.
func (w *WaitID) UnmarshalText(text []byte) error { return parseSerial(&w.id, "w", text) }

func parseSerial(s *cluster.Serial, prefix string, text []byte) error {
	rest, prefixed := strings.CutPrefix(string(text), prefix)
	left, right, _ := strings.Cut(rest, "-")
	epoch, badEpoch := strconv.ParseUint(left, 10, 64)
	seq, badSeq := strconv.ParseUint(right, 10, 64)
	if !prefixed || badEpoch != nil || badSeq != nil {
		return fmt.Errorf("%w: ID %.64q is not of the form %s1-42", ErrInvalid, text, prefix)
	}
	*s = cluster.Serial{Epoch: epoch, Seq: seq}
	return nil
}

// checkID refuses a caller's ID that is empty, too long, or would not survive JSON.
func checkID[ID ~string](kind string, id ID) error {
	switch {
	case id == "":
		return fmt.Errorf("%w: empty %s ID", ErrInvalid, kind)
	case len(id) > maxIDBytes:
		return fmt.Errorf("%w: %s ID %.32q… has %d bytes, more than %d", ErrLimit, kind, id, len(id), maxIDBytes)
	case !utf8.ValidString(string(id)):
		return fmt.Errorf("%w: %s ID %q is not UTF-8", ErrInvalid, kind, id)
	}
	return nil
}
