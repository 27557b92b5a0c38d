package allocatortest

import (
	"bytes"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// RestartFromSnapshot stops the master for the length of an outage, through which
// tasks run on and end. A new master then restores the old one's last state, in a
// higher epoch. It returns when the frameworks have reconnected and every agent
// has reported, which on a perfect network takes no more time.
func (c *Cluster) RestartFromSnapshot(outage time.Duration) {
	c.t.Helper()
	settings := c.stopMaster(outage)
	var snapshot bytes.Buffer
	c.must("Snapshot", c.allocator.Snapshot(&snapshot))
	c.Run(outage)

	a, err := allocator.Restore(&snapshot, settings)
	c.must("Restore", err)
	c.startMaster(a)
	c.must("AwaitReports", a.AwaitReports())
	for _, id := range a.Frameworks() {
		if f := c.frameworks[id]; f != nil {
			c.reconnect(f)
		}
	}
	c.awaitAgents(a.Agents())
}

// RestartFromAgents is [Cluster.RestartFromSnapshot] for a master that keeps only
// what an operator has set: roles, taints, drains, maintenance windows and which
// agents are deactivated. It adds the frameworks again and learns the tasks from
// the agents. Requests and their tallies are forgotten.
func (c *Cluster) RestartFromAgents(outage time.Duration) {
	c.t.Helper()
	settings := c.stopMaster(outage)
	old := c.allocator
	agents := old.Agents()
	for _, id := range agents {
		c.forget(c.agent(id))
	}
	c.Run(outage)

	settings.Recovery = allocator.RecoveryConfig{Agents: len(agents), Percent: 100, Timeout: allocator.Forever}
	a, err := allocator.New(settings)
	c.must("New", err)
	c.startMaster(a)
	_, err = a.SetRoles(allocator.RoleUpdate{Roles: old.RoleConfigs(), Force: true})
	c.must("SetRoles", err)
	for _, id := range old.Frameworks() {
		info, err := old.Framework(id)
		c.must("Framework", err)
		c.must("AddFramework", a.AddFramework(info.Framework))
		if f := c.frameworks[id]; f != nil {
			c.connect(f)
		}
	}
	c.awaitAgents(agents)
}

// stopMaster breaks every connection, and returns the next master's settings.
func (c *Cluster) stopMaster(outage time.Duration) allocator.Config {
	c.t.Helper()
	c.notRunning()
	c.notNegative("the outage", outage)
	c.carryOutEvents()
	c.logf("the master stops")
	c.down, c.restarting = true, true
	for _, f := range c.frameworks {
		f.link.broken = true
	}
	for _, id := range c.allocator.Agents() {
		ag := c.agent(id)
		ag.link.broken, ag.synced = true, false
	}
	settings := c.settings()
	settings.Epoch = c.allocator.Stats().Epoch + 1
	return settings
}

func (c *Cluster) startMaster(a *allocator.Allocator) {
	c.logf("the master starts")
	c.allocator, c.down = a, false
	c.must("Advance", a.Advance(c.now))
	c.carryOutEvents()
}

// awaitAgents has agents report, and runs until the master has heard from them all.
func (c *Cluster) awaitAgents(ids []resources.AgentID) {
	c.t.Helper()
	for _, id := range ids {
		c.report(c.agent(id))
	}
	c.Run(0)
	for _, id := range ids {
		for !c.agent(id).synced {
			c.Run(c.timers[0].at.Sub(c.now)) // The report, or the next try, is among them.
		}
	}
	c.restarting = false
	for _, call := range c.postponed {
		c.schedule(c.now, call)
	}
	c.postponed = nil
	c.Run(0)
}

// forget notes what the old master knew of an agent and its tasks.
func (c *Cluster) forget(ag *agent) {
	info, err := c.allocator.Agent(ag.id)
	c.must("Agent", err)
	ag.forgotten = &info
	for _, t := range slices.Clone(ag.tasks) {
		c.refresh(t)
		if t.stage == sent {
			c.unbook(t)
		}
	}
}

// readmit brings an agent back to a master that has lost its state.
func (c *Cluster) readmit(ag *agent, report allocator.AgentReport, ended []*task) {
	a, was := c.allocator, ag.forgotten
	ag.forgotten = nil
	report.Agent = was.Agent
	// An allocator passes over the end of a task that it has never heard of. Taking
	// the task on first lets its request count it, and gives it an Ended event.
	before := report
	before.Tasks = slices.Clone(report.Tasks)
	for _, t := range ended {
		before.Tasks = append(before.Tasks, t.info.Report())
	}
	c.syncAgent(before, nil)
	c.syncAgent(report, ended)
	for _, taint := range was.Taints {
		c.must("Taint", a.Taint(ag.id, taint))
	}
	if was.Maintenance != nil {
		c.must("SetMaintenance", a.SetMaintenance(ag.id, was.Maintenance))
	}
	if !was.DrainBy.IsZero() {
		_, err := a.Drain([]resources.AgentID{ag.id}, was.DrainBy)
		c.must("Drain", err)
	}
	if !was.Active {
		c.must("DeactivateAgent", a.DeactivateAgent(ag.id))
	}
}
