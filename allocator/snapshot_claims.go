package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/wire"
)

func (s *archive) codeHolds() {
	wire.Each(s.Codec, s.a.holds, func(h *hold) {
		s.jobs.Ref(s.Codec, &h.job)
		wire.Int(s.Codec, &h.coverage)
		wire.Int(s.Codec, &h.until, &h.grown)
		wire.Int(s.Codec, &h.peak)
		s.Bool(&h.yielding)
		spaces := wire.Each(s.Codec, h.spaces, func(held *heldSpace) {
			s.agents.Ref(s.Codec, &held.agent)
			s.codeSpace(&held.kept)
			s.codeSpace(&held.need)
		})
		if s.Loaded() && s.Require(h.job.hold == nil, "a job has two holds") {
			h.job.hold, s.a.holds = h, append(s.a.holds, h)
			h.attach(spaces)
		}
	})
}

// reclaiming reports whether claims can go on under the config of a restore.
// If not they are dropped, and their notices withdrawn.
func (s *archive) reclaiming() bool {
	return s.a.settings.reclaim.Enabled && !s.a.settings.reclaim.ObserveOnly
}

func (s *archive) codeClaims() {
	var last uint64
	wire.Each(s.Codec, collect(&s.a.claims.all), func(c *claim) {
		end := c.timer.At()
		s.codeSeq(&c.seq, &last)
		s.jobs.Ref(s.Codec, &c.job)
		wire.Int(s.Codec, &c.coverage)
		wire.Text(s.Codec, &c.cause)
		wire.Int(s.Codec, &end)
		s.claims.Add(s.Codec, c)
		berths := wire.Each(s.Codec, c.berths, func(b *berth) { s.codeBerth(b, c) })
		remaining := slices.DeleteFunc(slices.Clone(c.victims), func(v *victim) bool { return len(slices.Collect(v.live())) == 0 })
		victims := wire.Each(s.Codec, remaining, func(v *victim) { s.codeVictim(v, c) })
		if !s.Loaded() || !s.reclaiming() || !s.Require(len(berths) == 1 || len(berths) > 1 && c.job.gang != "", "a claim has the wrong size") {
			return
		}
		c.berths, c.victims = berths, victims
		s.a.fileClaim(c)
		s.a.promise(c, 1)
		s.a.timers.claims.Set(&c.timer, c, end, c.seq)
	})
}

func (s *archive) codeBerth(b *berth, c *claim) {
	id := b.request.id()
	wire.Text(s.Codec, &id)
	s.agents.Ref(s.Codec, &b.agent)
	s.codeBundle(&b.need)
	if s.If(b.complete()) {
		b.secured = b.need
	} else if s.If(b.secured != nil) {
		s.codeBundle(&b.secured)
	}
	if !s.Loaded() {
		return
	}
	b.claim, b.request = c, c.job.client.framework.requests[id]
	s.Require(b.request != nil && b.request.job == c.job && b.agent.Total.Scalars.Covers(b.need.Scalars), "a claim is for nobody")
	if b.secured != nil && s.reclaiming() && s.Require(b.need.Contains(&b.secured.Space), "a claim has too much") && s.checkFree(b.agent, b.secured) {
		b.agent.SetAside(b.secured)
		s.a.moved(b.agent)
	}
}

func (s *archive) codeVictim(v *victim, c *claim) {
	s.Bool(&v.awaited, &v.volunteered)
	wire.Text(s.Codec, &v.cause)
	tasks := slices.Collect(v.live())
	wire.Slice(s.Codec, &tasks, func(ref **task) {
		s.codeTaskRef(ref)
		if t := *ref; s.Loaded() && s.Require(t.victim == nil && t.binding == nil && t.client == tasks[0].client, "a victim is out of place") && s.reclaiming() {
			t.victim = v
		}
	})
	if s.Loaded() && s.Require(len(tasks) > 0, "a victim has no tasks") {
		v.client, v.tasks, v.claim, v.deadline = tasks[0].client, tasks, c, never
	}
}

func (s *archive) codeNotices() {
	var last uint64
	wire.Each(s.Codec, sortedValues(s.a.notices), func(n *notice) {
		next := n.timer.At()
		wire.Int(s.Codec, &n.id.epoch)
		s.codeSeq(&n.id.seq, &last)
		wire.Int(s.Codec, &n.revision)
		s.frameworks.Ref(s.Codec, &n.framework)
		wire.Text(s.Codec, &n.cause)
		s.quantities.Code(s.Codec, &n.amounts)
		wire.Int(s.Codec, &next)
		if s.Bool(&n.strict); n.strict && s.If(n.agent != nil) {
			s.agents.Ref(s.Codec, &n.agent)
		} else if !n.strict && s.If(n.claim != nil) {
			s.claims.Ref(s.Codec, &n.claim)
		}
		wire.Each(s.Codec, collect(&n.warnings), func(w *warning) { s.codeWarning(w, n) })
		if s.Loaded() && s.Require(n.warnings.Len() > 0 && (n.agent == nil || n.agent.upkeep != nil), "a notice is about nothing") {
			s.fileNotice(n)
			s.a.timers.notices.Set(&n.timer, n, next, n.id.seq)
		}
	})
}

func (s *archive) codeWarning(w *warning, n *notice) {
	s.codeTaskRef(&w.task)
	wire.Int(s.Codec, &w.deadline)
	if t := w.task; s.Loaded() && s.Require(*t.warningIn(n) == nil && t.binding == nil && t.client.framework == n.framework, "a task is warned amiss") {
		w.notice, *t.warningIn(n) = n, w
		n.warnings.Push(&w.link, w)
		t.noteLeaving()
	}
}

func (s *archive) fileNotice(n *notice) {
	s.a.fileNotice(n)
	if n.agent != nil {
		n.agent.upkeep.notices = append(n.agent.upkeep.notices, n)
	}
	if !s.reclaiming() {
		n.claim = nil
	}
	if n.claim != nil {
		n.claim.notices = append(n.claim.notices, n)
	}
	for w := range n.warnings.All() {
		s.a.orphan(w.task) // the next round spares it only if no claim has it
	}
}
