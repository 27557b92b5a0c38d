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
	// roles has each role's jobs, the next last. The role whose turn it is comes last.
	roles [][]*cluster.Job
	// sorted has the roles whose other jobs are in order too. Most roles never have their turn.
	sorted map[*roletree.Node]bool
}

// lineUp lines up the first job of each of some classes, if it passes a test.
func (pr *Planner) lineUp(classes iter.Seq[*cluster.Class], passes func(*cluster.Class) bool) *line {
	l := &line{Planner: pr, sorted: map[*roletree.Node]bool{}}
	index := map[*roletree.Node]int{}
	for k := range classes {
		if !passes(k) {
			continue
		}
		i, listed := index[k.Client.Now.Quota]
		if !listed {
			i = len(l.roles)
			index[k.Client.Now.Quota] = i
			l.roles = append(l.roles, nil)
		}
		l.roles[i] = append(l.roles[i], k.First())
		jobs := l.roles[i]
		if last := len(jobs) - 1; last > 0 && pr.withinRole(jobs[last-1], jobs[last]) < 0 {
			jobs[last-1], jobs[last] = jobs[last], jobs[last-1]
		}
	}
	slices.SortFunc(l.roles, l.laterFirst)
	return l
}

// add lines up one more job.
func (l *line) add(j *cluster.Job) {
	jobs := []*cluster.Job{j}
	if i := slices.IndexFunc(l.roles, func(jobs []*cluster.Job) bool { return next(jobs).Client.Role == j.Client.Role }); i >= 0 {
		jobs = append(jobs, l.roles[i]...)
		l.roles = slices.Delete(l.roles, i, i+1)
	}
	slices.SortFunc(jobs, func(x, y *cluster.Job) int { return l.withinRole(y, x) })
	l.insert(jobs)
}

func (l *line) insert(jobs []*cluster.Job) {
	at, _ := slices.BinarySearchFunc(l.roles, jobs, l.laterFirst)
	l.roles = slices.Insert(l.roles, at, jobs)
}

func (l *line) isEmpty() bool { return len(l.roles) == 0 }

func next(jobs []*cluster.Job) *cluster.Job { return jobs[len(jobs)-1] }

// pop removes the job whose turn it is.
func (l *line) pop() *cluster.Job {
	first := len(l.roles) - 1
	// Where history is kept it decides, or holds would undo it.
	for i := first - 1; i >= 0 && l.Settings.HalfLife > 0; i-- {
		if l.BehindInHistory(next(l.roles[i]).Client, next(l.roles[first]).Client) {
			first = i
		}
	}
	jobs := l.roles[first]
	l.roles = slices.Delete(l.roles, first, first+1)
	if rest := jobs[:len(jobs)-1]; len(rest) > 0 {
		if role := next(jobs).Client.Now.Quota; !l.sorted[role] {
			l.sorted[role] = true
			slices.SortFunc(rest, func(x, y *cluster.Job) int { return l.withinRole(y, x) })
		}
		l.insert(rest)
	}
	return next(jobs)
}

func (l *line) laterFirst(x, y []*cluster.Job) int {
	j, k := next(x), next(y)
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
