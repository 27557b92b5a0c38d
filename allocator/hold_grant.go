package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/roles"
)

// reopenRefused follows newly held space. What it leaves may not be what a request refused.
func (a *Allocator) reopenRefused(spaces, old []*heldSpace) {
	for _, s := range spaces {
		same := func(was *heldSpace) bool { return was.agent == s.agent && was.kept.Equal(&s.kept) }
		if !s.kept.Fixed.IsEmpty() && !s.agent.filters.IsEmpty() && !slices.ContainsFunc(old, same) {
			a.reopen(s.agent)
		}
	}
}

// mayHold reports whether a waiting job is within its limits now, and could be
// within them and others' guarantees in an empty cluster.
func (a *Allocator) mayHold(j *job) bool {
	c := j.client
	if !c.eligible {
		return false
	}
	if c.hasReservations() {
		return true
	}
	_, short := a.firstShort(j.extra, func(i int) bound {
		b := a.hookRoom(c, c.Now, i)
		b.room = min(b.room, a.ledger.Now.Roles.Ceiling(c.Now.Quota, i))
		for n := c.Now.Quota.Parent; !n.IsRoot(); n = n.Parent {
			b.room = min(b.room, n.Left(i))
		}
		return b
	})
	return !short
}

// A grantRule says what to do when the next in line has room already.
type grantRule bool

const (
	unlessItFits grantRule = false // it has yet to be tried, in its fair turn
	evenIfItFits grantRule = true  // it was tried, and something else is in its way
)

func (a *Allocator) grantHolds(rule grantRule) {
	a.refileJobs()
	for len(a.holds) < a.settings.maxHolds && a.grantHold(rule) {
		a.refileJobs()
	}
}

func (a *Allocator) grantHold(rule grantRule) bool {
	line := a.holdLine()
	for sorted := false; len(line) > 0; line, sorted = line[1:], true {
		if !sorted { // the first nearly always gets it
			first := slices.Index(line, slices.MinFunc(line, a.compareTurns))
			line[0], line[first] = line[first], line[0]
		}
		j := line[0]
		who := a.seeker(j)
		if rule == unlessItFits && a.fitsNow(who) {
			return false
		}
		site := a.survey(who)
		if site.found {
			a.startHold(who, site)
			return true
		}
		a.demand.hope(j.class, site.deferred)
		if !sorted {
			slices.SortFunc(line[1:], a.compareTurns)
		}
	}
	return false
}

func (a *Allocator) fitsNow(who seeker) bool {
	spots := a.place(who)
	a.unplace(who.client, spots)
	return len(spots) > 0
}

func (a *Allocator) startHold(who seeker, site site) {
	j := who.job
	j.hold = &hold{job: j, coverage: who.coverage, until: site.until, yielding: site.yielding, grown: a.now}
	j.hold.attach(site.spaces)
	a.reopenRefused(site.spaces, nil)
	j.hold.peak = a.index.Size(j.hold.idle)
	a.holds = append(a.holds, j.hold)
	if a.demand.turns == nil {
		a.demand.turns = map[roles.Path]tick{}
	}
	a.demand.turns[j.client.role] = a.now
	a.touchJob(j)
}

// holdLine returns, of each class that qualifies, the job that has waited longest.
func (a *Allocator) holdLine() []*job {
	d := &a.demand
	if d.aged.Len()+d.hopeless.Len() == 0 {
		return nil
	}
	if d.clusterChanged {
		a.measureCluster()
	}
	line := a.scratch.line[:0]
	for k := range d.aged.All() {
		switch j := k.longest.Top(); {
		case !d.largest.Covers(k.shape.bundle.Scalars) || !a.ledger.Total.Covers(j.uses):
			d.hope(k, false)
		case j.hold == nil && a.mayHold(j):
			line = append(line, j)
		}
	}
	a.scratch.line = line
	return line
}

func (a *Allocator) measureCluster() {
	d := &a.demand
	d.clusterChanged, d.largest = false, make(vec.V, len(a.ledger.Total))
	for ag := range a.fleet.All() {
		for i, amount := range ag.Total.Scalars {
			d.largest[i] = max(d.largest[i], amount)
		}
	}
	for k := range d.hopeless.All() {
		d.hope(k, true)
	}
}

// compareTurns puts first the job that has waited longest since its role last got a hold.
func (a *Allocator) compareTurns(x, y *job) int {
	return cmp.Or(
		cmp.Compare(max(x.since, a.demand.turns[x.client.role]), max(y.since, a.demand.turns[y.client.role])),
		cmp.Compare(x.since, y.since), cmp.Compare(x.seq, y.seq))
}
