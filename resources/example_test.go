package resources_test

import (
	"errors"
	"fmt"

	"github.com/tender/tender/resources"
)

func Example() {
	agent := resources.MustParse("mem:4096; cpus:4; ports:[31000-31009]")
	task := resources.MustParse("cpus:0.1;mem:512;ports:[31004-31004]")

	free, err := agent.Sub(task)
	fmt.Println(free, err)
	fmt.Println(free.Quantities())
	// Output:
	// cpus:3.9;mem:3584;ports:[31000-31003,31005-31009] <nil>
	// cpus:3.9;mem:3584;ports:9
}

func ExampleParse() {
	_, err := resources.Parse("cpus:4;ports:[32000-31000]")
	fmt.Println(errors.Is(err, resources.ErrInvalid))
	fmt.Println(err)
	// Output:
	// true
	// item 2 "ports:[32000-31000]": invalid input: range 32000-31000 is reversed
}

func ExampleNew() {
	shard := resources.Reservation{Role: "db", Dynamic: true, Labels: map[string]string{"shard": "3"}}
	r, err := resources.New(
		resources.Scalar("cpus", resources.Unit/2),
		resources.Scalar("disk", 100*resources.Unit).WithReservations(shard).WithVolume(resources.Volume{ID: "v1"}),
	)
	fmt.Println(r, err)
	// Output: cpus:0.5;disk(db dynamic label:shard=3)<volume=v1>:100 <nil>
}

func ExampleResources_Take() {
	offer := resources.MustParse("cpus:4;cpus(eng):1;mem:1024")
	shape := resources.MustParse("cpus:2;mem:512")
	for {
		task, rest, err := offer.Take(shape)
		if short, ok := errors.AsType[*resources.Shortfall](err); ok {
			fmt.Println("missing", short.Missing)
			return
		}
		fmt.Println("launch", task)
		offer = rest
	}
	// Output:
	// launch cpus:1;cpus(eng):1;mem:512
	// launch cpus:2;mem:512
	// missing cpus:1;mem:512
}

func ExampleResources_TakePorts() {
	offer := resources.MustParse("ports:[80-80,31000-32000];ports(web):[8080-8080]")
	taken, rest, _ := offer.TakePorts(3, 80)
	fmt.Println(taken)
	fmt.Println(rest)
	// Output:
	// ports:[80-80,31000-31001];ports(web):[8080-8080]
	// ports:[31002-32000]
}

func ExampleResources_Reserve() {
	fmt.Println(resources.MustParse("cpus(eng):2").Reserve(resources.Reservation{Role: "eng/ml", Dynamic: true}))
	// Output: cpus(eng)(eng/ml dynamic):2 <nil>
}
