// Package spare reuses the memory of records that come and go in their thousands each
// second, which would otherwise keep the collector busy.
package spare

// most bounds what a pile keeps after a burst.
const most = 1 << 16

// A Pile holds records that nothing refers to any more. The zero value is empty.
type Pile[T any] struct{ spare []*T }

// IsEmpty reports whether [Pile.Take] would have to allocate.
func (p *Pile[T]) IsEmpty() bool { return len(p.spare) == 0 }

// Take returns a zero record.
func (p *Pile[T]) Take() *T {
	if p.IsEmpty() {
		return new(T)
	}
	last := len(p.spare) - 1
	record := p.spare[last]
	p.spare[last], p.spare = nil, p.spare[:last]
	return record
}

// Put wipes a record, and keeps it unless the pile is full.
func (p *Pile[T]) Put(record *T) {
	var zero T
	*record = zero
	if len(p.spare) < most {
		p.spare = append(p.spare, record)
	}
}
