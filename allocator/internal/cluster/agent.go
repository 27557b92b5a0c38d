package cluster

import (
	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/census"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/refusals"
	"github.com/tender/tender/allocator/internal/throttle"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// An Agent is one machine. Its fields are in the order that keeps those of a whole offer together in memory.
type Agent struct {
	census.Host
	Active, HasGPUs, removed bool
	closed                   bool // to the owners of guarantees, as [State.Closed] last found
	rest                     Rest
	// suitors, unless empty, are the only clients that may have come to want it while it slept.
	suitors refusals.Clients
	// Declines counts the whole offers of it turned down since one was last used.
	Declines     int
	Restrictions *Restrictions // nil if it was never tainted, drained or given a window
	Filters      refusals.Agent[Agent]
	Held         []*HeldSpace
	Offers       list.List[Offer]
	ledger.Agent

	Seq            uint64
	Tasks          AgentTasks
	timeline       *Timeline // nil until it is asked for
	Hold           Contention
	Reclaim        Mark
	Claims         *AgentClaims
	Reports        Reports
	Zone           *throttle.Zone[Agent]
	Entry          capacity.Entry[Agent]
	Link, restLink list.Link[Agent]
}

// FileAgent enters a new agent in every index.
func (st *State) FileAgent(ag *Agent, total *ledger.Bundle) {
	st.Agents[ag.ID] = ag
	st.AgentList.Push(&ag.Link, ag)
	st.Directory.add(ag)
	st.Index.Add(&ag.Entry, ag, &ag.FreeScalars, ag.Seq)
	st.joinZone(ag)
	if st.Watch != nil {
		ag.OnChange = func() { st.Watch(ag, false) }
	}
	st.SetTotal(ag, total)
}

// SetTotal gives an agent its first total, or a new one.
func (st *State) SetTotal(ag *Agent, total *ledger.Bundle) {
	// The new total is counted first, so that the index's scale does not dip.
	st.Index.Count(total.Scalars, 1)
	if ag.Total != nil {
		st.Index.Count(ag.Total.Scalars, -1)
	}
	st.Ledger.SetTotal(&ag.Agent, total)
	gpus, known := st.Ledger.Names.Index("gpus")
	ag.HasGPUs = known && total.Scalars.At(gpus) > 0
	st.Index.Describe(&ag.Entry, total.Scalars, capacity.SketchOf(ag.Attributes), ag.HasGPUs && !st.Settings.ShareGPUAgents)
	st.Reshaped(ag)
}

// Reshaped follows any change in which tasks an agent could take when empty.
func (st *State) Reshaped(ag *Agent) {
	if st.Watch != nil {
		st.Watch(ag, true)
	}
	st.Note(AgentReshaped)
	st.Reopen(ag)
}

// Reopen has the next round look at an agent again.
func (st *State) Reopen(ag *Agent) {
	st.ForgetTimeline(ag)
	st.wake(ag)
	st.Note(AgentOpened)
}

func (st *State) wake(ag *Agent) {
	st.Index.Grow(&ag.Entry)
	st.recountClosed(ag)
	ag.RecountHeld()
	st.Resting.Wake(ag)
}

// Freed follows the return of resources to an agent. Claims get them first.
func (st *State) Freed(ag *Agent) {
	if ag.Claims != nil {
		st.Credit(ag, st.Claims.Favored)
	}
	st.Reopen(ag)
}

// UpdateAgent replaces an agent's attributes and total, and moves its tasks to their new domains.
func (st *State) UpdateAgent(ag *Agent, attributes placement.Attributes, total *ledger.Bundle) {
	if !ag.Attributes.Equal(attributes) {
		for t := range ag.Tasks.All() {
			st.AddNeighbor(ag, t.Request, t.Labels, -1)
		}
		st.Directory.Remove(ag)
		ag.Attributes = attributes
		st.Directory.add(ag)
		st.Refusals.ClearAgent(&ag.Filters) // a framework may have refused it for its attributes
		st.joinZone(ag)
		for t := range ag.Tasks.All() {
			st.AddNeighbor(ag, t.Request, t.Labels, 1)
		}
	}
	st.SetTotal(ag, total)
}

// Offered returns what is on offer on an agent, but for shared volumes.
func (ag *Agent) Offered() (sum resources.Resources) {
	for o := range ag.Offers.All() {
		sum = ledger.Union(sum, o.Bundle.Resources.Filter(Unshared))
	}
	return sum
}

// Refused follows a new filter on an agent, which may cover a place that is held or claimed there.
func (st *State) Refused(ag *Agent) {
	if ag.Claims != nil || len(st.Holds) > 0 {
		st.Note(SpaceTaken)
	}
}
