package allocator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"reflect"
)

// eventKinds names each kind of event on the wire. The names are permanent.
var eventKinds = []struct {
	name string
	of   reflect.Type
}{
	{"offer", reflect.TypeFor[*Offer]()},
	{"rescind", reflect.TypeFor[*Rescind]()},
	{"launch", reflect.TypeFor[*Launch]()},
	{"rejected", reflect.TypeFor[*Rejected]()},
	{"notice", reflect.TypeFor[*Notice]()},
	{"withdrawal", reflect.TypeFor[*Withdrawal]()},
	{"kill", reflect.TypeFor[*Kill]()},
	{"lost", reflect.TypeFor[*Lost]()},
	{"inverse offer", reflect.TypeFor[*InverseOffer]()},
	{"wait", reflect.TypeFor[*Wait]()},
	{"hook panic", reflect.TypeFor[*HookPanic]()},
	{"ended", reflect.TypeFor[*Ended]()},
}

// UnknownEvent is what [UnmarshalEvent] makes of a kind from a later release.
// A type switch passes over it, and [MarshalEvent] writes it again whole, so a
// relay need not be upgraded first. An allocator never emits one.
type UnknownEvent struct {
	_         [0]func()
	Kind      string
	Framework FrameworkID

	text []byte
}

// Recipient returns the framework.
func (e *UnknownEvent) Recipient() FrameworkID { return e.Framework }
func (*UnknownEvent) event()                   {}

// eventHead is what the JSON of every event begins with, in any release.
type eventHead struct {
	Kind      string
	Framework FrameworkID
}

// MarshalEvent returns an event as a JSON object on one line: its Kind, such as
// "launch" or "inverse offer", its recipient as Framework, and then those of its
// fields that are not empty, under their Go names.
func MarshalEvent(e Event) ([]byte, error) {
	if unknown, ok := e.(*UnknownEvent); ok && unknown != nil && unknown.text != nil {
		return bytes.Clone(unknown.text), nil
	}
	kind := kindOfEvent(e)
	if kind == "" || reflect.ValueOf(e).IsNil() {
		return nil, fmt.Errorf("%w: this %T is not an event that an allocator made", ErrInvalid, e)
	}
	head, err := json.Marshal(eventHead{kind, e.Recipient()})
	if err != nil {
		return nil, badEvent(kind, err)
	}
	text := bytes.TrimSuffix(head, []byte("}"))
	for name, field := range eventFields(e) {
		value, err := json.Marshal(field.Interface())
		if err != nil {
			return nil, badEvent(kind, fmt.Errorf("%s: %w", name, err))
		}
		text = fmt.Appendf(text, ",%q:%s", name, value)
	}
	return append(text, '}'), nil
}

// UnmarshalEvent reads what [MarshalEvent] wrote, in this release or any other.
// It skips the fields that it does not know, and returns an [UnknownEvent] for
// such a kind. It keeps no reference to the text.
func UnmarshalEvent(text []byte) (Event, error) {
	var head eventHead
	if err := json.Unmarshal(text, &head); err != nil {
		return nil, fmt.Errorf("event: %w: %w", ErrInvalid, err)
	}
	if head.Kind == "" {
		return nil, fmt.Errorf("event: %w: it has no Kind", ErrInvalid)
	}
	e := newEvent(head.Kind)
	if e == nil {
		var line bytes.Buffer
		if err := json.Compact(&line, text); err != nil {
			return nil, badEvent(head.Kind, err)
		}
		return &UnknownEvent{Kind: head.Kind, Framework: head.Framework, text: line.Bytes()}, nil
	}
	if err := json.Unmarshal(text, e); err != nil {
		return nil, badEvent(head.Kind, err)
	}
	return e, nil
}

func badEvent(kind string, err error) error {
	if errors.Is(err, ErrInvalid) || errors.Is(err, ErrLimit) {
		return fmt.Errorf("event %.32q: %w", kind, err)
	}
	return fmt.Errorf("event %.32q: %w: %w", kind, ErrInvalid, err)
}

// kindOfEvent returns the name of an event's kind, or "" if it has none.
func kindOfEvent(e Event) string {
	for _, kind := range eventKinds {
		if kind.of == reflect.TypeOf(e) {
			return kind.name
		}
	}
	return ""
}

// newEvent returns an empty event of the kind with that name, or nil.
func newEvent(name string) Event {
	for _, kind := range eventKinds {
		if kind.name == name {
			return reflect.New(kind.of.Elem()).Interface().(Event)
		}
	}
	return nil
}

// eventFields yields what an event says besides its kind and recipient.
func eventFields(e Event) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for name, value := range filledFields(reflect.ValueOf(e).Elem()) {
			if name != "Kind" && name != "Framework" && !yield(name, value) {
				return
			}
		}
	}
}

// filledFields yields the exported fields of a struct that are not empty. By
// reflecting, it carries a new field of an event to the wire and to logs unasked.
func filledFields(record reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for field, value := range record.Fields() {
			if field.IsExported() && !isEmptyField(value) && !yield(field.Name, value) {
				return
			}
		}
	}
}

func isEmptyField(v reflect.Value) bool {
	switch value := v.Interface().(type) {
	case interface{ IsEmpty() bool }:
		return value.IsEmpty()
	case interface{ IsZero() bool }:
		return value.IsZero()
	}
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() == 0
	}
	return v.IsZero()
}
