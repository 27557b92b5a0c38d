package resources

import (
	"cmp"
	"strings"
)

// traits is all that sets an item apart from others of its name and kind. It is
// immutable once an item points to it.
type traits struct {
	reservations []Reservation // outermost first
	source       *Source
	volume       *Volume
	shared       bool
	revocable    bool

	// The rest is derived once, so that arithmetic need not look at the above.
	role     Role
	volumeID string
	text     string // canonical, and so equal only for equal traits
	identity string // the text without a volume's mode and container path
	err      error  // what New will say against them
}

var noTraits traits

// edit returns the item with changed traits.
func (it Item) edit(change func(*traits)) Item {
	t, d := *it.traits(), *it.details()
	change(&t)
	t.derive()
	d.traits = &t
	if t.text == "" {
		d.traits = &noTraits
	}
	it.detail = &d
	if t.text == "" && d.kind == KindScalar {
		it.detail = nil
	}
	return it
}

func (t *traits) derive() {
	t.role, t.volumeID = "", ""
	if n := len(t.reservations); n > 0 {
		t.role = t.reservations[n-1].Role
	}
	if t.volume != nil {
		t.volumeID = t.volume.ID
	}
	t.text, t.err = string(t.appendText(nil)), t.validate()
	t.identity = t.text
	if t.volume != nil {
		unmounted := *t
		unmounted.volume = &Volume{ID: t.volume.ID, Principal: t.volume.Principal}
		t.identity = string(unmounted.appendText(nil))
	}
}

func (t *traits) validate() error {
	if err := cmp.Or(validateStack(t.reservations), t.source.validate(), t.volume.validate()); err != nil {
		return err
	}
	switch {
	case t.shared && t.volume == nil:
		return invalid("only a volume can be shared")
	case t.revocable && t.volume != nil:
		return invalid("a volume cannot be revocable")
	case t.revocable && t.dynamic():
		return invalid("a revocable resource cannot be reserved dynamically")
	}
	return nil
}

// compare puts the volumes of one role and ID side by side, where a repeat is
// easy to find.
func (t *traits) compare(o *traits) int {
	if t == o || t.identity == o.identity {
		return 0
	}
	return cmp.Or(
		cmp.Compare(t.role, o.role),
		strings.Compare(t.volumeID, o.volumeID),
		strings.Compare(t.identity, o.identity),
	)
}

// Revocable reports whether the item may be taken back at any time.
func (it Item) Revocable() bool { return it.traits().revocable }

// AsRevocable returns the item marked revocable. Volumes and dynamically
// reserved items cannot be.
func (it Item) AsRevocable() Item {
	return it.edit(func(t *traits) { t.revocable = true })
}
