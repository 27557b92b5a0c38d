package reclaim

const chunkSize = 256

// An arena hands out values that never move, and keeps their memory for next time.
// The zero value is empty.
type arena[T any] struct {
	chunks []*[chunkSize]T
	// used counts the values in use, and dirty those that have been since it was cleared.
	used, dirty int
}

// next returns a value and its index. It is zero, unless it was used before the last rewind.
func (a *arena[T]) next() (*T, int) {
	if a.used == len(a.chunks)*chunkSize {
		a.chunks = append(a.chunks, new([chunkSize]T))
	}
	a.used++
	a.dirty = max(a.dirty, a.used)
	return a.at(a.used - 1), a.used - 1
}

func (a *arena[T]) at(index int) *T { return &a.chunks[index/chunkSize][index%chunkSize] }

// rewind hands out the same values again, as they are.
func (a *arena[T]) rewind() { a.used = 0 }

func (a *arena[T]) clear() {
	for i := 0; i*chunkSize < a.dirty; i++ {
		clear(a.chunks[i][:min(chunkSize, a.dirty-i*chunkSize)])
	}
	a.used, a.dirty = 0, 0
}
