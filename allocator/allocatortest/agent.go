package allocatortest

import (
	"slices"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

type agent struct {
	id   resources.AgentID
	link *link
	// synced says that the master has had its report since it last connected.
	// Until then the master keeps its orders.
	synced bool
	// tasks are those that are booked on it, whether or not they have reached it.
	tasks []*task
	// forgotten is what a master that has lost its state knew of it, until it reports.
	forgotten *allocator.AgentInfo
}

// LoseAgent takes an agent away with all that runs on it, as a power cut would, and
// the master removes it at once. To bring it back, add it to the allocator again.
func (c *Cluster) LoseAgent(id resources.AgentID) {
	c.t.Helper()
	c.logf("agent %q is lost", id)
	c.must("LoseAgent", c.allocator.RemoveAgent(id))
	c.carryOutEvents()
	c.agent(id).link.broken = true
	delete(c.agents, id)
}

// agent returns a pretend agent, which exists from when it is first needed.
func (c *Cluster) agent(id resources.AgentID) *agent {
	ag := c.agents[id]
	if ag == nil {
		ag = &agent{id: id, synced: true}
		ag.link = c.agentLink(ag)
		c.agents[id] = ag
	}
	return ag
}

func (c *Cluster) agentLink(ag *agent) *link {
	l := &link{}
	l.onDrop = func() {
		c.logf("agent %q loses its connection", ag.id)
		ag.synced = false
		c.schedule(c.now.Add(reconnectAfter), func() {
			// A restart makes all connections anew.
			if !c.down && ag.link == l && c.agents[ag.id] == ag {
				c.report(ag)
			}
		})
	}
	return l
}

// tell sends a task's agent an order about it.
func (c *Cluster) tell(t *task, obey func(*task)) {
	if !t.agent.synced {
		return
	}
	c.send(t.agent.link, func() {
		if c.isBooked(t) {
			obey(t)
		}
	})
}

// report connects an agent anew, and sends all that runs or has ended there.
func (c *Cluster) report(ag *agent) {
	report := allocator.AgentReport{AsOf: c.now}
	var ended []*task
	for _, t := range ag.tasks {
		switch t.stage {
		case working, saving:
			c.refresh(t)
			report.Tasks = append(report.Tasks, t.info.Report())
		case over:
			ended = append(ended, t)
		}
	}
	ag.link = c.agentLink(ag)
	c.send(ag.link, func() { c.sync(ag, report, ended) })
}

// sync is the master's part when a report arrives.
func (c *Cluster) sync(ag *agent, report allocator.AgentReport, ended []*task) {
	c.logf("agent %q reports %d tasks running and %d ended", ag.id, len(report.Tasks), len(ended))
	ended = slices.DeleteFunc(ended, func(t *task) bool { return !c.isBooked(t) })
	if ag.forgotten != nil {
		c.readmit(ag, report, ended)
	} else if info, err := c.allocator.Agent(ag.id); c.stillThere("Agent", err) {
		report.Agent = info.Agent
		c.syncAgent(report, ended)
	}
	c.carryOutEvents()
	ag.synced = true
	c.unaudited[ag.id] = true
	for _, t := range ag.tasks {
		c.repeatOrders(t)
	}
}

func (c *Cluster) syncAgent(report allocator.AgentReport, ended []*task) {
	for _, t := range ended {
		report.Ended = append(report.Ended, allocator.EndedTask{ID: t.info.ID, Outcome: t.record.Outcome})
	}
	lost, err := c.allocator.SyncAgent(report)
	c.must("SyncAgent", err)
	for _, id := range lost {
		if t := c.booked[id]; t != nil && t.stage != sent {
			c.failf("the books are wrong: task %q is lost, though agent %q reported it", id, report.Agent.ID)
		}
	}
}

// repeatOrders sends what an agent may have missed about a task.
func (c *Cluster) repeatOrders(t *task) {
	c.refresh(t)
	if t.stage == sent {
		c.tell(t, c.start)
	}
	switch t.info.State {
	case allocator.TaskUnderNotice:
		c.tell(t, c.warn)
	case allocator.TaskKilled:
		c.tell(t, c.kill)
	}
}
