package vec

import (
	"iter"
	"slices"

	"golang.org/x/exp/constraints"
)

// MaxNames is how many names may be in use at once.
const MaxNames = 256

// Names gives each resource name an index. Indexes depend on the order of
// arrival, so no decision may depend on them. The zero value is ready for use.
type Names struct {
	index map[string]int
	names []string // "" marks an index that is free again
}

// Len returns a bound on the indexes.
func (n *Names) Len() int { return len(n.names) }

// Name returns the name at index i.
func (n *Names) Name(i int) string { return n.names[i] }

// Index returns the index of a name that is in use.
func (n *Names) Index(name string) (int, bool) {
	// A cluster has a handful of names, and comparing them beats hashing.
	if len(n.names) <= 8 {
		i := slices.Index(n.names, name)
		return i, i >= 0 && name != ""
	}
	i, ok := n.index[name]
	return i, ok
}

// Admit gives all the names an index, or reports false and admits none. When
// it runs out, it forgets the names that are zero in every vector of inUse.
func (n *Names) Admit(names []string, inUse iter.Seq[V]) bool {
	fresh := n.unknown(names)
	if len(n.index)+len(fresh) > MaxNames && len(fresh) <= MaxNames {
		n.sweep(names, inUse)
	}
	if len(n.index)+len(fresh) > MaxNames {
		return false
	}
	for _, name := range fresh {
		i := slices.Index(n.names, "")
		if i < 0 {
			i, n.names = len(n.names), append(n.names, "")
		}
		if n.index == nil {
			n.index = map[string]int{}
		}
		n.names[i], n.index[name] = name, i
	}
	return true
}

func (n *Names) unknown(names []string) []string {
	var fresh []string
	for _, name := range names {
		if _, ok := n.Index(name); !ok {
			fresh = append(fresh, name)
		}
	}
	slices.Sort(fresh)
	return slices.Compact(fresh)
}

func (n *Names) sweep(keep []string, inUse iter.Seq[V]) {
	var used [MaxNames]bool
	for _, name := range keep {
		if i, ok := n.Index(name); ok {
			used[i] = true
		}
	}
	for v := range inUse {
		for i, x := range v {
			used[i] = used[i] || x != 0
		}
	}
	for i, name := range n.names {
		if !used[i] {
			delete(n.index, name)
			n.names[i] = ""
		}
	}
}

// Put adds an amount of an admitted name to v.
func (n *Names) Put(v *V, name string, amount int64) {
	i, ok := n.Index(name)
	if !ok {
		panic("vec: name " + name + " was never admitted")
	}
	v.Grow(i + 1)
	(*v)[i] += amount
}

// From returns amounts of admitted names as a vector.
func From[A constraints.Signed](n *Names, amounts iter.Seq2[string, A]) V {
	var v V
	for name, amount := range amounts {
		n.Put(&v, name, int64(amount))
	}
	return v
}

// ToMap returns the positive amounts of v by name.
func ToMap[A constraints.Signed](n *Names, v V) map[string]A {
	amounts := make(map[string]A, len(v))
	for i, x := range v {
		if x > 0 {
			amounts[n.names[i]] = A(x)
		}
	}
	return amounts
}
