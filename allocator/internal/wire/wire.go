// Package wire is the encoding of snapshots. One [Codec] either writes the values
// that it is given pointers to, or reads into them, so that a format is described
// once and cannot be read otherwise than it was written.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/exp/constraints"
)

// Codec writes or reads. After its first error it reads only zeros.
type Codec struct {
	data    []byte
	reading bool
	err     error
}

// NewWriter returns a codec that writes.
func NewWriter() *Codec { return new(Codec) }

// NewReader returns a codec that reads data.
func NewReader(data []byte) *Codec { return &Codec{data: data, reading: true} }

// Loaded reports whether the codec reads, and all so far has been read well.
func (c *Codec) Loaded() bool { return c.reading && c.err == nil }

// Reading reports whether the codec reads.
func (c *Codec) Reading() bool { return c.reading }

// Bytes returns what has been written, or is left to read.
func (c *Codec) Bytes() []byte { return c.data }

// Err returns the first error.
func (c *Codec) Err() error { return c.err }

// Fail records an error, unless it is nil or not the first.
func (c *Codec) Fail(err error) {
	if c.err == nil && err != nil {
		c.err, c.data = err, nil
	}
}

// Require fails unless what has been read passes a check, and reports whether all is well.
func (c *Codec) Require(ok bool, otherwise string) bool {
	if c.reading && !ok {
		c.Fail(errors.New(otherwise))
	}
	return c.err == nil
}

// Int codes integers.
func Int[T constraints.Integer](c *Codec, values ...*T) {
	for _, v := range values {
		if !c.reading {
			c.data = binary.AppendVarint(c.data, int64(*v))
			continue
		}
		x, n := binary.Varint(c.data)
		if *v = 0; c.Require(n > 0 && int64(T(x)) == x, "a number is malformed") {
			*v, c.data = T(x), c.data[n:]
		}
	}
}

// Bool codes booleans.
func (c *Codec) Bool(values ...*bool) {
	for _, v := range values {
		var bit uint8
		if *v {
			bit = 1
		}
		if Int(c, &bit); c.reading {
			*v = c.Require(bit <= 1, "a flag is malformed") && bit == 1
		}
	}
}

// If codes a condition, and returns it as it was written.
func (c *Codec) If(condition bool) bool {
	c.Bool(&condition)
	return condition
}

// Float codes a float.
func (c *Codec) Float(v *float64) {
	bits := math.Float64bits(*v)
	if Int(c, &bits); c.reading {
		*v = math.Float64frombits(bits)
	}
}

// Time codes a time, which is read in UTC.
func (c *Codec) Time(v *time.Time) {
	seconds, nanoseconds := v.Unix(), int64(v.Nanosecond())
	if Int(c, &seconds, &nanoseconds); c.reading {
		*v = time.Unix(seconds, nanoseconds).UTC()
	}
}

// Len codes a number of things, each of which takes at least a byte.
func (c *Codec) Len(n int) int {
	Int(c, &n)
	if !c.Require(n >= 0 && n <= len(c.data), "a length is beyond the end") {
		return 0
	}
	return n
}

// Text codes strings.
func Text[T ~string](c *Codec, values ...*T) {
	for _, v := range values {
		if n := c.Len(len(*v)); c.reading {
			*v, c.data = T(c.data[:n]), c.data[n:]
		} else {
			c.data = append(c.data, *v...)
		}
	}
}

// Slice codes a slice. An empty one is read as nil.
func Slice[T any](c *Codec, s *[]T, each func(*T)) {
	n := c.Len(len(*s))
	for i := 0; i < n && c.err == nil; i++ {
		if c.reading {
			*s = append(*s, *new(T))
		}
		each(&(*s)[i])
	}
}

// Each codes things that are to be written or, when reading, new ones, which it returns.
func Each[T any](c *Codec, things []*T, each func(*T)) []*T {
	if c.reading {
		things = nil
	}
	Slice(c, &things, func(thing **T) {
		if c.reading {
			*thing = new(T)
		}
		each(*thing)
	})
	return things
}

// Table numbers things, so that what is coded after them can refer to them.
// The zero value is empty.
type Table[T any] struct {
	things  []*T
	numbers map[*T]int
}

// Add gives a thing the next number.
func (t *Table[T]) Add(c *Codec, thing *T) {
	if !c.reading {
		if t.numbers == nil {
			t.numbers = map[*T]int{}
		}
		t.numbers[thing] = len(t.things)
	}
	t.things = append(t.things, thing)
}

// All returns the things in order.
func (t *Table[T]) All() []*T { return t.things }

// Ref codes a reference to a thing in the table.
func (t *Table[T]) Ref(c *Codec, ref **T) {
	number := t.numbers[*ref]
	if Int(c, &number); c.reading && c.Require(number >= 0 && number < len(t.things), "a reference leads nowhere") {
		*ref = t.things[number]
	}
}

// Pool codes immutable values that repeat: in full the first time, and then by number.
type Pool[T any] struct {
	// Key is equal for equal values. Encode and Decode give the full form.
	Key    func(T) string
	Encode func(T) ([]byte, error)
	Decode func(*T, []byte) error

	values  []T
	numbers map[string]int
}

// Code codes a value, and returns its number.
func (p *Pool[T]) Code(c *Codec, v *T) int {
	if c.reading {
		return p.read(c, v)
	}
	key := p.Key(*v)
	number, known := p.numbers[key]
	if !known {
		if number = len(p.numbers); p.numbers == nil {
			p.numbers = map[string]int{}
		}
		p.numbers[key] = number
	}
	if Int(c, &number); !known {
		full, err := p.Encode(*v)
		c.Fail(err)
		Text(c, new(string(full)))
	}
	return number
}

func (p *Pool[T]) read(c *Codec, v *T) (number int) {
	if Int(c, &number); number == len(p.values) {
		var full string
		Text(c, &full)
		p.values = append(p.values, *new(T))
		if err := p.Decode(&p.values[number], []byte(full)); err != nil {
			c.Fail(fmt.Errorf("value %.40q: %w", full, err))
		}
	}
	if c.Require(number >= 0 && number < len(p.values), "a reference leads nowhere") {
		*v = p.values[number]
	}
	return number
}
