package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/placement"
)

// A spot is the place of one task.
type spot struct {
	request *request
	agent   *agent
	need    *bundle
}

// A placer finds spots for a job. It charges each as it goes, so that the next
// sees it, and takes them back if it cannot find all.
type placer struct {
	*Allocator
	who   seeker
	spots []spot
}

// place charges the job's next task, or all of its gang, and returns the spots,
// which are valid until it is called again. It returns none if they do not fit.
func (a *Allocator) place(who seeker) []spot {
	p := placer{a, who, a.scratch.spots[:0]}
	p.placeJob()
	a.scratch.spots = p.spots
	return p.spots
}

func (p *placer) placeJob() {
	switch j := p.who.job; {
	case !p.affordable(&p.who):
	case j.gang == "":
		p.placeOne()
	default:
		p.placeGang(p.hardestFirst(j))
	}
}

// placeOne founds a request's domain, if it is to have one, where the rest of
// its tasks fit too.
func (p *placer) placeOne() {
	if r := p.who.request; r.waiting > 1 && r.tie() != nil && p.firstFor(r.shape) != nil {
		for _, domain := range p.roomyDomains(r, r.waiting, p.agentsFor(p.who.request.shape)) {
			if p.fill(1, domain) {
				return
			}
		}
	}
	p.put(p.find(&p.who))
}

func (p *placer) put(ag *agent, b *bundle) bool {
	if ag == nil {
		return false
	}
	r := p.who.request
	p.ledger.Charge(&ag.Agent, &p.who.client.Account, b)
	p.moved(ag)
	p.dwell(ag, r, r.spec.Labels, 1)
	p.spots = append(p.spots, spot{r, ag, b})
	return true
}

// backTo takes back all but the first n spots.
func (p *placer) backTo(n int) {
	p.unplace(p.who.client, p.spots[n:])
	p.spots = p.spots[:n]
}

// unplace undoes place, and wakes nothing: all is as it was before.
func (a *Allocator) unplace(c *client, spots []spot) {
	for _, s := range spots {
		a.ledger.Discharge(&s.agent.Agent, &c.Account, s.need)
		a.moved(s.agent)
		a.dwell(s.agent, s.request, s.request.spec.Labels, -1)
	}
	a.lineup.count++ // there is more room under quota than the searches assumed
}

// hardestFirst orders a gang's members: those that follow others go last, and
// otherwise the constrained and the large go first.
func (a *Allocator) hardestFirst(j *job) []*request {
	if len(j.wanted) == 1 {
		return j.wanted
	}
	free := func(r *request) bool { return len(r.neighbors) == 0 && r.spec.Constraint.IsZero() }
	follows := func(r *request) bool {
		return slices.ContainsFunc(r.neighbors, func(n neighbor) bool { return n.Rule == placement.With && !n.founder })
	}
	return slices.SortedFunc(slices.Values(j.wanted), func(x, y *request) int {
		return cmp.Or(compareBools(follows(x), follows(y)), compareBools(free(x), free(y)),
			cmp.Compare(a.index.Size(y.shape.bundle.Scalars), a.index.Size(x.shape.bundle.Scalars)), byRequestID(x, y))
	})
}

// maxReorderings bounds how often a gang is tried with another member first.
const maxReorderings = 3

func (p *placer) placeGang(members []*request) {
	failed := p.placeAll(members, nil, nil)
	if failed <= 0 {
		return
	}
	if p.placeTogether(members, members[failed]) {
		return
	}
	// The members before it may have taken the only agents that it fits.
	for try := 0; failed > 0 && try < maxReorderings; try++ {
		members = slices.Concat(members[failed:failed+1], members[:failed], members[failed+1:])
		failed = p.placeAll(members, nil, nil)
	}
}

// placeTogether tries one domain after another for a member that wants to be
// with others of its gang, and for those others.
func (p *placer) placeTogether(members []*request, follower *request) bool {
	for i := range follower.neighbors {
		rule := &follower.neighbors[i]
		leads := func(r *request) bool { return rule.draws(r.spec.Labels) }
		first := slices.IndexFunc(members, leads)
		if first < 0 {
			continue
		}
		p.who.request = members[first]
		for _, domain := range domains(p.agentsFor(p.who.request.shape), itself, rule.Attribute) {
			if p.placeAll(members, leads, domain) < 0 {
				return true
			}
		}
	}
	return false
}

// placeAll places every member, those that are bound only within scope. It
// returns -1, or the index of one that does not fit.
func (p *placer) placeAll(members []*request, bound func(*request) bool, scope []*agent) int {
	for i, r := range members {
		var within []*agent
		if bound != nil && bound(r) {
			within = scope
		}
		if !p.placeMember(r, within) {
			p.backTo(0)
			return i
		}
	}
	return -1
}

func (p *placer) placeMember(r *request, scope []*agent) bool {
	p.who.request = r
	if r.tie() == nil {
		return p.fill(r.waiting, scope)
	}
	if scope == nil {
		scope = p.agentsFor(p.who.request.shape)
	}
	return slices.ContainsFunc(p.roomyDomains(r, r.waiting, scope), func(domain []*agent) bool { return p.fill(r.waiting, domain) })
}

// fill places n tasks of the present request, on any agents or on those of scope, or none.
func (p *placer) fill(n int, scope []*agent) bool {
	before := len(p.spots)
	for range n {
		var placed bool
		if scope == nil {
			placed = p.put(p.find(&p.who))
		} else {
			scope = p.skipUnfit(scope)
			placed = p.put(p.bestOf(scope, &p.who))
		}
		if !placed {
			p.backTo(before)
			return false
		}
	}
	return true
}

// skipUnfit drops the leading agents that have no room, so that filling a
// domain does not pass them again for each task.
func (p *placer) skipUnfit(scope []*agent) []*agent {
	for ; len(scope) > 0; scope = scope[1:] {
		if b, _ := p.fit(scope[0], &p.who); b != nil {
			break
		}
	}
	return scope
}

// roomyDomains returns the domains of a request's tie that have space for n tasks.
func (p *placer) roomyDomains(r *request, n int, agents []*agent) [][]*agent {
	return slices.DeleteFunc(domains(agents, itself, r.tie().Attribute), func(domain []*agent) bool {
		missing, used := n, map[[2]string]bool{}
		for _, ag := range domain {
			if room := p.copies(p.usable(ag, &p.who), ag, r, missing, nil); room > 0 {
				missing -= min(room, r.apart(ag, used))
			}
			if missing == 0 {
				break
			}
		}
		return missing > 0
	})
}
