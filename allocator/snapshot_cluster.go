package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/refusals"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/internal/wire"
	"github.com/tender/tender/resources"
)

func (s *archive) codeAgents() {
	var last uint64
	wire.Each(s.Codec, cluster.Collect(&s.a.state.AgentList), func(ag *cluster.Agent) {
		total := ag.Total
		wire.Text(s.Codec, &ag.ID)
		s.codeSeq(&ag.Seq, &last)
		s.codeBundle(&total)
		s.attributes.Code(s.Codec, &ag.Attributes)
		s.Bool(&ag.Active)
		wire.Int(s.Codec, &ag.Declines)
		if s.Loaded() {
			s.fileAgent(ag, total)
		}
		if s.Err() == nil {
			s.agents.Add(s.Codec, ag)
			wire.Int(s.Codec, &ag.Zone.Last)
			s.codeRestrictions(ag)
		}
	})
}

func (s *archive) fileAgent(ag *cluster.Agent, total *ledger.Bundle) {
	_, overflows := s.a.state.Ledger.Overflows(total, nil)
	s.checkAgentDevices(total)
	if s.Fail(checkID("agent", ag.ID)); s.Require(s.a.state.Agents[ag.ID] == nil && !overflows, "an agent is repeated or too large") {
		s.a.state.FileAgent(ag, total)
	}
}

func (s *archive) codeRestrictions(ag *cluster.Agent) {
	if !s.If(ag.Restrictions != nil) {
		return
	}
	a, u := s.a, ag.Restrict()
	wire.Slice(s.Codec, &u.Taints, func(t *cluster.Taint) {
		wire.Text(s.Codec, &t.Key, &t.Value)
		wire.Int(s.Codec, &t.Effect)
		if s.version >= 2 {
			s.Bool(&t.Evicts)
		}
		if wire.Int(s.Codec, &t.Since); s.Reading() {
			t.Text = t.String()
			s.Fail(t.Validate())
		}
	})
	window := windowOut(u.Window)
	s.codeWindow(&window)
	u.Window = windowIn(window)
	s.Bool(&u.Admitted)
	inspectAt, throttledSince, askAt := u.Timer.At(), u.ThrottleTicket.At(), u.AskTimer.At()
	wire.Int(s.Codec, &u.DrainBy, &inspectAt, &throttledSince, &askAt)
	if s.Loaded() {
		if s.version < 2 && len(u.Taints) > 0 {
			inspectAt = a.state.Now // to find which taints evict
		}
		a.state.CountInZone(ag)
		a.state.Timers.Evictions.Set(&u.Timer, ag, inspectAt, ag.Seq)
		a.state.Timers.InverseOffers.Set(&u.AskTimer, ag, askAt, ag.Seq)
		if throttledSince != timers.Never {
			a.state.Throttle.Wait(ag.Zone, &u.ThrottleTicket, ag, throttledSince, ag.Seq)
		}
	}
}

func (s *archive) codeFrameworks() {
	frameworks := cluster.SortedValues(s.a.state.Frameworks)
	slices.SortFunc(frameworks, func(x, y *cluster.Framework) int { return cmp.Compare(x.Seq, y.Seq) })
	var last uint64
	wire.Each(s.Codec, frameworks, func(f *cluster.Framework) {
		spec := describeFramework(f)
		s.codeFrameworkSpec(&spec)
		s.codeSeq(&f.Seq, &last)
		s.Bool(&f.Present, &f.Active)
		s.codeBackoff(&f.Backoff)
		if s.Loaded() {
			s.fileFramework(f, spec)
		}
		s.frameworks.Add(s.Codec, f)
		s.codeClients(f)
	})
	if s.Err() == nil {
		s.codeOrder()
	}
}

func (s *archive) fileFramework(f *cluster.Framework, spec Framework) {
	s.Fail(spec.validate())
	if !s.Require(s.a.state.Frameworks[cluster.FrameworkID(spec.ID)] == nil && (f.Present || len(spec.Roles) == 0), "a framework is repeated or half there") {
		return
	}
	f.Spec.ID = cluster.FrameworkID(spec.ID)
	if s.a.fileFramework(f); f.Present {
		s.a.subscribe(f, spec)
	}
}

func (s *archive) codeClients(f *cluster.Framework) {
	paths := cluster.SortedKeys(f.Clients)
	if s.Reading() {
		paths = nil
	}
	var last resources.Role
	wire.Slice(s.Codec, &paths, func(path *resources.Role) {
		wire.Text(s.Codec, path)
		if s.Fail(path.Validate()); !s.Require(*path > last, "roles are out of order") {
			return
		}
		c := s.a.client(f, *path)
		last = *path
		s.clients.Add(s.Codec, c)
		wire.Int(s.Codec, &c.LastOffer)
		wire.Int(s.Codec, &c.Turn)
		s.codeFilters(c)
	})
	s.Require(len(paths) == len(f.Clients) && (f.Present || len(paths) > 0), "a framework lacks a role")
}

func (s *archive) codeFilters(c *cluster.Client) {
	wire.Each(s.Codec, slices.Collect(c.Filters.All()), func(f *refusals.Filter[cluster.Agent]) {
		until := f.Until()
		s.agents.Ref(s.Codec, &f.Agent)
		s.resources.Code(s.Codec, &f.Refused)
		if wire.Int(s.Codec, &until); s.Loaded() {
			s.a.state.Refusals.Add(f.Agent, &f.Agent.Filters, &c.Filters, f.Refused, until)
		}
	})
}

// codeOrder codes what breaks ties between clients, once all are in the tree.
func (s *archive) codeOrder() {
	a := s.a
	for _, c := range s.clients.All() {
		for n := c.Now.Share; n.Parent != nil; n = n.Parent {
			grants := n.Grants
			if wire.Int(s.Codec, &grants); s.Reading() {
				a.state.Ledger.Now.Shares.SetGrants(n, grants)
			}
		}
	}
	s.codeRecords()
	if !s.Reading() {
		return
	}
	queue := cluster.Collect(&a.state.WholeQueue)
	slices.SortFunc(queue, func(x, y *cluster.Client) int { return cmp.Compare(x.Turn, y.Turn) })
	for _, c := range queue {
		a.state.WholeQueue.Remove(&c.QueueLink)
		a.state.WholeQueue.Push(&c.QueueLink, c)
	}
}

func (s *archive) codeInverseOffers() {
	for _, ag := range s.agents.All() {
		if ag.Window() == nil {
			continue
		}
		wire.Each(s.Codec, cluster.SortedValues(ag.Restrictions.InverseOffers), func(q *cluster.InverseOffer) {
			s.frameworks.Ref(s.Codec, &q.Framework)
			s.codeSerial(&q.ID)
			wire.Int(s.Codec, &q.AskAt)
			s.Bool(&q.Answered, &q.Accepted)
			if !s.Loaded() || !s.Require(ag.Restrictions.InverseOffers[q.Framework.Spec.ID] == nil && s.a.state.InverseOffers[q.ID.Seq] == nil, "an inverse offer is repeated") {
				return
			}
			q.Agent = ag
			if q.ID != (cluster.Serial{}) {
				s.a.state.InverseOffers[q.ID.Seq] = q
			}
			q.File()
		})
	}
}
