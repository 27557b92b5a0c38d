package scenario

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/input"
)

// The stated limits. Those on times are in package input, and on traces in package trace.
const (
	maxFileBytes = 64 << 20
	maxAgents    = 1_000_000
	maxDevices   = 10_000_000
	maxTasks     = 10_000_000
	maxGangTasks = 100_000
	maxIDBytes   = 1000
)

var (
	errMissing     = errors.New("missing")
	errNotPositive = errors.New("must be positive")
)

// fields converts the values of one JSON object, and keeps the first fault.
type fields struct{ err error }

func (f *fields) check(key string, err error) {
	if f.err == nil && err != nil {
		f.err = fmt.Errorf("%s: %w", key, err)
	}
}

// within returns the fault, if there is one, with the object's name.
func (f *fields) within(object string) error {
	if f.err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", object, f.err)
}

func (f *fields) require(key string, present bool) {
	if !present {
		f.check(key, errMissing)
	}
}

func parse[T any](f *fields, key, text string, parser func(string) (T, error)) T {
	value, err := parser(text)
	f.check(key, err)
	return value
}

func (f *fields) id(key, text string) string {
	f.require(key, text != "")
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		f.check(key, errors.New("not UTF-8 text"))
	}
	if len(text) > maxIDBytes {
		f.check(key, fmt.Errorf("%w: more than %d bytes", input.ErrLimit, maxIDBytes))
	}
	return text
}

func (f *fields) seconds(key string, value *float64, absent time.Duration) time.Duration {
	if value == nil {
		return absent
	}
	d, err := input.Seconds(*value)
	f.check(key, err)
	return d
}

// period is seconds for a time whose default is the allocator's.
func (f *fields) period(key string, value *float64) allocator.Period {
	if value == nil {
		return 0
	}
	return allocator.For(f.seconds(key, value, 0))
}

// span is seconds for a time that cannot be zero.
func (f *fields) span(key string, value *float64) time.Duration {
	d := f.seconds(key, value, Never)
	if d == 0 {
		f.check(key, errNotPositive)
	}
	return d
}

// count reads a positive whole number, 1 by default, that brings a running
// total to at most limit.
func (f *fields) count(key string, value *float64, total, limit int) int {
	n := or(value, 1)
	switch {
	case n < 1 || n != math.Trunc(n):
		f.check(key, fmt.Errorf("%g is not a positive whole number", n))
	case n > float64(limit-total):
		f.check(key, fmt.Errorf("%w: %g would make more than %d in all", input.ErrLimit, n, limit))
	default:
		return int(n)
	}
	return 0
}

func (f *fields) share(key string, value float64) {
	if value < 0 || value > 1 {
		f.check(key, fmt.Errorf("%g is not between 0 and 1", value))
	}
}

func or[T any](value *T, absent T) T {
	if value == nil {
		return absent
	}
	return *value
}
