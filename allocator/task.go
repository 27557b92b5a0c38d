package allocator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// newTask returns a task that has no resources yet.
func (a *Allocator) newTask(spec *Task) *cluster.Task {
	t := a.state.SpareTasks.Take()
	t.ID, t.Seq, t.Priority, t.Protected = cluster.TaskID(spec.ID), a.state.NextSeq(), spec.Priority, spec.Protected
	t.Labels, t.Tolerations = spec.Labels, slices.Clone(spec.Tolerations)
	t.Started, t.Checkpoint, t.Save = a.state.Now, a.state.Now, cluster.Forever
	if !a.state.Settings.IgnoreHints {
		t.Duration = spec.Duration
	}
	return t
}

// UpdateTask records what a framework reports about a running task.
func (a *Allocator) UpdateTask(update TaskUpdate) error {
	t, err := a.runningTask(update.ID)
	if err != nil {
		return err
	}
	if err := cmp.Or(checkTolerationCount(update.Tolerations), validateTolerations(update.Tolerations)); err != nil {
		return fmt.Errorf("task %q: %w", t.ID, err)
	}
	if !update.Checkpoint.IsZero() && a.state.Started {
		t.Checkpoint = max(t.Checkpoint, min(a.state.TickOf(update.Checkpoint), a.state.Now))
	}
	t.Save, t.Restore = update.Save.Or(t.Save), update.Restore.Or(t.Restore)
	a.state.Note(cluster.VictimsChanged)
	if len(a.hooks.reclaim) > 0 {
		a.state.Note(cluster.GroundsChanged) // a veto may go by the cost
	}
	if update.Tolerations != nil {
		t.Tolerations = slices.Clone(update.Tolerations)
		if t.Agent.Restrictions != nil {
			a.state.LookAgain(t.Agent)
		}
	}
	return nil
}

// task is the first step of every call about a task.
func (a *Allocator) task(id TaskID) (*cluster.Task, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if t := a.state.Tasks[cluster.TaskID(id)]; t != nil {
		return t, nil
	}
	return nil, notFound("task", id)
}

func (a *Allocator) runningTask(id TaskID) (*cluster.Task, error) {
	t, err := a.task(id)
	if err == nil && t.Binding != nil {
		return nil, fmt.Errorf("%w: task %q has not been launched yet", ErrInvalid, id)
	}
	return t, err
}
