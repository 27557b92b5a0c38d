package roles_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

var (
	r      = resources.MustParse
	q      = resources.MustParseQuantities
	limits = resources.MustParseLimits
)

func room(t require.TestingT, tree *roles.Tree, role roles.Path) string {
	left, err := tree.Room(role)
	require.NoError(t, err)
	return left.String()
}

func describe(t require.TestingT, tree *roles.Tree) (lines []string) {
	for _, role := range tree.Paths() {
		lines = append(lines, fmt.Sprint(tree.Config(role), tree.Totals(role), tree.HeldByAgent(role), room(t, tree, role)))
	}
	return lines
}

func manyNames(prefix string, n int) string {
	var items []string
	for i := range n {
		items = append(items, fmt.Sprintf("%s%d:1", prefix, i))
	}
	return strings.Join(items, ";")
}

func TestMistakesChangeNothing(t *testing.T) {
	var tree roles.Tree
	require.NoError(t, tree.SetAgent("a", r("cpus:8;cpus(eng):2")))
	require.NoError(t, tree.Configure(roles.Config{Path: "eng", Weight: 2, Guarantee: q("cpus:4")}))
	require.NoError(t, tree.Offer("ops", "a", r("cpus:2")))
	before := describe(t, &tree)
	_, badRoom := tree.Room("a//b")
	for kind, errs := range map[error][]error{
		resources.ErrInvalid: {
			badRoom, tree.Subscribe(""), tree.Unsubscribe("eng"),
			tree.SetAgent("", r("cpus:1")), tree.SetAgent("\xff", r("cpus:1")), tree.RemoveAgent("b"),
			tree.Offer("new", "b", r("cpus:1")), tree.Offer("..", "a", r("cpus:1")), tree.Offer("new", "a", r("cpus(eng):1")),
			tree.Configure(roles.Config{}), tree.Configure(roles.Config{Path: "x"}, roles.Config{Path: "x"}),
			tree.Configure(roles.Config{Path: "x", Weight: math.NaN()}),
			tree.Configure(roles.Config{Path: "*", Limit: limits("cpus:1")}),
			tree.Configure(roles.Config{Path: "x/y", Guarantee: q("cpus:1")}),
			tree.Configure(roles.Config{Path: "x", Keep: q("cpus:1")}),
			tree.Configure(roles.Config{Path: "x", Guarantee: q("cpus:2"), Limit: limits("cpus:1")}),
		},
		resources.ErrLimit: {
			tree.SetAgent(resources.AgentID(strings.Repeat("a", 1025)), r("cpus:1")),
			tree.Subscribe(roles.Path(strings.Repeat("x/", 32) + "x")),
			tree.SetAgent("b", r("cpus(new):9e15")), tree.SetAgent("b", r("cpus:"+resources.Amount(1<<60).String())),
			tree.Configure(roles.Config{Path: "x", Guarantee: q("cpus:9e15")}),
			tree.SetAgent("b", r(manyNames("r", 256))), tree.Configure(roles.Config{Path: "x", Limit: limits(manyNames("r", 256))}),
		},
		resources.ErrInsufficient: {
			tree.Offer("new", "a", r("cpus:7")), tree.Offer("new", "a", r("unheard:1")), tree.Use("ops", "a", r("cpus:3")),
			tree.Rescind("ops/sub", "a", r("cpus:1")), tree.Release("ops", "a", r("cpus:1")), tree.SetAgent("a", r("cpus(ops):8")),
		},
	} {
		for i, err := range errs {
			assert.ErrorIs(t, err, kind, "case %d", i)
		}
	}
	assert.Equal(t, before, describe(t, &tree))
}

func TestZeroTreeIsEmpty(t *testing.T) {
	assert.Empty(t, new(roles.Tree).Paths())
	assert.Empty(t, new(roles.Tree).HeldByAgent(""))
	assert.True(t, new(roles.Tree).HeldOn("", "a").IsEmpty())
	assert.True(t, new(roles.Tree).Totals("").Consumed.IsEmpty())
	assert.Equal(t, roles.Config{Path: "x", Weight: 1}, new(roles.Tree).Config("x"))
	assert.ErrorIs(t, new(roles.Tree).Offer("x", "a", r("")), resources.ErrInvalid)
}

func TestNamesOutOfUseAreForgotten(t *testing.T) {
	var tree roles.Tree
	require.NoError(t, tree.Configure(roles.Config{Path: "x", Limit: limits("gpus:0")}))
	for _, prefix := range []string{"p", "q", "r"} {
		require.NoError(t, tree.SetAgent("a", r(manyNames(prefix, 255))))
		require.NoError(t, tree.Offer("y", "a", r(manyNames(prefix, 255))))
		require.NoError(t, tree.RemoveAgent("a"))
	}
	require.NoError(t, tree.SetAgent("a", r("cpus:1;gpus:1")))
	assert.Equal(t, "cpus:1", room(t, &tree, "x"))
}

func TestAnAgentAtTheLargestTotalCanBeReplaced(t *testing.T) {
	var tree roles.Tree
	largest := "cpus:" + resources.Amount(1<<60).String()
	require.NoError(t, tree.SetAgent("a", r(largest)))
	require.NoError(t, tree.SetAgent("a", r(largest)))
	assert.Equal(t, largest, room(t, &tree, "x"))
}

func TestWhatCountsAgainstQuota(t *testing.T) {
	total, err := resources.New(
		resources.Scalar("cpus", 4*resources.Unit).AsRevocable(),
		resources.Ranges("ports", resources.Range{Begin: 1, End: 9}),
		resources.Scalar("disk", 7*resources.Unit).WithReservations(resources.Reservation{Role: "db"}).
			WithVolume(resources.Volume{ID: "v"}).AsShared(),
	)
	require.NoError(t, err)
	var tree roles.Tree
	require.NoError(t, tree.SetAgent("a", total))
	require.NoError(t, tree.Offer("db", "a", total))
	assert.Equal(t, "cpus:4", tree.Totals("db").Offered.String())
	assert.Equal(t, "disk:7", tree.Totals("db").OfferedOrConsumed.String())
	assert.Empty(t, room(t, &tree, "db"))
}

func TestLending(t *testing.T) {
	tree := roles.NewTree(roles.Options{Lend: true})
	prod := roles.Config{Path: "prod", Guarantee: q("cpus:6"), Keep: q("cpus:1")}
	require.NoError(t, tree.SetAgent("a", r("cpus:10")))
	require.NoError(t, tree.Configure(prod))
	assert.Equal(t, "cpus:9", room(t, tree, "guest"), "all but the kept part is lent")

	require.NoError(t, tree.Subscribe("prod/web"))
	assert.Equal(t, "cpus:4", room(t, tree, "guest"), "a subscriber could not get a loan back")

	prod.LendAlways = true
	require.NoError(t, tree.Configure(prod))
	assert.Equal(t, "cpus:9", room(t, tree, "guest"))
}

func TestNestedGuaranteesAreHeldBack(t *testing.T) {
	var tree roles.Tree
	require.NoError(t, tree.SetAgent("a", r("cpus:20")))
	require.NoError(t, tree.Configure(
		roles.Config{Path: "eng", Guarantee: q("cpus:8"), Limit: limits("cpus:10")},
		roles.Config{Path: "eng/ml", Guarantee: q("cpus:5")},
	))
	assert.Equal(t, "cpus:5", room(t, &tree, "eng/web"), "eng's limit, less ml's guarantee")

	require.NoError(t, tree.Subscribe("eng"))
	assert.Equal(t, "cpus:2", room(t, &tree, "eng/web"), "eng's own subscribers have the rest of its guarantee")
	assert.Equal(t, "cpus:7", room(t, &tree, "eng/ml"))
}

func TestChildLimitBoundsTheRoomOfAChildThatHasNoLimit(t *testing.T) {
	var tree roles.Tree
	require.NoError(t, tree.SetAgent("a1", r("cpus:10")))
	lab := roles.Config{Path: "lab", Weight: 1, ChildLimit: limits("cpus:2")}
	require.NoError(t, tree.Configure(lab, roles.Config{Path: "lab/own", Limit: limits("cpus:5")}))
	assert.Equal(t, "cpus:2", room(t, &tree, "lab/any"))
	assert.Equal(t, "cpus:5", room(t, &tree, "lab/own"))
	assert.Equal(t, lab, tree.Config("lab"))
}
