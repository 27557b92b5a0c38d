package resources_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/resources"
)

func item(text string) resources.Item { return slices.Collect(parse(text).All())[0] }

func TestNewPointsAtTheBadItem(t *testing.T) {
	for cause, bad := range map[string]resources.Item{
		"name is empty":      {},
		"negative":           resources.Scalar("mem", -1),
		"5-4 is reversed":    resources.Ranges("ports", resources.Range{Begin: 1, End: 9}, resources.Range{Begin: 5, End: 4}),
		"not UTF-8":          resources.Set("tags", "\xff"),
		"role is empty":      item("mem:1").WithReservations(resources.Reservation{}),
		"volume ID is empty": item("disk:1").WithVolume(resources.Volume{}),
		"only a volume":      item("disk:1").AsShared(),
	} {
		_, err := resources.New(item("cpus:1"), bad)
		require.ErrorIs(t, err, resources.ErrInvalid, cause)
		assert.ErrorContains(t, err, "item 2")
		assert.ErrorContains(t, err, cause)
	}
}

func TestItemDescribesItself(t *testing.T) {
	it := item("disk(a)(a/b dynamic)<path=/p volume=v shared>:2")
	source, _ := it.Source()
	volume, _ := it.Volume()
	assert.Equal(t, resources.Role("a/b"), it.Role())
	assert.Equal(t, []resources.Reservation{{Role: "a"}, {Role: "a/b", Dynamic: true}}, it.Reservations())
	assert.Equal(t, resources.Source{Root: "/p"}, source)
	assert.Equal(t, resources.Volume{ID: "v"}, volume)
	assert.True(t, it.Shared())

	for text, want := range map[string]struct{ plain, divisible, revocable bool }{
		"cpus(*):1":         {plain: true, divisible: true},
		"cpus(a):1":         {divisible: true},
		"cpus<revocable>:1": {divisible: true, revocable: true},
		"ports:[1-2]":       {divisible: true},
		"disk<path=/p>:1":   {divisible: true},
		"disk<mount=/m>:1":  {},
		"disk<volume=v>:1":  {},
	} {
		it := item(text)
		assert.Equal(t, want.plain, it.Plain(), text)
		assert.Equal(t, want.divisible, it.Divisible(), text)
		assert.Equal(t, want.revocable, it.Revocable(), text)
	}
	assert.True(t, item("cpus(a):1").WithReservations().Plain())
	assert.Equal(t, "cpus(a):0.005", item("cpus(a):1").WithAmount(5).String())
	assert.Equal(t, item("ports:[1-2]"), item("ports:[1-2]").WithAmount(5))
	assert.Zero(t, item("ports:[1-2]").Amount())
}

func TestValuesShareNothingWithTheCaller(t *testing.T) {
	ranges, members, labels := []resources.Range{{Begin: 1, End: 2}}, []string{"b", "a"}, map[string]string{"k": "v"}
	items := []resources.Item{
		resources.Set("tags", members...),
		resources.Ranges("ports", ranges...).WithReservations(resources.Reservation{Role: "a", Dynamic: true, Labels: labels}),
	}
	r, err := resources.New(items...)
	require.NoError(t, err)
	assert.Equal(t, []string{"b", "a"}, members)

	ranges[0].End, members[0], labels["k"] = 9, "x", "x"
	items[0].Members()[0], items[1].Ranges()[0].End, items[1].Reservations()[0].Labels["k"] = "x", 9, "x"
	clear(items)
	assert.Equal(t, parse("ports(a dynamic label:k=v):[1-2];tags:{a,b}"), r)
}

func TestIndivisibleItemsGoWhole(t *testing.T) {
	for _, disk := range []string{"disk<mount=/m>", "disk(a)<volume=v>", "disk(a)<volume=v shared>"} {
		whole, half := parse(disk+":10"), parse(disk+":5")
		assert.False(t, whole.Contains(half), disk)
		assert.Equal(t, whole, whole.Without(half))
		assert.True(t, whole.Intersect(half).IsEmpty(), disk)
		assert.True(t, whole.Without(parse(disk+":10")).IsEmpty(), disk)
		_, err := whole.Add(half)
		assert.ErrorIs(t, err, resources.ErrInvalid, disk)

		twice, err := whole.Add(whole)
		if item(disk + ":1").Shared() {
			assert.NoError(t, err)
			assert.Equal(t, whole, twice)
		} else {
			assert.ErrorIs(t, err, resources.ErrInvalid, disk)
		}
	}
}

func TestAddRefusesWhatParseWould(t *testing.T) {
	for a, b := range map[string]string{
		"cpus:1":              "cpus:{a}",
		"disk<mount=/m>:1":    "disk(a)<mount=/m volume=v>:1",
		"disk(a)<volume=v>:1": "disk(a dynamic)<volume=v shared>:1",
	} {
		_, err := parse(a).Add(parse(b))
		assert.ErrorIs(t, err, resources.ErrInvalid, a)
	}
	_, err := parse("disk(a)<volume=v>:1").Add(parse("disk(b)<volume=v>:1"))
	assert.NoError(t, err, "roles have their own volume IDs")
}

func TestSubSaysWhatIsMissing(t *testing.T) {
	_, err := parse("cpus(a):4;mem:8;ports:[1-5]").Sub(parse("cpus:1;mem:8;ports:[4-7]"))
	require.ErrorIs(t, err, resources.ErrInsufficient)
	assert.EqualError(t, err, "insufficient resources: short of cpus:1;ports:2")
}

func TestFilterAsksOnceAboutEachItem(t *testing.T) {
	var asked []string
	got := parse("cpus:1;mem(a):2;tags:3").Filter(func(it resources.Item) bool {
		asked = append(asked, it.Name())
		return it.Plain()
	})
	assert.Equal(t, parse("cpus:1;tags:3"), got)
	assert.Equal(t, []string{"cpus", "mem", "tags"}, asked)
}

func TestReservationsStack(t *testing.T) {
	base := parse("cpus:1;cpus(a):2;ports:[1-2]")
	refined, err := base.Reserve(resources.Reservation{Role: "a/b", Dynamic: true})
	require.NoError(t, err)
	assert.Equal(t, parse("cpus(a/b dynamic):1;cpus(a)(a/b dynamic):2;ports(a/b dynamic):[1-2]"), refined)
	back, err := refined.Unreserve()
	require.NoError(t, err)
	assert.Equal(t, base, back)

	merged, err := parse("cpus(a dynamic):1;cpus(b dynamic):2").Unreserve()
	require.NoError(t, err)
	assert.Equal(t, parse("cpus:3"), merged)

	for _, bad := range []resources.Reservation{{Role: "b", Dynamic: true}, {Role: "a", Dynamic: true}, {Role: "a/b"}, {Role: "*"}, {}} {
		_, err := base.Reserve(bad)
		assert.ErrorIs(t, err, resources.ErrInvalid, bad)
	}
	for text, cause := range map[string]string{"cpus:1": "not reserved", "cpus(a):1": "static", "disk(a dynamic)<volume=v>:1": "destroyed"} {
		_, err := parse(text).Unreserve()
		assert.ErrorIs(t, err, resources.ErrInvalid, text)
		assert.ErrorContains(t, err, cause)
	}
}

func TestWithoutVolumesGivesTheDiskBack(t *testing.T) {
	disk, err := parse("disk(a)<volume=v>:1;disk(a)<volume=w shared>:2;disk(a)<mount=/m volume=x>:4").WithoutVolumes()
	require.NoError(t, err)
	assert.Equal(t, parse("disk(a):3;disk(a)<mount=/m>:4"), disk)
	_, err = disk.WithoutVolumes()
	assert.ErrorIs(t, err, resources.ErrInvalid)
}
