package allocator

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"time"
)

// eventLogValue returns an event's kind, recipient and fields as one group.
func eventLogValue(kind string, e Event) slog.Value {
	attrs := []slog.Attr{slog.String("kind", kind), slog.String("framework", string(e.Recipient()))}
	for name, value := range eventFields(e) {
		attrs = append(attrs, fieldAttr(name, value))
	}
	return slog.GroupValue(attrs...)
}

func fieldAttr(name string, v reflect.Value) slog.Attr {
	key := strings.ToLower(name)
	v = reflect.Indirect(v)
	switch value := v.Interface().(type) {
	case time.Time:
		return slog.Time(key, value)
	case fmt.Stringer:
		return slog.String(key, value.String())
	}
	if v.Kind() != reflect.Struct {
		return slog.Any(key, v.Interface())
	}
	var members []slog.Attr
	for name, value := range filledFields(v) {
		members = append(members, fieldAttr(name, value))
	}
	return slog.GroupAttrs(key, members...)
}

// eventLine spells an event as package slog does, whose quoting keeps any ID or
// message on the one line.
func eventLine(e slog.LogValuer) string {
	var line strings.Builder
	var record slog.Record
	record.AddAttrs(e.LogValue().Group()...)
	_ = slog.NewTextHandler(&line, nil).Handle(context.Background(), record) // A Builder never fails.
	_, fields, _ := strings.Cut(line.String(), " kind=")
	return strings.TrimSuffix(fields, "\n")
}

// String returns a form such as "gpus[0]:0.5", without the amount if that is zero.
func (d Device) String() string {
	if d.Amount == 0 {
		return fmt.Sprintf("%s[%s]", d.Resource, d.ID)
	}
	return fmt.Sprintf("%s[%s]:%v", d.Resource, d.ID, d.Amount)
}

// String returns the task, its agent and its deadline.
func (v Victim) String() string {
	return fmt.Sprintf("%s on %s by %s", v.Task, v.Agent, v.Deadline.Format(time.RFC3339Nano))
}

// String returns the event on one line, in a form that may change.
func (e *Offer) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *Offer) LogValue() slog.Value { return eventLogValue(kindOfEvent(e), e) }

// String returns the event on one line, in a form that may change.
func (e *Rescind) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *Rescind) LogValue() slog.Value { return eventLogValue(kindOfEvent(e), e) }

// String returns the event on one line, in a form that may change.
func (e *Launch) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *Launch) LogValue() slog.Value { return eventLogValue(kindOfEvent(e), e) }

// String returns the event on one line, in a form that may change.
func (e *Rejected) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *Rejected) LogValue() slog.Value { return eventLogValue(kindOfEvent(e), e) }

// String returns the event on one line, in a form that may change.
func (e *Notice) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *Notice) LogValue() slog.Value { return eventLogValue(kindOfEvent(e), e) }

// String returns the event on one line, in a form that may change.
func (e *Withdrawal) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *Withdrawal) LogValue() slog.Value { return eventLogValue(kindOfEvent(e), e) }

// String returns the event on one line, in a form that may change.
func (e *Kill) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *Kill) LogValue() slog.Value { return eventLogValue(kindOfEvent(e), e) }

// String returns the event on one line, in a form that may change.
func (e *Lost) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *Lost) LogValue() slog.Value { return eventLogValue(kindOfEvent(e), e) }

// String returns the event on one line, in a form that may change.
func (e *InverseOffer) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *InverseOffer) LogValue() slog.Value { return eventLogValue(kindOfEvent(e), e) }

// String returns the event on one line, in a form that may change.
func (e *Wait) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *Wait) LogValue() slog.Value { return eventLogValue(kindOfEvent(e), e) }

// String returns the event on one line, in a form that may change.
func (e *HookPanic) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *HookPanic) LogValue() slog.Value { return eventLogValue(kindOfEvent(e), e) }

// String returns the event on one line, in a form that may change.
func (e *UnknownEvent) String() string { return eventLine(e) }

// LogValue returns the event as a group, for package slog.
func (e *UnknownEvent) LogValue() slog.Value { return eventLogValue(e.Kind, e) }
