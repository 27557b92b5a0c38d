package allocator

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// withLife is in no history but those that ask for it. It brings failures, ends,
// late reports, availability, usage and limits for children.
const withLife feature = 1 << 61

func TestRandomCallsOnTheLifeOfTasks(t *testing.T) {
	for _, game := range []struct {
		name          string
		checks, steps int
		with          feature
		play          func(require.TestingT, history)
	}{
		{"invariants", 40, 100, withSync, playAnything},
		{"drains", 30, 100, withDrains | withSized, playAnything},
		{"shortcuts", 50, 100, withDrains, playForgetfulTwin},
		{"restoring", 30, 100, withDrains | withSync, playRestoredTwin},
		{"nothing left waiting", 30, 100, 0, playNothingLeftWaiting},
		{"evictions end", 50, 30, 0, playUntilEvictionsEnd},
	} {
		t.Run(game.name, func(t *testing.T) {
			checkHistories(t, game.checks, game.steps, func(t require.TestingT, h history) {
				h.always = withLife | game.with
				game.play(t, h)
			})
		})
	}
}

func (w world) configWithLife(c Config) Config {
	if !w.has(withLife) {
		return c
	}
	c.EndedEvents = !w.oneIn(3)
	// Like lost work, usage can let a planner find a claim by time alone.
	if w.oneIn(2) && (w.has(withLostWork) || !c.Reclaim.Enabled) {
		c.HalfLife = w.period(7, 60, 1000)
	}
	return c
}

func (w world) requestWithLife(spec Request) Request {
	if w.has(withLife) {
		spec.Retry = Retry{Max: w.IntN(3), Backoff: oneOf(w.dice, 0, w.period(0, 3, 20)), Elsewhere: w.oneIn(2)}
		spec.MinAvailable = oneOf(w.dice, 0, 1, 2, spec.Count)
	}
	return spec
}

// rolesWithLife gives some roles a limit for their children, above the guarantee of any.
func (w world) rolesWithLife(configs []roles.Config) []roles.Config {
	for i := range configs {
		if c := &configs[i]; w.has(withLife|withLimits) && w.oneIn(2) {
			c.ChildLimit = resources.MustParseLimits(fmt.Sprint("cpus:", c.Guarantee.Get("cpus")+resources.Amount(w.IntN(4))*resources.Unit))
		}
	}
	return configs
}

func (m *machine) crash() {
	if id := m.aTask(); id != "" {
		m.releaseAs(id, Failed)
	}
}

// drainAtLeisure leaves the time for tasks to move one by one.
func (m *machine) drainAtLeisure() {
	ids, by := []resources.AgentID{m.anAgent()}, m.now.Add(m.seconds(200, 2000))
	m.ask("Drain", func(a *Allocator) (any, error) { return a.Drain(ids, by) }, ids, by)
}

// makeReport has an agent make a report, in which some tasks have ended and some are unknown.
func (m *machine) makeReport() {
	info, err := m.a.Agent(m.anAgent())
	if err != nil {
		return
	}
	report := AgentReport{Agent: info.Agent, AsOf: m.a.Stats().Now}
	for _, id := range info.Tasks {
		switch t := m.a.describeTask(m.a.state.Tasks[cluster.TaskID(id)]); {
		case t.State == TaskStarting:
		case m.oneIn(4):
			report.Ended = append(report.Ended, EndedTask{ID: id, Outcome: oneOf(m.dice, Finished, Evicted, Failed)})
		default:
			report.Tasks = append(report.Tasks, t.Report())
		}
	}
	if m.oneIn(3) {
		report.Tasks = append(report.Tasks, m.strayTask())
	}
	m.past.late = append(m.past.late, report)
}

// deliverReport delivers any report that has been made, perhaps not for the first time.
func (m *machine) deliverReport() {
	if len(m.past.late) == 0 || m.oneIn(3) {
		m.makeReport()
	}
	report := oneOf(m.dice, m.past.late...)
	before := map[TaskID]TaskInfo{}
	for id, t := range m.a.state.Tasks {
		before[TaskID(id)] = m.a.describeTask(t)
	}
	call := func(a *Allocator) (any, error) { return a.SyncAgent(report) }
	heard := len(m.heard)
	if report.AsOf.IsZero() || !m.ask("SyncAgent", call, report) {
		return
	}
	for _, e := range ofKind[*Lost](m.heard[heard:]) {
		must(before[e.Task].Started.Before(report.AsOf), "a late report loses task %s", e.Task)
	}
	for _, r := range report.Tasks {
		_, known := before[r.Task.ID]
		released := !known && slices.ContainsFunc(ofKind[*Launch](m.heard), func(e *Launch) bool { return e.Task == r.Task.ID })
		must(!released || m.a.state.Tasks[cluster.TaskID(r.Task.ID)] == nil, "a late report revives task %s", r.Task.ID)
	}
	m.look("SyncAgent", call, report)
}

// awaitReports soon has most agents report, or little else would happen.
func (m *machine) awaitReports() {
	m.do("AwaitReports", (*Allocator).AwaitReports)
	for range m.IntN(8) {
		m.syncAgent()
	}
}

func (m *machine) viewQueue() {
	m.look("Holds", func(a *Allocator) (any, error) { return a.Holds() })
	m.look("Claims", func(a *Allocator) (any, error) { return a.Claims() })
	role := oneOf(m.dice, "", m.path())
	m.look("Queue", func(a *Allocator) (any, error) { return a.Queue(role) }, role)

	queue, err := m.a.Queue("")
	must(err == nil, "Queue: %v", err)
	waiting := 0
	for _, entry := range queue {
		waiting += entry.Waiting
	}
	mustEqual(waiting, m.a.Stats().WaitingTasks, "tasks in the queue")
}
