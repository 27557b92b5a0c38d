package cluster

import (
	"slices"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
)

// ClaimBook holds the claims that are under way.
type ClaimBook struct {
	All       list.List[Claim] // oldest first
	Agents    list.List[Agent]
	WithRules list.List[ClaimedSpot] // of requests that have rules on neighbours
	// Noticed is what their victims use, but for those that are only awaited.
	Noticed vec.V
	// Unneeded are tasks that a claim has let go. They stay under notice until
	// a round has passed, so that another claim can take them with the same deadline.
	Unneeded []*Task
	// Favored is the claim that offers are being rescinded for.
	Favored *Claim
}

// A Claim takes resources back for one task or one gang.
type Claim struct {
	Seq      uint64
	Job      *Job
	Coverage roletree.Coverage
	// Cause is why it took its first victim. It is empty if it has taken none,
	// and only uses what older claims leave over.
	Cause   Cause
	Spots   []*ClaimedSpot
	Victims []*Victim
	Notices []*Notice

	Timer       timers.Timer[Claim]
	Link, OfJob list.Link[Claim]
}

// FileClaim enters a new claim, as the youngest.
func (st *State) FileClaim(c *Claim) {
	st.Claims.All.Push(&c.Link, c)
	c.Job.Claims.Push(&c.OfJob, c)
	st.TouchJob(c.Job)
}

// Adopt makes the claim rely on a victim.
func (c *Claim) Adopt(v *Victim) {
	if c.Cause == "" {
		c.Cause = v.Cause
	}
	if v.Claim == nil {
		for _, t := range v.Tasks {
			t.Victim = v
		}
	}
	v.Claim = c
	if len(v.Offers) == 0 {
		c.Victims = append(c.Victims, v)
	}
}

// ExtendClaim gives a claim until the kill timeout after some time.
func (st *State) ExtendClaim(c *Claim, from timers.Time) {
	if end := from.Add(st.Settings.KillTimeout); !c.Timer.Running() || end > c.Timer.At() {
		st.Timers.Claims.Set(&c.Timer, c, end, c.Seq)
	}
}

// EndClaim abandons a claim. Younger ones may have relied on its victims.
func (st *State) EndClaim(c *Claim) {
	st.SuspendClaim(c)
	st.DropClaim(c)
	st.Note(GroundsChanged)
}

// DropClaim forgets a claim that has been suspended.
func (st *State) DropClaim(c *Claim) {
	st.Claims.All.Remove(&c.Link)
	c.Job.Claims.Remove(&c.OfJob)
	st.Timers.Claims.Stop(&c.Timer)
	st.TouchJob(c.Job)
	for _, v := range c.Victims {
		st.LetGo(v)
	}
	for _, n := range c.Notices {
		n.Claim = nil
	}
	for _, b := range c.Spots {
		st.Freed(b.Agent)
	}
	st.Note(ClaimEnded)
}

// EndClaimsOn ends the claims that have a spot or a victim on an agent.
func (st *State) EndClaimsOn(ag *Agent) {
	for ag.Claims != nil && len(ag.Claims.Spots) > 0 {
		st.EndClaim(ag.Claims.Spots[0].Claim)
	}
	if ag.Claims == nil {
		return
	}
	for t := range ag.Tasks.All() {
		if t.Victim != nil {
			st.EndClaim(t.Victim.Claim)
		}
	}
}

// TrimClaims ends, youngest first, the claims that a job has no tasks waiting for.
func (st *State) TrimClaims(j *Job) {
	for j.Claims.Len() > j.Waiting || j.Short > 0 && j.Claims.Len() > 1 {
		st.EndClaim(j.Claims.Last())
	}
	if j.Gang == "" {
		return
	}
	for c := range j.Claims.All() {
		if j.Doomed > 0 || !c.matchesGang() {
			st.EndClaim(c)
		}
	}
}

// matchesGang reports whether a claim's spots are what its gang is to be offered next.
func (c *Claim) matchesGang() bool {
	j := c.Job
	if j.Short == 0 {
		r := c.Spots[0].Request
		return len(c.Spots) == 1 && r == j.growing() && r.Waiting >= j.Claims.Len()
	}
	spots := map[*Request]int{}
	for _, s := range c.Spots {
		spots[s.Request]++
	}
	return len(c.Spots) == j.Short && !slices.ContainsFunc(j.Members, func(r *Request) bool { return spots[r] != r.short })
}

// LetGo releases a victim from its claim. Its notice stands until the end of the round.
func (st *State) LetGo(v *Victim) {
	for t := range v.Live() {
		t.Victim = nil
		st.LetGoOfNotice(t)
		st.Note(GroundsChanged)
	}
}

// LetGoOfNotice has a task's negotiable notice withdrawn, unless another claim takes the task first.
func (st *State) LetGoOfNotice(t *Task) {
	if t.Negotiable != nil {
		st.Claims.Unneeded = append(st.Claims.Unneeded, t)
	}
}

// WithdrawUnneeded spares the tasks that no claim needs any more, unless part of
// their group has gone already.
func (st *State) WithdrawUnneeded() {
	slices.SortFunc(st.Claims.Unneeded, ByTaskSeq)
	for _, t := range st.Claims.Unneeded {
		if (t.Victim == nil || t.Victim.Awaited) && !t.Doomed() {
			st.Unwarn(t.Negotiable, Spared)
		}
	}
	st.Claims.Unneeded = Wiped(st.Claims.Unneeded)
}

// FailClaim ends a claim, and has its claimant back off.
func (st *State) FailClaim(c *Claim) {
	st.EndClaim(c)
	if j := c.Job; j.ClaimBackoff.Until <= st.Now {
		st.BackOff(&j.ClaimBackoff)
	}
}

// Ready reports whether the claim has all its room, and no victim is left that it must be away from.
func (c *Claim) Ready() bool {
	for _, s := range c.Spots {
		if !s.Complete() {
			return false
		}
	}
	for _, s := range c.Spots {
		for i := 0; i < len(c.Victims) && len(s.Request.Neighbors) > 0; i++ {
			for t := range c.Victims[i].Live() {
				if s.Repels(t.Agent, t.Labels) {
					return false
				}
			}
		}
	}
	return true
}

// Supports reports whether other claims rely on the victims of one that has been suspended.
func (c *Claim) Supports() bool {
	for _, v := range c.Victims {
		for t := range v.Live() {
			if others := t.Agent.Claims; others != nil && !others.Leaving.Contains(&others.Unmet) {
				return true
			}
		}
	}
	return false
}

// RecountHeld follows a change in what a claim has secured, which holds may have had idle.
func (c *Claim) RecountHeld() {
	for _, s := range c.Spots {
		s.Agent.RecountHeld()
	}
}
