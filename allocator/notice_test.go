package allocator_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// underNotice returns a lent cluster at 10 s, when t4 has notice to leave by 25 s.
func underNotice(t *testing.T) (*rig, *allocator.Notice) {
	r := lentCluster(t, reclaiming(), "cpus:1")
	r.want("owner", ask("r", 1, "cpus:1"))
	return r, r.round().is("notice t4 by 25s: guarantee").notice()
}

func substitution(n *allocator.Notice, tasks ...allocator.TaskID) allocator.Substitution {
	return allocator.Substitution{Framework: n.Framework, Notice: n.ID, Revision: n.Revision, Tasks: tasks}
}

// keepsNothing checks that no claim is left, and that a bystander can have all that is free.
func (r *rig) keepsNothing() {
	r.t.Helper()
	assert.Zero(r.t, r.Stats().Claims+r.Stats().Notices)
	r.whole("bystander")
	r.round()
	assert.Equal(r.t, r.Stats().Total.String(), r.Stats().OfferedOrUsed.String())
}

func TestNegotiableNoticeNamesAmountsAndAFallback(t *testing.T) {
	r, n := underNotice(t)
	assert.True(t, n.Negotiable)
	assert.Equal(t, 1, n.Revision)
	assert.Equal(t, "cpus:1", n.Amounts.String())
	assert.Equal(t, []allocator.Victim{{Task: "t4", Agent: "a4", Deadline: second(25)}}, n.Victims)
	assert.Equal(t, allocator.TaskUnderNotice, r.task("t4").State)
	assert.Equal(t, n, r.outstanding("guest").notice())
}

func TestFreedSpaceIsKeptForTheClaimant(t *testing.T) {
	r, _ := underNotice(t)
	r.whole("bystander")
	r.release("t4")
	r.refuses(allocator.ErrNotFound, "t4", func() error { return r.Release("t4") })
	r.fill().is("offer owner a4 cpus:1")
	r.expect(100)
	assert.EqualValues(t, 1, r.Stats().TasksEvicted)
}

func TestNoticeIsWithdrawnWhen(t *testing.T) {
	for name, change := range map[string]func(*rig){
		"another task finishes":       func(r *rig) { r.release("t1") },
		"an agent arrives":            func(r *rig) { r.agents(1, "cpus:1") },
		"the request is removed":      func(r *rig) { r.ok(r.RemoveRequests("owner", "r")) },
		"its count is lowered":        func(r *rig) { r.want("owner", ask("r", 0, "cpus:1")) },
		"the claimant leaves":         func(r *rig) { r.ok(r.RemoveFramework("owner")) },
		"the claimant is deactivated": func(r *rig) { r.ok(r.DeactivateFramework("owner")) },
		"the victim becomes covered":  func(r *rig) { r.roles(guaranteed("guest", "cpus:4")) },
		"the claimant gets a limit":   func(r *rig) { r.roles(limited("owner", "cpus:0")) },
	} {
		t.Run(name, func(t *testing.T) {
			r, n := underNotice(t)
			change(r)
			assert.Equal(t, n.ID, soleEvent[*allocator.Withdrawal](r.fill()).Notice)
			r.expect(100)
			assert.Equal(t, allocator.TaskRunning, r.task("t4").State)
			r.refuses(allocator.ErrStale, n.ID.String(), func() error { return r.Substitute(substitution(n, "t2")) })
			r.release("t4")
			r.keepsNothing()
		})
	}
}

func TestLateRoundKillsOnlyWhatIsStillNeeded(t *testing.T) {
	r, _ := underNotice(t)
	r.ok(r.Advance(second(500)))
	r.release("t1")
	assert.ElementsMatch(t, []string{"offer owner a1 cpus:1", "withdraw guest"}, r.round().lines())

	r, _ = underNotice(t)
	r.at(500).is("kill t4: guarantee")
}

func TestNothingExtendsADeadline(t *testing.T) {
	r, _ := underNotice(t)
	r.expect(20)
	r.ok(r.DeactivateFramework("guest"))
	r.ok(r.UpdateTask(allocator.TaskUpdate{ID: "t4", Save: forSeconds(14)}))
	r.want("owner", ask("r", 1, "cpus:1", "deadline=2031-01-01T00:00:00Z"))
	r.roles(guaranteed("owner", "cpus:2"))
	r.expect(25, "25s kill t4: guarantee")
	r.outstanding("guest").is("kill t4: guarantee")
	assert.Equal(t, allocator.TaskKilled, r.task("t4").State)
}

func TestTaskAddedLaterGetsAFullGrace(t *testing.T) {
	r := lentCluster(t, reclaiming(), "cpus:2")
	r.want("owner", ask("r", 1, "cpus:1", "gang=g"))
	first := r.round().notice()
	r.expect(20)
	r.want("owner", ask("r", 2, "cpus:1", "gang=g"))
	r.round()
	deadlines := map[allocator.TaskID]time.Time{}
	for _, n := range eventsOf[*allocator.Notice](r.outstanding("guest")) {
		for _, v := range n.Victims {
			deadlines[v.Task] = v.Deadline
		}
	}
	assert.Equal(t, second(35), deadlines["t3"])
	assert.False(t, deadlines["t4"].Before(first.Deadline))
}

func TestRevisionDropsAVictimThatIsNoLongerNeeded(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:3")
	r.roles(guaranteed("owner", "cpus:2"))
	r.run("guest", "a1", taskOf("old", "cpus:1"))
	r.expect(10)
	r.run("guest", "a1", taskOf("t1", "cpus:1"), taskOf("t2", "cpus:1"))
	r.want("owner", ask("r", 1, "cpus:2"))
	first := r.at(11).is("notice t1,t2 by 26s: guarantee").notice()
	r.release("old")
	next := r.at(20).notice()
	assert.Equal(t, first.ID, next.ID)
	assert.Equal(t, 2, next.Revision)
	assert.Len(t, next.Victims, 1)
	assert.Equal(t, first.Deadline, next.Deadline)
	r.refuses(allocator.ErrStale, "revision", func() error { return r.Substitute(substitution(first, "t1")) })
}

func TestSubstitutesMustMakeTheClaimantFit(t *testing.T) {
	r := newRig(t, reclaiming())
	on := func(agent resources.AgentID, i int) allocator.TaskID {
		return allocator.TaskID(fmt.Sprint(agent, "-", i))
	}
	for _, id := range r.agents(4, "cpus:4") {
		for i := range 4 {
			r.run("guest", id, taskOf(on(id, i), "cpus:1"))
		}
	}
	r.roles(guaranteed("owner", "cpus:4"))
	r.want("owner", ask("r", 1, "cpus:4"))
	n := r.round().notice()
	other := resources.AgentID("a2")
	require.NotEqual(t, other, n.Victims[0].Agent)

	r.expect(5)
	r.refuses(allocator.ErrInsufficient, n.ID.String(), func() error {
		return r.Substitute(substitution(n, on("a1", 0), on("a2", 0), on("a3", 0), on("a4", 0)))
	})
	substitutes := r.agentInfo(other).Tasks
	revised := r.after(r.Substitute(substitution(n, substitutes...))).is("notice a2-0,a2-1,a2-2,a2-3 by 15s: guarantee").notice()
	assert.Equal(t, n.ID, revised.ID)
	assert.Equal(t, allocator.TaskRunning, r.task(n.Victims[0].Task).State)
	assert.Len(t, eventsOf[*allocator.Kill](r.at(15)), 4)
	r.release(substitutes...)
	r.round().is("offer owner a2 cpus:4")
}

func TestSubstitutesThatAreNotNeededAreSpared(t *testing.T) {
	r, n := underNotice(t)
	assert.Len(t, r.after(r.Substitute(substitution(n, "t1", "t2", "t1"))).notice().Victims, 1)
}

func TestSubstituteBringsItsGroup(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agents(3, "cpus:1")
	r.runGroup("g", "guest", "a1", taskOf("g1", "cpus:1"))
	r.runGroup("g", "guest", "a2", taskOf("g2", "cpus:1"))
	r.run("guest", "a3", taskOf("lone", "cpus:1"))
	r.want("owner", ask("r", 1, "cpus:1"))
	n := r.at(1).is("notice lone by 16s: fair share").notice()
	r.after(r.Substitute(substitution(n, "g1"))).is("notice g1,g2 by 16s: fair share")
	r.expect(16, "16s kill g1: fair share", "16s kill g2: fair share")
}

func TestBadSubstitutionLeavesTheNoticeStanding(t *testing.T) {
	r, n := underNotice(t)
	r.agents(1, "cpus:1")
	r.run("other", "a5", taskOf("foreign", "cpus:1"))
	r.refuses(allocator.ErrInsufficient, "would not fit", func() error { return r.Substitute(substitution(n)) })
	r.refuses(allocator.ErrNotFound, "nope", func() error { return r.Substitute(substitution(n, "t1", "nope")) })
	r.refuses(allocator.ErrInvalid, "foreign", func() error { return r.Substitute(substitution(n, "foreign")) })
	stranger := substitution(n, "foreign")
	stranger.Framework = "other"
	r.refuses(allocator.ErrInvalid, `"other"`, func() error { return r.Substitute(stranger) })
	r.expect(25, "25s kill t4: guarantee")
	r.refuses(allocator.ErrStale, n.ID.String(), func() error { return r.Substitute(substitution(n, "t1")) })
}

func TestNoClaimTakesWhatAnothersVictimFreed(t *testing.T) {
	r := lentCluster(t, reclaiming(), "")
	r.roles(guaranteed("x", "cpus:1"), guaranteed("y", "cpus:1"))
	r.want("x", ask("x", 1, "cpus:1"))
	first := r.round().is("notice t4 by 25s: guarantee").notice()
	r.want("y", ask("y", 1, "cpus:1"))
	r.at(11).is("notice t3 by 26s: guarantee")
	r.refuses(allocator.ErrInvalid, "t3", func() error { return r.Substitute(substitution(first, "t3")) })
	r.release("t3")
	r.fill().is("offer y a3 cpus:1")
	r.expect(25, "25s kill t4: guarantee")
}

func TestClaimWhoseVictimNeverExitsEndsAndBacksOff(t *testing.T) {
	r, _ := underNotice(t)
	r.expect(89, "25s kill t4: guarantee")
	assert.Zero(t, r.Stats().Claims)
	r.uses("guest", "cpus:4")
	r.expect(90, "90s notice t3 by 105s: guarantee")
	r.release("t4")
	assert.ElementsMatch(t, []string{"offer owner a4 cpus:1", "withdraw guest"}, r.fill().lines())
	r.keepsNothing()
}

func TestClaimantThatDeclinesBacksOff(t *testing.T) {
	r, _ := underNotice(t)
	r.want("guest", ask("again", 1, "cpus:1"))
	r.release("t4")
	r.decline(forSeconds(1), r.round().is("offer owner a4 cpus:1").offer())
	r.fill().is("offer guest a4 cpus:1")
	r.expect(15, "15s notice again1 by 30s: guarantee")
}

func TestClaimantThatLeavesFreesWhatWasKept(t *testing.T) {
	r := lentCluster(t, reclaiming(), "cpus:2")
	r.want("owner", ask("r", 2, "cpus:1", "gang=g"))
	r.round()
	r.release("t4")
	r.ok(r.RemoveFramework("owner"))
	r.round().is("withdraw guest")
	r.keepsNothing()
}

func TestAgentLostMidNoticeMovesTheClaim(t *testing.T) {
	r, _ := underNotice(t)
	r.expect(20)
	assert.Contains(t, r.after(r.RemoveAgent("a4")).lines(), "lost t4")
	r.expect(35, "20s notice t3 by 35s: guarantee", "35s kill t3: guarantee")
	r.release("t3")
	r.fill().is("offer owner a3 cpus:1")
	r.keepsNothing()
}

func TestVictimsFrameworkLeavingServesTheClaim(t *testing.T) {
	r, _ := underNotice(t)
	r.ok(r.RemoveFramework("guest"))
	assert.Equal(t, []string{"r"}, r.fill().requests())
	r.keepsNothing()
}

func TestVictimThatShrinksEnoughIsSpared(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:4")
	r.roles(guaranteed("owner", "cpus:1"))
	r.run("guest", "a1", taskOf("t", "cpus:4"))
	r.want("owner", ask("r", 1, "cpus:1"))
	r.round().is("notice t by 15s: guarantee")
	r.ok(r.Shrink("t", res("cpus:1")))
	assert.ElementsMatch(t, []string{"offer owner a1 cpus:1", "withdraw guest"}, r.round().lines())
}

func TestTaskThatFinishesUnderNoticeIsNotWantedAgain(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:2")
	r.roles(guaranteed("owner", "cpus:2"))
	r.want("guest", ask("g", 2, "cpus:1"))
	r.fill()
	r.want("owner", ask("r", 1, "cpus:2"))
	r.round()
	r.ok(r.ReleaseAs("g1", allocator.Finished))
	r.release("g2")
	info := r.framework("guest").Requests[0]
	assert.Equal(t, []int{1, 1}, []int{info.Finished, info.Waiting})
}

func TestClaimantThatLetsItsOfferExpireBacksOff(t *testing.T) {
	r, _ := underNotice(t)
	r.want("guest", ask("again", 1, "cpus:1"))
	r.release("t4")
	r.expect(44, "10s offer owner a4 cpus:1", "40s rescind owner: lease expired", "40s offer guest a4 cpus:1")
}

func TestSubstituteSurvivesALaterReview(t *testing.T) {
	r, n := underNotice(t)
	r.after(r.Substitute(substitution(n, "t1"))).is("notice t1 by 25s: guarantee")
	r.roles(guaranteed("owner", "cpus:2"))
	r.want("other", ask("huge", 1, "cpus:9"))
	r.expect(25, "25s kill t1: guarantee")
}

func TestDeadlineIsNotExtendedBy(t *testing.T) {
	for name, change := range map[string]func(*rig) error{
		"an update": func(r *rig) error {
			return r.UpdateAgent(allocator.Agent{ID: "a4", Resources: res("cpus:1"), Attributes: placement.MustParseAttributes("kernel:new")})
		},
		"a report": func(r *rig) error {
			report := r.report("a4")
			report.Agent.Resources = res("cpus:1;disk:1")
			return errorOf(r.SyncAgent(report))
		},
		"a request with a new duration": func(r *rig) error { return r.SetRequests("owner", ask("r", 1, "cpus:1", "duration=1h")) },
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := underNotice(t)
			r.expect(20)
			r.ok(change(r))
			assert.Contains(t, r.until(25), "25s kill t4: guarantee")
		})
	}
}

func TestHalfKilledGroupIsNotSpared(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agents(2, "cpus:1")
	r.roles(guaranteed("owner", "cpus:2"))
	r.want("guest", ask("g", 2, "cpus:1", "gang=g"))
	r.fill()
	r.want("owner", ask("r", 1, "cpus:1"))
	r.round().is("notice g1,g2 by 15s: guarantee")
	r.release("g1")
	r.fill().is("offer owner a1 cpus:1")
	r.expect(15, "15s kill g2: guarantee")
}

func TestNoticeOfAnEndedClaimKillsNothingInALateRound(t *testing.T) {
	r, n := underNotice(t)
	r.ok(r.RemoveRequests("owner", "r"))
	r.refuses(allocator.ErrStale, n.ID.String(), func() error { return r.Substitute(substitution(n, "t1")) })
	r.at(500).is("withdraw guest")
}

func TestNoticeThatANewClaimAdoptsCanStillBeAnswered(t *testing.T) {
	r, _ := underNotice(t)
	r.want("owner", ask("r", 1, "cpus:1", "duration=1h"))
	r.at(20)
	n := r.outstanding("guest").notice()
	assert.True(t, n.Negotiable)
	r.after(r.Substitute(substitution(n, "t1"))).is("notice t1 by 25s: guarantee")
}

func TestSubstitutesCannotRelyOnAYoungerClaimsVictims(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agents(2, "cpus:4")
	r.roles(guaranteed("x", "cpus:2"), guaranteed("y", "cpus:3"))
	r.run("guest", "a1", taskOf("large", "cpus:3"), taskOf("small", "cpus:1"))
	r.expect(100)
	r.run("guest", "a2", taskOf("fresh", "cpus:2"), allocator.Task{ID: "dear", Resources: res("cpus:2"), Priority: 1})
	r.want("x", ask("x", 1, "cpus:2"))
	older := r.round().is("notice fresh by 115s: guarantee").notice()
	r.want("y", ask("y", 1, "cpus:3"))
	r.round().is("notice large by 115s: guarantee")
	r.refuses(allocator.ErrInsufficient, "would not fit", func() error { return r.Substitute(substitution(older, "small")) })
}

func TestOperatorCanReserveSpaceThatAClaimHadKept(t *testing.T) {
	r := lentCluster(t, reclaiming(), "cpus:2")
	r.want("owner", ask("r", 2, "cpus:1", "gang=g"))
	r.round()
	r.release("t4")
	r.ok(r.Apply("a4", operate(allocator.Reserve, "cpus(db dynamic):1")))
	r.until(25)
	assert.Equal(t, allocator.TaskKilled, r.task("t3").State)
	assert.Equal(t, allocator.TaskKilled, r.task("t2").State)
}

func TestLosingAVictimsOtherAgentKillsTheRestOfItsGroup(t *testing.T) {
	for _, lost := range []resources.AgentID{"a1", "a2"} {
		r := newRig(t, reclaiming())
		r.agents(2, "cpus:1")
		r.roles(guaranteed("owner", "cpus:1"))
		r.want("guest", ask("g", 2, "cpus:1", "gang=g"))
		r.fill()
		r.want("owner", ask("r", 1, "cpus:1"))
		r.round()
		kill := soleEvent[*allocator.Kill](r.after(r.RemoveAgent(lost)))
		r.round()
		r.release(kill.Task)
		assert.Equal(t, []string{"r"}, r.fill().requests())
		r.keepsNothing()
	}
}
