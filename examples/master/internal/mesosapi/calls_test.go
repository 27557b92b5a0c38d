package mesosapi

import (
	"math"
	"slices"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	mesosresources "github.com/mesos/mesos-go/api/v1/lib/resources"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func task(id string, cpus float64) mesos.TaskInfo {
	return mesos.TaskInfo{
		TaskID: mesos.TaskID{Value: id}, AgentID: mesos.AgentID{Value: "agent-1"},
		Resources: []mesos.Resource{mesosresources.NewCPUs(cpus).Resource},
	}
}

func accept(operations ...mesos.Offer_Operation) *scheduler.Call {
	return calls.Accept(calls.OfferOperations(operations).WithOffers(mesos.OfferID{Value: "o1-1"}))
}

func TestExecutorIsChargedOnce(t *testing.T) {
	executor := mesos.ExecutorInfo{Resources: []mesos.Resource{mesosresources.NewCPUs(0.5).Resource}}
	call, err := callOf("f", accept(calls.OpLaunchGroup(executor, task("a", 1), task("b", 1))))
	require.NoError(t, err)
	assert.Equal(t, "cpus:1.5", call.(state.Accept).Launches[0].Resources.String())
	assert.Equal(t, "cpus:1", call.(state.Accept).Launches[1].Resources.String())
}

func TestValuesThatJSONCannotHold(t *testing.T) {
	for cause, bad := range map[string]mesos.TaskInfo{`resource "cpus" is NaN`: task("t", math.NaN()), "not UTF-8": task("\xff", 1)} {
		call, err := callOf("f", accept(calls.OpLaunch(bad)))
		require.NoError(t, err)
		assert.Empty(t, call.(state.Accept).Launches)
		assert.Contains(t, call.(state.Accept).Faults[0].(state.Status).Message, cause)
	}
	_, err := new(API).subscriptionOf(&fullCall{Call: calls.Subscribe(&mesos.FrameworkInfo{Role: new("\xff")})})
	require.ErrorContains(t, err, "UTF-8")
}

func TestJSONIsReadAsMesosReadsIt(t *testing.T) {
	call, err := jsonCodec.decode([]byte(`{"type": "SUBSCRIBE", "subscribe": {"framework_info": {
		"name": "7", "failover_timeout": "1e2", "checkpoint": "true",
		"capabilities": [{"type": "TIME_TRAVEL"}, {"type": "MULTI_ROLE"}]}}}`))
	require.NoError(t, err)
	info := call.Subscribe.FrameworkInfo
	assert.Equal(t, "7", info.Name)
	assert.InDelta(t, 100, info.GetFailoverTimeout(), 0)
	assert.True(t, info.GetCheckpoint())
	assert.True(t, capabilitiesOf(info)[mesos.FrameworkInfo_Capability_MULTI_ROLE])

	_, err = jsonCodec.decode([]byte(`{"subscribe": {"framework_info": {"failover_timeout": "soon"}}}`))
	assert.Error(t, err)
}

// message encodes a field of protobuf that holds others.
func message(field protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(parts...))
}

func TestOfferConstraintsInProtobuf(t *testing.T) {
	const zone = 3
	byZone := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), zone)
	inZone := message(1, message(1, byZone), message(2, message(5, message(1, []byte("eu-.*")))))
	hasSSD := message(1, message(1, message(2, []byte("ssd"))), message(2, message(1)))
	constraints := message(3, message(1, message(1, []byte("*")), message(2, message(1, inZone, hasSSD))))
	info, err := new(mesos.FrameworkInfo).Marshal()
	require.NoError(t, err)

	call, err := protobufCodec.decode(message(3, message(1, info), constraints))
	require.NoError(t, err)
	subscription, err := new(API).subscriptionOf(call)
	require.NoError(t, err)
	assert.Equal(t, `ssd exists and zone matches "eu-.*"`, subscription.Framework.Constraints["*"].String())
}

func TestRefusal(t *testing.T) {
	assert.Equal(t, allocator.For(5*time.Second), refusalOf(nil))
	for seconds, want := range map[float64]allocator.Period{
		0: allocator.For(0), 1.5: allocator.For(1500 * time.Millisecond), math.Inf(1): allocator.For(maxPeriod),
		-1: 0, math.NaN(): 0,
	} {
		assert.Equal(t, want, refusalOf(&mesos.Filters{RefuseSeconds: &seconds}), seconds)
	}
}

func TestOfferFiltersBecomeMinimums(t *testing.T) {
	twoCPUs := mesos.OfferFilters_ResourceQuantities{Quantities: map[string]mesos.Value_Scalar{"cpus": {Value: 2}}}
	minimums, err := minimumsOf(map[string]mesos.OfferFilters{
		"picky":   {MinAllocatableResources: &mesos.OfferFilters_MinAllocatableResources{Quantities: []mesos.OfferFilters_ResourceQuantities{twoCPUs}}},
		"any":     {MinAllocatableResources: &mesos.OfferFilters_MinAllocatableResources{}},
		"default": {},
	})
	require.NoError(t, err)
	assert.Len(t, minimums, 2)
	assert.Equal(t, "cpus:2", minimums["picky"][0].String())
	assert.True(t, minimums["any"][0].IsEmpty())
}

// FuzzCall checks that no body causes a panic, or a state that cannot be restored.
func FuzzCall(f *testing.F) {
	for _, call := range []*scheduler.Call{
		accept(calls.OpLaunch(task("t", 1))),
		accept(calls.OpLaunch(task("t", 1)), calls.OpReserve(task("t", 1).Resources...)),
		calls.Subscribe(&mesos.FrameworkInfo{Role: new("eng")}),
		calls.Acknowledge("agent-1", "t", make([]byte, uuidBytes)),
		calls.ReviveWith([]string{"eng"}),
	} {
		asJSON, err := call.MarshalJSON()
		require.NoError(f, err)
		asProtobuf, err := call.Marshal()
		require.NoError(f, err)
		f.Add(asJSON)
		f.Add(asProtobuf)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		call, err := jsonCodec.decode(body)
		if err != nil {
			call, err = protobufCodec.decode(body)
		}
		if err != nil {
			return
		}
		translated, err := callOf("f", call.Call)
		if call.Type == scheduler.Call_SUBSCRIBE {
			translated, err = new(API).subscriptionOf(call)
		}
		if err != nil {
			return
		}
		s := stateWithOffer(t)
		_, _ = s.Apply(time.Unix(0, 0), translated)
		entry, err := s.Changes().Encode()
		require.NoError(t, err)
		var replica state.Replica
		require.NoError(t, replica.Apply(entry))
		_, err = replica.State(allocator.Config{})
		require.NoError(t, err)
	})
}

// stateWithOffer has made the offer o1-1 to the framework f.
func stateWithOffer(t *testing.T) *state.State {
	s, err := new(state.Replica).State(allocator.Config{})
	require.NoError(t, err)
	_, err = s.Apply(time.Unix(0, 0), state.Lead{Agents: 1, Resources: resources.MustParse("cpus:8;disk:100")})
	require.NoError(t, err)
	framework := allocator.Framework{ID: "f", Roles: []roles.Path{"eng"}}
	outbox, err := s.Apply(time.Unix(0, 0), state.Subscribe{Framework: framework, Stream: "s"})
	require.NoError(t, err)
	require.Equal(t, "o1-1", outbox["s"][0].(state.Offered).ID.String())
	return s
}
