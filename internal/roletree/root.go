package roletree

// Root returns the node above the top-level roles. Its amounts cover the cluster.
func (t *Tree) Root() *Node { return t.root }
