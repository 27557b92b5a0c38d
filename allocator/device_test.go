package allocator_test

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
)

// gpus parses a list such as "0 1:0.5", of IDs with or without amounts.
func gpus(list string) (devices []allocator.Device) {
	for field := range strings.FieldsSeq(list) {
		id, amount, given := strings.Cut(field, ":")
		d := allocator.Device{Resource: "gpus", ID: id}
		if given {
			d.Amount = res("gpus:" + amount).Quantities().Get("gpus")
		}
		devices = append(devices, d)
	}
	return devices
}

// gpuAgent describes agent a1, with eight cpus and some GPUs.
func gpuAgent(ids string) allocator.Agent {
	return allocator.Agent{ID: "a1", Resources: res(fmt.Sprint("cpus:8;gpus:", len(gpus(ids)))), Devices: gpus(ids)}
}

func gpuRig(t *testing.T, config allocator.Config, ids string) *rig {
	config.ShareGPUAgents = true
	r := newRig(t, config)
	r.ok(r.AddAgent(gpuAgent(ids)))
	return r
}

func taskOn(id allocator.TaskID, uses, devices string) allocator.Task {
	return allocator.Task{ID: id, Resources: res(uses), Devices: gpus(devices)}
}

func (r *rig) sits(id allocator.TaskID, devices string) {
	r.t.Helper()
	assert.Equal(r.t, gpus(devices), r.task(id).Devices, "the devices of %s", id)
}

func (r *rig) acceptTasks(o *allocator.Offer, tasks ...allocator.Task) error {
	return r.Accept(allocator.Accept{Framework: o.Framework, Offers: []allocator.OfferID{o.ID}, Tasks: tasks})
}

func (r *rig) explainRequest(framework allocator.FrameworkID, id allocator.RequestID) allocator.Explanation {
	why, err := r.Explain(allocator.Subject{Framework: framework, Request: id})
	r.ok(err)
	return why
}

func TestSharesGoOnTheTightestDevice(t *testing.T) {
	r := gpuRig(t, allocator.Config{}, "10 2 1")
	r.run("ml", "a1", taskOn("half", "gpus:0.5", "1"), taskOn("most", "gpus:0.7", "2"))
	r.want("ml", ask("share", 1, "gpus:0.3"), ask("whole", 1, "gpus:1"), ask("wide", 1, "gpus:0.501"))
	offers := r.round().offers()
	require.Len(t, offers, 2)
	assert.Equal(t, gpus("2:0.3"), offers[0].Devices)
	assert.Equal(t, gpus("10:1"), soleEvent[*allocator.Launch](r.take(offers[1])).Devices)
	assert.Equal(t, gpus("1 2 10"), r.agentInfo("a1").Agent.Devices)
}

func TestExplainNamesWhatDevicesRuleOut(t *testing.T) {
	r := gpuRig(t, allocator.Config{}, "0 1 2 3")
	r.run("ml", "a1", taskOn("a", "gpus:0.1", "0"), taskOn("b", "gpus:0.1", "1"), taskOn("c", "gpus:0.1", "2"))
	r.want("ml", ask("pair", 1, "gpus:2"), ask("odd", 1, "gpus:1.5"))
	r.round().none()
	pair, odd := r.explainRequest("ml", "pair"), r.explainRequest("ml", "odd")
	assert.True(t, pair.Has(allocator.ReasonFragmentation), pair)
	assert.Contains(t, pair.String(), "2 idle devices")
	assert.True(t, odd.Has(allocator.ReasonTooLarge), odd)
	assert.Contains(t, odd.String(), "1.5 gpus never goes on devices")
	r.agent("plain", "gpus:2")
	r.ok(r.RemoveRequests("ml", "pair"))
	r.round().is("offer ml plain gpus:1.5")
}

func TestAgentsWithWrongDevicesAreRefused(t *testing.T) {
	var many strings.Builder
	for i := range 1025 {
		many.WriteString(strconv.Itoa(i) + " ")
	}
	r := gpuRig(t, allocator.Config{}, "0")
	for _, c := range []struct {
		total   string
		devices []allocator.Device
		kind    error
		names   string
	}{
		{"gpus:2", gpus("0 0"), allocator.ErrInvalid, `"0" of gpus is listed twice`},
		{"gpus:3", gpus("0 1"), allocator.ErrInvalid, "2 devices of gpus, but has 3"},
		{"gpus:1.5", gpus("0 1"), allocator.ErrInvalid, "but has 1.5"},
		{"cpus:1", gpus("0"), allocator.ErrInvalid, "but has 0"},
		{"gpus:{a}", gpus("a"), allocator.ErrInvalid, "but has 0 of that scalar"},
		{"gpus:1", gpus("0:0.5"), allocator.ErrInvalid, "leave it out"},
		{"gpus:2", gpus("0:2"), allocator.ErrInvalid, "one unit"},
		{"gpus:1", []allocator.Device{{Resource: "gpus"}}, allocator.ErrInvalid, "empty device ID"},
		{"gpus:1", []allocator.Device{{ID: "0"}}, allocator.ErrInvalid, "resource"},
		{"disk:1", []allocator.Device{{Resource: "disk", ID: "0"}}, allocator.ErrInvalid, "disk"},
		{"gpus:1025", gpus(many.String()), allocator.ErrLimit, "1024"},
	} {
		spec := allocator.Agent{ID: "a1", Resources: res(c.total), Devices: c.devices}
		r.refuses(c.kind, c.names, func() error { return r.UpdateAgent(spec) })
		r.refuses(c.kind, c.names, func() error { return errorOf(r.SyncAgent(allocator.AgentReport{Agent: spec})) })
		spec.ID = "a2"
		r.refuses(c.kind, c.names, func() error { return r.AddAgent(spec) })
	}
}

func TestWholeOfferListsWhatEachDeviceHasFree(t *testing.T) {
	r := gpuRig(t, allocator.Config{}, "0 1 2")
	r.run("other", "a1", taskOn("a", "gpus:0.6", "0"), taskOn("b", "gpus:0.3", "2"))
	r.whole("ml")
	o := r.round().offer()
	assert.Equal(t, gpus("0:0.4 1:1 2:0.7"), o.Devices)

	r.decline(allocator.For(0), o)
	r.roles(limited("ml", "gpus:1.25"))
	assert.Equal(t, gpus("0:0.25 1:1"), r.round().offer().Devices, "a limit leaves the idle device whole")
}

func TestAcceptChecksDevices(t *testing.T) {
	r := gpuRig(t, allocator.Config{}, "0 1 2")
	r.run("other", "a1", taskOn("a", "gpus:0.6", "0"), taskOn("b", "gpus:0.4", "1"))
	r.whole("ml")
	o := r.round().offer()
	for _, c := range []struct {
		task  allocator.Task
		kind  error
		names string
	}{
		{allocator.Task{ID: "t"}, allocator.ErrInsufficient, `["0":0.4 "1":0.6 "2":1]`},
		{taskOn("t", "gpus:1.5", ""), allocator.ErrInvalid, "neither part of one device"},
		{taskOn("t", "gpus:1.5", "1:0.5 2:1"), allocator.ErrInvalid, "neither part of one device"},
		{taskOn("t", "gpus:0.5", "0"), allocator.ErrInsufficient, "have 0.4 left"},
		{taskOn("t", "gpus:0.5", "7"), allocator.ErrInvalid, `no device "7"`},
		{taskOn("t", "gpus:0.5", "1:0.4"), allocator.ErrInvalid, "add up to 0.4"},
		{taskOn("t", "gpus:1", "0:0.4 1:0.6"), allocator.ErrInvalid, "cannot span"},
		{taskOn("t", "gpus:2", "2 2"), allocator.ErrInvalid, "twice"},
		{taskOn("t", "cpus:1", "2"), allocator.ErrInvalid, "none of that scalar"},
	} {
		r.refuses(c.kind, c.names, func() error { return r.acceptTasks(o, c.task) })
	}
	r.ok(r.acceptTasks(o, taskOn("given", "gpus:0.4", ""), taskOn("named", "gpus:0.4", "0"), taskOn("none", "cpus:1", "")))
	r.sits("named", "0:0.4")
	r.sits("given", "1:0.4")
	r.sits("none", "")
}

func TestAcceptFindsAPackingThatBestFitMisses(t *testing.T) {
	r := gpuRig(t, allocator.Config{}, "0 1")
	r.whole("ml")
	var tasks []allocator.Task
	for i, share := range []string{"0.4", "0.4", "0.3", "0.3", "0.3", "0.3"} {
		tasks = append(tasks, taskOf(allocator.TaskID(strconv.Itoa(i)), "gpus:"+share))
	}
	r.ok(r.acceptTasks(r.round().offer(), tasks...))
	r.sits("0", "0:0.4")
	r.sits("1", "1:0.4")
}

func TestTaskKeepsTheDevicesOfItsSizedOffer(t *testing.T) {
	r := gpuRig(t, allocator.Config{}, "0 1")
	r.want("ml", ask("job", 2, "gpus:1"))
	offers := r.round().offers()
	call := r.acceptance(offers...)
	call.Tasks = call.Tasks[1:]
	r.ok(r.Accept(call))
	r.sits("job2", "1:1")
}

func TestFailedDeviceOvercommitsOnlyItsAgent(t *testing.T) {
	r := gpuRig(t, allocator.Config{}, "0 1 2")
	other := gpuAgent("0")
	other.ID = "a2"
	r.ok(r.AddAgent(other))
	r.run("ml", "a1", taskOn("unlucky", "gpus:0.5", "0"), taskOn("fine", "gpus:0.5", "1"))
	r.ok(r.UpdateAgent(gpuAgent("1 2")))
	assert.True(t, r.agentInfo("a1").Overcommitted, "though its scalar is enough")
	r.sits("unlucky", "0:0.5")
	r.want("ml", ask("job", 2, "gpus:1"))
	r.fill().is("offer ml a2 gpus:1")
	r.release("unlucky")
	assert.Equal(t, gpus("2:1"), r.round().offer().Devices)
}

func TestTasksOlderThanTheDevicesAreGivenSome(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8;gpus:2")
	r.run("ml", "a1", taskOf("a", "gpus:0.6"), taskOf("b", "gpus:0.6"), taskOf("c", "gpus:0.6"))
	r.ok(r.UpdateAgent(gpuAgent("0 1")))
	r.sits("a", "0:0.6")
	r.sits("b", "1:0.6")
	assert.True(t, r.agentInfo("a1").Overcommitted, "the third fits no device")
	r.release("c")
	assert.False(t, r.agentInfo("a1").Overcommitted)
}

func TestReportMovesATaskOnlyIfItNamesOtherDevices(t *testing.T) {
	r := gpuRig(t, allocator.Config{}, "0 1")
	r.run("ml", "a1", taskOn("t", "gpus:0.5", "1"))
	r.want("ml", ask("job", 1, "cpus:1"))
	r.round().offer()
	report := r.report("a1")
	report.Tasks[0].Task.Devices = nil
	r.after(errorOf(r.SyncAgent(report))).none()
	r.sits("t", "1:0.5")

	report.Tasks[0].Task.Devices = gpus("0")
	r.after(errorOf(r.SyncAgent(report))).is("rescind ml: agent changed")
	r.sits("t", "0:0.5")

	report.Tasks[0].Task.Devices = gpus("0:0.2 1:0.3")
	r.refuses(allocator.ErrInvalid, "cannot span", func() error { return errorOf(r.SyncAgent(report)) })
}

func TestShrinkGivesUpAFailedDeviceFirst(t *testing.T) {
	r := gpuRig(t, allocator.Config{}, "0 1 2")
	r.run("ml", "a1", taskOf("t", "gpus:3"))
	r.ok(r.UpdateAgent(gpuAgent("1 2")))
	r.ok(r.Shrink("t", res("gpus:1")))
	r.sits("t", "1:1 2:1")
	assert.False(t, r.agentInfo("a1").Overcommitted)
	r.refuses(allocator.ErrInvalid, "1.5 gpus", func() error { return r.Shrink("t", res("gpus:0.5")) })
	r.ok(r.Shrink("t", res("gpus:1.75")))
	r.sits("t", "1:0.25")
}

func TestHoldKeepsOneDeviceAndLeavesTheOthers(t *testing.T) {
	r := gpuRig(t, allocator.Config{HoldAfter: forSeconds(1)}, "0 1")
	r.run("small", "a1", taskOn("a", "gpus:0.6", "0"), taskOn("b", "gpus:0.3", "1"))
	r.want("big", ask("whole", 1, "gpus:1"))
	r.expect(5)
	r.want("small", ask("share", 5, "gpus:0.4"))
	assert.Equal(t, gpus("0:0.4"), r.fill().offer().Devices)
	r.release("b")
	r.round().is("offer big a1 gpus:1")
}

func TestClaimClearsOneDeviceAndNoMore(t *testing.T) {
	r := gpuRig(t, allocator.Config{Lend: true, Reclaim: allocator.ReclaimConfig{Enabled: true, NoFairShare: true}}, "0 1")
	r.run("batch", "a1", taskOn("a", "gpus:0.3", "0"), taskOn("b", "gpus:0.2", "0"), taskOn("c", "gpus:0.3", "1"), taskOn("d", "gpus:0.3", "1"))
	r.roles(guaranteed("owner", "gpus:1"))
	r.want("owner", ask("whole", 1, "gpus:1"))
	victims := victimsOf(r.at(60).notice())
	require.Contains(t, []string{"a,b", "c,d"}, victims)
	for id := range strings.SplitSeq(victims, ",") {
		r.release(allocator.TaskID(id))
	}
	r.round().is("offer owner a1 gpus:1")
}

func TestDevicesSurviveReservationsAndSnapshots(t *testing.T) {
	r := gpuRig(t, allocator.Config{}, "0 1")
	r.ok(r.Apply("a1", allocator.Operation{Kind: allocator.Reserve, Resources: res("gpus(ml dynamic):1")}))
	r.want("ml", allocator.Request{ID: "job", Count: 3, Resources: res("gpus:0.6")})
	r.ok(r.Accept(r.acceptance(r.round().offers()[0])))
	r.ok(r.RaiseEpoch(7))
	r.ok(r.Allocate(second(1)))

	var stored bytes.Buffer
	r.ok(r.Snapshot(&stored))
	restored, err := allocator.Restore(&stored, allocator.Config{})
	r.ok(err)
	events := r.after(nil)
	assert.Equal(t, gpus("1:0.6"), events.offer().Devices)
	assert.Equal(t, fmt.Sprint(events.all), fmt.Sprint(slices.Collect(restored.Events())))
	assert.Equal(t, r.dump(), (&rig{Allocator: restored, t: t}).dump())
}

func TestDevicesSurviveTheWire(t *testing.T) {
	r := gpuRig(t, allocator.Config{}, "0")
	r.want("ml", ask("job", 1, "gpus:0.25"))
	o := r.round().offer()
	for _, e := range []allocator.Event{o, r.take(o).all[0]} {
		text, err := allocator.MarshalEvent(e)
		r.ok(err)
		assert.Contains(t, string(text), `"Devices":[{"Resource":"gpus","ID":"0","Amount":250}]`)
		back, err := allocator.UnmarshalEvent(text)
		r.ok(err)
		assert.Equal(t, fmt.Sprint(e), fmt.Sprint(back))
	}
}

func TestClaimKeepsTheScalarThatItsVictimWillNotFree(t *testing.T) {
	r := newRig(t, allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true, NoFairShare: true}})
	r.ok(r.AddAgent(allocator.Agent{ID: "a1", Resources: res("gpus:1;gpus(batch):1"), Devices: gpus("0 1")}))
	r.run("batch", "a1", taskOn("a", "gpus(batch):0.4", "0"), taskOn("b", "gpus(batch):0.6", "1"))
	r.roles(guaranteed("owner", "gpus:1"))
	r.want("owner", ask("whole", 1, "gpus:1"))
	victim := victimsOf(r.at(60).notice())
	r.want("other", ask("share", 1, "gpus:0.3"))
	r.round().none()
	r.release(allocator.TaskID(victim))
	r.round().is("offer owner a1 gpus:1")
}
