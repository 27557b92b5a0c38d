package allocator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
)

const sharedVolume = "disk(db)<volume=v at=data shared>:900"

func TestASharedVolumeCountsOnceInEachUsersShare(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:100;disk(db):100;"+sharedVolume)
	r.run("db/x", "a1", taskOf("x1", "cpus:1;"+sharedVolume), taskOf("x2", "cpus:1;disk(db)<volume=v readonly shared>:900"))
	r.run("db/y", "a1", taskOf("y", "cpus:1;"+sharedVolume))
	shares := func() []float64 { return []float64{r.role("db/x").Share, r.role("db").Share} }
	assert.Equal(t, []float64{0.9, 0.9}, shares())
	assert.Equal(t, 0.9, r.role("db/y").Share)
	r.uses("db", "cpus:3")

	r.run("db/x", "a1", taskOf("plain", "cpus:10"))
	r.release("x1")
	assert.Equal(t, []float64{0.9, 0.9}, shares())
	r.release("x2")
	assert.Equal(t, []float64{0.1, 0.9}, shares())
	r.release("y")
	assert.Equal(t, []float64{0.1, 0.1}, shares())
}

func TestASharedVolumeSendsItsUserBackInTheOrder(t *testing.T) {
	for want, config := range map[string]allocator.Config{
		"web": allocator.MesosConfig(),
		"db":  {UncountedSharedVolumes: true},
	} {
		r := newRig(t, config)
		r.agent("a1", "cpus:10;"+sharedVolume)
		r.run("db", "a1", taskOf("reader", "cpus:1;"+sharedVolume))
		r.run("web", "a1", taskOf("server", "cpus:2"))
		r.ok(r.UpdateFramework(frameworkIn("db")))
		r.ok(r.UpdateFramework(frameworkIn("web")))
		assert.EqualValues(t, want, r.round().offer().Framework)
	}
}

func TestATaskMountsAVolumeItsOwnWayAndLeavesItAsItWas(t *testing.T) {
	const total, mounted = "cpus:4;disk(f)<volume=v at=data>:50", "cpus:1;disk(f)<volume=v at=input readonly>:50"
	r := newRig(t, allocator.Config{})
	r.agent("a1", total)
	r.run("other", "a1", taskOf("bystander", "cpus:1"))
	r.whole("f")
	r.round()
	r.ok(r.acceptOne(taskOf("t", mounted)))
	assert.Equal(t, mounted, soleEvent[*allocator.Launch](r.after(nil)).Resources.String())
	r.release("t")
	r.round().is("offer f a1 cpus:3;disk(f)<volume=v at=data>:50")
}

func TestASizedOfferMountsAVolumeAsItsRequestDoes(t *testing.T) {
	const mounted = "cpus:1;disk(db)<volume=v at=input readonly shared>:900"
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4;"+sharedVolume)
	r.want("db", ask("reader", 1, mounted))
	assert.Equal(t, mounted, r.round().offer().Resources.String())
}

func TestAVolumeCanBeMadeAgainWithAnotherPath(t *testing.T) {
	const moved = "disk(db)<volume=v at=elsewhere shared>:900"
	r := newRig(t, allocator.Config{})
	r.agent("a1", sharedVolume)
	r.ok(r.Apply("a1",
		allocator.Operation{Kind: allocator.DestroyVolume, Resources: res(sharedVolume)},
		allocator.Operation{Kind: allocator.CreateVolume, Resources: res(moved)}))
	assert.Equal(t, moved, r.agentInfo("a1").Agent.Resources.String())
}

func TestASharedVolumeCannotBeMadeTwice(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "disk(db):900;"+sharedVolume)
	r.refuses(allocator.ErrInvalid, "twice", func() error {
		return r.Apply("a1", allocator.Operation{Kind: allocator.CreateVolume, Resources: res(sharedVolume)})
	})
}
