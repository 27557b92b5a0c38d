package cluster

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/internal/roletree"
)

// AgentClaims is how claims will change an agent. It exists while any does.
type AgentClaims struct {
	Spots []*ClaimedSpot // of the oldest claim first
	// Leaving is what victims still use there, and Unmet what the spots lack.
	Leaving, Unmet ledger.Space
	Leavers        int
	link           list.Link[Agent]
}

// A ClaimedSpot is a spot that a claim is clearing.
type ClaimedSpot struct {
	Spot
	Claim *Claim
	// Secured is the part of it that is set aside on the agent, or nil.
	Secured *ledger.Bundle
	link    list.Link[ClaimedSpot]
}

// Complete reports whether all that the spot needs has been set aside.
func (b *ClaimedSpot) Complete() bool { return b.Secured == b.Need }

func (st *State) claimsOn(ag *Agent) *AgentClaims {
	if ag.Claims == nil {
		ag.Claims = new(AgentClaims)
		st.Claims.Agents.Push(&ag.Claims.link, ag)
	}
	return ag.Claims
}

func (st *State) tidyClaimsOn(ag *Agent) {
	if o := ag.Claims; len(o.Spots)+o.Leavers == 0 {
		st.Claims.Agents.Remove(&o.link)
		ag.Claims = nil
	}
}

// From returns the index of the first spot whose claim is no older than seq.
func (o *AgentClaims) From(seq uint64) int {
	i, _ := slices.BinarySearchFunc(o.Spots, seq, func(b *ClaimedSpot, seq uint64) int { return cmp.Compare(b.Claim.Seq, seq) })
	return i
}

// EnterClaim enters in the later books and on the agents all that a claim will do,
// or with -1 takes it out.
func (st *State) EnterClaim(c *Claim, sign int) {
	for _, v := range c.Victims {
		for t := range v.Live() {
			st.ExpectToLeave(t, v, sign)
		}
	}
	for _, b := range c.Spots {
		st.Ledger.Pledge(&c.Job.Client.Account, b.Need, int64(sign))
		st.TryNeighbor(b.Agent, b.Request, b.Request.Spec.Labels, sign)
		st.Claims.WithRules.Keep(&b.link, b, sign > 0 && len(b.Request.Neighbors) > 0)
		o := st.claimsOn(b.Agent)
		if sign > 0 {
			o.Spots = slices.Insert(o.Spots, o.From(c.Seq+1), b)
			o.Unmet.Add(st.Missing(b))
			continue
		}
		if i := o.From(c.Seq); i == 0 {
			o.Spots[0], o.Spots = nil, o.Spots[1:]
		} else {
			o.Spots = slices.Delete(o.Spots, i, i+1)
		}
		o.Unmet.Sub(st.Missing(b))
		st.tidyClaimsOn(b.Agent)
	}
}

// ExpectToLeave counts on a victim's task to leave, or with -1 stops doing so.
func (st *State) ExpectToLeave(t *Task, v *Victim, sign int) {
	st.Ledger.Pledge(&t.Client.Account, t.Bundle, int64(-sign))
	if !v.Awaited {
		st.Claims.Noticed.Add(t.Bundle.Scalars, int64(sign))
	}
	o := st.claimsOn(t.Agent)
	o.Leavers += sign
	if sign > 0 {
		o.Leaving.Add(&t.Bundle.Space)
		return
	}
	o.Leaving.Sub(&t.Bundle.Space)
	st.tidyClaimsOn(t.Agent)
}

// DropVictim notes that a task is going, and returns the claim that it frees space for.
func (st *State) DropVictim(t *Task) *Claim {
	v := t.Victim
	if v == nil {
		return nil
	}
	st.ExpectToLeave(t, v, -1)
	t.Victim = nil
	return v.Claim
}

// Missing returns what a spot lacks, possibly in scratch memory.
func (st *State) Missing(b *ClaimedSpot) *ledger.Space {
	if b.Secured == nil {
		return &b.Need.Space
	}
	st.scratch.missing.Set(&b.Need.Space)
	st.scratch.missing.Sub(&b.Secured.Space)
	return &st.scratch.missing
}

// Credit gives an agent's free resources to the spots there: those of one
// claim, if it is not nil, and then the oldest.
func (st *State) Credit(ag *Agent, first *Claim) {
	o := ag.Claims
	if o == nil {
		return
	}
	if first != nil {
		for _, b := range o.Spots[o.From(first.Seq):o.From(first.Seq+1)] {
			st.Secure(b, b.Claim.Coverage)
		}
	}
	for _, b := range o.Spots {
		if !ag.Free.Overlaps(&o.Unmet) {
			return
		}
		st.Secure(b, b.Claim.Coverage)
	}
}

// Secure sets aside for a spot as much as is free of what it lacks. The caller
// recounts the holds there.
func (st *State) Secure(b *ClaimedSpot, coverage roletree.Coverage) {
	ag := b.Agent
	if b.Complete() || ag.Overcommitted() {
		return
	}
	gain, free := &st.scratch.gain, &ag.Free
	if j := b.Claim.Job; len(ag.Held) > 0 {
		free = &st.scratch.usable
		free.Set(&ag.Free)
		st.Unheld(free, ag, &Applicant{Client: j.Client, Job: j, Coverage: coverage, Expected: cmp.Or(j.Duration, st.Guess(j.Client))})
	}
	gain.Set(st.Missing(b))
	whole := free.Contains(gain)
	if gain.LimitOn(&ag.Agent, free); !whole && gain.IsEmpty() {
		return
	}
	ag.Claims.Unmet.Sub(gain)
	if b.Secured != nil {
		gain.Add(&b.Secured.Space)
		ag.PutBack(b.Secured)
	}
	b.Secured = b.Need
	if !whole {
		b.Secured = st.Ledger.Freeze(gain)
	}
	ag.SetAside(b.Secured)
	st.Index.Touch(&ag.Entry)
	st.noteChange(ag)
}

// SuspendClaim undoes all that a claim does to the books and the agents. The claim
// remembers what it had secured, so that restore can put it back.
func (st *State) SuspendClaim(c *Claim) {
	st.EnterClaim(c, -1)
	st.Unsecure(c)
}

// Unsecure frees what a claim has set aside. Its spots remember the amounts.
func (st *State) Unsecure(c *Claim) {
	for _, b := range c.Spots {
		if b.Secured != nil {
			b.Agent.PutBack(b.Secured)
			st.Index.Touch(&b.Agent.Entry)
			st.noteChange(b.Agent)
		}
	}
}

// ResumeClaim undoes [State.SuspendClaim].
func (st *State) ResumeClaim(c *Claim) {
	for _, b := range c.Spots {
		if b.Secured != nil {
			b.Agent.SetAside(b.Secured)
			st.Moved(b.Agent)
		}
	}
	st.EnterClaim(c, 1)
}

// TopUp secures for a claim what holds no longer keep from it.
func (st *State) TopUp(c *Claim, coverage roletree.Coverage) {
	for _, s := range c.Spots {
		if !s.Complete() && s.Agent.Free.Overlaps(st.Missing(s)) {
			st.Secure(s, coverage)
			s.Agent.RecountHeld()
		}
	}
}
