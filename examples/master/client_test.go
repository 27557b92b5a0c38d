package main

import (
	"context"
	"slices"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/encoding"
	"github.com/mesos/mesos-go/api/v1/lib/encoding/codecs"
	"github.com/mesos/mesos-go/api/v1/lib/httpcli"
	"github.com/mesos/mesos-go/api/v1/lib/httpcli/httpsched"
	mesosresources "github.com/mesos/mesos-go/api/v1/lib/resources"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"
	"github.com/stretchr/testify/require"
)

var bothCodecs = []encoding.Codec{
	codecs.ByMediaType[codecs.MediaTypeProtobuf],
	codecs.ByMediaType[codecs.MediaTypeJSON],
}

func newCaller(m master, codec encoding.Codec) calls.Caller {
	client := httpcli.New(httpcli.Endpoint(m.url("/api/v1/scheduler")), httpcli.Codec(codec))
	return httpsched.NewCaller(client, httpsched.MaxRedirects(1))
}

// mesosClient is a framework that a test steers through mesos-go, one step at a time.
type mesosClient struct {
	t      *testing.T
	id     string
	caller calls.Caller
	stream mesos.Response
	unread []scheduler.Event // received while waiting for another type
}

func subscribe(t *testing.T, m master, codec encoding.Codec, info mesos.FrameworkInfo) *mesosClient {
	t.Helper()
	c := connect(t, m, codec, info)
	c.id = c.next(scheduler.Event_SUBSCRIBED).Subscribed.FrameworkID.Value
	return c
}

func connect(t *testing.T, m master, codec encoding.Codec, info mesos.FrameworkInfo) *mesosClient {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	c := &mesosClient{t: t, caller: newCaller(m, codec)}
	var err error
	c.stream, err = c.caller.Call(ctx, calls.Subscribe(&info))
	require.NoError(t, err)
	return c
}

func (c *mesosClient) call(call *scheduler.Call) {
	c.t.Helper()
	require.NoError(c.t, calls.CallNoData(c.t.Context(), c.caller, call.With(calls.Framework(c.id))))
}

// next returns the earliest unread event of a type.
func (c *mesosClient) next(kind scheduler.Event_Type) scheduler.Event {
	c.t.Helper()
	for {
		if i := slices.IndexFunc(c.unread, func(e scheduler.Event) bool { return e.Type == kind }); i >= 0 {
			event := c.unread[i]
			c.unread = slices.Delete(c.unread, i, i+1)
			return event
		}
		var event scheduler.Event
		require.NoError(c.t, c.stream.Decode(&event), "waiting for %s", kind)
		c.unread = append(c.unread, event)
	}
}

// offer returns the next offer of a cluster with one agent.
func (c *mesosClient) offer() mesos.Offer {
	c.t.Helper()
	offers := c.next(scheduler.Event_OFFERS).Offers.Offers
	require.Len(c.t, offers, 1)
	return offers[0]
}

// status returns the task's next status in a state, passing over all others.
func (c *mesosClient) status(task string, state mesos.TaskState) mesos.TaskStatus {
	c.t.Helper()
	for {
		if s := c.next(scheduler.Event_UPDATE).Update.Status; s.TaskID.Value == task && s.GetState() == state {
			return s
		}
	}
}

func (c *mesosClient) acknowledge(s mesos.TaskStatus) {
	c.t.Helper()
	c.call(calls.Acknowledge(s.AgentID.Value, s.TaskID.Value, s.UUID))
}

func (c *mesosClient) accept(offer mesos.Offer, operations ...mesos.Offer_Operation) {
	c.t.Helper()
	c.call(acceptCall(offer, operations...))
}

// acceptCall asks for what is left to be offered again at once.
func acceptCall(offer mesos.Offer, operations ...mesos.Offer_Operation) *scheduler.Call {
	return calls.Accept(calls.OfferOperations(operations).WithOffers(offer.ID)).With(calls.RefuseSeconds(0))
}

func newTask(id string, offer mesos.Offer, runTime time.Duration, items ...mesos.Resource) mesos.TaskInfo {
	return mesos.TaskInfo{
		Name: id, TaskID: mesos.TaskID{Value: id}, AgentID: offer.AgentID, Resources: items,
		Labels: &mesos.Labels{Labels: []mesos.Label{{Key: "run_time", Value: new(runTime.String())}}},
	}
}

func cpus(n float64) mesos.Resource { return mesosresources.NewCPUs(n).Resource }

func cpusOf(offer mesos.Offer) float64 {
	n, _ := mesosresources.CPUs(offer.Resources...)
	return n
}

func can(types ...mesos.FrameworkInfo_Capability_Type) []mesos.FrameworkInfo_Capability {
	var list []mesos.FrameworkInfo_Capability
	for _, t := range types {
		list = append(list, mesos.FrameworkInfo_Capability{Type: t})
	}
	return list
}
