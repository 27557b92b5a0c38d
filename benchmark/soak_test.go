package benchmark

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// BenchmarkSoak makes 10 million offers while everything comes and goes, and
// fails if the live heap is not where it was after 1 million.
func BenchmarkSoak(b *testing.B) {
	var early, late float64
	b.ReportAllocs()
	for b.Loop() {
		s := newSoak(b, 1_000)
		s.runUntil(1_000_000)
		b.StopTimer()
		early = liveHeap(s.cluster)
		b.StartTimer()
		s.runUntil(10_000_000)
		b.StopTimer()
		late = liveHeap(s.cluster)
		s.check(early, late)
		b.StartTimer()
	}
	b.ReportMetric(early, "early-MiB")
	b.ReportMetric(late, "late-MiB")
}

func TestChurnLeavesNothingBehind(t *testing.T) {
	s := newSoak(t, 50)
	s.runUntil(30_000)
	early := liveHeap(s.cluster)
	s.runUntil(300_000)
	s.check(early, liveHeap(s.cluster))
}

const soakFrameworks = 20

// soak is a cluster of steady size in which no ID, role or constraint is ever
// used again, so that anything remembered about the departed adds up.
type soak struct {
	*cluster
	random *rand.Rand
	agents int
	// These count all that ever joined. The latest are present.
	agentsJoined, frameworksJoined int
	// running holds the tasks to release in each of the next rounds.
	running [4][]allocator.TaskID
	rounds  int
	offered int
}

func newSoak(tb testing.TB, agents int) *soak {
	s := &soak{cluster: newCluster(tb, allocator.Config{}), random: rand.New(rand.NewPCG(1, 2)), agents: agents}
	s.tick = 2 * time.Second
	for range agents {
		s.replaceAgent()
	}
	for range soakFrameworks {
		s.replaceFramework()
	}
	return s
}

func (s *soak) runUntil(offers int) {
	for s.offered < offers {
		s.rounds++
		for range s.agents / 50 {
			s.replaceAgent()
		}
		s.replaceFramework()
		s.finishTasks()
		s.round()
		if len(s.offers) == 0 {
			s.tb.Fatalf("round %d made no offers", s.rounds)
		}
		s.offered += len(s.offers)
		for _, offer := range s.offers {
			s.answer(offer)
		}
	}
}

func (s *soak) replaceAgent() {
	i := s.agentsJoined
	s.agentsJoined++
	if i >= s.agents {
		s.must(s.RemoveAgent(agentID(i - s.agents)))
	}
	attributes := placement.MustParseAttributes(name[string]("host:h", i))
	s.must(s.AddAgent(allocator.Agent{ID: agentID(i), Resources: standardAgent, Attributes: attributes}))
}

// replaceFramework brings a new role, with a weight and a guarantee. Every
// fourth framework takes sized offers.
func (s *soak) replaceFramework() {
	i := s.frameworksJoined
	s.frameworksJoined++
	if i >= soakFrameworks {
		s.must(s.RemoveFramework(frameworkID(i - soakFrameworks)))
	}
	role := flatRole(i/4) + "/" + flatRole(i)
	config := guarantee(role.Parent(), "cpus:24")
	config.Weight = 2
	s.setRoles(config)
	sized := i%4 == 0
	s.must(s.AddFramework(allocator.Framework{ID: frameworkID(i), Roles: []roles.Path{role}, Sized: sized}))
	if sized {
		s.must(s.SetRequests(frameworkID(i), allocator.Request{
			ID:        requestID(i),
			Resources: resources.MustParse(name[string]("cpus:4;mem:512.", i%1000)),
			Ports:     1,
			Count:     s.agents / 10,
			Constraint: placement.MustRequire(
				placement.Condition{Name: "host", Op: placement.NotEquals, Value: name[string]("h", s.agentsJoined)}),
		}))
	}
}

// finishTasks releases the oldest tasks, but for those that left with their
// agent or framework.
func (s *soak) finishTasks() {
	due := &s.running[s.rounds%len(s.running)]
	for _, id := range *due {
		if _, err := s.Task(id); err == nil {
			s.must(s.Release(id))
		}
	}
	*due = (*due)[:0]
}

// answer uses an offer, refuses it for a day, a while or not at all, or leaves
// its lease to run out.
func (s *soak) answer(offer *allocator.Offer) {
	switch roll := s.random.IntN(1000); {
	case roll < 200:
		due := &s.running[s.rounds%len(s.running)]
		*due = append(*due, taskID(s.accepted))
		s.accept(offer)
	case roll < 300:
		s.decline(offer, day)
	case roll < 600:
		s.decline(offer, 5*time.Second)
	case roll < 999:
		s.decline(offer, 0)
	}
}

// check allows for tables that grow to the busiest moment, and for the luck of
// the last round. A leak of 8 bytes a task is more than that.
func (s *soak) check(early, late float64) {
	stats := s.Stats()
	require.Equal(s.tb, s.agents, stats.Agents)
	require.Equal(s.tb, soakFrameworks, stats.Frameworks)
	require.NotZero(s.tb, stats.TasksLost)
	require.NotZero(s.tb, stats.OffersRescinded)
	require.LessOrEqual(s.tb, late, 1.1*early+0.125, "the live heap grew from %.2f MiB to %.2f MiB", early, late)
}
