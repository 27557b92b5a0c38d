package allocator

import (
	"math"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/roles"
)

// takenByLife returns how much of a request's count its failures account for, less a successor.
func takenByLife(r *cluster.Request) (taken int) {
	if r.Failures != nil {
		taken = r.Failures.Spent + r.Pausing()
	}
	if r.NeedsSuccessor() {
		taken--
	}
	return taken
}

// auditLife recounts what is kept about availability, the queue and reports.
func auditLife(a *Allocator) {
	var rolling, pausing int
	waiting := map[*cluster.Client]int{}
	for _, f := range a.state.Frameworks {
		for _, r := range f.Requests {
			auditAvailability(r)
			if r.Job == nil {
				continue
			}
			if r.Rolls() {
				rolling++
			}
			if r.Waiting+r.Pausing() > 0 {
				waiting[r.Client]++
			}
			if r.Failures != nil && len(r.Failures.Pauses) > 0 && r.Failures.Pauses[0] != timers.Never {
				pausing++
				must(r.Failures.Pauses[0] > a.state.Now && len(r.Failures.Pauses) <= r.Vacancies(), "request %s pauses for nothing", r.Spec.ID)
			}
			must(!r.Job.AwaitsMembers() || r.Job.Offered == 0, "a gang that is short of members is being topped up")
		}
	}
	for _, c := range a.allClients() {
		mustEqual(c.Waiting.Len(), waiting[c], "a client's waiting requests")
	}
	mustEqual(a.state.Rolling.Len(), rolling, "requests that are being moved")
	mustEqual(a.state.Timers.Retries.Len(), pausing, "timers of retries")
	mustEqual(a.state.Timers.Regrouping.Len(), countOf(a.allJobs(), func(j *cluster.Job) bool { return j.Regrouping.Running() }), "timers of gangs")
	mustEqual(a.state.Unreported, countOf(cluster.Collect(&a.state.AgentList), func(ag *cluster.Agent) bool { return ag.Reports.Awaited && !ag.Active }), "agents yet to report")
}

func auditAvailability(r *cluster.Request) {
	tasks := cluster.Collect(&r.Tasks)
	mustEqual(r.Available, countOf(tasks, func(t *cluster.Task) bool { return stateOf(t) == TaskRunning && !t.Doomed() }), "available tasks")
	mustEqual(r.Moving.Len(), countOf(tasks, func(t *cluster.Task) bool {
		u := t.Agent.Restrictions
		return t.Binding == nil && t.Group == nil && u.Draining() && (t.Duration == 0 || t.Started.Add(t.Duration) > u.DrainBy)
	}), "tasks that have to move")
}

// auditRolling checks after a round that drains take all that they may, and no more.
func auditRolling(a *Allocator) {
	for r := range a.state.Rolling.All() {
		// Reclaim comes later in the round, and a guarantee may take what a drain may not.
		reclaimed := countOf(cluster.Collect(&r.Tasks), func(t *cluster.Task) bool { return t.Negotiable != nil || t.Victim != nil })
		for t := range r.Moving.All() {
			early := t.Strict != nil && t.Negotiable == nil && !a.mustLeave(t, true)
			must(!early || r.Available+reclaimed >= r.Floor() || a.state.IsStale(cluster.StaleRest), "a drain leaves request %s too few tasks", r.Spec.ID)
			must(!t.Available() || r.Available <= r.Floor() || a.state.IsStale(cluster.StaleRest), "a drain leaves task %s, which could move", t.ID)
		}
	}
}

// A chronicle is what a master could work out about ends and usage from calls and events alone.
type chronicle struct {
	launched map[TaskID]bool
	// These are as they were after the last call.
	at            time.Duration
	halfLife      time.Duration
	shares, usage map[roles.Path]float64
	// late holds reports that have been made, and not yet delivered.
	late []AgentReport
}

// followLife checks the ends and the usage after a call.
func (m *machine) followLife(events []Event) {
	if m.has(withLife) {
		m.checkEnds(events)
		m.checkUsage()
	}
}

func (m *machine) checkEnds(events []Event) {
	var ended, gone []TaskID
	for _, e := range ofKind[*Ended](events) {
		ended = append(ended, e.Task.ID)
	}
	for id := range m.past.launched {
		if m.a.state.Tasks[cluster.TaskID(id)] == nil && m.config.EndedEvents {
			gone = append(gone, id)
		}
	}
	slices.Sort(ended)
	slices.Sort(gone)
	mustMatch(ended, gone, "the tasks that have an Ended event")
	m.past.launched = map[TaskID]bool{}
	for id, t := range m.a.state.Tasks {
		if t.Binding == nil {
			m.past.launched[TaskID(id)] = true
		}
	}
}

// checkUsage compares usage with an average that is brought up to date after every call.
func (m *machine) checkUsage() {
	p, now := &m.past, time.Duration(m.a.state.Now)
	if p.halfLife == 0 {
		p.shares, p.usage = map[roles.Path]float64{}, map[roles.Path]float64{}
	}
	for _, path := range m.paths() {
		if p.halfLife > 0 {
			p.usage[path] = p.shares[path] + (p.usage[path]-p.shares[path])*math.Exp2(-float64(now-p.at)/float64(p.halfLife))
		}
		info, err := m.a.Role(path)
		p.shares[path] = info.Share
		if err == nil && m.a.state.Settings.HalfLife > 0 {
			must(math.Abs(info.Usage-p.usage[path]) < 1e-5, "the usage of role %s is %v, want %v", path, info.Usage, p.usage[path])
		}
	}
	p.at, p.halfLife = now, m.a.state.Settings.HalfLife
}
