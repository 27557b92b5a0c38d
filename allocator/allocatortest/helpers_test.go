package allocatortest_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// eager is a framework that accepts every offer, a gang's together, and keeps
// what it hears.
type eager struct {
	id          allocator.FrameworkID
	requests    []allocator.Request
	gang        []allocator.OfferID
	heard       []allocator.Event
	connections int
}

func (f *eager) Connected(a *allocator.Allocator) error {
	f.connections++
	f.gang = nil
	return a.SetRequests(f.id, f.requests...)
}

func (f *eager) Handle(a *allocator.Allocator, event allocator.Event) error {
	f.heard = append(f.heard, event)
	offer, ok := event.(*allocator.Offer)
	if !ok {
		return nil
	}
	f.gang = append(f.gang, offer.ID)
	if len(f.gang) < offer.GangSize {
		return nil
	}
	call := allocator.Accept{Framework: f.id, Offers: f.gang}
	for _, id := range f.gang {
		call.Tasks = append(call.Tasks, allocator.Task{ID: allocator.TaskID(id.String()), Offer: id})
	}
	f.gang = nil
	if err := a.Accept(call); !errors.Is(err, allocator.ErrStale) {
		return err
	}
	return nil
}

func sized(id allocator.FrameworkID) allocator.Framework {
	return allocator.Framework{ID: id, Roles: []roles.Path{roles.Path(id)}, Sized: true, GPU: true}
}

func tasks(count int, each string) allocator.Request {
	return allocator.Request{ID: "job", Resources: resources.MustParse(each), Count: count}
}

func addEager(c *allocatortest.Cluster, id allocator.FrameworkID, requests ...allocator.Request) *eager {
	f := &eager{id: id, requests: requests}
	c.AddFramework(sized(id), f)
	return f
}

func heard[E allocator.Event](f *eager) (events []E) {
	for _, event := range f.heard {
		if e, ok := event.(E); ok {
			events = append(events, e)
		}
	}
	return events
}

var (
	midnight   = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	reclaiming = allocator.Config{Reclaim: allocator.ReclaimConfig{Enabled: true}, EndedEvents: true}
	restarts   = map[string]func(*allocatortest.Cluster, time.Duration){
		"from a snapshot": (*allocatortest.Cluster).RestartFromSnapshot,
		"from agents":     (*allocatortest.Cluster).RestartFromAgents,
	}
)

// oneTask returns a cluster of one agent, and framework "f" with a task that fills it.
func oneTask(t allocatortest.T, first allocatortest.Work, later ...allocatortest.Work) (*allocatortest.Cluster, *eager) {
	c := allocatortest.New(t, allocatortest.Config{
		Allocator: reclaiming, Agents: allocatortest.Agents(1, "cpus:1"), Work: allocatortest.InTurn(first, later...),
	})
	return c, addEager(c, "f", tasks(1, "cpus:1"))
}

// story tells when each task of framework "f" ran, and how it ended.
func story(c *allocatortest.Cluster) (lines []string) {
	for _, r := range c.History("f") {
		line := fmt.Sprint("from ", r.Start.Sub(midnight))
		if r.Outcome != allocatortest.Running {
			line += fmt.Sprint(" to ", r.End.Sub(midnight), " ", r.Outcome)
		}
		lines = append(lines, line)
	}
	return lines
}

// failure returns the message with which a cluster without a test panics.
func failure(t *testing.T, use func()) (message string) {
	t.Helper()
	defer func() {
		value := recover()
		require.IsType(t, "", value, "the cluster did not fail")
		message = value.(string)
	}()
	use()
	return ""
}
