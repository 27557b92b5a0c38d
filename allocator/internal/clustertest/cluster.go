// Package clustertest builds the records of a cluster for tests of the packages that
// decide, with no allocator around them.
package clustertest

import (
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/queue"
	"github.com/tender/tender/allocator/internal/reclaim"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Cluster has one framework in each role that is used, named after it. It knows
// cpus, gpus and mem, and panics on any other resource or on bad text.
type Cluster struct {
	*cluster.State
	Fit     *fit.Finder
	Queue   *queue.Queue
	Reclaim *reclaim.Planner
}

// New returns an empty cluster with reclaim on, in which holds begin at once.
func New() *Cluster {
	settings := cluster.Settings{
		Ledger:   ledger.Options{Lending: true, Reclaim: true},
		MaxHolds: 1, ReclaimGrace: 15 * time.Second, Unthrottled: true,
	}
	settings.Reclaim.Enabled = true
	c := &Cluster{State: cluster.New(settings)}
	if err := c.AdmitResources(resources.MustParse("cpus:1;gpus:1;mem:1")); err != nil {
		panic(err)
	}
	c.Fit = fit.New(c.State, fit.Hooks{})
	c.Queue = queue.New(c.State, c.Fit)
	c.Reclaim = reclaim.New(c.State, c.Fit, nil)
	return c
}

// Pass moves the clock on.
func (c *Cluster) Pass(d time.Duration) { c.Now = c.Now.Add(d) }

// Agent adds an agent.
func (c *Cluster) Agent(id resources.AgentID, total, attributes string) *cluster.Agent {
	ag := &cluster.Agent{Seq: c.NextSeq(), Active: true}
	ag.ID, ag.Attributes = id, placement.MustParseAttributes(attributes)
	c.FileAgent(ag, c.Ledger.Bundle(resources.MustParse(total)))
	return ag
}

// Quota replaces the configuration of all roles.
func (c *Cluster) Quota(configs ...roletree.Config) {
	c.Ledger.Configure(configs)
	c.Note(cluster.RulesChanged)
}

func (c *Cluster) client(role roles.Path) *cluster.Client {
	id := cluster.FrameworkID(role)
	if f := c.Frameworks[id]; f != nil {
		return f.Clients[role]
	}
	f := &cluster.Framework{Present: true, Active: true, Requests: map[cluster.RequestID]*cluster.Request{}}
	f.Spec.ID, f.Spec.Sized = id, true
	client := &cluster.Client{Framework: f, Role: role, Subscribed: true, Eligible: true}
	client.Account = c.Ledger.Open(role, string(id), client)
	c.Ledger.Subscribe(&client.Account, 1, false)
	c.Ledger.Later.Shares.Enter(client.Later.Share, cluster.LaneHolding, 0)
	f.Clients = map[roles.Path]*cluster.Client{role: client}
	c.Frameworks[id] = f
	return client
}

// Run starts a task now. It cannot save its work, and its duration is unknown if 0.
func (c *Cluster) Run(id cluster.TaskID, role roles.Path, ag *cluster.Agent, uses string, duration time.Duration) *cluster.Task {
	t := &cluster.Task{ID: id, Seq: c.NextSeq(), Started: c.Now, Checkpoint: c.Now, Save: cluster.Forever, Duration: duration}
	t.Holding = cluster.Holding{Agent: ag, Client: c.client(role), Bundle: c.Ledger.Bundle(resources.MustParse(uses)), Due: timers.Never}
	c.Ledger.Charge(&ag.Agent, &t.Client.Account, t.Bundle)
	c.FileTask(t)
	c.StartClocks(t)
	c.Moved(ag)
	return t
}

// End releases a task that no request or claim refers to.
func (c *Cluster) End(t *cluster.Task) {
	c.StopClocks(t)
	c.Ledger.Discharge(&t.Agent.Agent, &t.Client.Account, t.Bundle)
	c.UnfileTask(t)
	c.Reopen(t.Agent)
}

// Ask returns a request for some tasks.
func Ask(id cluster.RequestID, count int, each string, rules ...placement.Neighbor) cluster.RequestSpec {
	return cluster.RequestSpec{ID: id, Count: count, Resources: resources.MustParse(each), Neighbors: rules}
}

// Want declares one job: a single task, or else a gang.
func (c *Cluster) Want(role roles.Path, members ...cluster.RequestSpec) *cluster.Job {
	client := c.client(role)
	var r *cluster.Request
	for _, spec := range members {
		r = client.Framework.Request(spec.ID)
		r.Spec, r.Client = spec, client
		if len(members) > 1 || spec.Count > 1 {
			r.Hints.Gang = string(members[0].ID)
		}
		c.JoinJob(r)
		c.Queue.AddShape(r)
		c.Renew(r.Job)
		c.Recount(r)
		c.TouchRequest(r)
	}
	c.Queue.RefileJobs()
	return r.Job
}

// AgentsOf returns the agent of each spot.
func AgentsOf(spots []cluster.Spot) (ids []resources.AgentID) {
	for _, s := range spots {
		ids = append(ids, s.Agent.ID)
	}
	return ids
}

// Plan returns the plan of a claim for a job, or why there is none.
func (c *Cluster) Plan(j *cluster.Job) (*reclaim.Plan, reclaim.Failure) {
	c.Reclaim.Begin()
	defer c.Reclaim.End()
	return c.Reclaim.Plan(j, c.Fit.Coverage(j))
}
