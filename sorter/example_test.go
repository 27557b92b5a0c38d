package sorter_test

import (
	"fmt"
	"slices"

	"github.com/tender/tender/resources"
	"github.com/tender/tender/sorter"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// The example of the DRF paper: each task goes to whoever has the lowest share,
// and both end with two thirds of the resource that they need most.
func Example() {
	a, b := sorter.Client{Role: "*", Name: "a"}, sorter.Client{Role: "*", Name: "b"}
	task := map[sorter.Client]resources.Quantities{
		a: resources.MustParseQuantities("cpus:1;mem:4"),
		b: resources.MustParseQuantities("cpus:3;mem:1"),
	}
	var s sorter.Sorter
	check(s.SetTotal(resources.MustParseQuantities("cpus:9;mem:18")))
	check(s.Add(a))
	check(s.Add(b))

	for range 5 {
		for next := range s.Ascending() {
			check(s.Grant(next, task[next]))
			held, _ := s.Held(next)
			fmt.Println(next.Name, held)
			break
		}
	}
	// Output:
	// a cpus:1;mem:4
	// b cpus:3;mem:1
	// a cpus:2;mem:8
	// b cpus:6;mem:2
	// a cpus:3;mem:12
}

func ExampleSorter_SetWeight() {
	eng, ops := sorter.Client{Role: "eng/ml", Name: "train"}, sorter.Client{Role: "ops", Name: "backup"}
	var s sorter.Sorter
	check(s.SetTotal(resources.MustParseQuantities("cpus:10")))
	check(s.Add(eng))
	check(s.Add(ops))
	check(s.Grant(eng, resources.MustParseQuantities("cpus:4")))
	check(s.Grant(ops, resources.MustParseQuantities("cpus:2")))

	fmt.Println(slices.Collect(s.Ascending()))
	check(s.SetWeight("eng", 3))
	fmt.Println(slices.Collect(s.Ascending()))
	// Output:
	// [backup in ops train in eng/ml]
	// [train in eng/ml backup in ops]
}

// Under plain DRF, the GPUs that eng/ml holds would put all of eng last.
func ExampleHierarchicalDRF() {
	s, err := sorter.New(sorter.Config{Policy: sorter.HierarchicalDRF()})
	check(err)
	check(s.SetTotal(resources.MustParseQuantities("cpus:10;gpus:10")))
	for role, held := range map[resources.Role]string{"eng/ml": "gpus:10", "eng/web": "cpus:2", "ops": "cpus:6"} {
		client := sorter.Client{Role: role, Name: "jobs"}
		check(s.Add(client))
		check(s.Grant(client, resources.MustParseQuantities(held)))
	}
	check(s.SetSaturated("gpus"))
	check(s.SetDemand(sorter.Client{Role: "eng/ml", Name: "jobs"}, false))

	for client := range s.Descending() {
		fmt.Println(client.Role)
	}
	// Output:
	// ops
	// eng/web
	// eng/ml
}
