package resources

import (
	"strconv"
	"strings"
	"unicode"
)

// String returns the canonical text: equal bundles give equal strings, and
// [Parse] reads it back, whatever characters the items hold. Simple items are
// in Mesos's form, "cpus(eng):2;ports:[80-80]". The others extend it, as in
// "disk(db dynamic label:shard=3)<mount=/mnt/a volume=v1>:100".
func (r Resources) String() string { return string(r.appendText(make([]byte, 0, 128))) }

// MarshalText returns the text of [Resources.String].
func (r Resources) MarshalText() ([]byte, error) { return r.appendText(nil), nil }

func (r Resources) appendText(b []byte) []byte {
	for i, it := range r.items {
		b = it.appendText(separate(b, i, ';'))
	}
	return b
}

// String returns the item as [Resources.String] prints it.
func (it Item) String() string { return string(it.appendText(nil)) }

func (it Item) appendText(b []byte) []byte {
	d := it.details()
	b = appendWord(b, it.name)
	b = append(append(b, d.traits.text...), ':')
	switch d.kind {
	case KindRanges:
		b = append(b, '[')
		for i, r := range d.spans {
			b = strconv.AppendUint(separate(b, i, ','), r.Begin, 10)
			b = strconv.AppendUint(append(b, '-'), r.End, 10)
		}
		return append(b, ']')
	case KindSet:
		b = append(b, '{')
		for i, member := range d.members {
			b = appendWord(separate(b, i, ','), member)
		}
		return append(b, '}')
	}
	return it.size.appendText(b)
}

func (t *traits) appendText(b []byte) []byte {
	for _, r := range t.reservations {
		b = r.appendText(b)
	}
	var marks []byte
	if t.mount() {
		marks = appendSetting(marks, "mount", t.source.Root)
	} else if t.source != nil {
		marks = appendSetting(marks, "path", t.source.Root)
	}
	if t.volume != nil {
		marks = t.volume.appendText(marks)
	}
	marks = appendFlag(marks, "shared", t.shared)
	marks = appendFlag(marks, "revocable", t.revocable)
	if len(marks) == 0 {
		return b
	}
	marks[0] = '<' // in place of the first mark's leading space
	return append(append(b, marks...), '>')
}

func (r Reservation) appendText(b []byte) []byte {
	b = appendWord(append(b, '('), string(r.Role))
	b = appendFlag(b, "dynamic", r.Dynamic)
	if r.Principal != "" {
		b = appendSetting(b, "principal", r.Principal)
	}
	for _, key := range r.labelKeys() {
		b = appendWord(append(b, " label:"...), key)
		b = appendWord(append(b, '='), r.Labels[key])
	}
	return append(b, ')')
}

func (v *Volume) appendText(b []byte) []byte {
	b = appendSetting(b, "volume", v.ID)
	if v.Principal != "" {
		b = appendSetting(b, "principal", v.Principal)
	}
	if v.ContainerPath != "" {
		b = appendSetting(b, "at", v.ContainerPath)
	}
	return appendFlag(b, "readonly", v.ReadOnly)
}

func appendFlag(b []byte, flag string, set bool) []byte {
	if !set {
		return b
	}
	return append(append(b, ' '), flag...)
}

func appendSetting(b []byte, key, value string) []byte {
	return appendWord(append(appendFlag(b, key, true), '='), value)
}

// punctuation is every character that means something in the text form.
const punctuation = `;:,=()<>[]{}"`

// appendWord quotes a word that could be mistaken for anything else.
func appendWord(b []byte, word string) []byte {
	if word == "" || wordLength(word, punctuation) < len(word) {
		return strconv.AppendQuote(b, word)
	}
	return append(b, word...)
}

// wordLength measures the run of visible characters before any of stops.
func wordLength(text, stops string) int {
	for i, r := range text {
		if r == ' ' || !unicode.IsPrint(r) || strings.ContainsRune(stops, r) {
			return i
		}
	}
	return len(text)
}

// separate puts a separator before every element of a list but the first.
func separate(b []byte, index int, separator byte) []byte {
	if index == 0 {
		return b
	}
	return append(b, separator)
}
