package whole

import (
	"slices"
	"sort"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/resources"
)

// OfferAgents makes whole offers in Mesos's two passes over the agents: first
// to roles that are short of a guarantee, then to all.
func (wk *Walker) OfferAgents(eased bool) {
	w := &wk.Memory
	if wk.WholeQueue.Len() == 0 {
		return
	}
	agents := wk.Resting.Gather(wk.Take(cluster.StaleSleep), eased)
	start := wk.Turn.startOf(wk.Round)
	first := sort.Search(len(agents), func(i int) bool { return agents[i].ID >= start })
	wk.findStarved()
	for i := 0; i < len(agents) && !wk.deserted(cluster.LaneOwed); i++ {
		wk.offerAgent(agents[(first+i)%len(agents)], cluster.LaneOwed)
	}
	done := 0
	for ; done < len(agents) && !wk.deserted(cluster.LaneWhole); done++ {
		ag := agents[(first+done)%len(agents)]
		wk.Resting.Sleep(ag, wk.offerAgent(ag, cluster.LaneWhole))
	}
	wk.Resting.GiveBack(agents, first, done)
	for _, c := range w.paused {
		c.Paused, c.Unowed = false, false
		if !c.Confined {
			wk.enterLanes(c)
		}
	}
	w.paused, w.starved, w.unseen = cluster.Wiped(w.paused), cluster.Wiped(w.starved), nil
}

// deserted reports that no agent could find a client in a lane.
func (wk *Walker) deserted(lane sharetree.Lane) bool {
	return wk.Ledger.Now.Shares.IsEmpty(lane) && len(wk.Memory.confined) == 0
}

// A visit is one agent being offered to the clients of one lane.
type visit struct {
	agent *cluster.Agent
	lane  sharetree.Lane
	// rival is the first sized work. When a client that would take the agent
	// comes after it, the walk yields, and starts again once it has been served.
	rival   *cluster.Ticket
	yielded bool
	rest    cluster.Rest
	guests  []*cluster.Client
}

// offerAgent returns what the agent must wait for, if the lane is LaneWhole.
func (wk *Walker) offerAgent(ag *cluster.Agent, lane sharetree.Lane) cluster.Rest {
	v := visit{agent: ag, lane: lane, rest: cluster.Unwanted}
	for wk.worthOffering(ag) {
		if wk.walk(&v); v.yielded {
			wk.serveSized()
		} else if wk.worthOffering(ag) {
			if len(wk.Memory.paused) > 0 || len(ag.Held) > 0 {
				return cluster.Rationed
			}
			return v.rest
		}
	}
	if ag.Free.IsEmpty() {
		return cluster.Spent
	}
	return cluster.Unwanted
}

// walk offers an agent to one client after another.
func (wk *Walker) walk(v *visit) {
	v.guests = wk.guestsOf(v.agent)
	for _, c := range v.guests {
		wk.enterLanes(c)
	}
	v.rival, v.yielded = wk.queue.FirstRival(), false
	if v.agent.Declines < EnoughDeclines || wk.offerToStarved(v) {
		wk.offerInOrder(v)
	}
	wk.dismiss(v.guests)
}

// offerInOrder goes through the clients by their shares.
func (wk *Walker) offerInOrder(v *visit) {
	shares, offer := wk.Ledger.Now.Shares, func(c *cluster.Client) bool { return wk.offerTo(v, c) }
	if len(v.agent.Total.Owners) == 0 {
		shares.Ascend(v.lane, offer)
		return
	}
	shares.AscendWhere(v.lane, func(role resources.Role) bool { return wk.mayServe(v.agent, role) }, offer)
}

// mayServe reports false if all that is worth offering of an agent is reserved to
// roles that have nothing to do with this one. Such leftovers are common.
func (wk *Walker) mayServe(ag *cluster.Agent, role resources.Role) bool {
	free := wk.Ledger.Available(&ag.Agent)
	if slices.ContainsFunc(free.Owners, func(owner resources.Role) bool { return owner.Contains(role) || role.Contains(owner) }) {
		return true
	}
	const revocable = true
	public := wk.Ledger.For(free, role, revocable)
	return !public.IsEmpty() && (wk.Memory.OwnMinimums > 0 || wk.Meets(public, wk.Settings.Minimums))
}

// worthOffering reports whether any client could be offered the agent's free resources.
func (wk *Walker) worthOffering(ag *cluster.Agent) bool {
	if !ag.Active || ag.Free.IsEmpty() || ag.Restrictions.Draining() {
		return false
	}
	return ag.Idle() || wk.Memory.OwnMinimums > 0 || wk.Meets(wk.Ledger.Available(&ag.Agent), wk.Settings.Minimums)
}

// offerTo tries one grant, and reports whether the walk should go on.
func (wk *Walker) offerTo(v *visit, c *cluster.Client) bool {
	ag := v.agent
	if !ag.MayBeWantedBy(c) {
		return true
	}
	b, why := wk.WholeOffer(ag, c, v.lane == cluster.LaneOwed)
	if why.rationed {
		v.rest = cluster.Rationed
	}
	if b == nil {
		wk.pauseIfHopeless(c, v.lane, why)
		return true
	}
	v.yielded = v.rival != nil && wk.goesFirst(v.rival, c, v.lane)
	if v.yielded {
		return false
	}
	wk.Ledger.Charge(&ag.Agent, &c.Account, b)
	wk.Moved(ag)
	wk.offer(cluster.Holding{Agent: ag, Client: c, Bundle: b, Due: timers.Never})
	wk.passTurn(ag, c, b)
	if c.LastOffer != wk.Now {
		wk.Requeue(c)
	}
	return wk.worthOffering(ag)
}

// goesFirst reports whether a sized client is served before a whole one.
// Covered work goes first, and in LaneOwed the whole client counts as covered.
func (wk *Walker) goesFirst(rival *cluster.Ticket, whole *cluster.Client, lane sharetree.Lane) bool {
	sized := rival.Class.Client
	if sized.Role != whole.Role {
		level, _ := roletree.Part(sized.Now.Quota, whole.Now.Quota)
		if covered := rival.Coverage.At(level); covered != (lane == cluster.LaneOwed) {
			return covered
		}
	}
	return sized == whole || sharetree.Before(sized.Now.Share, whole.Now.Share)
}

// A Verdict says why there is no whole offer, or why it is not larger.
type Verdict struct {
	fit.Obstacle
	// rationed says that quota or a cap had a part in it.
	rationed bool
}

// WholeOffer returns what a client would be offered of an agent, or nil. If
// owed, there is an offer only if it goes towards a guarantee.
func (wk *Walker) WholeOffer(ag *cluster.Agent, c *cluster.Client, owed bool) (*ledger.Bundle, Verdict) {
	spec := &c.Framework.Spec
	if c.Framework.AtOwnCap(1) {
		return nil, Verdict{fit.Obstacle{Kind: fit.ByOfferCap}, true}
	}
	if bar := wk.fit.Shuts(ag, c.Constraint, spec.GPU, spec.Tolerations); bar.Blocks() {
		return nil, Verdict{Obstacle: bar}
	}
	b, aside := wk.WholeFree(ag, c, owed)
	if owed && !wk.owedAny(c, b) {
		return nil, Verdict{Obstacle: fit.Obstacle{Kind: fit.ByHeadroom}}
	}
	var why Verdict
	if !wk.fit.Unbounded(c) {
		uncut := b
		b = wk.Cut(c, b, aside)
		why.rationed = b != uncut
	}
	if len(ag.Total.Devices) > 0 {
		b = wk.Ledger.Balance(b, &ag.Agent)
	}
	if b.IsEmpty() || !wk.Meets(b, wk.Minimums(c)) {
		why.Kind = fit.ByMinimum
		return nil, why
	}
	if ag.Filters.Blocks(&c.Filters, b.Resources) != nil {
		why.Kind = fit.ByFiltered
		return nil, why
	}
	if spec.Shared && !ag.Total.Shared.IsEmpty() {
		shared := ag.Total.Shared.Filter(func(item resources.Item) bool { return ledger.Usable(item, c.Role) })
		b = wk.Ledger.Bundle(ledger.Union(b.Resources, shared)).WithDevices(b.Devices)
	}
	return b, why
}

// WholeFree returns the part of an agent that a client may have, quota aside,
// and the client as holds and closed agents see it, or nil if neither matters.
func (wk *Walker) WholeFree(ag *cluster.Agent, c *cluster.Client, owed bool) (b *ledger.Bundle, aside *cluster.Applicant) {
	b = wk.Ledger.Available(&ag.Agent)
	if len(wk.Holds) > 0 || wk.fit.ClosedMatters(b.Unreserved) {
		who := cluster.Applicant{Client: c, OnClosed: wk.Closed(ag)}
		if owed {
			who.Coverage = c.Now.Quota.Unmet()
		}
		if usable := wk.Usable(ag, &who); usable != &ag.Free {
			b = wk.Ledger.Freeze(usable)
		}
		aside = &who
	}
	b = wk.Ledger.For(b, c.Role, c.Framework.Spec.Revocable)
	if c.Framework.Spec.NoRefined && len(b.Owners) > 0 {
		b = wk.Ledger.Freeze(b.WithFixed(b.Fixed.Filter(unrefined)))
	}
	return b, aside
}

func unrefined(item resources.Item) bool { return len(item.Reservations()) <= 1 }

func (wk *Walker) owedAny(c *cluster.Client, b *ledger.Bundle) bool {
	for i, amount := range b.Unreserved {
		if amount > 0 && wk.Ledger.Now.Roles.Owed(c.Now.Quota, i) {
			return true
		}
	}
	return false
}

// Cut shrinks the unreserved scalars of a bundle to the client's room.
func (wk *Walker) Cut(c *cluster.Client, b *ledger.Bundle, aside *cluster.Applicant) *ledger.Bundle {
	var buffer [8]int64
	room, fits := buffer[:0], true
	for i, amount := range b.Unreserved {
		if amount > 0 {
			amount = min(amount, wk.fit.Room(c, i, aside).Room)
		}
		room, fits = append(room, amount), fits && amount == b.Unreserved[i]
	}
	if fits {
		return b
	}
	return wk.Ledger.Cut(b, room)
}

// Minimums returns the amounts of which a whole offer to a client must cover one.
func (wk *Walker) Minimums(c *cluster.Client) []resources.Quantities {
	if c.Minimums != nil {
		return c.Minimums
	}
	return wk.Settings.Minimums
}

// Meets reports whether a bundle covers any of some minimums.
func (wk *Walker) Meets(b *ledger.Bundle, minimums []resources.Quantities) bool {
	return slices.ContainsFunc(minimums, func(minimum resources.Quantities) bool { return b.Covers(&wk.Ledger.Names, minimum) })
}

// pauseIfHopeless takes a client that has just been passed over out of a lane,
// if no other agent would do for it in this round either.
func (wk *Walker) pauseIfHopeless(c *cluster.Client, lane sharetree.Lane, why Verdict) {
	shares := wk.Ledger.Now.Shares
	switch {
	case why.Kind == fit.ByConstraint:
		wk.confineIfNarrow(c)
		return
	case why.Kind == fit.ByOfferCap, why.rationed && wk.outOfRoom(c):
		shares.Leave(c.Now.Share, cluster.LaneWhole)
		c.Paused = true
	case lane != cluster.LaneOwed || wk.owedSomething(c):
		return
	}
	shares.Leave(c.Now.Share, cluster.LaneOwed)
	c.Unowed = true
	wk.Memory.paused = append(wk.Memory.paused, c)
}

// outOfRoom reports that quota keeps a client from every one of its minimums.
func (wk *Walker) outOfRoom(c *cluster.Client) bool {
	if c.Framework.Spec.Revocable || c.HasReservations() {
		return false
	}
	return !slices.ContainsFunc(wk.Minimums(c), func(minimum resources.Quantities) bool {
		for name, amount := range minimum.All() {
			if i, scalar := wk.Ledger.Names.Index(name); scalar && wk.Ledger.Total.At(i) > 0 && wk.fit.Room(c, i, nil).Room < int64(amount) {
				return false
			}
		}
		return true
	})
}

// owedSomething reports whether the cluster has anything spare that the client is owed.
func (wk *Walker) owedSomething(c *cluster.Client) bool {
	roles := wk.Ledger.Now.Roles
	for i := range wk.Ledger.Total {
		if roles.Spare(i) > 0 && roles.Owed(c.Now.Quota, i) {
			return true
		}
	}
	return false
}

// Memory is what rounds remember about whole offers.
type Memory struct {
	Turns       uint64
	OwnMinimums int               // clients that do not use the allocator's minimums
	paused      []*cluster.Client // they have left a lane for the rest of the round
	// starved lists, in the round, the starved clients of the queue before unseen.
	starved  []*cluster.Client
	unseen   *cluster.Client
	confined map[cluster.Label]map[*cluster.Client]struct{}
}
