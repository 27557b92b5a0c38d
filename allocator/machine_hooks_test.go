package allocator

import (
	"errors"
	"fmt"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// A whim is a hook whose answers are a hash of the question and of the machine's
// mood, which changes only along with a call of Reconsider.
type whim struct {
	m    *machine
	name string
}

func (m *machine) hooks() []Hook {
	var hooks []Hook
	for _, name := range []string{"h0", "h1"} {
		w := whim{m, name}
		h := Hook{
			Name:    name,
			Quota:   orElse[QuotaHook](m.world, withPureHooks, 4, w),
			Filter:  orElse[FilterHook](m.world, withPureHooks, 3, w),
			Score:   orElse[ScoreHook](m.world, withPureHooks, 4, w),
			Reclaim: orElse[ReclaimHook](m.world, withPureHooks, 3, w),
			Reserve: orElse[ReserveHook](m.world, withBindingHooks, 2, w),
			Permit:  orElse[PermitHook](m.world, withBindingHooks, 2, w),
			PreBind: orElse[PreBindHook](m.world, withBindingHooks, 2, w),
		}
		if m.features&(withPureHooks|withBindingHooks) != 0 {
			hooks = append(hooks, h)
		}
	}
	if m.features&(withReclaim|withRestarts) != 0 && !m.has(withLostWork) {
		hooks = append(hooks, Hook{Name: "flat", Reclaim: flatPrices{}})
	}
	return hooks
}

// flatPrices differ from task to task, but not with time.
type flatPrices struct{}

func (flatPrices) Price(e Eviction) (float64, bool) {
	return float64(e.Task.ID[len(e.Task.ID)-1] % 4), true
}

func (w whim) roll(question ...any) dice { return newDice(hashOf(w.m.mood, w.name, question)) }

// pure returns the dice for a pure answer, unless it panics.
func (w whim) pure(question ...any) dice {
	d := w.roll(question...)
	if d.oneIn(15) && w.m.has(withPurePanics) {
		panic("on a whim")
	}
	return d
}

func (w whim) Limit(role roles.Path) resources.Limits {
	return resources.MustParseLimits(oneOf(w.pure(role), "", "", "cpus:3", "cpus:6", "mem:256"))
}

func (w whim) Filter(c Candidate) bool {
	return !w.pure("filter", c.Framework, c.Request.ID, c.Agent).oneIn(4)
}

func (w whim) Score(c Candidate) int32 {
	return w.pure("score", c.Framework, c.Request.ID, c.Agent).Int32N(3)
}

func (w whim) Price(e Eviction) (float64, bool) {
	d := w.pure(e.Task.ID)
	return oneOf(d, e.Cost, 0, 7), !d.oneIn(5) && e.UnderNotice < 3
}

// once returns the dice for an answer about an accept, unless it panics. It also
// tries calling back in.
func (w whim) once(stage string, b Binding) dice {
	if err := w.m.called.Release(b.Tasks[0].ID); !errors.Is(err, ErrInHook) {
		w.m.t.Errorf("a hook that called back in got %v", err)
	}
	d := w.roll(stage, b.Tasks[0].ID)
	if d.oneIn(25) {
		panic("on a whim")
	}
	return d
}

func (w whim) Reserve(b Binding) error {
	if w.once("reserve", b).oneIn(15) {
		return fmt.Errorf("%s has no room", w.name)
	}
	return nil
}

func (w whim) Unreserve(b Binding) {
	if w.m.called == w.m.a {
		for _, t := range b.Tasks {
			w.m.unreserved[t.ID] = append(w.m.unreserved[t.ID], w.name)
		}
	}
	w.once("unreserve", b)
}

func (w whim) Permit(b Binding) Verdict { return anyVerdict(w.once("permit", b)) }

func (w whim) PreBind(b Binding) Verdict { return anyVerdict(w.once("prebind", b)) }

func anyVerdict(d dice) Verdict {
	switch {
	case d.oneIn(15):
		return Deny("no")
	case d.oneIn(3):
		return Await(oneOf(d, 0, 3*time.Second, time.Minute, cluster.Forever))
	}
	return Allow()
}
