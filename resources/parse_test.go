package resources_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/resources"
)

var parse = resources.MustParse

func TestParseGivesCanonicalText(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "",
		" ;; ":                                  "",
		"[]":                                    "",
		"cpus:0;ports:[];devices:{}":            "",
		"mem:1.50 ;\r\n cpus ( * ) : 2;":        "cpus:2;mem:1.5",
		"cpus(b):1;cpus(a/x):1;cpus(a):1":       "cpus(a):1;cpus(a/x):1;cpus(b):1",
		"cpus(a):1;cpus:0.1;cpus:0.2":           "cpus:0.3;cpus(a):1",
		"ports:[5-6, 1-3],;ports:[4-4,9-9]":     "ports:[1-6,9-9]",
		"devices:{b, a,b};devices:{c}":          "devices:{a,b,c}",
		"cpus(a,b):1":                           `cpus("a,b"):1`,
		`"my gpu":1;tags:{"a;b",k=v}`:           `"my gpu":1;tags:{"a;b","k=v"}`,
		"cpus<revocable>:1;cpus:1":              "cpus:1;cpus<revocable>:1",
		"cpus(a label:z=1 label:b=2 dynamic):1": "cpus(a dynamic label:b=2 label:z=1):1",
		"disk(a)<volume=v shared path=/p>:1":    "disk(a)<path=/p volume=v shared>:1",
		"n:[18446744073709551615-18446744073709551615,18446744073709551614-18446744073709551615]": "n:[18446744073709551614-18446744073709551615]",
	} {
		got, err := resources.Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.String(), text)
	}
}

func TestParsePointsAtTheBadItem(t *testing.T) {
	for item, cause := range map[string]string{
		"mem":                                  "want ':'",
		"mem:":                                 "want a value",
		":1":                                   "want a name",
		`"":1`:                                 "name is empty",
		`"mem:1`:                               "quoted string",
		`"\xff":1`:                             "not UTF-8",
		"\ufeffmem:1":                          "want a name",
		"mem:NaN":                              "not a decimal number",
		"mem:Inf":                              "not a decimal number",
		"mem:1GB":                              "not a decimal number",
		"mem:1 024":                            "want ';'",
		"mem:-1":                               "negative",
		"ports:[9-1]":                          "9-1 is reversed",
		"ports:[80]":                           "want '-'",
		"ports:[1-2":                           "want ',' or ']'",
		"ports:[1-2 3-4]":                      "want ',' or ']'",
		"ports:[a-b]":                          "not a whole number",
		"devices:{a":                           "want ',' or '}'",
		`devices:{""}`:                         "member is empty",
		"mem():1":                              "want a role",
		"mem(a:1":                              "want ')'",
		"mem(a//b):1":                          "component",
		"mem(* dynamic):1":                     "nothing can be reserved",
		"mem(a principal=p):1":                 "only a dynamic",
		"mem(a static):1":                      `unexpected "static"`,
		"mem(a dynamic label:k=1 label:k=2):1": "appears twice",
		"mem(a)(a/b):1":                        "must be dynamic",
		"mem(a)(a dynamic):1":                  "not below",
		"mem(a)(ab dynamic):1":                 "not below",
		"mem(a dynamic)<revocable>:1":          "cannot be reserved dynamically",
		"mem<volume=v>:1":                      `only the scalar "disk"`,
		"disk<path=/a>:[1-2]":                  `only the scalar "disk"`,
		"disk<shared>:1":                       "only a volume",
		"disk<readonly>:1":                     `unexpected "readonly"`,
		"disk<path=/a mount=/b>:1":             `unexpected "mount"`,
		`disk<mount="">:1`:                     "no root",
		"disk<volume=v revocable>:1":           "cannot be revocable",
	} {
		_, err := resources.Parse("cpus:1;" + item)
		require.ErrorIs(t, err, resources.ErrInvalid, item)
		assert.ErrorContains(t, err, fmt.Sprintf("item 2 %q", item))
		assert.ErrorContains(t, err, cause, item)
	}
}

func TestParseRefusesItemsThatClash(t *testing.T) {
	for text, cause := range map[string]string{
		"cpus:1;cpus(a):[1-2]":                            `"cpus" is both SCALAR and RANGES`,
		"disk<mount=/a>:1;disk<mount=/a>:1":               `mount disk "/a" appears twice`,
		"disk<mount=/a>:1;disk(a):1;disk(b)<mount=/a>:1":  `mount disk "/a" appears twice`,
		"disk(a)<volume=v>:1;disk(a)<volume=v at=data>:1": `volume "v" appears twice`,
	} {
		_, err := resources.Parse(text)
		require.ErrorIs(t, err, resources.ErrInvalid, text)
		assert.ErrorContains(t, err, cause)
	}
}

func TestMustParsePanicsOnAnError(t *testing.T) {
	assert.Panics(t, func() { parse("cpus") })
}

func TestParseReadsMesosJSON(t *testing.T) {
	const disk = `[{"name":"disk","type":"SCALAR","scalar":{"value":1.5},%s}]`
	for members, want := range map[string]string{
		`"role":"*","allocation_info":{"role":"a"}`: "disk:1.5",
		`"role":"a"`:     "disk(a):1.5",
		`"revocable":{}`: "disk<revocable>:1.5",
		`"role":"a","reservation":{"principal":"p","labels":{"labels":[{"key":"k"}]}}`:                 `disk(a dynamic principal=p label:k=""):1.5`,
		`"reservations":[{"type":"STATIC","role":"a"},{"type":"DYNAMIC","role":"a/b"}]`:                "disk(a)(a/b dynamic):1.5",
		`"role":"a","reservation":{},"reservations":[{"type":"DYNAMIC","role":"a"}]`:                   "disk(a dynamic):1.5",
		`"shared":{},"disk":{"persistence":{"id":"v"},"volume":{"mode":"RO","container_path":"data"}}`: "disk<volume=v at=data readonly shared>:1.5",
	} {
		got, err := resources.Parse(fmt.Sprintf(disk, members))
		require.NoError(t, err, members)
		assert.Equal(t, want, got.String())
	}
	for members, cause := range map[string]string{
		`"rol":"a"`:                     `unknown field "rol"`,
		`"role":""`:                     "role is empty",
		`"set":{}`:                      "the one value",
		`"scalar":{"value":-1}`:         "negative",
		`"scalar":{"value":"NaN"}`:      "NaN",
		`"reservation":{}`:              "nothing can be reserved",
		`"reservations":[{"role":"a"}]`: "STATIC or DYNAMIC",
		`"role":"b","reservations":[{"type":"STATIC","role":"a"}]`: "not that of the last",
		`"disk":{"source":{"type":"BLOCK"}}`:                       "PATH",
		`"disk":{"volume":{"mode":"RW"}}`:                          "persistence ID",
		`"disk":{"persistence":{"id":"v"},"volume":{}}`:            "RW or RO",
	} {
		_, err := resources.Parse(fmt.Sprintf(disk, members))
		require.ErrorIs(t, err, resources.ErrInvalid, members)
		assert.ErrorContains(t, err, "item 1")
		assert.ErrorContains(t, err, cause)
	}
}

func TestMarshalJSONWritesMesosMessages(t *testing.T) {
	data, err := json.Marshal(parse("cpus(a):0.5;ports:[1-2];tags:{x};disk<mount=/m volume=v at=d>:9"))
	require.NoError(t, err)
	assert.JSONEq(t, `[
		{"name":"cpus","type":"SCALAR","scalar":{"value":0.5},"reservations":[{"type":"STATIC","role":"a"}]},
		{"name":"disk","type":"SCALAR","scalar":{"value":9},"disk":{"persistence":{"id":"v"},
			"volume":{"mode":"RW","container_path":"d"},"source":{"type":"MOUNT","mount":{"root":"/m"}}}},
		{"name":"ports","type":"RANGES","ranges":{"range":[{"begin":1,"end":2}]}},
		{"name":"tags","type":"SET","set":{"item":["x"]}}]`, string(data))
}

func TestUnmarshalJSONTakesTextAndKeepsTheOldValueOnError(t *testing.T) {
	var r resources.Resources
	require.NoError(t, json.Unmarshal([]byte(`"cpus:1"`), &r))
	require.NoError(t, json.Unmarshal([]byte(`null`), &r))
	for _, bad := range []string{`7`, `{}`, `"cpus"`, `[null]`, `[`, "\"\xff:1\""} {
		assert.ErrorIs(t, r.UnmarshalJSON([]byte(bad)), resources.ErrInvalid, bad)
	}
	assert.Equal(t, "cpus:1", r.String())
}

func TestOperatorsStringsGetMesosVerdicts(t *testing.T) {
	data, err := os.ReadFile("../../shared/data/mesos/resources.tsv")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the table of operators' strings is not part of the repository, and ../shared/data is absent")
	}
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(string(data)), "\n")[1:]
	require.NotEmpty(t, rows)
	for _, row := range rows {
		fields := strings.Split(row, "\t")
		text, accepted, want := fields[0], fields[1] == "yes", fields[2]
		got, err := resources.Parse(text)
		if !accepted {
			assert.ErrorIs(t, err, resources.ErrInvalid, text)
		} else if assert.NoError(t, err, text) {
			inTable := strings.NewReplacer("(*)", "", "<PATH:", "<path=", "<MOUNT:", "<mount=")
			assert.Equal(t, inTable.Replace(want), got.String())
		}
	}
}
