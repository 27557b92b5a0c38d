package allocator

import (
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/internal/wire"
	"github.com/tender/tender/roles"
)

// codeRecords codes what holds remember of roles. Version 1 had the time of each
// role's last hold, which the order no longer goes by.
func (s *archive) codeRecords() {
	if s.version < 2 {
		var turns map[roles.Path]timers.Time
		codeMap(s, &turns, s.codeTick)
		return
	}
	codeMap(s, &s.a.state.Demand.Records, func(r *cluster.RoleRecord) {
		wire.Int(s.Codec, &r.Holds)
		wire.Slice(s.Codec, &r.Runs, func(run *time.Duration) {
			wire.Int(s.Codec, run)
			s.Require(*run > 0, "a run is out of range")
		})
		s.Require(len(r.Runs) <= cluster.MaxRuns, "a role has too many runs")
	})
	for i := range s.a.state.Demand.Sweeps {
		sweep := &s.a.state.Demand.Sweeps[i]
		wire.Int(s.Codec, &sweep.Number)
		s.Bool(&sweep.Again)
		wire.Int(s.Codec, &sweep.Debt)
		s.Require(sweep.Debt >= 0 && sweep.Debt < 1<<40, "a sweep is out of range")
	}
}

// codeAttempts codes what holds and reclaim remember of a job.
func (s *archive) codeAttempts(j *cluster.Job) {
	wire.Int(s.Codec, &j.Turn.Expired)
	if s.version < 2 {
		j.Turn.Since = j.Since
	} else {
		wire.Int(s.Codec, &j.Turn.Since, &j.Turn.Stayed, &j.Reclaim.Affordable)
		wire.Int(s.Codec, &j.Turn.Before, &j.Reclaim.Sweep)
	}
	s.Require(j.Turn.Expired >= 0, "a job is out of range")
}

func (s *archive) codeHolds() {
	wire.Each(s.Codec, s.a.state.Holds, func(h *cluster.Hold) {
		s.jobs.Ref(s.Codec, &h.Job)
		wire.Int(s.Codec, &h.Coverage)
		wire.Int(s.Codec, &h.Until, &h.Grown)
		wire.Int(s.Codec, &h.Peak)
		if s.Bool(&h.Yielding); s.version >= 2 {
			wire.Int(s.Codec, &h.Recheck)
		} else {
			h.Recheck = timers.Never
		}
		spaces := wire.Each(s.Codec, h.Spaces, func(held *cluster.HeldSpace) {
			s.agents.Ref(s.Codec, &held.Agent)
			s.codeSpace(&held.Kept)
			s.codeSpace(&held.Need)
		})
		if s.Loaded() && s.Require(h.Job.Hold == nil, "a job has two holds") {
			s.a.state.FileHold(h)
			h.Attach(spaces)
		}
	})
}

// reclaiming reports whether claims can go on under the config of a restore.
// If not they are dropped, and their notices withdrawn.
func (s *archive) reclaiming() bool {
	return s.a.state.Settings.Reclaim.Enabled && !s.a.state.Settings.Reclaim.ObserveOnly
}

func (s *archive) codeClaims() {
	var last uint64
	wire.Each(s.Codec, cluster.Collect(&s.a.state.Claims.All), func(c *cluster.Claim) {
		end := c.Timer.At()
		s.codeSeq(&c.Seq, &last)
		s.jobs.Ref(s.Codec, &c.Job)
		wire.Int(s.Codec, &c.Coverage)
		wire.Text(s.Codec, &c.Cause)
		wire.Int(s.Codec, &end)
		s.claims.Add(s.Codec, c)
		spots := wire.Each(s.Codec, c.Spots, func(b *cluster.ClaimedSpot) { s.codeClaimedSpot(b, c) })
		victims := wire.Each(s.Codec, c.Victims, func(v *cluster.Victim) { s.codeVictim(v, c) })
		if !s.Loaded() || !s.reclaiming() || !s.Require(len(spots) == 1 || len(spots) > 1 && c.Job.Gang != "", "a claim has the wrong size") {
			return
		}
		c.Spots, c.Victims = spots, victims
		s.a.state.FileClaim(c)
		s.a.state.EnterClaim(c, 1)
		s.a.state.Timers.Claims.Set(&c.Timer, c, end, c.Seq)
	})
}

func (s *archive) codeClaimedSpot(b *cluster.ClaimedSpot, c *cluster.Claim) {
	id := b.Request.ID()
	wire.Text(s.Codec, &id)
	s.agents.Ref(s.Codec, &b.Agent)
	s.codeBundle(&b.Need)
	if s.If(b.Complete()) {
		b.Secured = b.Need
	} else if s.If(b.Secured != nil) {
		s.codeBundle(&b.Secured)
	}
	if !s.Loaded() {
		return
	}
	b.Claim, b.Request = c, c.Job.Client.Framework.Requests[id]
	s.Require(b.Request != nil && b.Request.Job == c.Job && b.Agent.Total.Scalars.Covers(b.Need.Scalars), "a claim is for nobody")
	if b.Secured != nil && s.reclaiming() && s.Require(b.Need.Contains(&b.Secured.Space), "a claim has too much") && s.checkFree(b.Agent, b.Secured) {
		b.Agent.SetAside(b.Secured)
		s.a.state.Moved(b.Agent)
	}
}

// codeVictim codes one that has gone too, with no tasks, since a claim that has cost work is not given up lightly.
func (s *archive) codeVictim(v *cluster.Victim, c *cluster.Claim) {
	s.Bool(&v.Awaited, &v.Volunteered)
	wire.Text(s.Codec, &v.Cause)
	tasks := slices.Collect(v.Live())
	wire.Slice(s.Codec, &tasks, func(ref **cluster.Task) {
		s.codeTaskRef(ref)
		if t := *ref; s.Loaded() && s.Require(t.Victim == nil && t.Binding == nil && t.Client == tasks[0].Client, "a victim is out of place") && s.reclaiming() {
			t.Victim = v
		}
	})
	if !s.Loaded() {
		return
	}
	v.Tasks, v.Claim, v.Deadline = tasks, c, timers.Never
	if len(tasks) > 0 {
		v.Client = tasks[0].Client
	}
}

func (s *archive) codeNotices() {
	var last uint64
	wire.Each(s.Codec, cluster.SortedValues(s.a.state.Notices), func(n *cluster.Notice) {
		next := n.Timer.At()
		wire.Int(s.Codec, &n.ID.Epoch)
		s.codeSeq(&n.ID.Seq, &last)
		wire.Int(s.Codec, &n.Revision)
		s.frameworks.Ref(s.Codec, &n.Framework)
		wire.Text(s.Codec, &n.Cause)
		s.quantities.Code(s.Codec, &n.Amounts)
		wire.Int(s.Codec, &next)
		if s.Bool(&n.Strict); n.Strict && s.If(n.Agent != nil) {
			s.agents.Ref(s.Codec, &n.Agent)
		} else if !n.Strict && s.If(n.Claim != nil) {
			s.claims.Ref(s.Codec, &n.Claim)
		}
		wire.Each(s.Codec, cluster.Collect(&n.Warnings), func(w *cluster.Warning) { s.codeWarning(w, n) })
		if s.Loaded() && s.Require(n.Warnings.Len() > 0 && (n.Agent == nil || n.Agent.Restrictions != nil), "a notice is about nothing") {
			s.fileNotice(n)
			s.a.state.Timers.Notices.Set(&n.Timer, n, next, n.ID.Seq)
		}
	})
}

func (s *archive) codeWarning(w *cluster.Warning, n *cluster.Notice) {
	s.codeTaskRef(&w.Task)
	wire.Int(s.Codec, &w.Deadline)
	if t := w.Task; s.Loaded() && s.Require(*t.WarningIn(n) == nil && t.Binding == nil && t.Client.Framework == n.Framework, "a task is warned amiss") {
		w.Notice, *t.WarningIn(n) = n, w
		n.Warnings.Push(&w.Link, w)
		t.NoteLeaving()
	}
}

func (s *archive) fileNotice(n *cluster.Notice) {
	s.a.state.FileNotice(n)
	if n.Agent != nil {
		n.Agent.Restrictions.Notices = append(n.Agent.Restrictions.Notices, n)
	}
	if !s.reclaiming() {
		n.Claim = nil
	}
	if n.Claim != nil {
		n.Claim.Notices = append(n.Claim.Notices, n)
	}
	for w := range n.Warnings.All() {
		s.a.state.LetGoOfNotice(w.Task) // the next round spares it only if no claim has it
	}
}
