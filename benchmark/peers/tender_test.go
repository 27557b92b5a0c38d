package peers

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// tender is an allocator that is called directly.
type tender struct {
	b          *testing.B
	allocator  *allocator.Allocator
	frameworks map[allocator.FrameworkID]*framework
	placed     []assignment
}

// framework holds its requests, and the tasks that it has yet to start.
type framework struct {
	requests []allocator.Request
	waiting  []allocator.TaskID
}

func newFramework(tenant int, s split) *framework {
	f := &framework{}
	for i := range s.tasksEach() {
		id := taskName(tenant, i)
		f.waiting = append(f.waiting, allocator.TaskID(id))
		if s.requestEach {
			f.requests = append(f.requests, allocator.Request{ID: allocator.RequestID(id), Resources: roomFor(1), Count: 1})
		}
	}
	if !s.requestEach {
		f.requests = []allocator.Request{{ID: "work", Resources: roomFor(1), Count: s.tasksEach()}}
	}
	return f
}

func startTender(b *testing.B, s split) scheduler { return newTender(b, s) }

func newTender(b *testing.B, s split) *tender {
	a, err := allocator.New(allocator.Config{})
	require.NoError(b, err)
	t := &tender{
		b:          b,
		allocator:  a,
		frameworks: map[allocator.FrameworkID]*framework{},
		placed:     make([]assignment, 0, tasks),
	}
	for tenant := range s.tenants {
		id := allocator.FrameworkID(tenantName(tenant))
		t.frameworks[id] = newFramework(tenant, s)
		role := roles.Path(queueOf(tenant))
		require.NoError(b, a.AddFramework(allocator.Framework{ID: id, Roles: []roles.Path{role}, Sized: true}))
	}
	each := roomFor(tasksPerAgent)
	for i := range agents {
		require.NoError(b, a.AddAgent(allocator.Agent{ID: resources.AgentID(agentName(i)), Resources: each}))
	}
	return t
}

func roomFor(n int) resources.Resources {
	return resources.MustParse(fmt.Sprintf("cpus:%d;mem:%d", n*taskCPUs, n*taskMemory))
}

func (t *tender) place() []assignment {
	require.NoError(t.b, t.declare(t.allocator))
	require.NoError(t.b, t.allocator.Allocate(time.Now()))
	for event := range t.allocator.Events() {
		if err := t.answer(t.allocator, event); err != nil {
			t.b.Fatal(err)
		}
		t.record(event)
	}
	return t.placed
}

func (t *tender) stop() {}

func (t *tender) declare(a *allocator.Allocator) error {
	for _, id := range a.Frameworks() {
		if err := a.SetRequests(id, t.frameworks[id].requests...); err != nil {
			return err
		}
	}
	return nil
}

// answer is a framework's part: it starts its next task on an offer.
func (t *tender) answer(a *allocator.Allocator, event allocator.Event) error {
	offer, ok := event.(*allocator.Offer)
	if !ok {
		return nil
	}
	f := t.frameworks[offer.Framework]
	next := f.waiting[0]
	f.waiting = f.waiting[1:]
	return a.Accept(allocator.Accept{
		Framework: offer.Framework,
		Offers:    []allocator.OfferID{offer.ID},
		Tasks:     []allocator.Task{{ID: next}},
	})
}

// record is the master's part: it notes a launch.
func (t *tender) record(event allocator.Event) {
	if launch, ok := event.(*allocator.Launch); ok {
		t.placed = append(t.placed, assignment{task: string(launch.Task), agent: string(launch.Agent)})
	}
}
