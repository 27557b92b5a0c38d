package state

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

var ownerHasTwo = SetRoles{Force: true, Roles: []roles.Config{{Path: "owner", Guarantee: resources.MustParseQuantities("gpus:2")}}}

func TestJobRunsEachRankOnce(t *testing.T) {
	c := newCluster(t, "a")
	c.submit(gpuJob("j", "eng", 3))
	assert.Equal(t, 2, c.status("j").Running)
	assert.NotEmpty(t, c.status("j").Reasons)
	c.exit("j", 1, "")
	c.elect(realLead)
	c.exit("j", 0, "")
	c.exit("j", 2, "")

	status := c.status("j")
	assert.Equal(t, protocol.Finished, status.State)
	for _, r := range status.Ranks {
		assert.Equal(t, 1, r.Attempts)
	}
	assert.Empty(t, c.alloc.Frameworks())
}

func TestSubmittingAgain(t *testing.T) {
	c := newCluster(t, "a")
	c.submit(gpuJob("j", "eng", 1))
	c.elect(realLead)
	c.submit(gpuJob("j", "eng", 1))
	assert.Equal(t, 1, c.alloc.Stats().Tasks)
	_, err := c.try(gpuJob("j", "eng", 2))
	require.ErrorIs(t, err, allocator.ErrExists)

	bad := gpuJob("k", "ops", 1)
	bad.Ports = -1
	_, err = c.try(bad)
	require.ErrorIs(t, err, allocator.ErrInvalid)
	assert.Len(t, c.alloc.Frameworks(), 1)
}

func TestRetriesOutliveALeader(t *testing.T) {
	c := newCluster(t, "a", "b")
	job := gpuJob("j", "eng", 2)
	job.Retries = 1
	c.submit(job)
	first := c.status("j").Ranks[0].Agent
	c.exit("j", 0, "exit status 3")
	assert.Equal(t, 1, c.status("j").Running, "it backs off")
	c.pass(time.Minute)
	assert.NotEqual(t, first, c.status("j").Ranks[0].Agent)
	assert.Equal(t, "2", c.envOf("j", 0)["TENDER_ATTEMPT"])

	c.elect(realLead)
	c.exit("j", 0, "exit status 4")
	assert.Equal(t, protocol.Stopping, c.status("j").State)
	assert.Equal(t, []int{1}, c.stopping("j"))
	c.pass(stopGrace)
	assert.Equal(t, protocol.Failed, c.status("j").State)
	assert.Contains(t, c.status("j").Message, "exit status 4")
}

func TestGangStartsAgainWhole(t *testing.T) {
	c := newCluster(t, "a", "b")
	job := gpuJob("j", "eng", 3)
	job.Gang, job.Ports, job.Retries = true, 1, 1
	c.submit(job)
	env := c.envOf("j", 2)
	assert.Regexp(t, `^[ab]:8\d,[ab]:8\d,`+env["TENDER_AGENT"]+":"+env["TENDER_PORTS"]+"$", env["TENDER_PEERS"])
	assert.Equal(t, env["TENDER_PEERS"], c.envOf("j", 0)["TENDER_PEERS"])

	c.exit("j", 0, "")
	c.exit("j", 1, "exit status 1")
	c.pass(time.Minute)
	status := c.status("j")
	assert.Equal(t, 1, status.Failures)
	assert.Equal(t, 3, status.Running, "the rank that had finished runs again too")
}

func TestElasticJobShrinksAndGrows(t *testing.T) {
	c := newCluster(t, "a", "b")
	c.must(ownerHasTwo)
	job := gpuJob("j", "eng", 6)
	job.Min = 2
	c.submit(job)
	require.Equal(t, 4, c.status("j").Running)

	c.submit(gpuJob("own", "owner", 1))
	require.Len(t, c.stopping("j"), 1)
	c.exit("j", c.stopping("j")[0], "")
	assert.Equal(t, 3, c.status("j").Running)
	c.exit("own", 0, "")
	assert.Equal(t, 4, c.status("j").Running)

	for rank := range 4 {
		c.exit("j", rank, "")
	}
	assert.Equal(t, protocol.Finished, c.status("j").State, "the last two ranks are not needed")
}

func TestTaskThatSavesRunsAgain(t *testing.T) {
	c := newCluster(t, "a")
	c.must(ownerHasTwo)
	job := gpuJob("j", "eng", 2)
	job.Gang = true
	c.submit(job)
	c.submit(gpuJob("own", "owner", 1))
	require.Len(t, c.stopping("j"), 2)
	require.Empty(t, c.stopping("own"))
	c.exit("j", 0, "")
	require.Equal(t, []int{1}, c.stopping("j"), "its peer still has time to save")
	c.elect(realLead)
	c.exit("j", 1, "")
	c.exit("own", 0, "")

	status := c.status("j")
	assert.Equal(t, 2, status.Running)
	assert.Zero(t, status.Failures+status.Finished)
}

// A task that has had SIGTERM may have stopped working, whatever became of its notice.
func TestSignalledTaskIsKilledAtItsDeadline(t *testing.T) {
	const grace = time.Minute
	for name, endNotice := range map[string]func(*cluster){
		"withdrawn":  func(*cluster) {},
		"new leader": func(c *cluster) { c.elect(realLead) },
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, "a")
			c.config.Grace = allocator.For(grace)
			c.elect(realLead)
			c.must(ownerHasTwo)
			c.submit(gpuJob("j", "eng", 2))
			c.submit(gpuJob("own", "owner", 1))
			require.Len(t, c.stopping("j"), 1)
			rank := c.stopping("j")[0]
			c.must(Cancel{"own"})
			endNotice(c)

			c.pass(grace - time.Second)
			require.Equal(t, []int{rank}, c.stopping("j"))
			c.pass(time.Second)
			assert.Empty(t, c.stopping("j"))
			assert.Equal(t, 2, c.status("j").Ranks[rank].Attempts)
			assert.Zero(t, c.status("j").Failures)
		})
	}
}

func TestCancelCutsALongNoticeShort(t *testing.T) {
	c := newCluster(t, "a")
	c.config.Grace = allocator.For(10 * time.Minute)
	c.elect(realLead)
	c.submit(gpuJob("j", "eng", 1))
	c.must(Drain{"a", c.clock.Add(10 * time.Minute)})
	c.sync()
	require.Len(t, c.stopping("j"), 1)
	c.must(Cancel{"j"})
	c.pass(stopGrace)
	assert.Equal(t, protocol.Cancelled, c.status("j").State)
}

func TestJobKeepsAwayFromAnothersLabels(t *testing.T) {
	c := newCluster(t, "a", "b")
	db, web := gpuJob("db", "eng", 1), gpuJob("web", "eng", 3)
	db.Labels = map[string]string{"app": "db"}
	web.Neighbors = []placement.Neighbor{{Rule: placement.Away}}
	c.submit(db)
	c.elect(realLead)
	c.submit(web)
	assert.Equal(t, 2, c.status("web").Running, "the GPU beside db stays free")
}

func TestSilentAgent(t *testing.T) {
	c := newCluster(t, "a", "b")
	c.submit(gpuJob("j", "eng", 3))
	silent := c.agents[0]
	c.agents = c.agents[1:]
	for range 2 {
		c.pass(realLead.Silence / 2)
	}
	info, err := c.alloc.Agent("a")
	require.NoError(t, err)
	assert.False(t, info.Active)
	assert.NotEmpty(t, info.Tasks)

	for range 2 {
		c.pass(realLead.Absence / 2)
	}
	assert.Equal(t, []resources.AgentID{"b"}, c.alloc.Agents())
	assert.Equal(t, 2, c.status("j").Running)

	old := silent.runs()
	c.exchange(silent)
	assert.Len(t, silent.runs(), 1)
	assert.NotSubset(t, old, silent.runs(), "its old runs are not in its orders")
}

func TestAgentsWithOneID(t *testing.T) {
	c := newCluster(t, "a")
	late, twin := c.agents[0].Report, c.agents[0].Report
	twin.Instance = "elsewhere"
	_, err := c.try(Report(twin))
	require.ErrorIs(t, err, allocator.ErrExists)

	c.agents[0].restart()
	c.sync()
	_, err = c.try(Report(late))
	assert.ErrorIs(t, err, allocator.ErrStale)
}

func TestKindOfAgentsCannotChange(t *testing.T) {
	_, err := newCluster(t, "a").try(Lead{Agents: 1})
	require.ErrorIs(t, err, ErrOtherAgents)
	_, err = newDriver(t, 1).try(realLead)
	assert.ErrorIs(t, err, ErrOtherAgents)
}

// TestJobsSurviveAnything takes jobs through random trouble, and then lets them all end.
func TestJobsSurviveAnything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newCluster(t, "a", "b")
		c.must(ownerHasTwo)
		for step := range rapid.IntRange(1, 50).Draw(t, "steps") {
			drawTrouble(t, c, step)
			next, err := c.replica.State(otherDecisions)
			require.NoError(t, err)
			require.Equal(t, summary(c.State), summary(next))
			requireSoundOrders(t, c)
		}
		for _, a := range c.agents {
			_, _ = c.try(Drain{Agent: a.Agent.ID})
			_, _ = c.try(Untaint{a.Agent.ID, "hot"})
		}
		for round := 0; len(c.Jobs()) > 0; round++ {
			require.Less(t, round, 200, "%+v", c.Jobs())
			c.pass(time.Minute)
			for _, a := range c.agents {
				for _, run := range a.runs() {
					a.exit(run, "")
				}
			}
		}
		require.Empty(t, c.frameworks)
		for _, j := range c.EndedJobs() {
			if j.State == protocol.Finished && j.Job.Min == 0 {
				require.Equal(t, j.Job.Size(), j.Finished)
			}
		}
	})
}

func drawTrouble(t *rapid.T, c *cluster, step int) {
	a := rapid.SampledFrom(c.agents).Draw(t, "agent")
	switch rapid.IntRange(0, 15).Draw(t, "trouble") {
	case 0, 1, 2:
		role := rapid.SampledFrom([]roles.Path{"owner", "eng/ml"}).Draw(t, "role")
		job := gpuJob(protocol.JobID(fmt.Sprint("j", step)), role, rapid.IntRange(1, 4).Draw(t, "count"))
		job.Gang, job.Retries = rapid.Bool().Draw(t, "gang"), rapid.IntRange(0, 2).Draw(t, "retries")
		job.Min = rapid.SampledFrom([]int{0, 0, 1, min(2, job.Count), job.Count}).Draw(t, "min")
		c.must(job)
	case 3, 4, 5:
		if runs := a.runs(); len(runs) > 0 {
			a.exit(rapid.SampledFrom(runs).Draw(t, "run"), rapid.SampledFrom([]string{"", "exit status 1"}).Draw(t, "failure"))
		}
	case 6:
		a.restart()
	case 7:
		c.replica = restored(t, c.replica)
		c.elect(realLead)
	case 8:
		_, _ = c.try(Cancel{protocol.JobID(fmt.Sprint("j", rapid.IntRange(0, step).Draw(t, "job")))})
	case 9:
		c.wait(rapid.SampledFrom([]time.Duration{time.Second, 20 * time.Second, time.Hour}).Draw(t, "pause"))
	case 10:
		_, _ = c.try(rapid.SampledFrom([]Call{
			Drain{a.Agent.ID, c.clock.Add(10 * time.Second)},
			Taint{a.Agent.ID, placement.Taint{Key: "hot", Effect: placement.NoExecute}},
		}).Draw(t, "upkeep"))
	default:
		c.exchange(a)
	}
}

// requireSoundOrders checks that no agent has a GPU in two runs, that no gang runs in part, and
// that no elastic job runs below its minimum.
func requireSoundOrders(t *rapid.T, c *cluster) {
	for _, a := range c.agents {
		used := map[string]bool{}
		for run := range a.Running {
			gpu := a.env[run]["CUDA_VISIBLE_DEVICES"]
			require.Contains(t, []string{"0", "1"}, gpu)
			require.False(t, used[gpu])
			used[gpu] = true
		}
	}
	for _, j := range c.jobs {
		undisturbed := 0
		for _, task := range c.tasksOf(j) {
			if !stopping(task) {
				undisturbed++
			}
		}
		if running, finished := j.count(); j.rigid() && undisturbed > 0 {
			require.Equal(t, len(j.Ranks), running+finished, "%+v", j)
		} else if j.elastic() && j.Result == "" && undisturbed > 0 {
			require.GreaterOrEqual(t, running, j.Spec.Min, "%+v", j)
		}
	}
}

func TestJobsAreListedInOrderOfService(t *testing.T) {
	c := newCluster(t, "a")
	running, urgent := gpuJob("running", "eng", 2), gpuJob("urgent", "eng", 2)
	running.Duration, urgent.Priority, urgent.Gang = allocator.For(10*time.Minute), 1, true
	for _, job := range []Submit{running, urgent, gpuJob("later", "eng", 1)} {
		c.submit(job)
	}
	began := c.clock
	c.pass(2 * time.Minute)

	jobs := c.Jobs()
	require.Len(t, jobs, 3)
	assert.Equal(t, []protocol.JobID{"urgent", "later", "running"}, []protocol.JobID{jobs[0].Job.ID, jobs[1].Job.ID, jobs[2].Job.ID})
	assert.Equal(t, began.Add(10*time.Minute), jobs[0].ExpectedStart)
	assert.Equal(t, jobs[0].ExpectedStart, c.status("urgent").ExpectedStart)
}

func TestReasonsAreNotRepeated(t *testing.T) {
	c := newCluster(t, "a")
	c.must(ownerHasTwo)
	c.submit(gpuJob("j", "eng", 2))
	c.submit(gpuJob("own", "owner", 2))
	assert.Len(t, c.status("own").Reasons, 1)
}

func TestGangWhoseRanksEndInOneReport(t *testing.T) {
	c := newCluster(t, "a", "b")
	job := gpuJob("j", "eng", 3)
	job.Gang, job.Retries = true, 1
	c.submit(job)
	c.exit("j", 2, "")
	ranks := c.status("j").Ranks
	require.Equal(t, ranks[0].Agent, ranks[1].Agent)
	c.agentOf(ranks[0]).exit(ranks[0].Run, "exit status 1")
	c.exit("j", 1, "")
	c.pass(time.Minute)
	assert.Equal(t, 3, c.status("j").Running)
}
