package mesosapi

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/roles"
)

const (
	maxIDBytes = 255
	uuidBytes  = 16
	// maxPeriod caps refusals, failover timeouts and run times.
	maxPeriod = 365 * 24 * time.Hour
)

// callOf translates a call that is made under a subscription.
func callOf(framework allocator.FrameworkID, call *scheduler.Call) (state.Call, error) {
	switch call.Type {
	case scheduler.Call_ACCEPT:
		return acceptOf(framework, call.Accept)
	case scheduler.Call_DECLINE:
		return declineOf(framework, call.Decline)
	case scheduler.Call_KILL:
		return killOf(framework, call.Kill)
	case scheduler.Call_ACKNOWLEDGE:
		return acknowledgeOf(framework, call.Acknowledge)
	case scheduler.Call_RECONCILE:
		return reconcileOf(framework, call.Reconcile)
	case scheduler.Call_RECONCILE_OPERATIONS:
		return reconcileOperationsOf(framework, call.ReconcileOperations)
	case scheduler.Call_ACCEPT_INVERSE_OFFERS:
		if call.AcceptInverseOffers == nil {
			return nil, missing("accept_inverse_offers")
		}
		ids, refuse := offerIDsOf(call.AcceptInverseOffers.InverseOfferIDs), refusalOf(call.AcceptInverseOffers.Filters)
		return state.AnswerInverse{Framework: framework, Offers: ids, Accept: true, Refuse: refuse}, nil
	case scheduler.Call_DECLINE_INVERSE_OFFERS:
		if call.DeclineInverseOffers == nil {
			return nil, missing("decline_inverse_offers")
		}
		ids, refuse := offerIDsOf(call.DeclineInverseOffers.InverseOfferIDs), refusalOf(call.DeclineInverseOffers.Filters)
		return state.AnswerInverse{Framework: framework, Offers: ids, Refuse: refuse}, nil
	case scheduler.Call_SUPPRESS:
		return state.Suppress{Framework: framework, Roles: rawPaths(call.Suppress.GetRoles())}, nil
	case scheduler.Call_REVIVE:
		return state.Revive{Framework: framework, Roles: rawPaths(call.Revive.GetRoles())}, nil
	case scheduler.Call_TEARDOWN:
		return state.Teardown{Framework: framework}, nil
	default:
		// Mesos promises nothing for MESSAGE or REQUEST. There are no executors to
		// SHUTDOWN, and no status of an operation asks to be acknowledged.
		return state.Tick{}, nil
	}
}

func declineOf(framework allocator.FrameworkID, call *scheduler.Call_Decline) (state.Call, error) {
	if call == nil {
		return nil, missing("decline")
	}
	return state.Decline{Framework: framework, Offers: offerIDsOf(call.OfferIDs), Refuse: refusalOf(call.Filters)}, nil
}

func killOf(framework allocator.FrameworkID, call *scheduler.Call_Kill) (state.Call, error) {
	if call == nil {
		return nil, missing("kill")
	}
	if call.TaskID.Value == "" {
		return nil, missing("task_id")
	}
	return state.Kill{Framework: framework, Task: state.TaskID(call.TaskID.Value)}, nil
}

func acknowledgeOf(framework allocator.FrameworkID, call *scheduler.Call_Acknowledge) (state.Call, error) {
	if call == nil {
		return nil, missing("acknowledge")
	}
	if len(call.UUID) != uuidBytes {
		return nil, fmt.Errorf("uuid has %d bytes, not %d", len(call.UUID), uuidBytes)
	}
	return state.Acknowledge{Framework: framework, Task: state.TaskID(call.TaskID.Value), UUID: call.UUID}, nil
}

func reconcileOf(framework allocator.FrameworkID, call *scheduler.Call_Reconcile) (state.Call, error) {
	if call == nil {
		return nil, missing("reconcile")
	}
	tasks := make([]state.TaskID, len(call.Tasks))
	for i, task := range call.Tasks {
		tasks[i] = state.TaskID(task.TaskID.Value)
	}
	return state.Reconcile{Framework: framework, Tasks: tasks}, nil
}

// reconcileOperationsOf finds none, since an operation is over with its accept.
func reconcileOperationsOf(framework allocator.FrameworkID, call *scheduler.Call_ReconcileOperations) (state.Call, error) {
	if call == nil {
		return nil, missing("reconcile_operations")
	}
	tell := state.Tell{Framework: framework}
	for _, op := range call.Operations {
		tell.Events = append(tell.Events, state.Operated{ID: op.OperationID.Value, State: state.Unknown})
	}
	return tell, nil
}

// checkID applies Mesos's rules for an ID that a framework chooses, and asks
// for UTF-8 besides, so that the ID comes out of the log as it went in.
func checkID(field, id string) error {
	switch {
	case id == "":
		return missing(field)
	case len(id) > maxIDBytes:
		return fmt.Errorf("%s has %d bytes, more than %d", field, len(id), maxIDBytes)
	case !utf8.ValidString(id):
		return fmt.Errorf("%s %q is not UTF-8", field, id)
	case strings.ContainsAny(id, `/\`) || strings.ContainsFunc(id, unicode.IsControl):
		return fmt.Errorf("%s %q holds a slash or a control character", field, id)
	}
	return nil
}

// offerIDsOf leaves zero, which no offer has, for an ID that this master cannot
// have made. To a framework IDs are opaque, so such a one is just a stale offer.
func offerIDsOf(ids []mesos.OfferID) []allocator.OfferID {
	offers := make([]allocator.OfferID, len(ids))
	for i, id := range ids {
		_ = offers[i].UnmarshalText([]byte(id.Value))
	}
	return offers
}

// refusalOf gives the default for a time that makes no sense, as Mesos does.
func refusalOf(filters *mesos.Filters) (refusal allocator.Period) {
	if d, err := durationOf(filters.GetRefuseSeconds()); err == nil {
		refusal = allocator.For(d)
	}
	return refusal
}

func durationOf(seconds float64) (time.Duration, error) {
	if seconds >= 0 { // which NaN is not
		return time.Duration(min(seconds, maxPeriod.Seconds()) * float64(time.Second)), nil
	}
	return 0, errors.New("must be zero or more seconds")
}

// pathsOf checks roles before they are logged, where JSON would mend one that is not UTF-8.
func pathsOf(names []string) ([]roles.Path, error) {
	paths := rawPaths(names)
	for _, path := range paths {
		if err := path.Validate(); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func rawPaths(names []string) (paths []roles.Path) {
	for _, name := range names {
		paths = append(paths, roles.Path(name))
	}
	return paths
}
