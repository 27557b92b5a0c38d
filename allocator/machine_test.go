package allocator

import (
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRandomCallsKeepEveryInvariant(t *testing.T) { checkHistories(t, 80, 100, playAnything) }

func playAnything(t require.TestingT, h history) {
	m := newMachine(t, h, 0, 0)
	m.auditEvery = 1
	m.run(func() {
		m.play(h, everyMove)
		m.removeEverything()
		m.checkNothingLeaked()
	})
}

// A machine makes calls on an allocator and on its twin, and checks each outcome.
type machine struct {
	world
	t      require.TestingT
	trace  transcript
	config Config
	a      *Allocator
	now    time.Time
	master
	past chronicle

	// auditEvery, unless 0, is how many calls there are to each check of the invariants.
	auditEvery int
	// state is the snapshot after the last call, if that was audited.
	state []byte
	// twin, unless nil, must answer every call as a does. meddle prepares it for one.
	twin   *Allocator
	meddle func(call string)
	// watch, unless nil, is told of each call that has succeeded.
	watch func(call string, args []any, events []Event)

	called     *Allocator
	queued     []Event // seen in the queue, but not yet delivered
	seed, mood uint64
	calls      int
	lastTask   int
	unreserved map[TaskID][]string
}

func newMachine(t require.TestingT, h history, always, never feature) *machine {
	m := &machine{
		world: newWorld(h.world, always|h.always, never), t: t, now: dawn,
		master: newMaster(), seed: h.world, mood: h.world, unreserved: map[TaskID][]string{},
	}
	m.config = m.world.config()
	m.config.Hooks = m.hooks()
	return m
}

// run makes the allocators and plays a game. Any failure shows the calls so far.
func (m *machine) run(game func()) {
	defer func() {
		switch value := recover().(type) {
		case nil:
			return
		case violation:
			m.t.Errorf("%s\n%v", value, m.trace)
		default:
			m.t.Errorf("panic: %v\n%v%s", value, m.trace, debug.Stack())
		}
		m.t.FailNow()
	}()
	m.trace = append(m.trace, []any{"New", m.config})
	if m.a = m.fresh(); m.meddle != nil {
		m.twin = m.fresh()
	}
	game()
}

func (m *machine) fresh() *Allocator {
	a, err := New(m.config)
	must(err == nil, "New: %v", err)
	return m.budgeted(a)
}

// A violation is a panic that says which rule was broken.
type violation string

func must(holds bool, format string, args ...any) {
	if !holds {
		panic(violation(fmt.Sprintf(format, args...)))
	}
}

func mustEqual[T comparable](got, want T, what string) {
	if got != want {
		must(false, "%s: got %v, want %v", what, got, want)
	}
}

// mustMatch compares values as they print, since equal resources may differ inside.
func mustMatch(got, want any, what string) {
	if !reflect.DeepEqual(got, want) {
		mustEqual(tersely(got), tersely(want), what)
	}
}

// A move is something that a master does, if its world has some feature.
type move struct {
	weight int
	needs  feature
	play   func(*machine)
}

func (m *machine) play(h history, moves []move) {
	m.playFrom(h.opening, openingMoves)
	m.playFrom(h.moves, moves)
}

func (m *machine) playFrom(seeds []uint64, moves []move) {
	var bag []func(*machine)
	taste := newDice(m.seed)
	for _, mv := range moves {
		weight := mv.weight * oneOf(taste, 1, 2, 2, 4)
		if m.has(mv.needs) {
			bag = append(bag, slices.Repeat([]func(*machine){mv.play}, weight)...)
		}
	}
	for _, seed := range seeds {
		m.dice = newDice(seed)
		oneOf(m.dice, bag...)(m)
	}
}

// do makes a call that returns only an error, and reports whether it succeeded.
func (m *machine) do(name string, call func(*Allocator) error, args ...any) bool {
	return m.ask(name, func(a *Allocator) (any, error) { return nil, call(a) }, args...)
}

func (m *machine) ask(name string, call func(*Allocator) (any, error), args ...any) bool {
	m.trace = append(m.trace, append([]any{name}, args...))
	m.called = m.a
	result, err := call(m.a)
	if err != nil {
		m.trace = append(m.trace, []any{"    error:", err})
		known := []error{ErrInvalid, ErrLimit, ErrInsufficient, ErrNotFound, ErrExists, ErrStale}
		must(slices.ContainsFunc(known, func(kind error) bool { return errors.Is(err, kind) }), "%s: an error of no kind: %v", name, err)
		m.checkUnchanged("a failed " + name)
	}
	events := slices.Clone(m.a.events[m.a.delivered+len(m.queued):])
	for _, e := range events {
		m.trace = append(m.trace, []any{"    ->", e})
	}
	if m.twin != nil {
		m.askTwin(name, call, result, err)
	}
	if err == nil {
		m.note(args)
	}
	m.hear(name, events)
	m.followLife(events)
	if name == "Allocate" && !m.a.recovering {
		auditRound(m.a)
		auditRolling(m.a)
	}
	m.deliver(events)
	m.calls++
	if m.state = nil; m.auditEvery > 0 && m.calls%m.auditEvery == 0 {
		m.audit()
		m.state = snapshotOf(m.a)
	}
	if m.watch != nil && err == nil {
		m.watch(name, args, events)
	}
	return err == nil
}

func (m *machine) askTwin(name string, call func(*Allocator) (any, error), want any, wantErr error) {
	m.meddle(name)
	m.called = m.twin
	got, err := call(m.twin)
	mustMatch(m.twin.events[m.twin.delivered:], m.a.events[m.a.delivered:], "the twin's events after "+name)
	mustMatch(m.twin.Stats(), m.a.Stats(), "the twin's gauges and counters after "+name)
	mustEqual(m.twin.state.Seq, m.a.state.Seq, "the twin's last serial number after "+name)
	mustEqual(fmt.Sprint(err), fmt.Sprint(wantErr), "the twin's error")
	mustMatch(got, want, "the twin's answer to "+name)
}

// deliver empties the queue, or sometimes only part of it.
func (m *machine) deliver(events []Event) {
	m.queued = append(m.queued, events...)
	n := len(m.queued)
	if d := newDice(uint64(len(m.trace))); m.has(withMistakes) && d.oneIn(3) {
		n = d.IntN(n + 1)
	}
	for _, a := range []*Allocator{m.a, m.twin} {
		if a == nil || n == 0 {
			continue
		}
		var got []Event
		for e := range a.Events() {
			if got = append(got, e); len(got) == n {
				break
			}
		}
		mustMatch(got, m.queued[:n], "the events delivered")
	}
	m.queued = m.queued[n:]
}

// checkUnchanged compares the state with that before the last call.
func (m *machine) checkUnchanged(by string) {
	mustEqual(len(m.a.events)-m.a.delivered, len(m.queued), "events queued after "+by)
	if m.state != nil {
		mustBeSameState(snapshotOf(m.a), m.state, "the state after "+by)
	}
}

// look makes a call that must change nothing.
func (m *machine) look(name string, call func(*Allocator) (any, error), args ...any) {
	m.ask(name, func(a *Allocator) (any, error) {
		result, err := call(a)
		if a == m.a {
			m.checkUnchanged(name)
		}
		return result, err
	}, args...)
}
