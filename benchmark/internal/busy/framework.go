package busy

import (
	"fmt"
	"time"

	"github.com/tender/tender/allocator"
)

// saveTime is also the time to restore. It is within the default grace period.
const saveTime = 8 * time.Second

// A task is one for which an offer has been accepted.
type task struct {
	id      allocator.TaskID
	job     *job
	machine *machine
	ports   []uint64
	devices []allocator.Device
	end     time.Duration
	notices int // how many name it
	gone    bool
}

// handle deals with the first event, or with a gang's offers, and returns how many it used.
func (c *Cluster) handle(events []allocator.Event) int {
	switch e := events[0].(type) {
	case *allocator.Offer:
		n := max(1, e.GangSize)
		c.accept(events[:n])
		return n
	case *allocator.Launch:
		c.launch(e)
	case *allocator.Notice:
		c.heed(e.ID, e.Victims)
	case *allocator.Withdrawal:
		c.heed(e.Notice, nil)
	case *allocator.Kill:
		if t := c.tasks[e.Task]; t != nil { // or else it has just been released
			c.agenda.after(2*time.Second, func() { c.release(t, allocator.Evicted) })
		}
	case *allocator.Lost:
		c.expect(c.tasks[e.Task] == nil, "task %s is lost, but its agent is not", e.Task)
	default:
		c.tb.Fatalf("offers are answered at once and no hook refuses, yet there is a %T: %+[1]v", e)
	}
	return 1
}

func (c *Cluster) accept(offers []allocator.Event) {
	first := offers[0].(*allocator.Offer)
	j := c.jobs[first.Request]
	c.expect(j != nil, "there is an offer for %s, which was withdrawn", first.Request)
	c.expect(j.mayStart(len(offers)), "gang %s is offered %d of %d tasks", j.id, len(offers), j.waiting())
	accept := allocator.Accept{Framework: first.Framework}
	for _, event := range offers {
		offer := event.(*allocator.Offer)
		t := c.newTask(j, c.byID[offer.Agent])
		c.expect(j.rule != sameZone || t.machine.zone == c.byID[first.Agent].zone, "gang %s is in two zones", j.id)
		accept.Offers = append(accept.Offers, offer.ID)
		accept.Tasks = append(accept.Tasks, allocator.Task{ID: t.id, Offer: offer.ID})
	}
	c.call(func() error { return c.allocator.Accept(accept) })
}

func (c *Cluster) newTask(j *job, m *machine) *task {
	c.expect(j.waiting() > 0, "%s is offered more than it wants", j.id)
	c.noteWait(j)
	j.launched++
	j.running++
	t := &task{id: allocator.TaskID(fmt.Sprint(j.id, ".", j.launched)), job: j, machine: m}
	c.tasks[t.id] = t
	return t
}

func (c *Cluster) launch(e *allocator.Launch) {
	t := c.tasks[e.Task]
	c.expect(t != nil && t.end == 0 && t.machine.id == e.Agent, "the launch of %s on %s was not asked for", e.Task, e.Agent)
	c.book(t, e.Resources)
	c.bookDevices(t, e.Devices)
	runtime := c.nextRuntime(t.job)
	t.end = c.agenda.now + runtime
	c.agenda.after(runtime, func() { c.release(t, allocator.Finished) })
	if t.job.saves {
		update := allocator.TaskUpdate{ID: t.id, Save: allocator.For(saveTime), Restore: allocator.For(saveTime)}
		c.call(func() error { return c.allocator.UpdateTask(update) })
	}
	c.figures.Launches++
}

// nextRuntime is that of a job's next task, which resumes saved work if there is any.
func (c *Cluster) nextRuntime(j *job) time.Duration {
	if last := len(j.saved) - 1; last >= 0 {
		left := j.saved[last]
		j.saved = j.saved[:last]
		return saveTime + left
	}
	if j.gang {
		return j.runtime
	}
	return seconds(j.runtime.Seconds() * (0.8 + 0.4*c.random.Float64()))
}

// heed has the victims that can save do so and stop, unless they are spared
// meanwhile. The others run until they are killed.
func (c *Cluster) heed(id allocator.NoticeID, victims []allocator.Victim) {
	var named []*task
	for _, victim := range victims {
		t := c.tasks[victim.Task]
		if t == nil {
			continue // it has just been released
		}
		named = append(named, t)
		t.notices++
		if t.notices == 1 && t.job.saves {
			c.agenda.after(saveTime, func() { c.finishSaving(t) })
		}
	}
	for _, t := range c.notices[id] {
		t.notices--
	}
	c.notices[id] = named
	// A notice that is obeyed ends without an event.
	c.agenda.after(5*time.Minute, func() { delete(c.notices, id) })
}

func (c *Cluster) finishSaving(t *task) {
	if t.notices > 0 && !t.gone {
		t.job.saved = append(t.job.saved, max(0, t.end-c.agenda.now))
		c.release(t, allocator.Evicted)
	}
}

func (c *Cluster) release(t *task, outcome allocator.Outcome) {
	if t.gone {
		return
	}
	c.call(func() error { return c.allocator.ReleaseAs(t.id, outcome) })
	if outcome == allocator.Evicted {
		c.figures.Evictions++
	}
	c.stop(t, outcome)
}

func (c *Cluster) stop(t *task, outcome allocator.Outcome) {
	c.unbook(t)
	j := t.job
	j.running--
	if outcome == allocator.Finished {
		j.finished++
	}
	if !j.closed && j.finished == j.count {
		c.close(j)
	}
}
