package allocator

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/sorter"
)

// contention keeps a cluster full, and changes who is owed it.
var contention = []move{
	{10, 0, (*machine).setRequests},
	{3, 0, (*machine).editRequest},
	{3, 0, (*machine).setRoles},
	{10, 0, (*machine).fill},
	{4, 0, (*machine).allocate},
	{2, 0, (*machine).acceptSome},
	{3, 0, (*machine).obey},
	{2, 0, (*machine).release},
	{1, 0, (*machine).editTask},
	{1, 0, (*machine).substitute},
	{1, 0, (*machine).addAgent},
	{1, 0, (*machine).addFramework},
}

func newReclaimMachine(t require.TestingT, h history, never feature) *machine {
	m := newMachine(t, h, withSized|withReclaim, never|withMistakes|withPurePanics|withBindingHooks|withSync|withLeases)
	if m.config.Sorter == sorter.Random() {
		m.config.Sorter = sorter.HierarchicalDRF()
	}
	m.config.Reclaim.ObserveOnly = false
	return m
}

func TestEvictionsEnd(t *testing.T) { checkHistories(t, 200, 30, playUntilEvictionsEnd) }

// Demand stops changing, no task finishes, and every framework does as it is told.
func playUntilEvictionsEnd(t require.TestingT, h history) {
	const farTooMany = 400 // for a cluster that holds some 40 tasks
	m := newReclaimMachine(t, h, 0)
	m.run(func() {
		m.play(h, contention)
		m.obey()
		m.rest()
		m.watch = m.watchForWaste()
		promptly, before := m.oneIn(2), len(m.heard)
		for end := m.now.Add(1000 * time.Hour); m.now.Before(end); {
			m.rest()
			calls := m.calls
			m.acceptAll()
			for _, t := range cluster.SortedValues(m.a.state.Tasks) {
				if t.Killed != "" || t.Leaving && promptly {
					m.releaseAs(TaskID(t.ID), Evicted)
				}
			}
			must(len(ofKind[*Notice](m.heard[before:]))+len(ofKind[*Rescind](m.heard[before:])) < farTooMany, "evictions do not end")
			if next, due := m.a.NextDeadline(); m.calls == calls && !due {
				break
			} else if m.calls == calls {
				m.now = next
			}
		}
		mustEqual(m.a.state.Claims.All.Len()+len(m.a.state.Notices), 0, "claims and notices in the end")
	})
}

// watchForWaste checks that each claim from now on for which a task has stopped is
// served, unless it may also count on tasks that will outlive their hints.
func (m *machine) watchForWaste() func(string, []any, []Event) {
	var paid []*cluster.Claim
	first, issued := m.a.state.Seq, m.a.state.Offers.Seq
	return func(_ string, _ []any, events []Event) {
		// A better covered claim may take an offer back before the round has ended.
		retracted := m.a.state.Offers.Seq-issued > uint64(len(ofKind[*Offer](events)))
		issued = m.a.state.Offers.Seq
		for _, c := range paid {
			served := slices.ContainsFunc(ofKind[*Offer](events), func(o *Offer) bool { return m.a.state.Offers.Find(o.ID.id).Won.Claim == c.Seq })
			must(served || retracted || c.Link.Linked(), "tasks were evicted for nothing")
		}
		for _, t := range m.a.state.Tasks {
			if t.Victim != nil && t.Victim.Awaited {
				first = m.a.state.Seq
			}
		}
		paid = slices.DeleteFunc(cluster.Collect(&m.a.state.Claims.All), func(c *cluster.Claim) bool {
			return c.Seq <= first || !slices.ContainsFunc(c.Victims, func(v *cluster.Victim) bool {
				return slices.ContainsFunc(v.Tasks, func(t *cluster.Task) bool { return m.a.state.Tasks[t.ID] == nil })
			})
		})
	}
}

func TestPlanningChangesNoState(t *testing.T) { checkHistories(t, 200, 30, playPlanning) }

func playPlanning(t require.TestingT, h history) {
	m := newReclaimMachine(t, h, 0)
	m.watch = func(string, []any, []Event) {
		jobs := slices.DeleteFunc(m.a.allJobs(), func(j *cluster.Job) bool { return j.Class == nil })
		if len(jobs) == 0 {
			return
		}
		before := snapshotOf(m.a)
		m.a.reclaim.Begin()
		for _, j := range jobs {
			m.a.reclaim.Plan(j, m.a.fit.Coverage(j))
		}
		m.a.reclaim.End()
		mustBeSameState(snapshotOf(m.a), before, "the state after planning")
		m.audit()
	}
	m.run(func() { m.play(h, contention) })
}

func TestPlansAreLawfulAndSpareWhatTheyCan(t *testing.T) { checkHistories(t, 100, 30, playPlans) }

// After each call, a copy of the allocator makes all the claims that it can, and
// each plan is judged just before it is carried out.
func playPlans(t require.TestingT, h history) {
	m := newReclaimMachine(t, h, withPureHooks)
	m.watch = func(call string, _ []any, _ []Event) {
		if m.a.state.Demand.MayClaim.Len() == 0 || call == "Allocate" || call == "Accept" {
			return
		}
		a := m.restored(snapshotOf(m.a))
		a.beginRound()
		a.advanceClaims()
		a.makeOffers()
		a.queue.RefileJobs()
		s := a.newSweep(true)
		if s == nil {
			return
		}
		a.reclaim.Begin()
		for t := s.next(); t != nil; t = s.next() {
			if p := a.planFor(t); p != nil {
				m.judge(a, p)
				a.claim(p)
			} else {
				s.passOver(t)
			}
		}
	}
	m.run(func() { m.play(h, contention) })
}
