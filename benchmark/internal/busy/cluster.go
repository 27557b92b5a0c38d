// Package busy keeps an allocator in a busy steady state: a full cluster with a
// standing backlog, in which tasks end, jobs arrive and agents come and go, with
// quota and gangs at work. It plays the master and the frameworks through the
// public API, keeps books of its own, and fails the test if the allocator breaks
// a rule.
//
// The workload's numbers are round assumptions, fitted to no trace. Arrivals have
// random streams of their own, so every version of the library meets the same jobs.
package busy

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

const (
	// load is the work that arrives, over the capacity. Above 1 a queue is steady
	// only if some work gives up, which a job does after meanPatience.
	load         = 1.5
	meanPatience = 10 * time.Minute
	// An agent leaves without warning after meanLifetime, and is away for absence.
	meanLifetime, absence = 24 * time.Hour, 5 * time.Minute
)

// The random streams of one seed.
const (
	streamDecisions = iota // for what depends on the allocator's decisions
	streamRoles
	streamPlainJobs
	streamGPUJobs
	streamChurn
)

var origin = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// Options say which cluster to run.
type Options struct {
	// Agents is at least 100, so that there is a rack of each kind.
	Agents int
	Seed   uint64
	Config allocator.Config
	// Devices backs GPUs with devices, and has half of the tasks that would take one GPU take a part.
	Devices bool
	// Elastic lets gangs start with half of their tasks.
	Elastic bool
	// Stopwatch reads the clock by which the library's calls are timed.
	Stopwatch func() time.Duration
}

func (o Options) stream(n uint64) *rand.Rand { return rand.New(rand.NewPCG(o.Seed, n)) }

// Cluster is the master, the frameworks and their books.
type Cluster struct {
	options   Options
	tb        testing.TB
	allocator *allocator.Allocator
	random    *rand.Rand
	agenda    agenda
	// calls have been decided on. They are made together, so that the books are not timed.
	calls []func() error

	machines    []*machine
	byID        map[resources.AgentID]*machine
	prober      *team
	jobs        map[allocator.RequestID]*job
	submitted   int
	tasks       map[allocator.TaskID]*task
	notices     map[allocator.NoticeID][]*task
	total, used vector
	figures     Figures
}

// Start returns a cluster that has been filled, and has then run for a while in
// long steps. Its figures start from there.
func Start(tb testing.TB, o Options, warmUp time.Duration) *Cluster {
	a, err := allocator.New(o.Config)
	c := &Cluster{
		options: o, tb: tb, allocator: a, random: o.stream(streamDecisions), agenda: newAgenda(),
		byID:    map[resources.AgentID]*machine{},
		jobs:    map[allocator.RequestID]*job{},
		tasks:   map[allocator.TaskID]*task{},
		notices: map[allocator.NoticeID][]*task{},
	}
	c.must(err)
	plainCPUs := c.addMachines()
	teams := c.addTeams()
	c.fill(newSource(o, false, teams, plainCPUs), newSource(o, true, teams, c.total[gpus]))
	for c.agenda.now < warmUp {
		c.step(20 * time.Second)
	}
	for range 5 {
		c.Tick()
	}
	c.figures = Figures{}
	c.probe()
	return c
}

// addMachines returns the cpus of those without GPUs, where any job may go.
func (c *Cluster) addMachines() (plainCPUs resources.Amount) {
	for i := range c.options.Agents {
		m := newMachine(i)
		c.machines = append(c.machines, m)
		c.byID[m.id] = m
		c.join(m)
		if m.size[gpus] == 0 {
			plainCPUs += m.size[cpus]
		}
	}
	return plainCPUs
}

func (c *Cluster) addTeams() []*team {
	teams, configs := newTeams(c.options, c.total)
	c.prober = &team{role: &role{path: "probe"}, framework: "probe"}
	configs = append(configs, roles.Config{Path: c.prober.path, Guarantee: probeSize.times(8).quantities()})
	c.call(func() error {
		_, err := c.allocator.SetRoles(allocator.RoleUpdate{Roles: configs})
		return err
	})
	for _, t := range append(slices.Clone(teams), c.prober) {
		framework := allocator.Framework{ID: t.framework, Roles: []roles.Path{t.path}, Sized: true}
		c.call(func() error { return c.allocator.AddFramework(framework) })
	}
	return teams
}

// fill starts near the steady state. First come the jobs that would be found
// running, and then the excess that would be found waiting.
func (c *Cluster) fill(sources ...*source) {
	const attainable = 0.95
	for _, s := range sources {
		for range int(attainable * s.rate * s.meanRuntime) {
			c.submit(s.drawRunning())
		}
	}
	c.step(0)
	for _, s := range sources {
		for range int((load - attainable) * s.rate * meanPatience.Seconds()) {
			c.submit(s.draw(0))
		}
		c.agenda.poisson(s.random, load*s.rate, func(at time.Duration) { c.submit(s.draw(at)) })
	}
	churn := c.options.stream(streamChurn)
	c.agenda.poisson(churn, float64(len(c.machines))/meanLifetime.Seconds(), func(time.Duration) {
		c.leave(c.machines[churn.IntN(len(c.machines))])
	})
}

// Tick lets a second pass, tells the allocator what happened, runs a round and answers it.
func (c *Cluster) Tick() { c.step(time.Second) }

func (c *Cluster) step(d time.Duration) {
	now := origin.Add(c.agenda.now + d)
	c.calls = slices.Insert(c.calls, 0, func() error { return c.allocator.Advance(now) })
	c.agenda.pass(d)
	c.exchange()
	round := c.timed(func() { c.must(c.allocator.Allocate(now)) })
	c.figures.Rounds = append(c.figures.Rounds, round)
	c.exchange()
}

func (c *Cluster) call(f func() error) { c.calls = append(c.calls, f) }

// exchange makes the calls and handles the events, until there are no more of either.
func (c *Cluster) exchange() {
	for {
		var events []allocator.Event
		c.timed(func() {
			for _, call := range c.calls {
				c.must(call())
			}
			events = slices.Collect(c.allocator.Events())
		})
		c.calls = nil
		if len(events) == 0 {
			return
		}
		for len(events) > 0 {
			events = events[c.handle(events):]
		}
	}
}

// timed charges f to the library.
func (c *Cluster) timed(f func()) time.Duration {
	start := c.options.Stopwatch()
	f()
	took := c.options.Stopwatch() - start
	c.figures.Library += took
	return took
}

func (c *Cluster) join(m *machine) {
	m.up = true
	c.total.add(m.size, 1)
	agent := m.agent()
	if c.options.Devices {
		agent.Devices = m.devices()
	}
	c.call(func() error { return c.allocator.AddAgent(agent) })
}

func (c *Cluster) leave(m *machine) {
	if !m.up {
		return
	}
	for len(m.tasks) > 0 {
		c.stop(m.tasks[0], allocator.Evicted)
	}
	m.up = false
	c.total.add(m.size, -1)
	c.call(func() error { return c.allocator.RemoveAgent(m.id) })
	c.agenda.after(absence, func() { c.join(m) })
}

func (c *Cluster) must(err error) {
	if err != nil {
		c.tb.Fatal(err)
	}
}

func (c *Cluster) expect(ok bool, format string, args ...any) {
	if !ok {
		c.tb.Fatalf(format, args...)
	}
}
