package allocator

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/internal/wire"
)

func (s *archive) codeJobs() {
	var jobs []*cluster.Job
	for _, f := range s.a.state.Frameworks {
		for _, r := range f.Requests {
			if r.Job != nil && r.Job.Members[0] == r {
				jobs = append(jobs, r.Job)
			}
		}
	}
	slices.SortFunc(jobs, func(x, y *cluster.Job) int { return cmp.Compare(x.Seq, y.Seq) })
	var last uint64
	wire.Each(s.Codec, jobs, func(j *cluster.Job) {
		s.clients.Ref(s.Codec, &j.Client)
		wire.Text(s.Codec, &j.Gang)
		s.codeSeq(&j.Seq, &last)
		wire.Int(s.Codec, &j.Since)
		wire.Int(s.Codec, &j.Declared)
		s.codeAttempts(j)
		s.codeBackoff(&j.Backoff)
		s.codeBackoff(&j.ClaimBackoff)
		if s.Loaded() && s.Require(j.Client.Subscribed && j.Client.Gangs[j.Gang] == nil, "a job is out of place") {
			j.Client.FileGang(j)
		}
		s.jobs.Add(s.Codec, j)
		s.codeMembers(j)
	})
}

func (s *archive) codeMembers(j *cluster.Job) {
	var size gangSize
	members := wire.Each(s.Codec, j.Members, func(r *cluster.Request) {
		s.codeRequestSpec(&r.Spec)
		s.codeTolerations(&r.Tolerations)
		wire.Int(s.Codec, &r.Finished)
		wire.Int(s.Codec, &r.Hints.Duration)
		if s.Time(&r.Hints.Deadline); s.Loaded() {
			s.fileRequest(r, j, &size)
		}
	})
	if s.Require(len(members) == 1 || len(members) > 1 && j.Gang != "", "a job has the wrong number of requests") && s.Reading() {
		j.Members = members
	}
}

func (s *archive) fileRequest(r *cluster.Request, j *cluster.Job, size *gangSize) {
	a, f := s.a, j.Client.Framework
	r.Spec.Role, r.Hints.Gang, r.Framework, r.Client, r.Job = j.Client.Role, j.Gang, f, j.Client, j
	s.Fail(cmp.Or(checkID("request", r.Spec.ID), new(requestOut(&r.Spec)).validate(r.Spec.Role), a.state.AdmitResources(r.Spec.Resources)))
	if !s.Require(f.Requests[r.Spec.ID] == nil && r.Finished >= 0 && r.Hints.Duration >= 0, "a request is repeated or out of range") {
		return
	}
	f.Requests[r.Spec.ID] = r
	a.queue.AddShape(r)
	a.state.TouchJob(j)
	if a.state.Recount(r); j.Gang != "" {
		s.Fail(size.add(r.Shape.Bundle, r.Spec.Count))
	}
}

func (s *archive) codeHolding(h *cluster.Holding) {
	id := h.Request.ID()
	s.agents.Ref(s.Codec, &h.Agent)
	s.clients.Ref(s.Codec, &h.Client)
	s.codeBundle(&h.Bundle)
	wire.Text(s.Codec, &id)
	wire.Int(s.Codec, &h.Won.Claim)
	wire.Int(s.Codec, &h.Won.Coverage)
	if wire.Int(s.Codec, &h.Due); s.version >= 2 {
		wire.Int(s.Codec, &h.Guessed)
	}
	if s.Loaded() {
		s.checkHeldDevices(h)
	}
	if s.Loaded() && id != "" {
		h.Request = h.Client.Framework.Request(id)
	}
}

func (s *archive) codeTasks() {
	var last uint64
	wire.Each(s.Codec, slices.SortedFunc(maps.Values(s.a.state.Tasks), cluster.ByTaskSeq), func(t *cluster.Task) {
		wire.Text(s.Codec, (*string)(&t.ID), (*string)(&t.Killed))
		s.codeSeq(&t.Seq, &last)
		s.codeHolding(&t.Holding)
		wire.Int(s.Codec, &t.Priority)
		s.Bool(&t.Protected)
		s.attributes.Code(s.Codec, &t.Labels)
		s.codeTolerations(&t.Tolerations)
		wire.Int(s.Codec, &t.Duration, &t.Save, &t.Restore)
		if wire.Int(s.Codec, &t.Started, &t.Checkpoint); s.Loaded() {
			s.fileTask(t)
		}
		if s.If(t.Group != nil) {
			s.codeGroup(t)
		}
	})
}

func (s *archive) fileTask(t *cluster.Task) {
	a, ag := s.a, t.Agent
	s.Fail(checkID("task", t.ID))
	if !ag.Free.Contains(&t.Bundle.Space) {
		used, err := addApart(a.state.Ledger.Taken(&ag.Agent), t.Bundle.Resources)
		s.Fail(err)
		s.Require(a.state.Ledger.Overdrawn.Overflows(a.state.Ledger.Bundle(used).Scalars, 1) < 0, "tasks use too much")
	}
	if !s.Require(a.state.Tasks[t.ID] == nil && min(t.Duration, t.Save, t.Restore) >= 0, "a task is repeated or out of range") {
		return
	}
	due := t.Due
	t.Due = timers.Never
	a.state.Ledger.Impose(&ag.Agent, &t.Client.Account, t.Bundle)
	a.state.FileTask(t)
	a.state.SetDue(t, due)
	t.NoteLeaving()
}

func (s *archive) codeGroup(t *cluster.Task) {
	g := cmp.Or(t.Group, new(cluster.Group))
	strays := g.Link.Linked()
	wire.Text(s.Codec, &g.Name)
	if s.Bool(&g.Broken, &strays); !s.Loaded() {
		return
	}
	filed := t.Client.GroupNamed(g.Name)
	if filed.Tasks.Len() == 0 {
		filed.Broken = g.Broken
	}
	s.a.state.JoinGroup(t, filed)
	s.a.state.BrokenGroups.Keep(&filed.Link, filed, strays && filed.Broken)
}

func (s *archive) codeTaskRef(t **cluster.Task) {
	var id TaskID
	if *t != nil {
		id = TaskID((*t).ID)
	}
	if wire.Text(s.Codec, &id); s.Reading() {
		*t = s.a.state.Tasks[cluster.TaskID(id)]
		s.Require(*t != nil, "a task is missing")
	}
}

func (s *archive) codeOffers() {
	a, offers := s.a, slices.Collect(s.a.state.Offers.NewestFirst())
	slices.Reverse(offers)
	var last cluster.Offer
	wire.Each(s.Codec, offers, func(o *cluster.Offer) {
		s.codeSerial(&o.ID)
		s.codeHolding(&o.Holding)
		wire.Int(s.Codec, &o.Expires)
		if wire.Int(s.Codec, &o.GangSize); !s.Loaded() || !s.checkOffer(o, &last) {
			return
		}
		// Offers must expire in order, also when the lease has been made shorter.
		o.Expires = min(o.Expires, a.state.Now.Add(a.state.Settings.Lease))
		last.ID, last.Expires = o.ID, o.Expires
		a.state.Ledger.Charge(&o.Agent.Agent, &o.Client.Account, o.Bundle)
		a.state.Offers.Insert(o)
		a.state.LinkOffer(o)
		if r := o.Request; r != nil {
			a.state.TryNeighbor(o.Agent, r, r.Spec.Labels, 1)
		}
	})
}

func (s *archive) checkOffer(o, last *cluster.Offer) bool {
	belongs := o.GangSize == 0
	if r := o.Request; r != nil {
		belongs = r.Client == o.Client && (o.GangSize > 0 && r.Job.Gang != "" || o.GangSize == 0 && (r.Job.Gang == "" || r.Spec.Min > 0))
	}
	return s.Require(o.ID.Seq > last.ID.Seq && o.ID.Seq <= s.a.state.Offers.Seq && o.Expires >= last.Expires, "offers are out of order") &&
		s.Require(belongs && o.Client.Subscribed, "an offer is for nobody") && s.checkFree(o.Agent, o.Bundle)
}

func (s *archive) checkFree(ag *cluster.Agent, b *ledger.Bundle) bool {
	return s.Require(!ag.Overcommitted() && ag.Free.Contains(&b.Space), "resources are booked twice")
}

func (s *archive) codeBindings() {
	wire.Each(s.Codec, cluster.Collect(&s.a.state.Bindings), func(b *cluster.Binding) {
		s.frameworks.Ref(s.Codec, &b.Framework)
		s.Bool(&b.Permitted)
		wire.Slice(s.Codec, &b.Tasks, func(t **cluster.Task) {
			if s.codeTaskRef(t); s.Loaded() && s.Require((*t).Binding == nil && (*t).Client.Framework == b.Framework, "a task is starting twice") {
				(*t).Binding = b
			}
		})
		wire.Slice(s.Codec, &b.Conversions, s.codeConversion)
		waits := wire.Each(s.Codec, b.Waits, func(w *cluster.Wait) {
			deadline := w.Timer.At()
			s.codeSerial(&w.ID)
			wire.Text(s.Codec, &w.Hook)
			if wire.Int(s.Codec, &deadline); s.Loaded() && s.Require(s.a.state.Waits[w.ID.Seq] == nil && w.ID.Seq <= s.seq, "a wait is repeated") {
				w.Binding = b
				s.a.await(w, deadline)
			}
		})
		if s.Loaded() && s.Require(len(waits) > 0 && len(b.Tasks) > 0, "an accept waits for nothing") {
			s.a.state.Bindings.Push(&b.Link, b)
		}
	})
}

func (s *archive) codeConversion(c *cluster.Conversion) {
	from := s.a.state.Ledger.Bundle(c.From)
	s.agents.Ref(s.Codec, &c.Agent)
	s.codeBundle(&from)
	s.resources.Code(s.Codec, &c.To)
	if s.codeBundle(&c.Kept); s.Loaded() && s.checkFree(c.Agent, c.Kept) &&
		s.Require(from.Resources.Quantities().Equal(c.To.Quantities()), "an operation changes amounts") {
		c.From = from.Resources
		c.Agent.SetAside(c.Kept)
	}
}
