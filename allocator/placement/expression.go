package placement

import (
	"fmt"
	"regexp"
	"regexp/syntax"

	"github.com/tender/tender/resources"
)

// A sizeLimit bounds the compiled size of an expression, to which the time of a
// match is proportional.
type sizeLimit int

const (
	// maxSize is passed only by counted repeats, such as (.*){1000}.
	maxSize sizeLimit = 2 * maxNameBytes
	// anySize is for saved state, which must always load.
	anySize sizeLimit = 0
)

// compileWhole compiles an expression that must match from end to end.
func compileWhole(expression string, limit sizeLimit) (*regexp.Regexp, error) {
	if err := checkText("expression", expression, maxNameBytes); err != nil {
		return nil, err
	}
	// Check it alone first, or "a)|(b" would break out of the anchors.
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", resources.ErrInvalid, err)
	}
	if size := compiledSize(parsed); limit != anySize && size > int(limit) {
		return nil, fmt.Errorf("%w: expression %s has %d steps once its repeats are written out, more than %d",
			resources.ErrLimit, excerpt(expression), size, limit)
	}
	// \E parses only if it ends an open \Q, which would swallow the anchor.
	if _, err := syntax.Parse(expression+`\E`, syntax.Perl); err == nil {
		expression += `\E`
	}
	pattern, err := regexp.Compile(`\A(?:` + expression + `)\z`)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", resources.ErrLimit, err)
	}
	return pattern, nil
}

// compiledSize counts a step for each character, class and operator. It does not
// write the repeats out, so refusing is quick.
func compiledSize(re *syntax.Regexp) int {
	size := 0
	for _, sub := range re.Sub {
		size += compiledSize(sub)
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune)
	case syntax.OpConcat:
		return size
	case syntax.OpRepeat:
		return 1 + size*max(re.Min, re.Max, 1)
	}
	return 1 + size
}
