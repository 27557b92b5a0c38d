package state

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
)

const volume = "disk(eng dynamic)<volume=v1>:100"

func TestVersion1(t *testing.T) {
	t.Run("log", func(t *testing.T) { assertVersion1State(t, replay(t, "testdata/v1.log")) })
	t.Run("the same offers", func(t *testing.T) {
		assert.Equal(t, 20, replay(t, "testdata/v1-contention.log").version1.alloc.Stats().Tasks)
	})
	t.Run("snapshot", func(t *testing.T) {
		r, err := Restore(bytes.NewReader(readFile(t, "testdata/v1.snapshot")))
		require.NoError(t, err)
		assertVersion1State(t, r)
	})
}

func replay(t *testing.T, path string) *Replica {
	r := new(Replica)
	for line := range bytes.Lines(readFile(t, path)) {
		require.NoError(t, r.Apply(line))
	}
	return r
}

func assertVersion1State(t *testing.T, r *Replica) {
	_, err := r.Snapshot()
	require.ErrorIs(t, err, ErrUpgrading)
	d := &driver{t: t, replica: r, clock: r.version1.now}
	d.elect(Lead{})
	role, err := d.alloc.Role("eng")
	require.NoError(t, err)
	assert.InDelta(t, 2, role.Config.Weight, 0)
	_, err = d.try(subscription("gone", "s3", 0))
	require.ErrorIs(t, err, ErrRemoved)

	pending := only[Status](d.must(subscription("db", "s4", 0))["s4"])
	require.Len(t, pending, 1)
	assert.Equal(t, Killed, pending[0].State)
	assert.Equal(t, resources.MustParse("cpus:7;disk:900;"+volume).String(), d.offers("db")[0].Resources.String())

	finished := only[Status](d.wait(time.Hour)["s4"])
	require.Len(t, finished, 1)
	assert.Equal(t, TaskID("kept"), finished[0].Task)
}

// A history was written by the release of version 1, from random calls of four
// frameworks: limits, guarantees, declines, stale and oversized accepts, ended
// leases, new leaders, and volumes, shared or under another mode or path.
type history struct {
	// Snapshot, if there is one, comes before the entries.
	Snapshot []byte
	Entries  []json.RawMessage
	// Want is the summary of that release's state at the end.
	Want []string
}

func TestVersion1Histories(t *testing.T) {
	paths, err := filepath.Glob("testdata/v1-histories/*.json.gz")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			h, r := readHistory(t, path), new(Replica)
			if h.Snapshot != nil {
				r, err = Restore(bytes.NewReader(h.Snapshot))
				require.NoError(t, err)
			}
			for _, entry := range h.Entries {
				require.NoError(t, r.Apply(entry))
			}
			s, err := r.State(otherDecisions)
			require.NoError(t, err)
			require.Equal(t, h.Want, summary(s))

			// The first entry of version 2 stands alone.
			upgrade, err := s.Changes().Encode()
			require.NoError(t, err)
			r = new(Replica)
			require.NoError(t, r.Apply(upgrade))
			s, err = r.State(otherDecisions)
			require.NoError(t, err)
			assert.Equal(t, h.Want, summary(s))
		})
	}
}

func TestVersion1MadeASharedVolumeTwice(t *testing.T) {
	r := replay(t, "testdata/v1-volume-twice.log")
	assert.Equal(t, 1, r.version1.alloc.Stats().Tasks, "the task of the second accept runs")
}

func readHistory(t *testing.T, path string) (h history) {
	unzipped, err := gzip.NewReader(bytes.NewReader(readFile(t, path)))
	require.NoError(t, err)
	require.NoError(t, json.NewDecoder(unzipped).Decode(&h))
	return h
}

func readFile(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

var record = flag.Bool("record", false, "write the testdata of version 2 anew; never do so once it is released")

// everyRecord makes a history with each kind of record.
func everyRecord(t *testing.T) *cluster {
	c := newCluster(t, "a", "b")
	c.must(ownerHasTwo)
	gang := gpuJob("gang", "eng/ml", 2)
	gang.Gang, gang.Ports, gang.Save = true, 1, allocator.For(time.Second)
	c.submit(gang)
	c.submit(gpuJob("failed", "eng", 1))
	c.exit("failed", 0, "exit status 1")

	framework := subscription("f", "s", time.Hour)
	framework.Kind, framework.Framework.Sized = Wire, true
	c.must(framework)
	c.must(SetRequests{"f", []allocator.Request{{ID: "r", Resources: resources.MustParse("gpus:1"), Count: 2}}})
	c.must(Use{
		Accept:   allocator.Accept{Framework: "f", Offers: []allocator.OfferID{c.offers("f")[0].ID}, Tasks: []allocator.Task{{ID: "f/t"}}},
		Programs: map[allocator.TaskID]protocol.Program{"f/t": {Command: []string{"serve"}}},
	})
	c.must(Kill{"f", "t"})
	c.pass(stopGrace)
	c.must(subscription("gone", "z", 0))
	c.must(Teardown{"gone"})
	c.must(Taint{"a", placement.Taint{Key: "hot", Effect: placement.NoSchedule}})
	c.must(Drain{"b", c.clock.Add(time.Hour)})
	c.must(SetMaintenance{"b", &allocator.Window{Start: c.clock.Add(time.Hour)}})
	return c
}

func TestVersion2(t *testing.T) {
	if *record {
		c := everyRecord(t)
		snapshot, err := c.replica.Snapshot()
		require.NoError(t, err)
		require.NoError(t, os.WriteFile("testdata/v2.snapshot", snapshot, 0o644))
		require.NoError(t, os.WriteFile("testdata/v2.log", bytes.Join(c.log, []byte("\n")), 0o644))
	}
	fromSnapshot, err := Restore(bytes.NewReader(readFile(t, "testdata/v2.snapshot")))
	require.NoError(t, err)
	for _, r := range []*Replica{replay(t, "testdata/v2.log"), fromSnapshot, everyRecord(t).replica} {
		s, err := r.State(otherDecisions)
		require.NoError(t, err)
		assert.Equal(t, 2, s.Jobs()[0].Running)
		assert.Equal(t, protocol.Failed, s.EndedJobs()[0].State)
		assert.Equal(t, Killed, s.Unacknowledged("f")[0].State)
		assert.Equal(t, []allocator.FrameworkID{"gone"}, s.removed)
		assert.Len(t, s.alloc.RoleConfigs(), 1)

		f, err := s.Framework("f")
		require.NoError(t, err)
		assert.Equal(t, []int{1, 1}, []int{f.Requests[0].Finished, f.Requests[0].Waiting})
		a, _ := s.alloc.Agent("a")
		b, _ := s.alloc.Agent("b")
		assert.Len(t, a.Agent.Devices, 2)
		assert.Len(t, a.Taints, 1)
		assert.Equal(t, b.Maintenance.Start, b.DrainBy)
	}
}

func TestUnreadableFormats(t *testing.T) {
	err := new(Replica).Apply([]byte(`{"version": 3, "time": 7}`))
	require.ErrorIs(t, err, ErrVersion)
	require.EqualError(t, err, "unknown format version 3: this master reads versions 1 to 2")
	require.ErrorContains(t, new(Replica).Apply([]byte(`{"version": 1, "drain": {}}`)), "drain")
	require.ErrorContains(t, new(Replica).Apply([]byte(`{"version": 2, "leases": {}}`)), "leases")
	require.ErrorContains(t, newDriver(t, 1).replica.Apply([]byte(`{"version": 1}`)), "upgrade the node")

	snapshot := readFile(t, "testdata/v1.snapshot")
	_, err = Restore(bytes.NewReader(bytes.Replace(snapshot, []byte(`"version":1`), []byte(`"version":3`), 1)))
	require.ErrorIs(t, err, ErrVersion)
	for size := range len(snapshot) - 1 {
		_, err := Restore(bytes.NewReader(snapshot[:size]))
		require.Error(t, err, "cut to %d bytes", size)
	}
}

func TestSnapshotWhosePartsDisagree(t *testing.T) {
	snapshot := readFile(t, "testdata/v1.snapshot")
	for cause, edit := range map[string][2]string{
		`framework "other"`:           {`"db":{`, `"other":{`},
		`framework "db" is malformed`: {`"id":"db"`, `"id":"other"`},
		`task "db/kept" is malformed`: {`"id":"kept"`, `"id":"other"`},
		`task "db/other"`:             {`"kept":{"id":"kept"`, `"other":{"id":"other"`},
	} {
		_, err := Restore(bytes.NewReader(bytes.Replace(snapshot, []byte(edit[0]), []byte(edit[1]), 1)))
		assert.ErrorContains(t, err, cause)
	}
}

func TestRecordsThatDisagree(t *testing.T) {
	const task = "jobs/eng/ml/gang.0.1"
	for name, tt := range map[string]struct {
		edit  func(*Records)
		cause string
	}{
		"a rank too few":       {func(r *Records) { r.Jobs["gang"].Spec.Count++ }, `job "gang" is malformed`},
		"a task of no job":     {func(r *Records) { delete(r.Jobs, "gang") }, "is no running rank"},
		"a task of no rank":    {func(r *Records) { r.Tasks[task].Rank = 7 }, "is no running rank"},
		"a process of nowhere": {func(r *Records) { r.Agents[r.Tasks[task].Agent].Machine = nil }, "other kind of agent"},
	} {
		r, err := Restore(bytes.NewReader(readFile(t, "testdata/v2.snapshot")))
		require.NoError(t, err)
		tt.edit(&r.records)
		_, err = r.State(otherDecisions)
		assert.ErrorContains(t, err, tt.cause, name)
	}
}
