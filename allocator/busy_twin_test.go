package allocator

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// A busyCluster has a longer queue than the machine's histories build up. It runs its
// frameworks by a random stream, so two that decide alike are given the same calls.
type busyCluster struct {
	*Allocator
	t        require.TestingT
	random   *rand.Rand
	teams    []roles.Path
	running  []TaskID
	requests int
}

func newBusyCluster(t require.TestingT, teams int, seed uint64) *busyCluster {
	a, err := New(Config{})
	require.NoError(t, err)
	c := &busyCluster{Allocator: a, t: t, random: rand.New(rand.NewPCG(seed, 0))}
	for i := range 12 {
		require.NoError(t, a.AddAgent(Agent{
			ID: resources.AgentID(fmt.Sprint("a", i)), Resources: resources.MustParse("cpus:12;mem:40"),
			Attributes: placement.MustParseAttributes(fmt.Sprint("zone:z", i%3)),
		}))
	}
	var update RoleUpdate
	for i := range teams {
		team := roles.Path(fmt.Sprint("team", i))
		c.teams = append(c.teams, team)
		require.NoError(t, a.AddFramework(Framework{ID: FrameworkID(team), Roles: []roles.Path{team}, Sized: true}))
		if i%2 == 0 && i < 12 {
			guarantee := []string{"cpus:12", "cpus:9;mem:30"}[c.random.IntN(2)]
			update.Roles = append(update.Roles, roles.Config{Path: team, Guarantee: resources.MustParseQuantities(guarantee)})
		}
	}
	_, err = a.SetRoles(update)
	require.NoError(t, err)
	return c
}

func (c *busyCluster) submit() {
	r := c.random
	c.requests++
	id := fmt.Sprint("r", c.requests)
	request := Request{ID: RequestID(id), Count: 1 + r.IntN(3), Priority: r.IntN(2)}
	request.Resources = resources.MustParse(fmt.Sprintf("cpus:%d;mem:%d", 1+r.IntN(6), 1+r.IntN(20)))
	switch r.IntN(8) {
	case 0:
		request.Hints = Hints{HintGang: id}
	case 1:
		request.Constraint = placement.MustRequire(placement.Condition{Name: "zone", Op: placement.Equals, Value: "z0"})
	case 2:
		request.Resources = resources.MustParse("cpus:3;mem:9")
	case 3:
		request.Min = 1
	}
	require.NoError(c.t, c.SetRequests(FrameworkID(c.teams[r.IntN(len(c.teams))]), request))
}

// tick submits jobs, ends tasks, and returns the offers of a round, which it accepts.
func (c *busyCluster) tick(now time.Time, jobs, ends int, beforeRound func()) (offers []string) {
	for range jobs {
		c.submit()
	}
	for range min(ends, len(c.running)) {
		i := c.random.IntN(len(c.running))
		require.NoError(c.t, c.Release(c.running[i]))
		c.running = slices.Delete(c.running, i, i+1)
	}
	beforeRound()
	require.NoError(c.t, c.Allocate(now))
	var accepts []Accept
	var last RequestID
	for event := range c.Events() {
		o, ok := event.(*Offer)
		if !ok {
			continue
		}
		if o.GangSize == 0 || o.Request != last {
			accepts = append(accepts, Accept{Framework: o.Framework})
		}
		accept, task := &accepts[len(accepts)-1], TaskID(fmt.Sprint("t", o.ID))
		accept.Offers, accept.Tasks = append(accept.Offers, o.ID), append(accept.Tasks, Task{ID: task, Offer: o.ID})
		c.running, last = append(c.running, task), o.Request
		offers = append(offers, fmt.Sprint(o.Request, " ", o.Agent))
	}
	for _, accept := range accepts {
		require.NoError(c.t, c.Accept(accept))
	}
	return offers
}

func TestShortcutsChangeNoOfferInABusyCluster(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		teams, seed := rapid.SampledFrom([]int{3, 8, 40}).Draw(t, "teams"), rapid.Uint64().Draw(t, "seed")
		c, twin := newBusyCluster(t, teams, seed), newBusyCluster(t, teams, seed)
		now, jobs := time.Unix(0, 0), 120
		for _, ends := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 3, 20}), 12, 12).Draw(t, "ends") {
			now = now.Add(20 * time.Second)
			require.Equal(t, twin.tick(now, jobs, ends, twin.forgetShortcuts), c.tick(now, jobs, ends, func() {}))
			auditLanes(c.Allocator)
			auditOfferLine(c.Allocator)
			jobs = 5
		}
	})
}
