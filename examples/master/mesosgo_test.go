package main

import (
	"context"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/encoding"
	mesosresources "github.com/mesos/mesos-go/api/v1/lib/resources"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestMesosGoClient drives the master with mesos-go as it is published.
func TestMesosGoClient(t *testing.T) {
	stories := map[string]func(*testing.T, master, encoding.Codec){
		"a task runs and finishes":         taskRunsAndFinishes,
		"kill and reconcile":               killAndReconcile,
		"decline, suppress and revive":     declineSuppressAndRevive,
		"a stale offer keeps the stream":   staleOffer,
		"a task that does not fit":         taskThatDoesNotFit,
		"two frameworks share a task ID":   sharedTaskID,
		"reservations and volumes":         reservationsAndVolumes,
		"an older framework's reservation": olderReservation,
		"failover and teardown":            failoverAndTeardown,
		"a bad task spares the others":     badTask,
		"feedback on operations":           operationFeedback,
		"updating the framework":           updateFramework,
		"maintenance and a drain":          maintenanceAndDrain,
	}
	for _, codec := range bothCodecs {
		t.Run(codec.Name, func(t *testing.T) {
			for name, story := range stories {
				t.Run(name, func(t *testing.T) { story(t, startMaster(t, 1), codec) })
			}
		})
	}
	t.Run("msh", runMsh)
}

func runMsh(t *testing.T) {
	build := exec.Command("go", "tool", "-n", "msh") // It prints a path in the build cache.
	build.Stderr = t.Output()
	path, err := build.Output()
	require.NoError(t, err, "msh needs a C compiler")
	msh := strings.TrimSpace(string(path))

	m := startMaster(t, 4)
	for _, mode := range []string{"-pod=false", "-pod=true"} {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		output, err := exec.CommandContext(ctx, msh, "-master", string(m), mode, "--", "true").CombinedOutput()
		cancel()
		require.NoError(t, err, "%s", output)
		assert.Regexp(t, `(?s)TASK_RUNNING.*TASK_FINISHED`, string(output))
	}
	eventually(t, "frameworks without a failover timeout leave", func() bool { return m.metric("tender_frameworks") == "0" })
}

func taskRunsAndFinishes(t *testing.T, m master, codec encoding.Codec) {
	c := subscribe(t, m, codec, mesos.FrameworkInfo{})
	offer := c.offer()
	assert.Nil(t, offer.AllocationInfo)
	assert.True(t, mesosresources.ContainsAll(offer.Resources, mesos.Resources{cpus(8)}), "%v", offer.Resources)

	c.accept(offer, calls.OpLaunch(newTask("t", offer, time.Millisecond, cpus(3))))
	running := c.status("t", mesos.TASK_RUNNING)
	assert.Len(t, running.UUID, 16)
	assert.Equal(t, running, c.next(scheduler.Event_UPDATE).Update.Status, "it is retried, and holds the next one back")
	c.acknowledge(running)
	c.acknowledge(running)
	c.acknowledge(c.status("t", mesos.TASK_FINISHED))

	assert.Empty(t, m.agents(t)[0].Tasks)
	c.next(scheduler.Event_HEARTBEAT)
}

func killAndReconcile(t *testing.T, m master, codec encoding.Codec) {
	c := subscribe(t, m, codec, mesos.FrameworkInfo{})
	offer := c.offer()
	c.accept(offer, calls.OpLaunch(newTask("t", offer, time.Hour, cpus(3))))
	c.acknowledge(c.status("t", mesos.TASK_RUNNING))
	assert.InDelta(t, 5, cpusOf(c.offer()), 0)

	c.call(calls.Reconcile())
	reconciled := c.status("t", mesos.TASK_RUNNING)
	for reconciled.UUID != nil { // a retry that crossed the acknowledgement
		reconciled = c.status("t", mesos.TASK_RUNNING)
	}
	assert.Equal(t, mesos.REASON_RECONCILIATION, reconciled.GetReason())

	c.call(calls.Kill("t", ""))
	c.acknowledge(c.status("t", mesos.TASK_KILLED))
	assert.InDelta(t, 3, cpusOf(c.offer()), 0)

	c.call(calls.Reconcile(calls.ReconcileTasks(map[string]string{"t": ""})))
	c.status("t", mesos.TASK_LOST)
	c.call(calls.Kill("never", ""))
	c.status("never", mesos.TASK_LOST)
}

func declineSuppressAndRevive(t *testing.T, m master, codec encoding.Codec) {
	c := subscribe(t, m, codec, mesos.FrameworkInfo{})
	c.call(calls.Decline())
	c.call(calls.Accept())

	c.call(calls.Decline(c.offer().ID).With(calls.RefuseSeconds(time.Hour)))
	assert.Contains(t, m.get("/explain?framework="+c.id).body, `"kind":"filtered"`)
	c.call(calls.Revive())
	offer := c.offer()

	c.call(calls.Suppress())
	c.call(calls.Decline(mesos.OfferID{Value: "stale"}, offer.ID).With(calls.RefuseSeconds(0)))
	assert.Equal(t, "0", m.metric("tender_offers"))
	assert.Contains(t, m.get("/explain?framework="+c.id).body, `"kind":"suppressed"`)
	c.call(calls.Revive())
	assert.NotEqual(t, offer.ID, c.offer().ID)
}

func staleOffer(t *testing.T, m master, codec encoding.Codec) {
	c := subscribe(t, m, codec, mesos.FrameworkInfo{
		Role: new("eng"), Capabilities: can(mesos.FrameworkInfo_Capability_PARTITION_AWARE),
	})
	offer := c.offer()
	m.putQuota(`{"roles": [{"role": "eng", "limit": {"cpus": 2}}]}`)
	assert.Equal(t, offer.ID, c.next(scheduler.Event_RESCIND).Rescind.OfferID)

	c.accept(offer, calls.OpLaunch(newTask("late", offer, time.Hour, cpus(1))))
	dropped := c.status("late", mesos.TASK_DROPPED)
	assert.Equal(t, mesos.REASON_INVALID_OFFERS, dropped.GetReason())
	assert.Empty(t, dropped.UUID)

	offer = c.offer()
	assert.InDelta(t, 2, cpusOf(offer), 0)
	c.accept(offer, calls.OpLaunch(newTask("late", offer, time.Hour, cpus(1))))
	c.status("late", mesos.TASK_RUNNING)
}

func taskThatDoesNotFit(t *testing.T, m master, codec encoding.Codec) {
	c := subscribe(t, m, codec, mesos.FrameworkInfo{})
	offer := c.offer()
	c.accept(offer, calls.OpLaunch(newTask("big", offer, time.Hour, cpus(9))))
	status := c.status("big", mesos.TASK_ERROR)
	assert.Contains(t, status.GetMessage(), "cpus")
	assert.InDelta(t, 8, cpusOf(c.offer()), 0, "the offer was spent, and is made again")
}

func sharedTaskID(t *testing.T, m master, codec encoding.Codec) {
	var names []string
	for range 2 {
		c := subscribe(t, m, codec, mesos.FrameworkInfo{})
		offer := c.offer()
		c.call(calls.Suppress())
		c.accept(offer, calls.OpLaunch(newTask("t", offer, time.Hour, cpus(1))))
		c.status("t", mesos.TASK_RUNNING)
		names = append(names, c.id+"/t")
	}
	assert.ElementsMatch(t, names, m.agents(t)[0].Tasks)
}

func reservationsAndVolumes(t *testing.T, m master, codec encoding.Codec) {
	c := subscribe(t, m, codec, mesos.FrameworkInfo{
		Roles:        []string{"db"},
		Capabilities: can(mesos.FrameworkInfo_Capability_MULTI_ROLE, mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT),
	})
	offer := c.offer()
	assert.Equal(t, "db", offer.AllocationInfo.GetRole())
	untouched := offer.Resources

	reserved := mesosresources.NewDisk(100).Resource
	reserved.AllocationInfo = offer.AllocationInfo
	reserved.Reservations = []mesos.Resource_ReservationInfo{{
		Type: new(mesos.Resource_ReservationInfo_DYNAMIC), Role: new("db"), Principal: new("ann"),
		Labels: &mesos.Labels{Labels: []mesos.Label{{Key: "shard", Value: new(`<1>;"2"`)}}},
	}}
	volume := reserved
	volume.Disk = &mesos.Resource_DiskInfo{
		Persistence: &mesos.Resource_DiskInfo_Persistence{ID: "v1"},
		Volume:      &mesos.Volume{ContainerPath: "data", Mode: new(mesos.RW)},
	}
	c.call(calls.Suppress())
	c.accept(offer, calls.OpReserve(reserved), calls.OpCreate(volume), calls.OpLaunch(newTask("db", offer, 0, cpus(1), volume)))
	c.acknowledge(c.status("db", mesos.TASK_RUNNING))
	c.status("db", mesos.TASK_FINISHED)
	c.call(calls.Revive())

	offer = c.offer()
	require.True(t, mesosresources.ContainsAll(offer.Resources, mesos.Resources{volume}), "%v", offer.Resources)
	c.accept(offer, calls.OpDestroy(volume), calls.OpUnreserve(reserved))
	assert.Equal(t, untouched, c.offer().Resources)
}

func olderReservation(t *testing.T, m master, codec encoding.Codec) {
	c := subscribe(t, m, codec, mesos.FrameworkInfo{Role: new("db")})
	reserved := cpus(2)
	reserved.Role = new("db") //nolint:staticcheck // The older form is the point.
	reserved.Reservation = &mesos.Resource_ReservationInfo{Principal: new("ann")}
	c.accept(c.offer(), calls.OpReserve(reserved))
	offer := c.offer()
	assert.True(t, mesosresources.ContainsAll(offer.Resources, mesos.Resources{reserved, cpus(6)}), "%v", offer.Resources)
}

func failoverAndTeardown(t *testing.T, m master, codec encoding.Codec) {
	info := mesos.FrameworkInfo{FailoverTimeout: new(3600.0)}
	first := subscribe(t, m, codec, info)
	offer := first.offer()
	first.accept(offer, calls.OpLaunch(newTask("t", offer, time.Hour, cpus(3))))
	running := first.status("t", mesos.TASK_RUNNING)

	info.ID = &mesos.FrameworkID{Value: first.id}
	second := subscribe(t, m, codec, info)
	assert.Equal(t, "Framework failed over", first.next(scheduler.Event_ERROR).Error.Message)
	assert.Equal(t, running, second.status("t", mesos.TASK_RUNNING))
	assert.InDelta(t, 5, cpusOf(second.offer()), 0)

	second.call(&scheduler.Call{Type: scheduler.Call_TEARDOWN})
	var err error
	for err == nil {
		err = second.stream.Decode(new(scheduler.Event))
	}
	assert.ErrorIs(t, err, io.EOF)
	assert.Empty(t, m.agents(t)[0].Tasks)
	assert.Equal(t, "Framework has been removed", connect(t, m, codec, info).next(scheduler.Event_ERROR).Error.Message)
}

func badTask(t *testing.T, m master, codec encoding.Codec) {
	c := subscribe(t, m, codec, mesos.FrameworkInfo{})
	offer := c.offer()
	c.accept(offer, calls.OpLaunch(newTask("a/b", offer, time.Hour, cpus(1)), newTask("good", offer, time.Hour, cpus(1))))
	assert.Equal(t, mesos.REASON_TASK_INVALID, *c.status("a/b", mesos.TASK_ERROR).Reason)
	c.status("good", mesos.TASK_RUNNING)
}

func operationFeedback(t *testing.T, m master, codec encoding.Codec) {
	c := subscribe(t, m, codec, mesos.FrameworkInfo{Role: new("db")})
	reserved := cpus(2)
	reserved.Reservations = []mesos.Resource_ReservationInfo{{Type: new(mesos.Resource_ReservationInfo_DYNAMIC), Role: new("db")}}
	reserve, grow := calls.OpReserve(reserved), mesos.Offer_Operation{Type: mesos.Offer_Operation_GROW_VOLUME}
	reserve.ID, grow.ID = &mesos.OperationID{Value: "reserve"}, &mesos.OperationID{Value: "grow"}
	c.accept(c.offer(), reserve, grow)
	c.call(calls.ReconcileOperations([]calls.ReconcileOperationRequest{{OperationID: "other"}}))

	states := map[string]mesos.OperationState{}
	for range 3 {
		status := c.next(scheduler.Event_UPDATE_OPERATION_STATUS).UpdateOperationStatus.Status
		states[status.OperationID.Value] = status.State
	}
	assert.Equal(t, map[string]mesos.OperationState{
		"reserve": mesos.OPERATION_FINISHED, "grow": mesos.OPERATION_ERROR, "other": mesos.OPERATION_UNKNOWN,
	}, states)
}

func updateFramework(t *testing.T, m master, codec encoding.Codec) {
	info := mesos.FrameworkInfo{Roles: []string{"a"}, Capabilities: can(mesos.FrameworkInfo_Capability_MULTI_ROLE)}
	c := subscribe(t, m, codec, info)
	first := c.offer()
	info.ID, info.Roles = &mesos.FrameworkID{Value: c.id}, []string{"b"}
	c.call(&scheduler.Call{Type: scheduler.Call_UPDATE_FRAMEWORK, UpdateFramework: &scheduler.Call_UpdateFramework{FrameworkInfo: info}})
	assert.Equal(t, first.ID, c.next(scheduler.Event_RESCIND).Rescind.OfferID)
	assert.Equal(t, "b", c.offer().AllocationInfo.GetRole())
}

func maintenanceAndDrain(t *testing.T, m master, codec encoding.Codec) {
	c := subscribe(t, m, codec, mesos.FrameworkInfo{})
	offer := c.offer()
	c.accept(offer, calls.OpLaunch(newTask("t", offer, time.Hour, cpus(1))))
	c.acknowledge(c.status("t", mesos.TASK_RUNNING))
	c.offer()

	m.must(t, http.MethodPut, "/agents/agent-1/maintenance", `{"start": "2100-01-01T00:00:00Z", "duration": "1h"}`)
	inverse := c.next(scheduler.Event_INVERSE_OFFERS).InverseOffers.InverseOffers[0]
	assert.Equal(t, time.Hour.Nanoseconds(), inverse.Unavailability.Duration.Nanoseconds)
	assert.Equal(t, inverse.Unavailability, *c.offer().Unavailability)
	c.call(&scheduler.Call{
		Type:                scheduler.Call_ACCEPT_INVERSE_OFFERS,
		AcceptInverseOffers: &scheduler.Call_AcceptInverseOffers{InverseOfferIDs: []mesos.OfferID{inverse.OfferID}},
	})
	assert.Contains(t, m.get("/agents").body, `"answers":{"`+c.id+`":true}`)

	m.must(t, http.MethodPut, "/agents/agent-1/maintenance", `{"start": "2101-01-01T00:00:00Z"}`)
	inverse = c.next(scheduler.Event_INVERSE_OFFERS).InverseOffers.InverseOffers[0]
	m.must(t, http.MethodDelete, "/agents/agent-1/maintenance", "")
	assert.Equal(t, inverse.OfferID, c.next(scheduler.Event_RESCIND_INVERSE_OFFER).RescindInverseOffer.InverseOfferID)

	m.must(t, http.MethodPut, "/agents/agent-1/drain", `{"by": "2020-01-01T00:00:00Z"}`)
	c.status("t", mesos.TASK_KILLED)
}
