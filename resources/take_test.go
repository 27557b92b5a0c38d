package resources_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/resources"
)

func TestTake(t *testing.T) {
	const mounts = "disk:10;disk<mount=/s>:20;disk<mount=/m>:50;disk<mount=/l>:100"
	for _, c := range []struct{ name, offer, shape, taken string }{
		{"nothing", "cpus:1", "", ""},
		{"most refined first", "cpus:4;cpus(a):1;cpus(a/b):1", "cpus:1.5", "cpus(a):0.5;cpus(a/b):1"},
		{"unreserved last", "cpus:4;cpus(a):1", "cpus:2", "cpus:1;cpus(a):1"},
		{"exact wants first", "cpus:4;cpus(a):2", "cpus:2;cpus(a):1", "cpus:1;cpus(a):2"},
		{"elements under any reservation", "ports:[1-5];ports(a):[6-9];tags(a):{x,y}", "ports:[5-6];tags:{y}", "ports:[5-5];ports(a):[6-6];tags(a):{y}"},
		{"revocable by name", "cpus:1;cpus<revocable>:4", "cpus<revocable>:1", "cpus<revocable>:1"},
		{"a volume by name", "disk(a):5;disk(a)<volume=v>:5", "disk(a)<volume=v>:5", "disk(a)<volume=v>:5"},
		{"part of a path disk", "disk<path=/p>:9", "disk:4", "disk<path=/p>:4"},
		{"no mount while other disk will do", "disk:10;disk(a)<mount=/m>:10", "disk:10", "disk:10"},
		{"the smallest mount that will do", mounts, "disk:40", "disk<mount=/m>:50"},
		{"a mount topped up", mounts, "disk:55", "disk:5;disk<mount=/m>:50"},
		{"the fewest mounts", mounts, "disk:120", "disk<mount=/l>:100;disk<mount=/s>:20"},
		{"a reserved mount first", mounts + ";disk(a)<mount=/r>:70", "disk:40", "disk(a)<mount=/r>:70"},
	} {
		t.Run(c.name, func(t *testing.T) {
			offer := parse(c.offer)
			taken, rest, err := offer.Take(parse(c.shape))
			require.NoError(t, err)
			assert.Equal(t, parse(c.taken).String(), taken.String())
			assert.Equal(t, offer.Without(taken), rest)
		})
	}
}

func TestTakeLeavesASharedVolumeForOthers(t *testing.T) {
	shared := parse("disk(a)<volume=v shared>:5")
	taken, rest, err := shared.Take(shared)
	require.NoError(t, err)
	assert.Equal(t, shared, taken)
	assert.Equal(t, shared, rest)
}

func TestTakeReportsTheShortfall(t *testing.T) {
	for _, c := range []struct{ name, offer, shape, missing string }{
		{"by name", "cpus:1;cpus(a):1;mem:9", "cpus:3;gpus:1;mem:1", "cpus:1;gpus:1"},
		{"in elements", "ports:[1-5]", "ports:[4-8]", "ports:3"},
		{"another kind", "ports:[1-5]", "ports:2", "ports:2"},
		{"another reservation", "cpus:4;cpus(a/b):4;cpus(a dynamic):4", "cpus(a):1", "cpus:1"},
		{"only revocable", "cpus<revocable>:4", "cpus:1", "cpus:1"},
		{"only volumes", "disk(a)<volume=v>:5;disk(a)<volume=w shared>:5", "disk:5", "disk:5"},
		{"part of a mount", "disk<mount=/m>:9", "disk<mount=/m>:4", "disk:4"},
		{"even with mounts", "disk:1;disk<mount=/m>:9", "disk:12", "disk:2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			taken, rest, err := parse(c.offer).Take(parse(c.shape))
			var short *resources.Shortfall
			require.ErrorAs(t, err, &short)
			assert.ErrorIs(t, err, resources.ErrInsufficient)
			assert.Equal(t, c.missing, short.Missing.String())
			assert.True(t, taken.IsEmpty())
			assert.Equal(t, parse(c.offer), rest)
		})
	}
}

func TestTakePorts(t *testing.T) {
	offer := parse("cpus:1;ports:[1-1000000000000];ports(a):[2000000000000-2000000000001]")
	taken, rest, err := offer.TakePorts(500000000002, 2, 2)
	require.NoError(t, err)
	assert.Equal(t, "ports:[1-500000000001];ports(a):[2000000000000-2000000000001]", taken.String())
	assert.Equal(t, "cpus:1;ports:[500000000002-1000000000000]", rest.String())

	_, _, err = parse("ports:[1-2];ports<revocable>:[3-9]").TakePorts(2, 1, 80)
	assert.EqualError(t, err, "insufficient resources: short of ports:2")
	_, _, err = offer.TakePorts(-1)
	assert.ErrorIs(t, err, resources.ErrInvalid)
	_, _, err = offer.TakePorts(math.MaxInt)
	assert.ErrorIs(t, err, resources.ErrLimit)
}
