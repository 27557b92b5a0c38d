package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/benchmark/internal/report"
)

const small = `{"agents": [{"id": "n", "resources": "cpus:1"}], "jobs": [{"id": "j", "role": "a", "resources": "cpus:1", "duration": 5}]}`

func call(stdin, args string) (status int, stdout, stderr string) {
	var out, err strings.Builder
	status = command(strings.Fields(args), streams{strings.NewReader(stdin), &out, &err})
	return status, out.String(), err.String()
}

func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func contents(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(text)
}

func TestCompareWritesEveryOutput(t *testing.T) {
	inFolder(t, map[string]string{"s.json": small})
	status, stdout, stderr := call("", "run -compare -log log s.json -json -html page -svg chart")
	require.Zero(t, status, stderr)
	assert.Empty(t, stderr)
	var summaries []report.Summary
	require.NoError(t, json.Unmarshal([]byte(stdout), &summaries))
	require.Len(t, summaries, 4)
	assert.Equal(t, 1, summaries[3].FinishedJobs)
	assert.Equal(t, 4, strings.Count(contents(t, "log"), `{"policy":"`))
	assert.Contains(t, contents(t, "page"), "<svg")
	assert.True(t, strings.HasPrefix(contents(t, "chart"), "<svg"))
}

func TestLikelyMistakesGetAWarning(t *testing.T) {
	inFolder(t, map[string]string{"s.json": strings.Replace(small, `"jobs"`, `"roles": [{"role": "A", "weight": 2}], "jobs"`, 1)})
	status, _, stderr := call("", "run s.json")
	assert.Zero(t, status)
	assert.Equal(t, `tendersim: warning: s.json: "A" and "a" are separate roles, which differ only in letter case`+"\n", stderr)
}

func TestPolicyFlagOverridesTheScenario(t *testing.T) {
	inFolder(t, map[string]string{"s.json": small})
	status, stdout, _ := call("", "run -policy reserve -offers whole s.json")
	assert.Zero(t, status)
	assert.Regexp(t, `policy +reserve\njobs finished +1\n`, stdout)
}

func TestScriptReadsAFileOrStandardInput(t *testing.T) {
	const text = "{\"op\":\"init\"}\n"
	inFolder(t, map[string]string{"calls": text})
	for _, args := range []string{"script -", "script calls"} {
		status, stdout, _ := call(text, args)
		assert.Zero(t, status)
		assert.Equal(t, text, stdout)
	}
}

func TestBadInputExitsWithTwo(t *testing.T) {
	inFolder(t, map[string]string{
		"s.json": small, "jobs.txt": sacct, "bad.json": "{\n\"agent\u200b\": 1}",
		"quota.json": strings.Replace(small, `"jobs"`, `"roles": [{"role": "a", "guarantee": "cpus:2", "limit": "cpus:1"}], "jobs"`, 1),
	})
	for args, want := range map[string]string{
		"":                              "usage:",
		"walk":                          `unknown command "walk"`,
		"run -fast":                     "not defined: -fast",
		"run -policy evict":             "not reserve, lend, kill or preserve",
		"run -compare -policy lend":     "does not go with -policy",
		"run s.json s.json":             "at most one file",
		"run absent\x1b.json":           `absent\x1b.json`,
		"run bad.json":                  `bad.json: line 2: unknown key "agent\u200b"`,
		"run quota.json":                "quota.json: roles: ",
		"run -offers whole s.json":      "s.json: settings: whole offers work only under the reserve policy",
		"run -log s.json s.json":        "it is input to this run",
		"run -html none/page s.json":    "cannot write none/page",
		"run -svg . s.json":             "it is a folder",
		"run -log x -svg ./x s.json":    "two flags name it",
		"run t.csv.gz":                  "t.csv.gz: a CSV trace cannot run alone",
		"run jobs.txt":                  "jobs.txt: the output of sacct does not describe the cluster: add flags",
		"run -node cpus:8 jobs.txt":     "-node needs -nodes",
		"run -nodes 2 -node 8 jobs.txt": "-node: ",
		"run -nodes 0":                  "want a positive whole number",
		"run -nodes 2000000":            "past a limit",
		"run -load NaN":                 "want a positive number",
		"run -from 1d s.json":           "-from and -to cut a trace",
		"run -preset fast":              "not batch or none",
		"script":                        "one file",
		"script -":                      "standard input: line 1: not JSON",
		"script s.json":                 "s.json: line 1: ",
	} {
		status, stdout, stderr := call("{", args)
		assert.Equal(t, 2, status, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, want, args)
	}
	assert.Equal(t, small, contents(t, "s.json"))
}

func TestProgressClearsItsLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		p := &progress{total: 2}
		p.advance()
		stop := p.show(&screen)
		time.Sleep(300 * time.Millisecond)
		stop()
		assert.Equal(t, "\r1 of 2 jobs finished\r"+strings.Repeat(" ", 21)+"\r", screen.String())
	})
}

const sacct = `JobID|User|Submit|Start|Elapsed|AllocTRES
1|ann|2024-03-15T09:00:00|2024-03-15T09:00:10|01:00:00|cpu=17,mem=30G,node=1
2|bob|2024-03-15T09:20:00|2024-03-15T09:20:30|01:00:00|cpu=8,mem=1G,node=1
3|bob|2024-03-16T09:00:00|2024-03-16T09:00:00|01:00:00|cpu=1,mem=1G,node=1
`

func TestSacctRunsAloneAndAnswersWhatIf(t *testing.T) {
	inFolder(t, map[string]string{"jobs.txt": sacct})
	for flags, want := range map[string][]float64{
		"-nodes 3":                          {3, 2400, 30},
		"-nodes 3 -load 2 -preset batch":    {3, 3000, 30},
		"-nodes 4":                          {3, 0, 30},
		"-nodes 3 -from 10m -to 2024-03-16": {1, 0, 30},
	} {
		status, stdout, stderr := call("", "run -json -node cpus:8 jobs.txt "+flags)
		require.Zero(t, status, stderr)
		var got report.Summary
		require.NoError(t, json.Unmarshal([]byte(stdout), &got))
		assert.Equal(t, want, []float64{float64(got.FinishedJobs), got.Delay.Longest, got.RecordedWait.Longest}, flags)
		assert.Equal(t, got.Delay.Longest > 0, strings.Contains(stderr, "the trace has no estimates"), flags)
	}
	_, stdout, _ := call("", "run -node cpus:8 -nodes 4 jobs.txt")
	assert.Regexp(t, `first wait, longest +0 s\n  in the log +30.0 s\n`, stdout)
}

func TestAMisspeltResourceOfANodeGetsAWarning(t *testing.T) {
	inFolder(t, map[string]string{"jobs.txt": sacct})
	_, _, stderr := call("", "run -nodes 4 -node cores:8;mem:32768 jobs.txt")
	assert.Contains(t, stderr, `no job of the trace asks for "cores"`)
	_, _, stderr = call("", "run -nodes 4 -node cores:8 jobs.txt")
	assert.Contains(t, stderr, `or with none of ["cores"]`)
}
