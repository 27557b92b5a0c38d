package busy

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/roles"
)

// A role is an organisation, a department or a team.
type role struct {
	path        roles.Path
	parent      *role
	entitlement float64 // its part of the cluster
	limit, used vector  // a zero limit is none
}

// A team is a leaf role with one framework.
type team struct {
	*role
	framework allocator.FrameworkID
	phase     float64 // of its swings in demand
}

// A chart is the roles, as they are being drawn.
type chart struct {
	random  *rand.Rand
	total   vector
	teams   []*team
	configs []roles.Config
}

type level struct {
	name  string
	width int
}

// newTeams makes four organisations of w departments of w teams, where w is 2 for
// 100 agents, 4 for 1,000 and 8 for 10,000.
func newTeams(o Options, total vector) ([]*team, []roles.Config) {
	c := chart{random: o.stream(streamRoles), total: total}
	width := max(2, int(math.Round(math.Pow(float64(o.Agents), 0.3)/2)))
	c.divide(&role{entitlement: 1}, []level{{"org", 4}, {"/dept", width}, {"/team", width}})
	return c.teams, c.configs
}

// divide gives a role children with log-normal entitlements. Each is guaranteed
// 60% of its entitlement, and one in four is limited to 150%.
func (c *chart) divide(parent *role, levels []level) {
	if len(levels) == 0 {
		id := allocator.FrameworkID(fmt.Sprint("fw", len(c.teams)))
		c.teams = append(c.teams, &team{role: parent, framework: id, phase: 2 * math.Pi * c.random.Float64()})
		return
	}
	weights, sum := make([]float64, levels[0].width), 0.0
	for i := range weights {
		weights[i] = logNormal(c.random, 1, 0.6)
		sum += weights[i]
	}
	for i, weight := range weights {
		path := parent.path + roles.Path(fmt.Sprint(levels[0].name, i))
		child := &role{path: path, parent: parent, entitlement: parent.entitlement * weight / sum}
		config := roles.Config{Path: path, Weight: weight, Guarantee: c.total.times(0.6 * child.entitlement).quantities()}
		if c.random.IntN(4) == 0 {
			child.limit = c.total.times(1.5 * child.entitlement)
			config.Limit = child.limit.limits()
		}
		c.configs = append(c.configs, config)
		c.divide(child, levels[1:])
	}
}
