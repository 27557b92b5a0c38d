package placement

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tender/tender/resources"
)

const (
	maxNameBytes = 1024
	maxTextBytes = 1 << 20
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", resources.ErrInvalid, fmt.Sprintf(format, args...))
}

// excerpt quotes a caller's text for an error message, and keeps it short.
func excerpt(s string) string {
	if utf8.RuneCountInString(s) > 80 {
		return fmt.Sprintf("%.80q...", s)
	}
	return fmt.Sprintf("%q", s)
}

// checkText refuses a string that is too long, or that JSON cannot carry.
func checkText(what, s string, limit int) error {
	switch {
	case len(s) > limit:
		return fmt.Errorf("%w: %s %s is longer than %d bytes", resources.ErrLimit, what, excerpt(s), limit)
	case !utf8.ValidString(s):
		return invalid("%s %s is not UTF-8", what, excerpt(s))
	}
	return nil
}

func checkName(what, s string) error {
	if s == "" {
		return invalid("%s is empty", what)
	}
	return checkText(what, s, maxNameBytes)
}

// decodeJSON refuses unknown members: a misspelt one would silently change
// where work runs.
func decodeJSON[T any](data []byte, target *T) error {
	if !utf8.Valid(data) || !json.Valid(data) {
		return invalid("%s is not JSON in UTF-8", excerpt(string(data)))
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(target)
	if err != nil && !errors.Is(err, resources.ErrInvalid) {
		return fmt.Errorf("%w: %w", resources.ErrInvalid, err)
	}
	return err
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
