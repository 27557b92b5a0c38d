package mesosapi

import (
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
)

func subscribedEvent(framework allocator.FrameworkID, heartbeat time.Duration) *scheduler.Event {
	return &scheduler.Event{Type: scheduler.Event_SUBSCRIBED, Subscribed: &scheduler.Event_Subscribed{
		FrameworkID:              &mesos.FrameworkID{Value: string(framework)},
		HeartbeatIntervalSeconds: new(heartbeat.Seconds()),
	}}
}

func errorEvent(message string) *scheduler.Event {
	return &scheduler.Event{Type: scheduler.Event_ERROR, Error: &scheduler.Event_Error{Message: message}}
}

func rescindEvent(offer allocator.OfferID) *scheduler.Event {
	return &scheduler.Event{Type: scheduler.Event_RESCIND, Rescind: &scheduler.Event_Rescind{
		OfferID: mesos.OfferID{Value: offer.String()},
	}}
}

func (can capabilities) offer(o *allocator.Offer) (mesos.Offer, error) {
	offer := mesos.Offer{
		ID:          mesos.OfferID{Value: o.ID.String()},
		FrameworkID: mesos.FrameworkID{Value: string(o.Framework)},
		AgentID:     mesos.AgentID{Value: string(o.Agent)},
		// A client may try to reach the agent, and no host has a name in this domain.
		Hostname: string(o.Agent) + ".invalid",
		// In JSON, nil would be null where clients expect a list.
		Attributes:  []mesos.Attribute{},
		ExecutorIDs: []mesos.ExecutorID{},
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
	if (s.State == state.Dropped || s.State == state.Unknown) && !can[mesos.FrameworkInfo_Capability_PARTITION_AWARE] {
		status.State = new(mesos.TASK_LOST) // Older frameworks have this one state for both.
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
