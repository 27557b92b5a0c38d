package resources

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
)

// MarshalJSON writes an array of Mesos's Resource messages, with reservations
// in the "reservations" form.
func (r Resources) MarshalJSON() ([]byte, error) {
	messages := make([]resourceJSON, len(r.items))
	for i, it := range r.items {
		messages[i] = it.message()
	}
	return json.Marshal(messages)
}

// UnmarshalJSON reads an array of Mesos's Resource messages, or a string, as
// [Parse] does and within its limits. Reservations may be in the
// "reservations" form, or in the older one of "role" and "reservation".
func (r *Resources) UnmarshalJSON(data []byte) error {
	text := string(bytes.TrimSpace(data))
	if text == "null" {
		return nil
	}
	if text == "" || text[0] != '[' {
		if err := checkEncoding(text); err != nil {
			return err
		}
		if err := json.Unmarshal(data, &text); err != nil {
			return fmt.Errorf("%w: resources are a JSON array or string: %w", ErrInvalid, err)
		}
	}
	return assign(r)(Parse(text))
}

// parseJSONItems returns valid items, in the order of the array.
func parseJSONItems(text string) ([]Item, error) {
	if err := checkEncoding(text); err != nil {
		return nil, err
	}
	var messages []json.RawMessage
	if err := json.Unmarshal([]byte(text), &messages); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	var items []Item
	for i, message := range messages {
		it, err := parseJSONItem(message)
		if err != nil {
			return nil, itemError(i, string(message), err)
		}
		items = append(items, it)
	}
	return items, nil
}

func parseJSONItem(message []byte) (Item, error) {
	// A misspelt "role", if ignored, would silently lose a reservation.
	decoder := json.NewDecoder(bytes.NewReader(message))
	decoder.DisallowUnknownFields()
	var m resourceJSON
	if err := decoder.Decode(&m); err != nil {
		return Item{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	it, valueErr := m.value()
	stack, stackErr := m.stack()
	source, sourceErr := m.Disk.source()
	volume, volumeErr := m.Disk.volume()
	it = it.edit(func(t *traits) {
		t.reservations, t.source, t.volume = stack, source, volume
		t.shared, t.revocable = m.Shared != nil, m.Revocable != nil
	})
	return it, cmp.Or(valueErr, stackErr, sourceErr, volumeErr, it.validate())
}

// resourceJSON is Mesos's Resource message.
type resourceJSON struct {
	Name         string            `json:"name"`
	Type         string            `json:"type"`
	Scalar       *scalarJSON       `json:"scalar,omitempty"`
	Ranges       *rangesJSON       `json:"ranges,omitempty"`
	Set          *setJSON          `json:"set,omitempty"`
	Role         *Role             `json:"role,omitempty"`
	Reservation  *reservationJSON  `json:"reservation,omitempty"`
	Reservations []reservationJSON `json:"reservations,omitempty"`
	Disk         diskJSON          `json:"disk,omitzero"`
	Revocable    *struct{}         `json:"revocable,omitempty"`
	Shared       *struct{}         `json:"shared,omitempty"`
	// AllocationInfo belongs to an offer, not to its resources: it is ignored.
	AllocationInfo json.RawMessage `json:"allocation_info,omitempty"`
}

type scalarJSON struct {
	Value json.Number `json:"value"`
}

type rangesJSON struct {
	Range []rangeJSON `json:"range"`
}

type rangeJSON struct {
	Begin json.Number `json:"begin"`
	End   json.Number `json:"end"`
}

type setJSON struct {
	Item []string `json:"item"`
}

func (m *resourceJSON) value() (Item, error) {
	name := intern(m.Name)
	scalar, ranges, set := m.Scalar != nil, m.Ranges != nil, m.Set != nil
	switch {
	case m.Type == KindScalar.String() && scalar && !ranges && !set:
		a, err := ParseAmount(m.Scalar.Value.String())
		return Scalar(name, a), err
	case m.Type == KindRanges.String() && ranges && !scalar && !set:
		list, err := m.Ranges.list()
		return Ranges(name, list...), err
	case m.Type == KindSet.String() && set && !scalar && !ranges:
		return Set(name, m.Set.Item...), nil
	}
	return Item{}, invalid("want type SCALAR, RANGES or SET, with the one value of that type")
}

func (m *rangesJSON) list() ([]Range, error) {
	list := make([]Range, len(m.Range))
	for i, r := range m.Range {
		begin, beginErr := parseBound(r.Begin.String())
		end, endErr := parseBound(r.End.String())
		if err := cmp.Or(beginErr, endErr); err != nil {
			return nil, err
		}
		list[i] = Range{begin, end}
	}
	return list, nil
}

func (it Item) message() resourceJSON {
	d, t := it.details(), it.traits()
	m := resourceJSON{Name: it.name, Type: d.kind.String(), Disk: t.diskMessage()}
	switch d.kind {
	case KindScalar:
		m.Scalar = &scalarJSON{json.Number(it.size.String())}
	case KindRanges:
		m.Ranges = &rangesJSON{}
		for _, r := range d.spans {
			m.Ranges.Range = append(m.Ranges.Range, rangeJSON{number(r.Begin), number(r.End)})
		}
	case KindSet:
		m.Set = &setJSON{d.members}
	}
	for _, r := range t.reservations {
		m.Reservations = append(m.Reservations, r.message())
	}
	if t.revocable {
		m.Revocable = &struct{}{}
	}
	if t.shared {
		m.Shared = &struct{}{}
	}
	return m
}

func number(n uint64) json.Number { return json.Number(strconv.FormatUint(n, 10)) }
