package placement_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

func TestTheCompiledSizeOfAnExpressionIsLimited(t *testing.T) {
	for expression, lawful := range map[string]bool{
		`([a-z0-9-]{1,63}\.){1,8}[a-z]{2,63}`:   true,
		strings.Repeat("(a*)", 256):             true,
		strings.Repeat("()", 512):               true,
		"a{1000}b{1000}c{45}":                   true,
		"a{1000}b{1000}c{46}":                   false,
		"((abc){30}){30,}":                      false,
		strings.Repeat("(.*){1000}", 100) + "b": false,
	} {
		_, err := placement.Require(condition("host", placement.NotMatches, expression))
		if lawful {
			assert.NoError(t, err)
		} else {
			assert.ErrorIs(t, err, resources.ErrLimit, expression)
		}
	}
}

func TestOnlySavedStateMayPassTheLimitOnExpressions(t *testing.T) {
	const saved = `[[{"attribute":"k","op":"matches","value":"(abc){1000}"}]]`
	var c placement.Constraint
	require.ErrorIs(t, json.Unmarshal([]byte(saved), &c), resources.ErrLimit)

	require.NoError(t, c.UnmarshalBinary([]byte(saved)))
	assert.True(t, c.Match(placement.MustParseAttributes("k:"+strings.Repeat("abc", 1000))))
	again, err := c.MarshalBinary()
	require.NoError(t, err)
	assert.Equal(t, saved, string(again))
}
