package queue

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/sharetree"
)

func (q *Queue) hierarchical() bool { return q.Settings.Ledger.Policy == sharetree.HierarchicalDRF }

// Next returns the ticket that is to be served next in the pass, or nil.
func (q *Queue) Next() *cluster.Ticket {
	if q.hierarchical() {
		q.findSaturated()
	}
	if !q.OfferLine.Open {
		return nil
	}
	return q.FirstIn(cluster.ForOffers)
}

// FirstRival is [Queue.Next] without the classes that are in line only because no
// round has had cause to look at them. They must not sway whole offers.
func (q *Queue) FirstRival() *cluster.Ticket {
	for {
		t := q.Next()
		if t == nil {
			return nil
		}
		j := t.Job
		if j.Client.Eligible && q.fit.AnyFor(t.Class.Shape) && q.fit.Affordable(new(q.fit.CoveredApplicant(j, t.Coverage))) {
			return t
		}
		q.PassOver(t.Class)
	}
}

// findSaturated tells hierarchical DRF which resources no waiting demand can
// have more of. It parks the classes that fit nowhere, which makes them blocked.
func (q *Queue) findSaturated() {
	var wanted, saturated sharetree.Set
	for s := range q.OfferLine.active.All() {
		if !q.fit.AnyFor(s) {
			for k := range s.Classes.All() {
				q.park(k)
			}
			continue
		}
		for i, amount := range s.Bundle.Scalars {
			if amount > 0 {
				wanted.Add(i)
			}
		}
	}
	for i := range q.Ledger.Total {
		if !wanted.Has(i) && (q.WholeQueue.Len() == 0 || q.Ledger.Now.Roles.Spare(i) <= 0) {
			saturated.Add(i)
		}
	}
	q.Ledger.Now.Shares.SetSaturated(saturated)
}
