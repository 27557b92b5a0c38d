package peers

import (
	"testing"

	"github.com/apache/yunikorn-core/pkg/common/configs"
	"github.com/apache/yunikorn-core/pkg/entrypoint"
	"github.com/apache/yunikorn-core/pkg/events"
	"github.com/apache/yunikorn-core/pkg/log"
	"github.com/apache/yunikorn-core/pkg/plugins"
	"github.com/apache/yunikorn-core/pkg/scheduler/ugm"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"github.com/stretchr/testify/require"
)

const managerID = "benchmark"

const queues = `
partitions:
  - name: default
    nodesortpolicy: {type: fair}
    preemption: {enabled: false}
    queues:
      - name: root
        submitacl: "*"
        queues: [{name: queue0}, {name: queue1}]
`

// settings turn off the work that placement does not need.
var settings = map[string]string{
	"log.level":                    "ERROR",
	configs.CMEventTrackingEnabled: "false",
	configs.HealthCheckInterval:    "0s",
}

// yuniKorn is a running YuniKorn core, and the resource manager that it calls back.
type yuniKorn struct {
	b        *testing.B
	services *entrypoint.ServiceContext
	asks     []*si.AllocationRequest
	placed   []assignment
	// registered gets a value for each node and application that is accepted.
	registered chan struct{}
	done       chan struct{}
}

func startYuniKorn(b *testing.B, s split) scheduler {
	log.UpdateLoggingConfig(settings)
	configs.SetConfigMap(settings)
	events.Init() // the event system is global, and cannot start again once stopped
	const manualScheduling, webService = false, false
	y := &yuniKorn{
		b:          b,
		services:   entrypoint.StartAllServicesWithParams(manualScheduling, webService),
		placed:     make([]assignment, 0, tasks),
		registered: make(chan struct{}, agents+s.tenants),
		done:       make(chan struct{}),
	}
	_, err := y.services.RMProxy.RegisterResourceManager(&si.RegisterResourceManagerRequest{
		RmID: managerID, PolicyGroup: "queues", Config: queues, ExtraConfig: settings,
	}, y)
	require.NoError(b, err)
	for tenant := range s.tenants {
		y.addApplication(tenant, s.tasksEach())
	}
	y.addNodes()
	for range agents + s.tenants {
		await(b, y.registered)
	}
	return y
}

// addApplication registers a tenant, and builds its asks.
func (y *yuniKorn) addApplication(tenant, count int) {
	id := tenantName(tenant)
	require.NoError(y.b, y.services.RMProxy.UpdateApplication(&si.ApplicationRequest{
		RmID: managerID,
		New: []*si.AddApplicationRequest{{
			ApplicationID: id,
			QueueName:     "root." + queueOf(tenant),
			Ugi:           &si.UserGroupInformation{User: "user", Groups: []string{"group"}},
		}},
	}))
	asks := make([]*si.Allocation, count)
	for i := range asks {
		asks[i] = &si.Allocation{AllocationKey: taskName(tenant, i), ApplicationID: id, ResourcePerAlloc: quantitiesFor(1)}
	}
	y.asks = append(y.asks, &si.AllocationRequest{RmID: managerID, Allocations: asks})
}

func (y *yuniKorn) addNodes() {
	nodes := make([]*si.NodeInfo, agents)
	for i := range nodes {
		nodes[i] = &si.NodeInfo{
			NodeID:              agentName(i),
			Action:              si.NodeInfo_CREATE,
			Attributes:          map[string]string{},
			SchedulableResource: quantitiesFor(tasksPerAgent),
		}
	}
	require.NoError(y.b, y.services.RMProxy.UpdateNode(&si.NodeRequest{RmID: managerID, Nodes: nodes}))
}

func quantitiesFor(n int64) *si.Resource {
	return &si.Resource{Resources: map[string]*si.Quantity{
		"vcore":  {Value: n * taskCPUs},
		"memory": {Value: n * taskMemory},
	}}
}

func (y *yuniKorn) place() []assignment {
	for _, request := range y.asks {
		require.NoError(y.b, y.services.RMProxy.UpdateAllocation(request))
	}
	await(y.b, y.done)
	return y.placed
}

// stop also clears the global state, which would burden the next run.
func (y *yuniKorn) stop() {
	y.services.StopAll()
	plugins.UnregisterSchedulerPlugins()
	ugm.GetUserManager().ClearUserTrackers()
	ugm.GetUserManager().ClearGroupTrackers()
}

func (y *yuniKorn) UpdateAllocation(response *si.AllocationResponse) error {
	for _, allocation := range response.New {
		y.placed = append(y.placed, assignment{task: allocation.AllocationKey, agent: allocation.NodeID})
		if len(y.placed) == tasks {
			close(y.done)
		}
	}
	return nil
}

func (y *yuniKorn) UpdateApplication(response *si.ApplicationResponse) error {
	for range response.Accepted {
		y.registered <- struct{}{}
	}
	return nil
}

func (y *yuniKorn) UpdateNode(response *si.NodeResponse) error {
	for range response.Accepted {
		y.registered <- struct{}{}
	}
	return nil
}

// The other callbacks cost nothing and refuse nothing.

func (*yuniKorn) Predicates(*si.PredicatesArgs) error { return nil }
func (*yuniKorn) PreemptionPredicates(*si.PreemptionPredicatesArgs) *si.PreemptionPredicatesResponse {
	return &si.PreemptionPredicatesResponse{}
}
func (*yuniKorn) SendEvent([]*si.EventRecord)                                              {}
func (*yuniKorn) UpdateContainerSchedulingState(*si.UpdateContainerSchedulingStateRequest) {}
