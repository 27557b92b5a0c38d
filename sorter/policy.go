package sorter

import (
	"fmt"

	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/resources"
)

// Policy is a way to order clients. The zero value is [DRF].
type Policy struct{ kind sharetree.Policy }

// DRF orders siblings by the weighted dominant share of all that their subtrees
// hold, then by how many grants they have had, then by name, as Mesos does.
func DRF() Policy { return Policy{sharetree.DRF} }

// HierarchicalDRF is like [DRF], but one child's large share does not starve
// its siblings: children that want more are scaled to the lowest share among
// them, and saturated resources are ignored (Bhattacharya et al., SoCC 2013).
func HierarchicalDRF() Policy { return Policy{sharetree.HierarchicalDRF} }

// Random puts each sibling first with a chance in proportion to its weight.
func Random() Policy { return Policy{sharetree.Random} }

// String returns "drf", "hdrf" or "random".
func (p Policy) String() string { return p.kind.String() }

// MarshalText returns the policy's name.
func (p Policy) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads a policy's name.
func (p *Policy) UnmarshalText(text []byte) error {
	kind, ok := sharetree.PolicyNamed(string(text))
	if !ok {
		return fmt.Errorf("%w: sorter %.32q is not drf, hdrf or random", resources.ErrInvalid, text)
	}
	p.kind = kind
	return nil
}
