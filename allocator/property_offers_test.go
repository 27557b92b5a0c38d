package allocator

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func TestNothingThatFitsIsLeftWaiting(t *testing.T) {
	checkHistories(t, 100, 100, playNothingLeftWaiting)
}

func playNothingLeftWaiting(t require.TestingT, h history) {
	m := newMachine(t, h, withSized, withPurePanics|withLostWork)
	m.watch = func(call string, _ []any, _ []Event) {
		if next, due := m.a.NextDeadline(); call != "Allocate" || m.a.recovering || due && !next.After(m.now) {
			return
		}
		for _, j := range m.a.allJobs() {
			if j.Class != nil && j.Client.Eligible {
				must(!m.plainlyFits(j), "%s fits, but is left waiting", subjectOf(j).phrase())
			}
		}
		for _, id := range m.a.Frameworks() {
			why := sure(m.a.Explain(Subject{Framework: id}))
			must(!why.Has(ReasonReady), "an offer is possible, but no round is due\n%v", why)
			must(!why.Has(ReasonReclaimPlanned) || m.config.Reclaim.ObserveOnly, "a claim is possible, but no round is due\n%v", why)
		}
	}
	m.run(func() { m.play(h, everyMove) })
}

func TestReconsideringAtRestChangesNothing(t *testing.T) {
	checkHistories(t, 100, 100, playReconsidering)
}

// The hooks keep their mood, so a round that forgets all it has concluded must conclude the same.
func playReconsidering(t require.TestingT, h history) {
	m := newMachine(t, h, withSized|withHolds|withReclaim|withPureHooks, withPurePanics|withLostWork)
	reconsider := func(m *machine) {
		m.rest()
		before, stats := len(m.heard), m.a.Stats()
		m.do("Reconsider", (*Allocator).Reconsider)
		m.rest()
		mustEqual(len(m.heard), before, "events after Reconsider")
		mustEqual([2]int{m.a.Stats().Holds, m.a.Stats().Claims}, [2]int{stats.Holds, stats.Claims}, "holds and claims after Reconsider")
	}
	m.run(func() { m.play(h, append(slices.Clone(everyMove), move{15, 0, reconsider})) })
}

// plainlyFits searches every agent, using no index. It leaves out held agents, and
// the gangs that only a clever packing would fit.
func (m *machine) plainlyFits(j *cluster.Job) bool {
	a, r, who := m.a, j.Wanted[0], m.a.fit.Applicant(j)
	if len(j.Wanted) > 1 || j.Size > 1 && len(r.Neighbors) > 0 || j.Client.Framework.AtCap(j.Size) {
		return false
	}
	var taken []resources.Resources
	for ag := range a.state.AgentList.All() {
		if len(ag.Held) > 0 || a.fit.Check(ag, &who, nil).Blocks() {
			continue
		}
		free := a.state.Ledger.Resources(&ag.Free).Filter(func(item resources.Item) bool { return ledger.Usable(item, j.Client.Role) })
		for range unheldDevices(a, ag).lessSecured(ag).copies(a.describeAgent(ag), r.Spec.Resources) {
			task, rest, short := free.Take(r.Spec.Resources)
			ports, rest, shortOfPorts := rest.TakePorts(r.Spec.Ports)
			if short != nil || shortOfPorts != nil || ag.Filters.Blocks(&j.Client.Filters, sumOf(task, ports)) != nil {
				break
			}
			free, taken = rest, append(taken, task)
		}
	}
	// Where a task goes may decide what counts against quota, so assume the worst.
	var worst ledger.Bundle
	for _, task := range taken {
		for i, amount := range a.scalarsOf(task, cluster.Unshared) {
			worst.Unreserved.Grow(i + 1)
			worst.Unreserved[i] = max(worst.Unreserved[i], amount*int64(j.Size))
		}
	}
	a.hooks.forget()
	_, rationed := a.fit.Exceeds(j.Client, worst.Unreserved, &who)
	return len(taken) >= j.Size && !rationed
}

// Every role has more one-cpu tasks than the cluster can run. One of them adds
// hints. Deadlines and durations gain it nothing, and gangs no more than the
// rounding up to a whole gang.
func TestNoHintRaisesAShare(t *testing.T) { checkHistories(t, 200, 10, playHints) }

func playHints(t require.TestingT, h history) {
	w := newWorld(h.world, 0, 0)
	gangSize := w.between(1, 4)
	plain := cpusWithHints(t, h, gangSize, func(int) Hints { return nil })
	dated := func(int) Hints {
		return Hints{HintDeadline: dawn.Add(w.seconds(-9, 1, 900)).Format(time.RFC3339), HintDuration: w.seconds(1, 900).String()}
	}
	require.Equal(t, plain, cpusWithHints(t, h, gangSize, dated))
	ganged := cpusWithHints(t, h, gangSize, func(i int) Hints { return Hints{HintGang: fmt.Sprint(i)} })
	require.Less(t, ganged, plain+gangSize)
}

// cpusWithHints returns what the first framework is offered if its requests carry hints.
func cpusWithHints(t require.TestingT, h history, count int, hints func(request int) Hints) int {
	m := newMachine(t, h, withSized, allFeatures&^(withQuota|withLimits|withNesting|withHolds))
	m.run(func() {
		for _, id := range agentIDs {
			spec := m.agent(id)
			m.do("AddAgent", func(a *Allocator) error { return a.AddAgent(spec) }, spec)
		}
		m.setRoles()
		for i, id := range frameworkIDs {
			spec := Framework{ID: id, Roles: []roles.Path{m.path()}, Sized: true}
			m.do("AddFramework", func(a *Allocator) error { return a.AddFramework(spec) }, spec)
			requests := []Request{{ID: "all", Resources: items("cpus:1"), Count: 50}}
			if i == 0 {
				requests = slices.Repeat(requests, 50/count)
				for k := range requests {
					requests[k].ID, requests[k].Count, requests[k].Hints = RequestID(fmt.Sprint("r", k)), count, hints(k)
				}
			}
			m.declare(id, requests...)
		}
		m.rest()
	})
	return len(m.offersTo(frameworkIDs[0]))
}
