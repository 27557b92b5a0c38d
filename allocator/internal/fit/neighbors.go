package fit

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/placement"
)

// Binds reports whether a rule is, for now, more than a preference.
func (fd *Finder) Binds(n *cluster.Neighbor, who *cluster.Applicant) bool {
	return !n.Prefer || !who.Relaxed && n.BindsUntil(who.Job) > fd.Now
}

// checkNeighbors returns a binding rule that a task would break: its own, or that of a claim.
func (fd *Finder) checkNeighbors(ag *cluster.Agent, who *cluster.Applicant) Obstacle {
	r := who.Request
	for i := range r.Neighbors {
		if n := &r.Neighbors[i]; fd.Binds(n, who) && fd.breach(n, ag, r) > 0 {
			return Obstacle{ByNeighbor, n.Name}
		}
	}
	if r.Spec.Labels.IsEmpty() {
		return Obstacle{}
	}
	// Unlike a task, a claim is protected from newcomers: it has victims to answer for.
	for spot := range fd.Claims.WithRules.All() {
		for i := range spot.Request.Neighbors {
			n := &spot.Request.Neighbors[i]
			if spot.Claim.Job != who.Job && n.Repels(r.Spec.Labels) && n.Together(ag, spot.Agent) && n.BindsUntil(spot.Claim.Job) > fd.Now {
				return Obstacle{ByNeighbor, "not where a claim must be " + n.Name}
			}
		}
	}
	return Obstacle{}
}

// breach says how badly one more task on an agent would break a rule: 0 if not at all.
func (fd *Finder) breach(n *cluster.Neighbor, ag *cluster.Agent, r *cluster.Request) int {
	domain, inDomain := ag.Domain(n.Attribute)
	switch {
	case !inDomain && n.Rule == placement.Away:
		return 0
	case !inDomain:
		return 1
	case n.Rule == placement.Away || n.Rule == placement.Distinct:
		return n.Count.In(domain)
	case n.Rule == placement.Even:
		return max(0, n.Count.In(domain)-fd.fewest(n, r))
	case n.Count.In(domain) > 0 || n.Unanchored():
		return 0
	}
	return 1
}

// fewest returns how few of a rule's tasks any domain has, among those with an agent
// that the request may use, full or not.
func (fd *Finder) fewest(n *cluster.Neighbor, r *cluster.Request) int {
	e := &n.Fit
	epoch := fd.SizeEpoch()
	for i := range r.Neighbors {
		if other := &r.Neighbors[i]; confines(other) {
			epoch += other.Count.Filled + other.Count.Emptied
		}
	}
	if e.Epoch != epoch {
		*e = cluster.Evenness{Domains: fd.domainsFor(n, r), Epoch: epoch, Rises: e.Rises + 1}
	}
	if e.Removed != n.Count.Removed {
		e.Removed, e.Fewest, e.Next = n.Count.Removed, 0, 0
	}
	// Counts have only grown since, so the search goes on from where it stopped.
	for len(e.Domains) > 0 && n.Count.In(e.Domains[e.Next]) > e.Fewest {
		e.Next++
		if e.Next == len(e.Domains) {
			e.Fewest, e.Next = e.Fewest+1, 0
			e.Rises++
		}
	}
	return e.Fewest
}

// confines reports whether a rule keeps all of a request's tasks out of some domains.
func confines(n *cluster.Neighbor) bool {
	return !n.Prefer && n.Rule != placement.Even && n.Rule != placement.Distinct
}

func (fd *Finder) domainsFor(n *cluster.Neighbor, r *cluster.Request) []string {
	domains := map[string]bool{}
	for ag := range fd.Suited(r) {
		barred := false
		for i := range r.Neighbors {
			barred = barred || confines(&r.Neighbors[i]) && fd.breach(&r.Neighbors[i], ag, r) > 0
		}
		if domain, inDomain := ag.Domain(n.Attribute); inDomain && !barred && !ag.Restrictions.Draining() {
			domains[domain] = true
		}
	}
	return cluster.SortedKeys(domains)
}

// loosenings grows whenever a request's rules come to allow an agent that has not changed.
func (fd *Finder) loosenings(who *cluster.Applicant) (sum uint64) {
	r := who.Request
	for i := range r.Neighbors {
		switch n := &r.Neighbors[i]; {
		case n.Rule == placement.Even:
			fd.fewest(n, r)
			sum += n.Count.Removed + n.Fit.Rises
		case n.Rule == placement.With || n.Prefer:
			sum += n.Count.Removed + n.Count.Filled
		case n.Rule == placement.Same || n.Attribute != "":
			sum += n.Count.Emptied
		}
	}
	return sum
}

// Reluctance says how much a task would rather go elsewhere: 0 if not at all. Taints
// and failures there weigh most, then preferred rules, and then preferred agents.
func (fd *Finder) Reluctance(ag *cluster.Agent, who *cluster.Applicant) int {
	const degrees = 1 << 10
	r, breaches := who.Request, 0
	for i := range r.Neighbors {
		if n := &r.Neighbors[i]; n.Prefer {
			breaches += fd.breach(n, ag, r)
		}
	}
	choice := 0
	for choice < len(r.Spec.Prefer) && !r.Spec.Prefer[choice].Match(ag.Attributes) {
		choice++
	}
	return (r.Aversion(ag)*degrees+min(breaches, degrees-1))*degrees + choice
}

// relaxed counts the rules of the present request that are mere preferences by now.
func (fd *Finder) relaxed(who *cluster.Applicant) (count int) {
	for i := range who.Request.Neighbors {
		if !fd.Binds(&who.Request.Neighbors[i], who) {
			count++
		}
	}
	return count
}

// Cornered reports that a task's binding rules allow no agent at all, which it
// finds out without looking at any.
func (fd *Finder) Cornered(who *cluster.Applicant) bool {
	for i := range who.Request.Neighbors {
		switch n := &who.Request.Neighbors[i]; {
		case !fd.Binds(n, who):
		case n.Rule == placement.With && n.Count.IsEmpty() && !n.Founder:
			return true
		case n.Rule == placement.Distinct && n.Count.Domains() >= fd.CountDomains(n.Attribute):
			return true
		}
	}
	return false
}

// RuleChanges grows whenever the rules of a job's members may come to allow other agents.
func (fd *Finder) RuleChanges(who cluster.Applicant) (sum uint64) {
	for _, r := range who.Job.Wanted {
		who.Request = r
		sum += uint64(fd.relaxed(&who))
		for i := range r.Neighbors {
			sum += r.Neighbors[i].Count.Removed + r.Neighbors[i].Count.Filled
		}
		if !r.Spec.Labels.IsEmpty() {
			sum += fd.CursorEpoch() // a claim may have kept it away
		}
	}
	return sum
}
