package spans

import "slices"

// These change a set in its own memory, which nothing else may share.

// Set makes s a copy of o.
func (s *Set) Set(o Set) {
	if len(*s)+len(o) > 0 {
		*s = append((*s)[:0], o...)
	}
}

// Add adds the integers of o.
func (s *Set) Add(o Set) {
	if len(*s) == 0 {
		s.Set(o)
	} else if len(o) > 0 {
		before, near, _ := s.Around(o)
		s.replace(len(before), len(near), AppendUnion(make(Set, 0, Few), near, o))
	}
}

// Sub removes those integers of o that are there.
func (s *Set) Sub(o Set) {
	if len(*s) > 0 && len(o) > 0 {
		before, near, _ := s.Around(o)
		s.replace(len(before), len(near), AppendDifference(make(Set, 0, Few), near, o))
	}
}

// Limit removes the integers that o lacks.
func (s *Set) Limit(o Set) { s.Set(AppendIntersection(make(Set, 0, Few), *s, o)) }

// replace puts other ranges in the place of n, from an index on.
func (s *Set) replace(from, n int, with Set) {
	if from == 0 && len(with) < n && len(*s) > Few {
		// The lowest ports are taken first, and that must not move all the others.
		*s, n = (*s)[n-len(with):], len(with)
	}
	*s = slices.Replace(*s, from, from+n, with...)
}
