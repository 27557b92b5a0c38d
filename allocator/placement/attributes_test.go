package placement_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

var (
	attributes  = placement.MustParseAttributes
	awkwardWord = rapid.StringOfN(rapid.OneOf(rapid.RuneFrom([]rune("a1 ;:()[]{}\"\\-\n\x00\u00a0")), rapid.Rune()), 1, 5, -1)
)

func requireJSONRoundTrip[T any](t require.TestingT, v T) {
	data, err := json.Marshal(v)
	require.NoError(t, err)
	var again T
	require.NoError(t, json.Unmarshal(data, &again), string(data))
	require.Equal(t, v, again)
}

// rows lists each attribute's name, kind and text.
func rows(a placement.Attributes) (list [][]string) {
	for name, text := range a.All() {
		kind, _ := a.Kind(name)
		list = append(list, []string{name, kind.String(), text})
	}
	return list
}

func TestParseAttributes(t *testing.T) {
	a := attributes("os:1.10; id:007\r\n keys:[5-9, 1-4];none:[];url:http://a/b;\"a:b\":\"2\";site:New York")
	assert.Equal(t, [][]string{
		{"a:b", "TEXT", "2"},
		{"id", "TEXT", "007"},
		{"keys", "RANGES", "[1-9]"},
		{"none", "RANGES", "[]"},
		{"os", "SCALAR", "1.10"},
		{"site", "TEXT", "New York"},
		{"url", "TEXT", "http://a/b"},
	}, rows(a))
	assert.Equal(t, `"a:b":"2";id:007;keys:[1-9];none:[];os:1.10;site:"New York";url:http://a/b`, a.String())
	requireJSONRoundTrip(t, a)

	assert.True(t, attributes(" ; ").IsEmpty())
	assert.True(t, attributes("a:1;b:2").Equal(attributes("b:2;a:1")))
	assert.False(t, attributes("a:1").Equal(attributes(`a:"1"`)))
}

func TestParseAttributesPointsAtTheBadOne(t *testing.T) {
	for text, cause := range map[string]string{
		"rack":          "want name:value",
		"rack:":         "no value",
		"rack:{a,b}":    "without brackets",
		"rack:[2-1]":    "reversed",
		`rack:"a`:       "quoted",
		`rack:"a"b`:     "quoted",
		`rack:"\xff"`:   "not UTF-8",
		"\ufeffrack:a":  "unprintable",
		"rack:a;rack:b": "twice",
	} {
		_, err := placement.ParseAttributes("zone:a;" + text)
		require.ErrorIs(t, err, resources.ErrInvalid, text)
		assert.ErrorContains(t, err, "rack")
		assert.ErrorContains(t, err, cause)
	}
	assert.Panics(t, func() { attributes(":a") })
}

func TestAttributesJSON(t *testing.T) {
	var a placement.Attributes
	require.NoError(t, json.Unmarshal([]byte(`"rack:a;u:2;keys:[1-2]"`), &a))
	require.NoError(t, json.Unmarshal([]byte(`null`), &a))
	for _, bad := range []string{`7`, `[`, `"rack"`, `[{"name":"a","type":"SET"}]`, `[{"name":"a","type":"SCALAR","scalar":{}}]`,
		`[{"name":"a","type":"RANGES","ranges":{"range":[{"begin":1}]}}]`} {
		assert.ErrorIs(t, a.UnmarshalJSON([]byte(bad)), resources.ErrInvalid, bad)
	}
	data, err := json.Marshal(a)
	require.NoError(t, err)
	assert.JSONEq(t, `[
		{"name":"keys","type":"RANGES","ranges":{"range":[{"begin":1,"end":2}]}},
		{"name":"rack","type":"TEXT","text":{"value":"a"}},
		{"name":"u","type":"SCALAR","scalar":{"value":2}}]`, string(data))
}

func TestAwkwardAttributesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		byName := rapid.MapOf(awkwardWord, rapid.OneOf(rapid.Just(""), awkwardWord)).Draw(t, "attributes")
		a, err := placement.NewAttributes(byName)
		require.NoError(t, err)
		require.Equal(t, byName, maps.Collect(a.All()))
		require.Equal(t, a, attributes(a.String()))
		requireJSONRoundTrip(t, a)
	})
}

func TestOperatorsAttributes(t *testing.T) {
	data, err := os.ReadFile("../../../shared/data/mesos/attributes.tsv")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the table of operators' strings is not part of the repository, and ../shared/data is absent")
	}
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")[1:]
	require.NotEmpty(t, lines)
	for _, line := range lines {
		fields := strings.Split(line, "\t")
		a, err := placement.ParseAttributes(fields[0])
		require.Equal(t, fields[1] == "yes", err == nil, line)
		if err == nil {
			var want [][]string
			require.NoError(t, json.Unmarshal([]byte(fields[2]), &want))
			assert.ElementsMatch(t, want, rows(a))
		}
	}
}

func TestStatedLimits(t *testing.T) {
	parse := func(text string) error { _, err := placement.ParseAttributes(text); return err }
	compile := func(c placement.Condition) error { _, err := placement.Require(c); return err }
	for _, c := range []struct {
		name  string
		limit int
		try   func(long string) error
	}{
		{"text", 1 << 20, func(s string) error { return parse("a:" + s[2:]) }},
		{"attribute name", 1024, func(s string) error { return parse(s + ":a") }},
		{"attribute value", 1 << 20, func(s string) error {
			_, err := placement.NewAttributes(map[string]string{"a": s})
			return err
		}},
		{"condition name", 1024, func(s string) error { return compile(condition(s, placement.Exists, "")) }},
		{"condition value", 1 << 20, func(s string) error { return compile(condition("a", placement.Equals, s)) }},
		{"expression", 1024, func(s string) error { return compile(condition("a", placement.Matches, s)) }},
		{"neighbor attribute", 1024, func(s string) error { return placement.Neighbor{Rule: placement.Same, Attribute: s}.Validate() }},
		{"taint key", 1024, func(s string) error { return placement.Taint{Key: s, Effect: placement.NoExecute}.Validate() }},
		{"toleration value", 1024, func(s string) error { return placement.Toleration{Key: "k", Value: s}.Validate() }},
	} {
		assert.NoError(t, c.try(strings.Repeat("x", c.limit)), c.name)
		assert.ErrorIs(t, c.try(strings.Repeat("x", c.limit+1)), resources.ErrLimit, c.name)
	}
}
