package allocator

import (
	"fmt"
	"math"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/fit"
	"github.com/tender/tender/allocator/internal/reclaim"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// hooks holds the registered hooks, by what they do.
type hooks struct {
	all                                                     []*Hook
	quota, filter, score, reclaim, reserve, permit, preBind []*Hook

	// These last for one round, or one explanation.
	limits   map[roles.Path][]roletree.Limit
	panicked []*Hook
	// quiet keeps panics from being reported, while nothing may change.
	quiet bool
}

func newHooks(registered []Hook) (hooks, error) {
	var h hooks
	for _, hook := range slices.Clone(registered) {
		if err := checkID("hook", hook.Name); err != nil {
			return h, err
		}
		if h.named(hook.Name) != nil {
			return h, fmt.Errorf("hook %q: %w", hook.Name, ErrExists)
		}
		for _, kind := range []struct {
			set  bool
			list *[]*Hook
		}{
			{true, &h.all}, {hook.Quota != nil, &h.quota}, {hook.Filter != nil, &h.filter}, {hook.Score != nil, &h.score},
			{hook.Reclaim != nil, &h.reclaim}, {hook.Reserve != nil, &h.reserve}, {hook.Permit != nil, &h.permit}, {hook.PreBind != nil, &h.preBind},
		} {
			if kind.set {
				*kind.list = append(*kind.list, &hook)
			}
		}
	}
	return h, nil
}

func (h *hooks) named(name string) *Hook {
	if i := slices.IndexFunc(h.all, func(hook *Hook) bool { return hook.Name == name }); i >= 0 {
		return h.all[i]
	}
	return nil
}

func (h *hooks) binding() bool { return len(h.reserve)+len(h.permit)+len(h.preBind) > 0 }

func (h *hooks) forget() { h.limits, h.panicked = nil, nil }

// call runs part of a hook, and turns a panic into an error.
func (a *Allocator) call(run func()) (err error) {
	a.inHook = true
	defer func() {
		a.inHook = false
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	run()
	return nil
}

// ask runs a pure hook, and reports whether it returned. Since it may be asked
// very often, only its first panic in a round is reported.
func (a *Allocator) ask(h *Hook, about *cluster.Framework, run func()) bool {
	err := a.call(run)
	if err != nil && !a.hooks.quiet && !slices.Contains(a.hooks.panicked, h) {
		a.hooks.panicked = append(a.hooks.panicked, h)
		a.reportPanic(h, about, err)
	}
	return err == nil
}

func (a *Allocator) reportPanic(h *Hook, about *cluster.Framework, err error) {
	a.counters.HookPanics++
	a.emit(&HookPanic{Framework: FrameworkID(about.Spec.ID), Hook: h.Name, Message: err.Error()})
}

// hookLimits returns each quota hook's limit on a role. One that panics allows nothing.
func (a *Allocator) hookLimits(c *cluster.Client, role roles.Path) []roletree.Limit {
	limits, known := a.hooks.limits[role]
	if known {
		return limits
	}
	for _, h := range a.hooks.quota {
		var answer resources.Limits
		answered := a.ask(h, c.Framework, func() { answer = h.Quota.Limit(role) })
		limit := roletree.NewLimit(&a.state.Ledger.Names, answer)
		for i := 0; !answered && i < a.state.Ledger.Names.Len(); i++ {
			limit = append(limit, roletree.Bound{Index: i})
		}
		limits = append(limits, limit)
	}
	if a.hooks.limits == nil {
		a.hooks.limits = map[roles.Path][]roletree.Limit{}
	}
	a.hooks.limits[role] = limits
	return limits
}

func candidate(ag *cluster.Agent, r *cluster.Request) Candidate {
	return Candidate{Framework: FrameworkID(r.Framework.Spec.ID), Request: requestOut(&r.Spec), Agent: ag.ID, Attributes: ag.Attributes}
}

func (a *Allocator) hookFilters(ag *cluster.Agent, r *cluster.Request) fit.Obstacle {
	for _, h := range a.hooks.filter {
		var passed bool
		if a.ask(h, r.Framework, func() { passed = h.Filter.Filter(candidate(ag, r)) }); !passed {
			return fit.Obstacle{Kind: fit.ByHook, Name: h.Name}
		}
	}
	return fit.Obstacle{}
}

// hookScore returns an agent's score, or the obstacle of a hook that panics.
func (a *Allocator) hookScore(ag *cluster.Agent, r *cluster.Request) (sum int64, bar fit.Obstacle) {
	for _, h := range a.hooks.score {
		if !a.ask(h, r.Framework, func() { sum += int64(h.Score.Score(candidate(ag, r))) }) {
			return 0, fit.Obstacle{Kind: fit.ByHook, Name: h.Name}
		}
	}
	return sum, fit.Obstacle{}
}

// hookPrice returns the price of evicting a task, or false if a hook vetoes it.
func (a *Allocator) hookPrice(t *cluster.Task, cost float64, underNotice int) (price float64, allowed bool) {
	for _, h := range a.hooks.reclaim {
		var ok bool
		e := Eviction{Task: a.describeTask(t), Now: a.state.TimeOf(a.state.Now), Cost: cost, UnderNotice: underNotice}
		if a.ask(h, t.Client.Framework, func() { cost, ok = h.Reclaim.Price(e) }); !ok || math.IsNaN(cost) {
			return 0, false
		}
		// The search for the cheapest plan relies on sums that only grow.
		cost = min(max(cost, 0), math.MaxFloat32)
	}
	return cost, true
}

// placementHooks hands the pure hooks to the package that places work.
func (a *Allocator) placementHooks() (placing fit.Hooks) {
	if len(a.hooks.filter) > 0 {
		placing.Filter = a.hookFilters
	}
	if len(a.hooks.score) > 0 {
		placing.Score = a.hookScore
	}
	for _, h := range a.hooks.quota {
		placing.Limits = a.hookLimits
		placing.Limiters = append(placing.Limiters, h.Name)
	}
	return placing
}

// priceHook returns nil if no hook prices victims.
func (a *Allocator) priceHook() reclaim.PriceFunc {
	if len(a.hooks.reclaim) == 0 {
		return nil
	}
	return a.hookPrice
}

// hooksMustLookAgain follows a change in a request, all of which a hook may read.
func (a *Allocator) hooksMustLookAgain(r *cluster.Request) {
	if a.fit.Hooks.Placing() || len(a.hooks.reclaim) > 0 && r.Tasks.Len() > 0 {
		r.Fit.Cursors = nil
		a.state.TouchJob(r.Job)
		a.state.Note(cluster.DemandChanged)
	}
}
