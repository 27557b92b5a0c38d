package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/refusals"
	"github.com/tender/tender/allocator/internal/wire"
	"github.com/tender/tender/resources"
)

func (s *archive) codeAgents() {
	var last uint64
	wire.Each(s.Codec, collect(&s.a.fleet), func(ag *agent) {
		total := ag.Total
		wire.Text(s.Codec, &ag.ID)
		s.codeSeq(&ag.seq, &last)
		s.codeBundle(&total)
		s.attributes.Code(s.Codec, &ag.Attributes)
		s.Bool(&ag.active)
		wire.Int(s.Codec, &ag.spurned)
		if s.Loaded() {
			s.fileAgent(ag, total)
		}
		if s.Err() == nil {
			s.agents.Add(s.Codec, ag)
			wire.Int(s.Codec, &ag.zone.Last)
			s.codeUpkeep(ag)
		}
	})
}

func (s *archive) fileAgent(ag *agent, total *bundle) {
	_, overflows := s.a.ledger.Overflows(total, nil)
	if s.Fail(checkID("agent", ag.ID)); s.Require(s.a.agents[ag.ID] == nil && !overflows, "an agent is repeated or too large") {
		s.a.fileAgent(ag, total)
	}
}

func (s *archive) codeUpkeep(ag *agent) {
	if !s.If(ag.upkeep != nil) {
		return
	}
	a, u := s.a, ag.maintained()
	wire.Slice(s.Codec, &u.taints, func(t *taint) {
		wire.Text(s.Codec, &t.Key, &t.Value)
		wire.Int(s.Codec, &t.Effect)
		if wire.Int(s.Codec, &t.since); s.Reading() {
			t.text = t.String()
			s.Fail(t.Validate())
		}
	})
	s.codeWindow(&u.window)
	s.Bool(&u.admitted)
	inspectAt, throttledSince, askAt := u.timer.At(), u.ticket.At(), u.askTimer.At()
	wire.Int(s.Codec, &u.drainBy, &inspectAt, &throttledSince, &askAt)
	if s.Loaded() {
		a.countInZone(ag)
		a.timers.evictions.Set(&u.timer, ag, inspectAt, ag.seq)
		a.timers.inquiries.Set(&u.askTimer, ag, askAt, ag.seq)
		if throttledSince != never {
			a.throttle.Wait(ag.zone, &u.ticket, ag, throttledSince, ag.seq)
		}
	}
}

func (s *archive) codeFrameworks() {
	frameworks := sortedValues(s.a.frameworks)
	slices.SortFunc(frameworks, func(x, y *framework) int { return cmp.Compare(x.seq, y.seq) })
	var last uint64
	wire.Each(s.Codec, frameworks, func(f *framework) {
		spec := f.describe()
		s.codeFrameworkSpec(&spec)
		s.codeSeq(&f.seq, &last)
		s.Bool(&f.present, &f.active)
		s.codeBackoff(&f.backoff)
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

func (s *archive) fileFramework(f *framework, spec Framework) {
	s.Fail(spec.validate())
	if !s.Require(s.a.frameworks[spec.ID] == nil && (f.present || len(spec.Roles) == 0), "a framework is repeated or half there") {
		return
	}
	f.spec.ID = spec.ID
	if s.a.fileFramework(f); f.present {
		s.a.subscribe(f, spec)
	}
}

func (s *archive) codeClients(f *framework) {
	paths := sortedKeys(f.clients)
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
		wire.Int(s.Codec, &c.lastOffer)
		wire.Int(s.Codec, &c.turn)
		s.codeFilters(c)
	})
	s.Require(len(paths) == len(f.clients) && (f.present || len(paths) > 0), "a framework lacks a role")
}

func (s *archive) codeFilters(c *client) {
	wire.Each(s.Codec, slices.Collect(c.filters.All()), func(f *refusals.Filter[agent]) {
		until := f.Until()
		s.agents.Ref(s.Codec, &f.Agent)
		s.resources.Code(s.Codec, &f.Refused)
		if wire.Int(s.Codec, &until); s.Loaded() {
			s.a.refusals.Add(f.Agent, &f.Agent.filters, &c.filters, f.Refused, until)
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
				a.ledger.Now.Shares.SetGrants(n, grants)
			}
		}
	}
	codeMap(s, &a.demand.turns, func(at *tick) { wire.Int(s.Codec, at) })
	if !s.Reading() {
		return
	}
	queue := collect(&a.whole.queue)
	slices.SortFunc(queue, func(x, y *client) int { return cmp.Compare(x.turn, y.turn) })
	for _, c := range queue {
		a.whole.queue.Remove(&c.queueLink)
		a.whole.queue.Push(&c.queueLink, c)
	}
}

func (s *archive) codeInquiries() {
	for _, ag := range s.agents.All() {
		if ag.window() == nil {
			continue
		}
		wire.Each(s.Codec, sortedValues(ag.upkeep.inquiries), func(q *inquiry) {
			s.frameworks.Ref(s.Codec, &q.framework)
			s.codeSerial(&q.id)
			wire.Int(s.Codec, &q.askAt)
			s.Bool(&q.answered, &q.accepted)
			if !s.Loaded() || !s.Require(ag.upkeep.inquiries[q.framework.spec.ID] == nil && s.a.inverses[q.id.seq] == nil, "an inverse offer is repeated") {
				return
			}
			q.agent = ag
			if q.id != (serial{}) {
				s.a.inverses[q.id.seq] = q
			}
			q.file()
		})
	}
}
