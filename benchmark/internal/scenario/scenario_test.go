package scenario_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/benchmark/internal/scenario"
)

const (
	oneAgent = `"agents": [{"id": "n", "resources": "cpus:4"}]`
	columns  = `"file": "t.csv", "columns": {"submit": "at", "duration": "secs", "role": "team"}, "resources": {"cpus": "cpus", "gpus": "gpus"}`
	header   = "at,secs,team,cpus,gpus\n"
)

// withJob returns a scenario whose one job has more keys, and which has more itself.
func withJob(jobKeys, keys string) string {
	return `{` + oneAgent + `, "jobs": [{"id": "j", "role": "a", "resources": "cpus:1", "duration": 5` + jobKeys + `}]` + keys + `}`
}

// load writes files, given as name and text, and loads the first.
func load(t *testing.T, files ...string) (*scenario.Scenario, error) {
	folder := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, file[0]), []byte(file[1]), 0o600))
	}
	return scenario.Options{}.Open(filepath.Join(folder, files[0]))
}

func shapes(sc *scenario.Scenario) (jobs []string) {
	for _, j := range sc.Jobs {
		var parts []string
		for _, part := range j.Parts {
			parts = append(parts, fmt.Sprintf("%d of %s", part.Tasks, part.Shape.Resources))
		}
		jobs = append(jobs, j.ID+": "+strings.Join(parts, " + "))
	}
	return jobs
}

func ExampleOptions_Read() {
	sc, err := scenario.Options{}.Read(strings.NewReader(`{
		"agents": [{"id": "gpu", "count": 2, "resources": "gpus:8"}],
		"jobs": [{"id": "train", "role": "ml", "resources": "gpus:8", "duration": 3600}]
	}`), "example.json")
	fmt.Println(sc.Agents[1].ID, sc.Capacity, sc.Jobs[0].Duration, sc.Settings.Policy, err)
	// Output: gpu-2 gpus:16 1h0m0s preserve <nil>
}

func TestZeroIsNotTheDefault(t *testing.T) {
	sc, err := load(t, "s.json", withJob(``, ``))
	require.NoError(t, err)
	assert.Equal(t, []time.Duration{scenario.Never, scenario.Never}, []time.Duration{sc.Settings.Until, sc.Jobs[0].Save})
	assert.Zero(t, sc.Settings.Config().Grace)

	sc, err = load(t, "s.json", withJob(`, "save_seconds": 0`, `, "settings": {"grace": 0, "hold_after": 0, "until": 0}`))
	require.NoError(t, err)
	assert.Equal(t, []time.Duration{0, 0}, []time.Duration{sc.Settings.Until, sc.Jobs[0].Save})
	assert.Equal(t, allocator.For(0), sc.Settings.Config().Grace)
	assert.Equal(t, allocator.For(0), sc.Settings.Config().HoldAfter)
}

func TestAParentThatIsNotListedCoversItsChildren(t *testing.T) {
	sc, err := load(t, "s.json", withJob(``, `, "roles": [{"role": "x/y/a", "guarantee": "cpus:1"},
		{"role": "x/b", "guarantee": "cpus:3"}, {"role": "x/b/c", "guarantee": "cpus:2"}, {"role": "z/d", "weight": 2}]`))
	require.NoError(t, err)
	var added []string
	for _, role := range sc.Roles[4:] {
		added = append(added, fmt.Sprint(role.Path, " ", role.Guarantee))
	}
	assert.Equal(t, []string{"x cpus:4", "x/y cpus:1"}, added)
}

func TestFaultsNameFilePlaceAndCause(t *testing.T) {
	event := func(keys string) string { return withJob(``, `, "events": [{"at": 9, `+keys+`}]`) }
	for text, want := range map[string]string{
		`{"jobs": []}`:                                                                        "agents: missing",
		`{` + oneAgent + `}`:                                                                  "jobs or trace: missing",
		withJob(",\n"+`"gangs": true`, ``):                                                    `line 2: unknown key "gangs"`,
		withJob(`, "tasks": 1.5`, ``):                                                         `jobs[0]: job "j": tasks: 1.5 is not a positive whole number`,
		withJob(`, "submit": -1`, ``):                                                         `jobs[0]: job "j": submit: -1 seconds is negative`,
		withJob(`, "checkpoint_every": 0`, ``):                                                `jobs[0]: job "j": checkpoint_every: must be positive`,
		withJob(`, "tolerations": [{}]`, ``):                                                  `jobs[0]: job "j": tolerations: key: missing`,
		withJob(``, `, "settings": {"policy": "evict"}`):                                      `settings: policy: "evict" is not`,
		withJob(``, `, "roles": [{"role": "a//b"}]`):                                          "roles[0]: role: ",
		withJob(``, `, "roles": [{"role":"a", "weight":0}]`):                                  "roles[0]: weight: must be positive",
		withJob(``, `, "roles": [{"role":"a"},{"role":"a"}]`):                                 `roles[1]: role: "a" is given twice`,
		withJob(``, `, "trace": {"file": "t.csv"}`):                                           "trace: columns: submit: missing",
		withJob(``, `, "trace": {`+columns+`, "separator": "tab"}`):                           `trace: separator: "tab" is not one character`,
		withJob(``, `, "trace": {`+columns+`, "saving_share": 80}`):                           `trace: saving_share: 80 is not between 0 and 1`,
		event(`"agent": "m", "remove": true`):                                                 `events[0]: agent: there is no agent "m"`,
		withJob(`, "min": 2`, ``):                                                             `jobs[0]: job "j": min: 2 is more than its 1 tasks`,
		withJob(`, "fail_after": [0]`, ``):                                                    `jobs[0]: job "j": fail_after: must be positive`,
		withJob(`, "neighbors": [{"rule": "near"}]`, ``):                                      `jobs[0]: job "j": neighbors: rule: `,
		withJob(``, `, "settings": {"packing": "tight"}`):                                     `settings: packing: `,
		withJob(``, `, "settings": {"loss_ratio": -1}`):                                       `settings: loss_ratio: -1 is negative`,
		withJob(``, `, "trace": {"file": "t", "format": "pbs"}`):                              `trace: format: "pbs" is not csv, sacct or swf`,
		`{"agents": [{"id": "n", "resources": "gpus:1.5", "devices": ["gpus"]}], "jobs": []}`: `agents[0]: devices: the agent has 1.5 of "gpus"`,
		event(`"cancel": "k"`):                                                                `events[0]: cancel: there is no job "k"`,
		event(`"agent": "n"`):                                                                 "events[0]: want exactly one of",
		event(`"agent": "n", "remove": true, "drain_by": 20`):                                 "events[0]: want exactly one of",
		event(`"agent": "n", "drain_by": 5`):                                                  "events[0]: drain_by: is before the event",
		event(`"agent": "n", "untaint": "k=v:NoExecute"`):                                     "events[0]: untaint: want only a taint's key",
	} {
		_, err := load(t, "s.json", text)
		assert.ErrorContains(t, err, "s.json: "+want, text)
	}
}

func TestLimits(t *testing.T) {
	for name, text := range map[string]string{
		"agents.json":  `{"agents": [{"id": "n", "count": 1000000000, "resources": "cpus:1"}], "jobs": []}`,
		"devices.json": `{"agents": [{"id": "n", "resources": "mem:1e9", "devices": ["mem"]}], "jobs": []}`,
		"tasks.json":   withJob(`, "tasks": 1e9`, ``),
		"gang.json":    withJob(`, "tasks": 100001, "gang": true`, ``),
		"time.json":    withJob(`, "submit": 1e300`, ``),
		"id.json":      `{"agents": [{"id": "` + strings.Repeat("n", 1001) + `", "resources": "cpus:1"}], "jobs": []}`,
		"size.json":    strings.Repeat(" ", 64<<20+1),
		"nodes.swf":    "; MaxNodes: 1000000000\n; MaxProcs: 1000000000\n1 0 0 5 1 -1 -1 1 -1 -1 1 7\n",
		"row.swf":      "; MaxProcs: 4\n1 0 0 5 1e15 -1 -1 1 -1 -1 1 7\n",
	} {
		_, err := load(t, name, text)
		assert.ErrorIs(t, err, input.ErrLimit, name)
	}
}

func TestLargeRowsBecomeGangs(t *testing.T) {
	sc, err := load(t, "s.json", `{"agents": [{"id": "c", "resources": "cpus:64"}, {"id": "g", "resources": "cpus:16;gpus:0.7"}], "trace": {`+columns+`}}`,
		"t.csv", header+"0,5,a,64,0\n0,5,a,65,-1\n0,5,a,0,0\n0,5,a,40,1\n0,5,a,0,2.1\n0,5,a,1e9,0\n0,5,a,0.0001,0\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"1: 1 of cpus:64", "2: 1 of cpus:64 + 1 of cpus:1",
		"4: 1 of cpus:16;gpus:0.334 + 1 of cpus:16;gpus:0.333 + 1 of cpus:8;gpus:0.333", "5: 3 of gpus:0.7",
		"6: 1 of cpus:1000000000", "7: 1 of cpus:0.001"}, shapes(sc))
	assert.Equal(t, []bool{false, true}, []bool{sc.Jobs[0].Gang, sc.Jobs[1].Gang})
	assert.Equal(t, 1, sc.Trace.Skipped)
}

func TestSavingShareFollowsTheSeed(t *testing.T) {
	savers := func(seed string) (ids []string) {
		sc, err := load(t, "s.json", `{`+oneAgent+`, "settings": {"seed": `+seed+`}, "trace": {`+columns+`, "saving_share": 0.3, "save_seconds": 2}}`,
			"t.csv", header+strings.Repeat("0,5,a,1,0\n", 100))
		require.NoError(t, err)
		for _, j := range sc.Jobs {
			if j.Save == 2*time.Second {
				ids = append(ids, j.ID)
			}
		}
		return ids
	}
	assert.Len(t, savers("1"), 30)
	assert.Equal(t, savers("1"), savers("1"))
	assert.NotEqual(t, savers("1"), savers("2"))
}

func TestSWFAloneRunsOnItsOwnMachine(t *testing.T) {
	const job = "1 0 0 5 200 -1 -1 1 -1 -1 1 -1\n"
	for head, want := range map[string]string{
		"; MaxNodes: 25\n; MaxProcs: 200\n": "25 agents; 1: 25 of cpus:8",
		"; MaxNodes: 3\n; MaxProcs: 200\n":  "3 agents; 1: 2 of cpus:67 + 1 of cpus:66",
		"; MaxNodes: 200\n":                 "1 agents; 1: 1 of cpus:200",
		"; MaxProcs: 100\n":                 "1 agents; 1: 2 of cpus:100",
	} {
		sc, err := load(t, "log.swf", head+job)
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprintf("%d agents; %s", len(sc.Agents), shapes(sc)[0]))
		assert.Equal(t, scenario.Lend, sc.Settings.Policy)
		assert.Equal(t, "-1", sc.Jobs[0].Role)
	}
	_, err := load(t, "log.swf", job)
	assert.ErrorContains(t, err, "log.swf: the header gives neither MaxNodes nor MaxProcs")
}

func FuzzRead(f *testing.F) {
	f.Add(withJob(`, "tasks": 2, "gang": true, "require": {"zone": "a"}, "tolerations": [{"key": "k", "seconds": 1e30}]`,
		`, "roles": [{"role": "a", "guarantee": "cpus:1", "limit": "cpus:2"}], "settings": {"sorter": "hdrf", "until": 9}`+
			`, "events": [{"at": 1, "agent": "n", "taint": "k=v:NoExecute"}, {"at": 2, "cancel": "j"}]`))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file") || strings.Contains(text, `\u`) {
			t.Skip("could name a file to open")
		}
		sc, err := scenario.Options{}.Read(strings.NewReader(text), "fuzz.json")
		if err != nil {
			return
		}
		require.NotEmpty(t, sc.Agents)
		for i, j := range sc.Jobs {
			require.True(t, j.Tasks > 0 && j.Duration > 0 && j.Duration <= input.MaxTime && j.Submit >= sc.Jobs[max(0, i-1)].Submit, "%+v", j)
			require.NoError(t, j.Path.Validate())
		}
	})
}

func TestATraceKeepsItsOwnNames(t *testing.T) {
	sc, err := load(t, "s.json", `{`+oneAgent+`, "roles": [{"role": "Data Science", "weight": 2}], "trace": {"file": "t.csv",
		"columns": {"id": "job", "submit": "at", "duration": "secs", "role": "team"}, "resources": {"cpus": "cpus"}}}`,
		"t.csv", "job,at,secs,team,cpus\nx,0,5,Data Science,1\nx#2,0,5,/home/ann,1\nx,0,5,,1\nx,0,5,-,1\n")
	require.NoError(t, err)
	var names []string
	for _, j := range sc.Jobs {
		assert.NoError(t, j.Path.Validate())
		names = append(names, j.ID+" of "+j.Role)
	}
	assert.Equal(t, []string{"x of Data Science", "x#2 of /home/ann", "x#3 of (none)", "x#4 of -"}, names)
	assert.Equal(t, sc.Roles[0].Path, sc.Jobs[0].Path)
}

func TestWarnings(t *testing.T) {
	sc, err := load(t, "s.json", `{`+oneAgent+`, "roles": [{"role": "a", "limit": "cpu:1"}], "trace": {`+columns+`, "skip_bad_rows": true}}`,
		"t.csv", header+"0,5,a,1,1\n0,5,\xff,1,0\n")
	require.NoError(t, err)
	warnings := sc.Warnings()
	require.Len(t, warnings, 3)
	assert.Contains(t, warnings[0], "bad rows skipped: 1; the first is at line 3: role: ")
	assert.Equal(t, []string{`a quota names "cpu", which no agent has: they have cpus`, `jobs ask for "gpus", which no agent has: they have cpus`}, warnings[1:])
}

func TestWhatIf(t *testing.T) {
	read := func(options scenario.Options, agents string) (*scenario.Scenario, error) {
		return options.Read(strings.NewReader(`{"agents": [`+agents+`], "jobs": [
			{"id": "j", "role": "a", "resources": "cpus:1", "duration": 5, "submit": 100, "deadline": 130}]}`), "s.json")
	}
	const kinds = `{"id": "c", "count": 6, "resources": "cpus:1"}, {"id": "g", "count": 3, "resources": "gpus:1"}, {"id": "m", "resources": "mem:1"}`
	for nodes, want := range map[int]string{20: "cpus:12;gpus:6;mem:2", 3: "cpus:2;gpus:1"} {
		sc, err := read(scenario.Options{Nodes: nodes}, kinds)
		require.NoError(t, err)
		assert.Equal(t, want, sc.Capacity.String())
	}
	_, err := read(scenario.Options{Node: "cpus:8"}, kinds)
	assert.ErrorContains(t, err, "-node replaces one kind of agent")

	sc, err := read(scenario.Options{Nodes: 2, Node: "cpus:8", Load: 2.5}, `{"id": "n", "resources": "cpus:1"}`)
	require.NoError(t, err)
	assert.Equal(t, "cpus:16", sc.Capacity.String())
	assert.Equal(t, []time.Duration{40 * time.Second, 70 * time.Second}, []time.Duration{sc.Jobs[0].Submit, sc.Jobs[0].Deadline})
	_, err = read(scenario.Options{Load: 1e-9}, kinds)
	assert.ErrorIs(t, err, input.ErrLimit)
}

func TestAShareOfATraceFailsOnce(t *testing.T) {
	sc, err := load(t, "s.json", `{`+oneAgent+`, "trace": {`+columns+`, "failing_share": 0.2}}`, "t.csv", header+strings.Repeat("0,5,a,1,0\n", 100))
	require.NoError(t, err)
	failures := map[time.Duration]bool{}
	for _, j := range sc.Jobs {
		for _, after := range j.FailAfter {
			assert.True(t, after > 0 && after < j.Duration)
			failures[after] = true
		}
	}
	assert.Len(t, failures, 20)
}
