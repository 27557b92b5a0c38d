package fit

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/placement"
)

// PlaceInSpots is place for spots that are known to be free. They are spoiled if
// something is in the way that waiting for victims will not remove.
func (fd *Finder) PlaceInSpots(who cluster.Applicant, claimed []*cluster.ClaimedSpot) (spots []cluster.Spot, spoiled bool) {
	p := Placer{fd, who, fd.spareSpots[:0]}
	for _, b := range claimed {
		p.Who.Request = b.Request
		spoiled = fd.Excludes(b.Agent, &p.Who).Blocks()
		if _, over := fd.Exceeds(who.Client, b.Need.Unreserved, nil); over || spoiled {
			p.BackTo(0)
			break
		}
		p.put(b.Agent, b.Need)
	}
	fd.spareSpots = p.spots
	return p.spots, spoiled
}

func (fd *Finder) FitsNow(who cluster.Applicant) bool {
	spots := fd.Place(who)
	fd.unplace(who.Client, spots)
	return len(spots) > 0
}

// A Placer finds spots for a job. It charges each as it goes, so that the next
// sees it, and takes them back if it cannot find all.
type Placer struct {
	*Finder
	Who   cluster.Applicant
	spots []cluster.Spot
}

// Place charges the job's next task, or all of its gang, and returns the spots,
// which are valid until it is called again. It returns none if they do not fit.
func (fd *Finder) Place(who cluster.Applicant) []cluster.Spot {
	p := Placer{fd, who, fd.spareSpots[:0]}
	p.PlaceJob()
	fd.spareSpots = p.spots
	return p.spots
}

func (p *Placer) PlaceJob() {
	switch j := p.Who.Job; {
	case !p.Affordable(&p.Who):
	case j.Gang == "":
		p.placeOne()
	default:
		p.placeGang(p.HardestFirst(j))
	}
}

// placeOne founds a request's domain, if it is to have one, where the rest of
// its tasks fit too.
func (p *Placer) placeOne() {
	if r := p.Who.Request; r.Waiting > 1 && r.Tie() != nil && p.FirstFor(r.Shape) != nil {
		for _, domain := range p.roomyDomains(r, r.Waiting, p.agentsFor(p.Who.Request.Shape)) {
			if p.fill(1, domain) {
				return
			}
		}
	}
	p.put(p.find(&p.Who))
}

func (p *Placer) put(ag *cluster.Agent, b *ledger.Bundle) bool {
	if ag == nil {
		return false
	}
	r := p.Who.Request
	p.Ledger.Charge(&ag.Agent, &p.Who.Client.Account, b)
	p.Moved(ag)
	p.TryNeighbor(ag, r, r.Spec.Labels, 1)
	p.spots = append(p.spots, cluster.Spot{Request: r, Agent: ag, Need: b})
	return true
}

// BackTo takes back all but the first n spots.
func (p *Placer) BackTo(n int) {
	p.unplace(p.Who.Client, p.spots[n:])
	p.spots = p.spots[:n]
}

// unplace undoes place, and wakes nothing: all is as it was before.
func (fd *Finder) unplace(c *cluster.Client, spots []cluster.Spot) {
	for _, s := range spots {
		fd.Ledger.Discharge(&s.Agent.Agent, &c.Account, s.Need)
		fd.Moved(s.Agent)
		fd.TryNeighbor(s.Agent, s.Request, s.Request.Spec.Labels, -1)
	}
	fd.Pass++ // there is more room under quota than the searches assumed
}

// HardestFirst orders a gang's members: those that follow others go last, and
// otherwise the constrained and the large go first.
func (fd *Finder) HardestFirst(j *cluster.Job) []*cluster.Request {
	if len(j.Wanted) == 1 {
		return j.Wanted
	}
	free := func(r *cluster.Request) bool { return len(r.Neighbors) == 0 && r.Spec.Constraint.IsZero() }
	follows := func(r *cluster.Request) bool {
		return slices.ContainsFunc(r.Neighbors, func(n cluster.Neighbor) bool { return n.Rule == placement.With && !n.Founder })
	}
	return slices.SortedFunc(slices.Values(j.Wanted), func(x, y *cluster.Request) int {
		return cmp.Or(cluster.CompareBools(follows(x), follows(y)), cluster.CompareBools(free(x), free(y)),
			cmp.Compare(fd.Index.Size(y.Shape.Bundle.Scalars), fd.Index.Size(x.Shape.Bundle.Scalars)), cluster.ByRequestID(x, y))
	})
}

// maxReorderings bounds how often a gang is tried with another member first.
const maxReorderings = 3

func (p *Placer) placeGang(members []*cluster.Request) {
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
func (p *Placer) placeTogether(members []*cluster.Request, follower *cluster.Request) bool {
	for i := range follower.Neighbors {
		rule := &follower.Neighbors[i]
		leads := func(r *cluster.Request) bool { return rule.Draws(r.Spec.Labels) }
		first := slices.IndexFunc(members, leads)
		if first < 0 {
			continue
		}
		p.Who.Request = members[first]
		for _, domain := range Domains(p.agentsFor(p.Who.Request.Shape), Itself, rule.Attribute) {
			if p.placeAll(members, leads, domain) < 0 {
				return true
			}
		}
	}
	return false
}

// placeAll places every member, those that are bound only within scope. It
// returns -1, or the index of one that does not fit.
func (p *Placer) placeAll(members []*cluster.Request, bound func(*cluster.Request) bool, scope []*cluster.Agent) int {
	for i, r := range members {
		var within []*cluster.Agent
		if bound != nil && bound(r) {
			within = scope
		}
		if !p.PlaceMember(r, within) {
			p.BackTo(0)
			return i
		}
	}
	return -1
}

func (p *Placer) PlaceMember(r *cluster.Request, scope []*cluster.Agent) bool {
	p.Who.Request = r
	if r.Tie() == nil {
		return p.fill(r.Waiting, scope)
	}
	if scope == nil {
		scope = p.agentsFor(p.Who.Request.Shape)
	}
	return slices.ContainsFunc(p.roomyDomains(r, r.Waiting, scope), func(domain []*cluster.Agent) bool { return p.fill(r.Waiting, domain) })
}

// fill places n tasks of the present request, on any agents or on those of scope, or none.
func (p *Placer) fill(n int, scope []*cluster.Agent) bool {
	before := len(p.spots)
	for range n {
		var placed bool
		if scope == nil {
			placed = p.put(p.find(&p.Who))
		} else {
			scope = p.skipUnfit(scope)
			placed = p.put(p.bestOf(scope, &p.Who))
		}
		if !placed {
			p.BackTo(before)
			return false
		}
	}
	return true
}

// skipUnfit drops the leading agents that have no room, so that filling a
// domain does not pass them again for each task.
func (p *Placer) skipUnfit(scope []*cluster.Agent) []*cluster.Agent {
	for ; len(scope) > 0; scope = scope[1:] {
		if b, _ := p.TakeFree(scope[0], &p.Who); b != nil {
			break
		}
	}
	return scope
}

// roomyDomains returns the domains of a request's tie that have space for n tasks.
func (p *Placer) roomyDomains(r *cluster.Request, n int, agents []*cluster.Agent) [][]*cluster.Agent {
	return slices.DeleteFunc(Domains(agents, Itself, r.Tie().Attribute), func(domain []*cluster.Agent) bool {
		missing, used := n, map[[2]string]bool{}
		for _, ag := range domain {
			if room := p.Copies(p.Usable(ag, &p.Who), ag, r, missing, nil); room > 0 {
				missing -= min(room, r.Apart(ag, used))
			}
			if missing == 0 {
				break
			}
		}
		return missing > 0
	})
}
