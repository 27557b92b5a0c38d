package input_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/benchmark/internal/input"
)

var small = input.Bounds{Bytes: 20, Lines: 3, LineBytes: 10}

func ExampleEachLine() {
	err := input.EachLine(strings.NewReader("\ufeffone\r\n\r\ntwo"), small, func(number int, line []byte) error {
		fmt.Println(number, string(line))
		return nil
	})
	fmt.Println(err)
	// Output:
	// 1 one
	// 3 two
	// <nil>
}

func TestTextRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\nb\rc\nd":               "line 4: past a limit: the text has more than 3 lines",
		"a\n0123456789x":             "line 2: past a limit: the line has more than 10 bytes",
		"12345678\n12345678\n123456": "line 3: past a limit: the text has more than 20 bytes",
		"\xff\xfea\x00":              "line 1: a zero byte",
	} {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			_, err := io.ReadAll(input.Text(r, small))
			assert.ErrorContains(t, err, want)
		}
	}
}

func TestReadFile(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := io.WriteString(w, "some text")
	require.NoError(t, err)
	require.NoError(t, w.Close())
	read := func(name string, data []byte) (string, error) {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, data, 0o600))
		text, err := input.ReadFile(path, io.ReadAll)
		return string(text), err
	}

	text, err := read("a.GZ", zipped.Bytes())
	require.NoError(t, err)
	assert.Equal(t, "some text", text)
	_, err = read("cut.gz", zipped.Bytes()[:zipped.Len()-4])
	assert.ErrorContains(t, err, "cut.gz: unexpected EOF")
	_, err = read("plain.gz", []byte("this is not gzipped"))
	assert.ErrorContains(t, err, "plain.gz: not a gzip file")
}

func TestSeconds(t *testing.T) {
	for seconds, want := range map[float64]time.Duration{0: 0, 1e-12: time.Microsecond, 0.1 + 0.2: 300 * time.Millisecond, 2e9: input.MaxTime} {
		got, err := input.Seconds(seconds)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, seconds := range []float64{-1, 2e9 + 1, math.Inf(1), math.NaN()} {
		_, err := input.Seconds(seconds)
		assert.Error(t, err, seconds)
	}
}

func TestDecodeJSONNamesThePlace(t *testing.T) {
	type document struct {
		Items []struct {
			Size *float64          `json:"size"`
			Tags map[string]string `json:"tags"`
		} `json:"items"`
	}
	for text, want := range map[string]input.Fault{
		"{\"items\": [\n{\"sise\": 1}]}":               {Line: 2, Cause: `unknown key "sise"; the keys here are size, tags`},
		"{\n\"Items\": []}":                            {Line: 2, Cause: `unknown key "Items"; the keys here are items`},
		"{\"items\": [{\"size\": 1,\n\n\"size\": 2}]}": {Line: 3, Cause: `key "size" is repeated`},
		`{"items": [{"tags": {"a": "x", "a": "y"}}]}`:  {Line: 1, Cause: `key "a" is repeated`},
		"{\"items\": [\n{\"size\": \"1\"}]}":           {Line: 2, Cause: "items.size: want a number, not string"},
		"[]":                                           {Line: 1, Cause: "want an object, not array"},
		"{}\n{}":                                       {Line: 2, Cause: "not JSON: invalid character '{' after top-level value"},
		"{\"items\": [\n{\"tags\": {\"a\": \"caf\xe9\"}}]}": {Line: 2, Cause: "not UTF-8 text"},
	} {
		_, fault := input.DecodeJSON[document]([]byte(text))
		assert.Equal(t, &want, fault, text)
	}
	_, fault := input.DecodeJSON[document]([]byte(`{"items": [null, {"size": null, "tags": null}]}`))
	assert.Nil(t, fault)
}
