package state

import (
	"fmt"

	"github.com/tender/tender/allocator"
)

// check refuses records that do not fit together, on which a later call would panic.
// The log has no checksums, so damage can get this far.
func (r *Records) check() error {
	for id, f := range r.Frameworks {
		if f.Description.ID != id {
			return fmt.Errorf("framework %q is malformed", id)
		}
	}
	for id, j := range r.Jobs {
		if j.Spec.ID != id || j.Spec.Validate() != nil || len(j.Ranks) != j.Spec.Size() {
			return fmt.Errorf("job %q is malformed", id)
		}
	}
	for id, t := range r.Tasks {
		if fault := r.faultOf(id, t); fault != "" {
			return fmt.Errorf("task %q %s", id, fault)
		}
	}
	return nil
}

// faultOf completes a sentence about a task, or is empty if the task is sound.
func (r *Records) faultOf(id allocator.TaskID, t *taskRecord) string {
	f, agent := r.Frameworks[t.Framework], r.Agents[t.Agent]
	switch {
	case f == nil || id != GlobalID(t.Framework, t.ID) || t.running() != (t.Booking != nil):
		return "is malformed"
	case (f.Kind == forJobs || t.Job != "") && !r.isRunningRank(t):
		return "is no running rank of a job"
	case !t.running():
		return ""
	case agent == nil || t.Booking.Task.ID != id || t.Booking.Framework != t.Framework:
		return "is not booked on a known agent"
	case (t.Process != nil) != (agent.Machine != nil):
		return "is for the other kind of agent"
	}
	return ""
}

func (r *Records) isRunningRank(t *taskRecord) bool {
	j := r.Jobs[t.Job]
	if j == nil || !j.Ended.IsZero() || t.Rank < 0 || t.Rank >= len(j.Ranks) {
		return false
	}
	return t.Process != nil && j.Ranks[t.Rank].Running && j.framework() == t.Framework && j.taskID(t.Rank) == t.ID
}
