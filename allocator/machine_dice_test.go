package allocator

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// A history is all that rapid chooses: a seed for the settings, and one for each
// move. A move finds its arguments in the state that it meets, so any move can be
// left out, which is how a failure shrinks.
type history struct {
	world uint64
	// opening sets up a cluster.
	opening, moves []uint64
	// always are features that a test adds to those that the seed picks.
	always feature
}

// checkHistories plays seeded histories. To hunt further, pass -rapid.seed,
// -rapid.checks or -rapid.steps.
func checkHistories(t *testing.T, checks, steps int, play func(require.TestingT, history)) {
	for name, value := range map[string]int{"seed": 1, "checks": checks, "steps": steps} {
		if f := flag.Lookup("rapid." + name); f.Value.String() == f.DefValue && os.Getenv("RAPID_"+strings.ToUpper(name)) == "" {
			require.NoError(t, f.Value.Set(strconv.Itoa(value)))
			defer func() { require.NoError(t, f.Value.Set(f.DefValue)) }()
		}
	}
	// One number would repeat too often, since rapid favours small ones.
	seeds := rapid.Map(rapid.SliceOfN(rapid.Uint64(), 3, 3), func(parts []uint64) uint64 { return hashOf(parts) })
	rapid.Check(t, func(t *rapid.T) {
		h := history{world: seeds.Draw(t, "world"), opening: rapid.SliceOfN(seeds, 8, 24).Draw(t, "opening")}
		t.Repeat(map[string]func(*rapid.T){"move": func(t *rapid.T) { h.moves = append(h.moves, seeds.Draw(t, "move")) }})
		play(t, h)
	})
}

func hashOf(parts ...any) uint64 {
	h := fnv.New64a()
	fmt.Fprintln(h, parts...)
	return rand.NewPCG(h.Sum64(), 0).Uint64()
}

// dice turn one seed into many choices.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 1))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// between includes both ends.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d dice) seconds(choices ...time.Duration) time.Duration {
	return oneOf(d, choices...) * time.Second
}

// oneOf returns the zero value if there is no choice.
func oneOf[T any](d dice, choices ...T) (choice T) {
	if n := d.Uint64(); len(choices) > 0 {
		choice = choices[n%uint64(len(choices))]
	}
	return choice
}

// someOf keeps each choice with a chance of one in n.
func someOf[T any](d dice, n int, choices ...T) (kept []T) {
	for _, choice := range choices {
		if d.oneIn(n) {
			kept = append(kept, choice)
		}
	}
	return kept
}
