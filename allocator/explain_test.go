package allocator_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// explain explains a framework, and checks that doing so changes nothing.
func (r *rig) explain(id allocator.FrameworkID) allocator.Explanation {
	r.t.Helper()
	r.after(nil)
	before := r.dump()
	explanation, err := r.Explain(allocator.Subject{Framework: id})
	r.after(err).none()
	assert.Equal(r.t, before, r.dump())
	return explanation
}

// says checks that framework "f" has a reason of some kind, in a sentence that has some phrases.
func (r *rig) says(kind allocator.ReasonKind, phrases ...string) allocator.Reason {
	r.t.Helper()
	explanation := r.explain("f")
	i := slices.IndexFunc(explanation.Reasons, func(reason allocator.Reason) bool { return reason.Kind == kind })
	require.GreaterOrEqual(r.t, i, 0, "no reason of kind %q in: %v", kind, explanation)
	reason := explanation.Reasons[i]
	r.t.Log(explanation)
	assert.Regexp(r.t, `^[A-Z][^%\n]*"f"[^%\n]*\.$`, reason.String())
	for _, phrase := range phrases {
		assert.Contains(r.t, reason.Message, phrase)
	}
	return reason
}

// eitherKind runs a test for a whole-offer and for a sized framework "f", which wants all of a1.
func eitherKind(t *testing.T, name string, test func(*rig)) {
	for _, kind := range []string{"whole", "sized"} {
		t.Run(name+"/"+kind, func(t *testing.T) {
			r := newRig(t, allocator.Config{})
			r.agent("a1", "cpus:4")
			if kind == "whole" {
				r.whole("f")
			} else {
				r.want("f", ask("r", 2, "cpus:4"))
			}
			test(r)
		})
	}
}

func TestExplainAFramework(t *testing.T) {
	eitherKind(t, "ready", func(r *rig) { r.says(allocator.ReasonReady, "next round") })
	eitherKind(t, "inactive", func(r *rig) {
		r.ok(r.DeactivateFramework("f"))
		r.says(allocator.ReasonInactive, "deactivated")
	})
	eitherKind(t, "suppressed", func(r *rig) {
		r.ok(r.Suppress("f"))
		r.says(allocator.ReasonSuppressed, "suppressed")
	})
	eitherKind(t, "backing off", func(r *rig) {
		r.until(30)
		assert.Equal(t, second(35), r.says(allocator.ReasonBackoff, "lease", "00:00:35").Until)
	})
	eitherKind(t, "at its cap", func(r *rig) {
		spec := r.framework("f").Framework
		spec.MaxOffers = 1
		r.ok(r.UpdateFramework(spec))
		r.agents(1, "cpus:4")
		r.round()
		r.says(allocator.ReasonOfferCap, "cap is 1")
	})
	eitherKind(t, "at its limit", func(r *rig) {
		r.roles(limited("f", "cpus:0"))
		reason := r.says(allocator.ReasonLimit, "limit", "cpus")
		assert.Equal(t, "f cpus", fmt.Sprint(reason.By.Role, " ", reason.Name))
	})
	eitherKind(t, "kept out by headroom", func(r *rig) {
		r.roles(guaranteed("owner", "cpus:4"))
		r.says(allocator.ReasonHeadroom, "held back", "cpus")
	})
}

func TestExplainAgentsThatAre(t *testing.T) {
	eitherKind(t, "filtered", func(r *rig) {
		r.decline(forSeconds(20), r.round().offer())
		assert.Equal(t, second(20), r.says(allocator.ReasonFiltered, "refused", "00:00:20").Until)
	})
	eitherKind(t, "full", func(r *rig) {
		r.run("other", "a1", taskOf("t", "cpus:4"))
		r.says(allocator.ReasonCapacity, "free")
	})
	eitherKind(t, "overcommitted", func(r *rig) {
		r.run("other", "a1", taskOf("t", "mem:1"))
		r.says(allocator.ReasonOvercommitted, "overcommitted")
	})
	eitherKind(t, "deactivated", func(r *rig) {
		r.ok(r.DeactivateAgent("a1"))
		r.says(allocator.ReasonInactive, "1 agent", "deactivated")
	})
	eitherKind(t, "tainted", func(r *rig) {
		r.taint("a1", "disk=bad:NoSchedule")
		assert.Equal(t, "disk=bad:NoSchedule", r.says(allocator.ReasonTaint, "disk=bad").Name)
	})
	eitherKind(t, "draining", func(r *rig) {
		r.drain(100, "a1")
		r.says(allocator.ReasonDrain, "drained")
	})
	eitherKind(t, "kept for GPU work", func(r *rig) {
		r.ok(r.UpdateAgent(allocator.Agent{ID: "a1", Resources: res("cpus:4;gpus:1")}))
		r.says(allocator.ReasonGPU, "GPUs")
	})
	eitherKind(t, "ruled out by a constraint", func(r *rig) {
		spec := r.framework("f").Framework
		spec.Constraints = map[roles.Path]placement.Constraint{"f": attributeIs("rack", "r1")}
		r.ok(r.UpdateFramework(spec))
		r.agents(2, "cpus:4")
		assert.Equal(t, 3, r.says(allocator.ReasonConstraint, "3 agents", `rack equals "r1"`).Agents)
	})
	eitherKind(t, "not there", func(r *rig) {
		r.ok(r.RemoveAgent("a1"))
		assert.Contains(t, r.explain("f").String(), "no agents")
	})
}

func TestExplainFragmentationNotQuota(t *testing.T) {
	r := newRig(t, allocator.Config{})
	for i, id := range r.agents(3, "gpus:8") {
		r.run("other", id, taskOf(allocator.TaskID(id), []string{"gpus:7", "gpus:6", "gpus:7"}[i]))
	}
	r.roles(guaranteed("f", "gpus:4"))
	r.want("f", ask("r", 1, "gpus:4"))
	r.says(allocator.ReasonFragmentation, "gpus:4", "3 agents")
	assert.False(t, r.explain("f").Has(allocator.ReasonLimit) || r.explain("f").Has(allocator.ReasonHeadroom))
}

func TestExplainSpaceReservedToAnotherRoleIsNotFragmentation(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4;cpus(ops):4")
	r.run("other", "a1", taskOf("t", "cpus:4"))
	r.want("f", ask("r", 1, "cpus:1"))
	r.says(allocator.ReasonCapacity)
}

func TestExplainPortInUseIsNotFragmentation(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4;ports:[80-80]")
	r.run("other", "a1", taskOf("t", "ports:[80-80]"))
	r.want("f", ask("r", 1, "cpus:1;ports:[80-80]"))
	r.says(allocator.ReasonCapacity, "ports")
}

func TestExplainARequestThatIsTooLarge(t *testing.T) {
	for _, request := range []allocator.Request{ask("r", 1, "cpus:5"), ask("r", 3, "cpus:3", "gang=g"), ask("r", 1, "fpga:1")} {
		r := newRig(t, allocator.Config{})
		r.agents(2, "cpus:4")
		r.want("f", request)
		r.says(allocator.ReasonTooLarge, "even if nothing else ran")
	}
}

func TestExplainWhichAncestorsLimit(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8")
	r.roles(limited("f", "cpus:2"), limited("f/ml", "cpus:4"))
	r.run("f/web", "a1", taskOf("t", "cpus:2"))
	r.want("f/ml", ask("r", 1, "cpus:1"))
	explanation, err := r.Explain(allocator.Subject{Role: "f"})
	r.ok(err)
	reason := explanation.Reasons[0]
	assert.Equal(t, allocator.ReasonLimit, reason.Kind)
	assert.Equal(t, allocator.Subject{Role: "f/ml", Framework: "f/ml", Request: "r"}, reason.Subject)
	assert.EqualValues(t, "f", reason.By.Role)
}

func TestExplainWhoseHold(t *testing.T) {
	for _, join := range []func(*rig){func(r *rig) { r.whole("f") }, func(r *rig) { r.want("f", ask("r", 1, "cpus:1")) }} {
		r := heldAgent(t, allocator.Config{}, 100)
		join(r)
		reason := r.says(allocator.ReasonHold, `request "big"`)
		assert.Equal(t, allocator.Subject{Role: "big", Framework: "big", Request: "big"}, reason.By)
		assert.Equal(t, second(100), reason.Until)
	}
}

func TestExplainNeighbors(t *testing.T) {
	r := twoRacks(t)
	r.want("f", withRules(ask("r", 6, "cpus:1"), placement.Neighbor{Rule: placement.Distinct}))
	r.fill()
	assert.Equal(t, 5, r.says(allocator.ReasonNeighbor, "distinct").Agents)

	r = twoRacks(t)
	r.want("f", withRules(ask("r", 4, "cpus:2", "gang=g"), placement.Neighbor{Rule: placement.Same, Attribute: "rack"}))
	r.says(allocator.ReasonNeighbor, "4 tasks", "rack")
}

func TestExplainAGangWhoseMembersFitOnlyApart(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agents(2, "cpus:4")
	r.run("other", "a1", taskOf("t", "cpus:2"))
	r.want("f", ask("x", 1, "cpus:3", "gang=g"), ask("y", 1, "cpus:3", "gang=g"))
	r.says(allocator.ReasonFragmentation, "gang of 2 tasks")
}

func TestExplainHooks(t *testing.T) {
	for _, hook := range []allocator.Hook{
		{Name: "policy", Filter: filterBy(func(allocator.Candidate) bool { return false })},
		{Name: "policy", Quota: limitBy(func(roles.Path) resources.Limits { return resources.MustParseLimits("cpus:0") })},
		{Name: "policy", Permit: permitBy(func(allocator.Binding) allocator.Verdict { return allocator.Await(time.Minute) })},
	} {
		r := newRig(t, hooked(hook))
		r.agent("a1", "cpus:4")
		r.want("f", ask("r", 1, "cpus:1"))
		r.fill()
		assert.Equal(t, "policy", r.says(allocator.ReasonHook, `hook "policy"`).Name)
	}
}

func TestExplainAnIdleOrRecoveringCluster(t *testing.T) {
	r := newRig(t, recoveringFrom(2))
	r.want("f")
	r.agents(1, "cpus:0.001")
	assert.Equal(t, second(600), r.says(allocator.ReasonRecovering, "1 of the 2").Until)
	r.agents(1, "cpus:0.001")
	r.says(allocator.ReasonNoDemand, "nothing")
	r.ok(r.UpdateFramework(frameworkIn("f")))
	r.says(allocator.ReasonMinimum, "2 agents", "minimum")
}

func TestExplainARejectedAccept(t *testing.T) {
	r, _ := pipelined(t, map[string]string{"P1 permit": "refuse"})
	r.bind()
	assert.Equal(t, second(5), r.says(allocator.ReasonBackoff, "rejected").Until)
}

func TestExplainWhyReclaimIsNotActing(t *testing.T) {
	for name, c := range map[string]struct {
		reclaim allocator.ReclaimConfig
		roles   []roles.Config
		kind    allocator.ReasonKind
		phrase  string
	}{
		"off":       {kind: allocator.ReasonReclaimOff, phrase: "reclaim is off"},
		"delayed":   {allocator.ReclaimConfig{Delay: time.Minute}, nil, allocator.ReasonReclaimDelayed, "00:01:10"},
		"no right":  {allocator.ReclaimConfig{NoFairShare: true}, nil, allocator.ReasonNoVictims, "no right"},
		"covered":   {allocator.ReclaimConfig{}, []roles.Config{guaranteed("guest", "cpus:4")}, allocator.ReasonNoVictims, "covered"},
		"too young": {allocator.ReclaimConfig{MinRuntime: time.Hour}, nil, allocator.ReasonNoVictims, "minimum time"},
		"capped":    {allocator.ReclaimConfig{MaxUnderNotice: resources.MustParseLimits("cpus:0")}, nil, allocator.ReasonNoVictims, "cap"},
	} {
		t.Run(name, func(t *testing.T) {
			c.reclaim.Enabled = c.kind != allocator.ReasonReclaimOff
			r := lentCluster(t, allocator.Config{Reclaim: c.reclaim}, "")
			r.roles(c.roles...)
			r.want("f", ask("r", 1, "cpus:1"))
			r.round().none()
			r.says(c.kind, c.phrase)
		})
	}
}

func TestExplainShowsThePlanThatReclaimCarriesOut(t *testing.T) {
	check := func(reason allocator.Reason) {
		assert.Equal(t, "fair share [t4] [a4]", fmt.Sprint(reason.Cause, " ", reason.Victims, reason.Targets))
	}
	for _, observe := range []bool{true, false} {
		config := reclaiming()
		config.Reclaim.ObserveOnly = observe
		r := lentCluster(t, config, "")
		r.want("f", ask("r", 1, "cpus:1"))
		check(r.says(allocator.ReasonReclaimPlanned, "evict 1 task"))
		if !observe {
			assert.Equal(t, "t4", r.victims())
			check(r.says(allocator.ReasonReclaiming, "under way"))
		}
	}
}

func TestExplainRefusesABadSubject(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.want("f", ask("r", 1, "cpus:1"))
	refuses := func(kind error, names string, about allocator.Subject) {
		t.Helper()
		r.refuses(kind, names, func() error { return errorOf(r.Explain(about)) })
	}
	refuses(allocator.ErrInvalid, "framework", allocator.Subject{Role: "f", Request: "r"})
	refuses(allocator.ErrNotFound, "nope", allocator.Subject{Role: "nope"})
	refuses(allocator.ErrNotFound, "nope", allocator.Subject{Framework: "nope"})
	refuses(allocator.ErrNotFound, "nope", allocator.Subject{Framework: "f", Request: "nope"})
	refuses(allocator.ErrInvalid, "nope", allocator.Subject{Framework: "f", Role: "nope"})
}

func TestExplainAGangThatIsStillStopping(t *testing.T) {
	r, offers := offeredGang(t)
	r.take(offers...)
	r.ok(r.RemoveAgent("a1"))
	r.says(allocator.ReasonBackoff, "1 task of its gang to stop")
}

func TestExplainAClaimThatWaitsOrHasFailed(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:1")
	r.roles(guaranteed("f", "cpus:1"))
	r.run("guest", "a1", taskLasting("t", "cpus:1", 10))
	r.want("f", ask("r", 1, "cpus:1"))
	r.round()
	assert.Empty(t, r.says(allocator.ReasonReclaiming, "wait for 1 task").Victims)
	r.until(85)
	assert.Equal(t, second(90), r.says(allocator.ReasonReclaimDelayed, "last claim failed").Until)
	r.until(90)
	r.says(allocator.ReasonNoVictims, "have not exited")
}

func TestExplainALimitInARoleThatHasReservations(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8;cpus(f):1")
	r.roles(limited("f", "cpus:1"))
	r.want("f", ask("r", 2, "cpus:1"))
	r.fill()
	assert.EqualValues(t, "f", r.says(allocator.ReasonLimit).By.Role)
}

func TestExplainHeadroomInARoleThatHasReservations(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8;cpus(f):1")
	r.roles(guaranteed("owner", "cpus:8"))
	r.want("f", ask("r", 2, "cpus:1"))
	r.fill()
	r.says(allocator.ReasonHeadroom)
}

func TestExplainAGangPastItsLimitInARoleThatHasReservations(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8;cpus(f):1")
	r.roles(limited("f", "cpus:2"))
	r.want("f", ask("r", 3, "cpus:1", "gang=g"))
	r.round().none()
	r.says(allocator.ReasonLimit)
}
