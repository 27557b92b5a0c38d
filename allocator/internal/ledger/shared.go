package ledger

import (
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// A sharer is a client, or a role above it, that holds one shared volume.
type sharer[C any] struct {
	node   *sharetree.Node[C]
	agent  *Agent
	role   resources.Role
	volume string
	size   resources.Amount
}

// share counts shared volumes, sign times, in an account's present share. As in
// Mesos, a volume counts once for each client and role, however many of its tasks
// and offers hold it. Reclaim's books leave them out, since no eviction frees one.
func (l *Ledger[C]) share(agent *Agent, a *Account[C], volumes resources.Resources, sign int64) {
	for item := range volumes.All() {
		volume, _ := item.Volume()
		var amounts vec.V
		l.Names.Put(&amounts, item.Name(), int64(item.Amount()))
		// The nodes that gain or lose the volume are those from the client up to top.
		client, top := a.Now.Share, a.Now.Share
		for n := client; n.Parent != nil; n = n.Parent {
			if l.countSharer(sharer[C]{n, agent, item.Role(), volume.ID, item.Amount()}, sign) {
				top = n.Parent
			}
		}
		if top != client {
			a.shared.Add(amounts, sign)
			l.Now.Shares.HoldBelow(top, client, amounts, sign)
		}
	}
}

// countSharer reports whether that was its first hold on the volume, or its last.
func (l *Ledger[C]) countSharer(s sharer[C], sign int64) bool {
	before := l.sharers[s]
	if before+sign == 0 {
		delete(l.sharers, s)
		return true
	}
	l.sharers[s] = before + sign
	return before == 0
}

// AddHeld adds to sum the scalars that the account holds, but for shared volumes.
func (a *Account[C]) AddHeld(sum *vec.V) {
	sum.Add(a.Now.Share.Held, 1)
	sum.Add(a.shared, -1)
}
