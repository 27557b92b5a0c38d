package busy

import (
	"math/rand/v2"
	"time"

	"github.com/google/btree"
)

// An agenda is simulated time, and what is to happen in it.
type agenda struct {
	now     time.Duration
	entries *btree.BTreeG[entry]
	entered int // orders the entries of one time
}

type entry struct {
	at  time.Duration
	seq int
	do  func()
}

func newAgenda() agenda {
	earlier := func(a, b entry) bool { return a.at < b.at || a.at == b.at && a.seq < b.seq }
	return agenda{entries: btree.NewG(16, earlier)}
}

func (a *agenda) after(d time.Duration, do func()) {
	a.entered++
	a.entries.ReplaceOrInsert(entry{a.now + d, a.entered, do})
}

// pass lets time pass, and then does what has become due.
func (a *agenda) pass(d time.Duration) {
	a.now += d
	for next, ok := a.entries.Min(); ok && next.at <= a.now; next, ok = a.entries.Min() {
		a.entries.DeleteMin()
		next.do()
	}
}

// poisson calls do for ever, at a mean rate a second.
func (a *agenda) poisson(random *rand.Rand, rate float64, do func(at time.Duration)) {
	at := a.now
	var schedule func()
	schedule = func() {
		at += seconds(random.ExpFloat64() / rate)
		a.after(at-a.now, func() {
			do(at)
			schedule()
		})
	}
	schedule()
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
