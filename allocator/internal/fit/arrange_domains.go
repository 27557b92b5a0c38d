package fit

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/vec"
)

// A tie is a rule that will bind some members to one domain, which is yet to be picked.
type tie struct {
	attribute string
	members   []*cluster.Request
	// preferred says that its members may span domains, if they must.
	preferred bool
	// optional says that one domain is only the first way to try: several leaders may
	// each have their followers.
	optional bool
}

// tiesOf returns the ties among some parts, in the order of their rules.
func (s *search) tiesOf(parts []part) (ties []tie) {
	shared := map[string]bool{}
	for _, p := range parts {
		for i := range p.request.Neighbors {
			n := &p.request.Neighbors[i]
			if n.Rule != placement.Same && n.Rule != placement.With || !n.Count.IsEmpty() || shared[n.Name] {
				continue
			}
			shared[n.Name] = n.Gang || n.Rule == placement.With
			if t, tasks := s.tieOf(n, p.request, parts); tasks > 1 {
				ties = append(ties, t)
			}
		}
	}
	return ties
}

// tieOf returns the tie that a member's rule makes, and how many waiting tasks it binds.
func (s *search) tieOf(n *cluster.Neighbor, owner *cluster.Request, parts []part) (t tie, tasks int) {
	t = tie{attribute: n.Attribute, preferred: !s.fd.Binds(n, s.who), optional: n.Rule == placement.With && !n.Founder}
	led := false
	for _, p := range parts {
		r := p.request
		leads := n.Draws(r.Spec.Labels)
		sameRule := slices.ContainsFunc(r.Neighbors, func(m cluster.Neighbor) bool { return m.Count == n.Count && m.Rule == n.Rule })
		if r == owner || leads || sameRule {
			t.members = append(t.members, r)
			tasks += r.Waiting
		}
		led = led || leads
	}
	if n.Rule == placement.With && !led {
		return tie{}, 0
	}
	t.optional = t.optional || n.Rule == placement.With && len(t.members) > 1
	return t, tasks
}

// A domain is the parts that a tie binds, confined to the agents of one domain.
type domain struct {
	parts []part
	extent
	oldest uint64 // the seq of its oldest agent
	cost   Cost
}

// An extent is how much room some parts have on their agents, at most.
type extent struct {
	// slots is how many tasks, averaged over the members.
	slots int
	// enough says that it may hold the tasks that are wanted now, and ample all that wait.
	enough, ample bool
}

// maxRetries bounds the domains that are tried after the tied members were found
// to fit them, but the rest of the gang then did not.
const maxRetries = 16

// solve places some parts, picking a domain for each tie.
func (s *search) solve(parts []part, ties []tie) bool {
	if len(ties) == 0 {
		return s.fillAll(parts)
	}
	t, inner := ties[0], ties[1:]
	all := s.domainsOf(t, parts)
	fitting := slices.DeleteFunc(slices.Clone(all), func(d *domain) bool { return !d.enough })
	slices.SortFunc(fitting, byTightness)
	for retries := maxRetries; len(fitting) > 0; {
		priced, rest, placed := s.price(fitting, inner, len(parts))
		if placed {
			return true
		}
		fitting = rest
		for _, d := range priced {
			if s.solve(confine(parts, d.parts), inner) {
				return true
			}
			retries--
			if retries == 0 {
				s.gaveUp, fitting = true, nil
				break
			}
		}
	}
	bound := slices.ContainsFunc(parts, func(p part) bool { return slices.Contains(t.members, p.request) })
	if t.preferred && s.span(parts, all, inner) {
		return true
	}
	return (t.preferred || t.optional || !bound) && s.solve(parts, inner)
}

// byTightness puts first the tightest domain that has room for all that waits, and after those the roomiest.
func byTightness(x, y *domain) int {
	tighter := cmp.Compare(x.slots, y.slots)
	if !x.ample {
		tighter = -tighter
	}
	return cmp.Or(cluster.CompareBools(y.ample, x.ample), tighter, cmp.Compare(x.oldest, y.oldest))
}

// price tries the tied members in each domain, until one costs nothing. It returns
// those that they fit, best first, and those that it has not tried. If they are all the
// parts, and the first that they fit costs nothing, it leaves them placed there instead.
func (s *search) price(domains []*domain, inner []tie, parts int) (priced, rest []*domain, placed bool) {
	if len(domains) == 1 {
		return domains, nil, false
	}
	start := len(s.taken)
	for len(domains) > 0 {
		d := domains[0]
		domains = domains[1:]
		fits := s.solve(d.parts, inner)
		d.cost = s.costFrom(start)
		free := fits && d.cost == Cost{}
		if free && len(priced) == 0 && len(d.parts) == parts {
			return nil, nil, true
		}
		s.backTo(start)
		if fits {
			priced = append(priced, d)
		}
		if free {
			break
		}
	}
	slices.SortStableFunc(priced, func(x, y *domain) int {
		return cmp.Or(cluster.CompareBools(y.ample, x.ample), x.cost.Compare(y.cost))
	})
	return priced, domains, false
}

// span places tied parts in as few domains as it can: the roomiest first, and the tightest for the rest.
func (s *search) span(parts []part, domains []*domain, inner []tie) bool {
	if len(domains) == 0 {
		return false
	}
	slices.SortFunc(domains, func(x, y *domain) int { return cmp.Or(cmp.Compare(y.slots, x.slots), cmp.Compare(x.oldest, y.oldest)) })
	spanned, missing := slices.Clone(domains[0].parts), 0
	for i, p := range spanned {
		spanned[i].agents = nil
		missing += p.tasks
	}
	for tries := maxRetries; len(domains) > 0 && tries > 0; {
		next := 0
		for i, d := range domains {
			if missing > 0 && d.slots >= missing && d.slots < domains[next].slots {
				next = i
			}
			if d.slots < missing || missing <= 0 {
				break
			}
		}
		for i, p := range domains[next].parts {
			spanned[i].agents = append(spanned[i].agents, p.agents...)
		}
		missing -= domains[next].slots
		domains = slices.Concat(domains[:next], domains[next+1:])
		if missing > 0 {
			continue
		}
		if s.solve(confine(parts, spanned), inner) {
			return true
		}
		tries--
	}
	return false
}

// confine returns parts, with some of them replaced.
func confine(parts, confined []part) []part {
	parts = slices.Clone(parts)
	for i := range parts {
		if len(confined) > 0 && confined[0].request == parts[i].request {
			parts[i], confined = confined[0], confined[1:]
		}
	}
	return parts
}

// domainsOf divides the agents of a tie's members by domain, and returns the domains in no order.
func (s *search) domainsOf(t tie, parts []part) (domains []*domain) {
	tied := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !slices.Contains(t.members, p.request) })
	byName := map[string]*domain{}
	for i, p := range tied {
		for _, ag := range p.agents {
			name, inDomain := ag.Domain(t.attribute)
			if !inDomain {
				continue
			}
			d := byName[name]
			if d == nil {
				d = &domain{parts: slices.Clone(tied), oldest: ag.Seq}
				for k := range d.parts {
					d.parts[k].agents = nil
				}
				byName[name] = d
				domains = append(domains, d)
			}
			d.parts[i].agents = append(d.parts[i].agents, ag)
			d.oldest = min(d.oldest, ag.Seq)
		}
	}
	for _, d := range domains {
		d.extent = s.measure(d.parts)
	}
	return domains
}

// measure bounds the room that some parts have, without trying them.
func (s *search) measure(parts []part) extent {
	const enoughToCompare = 64 // tasks on one agent
	e := extent{enough: true, ample: true}
	var lacking, surplus vec.V
	counted := map[*cluster.Agent]bool{}
	for _, p := range parts {
		r, slots := p.request, 0
		most := max(min(r.Waiting, cluster.MaxGangTasks), enoughToCompare)
		if s.keepsToItself(r) {
			most = 1
		}
		lacking.Add(r.Shape.Bundle.Loose, int64(p.tasks))
		surplus.Add(r.Shape.Bundle.Loose, int64(max(0, min(r.Waiting, cluster.MaxGangTasks)-p.tasks)))
		for _, ag := range p.agents {
			left := s.room.Left(ag)
			slots += s.fd.Copies(left, ag, r, most, nil)
			switch {
			case len(parts) == 1 || counted[ag]:
			case ag.Total.Mixed:
				lacking.Add(ag.Total.Scalars, -1)
			default:
				lacking.Add(left.Loose, -1)
			}
			if len(parts) > 1 {
				counted[ag] = true
			}
		}
		e.slots += slots
		e.enough = e.enough && slots >= p.tasks
		e.ample = e.ample && slots >= r.Waiting
	}
	e.slots /= len(parts)
	e.enough = e.enough && (len(parts) == 1 || vec.V(nil).Covers(lacking))
	lacking.Add(surplus, 1)
	e.ample = e.ample && (len(parts) == 1 || vec.V(nil).Covers(lacking))
	return e
}

// keepsToItself reports whether a request's binding rules allow only one of its tasks on an agent.
func (s *search) keepsToItself(r *cluster.Request) bool {
	for i := range r.Neighbors {
		n := &r.Neighbors[i]
		if s.fd.Binds(n, s.who) && n.Attribute == "" && (n.Rule == placement.Distinct || n.Repels(r.Spec.Labels)) {
			return true
		}
	}
	return false
}
