package allocator

import (
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// SetRoles replaces the weights and quota of all roles at once, and checks only
// the result. It rescinds, newest first, the offers that a lowered limit no
// longer allows, and returns them. It evicts nothing.
func (a *Allocator) SetRoles(update RoleUpdate) (rescinded []OfferID, err error) {
	if a.inHook {
		return nil, ErrInHook
	}
	configs := engineConfigs(update.Roles)
	names, guaranteed, err := roletree.Check(configs)
	if err != nil {
		return nil, err
	}
	if total := a.state.Quantities(a.state.Ledger.Now.Roles.Capacity()); !update.Force && !a.recovering && !total.Contains(guaranteed) {
		return nil, fmt.Errorf("%w: the guarantees add up to %q, but the cluster has %q; set Force to allow it",
			ErrInsufficient, guaranteed, total)
	}
	if err := a.state.AdmitNames(names); err != nil {
		return nil, err
	}
	surplus := a.offersOverLimits(configs)
	for _, o := range surplus {
		rescinded = append(rescinded, OfferID{o.ID})
	}
	if update.DryRun {
		return rescinded, nil
	}
	for _, o := range surplus {
		a.takeBack(o, CauseLimitLowered)
	}
	a.configure(update.Roles)
	a.settle()
	return rescinded, nil
}

// configure applies a valid configuration whose names have been admitted.
func (a *Allocator) configure(configs []roles.Config) {
	a.roles = slices.Clone(configs)
	a.state.Ledger.Configure(engineConfigs(configs))
	for c := range a.state.WholeQueue.All() {
		a.whole.ResetLanes(c)
	}
	a.queue.ClearLine() // which classes have a guarantee above them may have changed
	for role := range a.state.Demand.Records {
		a.state.Demand.ForgetRecord(a.state.Ledger.Now.Roles, role)
	}
	a.state.Note(cluster.RulesChanged)
}

func engineConfigs(configs []roles.Config) []roletree.Config {
	converted := make([]roletree.Config, len(configs))
	for i, c := range configs {
		converted[i] = roletree.Config{
			Path: c.Path, Weight: c.Weight, Guarantee: c.Guarantee, Keep: c.Keep, Limit: c.Limit, ChildLimit: c.ChildLimit, LendAlways: c.LendAlways,
		}
	}
	return converted
}

// offersOverLimits picks the offers to rescind under new limits. A gang's go together.
func (a *Allocator) offersOverLimits(configs []roletree.Config) []*cluster.Offer {
	excess := map[*roletree.Node]vec.V{}
	for path, limit := range a.limitsUnder(configs) {
		if n := a.state.Ledger.Now.Roles.Find(path); n != nil {
			if over := n.Excess(roletree.NewLimit(&a.state.Ledger.Names, limit)); over != nil {
				excess[n] = over
			}
		}
	}
	var surplus []*cluster.Offer
	chosen := map[*cluster.Offer]bool{}
	for o := range a.state.Offers.NewestFirst() {
		if len(excess) == 0 || chosen[o] || !relieves(o, excess) {
			continue
		}
		for _, mate := range o.WithGang() {
			if chosen[mate] {
				continue // an elastic gang's surplus may have gone before its minimum
			}
			chosen[mate], surplus = true, append(surplus, mate)
			for n := mate.Client.Now.Quota; n != nil; n = n.Parent {
				if over, ok := excess[n]; ok {
					over.Add(mate.Bundle.Unreserved, -1)
					excess[n] = over
				}
			}
		}
	}
	return surplus
}

// limitsUnder returns the limits that a configuration would put on the present roles.
func (a *Allocator) limitsUnder(configs []roletree.Config) map[roles.Path]resources.Limits {
	limits, forChildren := map[roles.Path]resources.Limits{}, map[roles.Path]resources.Limits{}
	for _, c := range configs {
		limits[c.Path], forChildren[c.Path] = c.Limit, c.ChildLimit
	}
	for _, path := range a.Roles() {
		if limits[path].IsEmpty() {
			limits[path] = forChildren[path.Parent()]
		}
	}
	return limits
}

func relieves(o *cluster.Offer, excess map[*roletree.Node]vec.V) bool {
	for n := o.Client.Now.Quota; n != nil; n = n.Parent {
		if excess[n].Overlaps(o.Bundle.Unreserved) {
			return true
		}
	}
	return false
}
