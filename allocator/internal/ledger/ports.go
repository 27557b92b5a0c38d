package ledger

import "github.com/tender/tender/resources"

// isOpenPorts reports whether an item is ports that any role may draw on by count.
func isOpenPorts(item resources.Item) bool {
	return item.Kind() == resources.KindRanges && item.Name() == "ports" && item.Role() == "" && !item.Revocable()
}

// CountPorts returns how many ports of a space are neither reserved nor revocable.
func (s *Space) CountPorts() int64 {
	for item := range s.Fixed.All() {
		if isOpenPorts(item) {
			return int64(item.Quantity() / resources.Unit)
		}
	}
	return 0
}

// LowestPorts returns the first n of the ports that [Space.CountPorts] has counted.
func (s *Space) LowestPorts(n int) resources.Resources {
	ports, _, err := s.Fixed.Filter(isOpenPorts).TakePorts(n)
	if err != nil {
		panic("ledger: counted ports are missing: " + err.Error())
	}
	return ports
}

// WithPorts returns a bundle that has only loose scalars, with unreserved ports added.
func (b *Bundle) WithPorts(ports resources.Resources) *Bundle {
	return &Bundle{
		Space:     Space{Loose: b.Loose, Fixed: ports},
		Resources: Union(b.Resources, ports), Scalars: b.Loose, Unreserved: b.Loose,
	}
}
