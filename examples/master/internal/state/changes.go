package state

import (
	"slices"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// changes name the records that are out of date.
type changes struct {
	whole, epoch, roles bool

	removed    []allocator.FrameworkID
	agents     set[resources.AgentID]
	frameworks set[allocator.FrameworkID]
	tasks      set[allocator.TaskID]
	requests   set[requestKey]
	jobs       set[protocol.JobID]
}

type set[K comparable] map[K]bool

func (s *set[K]) add(key K) {
	if *s == nil {
		*s = set[K]{}
	}
	(*s)[key] = true
}

func (c *changes) isEmpty() bool {
	return !c.whole && !c.epoch && !c.roles && len(c.agents)+len(c.frameworks)+len(c.tasks)+len(c.requests)+len(c.jobs) == 0
}

// Changes returns the entry that brings a [Replica] up to date with the calls
// made since the last one, or nil if they left nothing to store. It shares memory
// with the state, and so must be encoded before the next call.
func (s *State) Changes() *Records {
	c := s.changed
	if c.isEmpty() {
		return nil
	}
	s.changed = changes{}
	s.seq++
	stats := s.alloc.Stats()
	entry := &Records{
		Seq: s.seq, Time: s.now, Whole: c.whole, Epoch: stats.Epoch, Counters: s.earlier.plus(stats),
		Removed:    c.removed,
		Agents:     tableOf(c.agents, s.agentRecord),
		Frameworks: tableOf(c.frameworks, s.frameworkRecord),
		Tasks:      tableOf(c.tasks, s.taskRecord),
		Requests:   tableOf(c.requests, s.requestRecord),
		Jobs:       tableOf(c.jobs, func(id protocol.JobID) *job { return s.jobs[id] }),
	}
	if c.roles {
		entry.Roles = new(append([]roles.Config{}, s.alloc.RoleConfigs()...))
	}
	return entry
}

// changeAll makes the next entry a whole one, of all that version 1 could hold.
func (s *State) changeAll() {
	s.changed = changes{whole: true, roles: true, removed: slices.Clone(s.removed)}
	for _, id := range s.alloc.Agents() {
		s.changed.agents.add(id)
	}
	for _, f := range s.frameworks {
		s.changed.frameworks.add(f.ID)
		for _, t := range f.Tasks {
			s.touch(f, t)
		}
	}
}

func (s *State) touch(f *framework, t *task) { s.changed.tasks.add(GlobalID(f.ID, t.ID)) }

func tableOf[K comparable, V any](keys set[K], record func(K) *V) map[K]*V {
	table := make(map[K]*V, len(keys))
	for key := range keys {
		table[key] = record(key)
	}
	return table
}

func (s *State) agentRecord(id resources.AgentID) *agentRecord {
	info, err := s.alloc.Agent(id)
	if err != nil {
		return nil
	}
	return &agentRecord{
		Resources: resourceText(info.Agent.Resources), Machine: s.machines[id],
		Taints: info.Taints, DrainBy: info.DrainBy, Maintenance: info.Maintenance,
	}
}

func (s *State) frameworkRecord(id allocator.FrameworkID) *frameworkRecord {
	f, ok := s.frameworks[id]
	if !ok {
		return nil
	}
	return &frameworkRecord{Description: f.description, Kind: f.Kind, Failover: f.Failover, Expires: f.Expires}
}

func (s *State) taskRecord(id allocator.TaskID) *taskRecord {
	f, t := s.find(id)
	if t == nil {
		return nil
	}
	record := &taskRecord{task: *t, Framework: f.ID}
	if info, err := s.alloc.Task(id); err == nil {
		record.Booking = new(info.Report())
	}
	return record
}

func (s *State) requestRecord(key requestKey) *request {
	owner, id := key.split()
	if f, ok := s.frameworks[owner]; ok {
		return f.requests[id]
	}
	return nil
}
