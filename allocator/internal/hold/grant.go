package hold

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/roles"
)

// reopenRefused follows newly held space. What it leaves may not be what a request refused.
func (pr *Planner) reopenRefused(spaces, old []*cluster.HeldSpace) {
	for _, s := range spaces {
		same := func(was *cluster.HeldSpace) bool { return was.Agent == s.Agent && was.Kept.Equal(&s.Kept) }
		if !s.Kept.Fixed.IsEmpty() && !s.Agent.Filters.IsEmpty() && !slices.ContainsFunc(old, same) {
			pr.Reopen(s.Agent)
		}
	}
}

// mayHold reports whether a waiting job is within its limits now, and could be
// within them and others' guarantees in an empty cluster.
func (pr *Planner) mayHold(j *cluster.Job) bool {
	c := j.Client
	if !c.Eligible {
		return false
	}
	if c.HasReservations() {
		return true
	}
	_, short := pr.fit.FirstShort(j.Extra, func(i int) cluster.Bound {
		b := pr.fit.HookRoom(c, c.Now, i)
		b.Room = min(b.Room, pr.Ledger.Now.Roles.Ceiling(c.Now.Quota, i))
		for n := c.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
			b.Room = min(b.Room, n.Left(i))
		}
		return b
	})
	return !short
}

// A grantRule says what to do when the next in line has room already.
type grantRule bool

const (
	UnlessItFits grantRule = false // it has yet to be tried, in its fair turn
	EvenIfItFits grantRule = true  // it was tried, and something else is in its way
)

func (pr *Planner) GrantHolds(rule grantRule) {
	pr.queue.RefileJobs()
	for len(pr.Holds) < pr.Settings.MaxHolds && pr.grantHold(rule) {
		pr.queue.RefileJobs()
	}
}

func (pr *Planner) grantHold(rule grantRule) bool {
	line := pr.holdLine()
	for sorted := false; len(line) > 0; line, sorted = line[1:], true {
		if !sorted { // the first nearly always gets it
			first := slices.Index(line, slices.MinFunc(line, pr.compareTurns))
			line[0], line[first] = line[first], line[0]
		}
		j := line[0]
		who := pr.fit.Applicant(j)
		if rule == UnlessItFits && pr.fit.FitsNow(who) {
			return false
		}
		site := pr.findSite(who)
		if site.found {
			pr.startHold(who, site)
			return true
		}
		pr.Demand.Hope(j.Class, site.deferred)
		if !sorted {
			slices.SortFunc(line[1:], pr.compareTurns)
		}
	}
	return false
}

func (pr *Planner) startHold(who cluster.Applicant, site site) {
	j := who.Job
	j.Hold = &cluster.Hold{Job: j, Coverage: who.Coverage, Until: site.until, Yielding: site.yielding, Grown: pr.Now}
	j.Hold.Attach(site.spaces)
	pr.reopenRefused(site.spaces, nil)
	j.Hold.Peak = pr.Index.Size(j.Hold.Idle)
	pr.Holds = append(pr.Holds, j.Hold)
	if pr.Demand.Turns == nil {
		pr.Demand.Turns = map[roles.Path]timers.Time{}
	}
	pr.Demand.Turns[j.Client.Role] = pr.Now
	pr.TouchJob(j)
}

// holdLine returns, of each class that qualifies, the job that has waited longest.
func (pr *Planner) holdLine() []*cluster.Job {
	d := &pr.Demand
	if d.MayHold.Len()+d.Hopeless.Len() == 0 {
		return nil
	}
	if pr.Take(cluster.StaleSizes) {
		pr.measureCluster()
	}
	line := pr.scratch.line[:0]
	for k := range d.MayHold.All() {
		switch j := k.Longest.Top(); {
		case !d.Largest.Covers(k.Shape.Bundle.Scalars) || !pr.Ledger.Total.Covers(j.Uses):
			d.Hope(k, false)
		case j.Hold == nil && pr.mayHold(j):
			line = append(line, j)
		}
	}
	pr.scratch.line = line
	return line
}

func (pr *Planner) measureCluster() {
	d := &pr.Demand
	d.Largest = make(vec.V, len(pr.Ledger.Total))
	for ag := range pr.AgentList.All() {
		for i, amount := range ag.Total.Scalars {
			d.Largest[i] = max(d.Largest[i], amount)
		}
	}
	for k := range d.Hopeless.All() {
		d.Hope(k, true)
	}
}

// compareTurns puts first the job that has waited longest since its role last got a hold.
func (pr *Planner) compareTurns(x, y *cluster.Job) int {
	return cmp.Or(
		cmp.Compare(max(x.Since, pr.Demand.Turns[x.Client.Role]), max(y.Since, pr.Demand.Turns[y.Client.Role])),
		cmp.Compare(x.Since, y.Since), cmp.Compare(x.Seq, y.Seq))
}
