package allocator

import (
	"slices"

	"github.com/tender/tender/internal/vec"
)

func auditClaims(a *Allocator) {
	want := map[*agent]*outlook{}
	on := func(ag *agent) *outlook {
		must(a.agents[ag.ID] == ag, "a claim relies on an agent that is gone")
		if want[ag] == nil {
			want[ag] = new(outlook)
		}
		return want[ag]
	}
	var noticed vec.V
	for _, t := range a.tasks {
		v := t.victim
		if v == nil {
			continue
		}
		must(v.claim.link.Linked() && slices.Contains(v.claim.victims, v), "task %s is the victim of no claim", t.id)
		must(v.awaited || t.leaving, "victim %s has had no notice", t.id)
		o := on(t.agent)
		o.leaving.Add(&t.bundle.Space)
		if o.leavers++; !v.awaited {
			noticed.Add(t.bundle.Scalars, 1)
		}
	}
	for c := range a.claims.all.All() {
		must(c.ofJob.Linked() && (c.timer.Running() || a.settings.killTimeout == forever), "a claim would never end")
		for _, b := range c.berths {
			must(b.request.job == c.job, "a claim has a berth for another job")
			o := on(b.agent)
			o.berths = append(o.berths, b)
			o.unmet.Add(a.missing(b))
		}
	}
	mustEqualAmounts(a.claims.noticed, noticed, "what is under notice")
	mustEqual(a.claims.outlooks.Len(), len(want), "outlooks")
	for ag, o := range want {
		got := ag.outlook
		must(got != nil && slices.Equal(got.berths, o.berths) && got.leavers == o.leavers, "the outlook of %s has the wrong parts", ag.ID)
		must(got.leaving.Equal(&o.leaving) && got.unmet.Equal(&o.unmet), "the outlook of %s has the wrong amounts", ag.ID)
	}
}

func auditNotices(a *Allocator) {
	for _, n := range a.notices {
		must(n.warnings.Len() > 0 && n.timer.At() <= n.deadline(), "notice %v is empty, or would be late", NoticeID{n.id})
		must(n.claim == nil || n.claim.link.Linked(), "a notice has outlived its claim")
		for w := range n.warnings.All() {
			t := w.task
			must(a.tasks[t.id] == t && *t.warningIn(n) == w && t.killed == "", "a notice names task %s, which is gone", t.id)
			must(n.strict || t.doomed() || slices.Contains(a.claims.orphans, t) || t.victim != nil && t.victim.claim == n.claim, "task %s is under notice for no claim", t.id)
		}
	}
}
