package placement

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Effect is what a taint does to work that does not tolerate it. The zero
// Effect is valid only in a [Toleration], where it stands for any.
type Effect uint8

// The effects, as in Kubernetes.
const (
	NoSchedule       Effect = iota + 1 // nothing new is placed on the agent
	PreferNoSchedule                   // other agents are tried first
	NoExecute                          // nothing new is placed, and running tasks are evicted
)

var effects = enum[Effect]{"effect", 0, []string{"", "NoSchedule", "PreferNoSchedule", "NoExecute"}}

// String returns the effect's name, which is empty for the zero Effect.
func (e Effect) String() string { return effects.name(e) }

// MarshalText returns the effect's name.
func (e Effect) MarshalText() ([]byte, error) { return effects.marshal(e) }

// UnmarshalText reads an effect's name.
func (e *Effect) UnmarshalText(text []byte) error { return effects.unmarshal(e, text) }

// Taint marks an agent as unfit for work that does not tolerate it. Its key and
// value each have up to 1,024 bytes of visible characters other than ':' and '='.
type Taint struct {
	_ [0]func()

	// Key says what is the matter. It is required.
	Key string `json:"key"`
	// Value qualifies the key. It is optional.
	Value string `json:"value,omitempty"`
	// Effect is required.
	Effect Effect `json:"effect"`
}

// ParseTaint reads "key=value:Effect" or "key:Effect".
func ParseTaint(text string) (Taint, error) {
	var t Taint
	pair, effect, _ := strings.Cut(text, ":")
	t.Key, t.Value, _ = strings.Cut(pair, "=")
	if err := t.Effect.UnmarshalText([]byte(effect)); err != nil {
		return Taint{}, fmt.Errorf("taint %s: %w", excerpt(text), err)
	}
	if err := t.Validate(); err != nil {
		return Taint{}, err
	}
	return t, nil
}

// Validate reports whether the taint is well formed.
func (t Taint) Validate() error {
	err := cmp.Or(checkTaintWord("key", t.Key), checkTaintWord("value", t.Value), effects.check(t.Effect))
	switch {
	case t.Key == "":
		err = invalid("it has no key")
	case t.Effect == 0:
		err = invalid("it has no effect")
	}
	if err != nil {
		return fmt.Errorf("taint %s: %w", excerpt(t.String()), err)
	}
	return nil
}

func checkTaintWord(what, s string) error {
	if err := checkText(what, s, maxNameBytes); err != nil {
		return err
	}
	if strings.ContainsAny(s, ":= ") || strings.ContainsFunc(s, invisible) {
		return invalid("%s %s holds ':', '=', a space or an unprintable character", what, excerpt(s))
	}
	return nil
}

// String returns the text that [ParseTaint] reads.
func (t Taint) String() string {
	if t.Value == "" {
		return t.Key + ":" + t.Effect.String()
	}
	return t.Key + "=" + t.Value + ":" + t.Effect.String()
}

// Toleration lets work run on agents with the taints that it matches.
type Toleration struct {
	_ [0]func()

	// Key is the taint's key. Empty, which needs AnyValue, matches every key.
	Key string `json:"key,omitempty"`
	// Value is the taint's value. With AnyValue it must be empty.
	Value string `json:"value,omitempty"`
	// AnyValue matches every value, like Kubernetes's operator Exists.
	AnyValue bool `json:"any_value,omitempty"`
	// Effect is the taint's effect. Zero matches every effect.
	Effect Effect `json:"effect,omitempty"`
	// For is how long a task may stay after a NoExecute taint is set. The
	// default is for ever.
	For Period `json:"for,omitempty"`
}

// Validate reports whether the toleration is well formed.
func (t Toleration) Validate() error {
	err := cmp.Or(checkTaintWord("key", t.Key), checkTaintWord("value", t.Value), effects.check(t.Effect))
	switch {
	case t.Key == "" && !t.AnyValue:
		err = invalid("an empty key needs AnyValue")
	case t.Value != "" && t.AnyValue:
		err = invalid("it has both a value and AnyValue")
	}
	if err != nil {
		return fmt.Errorf("toleration of %s: %w", excerpt(t.Key), err)
	}
	return nil
}

// Tolerates reports whether the toleration matches the taint, for however long.
func (t Toleration) Tolerates(taint Taint) bool {
	return (t.Effect == 0 || t.Effect == taint.Effect) &&
		(t.Key == taint.Key || t.Key == "" && t.AnyValue) &&
		(t.AnyValue || t.Value == taint.Value)
}

// Tolerance returns how long a taint is tolerated: the longest period among the
// tolerations that match it, with the largest Duration standing for ever. If
// none matches, it returns 0 and false.
func Tolerance(t Taint, by []Toleration) (d time.Duration, tolerated bool) {
	for _, toleration := range by {
		if toleration.Tolerates(t) {
			d, tolerated = max(d, toleration.For.Or(time.Duration(Forever))), true
		}
	}
	return d, tolerated
}
