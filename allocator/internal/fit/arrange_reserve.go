package fit

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/placement"
)

// A reserve is the agents that a part has yet to ask for a bid. In a room that is an
// [Estimator], they are asked only once the bids have risen to their floors.
type reserve struct {
	agents []*cluster.Agent
	room   Estimator // nil if all must be asked at once
	// floor is the lowest of theirs, and batch how many are to be asked next.
	floor Cost
	batch int
}

func (s *search) reserveFor(p part, first order) reserve {
	r := reserve{agents: p.agents, batch: p.tasks}
	if first == byCost && !slices.ContainsFunc(p.request.Neighbors, mayEase) {
		r.room, _ = s.room.(Estimator)
	}
	return r
}

// mayEase reports whether, under a rule, one spot may make another agent more welcome.
// It then matters when an agent is asked.
func mayEase(n cluster.Neighbor) bool {
	return n.Rule == placement.Even || n.Prefer && (n.Rule == placement.Same || n.Rule == placement.With)
}

// expectedBids returns how many bids are worth making room for.
func (r *reserve) expectedBids() int {
	if r.room == nil {
		return len(r.agents)
	}
	return min(len(r.agents), 2*r.batch)
}

// isDue reports whether one of the agents may bid as low as the first of some bids.
func (r *reserve) isDue(bids *heap.Pile[bid]) bool {
	return len(r.agents) > 0 && (bids.Len() == 0 || r.floor.Compare(bids.Top().cost) <= 0)
}

// callUp asks the agents that have no floor, and a batch of those with the lowest.
func (r *reserve) callUp(ask func(*cluster.Agent)) {
	if r.room == nil {
		for _, ag := range r.agents {
			ask(ag)
		}
		r.agents = nil
		return
	}
	floored, cutOff := r.askUnfloored(ask)
	r.agents, r.batch = floored[:0], 4*r.batch
	for _, ag := range floored {
		floor, _ := r.room.Floor(ag)
		if floor.Compare(cutOff) <= 0 {
			ask(ag)
			continue
		}
		if len(r.agents) == 0 || floor.Compare(r.floor) < 0 {
			r.floor = floor
		}
		r.agents = append(r.agents, ag)
	}
}

// askUnfloored asks the agents that have no floor. It returns the others, and the highest floor of their first batch.
func (r *reserve) askUnfloored(ask func(*cluster.Agent)) (floored []*cluster.Agent, cutOff Cost) {
	lowest := heap.NewPile(nil, func(x, y *Cost) bool { return x.Compare(*y) > 0 })
	for i, ag := range r.agents {
		floor, ok := r.room.Floor(ag)
		if !ok {
			ask(ag)
			continue
		}
		if floored == nil {
			floored = make([]*cluster.Agent, 0, len(r.agents)-i)
		}
		floored = append(floored, ag)
		if lowest.Len() == r.batch {
			if floor.Compare(cutOff) >= 0 {
				continue
			}
			lowest.Pop()
		}
		lowest.Push(floor)
		cutOff = *lowest.Top()
	}
	return floored, cutOff
}
