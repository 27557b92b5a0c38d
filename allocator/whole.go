package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// offerAgents makes whole offers in Mesos's two passes over the agents: first
// to roles that are short of a guarantee, then to all.
func (a *Allocator) offerAgents(eased bool) {
	w := &a.whole
	if w.queue.Len() == 0 {
		return
	}
	agents := w.gather(eased)
	w.findStarved()
	for _, ag := range agents {
		if a.deserted(laneOwed) {
			break
		}
		a.offerAgent(ag, laneOwed)
	}
	done := 0
	for ; done < len(agents) && !a.deserted(laneWhole); done++ {
		w.sleep(agents[done], a.offerAgent(agents[done], laneWhole))
	}
	w.giveBack(agents, done)
	for _, c := range w.paused {
		c.paused, c.unowed = false, false
		if !c.narrow {
			a.enterLanes(c)
		}
	}
	w.paused, w.starved, w.unseen = wiped(w.paused), wiped(w.starved), nil
}

// deserted reports that no agent could find a client in a lane.
func (a *Allocator) deserted(lane sharetree.Lane) bool {
	return a.ledger.Now.Shares.IsEmpty(lane) && len(a.whole.narrow) == 0
}

// A visit is one agent being offered to the clients of one lane.
type visit struct {
	agent *agent
	lane  sharetree.Lane
	// rival is the first sized work. When a client that would take the agent
	// comes after it, the walk yields, and starts again once it has been served.
	rival   *ticket
	yielded bool
	rest    rest
	guests  []*client
}

// offerAgent returns what the agent must wait for, if the lane is laneWhole.
func (a *Allocator) offerAgent(ag *agent, lane sharetree.Lane) rest {
	v := visit{agent: ag, lane: lane, rest: unwanted}
	for a.worthOffering(ag) {
		if a.walk(&v); v.yielded {
			a.serveSized()
		} else if a.worthOffering(ag) {
			if len(a.whole.paused) > 0 || len(ag.held) > 0 {
				return rationed
			}
			return v.rest
		}
	}
	if ag.Free.IsEmpty() {
		return spent
	}
	return unwanted
}

// walk offers an agent to one client after another.
func (a *Allocator) walk(v *visit) {
	v.guests = a.guestsOf(v.agent)
	for _, c := range v.guests {
		a.enterLanes(c)
	}
	v.rival, v.yielded = a.firstRival(), false
	if v.agent.spurned < spurnedEnough || a.offerToStarved(v) {
		a.ledger.Now.Shares.Ascend(v.lane, func(c *client) bool { return a.offerTo(v, c) })
	}
	a.dismiss(v.guests)
}

// worthOffering reports whether any client could be offered the agent's free resources.
func (a *Allocator) worthOffering(ag *agent) bool {
	if !ag.active || ag.Free.IsEmpty() || ag.upkeep.draining() {
		return false
	}
	return ag.Idle() || a.whole.ownMinimums > 0 || a.meets(a.ledger.Available(&ag.Agent), a.settings.minimums)
}

// offerTo tries one grant, and reports whether the walk should go on.
func (a *Allocator) offerTo(v *visit, c *client) bool {
	ag := v.agent
	b, why := a.wholeOffer(ag, c, v.lane == laneOwed)
	if why.rationed {
		v.rest = rationed
	}
	if b == nil {
		a.pauseIfHopeless(c, v.lane, why)
		return true
	}
	v.yielded = v.rival != nil && a.goesFirst(v.rival, c, v.lane)
	if v.yielded {
		return false
	}
	a.ledger.Charge(&ag.Agent, &c.Account, b)
	a.moved(ag)
	a.issue(holding{agent: ag, client: c, bundle: b, due: never}, 0)
	if c.lastOffer != a.now {
		a.whole.requeue(c, a.now)
	}
	return a.worthOffering(ag)
}

// goesFirst reports whether a sized client is served before a whole one.
// Covered work goes first, and in laneOwed the whole client counts as covered.
func (a *Allocator) goesFirst(rival *ticket, whole *client, lane sharetree.Lane) bool {
	sized := rival.class.client
	if sized.role != whole.role {
		level, _ := roletree.Part(sized.Now.Quota, whole.Now.Quota)
		if covered := rival.coverage.At(level); covered != (lane == laneOwed) {
			return covered
		}
	}
	return sized == whole || sharetree.Before(sized.Now.Share, whole.Now.Share)
}

// A verdict says why there is no whole offer, or why it is not larger.
type verdict struct {
	barrier
	// rationed says that quota or a cap had a part in it.
	rationed bool
}

// wholeOffer returns what a client would be offered of an agent, or nil. If
// owed, there is an offer only if it goes towards a guarantee.
func (a *Allocator) wholeOffer(ag *agent, c *client, owed bool) (*bundle, verdict) {
	spec := &c.framework.spec
	if c.framework.atCap(1) {
		return nil, verdict{barrier{kind: ReasonOfferCap}, true}
	}
	if bar := a.shuts(ag, c.constraint, spec.GPU, spec.Tolerations); bar.stands() {
		return nil, verdict{barrier: bar}
	}
	b, aside := a.wholeFree(ag, c, owed)
	if owed && !a.owedAny(c, b) {
		return nil, verdict{barrier: barrier{kind: ReasonHeadroom}}
	}
	var why verdict
	if !a.unbounded(c) {
		uncut := b
		b = a.cut(c, b, aside)
		why.rationed = b != uncut
	}
	if b.IsEmpty() || !a.meets(b, a.minimums(c)) {
		why.kind = ReasonMinimum
		return nil, why
	}
	if ag.filters.Blocks(&c.filters, b.Resources) != nil {
		why.kind = ReasonFiltered
		return nil, why
	}
	if spec.Shared && !ag.Total.Shared.IsEmpty() {
		shared := ag.Total.Shared.Filter(func(item resources.Item) bool { return ledger.Usable(item, c.role) })
		b = a.ledger.Bundle(ledger.Union(b.Resources, shared))
	}
	return b, why
}

// wholeFree returns the part of an agent that a client may have, quota aside,
// and the amounts in the cluster that are held against it.
func (a *Allocator) wholeFree(ag *agent, c *client, owed bool) (b *bundle, aside vec.V) {
	b = a.ledger.Available(&ag.Agent)
	if len(a.holds) > 0 {
		who := seeker{client: c}
		if owed {
			who.coverage = c.Now.Quota.Unmet()
		}
		if usable := a.usable(ag, &who); usable != &ag.Free {
			b = a.ledger.Freeze(usable)
		}
		aside = a.heldAgainst(&who)
	}
	return a.ledger.For(b, c.role, c.framework.spec.Revocable), aside
}

func (a *Allocator) owedAny(c *client, b *bundle) bool {
	for i, amount := range b.Unreserved {
		if amount > 0 && a.ledger.Now.Roles.Owed(c.Now.Quota, i) {
			return true
		}
	}
	return false
}

// cut shrinks the unreserved scalars of a bundle to the client's room.
func (a *Allocator) cut(c *client, b *bundle, aside vec.V) *bundle {
	var buffer [8]int64
	room, fits := buffer[:0], true
	for i, amount := range b.Unreserved {
		if amount > 0 {
			amount = min(amount, a.room(c, i, aside).room)
		}
		room, fits = append(room, amount), fits && amount == b.Unreserved[i]
	}
	if fits {
		return b
	}
	return a.ledger.Cut(b, room)
}

func (a *Allocator) minimums(c *client) []resources.Quantities {
	if c.minimums != nil {
		return c.minimums
	}
	return a.settings.minimums
}

func (a *Allocator) meets(b *bundle, minimums []resources.Quantities) bool {
	return slices.ContainsFunc(minimums, func(minimum resources.Quantities) bool { return b.Covers(&a.ledger.Names, minimum) })
}

// pauseIfHopeless takes a client that has just been passed over out of a lane,
// if no other agent would do for it in this round either.
func (a *Allocator) pauseIfHopeless(c *client, lane sharetree.Lane, why verdict) {
	shares := a.ledger.Now.Shares
	switch {
	case why.kind == ReasonConstraint:
		a.narrowIfConfined(c)
		return
	case why.kind == ReasonOfferCap, why.rationed && a.outOfRoom(c):
		shares.Leave(c.Now.Share, laneWhole)
		c.paused = true
	case lane != laneOwed || a.owedSomething(c):
		return
	}
	shares.Leave(c.Now.Share, laneOwed)
	c.unowed = true
	a.whole.paused = append(a.whole.paused, c)
}

// outOfRoom reports that quota keeps a client from every one of its minimums.
func (a *Allocator) outOfRoom(c *client) bool {
	if c.framework.spec.Revocable || c.hasReservations() {
		return false
	}
	return !slices.ContainsFunc(a.minimums(c), func(minimum resources.Quantities) bool {
		for name, amount := range minimum.All() {
			if i, scalar := a.ledger.Names.Index(name); scalar && a.ledger.Total.At(i) > 0 && a.room(c, i, nil).room < int64(amount) {
				return false
			}
		}
		return true
	})
}

// owedSomething reports whether the cluster has anything spare that the client is owed.
func (a *Allocator) owedSomething(c *client) bool {
	roles := a.ledger.Now.Roles
	for i := range a.ledger.Total {
		if roles.Spare(i) > 0 && roles.Owed(c.Now.Quota, i) {
			return true
		}
	}
	return false
}
