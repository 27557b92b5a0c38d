package state

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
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
	for _, step := range []func(*Records) error{
		(*Records).check, s.loadClock, s.loadRoles, s.loadFrameworks, s.loadTasks, s.loadAgents, s.loadRequests, s.loadJobs,
	} {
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
		f, err := s.addFramework(record.Description, record.Kind)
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
	for _, record := range r.Tasks {
		f, t := s.frameworks[record.Framework], record.task
		t.Pending = slices.Clone(t.Pending)
		if t.Process != nil {
			t.Process = new(*t.Process)
		}
		f.Tasks[t.ID] = &t
		s.setEnd(f, &t, t.Ends)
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
	if m := record.Machine; m != nil {
		s.machines[id] = new(*m)
		agent.Attributes, agent.Devices = m.Attributes, m.Devices
	}
	if _, err := s.alloc.SyncAgent(allocator.AgentReport{Agent: agent, Tasks: booked}); err != nil {
		return err
	}
	for _, booking := range booked {
		// A task that is stopping anyway costs nothing, so that no other is taken in its place.
		if _, t := s.find(booking.Task.ID); stopping(t) {
			must(s.alloc.UpdateTask(allocator.TaskUpdate{ID: booking.Task.ID, Save: allocator.For(0), Restore: allocator.For(0)}))
		}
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

func stopping(t *task) bool { return t.Process != nil && t.Process.Want != protocol.Run }

func (s *State) loadRequests(r *Records) error {
	for _, key := range slices.Sorted(maps.Keys(r.Requests)) {
		owner, id := key.split()
		stored := *r.Requests[key]
		stored.before = stored.Finished
		if err := s.alloc.SetRequests(owner, stored.remaining()); err != nil {
			return err
		}
		s.frameworks[owner].requests[id] = &stored
	}
	return nil
}

// loadJobs declares them oldest first, which keeps their order in the queue.
func (s *State) loadJobs(r *Records) error {
	for _, stored := range inOrder(r.Jobs) {
		j := new(*stored)
		j.Ranks = slices.Clone(j.Ranks)
		s.jobs[j.Spec.ID] = j
		if !j.Ended.IsZero() {
			s.endedJobs = append(s.endedJobs, j.Spec.ID)
			continue
		}
		f, ok := s.frameworks[j.framework()]
		if !ok || slices.Contains(s.tasksOf(j), nil) {
			return fmt.Errorf("job %q lacks its framework or a task", j.Spec.ID)
		}
		f.jobs++
		// A gang that is stopping is declared when it has stopped, so that it is not topped up.
		if j.Result != "" || j.rigid() && slices.ContainsFunc(s.tasksOf(j), stopping) {
			continue
		}
		if err := s.declare(j); err != nil {
			return err
		}
	}
	return nil
}
