package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/vec"
)

func auditClaims(a *Allocator) {
	want := map[*cluster.Agent]*cluster.AgentClaims{}
	on := func(ag *cluster.Agent) *cluster.AgentClaims {
		must(a.state.Agents[ag.ID] == ag, "a claim relies on an agent that is gone")
		if want[ag] == nil {
			want[ag] = new(cluster.AgentClaims)
		}
		return want[ag]
	}
	var noticed vec.V
	for _, t := range a.state.Tasks {
		v := t.Victim
		if v == nil {
			continue
		}
		must(v.Claim.Link.Linked() && slices.Contains(v.Claim.Victims, v), "task %s is the victim of no claim", t.ID)
		must(v.Awaited || t.Leaving, "victim %s has had no notice", t.ID)
		o := on(t.Agent)
		o.Leaving.Add(&t.Bundle.Space)
		if o.Leavers++; !v.Awaited {
			noticed.Add(t.Bundle.Scalars, 1)
		}
	}
	for c := range a.state.Claims.All.All() {
		must(c.OfJob.Linked() && (c.Timer.Running() || a.state.Settings.KillTimeout == cluster.Forever), "a claim would never end")
		for _, b := range c.Spots {
			must(b.Request.Job == c.Job, "a claim has a spot for another job")
			o := on(b.Agent)
			o.Spots = append(o.Spots, b)
			o.Unmet.Add(a.state.Missing(b))
		}
	}
	mustEqualAmounts(a.state.Claims.Noticed, noticed, "what is under notice")
	mustEqual(a.state.Claims.Agents.Len(), len(want), "outlooks")
	for ag, o := range want {
		got := ag.Claims
		must(got != nil && slices.Equal(got.Spots, o.Spots) && got.Leavers == o.Leavers, "the outlook of %s has the wrong parts", ag.ID)
		must(got.Leaving.Equal(&o.Leaving) && got.Unmet.Equal(&o.Unmet), "the outlook of %s has the wrong amounts", ag.ID)
	}
}

func auditNotices(a *Allocator) {
	for _, n := range a.state.Notices {
		must(n.Warnings.Len() > 0 && n.Timer.At() <= n.Deadline(), "notice %v is empty, or would be late", NoticeID{n.ID})
		must(n.Claim == nil || n.Claim.Link.Linked(), "a notice has outlived its claim")
		for w := range n.Warnings.All() {
			t := w.Task
			must(a.state.Tasks[t.ID] == t && *t.WarningIn(n) == w && t.Killed == "", "a notice names task %s, which is gone", t.ID)
			must(n.Strict || t.Doomed() || slices.Contains(a.state.Claims.Unneeded, t) || t.Victim != nil && t.Victim.Claim == n.Claim, "task %s is under notice for no claim", t.ID)
		}
	}
}
