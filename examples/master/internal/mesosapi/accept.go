package mesosapi

import (
	"errors"
	"fmt"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
)

// A task's label tells its simulated agent how long it runs.
const (
	runTimeLabel   = "run_time"
	defaultRunTime = time.Second
)

// acceptBuilder gathers the operations of an accept.
type acceptBuilder struct {
	state.Accept
	charged map[string]bool // executors whose resources a task has taken on
}

func acceptOf(framework allocator.FrameworkID, call *scheduler.Call_Accept) (state.Call, error) {
	if call == nil {
		return nil, missing("accept")
	}
	if len(call.OfferIDs) == 0 && len(call.Operations) == 0 {
		return state.Tick{}, nil
	}
	b := acceptBuilder{charged: map[string]bool{}}
	b.Framework, b.Offers, b.Refuse = framework, offerIDsOf(call.OfferIDs), refusalOf(call.Filters)
	for i, op := range call.Operations {
		if err := b.add(op); err != nil {
			return nil, fmt.Errorf("operation %d (%s): %w", i+1, op.Type, err)
		}
	}
	return b.Accept, nil
}

func (b *acceptBuilder) add(op mesos.Offer_Operation) error {
	if op.ID != nil {
		return fmt.Errorf("feedback on operations is %w; leave out the id", errNotImplemented)
	}
	switch op.Type {
	case mesos.Offer_Operation_UNKNOWN:
		return missing("type")
	case mesos.Offer_Operation_LAUNCH:
		if op.Launch == nil {
			return missing("launch")
		}
		return b.launch(op.Launch.TaskInfos, nil)
	case mesos.Offer_Operation_LAUNCH_GROUP:
		if op.LaunchGroup == nil {
			return missing("launch_group")
		}
		return b.launch(op.LaunchGroup.TaskGroup.Tasks, &op.LaunchGroup.Executor)
	case mesos.Offer_Operation_RESERVE:
		if len(op.Reserve.GetSource()) > 0 {
			return fmt.Errorf("changing a reservation is %w; unreserve it first", errNotImplemented)
		}
		return b.change(allocator.Reserve, op.Reserve.GetResources())
	case mesos.Offer_Operation_UNRESERVE:
		return b.change(allocator.Unreserve, op.Unreserve.GetResources())
	case mesos.Offer_Operation_CREATE:
		return b.change(allocator.CreateVolume, op.Create.GetVolumes())
	case mesos.Offer_Operation_DESTROY:
		return b.change(allocator.DestroyVolume, op.Destroy.GetVolumes())
	default:
		return errNotImplemented
	}
}

func (b *acceptBuilder) change(kind allocator.OperationKind, items []mesos.Resource) error {
	changed, err := resourcesOf(items)
	b.Operations = append(b.Operations, allocator.Operation{Kind: kind, Resources: changed})
	return err
}

// launch adds tasks, which run under the executor unless they name their own.
func (b *acceptBuilder) launch(tasks []mesos.TaskInfo, executor *mesos.ExecutorInfo) error {
	for _, task := range tasks {
		if task.Executor == nil {
			task.Executor = executor
		}
		launch, err := b.launchOf(task)
		if err != nil {
			return fmt.Errorf("task %.64q: %w", task.TaskID.Value, err)
		}
		b.Launches = append(b.Launches, launch)
	}
	return nil
}

func (b *acceptBuilder) launchOf(task mesos.TaskInfo) (state.Launch, error) {
	items := task.Resources
	// A simulated agent has no executors, so one's resources go with its first task.
	if e := task.Executor; e != nil && !b.charged[e.ExecutorID.Value] {
		b.charged[e.ExecutorID.Value] = true
		items = slices.Concat(items, e.Resources)
	}
	used, badResources := resourcesOf(items)
	runTime, badRunTime := runTimeOf(task.Labels)
	launch := state.Launch{
		Task: state.TaskID(task.TaskID.Value), Agent: resources.AgentID(task.AgentID.Value),
		Resources: used, RunTime: runTime,
	}
	return launch, errors.Join(
		checkID("task_id", task.TaskID.Value), checkID("agent_id", task.AgentID.Value), badResources, badRunTime)
}

func runTimeOf(labels *mesos.Labels) (time.Duration, error) {
	for _, label := range labels.GetLabels() {
		if label.Key != runTimeLabel {
			continue
		}
		d, err := time.ParseDuration(label.GetValue())
		if err != nil || d < 0 {
			return 0, fmt.Errorf("label %s is %.64q, not a time such as 90s", runTimeLabel, label.GetValue())
		}
		return min(d, maxPeriod), nil
	}
	return defaultRunTime, nil
}
