package allocator

import (
	"github.com/tender/tender/internal/sharetree"
)

// A pass takes classes in fair order: at each level of the tree covered work
// first, then the lowest share. A class stays in it until it is dropped.
type pass struct {
	shares *sharetree.Tree[*client]
	lane   sharetree.Lane
	// later says that shares is of the later books.
	later   bool
	clients []*client
	count   uint64 // grows with each pass
}

func (p *pass) open(shares *sharetree.Tree[*client], lane sharetree.Lane, later bool) {
	p.close()
	p.shares, p.lane, p.later = shares, lane, later
	p.count++
}

func (p *pass) close() {
	for _, c := range p.clients {
		for _, k := range c.ready.Items() {
			k.shape.inPass, k.memo = 0, nil
		}
		c.ready.Clear()
		p.enter(c)
	}
	clear(p.clients)
	p.clients = p.clients[:0]
}

func (p *pass) add(k *class) {
	c := k.client
	if c.ready.Len() == 0 {
		p.clients = append(p.clients, c)
	}
	if !k.place.In() {
		k.shape.inPass++
	}
	c.ready.Put(k)
	p.enter(c)
}

func (p *pass) drop(k *class) {
	if k.place.In() {
		k.shape.inPass--
		k.memo = nil
		k.client.ready.Remove(k)
		p.enter(k.client)
	}
}

// reorder follows a change in a class's coverage or first job.
func (p *pass) reorder(k *class) {
	if k.place.In() {
		p.add(k)
	}
}

func (p *pass) enter(c *client) {
	node, ready := c.Now.Share, c.ready.Len() > 0
	if p.later {
		node = c.Later.Share
	} else {
		p.shares.SetDemand(node, ready || c.wantsWhole())
	}
	if ready {
		p.shares.Enter(node, p.lane, uint64(c.ready.Top().coverage))
	} else {
		p.shares.Leave(node, p.lane)
	}
}

// firstClass returns the class whose turn it is, or nil. Coverage only shrinks
// during a pass, so it is enough to check that of the first.
func (a *Allocator) firstClass() *class {
	for p := &a.pass; len(p.clients) > 0 && !p.shares.IsEmpty(p.lane); {
		k := p.shares.First(p.lane).Client.ready.Top()
		if k.coverage == 0 {
			return k
		}
		coverage := a.coverage(k.ranked.Top())
		if coverage == k.coverage {
			return k
		}
		k.coverage = coverage
		p.reorder(k)
	}
	return nil
}
