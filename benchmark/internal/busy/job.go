package busy

import (
	"fmt"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
)

// A rule is how a job constrains its place.
type rule int

const (
	anywhere   rule = iota
	inZone          // a constraint on the zone
	notOnSmall      // a constraint on the kind of machine
	spreadOut       // one task an agent
	sameZone        // all tasks in one zone
	awayFromIO      // not beside a task labelled as heavy on I/O
)

// A job is one request.
type job struct {
	team     *team
	id       allocator.RequestID
	size     vector
	count    int
	least    int           // of an elastic gang
	runtime  time.Duration // of a typical task
	hint     time.Duration // or 0
	patience time.Duration
	priority int
	ports    int
	rule     rule
	zone     int
	gang     bool
	heavyIO  bool
	saves    bool // it can save its work on notice

	arrived                     time.Duration
	launched, running, finished int
	saved                       []time.Duration // what its evicted tasks have left to do
	closed                      bool
}

func (j *job) waiting() int { return j.count - j.running - j.finished }

// mayStart reports whether so many more tasks may be offered together.
func (j *job) mayStart(n int) bool {
	if j.least > 0 {
		return j.finished+j.running+n >= j.least
	}
	return !j.gang || n == j.waiting()
}

var (
	heavyIO  = placement.MustParseAttributes("io:heavy")
	hasIO    = placement.MustRequire(placement.Condition{Name: "io", Op: placement.Equals, Value: "heavy"})
	notSmall = placement.MustRequire(placement.Condition{Name: "kind", Op: placement.NotEquals, Value: small.name})
)

func (j *job) request() allocator.Request {
	r := allocator.Request{
		ID: j.id, Resources: j.size.resources(), Count: j.count, Min: j.least, Ports: j.ports, Priority: j.priority, Hints: allocator.Hints{},
	}
	if j.gang && j.least == 0 {
		r.Hints[allocator.HintGang] = string(j.id)
	}
	if j.hint > 0 {
		r.Hints[allocator.HintDuration] = j.hint.String()
	}
	if j.heavyIO {
		r.Labels = heavyIO
	}
	switch j.rule {
	case inZone:
		r.Constraint = placement.MustRequire(placement.Condition{Name: "zone", Op: placement.Equals, Value: fmt.Sprint("z", j.zone)})
	case notOnSmall:
		r.Constraint = notSmall
	case spreadOut:
		r.Neighbors = []placement.Neighbor{{Rule: placement.Distinct}}
	case sameZone:
		r.Neighbors = []placement.Neighbor{{Rule: placement.Same, Attribute: "zone"}}
	case awayFromIO:
		r.Neighbors = []placement.Neighbor{{Rule: placement.Away, Tasks: hasIO}}
	}
	return r
}

func (c *Cluster) submit(j *job) {
	c.submitted++
	j.id, j.arrived = allocator.RequestID(fmt.Sprint("j", c.submitted)), c.agenda.now
	c.jobs[j.id] = j
	request := j.request()
	c.call(func() error { return c.allocator.SetRequests(j.team.framework, request) })
	c.agenda.after(j.patience, func() { c.losePatience(j) })
}

// losePatience withdraws a job if it has tasks waiting. Those that run go on.
func (c *Cluster) losePatience(j *job) {
	switch {
	case j.closed:
	case j.waiting() > 0:
		c.close(j)
	default:
		c.agenda.after(seconds(1+c.random.ExpFloat64()*meanPatience.Seconds()), func() { c.losePatience(j) })
	}
}

func (c *Cluster) close(j *job) {
	j.closed = true
	c.noteWait(j)
	delete(c.jobs, j.id)
	c.call(func() error { return c.allocator.RemoveRequests(j.team.framework, j.id) })
}

var probeSize = amounts(64, 128<<10, 0)

// probe submits, every 20 s, a large task that is within its role's guarantee. How
// long these wait shows whether reclaim is doing its work.
func (c *Cluster) probe() {
	const interval = 20 * time.Second
	c.submit(&job{team: c.prober, size: probeSize, count: 1, runtime: interval, patience: 2 * time.Minute})
	c.agenda.after(interval, c.probe)
}

// noteWait records how long a job has waited, if it is a probe that has yet to start.
func (c *Cluster) noteWait(j *job) {
	if j.team == c.prober && j.launched == 0 {
		c.figures.ProbeWait = max(c.figures.ProbeWait, c.agenda.now-j.arrived)
	}
}
