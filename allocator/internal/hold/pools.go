package hold

import (
	"iter"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/vec"
)

// pools divides the agents among the holds. A hold wants every agent that suits its
// job, and gets those that fewer than MaxHolds older holds want. So holds for
// different kinds of agent never wait for each other. It is all worked out from the
// holds and the agents, and kept only to save work.
type pools struct {
	// epoch grows whenever they are divided otherwise, and sizes dates the agents.
	epoch, sizes uint64
	// taken has one for each hold that has spaces, oldest first.
	taken []pool
	// open has the agents that another hold may have. It is unset while no hold has any.
	open vacancies
}

// vacancies lists some agents, oldest first, and perhaps a few that have ceased to belong.
type vacancies struct {
	agents []*cluster.Agent
	// plain is the most that any has of those for any work, and largest of all.
	plain, largest vec.V
}

// strikeOff removes the agents that are gone.
func (v *vacancies) strikeOff(gone func(*cluster.Agent) bool, shareGPUAgents bool) {
	*v = vacancies{agents: slices.DeleteFunc(v.agents, gone)}
	for _, ag := range v.agents {
		v.largest.Raise(ag.Total.Scalars)
		if !ag.HasGPUs || shareGPUAgents {
			v.plain.Raise(ag.Total.Scalars)
		}
	}
}

// mayTake reports false if none is large enough for a shape.
func (v *vacancies) mayTake(s *cluster.Shape) bool {
	largest := v.plain
	if s.GPU {
		largest = v.largest
	}
	return len(v.agents) > 0 && largest.Covers(s.Bundle.Scalars)
}

// A pool is the agents that one hold may use.
type pool struct {
	demand demand
	agents []*cluster.Agent
}

// A demand changes whenever a job comes to want other agents.
type demand struct {
	job, declared uint64
	members       int
}

func demandOf(j *cluster.Job) demand { return demand{j.Seq, j.Declared, len(j.Wanted)} }

// divide brings the pools up to date.
func (pr *Planner) divide() {
	p := &pr.pools
	var jobs []*cluster.Job
	for _, h := range pr.Holds {
		if len(h.Spaces) > 0 {
			jobs = append(jobs, h.Job)
		}
	}
	unchanged := len(p.taken) <= len(jobs) && (len(p.taken) == 0 || p.sizes == pr.SizeEpoch())
	for i := 0; unchanged && i < len(p.taken); i++ {
		unchanged = p.taken[i].demand == demandOf(jobs[i])
	}
	if !unchanged {
		*p = pools{epoch: p.epoch + 1}
	}
	for _, j := range jobs[len(p.taken):] {
		pr.takePool(j)
	}
}

func (pr *Planner) takePool(j *cluster.Job) {
	p := &pr.pools
	if len(p.taken) == 0 {
		p.sizes, p.open.agents = pr.SizeEpoch(), cluster.Collect(&pr.AgentList)
		for _, ag := range p.open.agents {
			ag.Hold.Wanted = 0
		}
	}
	agents := pr.openFor(j)
	for _, ag := range agents {
		ag.Hold.Wanted++
	}
	p.taken = append(p.taken, pool{demandOf(j), agents})
	p.epoch++
	// A pinned hold takes few agents, so the list may as well keep them.
	if len(p.taken) > 1 && pr.pinned(j) {
		return
	}
	p.open.strikeOff(pr.isTaken, pr.Settings.ShareGPUAgents)
}

// poolOf returns the agents that a hold with spaces may use.
func (pr *Planner) poolOf(h *cluster.Hold) []*cluster.Agent {
	pr.divide()
	own := demandOf(h.Job)
	return pr.pools.taken[slices.IndexFunc(pr.pools.taken, func(p pool) bool { return p.demand == own })].agents
}

// isTaken reports whether an agent is wanted by as many holds as may compete.
func (pr *Planner) isTaken(ag *cluster.Agent) bool {
	return len(pr.pools.taken) > 0 && ag.Hold.Wanted >= pr.Settings.MaxHolds
}

// mayBeOpen reports false if no open agent is large enough for a shape.
func (pr *Planner) mayBeOpen(s *cluster.Shape) bool {
	return len(pr.pools.taken) == 0 || pr.pools.open.mayTake(s)
}

func (pr *Planner) pinned(j *cluster.Job) bool {
	return len(j.Wanted) == 1 && pr.fit.Pinned(j.Wanted[0].Shape)
}

// openFor returns, oldest first, the agents that suit a job and that a new hold may have.
func (pr *Planner) openFor(j *cluster.Job) []*cluster.Agent {
	return slices.DeleteFunc(pr.suited(j, pr.openAgents()), pr.isTaken)
}

// openAgents yields, oldest first, the agents that a new hold may have, and perhaps a few others.
func (pr *Planner) openAgents() iter.Seq[*cluster.Agent] {
	if pr.pools.open.agents == nil {
		return pr.AgentList.All()
	}
	return slices.Values(pr.pools.open.agents)
}

// suited returns those of some agents that suit any member of a job, or for a pinned job, all that do.
func (pr *Planner) suited(j *cluster.Job, among iter.Seq[*cluster.Agent]) (agents []*cluster.Agent) {
	if pr.pinned(j) {
		return slices.Collect(pr.fit.Suited(j.Wanted[0]))
	}
	for ag := range among {
		for _, r := range j.Wanted {
			if pr.fit.Suits(ag, r) {
				agents = append(agents, ag)
				break
			}
		}
	}
	return agents
}
