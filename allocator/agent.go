package allocator

import (
	"fmt"

	"github.com/tender/tender/allocator/internal/census"
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/resources"
)

// AddAgent adds an active agent. The ID of a removed agent may come back, as a new one.
func (a *Allocator) AddAgent(spec Agent) error {
	if a.inHook {
		return ErrInHook
	}
	if a.state.Agents[spec.ID] != nil {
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
func (a *Allocator) checkAgent(spec Agent, old *cluster.Agent) (*ledger.Bundle, error) {
	if err := checkID("agent", spec.ID); err != nil {
		return nil, err
	}
	total, err := a.totalOf(spec)
	if err != nil {
		return nil, fmt.Errorf("agent %q: %w", spec.ID, err)
	}
	var replaced *ledger.Bundle
	if old != nil {
		replaced = old.Total
	}
	if name, overflows := a.state.Ledger.Overflows(total, replaced); overflows {
		return nil, fmt.Errorf("agent %q: %w: the cluster's total of %s would overflow", spec.ID, ErrLimit, name)
	}
	return total, nil
}

// totalOf lets agents of one model, which tend to arrive together, share a bundle.
func (a *Allocator) totalOf(spec Agent) (*ledger.Bundle, error) {
	last := a.state.AgentList.Last()
	alike := last != nil && last.Total.Resources.Equal(spec.Resources)
	if !alike {
		if err := a.state.AdmitResources(spec.Resources); err != nil {
			return nil, err
		}
	}
	devices, err := a.agentDevices(spec.Devices, spec.Resources)
	switch {
	case err != nil:
		return nil, err
	case alike && last.Total.Devices.Equal(devices):
		return last.Total, nil
	}
	return a.state.Ledger.Bundle(spec.Resources).WithDevices(devices), nil
}

func (a *Allocator) addAgent(spec Agent, total *ledger.Bundle) *cluster.Agent {
	ag := &cluster.Agent{Host: census.Host{ID: spec.ID, Attributes: spec.Attributes}, Seq: a.state.NextSeq(), Active: true}
	a.state.FileAgent(ag, total)
	if a.recovering && a.agentsBack() >= a.state.Settings.Quorum {
		a.endRecovery()
	}
	return ag
}

// UpdateAgent replaces an agent's resources, devices and attributes, and rescinds its
// offers. New attributes remove its filters. Its tasks stay: if they use more than
// it now has, or a device that has gone, it is overcommitted and gets no offers
// until enough are released. Tasks of a scalar that devices come to back are given some.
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
	a.rescindAll(&ag.Offers, CauseAgentChanged)
	if !onlyGrows(ag, spec, total) {
		a.clearAgent(ag, CauseAgentChanged)
	}
	a.state.UpdateAgent(ag, spec.Attributes, total)
	a.seatTasks(ag)
	a.state.Edited(ag)
	a.state.Freed(ag)
	a.settle()
	return nil
}

func onlyGrows(ag *cluster.Agent, next Agent, total *ledger.Bundle) bool {
	return ag.Attributes.Equal(next.Attributes) && next.Resources.Contains(ag.Total.Resources) && onlyAddsDevices(ag, total)
}

// clearAgent ends all that depends on an agent's total, but for running tasks.
func (a *Allocator) clearAgent(ag *cluster.Agent, cause Cause) {
	a.state.EndClaimsOn(ag)
	a.rescindAll(&ag.Offers, cause)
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
	a.lose(cluster.Collect(&ag.Tasks), CauseAgentRemoved)
	a.state.EndAwait(ag)
	a.dropRestrictions(ag)
	a.state.LeaveZone(ag)
	a.state.Refusals.ClearAgent(&ag.Filters)
	a.state.Index.Count(ag.Total.Scalars, -1)
	a.state.Index.Remove(&ag.Entry)
	a.state.Ledger.SetTotal(&ag.Agent, nil)
	a.state.Resting.Forget(ag)
	a.state.ForgetAgent(ag)
	a.state.AgentList.Remove(&ag.Link)
	a.state.Directory.Remove(ag)
	delete(a.state.Agents, id)
	a.state.Note(cluster.AgentReshaped)
	a.state.Note(cluster.GroundsChanged) // every share is now of another total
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
	ag.SetActive(false)
	a.rescindAll(&ag.Offers, CauseAgentChanged)
	a.state.Reshaped(ag)
	a.settle()
	return nil
}

// ActivateAgent lets an agent be offered again.
func (a *Allocator) ActivateAgent(id resources.AgentID) error {
	ag, err := a.agent(id)
	if err != nil {
		return err
	}
	ag.SetActive(true)
	a.state.Reshaped(ag)
	return nil
}

// agent is the first step of every call about an agent.
func (a *Allocator) agent(id resources.AgentID) (*cluster.Agent, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if ag := a.state.Agents[id]; ag != nil {
		return ag, nil
	}
	return nil, notFound("agent", id)
}
