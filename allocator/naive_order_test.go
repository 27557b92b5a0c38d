package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// nodes returns a member's path down the tree, such as a, a/x, a/x/. and a/x/./f1.
func (m member) nodes() (path []string) {
	for role := m.role; role != ""; role = role.Parent() {
		path = append(path, string(role))
	}
	slices.Reverse(path)
	return append(path, string(m.role)+"/.", string(m.role)+"/./"+string(m.framework))
}

// join adds a member's nodes. When a role with members gains its first child, its
// "." starts with the role's grants.
func (n *naive) join(m member) {
	for _, node := range m.nodes() {
		if _, exists := n.grants[node]; exists {
			continue
		}
		parent := string(roles.Path(node).Parent())
		children := slices.DeleteFunc(cluster.SortedKeys(n.grants), func(other string) bool { return string(roles.Path(other).Parent()) != parent })
		if slices.Equal(children, []string{parent + "/."}) {
			n.grants[parent+"/."] = n.grants[parent]
		}
		n.grants[node] = 0
	}
}

// amounts are scalars by name.
type amounts map[string]resources.Amount

func (a amounts) add(r resources.Resources, keep func(resources.Item) bool) amounts {
	for item := range r.All() {
		if item.Kind() == resources.KindScalar && keep(item) {
			a[item.Name()] += item.Amount()
		}
	}
	return a
}

// share returns a node's weighted dominant share.
func (r *naiveRound) share(node string) (share float64) {
	held := amounts{}
	for _, h := range r.held {
		if slices.Contains(h.nodes, node) {
			held.add(h.resources, cluster.Unshared)
		}
	}
	for name, amount := range r.total {
		if !slices.Contains(r.config.FairnessExclude, name) {
			share = max(share, float64(held[name])/float64(amount))
		}
	}
	return share / cmp.Or(r.quota[roles.Path(node)].Weight, 1)
}

// parting returns the depth at which the paths of two different members part.
func parting(x, y member) (depth int) {
	for x.nodes()[depth] == y.nodes()[depth] {
		depth++
	}
	return depth
}

func (r *naiveRound) compareMembers(x, y member) int {
	if x == y {
		return 0
	}
	depth := parting(x, y)
	a, b := x.nodes()[depth], y.nodes()[depth]
	return cmp.Or(cmp.Compare(r.share(a), r.share(b)), cmp.Compare(r.grants[a], r.grants[b]), cmp.Compare(a, b))
}
