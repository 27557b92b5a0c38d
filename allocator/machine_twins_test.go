package allocator

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/internal/capacity"
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/resources"
)

// Twins ask a pure hook more or less often, so they would report its panics differently.
const notForTwins = withPurePanics | withRestarts

func TestShortcutsChangeNoEvent(t *testing.T) { checkHistories(t, 200, 100, playForgetfulTwin) }

func playForgetfulTwin(t require.TestingT, h history) {
	m := newMachine(t, h, 0, notForTwins|withLostWork)
	m.meddle = func(call string) {
		if call == "Allocate" {
			m.twin.forgetShortcuts()
		}
	}
	m.run(func() {
		// Some shortcuts are taken only for a small part of a cluster.
		for i := range orElse(m.world, withConstraints, 2, oneOf(m.dice, 14, 30)) {
			spec := Agent{ID: resources.AgentID(fmt.Sprint("idle", i))}
			m.do("AddAgent", func(a *Allocator) error { return a.AddAgent(spec) }, spec)
		}
		m.play(h, everyMove)
	})
}

// forgetShortcuts has the next round look at everything again.
func (a *Allocator) forgetShortcuts() {
	for ag := range a.state.AgentList.All() {
		a.state.Resting.Wake(ag)
		a.state.ForgetTimeline(ag)
	}
	d := &a.state.Demand
	for _, c := range a.allClients() {
		c.Examined = a.counters.Rounds + 1 // so that it does not become narrow again
		a.whole.ResetLanes(c)
	}
	for _, s := range cluster.SortedValues(d.Shapes) {
		s.Cursor, s.Pins, s.Sketch = capacity.Cursor[cluster.Agent]{}, cluster.Pins{}, 0
		for k := range s.Classes.All() {
			a.queue.SetAside(k)
		}
	}
	for _, k := range d.Classes {
		k.Fit.Cursors, k.Hold = nil, cluster.Prospect{}
	}
	for _, f := range a.state.Frameworks {
		for _, r := range f.Requests {
			r.Fit.Cursors = nil
		}
	}
	a.holds.Forget()
	a.state.Note(cluster.AgentReshaped)
	a.state.Note(cluster.ClaimEnded)
}

func TestRestoringChangesNoEvent(t *testing.T) { checkHistories(t, 60, 100, playRestoredTwin) }

func TestRestoringChangesNoEventWhenTheBudgetRunsOut(t *testing.T) {
	checkHistories(t, 40, 100, func(t require.TestingT, h history) {
		h.always = withSized | withReclaim | withSmallBudget
		playRestoredTwin(t, h)
	})
}

// withSmallBudget gives reclaim so few steps that most sweeps take several rounds.
const withSmallBudget feature = 1 << 57

func (m *machine) budgeted(a *Allocator) *Allocator {
	if m.has(withSmallBudget) {
		a.state.Settings.StepsPerAgent, a.state.Settings.LeastSteps = 0, 300
	}
	return a
}

func playRestoredTwin(t require.TestingT, h history) {
	m := newMachine(t, h, 0, notForTwins)
	every := oneOf(m.dice, 2, 8, 30)
	m.meddle = func(string) {}
	m.watch = func(call string, _ []any, _ []Event) {
		if m.oneIn(every) {
			state := snapshotOf(m.twin)
			mustBeSameState(state, snapshotOf(m.a), "the twin's state after "+call)
			m.trace = append(m.trace, []any{"(the twin is restored)"})
			m.twin = m.restored(state)
		}
	}
	m.run(func() { m.play(h, everyMove) })
}

func (m *machine) restored(state []byte) *Allocator {
	m.called = nil // a hook that is called now panics
	a, err := Restore(bytes.NewReader(state), m.config)
	must(err == nil, "Restore: %v", err)
	mustBeSameState(snapshotOf(a), state, "the state after Restore")
	return m.budgeted(a)
}

func snapshotOf(a *Allocator) []byte {
	var state bytes.Buffer
	err := a.Snapshot(&state)
	must(err == nil, "Snapshot: %v", err)
	return state.Bytes()
}

func mustBeSameState(got, want []byte, what string) {
	if bytes.Equal(got, want) {
		return
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	around := func(state []byte) []byte { return state[max(0, at-80):min(len(state), at+40)] }
	must(false, "%s differs: at byte %d got %q, want %q", what, at, around(got), around(want))
}
