package ledger

import (
	"github.com/tender/tender/internal/spans"
	"github.com/tender/tender/resources"
)

const portsName = "ports"

// isOpenPorts reports whether an item is ports that any role may draw on by count.
func isOpenPorts(item resources.Item) bool {
	return item.Kind() == resources.KindRanges && item.Name() == portsName && item.Role() == "" && !item.Revocable()
}

// CountPorts returns how many of [Space.Ports] there are, up to most.
func (s *Space) CountPorts(most int64) int64 { return int64(s.Ports.Count(uint64(most))) }

// WithLowestPorts returns a bundle that has only loose scalars, with the first n ports of a space added.
func (b *Bundle) WithLowestPorts(from *Space, n int) *Bundle {
	with := &Bundle{Space: Space{Loose: b.Loose}, Scalars: b.Loose, Unreserved: b.Loose}
	with.Ports = spans.AppendLowest(with.inlinePorts[:0], from.Ports, uint64(n))
	with.Resources = Union(b.Resources, portsOf(with.Ports))
	return with
}

// setPorts gives a new bundle the ports of an item.
func (b *Bundle) setPorts(item resources.Item) {
	b.Ports = b.inlinePorts[:0]
	for _, r := range item.Ranges() {
		b.Ports = append(b.Ports, spans.Range(r))
	}
}

// portsAtOnce is well below the number of ranges that [resources.New] takes.
const portsAtOnce = 1 << 12

// portsOf returns ports in the form that users see, however scattered they have become.
func portsOf(ports spans.Set) resources.Resources {
	if half := len(ports) / 2; len(ports) > portsAtOnce {
		return Union(portsOf(ports[:half]), portsOf(ports[half:]))
	}
	return build([]resources.Item{portsItem(ports)})
}

func portsItem(ports spans.Set) resources.Item {
	ranges := make([]resources.Range, 0, spans.Few)
	for _, r := range ports {
		ranges = append(ranges, resources.Range(r))
	}
	return resources.Ranges(portsName, ranges...)
}
