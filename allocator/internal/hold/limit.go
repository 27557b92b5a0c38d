package hold

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// shortUnder returns the nearest role whose limit leaves a job too little, once older holds have theirs, or nil.
func (pr *Planner) shortUnder(who *cluster.Applicant) *roletree.Node {
	for n := who.Client.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
		if pr.lacks(n, who) != nil {
			if who.Client.HasReservations() {
				return nil // what it would count against the limit depends on the agent
			}
			return n
		}
	}
	return nil
}

// lacks returns what a job lacks under one role's limit, or nil.
func (pr *Planner) lacks(role *roletree.Node, who *cluster.Applicant) (lacking vec.V) {
	for i, amount := range who.Job.Extra {
		if amount <= 0 || !role.Limited(i) {
			continue
		}
		held, _ := pr.HeldUnder(role, who, i)
		if amount+held > role.Left(i) {
			lacking.Grow(len(who.Job.Extra))
			lacking[i] = amount + held - role.Margin(i)
		}
	}
	return lacking
}

// gatherers counts the holds that compete with a job for room under a role's limit.
func (pr *Planner) gatherers(role *roletree.Node, j *cluster.Job) (count int) {
	for _, h := range pr.HoldsUnder(role) {
		if len(h.Spaces) == 0 && sharesLimit(role, h.Job.Extra, j.Extra) {
			count++
		}
	}
	return count
}

func sharesLimit(role *roletree.Node, x, y vec.V) bool {
	for i, amount := range x {
		if amount > 0 && y.At(i) > 0 && role.Limited(i) {
			return true
		}
	}
	return false
}

// limitSite returns a site without spaces, which opens when every limit is expected to allow the job.
func (pr *Planner) limitSite(who *cluster.Applicant) *site {
	s := &site{until: pr.Now, recheck: timers.Never}
	for n := who.Client.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
		if lacking := pr.lacks(n, who); lacking != nil {
			opens, first := pr.whenReturned(n, lacking, who.Job)
			s.until, s.recheck = max(s.until, opens), min(s.recheck, first)
		}
	}
	if s.until == pr.Now {
		s.until = timers.Never // what it now waits for is not known
		s.yielding = pr.yields(who)
	}
	return s
}

// whenReturned returns when the tasks of a role's subtree are expected to have given
// back some amounts, and when the first of them ends. Either may be never.
func (pr *Planner) whenReturned(role *roletree.Node, lacking vec.V, j *cluster.Job) (all, first timers.Time) {
	var returns []cluster.Return
	overstayed := false
	for _, c := range pr.Ledger.Now.Shares.Find(role.Path).Clients() {
		for t := range c.Tasks.All() {
			overstayed = overstayed || pr.overstays(t, j)
			if end := pr.ExpectedEnd(t); end != timers.Never && end > pr.Now {
				returns = append(returns, cluster.Return{At: end, Bundle: t.Bundle})
			}
		}
	}
	first = timers.Never
	for pile := heap.NewPile(returns, func(x, y *cluster.Return) bool { return x.At < y.At }); pile.Len() > 0; {
		r := pile.Pop()
		first = min(first, r.At)
		lacking.Add(r.Bundle.Unreserved, -1)
		if !overstayed && vec.V(nil).Covers(lacking) {
			return r.At, first
		}
	}
	return timers.Never, first
}
