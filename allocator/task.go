package allocator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/roletree"
)

type task struct {
	holding
	id          TaskID
	seq         uint64
	priority    int
	protected   bool
	labels      placement.Attributes
	tolerations []placement.Toleration
	duration    time.Duration // 0 if unknown
	group       *group

	started, checkpoint tick
	save, restore       time.Duration

	binding *binding // while it is starting
	// claimed and ordered are its places in a negotiable and in a strict notice.
	claimed, ordered *warning
	killed           Cause

	leaving            bool // it is under notice or killed
	shield             roletree.Coverage
	dueTimer, ageTimer *timers.Timer[task]

	onAgent, ofClient, forRequest, inGroup, amongProtected list.Link[task]
}

// The other ways in which a task ends. Neither counts against its request.
const (
	lost     Outcome = "lost"
	rejected Outcome = "rejected"
)

// newTask returns a task that has no resources yet.
func (a *Allocator) newTask(spec *Task) *task {
	t := &task{
		id: spec.ID, seq: a.nextSeq(), priority: spec.Priority, protected: spec.Protected, labels: spec.Labels,
		tolerations: slices.Clone(spec.Tolerations), started: a.now, checkpoint: a.now, save: forever,
	}
	if !a.settings.ignoreHints {
		t.duration = spec.Duration
	}
	return t
}

// inherit fills in what an accepted task leaves to its request or framework.
func (t *task) inherit() {
	tolerations := t.client.framework.spec.Tolerations
	if r := t.request; r != nil {
		t.priority, t.duration = cmp.Or(t.priority, r.spec.Priority), cmp.Or(t.duration, r.hints.duration)
		t.protected, tolerations = t.protected || r.spec.Protected, r.tolerations
		if t.labels.IsEmpty() {
			t.labels = r.spec.Labels
		}
	}
	if len(t.tolerations) > 0 {
		tolerations = append(t.tolerations, tolerations...)
	}
	t.tolerations = tolerations
}

// expectTasks makes room at once for many more tasks than there has ever been,
// since a map that grows by steps hashes every ID again at each.
func (a *Allocator) expectTasks(more int) {
	const worthIt = 1024
	if room := len(a.tasks) + more; more >= worthIt && room > 2*max(a.taskRoom, len(a.tasks)) {
		tasks := make(map[TaskID]*task, room)
		maps.Copy(tasks, a.tasks)
		a.tasks, a.taskRoom = tasks, room
	}
}

// enlist files a task whose resources have been charged.
func (a *Allocator) enlist(t *task) {
	a.tasks[t.id] = t
	t.agent.tasks.Push(&t.onAgent, t)
	t.client.tasks.Push(&t.ofClient, t)
	if t.protected {
		a.protected.Push(&t.amongProtected, t)
	}
	a.inhabit(t.agent, t.request, t.labels, 1)
	if r := t.request; r != nil {
		r.tasks.Push(&t.forRequest, t)
		a.recount(r)
	}
}

// UpdateTask records what a framework reports about a running task.
func (a *Allocator) UpdateTask(update TaskUpdate) error {
	t, err := a.runningTask(update.ID)
	if err != nil {
		return err
	}
	if err := validateTolerations(update.Tolerations); err != nil {
		return fmt.Errorf("task %q: %w", t.id, err)
	}
	if !update.Checkpoint.IsZero() && a.started {
		t.checkpoint = max(t.checkpoint, min(a.tickOf(update.Checkpoint), a.now))
	}
	t.save, t.restore = update.Save.Or(t.save), update.Restore.Or(t.restore)
	if update.Tolerations != nil {
		t.tolerations = slices.Clone(update.Tolerations)
		if t.agent.upkeep != nil {
			a.lookAgain(t.agent)
		}
	}
	return nil
}

// task is the first step of every call about a task.
func (a *Allocator) task(id TaskID) (*task, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if t := a.tasks[id]; t != nil {
		return t, nil
	}
	return nil, notFound("task", id)
}

func (a *Allocator) runningTask(id TaskID) (*task, error) {
	t, err := a.task(id)
	if err == nil && t.binding != nil {
		return nil, fmt.Errorf("%w: task %q has not been launched yet", ErrInvalid, id)
	}
	return t, err
}

// noteLeaving follows a change in whether a task is under notice or killed.
func (t *task) noteLeaving() {
	switch leaving := t.claimed != nil || t.ordered != nil || t.killed != ""; {
	case leaving && !t.leaving:
		t.client.framework.leaving++
	case !leaving && t.leaving:
		t.client.framework.leaving--
	default:
		return
	}
	t.leaving = !t.leaving
}

func (t *task) frameworkID() FrameworkID { return t.client.framework.spec.ID }

func byTaskSeq(x, y *task) int { return cmp.Compare(x.seq, y.seq) }
