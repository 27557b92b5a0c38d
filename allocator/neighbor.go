package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/census"
	"github.com/tender/tender/allocator/placement"
)

// A neighbor is a rule of a request, with the count that answers it. Offers and
// the places of claims count as tasks do.
type neighbor struct {
	placement.Neighbor
	name      string
	count     *census.Count
	selection *census.Selection // nil if it counts the request's own tasks
	// founder says that the request's own tasks satisfy its With rule.
	founder bool
}

func (a *Allocator) watchNeighbors(r *request) {
	for _, rule := range r.spec.Neighbors {
		n := neighbor{Neighbor: rule, name: rule.String()}
		if rule.Rule == placement.With || rule.Rule == placement.Away {
			n.selection = a.census.Select(rule.Tasks, rule.Attribute)
			n.count, n.founder = &n.selection.Count, n.draws(r.spec.Labels)
		} else {
			n.count = census.NewCount(rule.Attribute)
			for t := range r.tasks.All() {
				n.count.Add(&t.agent.Host, 1)
			}
		}
		if rule.Rule == placement.With {
			a.demand.attractions++
		}
		r.neighbors = append(r.neighbors, n)
	}
}

func (a *Allocator) unwatchNeighbors(r *request) {
	for _, n := range r.neighbors {
		if n.selection != nil {
			a.census.Drop(n.selection)
		}
		if n.Rule == placement.With {
			a.demand.attractions--
		}
	}
	r.neighbors = nil
}

// draws reports whether it is a With rule that tasks with these labels satisfy.
func (n *neighbor) draws(labels placement.Attributes) bool {
	return n.Rule == placement.With && !labels.IsEmpty() && n.Tasks.Match(labels)
}

// unanchored reports that the next task may go anywhere, and will then bind the
// rest to its domain.
func (n *neighbor) unanchored() bool {
	return (n.Rule == placement.Same || n.founder) && n.count.IsEmpty()
}

func (n *neighbor) allows(h *census.Host) bool {
	_, inDomain := h.Domain(n.Attribute)
	switch n.Rule {
	case placement.Away:
		return !n.count.Near(h)
	case placement.Distinct:
		return inDomain && !n.count.Near(h)
	}
	return n.count.Near(h) || inDomain && n.unanchored()
}

// tie returns the rule by which a request's next task will pick a domain, or nil.
func (r *request) tie() *neighbor {
	for i := range r.neighbors {
		if n := &r.neighbors[i]; n.unanchored() {
			return n
		}
	}
	return nil
}

// loosenings grows whenever the rules come to allow an agent that has not changed.
func (r *request) loosenings() (sum uint64) {
	for i := range r.neighbors {
		switch n := &r.neighbors[i]; {
		case n.Rule == placement.With:
			sum += n.count.Filled + n.count.Emptied
		case n.Rule == placement.Same || n.Attribute != "":
			sum += n.count.Emptied
		}
	}
	return sum
}

// spoils returns the rule of a claim that a task would break by going to an agent.
// Unlike tasks, a claim is protected from newcomers: it has victims to answer for.
func (a *Allocator) spoils(ag *agent, who *seeker) barrier {
	labels := who.request.spec.Labels
	if labels.IsEmpty() {
		return barrier{}
	}
	for b := range a.claims.choosy.All() {
		for _, n := range b.request.neighbors {
			own, inDomain := ag.Domain(n.Attribute)
			theirs, _ := b.agent.Domain(n.Attribute)
			if n.Rule == placement.Away && inDomain && own == theirs && b.claim.job != who.job && n.Tasks.Match(labels) {
				return barrier{ReasonNeighbor, "not where a claim must be " + n.name}
			}
		}
	}
	return barrier{}
}

// dwell counts delta more tasks on an agent, and reports whether that filled or
// emptied a domain. The request may be nil.
func (a *Allocator) dwell(ag *agent, r *request, labels placement.Attributes, delta int) bool {
	flipped := a.census.Add(&ag.Host, labels, delta)
	if r != nil {
		for i := range r.neighbors {
			if n := &r.neighbors[i]; n.selection == nil && n.count.Add(&ag.Host, delta) {
				flipped = true
			}
		}
	}
	return flipped
}

// inhabit is dwell for a change that is not just being tried out.
func (a *Allocator) inhabit(ag *agent, r *request, labels placement.Attributes, delta int) {
	if !a.dwell(ag, r, labels, delta) {
		return
	}
	a.news.rejudge = a.news.rejudge || a.claims.choosy.Len() > 0
	if delta < 0 || a.demand.attractions > 0 {
		a.ease()
	}
}

// apart returns how many more tasks the rules that keep a request's tasks apart
// allow on an agent, and marks the agent's domains as used.
func (r *request) apart(ag *agent, used map[[2]string]bool) int {
	var marks [][2]string
	for _, n := range r.neighbors {
		repels := n.Rule == placement.Distinct || n.Rule == placement.Away && !r.spec.Labels.IsEmpty() && n.Tasks.Match(r.spec.Labels)
		if domain, ok := ag.Domain(n.Attribute); ok && repels {
			marks = append(marks, [2]string{n.Attribute, domain})
		}
	}
	if len(marks) == 0 {
		return maxCount
	}
	if slices.ContainsFunc(marks, func(mark [2]string) bool { return used[mark] }) {
		return 0
	}
	for _, mark := range marks {
		used[mark] = true
	}
	return 1
}
