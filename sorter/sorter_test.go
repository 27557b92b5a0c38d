package sorter_test

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/resources"
	"github.com/tender/tender/sorter"
)

var q = resources.MustParseQuantities

// client reads "role:name".
func client(text string) sorter.Client {
	role, name, _ := strings.Cut(text, ":")
	return sorter.Client{Role: resources.Role(role), Name: name}
}

func build(t testing.TB, c sorter.Config, total string, clients ...string) *sorter.Sorter {
	s, err := sorter.New(c)
	require.NoError(t, err)
	require.NoError(t, s.SetTotal(q(total)))
	for _, text := range clients {
		require.NoError(t, s.Add(client(text)))
	}
	return s
}

func names(clients iter.Seq[sorter.Client]) (all []string) {
	for c := range clients {
		all = append(all, c.Name)
	}
	return all
}

func first(s *sorter.Sorter) sorter.Client {
	for c := range s.Ascending() {
		return c
	}
	return sorter.Client{}
}

func manyNames(prefix string, n int) resources.Quantities {
	var items []string
	for i := range n {
		items = append(items, fmt.Sprintf("%s%d:1", prefix, i))
	}
	return q(strings.Join(items, ";"))
}

func TestTiesGoByGrantsThenName(t *testing.T) {
	s := build(t, sorter.Config{}, "cpus:10", "r:c", "r:b", "r:a")
	require.NoError(t, s.Grant(client("r:a"), q("cpus:1")))
	require.NoError(t, s.Release(client("r:a"), q("cpus:1")))
	assert.Equal(t, []string{"b", "c", "a"}, names(s.Ascending()))
}

func TestOwnClientsTakeOverTheRolesGrants(t *testing.T) {
	s := build(t, sorter.Config{}, "cpus:10", "r:own", "r/x:gone")
	require.NoError(t, s.Grant(client("r/x:gone"), q("")))
	require.NoError(t, s.Remove(client("r/x:gone")))
	require.NoError(t, s.Add(client("r/y:child")))
	assert.Equal(t, []string{"child", "own"}, names(s.Ascending()))
}

func TestMistakesChangeNothing(t *testing.T) {
	s := build(t, sorter.Config{}, "cpus:10", "x:a", "y:b")
	a, stranger := client("x:a"), client("x:b")
	require.NoError(t, s.Grant(a, q("cpus:1")))
	_, badConfig := sorter.New(sorter.Config{Exclude: []string{""}})
	for kind, errs := range map[error][]error{
		resources.ErrInvalid: {
			badConfig, s.SetSaturated("\xff"), new(sorter.Policy).UnmarshalText([]byte("fifo")),
			s.Add(a), s.Add(client(":a")), s.Add(client("x//y:a")), s.Add(client("x:")), s.Add(client("x:\xff")),
			s.Remove(stranger), s.SetActive(stranger, true), s.SetDemand(stranger, true),
			s.Grant(stranger, q("cpus:1")), s.Release(stranger, q("")),
			s.SetWeight("", 2), s.SetWeight("x", -1), s.SetWeight("x", math.NaN()), s.SetWeight("x", math.Inf(1)),
		},
		resources.ErrLimit: {
			s.Add(client("x:" + strings.Repeat("n", 1025))), s.Add(client(strings.Repeat("x/", 32) + "x:a")),
			s.SetTotal(q("cpus:9e15")), s.Grant(a, q("cpus:9e15;mem:1")),
			s.Grant(client("y:b"), q("cpus:"+resources.Amount(1<<60).String())),
			s.SetTotal(manyNames("r", 257)), s.Grant(a, manyNames("r", 256)),
		},
		resources.ErrInsufficient: {s.Release(a, q("cpus:1.001")), s.Release(a, q("cpus:1;unheard:1"))},
	} {
		for i, err := range errs {
			assert.ErrorIs(t, err, kind, "case %d", i)
		}
	}
	held, _ := s.Held(a)
	assert.Equal(t, "cpus:1", held.String())
	assert.Equal(t, []string{"b", "a"}, names(s.Ascending()))

	var short *resources.Shortfall
	require.ErrorAs(t, s.Release(a, q("cpus:3;mem:1")), &short)
	assert.Equal(t, "cpus:2;mem:1", short.Missing.String())
}

func TestNamesOutOfUseAreForgotten(t *testing.T) {
	s := build(t, sorter.Config{Exclude: []string{"late"}}, "cpus:10", "r:a", "r:b")
	for _, prefix := range []string{"p", "q", "r"} {
		require.NoError(t, s.Grant(client("r:a"), manyNames(prefix, 255)))
		require.NoError(t, s.Release(client("r:a"), manyNames(prefix, 255)))
	}
	require.NoError(t, s.SetTotal(q("cpus:10;late:1")))
	require.NoError(t, s.Grant(client("r:a"), q("late:1")))
	require.NoError(t, s.Grant(client("r:b"), q("cpus:1")))
	assert.Equal(t, []string{"a", "b"}, names(s.Ascending()))
}

func TestZeroSorterIsEmpty(t *testing.T) {
	assert.Empty(t, names(new(sorter.Sorter).Descending()))
	assert.ErrorIs(t, new(sorter.Sorter).Remove(client("r:a")), resources.ErrInvalid)
	assert.NoError(t, new(sorter.Sorter).SetWeight("r", 2))
	assert.NoError(t, new(sorter.Sorter).SetSaturated("cpus"))
	_, ok := new(sorter.Sorter).Held(client("r:a"))
	assert.False(t, ok)
}

func TestInterleavedWalksKeepTheirOrders(t *testing.T) {
	s := build(t, sorter.Config{}, "cpus:10", "r:a", "r:b", "r:c")
	pull := func(next func() (sorter.Client, bool)) string { c, _ := next(); return c.Name }
	older, stop := iter.Pull(s.Ascending())
	defer stop()
	assert.Equal(t, "a", pull(older))
	require.NoError(t, s.Grant(client("r:b"), q("cpus:1")))
	newer, stop := iter.Pull(s.Ascending())
	defer stop()
	assert.Equal(t, []string{"a", "b", "c", "c", "b"}, []string{pull(newer), pull(older), pull(newer), pull(older), pull(newer)})
}

// Thousands of siblings that arrive out of order are kept in a B-tree, which
// removal changes under the walk.
func TestRemovalWhileWalkingManySiblings(t *testing.T) {
	s := build(t, sorter.Config{}, "cpus:1")
	var want []string
	for i := range 4000 {
		want = append(want, fmt.Sprintf("%04d", i*7%4000))
		require.NoError(t, s.Add(client("r:"+want[i])))
		require.Equal(t, "0000", first(s).Name)
	}
	slices.Sort(want)
	var got []string
	for c := range s.Descending() {
		if got = append(got, c.Name); len(got) > 1000 {
			require.NoError(t, s.Remove(c))
		}
	}
	slices.Reverse(got)
	assert.Equal(t, want, got)
	assert.Equal(t, want[3000:], names(s.Ascending()))
}

func TestRandomFollowsWeightsAtEachLevel(t *testing.T) {
	s := build(t, sorter.Config{Policy: sorter.Random(), Seed: 7}, "cpus:1", "x/p:a", "x/q:b", "y:c", "y:d", "z:off")
	require.NoError(t, s.SetWeight("x", 3))
	require.NoError(t, s.SetWeight("x/q", 4))
	require.NoError(t, s.SetActive(client("z:off"), false))
	const draws = 20000
	wins := map[string]float64{}
	for range draws {
		winner := first(s)
		wins[winner.Name] += 1.0 / draws
		require.NoError(t, s.Grant(winner, q("cpus:1")))
	}
	assert.InDeltaMapValues(t, map[string]float64{"a": 0.75 * 0.2, "b": 0.75 * 0.8, "c": 0.125, "d": 0.125}, wins, 0.012)
}

func TestRandomIsFixedByItsSeed(t *testing.T) {
	orders := func(seed uint64, clients ...string) (all []string) {
		s := build(t, sorter.Config{Policy: sorter.Random(), Seed: seed}, "", clients...)
		for range 20 {
			all = append(all, names(s.Ascending())...)
		}
		return all
	}
	assert.Equal(t, orders(1, "x:a", "x:b", "y:c"), orders(1, "y:c", "x:b", "x:a"))
	assert.NotEqual(t, orders(1, "x:a", "x:b", "y:c"), orders(2, "x:a", "x:b", "y:c"))
}

// The paper's starvation example: one of two siblings holds all the GPUs, and
// the CPUs turn over between the other and an outsider.
func TestOnlyHierarchicalDRFFeedsTheSiblingOfAGlutton(t *testing.T) {
	for policy, want := range map[sorter.Policy]string{sorter.DRF(): "", sorter.HierarchicalDRF(): "cpus:5"} {
		s := build(t, sorter.Config{Policy: policy}, "cpus:10;gpus:10", "n1:outsider", "n2/a:sibling", "n2/b:glutton")
		require.NoError(t, s.Grant(client("n2/b:glutton"), q("gpus:10")))
		require.NoError(t, s.SetActive(client("n2/b:glutton"), false))
		require.NoError(t, s.SetSaturated("gpus"))
		var running []sorter.Client
		for range 50 {
			if len(running) == 10 {
				require.NoError(t, s.Release(running[0], q("cpus:1")))
				running = running[1:]
			}
			running = append(running, first(s))
			require.NoError(t, s.Grant(running[len(running)-1], q("cpus:1")))
		}
		held, _ := s.Held(client("n2/a:sibling"))
		assert.Equal(t, want, held.String(), policy)
	}
}

func TestPolicyText(t *testing.T) {
	for _, policy := range []sorter.Policy{sorter.DRF(), sorter.HierarchicalDRF(), sorter.Random()} {
		text, err := policy.MarshalText()
		require.NoError(t, err)
		var read sorter.Policy
		require.NoError(t, read.UnmarshalText(text))
		assert.Equal(t, policy, read)
	}
}

func BenchmarkGrantToFirstOf10000(b *testing.B) {
	s := build(b, sorter.Config{}, "cpus:1e6;mem:1e9")
	for i := range 10000 {
		require.NoError(b, s.Add(client(fmt.Sprintf("r%d:c%d", i%100, i))))
	}
	task := q("cpus:1;mem:512")
	b.ReportAllocs()
	for b.Loop() {
		check(s.Grant(first(s), task))
	}
}
