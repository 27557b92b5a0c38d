package resources_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/resources"
)

const mebibyte = 1 << 20

func errorOf[T any](_ T, err error) error { return err }

// apart returns n ranges that do not touch.
func apart(first uint64, n int) []resources.Range {
	ranges := make([]resources.Range, n)
	for i := range ranges {
		at := first + 2*uint64(i)
		ranges[i] = resources.Range{Begin: at, End: at}
	}
	return ranges
}

func TestStatedLimits(t *testing.T) {
	long := func(n int) string { return strings.Repeat("x", n) }
	padded := func(text string, n int) string { return text + strings.Repeat(" ", n-len(text)) }
	word := func(format string) func(int) error {
		return func(n int) error { return errorOf(resources.Parse(fmt.Sprintf(format, long(n)))) }
	}
	for _, c := range []struct {
		name  string
		limit int
		try   func(n int) error
	}{
		{"role depth", 32, func(n int) error { return resources.Role("a" + strings.Repeat("/a", n-1)).Validate() }},
		{"role", 1024, func(n int) error { return resources.Role(long(n)).Validate() }},
		{"name", 1024, word("%s:1")},
		{"set member", 1024, word("tags:{%s}")},
		{"principal", 1024, word("cpus(a dynamic principal=%s):1")},
		{"label key", 1024, word("cpus(a dynamic label:%s=v):1")},
		{"volume ID", 1024, word("disk<volume=%s>:1")},
		{"quantity name", 1024, func(n int) error {
			return errorOf(resources.NewQuantities(map[string]resources.Amount{long(n): 1}))
		}},
		{"ranges in New", 65536, func(n int) error { return errorOf(resources.New(resources.Ranges("p", apart(0, n)...))) }},
		{"ranges in Parse", 65536, func(n int) error {
			return errorOf(resources.Parse(resources.Ranges("p", apart(0, n-1)...).String() + ";p:[999999-999999]"))
		}},
		{"text", mebibyte, func(n int) error { return errorOf(resources.Parse(padded("cpus:1", n))) }},
		{"JSON", mebibyte, func(n int) error { return new(resources.Resources).UnmarshalJSON([]byte(padded("[", n-1) + "]")) }},
		{"quantity text", mebibyte, func(n int) error { return errorOf(resources.ParseQuantities(padded("cpus:1", n))) }},
		{"limit text", mebibyte, func(n int) error { return errorOf(resources.ParseLimits(padded("cpus:1", n))) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.NoError(t, c.try(c.limit))
			err := c.try(c.limit + 1)
			require.ErrorIs(t, err, resources.ErrLimit)
			assert.Less(t, len(err.Error()), 300)
		})
	}
}

func TestOverflowIsRefused(t *testing.T) {
	const most = "9223372036854775"
	for a, b := range map[string]string{
		"mem:" + most:        "mem:1",
		"mem(a):" + most:     "mem(b):1",
		"p:[1-" + most + "]": "p:[0-0]",
		"q:[1-" + most + "]": "q(a):[1-1]",
	} {
		assert.ErrorIs(t, errorOf(parse(a).Add(parse(b))), resources.ErrLimit, a)
		assert.ErrorIs(t, errorOf(resources.New(item(a), item(b))), resources.ErrLimit, a)
		assert.ErrorIs(t, errorOf(resources.Parse(a+";"+b)), resources.ErrLimit, a)
		assert.ErrorIs(t, errorOf(parse(a).Quantities().Add(parse(b).Quantities())), resources.ErrLimit, a)
	}
	for _, text := range []string{"p:[0-18446744073709551615]", "p:[0-18446744073709551616]"} {
		assert.ErrorIs(t, errorOf(resources.Parse(text)), resources.ErrLimit, text)
	}
	assert.ErrorIs(t, errorOf(resources.ParseQuantities("mem:1;mem:"+most)), resources.ErrLimit)
}

func TestArithmeticMayPassTheRangeLimitAndStillBeSaved(t *testing.T) {
	low, err := resources.New(resources.Ranges("p", apart(0, 65536)...))
	require.NoError(t, err)
	high, err := resources.New(resources.Ranges("p", apart(1<<40, 65536)...))
	require.NoError(t, err)
	both, err := low.Add(high)
	require.NoError(t, err)

	text, err := both.MarshalText()
	require.NoError(t, err)
	require.Greater(t, len(text), mebibyte)
	var restored resources.Resources
	require.NoError(t, restored.UnmarshalText(text))
	assert.True(t, both.Equal(restored))
}
