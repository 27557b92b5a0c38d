package sim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
)

func read(t require.TestingT, text string) *scenario.Scenario {
	sc, err := scenario.Options{}.Read(strings.NewReader(text), "test.json")
	require.NoError(t, err)
	return sc
}

func play(t *testing.T, text string) *sim.Result {
	sc := read(t, text)
	return simulate(t, sc, sc.Settings)
}

// story lists the attempts in sorted order.
func story(r *sim.Result) (lines []string) {
	for _, a := range r.Attempts {
		lines = append(lines, fmt.Sprintf("%s %g-%g %s, kept %g", r.Scenario.Jobs[a.Job].ID, a.Start.Seconds(), a.End.Seconds(), a.Outcome, a.Kept.Seconds()))
	}
	slices.Sort(lines)
	return lines
}

// lent is one agent whose owner comes at 100 for 50 s, and finds a guest on it.
func lent(guestKeys, settings string) string {
	return `{"agents": [{"id": "n", "resources": "cpus:1"}], "roles": [{"role": "a", "guarantee": "cpus:1"}],
		"jobs": [{"id": "guest", "role": "b", "resources": "cpus:1", "duration": 300` + guestKeys + `},
		         {"id": "owner", "role": "a", "resources": "cpus:1", "duration": 50, "submit": 100}],
		"settings": {` + settings + `}}`
}

func ExampleRun() {
	sc, err := scenario.Options{}.Read(strings.NewReader(lent(`, "save_seconds": 10, "restore_seconds": 5`, ``)), "lent.json")
	if err != nil {
		panic(err)
	}
	result, err := sim.Run(sc, sc.Settings, nil)
	if err != nil {
		panic(err)
	}
	fmt.Println(strings.Join(story(result), "\n"))
	// Output:
	// guest 0-110 saved, kept 100
	// guest 160-365 finished, kept 200
	// owner 110-160 finished, kept 50
}

func TestTakingBackALoan(t *testing.T) {
	for name, c := range map[string]struct {
		guest, settings string
		want            []string
	}{
		"reserve never lends": {``, `"policy": "reserve"`, []string{"owner 100-150 finished, kept 50"}},
		"lend never takes back": {``, `"policy": "lend"`,
			[]string{"guest 0-300 finished, kept 300", "owner 300-350 finished, kept 50"}},
		"kill leaves no time even for an instant save": {`, "save_seconds": 0`, `"policy": "kill"`,
			[]string{"guest 0-100 killed, kept 0", "guest 150-450 finished, kept 300", "owner 100-150 finished, kept 50"}},
		"an instant save needs no grace": {`, "save_seconds": 0`, `"grace": 0`,
			[]string{"guest 0-100 saved, kept 100", "guest 150-350 finished, kept 200", "owner 100-150 finished, kept 50"}},
		"a save may end at the deadline": {`, "save_seconds": 15`, ``,
			[]string{"guest 0-115 saved, kept 100", "guest 165-365 finished, kept 200", "owner 115-165 finished, kept 50"}},
		"a slow saver runs on, and keeps its checkpoint": {`, "save_seconds": 16, "checkpoint_every": 55, "restore_seconds": 3`, ``,
			[]string{"guest 0-115 killed, kept 110", "guest 165-358 finished, kept 190", "owner 115-165 finished, kept 50"}},
		"with nothing saved there is nothing to restore": {`, "restore_seconds": 3`, `"delay": 5`,
			[]string{"guest 0-120 killed, kept 0", "guest 170-470 finished, kept 300", "owner 120-170 finished, kept 50"}},
		"a save may outlast the work that was left": {`, "save_seconds": 250`, `"grace": 250`,
			[]string{"guest 0-350 saved, kept 100", "guest 400-600 finished, kept 200", "owner 350-400 finished, kept 50"}},
		"until stops a save": {`, "save_seconds": 10`, `"until": 105`, []string{"guest 0-105 running, kept 100"}},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, story(play(t, lent(c.guest, c.settings)))) })
	}
}

func TestASaveCompletesThoughItsNoticeIsWithdrawn(t *testing.T) {
	text := strings.Replace(lent(`, "save_seconds": 10`, ``), `"settings"`, `"events": [{"at": 105, "cancel": "owner"}], "settings"`, 1)
	result := play(t, text)
	assert.Equal(t, []string{"guest 0-110 saved, kept 100", "guest 110-310 finished, kept 200"}, story(result))
	assert.Equal(t, "It was cancelled at 105 s.", result.Fates[1].Why)
}

func TestKillTakesTheNewestTask(t *testing.T) {
	result := play(t, `{"agents": [{"id": "n", "resources": "cpus:2"}], "roles": [{"role": "a", "guarantee": "cpus:1"}], "jobs": [
		{"id": "old", "role": "b", "resources": "cpus:1", "duration": 900, "checkpoint_every": 1},
		{"id": "new", "role": "b", "resources": "cpus:1", "duration": 900, "submit": 50},
		{"id": "owner", "role": "a", "resources": "cpus:1", "duration": 900, "submit": 100}], "settings": {"policy": "kill", "until": 200}}`)
	assert.Equal(t, []string{"new 50-100 killed, kept 0", "old 0-200 running, kept 200", "owner 100-200 running, kept 100"}, story(result))
}

func TestRemovingAnAgentStopsItsGang(t *testing.T) {
	result := play(t, `{"agents": [{"id": "n", "count": 2, "resources": "cpus:1"}],
		"jobs": [{"id": "gang", "role": "a", "tasks": 2, "gang": true, "resources": "cpus:1", "duration": 100, "checkpoint_every": 20}],
		"events": [{"at": 50, "agent": "n-1", "remove": true}, {"at": 60, "agent": "n-1", "taint": "late:NoExecute"}]}`)
	assert.Equal(t, []string{"gang 0-50 killed, kept 40", "gang 0-50 lost, kept 40"}, story(result))
	assert.NotEmpty(t, result.Fates[0].Why)
	assert.Equal(t, 50*time.Second, result.End)
}

func forBothOffers(t *testing.T, text string, test func(*testing.T, *sim.Result)) {
	for _, offers := range []scenario.Offers{scenario.Sized, scenario.Whole} {
		t.Run(string(offers), func(t *testing.T) {
			sc := read(t, text)
			settings := sc.Settings
			settings.Policy, settings.Offers = scenario.Reserve, offers
			test(t, simulate(t, sc, settings))
		})
	}
}

func TestCancelLeavesRunningTasksAndRequeuesNone(t *testing.T) {
	forBothOffers(t, `{"agents": [{"id": "n", "count": 2, "resources": "cpus:1"}], "jobs": [
		{"id": "j", "role": "a", "tasks": 5, "resources": "cpus:1", "duration": 100},
		{"id": "unborn", "role": "a", "submit": 30, "resources": "cpus:1", "duration": 100}],
		"events": [{"at": 10, "cancel": "j"}, {"at": 10, "cancel": "unborn"}, {"at": 20, "agent": "n-1", "remove": true}]}`,
		func(t *testing.T, r *sim.Result) {
			assert.Equal(t, []string{"j 0-100 finished, kept 100", "j 0-20 lost, kept 0"}, story(r))
		})
}

func TestJobsGoByPriorityDeadlineAndAge(t *testing.T) {
	forBothOffers(t, `{"agents": [{"id": "n", "resources": "cpus:0.002"}], "jobs": [
		{"id": "old", "role": "a", "resources": "cpus:0.002", "duration": 1},
		{"id": "young", "role": "a", "resources": "cpus:0.002", "duration": 1},
		{"id": "huge", "role": "a", "resources": "cpus:1", "duration": 1, "priority": 9},
		{"id": "urgent", "role": "a", "resources": "cpus:0.002", "duration": 1, "deadline": 5},
		{"id": "top", "role": "a", "resources": "cpus:0.001", "duration": 1, "priority": 1}]}`,
		func(t *testing.T, r *sim.Result) {
			assert.Equal(t, []string{"old 2-3 finished, kept 1", "top 0-1 finished, kept 1", "urgent 1-2 finished, kept 1", "young 3-4 finished, kept 1"}, story(r))
			assert.NotEmpty(t, r.Fates[2].Why)
			assert.Equal(t, 4*time.Second, r.End)
		})
}

func TestEachJobHasItsOwnTolerations(t *testing.T) {
	forBothOffers(t, `{"agents": [{"id": "n", "resources": "cpus:2", "attributes": "rack:1"}, {"id": "spare", "resources": "cpus:2"}], "jobs": [
		{"id": "hardy", "role": "a", "resources": "cpus:1", "duration": 100, "require": {"rack": "1"}, "tolerations": [{"key": "k"}]},
		{"id": "frail", "role": "a", "resources": "cpus:1", "duration": 100, "require": {"rack": "1"}, "save_seconds": 5}],
		"events": [{"at": 10, "agent": "n", "taint": "k:NoExecute"}, {"at": 200, "agent": "n", "untaint": "k"}]}`,
		func(t *testing.T, r *sim.Result) {
			assert.Equal(t, []string{"frail 0-15 saved, kept 10", "frail 200-290 finished, kept 90", "hardy 0-100 finished, kept 100"}, story(r))
		})
}

func TestAHoldThatLeadsNowhereDoesNotKeepTheRunGoing(t *testing.T) {
	result := play(t, `{"agents": [{"id": "n", "resources": "cpus:4"}], "roles": [{"role": "idle", "guarantee": "cpus:2"}], "jobs": [
		{"id": "large", "role": "a", "resources": "cpus:4", "duration": 10},
		{"id": "small", "role": "a", "resources": "cpus:1", "duration": 10}], "settings": {"policy": "reserve"}}`)
	assert.Equal(t, 10*time.Second, result.End)
	assert.Contains(t, result.Fates[0].Why, "guarantee")
}

func TestWhyAJobNeverStarted(t *testing.T) {
	forBothOffers(t, `{"agents": [{"id": "n", "resources": "cpus:4"}], "roles": [{"role": "capped", "limit": "cpus:1"}], "jobs": [
		{"id": "first", "role": "a", "resources": "cpus:4", "duration": 100},
		{"id": "next", "role": "a", "resources": "cpus:4", "duration": 100},
		{"id": "huge", "role": "a", "resources": "cpus:5", "duration": 1},
		{"id": "twin", "role": "a", "resources": "cpus:5", "duration": 2},
		{"id": "picky", "role": "a", "resources": "cpus:2", "duration": 1, "require": {"zone": "z"}},
		{"id": "greedy", "role": "capped", "resources": "cpus:2", "duration": 1},
		{"id": "late", "role": "a", "resources": "cpus:1", "duration": 1, "submit": 60}], "settings": {"until": 50}}`,
		func(t *testing.T, r *sim.Result) {
			assert.Empty(t, r.Fates[0].Why)
			for i, want := range []string{"stopped at 50 s", "cpus:5", "cpus:5", "zone", `limit of role "capped"`, "before it was submitted"} {
				assert.Contains(t, r.Fates[i+1].Why, want)
			}
			assert.NotContains(t, r.Fates[3].Why, "huge", "a shared explanation names the other job")
		})
}

func TestAJobThatNoRequestMayMakeIsBadInput(t *testing.T) {
	for _, keys := range []string{
		`"resources": "cpus(other):1"}]`,
		`"resources": "cpus(other):1"}], "settings": {"policy": "reserve", "offers": "whole"}`,
		`"resources": "cpus:9e12", "tasks": 100000, "gang": true}]`,
	} {
		sc := read(t, `{"agents": [{"id": "n", "resources": "cpus:1"}], "jobs": [{"id": "j", "role": "a", "duration": 1, `+keys+`}`)
		_, err := sim.Run(sc, sc.Settings, nil)
		assert.ErrorContains(t, err, `job "j": the allocator refuses it`)
		assert.NotErrorIs(t, err, sim.ErrAllocator)
	}
}

func TestRefusals(t *testing.T) {
	sc := read(t, `{"agents": [{"id": "n", "resources": "cpus:1"}], "jobs": [{"id": "j", "role": "a", "tasks": 9, "resources": "cpus:1", "duration": 2e9}]}`)
	_, err := sim.Run(sc, sc.Settings, nil)
	assert.ErrorIs(t, err, input.ErrLimit)

	sc = read(t, lent(``, `"offers": "whole"`))
	_, err = sim.Run(sc, sc.Settings, nil)
	assert.ErrorContains(t, err, "only under the reserve policy")

	sc = read(t, lent(`, "gang": true`, `"offers": "whole", "policy": "reserve"`))
	_, err = sim.Run(sc, sc.Settings, nil)
	assert.ErrorContains(t, err, `job "guest" is a gang`)
}
