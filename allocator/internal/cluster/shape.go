package cluster

import (
	"fmt"
	"strings"
	"time"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/roletree"
)

// Searches is what package fit remembers for the jobs of a class, or for a request.
type Searches struct{ Cursors *Cursors }

// Cursors continue a search past agents that suit a shape but not the applicant.
type Cursors struct {
	All capacity.Cursor[Agent]
	// Liked has, for each degree of reluctance, a search of the agents that cause less.
	Liked map[int]*capacity.Cursor[Agent]
	Valid Outset
	// Pass, unless 0, is the only pass that they hold in, since quota had a say.
	Pass uint64
}

// An Outset is all that a search assumed, but for the agents themselves.
type Outset struct {
	Loosened           uint64
	Coverage           roletree.Coverage
	Duration, Expected time.Duration
	Priority, Relaxed  int
}

// A Shape is what requests ask of an agent, whoever makes them. Requests of one
// shape share the search for an agent, and sleep together when there is none.
type Shape struct {
	Key   string
	Users int

	Bundle *ledger.Bundle
	Ports  int
	Plain  bool // it is only loose scalars
	// Constraints are the request's and its framework's.
	Constraints [2]placement.Constraint
	Tolerations []placement.Toleration
	GPU         bool

	// Sketch is contained in that of every agent that matches the constraints.
	Sketch capacity.Sketch
	Pins   Pins

	Classes list.List[Class]
	Cursor  capacity.Cursor[Agent]
	MayFit  func(*Agent) bool
	Queue   ShapePlace
}

// Pins is what package fit has found out about the agents that a shape's constraints may match.
type Pins struct {
	// Epoch is the [Changes.SizeEpoch] of the finding.
	Epoch uint64
	// Few says that there are few. Agents then lists them, oldest first.
	Few    bool
	Agents []*Agent
}

// TolerationsKey returns a text that is equal for equal lists of tolerations.
func TolerationsKey(tolerations []placement.Toleration) string {
	if len(tolerations) == 0 {
		return ""
	}
	var key strings.Builder
	for _, t := range tolerations {
		fmt.Fprintf(&key, "%q %q %t %d %d;", t.Key, t.Value, t.AnyValue, t.Effect, t.For)
	}
	return key.String()
}

// Query describes the agents that may have room for the shape.
func (s *Shape) Query() capacity.Query {
	return capacity.Query{Least: s.Queue.Needs, Special: s.GPU, Sketch: s.Sketch}
}
