package mesosapi

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// capabilities are the parts of the protocol that a framework understands.
type capabilities map[mesos.FrameworkInfo_Capability_Type]bool

func capabilitiesOf(info *mesos.FrameworkInfo) capabilities {
	can := capabilities{}
	for _, c := range info.GetCapabilities() {
		can[c.Type] = true
	}
	return can
}

// describe translates what SUBSCRIBE and UPDATE_FRAMEWORK have in common.
func (api *API) describe(info *mesos.FrameworkInfo, suppressedRoles []string, c *constrained) (state.Update, error) {
	failover, err := durationOf(info.GetFailoverTimeout())
	if err != nil {
		return state.Update{}, fmt.Errorf("failover_timeout %w", err)
	}
	id := cmp.Or(info.GetID().GetValue(), rand.Text())
	can := capabilitiesOf(info)
	paths, badRoles := rolesOf(info, can)
	suppressed, badSuppressed := pathsOf(suppressedRoles)
	minimums, badMinimums := minimumsOf(info.OfferFilters)
	constraints, badConstraints := c.byRole()
	framework := allocator.Framework{
		ID:          allocator.FrameworkID(id),
		Roles:       paths,
		Suppressed:  suppressed,
		GPU:         can[mesos.FrameworkInfo_Capability_GPU_RESOURCES],
		Revocable:   can[mesos.FrameworkInfo_Capability_REVOCABLE_RESOURCES],
		Shared:      can[mesos.FrameworkInfo_Capability_SHARED_RESOURCES],
		NoRefined:   !can[mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT],
		MaxOffers:   api.MaxOffers,
		Minimums:    minimums,
		Constraints: constraints,
	}
	return state.Update{Framework: framework, Failover: failover},
		errors.Join(checkID("framework_info.id", id), badRoles, badSuppressed, badMinimums, badConstraints)
}

func rolesOf(info *mesos.FrameworkInfo, can capabilities) ([]roles.Path, error) {
	role := info.GetRole() //nolint:staticcheck // Frameworks without MULTI_ROLE have no other.
	switch multiRole := can[mesos.FrameworkInfo_Capability_MULTI_ROLE]; {
	case multiRole && role != "*":
		return nil, errors.New("a MULTI_ROLE framework sets roles, not role")
	case multiRole:
		return pathsOf(info.Roles)
	case len(info.Roles) > 0:
		return nil, errors.New("roles needs the capability MULTI_ROLE")
	default:
		return pathsOf([]string{role})
	}
}

func minimumsOf(filters map[string]mesos.OfferFilters) (map[roles.Path][]resources.Quantities, error) {
	minimums := map[roles.Path][]resources.Quantities{}
	for role, filter := range filters {
		if filter.MinAllocatableResources == nil {
			continue
		}
		options := filter.MinAllocatableResources.Quantities
		if len(options) == 0 { // Mesos's way to say "no minimum"
			options = []mesos.OfferFilters_ResourceQuantities{{}}
		}
		for _, option := range options {
			minimum, err := quantitiesOf(option.Quantities)
			if err != nil {
				return nil, fmt.Errorf("offer_filters of role %.64q: %w", role, err)
			}
			minimums[roles.Path(role)] = append(minimums[roles.Path(role)], minimum)
		}
	}
	return minimums, nil
}
