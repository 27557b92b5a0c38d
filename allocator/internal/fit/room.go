package fit

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
)

// A Room is one way of looking at the cluster: what is free now, what will be free
// at some time, or what evictions could free. It keeps the spots that are taken in
// it, and counts them among neighbours.
type Room interface {
	// Agents returns, in any order, those that may have room for a task of a request.
	Agents(r *cluster.Request) []*cluster.Agent
	// Left returns the most that further tasks could have of an agent. It is valid until the next call.
	Left(ag *cluster.Agent) *ledger.Space
	// Quote returns what one more task on an agent would cost, or false if it may not go there.
	Quote(ag *cluster.Agent, who *cluster.Applicant) (Cost, bool)
	// Take adds a spot that has a quote, and returns other agents that it has made cheaper.
	Take(ag *cluster.Agent, who *cluster.Applicant) []*cluster.Agent
	// Undo takes back the last spot.
	Undo()
}

// An Estimator is a [Room] that can bound a quote for less than it costs to make one.
// Taking a spot in it must make no other agent cheaper.
type Estimator interface {
	// Floor returns a cost that no quote for an agent is below, or false if it must be asked.
	Floor(ag *cluster.Agent) (Cost, bool)
}

// A Cost is what a [Room] holds against some spots. The zero value is the least.
type Cost struct {
	// Worst is compared first, entry by entry. Several spots count as the worst of them.
	Worst [4]int64
	// Sum adds up over spots.
	Sum float64
}

// Compare puts the lower cost first.
func (c Cost) Compare(o Cost) int {
	if c.Worst != o.Worst {
		return slices.Compare(c.Worst[:], o.Worst[:])
	}
	return cmp.Compare(c.Sum, o.Sum)
}

// Plus returns the cost of both sets of spots.
func (c Cost) Plus(o Cost) Cost {
	if slices.Compare(c.Worst[:], o.Worst[:]) < 0 {
		c.Worst = o.Worst
	}
	c.Sum += o.Sum
	return c
}

// A Result is how a search ended.
type Result uint8

// The results.
const (
	Unplaced Result = iota
	Placed
	// GaveUp means that the search reached its bound, so that there may be a way all the same.
	GaveUp
)

// Needs is what a job asks for besides loose scalars and devices.
type Needs struct {
	items bool
	ports int64
}

// NeedsOf returns the needs of a job's next task, or of its gang.
func NeedsOf(j *cluster.Job) (n Needs) {
	for _, r := range j.Wanted {
		n.items = n.items || r.Shape.Bundle.HasItems()
		n.ports += int64(r.Shape.Ports) * int64(j.Count(r))
	}
	return n
}

// Items reports whether it matters to the job which ports, reservations and volumes
// come free on an agent. Adding those up costs far more than amounts do.
func (n Needs) Items(ag *cluster.Agent) bool {
	return n.items || ag.Total.Mixed || n.ports > 0 && ag.Free.CountPorts(n.ports) < n.ports
}

// Widen adds to some room on an agent what comes free there, and its items only if they matter.
func Widen(room, freed *ledger.Space, items bool) {
	if items {
		room.Add(freed)
	} else {
		room.Add(&ledger.Space{Loose: freed.Loose, Devices: freed.Devices})
	}
}
