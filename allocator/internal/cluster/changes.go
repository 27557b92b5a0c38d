package cluster

// A Fact is something that has happened. Whoever changes the state notes a fact,
// and need not know which conclusions rested on the old state.
type Fact uint8

// The facts.
const (
	// ObstacleLifted means that something that stood in the way of an offer may be gone.
	ObstacleLifted Fact = iota
	// AgentOpened means that more may fit on an agent. [State.Reopen] notes it.
	AgentOpened
	// AgentReshaped means that an agent came or went, or could take other tasks when empty.
	AgentReshaped
	// SpaceTaken means that an offer was made, or used otherwise than it said.
	SpaceTaken
	// VictimsChanged means that some task has become easier or harder to evict.
	VictimsChanged
	// DueChanged means that some resources are expected back at another time.
	DueChanged
	// GroundsChanged means that a claim under way may have lost its reason, or found a better way.
	GroundsChanged
	// DemandChanged means that whether some requests may be served, or where, has changed.
	DemandChanged
	// JobChanged means that a job has been declared, or has moved in the queue.
	JobChanged
	// HolderChanged means that a job that has a hold has changed.
	HolderChanged
	// HoldEased means that a hold that shares no agent with another has moved, and keeps less out.
	HoldEased
	// ClaimEnded means that a claim's place under quota, and among neighbours, is free again.
	ClaimEnded
	// WholeOffersWanted means that a client has begun to want whole offers.
	WholeOffersWanted
	// RulesChanged means that roles, a framework's settings or a hook's answers have changed.
	RulesChanged
	// WorkLeft means that the next round has work, even if no call comes first.
	WorkLeft
)

// Stale is a set of conclusions that must be worked out again.
type Stale uint8

// The conclusions. Each belongs to one stage of a round, which takes it.
const (
	// StaleOffers is that waiting work fits nowhere.
	StaleOffers Stale = 1 << iota
	// StalePlans is that no further hold or claim can be had.
	StalePlans
	// StaleClaims is that each claim under way is lawful, and needs all its victims.
	StaleClaims
	// StaleSites is that each hold is where its job would start soonest.
	StaleSites
	// StaleRest is that another round would do nothing.
	StaleRest
	// StaleSleep is that no client wants the agents that are asleep.
	StaleSleep
	// staleCursors is that the agents that a search has passed still will not do.
	staleCursors
	// staleSizes is which agents some work could use, if they were empty.
	staleSizes
)

// StaleGrants is that no further hold can be had. It is only read, never taken. [StalePlans]
// alone would not do: if something eases after a round's grants, that round's claims take it,
// and only [StaleOffers] is left to tell the next round.
const StaleGrants = StalePlans | StaleOffers

// staleAfter is the one place that knows what depends on what.
var staleAfter = [...]Stale{
	ObstacleLifted:    StaleOffers | StalePlans | StaleSites | StaleClaims,
	AgentOpened:       StaleOffers | StalePlans | StaleSites | StaleClaims,
	AgentReshaped:     StaleOffers | StalePlans | StaleSites | StaleClaims | staleSizes,
	SpaceTaken:        StalePlans | StaleSites | StaleClaims,
	VictimsChanged:    StalePlans | StaleClaims,
	DueChanged:        StalePlans | StaleSites,
	GroundsChanged:    StaleClaims,
	DemandChanged:     StaleOffers | StalePlans | StaleSites | StaleClaims,
	JobChanged:        StaleOffers | StalePlans | StaleClaims,
	HolderChanged:     StaleSites,
	HoldEased:         StaleOffers | StalePlans | StaleClaims,
	ClaimEnded:        StaleOffers | StalePlans | StaleSites | StaleClaims | staleCursors,
	WholeOffersWanted: StaleSleep,
	RulesChanged:      ^StaleRest,
	WorkLeft:          StaleRest,
}

// Changes records what has gone stale since a round last looked, so that a round
// costs what changed.
type Changes struct {
	stale          Stale
	cursors, sizes uint64
}

// Note records a fact.
func (c *Changes) Note(fact Fact) {
	stale := staleAfter[fact]
	c.stale |= stale
	if stale&staleCursors != 0 {
		c.cursors++
	}
	if stale&staleSizes != 0 {
		c.sizes++
	}
}

// IsStale reports whether any of some conclusions is stale.
func (c *Changes) IsStale(some Stale) bool { return c.stale&some != 0 }

// Take reports whether a conclusion is stale, for the stage that will now work it out again.
func (c *Changes) Take(conclusion Stale) bool {
	was := c.IsStale(conclusion)
	c.stale &^= conclusion
	return was
}

// CursorEpoch grows whenever searches must start afresh. There are many, so each remembers it.
func (c *Changes) CursorEpoch() uint64 { return c.cursors }

// SizeEpoch grows whenever other agents might suit some work. It is above 0 once there is an agent.
func (c *Changes) SizeEpoch() uint64 { return c.sizes }

// stored are the conclusions whose staleness a snapshot keeps, in its order.
// After a restore the others are stale anyway.
var stored = [...]Stale{StaleOffers, StalePlans, StaleClaims, StaleSites, StaleRest}

// Flags is the part of [Changes] that a snapshot keeps.
type Flags [len(stored)]bool

// Flags returns what is stale.
func (c *Changes) Flags() (flags Flags) {
	for i, conclusion := range stored {
		flags[i] = c.IsStale(conclusion)
	}
	return flags
}

// SetFlags restores what [Changes.Flags] returned.
func (c *Changes) SetFlags(flags Flags) {
	for i, conclusion := range stored {
		c.stale &^= conclusion
		if flags[i] {
			c.stale |= conclusion
		}
	}
}
