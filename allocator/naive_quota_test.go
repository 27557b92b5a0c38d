package allocator

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// children returns those of a role, its "." included, or for "" the top-level roles.
func (r *naiveRound) children(node string) (children []string) {
	for _, role := range r.roles {
		if string(role.Parent()) == node {
			children = append(children, string(role))
		}
	}
	if slices.Contains(r.roles, roles.Path(node)) {
		children = append(children, node+"/.")
	}
	return children
}

// guarantee returns that of a role. Its "." has what the other children leave,
// while anyone subscribes to it.
func (r *naiveRound) guarantee(node, name string) resources.Amount {
	role, own := strings.CutSuffix(node, "/.")
	amount := r.quota[roles.Path(role)].Guarantee.Get(name)
	if !own {
		return amount
	}
	if !slices.ContainsFunc(r.frameworks, func(f FrameworkInfo) bool { return slices.Contains(f.Framework.Roles, roles.Path(role)) }) {
		return 0
	}
	for _, child := range r.children(role) {
		amount -= r.quota[roles.Path(child)].Guarantee.Get(name)
	}
	return amount
}

// consumed returns how much of a resource each node counts against quota.
func (r *naiveRound) consumed(name string) map[string]resources.Amount {
	consumed := map[string]resources.Amount{}
	count := func(nodes []string, item resources.Item) {
		for _, node := range nodes {
			consumed[node] += item.Amount()
		}
	}
	for _, h := range r.held {
		for item := range h.resources.All() {
			if item.Name() == name && unreserved(item) {
				count(h.nodes, item)
			}
		}
	}
	for _, ag := range r.agents {
		for item := range ag.Agent.Resources.All() {
			if item.Name() == name && item.Role() != "" && !item.Revocable() {
				count(member{role: item.Role()}.nodes(), item)
			}
		}
	}
	return consumed
}

// heldBack returns what is kept for the guarantees below a node.
func (r *naiveRound) heldBack(node, name string, consumed func(node string) resources.Amount) (sum resources.Amount) {
	if node != "" && r.quota[roles.Path(node)].Guarantee.Get(name) == 0 {
		return 0
	}
	for _, child := range r.children(node) {
		kept := r.guarantee(child, name)
		if r.lent(child) {
			kept = r.quota[roles.Path(child)].Keep.Get(name)
		}
		sum += max(kept-consumed(child), r.heldBack(child, name, consumed))
	}
	return sum
}

// lent reports whether others may use a node's idle guarantee. A framework that
// takes whole offers below it could not ask for it back.
func (r *naiveRound) lent(node string) bool {
	needed := slices.ContainsFunc(r.frameworks, func(f FrameworkInfo) bool {
		return !f.Framework.Sized && slices.ContainsFunc(f.Framework.Roles, func(role roles.Path) bool {
			return slices.Contains(member{role: role}.nodes(), node)
		})
	})
	return (r.config.Lend || r.config.Reclaim.Enabled) && (!needed || r.quota[roles.Path(strings.TrimSuffix(node, "/."))].LendAlways)
}

// allows reports whether a member may have more of a resource. In the cluster and
// under each limit, it must fit, and leave the guarantees no worse off.
func (r *naiveRound) allows(m member, name string, more resources.Amount) bool {
	consumed, spare := r.consumed(name), amounts{}
	for id, free := range r.free {
		if !r.onOpen || !r.closed(id) {
			spare.add(free, unreserved)
		}
	}
	left := map[string]resources.Amount{"": spare[name]}
	for _, node := range m.nodes() {
		if limit, limited := r.quota[roles.Path(node)].Limit.Get(name); limited {
			left[node] = limit - consumed[node]
		}
	}
	for node, left := range left {
		before, after := r.heldBackAround(m, node, name, more)
		if more > left || more+after > max(left, before) {
			return false
		}
	}
	return true
}

// closed reports whether no owner of a guarantee could use an agent.
func (r *naiveRound) closed(id resources.AgentID) bool {
	ag, owners, open := r.agent(id), 0, 0
	for _, f := range r.frameworks {
		for _, role := range f.Framework.Roles {
			if slices.ContainsFunc(member{role: role}.nodes(), func(node string) bool { return !r.quota[roles.Path(node)].Guarantee.IsEmpty() }) {
				if owners++; f.Framework.Constraints[role].Match(ag.Agent.Attributes) {
					open++
				}
			}
		}
	}
	return !r.config.CountClosedAgents && (!ag.Active || owners > 0 && open == 0)
}

// contested reports whether too little of a resource is left for the guarantees below a role.
func (r *naiveRound) contested(parent, name string) bool {
	consumed, spare := r.consumed(name), amounts{}
	for _, free := range r.free {
		spare.add(free, unreserved)
	}
	left := spare[name]
	for above := roles.Path(parent); above != ""; above = above.Parent() {
		if limit, limited := r.quota[above].Limit.Get(name); limited {
			left = min(left, limit-consumed[string(above)])
		}
	}
	var unmet resources.Amount
	for _, child := range r.children(parent) {
		unmet += max(0, r.guarantee(child, name)-consumed[child])
	}
	return unmet > max(0, left)
}

// heldBackAround is heldBack before and after a member gets more.
func (r *naiveRound) heldBackAround(m member, node, name string, more resources.Amount) (before, after resources.Amount) {
	consumed := r.consumed(name)
	lookUp := func(node string) resources.Amount { return consumed[node] }
	before = r.heldBack(node, name, lookUp)
	for _, above := range m.nodes() {
		consumed[above] += more
	}
	return before, r.heldBack(node, name, lookUp)
}

// room returns the most of some whole units that a member may have.
func (r *naiveRound) room(m member, name string, most resources.Amount) resources.Amount {
	if r.allows(m, name, most) {
		return most
	}
	units := sort.Search(int(most/resources.Unit), func(units int) bool { return !r.allows(m, name, resources.Amount(units+1)*resources.Unit) })
	return resources.Amount(units) * resources.Unit
}

// covers reports whether work is covered at a node, after it has consumed extra more.
func (r *naiveRound) covers(node string, uses, extra amounts) (covered bool) {
	present := cmp.Or(r.present, r)
	for name := range uses {
		guarantee := r.guarantee(node, name)
		if guarantee == 0 && present.contested(string(roles.Path(node).Parent()), name) || guarantee > 0 && r.consumed(name)[node]+extra[name] > guarantee {
			return false
		}
		covered = covered || guarantee > 0
	}
	return covered
}
