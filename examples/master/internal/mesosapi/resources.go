package mesosapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/tender/tender/resources"
)

// resourcesOf goes by way of Mesos's JSON form, which both sides know.
func resourcesOf(items []mesos.Resource) (resources.Resources, error) {
	for _, item := range items {
		if v := item.Scalar.GetValue(); math.IsNaN(v) || math.IsInf(v, 0) {
			return resources.Resources{}, fmt.Errorf("resource %.64q is %v", item.Name, v)
		}
	}
	var parsed resources.Resources
	data, err := json.Marshal(items)
	if err == nil {
		err = json.Unmarshal(data, &parsed)
	}
	if err == nil && parsed.IsEmpty() { // The allocator would give such a task the whole offer.
		err = errors.New("resources are missing or all zero")
	}
	return parsed, err
}

func quantitiesOf(scalars map[string]mesos.Value_Scalar) (resources.Quantities, error) {
	amounts := map[string]resources.Amount{}
	for name, scalar := range scalars {
		amount, err := resources.ParseAmount(strconv.FormatFloat(scalar.Value, 'g', -1, 64))
		if err != nil {
			return resources.Quantities{}, err
		}
		amounts[name] = amount
	}
	return resources.NewQuantities(amounts)
}

// resources returns what the framework is shown of an offer.
func (can capabilities) resources(offered resources.Resources, allocation *mesos.Resource_AllocationInfo) ([]mesos.Resource, error) {
	refines := can[mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT]
	if !refines { // A shared volume may still be refined, which the older form cannot say.
		offered = offered.Filter(func(it resources.Item) bool { return len(it.Reservations()) <= 1 })
	}
	data, err := json.Marshal(offered)
	if err != nil {
		return nil, err
	}
	var items []mesos.Resource
	if err := json.Unmarshal(data, &items); err != nil {
		return nil, err
	}
	for i := range items {
		item := &items[i]
		item.AllocationInfo = allocation
		if !refines {
			toOlderForm(item)
		}
		if item.Reservations == nil { // In JSON, that would be null where clients expect a list.
			item.Reservations = []mesos.Resource_ReservationInfo{}
		}
	}
	return items, nil
}

// toOlderForm moves an item's reservation to the fields that held it before
// reservations could be refined.
func toOlderForm(item *mesos.Resource) {
	role := "*"
	if len(item.Reservations) > 0 {
		r := item.Reservations[0]
		role = r.GetRole()
		if r.GetType() == mesos.Resource_ReservationInfo_DYNAMIC {
			item.Reservation = &mesos.Resource_ReservationInfo{Principal: r.Principal, Labels: r.Labels}
		}
	}
	item.Role, item.Reservations = &role, nil //nolint:staticcheck // Older frameworks read it.
}
