package resources

import "slices"

// members is a set of strings in ascending order. Operations on it are linear,
// and leave their operands alone.
type members []string

// newMembers sorts list and drops its repeats, in place.
func newMembers(list []string) members {
	slices.Sort(list)
	return slices.Compact(list)
}

// seek drops the members before name, and reports whether name comes next.
func (m members) seek(name string) (members, bool) {
	for len(m) > 0 && m[0] < name {
		m = m[1:]
	}
	return m, len(m) > 0 && m[0] == name
}

func (m members) contains(o members) bool {
	for _, name := range o {
		var found bool
		if m, found = m.seek(name); !found {
			return false
		}
	}
	return true
}

func (m members) union(o members) members {
	out := make(members, 0, len(m)+len(o))
	for len(m)+len(o) > 0 {
		if len(m) == 0 || len(o) > 0 && o[0] < m[0] {
			m, o = o, m
		}
		out, m = append(out, m[0]), m[1:]
	}
	return slices.Compact(out)
}

func (m members) intersect(o members) members { return m.sift(o, true) }

func (m members) without(o members) members { return m.sift(o, false) }

// sift keeps the members whose presence in o is as wanted.
func (m members) sift(o members, wanted bool) members {
	var out members
	for _, name := range m {
		var found bool
		if o, found = o.seek(name); found == wanted {
			out = append(out, name)
		}
	}
	return out
}
