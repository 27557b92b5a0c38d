package whole

import (
	"math/rand/v2"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/resources"
)

// A Turn says where rounds start to offer agents. They go up by ID from there, and
// then from the lowest. The next round starts after the agent at which a client
// first reached its cap or its quota, so such a client comes to see every agent.
type Turn struct {
	// Next is the least ID from which the next round may start.
	Next resources.AgentID

	round uint64
	start resources.AgentID // of that round
	moved bool              // a client has reached its cap or quota in it
}

// startOf returns the least ID from which a round starts.
func (t *Turn) startOf(round uint64) resources.AgentID {
	if t.round != round {
		t.round, t.start, t.moved = round, t.Next, false
	}
	return t.start
}

// passTurn follows an offer, which has been charged.
func (wk *Walker) passTurn(ag *cluster.Agent, c *cluster.Client, offered *ledger.Bundle) {
	t := &wk.Turn
	if t.moved || wk.Settings.AgentsInIDOrder || !wk.exhausted(c, offered) {
		return
	}
	t.moved, t.Next = true, ag.ID
	if !wk.lingers() {
		t.Next += "\x00" // the least text that sorts after it
	}
}

// lingers has the turn stop an agent short in one round of eight, in no pattern. If
// it moved at an even pace, two clients could divide the agents between them for ever.
func (wk *Walker) lingers() bool {
	return wk.WholeQueue.Len() > 1 && rand.NewPCG(wk.Round, 0).Uint64()%8 == 0
}

// exhausted reports whether an offer has left a client unable to take what other
// agents have free.
func (wk *Walker) exhausted(c *cluster.Client, offered *ledger.Bundle) bool {
	if c.Framework.AtOwnCap(1) {
		return true
	}
	if wk.fit.Unbounded(c) {
		return false
	}
	for i, amount := range offered.Unreserved {
		spare := wk.Ledger.Now.Roles.Spare(i)
		if amount == 0 || spare <= 0 {
			continue
		}
		onlyOnClosed := spare <= wk.ClosedFree().At(i)
		if wk.fit.Room(c, i, &cluster.Applicant{Client: c, OnClosed: onlyOnClosed}).Room == 0 {
			return true
		}
	}
	return false
}
