package packing

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/internal/ledger"
)

const (
	// maxRefusals bounds the agents that one search may find unfit for other reasons
	// than their profile, such as holds or neighbours. It remembers none of them.
	maxRefusals = 256
	// maxQueues and maxQuotes bound the memory of all queues. Past either they start afresh.
	maxQueues, maxQuotes = 2048, 1 << 22
)

// A quote is a state's price for one shape.
type quote struct {
	// value repeats the state's, and on is what is free on the device.
	steps, value, on int64
	state            *state
}

// cheaper puts first, of equal losses, the agent that is worth the least. That fills the
// fullest, as best fit does, but spares those that scarce kinds of task depend on.
func cheaper(a, b *quote) bool {
	switch {
	case a.steps != b.steps:
		return a.steps < b.steps
	case a.value != b.value:
		return a.value < b.value
	}
	return compareProfiles(&a.state.profile, &b.state.profile) < 0
}

// A queue holds the quotes for one shape, among them those of states that have ended.
// It outlives the shape, since requests that come one at a time each make a new one.
type queue struct {
	need
	mask   uint64 // the bits of the shape's constraints
	quotes heap.Pile[quote]
	seen   uint64 // the serial of the last state that it has priced
	// partial says that it has left out agents that the shape would rather avoid.
	partial bool
}

// queueFor returns a shape's queue, having priced the states that are new to it.
func (p *Packer) queueFor(shape *cluster.Shape) *queue {
	p.sync()
	if len(p.queues) >= maxQueues || p.quoted >= maxQuotes+8*len(p.states) {
		p.dropQueues()
	}
	q := p.queues[shape.Key]
	if q != nil && q.quotes.Len() > 4*len(p.states)+64 {
		p.quoted, q = p.quoted-q.quotes.Len(), nil // most of its states have ended
	}
	if q == nil {
		q = p.newQueue(shape)
		p.queues[shape.Key] = q
	}
	amount, fresh := q.devices*q.each, p.roll.after(q.seen)
	for i := range fresh {
		if e := &fresh[i]; e.state != nil && e.most >= amount && e.cpus >= q.cpus && e.mem >= q.mem && e.mask&q.mask == q.mask {
			p.quote(q, e.state, shape)
		}
	}
	q.seen = p.roll.last
	return q
}

func (p *Packer) dropQueues() {
	clear(p.queues)
	p.quoted = 0
}

func (p *Packer) newQueue(shape *cluster.Shape) *queue {
	scalars := shape.Bundle.Scalars
	q := &queue{
		need:   need{cpus: p.amount(scalars, "cpus"), mem: p.amount(scalars, "mem")},
		mask:   p.model.bitOf(shape.Constraints[0]) | p.model.bitOf(shape.Constraints[1]),
		quotes: heap.NewPile(nil, cheaper),
	}
	q.devices, q.each = split(p.amount(scalars, p.Resource))
	return q
}

func (p *Packer) quote(q *queue, s *state, shape *cluster.Shape) {
	if s.taints != "" {
		taints := s.agents.Top().agent.Restrictions
		if taints.Repels(shape.Tolerations) != "" {
			return
		}
		if taints.Discourages(shape.Tolerations) {
			q.partial = true
			return
		}
	}
	steps, on := p.tariff.price(s, &q.need)
	q.quotes.Push(quote{steps, s.value, on, s})
	p.quoted++
}

// A Choice is where a task spoils the least.
type Choice struct {
	// Agent is nil if there is none. Sure then says that no other search could find one.
	Agent *cluster.Agent
	Sure  bool

	resource string
	on       int64
}

// Best returns the agent, of those that suit, on which a task of a shape spoils the
// least. Suits is asked in that order, and must change no agent.
func (p *Packer) Best(shape *cluster.Shape, suits func(*cluster.Agent) bool) Choice {
	q, passed := p.queueFor(shape), p.passed[:0]
	defer func() {
		for _, quote := range passed {
			q.quotes.Push(quote)
		}
		p.passed = cluster.Wiped(passed)
	}()
	for refusals := 0; q.quotes.Len() > 0; {
		top := q.quotes.Top()
		if top.state.agents.Len() == 0 {
			q.quotes.Pop()
			p.quoted--
			continue
		}
		for ag := range top.state.inOrder() {
			if suits(ag) {
				return Choice{Agent: ag, Sure: true, resource: p.Resource, on: top.on}
			}
			refusals++
			if refusals == maxRefusals {
				return Choice{}
			}
		}
		passed = append(passed, q.quotes.Pop())
	}
	return Choice{Sure: !q.partial}
}

// Seat moves a task's share, in a bundle that is the caller's own, to the device
// of the choice. It stays where it is if the task may not use that device.
func (c Choice) Seat(b *ledger.Bundle, usable *ledger.Space) {
	share := b.Devices.Of(c.resource)
	if len(share) != 1 || share[0].Amount == device.Whole {
		return
	}
	for _, part := range usable.Devices.Of(c.resource) {
		if part.Amount == c.on {
			share[0].Name = part.Name
			return
		}
	}
}
