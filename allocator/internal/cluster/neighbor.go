package cluster

import (
	"slices"

	"github.com/tender/tender/allocator/internal/census"
	"github.com/tender/tender/allocator/internal/timers"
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
	// Fit is what package fit remembers of an Even rule.
	Fit Evenness
}

// WatchNeighbors starts counting the tasks that a request's rules refer to. The
// rules of its gang follow with [State.ShareRules].
func (st *State) WatchNeighbors(r *Request) {
	for _, rule := range r.Spec.Neighbors {
		if rule.Gang {
			r.Job.sharesRules = true
		} else {
			st.watch(r, rule, nil)
		}
	}
	r.Job.rulesChanged = true
}

// watch gives a request a rule. Unless the rule picks tasks by label, it uses the
// count that is given, or else one of the request's own tasks.
func (st *State) watch(r *Request, rule placement.Neighbor, count *census.Count) {
	n := Neighbor{Neighbor: rule, Name: rule.String(), Count: count}
	switch {
	case rule.Rule == placement.With || rule.Rule == placement.Away:
		n.selection = st.census.Select(rule.Tasks, rule.Attribute)
		n.Count, n.Founder = &n.selection.Count, n.Draws(r.Spec.Labels)
	case count == nil:
		n.Count = countOf(rule.Attribute, r)
	}
	if rule.Rule == placement.With {
		st.Demand.Attractions++
	}
	r.Neighbors = append(r.Neighbors, n)
}

// countOf counts the tasks, offers and claimed spots of some requests of one job.
func countOf(attribute string, requests ...*Request) *census.Count {
	count := census.NewCount(attribute)
	for _, r := range requests {
		for t := range r.Tasks.All() {
			count.Add(&t.Agent.Host, 1)
		}
		for o := range r.Offers.All() {
			count.Add(&o.Agent.Host, 1)
		}
	}
	for c := range requests[0].Job.Claims.All() {
		for _, s := range c.Spots {
			if slices.Contains(requests, s.Request) {
				count.Add(&s.Agent.Host, 1)
			}
		}
	}
	return count
}

// ShareRules gives every member of a job the rules that any of them states for
// the whole gang, if the members or their rules have changed.
func (st *State) ShareRules(j *Job) {
	changed := j.rulesChanged && j.sharesRules
	j.rulesChanged = false
	if !changed {
		return
	}
	shared := map[string]placement.Neighbor{}
	for _, r := range j.Members {
		st.UnwatchNeighbors(r)
		r.Fit.Cursors = nil
		for _, rule := range r.Spec.Neighbors {
			if rule.Gang {
				shared[rule.String()] = rule
			}
		}
	}
	counts := map[string]*census.Count{}
	for name, rule := range shared {
		counts[name] = countOf(rule.Attribute, j.Members...)
	}
	for _, r := range j.Members {
		stated := map[string]bool{}
		for _, rule := range r.Spec.Neighbors {
			// A rule that is stated twice must not have each task counted twice.
			if name := rule.String(); !stated[name] {
				stated[name] = true
				st.watch(r, rule, counts[name])
			}
		}
		for _, name := range SortedKeys(shared) {
			if !stated[name] {
				st.watch(r, shared[name], counts[name])
			}
		}
	}
	j.sharesRules = len(shared) > 0
	st.Note(DemandChanged)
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

// Repels reports whether it is an Away rule that objects to tasks with these labels.
func (n *Neighbor) Repels(labels placement.Attributes) bool {
	return n.Rule == placement.Away && !labels.IsEmpty() && n.Tasks.Match(labels)
}

// Unanchored reports that the next task may go anywhere, and will then bind the
// rest to its domain.
func (n *Neighbor) Unanchored() bool {
	return (n.Rule == placement.Same || n.Founder) && n.Count.IsEmpty()
}

// BindsUntil returns when the rule becomes a mere preference for a job, or never.
func (n *Neighbor) BindsUntil(j *Job) timers.Time {
	if !n.Prefer {
		return timers.Never
	}
	return j.Since.Add(n.Wait.Or(0))
}

// Together reports whether two agents are in one domain of the rule.
func (n *Neighbor) Together(x, y *Agent) bool {
	own, inDomain := x.Domain(n.Attribute)
	other, alsoIn := y.Domain(n.Attribute)
	return inDomain && alsoIn && own == other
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

// Evenness is how few tasks the emptiest domain has, of those that a request may use.
type Evenness struct {
	Domains []string
	// Epoch and Removed date Domains and Fewest.
	Epoch, Removed uint64
	// No domain has fewer than Fewest, and those before Next have more.
	Fewest, Next int
	// Rises counts the times that Fewest has grown.
	Rises uint64
}

// Repels reports whether a rule that always binds the spot's request objects to a task on an agent.
func (s *Spot) Repels(ag *Agent, labels placement.Attributes) bool {
	for i := range s.Request.Neighbors {
		if n := &s.Request.Neighbors[i]; !n.Prefer && n.Repels(labels) && n.Together(ag, s.Agent) {
			return true
		}
	}
	return false
}
