package sim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/resources"
)

// frameworks is the part of the frameworks that depends on the kind of offer.
type frameworks interface {
	// describe returns the framework of a role that has these jobs.
	describe(jobs []*job) allocator.Framework
	// submit says that a job has arrived, and requeue that some of its tasks wait again.
	submit(*job) error
	requeue(*job) error
	// withdraw says that a job wants no more tasks.
	withdraw(*job) error
	// retainted says that an agent's taints have changed.
	retainted(scenario.Event) error
	// answer accepts or declines every offer.
	answer([]*allocator.Offer) error
	// explain says why a job's tasks are waiting. It may disturb later rounds.
	explain(*job) (allocator.Explanation, error)
}

func config(settings scenario.Settings) allocator.Config {
	c := settings.Config()
	// Frameworks answer at once, can use any crumb, and refuse only what they cannot use.
	c.Lease, c.Minimums, c.Patience = allocator.Forever, noMinimum, allocator.Forever
	if settings.Policy == scenario.Kill {
		c.Hooks = []allocator.Hook{{Name: "newest first", Reclaim: priceByAge{}}}
	}
	return c
}

// noMinimum lets any amount be offered.
var noMinimum = []resources.Quantities{{}}

// priceByAge makes the newest task the cheapest, whatever its size or checkpoints.
type priceByAge struct{}

func (priceByAge) Price(e allocator.Eviction) (float64, bool) {
	return e.Now.Sub(e.Task.Started).Seconds(), true
}

func (s *simulation) setUp() (err error) {
	if s.alloc, err = allocator.New(config(s.settings)); err != nil {
		return fmt.Errorf("settings: %w", err)
	}
	if err := s.alloc.Advance(zero); err != nil {
		return err
	}
	for _, agent := range s.scenario.Agents {
		if err := s.alloc.AddAgent(agent); err != nil {
			return fmt.Errorf("agents: %w", err)
		}
	}
	if _, err := s.alloc.SetRoles(allocator.RoleUpdate{Roles: s.scenario.Roles, Force: true}); err != nil {
		return fmt.Errorf("roles: %w", err)
	}
	return s.addFrameworks()
}

func (s *simulation) addFrameworks() error {
	s.jobs = make([]job, len(s.scenario.Jobs))
	s.frameworks = sized{s}
	if s.settings.Offers == scenario.Whole {
		s.frameworks = newWhole(s)
	}
	if s.settings.Until == never {
		// Nearly every task will have an attempt, and a list of millions is slow to grow.
		tasks := 0
		for i := range s.scenario.Jobs {
			tasks += s.scenario.Jobs[i].Tasks
		}
		s.attempts = make([]Attempt, 0, tasks)
	}
	s.byID = make(map[string]*job, len(s.jobs))
	byFramework := map[allocator.FrameworkID][]*job{}
	for i := range s.jobs {
		j := &s.jobs[i]
		*j = job{Job: &s.scenario.Jobs[i], index: i, fate: Fate{Start: never, Finish: never, Cancel: never, Closed: never}}
		s.byID[j.ID] = j
		byFramework[j.framework()] = append(byFramework[j.framework()], j)
	}
	for _, id := range slices.Sorted(maps.Keys(byFramework)) {
		if err := s.alloc.AddFramework(s.frameworks.describe(byFramework[id])); err != nil {
			return fmt.Errorf("jobs: %w", err)
		}
	}
	return nil
}
