package allocator

import (
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

// A refusal is why an accept is rejected. The zero value is none.
type refusal struct {
	cause         Cause
	hook, message string
}

// bind takes the tasks of an accept through the hooks.
func (a *Allocator) bind(f *cluster.Framework, tasks []*cluster.Task, conversions []cluster.Conversion) {
	if !a.hooks.binding() || len(tasks) == 0 {
		a.launch(f, tasks)
		return
	}
	b := a.newBinding(f, slices.Clone(tasks), conversions)
	for _, h := range a.hooks.reserve {
		var err error
		if panicked := a.callOnce(h, b, func(view Binding) { err = h.Reserve.Reserve(view) }); panicked != nil {
			err = panicked
		}
		if err != nil {
			a.reject(b, refusal{CauseHookRefused, h.Name, fmt.Sprint(err)})
			return
		}
	}
	if a.poll(b, a.hooks.permit, func(h *Hook, view Binding) Verdict { return h.Permit.Permit(view) }) {
		a.proceed(b)
	}
}

func (a *Allocator) newBinding(f *cluster.Framework, tasks []*cluster.Task, conversions []cluster.Conversion) *cluster.Binding {
	b := &cluster.Binding{Framework: f, Tasks: tasks, Conversions: conversions}
	a.state.Bindings.Push(&b.Link, b)
	for _, t := range tasks {
		t.Binding = b
	}
	return b
}

// proceed goes on with a binding that waits for nothing.
func (a *Allocator) proceed(b *cluster.Binding) {
	if !b.Permitted {
		b.Permitted = true
		if !a.poll(b, a.hooks.preBind, func(h *Hook, view Binding) Verdict { return h.PreBind.PreBind(view) }) {
			return
		}
	}
	a.dissolve(b)
	for _, c := range b.Conversions {
		a.state.Freed(c.Agent)
	}
	if slices.ContainsFunc(b.Tasks, func(t *cluster.Task) bool { return t.Started < a.state.Now }) {
		a.state.Note(cluster.DueChanged) // holds go by when tasks started, too
	}
	a.launch(b.Framework, b.Tasks)
}

// poll asks some hooks for their verdicts, and reports whether all allow at once.
func (a *Allocator) poll(b *cluster.Binding, hooks []*Hook, ask func(*Hook, Binding) Verdict) bool {
	verdicts := make([]Verdict, len(hooks))
	for i, h := range hooks {
		if err := a.callOnce(h, b, func(view Binding) { verdicts[i] = ask(h, view) }); err != nil {
			verdicts[i] = Deny(err.Error())
		}
		if verdicts[i].denied {
			a.reject(b, refusal{CauseHookRefused, h.Name, verdicts[i].message})
			return false
		}
	}
	for i, v := range verdicts {
		if v.timeout != 0 {
			w := &cluster.Wait{ID: cluster.Serial{Epoch: a.state.Epoch, Seq: a.state.NextSeq()}, Binding: b, Hook: hooks[i].Name}
			a.await(w, a.state.Now.Add(v.timeout.Or(0)))
			a.emit(a.describeWait(w))
		}
	}
	return len(b.Waits) == 0
}

func (a *Allocator) await(w *cluster.Wait, deadline timers.Time) {
	a.state.Waits[w.ID.Seq], w.Binding.Waits = w, append(w.Binding.Waits, w)
	a.state.Timers.Waits.Set(&w.Timer, w, deadline, w.ID.Seq)
}

func (a *Allocator) describeWait(w *cluster.Wait) *Wait {
	e := &Wait{ID: WaitID{w.ID}, Framework: FrameworkID(w.Binding.Framework.Spec.ID), Hook: w.Hook, Deadline: a.state.TimeOf(w.Timer.At())}
	for _, t := range w.Binding.Tasks {
		e.Tasks = append(e.Tasks, TaskID(t.ID))
	}
	return e
}

// callOnce runs a hook on its own copy of a binding, and returns its panic.
func (a *Allocator) callOnce(h *Hook, b *cluster.Binding, run func(Binding)) error {
	view := Binding{Framework: FrameworkID(b.Framework.Spec.ID), Tasks: make([]TaskInfo, len(b.Tasks))}
	for i, t := range b.Tasks {
		view.Tasks[i] = a.describeTask(t)
	}
	err := a.call(func() { run(view) })
	if err != nil {
		a.reportPanic(h, b.Framework, err)
	}
	return err
}

// Resolve answers a [Wait]. A late or repeated answer does nothing, and returns [ErrStale].
func (a *Allocator) Resolve(answer Resolution) error {
	if a.inHook {
		return ErrInHook
	}
	w := a.state.Waits[answer.Wait.id.Seq]
	if w == nil || w.ID != answer.Wait.id {
		return fmt.Errorf("wait %v: %w: it has been answered, or its accept was rejected", answer.Wait, ErrStale)
	}
	b := w.Binding
	a.endWait(w)
	b.Waits = slices.DeleteFunc(b.Waits, func(other *cluster.Wait) bool { return other == w })
	if !answer.Allow {
		a.reject(b, refusal{CauseHookRefused, w.Hook, answer.Message})
	} else if len(b.Waits) == 0 {
		a.proceed(b)
	}
	a.settle()
	return nil
}

func (a *Allocator) endWait(w *cluster.Wait) {
	a.state.Timers.Waits.Stop(&w.Timer)
	delete(a.state.Waits, w.ID.Seq)
}

func (a *Allocator) dissolve(b *cluster.Binding) {
	a.state.Bindings.Remove(&b.Link)
	for _, w := range b.Waits {
		a.endWait(w)
	}
	for _, t := range b.Tasks {
		t.Binding = nil
	}
	for _, c := range b.Conversions {
		c.Agent.PutBack(c.Kept)
		a.state.Reopen(c.Agent)
	}
}

func (a *Allocator) launch(f *cluster.Framework, tasks []*cluster.Task) {
	a.answered(f)
	for _, t := range tasks {
		t.Started, t.Checkpoint = a.state.Now, a.state.Now
		a.state.StartClocks(t)
		if r := t.Request; r != nil && r.Job != nil {
			r.Job.Backoff.Failures = 0
			if t.Won.Claim != 0 {
				r.Job.ClaimBackoff.Failures = 0
			}
		}
		a.counters.TasksLaunched++
		a.fit.Packers.Started(t)
		e := a.launchEvents.Next()
		e.Task, e.Framework, e.Role, e.Request = TaskID(t.ID), FrameworkID(f.Spec.ID), t.Client.Role, RequestID(t.Request.ID())
		e.Agent, e.Resources, e.Devices = t.Agent.ID, t.Bundle.Resources, devicesOut(t.Bundle.Devices)
		a.emit(e)
	}
}

// reject undoes an accept, and has its requests pause before they are offered
// again. If a hook refused, so does a framework that gets whole offers.
func (a *Allocator) reject(b *cluster.Binding, why refusal) {
	for _, h := range slices.Backward(a.hooks.reserve) {
		_ = a.callOnce(h, b, h.Reserve.Unreserve) // a panic has been reported, and the rest must still run
	}
	a.dissolve(b)
	if f := b.Framework; why.hook != "" && !f.Spec.Sized {
		a.pause(f)
	}
	for _, t := range b.Tasks {
		a.counters.TasksRejected++
		a.emit(&Rejected{Task: TaskID(t.ID), Framework: FrameworkID(t.FrameworkID()), Request: RequestID(t.Request.ID()), Cause: why.cause, Hook: why.hook, Message: why.message})
		if r := t.Request; r != nil && r.Job != nil && r.Job.Backoff.Until <= a.state.Now {
			a.state.BackOff(&r.Job.Backoff)
			a.state.TouchJob(r.Job)
		}
		a.release(t, Outcome(cluster.Rejected))
	}
	for _, c := range slices.Backward(b.Conversions) {
		a.revert(c)
		a.state.Freed(c.Agent)
	}
}

// rejectOn rejects the accepts that involve an agent.
func (a *Allocator) rejectOn(ag *cluster.Agent, cause Cause) {
	if a.state.Bindings.Len() == 0 {
		return
	}
	involved := map[*cluster.Binding]bool{}
	for t := range ag.Tasks.All() {
		involved[t.Binding] = true
	}
	for b := range a.state.Bindings.All() {
		if involved[b] || slices.ContainsFunc(b.Conversions, func(c cluster.Conversion) bool { return c.Agent == ag }) {
			a.reject(b, refusal{cause: cause})
		}
	}
}

// rejectIf rejects the accepts that have a task on an agent that it can no longer take.
func (a *Allocator) rejectIf(ag *cluster.Agent, cause Cause, unfit func(*cluster.Task) bool) {
	if a.state.Bindings.Len() == 0 {
		return
	}
	for _, t := range cluster.Collect(&ag.Tasks) {
		if t.Binding != nil && unfit(t) {
			a.reject(t.Binding, refusal{cause: cause})
		}
	}
}

func (a *Allocator) rejectOf(f *cluster.Framework, cause Cause) {
	for b := range a.state.Bindings.All() {
		if b.Framework == f {
			a.reject(b, refusal{cause: cause})
		}
	}
}
