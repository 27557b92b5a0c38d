package resources

import (
	"strconv"
	"strings"
)

// scanner reads the tokens of the text form, with any white space between them.
// Its first error sticks and ends the input, so that callers check only once.
type scanner struct {
	rest string
	err  error
}

func (s *scanner) fail(err error) {
	if s.err == nil && err != nil {
		s.rest, s.err = "", err
	}
}

// unexpected fails, saying what should have come next.
func (s *scanner) unexpected(want string) {
	if s.done() {
		s.fail(invalid("want %s at the end", want))
	} else {
		s.fail(invalid("want %s before %s", want, excerpt(s.rest)))
	}
}

// done skips white space, and reports whether the input has ended.
func (s *scanner) done() bool {
	for s.rest != "" && (s.rest[0] == ' ' || '\t' <= s.rest[0] && s.rest[0] <= '\r') {
		s.rest = s.rest[1:]
	}
	return s.rest == ""
}

func (s *scanner) peek(c byte) bool { return !s.done() && s.rest[0] == c }

// accept consumes c if it comes next.
func (s *scanner) accept(c byte) bool {
	if !s.peek(c) {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) expect(c byte) {
	if !s.accept(c) {
		s.unexpected(strconv.QuoteRune(rune(c)))
	}
}

// until reports whether a list goes on, and consumes its closer if not.
func (s *scanner) until(closer byte) bool {
	if s.done() || s.peek(';') {
		s.expect(closer)
	}
	return s.err == nil && !s.accept(closer)
}

// token reads visible characters up to any of stops. There must be some.
func (s *scanner) token(what, stops string) string {
	s.done()
	n := wordLength(s.rest, stops)
	if n == 0 {
		s.unexpected(what)
		return ""
	}
	token := s.rest[:n]
	s.rest = s.rest[n:]
	return token
}

// word reads a token or a quoted string. It returns a copy, so that a small
// value does not keep a large text alive.
func (s *scanner) word(what, stops string) string {
	if !s.peek('"') {
		return intern(s.token(what, stops))
	}
	quoted, err := strconv.QuotedPrefix(s.rest)
	if err != nil {
		s.unexpected("a well-formed quoted string")
		return ""
	}
	s.rest = s.rest[len(quoted):]
	word, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
	return intern(word)
}

// intern copies a word. The common names share one copy, which saves memory and
// lets them compare equal by address.
func intern(word string) string {
	for _, common := range [...]string{"cpus", "mem", "gpus", diskName, portsName} {
		if word == common {
			return common
		}
	}
	return strings.Clone(word)
}
