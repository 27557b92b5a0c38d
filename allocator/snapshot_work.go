package allocator

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/wire"
)

func (s *archive) codeJobs() {
	var jobs []*job
	for _, f := range s.a.frameworks {
		for _, r := range f.requests {
			if r.job != nil && r.job.members[0] == r {
				jobs = append(jobs, r.job)
			}
		}
	}
	slices.SortFunc(jobs, func(x, y *job) int { return cmp.Compare(x.seq, y.seq) })
	var last uint64
	wire.Each(s.Codec, jobs, func(j *job) {
		s.clients.Ref(s.Codec, &j.client)
		wire.Text(s.Codec, &j.gang)
		s.codeSeq(&j.seq, &last)
		wire.Int(s.Codec, &j.since)
		wire.Int(s.Codec, &j.declared)
		wire.Int(s.Codec, &j.expiredHolds)
		s.codeBackoff(&j.backoff)
		s.codeBackoff(&j.claimBackoff)
		if s.Loaded() && s.Require(j.client.subscribed && j.client.gangs[j.gang] == nil && j.expiredHolds >= 0, "a job is out of place") {
			j.client.fileGang(j)
		}
		s.jobs.Add(s.Codec, j)
		s.codeMembers(j)
	})
}

func (s *archive) codeMembers(j *job) {
	var size gangSize
	members := wire.Each(s.Codec, j.members, func(r *request) {
		s.codeRequestSpec(&r.spec)
		s.codeTolerations(&r.tolerations)
		wire.Int(s.Codec, &r.finished)
		wire.Int(s.Codec, &r.hints.duration)
		if s.Time(&r.hints.deadline); s.Loaded() {
			s.fileRequest(r, j, &size)
		}
	})
	if s.Require(len(members) == 1 || len(members) > 1 && j.gang != "", "a job has the wrong number of requests") && s.Reading() {
		j.members = members
	}
}

func (s *archive) fileRequest(r *request, j *job, size *gangSize) {
	a, f := s.a, j.client.framework
	r.spec.Role, r.hints.gang, r.framework, r.client, r.job = j.client.role, j.gang, f, j.client, j
	s.Fail(cmp.Or(checkID("request", r.spec.ID), r.spec.validate(), a.admit(r.spec.Resources)))
	if !s.Require(f.requests[r.spec.ID] == nil && r.finished >= 0 && r.hints.duration >= 0, "a request is repeated or out of range") {
		return
	}
	f.requests[r.spec.ID] = r
	a.enshape(r)
	a.touchJob(j)
	if a.recount(r); j.gang != "" {
		s.Fail(size.add(r.shape.bundle, r.spec.Count))
	}
}

func (s *archive) codeHolding(h *holding) {
	id := h.request.id()
	s.agents.Ref(s.Codec, &h.agent)
	s.clients.Ref(s.Codec, &h.client)
	s.codeBundle(&h.bundle)
	wire.Text(s.Codec, &id)
	wire.Int(s.Codec, &h.won.claim)
	wire.Int(s.Codec, &h.won.coverage)
	if wire.Int(s.Codec, &h.due); s.Loaded() && id != "" {
		h.request = h.client.framework.request(id)
	}
}

func (s *archive) codeTasks() {
	var last uint64
	wire.Each(s.Codec, slices.SortedFunc(maps.Values(s.a.tasks), byTaskSeq), func(t *task) {
		wire.Text(s.Codec, (*string)(&t.id), (*string)(&t.killed))
		s.codeSeq(&t.seq, &last)
		s.codeHolding(&t.holding)
		wire.Int(s.Codec, &t.priority)
		s.Bool(&t.protected)
		s.attributes.Code(s.Codec, &t.labels)
		s.codeTolerations(&t.tolerations)
		wire.Int(s.Codec, &t.duration, &t.save, &t.restore)
		if wire.Int(s.Codec, &t.started, &t.checkpoint); s.Loaded() {
			s.fileTask(t)
		}
		if s.If(t.group != nil) {
			s.codeGroup(t)
		}
	})
}

func (s *archive) fileTask(t *task) {
	a, ag := s.a, t.agent
	s.Fail(checkID("task", t.id))
	if !ag.Free.Contains(&t.bundle.Space) {
		used, err := addApart(a.ledger.Taken(&ag.Agent), t.bundle.Resources)
		s.Fail(err)
		s.Require(a.ledger.Overdrawn.Overflows(a.ledger.Bundle(used).Scalars, 1) < 0, "tasks use too much")
	}
	if !s.Require(a.tasks[t.id] == nil && min(t.duration, t.save, t.restore) >= 0, "a task is repeated or out of range") {
		return
	}
	due := t.due
	t.due = never
	a.ledger.Impose(&ag.Agent, &t.client.Account, t.bundle)
	a.enlist(t)
	a.setDue(t, due)
	t.noteLeaving()
}

func (s *archive) codeGroup(t *task) {
	g := cmp.Or(t.group, new(group))
	strays := g.link.Linked()
	wire.Text(s.Codec, &g.name)
	if s.Bool(&g.broken, &strays); !s.Loaded() {
		return
	}
	filed := t.client.group(g.name)
	if filed.tasks.Len() == 0 {
		filed.broken = g.broken
	}
	s.a.joinGroup(t, filed)
	s.a.broken.Keep(&filed.link, filed, strays && filed.broken)
}

func (s *archive) codeTaskRef(t **task) {
	var id TaskID
	if *t != nil {
		id = (*t).id
	}
	if wire.Text(s.Codec, &id); s.Reading() {
		*t = s.a.tasks[id]
		s.Require(*t != nil, "a task is missing")
	}
}

func (s *archive) codeOffers() {
	a, offers := s.a, slices.Collect(s.a.offers.newestFirst())
	slices.Reverse(offers)
	var last offer
	wire.Each(s.Codec, offers, func(o *offer) {
		s.codeSerial(&o.id)
		s.codeHolding(&o.holding)
		wire.Int(s.Codec, &o.expires)
		if wire.Int(s.Codec, &o.gangSize); !s.Loaded() || !s.checkOffer(o, &last) {
			return
		}
		// Offers must expire in order, also when the lease has been made shorter.
		o.expires = min(o.expires, a.now.Add(a.settings.lease))
		last.id, last.expires = o.id, o.expires
		a.ledger.Charge(&o.agent.Agent, &o.client.Account, o.bundle)
		a.offers.insert(o)
		a.link(o)
		if r := o.request; r != nil {
			a.dwell(o.agent, r, r.spec.Labels, 1)
		}
	})
}

func (s *archive) checkOffer(o, last *offer) bool {
	belongs := o.gangSize == 0
	if r := o.request; r != nil {
		belongs = r.client == o.client && (o.gangSize > 0) == (r.job.gang != "") && o.gangSize >= 0
	}
	return s.Require(o.id.seq > last.id.seq && o.id.seq <= s.a.offers.seq && o.expires >= last.expires, "offers are out of order") &&
		s.Require(belongs && o.client.subscribed, "an offer is for nobody") && s.checkFree(o.agent, o.bundle)
}

func (s *archive) checkFree(ag *agent, b *bundle) bool {
	return s.Require(!ag.Overcommitted() && ag.Free.Contains(&b.Space), "resources are booked twice")
}

func (s *archive) codeBindings() {
	wire.Each(s.Codec, collect(&s.a.bindings), func(b *binding) {
		s.frameworks.Ref(s.Codec, &b.framework)
		s.Bool(&b.permitted)
		wire.Slice(s.Codec, &b.tasks, func(t **task) {
			if s.codeTaskRef(t); s.Loaded() && s.Require((*t).binding == nil && (*t).client.framework == b.framework, "a task is starting twice") {
				(*t).binding = b
			}
		})
		wire.Slice(s.Codec, &b.conversions, s.codeConversion)
		waits := wire.Each(s.Codec, b.waits, func(w *wait) {
			deadline := w.timer.At()
			s.codeSerial(&w.id)
			wire.Text(s.Codec, &w.hook)
			if wire.Int(s.Codec, &deadline); s.Loaded() && s.Require(s.a.waits[w.id.seq] == nil && w.id.seq <= s.seq, "a wait is repeated") {
				w.binding = b
				s.a.await(w, deadline)
			}
		})
		if s.Loaded() && s.Require(len(waits) > 0 && len(b.tasks) > 0, "an accept waits for nothing") {
			s.a.bindings.Push(&b.link, b)
		}
	})
}

func (s *archive) codeConversion(c *conversion) {
	from := s.a.ledger.Bundle(c.from)
	s.agents.Ref(s.Codec, &c.agent)
	s.codeBundle(&from)
	s.resources.Code(s.Codec, &c.to)
	if s.codeBundle(&c.kept); s.Loaded() && s.checkFree(c.agent, c.kept) &&
		s.Require(from.Resources.Quantities().Equal(c.to.Quantities()), "an operation changes amounts") {
		c.from = from.Resources
		c.agent.SetAside(c.kept)
	}
}
