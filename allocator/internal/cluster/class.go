package cluster

import (
	"time"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/roles"
)

// Demand files the waiting jobs, so that a round meets only those that have a chance.
type Demand struct {
	Shapes  map[string]*Shape
	Classes map[ClassKey]*Class
	// Touched are the jobs to be filed again before the call ends.
	Touched []*Job
	// Attractions counts the rules by which a task wants to be with others.
	Attractions int

	// MayClaim lists the classes that have waited long enough for a claim.
	MayClaim list.List[Class]
	// Backlogged lists the clients whose [Backlog] is not empty.
	Backlogged list.List[Client]
	Records    map[roles.Path]RoleRecord
	// Sweeps are the passes of reclaim over covered jobs, and over the rest.
	Sweeps [2]Sweep
}

// A Sweep is one pass of reclaim over some waiting jobs, which may take several rounds.
type Sweep struct {
	// Number marks the jobs that it has tried. It is 0 unless a round has left it unfinished.
	Number uint64
	// Again says that something has changed since it began, so that another must follow.
	Again bool
	// Debt counts its steps, less the budget of each round since. A
	// search is never cut short, so later rounds make up for a long one.
	Debt int
}

// A Class is jobs of one client that stand or fall together: if the first
// cannot be placed, none can.
type Class struct {
	ClassKey
	Ranked heap.Line[*Job, ByRank]
	Fit    Searches
	Queue  ClassPlace
	Hold   Prospect
}

// A ClassKey is all that the jobs of a class have in common.
type ClassKey struct {
	Client         *Client
	Shape          *Shape
	Own            *Job // set if the job is like no other
	Size, Priority int
	Labels         string
	Duration       time.Duration
	// MayHold and MayClaim say that they have waited long enough for each.
	MayHold, MayClaim bool
	Surplus           bool
}

// A ClassPlace is where package queue has put a class.
type ClassPlace struct {
	OfShape, ClaimLink, HoldLink list.Link[Class]
	Tickets                      [Lines]Ticket
	// Seat is in the one list of the queue that the class belongs to.
	Seat list.Link[Class]
	// A class that fits nowhere is either Parked on its shape, or in a Bay of its client.
	Parked bool
	Bay    *Bay
}

// A Prospect is why package hold last found no site for a class, and on what
// grounds. The zero value is no finding.
type Prospect struct {
	// Sizes is the [Changes.SizeEpoch], and Rules dates the counts of its neighbours.
	Sizes, Rules uint64
	// Pools dates the other holds if they were all that was in its way, and is 0 if not.
	Pools uint64
}

// ByRank orders the jobs of a class.
type ByRank struct{}

// Less puts first the job that is served first.
func (ByRank) Less(x, y *Job) bool { return x.Precedes(y) }

// Place returns the job's place in its class.
func (ByRank) Place(j *Job) *heap.Place { return &j.byRank }

// First returns the job that is served next.
func (k *Class) First() *Job { return k.Ranked.Top() }

// In reports whether the class stands in a line.
func (k *Class) In(l Line) bool { return k.Queue.Tickets[l].place.In() }

// A Line is classes in fair order: at each level of the tree covered work first,
// then the lowest share.
type Line int

// The lines, and their number.
const (
	ForOffers Line = iota // by the present books
	ForClaims             // by the later books
	Lines
)

// A Ticket is a class's place in a line.
type Ticket struct {
	Class    *Class
	Job      *Job // the first of the class
	Coverage roletree.Coverage
	// Precedence is that of Job, kept here so that sorting tickets need not visit their jobs.
	Precedence Precedence
	place      heap.Place
}

// ByPrecedence orders a client's tickets.
type ByPrecedence struct{}

// Less puts minimums before surplus, and then the better covered first.
func (ByPrecedence) Less(x, y *Ticket) bool {
	if x.Coverage != y.Coverage && x.Precedence.surplus == y.Precedence.surplus {
		return x.Coverage > y.Coverage
	}
	return x.Precedence.before(&y.Precedence)
}

// Place returns the ticket's place among its client's.
func (ByPrecedence) Place(t *Ticket) *heap.Place { return &t.place }

// A ShapePlace is where package queue has put a shape.
type ShapePlace struct {
	// Needs is the shape's scalars. Every round reads them, so they are kept beside the rest.
	Needs  vec.V
	inline [4]int64

	InLine                int
	Parked                list.List[Class]
	Quiet, Untried        bool
	ActiveLink            list.Link[Shape]
	QuietWatch, ParkWatch capacity.Watch[Shape]
}

// SetNeeds copies a shape's scalars.
func (p *ShapePlace) SetNeeds(scalars vec.V) { p.Needs = append(p.inline[:0], scalars...) }

// Forget drops what holds have found out about a class.
func (k *Class) Forget() { k.Hold = Prospect{} }
