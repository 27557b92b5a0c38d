package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
)

// Fault is a fault at a place in a JSON text.
type Fault struct {
	// Line counts from 1.
	Line int
	// Cause names the key, where there is one.
	Cause string
}

// DecodeJSON reads one JSON value into a T, whose fields all have json tags.
// Unlike [json.Unmarshal] it refuses keys that are unknown, repeated or in
// another letter case, and text that is not UTF-8.
func DecodeJSON[T any](data []byte) (T, *Fault) {
	var value T
	fail := func(offset int64, cause string) (T, *Fault) {
		return value, &Fault{1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")), cause}
	}
	for rest := data; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 {
			return fail(int64(len(data)-len(rest)), "not UTF-8 text")
		}
		rest = rest[size:]
	}
	err := json.Unmarshal(data, &value)
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fail(max(0, e.Offset-1), "not JSON: "+e.Error())
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fail(e.Offset, strings.TrimPrefix(fmt.Sprintf("%.80s: want %s, not %.40s", e.Field, describe(e.Type), e.Value), ": "))
	}
	keys := keyChecker{json.NewDecoder(bytes.NewReader(data)), map[reflect.Type]map[string]reflect.Type{}}
	if err = errors.Join(err, keys.check(reflect.TypeFor[T]())); err != nil {
		return fail(keys.InputOffset(), err.Error())
	}
	return value, nil
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float64:
		return "a number"
	}
	return "a whole number"
}

// A keyChecker walks a text that is known to have the shape of a type.
type keyChecker struct {
	*json.Decoder
	fields map[reflect.Type]map[string]reflect.Type
}

func (c keyChecker) check(t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if kind := t.Kind(); t == reflect.TypeFor[json.RawMessage]() ||
		kind != reflect.Slice && kind != reflect.Struct && kind != reflect.Map {
		return c.Decode(new(json.RawMessage))
	}
	if open, err := c.Token(); open == nil {
		return err
	}
	seen := map[string]bool{}
	for c.More() {
		member, err := c.member(t, seen)
		if err != nil {
			return err
		}
		if err := c.check(member); err != nil {
			return err
		}
	}
	_, err := c.Token()
	return err
}

// member reads the next key, unless t is a list, and returns the type of its value.
func (c keyChecker) member(t reflect.Type, seen map[string]bool) (reflect.Type, error) {
	if t.Kind() == reflect.Slice {
		return t.Elem(), nil
	}
	token, err := c.Token()
	key, ok := token.(string)
	switch {
	case !ok:
		return nil, errors.Join(io.ErrUnexpectedEOF, err)
	case seen[key]:
		return nil, fmt.Errorf("key %.64q is repeated", key)
	}
	seen[key] = true
	if t.Kind() == reflect.Map {
		return t.Elem(), nil
	}
	if c.fields[t] == nil {
		c.fields[t] = map[string]reflect.Type{}
		for field := range t.Fields() {
			c.fields[t][field.Tag.Get("json")] = field.Type
		}
	}
	if member, ok := c.fields[t][key]; ok {
		return member, nil
	}
	return nil, fmt.Errorf("unknown key %.64q; the keys here are %s", key, strings.Join(slices.Sorted(maps.Keys(c.fields[t])), ", "))
}
