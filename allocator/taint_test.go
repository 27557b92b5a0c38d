package allocator_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func (r *rig) taint(id resources.AgentID, text string) {
	r.t.Helper()
	mark, err := placement.ParseTaint(text)
	r.ok(err)
	r.ok(r.Taint(id, mark))
}

func tolerating(key string, length allocator.Period) placement.Toleration {
	return placement.Toleration{Key: key, AnyValue: true, For: length}
}

// taintedAgent has task "t" on a1, which gets the taint bad:NoExecute at 0 s.
func taintedAgent(t *testing.T, tolerations ...placement.Toleration) *rig {
	r := newRig(t, allocator.Config{})
	r.agents(10, "cpus:4")
	r.run("f", "a1", allocator.Task{ID: "t", Resources: res("cpus:1"), Tolerations: tolerations})
	r.taint("a1", "bad:NoExecute")
	return r
}

func TestTaintKeepsNewWorkOffUnlessTolerated(t *testing.T) {
	for name, c := range map[string]struct {
		taint  string
		by     placement.Toleration
		placed bool
	}{
		"by key and value":           {"k=v:NoSchedule", placement.Toleration{Key: "k", Value: "v"}, true},
		"not by another value":       {"k=v:NoSchedule", placement.Toleration{Key: "k", Value: "w"}, false},
		"by any value":               {"k=v:NoSchedule", tolerating("k", 0), true},
		"by any key":                 {"k=v:NoExecute", tolerating("", 0), true},
		"not by another key":         {"k=v:NoExecute", tolerating("j", 0), false},
		"not for another effect":     {"k:NoExecute", placement.Toleration{Key: "k", Effect: placement.NoSchedule}, false},
		"not if it would then evict": {"k:NoExecute", tolerating("k", forSeconds(300)), false},
		"a mere preference":          {"k:PreferNoSchedule", tolerating("j", 0), true},
	} {
		t.Run(name, func(t *testing.T) {
			for _, sized := range []bool{false, true} {
				r := newRig(t, allocator.Config{})
				r.agent("a1", "cpus:4")
				r.taint("a1", c.taint)
				r.ok(r.AddFramework(allocator.Framework{ID: "f", Roles: []roles.Path{"f"}, Sized: sized, Tolerations: []placement.Toleration{c.by}}))
				if sized {
					r.want("f", ask("r", 1, "cpus:1"))
				}
				assert.Equal(t, c.placed, len(r.round().offers()) == 1, "sized: %t", sized)
			}
		})
	}
}

func TestPreferNoScheduleAgentIsUsedLast(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:1")
	r.agent("a2", "cpus:2")
	r.taint("a1", "slow:PreferNoSchedule")
	r.want("f", ask("r", 3, "cpus:1"))
	assert.Equal(t, []string{"a2", "a2", "a1"}, r.round().agents())
}

func TestWholeOffersIgnorePreferNoSchedule(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:1")
	r.taint("a1", "slow:PreferNoSchedule")
	r.ok(r.AddFramework(allocator.Framework{ID: "f", Roles: []roles.Path{"f"}, MaxOffers: 1}))
	r.round().is("offer f a1 cpus:1")
}

func TestNoScheduleRescindsOffersAndLeavesTasks(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	tolerant := ask("tolerant", 1, "cpus:1")
	tolerant.Tolerations = []placement.Toleration{tolerating("k", 0)}
	r.want("f", ask("r", 2, "cpus:1"), tolerant)
	r.take(r.round().offers()[0])
	r.taint("a1", "k:NoSchedule")
	r.expect(20, "0s rescind f: taint")
	assert.Equal(t, []string{"tolerant"}, r.outstanding("f").requests())
	r.ok(r.Untaint("a1", "k"))
	assert.Equal(t, []string{"r"}, r.round().requests())
}

func TestNoExecuteEvictsThroughAStrictNotice(t *testing.T) {
	r := taintedAgent(t)
	n := r.round().is("notice t by 15s: taint").notice()
	assert.False(t, n.Negotiable)
	r.refuses(allocator.ErrInvalid, "not negotiable", func() error { return r.Substitute(substitution(n, "t")) })
	r.expect(100, "15s kill t: taint")
}

func TestTolerationLasts(t *testing.T) {
	for name, c := range map[string]struct {
		length allocator.Period
		want   []string
	}{
		"its seconds":              {forSeconds(300), []string{"300s notice t by 315s: taint", "315s kill t: taint"}},
		"for ever without seconds": {0, nil},
		"no time for zero":         {allocator.For(0), []string{"0s notice t by 15s: taint", "15s kill t: taint"}},
		"no time if negative":      {forSeconds(-5), []string{"0s notice t by 15s: taint", "15s kill t: taint"}},
	} {
		t.Run(name, func(t *testing.T) { taintedAgent(t, tolerating("bad", c.length)).expect(1e6, c.want...) })
	}
}

func TestHugeTolerationDoesNotOverflow(t *testing.T) {
	r := taintedAgent(t, tolerating("bad", 0), tolerating("worse", allocator.For(math.MaxInt64-1)))
	r.expect(100)
	r.taint("a1", "worse:NoExecute")
	r.expect(1e9)
}

func TestEditedTolerationCountsFromTheTaint(t *testing.T) {
	for length, want := range map[int]string{100: "100s notice t by 115s: taint", 600: "600s notice t by 615s: taint", 10: "50s notice t by 65s: taint"} {
		r := taintedAgent(t, tolerating("bad", forSeconds(300)))
		r.expect(50)
		r.ok(r.UpdateTask(allocator.TaskUpdate{ID: "t", Tolerations: []placement.Toleration{tolerating("bad", forSeconds(length))}}))
		assert.Equal(t, want, r.until(1000)[0])
	}
}

func TestEarliestTaintWins(t *testing.T) {
	start := func() *rig {
		r := taintedAgent(t, tolerating("bad", forSeconds(300)), tolerating("worse", forSeconds(20)))
		r.expect(50)
		r.taint("a1", "worse:NoExecute")
		return r
	}
	start().expect(70, "70s notice t by 85s: taint")
	r := start()
	r.ok(r.Untaint("a1", "worse"))
	r.expect(300, "300s notice t by 315s: taint")
}

func TestOnlyAChangedTaintRestartsItsTimer(t *testing.T) {
	for again, want := range map[string]string{"bad:NoExecute": "300s notice t by 315s: taint", "bad=new:NoExecute": "350s notice t by 365s: taint"} {
		r := taintedAgent(t, tolerating("bad", forSeconds(300)))
		r.expect(50)
		r.taint("a1", again)
		assert.Equal(t, want, r.until(1000)[0])
		assert.Len(t, r.agentInfo("a1").Taints, 1)
	}
}

func TestTaintNoticeIsWithdrawnWhen(t *testing.T) {
	for name, change := range map[string]func(*rig) error{
		"the taint is removed": func(r *rig) error { return r.Untaint("a1", "bad") },
		"the task comes to tolerate it": func(r *rig) error {
			return r.UpdateTask(allocator.TaskUpdate{ID: "t", Tolerations: []placement.Toleration{tolerating("bad", 0)}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := taintedAgent(t)
			r.expect(14, "0s notice t by 15s: taint")
			r.ok(change(r))
			r.expect(100, "14s withdraw f")
		})
	}
}

func TestTaintEvictsAWholeGroup(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(4, "cpus:4")
	r.want("f", ask("w", 2, "cpus:4", "gang=g"))
	r.fill()
	r.taint("a1", "bad:NoExecute")
	r.expect(100, "0s notice w1,w2 by 15s: taint", "15s kill w1: taint", "15s kill w2: taint")
	r.release("w1", "w2")
	assert.Equal(t, []string{"a2", "a3"}, r.round().agents())
}

func TestThrottleEvictsFromAZone(t *testing.T) {
	for name, c := range map[string]struct {
		config               allocator.Config
		size, tainted, other int
		want                 int // agents that get notice in 250 s
	}{
		"an agent every 10 s":                  {size: 100, tainted: 54, want: 26},
		"one every 100 s once 55% are tainted": {size: 100, tainted: 55, want: 3},
		"even if it has just 51 agents":        {size: 51, tainted: 50, want: 3},
		"none if it has 50 or fewer":           {size: 50, tainted: 28, other: 1},
		"normally if it alone is all tainted":  {size: 40, tainted: 40, other: 1, want: 26},
		"none if every zone is":                {size: 60, tainted: 60},
		"at once if unthrottled":               {config: allocator.Config{Unthrottled: true}, size: 60, tainted: 60, want: 60},
		"that the configured attribute names":  {config: allocator.Config{ZoneAttribute: "room"}, size: 40, tainted: 40, other: 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.config)
			for _, id := range r.agents(c.size, "cpus:1", "zone:z1")[:c.tainted] {
				r.run("f", id, taskOf(allocator.TaskID(id), "cpus:1"))
				r.taint(id, "down:NoExecute")
			}
			r.agents(c.other, "cpus:1", "zone:z2")
			r.until(250)
			assert.EqualValues(t, c.want, r.Stats().NoticesSent)
		})
	}
}

func TestThrottleIsPerZoneAndCountsOnlyNoExecute(t *testing.T) {
	r := newRig(t, allocator.Config{})
	for _, zone := range []string{"zone:z1", "zone:z2"} {
		for i, id := range r.agents(4, "cpus:1", zone) {
			r.run("f", id, taskOf(allocator.TaskID(id), "cpus:1"))
			r.taint(id, []string{"down:NoExecute", "busy:NoSchedule"}[i/2])
		}
	}
	r.expect(10, "0s notice a1 by 15s: taint", "0s notice a5 by 15s: taint", "10s notice a2 by 25s: taint", "10s notice a6 by 25s: taint")
}

// dedicate gives agents a taint that their tasks tolerate.
func (r *rig) dedicate(ids ...resources.AgentID) {
	for _, id := range ids {
		task := taskOf(allocator.TaskID(id), "cpus:1")
		task.Tolerations = []placement.Toleration{{Key: "dedicated"}}
		r.run("f", id, task)
		r.taint(id, "dedicated:NoExecute")
	}
}

func TestAStandingTaintDoesNotCountTowardsTheThrottle(t *testing.T) {
	for name, c := range map[string]struct {
		after int
		taint string
	}{
		"an outage of one agent":   {0, "down:NoExecute"},
		"one more agent dedicated": {3600, "dedicated:NoExecute"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, allocator.Config{})
			r.dedicate(r.agents(9, "cpus:1")[:7]...)
			r.run("f", "a9", taskOf("t", "cpus:1"))
			r.at(c.after).none()
			r.taint("a9", c.taint)
			r.round().is(fmt.Sprintf("notice t by %ds: taint", c.after+15))
		})
	}
}

func TestIdleAgentsCountInAnOutage(t *testing.T) {
	r := newRig(t, allocator.Config{})
	ids := r.agents(9, "cpus:1")
	r.run("f", "a1", taskOf("t", "cpus:1"))
	for _, id := range ids {
		r.taint(id, "down:NoExecute")
	}
	r.expect(10_000)
}

func TestAnOutageIsThrottledWhereAStandingTaintOnceEvicted(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:2")
	r.run("f", "a1", taskOf("intruder", "cpus:1"))
	r.dedicate("a1")
	r.round().is("notice intruder by 15s: taint")
	r.release("intruder")
	r.taint("a1", "down:NoExecute")
	r.taint("a2", "down:NoExecute")
	r.expect(1000)
}

func TestThrottleOpensWhenAZoneRecovers(t *testing.T) {
	r := newRig(t, allocator.Config{})
	for _, id := range r.agents(2, "cpus:1") {
		r.run("f", id, taskOf(allocator.TaskID(id), "cpus:1"))
		r.taint(id, "down:NoExecute")
	}
	r.expect(100)
	r.ok(r.Untaint("a2", "down"))
	r.expect(100, "100s notice a1 by 115s: taint")
}

func TestBadTaintIsRefused(t *testing.T) {
	r := taintedAgent(t)
	r.refuses(allocator.ErrInvalid, "a1", func() error { return r.Taint("a1", placement.Taint{Key: "k"}) })
	r.refuses(allocator.ErrInvalid, "toleration 0", func() error {
		return r.UpdateTask(allocator.TaskUpdate{ID: "t", Tolerations: []placement.Toleration{{}}})
	})
}

func TestTaintTimerSurvivesARestore(t *testing.T) {
	r := taintedAgent(t, tolerating("bad", forSeconds(300)))
	r.expect(200)
	var saved strings.Builder
	r.ok(r.Snapshot(&saved))
	var err error
	r.Allocator, err = allocator.Restore(strings.NewReader(saved.String()), allocator.Config{})
	r.ok(err)
	r.expect(300, "300s notice t by 315s: taint")
}

func TestGroupGetsANewNoticeIfAnotherOfItsAgentsIsStillTainted(t *testing.T) {
	r := newRig(t, allocator.Config{Unthrottled: true})
	r.agents(2, "cpus:4")
	r.want("f", ask("w", 2, "cpus:4", "gang=g"))
	r.fill()
	r.taint("a1", "bad:NoExecute")
	r.taint("a2", "bad:NoExecute")
	r.until(10)
	r.ok(r.Untaint("a1", "bad"))
	r.expect(20, "10s withdraw f", "10s notice w1,w2 by 25s: taint")
}

func TestRemovingATaintedAgentEndsItsNotice(t *testing.T) {
	r := taintedAgent(t)
	r.round()
	r.after(r.RemoveAgent("a1")).is("lost t")
	r.expect(100)
	assert.Zero(t, r.Stats().Notices)
}
