package cluster

import (
	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/internal/roletree"
)

// A Bay is a few parked classes of one client. It keeps side by side all that
// package queue needs to pass them over, so that it need not visit them.
type Bay struct {
	Client *Client
	Parked []ParkedClass
	// Floor is no more, in any resource, than any of them needs.
	Floor ParkedNeeds
	Watch capacity.Watch[Bay]
	Link  list.Link[Bay] // among the client's bays that have room
}

// ParkedNeeds are the scalars of a shape that has few enough for a bay.
type ParkedNeeds [4]int64

// A ParkedClass is a class in a bay.
type ParkedClass struct {
	Class *Class
	Needs ParkedNeeds
	GPU   bool
	// Simple says that Needs is all that its next job uses, and all counts against quota.
	Simple bool
	// Awake says that it might have fitted when its bay was roused, and Coverage is what it had then.
	Awake    bool
	Coverage roletree.Coverage
}

// Parking is where package queue has put a client's bays.
type Parking struct {
	// Roused are the bays to be looked at when the client's turn comes in this pass.
	Roused []*Bay
	// Coverage is the best of those that are awake in them.
	Coverage   roletree.Coverage
	RousedLink list.Link[Client]
	WithRoom   list.List[Bay]
}
