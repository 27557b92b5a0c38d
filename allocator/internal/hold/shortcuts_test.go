package hold

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/clustertest"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func TestSurveyChangesNoSite(t *testing.T) {
	playWorlds(t, func(t *rapid.T, w *world) {
		for _, h := range w.Holds {
			if len(h.Spaces) == 0 {
				continue
			}
			plain := siteSearch{Planner: w.planner, who: w.Fit.Applicant(h.Job), agents: w.planner.poolOf(h), moving: h}
			surveyed := plain
			surveyed.survey = w.planner.surveyOf(h.Job, plain.agents)
			require.Equal(t, describe(plain.find()), describe(surveyed.find()))
		}
	})
}

func TestGangLeavesAnAgentWhereAKilledTaskOutlivesItsHint(t *testing.T) {
	c := clustertest.New()
	planner := New(c.State, c.Fit, c.Queue)
	stuck, sound := c.Agent("stuck", "cpus:4", ""), c.Agent("sound", "cpus:4", "")
	killed := c.Run("killed", "other", stuck, "cpus:1", time.Hour)
	c.Run("long", "other", stuck, "cpus:3", 10*time.Hour)
	c.Run("longer", "other", sound, "cpus:4", 11*time.Hour)
	killed.Killed = cluster.CauseTaint // and past its timeout, so it is no longer expected back
	c.SetDue(killed, timers.Never)
	j := c.Want("ml", clustertest.Ask("gang", 2, "cpus:1"))
	planner.Grant(EvenIfItFits)
	planner.Update()
	require.Same(t, stuck, j.Hold.Spaces[0].Agent)

	c.Pass(2 * time.Hour)
	c.Note(cluster.SpaceTaken)
	planner.Update()
	require.Equal(t, sound.ID, j.Hold.Spaces[0].Agent.ID)
}

func TestLineHasEveryJobThatHasAChanceInOrder(t *testing.T) {
	playWorlds(t, func(t *rapid.T, w *world) {
		g := granting{Planner: w.planner}
		var want, got []uint64
		plain := &line{Planner: w.planner}
		for _, k := range w.Demand.Classes {
			if k.MayHold && g.hasChance(k.First()) {
				plain.add(k.First())
			}
		}
		for !plain.isEmpty() {
			want = append(want, plain.pop().Seq)
		}
		for l := g.lineUp(w.Demand.Backlogged.All()); !l.isEmpty(); {
			got = append(got, l.pop().Seq)
		}
		require.Equal(t, want, got)
	})
}

func describe(s *site) []string {
	if s == nil {
		return nil
	}
	lines := []string{fmt.Sprint("until ", s.until, ", recheck ", s.recheck, ", yielding ", s.yielding)}
	for _, held := range s.spaces {
		lines = append(lines, fmt.Sprintf("%s: needs %v, keeps %v", held.Agent.ID, amounts(held.Need.Loose), amounts(held.Kept.Loose)))
	}
	return lines
}

func amounts(v []int64) (padded [3]int64) {
	copy(padded[:], v)
	return padded
}

// A world is a full cluster of several pages of agents, in which jobs wait and are never served.
type world struct {
	*clustertest.Cluster
	*rand.Rand
	planner *Planner
	tasks   []*cluster.Task
	jobs    int
}

var tenants = []roles.Path{"free", "also", "capped"}

// playWorlds checks random worlds before each of many rounds.
func playWorlds(t *testing.T, check func(*rapid.T, *world)) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(rapid.Uint64().Draw(t, "seed"))
		for range 40 {
			for range w.IntN(4) {
				w.change()
			}
			w.OutliveHints()
			w.Queue.RefileJobs()
			w.planner.divide()
			check(t, w)
			w.round()
		}
	})
}

func newWorld(seed uint64) *world {
	w := &world{Cluster: clustertest.New(), Rand: rand.New(rand.NewPCG(seed, 1))}
	w.planner = New(w.State, w.Fit, w.Queue)
	w.Settings.MaxHolds = 1 + w.IntN(3)
	w.Quota(roletree.Config{Path: "capped", Limit: resources.MustParseLimits(fmt.Sprint("cpus:", 40+w.IntN(200)))})
	for range 1 + w.IntN(3*pageSize) {
		w.addAgent(8)
	}
	w.want()
	return w
}

func (w *world) round() {
	w.planner.Update()
	w.planner.Expire()
	w.planner.Grant(EvenIfItFits)
	w.planner.Update()
}

func (w *world) change() {
	agents := cluster.Collect(&w.AgentList)
	switch ag := oneOf(w, agents...); w.IntN(13) {
	case 0:
		w.want()
	case 1:
		w.addAgent(oneOf(w, 8, 8, 8, 40)) // a larger one changes the size of everything
	case 2:
		ag.Restrict().DrainBy = oneOf(w, timers.Never, w.Now.Add(w.duration()))
		w.Reshaped(ag)
	case 3:
		w.Pass(oneOf(w, time.Second, time.Minute, 11*time.Minute, 3*time.Hour))
	case 4:
		w.Now = max(w.Now, min(w.planner.NextDeadline(), w.Now.Add(horizon)))
	case 5:
		if len(w.Holds) > 0 {
			w.EndHold(oneOf(w, w.Holds...))
		}
	case 6, 7, 8:
		w.run(ag)
	case 9:
		w.kill(ag.Tasks.First())
	default:
		w.end()
	}
}

func (w *world) addAgent(most int) {
	total := fmt.Sprintf("cpus:%d;mem:%d", oneOf(w, 4, most), oneOf(w, 8, 16))
	ag := w.Agent(resources.AgentID(fmt.Sprint("a", w.Seq)), total, fmt.Sprint("rack:k", w.IntN(3)))
	for range 4 {
		w.run(ag)
	}
}

// run starts a task on an agent, if it fits.
func (w *world) run(ag *cluster.Agent) {
	uses := fmt.Sprintf("cpus:%d;mem:%d", 1+w.IntN(3), 1+w.IntN(4))
	if ag.Free.Contains(&w.Ledger.Bundle(resources.MustParse(uses)).Space) {
		w.tasks = append(w.tasks, w.Run(cluster.TaskID(fmt.Sprint("t", w.Seq)), oneOf(w, tenants...), ag, uses, w.duration()))
		w.Note(cluster.SpaceTaken)
	}
}

// kill has a task, which may be nil, end soon if at all.
func (w *world) kill(t *cluster.Task) {
	if t != nil && t.Killed == "" {
		t.Killed = cluster.CauseTaint
		w.SetDue(t, w.Now.Add(time.Minute))
	}
}

func (w *world) end() {
	if len(w.tasks) == 0 {
		return
	}
	i, last := w.IntN(len(w.tasks)), len(w.tasks)-1
	w.End(w.tasks[i])
	w.tasks[i], w.tasks = w.tasks[last], w.tasks[:last]
}

// duration returns a hint: none, or one on either side of the horizon.
func (w *world) duration() time.Duration {
	return oneOf(w, 0, time.Hour, time.Duration(1+w.IntN(600))*time.Minute, horizon+time.Duration(w.IntN(600))*time.Minute)
}

func (w *world) want() {
	members := make([]cluster.RequestSpec, oneOf(w, 1, 1, 1, 2))
	for i := range members {
		w.jobs++
		each := fmt.Sprintf("cpus:%d;mem:%d", oneOf(w, 2, 4, 4, 8), oneOf(w, 2, 8, 16))
		members[i] = clustertest.Ask(cluster.RequestID(fmt.Sprint("r", w.jobs)), oneOf(w, 1, 1, 3, 20), each)
		members[i].Priority = w.IntN(2)
		if w.IntN(3) == 0 {
			rule := oneOf(w, placement.Same, placement.Distinct, placement.Even)
			members[i].Neighbors = []placement.Neighbor{{Rule: rule, Attribute: oneOf(w, "", "rack"), Prefer: w.IntN(3) == 0}}
		}
	}
	w.Want(oneOf(w, tenants...), members...)
}

func oneOf[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }
