package whole

import "github.com/tender/tender/allocator/internal/cluster"

// ResetLanes puts a client in the lanes for whole offers that its settings call for.
func (wk *Walker) ResetLanes(c *cluster.Client) {
	wk.unconfine(c)
	if c.WantsWhole() {
		wk.enterLanes(c)
	} else {
		wk.leaveLanes(c)
	}
}

func (wk *Walker) enterLanes(c *cluster.Client) {
	shares := wk.Ledger.Now.Shares
	if !c.Paused {
		shares.Enter(c.Now.Share, cluster.LaneWhole, 0)
	}
	if !c.Unowed && c.Now.Quota.Guaranteed() {
		shares.Enter(c.Now.Share, cluster.LaneOwed, 0)
	} else {
		shares.Leave(c.Now.Share, cluster.LaneOwed)
	}
}

func (wk *Walker) leaveLanes(c *cluster.Client) {
	wk.Ledger.Now.Shares.Leave(c.Now.Share, cluster.LaneWhole)
	wk.Ledger.Now.Shares.Leave(c.Now.Share, cluster.LaneOwed)
}
