package state

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

var record = flag.Bool("record", false, "write testdata anew; never do so for a version that is released")

const volume = "disk(eng dynamic)<volume=v1>:100"

// everyCall makes a history with each kind of entry.
func everyCall(t *testing.T) *driver {
	d := newDriver(t, 1)
	d.must(Entry{SetRoles: &allocator.RoleUpdate{Roles: []roles.Config{{Path: "eng", Weight: 2}}}})
	d.must(subscription("db", "s1", 24*time.Hour))
	first := launch(d.offers("db")[0], "kept", time.Hour)
	first.Accept.Operations = []allocator.Operation{
		{Kind: allocator.Reserve, Resources: resources.MustParse("disk(eng dynamic):100")},
		{Kind: allocator.CreateVolume, Resources: resources.MustParse(volume)},
	}
	d.must(first)
	d.must(acknowledgement("db", d.Unacknowledged("db")[0]))
	d.must(launch(d.offers("db")[0], "killed", time.Hour))
	d.must(acknowledgement("db", d.Unacknowledged("db")[0]))
	d.must(Entry{Decline: &allocator.Decline{Framework: "db", Offers: []allocator.OfferID{d.offers("db")[0].ID}}})
	d.must(Entry{Suppress: &FrameworkRoles{Framework: "db"}})
	d.must(Entry{Kill: &Kill{"db", "killed"}})
	d.must(Entry{Revive: &FrameworkRoles{Framework: "db", Roles: []roles.Path{"eng"}}})
	d.must(subscription("gone", "s2", 0))
	d.must(Entry{Teardown: &Teardown{"gone"}})
	d.must(Entry{Disconnect: &Disconnect{"db", "s1"}})
	d.wait(time.Minute)
	return d
}

// contention makes a history in which three frameworks compete, and one of them
// lets its leases end. The others launch a task on every offer with a cpu.
func contention(t *testing.T) *driver {
	d := newDriver(t, 3)
	d.must(Entry{SetRoles: &allocator.RoleUpdate{Roles: []roles.Config{
		{Path: "eng", Weight: 2, Guarantee: resources.MustParseQuantities("cpus:4")},
		{Path: "ops", Limit: resources.MustParseLimits("cpus:6")},
	}}})
	for _, role := range []roles.Path{"idle", "eng", "ops"} {
		entry := subscription(allocator.FrameworkID(role), StreamID(role), time.Hour)
		entry.Subscribe.Framework.Roles = []roles.Path{role}
		d.must(entry)
	}
	for launched := 0; launched < contendedTasks; d.wait(10 * time.Second) {
		for _, offer := range append(d.offers("eng"), d.offers("ops")...) {
			if launched < contendedTasks && offer.Resources.Contains(resources.MustParse("cpus:1")) {
				d.must(launch(offer, TaskID(fmt.Sprint("t", launched)), time.Hour))
				launched++
			}
		}
	}
	return d
}

const contendedTasks = 20

func TestVersion1(t *testing.T) {
	if *record {
		d := everyCall(t)
		require.NoError(t, os.WriteFile("testdata/v1.log", d.log.Bytes(), 0o644))
		require.NoError(t, os.WriteFile("testdata/v1.snapshot", snapshotOf(t, d.State), 0o644))
		require.NoError(t, os.WriteFile("testdata/v1-contention.log", contention(t).log.Bytes(), 0o644))
	}
	t.Run("log", func(t *testing.T) { assertVersion1State(t, replay(t, "testdata/v1.log")) })
	// An accept names its offer by ID. If the allocator now made other offers,
	// replaying a stored log would lose tasks.
	t.Run("the same offers", func(t *testing.T) {
		assert.Equal(t, contendedTasks, replay(t, "testdata/v1-contention.log").alloc.Stats().Tasks)
	})
	t.Run("snapshot", func(t *testing.T) {
		s, err := Restore(bytes.NewReader(readFile(t, "testdata/v1.snapshot")))
		require.NoError(t, err)
		assertVersion1State(t, s)
	})
}

func replay(t *testing.T, path string) *State {
	s, err := New()
	require.NoError(t, err)
	for line := range bytes.Lines(readFile(t, path)) {
		entry, err := DecodeEntry(line)
		require.NoError(t, err)
		_, err = s.Apply(entry)
		require.NoError(t, err, "%s", line)

		written, err := entry.Encode()
		require.NoError(t, err)
		assert.JSONEq(t, string(line), string(written), "a new field needs omitzero, or a new version")
	}
	return s
}

func assertVersion1State(t *testing.T, s *State) {
	d := &driver{State: s, t: t, clock: s.now}
	role, err := s.alloc.Role("eng")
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

func readFile(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestUnreadableFormats(t *testing.T) {
	_, err := DecodeEntry([]byte(`{"version": 2, "time": 7}`))
	require.ErrorIs(t, err, ErrVersion)
	require.EqualError(t, err, "unknown format version 2: this master reads version 1")
	_, err = DecodeEntry([]byte(`{"version": 1, "drain": {}}`))
	require.ErrorContains(t, err, "drain")

	snapshot := readFile(t, "testdata/v1.snapshot")
	_, err = Restore(bytes.NewReader(bytes.Replace(snapshot, []byte(`"version":1`), []byte(`"version":2`), 1)))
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
