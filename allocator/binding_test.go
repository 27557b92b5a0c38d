package allocator_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// A pipeline is three hooks, P1 to P3, that log their calls. A step such as
// "P2 permit" does what its entry in acts says, and otherwise approves.
type pipeline struct {
	acts map[string]string // "refuse", "wait" or "panic"
	log  []string
}

type pipelineHook struct {
	*pipeline
	name string
}

func (h pipelineHook) step(stage string) allocator.Verdict {
	step := h.name + " " + stage
	h.log = append(h.log, step)
	switch h.acts[step] {
	case "refuse":
		return allocator.Deny("no")
	case "wait":
		return allocator.Await(time.Minute)
	case "panic":
		panic("boom")
	}
	return allocator.Allow()
}

func (h pipelineHook) Reserve(allocator.Binding) error {
	if h.step("reserve"); h.acts[h.name+" reserve"] == "refuse" {
		return errors.New("no")
	}
	return nil
}

func (h pipelineHook) Unreserve(allocator.Binding)                 { h.step("unreserve") }
func (h pipelineHook) Permit(allocator.Binding) allocator.Verdict  { return h.step("permit") }
func (h pipelineHook) PreBind(allocator.Binding) allocator.Verdict { return h.step("prebind") }

// pipelined returns a rig with the hooks P1 to P3, and agent a1.
func pipelined(t *testing.T, acts map[string]string) (*rig, *pipeline) {
	p := &pipeline{acts: acts}
	var config allocator.Config
	for _, name := range []string{"P1", "P2", "P3"} {
		h := pipelineHook{p, name}
		config.Hooks = append(config.Hooks, allocator.Hook{Name: name, Reserve: h, Permit: h, PreBind: h})
	}
	r := newRig(t, config)
	r.agent("a1", "cpus:4")
	return r, p
}

// bind has framework "f" accept task r1.
func (r *rig) bind() eventList {
	r.t.Helper()
	r.want("f", ask("r", 1, "cpus:4"))
	return r.take(r.round().offer())
}

func (r *rig) resolve(w *allocator.Wait, allow bool) eventList {
	r.t.Helper()
	return r.after(r.Resolve(allocator.Resolution{Wait: w.ID, Allow: allow, Message: "no"}))
}

// undone checks that every Unreserve ran once, last first, and that the next task fits.
func (p *pipeline) undone(r *rig) {
	r.t.Helper()
	assert.Equal(r.t, []string{"P3 unreserve", "P2 unreserve", "P1 unreserve"}, p.log[slices.Index(p.log, "P3 unreserve"):])
	stats := r.Stats()
	assert.Empty(r.t, stats.OfferedOrUsed.String())
	assert.Zero(r.t, stats.Tasks+stats.Waits)
	p.acts = nil
	if stats.Agents == 0 {
		r.agent("a1", "cpus:4")
	}
	r.want("next", ask("next", 1, "cpus:4"))
	r.take(r.round().is("offer next a1 cpus:4").offer()).is("launch next1")
}

func TestHooksRunOnceAnAcceptInOrder(t *testing.T) {
	r, p := pipelined(t, nil)
	r.bind().is("launch r1")
	r.release("r1")
	assert.Equal(t, []string{
		"P1 reserve", "P2 reserve", "P3 reserve", "P1 permit", "P2 permit", "P3 permit", "P1 prebind", "P2 prebind", "P3 prebind",
	}, p.log)
}

func TestRefusalOrPanicAtAnyStepUndoesTheAccept(t *testing.T) {
	for _, hook := range []string{"P1", "P2", "P3"} {
		for _, stage := range []string{"reserve", "permit", "prebind"} {
			for act, message := range map[string]string{"refuse": "no", "panic": "boom"} {
				t.Run(hook+" "+stage+" "+act, func(t *testing.T) {
					r, p := pipelined(t, map[string]string{hook + " " + stage: act})
					events := r.bind()
					rejected := soleEvent[*allocator.Rejected](events)
					assert.Equal(t, allocator.CauseHookRefused, rejected.Cause)
					assert.Equal(t, hook, rejected.Hook)
					assert.Contains(t, rejected.Message, message)
					assert.Equal(t, act == "panic", slices.Contains(events.lines(), "panic "+hook))
					assert.Equal(t, hook+" "+stage, p.log[len(p.log)-4], "nothing runs after the refusal")
					r.uses("f", "")
					p.undone(r)
				})
			}
		}
	}
}

func TestWaitIsRejectedWhen(t *testing.T) {
	for name, c := range map[string]struct {
		end   func(*rig, *allocator.Wait) error
		cause string
	}{
		"it is denied":         {func(r *rig, w *allocator.Wait) error { return r.Resolve(allocator.Resolution{Wait: w.ID}) }, "hook refused"},
		"it times out":         {func(r *rig, w *allocator.Wait) error { return r.Advance(w.Deadline) }, "hook timed out"},
		"the agent is lost":    {func(r *rig, _ *allocator.Wait) error { return r.RemoveAgent("a1") }, "agent removed"},
		"the framework goes":   {func(r *rig, _ *allocator.Wait) error { return r.RemoveFramework("f") }, "framework removed"},
		"the task is released": {func(r *rig, _ *allocator.Wait) error { return r.Release("r1") }, "task released"},
	} {
		for _, step := range []string{"P2 permit", "P2 prebind"} {
			t.Run(name+" at "+step, func(t *testing.T) {
				r, p := pipelined(t, map[string]string{step: "wait"})
				w := soleEvent[*allocator.Wait](r.bind().is("wait P2"))
				r.after(c.end(r, w)).is("reject r1: " + c.cause)
				r.refuses(allocator.ErrStale, w.ID.String(), func() error { return r.Resolve(allocator.Resolution{Wait: w.ID, Allow: true}) })
				p.undone(r)
			})
		}
	}
}

func TestWaitingTaskOutlivesItsLeaseAndStaysCharged(t *testing.T) {
	r, _ := pipelined(t, map[string]string{"P2 prebind": "wait"})
	w := soleEvent[*allocator.Wait](r.bind())
	assert.Equal(t, &allocator.Wait{ID: w.ID, Framework: "f", Hook: "P2", Tasks: []allocator.TaskID{"r1"}, Deadline: second(60)}, w)
	r.whole("rival")
	r.expect(59)
	r.uses("f", "cpus:4")
	r.outstanding("f").is("wait P2")
	assert.Equal(t, allocator.TaskStarting, r.task("r1").State)
	r.refuses(allocator.ErrInvalid, "r1", func() error { return r.Shrink("r1", res("cpus:1")) })

	r.resolve(w, true).is("launch r1")
	assert.Equal(t, second(59), r.task("r1").Started)
	r.refuses(allocator.ErrStale, w.ID.String(), func() error { return r.Resolve(allocator.Resolution{Wait: w.ID}) })
	r.expect(200)
}

func TestEveryWaitMustBeAllowed(t *testing.T) {
	r, p := pipelined(t, map[string]string{"P1 permit": "wait", "P3 permit": "wait", "P2 prebind": "wait"})
	waits := eventsOf[*allocator.Wait](r.bind().is("wait P1", "wait P3"))
	r.resolve(waits[1], true).none()
	assert.NotContains(t, p.log, "P1 prebind")
	r.resolve(soleEvent[*allocator.Wait](r.resolve(waits[0], true).is("wait P2")), true).is("launch r1")
}

func TestOneDenialEndsTheOtherWaits(t *testing.T) {
	r, p := pipelined(t, map[string]string{"P1 permit": "wait", "P3 permit": "wait"})
	waits := eventsOf[*allocator.Wait](r.bind())
	r.resolve(waits[1], false).is("reject r1: hook refused")
	r.refuses(allocator.ErrStale, "wait", func() error { return r.Resolve(allocator.Resolution{Wait: waits[0].ID, Allow: true}) })
	p.undone(r)
	r.expect(100)
}

func TestTwoWaitsTimingOutRejectOnce(t *testing.T) {
	r, p := pipelined(t, map[string]string{"P1 permit": "wait", "P3 permit": "wait"})
	r.bind()
	r.expect(60, "60s reject r1: hook timed out")
	p.undone(r)
}

func TestPanicInUnreserveDoesNotStopTheRest(t *testing.T) {
	r, p := pipelined(t, map[string]string{"P1 permit": "refuse", "P2 unreserve": "panic"})
	r.bind().is("panic P2", "reject r1: hook refused")
	p.undone(r)
}

func TestRejectedRequestBacksOffLongerEachTime(t *testing.T) {
	r, _ := pipelined(t, map[string]string{"P2 permit": "refuse"})
	r.bind()
	r.expect(5, "5s offer f a1 cpus:4")
	r.take(r.outstanding("f").offer()).is("reject r2: hook refused")
	r.expect(15, "15s offer f a1 cpus:4")
}

func TestLosingOneAgentRejectsTheWholeGang(t *testing.T) {
	r, p := pipelined(t, map[string]string{"P2 permit": "wait"})
	r.agents(1, "cpus:4")
	r.want("f", ask("w", 2, "cpus:4", "gang=g"))
	r.take(r.round().offers()...).is("wait P2")
	r.after(r.RemoveAgent("a2")).is("reject w1: agent removed", "reject w2: agent removed")
	p.undone(r)
}

type permitBy func(allocator.Binding) allocator.Verdict

func (f permitBy) Permit(b allocator.Binding) allocator.Verdict { return f(b) }

func TestRefusingOneMemberRejectsTheWholeGang(t *testing.T) {
	r := newRig(t, hooked(allocator.Hook{Name: "picky", Permit: permitBy(func(b allocator.Binding) allocator.Verdict {
		if slices.ContainsFunc(b.Tasks, func(task allocator.TaskInfo) bool { return task.Agent == "a2" }) {
			return allocator.Deny("not a2")
		}
		return allocator.Allow()
	})}))
	r.agents(2, "cpus:4")
	r.want("f", ask("w", 2, "cpus:4", "gang=g"))
	r.take(r.round().offers()...).is("reject w1: hook refused", "reject w2: hook refused")
	assert.Equal(t, 2, r.framework("f").Requests[0].Waiting)
}

func TestRejectionUndoesTheOperations(t *testing.T) {
	for allow, want := range map[bool]string{true: "cpus:1;cpus(f dynamic):3", false: "cpus:4"} {
		r, _ := pipelined(t, map[string]string{"P2 permit": "wait"})
		r.whole("f")
		call := r.acceptance(r.round().offer())
		call.Operations, call.Tasks[0].Resources = []allocator.Operation{operate(allocator.Reserve, "cpus(f dynamic):3")}, res("cpus(f dynamic):1")
		call.Refuse = allocator.For(0)
		w := soleEvent[*allocator.Wait](r.after(r.Accept(call)))
		r.round().is("offer f a1 cpus:1")
		r.resolve(w, allow)
		assert.Equal(t, want, r.agentInfo("a1").Agent.Resources.String())
	}
}

func TestWaitingAcceptIsRejectedByWhatWouldKeepItsTasksOff(t *testing.T) {
	for cause, change := range map[string]func(*rig) error{
		"drain":         func(r *rig) error { return errorOf(r.Drain([]resources.AgentID{"a1"}, second(20))) },
		"taint":         func(r *rig) error { return r.Taint("a1", placement.Taint{Key: "hot", Effect: placement.NoExecute}) },
		"agent changed": func(r *rig) error { return r.UpdateAgent(allocator.Agent{ID: "a1", Resources: res("cpus:3")}) },
	} {
		r, _ := pipelined(t, map[string]string{"P2 permit": "wait"})
		r.bind()
		r.after(change(r)).is("reject r1: " + cause)
		r.audit()
	}
}

func TestWaitingAcceptOutlastsHarmlessChanges(t *testing.T) {
	r, _ := pipelined(t, map[string]string{"P2 permit": "wait"})
	r.ok(r.UpdateAgent(allocator.Agent{ID: "a1", Resources: res("cpus:5")}))
	r.run("other", "a1", taskOf("old", "cpus:1"))
	w := soleEvent[*allocator.Wait](r.bind())

	grown := allocator.Agent{ID: "a1", Resources: res("cpus:6")}
	r.after(r.UpdateAgent(grown)).none()
	r.after(errorOf(r.SyncAgent(allocator.AgentReport{Agent: grown}))).is("lost old")
	r.after(r.Taint("a1", placement.Taint{Key: "warm", Effect: placement.PreferNoSchedule})).none()

	r.after(r.Resolve(allocator.Resolution{Wait: w.ID, Allow: true})).is("launch r1")
}

func TestRejectedWholeOfferBacksItsFrameworkOff(t *testing.T) {
	r, _ := pipelined(t, map[string]string{"P2 permit": "refuse"})
	r.whole("f")
	r.take(r.round().offer()).is("reject f1: hook refused")
	r.expect(5, "5s offer f a1 cpus:4")
	r.take(r.outstanding("f").offer()).is("reject f2: hook refused")
	r.expect(15, "15s offer f a1 cpus:4")
}

func TestAcceptWithoutTasksAsksNoHook(t *testing.T) {
	r, p := pipelined(t, map[string]string{"P2 permit": "refuse"})
	r.whole("f")
	r.after(r.acceptWith(r.round().offer(), operate(allocator.Reserve, "cpus(f dynamic):4"))).none()
	assert.Empty(t, p.log)
	assert.Equal(t, "cpus:4", r.role("f").Reserved.String())
}
