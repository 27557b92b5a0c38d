package mesosapi

import (
	"encoding/binary"
	"net"
	"net/http"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
)

// apiVersion is the release of Mesos whose scheduler API this is.
const apiVersion = "1.11.0"

// An offer must give its agent's address. No agent listens, so the port is only
// Mesos's default, and for a host without an IP this one is reserved for examples.
const (
	agentPort = 5051
	noIP      = "192.0.2.1"
)

func subscribedEvent(framework allocator.FrameworkID, heartbeat time.Duration, r *http.Request) *scheduler.Event {
	return &scheduler.Event{Type: scheduler.Event_SUBSCRIBED, Subscribed: &scheduler.Event_Subscribed{
		FrameworkID:              &mesos.FrameworkID{Value: string(framework)},
		HeartbeatIntervalSeconds: new(heartbeat.Seconds()),
		MasterInfo:               masterInfo(r),
	}}
}

// masterInfo describes this node by the address that the request came in on.
func masterInfo(r *http.Request) *mesos.MasterInfo {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok {
		return nil
	}
	ip := local.IP.String()
	info := &mesos.MasterInfo{
		ID: local.String(), Port: new(uint32(local.Port)), Hostname: &ip, Version: new(apiVersion),
		Address:      &mesos.Address{Hostname: &ip, IP: &ip, Port: int32(local.Port)},
		Capabilities: []mesos.MasterInfo_Capability{},
	}
	if v4 := local.IP.To4(); v4 != nil { // Mesos packs it in network order, and reads it in the host's.
		info.IP = binary.LittleEndian.Uint32(v4)
	}
	return info
}

func errorEvent(message string) *scheduler.Event {
	return &scheduler.Event{Type: scheduler.Event_ERROR, Error: &scheduler.Event_Error{Message: message}}
}

func rescindEvent(r state.Rescinded) *scheduler.Event {
	id := mesos.OfferID{Value: r.Offer.String()}
	if r.Inverse {
		return &scheduler.Event{
			Type:                scheduler.Event_RESCIND_INVERSE_OFFER,
			RescindInverseOffer: &scheduler.Event_RescindInverseOffer{InverseOfferID: id},
		}
	}
	return &scheduler.Event{Type: scheduler.Event_RESCIND, Rescind: &scheduler.Event_Rescind{OfferID: id}}
}

func inverseOfferEvent(o *allocator.InverseOffer) *scheduler.Event {
	offer := mesos.InverseOffer{
		OfferID:        mesos.OfferID{Value: o.ID.String()},
		FrameworkID:    mesos.FrameworkID{Value: string(o.Framework)},
		AgentID:        &mesos.AgentID{Value: string(o.Agent)},
		Unavailability: *unavailabilityOf(&o.Window),
		Resources:      []mesos.Resource{}, // None means all of the agent.
	}
	return &scheduler.Event{
		Type:          scheduler.Event_INVERSE_OFFERS,
		InverseOffers: &scheduler.Event_InverseOffers{InverseOffers: []mesos.InverseOffer{offer}},
	}
}

func unavailabilityOf(w *allocator.Window) *mesos.Unavailability {
	if w == nil {
		return nil
	}
	u := &mesos.Unavailability{Start: mesos.TimeInfo{Nanoseconds: w.Start.UnixNano()}}
	if w.Duration > 0 {
		u.Duration = &mesos.DurationInfo{Nanoseconds: w.Duration.Nanoseconds()}
	}
	return u
}

var operationStates = map[state.TaskState]mesos.OperationState{
	state.Finished: mesos.OPERATION_FINISHED,
	state.Dropped:  mesos.OPERATION_ERROR,
	state.Invalid:  mesos.OPERATION_ERROR,
	state.Unknown:  mesos.OPERATION_UNKNOWN,
}

func operationEvent(o state.Operated) *scheduler.Event {
	status := mesos.OperationStatus{
		OperationID: &mesos.OperationID{Value: o.ID}, State: operationStates[o.State],
		ConvertedResources: []mesos.Resource{},
	}
	if o.Message != "" {
		status.Message = new(clip(o.Message))
	}
	return &scheduler.Event{
		Type:                  scheduler.Event_UPDATE_OPERATION_STATUS,
		UpdateOperationStatus: &scheduler.Event_UpdateOperationStatus{Status: status},
	}
}

func (can capabilities) offer(o *allocator.Offer) (mesos.Offer, error) {
	host, _ := o.Attributes.Get(state.HostAttribute)
	ip := noIP
	if net.ParseIP(host) != nil {
		ip = host
	}
	offer := mesos.Offer{
		ID:             mesos.OfferID{Value: o.ID.String()},
		FrameworkID:    mesos.FrameworkID{Value: string(o.Framework)},
		AgentID:        mesos.AgentID{Value: string(o.Agent)},
		Hostname:       host,
		Unavailability: unavailabilityOf(o.Maintenance),
		// In JSON, nil would be null where clients expect a list.
		URL:         &mesos.URL{Scheme: "http", Address: mesos.Address{Hostname: &host, IP: &ip, Port: agentPort}, Query: []mesos.Parameter{}},
		Attributes:  []mesos.Attribute{},
		ExecutorIDs: []mesos.ExecutorID{},
	}
	for name, value := range o.Attributes.All() {
		offer.Attributes = append(offer.Attributes, mesos.Attribute{Name: name, Type: mesos.TEXT, Text: &mesos.Value_Text{Value: value}})
	}
	// To an older framework, resources that carry a role differ from those it wants.
	if can[mesos.FrameworkInfo_Capability_MULTI_ROLE] {
		offer.AllocationInfo = &mesos.Resource_AllocationInfo{Role: new(string(o.Role))}
	}
	var err error
	offer.Resources, err = can.resources(o.Resources, offer.AllocationInfo)
	return offer, err
}

var taskStates = map[state.TaskState]mesos.TaskState{
	state.Running:  mesos.TASK_RUNNING,
	state.Finished: mesos.TASK_FINISHED,
	state.Killed:   mesos.TASK_KILLED,
	state.Failed:   mesos.TASK_FAILED,
	state.Lost:     mesos.TASK_GONE,
	state.Staging:  mesos.TASK_STAGING,
	state.Dropped:  mesos.TASK_DROPPED,
	state.Invalid:  mesos.TASK_ERROR,
	state.Unknown:  mesos.TASK_UNKNOWN,
}

func (can capabilities) updateEvent(s state.Status) *scheduler.Event {
	status := mesos.TaskStatus{
		TaskID:    mesos.TaskID{Value: string(s.Task)},
		State:     new(taskStates[s.State]),
		Timestamp: new(float64(s.Time.UnixMicro()) / 1e6),
		UUID:      s.UUID,
	}
	status.Source, status.Reason = originOf(s)
	if s.Agent != "" {
		status.AgentID = &mesos.AgentID{Value: string(s.Agent)}
	}
	if s.Message != "" {
		status.Message = new(clip(s.Message))
	}
	if (s.State == state.Dropped || s.State == state.Unknown || s.State == state.Lost) && !can[mesos.FrameworkInfo_Capability_PARTITION_AWARE] {
		status.State = new(mesos.TASK_LOST) // Older frameworks have this one state for all three.
	}
	return &scheduler.Event{Type: scheduler.Event_UPDATE, Update: &scheduler.Event_Update{Status: status}}
}

func originOf(s state.Status) (*mesos.TaskStatus_Source, *mesos.TaskStatus_Reason) {
	switch {
	case s.UUID != nil:
		return new(mesos.SOURCE_EXECUTOR), nil
	case s.State == state.Dropped:
		return new(mesos.SOURCE_MASTER), new(mesos.REASON_INVALID_OFFERS)
	case s.State == state.Invalid:
		return new(mesos.SOURCE_MASTER), new(mesos.REASON_TASK_INVALID)
	default:
		return new(mesos.SOURCE_MASTER), new(mesos.REASON_RECONCILIATION)
	}
}
