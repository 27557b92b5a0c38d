package allocator

import (
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/placement"
)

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
		a.declare(f.Request(cluster.RequestID(next.spec.ID)), next)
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
		if _, err := declaredRequest(f, name); err != nil {
			return err
		}
	}
	for _, name := range requests {
		if r, err := declaredRequest(f, name); err == nil { // an ID may be listed twice
			a.undeclare(r, CauseRequestChanged)
		}
	}
	a.settle()
	return nil
}

func declaredRequest(f *cluster.Framework, id RequestID) (*cluster.Request, error) {
	if r := f.Requests[cluster.RequestID(id)]; r != nil && r.Job != nil {
		return r, nil
	}
	return nil, notFound("request", id)
}

// A declaration is a request that has been checked.
type declaration struct {
	spec        *Request // the caller's
	client      *cluster.Client
	hints       cluster.Hints
	tolerations []placement.Toleration
}

// kept returns a copy of the request that shares nothing with the caller's.
func (d declaration) kept() cluster.RequestSpec {
	spec := d.spec.clone()
	spec.Role = d.client.Role
	return requestIn(spec)
}

func (a *Allocator) declare(r *cluster.Request, next declaration) {
	same := r.Job != nil && placesLike(r, next)
	raised, before := next.spec.Count > r.Spec.Count, r.Spec.Count
	if same && queuesLike(r, next) {
		// The allocator's own rules read nothing else, but a hook may.
		if !maps.Equal(r.Spec.Hints, next.spec.Hints) || r.Spec.Protected != next.spec.Protected {
			a.hooksMustLookAgain(r)
		}
		r.Spec = next.kept()
		return
	}
	if raised && r.Job != nil && !r.Job.AwaitsMembers() {
		a.state.EndRegrouping(r.Job) // what it will lack now is new work
	}
	if r.Job != nil && !same {
		a.withdrawOffers(r, CauseRequestChanged)
		a.queue.RemoveShape(r)
	}
	if r.Job != nil && (r.Client != next.client || r.Hints.Gang != next.hints.Gang) {
		a.state.LeaveJob(r)
	}
	r.Spec, r.Client, r.Hints, r.Tolerations = next.kept(), next.client, next.hints, next.tolerations
	if r.Job == nil {
		a.state.JoinJob(r)
	}
	if !same {
		a.queue.AddShape(r)
	}
	if !same || raised {
		a.state.Renew(r.Job)
	}
	a.fit.Packers.Declared(r, before)
	a.state.Recount(r)
	a.state.TouchRequest(r)
	a.state.Regroup(r)
	a.trimOffers(r)
	a.hooksMustLookAgain(r)
	a.state.Note(cluster.JobChanged)
}

// queuesLike reports whether the next form of a request wants as many tasks, and as urgently.
func queuesLike(r *cluster.Request, next declaration) bool {
	return next.spec.Count == r.Spec.Count && next.spec.MinAvailable == r.Spec.MinAvailable &&
		next.spec.Priority == r.Spec.Priority && next.hints == r.Hints
}

// placesLike reports whether an offer for the request would do for its next form.
func placesLike(r *cluster.Request, next declaration) bool {
	was, now := &r.Spec, next.spec
	return r.Client == next.client && r.Hints.Gang == next.hints.Gang && r.Hints.Duration == next.hints.Duration &&
		was.Resources.Equal(now.Resources) && was.Ports == now.Ports && was.Labels.Equal(now.Labels) &&
		was.Min == now.Min && was.Constraint.String() == now.Constraint.String() &&
		slices.EqualFunc(was.Prefer, now.Prefer, func(x, y placement.Constraint) bool { return x.String() == y.String() }) &&
		slices.EqualFunc(was.Neighbors, now.Neighbors, func(x, y placement.Neighbor) bool { return x.String() == y.String() }) &&
		cluster.TolerationsKey(r.Tolerations) == cluster.TolerationsKey(next.tolerations)
}

// withdrawOffers ends all that is on its way to a request: offers and claims.
func (a *Allocator) withdrawOffers(r *cluster.Request, cause Cause) {
	for c := range r.Job.Claims.All() {
		a.state.EndClaim(c)
	}
	a.rescindAll(&r.Offers, cause)
}

// trimOffers rescinds the offers that a new count has no use for. A gang's go
// if it is now larger or smaller than they are.
func (a *Allocator) trimOffers(r *cluster.Request) {
	for r.Offers.Len() > max(0, r.Vacancies()) {
		a.rescind(r.Offers.Last(), CauseRequestChanged)
	}
	if j := r.Job; j.Short > 0 || j.AwaitsMembers() {
		a.rescindGang(j, CauseRequestChanged)
	}
}

func (a *Allocator) undeclare(r *cluster.Request, cause Cause) {
	a.withdrawOffers(r, cause)
	a.rescindGang(r.Job.AsGang(), CauseGangBroken)
	a.queue.RemoveShape(r)
	a.state.LeaveJob(r)
	a.state.Undeclare(r)
	a.state.Note(cluster.DemandChanged)
}
