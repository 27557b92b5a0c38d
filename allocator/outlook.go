package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/internal/roletree"
)

// An outlook is how claims will change an agent. It exists while any does.
type outlook struct {
	berths []*berth // of the oldest claim first
	// leaving is what victims still use there, and unmet what the berths lack.
	leaving, unmet space
	leavers        int
	link           list.Link[agent]
}

// A berth is a spot that a claim is clearing.
type berth struct {
	spot
	claim *claim
	// secured is the part of it that is set aside on the agent, or nil.
	secured *bundle
	link    list.Link[berth]
}

func (b *berth) complete() bool { return b.secured == b.need }

func (a *Allocator) outlookOf(ag *agent) *outlook {
	if ag.outlook == nil {
		ag.outlook = new(outlook)
		a.claims.outlooks.Push(&ag.outlook.link, ag)
	}
	return ag.outlook
}

func (a *Allocator) tidyOutlook(ag *agent) {
	if o := ag.outlook; len(o.berths)+o.leavers == 0 {
		a.claims.outlooks.Remove(&o.link)
		ag.outlook = nil
	}
}

// from returns the index of the first berth whose claim is no older than seq.
func (o *outlook) from(seq uint64) int {
	i, _ := slices.BinarySearchFunc(o.berths, seq, func(b *berth, seq uint64) int { return cmp.Compare(b.claim.seq, seq) })
	return i
}

// promise enters in the later books and the outlooks all that a claim will do,
// or with -1 takes it out.
func (a *Allocator) promise(c *claim, sign int) {
	for _, v := range c.victims {
		for t := range v.live() {
			a.expect(t, v, sign)
		}
	}
	for _, b := range c.berths {
		a.ledger.Pledge(&c.job.client.Account, b.need, int64(sign))
		a.dwell(b.agent, b.request, b.request.spec.Labels, sign)
		a.claims.choosy.Keep(&b.link, b, sign > 0 && len(b.request.neighbors) > 0)
		o := a.outlookOf(b.agent)
		if sign > 0 {
			o.berths = slices.Insert(o.berths, o.from(c.seq+1), b)
			o.unmet.Add(a.missing(b))
			continue
		}
		if i := o.from(c.seq); i == 0 {
			o.berths[0], o.berths = nil, o.berths[1:]
		} else {
			o.berths = slices.Delete(o.berths, i, i+1)
		}
		o.unmet.Sub(a.missing(b))
		a.tidyOutlook(b.agent)
	}
}

// expect counts on a victim's task to leave, or with -1 stops doing so.
func (a *Allocator) expect(t *task, v *victim, sign int) {
	a.ledger.Pledge(&t.client.Account, t.bundle, int64(-sign))
	if !v.awaited {
		a.claims.noticed.Add(t.bundle.Scalars, int64(sign))
	}
	o := a.outlookOf(t.agent)
	o.leavers += sign
	if sign > 0 {
		o.leaving.Add(&t.bundle.Space)
		return
	}
	o.leaving.Sub(&t.bundle.Space)
	a.tidyOutlook(t.agent)
}

// dropVictim notes that a task is going, and returns the claim that it frees space for.
func (a *Allocator) dropVictim(t *task) *claim {
	v := t.victim
	if v == nil {
		return nil
	}
	a.expect(t, v, -1)
	t.victim = nil
	return v.claim
}

// missing returns what a berth lacks, possibly in scratch memory.
func (a *Allocator) missing(b *berth) *space {
	if b.secured == nil {
		return &b.need.Space
	}
	a.scratch.missing.Set(&b.need.Space)
	a.scratch.missing.Sub(&b.secured.Space)
	return &a.scratch.missing
}

// credit gives an agent's free resources to the berths there: those of one
// claim, if it is not nil, and then the oldest.
func (a *Allocator) credit(ag *agent, first *claim) {
	o := ag.outlook
	if o == nil {
		return
	}
	if first != nil {
		for _, b := range o.berths[o.from(first.seq):o.from(first.seq+1)] {
			a.secure(b, b.claim.coverage)
		}
	}
	for _, b := range o.berths {
		if !ag.Free.Overlaps(&o.unmet) {
			return
		}
		a.secure(b, b.claim.coverage)
	}
}

// secure sets aside for a berth as much as is free of what it lacks. The caller
// recounts the holds there.
func (a *Allocator) secure(b *berth, coverage roletree.Coverage) {
	ag := b.agent
	if b.complete() || ag.Overcommitted() {
		return
	}
	gain, free := &a.scratch.gain, &ag.Free
	if j := b.claim.job; len(ag.held) > 0 {
		free = &a.scratch.usable
		free.Set(&ag.Free)
		a.unheld(free, ag, &seeker{client: j.client, job: j, coverage: coverage, duration: j.duration})
	}
	gain.Set(a.missing(b))
	whole := free.Contains(gain)
	if gain.Limit(free); !whole && gain.IsEmpty() {
		return
	}
	ag.outlook.unmet.Sub(gain)
	if b.secured != nil {
		gain.Add(&b.secured.Space)
		ag.PutBack(b.secured)
	}
	b.secured = b.need
	if !whole {
		b.secured = a.ledger.Freeze(gain)
	}
	ag.SetAside(b.secured)
	a.index.Touch(&ag.entry)
}

// lift undoes all that a claim does to the books and the agents. The claim
// remembers what it had secured, so that restore can put it back.
func (a *Allocator) lift(c *claim) {
	a.promise(c, -1)
	a.unsecure(c)
}

func (a *Allocator) unsecure(c *claim) {
	for _, b := range c.berths {
		if b.secured != nil {
			b.agent.PutBack(b.secured)
			a.index.Touch(&b.agent.entry)
		}
	}
}

func (a *Allocator) restore(c *claim) {
	for _, b := range c.berths {
		if b.secured != nil {
			b.agent.SetAside(b.secured)
			a.moved(b.agent)
		}
	}
	a.promise(c, 1)
}
