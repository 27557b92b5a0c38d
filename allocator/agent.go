package allocator

import (
	"fmt"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/census"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/refusals"
	"github.com/tender/tender/allocator/internal/throttle"
	"github.com/tender/tender/resources"
)

// An agent's fields are in the order that keeps those of a whole offer together in memory.
type agent struct {
	census.Host
	active, hasGPUs, removed bool
	rest                     rest
	// spurned counts the whole offers of it turned down since one was last used.
	spurned int
	upkeep  *upkeep // nil if it was never tainted, drained or given a window
	filters refusals.Agent[agent]
	held    []*heldSpace
	offers  list.List[offer]
	ledger.Agent

	seq            uint64
	tasks          list.List[task]
	dated          int // tasks that are due at some time
	outlook        *outlook
	zone           *throttle.Zone[agent]
	entry          capacity.Entry[agent]
	link, restLink list.Link[agent]
}

// AddAgent adds an active agent. The ID of a removed agent may come back, as a new one.
func (a *Allocator) AddAgent(spec Agent) error {
	if a.inHook {
		return ErrInHook
	}
	if a.agents[spec.ID] != nil {
		return fmt.Errorf("agent %q: %w", spec.ID, ErrExists)
	}
	total, err := a.checkAgent(spec, nil)
	if err != nil {
		return err
	}
	a.addAgent(spec, total)
	return nil
}

// checkAgent returns the total of an agent that is to be added, or to replace old.
func (a *Allocator) checkAgent(spec Agent, old *agent) (*bundle, error) {
	if err := checkID("agent", spec.ID); err != nil {
		return nil, err
	}
	total, err := a.totalOf(spec.Resources)
	if err != nil {
		return nil, fmt.Errorf("agent %q: %w", spec.ID, err)
	}
	var replaced *bundle
	if old != nil {
		replaced = old.Total
	}
	if name, overflows := a.ledger.Overflows(total, replaced); overflows {
		return nil, fmt.Errorf("agent %q: %w: the cluster's total of %s would overflow", spec.ID, ErrLimit, name)
	}
	return total, nil
}

// totalOf lets agents of one model, which tend to arrive together, share a bundle.
func (a *Allocator) totalOf(r resources.Resources) (*bundle, error) {
	if last := a.fleet.Last(); last != nil && last.Total.Resources.Equal(r) {
		return last.Total, nil
	}
	if err := a.admit(r); err != nil {
		return nil, err
	}
	return a.ledger.Bundle(r), nil
}

func (a *Allocator) addAgent(spec Agent, total *bundle) *agent {
	ag := &agent{Host: census.Host{ID: spec.ID, Attributes: spec.Attributes}, seq: a.nextSeq(), active: true}
	a.fileAgent(ag, total)
	if a.recovering && len(a.agents) >= a.settings.quorum {
		a.endRecovery()
	}
	return ag
}

func (a *Allocator) fileAgent(ag *agent, total *bundle) {
	a.agents[ag.ID] = ag
	a.fleet.Push(&ag.link, ag)
	a.directory.add(ag)
	a.index.Add(&ag.entry, ag, &ag.FreeScalars, ag.seq)
	a.joinZone(ag)
	a.setTotal(ag, total)
}

func (a *Allocator) setTotal(ag *agent, total *bundle) {
	// The new total is counted first, so that the index's scale does not dip.
	a.index.Count(total.Scalars, 1)
	if ag.Total != nil {
		a.index.Count(ag.Total.Scalars, -1)
	}
	a.ledger.SetTotal(&ag.Agent, total)
	gpus, known := a.ledger.Names.Index("gpus")
	ag.hasGPUs = known && total.Scalars.At(gpus) > 0
	a.reshaped(ag)
}

// reshaped follows any change in which tasks an agent could take when empty.
func (a *Allocator) reshaped(ag *agent) {
	a.demand.clusterChanged = true
	a.news.rejudge = a.news.rejudge || ag.outlook != nil
	a.reopen(ag)
}

// reopen has the next round look at an agent again.
func (a *Allocator) reopen(ag *agent) {
	a.index.Grow(&ag.entry)
	ag.recountHeld()
	a.whole.wake(ag)
	a.news.replan = true
	a.ease()
}

// freed follows the return of resources to an agent. Claims get them first.
func (a *Allocator) freed(ag *agent) {
	if ag.outlook != nil {
		a.credit(ag, a.claims.favored)
	}
	a.reopen(ag)
}

// UpdateAgent replaces an agent's resources and attributes, and rescinds its
// offers. New attributes remove its filters. Its tasks stay: if they use more than
// it now has, it is overcommitted and gets no offers until enough are released.
// Unless it only grows, accepts there that wait for a hook are rejected.
//
// The resources replace its reservations and volumes too. To keep those that
// operations have made, start from what [Allocator.Agent] returns.
func (a *Allocator) UpdateAgent(spec Agent) error {
	ag, err := a.agent(spec.ID)
	if err != nil {
		return err
	}
	total, err := a.checkAgent(spec, ag)
	if err != nil {
		return err
	}
	a.rescindAll(&ag.offers, CauseAgentChanged)
	if !ag.onlyGrows(spec) {
		a.clearAgent(ag, CauseAgentChanged)
	}
	a.updateAgent(ag, spec, total)
	a.freed(ag)
	a.settle()
	return nil
}

func (a *Allocator) updateAgent(ag *agent, spec Agent, total *bundle) {
	if !ag.Attributes.Equal(spec.Attributes) {
		for t := range ag.tasks.All() {
			a.inhabit(ag, t.request, t.labels, -1)
		}
		a.directory.remove(ag)
		ag.Attributes = spec.Attributes
		a.directory.add(ag)
		a.refusals.ClearAgent(&ag.filters) // a framework may have refused it for its attributes
		a.joinZone(ag)
		for t := range ag.tasks.All() {
			a.inhabit(ag, t.request, t.labels, 1)
		}
	}
	a.setTotal(ag, total)
}

func (ag *agent) onlyGrows(next Agent) bool {
	return ag.Attributes.Equal(next.Attributes) && next.Resources.Contains(ag.Total.Resources)
}

// clearAgent ends all that depends on an agent's total, but for running tasks.
func (a *Allocator) clearAgent(ag *agent, cause Cause) {
	a.endClaimsOn(ag)
	a.rescindAll(&ag.offers, cause)
	a.rejectOn(ag, cause)
}

// RemoveAgent removes an agent. Its running tasks are [Lost], and the tasks in
// their groups elsewhere are killed.
func (a *Allocator) RemoveAgent(id resources.AgentID) error {
	ag, err := a.agent(id)
	if err != nil {
		return err
	}
	a.clearAgent(ag, CauseAgentRemoved)
	a.lose(collect(&ag.tasks), CauseAgentRemoved)
	a.dropUpkeep(ag)
	a.leaveZone(ag)
	a.refusals.ClearAgent(&ag.filters)
	a.index.Count(ag.Total.Scalars, -1)
	a.index.Remove(&ag.entry)
	a.ledger.SetTotal(&ag.Agent, nil)
	a.whole.forget(ag)
	a.unhold(ag)
	a.fleet.Remove(&ag.link)
	a.directory.remove(ag)
	delete(a.agents, id)
	a.demand.clusterChanged, a.news.rejudge = true, true
	a.ease()
	a.news.replan = true
	a.settle()
	return nil
}

// DeactivateAgent rescinds an agent's offers and makes no more. Its tasks and
// filters stay, and it still counts in the cluster's total.
func (a *Allocator) DeactivateAgent(id resources.AgentID) error {
	ag, err := a.agent(id)
	if err != nil {
		return err
	}
	ag.active = false
	a.rescindAll(&ag.offers, CauseAgentChanged)
	a.reshaped(ag)
	a.settle()
	return nil
}

// ActivateAgent lets an agent be offered again.
func (a *Allocator) ActivateAgent(id resources.AgentID) error {
	ag, err := a.agent(id)
	if err != nil {
		return err
	}
	ag.active = true
	a.reshaped(ag)
	return nil
}

// agent is the first step of every call about an agent.
func (a *Allocator) agent(id resources.AgentID) (*agent, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if ag := a.agents[id]; ag != nil {
		return ag, nil
	}
	return nil, notFound("agent", id)
}
