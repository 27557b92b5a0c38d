package state

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// load tells a new allocator what the records say. It decides nothing, and the
// records stay as they are.
func load(r *Records, config allocator.Config) (*State, error) {
	config.Epoch = r.Epoch
	alloc, err := allocator.New(config)
	if err != nil {
		return nil, err
	}
	s := newState(alloc)
	s.now, s.seq, s.earlier, s.removed = r.Time, r.Seq, r.Counters, slices.Clone(r.Removed)
	for _, step := range []func(*Records) error{s.loadClock, s.loadRoles, s.loadFrameworks, s.loadTasks, s.loadAgents} {
		if err := step(r); err != nil {
			return nil, fmt.Errorf("the stored records contradict each other: %w", err)
		}
	}
	s.earlier.TasksLaunched -= alloc.Stats().TasksLaunched // Those that it took over are counted already.
	return s, nil
}

func (s *State) loadClock(r *Records) error {
	if r.Time.IsZero() {
		return nil
	}
	return s.alloc.Advance(r.Time)
}

func (s *State) loadRoles(r *Records) error {
	if r.Roles == nil {
		return nil
	}
	_, err := s.alloc.SetRoles(allocator.RoleUpdate{Roles: *r.Roles, Force: true})
	return err
}

func (s *State) loadFrameworks(r *Records) error {
	for _, id := range slices.Sorted(maps.Keys(r.Frameworks)) {
		record := r.Frameworks[id]
		if record.Description.ID != id {
			return fmt.Errorf("framework %q is malformed", id)
		}
		f, err := s.addFramework(record.Description)
		if err != nil {
			return err
		}
		must(s.alloc.DeactivateFramework(id))
		f.Failover, f.Expires = record.Failover, record.Expires
		if !f.Expires.IsZero() {
			s.timers.ReplaceOrInsert(f.expiry())
		}
	}
	return nil
}

func (s *State) loadTasks(r *Records) error {
	for id, record := range r.Tasks {
		f, ok := s.frameworks[record.Framework]
		if !ok || id != globalID(f.ID, record.ID) || record.running() != (record.Booking != nil) {
			return fmt.Errorf("task %q is malformed", id)
		}
		if record.running() && (r.Agents[record.Agent] == nil || record.Booking.Task.ID != id) {
			return fmt.Errorf("task %q is not booked on a known agent", id)
		}
		t := record.task
		t.Pending = slices.Clone(t.Pending)
		f.Tasks[t.ID] = &t
		if t.running() {
			s.timers.ReplaceOrInsert(f.finish(&t))
		}
	}
	return nil
}

func (s *State) loadAgents(r *Records) error {
	booked := map[resources.AgentID][]allocator.ReportedTask{}
	for _, t := range r.Tasks {
		if t.Booking != nil {
			booked[t.Agent] = append(booked[t.Agent], *t.Booking)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(r.Agents)) {
		if err := s.loadAgent(id, r.Agents[id], booked[id]); err != nil {
			return err
		}
	}
	return nil
}

func (s *State) loadAgent(id resources.AgentID, record *agentRecord, booked []allocator.ReportedTask) error {
	agent := simulatedAgent(id, resources.Resources(record.Resources))
	if _, err := s.alloc.SyncAgent(allocator.AgentReport{Agent: agent, Tasks: booked}); err != nil {
		return err
	}
	for _, taint := range record.Taints {
		if err := s.alloc.Taint(id, taint); err != nil {
			return err
		}
	}
	if !record.DrainBy.IsZero() {
		if _, err := s.alloc.Drain([]resources.AgentID{id}, record.DrainBy); err != nil {
			return err
		}
	}
	return s.alloc.SetMaintenance(id, record.Maintenance)
}
