package roles

import "github.com/tender/tender/resources"

// Path names a role, such as "eng" or "eng/ml".
type Path = resources.Role

// Config is the weight and quota of one role. Quota covers the role's subtree.
type Config struct {
	_    [0]func()
	Path Path
	// Weight scales its share among its siblings. Zero stands for 1; any other
	// weight is between 1e-6 and 1e9.
	Weight float64
	// Guarantee is what it can always get. The guarantees of a role's children
	// add up to at most its own.
	Guarantee resources.Quantities
	// Limit is the most that it may hold.
	Limit resources.Limits
	// ChildLimit is the Limit of each child role that has none of its own, whether
	// the child is configured or not.
	ChildLimit resources.Limits `json:",omitzero"`
	// Keep is the part of the guarantee that is never lent.
	Keep resources.Quantities
	// LendAlways lends the guarantee even while a whole-offer framework
	// subscribes in the subtree. That framework must file a request to get it back.
	LendAlways bool
}
