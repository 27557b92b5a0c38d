package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/benchmark/internal/sim"
)

func agentsOf(r *sim.Result) map[string][]string {
	agents := map[string][]string{}
	for _, a := range r.Attempts {
		id := r.Scenario.Jobs[a.Job].ID
		agents[id] = append(agents[id], string(a.Agent))
	}
	return agents
}

const racks = `"agents": [{"id": "p", "resources": "cpus:1", "attributes": "rack:p"}, {"id": "q", "count": 2, "resources": "cpus:1", "attributes": "rack:q"},
	{"id": "r", "resources": "cpus:9", "attributes": "rack:r"}]`

func TestNeighbours(t *testing.T) {
	agents := agentsOf(play(t, `{`+racks+`, "jobs": [
		{"id": "db", "role": "a", "resources": "cpus:2", "duration": 9, "labels": "app:db"},
		{"id": "cache", "role": "a", "resources": "cpus:1", "duration": 9, "submit": 1, "neighbors": [{"rule": "with", "tasks": {"app": "db"}}]},
		{"id": "pair", "role": "a", "resources": "cpus:1", "duration": 9, "submit": 2, "tasks": 2, "gang": true,
		 "neighbors": [{"rule": "same", "attribute": "rack"}, {"rule": "distinct"}]}]}`))
	assert.Equal(t, []string{"r"}, agents["cache"])
	assert.ElementsMatch(t, []string{"q-1", "q-2"}, agents["pair"])
}

func TestPacking(t *testing.T) {
	for packing, want := range map[string]string{"best fit": "p", "spread": "r"} {
		r := play(t, `{`+racks+`, "jobs": [{"id": "j", "role": "a", "resources": "cpus:1", "duration": 9}], "settings": {"packing": "`+packing+`"}}`)
		assert.Equal(t, []string{want}, agentsOf(r)["j"])
	}
}

func TestATaskDoesNotSpanDevices(t *testing.T) {
	forBothOffers(t, `{"agents": [{"id": "n", "resources": "gpus:2", "devices": ["gpus"]}], "jobs": [
		{"id": "part", "role": "a", "resources": "gpus:0.6", "tasks": 3, "duration": 10},
		{"id": "crumb", "role": "a", "resources": "gpus:0.4", "duration": 10},
		{"id": "both", "role": "a", "resources": "gpus:2", "duration": 10, "submit": 11},
		{"id": "odd", "role": "a", "resources": "gpus:1.5", "duration": 10}]}`,
		func(t *testing.T, r *sim.Result) {
			assert.Equal(t, []string{"both 20-30 finished, kept 10", "crumb 0-10 finished, kept 10",
				"part 0-10 finished, kept 10", "part 0-10 finished, kept 10", "part 10-20 finished, kept 10"}, story(r))
			assert.Len(t, r.Attempts[4].Devices, 2)
		})
}

func TestPreferredAgents(t *testing.T) {
	r := play(t, `{`+racks+`, "jobs": [{"id": "j", "role": "a", "resources": "cpus:1", "duration": 9, "prefer": [{"rack": "z"}, {"rack": "r"}]}]}`)
	assert.Equal(t, []string{"r"}, agentsOf(r)["j"])
}

func TestAPreferredRuleBindsOnlyForItsWait(t *testing.T) {
	r := play(t, `{`+racks+`, "jobs": [{"id": "j", "role": "a", "resources": "cpus:1", "duration": 9, "tasks": 10, "gang": true,
		"neighbors": [{"rule": "same", "attribute": "rack", "prefer": true, "wait": 300}]}]}`)
	assert.Equal(t, 300.0, r.Fates[0].Start.Seconds())
}
