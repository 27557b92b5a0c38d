package fit

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
)

// freeRoom is the [Room] of a round: what is free now. It charges each spot as it
// goes, so that the next sees it.
type freeRoom struct {
	fd    *Finder
	who   cluster.Applicant
	spots []cluster.Spot
}

func (p *freeRoom) Agents(r *cluster.Request) []*cluster.Agent { return p.fd.AgentsFor(r.Shape) }

func (p *freeRoom) Left(ag *cluster.Agent) *ledger.Space { return p.fd.Usable(ag, &p.who) }

func (p *freeRoom) Quote(ag *cluster.Agent, who *cluster.Applicant) (Cost, bool) {
	cost, b := p.fd.quoteFree(ag, who)
	return cost, b != nil
}

func (p *freeRoom) Take(ag *cluster.Agent, who *cluster.Applicant) []*cluster.Agent {
	p.put(who.Request, ag, p.fd.Carve(p.fd.Usable(ag, who), ag, who.Request))
	return nil
}

func (p *freeRoom) put(r *cluster.Request, ag *cluster.Agent, b *ledger.Bundle) {
	p.fd.Ledger.Charge(&ag.Agent, &p.who.Client.Account, b)
	p.fd.Moved(ag)
	p.fd.TryNeighbor(ag, r, r.Spec.Labels, 1)
	p.spots = append(p.spots, cluster.Spot{Request: r, Agent: ag, Need: b})
}

// Undo wakes nothing, since all is then as it was before.
func (p *freeRoom) Undo() {
	s := p.spots[len(p.spots)-1]
	p.spots = p.spots[:len(p.spots)-1]
	p.fd.Ledger.Discharge(&s.Agent.Agent, &p.who.Client.Account, s.Need)
	p.fd.Moved(s.Agent)
	p.fd.TryNeighbor(s.Agent, s.Request, s.Request.Spec.Labels, -1)
	p.fd.Pass++ // there is more room under quota than the searches assumed
}

func (p *freeRoom) undoAll() {
	for len(p.spots) > 0 {
		p.Undo()
	}
}

func (fd *Finder) freeRoomFor(who cluster.Applicant) *freeRoom {
	fd.scratch = freeRoom{fd, who, fd.scratch.spots[:0]}
	return &fd.scratch
}

// Place charges the job's next task, or all of its gang, and returns the spots,
// which are valid until it is called again. It returns none if they do not fit.
func (fd *Finder) Place(who cluster.Applicant) []cluster.Spot {
	p := fd.freeRoomFor(who)
	p.place()
	return p.spots
}

// A Trial is what came of trying to place a job.
type Trial struct {
	Result Result
	// QuotaBound is the bound by which quota last ruled out an agent, or nil.
	QuotaBound *cluster.Bound
}

// trialRoomFor is freeRoomFor for a question, which may come between passes, when quota has eased.
func (fd *Finder) trialRoomFor(who cluster.Applicant) *freeRoom {
	fd.Pass++
	return fd.freeRoomFor(who)
}

// Try is [Finder.Place] that changes nothing.
func (fd *Finder) Try(who cluster.Applicant) Trial {
	p := fd.trialRoomFor(who)
	result := p.place()
	p.undoAll()
	return Trial{result, p.who.QuotaBound}
}

// FitsNow reports whether [Finder.Place] would succeed.
func (fd *Finder) FitsNow(who cluster.Applicant) bool { return fd.Try(who).Result == Placed }

// FitsAlone reports whether the present member of a gang could be placed without the others.
func (fd *Finder) FitsAlone(who cluster.Applicant) bool {
	p := fd.trialRoomFor(who)
	defer p.undoAll()
	return fd.arrange(&p.who, []*cluster.Request{who.Request}, p) == Placed
}

func (p *freeRoom) place() Result {
	fd, j := p.fd, p.who.Job
	if !fd.Affordable(&p.who) {
		return Unplaced
	}
	for _, r := range j.Wanted {
		if j.Size > 1 && !fd.AnyFor(r.Shape) { // one task finds that out as soon by itself
			return Unplaced
		}
	}
	// Where the search would begin with the same greedy pass, cursors spare it listing agents.
	if !Intricate(j) {
		failed := p.placeGreedily()
		if failed < 0 {
			return Placed
		}
		p.undoAll()
		if failed == 0 {
			return Unplaced
		}
	}
	return fd.Arrange(&p.who, p)
}

// placeGreedily returns -1, or the position of the first member that does not fit.
func (p *freeRoom) placeGreedily() int {
	for i, r := range p.fd.hardestFirst(p.who.Job.Wanted) {
		p.who.Request = r
		for range p.who.Job.Count(r) {
			ag, b := p.fd.find(&p.who)
			if ag == nil {
				return i
			}
			p.put(r, ag, b)
		}
	}
	return -1
}

// PlaceInSpots is [Finder.Place] for spots that are known to be free. It also returns
// what keeps the job off one of their agents, if that is why it fails.
func (fd *Finder) PlaceInSpots(who cluster.Applicant, claimed []*cluster.ClaimedSpot) ([]cluster.Spot, Obstacle) {
	p := fd.freeRoomFor(who)
	for _, s := range claimed {
		p.who.Request = s.Request
		obstacle := fd.Check(s.Agent, &p.who, nil)
		if _, over := fd.Exceeds(who.Client, s.Need.Unreserved, nil); over || obstacle.Blocks() {
			p.undoAll()
			return nil, obstacle
		}
		p.put(s.Request, s.Agent, s.Need)
	}
	return p.spots, Obstacle{}
}
