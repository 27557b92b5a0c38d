package cluster

import (
	"math"
	"slices"

	"github.com/tender/tender/allocator/internal/census"
	"github.com/tender/tender/allocator/placement"
)

// A Neighbor is a rule of a request, with the count that answers it. Offers and
// the places of claims count as tasks do.
type Neighbor struct {
	placement.Neighbor
	Name      string
	Count     *census.Count
	selection *census.Selection // nil if it counts the request's own tasks
	// Founder says that the request's own tasks satisfy its With rule.
	Founder bool
}

// WatchNeighbors starts counting the tasks that a request's rules refer to.
func (st *State) WatchNeighbors(r *Request) {
	for _, rule := range r.Spec.Neighbors {
		n := Neighbor{Neighbor: rule, Name: rule.String()}
		if rule.Rule == placement.With || rule.Rule == placement.Away {
			n.selection = st.census.Select(rule.Tasks, rule.Attribute)
			n.Count, n.Founder = &n.selection.Count, n.Draws(r.Spec.Labels)
		} else {
			n.Count = census.NewCount(rule.Attribute)
			for t := range r.Tasks.All() {
				n.Count.Add(&t.Agent.Host, 1)
			}
		}
		if rule.Rule == placement.With {
			st.Demand.Attractions++
		}
		r.Neighbors = append(r.Neighbors, n)
	}
}

// UnwatchNeighbors undoes [State.WatchNeighbors].
func (st *State) UnwatchNeighbors(r *Request) {
	for _, n := range r.Neighbors {
		if n.selection != nil {
			st.census.Drop(n.selection)
		}
		if n.Rule == placement.With {
			st.Demand.Attractions--
		}
	}
	r.Neighbors = nil
}

// Draws reports whether it is a With rule that tasks with these labels satisfy.
func (n *Neighbor) Draws(labels placement.Attributes) bool {
	return n.Rule == placement.With && !labels.IsEmpty() && n.Tasks.Match(labels)
}

// unanchored reports that the next task may go anywhere, and will then bind the
// rest to its domain.
func (n *Neighbor) unanchored() bool {
	return (n.Rule == placement.Same || n.Founder) && n.Count.IsEmpty()
}

// Allows reports whether the rule lets one more task go to a host.
func (n *Neighbor) Allows(h *census.Host) bool {
	_, inDomain := h.Domain(n.Attribute)
	switch n.Rule {
	case placement.Away:
		return !n.Count.Near(h)
	case placement.Distinct:
		return inDomain && !n.Count.Near(h)
	}
	return n.Count.Near(h) || inDomain && n.unanchored()
}

// Tie returns the rule by which a request's next task will pick a domain, or nil.
func (r *Request) Tie() *Neighbor {
	for i := range r.Neighbors {
		if n := &r.Neighbors[i]; n.unanchored() {
			return n
		}
	}
	return nil
}

// Loosenings grows whenever the rules come to allow an agent that has not changed.
func (r *Request) Loosenings() (sum uint64) {
	for i := range r.Neighbors {
		switch n := &r.Neighbors[i]; {
		case n.Rule == placement.With:
			sum += n.Count.Filled + n.Count.Emptied
		case n.Rule == placement.Same || n.Attribute != "":
			sum += n.Count.Emptied
		}
	}
	return sum
}

// TryNeighbor counts delta more tasks on an agent, and reports whether that filled or
// emptied a domain. The request may be nil.
func (st *State) TryNeighbor(ag *Agent, r *Request, labels placement.Attributes, delta int) bool {
	flipped := st.census.Add(&ag.Host, labels, delta)
	if r != nil {
		for i := range r.Neighbors {
			if n := &r.Neighbors[i]; n.selection == nil && n.Count.Add(&ag.Host, delta) {
				flipped = true
			}
		}
	}
	return flipped
}

// AddNeighbor is [State.TryNeighbor] for a change that is not just being tried out.
func (st *State) AddNeighbor(ag *Agent, r *Request, labels placement.Attributes, delta int) {
	if !st.TryNeighbor(ag, r, labels, delta) {
		return
	}
	if st.Claims.WithRules.Len() > 0 {
		st.Note(GroundsChanged)
	}
	if delta < 0 || st.Demand.Attractions > 0 {
		st.Note(ObstacleLifted)
	}
}

// Apart returns how many more tasks the rules that keep a request's tasks apart
// allow on an agent, and marks the agent's domains as used.
func (r *Request) Apart(ag *Agent, used map[[2]string]bool) int {
	var marks [][2]string
	for _, n := range r.Neighbors {
		repels := n.Rule == placement.Distinct || n.Rule == placement.Away && !r.Spec.Labels.IsEmpty() && n.Tasks.Match(r.Spec.Labels)
		if domain, ok := ag.Domain(n.Attribute); ok && repels {
			marks = append(marks, [2]string{n.Attribute, domain})
		}
	}
	if len(marks) == 0 {
		return math.MaxInt
	}
	if slices.ContainsFunc(marks, func(mark [2]string) bool { return used[mark] }) {
		return 0
	}
	for _, mark := range marks {
		used[mark] = true
	}
	return 1
}
