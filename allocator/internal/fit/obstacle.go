package fit

import "github.com/tender/tender/allocator/internal/cluster"

// Kind is a kind of [Obstacle]. Its values are those of the allocator's public reasons.
type Kind string

// The kinds of obstacle.
const (
	ByCapacity      Kind = "capacity"
	ByConstraint    Kind = "constraint"
	ByDrain         Kind = "drain"
	ByFiltered      Kind = "filtered"
	ByGPU           Kind = "gpu"
	ByHeadroom      Kind = "headroom"
	ByHold          Kind = "hold"
	ByHook          Kind = "hook"
	ByInactive      Kind = "inactive"
	ByLimit         Kind = "limit"
	ByMinimum       Kind = "minimum"
	ByNeighbor      Kind = "neighbor"
	ByOfferCap      Kind = "offer cap"
	ByOvercommitted Kind = "overcommitted"
	ByTaint         Kind = "taint"
)

// An Obstacle is why an agent will not do. The zero value is none.
type Obstacle struct {
	Kind Kind
	Name string
}

// Blocks reports whether there is an obstacle.
func (b Obstacle) Blocks() bool { return b.Kind != "" }

// KindOf returns the kind of obstacle that a bound is.
func KindOf(b cluster.Bound) Kind {
	switch {
	case b.Held:
		return ByHold
	case b.Hook != "":
		return ByHook
	case b.By.IsRoot():
		return ByHeadroom
	}
	return ByLimit
}
