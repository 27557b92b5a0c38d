package sharetree

const (
	// aheadWidth is how many clients are read ahead at once.
	aheadWidth = 16
	// minClientsAhead is about how many clients outgrow the processor's nearer caches.
	minClientsAhead = 256
)

// lookahead reads the clients that are likely to be served next. It changes no order.
//
// Fair sharing serves whoever has waited longest, so each step down to a client, and on
// to its records, misses the cache, and cannot begin until the last has ended. Taking one
// step for many clients in a single loop lets the processor wait for them all at once.
type lookahead[C any] struct {
	read    func([]C) int
	clients [aheadWidth]C
	// left counts the grants until it reads again.
	left int
	// sum keeps the compiler from dropping the reads.
	sum int
}

// ReadAhead has read called with clients that are likely to be served soon, so that it can
// bring their records into the cache. It must change nothing, and return a sum of what it read.
func (t *Tree[C]) ReadAhead(read func([]C) int) { t.ahead.read = read }

// prepare settles the tree for a walk from the front of a lane.
func (t *Tree[C]) prepare(lane Lane) {
	t.settle()
	if a := &t.ahead; a.left <= 0 && a.read != nil && t.members[lane] >= minClientsAhead {
		clients := a.gather(t.root, lane)
		a.left = len(clients)
		a.sum += a.read(clients)
		clear(clients)
	}
}

// gather goes down the front of a lane, a level at a time, and returns the clients that it comes to.
func (a *lookahead[C]) gather(root *Node[C], lane Lane) []C {
	var buffers [2][aheadWidth]*Node[C]
	level, below := append(buffers[0][:0], root), buffers[1][:0]
	clients, sum := a.clients[:0], 0
	for ; len(level) > 0; level, below = below, level[:0] {
		for _, n := range level {
			sum += n.read() + n.fork.read()
		}
		each := (aheadWidth - len(clients)) / len(level)
		for _, n := range level {
			if n.isLone {
				clients = append(clients, n.fork.Client)
				sum += n.fork.Parent.read()
			} else {
				o := &n.fork.orders[lane]
				below = o.appendFirst(below, each)
				sum += int(o.last().node.initials)
			}
		}
	}
	a.sum = sum
	return clients
}

// read reads a field in each of the cache lines that a grant touches.
func (n *Node[C]) read() int { return len(n.Held) + int(n.Grants) }

// appendFirst appends the first nodes of an order, up to a count.
func (o *order[C]) appendFirst(nodes []*Node[C], count int) []*Node[C] {
	for n := range o.ascend {
		nodes = append(nodes, n)
		if count--; count == 0 {
			break
		}
	}
	return nodes
}
