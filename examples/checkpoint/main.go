// Checkpoint takes lent resources back without losing any work.
//
// Four batch workers fill two agents, half of which is guaranteed to prod. When
// prod wants its half, two workers get a notice and save to a file. They resume
// on the other agent, and end with the same results as undisturbed workers.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func main() {
	dir, err := os.MkdirTemp("", "checkpoint")
	check(err)
	defer os.RemoveAll(dir)

	run(dir, log.New(os.Stdout, "", 0))
	for _, name := range workers {
		var result chain
		check(result.load(filepath.Join(dir, string(name))))
		fmt.Printf("%s: %.8x, the same as undisturbed: %v\n", name, result.Hash, result == undisturbed(string(name)))
	}
}

// run returns when every worker has left its result in dir.
func run(dir string, out *log.Logger) {
	l, err := loop.New(newCluster(), loop.Config{})
	check(err)
	m := &master{loop: l, dir: dir, out: out, stop: map[allocator.TaskID]context.CancelFunc{}}
	m.unfinished.Add(len(workers))

	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		time.Sleep(300 * time.Millisecond)
		out.Print("prod asks for its guarantee")
		m.do(func(a *allocator.Allocator) error {
			return a.SetRequests("prod", allocator.Request{ID: "server", Resources: resources.MustParse("cpus:2"), Count: 1})
		})
		m.unfinished.Wait()
	}()
	if err := l.Run(ctx, m.handle); !errors.Is(err, context.Canceled) {
		check(err)
	}
}

func newCluster() *allocator.Allocator {
	a, err := allocator.New(allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true}})
	check(err)
	check(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:2")}))
	check(a.AddAgent(allocator.Agent{ID: "a2", Resources: resources.MustParse("cpus:2")}))
	_, err = a.SetRoles(allocator.RoleUpdate{Roles: []roles.Config{{Path: "prod", Guarantee: resources.MustParseQuantities("cpus:2")}}})
	check(err)
	check(a.AddFramework(allocator.Framework{ID: "prod", Roles: []roles.Path{"prod"}, Sized: true}))
	check(a.AddFramework(allocator.Framework{ID: "batch", Roles: []roles.Path{"batch"}, Sized: true}))
	check(batch{}.Connected(a))
	return a
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
