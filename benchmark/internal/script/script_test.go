package script_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/benchmark/internal/script"
)

const opening = `{"op":"init"}
{"op":"add_agent","agent":"a","resources":"cpus:2"}
{"op":"add_framework","framework":"f","roles":["eng"]}
{"op":"allocate"}
`

func ExampleReplay() {
	if err := script.Replay(os.Stdout, strings.NewReader(opening)); err != nil {
		fmt.Println(err)
	}
	// Output:
	// {"op":"init"}
	// {"op":"add_agent","agent":"a","resources":"cpus:2"}
	// {"op":"add_framework","framework":"f","roles":["eng"]}
	// {"op":"allocate","offers":[{"framework":"f","role":"eng","agent":"a","resources":"cpus:2"}]}
}

// The recordings hold the offers that Apache Mesos made.
func TestOffersAreThoseOfMesos(t *testing.T) {
	files, err := filepath.Glob("testdata/*.jsonl")
	require.NoError(t, err)
	require.Len(t, files, 240)
	offers := regexp.MustCompile(`,"offers":.*\]`)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			recorded, err := os.ReadFile(file)
			require.NoError(t, err)
			var out strings.Builder
			err = script.Replay(&out, strings.NewReader(offers.ReplaceAllString(string(recorded), "")))
			want, got := strings.Fields(string(recorded)), strings.Fields(out.String())
			for i := range min(len(want), len(got)) {
				require.Equal(t, want[i], got[i], "line %d", i+1)
			}
			require.NoError(t, err)
			require.Len(t, got, len(want))
		})
	}
}

func TestOffersInTheInputAreIgnored(t *testing.T) {
	var out strings.Builder
	require.NoError(t, script.Replay(&out, strings.NewReader("\ufeff{\"op\":\"init\"}\r\n\r\n"+`{"offers":[{"agent":7}], "op":"allocate"}`)))
	assert.Equal(t, "{\"op\":\"init\"}\n{\"op\":\"allocate\",\"offers\":[]}\n", out.String())
}

func TestAMalformedScriptNamesItsLine(t *testing.T) {
	const place = `"framework":"f","role":"eng","agent":"a"`
	for line, want := range map[string]string{
		`{"op":"allocate"`:                                    "not JSON",
		`{"op":"launch"}`:                                     `unknown op "launch"`,
		`{"op":"init"}`:                                       "init must be the first line",
		`{"op":"advance"}`:                                    "advance: seconds is missing",
		`{"op":"advance","seconds":1e30}`:                     "advance: past a limit",
		`{"op":"advance","seconds":"5"}`:                      "seconds: want a number",
		`{"op":"allocate","agent":"a"}`:                       "allocate takes no agent",
		`{"op":"remove_agent","agnt":"a"}`:                    `unknown key "agnt"`,
		`{"op":"remove_agent","agent":"b"}`:                   `remove_agent: agent "b"`,
		`{"op":"set_weight","role":"a","weight":0}`:           "set_weight: the weight must be positive",
		`{"op":"add_agent","agent":"b","resources":"cpus:x"}`: "add_agent: ",
		`{"op":"add_framework","framework":"g","roles":["a"],"min_allocatable":[]}`:    "add_framework: min_allocatable: want an object",
		`{"op":"release",` + place + `,"resources":"cpus:1"}`:                          `release: framework "f" does not use cpus:1`,
		`{"op":"accept",` + place + `,"resources":"cpus:3","refuse_seconds":0}`:        "accept: ",
		`{"op":"decline","framework":"g","role":"eng","agent":"a","refuse_seconds":0}`: `decline: framework "g" has no offer`,
	} {
		assert.ErrorContains(t, script.Replay(io.Discard, strings.NewReader(opening+line)), "line 5: "+want)
	}
	assert.ErrorContains(t, script.Replay(io.Discard, strings.NewReader(`{"op":"allocate"}`)), "line 1: init must be the first line")
	assert.ErrorContains(t, script.Replay(io.Discard, strings.NewReader("\n")), "empty")
}

// Whatever plays to its end must play the same when its output is fed back.
func FuzzReplay(f *testing.F) {
	f.Add(opening + `{"op":"accept","framework":"f","role":"eng","agent":"a","resources":"cpus:1","refuse_seconds":5}
{"op":"reserve","agent":"a","resources":"cpus(eng):1"}
{"op":"set_quota","role":"eng","guarantees":"cpus:1","limits":"cpus:2"}
{"op":"release","framework":"f","role":"eng","agent":"a","resources":"cpus:0.5"}
{"op":"update_framework","framework":"f","roles":["eng/a"],"min_allocatable":{"eng/a":[]},"constraints":{"eng/a":[[{"attribute":"x","op":"not_matches","value":"a+"}]]}}
{"op":"add_agent","agent":"b","resources":"gpus:1;ports:[1-9]","attributes":"x:b","used":[{"framework":"f","role":"eng/a","resources":"ports:[2-3]"}]}
{"op":"advance","seconds":5}
{"op":"allocate"}
{"op":"update_agent","agent":"a","resources":"cpus:9"}
{"op":"remove_framework","framework":"f"}`)
	f.Fuzz(func(t *testing.T, text string) {
		var first, second strings.Builder
		if script.Replay(&first, strings.NewReader(text)) != nil {
			return
		}
		require.NoError(t, script.Replay(&second, strings.NewReader(first.String())))
		require.Equal(t, first.String(), second.String())
	})
}
