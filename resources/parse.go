package resources

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Parse reads up to 1 MiB of resources: a JSON array in Mesos's form, or text
// such as "cpus:4;mem(eng):1024;ports:[31000-32000];devices:{a,b}", with the
// extensions that [Resources.String] prints. An error names the item at fault.
func Parse(text string) (Resources, error) {
	if err := checkTextSize(len(text)); err != nil {
		return Resources{}, err
	}
	parse := parseItems
	if s := (scanner{rest: text}); s.peek('[') {
		parse = parseJSONItems
	}
	items, err := parse(text)
	if err != nil {
		return Resources{}, err
	}
	return limitRanges(canonical(items))
}

// MustParse is [Parse] for constants. It panics on an error.
func MustParse(text string) Resources { return must(Parse(text)) }

// UnmarshalText reads back whatever MarshalText or String wrote. Unlike [Parse]
// it limits neither the text's length nor the number of ranges, since
// arithmetic can take a bundle past both: use it for state that you saved.
func (r *Resources) UnmarshalText(text []byte) error {
	items, err := parseItems(string(text))
	if err != nil {
		return err
	}
	return assign(r)(canonical(items))
}

// parseItems returns valid items, in the order of the text.
func parseItems(text string) ([]Item, error) {
	if err := checkEncoding(text); err != nil {
		return nil, err
	}
	items := make([]Item, 0, smallBundle)
	for s := (scanner{rest: text}); !s.done(); {
		if s.accept(';') {
			continue
		}
		start := s.rest
		it := s.item()
		if s.fail(it.validate()); s.err != nil {
			source, _, _ := strings.Cut(start, ";")
			return nil, itemError(len(items), source, s.err)
		}
		items = append(items, it)
	}
	return bundle(items).items, nil
}

// checkEncoding comes first because unquoting would replace bad bytes silently.
func checkEncoding(text string) error {
	if !utf8.ValidString(text) {
		return invalid("text %s is not UTF-8", excerpt(text))
	}
	return nil
}

func (s *scanner) item() Item {
	name := s.word("a name", `;:()<>[]{}"`)
	var t traits
	for s.accept('(') {
		t.reservations = append(t.reservations, s.reservation())
	}
	if len(t.reservations) == 1 && t.reservations[0].meansUnreserved() {
		t.reservations = nil
	}
	marked := s.accept('<')
	if marked {
		s.marks(&t)
	}
	s.expect(':')
	it := s.value(name)
	if !s.done() {
		s.expect(';')
	}
	if !marked && t.reservations == nil {
		return it
	}
	return it.edit(func(target *traits) { *target = t })
}

// meansUnreserved recognises Mesos's "cpus(*)".
func (r Reservation) meansUnreserved() bool {
	return r.Role == defaultRole && !r.Dynamic && r.Principal == "" && len(r.Labels) == 0
}

func (s *scanner) reservation() Reservation {
	r := Reservation{Role: Role(s.word("a role", `;()"`))}
	for s.until(')') {
		switch key := s.token("')'", punctuation); {
		case key == "dynamic":
			r.Dynamic = true
		case key == "principal" && r.Principal == "":
			r.Principal = s.setting()
		case key == "label":
			s.expect(':')
			name := s.word("a label key", punctuation)
			s.fail(r.addLabel(name, s.setting()))
		default:
			s.fail(invalid("unexpected %s in a reservation", excerpt(key)))
		}
	}
	return r
}

func (r *Reservation) addLabel(key, value string) error {
	if _, repeated := r.Labels[key]; repeated {
		return invalid("label %s appears twice", excerpt(key))
	}
	if r.Labels == nil {
		r.Labels = map[string]string{}
	}
	r.Labels[key] = value
	return nil
}

// marks reads what stands between angle brackets.
func (s *scanner) marks(t *traits) {
	for s.until('>') {
		switch key := s.token("'>'", punctuation); {
		case key == "revocable":
			t.revocable = true
		case key == "shared":
			t.shared = true
		case (key == "path" || key == "mount") && t.source == nil:
			t.source = &Source{Root: s.setting(), Mount: key == "mount"}
		case key == "volume" && t.volume == nil:
			t.volume = &Volume{ID: s.setting()}
		case t.volume == nil || !s.volumeMark(t.volume, key):
			s.fail(invalid("unexpected %s between '<' and '>'", excerpt(key)))
		}
	}
}

func (s *scanner) volumeMark(v *Volume, key string) (known bool) {
	switch {
	case key == "principal" && v.Principal == "":
		v.Principal = s.setting()
	case key == "at" && v.ContainerPath == "":
		v.ContainerPath = s.setting()
	case key == "readonly":
		v.ReadOnly = true
	default:
		return false
	}
	return true
}

func (s *scanner) setting() string {
	s.expect('=')
	return s.word("a value", punctuation)
}

func (s *scanner) value(name string) Item {
	switch {
	case s.accept('['):
		return Ranges(name, list(s, ']', s.span)...)
	case s.accept('{'):
		return Set(name, list(s, '}', func() string { return s.word("a set member", `;,{}"`) })...)
	}
	a, err := ParseAmount(s.token("a value", ";"))
	s.fail(err)
	return Scalar(name, a)
}

// list reads elements up to closer. Like Mesos, it lets stray commas pass, even
// after the closer.
func list[T any](s *scanner, closer byte, element func() T) []T {
	var elements []T
	for s.until(closer) {
		if s.accept(',') {
			continue
		}
		elements = append(elements, element())
		if !s.peek(closer) && !s.accept(',') {
			s.unexpected(fmt.Sprintf("',' or '%c'", closer))
		}
	}
	s.accept(',')
	return elements
}

func (s *scanner) span() Range {
	begin := s.bound()
	s.expect('-')
	return Range{begin, s.bound()}
}

func (s *scanner) bound() uint64 {
	n, err := parseBound(s.token("a whole number", punctuation+"-"))
	s.fail(err)
	return n
}

func parseBound(text string) (uint64, error) {
	n, err := strconv.ParseUint(text, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%w: range bound %s needs more than 64 bits", ErrLimit, excerpt(text))
	case err != nil:
		return 0, invalid("range bound %s is not a whole number", excerpt(text))
	}
	return n, nil
}
