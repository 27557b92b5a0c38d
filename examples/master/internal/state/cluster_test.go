package state

import (
	"maps"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

var realLead = Lead{Real: true, Silence: time.Hour, Absence: time.Hour}

// cluster is a leader with real agents, whose processes end when a test says so.
type cluster struct {
	*driver
	agents []*fakeAgent
}

type fakeAgent struct {
	protocol.Report
	env map[protocol.RunID]map[string]string
}

// newCluster has reclaim, and an agent with two GPUs for each ID.
func newCluster(t require.TestingT, ids ...resources.AgentID) *cluster {
	c := &cluster{driver: &driver{t: t, clock: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), replica: new(Replica)}}
	c.config.Reclaim.Enabled = true
	c.elect(realLead)
	for _, id := range ids {
		a := &fakeAgent{Report: protocol.Report{Instance: string(id), Agent: allocator.Agent{
			ID: id, Resources: resources.MustParse("gpus:2;ports:[80-89]"),
			Devices: []allocator.Device{{Resource: "gpus", ID: "0"}, {Resource: "gpus", ID: "1"}},
		}}}
		a.restart()
		c.agents = append(c.agents, a)
	}
	c.sync()
	return c
}

func (a *fakeAgent) restart() {
	a.Start++
	a.Running, a.Ended = map[protocol.RunID]protocol.Want{}, map[protocol.RunID]protocol.Exit{}
	a.env = map[protocol.RunID]map[string]string{}
}

func (a *fakeAgent) exit(run protocol.RunID, failure string) {
	a.Ended[run] = protocol.Exit{Failure: failure, Interrupted: a.Running[run] != protocol.Run}
	delete(a.Running, run)
}

// exchange makes one report, and reports whether it brought news.
func (c *cluster) exchange(a *fakeAgent) bool {
	c.must(Report(a.Report))
	orders, err := c.Orders(a.Report)
	require.NoError(c.t, err)
	news := orders.AreNews(a.Report)
	clear(a.Ended)
	clear(a.Running)
	for run, order := range orders.Runs {
		if a.env[run] == nil {
			a.env[run] = order.Program.Env
		}
		if a.Running[run] = order.Want; order.Want == protocol.Kill {
			a.exit(run, "signal: killed")
		}
	}
	return news
}

// sync lets the agents report until none has news.
func (c *cluster) sync() {
	for news := true; news; {
		news = false
		for _, a := range c.agents {
			news = c.exchange(a) || news
		}
	}
}

func (c *cluster) pass(period time.Duration) {
	c.wait(period)
	c.sync()
}

func gpuJob(id protocol.JobID, role roles.Path, count int) Submit {
	program := protocol.Program{Command: []string{"train"}}
	return Submit{ID: id, Role: role, Program: program, Resources: resources.MustParse("gpus:1"), Count: count}
}

func (c *cluster) submit(job Submit) {
	c.must(job)
	c.sync()
}

func (c *cluster) status(id protocol.JobID) protocol.JobStatus {
	status, err := c.Job(id)
	require.NoError(c.t, err)
	return status
}

func (c *cluster) agentOf(rank protocol.Rank) *fakeAgent {
	return c.agents[slices.IndexFunc(c.agents, func(a *fakeAgent) bool { return a.Agent.ID == rank.Agent })]
}

func (c *cluster) envOf(id protocol.JobID, rank int) map[string]string {
	r := c.status(id).Ranks[rank]
	return c.agentOf(r).env[r.Run]
}

func (c *cluster) exit(id protocol.JobID, rank int, failure string) {
	r := c.status(id).Ranks[rank]
	require.True(c.t, r.Running, "rank %d of %s", rank, id)
	c.agentOf(r).exit(r.Run, failure)
	c.sync()
}

// stopping returns the ranks of a job that have had SIGTERM.
func (c *cluster) stopping(id protocol.JobID) (ranks []int) {
	for i, r := range c.status(id).Ranks {
		if r.Running && c.agentOf(r).Running[r.Run] == protocol.Stop {
			ranks = append(ranks, i)
		}
	}
	return ranks
}

func (a *fakeAgent) runs() []protocol.RunID { return slices.Sorted(maps.Keys(a.Running)) }
