package cluster

import (
	"maps"
	"slices"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/vec"
)

// service knows the agents that no owner of a guarantee could use. What is free
// there backs no guarantee. All of it is worked out on demand.
type service struct {
	epoch uint64
	// closed has what each of them counts for in free, and changed those that must be counted again.
	closed  map[*Agent]vec.V
	changed map[*Agent]bool
	free    vec.V
}

// recountClosed follows a change in what an agent has free.
func (st *State) recountClosed(ag *Agent) {
	if ag.closed && st.service.changed != nil {
		st.service.changed[ag] = true
	}
}

// Closed reports whether an agent is out of service for every owner of a guarantee.
func (st *State) Closed(ag *Agent) bool {
	st.findClosed()
	return ag.closed
}

// ClosedFree returns the unreserved amounts that are unused on closed agents.
func (st *State) ClosedFree() vec.V {
	s := &st.service
	st.findClosed()
	if len(s.changed) == 0 {
		return s.free
	}
	for ag := range s.changed {
		unused := s.closed[ag]
		s.free.Add(unused, -1)
		unused.Set(ag.Free.Loose)
		for i := 0; ag.Claims != nil && i < len(ag.Claims.Spots); i++ {
			if secured := ag.Claims.Spots[i].Secured; secured != nil {
				unused.Add(secured.Loose, 1)
			}
		}
		s.free.Add(unused, 1)
		s.closed[ag] = unused
	}
	s.changed = map[*Agent]bool{} // a large map that is cleared stays slow to walk
	return s.free
}

// maxReaches bounds the work for each agent. Owners that differ in more ways are taken to reach all.
const maxReaches = 64

// A reach says which agents an owner may use.
type reach struct {
	constraint  placement.Constraint
	tolerations []placement.Toleration
}

func (r reach) includes(ag *Agent) bool {
	return r.constraint.Match(ag.Attributes) && (ag.Restrictions == nil || ag.Restrictions.Repels(r.tolerations) == "")
}

func (st *State) findClosed() {
	s := &st.service
	if s.epoch == st.SizeEpoch() || st.Settings.CountClosedAgents {
		return
	}
	*s = service{epoch: st.SizeEpoch(), closed: map[*Agent]vec.V{}, changed: map[*Agent]bool{}}
	owners := st.owners()
	for ag := range st.AgentList.All() {
		open := len(owners) > maxReaches || slices.ContainsFunc(owners, func(r reach) bool { return r.includes(ag) })
		ag.closed = !ag.Active || ag.Restrictions.Draining() || !open
		if ag.closed {
			s.changed[ag] = true
		}
	}
}

// owners returns, in no order, the different reaches of the clients that a
// guarantee serves. If none has subscribed yet, it assumes an ordinary one.
func (st *State) owners() []reach {
	reaches := map[[2]string]reach{}
	for _, f := range st.Frameworks {
		for _, c := range f.Clients {
			if c.Subscribed && c.Now.Quota.Guaranteed() {
				reaches[[2]string{c.Constraint.String(), TolerationsKey(f.Spec.Tolerations)}] = reach{c.Constraint, f.Spec.Tolerations}
			}
		}
	}
	if len(reaches) == 0 {
		return []reach{{}}
	}
	return slices.Collect(maps.Values(reaches))
}

// ForgetAgent drops what has been worked out about an agent that is being removed.
func (st *State) ForgetAgent(ag *Agent) {
	st.unhold(ag)
	st.service = service{}
}
