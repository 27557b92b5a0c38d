package allocator_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

var snapshotStart = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

// gate delays the accepts of framework "db".
type gate struct{ calls *int }

func (g gate) Permit(b allocator.Binding) allocator.Verdict {
	if *g.calls++; b.Framework == "db" {
		return allocator.Await(time.Hour)
	}
	return allocator.Allow()
}

func richConfig(hookCalls *int) allocator.Config {
	return allocator.Config{
		Epoch: 7, Grace: allocator.For(time.Minute), HoldAfter: allocator.For(10 * time.Second), Lease: allocator.For(time.Hour),
		Reclaim: allocator.ReclaimConfig{Enabled: true, NoFairShare: true},
		Hooks:   []allocator.Hook{{Name: "gate", Permit: gate{hookCalls}}},
	}
}

// richAllocator has something of all that a snapshot holds.
func richAllocator(t testing.TB) *allocator.Allocator {
	a, err := allocator.New(richConfig(new(int)))
	require.NoError(t, err)
	require.NoError(t, a.Advance(snapshotStart))
	for _, id := range []resources.AgentID{"n1", "n2", "n3", "n4"} {
		require.NoError(t, a.AddAgent(allocator.Agent{ID: id, Resources: resources.MustParse("cpus:4;ports:[80-89]"), Attributes: placement.MustParseAttributes("pool:compute")}))
	}
	require.NoError(t, a.AddAgent(allocator.Agent{ID: "store", Resources: resources.MustParse("mem:64;disk:100"), Attributes: placement.MustParseAttributes("pool:storage")}))
	_, err = a.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{
		{Path: "owner", Weight: 2, Guarantee: resources.MustParseQuantities("cpus:8"), Limit: resources.MustParseLimits("cpus:12")},
	}})
	require.NoError(t, err)
	storage := placement.MustRequire(placement.Condition{Name: "pool", Op: placement.Equals, Value: "storage"})
	for _, f := range []allocator.Framework{
		{ID: "batch", Roles: []roles.Path{"guest/batch", "idle"}, Suppressed: []roles.Path{"idle"}, Sized: true},
		{ID: "web", Roles: []roles.Path{"owner"}, Sized: true},
		{ID: "db", Roles: []roles.Path{"db"}, Constraints: map[roles.Path]placement.Constraint{"db": storage}},
	} {
		require.NoError(t, a.AddFramework(f))
	}
	require.NoError(t, a.SetRequests("batch",
		allocator.Request{
			ID: "train", Role: "guest/batch", Resources: resources.MustParse("cpus:4"), Ports: 2, Count: 2, Labels: placement.MustParseAttributes("app:train"),
			Neighbors: []placement.Neighbor{{Rule: placement.Distinct}}, Hints: allocator.Hints{allocator.HintGang: "g", allocator.HintDuration: "2h"},
		},
		allocator.Request{ID: "crawl", Role: "guest/batch", Resources: resources.MustParse("cpus:3"), Count: 3, Tolerations: []placement.Toleration{{Key: "hot", AnyValue: true, For: allocator.For(5 * time.Minute)}}}))
	require.NoError(t, a.Allocate(snapshotStart))
	acceptRichOffers(t, a)

	require.NoError(t, a.SetRequests("web", allocator.Request{ID: "serve", Resources: resources.MustParse("cpus:4"), Count: 2}))
	require.NoError(t, a.Taint("n4", placement.Taint{Key: "hot", Effect: placement.NoExecute}))
	require.NoError(t, a.SetMaintenance("n1", &allocator.Window{Start: snapshotStart.Add(24 * time.Hour), Duration: time.Hour}))
	_, err = a.Drain([]resources.AgentID{"n2"}, snapshotStart.Add(time.Minute))
	require.NoError(t, err)
	require.NoError(t, a.SetRequests("batch", allocator.Request{ID: "tiny", Role: "guest/batch", Resources: resources.MustParse("ports:[89-89]"), Count: 1}))
	require.NoError(t, a.Allocate(snapshotStart.Add(20*time.Second)))
	return a
}

func acceptRichOffers(t testing.TB, a *allocator.Allocator) {
	volume := resources.MustParse("disk(db dynamic)<volume=v1>:60")
	accepts := map[allocator.RequestID]*allocator.Accept{"": {Operations: []allocator.Operation{
		{Kind: allocator.Reserve, Resources: resources.MustParse("disk(db dynamic):80")}, {Kind: allocator.CreateVolume, Resources: volume},
	}, Refuse: allocator.For(time.Hour)}, "train": {}, "crawl": {}}
	for e := range a.Events() {
		if o, ok := e.(*allocator.Offer); ok {
			call := accepts[o.Request]
			task := allocator.Task{ID: allocator.TaskID(fmt.Sprint(o.Framework, "-", o.Agent)), Offer: o.ID}
			if o.Request == "" {
				task.Resources = volume
			}
			call.Framework, call.Offers, call.Tasks = o.Framework, append(call.Offers, o.ID), append(call.Tasks, task)
		}
	}
	for _, request := range []allocator.RequestID{"", "train", "crawl"} {
		require.NoError(t, a.Accept(*accepts[request]))
	}
}

func snapshotOf(t testing.TB, a *allocator.Allocator) []byte {
	var buffer bytes.Buffer
	require.NoError(t, a.Snapshot(&buffer))
	return buffer.Bytes()
}

// future runs an allocator from deadline to deadline, and lists its events.
func future(t testing.TB, a *allocator.Allocator) (events []string) {
	for range 20 {
		for e := range a.Events() {
			text, err := json.Marshal(e)
			require.NoError(t, err)
			events = append(events, fmt.Sprintf("%T %s", e, text))
			if kill, ok := e.(*allocator.Kill); ok {
				require.NoError(t, a.Release(kill.Task))
			}
		}
		if next, ok := a.NextDeadline(); ok {
			require.NoError(t, a.Allocate(next))
		}
	}
	return events
}

func TestSnapshotRestoresTheSameFuture(t *testing.T) {
	a := richAllocator(t)
	stats := a.Stats()
	require.NotContains(t, []int{stats.Offers, stats.Tasks, stats.Holds, stats.Claims, stats.Notices, stats.Waits}, 0, "%+v", stats)
	saved, hookCalls := snapshotOf(t, a), 0

	restored, err := allocator.Restore(iotest.OneByteReader(bytes.NewReader(saved)), richConfig(&hookCalls))
	require.NoError(t, err)

	assert.Zero(t, hookCalls)
	assert.Equal(t, saved, snapshotOf(t, restored))
	assert.Equal(t, future(t, a), future(t, restored))
}

// The file was written by the first release, and must never be written again.
func TestSnapshotOfVersion1Opens(t *testing.T) {
	saved, err := os.ReadFile("testdata/v1.snapshot")
	require.NoError(t, err)
	a, err := allocator.Restore(bytes.NewReader(saved), richConfig(new(int)))
	require.NoError(t, err)

	stats := a.Stats()
	assert.Equal(t, snapshotStart.Add(20*time.Second), stats.Now)
	assert.Equal(t, []int{5, 3, 1, 5, 1, 2, 2, 1}, []int{stats.Agents, stats.Frameworks, stats.Offers, stats.Tasks, stats.Holds, stats.Claims, stats.Notices, stats.Waits})
	task, err := a.Task("db-store")
	require.NoError(t, err)
	assert.Equal(t, allocator.TaskStarting, task.State)
	assert.Equal(t, "disk(db dynamic)<volume=v1>:60", task.Resources.String())
	assert.Equal(t, future(t, richAllocator(t)), future(t, a))
}

func TestSnapshotIsReadNoFurtherThanItsEnd(t *testing.T) {
	stream := bytes.NewBuffer(append(snapshotOf(t, richAllocator(t)), "the master's own"...))
	_, err := allocator.Restore(stream, richConfig(new(int)))
	require.NoError(t, err)
	assert.Equal(t, "the master's own", stream.String())
}

func TestSnapshotThatIsCutOrDamagedAnywhereIsRefused(t *testing.T) {
	saved, config := snapshotOf(t, richAllocator(t)), richConfig(new(int))
	for i := range saved {
		_, err := allocator.Restore(bytes.NewReader(saved[:i]), config)
		require.ErrorIs(t, err, allocator.ErrSnapshot)
		require.ErrorContains(t, err, "truncated", "cut at %d", i)

		damaged := slices.Clone(saved)
		damaged[i] ^= 0x10
		_, err = allocator.Restore(bytes.NewReader(damaged), config)
		require.ErrorIs(t, err, allocator.ErrSnapshot)
		require.Regexp(t, "damaged|does not begin", err.Error(), "byte %d", i)
	}
}

const snapshotHeader = len("tender snapshot\n") + 16

// sealSnapshot puts a body in an envelope whose checksums match.
func sealSnapshot(version uint32, body []byte) []byte {
	sealed := binary.BigEndian.AppendUint32([]byte("tender snapshot\n"), version)
	sealed = binary.BigEndian.AppendUint64(sealed, uint64(len(body)))
	sealed = binary.BigEndian.AppendUint32(sealed, crc32.ChecksumIEEE(sealed))
	return binary.BigEndian.AppendUint32(append(sealed, body...), crc32.ChecksumIEEE(body))
}

func TestSnapshotOfANewerVersionIsRefused(t *testing.T) {
	_, err := allocator.Restore(bytes.NewReader(sealSnapshot(99, nil)), allocator.Config{})
	require.ErrorIs(t, err, allocator.ErrSnapshot)
	assert.ErrorContains(t, err, "version 99, newer")
}

func TestSnapshotNeedsItsHooks(t *testing.T) {
	_, err := allocator.Restore(bytes.NewReader(snapshotOf(t, richAllocator(t))), allocator.Config{})
	require.ErrorIs(t, err, allocator.ErrNotFound)
	assert.ErrorContains(t, err, `hook "gate"`)
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestSnapshotPassesOnErrorsOfItsStream(t *testing.T) {
	require.ErrorIs(t, richAllocator(t).Snapshot(fullDisk{}), io.ErrShortWrite)
	broken := errors.New("cable cut")
	_, err := allocator.Restore(iotest.ErrReader(broken), allocator.Config{})
	require.ErrorIs(t, err, broken)
	assert.NotErrorIs(t, err, allocator.ErrSnapshot, "the snapshot itself may be sound")
}

func TestSnapshotRestoredWithoutReclaimWithdrawsItsNotices(t *testing.T) {
	a := richAllocator(t)
	for range a.Events() {
		continue
	}
	config := richConfig(new(int))
	config.Reclaim.Enabled, config.Epoch = false, 8

	restored, err := allocator.Restore(bytes.NewReader(snapshotOf(t, a)), config)
	require.NoError(t, err)

	var kinds []string
	for e := range restored.Events() {
		kinds = append(kinds, fmt.Sprintf("%T", e))
	}
	assert.Equal(t, []string{"*allocator.Withdrawal", "*allocator.Rescind"}, kinds)
	assert.Zero(t, restored.Stats().Claims)
	assert.Equal(t, uint64(8), restored.Stats().Epoch)
}

// The checksums are made to match, so that the fuzzer gets past them.
func FuzzRestore(f *testing.F) {
	saved := snapshotOf(f, richAllocator(f))
	f.Add(saved[snapshotHeader:len(saved)-crc32.Size], false)
	for file, first := range map[string]bool{"testdata/v1.snapshot": true, "testdata/v2.snapshot": false} {
		saved, err := os.ReadFile(file)
		require.NoError(f, err)
		f.Add(saved[snapshotHeader:len(saved)-crc32.Size], first)
	}
	f.Fuzz(func(t *testing.T, body []byte, first bool) {
		version := uint32(2)
		if first {
			version = 1
		}
		a, err := allocator.Restore(bytes.NewReader(sealSnapshot(version, body)), richerConfig())
		if err != nil {
			require.True(t, errors.Is(err, allocator.ErrSnapshot) || errors.Is(err, allocator.ErrNotFound), err)
			return
		}
		_, err = allocator.Restore(bytes.NewReader(snapshotOf(t, a)), richerConfig())
		require.NoError(t, err, "what was accepted must open again")
		for i := range 4 {
			require.NoError(t, a.Allocate(a.Stats().Now.Add(time.Duration(i)*time.Minute)))
		}
		for _, id := range a.Agents() {
			require.NoError(t, a.RemoveAgent(id))
		}
	})
}
