package resources_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/resources"
)

func TestRoleValidate(t *testing.T) {
	for _, role := range []resources.Role{"*", "a", "eng/ml-1", "a*", ".a", "...", "<b>x", "équipe"} {
		assert.NoError(t, role.Validate(), role)
	}
	for _, role := range []resources.Role{"", "/", "/a", "a/", "a//b", ".", "a/..", "*/a", "a/*", "-a", "a/-b", "a b", "a\n", "a\x7f", "\xff"} {
		assert.ErrorIs(t, role.Validate(), resources.ErrInvalid, role)
	}
}

func TestRoleFamily(t *testing.T) {
	assert.Equal(t, resources.Role("a/b"), resources.Role("a/b/c").Parent())
	assert.Empty(t, resources.Role("a").Parent())
	for other, want := range map[resources.Role]bool{"a/b": true, "a/b/c": true, "a/bc": false, "a": false, "x/b/c": false, "": false} {
		assert.Equal(t, want, resources.Role("a/b").Contains(other), other)
	}
	assert.True(t, resources.Role("").Contains("a"))
	assert.False(t, resources.Role("*").Contains("a"))
}
