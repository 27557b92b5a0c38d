package resources

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// Every error from this package wraps one of these.
var (
	// ErrInvalid reports a malformed or contradictory value.
	ErrInvalid = errors.New("invalid input")
	// ErrLimit reports a value past a stated limit, or an overflow.
	ErrLimit = errors.New("limit exceeded")
	// ErrInsufficient reports that a bundle lacks what was asked of it.
	ErrInsufficient = errors.New("insufficient resources")
)

const (
	maxRoleDepth = 32
	maxNameBytes = 1024
	maxRanges    = 65536
	maxTextBytes = 1 << 20
)

var errOverflow = fmt.Errorf("%w: amount is above %v", ErrLimit, maxAmount)

// Shortfall is the error of asking a bundle for more than it holds.
type Shortfall struct {
	_ [0]func()

	// Missing is how much more was needed, by name. Ranges and sets count
	// their elements.
	Missing Quantities
}

// Error lists what is missing.
func (s *Shortfall) Error() string {
	return fmt.Sprintf("%v: short of %v", ErrInsufficient, s.Missing)
}

// Unwrap returns [ErrInsufficient].
func (s *Shortfall) Unwrap() error { return ErrInsufficient }

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// itemError points at an item by its position, counted from 1, and its text.
func itemError(index int, text string, err error) error {
	return fmt.Errorf("item %d %s: %w", index+1, excerpt(text), err)
}

// excerpt quotes a caller's text for an error message, and keeps it short.
func excerpt(s string) string {
	if utf8.RuneCountInString(s) > 80 {
		return fmt.Sprintf("%.80q...", s)
	}
	return fmt.Sprintf("%q", s)
}

// checkName applies the rules that all names and IDs share.
func checkName(what, s string) error {
	switch {
	case s == "":
		return invalid("%s is empty", what)
	case len(s) > maxNameBytes:
		return fmt.Errorf("%w: %s %s is longer than %d bytes", ErrLimit, what, excerpt(s), maxNameBytes)
	}
	return checkUTF8(what, s)
}

// checkUTF8 refuses the strings that JSON cannot carry.
func checkUTF8(what, s string) error {
	if !utf8.ValidString(s) {
		return invalid("%s %s is not UTF-8", what, excerpt(s))
	}
	return nil
}

func checkTextSize(bytes int) error {
	if bytes > maxTextBytes {
		return fmt.Errorf("%w: text of %d bytes is longer than %d", ErrLimit, bytes, maxTextBytes)
	}
	return nil
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
