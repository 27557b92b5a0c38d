package cluster

import (
	"slices"

	"github.com/tender/tender/allocator/placement"
)

// joinZone puts an agent in the zone that its attributes name.
func (st *State) joinZone(ag *Agent) {
	name, _ := ag.Attributes.Get(st.Settings.Zone)
	zone := st.Throttle.Zone(name)
	if zone == ag.Zone {
		return
	}
	st.LeaveZone(ag)
	ag.Zone = zone
	st.Throttle.Count(zone, 1, 0)
	if ag.Restrictions != nil {
		st.CountInZone(ag)
		st.LookAgain(ag)
	}
}

// LeaveZone takes an agent out of its zone's counts, if it is in one.
func (st *State) LeaveZone(ag *Agent) {
	if ag.Zone == nil {
		return
	}
	tainted := 0
	if u := ag.Restrictions; u != nil {
		if st.Throttle.Cancel(ag.Zone, &u.ThrottleTicket); u.counted {
			u.counted, tainted = false, 1
		}
	}
	st.Throttle.Count(ag.Zone, -1, -tainted)
	ag.Zone = nil
}

// CountInZone tells the throttle whether an agent now counts as tainted.
func (st *State) CountInZone(ag *Agent) {
	u := ag.Restrictions
	switch tainted := slices.ContainsFunc(u.Taints, func(t Taint) bool { return t.Effect == placement.NoExecute }); {
	case tainted && !u.counted:
		u.counted = true
		st.Throttle.Count(ag.Zone, 0, 1)
	case !tainted && u.counted:
		u.counted, u.Admitted = false, false
		st.Throttle.Count(ag.Zone, 0, -1)
	}
}
