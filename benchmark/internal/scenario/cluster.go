package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// An agentKind is some agents that have the same scalars.
type agentKind struct {
	count int
	size  resources.Quantities
}

func (b *builder) addAgents(spec agentSpec) error {
	f := &fields{}
	id := f.id("id", spec.ID)
	count := f.count("count", spec.Count, len(b.Agents), maxAgents)
	agent := allocator.Agent{
		Resources:  parse(f, "resources", spec.Resources, parseResources),
		Attributes: parse(f, "attributes", spec.Attributes, placement.ParseAttributes),
	}
	size := scalars(agent.Resources)
	agent.Devices = b.devices(f, spec.Devices, size, count)
	for i := 1; i <= count && f.err == nil; i++ {
		if agent.ID = resources.AgentID(id); spec.Count != nil {
			agent.ID = resources.AgentID(fmt.Sprintf("%s-%d", id, i))
		}
		f.check("id", claim(b.agentIDs, agent.ID))
		b.Agents = append(b.Agents, agent)
		var err error
		b.Capacity, err = b.Capacity.Add(size)
		f.check("resources", err)
	}
	b.kinds = append(b.kinds, agentKind{count, size})
	return f.err
}

// devices backs each unit of the named resources with a device, numbered from 0.
func (b *builder) devices(f *fields, names []string, size resources.Quantities, agents int) (devices []allocator.Device) {
	named := map[string]bool{}
	for _, name := range names {
		amount := size.Get(name)
		units := float64(amount / resources.Unit)
		if amount == 0 || amount%resources.Unit != 0 {
			f.check("devices", fmt.Errorf("the agent has %s of %.64q, where devices need a whole number above 0", amount, name))
		}
		f.check("devices", claim(named, name))
		b.deviceCount += f.count("devices", new(units*float64(agents)), b.deviceCount, maxDevices)
		for i := 0; i < int(units) && f.err == nil; i++ {
			devices = append(devices, allocator.Device{Resource: name, ID: strconv.Itoa(i)})
		}
	}
	return devices
}

func scalars(r resources.Resources) resources.Quantities {
	return r.Filter(func(item resources.Item) bool { return item.Kind() == resources.KindScalar }).Quantities()
}

// Amounts returns quantities as numbers.
func Amounts(q resources.Quantities) map[string]float64 {
	amounts := map[string]float64{}
	for name, amount := range q.All() {
		amounts[name] = amount.Float64()
	}
	return amounts
}

func parseResources(text string) (resources.Resources, error) {
	r, err := resources.Parse(text)
	if err == nil && r.IsEmpty() {
		err = errors.New("missing, or all zero")
	}
	return r, err
}

func claim[ID ~string](taken map[ID]bool, id ID) error {
	if taken[id] {
		return fmt.Errorf("%q is given twice", id)
	}
	taken[id] = true
	return nil
}

// openBox stands for a space, which people put in names and no role may have.
const openBox = "␣"

// RoleName returns a role as the input spelt it.
func RoleName(path roles.Path) string { return strings.ReplaceAll(string(path), openBox, " ") }

func parseRole(text string) (roles.Path, error) {
	if text == "" {
		return "", errMissing
	}
	path := roles.Path(strings.ReplaceAll(strings.TrimSpace(text), " ", openBox))
	return path, path.Validate()
}

func (b *builder) addRole(spec roleSpec) error {
	f := &fields{}
	role := roles.Config{
		Path:      parse(f, "role", spec.Role, parseRole),
		Weight:    or(spec.Weight, 1),
		Guarantee: parse(f, "guarantee", spec.Guarantee, resources.ParseQuantities),
		Limit:     parse(f, "limit", spec.Limit, resources.ParseLimits),
	}
	f.check("role", claim(b.rolePaths, role.Path))
	if role.Weight <= 0 {
		f.check("weight", errNotPositive)
	}
	b.Roles = append(b.Roles, role)
	return f.err
}

// addParents gives each ancestor that is not listed the guarantees of the roles
// under it, which the allocator wants a parent to cover.
func (b *builder) addParents() (err error) {
	implied := map[roles.Path]resources.Quantities{}
	for _, role := range b.Roles {
		for parent := role.Path.Parent(); parent != "" && !b.rolePaths[parent] && !role.Guarantee.IsEmpty(); parent = parent.Parent() {
			if implied[parent], err = implied[parent].Add(role.Guarantee); err != nil {
				return fmt.Errorf("roles: the guarantees under %q: %w", parent, err)
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(implied)) {
		b.Roles = append(b.Roles, roles.Config{Path: path, Guarantee: implied[path]})
	}
	return nil
}
