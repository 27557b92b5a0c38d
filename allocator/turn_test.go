package allocator_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func (r *rig) capped(role roles.Path, most int) {
	spec := frameworkIn(role)
	spec.MaxOffers = most
	r.ok(r.AddFramework(spec))
}

// declineAt runs a round, and declines its offers without a filter.
func (r *rig) declineAt(now int) []string {
	events := r.at(now)
	for _, o := range events.offers() {
		r.decline(allocator.For(0), o)
	}
	return events.agents()
}

func TestACappedFrameworkGoesOnWhereItStopped(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(5, "cpus:4")
	r.capped("f", 2)
	assert.Equal(t, []string{"a1", "a2"}, r.declineAt(1))
	assert.Equal(t, []string{"a3", "a4"}, r.declineAt(2))

	var saved bytes.Buffer
	r.ok(r.Snapshot(&saved))
	var err error
	r.Allocator, err = allocator.Restore(&saved, allocator.Config{})
	r.ok(err)
	assert.Equal(t, []string{"a5", "a1"}, r.declineAt(3))
}

func TestAgentsInIDOrderStartFromTheFirst(t *testing.T) {
	r := newRig(t, allocator.MesosConfig())
	r.agents(5, "cpus:4")
	r.capped("f", 2)
	for now := range 3 {
		assert.Equal(t, []string{"a1", "a2"}, r.declineAt(now))
	}
}

func TestEveryFrameworkThatIsHeldBackSeesEveryAgent(t *testing.T) {
	const agents = 12
	for name, c := range map[string]struct {
		setUp func(*rig)
		// every is how many rounds pass between the answers of framework f.
		every int
	}{
		"a cap":                      {func(r *rig) { r.capped("f", 1) }, 1},
		"a cap, beside no cap":       {func(r *rig) { r.capped("f", 1); r.whole("g") }, 1},
		"two caps":                   {func(r *rig) { r.capped("f", 2); r.capped("g", 2) }, 1},
		"slower than another's pace": {func(r *rig) { r.capped("f", 1); r.capped("e", 1) }, 2},
		"a limit on cpus alone":      {func(r *rig) { r.whole("f"); r.roles(limited("f", "cpus:6")) }, 1},
		"a limit of one agent":       {func(r *rig) { r.whole("f", "g"); r.roles(limited("f", "cpus:4;mem:64")) }, 1},
		"another's guarantee":        {func(r *rig) { r.whole("f"); r.roles(guaranteed("g", "cpus:44")) }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, allocator.Config{})
			r.agents(agents, "cpus:4;mem:64")
			c.setUp(r)
			seen := map[resources.AgentID]bool{}
			var held []*allocator.Offer
			for now := 0; now < 200 && len(seen) < agents; now++ {
				held = slices.DeleteFunc(append(held, r.at(now).offers()...), func(o *allocator.Offer) bool {
					if o.Framework == "f" && now%c.every != 0 {
						return false
					}
					if o.Framework == "f" && o.Resources.Quantities().Get("cpus") > 0 {
						seen[o.Agent] = true
					}
					r.decline(allocator.For(0), o)
					return true
				})
			}
			assert.Len(t, seen, agents)
		})
	}
}
