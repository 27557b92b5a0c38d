package benchmark

import (
	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// siblings has n roles under one parent.
func siblings(n int) trial {
	return comeAndGo(n, func(i int) roles.Path { return "parent/" + flatRole(i) })
}

// frameworksInOneRole has n frameworks in one role.
func frameworksInOneRole(n int) trial {
	return comeAndGo(n, func(int) roles.Path { return "crowd" })
}

// comeAndGo has n frameworks join, decline n agents twice, and leave.
func comeAndGo(n int, role func(int) roles.Path) trial {
	return trial{
		prepare: func(c *cluster) { c.addAgents(n, standardAgent) },
		timed: func(c *cluster) {
			c.addWhole(n, role)
			c.declineTwice()
			for i := range n {
				c.must(c.RemoveFramework(frameworkID(i)))
			}
		},
		offers: 2 * n,
	}
}

// declineTwice runs two rounds, and declines every offer of each.
func (c *cluster) declineTwice() {
	for range 2 {
		c.round()
		c.declineAll(0)
	}
}

// idleGuarantees has n roles whose guarantees are never met, on n agents. Half
// are guaranteed a resource that no agent has. Half have no framework, and hold
// back an agent each.
func idleGuarantees(n int) trial {
	configs := make([]roles.Config, n)
	for i := range n / 2 {
		configs[i] = guarantee(flatRole(i), "licenses:1")
		configs[n/2+i] = guarantee(flatRole(n/2+i), "cpus:24;mem:4096")
	}
	return trial{
		prepare: func(c *cluster) {
			c.addAgents(n, standardAgent)
			c.addWhole(n/2, flatRole)
		},
		timed: func(c *cluster) {
			c.setRoles(configs...)
			c.declineTwice()
		},
		offers: 2 * (n / 2),
	}
}

// blockedGuarantees has n roles that are each guaranteed one of 2n agents, and
// so come first, but whose frameworks ask for a rack that does not exist. One
// more role takes the rest.
func blockedGuarantees(n int) trial {
	configs := make([]roles.Config, n)
	for i := range configs {
		configs[i] = guarantee(flatRole(i), "cpus:24;mem:4096")
	}
	return trial{
		prepare: func(c *cluster) {
			c.addAgents(2*n, standardAgent)
			c.must(c.AddFramework(allocator.Framework{ID: "taker", Roles: []roles.Path{"taker"}}))
			for i := range n {
				c.addConstrained(i, equals("rack", "gone"))
			}
		},
		timed: func(c *cluster) {
			c.setRoles(configs...)
			c.declineTwice()
		},
		offers: 2 * n,
	}
}

// filtersOnOneAgent has n frameworks refuse the only agent, one a round.
func filtersOnOneAgent(n int) trial {
	return trial{
		prepare: func(c *cluster) {
			c.addAgents(1, standardAgent)
			c.addWhole(n, flatRole)
		},
		timed: func(c *cluster) {
			for range n + 1 {
				c.round()
				c.declineAll(day)
			}
		},
		offers: n,
	}
}

// wholeConstraints has n frameworks that each want their own one of n hosts.
func wholeConstraints(n int) trial {
	return trial{
		prepare: func(c *cluster) { c.addHosts(n, standardAgent) },
		timed: func(c *cluster) {
			for i := range n {
				c.addConstrained(i, onHost(i))
			}
			c.declineTwice()
		},
		offers: 2 * n,
	}
}

func (c *cluster) addConstrained(i int, constraint placement.Constraint) {
	c.must(c.AddFramework(allocator.Framework{
		ID:          frameworkID(i),
		Roles:       []roles.Path{flatRole(i)},
		Constraints: map[roles.Path]placement.Constraint{flatRole(i): constraint},
	}))
}

// addHosts adds n agents, of which only the i-th matches onHost(i).
func (c *cluster) addHosts(n int, each resources.Resources) {
	for i := range n {
		attributes := placement.MustParseAttributes(name[string]("host:h", i))
		c.must(c.AddAgent(allocator.Agent{ID: agentID(i), Resources: each, Attributes: attributes}))
	}
}

func onHost(i int) placement.Constraint { return equals("host", name[string]("h", i)) }

func equals(attribute, value string) placement.Constraint {
	return placement.MustRequire(placement.Condition{Name: attribute, Op: placement.Equals, Value: value})
}

// churnOverManyRounds replaces n agents one a round, under 100 roles.
func churnOverManyRounds(n int) trial { return churn(n, 100, 1) }

// churnUnderManyRoles replaces n agents in 10 rounds, under n roles.
func churnUnderManyRoles(n int) trial { return churn(n, n, n/10) }

// churnInBoth replaces n agents one a round, under n roles.
func churnInBoth(n int) trial { return churn(n, n, 1) }

// churn replaces each of n busy agents with a larger one, which changes every
// role's share, and puts a task on it.
func churn(n, frameworks, perRound int) trial {
	larger := resources.MustParse("cpus:32;mem:8192;disk:4096;ports:[31000-32000]")
	return trial{
		prepare: func(c *cluster) {
			c.addAgents(n, standardAgent)
			c.addWhole(frameworks, flatRole)
			c.place()
		},
		timed: func(c *cluster) {
			for i := range n {
				c.must(c.RemoveAgent(agentID(i)))
				c.must(c.AddAgent(allocator.Agent{ID: agentID(n + i), Resources: larger}))
				if (i+1)%perRound == 0 {
					c.place()
				}
			}
		},
		offers:   2 * n,
		launches: 2 * n,
	}
}
