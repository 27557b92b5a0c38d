package sim_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
	"github.com/tender/tender/resources"
)

// TestMain makes the random tests repeatable. Pass -rapid.seed=0 for new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// simulate runs a scenario, and checks what must hold of any run.
func simulate(t require.TestingT, sc *scenario.Scenario, settings scenario.Settings) *sim.Result {
	result, err := sim.Run(sc, settings, nil)
	require.NoError(t, err)
	auditRoom(t, result)
	auditWork(t, result)
	auditElastic(t, result)
	return result
}

// auditRoom checks that no agent and no limit was ever overfull.
func auditRoom(t require.TestingT, r *sim.Result) {
	type step struct {
		at      time.Duration
		sign    resources.Amount
		attempt sim.Attempt
	}
	var steps []step
	for _, a := range r.Attempts {
		steps = append(steps, step{a.Start, 1, a}, step{a.End, -1, a})
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.sign, b.sign)) })
	type key struct{ kind, id, resource string }
	room := map[key]resources.Amount{}
	for _, agent := range r.Scenario.Agents {
		for name, amount := range agent.Resources.Quantities().All() {
			room[key{"agent", string(agent.ID), name}] = amount
		}
	}
	for _, agent := range r.Scenario.Agents {
		for _, d := range agent.Devices {
			room[key{"device " + d.ID, string(agent.ID), d.Resource}] = resources.Unit
		}
	}
	for _, role := range r.Scenario.Roles {
		for name, amount := range role.Limit.All() {
			room[key{"role", string(role.Path), name}] = amount
		}
	}
	for _, s := range steps {
		for _, d := range s.attempt.Devices {
			k := key{"device " + d.ID, string(s.attempt.Agent), d.Resource}
			room[k] -= s.sign * d.Amount
			require.True(t, room[k] >= 0, "%v is overfull at %s", k, s.at)
		}
		job := r.Scenario.Jobs[s.attempt.Job]
		for name, amount := range job.Shape(s.attempt.Task).Scalars.All() {
			keys := []key{{"agent", string(s.attempt.Agent), name}}
			for role := job.Path; role != ""; role = role.Parent() {
				if _, limited := room[key{"role", string(role), name}]; limited {
					keys = append(keys, key{"role", string(role), name})
				}
			}
			for _, k := range keys {
				room[k] -= s.sign * amount
				require.True(t, room[k] >= 0, "%v is overfull at %s", k, s.at)
			}
		}
	}
}

// auditWork checks that no work was invented or lost, and that gangs kept together.
func auditWork(t require.TestingT, r *sim.Result) {
	type task struct{ job, number int }
	type stay struct {
		job        int
		start, end time.Duration
	}
	done, free, together := map[task]time.Duration{}, map[task]time.Duration{}, map[stay]int{}
	for _, a := range slices.DeleteFunc(slices.Clone(r.Attempts), func(a sim.Attempt) bool { return r.Scenario.Jobs[a.Job].Min > 0 }) {
		job, id := r.Scenario.Jobs[a.Job], task{a.Job, a.Task}
		work := a.End - a.Start
		if done[id] > 0 {
			work -= job.Restore
		}
		if a.Outcome == sim.Saved {
			work -= job.Save
		}
		require.True(t, a.Start >= max(job.Submit, free[id]) && a.Task < job.Tasks && done[id] < job.Duration, "%+v must not start", a)
		switch {
		case a.Outcome == sim.Killed || a.Outcome == sim.Lost || a.Outcome == sim.Failed:
			require.True(t, a.Kept <= max(0, work) && a.Kept%job.CheckpointEvery == 0, "%+v keeps unsaved work", a)
		case a.Outcome == sim.Running && job.Save != scenario.Never: // it may be part of the way through a save
			require.True(t, a.Kept <= max(0, work) && a.Kept >= work-job.Save, "%+v ran for %s", a, work)
		default:
			require.True(t, a.Kept == max(0, work), "%+v did %s of work", a, work)
		}
		done[id], free[id] = done[id]+a.Kept, a.End
		require.True(t, (a.Outcome == sim.Finished) == (done[id] == job.Duration), "%+v has done %s in all", a, done[id])
		if job.Gang {
			together[stay{a.Job, a.Start, a.End}]++
		}
	}
	for s, tasks := range together {
		require.Zero(t, tasks%r.Scenario.Jobs[s.job].Tasks, "a gang came apart: %+v", s)
	}
}

// auditElastic checks that an elastic job did all its work, and never ran with too few tasks or too many.
func auditElastic(t require.TestingT, r *sim.Result) {
	for i, job := range r.Scenario.Jobs {
		if job.Min == 0 {
			continue
		}
		kept, changes := 0.0, map[time.Duration]int{}
		for _, a := range r.Attempts {
			if a.Job == i {
				require.True(t, a.Kept >= 0 && a.Kept <= a.End-a.Start, "%+v", a)
				kept += a.Kept.Seconds()
				changes[a.Start]++
				changes[a.End]--
			}
		}
		running := 0
		for _, at := range slices.Sorted(maps.Keys(changes)) {
			running += changes[at]
			require.True(t, running == 0 || running >= job.Min && running <= job.Tasks, "job %s has %d tasks at %s", job.ID, running, at)
		}
		if r.Fates[i].Finish != scenario.Never {
			require.InDelta(t, float64(job.Tasks)*job.Duration.Seconds(), kept, 1e-4, "the work of job %s", job.ID)
		}
	}
}

// randomScenario has an agent that no event touches and that fits any job, so all can finish.
func randomScenario(t *rapid.T, sized bool) *scenario.Scenario {
	number := func(low, high int) int { return rapid.IntRange(low, high).Draw(t, "number") }
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "option") }
	var jobs, events []string
	extras := []string{""}
	if sized {
		extras = append(extras, `, "fail_after": [30, 3]`, `, "min": 1`, `, "min": 1, "fail_after": [30]`, `, "min": 2`)
	}
	for i := range number(1, 12) {
		extra, least := pick(extras...), 1
		if extra == `, "min": 2` {
			least = 2
		}
		jobs = append(jobs, fmt.Sprintf(`{"id": "j%d", "role": %q, "submit": %d, "tasks": %d, "resources": "cpus:%d", "duration": %d, "gang": %t, "priority": %d%s%s%s%s}`,
			i, pick("a", "b", "b/c"), number(0, 200), number(least, 3), number(1, 3), number(1, 300), sized && number(0, 2) == 0, number(0, 1),
			pick("", `, "save_seconds": 0`, `, "save_seconds": 5, "restore_seconds": 7`, `, "save_seconds": 40`),
			pick("", `, "checkpoint_every": 11`, `, "estimate": 100`),
			pick("", `, "tolerations": [{"key": "k"}]`, `, "tolerations": [{"key": "k", "seconds": 20}]`),
			extra))
	}
	for range number(0, 4) {
		events = append(events, fmt.Sprintf(`{"at": %d, "agent": "n-%d", %s}`, number(0, 200), number(1, 2),
			pick(`"remove": true`, `"taint": "k:NoExecute"`, `"taint": "k:NoSchedule"`, `"untaint": "k"`, `"drain_by": 220`)))
	}
	text := fmt.Sprintf(`{"agents": [{"id": "n", "count": 2, "resources": "cpus:4"}, {"id": "safe", "resources": "cpus:13"}],
		"roles": [{"role": "a", "guarantee": "cpus:%d"}, {"role": "b", "limit": "cpus:%d"}], "jobs": [%s], "events": [%s],
		"settings": {"grace": %s, "hold_after": %s, "delay": %s, "by_priority": %s, "sorter": %q}}`,
		number(0, 4), number(9, 20), strings.Join(jobs, ",\n"), strings.Join(events, ",\n"),
		pick("0", "15"), pick("0", "60"), pick("0", "10"), pick("true", "false"), pick("drf", "hdrf", "random"))
	t.Log(text)
	return read(t, text)
}

func TestEveryJobThatCanFinishDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := rapid.SampledFrom(scenario.Policies()).Draw(t, "policy")
		whole := policy == scenario.Reserve && rapid.Bool().Draw(t, "whole")
		sc := randomScenario(t, !whole)
		settings := sc.Settings
		if settings.Policy = policy; whole {
			settings.Offers = scenario.Whole
		}
		result := simulate(t, sc, settings)
		for i, fate := range result.Fates {
			require.NotEqual(t, scenario.Never, fate.Finish, "job %s: %s", sc.Jobs[i].ID, fate.Why)
		}
		require.Equal(t, result.Attempts, simulate(t, sc, settings).Attempts, "a second run differs")
	})
}
