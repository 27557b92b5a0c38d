package sim_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Each NAME.json in testdata is held to NAME.expect.json. The expectations are
// model-labelled, and follow from the allocator's rules whatever its tie-breaks.
func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("testdata/*.expect.json")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		name := strings.TrimSuffix(file, ".expect.json")
		t.Run(filepath.Base(name), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			var expected struct {
				About  string
				Expect []check
			}
			require.NoError(t, json.Unmarshal(text, &expected))
			require.NotEmpty(t, expected.Expect)
			sc, err := scenario.Options{}.Open(name + ".json")
			require.NoError(t, err)
			result := simulate(t, sc, sc.Settings)
			for i, c := range expected.Expect {
				for _, got := range c.measure(t, result) {
					low, high := c.Is[0], c.Is[len(c.Is)-1]
					assert.True(t, !math.IsNaN(got) && (low == nil || got >= *low) && (high == nil || got <= *high),
						"expect[%d], %s, got %v. %s", i, c.Measure, got, expected.About)
				}
			}
		})
	}
}

// A check picks attempts, measures them, and gives a number or its bounds.
type check struct {
	Measure, Resource string
	Job               list[string]
	Role              list[roles.Path]
	Agent             list[resources.AgentID]
	Outcome           list[sim.Outcome]
	At                list[float64]
	Is                list[*float64]
}

// A list may be written as its only item.
type list[T comparable] []T

func (l *list[T]) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		text = []byte("[" + string(text) + "]")
	}
	return json.Unmarshal(text, (*[]T)(l))
}

func (l list[T]) admits(item T) bool { return l == nil || slices.Contains(l, item) }

func (c check) measure(t *testing.T, r *sim.Result) []float64 {
	var starts, ends []float64
	running, agents, evictions, wasted := make([]float64, len(c.At)), map[resources.AgentID]bool{}, 0.0, 0.0
	for _, a := range r.Attempts {
		job := r.Scenario.Jobs[a.Job]
		inRole := c.Role == nil || slices.ContainsFunc(c.Role, func(p roles.Path) bool { return p.Contains(job.Path) })
		if !inRole || !c.Job.admits(job.ID) || !c.Agent.admits(a.Agent) || !c.Outcome.admits(a.Outcome) {
			continue
		}
		starts, ends, agents[a.Agent] = append(starts, a.Start.Seconds()), append(ends, a.End.Seconds()), true
		wasted += job.Shape(a.Task).Scalars.Get(c.Resource).Float64() * (a.End - a.Start - a.Kept).Seconds()
		if a.Outcome == sim.Saved || a.Outcome == sim.Killed {
			evictions++
		}
		for i, at := range c.At {
			if a.Start.Seconds() <= at && at < a.End.Seconds() {
				running[i]++
			}
		}
	}
	attempts := float64(len(starts))
	if attempts == 0 {
		starts, ends = []float64{math.NaN()}, []float64{math.NaN()}
	}
	values := map[string][]float64{
		"running": running, "attempts": {attempts}, "evictions": {evictions}, "agents": {float64(len(agents))}, "wasted": {wasted},
		"first_start": {slices.Min(starts)}, "last_start": {slices.Max(starts)},
		"first_end": {slices.Min(ends)}, "last_end": {slices.Max(ends)},
	}[c.Measure]
	require.NotEmpty(t, values, "measure %q", c.Measure)
	return values
}
