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

// entryOf translates a call. The entry is empty if the call asks for nothing.
func entryOf(framework allocator.FrameworkID, call *scheduler.Call) (entry state.Entry, err error) {
	switch call.Type {
	case scheduler.Call_ACCEPT:
		entry.Accept, err = acceptOf(framework, call.Accept)
	case scheduler.Call_DECLINE:
		entry.Decline, err = declineOf(framework, call.Decline)
	case scheduler.Call_KILL:
		entry.Kill, err = killOf(framework, call.Kill)
	case scheduler.Call_ACKNOWLEDGE:
		entry.Acknowledge, err = acknowledgeOf(framework, call.Acknowledge)
	case scheduler.Call_SUPPRESS:
		entry.Suppress, err = frameworkRolesOf(framework, call.Suppress.GetRoles())
	case scheduler.Call_REVIVE:
		entry.Revive, err = frameworkRolesOf(framework, call.Revive.GetRoles())
	case scheduler.Call_TEARDOWN:
		entry.Teardown = &state.Teardown{Framework: framework}
	default:
		err = errNotImplemented
	}
	return entry, err
}

func declineOf(framework allocator.FrameworkID, call *scheduler.Call_Decline) (*allocator.Decline, error) {
	if call == nil {
		return nil, missing("decline")
	}
	if len(call.OfferIDs) == 0 {
		return nil, nil
	}
	return &allocator.Decline{Framework: framework, Offers: offerIDsOf(call.OfferIDs), Refuse: refusalOf(call.Filters)}, nil
}

func killOf(framework allocator.FrameworkID, call *scheduler.Call_Kill) (*state.Kill, error) {
	if call == nil {
		return nil, missing("kill")
	}
	return &state.Kill{Framework: framework, Task: state.TaskID(call.TaskID.Value)}, checkID("task_id", call.TaskID.Value)
}

func acknowledgeOf(framework allocator.FrameworkID, call *scheduler.Call_Acknowledge) (*state.Acknowledge, error) {
	if call == nil {
		return nil, missing("acknowledge")
	}
	if len(call.UUID) != uuidBytes {
		return nil, fmt.Errorf("uuid has %d bytes, not %d", len(call.UUID), uuidBytes)
	}
	task := call.TaskID.Value
	return &state.Acknowledge{Framework: framework, Task: state.TaskID(task), UUID: call.UUID}, checkID("task_id", task)
}

func frameworkRolesOf(framework allocator.FrameworkID, names []string) (*state.FrameworkRoles, error) {
	paths, err := pathsOf(names)
	return &state.FrameworkRoles{Framework: framework, Roles: paths}, err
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
	var paths []roles.Path
	for _, name := range names {
		if err := roles.Path(name).Validate(); err != nil {
			return nil, err
		}
		paths = append(paths, roles.Path(name))
	}
	return paths, nil
}
