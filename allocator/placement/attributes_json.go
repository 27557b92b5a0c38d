package placement

import (
	"bytes"
	"encoding/json"
	"strings"
)

// attributeJSON is Mesos's Attribute message.
type attributeJSON struct {
	Name   string                  `json:"name"`
	Type   string                  `json:"type"`
	Text   *valueJSON[string]      `json:"text,omitempty"`
	Scalar *valueJSON[json.Number] `json:"scalar,omitempty"`
	Ranges *rangesJSON             `json:"ranges,omitempty"`
}

type valueJSON[T ~string] struct {
	Value T `json:"value"`
}

type rangesJSON struct {
	Range []rangeJSON `json:"range,omitempty"`
}

type rangeJSON struct {
	Begin json.Number `json:"begin"`
	End   json.Number `json:"end"`
}

// MarshalJSON writes an array of Mesos's Attribute messages.
func (a Attributes) MarshalJSON() ([]byte, error) {
	messages := make([]attributeJSON, len(a.list()))
	for i, next := range a.list() {
		messages[i] = next.message()
	}
	return json.Marshal(messages)
}

// UnmarshalJSON reads back whatever MarshalJSON wrote, however long. It also
// takes a string, which it reads as [ParseAttributes] does.
func (a *Attributes) UnmarshalJSON(data []byte) error {
	data = bytes.TrimSpace(data)
	if string(data) == "null" {
		return nil
	}
	decode := attributesFromArray
	if bytes.HasPrefix(data, []byte(`"`)) {
		decode = attributesFromString
	}
	decoded, err := decode(data)
	if err == nil {
		*a = decoded
	}
	return err
}

func attributesFromString(data []byte) (Attributes, error) {
	var text string
	if err := decodeJSON(data, &text); err != nil {
		return Attributes{}, err
	}
	return ParseAttributes(text)
}

func attributesFromArray(data []byte) (Attributes, error) {
	var messages []attributeJSON
	if err := decodeJSON(data, &messages); err != nil {
		return Attributes{}, err
	}
	var list []attribute
	for _, m := range messages {
		next, err := m.attribute()
		if err != nil {
			return Attributes{}, attributeError(m.Name, err)
		}
		list = append(list, next)
	}
	return newAttributes(list)
}

func (m attributeJSON) attribute() (attribute, error) {
	text, scalar, ranges := m.Text != nil, m.Scalar != nil && m.Scalar.Value != "", m.Ranges != nil
	switch {
	case m.Type == KindText.String() && text && !scalar && !ranges:
		return attribute{m.Name, m.Text.Value, KindText}, nil
	case m.Type == KindScalar.String() && scalar && !text && !ranges:
		return attribute{m.Name, m.Scalar.Value.String(), KindScalar}, nil
	case m.Type == KindRanges.String() && ranges && !text && !scalar:
		parts := make([]string, len(m.Ranges.Range))
		for i, r := range m.Ranges.Range {
			parts[i] = string(r.Begin + "-" + r.End)
		}
		merged, err := canonicalRanges("[" + strings.Join(parts, ",") + "]")
		return attribute{m.Name, merged, KindRanges}, err
	}
	return attribute{}, invalid("want type TEXT, SCALAR or RANGES, with the one value of that type")
}

func (a attribute) message() attributeJSON {
	m := attributeJSON{Name: a.name, Type: a.kind.String()}
	switch a.kind {
	case KindText:
		m.Text = &valueJSON[string]{a.text}
	case KindScalar:
		m.Scalar = &valueJSON[json.Number]{json.Number(a.text)}
	case KindRanges:
		m.Ranges = &rangesJSON{}
		for part := range strings.SplitSeq(strings.Trim(a.text, brackets), ",") {
			if begin, end, found := strings.Cut(part, "-"); found {
				m.Ranges.Range = append(m.Ranges.Range, rangeJSON{json.Number(begin), json.Number(end)})
			}
		}
	}
	return m
}
