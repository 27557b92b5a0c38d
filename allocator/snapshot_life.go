package allocator

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/internal/wire"
)

// codeLife codes what version 2 added about failures, reports and drains. It comes after
// the things that it is about, and goes through them in their order.
func (s *archive) codeLife() {
	st := s.a.state
	if s.Reading() {
		for _, t := range st.Tasks {
			t.SetServing(t.Binding == nil)
		}
	}
	if s.version < 2 {
		return
	}
	wire.Int(s.Codec, &s.a.counters.TasksFailed)
	wire.Int(s.Codec, &s.a.recoveringSince)
	s.Require(s.a.recoveringSince >= 0 && s.a.recoveringSince <= st.Now, "recovery begins out of range")
	for _, ag := range s.agents.All() {
		s.codeReports(ag)
	}
	s.codeReleases(&st.Releases)
	for _, j := range s.jobs.All() {
		for _, r := range j.Members {
			s.codeRetries(r)
		}
		regroupBy := j.Regrouping.At()
		if s.If(j.Regrouping.Running()) {
			s.codeTick(&regroupBy)
		}
		if s.Loaded() {
			st.Timers.Regrouping.Set(&j.Regrouping, j, regroupBy, j.Seq)
		}
	}
	for _, t := range slices.SortedFunc(maps.Values(st.Tasks), cluster.ByTaskSeq) {
		s.codeFate(t)
	}
}

func (s *archive) codeFate(t *cluster.Task) {
	if t.Doomed() {
		s.Bool(&t.Group.Abandoned)
	}
	if r := t.Request; r != nil && r.Job == nil {
		s.Bool(&r.Reported)
	}
	if m := t.Move; m != nil {
		s.Bool(&m.Ordered)
		s.codeTick(&m.By)
	}
}

func (s *archive) codeReports(ag *cluster.Agent) {
	r := &ag.Reports
	if !s.If(*r != cluster.Reports{}) {
		return
	}
	s.Time(&r.Latest)
	s.Time(&r.Edited)
	s.Bool(&r.Awaited, &r.Active)
	if s.Loaded() && r.Awaited && s.Require(!ag.Active, "an agent is in service before it has reported") {
		s.a.state.Unreported++
	}
}

func (s *archive) codeReleases(r *cluster.Releases) {
	s.Bool(&r.Partial)
	wire.Int(s.Codec, &r.Forgotten)
	last := r.Forgotten
	wire.Slice(s.Codec, &r.Latest, func(each *cluster.Release) {
		gap := each.At - last
		wire.Text(s.Codec, &each.Task)
		wire.Int(s.Codec, &gap)
		s.Require(last >= 0 && gap >= 0 && gap <= s.a.state.Now-last, "releases are out of order")
		last += gap
		each.At = last
	})
}

func (s *archive) codeRetries(r *cluster.Request) {
	spec := &r.Spec
	wire.Int(s.Codec, &spec.MinAvailable, &spec.Retry.Max)
	wire.Int(s.Codec, &spec.Retry.Backoff)
	s.Bool(&spec.Retry.Elsewhere)
	s.Require(spec.MinAvailable >= 0 && spec.Retry.Max >= 0, "a request is out of range")
	if s.If(r.Failures != nil) {
		r.Failures = cmp.Or(r.Failures, new(cluster.Failures))
		s.codeFailures(r.Failures)
	}
	if s.Loaded() {
		s.a.state.Recount(r)
	}
}

func (s *archive) codeFailures(f *cluster.Failures) {
	wire.Int(s.Codec, &f.Count, &f.Spent, &f.Repeats)
	wire.Int(s.Codec, &f.After)
	s.codeTick(&f.Resume)
	wire.Slice(s.Codec, &f.Pauses, s.codeTick)
	codeTexts(s, &f.Agents)
	inRange := min(f.Count, f.Spent, f.Repeats) >= 0 && f.Repeats <= cluster.MaxDoublings && len(f.Agents) <= cluster.MaxAvoided
	s.Require(inRange && slices.IsSorted(f.Pauses), "a request's failures are out of range")
}

func (s *archive) codeTick(at *timers.Time) { wire.Int(s.Codec, at) }

func (s *archive) codeEnded(e *Ended) {
	t := &e.Task
	wire.Text(s.Codec, (*string)(&t.ID), (*string)(&t.Framework), (*string)(&t.Role), (*string)(&t.Agent), (*string)(&t.Request),
		&t.Group, (*string)(&t.State), (*string)(&e.Outcome), (*string)(&e.Cause))
	s.resources.Code(s.Codec, &t.Resources)
	s.codeDevices(&t.Devices)
	wire.Int(s.Codec, &t.Priority)
	s.Bool(&t.Protected)
	s.attributes.Code(s.Codec, &t.Labels)
	s.codeTolerations(&t.Tolerations)
	wire.Int(s.Codec, &t.Duration)
	wire.Int(s.Codec, &t.Save, &t.Restore)
	codeMap(s, &t.Hints, func(value *string) { wire.Text(s.Codec, value) })
	s.Time(&t.Started)
	s.Time(&t.Checkpoint)
	s.Time(&e.At)
}
