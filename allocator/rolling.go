package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

// refileMoves follows a change in the drain of an agent.
func (a *Allocator) refileMoves(ag *cluster.Agent) {
	for t := range ag.Tasks.All() {
		t.FileMove()
	}
	for t := range ag.Tasks.All() {
		if r := t.Request; r != nil && r.Job != nil && r.Spec.MinAvailable > 0 {
			a.state.Recount(r)
			a.trimOffers(r)
			a.state.Note(cluster.DemandChanged)
		}
	}
}

// rollDrains orders as many tasks off draining agents as their requests can spare, and
// takes such orders back from requests that have lost other tasks since.
func (a *Allocator) rollDrains() {
	for r := range a.state.Rolling.All() {
		if spare := r.Available - r.Floor(); spare > 0 {
			a.orderMoves(r, spare)
		} else if spare < 0 {
			a.recallMoves(r, -spare)
		}
	}
}

func (a *Allocator) orderMoves(r *cluster.Request, most int) {
	tasks := movingTasks(r, (*cluster.Task).Available)
	for _, t := range tasks[:min(most, len(tasks))] {
		t.Move.Ordered, t.Move.By = true, a.state.Now.Add(a.state.Settings.Grace)
		a.state.LookAgain(t.Agent)
	}
}

func (a *Allocator) recallMoves(r *cluster.Request, most int) {
	tasks := movingTasks(r, func(t *cluster.Task) bool {
		return t.Move.Ordered && t.Killed == "" && t.Negotiable == nil && !a.mustGoAnyway(t)
	})
	for _, t := range tasks[max(0, len(tasks)-most):] {
		t.Move.Ordered, t.Move.By = false, 0
		a.state.LookAgain(t.Agent)
	}
}

// mustGoAnyway reports whether time is up for a task on a draining agent.
func (a *Allocator) mustGoAnyway(t *cluster.Task) bool {
	u := t.Agent.Restrictions
	return min(a.drainNoticeAt(u), u.ToleratedUntil(t)) <= a.state.Now
}

// movingTasks returns some of a request's tasks that have to move, the most urgent first.
func movingTasks(r *cluster.Request, keep func(*cluster.Task) bool) (tasks []*cluster.Task) {
	for t := range r.Moving.All() {
		if keep(t) {
			tasks = append(tasks, t)
		}
	}
	slices.SortFunc(tasks, func(x, y *cluster.Task) int {
		return cmp.Or(cmp.Compare(x.Agent.Restrictions.DrainBy, y.Agent.Restrictions.DrainBy), cluster.ByTaskSeq(x, y))
	})
	return tasks
}
