package allocator

import (
	"fmt"
	"maps"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// RoleWarning is a resource in a role's quota that is allowed, but has no effect.
type RoleWarning struct {
	_        [0]func()
	Role     roles.Path
	Resource string
	// NotScalar says that agents have it as a range or a set, which quota never counts.
	// Otherwise no agent has it, as when its name is misspelt.
	NotScalar bool
	// Message says it all in a sentence, whose wording may change.
	Message string
}

// String returns the message.
func (w RoleWarning) String() string { return w.Message }

// RoleWarnings returns what is likely to be a mistake in an update, in the order of its roles,
// or an error if it is malformed. It changes nothing, and looks at the agents only if
// there is something to warn of.
func (a *Allocator) RoleWarnings(update RoleUpdate) ([]RoleWarning, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if _, _, err := roletree.Check(engineConfigs(update.Roles)); err != nil {
		return nil, err
	}
	var warnings []RoleWarning
	for _, c := range update.Roles {
		named := maps.Collect(c.Guarantee.All())
		maps.Insert(named, c.Limit.All())
		maps.Insert(named, c.ChildLimit.All())
		for _, name := range cluster.SortedKeys(named) {
			if i, known := a.state.Ledger.Names.Index(name); !known || a.state.Ledger.Total.At(i) == 0 {
				warnings = append(warnings, RoleWarning{Role: c.Path, Resource: name})
			}
		}
	}
	if len(warnings) == 0 {
		return nil, nil
	}
	others := a.namesOfRangesAndSets()
	for i := range warnings {
		w, why := &warnings[i], "no agent has"
		w.NotScalar = others[w.Resource]
		if w.NotScalar {
			why = "is not a scalar, so is never counted"
		}
		w.Message = fmt.Sprintf("The quota of role %q names %q, which %s.", w.Role, w.Resource, why)
	}
	return warnings, nil
}

func (a *Allocator) namesOfRangesAndSets() map[string]bool {
	names := map[string]bool{}
	for ag := range a.state.AgentList.All() {
		for item := range ag.Total.Resources.All() {
			if item.Kind() != resources.KindScalar {
				names[item.Name()] = true
			}
		}
	}
	return names
}
