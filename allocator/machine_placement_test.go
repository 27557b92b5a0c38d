package allocator

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/placement"
)

// These are in no history but those that ask for them.
const (
	withElastic feature = 1 << (58 + iota)
	// withTopology brings preferences, even spreading, and rules over whole gangs.
	withTopology
	// withLossRules brings the settings that weigh lost work, and guessed durations.
	withLossRules
)

func TestRandomCallsOnElasticGangs(t *testing.T) { playEveryGame(t, withElastic|withGangs) }

func TestRandomCallsOnTopology(t *testing.T) {
	playEveryGame(t, withTopology|withNeighbors|withGangs)
}

func TestRandomCallsOnEverythingAtOnce(t *testing.T) {
	playEveryGame(t, withElastic|withTopology|withLossRules|withDevices|withLife)
}

// playEveryGame checks every property in worlds that have some features.
func playEveryGame(t *testing.T, always feature) {
	for _, game := range []struct {
		name          string
		checks, steps int
		play          func(require.TestingT, history)
	}{
		{"invariants", 40, 100, playAnything},
		{"shortcuts", 60, 100, playForgetfulTwin},
		{"restoring", 25, 100, playRestoredTwin},
		{"nothing left waiting", 40, 100, playNothingLeftWaiting},
		{"evictions end", 60, 30, playUntilEvictionsEnd},
		{"planning", 20, 30, playPlanning},
		{"plans", 40, 30, playPlans},
	} {
		t.Run(game.name, func(t *testing.T) {
			checkHistories(t, game.checks, game.steps, func(t require.TestingT, h history) {
				h.always = always
				game.play(t, h)
			})
		})
	}
}

func (w world) configWithLossRules(c Config) Config {
	if w.has(withLossRules) {
		c.GuessDurations = w.oneIn(2)
	}
	if w.has(withLossRules) && c.Reclaim.Enabled {
		c.Reclaim.StrictOrder, c.Reclaim.LossRatio = w.oneIn(4), oneOf(w.dice, 0, 0.5, 1, 4)
	}
	return c
}

func (w world) requestWithPlacement(spec Request) Request {
	if w.has(withElastic) && spec.Count > 0 && w.oneIn(2) {
		spec.Min = w.between(1, min(spec.Count, 3))
	}
	if !w.has(withTopology) {
		return spec
	}
	for range oneOf(w.dice, 0, 0, 1, 2) {
		spec.Prefer = append(spec.Prefer, w.constraint())
	}
	for i := range spec.Neighbors {
		n := &spec.Neighbors[i]
		if n.Rule == placement.Distinct && w.oneIn(2) {
			n.Rule = placement.Even
		}
		if n.Gang, n.Prefer = w.oneIn(3), w.oneIn(2); n.Prefer {
			n.Wait = oneOf(w.dice, 0, w.period(3, 20), Forever)
		}
	}
	return spec
}
