package state

import (
	"fmt"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
)

// A machine is what is known of a real agent, beyond what the allocator knows.
type machine struct {
	Instance string `json:"instance"`
	Start    uint64 `json:"start"`
	// Declared is the agent's resources without the reservations made since.
	Declared   resourceText         `json:"declared"`
	Attributes placement.Attributes `json:"attributes"`
	Devices    []allocator.Device   `json:"devices,omitempty"`
	// Silent says that it is deactivated.
	Silent bool `json:"silent,omitempty"`

	due time.Time // when it counts as silent or, if it does, is removed
}

// StreamOf names the stream on which a real agent hears [Reordered].
func StreamOf(id resources.AgentID) StreamID { return StreamID("agent/" + id) }

// Report takes a real agent's report. Its first one adds the agent.
type Report protocol.Report

func (call Report) apply(s *State) error {
	id := call.Agent.ID
	m, known := s.machines[id]
	switch {
	case known && m.Instance != call.Instance && !m.Silent:
		return fmt.Errorf("agent %q %w, with another directory; if that one is gone, try again in %v", id, allocator.ErrExists, s.silence)
	case known && m.Instance == call.Instance && call.Start < m.Start:
		return fmt.Errorf("%w: agent %q has started again since this report", allocator.ErrStale, id)
	case !known || m.Instance != call.Instance || m.Start != call.Start:
		if err := s.register(call); err != nil {
			return err
		}
	}
	s.setSilent(id, call.Leaving)
	for _, held := range s.tasksOn(id) {
		f, t := s.find(held)
		exit, ended := call.Ended[t.Process.Run]
		_, running := call.Running[t.Process.Run]
		// A brief task may have come and gone between two reports.
		if !t.Process.Started && (running || ended && !exit.Interrupted) {
			t.Process.Started = true
			s.report(f, t, ending{state: Running})
		}
		if ended {
			s.exited(f, t, exit)
			s.dispatch()
		}
	}
	return nil
}

// register takes on an agent that has just started, and so runs nothing. The tasks
// that it had are lost.
func (s *State) register(call Report) error {
	agent := call.Agent
	m, known := s.machines[agent.ID]
	if known && resources.Resources(m.Declared).Equal(agent.Resources) {
		info, err := s.alloc.Agent(agent.ID)
		must(err)
		agent.Resources = info.Agent.Resources
	}
	if _, err := s.alloc.SyncAgent(allocator.AgentReport{Agent: agent}); err != nil {
		return err
	}
	if !known {
		m = new(machine)
		s.machines[agent.ID] = m
	}
	m.Instance, m.Start = call.Instance, call.Start
	m.Declared, m.Attributes, m.Devices = resourceText(call.Agent.Resources), agent.Attributes, agent.Devices
	s.changed.agents.add(agent.ID)
	s.dispatch()
	return nil
}

// setSilent also starts the time to the agent's next stage: from heard to silent,
// or from silent to removed.
func (s *State) setSilent(id resources.AgentID, silent bool) {
	m := s.machines[id]
	if m.Silent != silent {
		m.Silent = silent
		s.changed.agents.add(id)
	}
	s.timers.Delete(timer{at: m.due, agent: id})
	if silent {
		must(s.alloc.DeactivateAgent(id))
		m.due = s.now.Add(s.absence)
	} else {
		must(s.alloc.ActivateAgent(id))
		m.due = s.now.Add(s.silence)
	}
	s.timers.ReplaceOrInsert(timer{at: m.due, agent: id})
}

func (s *State) timeOut(id resources.AgentID) {
	m := s.machines[id]
	if !m.Silent {
		s.setSilent(id, true)
		return
	}
	s.timers.Delete(timer{at: m.due, agent: id})
	must(s.alloc.RemoveAgent(id))
	delete(s.machines, id)
	s.changed.agents.add(id)
	s.dispatch()
}

func (s *State) tasksOn(id resources.AgentID) []allocator.TaskID {
	info, _ := s.alloc.Agent(id)
	return info.Tasks
}

// Orders answers a report that has been taken.
func (s *State) Orders(report protocol.Report) (protocol.Orders, error) {
	id := report.Agent.ID
	if m, known := s.machines[id]; !known || m.Instance != report.Instance || m.Start != report.Start {
		return protocol.Orders{}, fmt.Errorf("%w: agent %q has been replaced or removed since this report", allocator.ErrStale, id)
	}
	orders := protocol.Orders{Runs: map[protocol.RunID]protocol.Order{}}
	for _, held := range s.tasksOn(id) {
		f, t := s.find(held)
		order := protocol.Order{Want: t.Process.Want}
		if _, running := report.Running[t.Process.Run]; !running {
			order.Program, order.Checkpoint = s.programOf(f, t)
		}
		orders.Runs[t.Process.Run] = order
	}
	return orders, nil
}
