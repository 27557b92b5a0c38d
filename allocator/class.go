package allocator

import (
	"time"

	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/roles"
)

// demand files the waiting jobs, so that a round meets only those that have a chance.
type demand struct {
	shapes  map[string]*shape
	classes map[classKey]*class
	touched []*job
	// attractions counts the rules by which a task wants to be with others.
	attractions int
	// loosened counts the easings that are not confined to a touched agent.
	loosened uint64

	ripe           list.List[class] // reclaim may act for them
	aged, hopeless list.List[class] // they may get a hold, or would not fit an empty cluster
	clusterChanged bool             // since hopeless and largest were worked out
	largest        vec.V            // the most that any agent has of each resource
	// turns holds when each role last got a hold.
	turns map[roles.Path]tick
}

// A class is jobs of one client that stand or fall together: if the first
// cannot be placed, none can.
type class struct {
	classKey
	ranked  heap.Heap[*job, byRank]
	longest heap.Heap[*job, bySince]
	cursors *cursors

	ofShape, ripeLink, agedLink list.Link[class]
	hopeless                    bool

	tickets [lines]ticket
	seat    list.Link[class] // in the list of the lineup that it belongs to
	parked  bool
	memo    *memo // while claims are being made
}

type classKey struct {
	client         *client
	shape          *shape
	own            *job // set if the job is like no other
	size, priority int
	labels         string
	duration       time.Duration
	aged, ripe     bool
}

func (a *Allocator) joinClass(j *job, aged, ripe bool) {
	r := j.wanted[0]
	key := classKey{client: j.client, shape: r.shape, size: j.size, duration: j.duration, aged: aged, ripe: ripe}
	if len(j.wanted) > 1 || len(r.neighbors) > 0 || j.hold != nil || a.hooks.placing() {
		key.own = j
	}
	if a.settings.reclaim.Enabled && !r.spec.Labels.IsEmpty() {
		key.labels = r.spec.Labels.String() // a claim may keep them out of its domain
	}
	if a.settings.reclaim.ByPriority {
		key.priority = j.priority
	}
	if j.class == nil || j.class.classKey != key {
		a.leaveClass(j)
		j.class = a.class(key)
		a.ease()
	}
	k := j.class
	k.ranked.Put(j)
	if aged {
		k.longest.Put(j)
	}
	if key.own != nil {
		a.demand.hope(k, true) // its key does not say whether it has changed
	}
	a.reorder(k)
}

func (a *Allocator) class(key classKey) *class {
	d := &a.demand
	k := d.classes[key]
	if k == nil {
		k = &class{classKey: key}
		d.classes[key] = k
		k.shape.classes.Push(&k.ofShape, k)
		a.lineup.aside.Push(&k.seat, k)
		d.ripe.Keep(&k.ripeLink, k, key.ripe)
		d.aged.Keep(&k.agedLink, k, key.aged)
	}
	return k
}

func (a *Allocator) leaveClass(j *job) {
	k, d := j.class, &a.demand
	if k == nil {
		return
	}
	j.class = nil
	k.ranked.Remove(j)
	k.longest.Remove(j)
	if k.ranked.Len() > 0 {
		a.reorder(k)
		return
	}
	a.stepOut(k, forClaims)
	a.unseat(k)
	d.hope(k, true)
	d.aged.Remove(&k.agedLink)
	d.ripe.Remove(&k.ripeLink)
	k.shape.classes.Remove(&k.ofShape)
	a.lineup.file(k.shape)
	delete(d.classes, k.classKey)
}

// hope moves an aged class between those that may get a hold and those that cannot.
func (d *demand) hope(k *class, hopeful bool) {
	if k.hopeless != hopeful {
		return
	}
	from, to := &d.aged, &d.hopeless
	if hopeful {
		from, to = to, from
	}
	from.Remove(&k.agedLink)
	to.Push(&k.agedLink, k)
	k.hopeless = !hopeful
}

// forgetTurn drops the turns of a role and its ancestors, if they have left the tree.
func (d *demand) forgetTurn(tree *roletree.Tree, role roles.Path) {
	for ; role != "" && tree.Find(role) == nil; role = role.Parent() {
		delete(d.turns, role)
	}
}

type byRank struct{}

func (byRank) Less(x, y *job) bool      { return x.precedes(y) }
func (byRank) Place(j *job) *heap.Place { return &j.byRank }

type bySince struct{}

func (bySince) Less(x, y *job) bool      { return x.since < y.since || x.since == y.since && x.seq < y.seq }
func (bySince) Place(j *job) *heap.Place { return &j.bySince }

// first returns the job that is served next.
func (k *class) first() *job { return k.ranked.Top() }
