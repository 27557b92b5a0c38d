package hold

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/roletree"
)

// turnLength is how far each hold that a role has had sets back its jobs that were waiting.
const turnLength = time.Hour

// A line is the jobs that may get a hold, by role. Roles take turns, and within
// each the fair order and priority decide.
type line struct {
	*Planner
	// roles has those that have jobs left. The one whose turn it is comes last.
	roles []*file
}

// A file is one role's jobs in a line. Most roles never have their turn, so only the next job is known at first.
type file struct {
	// jobs has the next last. The others are in order too, once sorted says so.
	jobs   []*cluster.Job
	sorted bool
	// unlisted are the clients of which jobs has only the first job, though all are in line.
	unlisted []*cluster.Client
	// turn is that of the next job, when the line was made.
	turn timers.Time
}

func (f *file) next() *cluster.Job { return f.jobs[len(f.jobs)-1] }

// lineUp lines up the first job of each class of some clients, if it has a chance.
func (g *granting) lineUp(clients iter.Seq[*cluster.Client]) *line {
	l := &line{Planner: g.Planner}
	files := map[*roletree.Node]*file{}
	enter := func(j *cluster.Job) *file {
		f := files[j.Client.Now.Quota]
		if f == nil {
			f = new(file)
			files[j.Client.Now.Quota], l.roles = f, append(l.roles, f)
		}
		f.jobs = append(f.jobs, j)
		if last := len(f.jobs) - 1; last > 0 && l.withinRole(f.jobs[last-1], j) < 0 {
			f.jobs[last-1], f.jobs[last] = j, f.jobs[last-1]
		}
		return f
	}
	for c := range clients {
		switch {
		case !c.Eligible:
		case g.allHaveChance(c):
			f := enter(g.digestOf(c).First)
			f.unlisted = append(f.unlisted, c)
		case g.anyHasChance(c):
			for k := range c.Backlog.Classes.All() {
				if g.classHasChance(k) {
					enter(k.First())
				}
			}
		}
	}
	for _, f := range l.roles {
		f.turn = l.turnOf(f.next())
	}
	slices.SortFunc(l.roles, func(x, y *file) int {
		if x.turn != y.turn {
			return cmp.Compare(y.turn, x.turn)
		}
		return cmp.Compare(y.next().Seq, x.next().Seq)
	})
	return l
}

// add lines up one more job of a role that has had a turn.
func (l *line) add(j *cluster.Job) {
	f := new(file)
	if i := slices.IndexFunc(l.roles, func(f *file) bool { return f.next().Client.Role == j.Client.Role }); i >= 0 {
		f = l.roles[i]
		l.roles = slices.Delete(l.roles, i, i+1)
	}
	f.jobs = append(f.jobs, j)
	l.sort(f)
	l.insert(f)
}

// sort lists all the jobs of a role, in order.
func (l *line) sort(f *file) {
	for _, c := range f.unlisted {
		listed := l.digestOf(c).First
		for k := range c.Backlog.Classes.All() {
			if j := k.First(); j != listed {
				f.jobs = append(f.jobs, j)
			}
		}
	}
	f.unlisted, f.sorted = nil, true
	slices.SortFunc(f.jobs, func(x, y *cluster.Job) int { return l.withinRole(y, x) })
}

func (l *line) insert(f *file) {
	at, _ := slices.BinarySearchFunc(l.roles, f, l.laterFirst)
	l.roles = slices.Insert(l.roles, at, f)
}

func (l *line) isEmpty() bool { return len(l.roles) == 0 }

// pop removes the job whose turn it is.
func (l *line) pop() *cluster.Job {
	first := len(l.roles) - 1
	// Where history is kept it decides, or holds would undo it.
	for i := first - 1; i >= 0 && l.Settings.HalfLife > 0; i-- {
		if l.BehindInHistory(l.roles[i].next().Client, l.roles[first].next().Client) {
			first = i
		}
	}
	f := l.roles[first]
	l.roles = slices.Delete(l.roles, first, first+1)
	if !f.sorted {
		l.sort(f)
	}
	j := f.next()
	if f.jobs = f.jobs[:len(f.jobs)-1]; len(f.jobs) > 0 {
		l.insert(f)
	}
	return j
}

func (l *line) laterFirst(x, y *file) int {
	j, k := x.next(), y.next()
	return cmp.Or(cmp.Compare(l.turnOf(k), l.turnOf(j)), cmp.Compare(k.Seq, j.Seq))
}

// turnOf returns since when a job has waited, set back for each hold that its role has had since.
func (pr *Planner) turnOf(j *cluster.Job) timers.Time {
	const mostCounted = 1 << 20 // so that the product cannot overflow
	holds := min(pr.Demand.Records[j.Client.Role].Holds-j.Turn.Before, mostCounted)
	if j.Hold != nil && holds > 0 {
		holds-- // the one under its limit is half of the hold that it is asking for
	}
	return j.Turn.Since.Add(time.Duration(holds) * turnLength)
}

func (pr *Planner) withinRole(x, y *cluster.Job) int {
	if x.Client != y.Client {
		total := pr.Ledger.Counted()
		if order := cmp.Compare(x.Client.Now.Share.Held.Dominant(total), y.Client.Now.Share.Held.Dominant(total)); order != 0 {
			return order
		}
	}
	if x.Precedes(y) {
		return -1
	}
	return 1 // no two jobs are equal
}
