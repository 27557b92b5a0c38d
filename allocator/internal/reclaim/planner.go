// Package reclaim decides which victims would make room for a job. It only plans:
// the allocator carries a plan out.
//
// A search lists the roles that may give (giver.go), walks their victims in order
// until enough agents could be cleared (gather.go), and lets [fit.Finder.Arrange] pick
// among those (room.go). It then spares what it can (prune.go). The rules on who may
// be taken are in rules.go, and choose.go compares the plans of several searches.
package reclaim

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/internal/roletree"
)

// Planner makes plans, between a call of [Planner.Begin] and one of [Planner.End].
type Planner struct {
	*cluster.State
	fit   *fit.Finder
	price PriceFunc

	session
	// stamps counts sessions and searches, for the marks that they leave on records.
	stamps uint64
	// The rest is memory that they reuse.
	candidates arena[candidate]
	sites      arena[site]
	search     search
}

// A session is what the plans of one stage of a round share. It is all worked out on demand.
type session struct {
	stamp               uint64
	steps, listingSteps int
	lists               map[*cluster.Client][]*candidate
	// painless lists all offers and the tasks that are nearly done. The windfalls have the same by agent.
	painless        []*candidate
	windfalls       []*windfall
	windfallOn      map[*cluster.Agent]*windfall
	leftovers       *leftovers
	protection      map[*cluster.Task]roletree.Coverage
	mostUnderNotice roletree.Limit
}

// A PriceFunc returns the master's price for evicting a task, or false for a veto.
type PriceFunc func(t *cluster.Task, cost float64, underNotice int) (price float64, allowed bool)

// A Plan is spots for a claimant, and the victims that clear them.
type Plan struct {
	Who   cluster.Applicant
	Spots []cluster.Spot
	// Victims are in an order in which each may be taken after those before it.
	Victims []*cluster.Victim
	// Loss is the price of the work that they lose.
	Loss float64
}

// New returns a planner for a cluster. Its price may be nil.
func New(state *cluster.State, finder *fit.Finder, price PriceFunc) *Planner {
	return &Planner{State: state, fit: finder, price: price}
}

// Begin starts a session. Until its end, nothing may change but through claims.
func (pr *Planner) Begin() {
	pr.session = session{stamp: pr.newStamp(), mostUnderNotice: roletree.NewLimit(&pr.Ledger.Names, pr.Settings.Reclaim.MaxUnderNotice)}
}

// End ends a session, and lets go of every record.
func (pr *Planner) End() {
	pr.session, pr.search = session{}, search{}
	pr.candidates.clear()
	pr.sites.clear()
}

// Steps returns how much the session has searched. It counts about one for each
// victim looked at, and is the same on any machine.
func (pr *Planner) Steps() int { return pr.steps }

// ListingSteps returns the part of [Planner.Steps] that later plans of the session need not repeat.
func (pr *Planner) ListingSteps() int { return pr.listingSteps }

// The steps that the other parts of a search count for.
const (
	stepsPerJob       = 32
	stepsPerSearch    = 64
	stepsPerSite      = 8
	stepsPerCount     = 6
	stepsPerCandidate = 5
)

// Applying tells the session of a plan that is about to be carried out.
func (pr *Planner) Applying(p *Plan) {
	for _, v := range p.Victims {
		for _, o := range v.Offers {
			pr.retire(&o.Holding)
		}
		for _, t := range v.Tasks {
			pr.retire(&t.Holding)
		}
	}
	for _, s := range p.Spots {
		pr.leftovers.touch(s.Agent)
	}
}

func (pr *Planner) retire(h *cluster.Holding) {
	if c := pr.known(h); c != nil {
		c.taken = true
	}
	pr.leftovers.touch(h.Agent)
}

func (pr *Planner) newStamp() uint64 {
	pr.stamps++
	return pr.stamps
}
