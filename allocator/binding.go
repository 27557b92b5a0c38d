package allocator

import (
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
)

// A binding is an accept whose tasks are charged, but which hooks have yet to approve.
type binding struct {
	framework   *framework
	tasks       []*task
	conversions []conversion
	// permitted says that the PreBind hooks have been asked.
	permitted bool
	waits     []*wait
	link      list.Link[binding]
}

// A wait is a verdict that a hook has put off.
type wait struct {
	id      serial
	binding *binding
	hook    string
	timer   timers.Timer[wait]
}

// A refusal is why an accept is rejected. The zero value is none.
type refusal struct {
	cause         Cause
	hook, message string
}

// bind takes the tasks of an accept through the hooks.
func (a *Allocator) bind(f *framework, tasks []*task, conversions []conversion) {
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

func (a *Allocator) newBinding(f *framework, tasks []*task, conversions []conversion) *binding {
	b := &binding{framework: f, tasks: tasks, conversions: conversions}
	a.bindings.Push(&b.link, b)
	for _, t := range tasks {
		t.binding = b
	}
	return b
}

// proceed goes on with a binding that waits for nothing.
func (a *Allocator) proceed(b *binding) {
	if !b.permitted {
		b.permitted = true
		if !a.poll(b, a.hooks.preBind, func(h *Hook, view Binding) Verdict { return h.PreBind.PreBind(view) }) {
			return
		}
	}
	a.dissolve(b)
	for _, c := range b.conversions {
		a.freed(c.agent)
	}
	a.launch(b.framework, b.tasks)
}

// poll asks some hooks for their verdicts, and reports whether all allow at once.
func (a *Allocator) poll(b *binding, hooks []*Hook, ask func(*Hook, Binding) Verdict) bool {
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
			w := &wait{id: serial{a.epoch, a.nextSeq()}, binding: b, hook: hooks[i].Name}
			a.await(w, a.now.Add(v.timeout.Or(0)))
			a.emit(a.describeWait(w))
		}
	}
	return len(b.waits) == 0
}

func (a *Allocator) await(w *wait, deadline tick) {
	a.waits[w.id.seq], w.binding.waits = w, append(w.binding.waits, w)
	a.timers.waits.Set(&w.timer, w, deadline, w.id.seq)
}

func (a *Allocator) describeWait(w *wait) *Wait {
	e := &Wait{ID: WaitID{w.id}, Framework: w.binding.framework.spec.ID, Hook: w.hook, Deadline: a.timeOf(w.timer.At())}
	for _, t := range w.binding.tasks {
		e.Tasks = append(e.Tasks, t.id)
	}
	return e
}

// callOnce runs a hook on its own copy of a binding, and returns its panic.
func (a *Allocator) callOnce(h *Hook, b *binding, run func(Binding)) error {
	view := Binding{Framework: b.framework.spec.ID, Tasks: make([]TaskInfo, len(b.tasks))}
	for i, t := range b.tasks {
		view.Tasks[i] = a.describeTask(t)
	}
	err := a.call(func() { run(view) })
	if err != nil {
		a.reportPanic(h, b.framework, err)
	}
	return err
}

// Resolve answers a [Wait]. A late or repeated answer does nothing, and returns [ErrStale].
func (a *Allocator) Resolve(answer Resolution) error {
	if a.inHook {
		return ErrInHook
	}
	w := a.waits[answer.Wait.id.seq]
	if w == nil || w.id != answer.Wait.id {
		return fmt.Errorf("wait %v: %w: it has been answered, or its accept was rejected", answer.Wait, ErrStale)
	}
	b := w.binding
	a.endWait(w)
	b.waits = slices.DeleteFunc(b.waits, func(other *wait) bool { return other == w })
	if !answer.Allow {
		a.reject(b, refusal{CauseHookRefused, w.hook, answer.Message})
	} else if len(b.waits) == 0 {
		a.proceed(b)
	}
	a.settle()
	return nil
}

func (a *Allocator) endWait(w *wait) {
	a.timers.waits.Stop(&w.timer)
	delete(a.waits, w.id.seq)
}

func (a *Allocator) dissolve(b *binding) {
	a.bindings.Remove(&b.link)
	for _, w := range b.waits {
		a.endWait(w)
	}
	for _, t := range b.tasks {
		t.binding = nil
	}
	for _, c := range b.conversions {
		c.agent.PutBack(c.kept)
		a.reopen(c.agent)
	}
}

func (a *Allocator) launch(f *framework, tasks []*task) {
	a.answered(f)
	for _, t := range tasks {
		t.started, t.checkpoint = a.now, a.now
		a.run(t)
		if r := t.request; r != nil && r.job != nil {
			r.job.backoff.failures = 0
			if t.won.claim != 0 {
				r.job.claimBackoff.failures = 0
			}
		}
		a.counters.TasksLaunched++
		e := a.launchEvents.next()
		e.Task, e.Framework, e.Role, e.Request = t.id, f.spec.ID, t.client.role, t.request.id()
		e.Agent, e.Resources = t.agent.ID, t.bundle.Resources
		a.emit(e)
	}
}

// reject undoes an accept, and has its requests pause before they are offered
// again. If a hook refused, so does a framework that gets whole offers.
func (a *Allocator) reject(b *binding, why refusal) {
	for _, h := range slices.Backward(a.hooks.reserve) {
		_ = a.callOnce(h, b, h.Reserve.Unreserve) // a panic has been reported, and the rest must still run
	}
	a.dissolve(b)
	if f := b.framework; why.hook != "" && !f.spec.Sized {
		a.pause(f)
	}
	for _, t := range b.tasks {
		a.counters.TasksRejected++
		a.emit(&Rejected{Task: t.id, Framework: t.frameworkID(), Request: t.request.id(), Cause: why.cause, Hook: why.hook, Message: why.message})
		if r := t.request; r != nil && r.job != nil && r.job.backoff.until <= a.now {
			a.backOff(&r.job.backoff)
			a.touchJob(r.job)
		}
		a.release(t, rejected)
	}
	for _, c := range slices.Backward(b.conversions) {
		a.revert(c)
		a.freed(c.agent)
	}
}

// rejectOn rejects the accepts that involve an agent.
func (a *Allocator) rejectOn(ag *agent, cause Cause) {
	if a.bindings.Len() == 0 {
		return
	}
	involved := map[*binding]bool{}
	for t := range ag.tasks.All() {
		involved[t.binding] = true
	}
	for b := range a.bindings.All() {
		if involved[b] || slices.ContainsFunc(b.conversions, func(c conversion) bool { return c.agent == ag }) {
			a.reject(b, refusal{cause: cause})
		}
	}
}

// rejectIf rejects the accepts that have a task on an agent that it can no longer take.
func (a *Allocator) rejectIf(ag *agent, cause Cause, unfit func(*task) bool) {
	if a.bindings.Len() == 0 {
		return
	}
	for _, t := range collect(&ag.tasks) {
		if t.binding != nil && unfit(t) {
			a.reject(t.binding, refusal{cause: cause})
		}
	}
}

func (a *Allocator) rejectOf(f *framework, cause Cause) {
	for b := range a.bindings.All() {
		if b.framework == f {
			a.reject(b, refusal{cause: cause})
		}
	}
}
