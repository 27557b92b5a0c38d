package state

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// electionGrace is the least time that a framework has to find a new leader.
// Its own failover timeout may be zero, but it is not the one that failed.
const electionGrace = 10 * time.Minute

// ErrOtherAgents means that a leader wants real agents where there are simulated ones,
// or the reverse.
var ErrOtherAgents = errors.New("the stored cluster has the other kind of agents: -real-agents must be as it was, or -data new")

// HostAttribute is the attribute that gives every agent's host.
const HostAttribute = "hostname"

// Lead is the first call of a new leader.
type Lead struct {
	// Agents is how many simulated agents there are at least. Those that do not
	// exist yet are added, each with these Resources.
	Agents    int                 `json:"agents"`
	Resources resources.Resources `json:"resources"`
	// Real says that the agents are real ones. One is deactivated after Silence
	// without a report, and removed after Absence more.
	Real             bool          `json:"-"`
	Silence, Absence time.Duration `json:"-"`
}

func (call Lead) apply(s *State) error {
	if isReal := len(s.machines)+len(s.jobs) > 0; isReal != call.Real && (isReal || s.alloc.Stats().Agents > 0) {
		return ErrOtherAgents
	}
	s.silence, s.absence = call.Silence, call.Absence
	for id, m := range s.machines {
		s.setSilent(id, m.Silent)
	}
	// Every stream ends with the last leader's term.
	for _, id := range slices.Sorted(maps.Keys(s.frameworks)) {
		if f := s.frameworks[id]; f.Kind == forJobs {
			must(s.alloc.ActivateFramework(id))
		} else {
			s.send(f, Closed{})
			s.deactivate(f, max(f.Failover, electionGrace))
		}
	}
	// The clock keeps offer IDs from repeating after a restart without the state.
	s.epoch = max(s.alloc.Stats().Epoch+1, uint64(max(s.now.UnixMilli(), 0)))
	must(s.alloc.RaiseEpoch(s.epoch))
	s.changed.epoch = true

	for i := range call.Agents {
		id := resources.AgentID(fmt.Sprintf("agent-%d", i+1))
		err := s.alloc.AddAgent(simulatedAgent(id, call.Resources))
		if err == nil {
			s.changed.agents.add(id)
		} else if !errors.Is(err, allocator.ErrExists) {
			return err
		}
	}
	return nil
}

func simulatedAgent(id resources.AgentID, total resources.Resources) allocator.Agent {
	// A client may try to reach the agent, and no host has a name in this domain.
	attributes, err := placement.NewAttributes(map[string]string{HostAttribute: string(id) + ".invalid"})
	must(err)
	return allocator.Agent{ID: id, Resources: total, Attributes: attributes}
}
