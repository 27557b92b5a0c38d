package allocator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
)

const (
	dbDisk   = "disk(db dynamic label:shard=1):10"
	dbVolume = "disk(db dynamic label:shard=1)<volume=data>:10"
)

func operate(kind allocator.OperationKind, on string) allocator.Operation {
	return allocator.Operation{Kind: kind, Resources: res(on)}
}

func (r *rig) acceptWith(o *allocator.Offer, operations ...allocator.Operation) error {
	return r.Accept(allocator.Accept{Framework: o.Framework, Offers: []allocator.OfferID{o.ID}, Operations: operations, Refuse: allocator.For(0)})
}

func TestDatabaseGetsItsVolumeBackUnderANewAgentID(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4;disk:100")
	r.want("db", ask("setup", 1, "cpus:1;disk:10"))
	r.after(r.Accept(allocator.Accept{
		Framework: "db", Offers: []allocator.OfferID{r.round().offer().ID},
		Operations: []allocator.Operation{operate(allocator.Reserve, dbDisk), operate(allocator.CreateVolume, dbVolume)},
		Tasks:      []allocator.Task{taskOf("db0", "cpus:1;"+dbVolume)},
	})).is("launch db0")
	machine := r.agentInfo("a1").Agent

	r.after(r.RemoveAgent("a1")).is("lost db0")
	r.ok(r.RemoveRequests("db", "setup"))
	r.want("db", ask("shard", 1, "cpus:1;"+dbVolume))
	r.agent("blank", "cpus:4;disk:100;"+dbDisk)
	r.expect(100)
	machine.ID = "reborn"
	r.ok(r.AddAgent(machine))
	r.take(r.round().is("offer db reborn cpus:1;" + dbVolume).offer()).is("launch shard1")
}

func TestVolumeOutlivesItsFrameworkAndIsNeverPlainDisk(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:1;disk:10")
	r.whole("db")
	r.ok(r.acceptWith(r.round().offer(), operate(allocator.Reserve, dbDisk), operate(allocator.CreateVolume, dbVolume)))
	r.ok(r.RemoveFramework("db"))
	assert.Equal(t, "disk:10", r.role("db").Reserved.String())
	r.want("db/scratch", ask("r", 1, "disk:1"))
	r.round().none()
	r.ok(r.RemoveFramework("db/scratch"))

	r.whole("db")
	o := r.round().is("offer db a1 cpus:1;" + dbVolume).offer()
	r.ok(r.acceptWith(o, operate(allocator.DestroyVolume, dbVolume), operate(allocator.Unreserve, dbDisk)))
	r.round().is("offer db a1 cpus:1;disk:10")
}

func TestRequestMatchesOnlyTheReservationThatItNames(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "disk:10;disk(db dynamic label:shard=2):10")
	r.agent("a2", "cpus:64;"+dbDisk)
	r.want("db", ask("r", 2, dbDisk))
	r.round().is("offer db a2 " + dbDisk)
}

func TestReservationIsRefinedDownTheTree(t *testing.T) {
	const refined = "cpus(eng)(eng/ml dynamic):1"
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus(eng):4")
	r.whole("eng/ml")
	r.ok(r.acceptWith(r.round().offer(), operate(allocator.Reserve, refined)))
	r.ok(r.RemoveFramework("eng/ml"))
	r.whole("eng/web")
	r.round().is("offer eng/web a1 cpus(eng):3")
	r.after(r.Apply("a1", operate(allocator.Unreserve, refined))).none()
	r.round().is("offer eng/web a1 cpus(eng):1")
}

func TestBadOperationIsNamedAndChangesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		second allocator.Operation
		kind   error
	}{
		"an unknown kind":            {operate("melt", dbDisk), allocator.ErrInvalid},
		"no resources":               {operate(allocator.Reserve, ""), allocator.ErrInvalid},
		"no reservation to make":     {operate(allocator.Reserve, "cpus:1"), allocator.ErrInvalid},
		"a static reservation":       {operate(allocator.Unreserve, "cpus(db):1"), allocator.ErrInvalid},
		"more than there is":         {operate(allocator.Reserve, "cpus(db dynamic):5"), allocator.ErrInsufficient},
		"other labels":               {operate(allocator.Unreserve, "disk(db dynamic):10"), allocator.ErrInsufficient},
		"no volume to make":          {operate(allocator.CreateVolume, dbDisk), allocator.ErrInvalid},
		"a volume that is not there": {operate(allocator.DestroyVolume, dbVolume), allocator.ErrInsufficient},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, allocator.Config{})
			r.agent("a1", "cpus:4;cpus(db):1;disk:100")
			r.whole("db")
			o, first := r.round().offer(), operate(allocator.Reserve, dbDisk)
			r.refuses(c.kind, "operation 1", func() error { return r.acceptWith(o, first, c.second) })
			r.refuses(c.kind, "operation 1", func() error { return r.Apply("a1", first, c.second) })
		})
	}
}

func TestFrameworkReservesOnlyForTheRoleOfItsOffer(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.whole("f")
	o := r.round().offer()
	r.refuses(allocator.ErrInvalid, "other", func() error { return r.acceptWith(o, operate(allocator.Reserve, "cpus(other dynamic):1")) })
}

func TestRefiningCannotPassALimitButAnOperatorCan(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus(eng):4")
	r.roles(limited("eng/ml", "cpus:1"))
	r.whole("eng/ml")
	o, refine := r.round().offer(), operate(allocator.Reserve, "cpus(eng)(eng/ml dynamic):2")
	r.refuses(allocator.ErrLimit, "eng/ml", func() error { return r.acceptWith(o, refine) })
	r.ok(r.Apply("a1", refine))
	assert.Equal(t, "cpus:2", r.role("eng/ml").Consumed.String())
}

func TestVolumeIDIsUniqueForARoleOnAnAgent(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "disk(db):100;disk(db)<volume=v>:10")
	r.run("db", "a1", taskOf("t", "disk(db)<volume=v>:10"))
	r.refuses(allocator.ErrExists, `"v"`, func() error { return r.Apply("a1", operate(allocator.CreateVolume, "disk(db)<volume=v>:20")) })
}

func TestOperatorRescindsOnlyTheOffersThatItNeeds(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	r.want("f", ask("r", 3, "cpus:1"))
	r.take(r.round().offers()[0])
	one := operate(allocator.Reserve, "cpus(db dynamic):1")
	r.after(r.Apply("a1", one)).none()
	r.after(r.Apply("a1", one)).is("rescind f: agent changed")
	r.refuses(allocator.ErrInsufficient, "a1", func() error { return r.Apply("a1", one, one) })
}

func TestVolumeInUseCannotBeDestroyed(t *testing.T) {
	for volume, kind := range map[string]error{"disk(db)<volume=v>:10": allocator.ErrInsufficient, "disk(db)<volume=v shared>:10": allocator.ErrInvalid} {
		r := newRig(t, allocator.Config{})
		r.agent("a1", "cpus:4;"+volume)
		r.want("db", ask("r", 2, "cpus:1;"+volume))
		r.take(r.round().offers()[0])
		destroy := operate(allocator.DestroyVolume, volume)
		r.refuses(kind, "a1", func() error { return r.Apply("a1", destroy) })
		r.release("r1")
		r.round()
		r.after(r.Apply("a1", destroy)).is("rescind db: agent changed")
		r.round().none()
	}
}

func TestMountDiskGoesWholeAndCountsWhole(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "disk<mount=/mnt/a>:100")
	r.roles(limited("f", "disk:99"))
	r.want("f", ask("r", 2, "disk:10"))
	r.round().none()
	r.roles()
	r.round().is("offer f a1 disk<mount=/mnt/a>:100")
}

func TestVolumeNeedsReservedDisk(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:1;disk:100")
	r.whole("db")
	o, create := r.round().offer(), operate(allocator.CreateVolume, "disk<volume=v>:50")
	r.refuses(allocator.ErrInvalid, "reserved", func() error { return r.acceptWith(o, create) })
	r.refuses(allocator.ErrInvalid, "reserved", func() error { return r.Apply("a1", create) })
}
