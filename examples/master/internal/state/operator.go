package state

import (
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// SetRoles replaces all weights and quota.
type SetRoles allocator.RoleUpdate

func (call SetRoles) apply(s *State) error {
	if _, err := s.alloc.SetRoles(allocator.RoleUpdate(call)); err != nil {
		return err
	}
	s.changed.roles = true
	return nil
}

// Drain empties an agent by a time or, given none, puts it back in service.
type Drain struct {
	Agent resources.AgentID
	By    time.Time
}

func (call Drain) apply(s *State) error {
	if call.By.IsZero() {
		return s.changeAgent(call.Agent, s.alloc.CancelDrain(call.Agent))
	}
	_, err := s.alloc.Drain([]resources.AgentID{call.Agent}, call.By)
	return s.changeAgent(call.Agent, err)
}

// Taint marks an agent.
type Taint struct {
	Agent resources.AgentID
	Taint placement.Taint
}

func (call Taint) apply(s *State) error {
	return s.changeAgent(call.Agent, s.alloc.Taint(call.Agent, call.Taint))
}

// Untaint removes an agent's taints with a key.
type Untaint struct {
	Agent resources.AgentID
	Key   string
}

func (call Untaint) apply(s *State) error {
	return s.changeAgent(call.Agent, s.alloc.Untaint(call.Agent, call.Key))
}

// SetMaintenance announces an agent's next window, or with nil withdraws it.
type SetMaintenance struct {
	Agent  resources.AgentID
	Window *allocator.Window
}

func (call SetMaintenance) apply(s *State) error {
	return s.changeAgent(call.Agent, s.alloc.SetMaintenance(call.Agent, call.Window))
}

// changeAgent has an agent stored anew, unless the change failed.
func (s *State) changeAgent(id resources.AgentID, failure error) error {
	if failure == nil {
		s.changed.agents.add(id)
	}
	return failure
}
