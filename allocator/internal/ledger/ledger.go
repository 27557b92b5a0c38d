// Package ledger is the only code that changes totals: what each agent has
// free, what each role counts against quota, and what each client holds.
package ledger

import (
	"slices"

	"github.com/tender/tender/allocator/internal/spare"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// Books are the two trees. They differ because quota counts unused
// reservations, and shares do not.
type Books[C any] struct {
	Roles  *roletree.Tree
	Shares *sharetree.Tree[C]
}

// Ledger keeps the totals of a cluster whose clients are of type C.
type Ledger[C any] struct {
	Names vec.Names
	// Now is the present. Later is how things will stand when every claim has
	// run its course; without reclaim it is the same books.
	Now, Later *Books[C]
	// Total is the scalars of all agents.
	Total vec.V
	// Overdrawn is what is used on overcommitted agents.
	Overdrawn vec.V

	spare    spare.Pile[Bundle]
	books    []*Books[C]
	excluded []string
	counted  vec.V
	sharers  map[sharer[C]]int64 // nil if shared volumes count in no share
}

// Options are the settings of a ledger.
type Options struct {
	Policy   sharetree.Policy
	Seed     uint64
	Excluded []string
	Lending  bool
	Reclaim  bool
	// UncountedShared leaves shared volumes out of shares.
	UncountedShared bool
}

// New returns an empty ledger.
func New[C any](o Options) *Ledger[C] {
	open := func(policy sharetree.Policy) *Books[C] {
		roles := roletree.New(o.Lending)
		return &Books[C]{roles, sharetree.New[C](policy, o.Seed, roles.Weight)}
	}
	l := &Ledger[C]{Now: open(o.Policy), excluded: slices.Clone(o.Excluded)}
	l.Later, l.books = l.Now, []*Books[C]{l.Now}
	if !o.UncountedShared {
		l.sharers = map[sharer[C]]int64{}
	}
	if o.Reclaim {
		l.Later = open(sharetree.DRF)
		l.Later.Roles.LookAhead(l.Now.Roles)
		l.books = append(l.books, l.Later)
	}
	return l
}

// Configure replaces the weights and quota, as [roletree.Tree.Configure] does.
func (l *Ledger[C]) Configure(configs []roletree.Config) {
	for _, b := range l.books {
		b.Roles.Configure(&l.Names, configs)
		b.Shares.Reweigh()
	}
}

// Counted returns the cluster's total, without what counts in no share.
func (l *Ledger[C]) Counted() vec.V { return l.counted }

// recount tells the sorters of a new total. They re-key when next walked.
func (l *Ledger[C]) recount() {
	l.counted.Set(l.Total)
	for _, name := range l.excluded {
		if i, ok := l.Names.Index(name); ok && i < len(l.counted) {
			l.counted[i] = 0
		}
	}
	for _, b := range l.books {
		b.Shares.SetTotal(l.counted)
	}
}

// Entry is an account's nodes in one set of books.
type Entry[C any] struct {
	Quota *roletree.Node
	Share *sharetree.Node[C]
}

// Account is what one framework holds under one role.
type Account[C any] struct {
	Now, Later Entry[C]
	shared     vec.V // the part of its present share that is shared volumes
}

// Open opens an account.
func (l *Ledger[C]) Open(role resources.Role, name string, client C) Account[C] {
	var entries []Entry[C]
	for _, b := range l.books {
		entries = append(entries, Entry[C]{b.Roles.Acquire(role).Own, b.Shares.Add(role, name, client)})
	}
	return Account[C]{Now: entries[0], Later: entries[len(entries)-1]}
}

// Close closes an account that holds nothing and is not subscribed.
func (l *Ledger[C]) Close(a *Account[C]) {
	for i, b := range l.books {
		e := [...]Entry[C]{a.Now, a.Later}[i]
		b.Shares.Remove(e.Share)
		b.Roles.Release(e.Quota.Parent)
	}
}

// Subscribe counts an account's framework as subscribed, or with -1 as not.
func (l *Ledger[C]) Subscribe(a *Account[C], delta int, wholeOffers bool) {
	for i, b := range l.books {
		b.Roles.Subscribe([...]Entry[C]{a.Now, a.Later}[i].Quota, delta, wholeOffers)
	}
}

// Charge moves a bundle from an agent's free resources, which contain it, to an account.
func (l *Ledger[C]) Charge(agent *Agent, a *Account[C], b *Bundle) {
	agent.take(b)
	l.hold(agent, a, b, 1)
}

// Discharge undoes [Ledger.Charge] or [Ledger.Impose].
func (l *Ledger[C]) Discharge(agent *Agent, a *Account[C], b *Bundle) {
	l.hold(agent, a, b, -1)
	if agent.debt != nil {
		agent.holdings--
		l.rebase(agent, agent.Total, agent.debt.Resources.Without(b.Resources), agent.debt.Devices.Without(b.Devices))
		return
	}
	agent.put(b)
}

// Impose charges a bundle whether or not it is free, overcommitting the agent
// if need be. It must not overlap the ports, sets or volumes in use there.
func (l *Ledger[C]) Impose(agent *Agent, a *Account[C], b *Bundle) {
	if agent.debt == nil && agent.Free.Contains(&b.Space) {
		l.Charge(agent, a, b)
		return
	}
	used, devices := Union(l.Taken(agent), b.Resources.Without(b.Shared)), agent.takenDevices()
	devices.Add(b.Devices)
	agent.holdings++
	l.rebase(agent, agent.Total, used, devices)
	l.hold(agent, a, b, 1)
}

func (l *Ledger[C]) hold(agent *Agent, a *Account[C], b *Bundle, sign int64) {
	if !b.Shared.IsEmpty() && l.sharers != nil {
		l.share(agent, a, b.Shared, sign)
	}
	l.Now.Roles.Hold(a.Now.Quota, b.Unreserved, sign)
	l.Now.Shares.Hold(a.Now.Share, b.Scalars, sign)
	if l.Later != l.Now {
		l.Pledge(a, b, sign)
	}
}

// Pledge adds a bundle, sign times, to what an account will hold later.
func (l *Ledger[C]) Pledge(a *Account[C], b *Bundle, sign int64) {
	l.Later.Roles.Hold(a.Later.Quota, b.Unreserved, sign)
	l.Later.Shares.Hold(a.Later.Share, b.Scalars, sign)
}
