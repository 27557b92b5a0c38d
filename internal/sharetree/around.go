package sharetree

// Around visits, largest share first, the subtrees of a lane that a client could
// take from: each sibling of its ancestors, along with that ancestor. Its own
// role's frameworks are visited in their place, as a subtree that is its own sibling.
func (t *Tree[C]) Around(client *Node[C], lane Lane, visit func(mine, other *Node[C])) {
	t.settle()
	t.root.around(client, lane, visit)
}

func (n *Node[C]) around(client *Node[C], lane Lane, visit func(mine, other *Node[C])) {
	if n == client.Parent {
		visit(n, n)
		return
	}
	mine := client
	for mine.Parent != n {
		mine = mine.Parent
	}
	for child := range n.orders[lane].descend {
		if child == mine {
			mine.around(client, lane, visit)
		} else {
			visit(mine, child)
		}
	}
}

// Descend visits the clients of a lane at or below a node that is in it, largest
// share first as of the last walk, until visit returns false.
func (n *Node[C]) Descend(lane Lane, visit func(C) bool) { n.descend(lane, visit) }
