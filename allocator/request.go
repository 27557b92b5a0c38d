package allocator

import (
	"cmp"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/placement"
)

// A request lasts while it is declared or has tasks, so that declaring it again
// counts the tasks that it already has.
type request struct {
	spec      Request
	framework *framework
	// tolerations are its own, and those that its framework had when it was set.
	tolerations []placement.Toleration
	finished    int
	offers      list.List[offer]
	tasks       list.List[task]
	doomed      int // tasks whose group has lost a member

	// These are set while it is declared.
	client    *client
	job       *job
	shape     *shape
	hints     hints
	neighbors []neighbor
	waiting   int
	offered   int
	cursors   *cursors
}

// hints are the known hints of a request, parsed.
type hints struct {
	gang     string
	deadline time.Time
	duration time.Duration
}

// SetRequests declares requests, or replaces those with the same IDs, which keep
// their age. Offers that no longer match, or exceed the count, are rescinded.
// Tasks are never affected.
func (a *Allocator) SetRequests(id FrameworkID, specs ...Request) error {
	f, err := a.framework(id)
	if err != nil {
		return err
	}
	checked, err := a.checkRequests(f, specs)
	if err != nil {
		return err
	}
	for _, next := range checked {
		a.declare(f.request(next.spec.ID), next)
	}
	a.settle()
	return nil
}

// RemoveRequests forgets requests and rescinds their offers. Their tasks stay.
func (a *Allocator) RemoveRequests(id FrameworkID, requests ...RequestID) error {
	f, err := a.framework(id)
	if err != nil {
		return err
	}
	for _, name := range requests {
		if _, err := f.declaredRequest(name); err != nil {
			return err
		}
	}
	for _, name := range requests {
		if r, err := f.declaredRequest(name); err == nil { // an ID may be listed twice
			a.undeclare(r, CauseRequestChanged)
		}
	}
	a.settle()
	return nil
}

// request returns a framework's request, making an undeclared one if there is none.
func (f *framework) request(id RequestID) *request {
	r := f.requests[id]
	if r == nil {
		r = &request{spec: Request{ID: id}, framework: f}
		f.requests[id] = r
	}
	return r
}

func (f *framework) declaredRequest(id RequestID) (*request, error) {
	if r := f.requests[id]; r != nil && r.job != nil {
		return r, nil
	}
	return nil, notFound("request", id)
}

// declared returns the framework's declared requests, in the order of their IDs.
func (f *framework) declared() []*request {
	return slices.DeleteFunc(sortedValues(f.requests), func(r *request) bool { return r.job == nil })
}

// A declaration is a request that has been checked.
type declaration struct {
	spec        Request
	client      *client
	hints       hints
	tolerations []placement.Toleration
}

func (a *Allocator) declare(r *request, next declaration) {
	same := r.job != nil && r.placesLike(next)
	raised := next.spec.Count > r.spec.Count
	if same && next.spec.Count == r.spec.Count && next.spec.Priority == r.spec.Priority && next.hints == r.hints {
		r.spec = next.spec
		return
	}
	if r.job != nil && !same {
		a.withdrawOffers(r, CauseRequestChanged)
		a.unshape(r)
	}
	if r.job != nil && (r.client != next.client || r.hints.gang != next.hints.gang) {
		a.leaveJob(r)
	}
	r.spec, r.client, r.hints, r.tolerations = next.spec, next.client, next.hints, next.tolerations
	if r.job == nil {
		a.joinJob(r)
	}
	if !same {
		a.enshape(r)
	}
	if !same || raised {
		a.renew(r.job)
	}
	a.recount(r)
	a.touchJob(r.job)
	a.trimOffers(r)
	a.news.rejudge, a.news.replan = true, true
	a.ease()
}

// placesLike reports whether an offer for the request would do for its next form.
func (r *request) placesLike(next declaration) bool {
	was, now := &r.spec, &next.spec
	return r.client == next.client && r.hints.gang == next.hints.gang && r.hints.duration == next.hints.duration &&
		was.Resources.Equal(now.Resources) && was.Ports == now.Ports && was.Labels.Equal(now.Labels) &&
		was.Constraint.String() == now.Constraint.String() &&
		slices.EqualFunc(was.Neighbors, now.Neighbors, func(x, y placement.Neighbor) bool { return x.String() == y.String() }) &&
		tolerationsKey(r.tolerations) == tolerationsKey(next.tolerations)
}

// withdrawOffers ends all that is on its way to a request: offers and claims.
func (a *Allocator) withdrawOffers(r *request, cause Cause) {
	for c := range r.job.claims.All() {
		a.endClaim(c)
	}
	a.rescindAll(&r.offers, cause)
}

// trimOffers rescinds the offers that a new count has no use for. A gang's go
// if it is now larger or smaller than they are.
func (a *Allocator) trimOffers(r *request) {
	for r.offers.Len() > 0 && r.finished+r.tasks.Len()+r.offers.Len() > r.spec.Count {
		a.rescind(r.offers.Last(), CauseRequestChanged)
	}
	if j := r.job; j.gang != "" && j.waiting > 0 {
		a.rescindGang(j, CauseRequestChanged)
	}
}

func (a *Allocator) undeclare(r *request, cause Cause) {
	a.withdrawOffers(r, cause)
	a.rescindGang(r.job.asGang(), CauseGangBroken)
	a.unshape(r)
	a.leaveJob(r)
	*r = request{spec: Request{ID: r.spec.ID}, framework: r.framework, tasks: r.tasks, doomed: r.doomed}
	a.recount(r)
	a.news.rejudge = true
	a.ease()
}

// recount follows any change in the numbers of a request's offers and tasks.
func (a *Allocator) recount(r *request) {
	j := r.job
	if j == nil {
		if r.tasks.Len() == 0 {
			delete(r.framework.requests, r.spec.ID)
		}
		return
	}
	offered := r.offers.Len()
	waiting := max(0, r.spec.Count-r.finished-r.tasks.Len()-offered)
	j.waiting += waiting - r.waiting
	j.offered += offered - r.offered
	crossed := (waiting > 0) != (r.waiting > 0)
	r.waiting, r.offered = waiting, offered
	// To a single request without claims, all that matters is whether any task waits.
	if crossed || j.gang != "" || j.claims.Len() > 0 {
		a.touchJob(j)
	}
}

func (r *request) info() RequestInfo {
	return RequestInfo{Request: r.spec.clone(), Waiting: r.waiting, Offered: r.offered, Running: r.tasks.Len(), Finished: r.finished}
}

// id returns the ID of a request that may be nil.
func (r *request) id() RequestID {
	if r == nil {
		return ""
	}
	return r.spec.ID
}

func byRequestID(x, y *request) int { return cmp.Compare(x.spec.ID, y.spec.ID) }
