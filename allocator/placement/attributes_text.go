package placement

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/tender/tender/resources"
)

const (
	separators = ";\n"
	blanks     = " \t\r"
	brackets   = "[]{}"
)

// ParseAttributes reads up to 1 MiB of Mesos's text form, such as
// "rack:a1;level:10;keys:[1000-1500]". A value that is a JSON number is a
// scalar, one in square brackets is ranges, and any other is text. A name, or a
// text, may be quoted as in Go. No name may be repeated.
func ParseAttributes(text string) (Attributes, error) {
	if err := checkText("attribute text", text, maxTextBytes); err != nil {
		return Attributes{}, err
	}
	var list []attribute
	for {
		if text = strings.TrimLeft(text, separators+blanks); text == "" {
			return newAttributes(list)
		}
		next, rest, err := cutAttribute(text)
		if err != nil {
			source, _, _ := strings.Cut(text, ";")
			return Attributes{}, attributeError(source, err)
		}
		list, text = append(list, next), rest
	}
}

// MustParseAttributes is [ParseAttributes] for constants. It panics on an error.
func MustParseAttributes(text string) Attributes { return must(ParseAttributes(text)) }

func attributeError(source string, err error) error {
	return fmt.Errorf("attribute %s: %w", excerpt(source), err)
}

func cutAttribute(text string) (a attribute, rest string, err error) {
	if a.name, rest, _, err = cutField(text, ":"+separators); err != nil {
		return a, "", err
	}
	rest, found := strings.CutPrefix(rest, ":")
	if !found {
		return a, "", invalid("want name:value")
	}
	var quoted bool
	if a.text, rest, quoted, err = cutField(rest, separators); err != nil || quoted {
		return a, rest, err
	}
	switch {
	case a.text == "":
		err = invalid("it has no value")
	case a.text[0] == '[':
		a.kind = KindRanges
		a.text, err = canonicalRanges(a.text)
	case strings.ContainsAny(a.text, brackets):
		err = invalid("want text without brackets, a number or ranges")
	case isNumber(a.text):
		a.kind = KindScalar
	}
	return a, rest, err
}

// cutField reads a bare or quoted field, which ends before any of stops.
func cutField(text, stops string) (field, rest string, quoted bool, err error) {
	text = strings.TrimLeft(text, blanks)
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text, stops)
		if end < 0 {
			end = len(text)
		}
		field = strings.TrimRight(text[:end], blanks)
		if strings.ContainsFunc(field, invisible) {
			return "", "", false, invalid("an unprintable character needs quotes")
		}
		return field, text[end:], false, nil
	}
	literal, err := strconv.QuotedPrefix(text)
	rest = strings.TrimLeft(text[len(literal):], blanks)
	if err != nil || rest != "" && !strings.Contains(stops, rest[:1]) {
		return "", "", false, invalid("malformed quoted string")
	}
	field, err = strconv.Unquote(literal)
	return field, rest, true, err
}

func invisible(r rune) bool { return !unicode.IsPrint(r) }

func isNumber(text string) bool {
	return text != "" && (text[0] == '-' || '0' <= text[0] && text[0] <= '9') && json.Valid([]byte(text))
}

// canonicalRanges checks and merges ranges, by the rules for resources.
func canonicalRanges(text string) (string, error) {
	const name = "ranges:"
	r, err := resources.Parse(name + text)
	if r.IsEmpty() {
		return "[]", err
	}
	return strings.TrimPrefix(r.String(), name), nil
}

// String returns the text that [ParseAttributes] reads, in order of name. It is
// computed once, so it can key a cache.
func (a Attributes) String() string {
	if a.IsEmpty() {
		return ""
	}
	return a.table.text
}

func textOf(list []attribute) string {
	pairs := make([]string, len(list))
	for i, next := range list {
		value := next.text
		if next.kind == KindText && (isNumber(value) || needsQuotes(value, brackets)) {
			value = strconv.Quote(value)
		}
		pairs[i] = word(next.name) + ":" + value
	}
	return strings.Join(pairs, ";")
}

// word quotes a name if it could be mistaken for the text around it.
func word(name string) string {
	if needsQuotes(name, ":()") {
		return strconv.Quote(name)
	}
	return name
}

func needsQuotes(s, special string) bool {
	return s == "" || strings.ContainsAny(s, `"; `+special) || strings.ContainsFunc(s, invisible)
}
