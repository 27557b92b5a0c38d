package allocator

import (
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/reclaim"
	"github.com/tender/tender/resources"
)

// A deviceBook is the tests' own ledger of one agent's devices, by resource and ID.
type deviceBook map[[2]string]resources.Amount

func (b deviceBook) add(devices []Device, sign resources.Amount) deviceBook {
	for _, d := range devices {
		key := [2]string{d.Resource, d.ID}
		b[key] += sign * d.Amount
		if b[key] == 0 {
			delete(b, key)
		}
	}
	return b
}

func (b deviceBook) overdrawn() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(b)), func(left resources.Amount) bool { return left < 0 })
}

// sums adds the amounts up by resource.
func (b deviceBook) sums() map[string]resources.Amount {
	sums := map[string]resources.Amount{}
	for key, amount := range b {
		sums[key[0]] += amount
	}
	return sums
}

// idleBook returns the book of an agent on which nothing runs.
func idleBook(agent Agent) deviceBook {
	b := deviceBook{}
	for _, d := range agent.Devices {
		b[[2]string{d.Resource, d.ID}] = resources.Unit
	}
	return b
}

// unheldDevices returns what an agent's offers and tasks leave, by the public views.
func unheldDevices(a *Allocator, ag *cluster.Agent) deviceBook {
	info := sure(a.Agent(ag.ID))
	left := idleBook(info.Agent)
	for _, id := range info.Tasks {
		left.add(sure(a.Task(id)).Devices, -1)
	}
	for o := range ag.Offers.All() {
		left.add(sure(a.Offer(OfferID{o.ID})).Devices, -1)
	}
	return left
}

func (b deviceBook) lessSecured(ag *cluster.Agent) deviceBook {
	if ag.Claims == nil {
		return b
	}
	for _, spot := range ag.Claims.Spots {
		if spot.Secured != nil {
			b.add(devicesOut(spot.Secured.Devices), -1)
		}
	}
	return b
}

func overloadsDevices(a *Allocator, ag *cluster.Agent) bool { return unheldDevices(a, ag).overdrawn() }

func auditDevices(a *Allocator) {
	for ag := range a.state.AgentList.All() {
		backed := idleBook(sure(a.Agent(ag.ID)).Agent).sums()
		for o := range ag.Offers.All() {
			mustBeSeated(backed, o.Bundle.Resources, devicesOut(o.Bundle.Devices), o.Request != nil)
		}
		for t := range ag.Tasks.All() {
			mustBeSeated(backed, t.Bundle.Resources, devicesOut(t.Bundle.Devices), true)
		}
		left := unheldDevices(a, ag).lessSecured(ag)
		if ag.Claims != nil {
			for _, spot := range ag.Claims.Spots {
				mustBeSeated(backed, spot.Need.Resources, devicesOut(spot.Need.Devices), true)
			}
		}
		if ag.Overcommitted() {
			left = deviceBook{}
		}
		mustMatch(deviceBook{}.add(devicesOut(ag.Free.Devices), 1), left, "an agent's free devices")
	}
}

// mustBeSeated checks that devices add up to the scalars that an agent backs, and
// that one task's use only part of at most one device of each.
func mustBeSeated(backed map[string]resources.Amount, r resources.Resources, devices []Device, oneTask bool) {
	sums, partial := deviceBook{}.add(devices, 1).sums(), map[string]bool{}
	for name, amount := range r.Quantities().All() {
		if sums[name] > 0 || amount <= backed[name] {
			mustEqual(sums[name], amount, "the sum of the devices of "+name)
		}
		delete(sums, name)
	}
	must(len(sums) == 0, "devices are held without their scalar")
	for _, d := range devices {
		must(d.Amount > 0 && d.Amount <= resources.Unit, "a part of a device is out of range")
		if oneTask && d.Amount < resources.Unit {
			must(!partial[d.Resource], "a task spans devices")
			partial[d.Resource] = true
		}
	}
}

// copies returns how many tasks that need some resources fit what is left in a book.
func (b deviceBook) copies(agent Agent, needs resources.Resources) int {
	most := maxCount
	for name := range idleBook(agent).sums() {
		amount, n := needs.Quantities().Get(name), 0
		if amount == 0 {
			continue
		}
		for key, left := range b {
			if key[0] == name && left > 0 {
				n += int(left / min(amount, resources.Unit))
			}
		}
		if amount > resources.Unit && amount%resources.Unit != 0 {
			return 0
		}
		most = min(most, n/int(max(1, amount/resources.Unit)))
	}
	return most
}

// devicesLater returns what an agent has left once older claims are done, and some victims have gone.
func (j judge) devicesLater(ag *cluster.Agent, victims []*cluster.Victim) deviceBook {
	left := unheldDevices(j.a, ag)
	for _, h := range holdingsIn(victims...) {
		if h.Agent == ag {
			left.add(devicesOut(h.Bundle.Devices), 1)
		}
	}
	for t := range ag.Tasks.All() {
		if t.Victim != nil {
			left.add(devicesOut(t.Bundle.Devices), 1)
		}
	}
	if ag.Claims != nil {
		for _, spot := range ag.Claims.Spots {
			left.add(devicesOut(spot.Need.Devices), -1)
		}
	}
	return left
}

func (j judge) checkDevices(p *reclaim.Plan) {
	books := map[*cluster.Agent]deviceBook{}
	for _, spot := range p.Spots {
		if books[spot.Agent] == nil {
			books[spot.Agent] = j.devicesLater(spot.Agent, p.Victims)
		}
		must(!books[spot.Agent].add(devicesOut(spot.Need.Devices), -1).overdrawn(), "the claimant would not fit its devices")
	}
}
