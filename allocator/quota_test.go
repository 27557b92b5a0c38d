package allocator_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func TestLimitCoversItsSubtree(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:16")
	r.roles(limited("eng", "cpus:6"), limited("eng/ml", "cpus:2"))
	r.want("eng/ml/vision", ask("v", 9, "cpus:1"))
	r.want("eng/web", ask("w", 9, "cpus:1"))
	r.fill()
	r.uses("eng/ml", "cpus:2")
	r.uses("eng", "cpus:6")
	r.release("v1", "v2")
	assert.Len(t, r.round().offers(), 2)
}

func TestLimitCutsAWholeOffer(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8;disk:8;mem:64")
	r.roles(limited("eng", "cpus:3;disk:0"))
	r.whole("eng/ml")
	r.round().is("offer eng/ml a1 cpus:3;mem:64")
}

func TestUnusedGuaranteeIsHeldBackAtEveryLevel(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:10")
	r.roles(guaranteed("eng", "cpus:6"), guaranteed("eng/ml", "cpus:4"))
	r.want("ops", ask("o", 10, "cpus:1"))
	r.fill()
	r.uses("ops", "cpus:4")
	r.want("eng/web", ask("w", 10, "cpus:1"))
	r.fill()
	r.uses("eng/web", "cpus:2")
	r.whole("eng/ml")
	r.round().is("offer eng/ml a1 cpus:4")
}

func TestRolesOwnFrameworksGetWhatIsLeftOfItsGuarantee(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:6")
	r.roles(guaranteed("eng", "cpus:6"), guaranteed("eng/ml", "cpus:4"))
	r.want("eng/ml", ask("m", 10, "cpus:1"))
	r.want("eng", ask("e", 10, "cpus:1"))
	r.fill()
	r.uses("eng/ml", "cpus:4")
	assert.Equal(t, "cpus:2", r.framework("eng").Used.String())
}

func TestGuaranteeIsLent(t *testing.T) {
	keeps, always := guaranteed("owner", "cpus:6"), guaranteed("owner", "cpus:6")
	keeps.Keep, always.LendAlways = resources.MustParseQuantities("cpus:2"), true
	for name, c := range map[string]struct {
		config allocator.Config
		role   roles.Config
		whole  bool
		want   string
	}{
		"not by default":                    {allocator.Config{}, guaranteed("owner", "cpus:6"), false, "cpus:2"},
		"when lending is on":                {allocator.Config{Lend: true}, guaranteed("owner", "cpus:6"), false, "cpus:8"},
		"when reclaim is on":                {reclaiming(), guaranteed("owner", "cpus:6"), false, "cpus:8"},
		"but for what is kept":              {allocator.Config{Lend: true}, keeps, false, "cpus:6"},
		"not under a whole-offer framework": {allocator.Config{Lend: true}, guaranteed("owner", "cpus:6"), true, "cpus:2"},
		"even then if the role opts in":     {allocator.Config{Lend: true}, always, true, "cpus:8"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.config)
			r.agent("a1", "cpus:8")
			r.roles(c.role)
			if c.whole {
				r.whole("owner/team")
				r.ok(r.Suppress("owner/team"))
			}
			r.want("guest", ask("g", 8, "cpus:1"))
			r.fill()
			r.uses("guest", c.want)
		})
	}
}

func TestLendingResumesWhenTheWholeOfferFrameworkLeaves(t *testing.T) {
	r := newRig(t, allocator.Config{Lend: true})
	r.agent("a1", "cpus:4")
	r.roles(guaranteed("owner", "cpus:4"))
	r.whole("owner")
	r.ok(r.Suppress("owner"))
	r.want("guest", ask("g", 1, "cpus:4"))
	r.round().none()
	r.ok(r.RemoveFramework("owner"))
	r.round().is("offer guest a1 cpus:4")
}

func TestChildKeepsItsPartFromSiblingsAndStrangers(t *testing.T) {
	for _, guest := range []allocator.FrameworkID{"eng/web", "ops"} {
		r := newRig(t, allocator.Config{Lend: true})
		r.agent("a1", "cpus:8")
		ml := guaranteed("eng/ml", "cpus:4")
		ml.Keep = resources.MustParseQuantities("cpus:3")
		r.roles(guaranteed("eng", "cpus:6"), ml)
		r.want(guest, ask("g", 8, "cpus:1"))
		assert.Len(t, r.round().offers(), 5, guest)
	}
}

func TestCoveredRequestGoesBeforeALowerShare(t *testing.T) {
	r := newRig(t, allocator.Config{Lend: true})
	r.agent("a1", "cpus:8")
	r.roles(guaranteed("owner", "cpus:6"))
	r.want("guest", ask("g", 8, "cpus:2"))
	r.want("owner", ask("o", 8, "cpus:2"))
	assert.Equal(t, []string{"o", "o", "o", "g"}, r.round().requests())
}

func TestReservationCountsAsQuotaButNotAsShare(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:6;cpus(eng/db):2")
	r.roles(limited("eng", "cpus:5"))
	assert.Zero(t, r.role("eng").Share)
	r.want("eng/web", ask("w", 8, "cpus:1"))
	offers := r.round().offers()
	require.Len(t, offers, 3)
	r.take(offers[0])
	eng := r.role("eng")
	assert.Equal(t, "cpus:2 cpus:1 cpus:2 cpus:3 cpus:5", fmt.Sprint(eng.Offered, eng.Used, eng.Reserved, eng.Consumed, eng.OfferedOrConsumed))
	assert.InDelta(t, 3.0/8, eng.Share, 1e-9)
	r.want("eng/db", ask("d", 8, "cpus:1"))
	r.round().is("offer eng/db a1 cpus(eng/db):1", "offer eng/db a1 cpus(eng/db):1")
}

func TestLoweredLimitRescindsNewestOffersAndEvictsNothing(t *testing.T) {
	r := newRig(t, reclaiming())
	r.agent("a1", "cpus:4")
	r.want("f", ask("r", 4, "cpus:1"))
	offers := r.round().offers()
	r.take(offers[0])
	update := allocator.RoleUpdate{Roles: []roles.Config{limited("f", "cpus:2")}, DryRun: true}
	before := r.dump()
	planned, err := r.SetRoles(update)
	r.after(err).none()
	assert.Equal(t, []allocator.OfferID{offers[3].ID, offers[2].ID}, planned)
	assert.Equal(t, before, r.dump())

	update.DryRun = false
	rescinded, err := r.SetRoles(update)
	r.after(err).is("rescind f: limit lowered", "rescind f: limit lowered")
	assert.Equal(t, planned, rescinded)
	r.roles(limited("f", "cpus:0"))
	r.expect(100, "0s rescind f: limit lowered")
	r.uses("f", "cpus:1")
}

func TestSetRolesReplacesEverythingAtOnce(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:8")
	r.roles(guaranteed("x", "cpus:8"), guaranteed("x/a", "cpus:8"))
	r.roles(guaranteed("y/a", "cpus:8"), guaranteed("y", "cpus:8"))
	assert.Equal(t, []roles.Path{"y", "y/a"}, r.Roles())
	assert.Equal(t, "cpus:8", r.role("y/a").Config.Guarantee.String())
}

func TestBadRolesAreRefused(t *testing.T) {
	over, keeps := guaranteed("eng", "cpus:4"), guaranteed("eng", "cpus:4")
	over.Limit, keeps.Keep = resources.MustParseLimits("cpus:3"), resources.MustParseQuantities("cpus:5")
	for name, configs := range map[string][]roles.Config{
		"children above their parent": {guaranteed("eng", "cpus:4"), guaranteed("eng/a", "cpus:3"), guaranteed("eng/b", "cpus:2")},
		"a parent with no guarantee":  {guaranteed("eng/a", "cpus:1")},
		"a guarantee above the limit": {over},
		"keeping more than it has":    {keeps},
		"a negative weight":           {{Path: "eng", Weight: -1}},
		"a weight that is no number":  {{Path: "eng", Weight: math.NaN()}},
		"a role listed twice":         {{Path: "eng"}, {Path: "eng"}},
		"a malformed path":            {{Path: "eng//a"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, allocator.Config{})
			r.refuses(allocator.ErrInvalid, "eng", func() error { return errorOf(r.SetRoles(allocator.RoleUpdate{Roles: configs, Force: true})) })
		})
	}
}

func TestGuaranteesAboveTheClusterNeedForce(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:4")
	update := allocator.RoleUpdate{Roles: []roles.Config{guaranteed("x", "cpus:3"), guaranteed("y", "cpus:2")}}
	r.refuses(allocator.ErrInsufficient, "Force", func() error { return errorOf(r.SetRoles(update)) })
	update.Force = true
	r.ok(errorOf(r.SetRoles(update)))
	r.want("x", ask("r", 4, "cpus:1"))
	assert.Len(t, r.round().offers(), 3)
}

func TestRevocableResourcesAreOutsideQuota(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:2;cpus<revocable>:4")
	r.roles(limited("f", "cpus:1"), guaranteed("owner", "cpus:1"))
	r.want("f", ask("spot", 9, "cpus<revocable>:1"), ask("firm", 9, "cpus:1"))
	r.fill()
	r.uses("f", "cpus:5")
	assert.Equal(t, "cpus:1", r.role("f").Consumed.String())
}

func TestRevocableResourcesCannotBackAGuarantee(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:2;cpus<revocable>:4")
	r.refuses(allocator.ErrInsufficient, "Force", func() error {
		return errorOf(r.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{guaranteed("owner", "cpus:3")}}))
	})
}

func TestRoleConfigsCanBeEditedAndSetAgain(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.whole("unconfigured")
	r.roles(limited("x", "cpus:1"))
	r.roles(append(r.RoleConfigs(), limited("y", "cpus:2"))...)
	assert.Equal(t, []roles.Config{limited("x", "cpus:1"), limited("y", "cpus:2")}, r.RoleConfigs())
}

func TestResourceLeftOutVoidsAGuaranteeOnlyIfItsUseTakesFromAnother(t *testing.T) {
	for used, want := range map[string]string{"mem:1": "owner", "mem:5": "first"} {
		r := newRig(t, allocator.Config{Lend: true})
		r.agent("a1", "cpus:8;mem:8")
		r.roles(guaranteed("owner", "cpus:4"), guaranteed("sibling", "mem:4"))
		r.run("guest", "a1", taskOf("t", used))
		r.want("first", ask("first", 1, "cpus:1;mem:1"))
		r.want("owner", ask("owner", 1, "cpus:1;mem:1"))
		assert.Equal(t, want, r.round().requests()[0])
	}
}

func TestAncestorsReservationCountsAgainstTheAncestor(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus(eng):4")
	r.roles(limited("eng/ml", "cpus:1"))
	r.want("eng/ml", ask("r", 4, "cpus:1"))
	assert.Len(t, r.fill().offers(), 4)
	assert.Empty(t, r.role("eng/ml").Consumed.String())
	assert.Equal(t, "cpus:4", r.role("eng").Consumed.String())
}

func TestRevocableWorkIsNotCoveredByAGuaranteeOfZero(t *testing.T) {
	r := newRig(t, allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true, NoFairShare: true}})
	r.agent("a1", "cpus:1;cpus<revocable>:2")
	r.roles(guaranteed("owner", "cpus:1"))
	r.run("other", "a1", taskOf("big", "cpus:1;cpus<revocable>:2"))
	r.want("f", ask("r", 1, "cpus<revocable>:1"))
	r.round().none()
}

func TestGuaranteeThatIsMetOnAClosedAgentFreesTheOpenOnesAtOnce(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.agent("a1", "cpus:2")
	r.agent("a2", "cpus:2", "kind:hot")
	r.ok(r.Taint("a2", placement.Taint{Key: "hot", Effect: placement.NoSchedule}))
	r.roles(guaranteed("owner", "cpus:2"))
	r.want("owner")
	r.whole("other")
	r.round().none()

	request := ask("r", 1, "cpus:2")
	request.Tolerations, request.Constraint = []placement.Toleration{{AnyValue: true}}, attributeIs("kind", "hot")
	r.want("owner", request)
	r.round().is("offer owner a2 cpus:2", "offer other a1 cpus:2")
}
