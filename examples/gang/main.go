// Gang runs two training jobs on a pretend cluster that has room for one at a time.
//
// Each job is a coordinator and six workers, which are useless apart. With the
// gang hint the allocator offers all seven at once. A master may ignore hints, so
// the same framework is run again without them: it is slower, and still right.
package main

import (
	"fmt"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
	"github.com/tender/tender/roles"
)

const runTime = 30 * time.Second

func main() {
	fmt.Println("With hints:")
	newCluster(nil, allocatortest.Config{}).Run(time.Hour)
	fmt.Println("Without hints:")
	newCluster(nil, allocatortest.Config{Allocator: allocator.Config{IgnoreHints: true}}).Run(time.Hour)
}

// newCluster returns four agents and the two jobs.
func newCluster(t allocatortest.T, config allocatortest.Config) *allocatortest.Cluster {
	config.Agents = allocatortest.Agents(4, "cpus:16;gpus:2")
	config.Work = allocatortest.InTurn(allocatortest.Work{Runs: runTime})
	c := allocatortest.New(t, config)
	say := func(format string, args ...any) {
		fmt.Println(c.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
	}
	for i, id := range []allocator.FrameworkID{"speech", "vision"} {
		spec := allocator.Framework{ID: id, Roles: []roles.Path{roles.Path(id)}, Sized: true, GPU: true}
		c.AddFramework(spec, &job{id: id, patience: time.Duration(i+1) * 10 * time.Second, after: c.After, say: say})
	}
	return c
}
