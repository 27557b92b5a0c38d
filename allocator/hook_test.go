package allocator_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

type (
	limitBy  func(roles.Path) resources.Limits
	filterBy func(allocator.Candidate) bool
	scoreBy  func(allocator.Candidate) int32
	priceBy  func(allocator.Eviction) (float64, bool)
)

func (f limitBy) Limit(role roles.Path) resources.Limits     { return f(role) }
func (f filterBy) Filter(c allocator.Candidate) bool         { return f(c) }
func (f scoreBy) Score(c allocator.Candidate) int32          { return f(c) }
func (f priceBy) Price(e allocator.Eviction) (float64, bool) { return f(e) }

func hooked(hooks ...allocator.Hook) allocator.Config { return allocator.Config{Hooks: hooks} }

// pricedCluster is a lent cluster in which "owner" wants some tasks back.
func pricedCluster(t *testing.T, tasks int, prices ...priceBy) *rig {
	config := reclaiming()
	for i, price := range prices {
		config.Hooks = append(config.Hooks, allocator.Hook{Name: fmt.Sprint("price", i), Reclaim: price})
	}
	r := lentCluster(t, config, "cpus:4")
	r.want("owner", ask("r", tasks, "cpus:1"))
	return r
}

func TestQuotaHookTightensASubtreeAndEvictsNothing(t *testing.T) {
	budget := "cpus:2"
	r := newRig(t, hooked(allocator.Hook{Name: "budget", Quota: limitBy(func(role roles.Path) resources.Limits {
		if role != "eng" {
			return resources.Limits{}
		}
		return resources.MustParseLimits(budget)
	})}))
	r.agent("a1", "cpus:8")
	r.roles(limited("eng", "cpus:5"))
	r.want("eng/ml", ask("r", 3, "cpus:1"))
	assert.Len(t, r.fill().offers(), 2)
	budget = "cpus:0"
	r.ok(r.Reconsider())
	r.expect(100)
	r.whole("eng/web")
	r.round().none()
	budget = "cpus:100"
	r.ok(r.Reconsider())
	r.fill()
	r.uses("eng", "cpus:5")
}

func TestFilterHookSeesTheRequestAndIsAskedAgainOnReconsider(t *testing.T) {
	open := false
	r := newRig(t, hooked(allocator.Hook{Name: "colour", Filter: filterBy(func(c allocator.Candidate) bool {
		colour, _ := c.Attributes.Get("colour")
		return open && c.Framework == "f" && colour == c.Request.Hints["colour"]
	})}))
	r.agent("a1", "cpus:4", "colour:red")
	r.agent("a2", "cpus:4", "colour:blue")
	r.want("f", ask("x", 1, "cpus:1", "colour=green"), ask("y", 1, "cpus:1", "colour=blue"), ask("z", 1, "cpus:1", "colour=red"))
	r.round().none()
	open = true
	r.ok(r.Reconsider())
	assert.Equal(t, []string{"a2", "a1"}, r.round().agents())
}

func TestHighestSumOfScoresWinsAndPackingBreaksTies(t *testing.T) {
	scores := func(name string, by map[resources.AgentID]int32) allocator.Hook {
		return allocator.Hook{Name: name, Score: scoreBy(func(c allocator.Candidate) int32 { return by[c.Agent] })}
	}
	r := newRig(t, hooked(
		scores("x", map[resources.AgentID]int32{"a1": -1, "a4": math.MaxInt32}),
		scores("y", map[resources.AgentID]int32{"a4": math.MaxInt32})))
	for _, total := range []string{"cpus:4", "cpus:6", "cpus:5", "cpus:7"} {
		r.agents(1, total)
	}
	r.want("f", ask("r", 4, "cpus:4"))
	assert.Equal(t, []string{"a4", "a3", "a2", "a1"}, r.round().agents())
}

func TestReclaimHookVetoes(t *testing.T) {
	r := pricedCluster(t, 1, func(e allocator.Eviction) (float64, bool) { return e.Cost, e.Task.ID != "t4" })
	assert.Equal(t, "t3", r.victims())
}

func TestReclaimHooksPriceInTurn(t *testing.T) {
	seen := map[allocator.TaskID]float64{}
	r := pricedCluster(t, 1,
		func(e allocator.Eviction) (float64, bool) { seen[e.Task.ID] = e.Cost; return 1 / e.Cost, true },
		func(e allocator.Eviction) (float64, bool) { return e.Cost, e.Now.Equal(second(10)) })
	assert.Equal(t, "t1", r.victims())
	assert.InDelta(t, 0.25*10, seen["t1"], 1e-9)
}

func TestReclaimHookCanKeepADisruptionBudget(t *testing.T) {
	r := pricedCluster(t, 4, func(e allocator.Eviction) (float64, bool) { return e.Cost, e.UnderNotice < 2 })
	assert.Equal(t, "t3,t4", r.victims())
	r.release("t4")
	assert.Equal(t, "t2", r.victims())
}

func TestNewVetoWithdrawsANotice(t *testing.T) {
	allowed := true
	r := pricedCluster(t, 1, func(e allocator.Eviction) (float64, bool) { return e.Cost, allowed })
	r.round()
	allowed = false
	r.ok(r.Reconsider())
	r.expect(100, "10s withdraw guest")
}

func TestPanicInAPureHookIsARefusalAndOneEvent(t *testing.T) {
	for name, hook := range map[string]allocator.Hook{
		"quota":   {Quota: limitBy(func(roles.Path) resources.Limits { panic("boom") })},
		"filter":  {Filter: filterBy(func(allocator.Candidate) bool { panic("boom") })},
		"score":   {Score: scoreBy(func(allocator.Candidate) int32 { panic("boom") })},
		"reclaim": {Reclaim: priceBy(func(allocator.Eviction) (float64, bool) { panic("boom") })},
	} {
		t.Run(name, func(t *testing.T) {
			config := reclaiming()
			hook.Name = name
			config.Hooks = []allocator.Hook{hook}
			r := lentCluster(t, config, "cpus:1")
			if hook.Reclaim == nil {
				r.release("t1", "t2", "t3", "t4")
			}
			r.want("owner", ask("r", 1, "cpus:1"))
			assert.Contains(t, soleEvent[*allocator.HookPanic](r.round().is("panic "+name)).Message, "boom")
			assert.Regexp(t, "hook", r.explain("owner"))
		})
	}
}

func TestHookThatCallsBackGetsAnError(t *testing.T) {
	var r *rig
	refused := map[string]bool{}
	r = newRig(t, hooked(allocator.Hook{Name: "nosy", Filter: filterBy(func(allocator.Candidate) bool {
		value := reflect.ValueOf(r.Allocator)
		for i := range value.NumMethod() {
			if fallible, err := callWithZeros(value.Method(i)); fallible {
				refused[value.Type().Method(i).Name] = errors.Is(err, allocator.ErrInHook)
			}
		}
		return len(slices.Collect(r.Events())) == 0
	})}))
	r.agent("a1", "cpus:4")
	r.want("f", ask("r", 2, "cpus:1"))
	r.round().is("offer f a1 cpus:1", "offer f a1 cpus:1")
	assert.Contains(t, refused, "Accept")
	for name, ok := range refused {
		assert.True(t, ok, name)
	}
}

func TestHooksNeedDistinctNames(t *testing.T) {
	assert.ErrorIs(t, errorOf(allocator.New(hooked(allocator.Hook{}))), allocator.ErrInvalid)
	assert.ErrorIs(t, errorOf(allocator.New(hooked(allocator.Hook{Name: "x"}, allocator.Hook{Name: "x"}))), allocator.ErrExists)
}

// callWithZeros calls a method with zero arguments, and returns its error if it has that result.
func callWithZeros(method reflect.Value) (fallible bool, err error) {
	kind := method.Type()
	var args []reflect.Value
	for i := range kind.NumIn() {
		if !kind.IsVariadic() || i < kind.NumIn()-1 {
			args = append(args, reflect.Zero(kind.In(i)))
		}
	}
	results := method.Call(args)
	last := results[len(results)-1]
	err, _ = last.Interface().(error)
	return last.Type() == reflect.TypeFor[error](), err
}
