package benchmark

import (
	"fmt"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
	"github.com/tender/tender/sorter"
)

// distinctShapes has 2n requests, no two alike and none smaller than another in
// both cpus and memory. Each of n agents fits one, and the tasks finish one a round.
func distinctShapes(n int) trial {
	requests := make([]allocator.Request, 2*n)
	for i := range requests {
		shape := resources.MustParse(fmt.Sprintf("cpus:%.3f;mem:%d", 33+float64(i)/1000, 65_536-i))
		requests[i] = allocator.Request{ID: requestID(i), Resources: shape, Count: 1}
	}
	return trial{
		prepare: func(c *cluster) {
			c.addAgents(n, resources.MustParse("cpus:64;mem:65536"))
			c.addSized(10, flatRole)
		},
		timed: func(c *cluster) {
			for i, request := range requests {
				c.must(c.SetRequests(frameworkID(i%10), request))
			}
			c.place()
			c.turnOver(n)
		},
		offers:   2 * n,
		launches: 2 * n,
	}
}

// turnOver releases the first n tasks, and places others after each.
func (c *cluster) turnOver(n int) {
	for i := range n {
		c.must(c.Release(taskID(i)))
		c.place()
	}
}

// sizedConstraints has n requests that each want their own one of n hosts.
func sizedConstraints(n int) trial {
	shape := resources.MustParse("cpus:1;mem:128")
	return trial{
		prepare: func(c *cluster) {
			c.addHosts(n, standardAgent)
			c.addSized(10, flatRole)
		},
		timed: func(c *cluster) {
			for i := range n {
				c.must(c.SetRequests(frameworkID(i%10),
					allocator.Request{ID: requestID(i), Resources: shape, Count: 1, Constraint: onHost(i)}))
			}
			c.place()
		},
		offers:   n,
		launches: n,
	}
}

// tasksOnOneAgent places n tasks on the only agent, and releases them.
func tasksOnOneAgent(n int) trial {
	agent := resources.MustParse(fmt.Sprintf("cpus:%d;mem:%d", n, 128*n))
	request := allocator.Request{ID: "work", Resources: resources.MustParse("cpus:1;mem:128"), Count: n}
	return placeAndRelease(1, agent, request)
}

// fragmentedPorts places n tasks of one port each on the only agent, whose ports
// are n ranges, and releases them.
func fragmentedPorts(n int) trial {
	ports := make([]resources.Range, n)
	for i := range ports {
		port := uint64(1024 + 2*i)
		ports[i] = resources.Range{Begin: port, End: port}
	}
	request := allocator.Request{ID: "work", Resources: resources.MustParse("cpus:1"), Ports: 1, Count: n}
	agent, err := resources.New(
		resources.Scalar("cpus", resources.Amount(n)*resources.Unit), resources.Ranges("ports", ports...))
	if err != nil {
		panic(err)
	}
	return placeAndRelease(1, agent, request)
}

// onePerHost places n tasks that must be on different agents, of which there
// are n, and releases them. Best fit keeps proposing those already taken.
func onePerHost(n int) trial {
	return placeAndRelease(n, standardAgent, allocator.Request{
		ID:        "work",
		Resources: resources.MustParse("cpus:1;mem:128"),
		Count:     n,
		Neighbors: []placement.Neighbor{{Rule: placement.Distinct}},
	})
}

func placeAndRelease(agents int, each resources.Resources, request allocator.Request) trial {
	return trial{
		prepare: func(c *cluster) {
			c.addAgents(agents, each)
			c.addSized(1, flatRole)
		},
		timed: func(c *cluster) {
			c.must(c.SetRequests(frameworkID(0), request))
			c.place()
			c.releaseAll()
		},
		offers:   request.Count,
		launches: request.Count,
	}
}

func (c *cluster) releaseAll() {
	for i := range c.accepted {
		c.must(c.Release(taskID(i)))
	}
}

// gangSize offers a gang of n, two to an agent, accepts it in one call, and
// releases its tasks.
func gangSize(n int) trial {
	request := allocator.Request{
		ID:        "work",
		Resources: resources.MustParse("cpus:12;mem:2048"),
		Count:     n,
		Hints:     allocator.Hints{allocator.HintGang: "all"},
	}
	return trial{
		prepare: func(c *cluster) {
			c.addAgents(n/2, standardAgent)
			c.addSized(1, flatRole)
		},
		timed: func(c *cluster) {
			c.must(c.SetRequests(frameworkID(0), request))
			c.round()
			accept := allocator.Accept{Framework: frameworkID(0)}
			for i, offer := range c.offers {
				accept.Offers = append(accept.Offers, offer.ID)
				accept.Tasks = append(accept.Tasks, allocator.Task{ID: taskID(i), Offer: offer.ID})
			}
			c.must(c.Accept(accept))
			c.accepted = len(accept.Tasks)
			c.place()
			c.releaseAll()
		},
		offers:   n,
		launches: n,
	}
}

// backlog has n tasks finish one a round, while n roles wait with tasks of one shape.
func backlog(n int) trial {
	shape := resources.MustParse("cpus:1")
	return trial{
		prepare: func(c *cluster) {
			c.addAgents(n, resources.MustParse("cpus:4"))
			c.addSized(n, flatRole)
		},
		timed: func(c *cluster) {
			for i := range n {
				c.request(i, 100, shape)
			}
			c.place()
			c.turnOver(n)
		},
		offers:   5 * n,
		launches: 5 * n,
	}
}

// hierarchicalDRF has n roles under 10 parents, which want either cpus or FPGAs.
// They fill n agents, and then n tasks finish one a round, so that a resource
// keeps going in and out of saturation.
func hierarchicalDRF(n int) trial {
	shapes := []resources.Resources{resources.MustParse("cpus:1"), resources.MustParse("fpgas:1")}
	return trial{
		config: allocator.Config{Sorter: sorter.HierarchicalDRF()},
		prepare: func(c *cluster) {
			c.addAgents(n, resources.MustParse("cpus:2;fpgas:2"))
			c.addSized(n, func(i int) roles.Path { return flatRole(i%10) + "/" + flatRole(i) })
		},
		timed: func(c *cluster) {
			for i := range n {
				c.request(i, 100, shapes[i/10%2])
			}
			c.place()
			c.turnOver(n)
		},
		offers:   5 * n,
		launches: 5 * n,
	}
}

// noLawfulPlan has reclaim on, and n full agents that each run a covered task
// and a borrowed one. n/10 roles are guaranteed more than half an agent and ask
// for it, so there are victims everywhere but room nowhere. A borrowed task
// turns over in each of n/50 rounds.
func noLawfulPlan(n int) trial {
	const keeper, borrower, firstClaimant = 0, 1, 2
	claimants, rounds := n/10, n/50
	// The halves differ, so that no agent fits two of a kind.
	kept, borrowed := resources.MustParse("cpus:13;mem:1024"), resources.MustParse("cpus:11;mem:3072")
	configs := []roles.Config{guarantee(flatRole(keeper), fmt.Sprintf("cpus:%d;mem:%d", 13*n, 1024*n))}
	for i := range claimants {
		configs = append(configs, guarantee(flatRole(firstClaimant+i), "cpus:24;mem:4096"))
	}
	return trial{
		config: allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true}},
		prepare: func(c *cluster) {
			c.addAgents(n, standardAgent)
			c.addSized(firstClaimant+claimants, flatRole)
			c.setRoles(configs...)
			c.request(keeper, n, kept)
			c.place()
			c.request(borrower, n, borrowed)
			c.place()
		},
		timed: func(c *cluster) {
			for i := range claimants {
				c.request(firstClaimant+i, 1, resources.MustParse(fmt.Sprintf("cpus:12;mem:%d", 1024+i)))
			}
			for i := range rounds {
				c.must(c.Release(taskID(n + i)))
				c.request(borrower, n+i+1, borrowed)
				c.place()
			}
		},
		offers:   2*n + rounds,
		launches: 2*n + rounds,
	}
}
