package benchmark

import (
	"strconv"
	"testing"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

const day = 24 * time.Hour

// standardAgent is the agent of Mesos's own benchmarks.
var standardAgent = resources.MustParse("cpus:24;mem:4096;disk:4096;ports:[31000-32000]")

// cluster plays the master and the frameworks of one allocator. Any error ends
// the benchmark.
type cluster struct {
	*allocator.Allocator
	tb  testing.TB
	now time.Time
	// tick is the time between rounds.
	tick time.Duration
	// offers are those of the last call of round.
	offers []*allocator.Offer
	// accepted and launched count tasks. The i-th accepted has the ID taskID(i).
	accepted, launched int
}

func newCluster(tb testing.TB, config allocator.Config) *cluster {
	a, err := allocator.New(config)
	c := &cluster{Allocator: a, tb: tb, now: time.Unix(1_700_000_000, 0), tick: time.Millisecond}
	c.must(err)
	c.must(c.Advance(c.now))
	return c
}

// must and expect stand in for testify, whose checks walk the stack even when
// they pass, and so cost more than many of the calls that are timed.
func (c *cluster) must(err error) {
	if err != nil {
		c.tb.Helper()
		c.tb.Fatal(err)
	}
}

func (c *cluster) expect(what string, want, got int) {
	if got != want {
		c.tb.Helper()
		c.tb.Fatalf("%s: want %d, got %d", what, want, got)
	}
}

func name[T ~string](prefix string, i int) T { return T(prefix + strconv.Itoa(i)) }

func agentID(i int) resources.AgentID         { return name[resources.AgentID]("agent", i) }
func frameworkID(i int) allocator.FrameworkID { return name[allocator.FrameworkID]("framework", i) }
func requestID(i int) allocator.RequestID     { return name[allocator.RequestID]("request", i) }
func taskID(i int) allocator.TaskID           { return name[allocator.TaskID]("task", i) }
func flatRole(i int) roles.Path               { return name[roles.Path]("role", i) }

func (c *cluster) addAgents(n int, each resources.Resources) {
	for i := range n {
		c.must(c.AddAgent(allocator.Agent{ID: agentID(i), Resources: each}))
	}
}

// addWhole adds n frameworks that take whole offers, the i-th in role(i).
func (c *cluster) addWhole(n int, role func(int) roles.Path) {
	for i := range n {
		c.must(c.AddFramework(allocator.Framework{ID: frameworkID(i), Roles: []roles.Path{role(i)}}))
	}
}

// addSized is addWhole for frameworks that take sized offers.
func (c *cluster) addSized(n int, role func(int) roles.Path) {
	for i := range n {
		c.must(c.AddFramework(allocator.Framework{ID: frameworkID(i), Roles: []roles.Path{role(i)}, Sized: true}))
	}
}

func (c *cluster) setRoles(configs ...roles.Config) {
	_, err := c.SetRoles(allocator.RoleUpdate{Roles: configs, Force: true})
	c.must(err)
}

// request sets a framework's only request.
func (c *cluster) request(framework, count int, shape resources.Resources) {
	c.must(c.SetRequests(frameworkID(framework), allocator.Request{ID: "work", Resources: shape, Count: count}))
}

func (c *cluster) allocate() {
	c.now = c.now.Add(c.tick)
	c.must(c.Allocate(c.now))
}

// round runs a round, drains the events, and keeps the offers.
func (c *cluster) round() {
	c.allocate()
	c.offers = c.offers[:0]
	for event := range c.Events() {
		if offer, ok := event.(*allocator.Offer); ok {
			c.offers = append(c.offers, offer)
		}
	}
}

// declineAll declines the offers of the last round, with one call for each.
func (c *cluster) declineAll(refuse time.Duration) {
	for _, offer := range c.offers {
		c.decline(offer, refuse)
	}
	clear(c.offers)
	c.offers = c.offers[:0]
}

func (c *cluster) decline(offer *allocator.Offer, refuse time.Duration) {
	c.must(c.Decline(allocator.Decline{
		Framework: offer.Framework,
		Offers:    []allocator.OfferID{offer.ID},
		Refuse:    allocator.For(refuse),
	}))
}

// accept starts one task on all of an offer.
func (c *cluster) accept(offer *allocator.Offer) {
	c.must(c.Accept(allocator.Accept{
		Framework: offer.Framework,
		Offers:    []allocator.OfferID{offer.ID},
		Tasks:     []allocator.Task{{ID: taskID(c.accepted)}},
	}))
	c.accepted++
}

// place runs a round, accepts each offer, and counts the launches.
func (c *cluster) place() {
	c.allocate()
	for event := range c.Events() {
		switch e := event.(type) {
		case *allocator.Offer:
			c.accept(e)
		case *allocator.Launch:
			c.launched++
		}
	}
}
