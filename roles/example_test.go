package roles_test

import (
	"fmt"

	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func Example() {
	var tree roles.Tree
	check(tree.SetAgent("a1", resources.MustParse("cpus:8;cpus(eng):2")))
	check(tree.Offer("eng/ml", "a1", resources.MustParse("cpus:5")))
	check(tree.Use("eng/ml", "a1", resources.MustParse("cpus:3")))

	eng := tree.Totals("eng")
	fmt.Println("consumed:", eng.Consumed)
	fmt.Println("offered or consumed:", eng.OfferedOrConsumed)
	fmt.Println(tree.HeldByAgent("eng"), tree.Paths())

	check(tree.Rescind("eng/ml", "a1", resources.MustParse("cpus:2")))
	check(tree.Release("eng/ml", "a1", resources.MustParse("cpus:3")))
	fmt.Println(tree.HeldByAgent("eng"), tree.Paths())
	// Output:
	// consumed: cpus:5
	// offered or consumed: cpus:7
	// map[a1:cpus:5] [eng eng/ml]
	// map[] [eng]
}

func ExampleTree_Room() {
	var tree roles.Tree
	check(tree.SetAgent("a1", resources.MustParse("cpus:10")))
	check(tree.Configure(
		roles.Config{Path: "prod", Guarantee: resources.MustParseQuantities("cpus:6")},
		roles.Config{Path: "dev", Limit: resources.MustParseLimits("cpus:3")},
	))

	for _, role := range []roles.Path{"prod/web", "dev/ci", "guest"} {
		room, err := tree.Room(role)
		check(err)
		fmt.Println(role, room)
	}
	// Output:
	// prod/web cpus:10
	// dev/ci cpus:3
	// guest cpus:4
}
