package resources_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tender/tender/resources"
)

var (
	amount      = rapid.Map(rapid.IntRange(0, 8), func(n int) resources.Amount { return resources.Amount(n) * 250 })
	awkwardWord = rapid.StringOfN(rapid.OneOf(rapid.RuneFrom([]rune("ab ;:,=()<>[]{}\"'`\\*-\n\x00\u00a0\ufffd")), rapid.Rune()), 1, 6, -1)

	// span stays near the ends of the integers, where the mistakes are.
	span = rapid.Custom(func(t *rapid.T) resources.Range {
		base := rapid.SampledFrom([]uint64{0, math.MaxUint64 - 12}).Draw(t, "base")
		begin := rapid.Uint64Range(0, 12).Draw(t, "begin")
		return resources.Range{Begin: base + begin, End: base + min(12, begin+rapid.Uint64Range(0, 5).Draw(t, "width"))}
	})

	// divisibleItem draws from few names and roles, so that items often meet.
	divisibleItem = rapid.Custom(func(t *rapid.T) resources.Item {
		var it resources.Item
		switch name := rapid.SampledFrom([]string{"cpus", "disk", "ports", "tags"}).Draw(t, "name"); name {
		case "ports":
			it = resources.Ranges(name, rapid.SliceOfN(span, 0, 4).Draw(t, "ranges")...)
		case "tags":
			it = resources.Set(name, rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 0, 4).Draw(t, "members")...)
		default:
			it = resources.Scalar(name, amount.Draw(t, "amount"))
		}
		return it.WithReservations(rapid.SampledFrom([][]resources.Reservation{
			nil, {{Role: "a"}}, {{Role: "a", Dynamic: true}}, {{Role: "a"}, {Role: "a/b", Dynamic: true}},
		}).Draw(t, "reservations")...)
	})
)

func drawBundle(t *rapid.T, label string) resources.Resources {
	items := rapid.SliceOfN(divisibleItem, 0, 14).Draw(t, label)
	r, err := resources.New(items...)
	require.NoError(t, err)
	require.Equal(t, modelOf(items...), expand(r))
	return r
}

// model is the slow, obvious form of a bundle: an entry for each scalar, and
// one for each element of ranges or a set.
type model map[atom]resources.Amount

type atom struct{ name, reservations, element string }

func expand(r resources.Resources) model { return modelOf(slices.Collect(r.All())...) }

func modelOf(items ...resources.Item) model {
	m := model{}
	for _, it := range items {
		key := atom{name: it.Name(), reservations: fmt.Sprint(it.Reservations())}
		if it.Amount() > 0 {
			m[key] += it.Amount()
		}
		elements := it.Members()
		for _, r := range it.Ranges() {
			for i := range r.End - r.Begin + 1 {
				elements = append(elements, fmt.Sprint(r.Begin+i))
			}
		}
		for _, key.element = range elements {
			m[key] = resources.Unit
		}
	}
	return m
}

// combine applies f to each of m's entries and its match in o.
func (m model) combine(o model, f func(a, b resources.Amount) resources.Amount) model {
	out := model{}
	for key, a := range m {
		if result := f(a, o[key]); result > 0 {
			out[key] = result
		}
	}
	return out
}

func (m model) without(o model) model {
	return m.combine(o, func(a, b resources.Amount) resources.Amount { return a - b })
}

func (m model) intersect(o model) model {
	return m.combine(o, func(a, b resources.Amount) resources.Amount { return min(a, b) })
}

func TestArithmeticAgreesWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawBundle(t, "a"), drawBundle(t, "b")
		ma, mb := expand(a), expand(b)
		sum, err := a.Add(b)
		require.NoError(t, err)
		require.Equal(t, modelOf(slices.AppendSeq(slices.Collect(a.All()), b.All())...), expand(sum))
		require.Equal(t, ma.without(mb), expand(a.Without(b)))
		require.Equal(t, ma.intersect(mb), expand(a.Intersect(b)))
		require.Equal(t, len(mb.without(ma)) == 0, a.Contains(b))
		require.Equal(t, maps.Equal(ma, mb), a.Equal(b))
		require.True(t, sum.Contains(a) && sum.Contains(b))

		kept := a.Filter(func(it resources.Item) bool { return it.Role() == "a" })
		others := slices.DeleteFunc(slices.Collect(a.All()), func(it resources.Item) bool { return it.Role() == "a" })
		require.Equal(t, ma.without(modelOf(others...)), expand(kept))

		_, err = a.Sub(b)
		require.Equal(t, a.Contains(b), err == nil)
		for _, result := range []resources.Resources{sum, kept, a.Without(b), a.Intersect(b)} {
			require.Equal(t, parse(result.String()), result, "not canonical")
		}
		require.Equal(t, ma, expand(a), "an operand changed")
		require.Equal(t, mb, expand(b), "an operand changed")
	})
}

func TestQuantitiesOfABundleAgreeWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, q := drawBundle(t, "a"), drawBundle(t, "b").Quantities()
		want := map[string]resources.Amount{}
		for key, amount := range expand(a) {
			want[key.name] += amount
		}
		require.Equal(t, want, maps.Collect(a.Quantities().All()))
		require.Equal(t, a.Quantities().Contains(q), a.Covers(q))
		require.True(t, a.Covers(a.Quantities()))
	})
}

func TestTakeDividesTheBundleOrSaysWhatWouldBeEnough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		offer, shape := drawBundle(t, "offer"), drawBundle(t, "shape")
		if _, _, err := offer.Take(shape); err != nil {
			var short *resources.Shortfall
			require.ErrorAs(t, err, &short)
			require.False(t, offer.Contains(shape))
			require.True(t, shape.Covers(short.Missing))
			offer, err = offer.Add(shape.Without(offer))
			require.NoError(t, err)
		}
		taken, rest, err := offer.Take(shape)
		require.NoError(t, err)
		require.Equal(t, shape.Quantities(), taken.Quantities())
		require.True(t, taken.Contains(shape.Filter(func(it resources.Item) bool { return it.Role() != "" })))
		require.True(t, offer.Contains(taken))
		require.Equal(t, offer.Without(taken), rest)
	})
}

func TestTakePortsTakesDistinctNumbers(t *testing.T) {
	ports := func(r resources.Resources) map[string]bool {
		numbers := map[string]bool{}
		for key := range expand(r) {
			if key.name == "ports" {
				numbers[key.element] = true
			}
		}
		return numbers
	}
	rapid.Check(t, func(t *rapid.T) {
		offer := drawBundle(t, "offer")
		n := rapid.IntRange(0, 8).Draw(t, "n")
		named := rapid.SliceOfNDistinct(rapid.Uint64Range(0, 12), 0, 2, rapid.ID).Draw(t, "named")
		have := ports(offer)
		enough := len(have) >= n+len(named) && !slices.ContainsFunc(named, func(p uint64) bool { return !have[fmt.Sprint(p)] })

		taken, rest, err := offer.TakePorts(n, named...)
		require.Equal(t, enough, err == nil, err)
		require.Equal(t, offer.Without(taken), rest)
		if enough {
			require.Len(t, ports(taken), n+len(named))
			require.Len(t, expand(taken), n+len(named))
			for _, p := range named {
				require.True(t, ports(taken)[fmt.Sprint(p)])
			}
		}
	})
}

func TestAwkwardCharactersRoundTrip(t *testing.T) {
	optional := rapid.OneOf(rapid.Just(""), awkwardWord)
	role := awkwardWord.Filter(func(s string) bool { return s != "*" && resources.Role(s).Validate() == nil })
	rapid.Check(t, func(t *rapid.T) {
		outer := role.Draw(t, "outer")
		stack := []resources.Reservation{{Role: resources.Role(outer)}, {
			Role:      resources.Role(outer + "/" + role.Draw(t, "inner")),
			Dynamic:   true,
			Principal: optional.Draw(t, "principal"),
			Labels:    rapid.MapOfN(awkwardWord, optional, 0, 3).Draw(t, "labels"),
		}}
		volume := resources.Volume{
			ID:            awkwardWord.Draw(t, "id"),
			Principal:     optional.Draw(t, "creator"),
			ContainerPath: optional.Draw(t, "path"),
			ReadOnly:      rapid.Bool().Draw(t, "readOnly"),
		}
		source := resources.Source{Root: awkwardWord.Draw(t, "root"), Mount: rapid.Bool().Draw(t, "mount")}
		r, err := resources.New(
			resources.Scalar(awkwardWord.Draw(t, "scalar")+"1", 1).WithReservations(stack[0]).AsRevocable(),
			resources.Set(awkwardWord.Draw(t, "set")+"2", rapid.SliceOf(awkwardWord).Draw(t, "members")...),
			resources.Scalar("disk", 1).WithReservations(stack...).WithSource(source).WithVolume(volume).AsShared(),
		)
		require.NoError(t, err)
		requireRoundTrips(t, r)
	})
}

func requireRoundTrips(t require.TestingT, r resources.Resources) {
	var fromText, fromJSON resources.Resources
	require.NoError(t, fromText.UnmarshalText([]byte(r.String())))
	require.True(t, r.Equal(fromText), fromText)
	require.Equal(t, r, fromText)

	data, err := json.Marshal(r)
	require.NoError(t, err)
	if len(data) <= mebibyte {
		require.Equal(t, r, parse(r.String()))
		require.NoError(t, json.Unmarshal(data, &fromJSON))
		require.Equal(t, r, fromJSON)
	}
}
