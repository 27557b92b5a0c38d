package allocator

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/roles"
)

func TestCountingAgreesWithCarving(t *testing.T) {
	checkHistories(t, 30, 30, func(t require.TestingT, h history) {
		m := newMachine(t, h, withSized|withPorts|withDevices, 0)
		m.watch = func(string, []any, []Event) {
			for _, j := range m.a.allJobs() {
				for ag := range m.a.state.AgentList.All() {
					mustCountAsItCarves(m.a, ag, j.Members[0])
				}
			}
		}
		m.run(func() { m.play(h, everyMove) })
	})
}

func mustCountAsItCarves(a *Allocator, ag *cluster.Agent, r *cluster.Request) {
	const most = 6
	var left, carved, counted ledger.Space
	left.Set(&ag.Free)
	n := 0
	for ; n < most; n++ {
		b := a.fit.Carve(&left, ag, r)
		mustEqual(a.fit.Fits(&left, ag, r), b != nil, "whether a task fits")
		if b == nil {
			break
		}
		must(left.Contains(&b.Space), "a task takes what is not there")
		left.Sub(&b.Space)
		carved.Add(&b.Space)
	}
	mustEqual(a.fit.Copies(&ag.Free, ag, r, most, nil), n, "the tasks that fit")
	mustEqual(a.fit.Copies(&ag.Free, ag, r, most, &counted), n, "the tasks that are added up")
	must(counted.Equal(&carved), "the tasks that fit add up to other resources than they take")
}

func TestTestingAFitAllocatesNothing(t *testing.T) {
	a := sure(New(Config{}))
	devices := []Device{{Resource: "gpus", ID: "0"}, {Resource: "gpus", ID: "1"}}
	require.NoError(t, a.AddAgent(Agent{ID: "a", Resources: items("cpus:8;gpus:2;ports:[1-5,9-9]"), Devices: devices}))
	require.NoError(t, a.AddFramework(Framework{ID: "f", Roles: []roles.Path{"r"}, Sized: true}))
	require.NoError(t, a.SetRequests("f", Request{ID: "r", Count: 1, Resources: items("cpus:1;gpus:0.4"), Ports: 2}))
	ag, r := a.state.Agents["a"], a.state.Frameworks["f"].Requests["r"]
	var fits bool
	var copies int
	assert.Zero(t, testing.AllocsPerRun(10, func() { fits, copies = a.fit.Fits(&ag.Free, ag, r), a.fit.Copies(&ag.Free, ag, r, 9, nil) }))
	assert.True(t, fits)
	assert.Equal(t, 3, copies)
}
