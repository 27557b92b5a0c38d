package mesosapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
)

// runTimeLabel tells a task's simulated agent how long it runs.
const runTimeLabel = "run_time"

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
	for _, op := range call.Operations {
		err := b.add(op)
		switch {
		case op.ID == nil:
		case err != nil:
			b.Faults = append(b.Faults, state.Operated{ID: op.ID.Value, State: state.Invalid, Message: err.Error()})
		default:
			b.Feedback = append(b.Feedback, op.ID.Value)
		}
	}
	return b.Accept, nil
}

// add leaves out an operation that is at fault, as Mesos does, and says why.
func (b *acceptBuilder) add(op mesos.Offer_Operation) error {
	switch op.Type {
	case mesos.Offer_Operation_LAUNCH:
		var faults error
		for _, task := range op.Launch.GetTaskInfos() {
			faults = errors.Join(faults, b.launch(nil, task))
		}
		return faults
	case mesos.Offer_Operation_LAUNCH_GROUP:
		if op.LaunchGroup == nil {
			return missing("launch_group")
		}
		return b.launch(&op.LaunchGroup.Executor, op.LaunchGroup.TaskGroup.Tasks...)
	case mesos.Offer_Operation_RESERVE:
		if len(op.Reserve.GetSource()) > 0 {
			return errors.New("changing a reservation is not implemented; unreserve it first")
		}
		return b.change(allocator.Reserve, op.Reserve.GetResources())
	case mesos.Offer_Operation_UNRESERVE:
		return b.change(allocator.Unreserve, op.Unreserve.GetResources())
	case mesos.Offer_Operation_CREATE:
		return b.change(allocator.CreateVolume, op.Create.GetVolumes())
	case mesos.Offer_Operation_DESTROY:
		return b.change(allocator.DestroyVolume, op.Destroy.GetVolumes())
	default:
		return fmt.Errorf("%s is not implemented", op.Type)
	}
}

func (b *acceptBuilder) change(kind allocator.OperationKind, items []mesos.Resource) error {
	changed, err := resourcesOf(items)
	if err == nil {
		b.Operations = append(b.Operations, allocator.Operation{Kind: kind, Resources: changed})
	}
	return err
}

// launch adds all of the tasks or, if one is at fault, a status for each. They run
// under the executor unless they name their own.
func (b *acceptBuilder) launch(executor *mesos.ExecutorInfo, tasks ...mesos.TaskInfo) error {
	launches := make([]state.Launch, len(tasks))
	var fault error
	for i, task := range tasks {
		task.Executor = cmp.Or(task.Executor, executor)
		var err error
		if launches[i], err = b.launchOf(task); err != nil && fault == nil {
			fault = fmt.Errorf("task %.64q: %w", task.TaskID.Value, err)
		}
	}
	if fault == nil {
		b.Launches = append(b.Launches, launches...)
		return nil
	}
	for _, l := range launches {
		b.Faults = append(b.Faults, state.Status{Task: l.Task, Agent: l.Agent, State: state.Invalid, Message: fault.Error()})
	}
	return fault
}

func (b *acceptBuilder) launchOf(task mesos.TaskInfo) (state.Launch, error) {
	items := task.Resources
	// An agent has no executors, so one's resources go with its first task.
	if e := task.Executor; e != nil && !b.charged[e.ExecutorID.Value] {
		b.charged[e.ExecutorID.Value] = true
		items = slices.Concat(items, e.Resources)
	}
	used, badResources := resourcesOf(items)
	runTime, badRunTime := runTimeOf(task.Labels)
	launch := state.Launch{
		Task: state.TaskID(task.TaskID.Value), Agent: resources.AgentID(task.AgentID.Value),
		Resources: used, RunTime: runTime, Program: programOf(task.Command),
	}
	return launch, errors.Join(
		checkID("task_id", task.TaskID.Value), checkID("agent_id", task.AgentID.Value), badResources, badRunTime)
}

// programOf follows Mesos: the value is shell text unless the command says otherwise,
// and the first of the arguments is only the program's name.
func programOf(command *mesos.CommandInfo) (program protocol.Program) {
	switch {
	case command.GetValue() == "":
		return program
	case command.GetShell():
		program.Command = []string{"/bin/sh", "-c", command.GetValue()}
	default:
		program.Command = append([]string{command.GetValue()}, command.Arguments[min(1, len(command.Arguments)):]...)
	}
	program.Env = map[string]string{}
	for _, variable := range command.Environment.GetVariables() {
		program.Env[variable.Name] = variable.GetValue()
	}
	return program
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
	return state.DefaultRunTime, nil
}
