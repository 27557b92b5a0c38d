package heap

// A Pile is a priority queue of plain values, which can only leave from the top.
type Pile[T any] struct {
	less  func(a, b *T) bool
	items []T
}

// NewPile takes over some items, in time proportional to their number.
func NewPile[T any](items []T, less func(a, b *T) bool) Pile[T] {
	p := Pile[T]{less, items}
	for i := len(items)/2 - 1; i >= 0; i-- {
		p.sink(i)
	}
	return p
}

// Len returns the number of items.
func (p *Pile[T]) Len() int { return len(p.items) }

// Top returns the least item of a pile that is not empty. It is valid until the pile changes.
func (p *Pile[T]) Top() *T { return &p.items[0] }

// Push adds an item.
func (p *Pile[T]) Push(item T) {
	p.items = append(p.items, item)
	for i := len(p.items) - 1; i > 0 && p.less(&p.items[i], &p.items[(i-1)/2]); i = (i - 1) / 2 {
		p.swap(i, (i-1)/2)
	}
}

// Pop removes and returns the least item. The slice that the pile took over keeps it, at the end.
func (p *Pile[T]) Pop() T {
	last := len(p.items) - 1
	p.swap(0, last)
	top := p.items[last]
	p.items = p.items[:last]
	p.sink(0)
	return top
}

func (p *Pile[T]) sink(i int) {
	for child := 2*i + 1; child < len(p.items); child = 2*i + 1 {
		if child+1 < len(p.items) && p.less(&p.items[child+1], &p.items[child]) {
			child++
		}
		if !p.less(&p.items[child], &p.items[i]) {
			return
		}
		p.swap(i, child)
		i = child
	}
}

func (p *Pile[T]) swap(i, j int) { p.items[i], p.items[j] = p.items[j], p.items[i] }
