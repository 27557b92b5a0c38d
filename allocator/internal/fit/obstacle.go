package fit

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
