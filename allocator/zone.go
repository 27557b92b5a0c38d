package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/placement"
)

// joinZone puts an agent in the zone that its attributes name.
func (a *Allocator) joinZone(ag *agent) {
	name, _ := ag.Attributes.Get(a.settings.zone)
	zone := a.throttle.Zone(name)
	if zone == ag.zone {
		return
	}
	a.leaveZone(ag)
	ag.zone = zone
	a.throttle.Count(zone, 1, 0)
	if ag.upkeep != nil {
		a.countInZone(ag)
		a.lookAgain(ag)
	}
}

func (a *Allocator) leaveZone(ag *agent) {
	if ag.zone == nil {
		return
	}
	tainted := 0
	if u := ag.upkeep; u != nil {
		if a.throttle.Cancel(ag.zone, &u.ticket); u.counted {
			u.counted, tainted = false, 1
		}
	}
	a.throttle.Count(ag.zone, -1, -tainted)
	ag.zone = nil
}

func (a *Allocator) countInZone(ag *agent) {
	u := ag.upkeep
	switch tainted := slices.ContainsFunc(u.taints, func(t taint) bool { return t.Effect == placement.NoExecute }); {
	case tainted && !u.counted:
		u.counted = true
		a.throttle.Count(ag.zone, 0, 1)
	case !tainted && u.counted:
		u.counted, u.admitted = false, false
		a.throttle.Count(ag.zone, 0, -1)
	}
}
