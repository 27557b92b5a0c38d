package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/encoding"
	mesosresources "github.com/mesos/mesos-go/api/v1/lib/resources"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"
	"github.com/stretchr/testify/assert"
)

// The load is bounded in time, in tasks, and in rate by a pause before each offer.
const (
	loadTime   = 100 * time.Second
	maxTasks   = 10_000
	offerPause = 10 * time.Millisecond
)

// load runs frameworks against a cluster, and keeps its own books of what they see.
type load struct {
	t     *testing.T
	nodes []*process

	mu        sync.Mutex
	draining  bool
	offers    map[string]bool
	epochs    map[string]bool
	tasks     map[string]*booking // by framework and task ID
	awaited   map[string]bool     // launched with a 202, and not yet heard of
	running   int                 // how many have ever run
	confirmed map[string]bool     // running, by reconciliation, since the drain began
}

// A booking is a task's claim on a port. Its times are the master's.
type booking struct {
	agent      string
	port       uint64
	lasting    bool
	start, end float64
}

func startLoad(t *testing.T, nodes []*process, first *process) *load {
	l := &load{
		t: t, nodes: nodes,
		offers: map[string]bool{}, epochs: map[string]bool{}, tasks: map[string]*booking{},
		awaited: map[string]bool{}, confirmed: map[string]bool{},
	}
	ctx, stop := context.WithTimeout(context.Background(), loadTime)
	var frameworks sync.WaitGroup
	for _, codec := range bothCodecs {
		frameworks.Go(func() {
			for i := slices.Index(nodes, first); ctx.Err() == nil; i++ {
				l.session(ctx, nodes[i%len(nodes)].master, codec)
				time.Sleep(50 * time.Millisecond)
			}
		})
	}
	t.Cleanup(func() {
		stop()
		frameworks.Wait()
	})
	return l
}

// session runs the framework that is named after the codec, until a call fails.
func (l *load) session(ctx context.Context, m master, codec encoding.Codec) {
	caller := newCaller(m, codec)
	info := mesos.FrameworkInfo{ID: &mesos.FrameworkID{Value: codec.Name}, FailoverTimeout: new(3600.0)}
	stream, err := caller.Call(ctx, calls.Subscribe(&info))
	if err != nil {
		return
	}
	defer stream.Close()
	for {
		var event scheduler.Event
		if stream.Decode(&event) != nil {
			return
		}
		if event.Type == scheduler.Event_OFFERS {
			time.Sleep(offerPause)
		}
		for _, call := range l.answer(codec.Name, event) {
			if calls.CallNoData(ctx, caller, call.With(calls.Framework(codec.Name))) != nil {
				return
			}
			l.taken(codec.Name, call)
		}
	}
}

// taken notes the tasks of a call that the master has answered for.
func (l *load) taken(framework string, call *scheduler.Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, op := range call.Accept.GetOperations() {
		l.awaited[framework+"/"+op.Launch.TaskInfos[0].TaskID.Value] = true
	}
}

func (l *load) answer(framework string, event scheduler.Event) (answers []*scheduler.Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	assert.NotEqual(l.t, "Framework has been removed", event.Error.GetMessage())
	for _, offer := range event.Offers.GetOffers() {
		answers = append(answers, l.use(framework, offer))
	}
	if event.Update != nil {
		s := event.Update.Status
		l.note(framework+"/"+s.TaskID.Value, s)
		if s.UUID != nil {
			answers = append(answers, calls.Acknowledge(s.AgentID.Value, s.TaskID.Value, s.UUID))
		}
	}
	if l.draining && len(event.Offers.GetOffers()) > 0 {
		answers = append(answers, calls.Reconcile())
	}
	return answers
}

// use launches a task on the lowest port, where a double booking would show
// soonest. One task in ten outlasts the test.
func (l *load) use(framework string, offer mesos.Offer) *scheduler.Call {
	assert.False(l.t, l.offers[offer.ID.Value], "offer %s is made twice", offer.ID.Value)
	epoch, _, _ := strings.Cut(offer.ID.Value, "-")
	l.offers[offer.ID.Value], l.epochs[epoch] = true, true

	ports, ok := mesosresources.Ports(offer.Resources...)
	if !ok || cpusOf(offer) < 0.01 || l.draining || len(l.tasks) >= maxTasks {
		return calls.Decline(offer.ID).With(calls.RefuseSeconds(time.Second))
	}
	id := fmt.Sprint("t", len(l.tasks))
	b := &booking{agent: offer.AgentID.Value, port: ports.Min(), lasting: len(l.tasks)%10 == 0}
	l.tasks[framework+"/"+id] = b
	runTime := 200 * time.Millisecond
	if b.lasting {
		runTime = time.Hour
	}
	port := mesosresources.Build().Name(mesosresources.NamePorts).Ranges(mesos.NewRanges(b.port)).Resource
	return acceptCall(offer, calls.OpLaunch(newTask(id, offer, runTime, cpus(0.01), port)))
}

func (l *load) note(task string, s mesos.TaskStatus) {
	delete(l.awaited, task)
	switch b, state := l.tasks[task], s.GetState(); {
	case s.GetReason() == mesos.REASON_RECONCILIATION && state != mesos.TASK_LOST:
		l.confirmed[task] = state == mesos.TASK_RUNNING
	case state == mesos.TASK_RUNNING && b.start == 0:
		b.start, b.end = s.GetTimestamp(), math.Inf(1)
		l.running++
	case state == mesos.TASK_RUNNING:
		assert.InDelta(l.t, b.start, s.GetTimestamp(), 0, "task %s starts twice", task)
	case state == mesos.TASK_FINISHED:
		b.end = s.GetTimestamp()
	default: // An accept may find its offer gone.
		assert.True(l.t, state == mesos.TASK_LOST && b.start == 0, "task %s: %v", task, &s)
	}
}

// progress returns how many tasks have run, and how many leaders have made offers.
func (l *load) progress() (tasks, epochs int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.running, len(l.epochs)
}

// drain stops launching, and waits until every launched task has finished or,
// if it is a lasting one, is confirmed to run. It returns those that ran.
func (l *load) drain() map[string]booking {
	l.t.Helper()
	ran := map[string]booking{}
	eventually(l.t, "every launched task is accounted for", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.draining = true
		for id, b := range l.tasks {
			if b.start != 0 {
				ran[id] = *b
			}
		}
		return len(l.awaited) == 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(ran)), func(id string) bool {
			return ran[id].lasting && !l.confirmed[id] || !ran[id].lasting && math.IsInf(ran[id].end, 1)
		})
	})
	return ran
}
