package allocatortest

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// T is the part of [testing.TB] that a cluster uses. Fatalf must not return.
type T interface {
	Helper()
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Config describes a cluster. The zero value has no agents and a perfect network.
type Config struct {
	_ [0]func()

	// Allocator holds the settings of the real allocator.
	Allocator allocator.Config
	// Agents are there from the start.
	Agents []allocator.Agent
	// Work says what a task does, as it starts. If it is nil, every task runs
	// until it is stopped.
	Work func(allocator.TaskInfo) Work
	// Master, unless nil, sees every event as it is made. This is the place to
	// answer an [allocator.Wait], at once or through [Cluster.After]. An error
	// fails the test.
	Master func(*allocator.Allocator, allocator.Event) error

	// Delay is the most that a message takes: an event to a framework, or one
	// between the master and an agent. Each connection keeps its order.
	Delay time.Duration
	// Drop is the chance, from 0 to below 1, that a message breaks its connection.
	// All that is on its way there is lost, and a second later the framework
	// reconnects or the agent reports.
	Drop float64
	// Seed fixes the delays and the drops.
	Seed uint64
}

// Cluster is a master, its agents and its frameworks. Make one with [New]. It is
// not safe for concurrent use.
type Cluster struct {
	t      T
	config Config
	random *rand.Rand

	now     time.Time
	timers  []timer // soonest first
	running bool    // inside Run

	allocator  *allocator.Allocator
	down       bool
	restarting bool     // from when the master stops until every agent has reported
	postponed  []func() // until the restart is over

	frameworks map[allocator.FrameworkID]*client
	rivals     int
	agents     map[resources.AgentID]*agent
	unaudited  map[resources.AgentID]bool
	booked     map[allocator.TaskID]*task // from Launch to Ended
	history    []*Record
	saved      map[job][]time.Duration
}

// New returns a cluster whose clock reads midnight UTC on 1 January 2030. Every
// failure, its own or a framework's, goes to t.Fatalf. If t is nil, as in an
// example, a failure panics and nothing is logged.
func New(t T, config Config) *Cluster {
	if t == nil {
		t = panicking{}
	}
	t.Helper()
	c := &Cluster{
		t:          t,
		config:     config,
		random:     rand.New(rand.NewPCG(config.Seed, 0)),
		now:        time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		frameworks: map[allocator.FrameworkID]*client{},
		agents:     map[resources.AgentID]*agent{},
		unaudited:  map[resources.AgentID]bool{},
		booked:     map[allocator.TaskID]*task{},
		saved:      map[job][]time.Duration{},
	}
	c.notNegative("Config.Delay", config.Delay)
	if isChance := config.Drop >= 0 && config.Drop < 1; !isChance {
		c.failf("Config.Drop is %v, and must be from 0 to below 1", config.Drop)
	}
	a, err := allocator.New(c.settings())
	c.must("Config.Allocator", err)
	c.allocator = a
	c.must("Advance", a.Advance(c.now))
	for _, each := range config.Agents {
		c.must("Config.Agents", a.AddAgent(each))
	}
	return c
}

// Agents returns n agents, named a1, a2 and so on, that each have the resources
// in text such as "cpus:8;mem:16384". It panics if the text is malformed.
func Agents(n int, each string) []allocator.Agent {
	has := resources.MustParse(each)
	var agents []allocator.Agent
	for i := range n {
		agents = append(agents, allocator.Agent{ID: resources.AgentID(fmt.Sprint("a", i+1)), Resources: has})
	}
	return agents
}

// Allocator returns the allocator, which a restart replaces. A test may look at it
// and act on it as an operator or a framework would: add agents, set roles, drain,
// release a task. It must leave to the cluster the calls that give the time, read
// events or sync agents.
func (c *Cluster) Allocator() *allocator.Allocator { return c.allocator }

// settings returns the test's settings, with the events that the books need.
func (c *Cluster) settings() allocator.Config {
	settings := c.config.Allocator
	settings.EndedEvents = true
	return settings
}

func (c *Cluster) logf(format string, args ...any) {
	c.t.Helper()
	c.t.Logf("%s %s", c.now.Format(stamp), fmt.Sprintf(format, args...))
}

func (c *Cluster) failf(format string, args ...any) {
	c.t.Helper()
	c.t.Fatalf("allocatortest: at %s with seed %d: %s", c.now.Format(stamp), c.config.Seed, fmt.Sprintf(format, args...))
}

const stamp = "Jan 2 15:04:05.000"

func (c *Cluster) must(what string, err error) {
	c.t.Helper()
	if err != nil {
		c.failf("%s: %v", what, err)
	}
}

func (c *Cluster) notNegative(what string, d time.Duration) {
	c.t.Helper()
	if d < 0 {
		c.failf("%s is %v, and must not be negative", what, d)
	}
}

type panicking struct{}

func (panicking) Helper()                           {}
func (panicking) Logf(string, ...any)               {}
func (panicking) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
