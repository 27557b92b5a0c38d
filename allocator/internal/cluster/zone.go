package cluster

import (
	"github.com/tender/tender/allocator/internal/throttle"
	"github.com/tender/tender/allocator/internal/timers"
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
	if u := ag.Restrictions; u != nil {
		st.Throttle.Cancel(ag.Zone, &u.ThrottleTicket)
		st.Throttle.SetTaints(ag.Zone, &u.inZone, nil)
	}
	st.Throttle.Count(ag.Zone, -1, 0)
	ag.Zone = nil
}

// CountInZone tells the throttle whether an agent now counts as tainted.
func (st *State) CountInZone(ag *Agent) {
	u := ag.Restrictions
	var taints []throttle.Taint
	for _, t := range u.Taints {
		if t.Effect == placement.NoExecute {
			taints = append(taints, throttle.Taint{Text: t.Text, Since: t.Since, Evicts: t.Evicts})
		}
	}
	u.Admitted = u.Admitted && len(taints) > 0
	st.Throttle.SetTaints(ag.Zone, &u.inZone, taints)
}

// FindEvictingTaints tells the throttle which of an agent's taints have tasks that
// are yet to be given notice.
func (st *State) FindEvictingTaints(ag *Agent) {
	for i := range ag.Restrictions.Taints {
		mark := &ag.Restrictions.Taints[i]
		mark.Evicts = mark.Effect == placement.NoExecute && st.willEvict(ag, mark)
	}
	st.CountInZone(ag)
}

func (st *State) willEvict(ag *Agent, mark *Taint) bool {
	for t := range ag.Tasks.All() {
		until := mark.toleratedUntil(t)
		told := t.Killed != "" || until <= st.Now && ag.Restrictions.Admitted
		if until != timers.Never && !told {
			return true
		}
	}
	return false
}
