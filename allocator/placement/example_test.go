package placement_test

import (
	"fmt"
	"time"

	"github.com/tender/tender/allocator/placement"
)

func ExampleConstraint() {
	western := placement.MustRequire(
		placement.Condition{Name: "zone", Op: placement.Matches, Value: "west-.*"},
		placement.Condition{Name: "dedicated", Op: placement.NotExists},
	)
	rack2 := placement.MustRequire(placement.Condition{Name: "rack", Op: placement.Equals, Value: "2"})
	either := placement.AnyOf(western, rack2)

	fmt.Println(either)
	fmt.Println(either.Match(placement.MustParseAttributes("zone:east-1;rack:2")))
	fmt.Println(either.Match(placement.MustParseAttributes("zone:west-1;dedicated:db")))
	// Output:
	// (dedicated not_exists and zone matches "west-.*") or rack equals "2"
	// true
	// false
}

func ExampleTolerance() {
	taint, _ := placement.ParseTaint("broken=yes:NoExecute")
	fmt.Println(placement.Tolerance(taint, []placement.Toleration{
		{Key: "broken", AnyValue: true, For: placement.For(5 * time.Minute)},
	}))
	// Output: 5m0s true
}

func ExamplePeriod() {
	var unset placement.Period
	fmt.Println(unset.Or(30*time.Second), placement.For(0).Or(30*time.Second))
	// Output: 30s 0s
}
