package reclaim

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/vec"
)

// A candidate is a possible victim, summed up and priced. There is one for nearly
// every task that a round looks at, so it is kept small.
type candidate struct {
	first *cluster.Holding
	agent *cluster.Agent // that of first
	// one is its task, unless it has several holdings or an offer.
	one      [1]*cluster.Task
	several  *several
	scalars  vec.V
	priority int
	cost     float64
	seq      uint64

	// listed is the stamp of the last search that met it, and rank its giver's place in that.
	listed   uint64
	rank     int32
	immunity Objection // whoever asks
	kind     kind
	// awaited says that it is about to end anyway, and noticed that a claim that has ended warned it.
	awaited, noticed bool
	// chosen says that the present search has it, and taken that a claim has.
	chosen, taken bool
}

// several is the rest of a candidate that is more than one task.
type several struct {
	tasks      []*cluster.Task
	offers     []*cluster.Offer
	portions   []portion // nil for one holding
	unreserved vec.V
	// record is the victim that it stands for, when a claim is judged again.
	record *cluster.Victim
}

// A portion is what a candidate holds on one agent.
type portion struct {
	agent *cluster.Agent
	space ledger.Space
}

// A kind says what taking a candidate does to its group.
type kind uint8

const (
	loose   kind = iota // it has no group, or is offers
	surplus             // it is one task of an elastic gang, which goes on
	rigid               // it is a whole group
	elastic             // it is a whole elastic gang, whose tasks are also candidates of their own
)

func (c *candidate) client() *cluster.Client { return c.first.Client }

func (c *candidate) tasks() []*cluster.Task {
	if c.several != nil {
		return c.several.tasks
	}
	return c.one[:]
}

func (c *candidate) offers() []*cluster.Offer {
	if c.several == nil {
		return nil
	}
	return c.several.offers
}

func (c *candidate) record() *cluster.Victim {
	if c.several == nil {
		return nil
	}
	return c.several.record
}

func (c *candidate) unreserved() vec.V {
	if c.several != nil {
		return c.several.unreserved
	}
	return c.first.Bundle.Unreserved
}

// portions yields the agents that the candidate is on, and what it holds on each.
func (c *candidate) portions() iter.Seq2[*cluster.Agent, *ledger.Space] {
	return func(yield func(*cluster.Agent, *ledger.Space) bool) {
		if c.several == nil || c.several.portions == nil {
			yield(c.agent, &c.first.Bundle.Space)
			return
		}
		for i := range c.several.portions {
			if p := &c.several.portions[i]; !yield(p.agent, &p.space) {
				return
			}
		}
	}
}

// on returns what the candidate holds on an agent, or nil.
func (c *candidate) on(ag *cluster.Agent) *ledger.Space {
	if c.several == nil || c.several.portions == nil {
		if c.agent != ag {
			return nil
		}
		return &c.first.Bundle.Space
	}
	i, found := slices.BinarySearchFunc(c.several.portions, ag.Seq, func(p portion, seq uint64) int { return cmp.Compare(p.agent.Seq, seq) })
	if !found {
		return nil
	}
	return &c.several.portions[i].space
}

// painless reports that taking it loses no work.
func (c *candidate) painless() bool { return c.awaited || len(c.offers()) > 0 }

// sunk reports that it is too late to spare it.
func (c *candidate) sunk() bool {
	tasks := c.tasks()
	return len(tasks) > 0 && (tasks[0].Killed != "" || tasks[0].Doomed())
}

// judged reports whether taking it needs a reason.
func (c *candidate) judged() bool {
	return !c.awaited && !c.sunk() && (c.record() == nil || !c.record().Volunteered)
}

// compareCandidates orders those of one giver, the first to be taken first.
func compareCandidates(x, y *candidate) int {
	switch {
	case x.painless() || y.painless():
		return cmp.Or(cluster.CompareBools(y.painless(), x.painless()), cluster.CompareBools(x.awaited, y.awaited), cmp.Compare(y.seq, x.seq))
	case x.priority != y.priority:
		return cmp.Compare(x.priority, y.priority)
	case x.cost < y.cost:
		return -1
	case x.cost > y.cost:
		return 1
	}
	return cmp.Or(cluster.CompareBools(y.noticed, x.noticed), cmp.Compare(y.seq, x.seq), cmp.Compare(x.kind, y.kind))
}

// setTask makes the candidate one task.
func (c *candidate) setTask(t *cluster.Task) {
	c.first, c.agent, c.one[0] = &t.Holding, t.Agent, t
	c.scalars, c.priority, c.seq = t.Bundle.Scalars, t.Priority, t.Seq
}

// setSeveral makes the candidate some tasks or some offers, of which there is at least one.
func (c *candidate) setSeveral(tasks []*cluster.Task, offers []*cluster.Offer) {
	c.several, c.priority = &several{tasks: tasks, offers: offers}, math.MinInt
	holdings := make([]*cluster.Holding, 0, len(tasks)+len(offers))
	for _, t := range tasks {
		holdings = append(holdings, &t.Holding)
		c.priority, c.seq = max(c.priority, t.Priority), max(c.seq, t.Seq)
	}
	for _, o := range offers {
		holdings = append(holdings, &o.Holding)
		priority := 0
		if o.Request != nil {
			priority = o.Request.Spec.Priority
		}
		c.priority, c.seq = max(c.priority, priority), max(c.seq, o.ID.Seq)
	}
	c.first, c.agent = holdings[0], holdings[0].Agent
	if len(holdings) == 1 {
		c.scalars, c.several.unreserved = c.first.Bundle.Scalars, c.first.Bundle.Unreserved
		return
	}
	slices.SortFunc(holdings, func(x, y *cluster.Holding) int { return cmp.Compare(x.Agent.Seq, y.Agent.Seq) })
	portions := make([]portion, 0, len(holdings))
	for _, h := range holdings {
		if len(portions) == 0 || portions[len(portions)-1].agent != h.Agent {
			portions = append(portions, portion{agent: h.Agent})
		}
		portions[len(portions)-1].space.Add(&h.Bundle.Space)
		c.scalars.Add(h.Bundle.Scalars, 1)
		c.several.unreserved.Add(h.Bundle.Unreserved, 1)
	}
	c.several.portions = portions
}
