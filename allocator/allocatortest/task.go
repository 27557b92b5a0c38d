package allocatortest

import (
	"time"

	"github.com/tender/tender/allocator"
)

// Work is what a pretend task does. The zero value runs until it is killed. A task
// that is killed stops at once, and ends as [allocator.Evicted].
type Work struct {
	_ [0]func()

	// Runs is how long it takes, less what the task before it saved. Zero is for ever.
	Runs time.Duration
	// Fails makes it end as [allocator.Failed] then, and not as [allocator.Finished].
	Fails bool
	// Save is how long it takes to save on notice. It stops work for that, and ends
	// as [allocator.Evicted] even if the notice is withdrawn. The next task of its
	// request resumes from there or, without a request, the next with its ID. By
	// default, or with [allocator.Forever], it ignores a notice.
	Save allocator.Period
}

// InTurn returns a function for [Config.Work] that gives the first task to start
// the first work, and so on, and all later tasks the last. It keeps count, so
// each cluster needs its own.
func InTurn(first Work, later ...Work) func(allocator.TaskInfo) Work {
	next := first
	return func(allocator.TaskInfo) Work {
		work := next
		if len(later) > 0 {
			next, later = later[0], later[1:]
		}
		return work
	}
}

// Running stands for the outcome of a task that has not ended.
const Running allocator.Outcome = ""

// Record is what a task did on its agent, whatever the master has heard of it.
type Record struct {
	_ [0]func()

	// Task is as it was when it started.
	Task allocator.TaskInfo
	// End is zero while the Outcome is [Running].
	Start, End time.Time
	Outcome    allocator.Outcome
}

// History returns the tasks of a framework that have started, in that order.
func (c *Cluster) History(id allocator.FrameworkID) []Record {
	var records []Record
	for _, record := range c.history {
		if record.Task.Framework == id {
			records = append(records, *record)
		}
	}
	return records
}

// Count returns how many tasks in a framework's [Cluster.History] have an outcome.
func (c *Cluster) Count(id allocator.FrameworkID, outcome allocator.Outcome) int {
	var n int
	for _, record := range c.History(id) {
		if record.Outcome == outcome {
			n++
		}
	}
	return n
}

type stage int

const (
	sent stage = iota // to its agent, which it has not reached
	working
	saving
	over
)

type task struct {
	launch *allocator.Launch
	info   allocator.TaskInfo // as the allocator last showed it
	agent  *agent
	stage  stage
	record Record
	work   Work
	// saved is the work that the next task of its job will not have to do.
	saved time.Duration
}

// A job is the tasks that can resume from each other.
type job struct {
	framework allocator.FrameworkID
	request   allocator.RequestID
	task      allocator.TaskID
}

func (t *task) job() job {
	if t.info.Request == "" {
		return job{framework: t.info.Framework, task: t.info.ID}
	}
	return job{framework: t.info.Framework, request: t.info.Request}
}

func (c *Cluster) start(t *task) {
	t.stage, t.record = working, Record{Task: t.info, Start: c.now}
	c.history = append(c.history, &t.record)
	if f := c.frameworks[t.info.Framework]; c.config.Work != nil && (f == nil || !f.rival) {
		t.work = c.config.Work(t.info)
		c.notNegative("Work.Runs", t.work.Runs)
	}
	if saved := c.saved[t.job()]; len(saved) > 0 {
		t.saved, c.saved[t.job()] = saved[0], saved[1:]
	}
	if t.work.Runs == 0 {
		return
	}
	outcome := allocator.Finished
	if t.work.Fails {
		outcome = allocator.Failed
	}
	c.schedule(c.now.Add(max(t.work.Runs-t.saved, 0)), func() {
		if t.stage == working {
			c.exit(t, outcome)
		}
	})
}

func (c *Cluster) warn(t *task) {
	if t.stage != working || t.work.Save == 0 || t.work.Save == allocator.Forever {
		return
	}
	t.stage = saving
	done := c.now.Sub(t.record.Start)
	c.schedule(c.now.Add(t.work.Save.Or(0)), func() {
		if t.stage == saving {
			t.saved += done
			c.exit(t, allocator.Evicted)
		}
	})
}

func (c *Cluster) kill(t *task) {
	if t.stage != over {
		c.exit(t, allocator.Evicted)
	}
}

// exit ends a task on its agent, which tells the master.
func (c *Cluster) exit(t *task, outcome allocator.Outcome) {
	c.stop(t, outcome)
	c.send(t.agent.link, func() {
		if c.isBooked(t) {
			c.must("ReleaseAs", c.allocator.ReleaseAs(t.info.ID, outcome))
		}
	})
}

func (c *Cluster) stop(t *task, outcome allocator.Outcome) {
	if t.stage == over {
		return
	}
	t.stage, t.record.End, t.record.Outcome = over, c.now, outcome
	if t.saved > 0 && outcome != allocator.Finished {
		c.saved[t.job()] = append(c.saved[t.job()], t.saved)
	}
}
