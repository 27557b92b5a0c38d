package cluster

import (
	"cmp"
	"maps"
	"time"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/placement"
)

// A Task is work that has been accepted, and not yet released.
type Task struct {
	Holding
	ID          TaskID
	Seq         uint64
	Priority    int
	Labels      placement.Attributes
	Tolerations []placement.Toleration
	Duration    time.Duration // 0 if unknown
	Group       *Group

	Started, Checkpoint timers.Time
	Save, Restore       time.Duration

	Binding *Binding // while it is starting
	// Negotiable and Strict are its places in a negotiable and in a strict notice.
	Negotiable, Strict *Warning
	Move               *Move // while it has to move for a drain
	Killed             Cause

	Clocks *TaskClocks // nil until it needs one

	// OwnsBundle says that its bundle was made for it alone, and so may be recycled with it.
	OwnsBundle         bool
	Protected          bool
	Leaving            bool // it is under notice or killed
	serving, available bool
	countedKilled      bool

	onAgent, ofClient, forRequest, inGroup, amongProtected list.Seat
}

// Inherit fills in what an accepted task leaves to its request or framework.
func (t *Task) Inherit() {
	tolerations := t.Client.Framework.Spec.Tolerations
	if r := t.Request; r != nil {
		t.Priority, t.Duration = cmp.Or(t.Priority, r.Spec.Priority), cmp.Or(t.Duration, r.Hints.Duration)
		t.Protected, tolerations = t.Protected || r.Spec.Protected, r.Tolerations
		if t.Labels.IsEmpty() {
			t.Labels = r.Spec.Labels
		}
	}
	if len(t.Tolerations) > 0 {
		tolerations = append(t.Tolerations, tolerations...)
	}
	t.Tolerations = tolerations
}

// ExpectTasks makes room at once for many more tasks than there has ever been,
// since a map that grows by steps hashes every ID again at each.
func (st *State) ExpectTasks(more int) {
	const worthIt = 1024
	if room := len(st.Tasks) + more; more >= worthIt && room > 2*max(st.taskRoom, len(st.Tasks)) {
		tasks := make(map[TaskID]*Task, room)
		maps.Copy(tasks, st.Tasks)
		st.Tasks, st.taskRoom = tasks, room
	}
}

// FileTask files a task whose resources have been charged.
func (st *State) FileTask(t *Task) {
	st.Tasks[t.ID] = t
	t.Agent.Tasks.Push(&t.onAgent, t)
	t.Client.Tasks.Push(&t.ofClient, t)
	if t.Protected {
		st.ProtectedTasks.Push(&t.amongProtected, t)
	}
	st.AddNeighbor(t.Agent, t.Request, t.Labels, 1)
	if r := t.Request; r != nil {
		r.Tasks.Push(&t.forRequest, t)
		st.Recount(r)
	}
}

// UnfileTask undoes [State.FileTask]. The caller recounts the task's request.
func (st *State) UnfileTask(t *Task) {
	delete(st.Tasks, t.ID)
	t.Agent.Tasks.Remove(&t.onAgent)
	t.Client.Tasks.Remove(&t.ofClient)
	st.ProtectedTasks.Remove(&t.amongProtected)
	st.AddNeighbor(t.Agent, t.Request, t.Labels, -1)
	if r := t.Request; r != nil {
		r.Tasks.Remove(&t.forRequest)
	}
}

// Recyclable reports that nothing will refer to a task once it has been released. Ask before
// the release. Victims, bindings, groups and the unneeded of claims may list a task that has gone.
func (st *State) Recyclable(t *Task) bool {
	return t.Victim == nil && t.Group == nil && t.Binding == nil && !t.Leaving && len(st.Claims.Unneeded) == 0
}

// Recycle reuses the memory of a task that was [State.Recyclable], and has been released.
func (st *State) Recycle(t *Task) {
	if t.OwnsBundle {
		st.Ledger.Recycle(t.Bundle)
	}
	st.SpareTasks.Put(t)
}

// NoteLeaving follows a change in whether a task is under notice or killed.
func (t *Task) NoteLeaving() {
	t.countKilled()
	switch leaving := t.Negotiable != nil || t.Strict != nil || t.Killed != ""; {
	case leaving && !t.Leaving:
		t.Client.Framework.Leaving++
	case !leaving && t.Leaving:
		t.Client.Framework.Leaving--
	default:
		return
	}
	t.Leaving = !t.Leaving
	t.countAvailable()
}

// FrameworkID returns the ID of the task's framework.
func (t *Task) FrameworkID() FrameworkID { return t.Client.Framework.Spec.ID }

// ByTaskSeq puts the oldest task first.
func ByTaskSeq(x, y *Task) int { return cmp.Compare(x.Seq, y.Seq) }
