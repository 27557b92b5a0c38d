package cluster

import (
	"time"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/roles"
)

// Demand files the waiting jobs, so that a round meets only those that have a chance.
type Demand struct {
	Shapes  map[string]*Shape
	Classes map[ClassKey]*Class
	Touched []*Job
	// Attractions counts the rules by which a task wants to be with others.
	Attractions int

	MayClaim          list.List[Class] // reclaim may act for them
	MayHold, Hopeless list.List[Class] // they may get a hold, or would not fit an empty cluster
	Largest           vec.V            // the most that any agent has of each resource
	// Turns holds when each role last got a hold.
	Turns map[roles.Path]timers.Time
}

// A Class is jobs of one client that stand or fall together: if the first
// cannot be placed, none can.
type Class struct {
	ClassKey
	Ranked  heap.Heap[*Job, ByRank]
	Longest heap.Heap[*Job, BySince]
	Cursors *Cursors

	OfShape, ClaimLink, HoldLink list.Link[Class]
	hopeless                     bool

	Tickets [Lines]Ticket
	Seat    list.Link[Class] // in the list of the queue that it belongs to
	Parked  bool
}

type ClassKey struct {
	Client            *Client
	Shape             *Shape
	Own               *Job // set if the job is like no other
	Size, Priority    int
	Labels            string
	Duration          time.Duration
	MayHold, MayClaim bool
}

// Hope moves an aged class between those that may get a hold and those that cannot.
func (d *Demand) Hope(k *Class, hopeful bool) {
	if k.hopeless != hopeful {
		return
	}
	from, to := &d.MayHold, &d.Hopeless
	if hopeful {
		from, to = to, from
	}
	from.Remove(&k.HoldLink)
	to.Push(&k.HoldLink, k)
	k.hopeless = !hopeful
}

// ForgetTurn drops the turns of a role and its ancestors, if they have left the tree.
func (d *Demand) ForgetTurn(tree *roletree.Tree, role roles.Path) {
	for ; role != "" && tree.Find(role) == nil; role = role.Parent() {
		delete(d.Turns, role)
	}
}

type ByRank struct{}

func (ByRank) Less(x, y *Job) bool { return x.Precedes(y) }

func (ByRank) Place(j *Job) *heap.Place { return &j.byRank }

type BySince struct{}

func (BySince) Less(x, y *Job) bool { return x.Since < y.Since || x.Since == y.Since && x.Seq < y.Seq }

func (BySince) Place(j *Job) *heap.Place { return &j.bySince }

// First returns the job that is served next.
func (k *Class) First() *Job { return k.Ranked.Top() }

// A Line is classes in fair order: at each level of the tree covered work first,
// then the lowest share.
type Line int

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
	place    heap.Place
}

// ByPrecedence orders a client's tickets: the better covered first.
type ByPrecedence struct{}

func (ByPrecedence) Less(x, y *Ticket) bool {
	if x.Coverage != y.Coverage {
		return x.Coverage > y.Coverage
	}
	return x.Job.Precedes(y.Job)
}

func (ByPrecedence) Place(t *Ticket) *heap.Place { return &t.place }

func (k *Class) In(l Line) bool { return k.Tickets[l].place.In() }

// Standing is a shape's part in the queue.
type Standing struct {
	InLine               int
	Parked               list.List[Class]
	Quiet, Restless      bool
	ActiveLink           list.Link[Shape]
	DozeWatch, ParkWatch capacity.Watch[Shape]
}
