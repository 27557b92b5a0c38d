package cluster

import (
	"iter"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
)

// An Objection is a set of grounds on which victims may not be taken.
type Objection uint16

// Judged reports whether a victim needs a reason.
func (v *Victim) Judged() bool { return !v.Awaited && !v.Volunteered && !v.Sunk() }

// A Victim is what reclaim takes as one: a task or a group, an offer or a gang's offers.
type Victim struct {
	Client *Client
	Tasks  []*Task
	Offers []*Offer
	// Awaited says that it is about to end anyway, and gets no notice.
	// Volunteered says that its framework gave it up.
	Awaited, Volunteered bool
	Cause                Cause
	Claim                *Claim // once one relies on it

	// The rest serves planning.
	Sum      ledger.Bundle // only its Scalars and Unreserved
	First    *Holding
	agents   []*Agent // nil if it is just one holding
	spread   map[*Agent]*ledger.Space
	Priority int
	Cost     float64
	Seq      uint64
	Deadline timers.Time
	Noticed  bool      // by a claim that has ended
	Immunity Objection // whoever asks

	Planning, Listed uint64
	Chosen           bool
}

// NewVictim makes one victim of some tasks, or some offers, of a client.
func NewVictim(c *Client, tasks []*Task, offers []*Offer) *Victim {
	v := &Victim{Client: c, Tasks: tasks, Offers: offers, Deadline: timers.Never}
	v.Measure()
	return v
}

// Live yields the victim's tasks, but for those that have left its claim.
func (v *Victim) Live() iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for _, t := range v.Tasks {
			if (v.Claim == nil || t.Victim == v) && !yield(t) {
				return
			}
		}
	}
}

// Measure sums up what the victim still holds, and where.
func (v *Victim) Measure() {
	v.First, v.agents, v.spread = nil, nil, nil
	for t := range v.Live() {
		if v.First == nil || t.Priority > v.Priority {
			v.Priority = t.Priority
		}
		v.include(&t.Holding)
		v.Seq = max(v.Seq, t.Seq)
	}
	for _, o := range v.Offers {
		v.include(&o.Holding)
		v.Seq = max(v.Seq, o.ID.Seq)
	}
}

func (v *Victim) include(h *Holding) {
	if v.First == nil {
		v.First, v.Sum.Scalars, v.Sum.Unreserved = h, h.Bundle.Scalars, h.Bundle.Unreserved
		return
	}
	if v.spread == nil {
		v.spread, v.Sum.Scalars, v.Sum.Unreserved = map[*Agent]*ledger.Space{}, nil, nil
		v.include(v.First)
	}
	if v.spread[h.Agent] == nil {
		v.spread[h.Agent], v.agents = new(ledger.Space), append(v.agents, h.Agent)
	}
	v.spread[h.Agent].Add(&h.Bundle.Space)
	v.Sum.Scalars.Add(h.Bundle.Scalars, 1)
	v.Sum.Unreserved.Add(h.Bundle.Unreserved, 1)
}

// Portions yields the agents that the victim is on, and what it holds on each.
func (v *Victim) Portions() iter.Seq2[*Agent, *ledger.Space] {
	return func(yield func(*Agent, *ledger.Space) bool) {
		if v.spread == nil {
			yield(v.First.Agent, &v.First.Bundle.Space)
		}
		for _, ag := range v.agents {
			if !yield(ag, v.spread[ag]) {
				return
			}
		}
	}
}

// On returns what the victim holds on one of its agents.
func (v *Victim) On(ag *Agent) *ledger.Space {
	if v.spread == nil {
		return &v.First.Bundle.Space
	}
	return v.spread[ag]
}

// Painless reports that taking it loses no work.
func (v *Victim) Painless() bool { return v.Awaited || len(v.Offers) > 0 }

// Sunk reports that it is too late to spare it.
func (v *Victim) Sunk() bool {
	for t := range v.Live() {
		return t.Killed != "" || t.Doomed()
	}
	return false
}
