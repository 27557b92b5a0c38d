// Hooks adds two slow policies to a master, and neither holds up a round.
//
// An HTTP service on loopback permits each task, or denies it, or fails to answer
// in time. A task that needs a volume then waits until it has been attached.
package main

import (
	"context"
	"errors"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

func main() {
	service := httptest.NewServer(http.HandlerFunc(review))
	defer service.Close()
	run(extender{url: service.URL, client: service.Client()}, log.New(os.Stdout, "", log.Lmicroseconds))
}

// run returns when each of four tasks has been launched or rejected.
func run(approvals extender, out *log.Logger) {
	a, err := allocator.New(allocator.Config{Hooks: []allocator.Hook{
		{Name: "approval", Permit: approvals},
		{Name: "volumes", PreBind: volumeBinder{}},
	}})
	check(err)
	check(a.AddAgent(allocator.Agent{ID: "a1", Resources: resources.MustParse("cpus:8")}))
	check(a.AddFramework(allocator.Framework{ID: "apps", Roles: []roles.Path{"prod"}, Sized: true}))
	check(submit(a, "db", "volume:db-data"))
	l, err := loop.New(a, loop.Config{})
	check(err)

	ctx, stop := context.WithCancel(context.Background())
	m := &master{loop: l, out: out, approvals: approvals, undecided: 4, stop: stop}
	defer m.background.Wait()
	if err := l.Run(ctx, func(events []allocator.Event) { m.handle(ctx, events) }); !errors.Is(err, context.Canceled) {
		check(err)
	}
}

func submit(a *allocator.Allocator, name allocator.RequestID, labels string) error {
	return a.SetRequests("apps", allocator.Request{
		ID: name, Resources: resources.MustParse("cpus:1"), Count: 1, Labels: placement.MustParseAttributes(labels),
	})
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
