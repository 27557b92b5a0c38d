package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// A line has the members of every operation. Which it may use is in [operations].
type line struct {
	Op        string                `json:"op"`
	Agent     resources.AgentID     `json:"agent"`
	Framework allocator.FrameworkID `json:"framework"`
	Role      roles.Path            `json:"role"`
	Resources string                `json:"resources"`

	FairnessExclude []string `json:"fairness_exclude"`
	FilterGPUs      *bool    `json:"filter_gpus"`
	// MinAllocatable is a list in init, and lists by role in a framework.
	MinAllocatable json.RawMessage `json:"min_allocatable"`

	Attributes string `json:"attributes"`
	Used       []use  `json:"used"`

	Roles       []roles.Path                 `json:"roles"`
	Suppressed  []roles.Path                 `json:"suppressed"`
	GPU         bool                         `json:"gpu"`
	Constraints map[roles.Path][][]condition `json:"constraints"`

	Weight     float64 `json:"weight"`
	Guarantees string  `json:"guarantees"`
	Limits     string  `json:"limits"`

	Offers        json.RawMessage `json:"offers"`
	RefuseSeconds float64         `json:"refuse_seconds"`
	Seconds       float64         `json:"seconds"`
}

type use struct {
	Framework allocator.FrameworkID `json:"framework"`
	Role      roles.Path            `json:"role"`
	Resources string                `json:"resources"`
}

type condition struct {
	Attribute string `json:"attribute"`
	Op        string `json:"op"`
	Value     string `json:"value"`
}

// An operation lists its members, separated by spaces, and says how it is played.
type operation struct {
	required, optional string
	play               func(*player, line) error
}

const frameworkOptions = "suppressed gpu min_allocatable constraints"

var operations = map[string]operation{
	"init": {"", "min_allocatable fairness_exclude filter_gpus", (*player).init},

	"add_agent":        {"agent resources", "attributes used", (*player).addAgent},
	"update_agent":     {"agent resources", "", (*player).updateAgent},
	"remove_agent":     {"agent", "", func(p *player, l line) error { return p.RemoveAgent(l.Agent) }},
	"activate_agent":   {"agent", "", func(p *player, l line) error { return p.ActivateAgent(l.Agent) }},
	"deactivate_agent": {"agent", "", func(p *player, l line) error { return p.DeactivateAgent(l.Agent) }},
	"reserve":          {"agent resources", "", func(p *player, l line) error { return p.operate(allocator.Reserve, l) }},
	"unreserve":        {"agent resources", "", func(p *player, l line) error { return p.operate(allocator.Unreserve, l) }},

	"add_framework":        {"framework roles", frameworkOptions, func(p *player, l line) error { return describe(l, p.AddFramework) }},
	"update_framework":     {"framework roles", frameworkOptions, func(p *player, l line) error { return describe(l, p.UpdateFramework) }},
	"remove_framework":     {"framework", "", func(p *player, l line) error { return p.RemoveFramework(l.Framework) }},
	"activate_framework":   {"framework", "", func(p *player, l line) error { return p.ActivateFramework(l.Framework) }},
	"deactivate_framework": {"framework", "", func(p *player, l line) error { return p.DeactivateFramework(l.Framework) }},
	"suppress":             {"framework", "roles", func(p *player, l line) error { return p.Suppress(l.Framework, l.Roles...) }},
	"revive":               {"framework", "roles", func(p *player, l line) error { return p.Revive(l.Framework, l.Roles...) }},

	"set_weight": {"role weight", "", (*player).setWeight},
	"set_quota":  {"role", "guarantees limits", (*player).setQuota},

	"allocate": {"", "offers", func(p *player, _ line) error { return p.Allocate(p.now()) }},
	"accept":   {"framework role agent resources refuse_seconds", "", (*player).accept},
	"decline":  {"framework role agent refuse_seconds", "", (*player).accept},
	"release":  {"framework role agent resources", "", (*player).release},
	"advance":  {"seconds", "", (*player).advance},
}

func decode[T any](text []byte) (T, error) {
	value, fault := input.DecodeJSON[T](text)
	if fault != nil {
		return value, errors.New(fault.Cause)
	}
	return value, nil
}

func parseLine(text []byte) (line, operation, error) {
	l, err := decode[line](text)
	if err != nil {
		return l, operation{}, err
	}
	op, known := operations[l.Op]
	if !known {
		return l, op, fmt.Errorf("unknown op %.40q", l.Op)
	}
	members, err := decode[map[string]json.RawMessage](text)
	for name := range strings.FieldsSeq(op.required) {
		if value := members[name]; value == nil || string(value) == "null" {
			return l, op, fmt.Errorf("%s: %s is missing", l.Op, name)
		}
	}
	allowed := strings.Fields("op " + op.required + " " + op.optional)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(allowed, name) {
			return l, op, fmt.Errorf("%s takes no %s", l.Op, name)
		}
	}
	return l, op, err
}

// describe passes the framework of a line to a call.
func describe(l line, call func(allocator.Framework) error) error {
	f := allocator.Framework{
		ID: l.Framework, Roles: l.Roles, Suppressed: l.Suppressed, GPU: l.GPU,
		Minimums:    map[roles.Path][]resources.Quantities{},
		Constraints: map[roles.Path]placement.Constraint{},
	}
	texts, err := decodeMinimums[map[roles.Path][]string](l)
	if err != nil {
		return err
	}
	for _, role := range slices.Sorted(maps.Keys(texts)) {
		if f.Minimums[role], err = parseMinimums(texts[role]); err != nil {
			return err
		}
	}
	for _, role := range slices.Sorted(maps.Keys(l.Constraints)) {
		if f.Constraints[role], err = parseConstraint(l.Constraints[role]); err != nil {
			return fmt.Errorf("constraints: %w", err)
		}
	}
	return call(f)
}

func decodeMinimums[T any](l line) (texts T, err error) {
	if l.MinAllocatable == nil {
		return texts, nil
	}
	if texts, err = decode[T](l.MinAllocatable); err != nil {
		return texts, fmt.Errorf("min_allocatable: %w", err)
	}
	return texts, nil
}

// parseMinimums gives an empty list the one empty entry that means no minimum.
func parseMinimums(texts []string) (minimums []resources.Quantities, err error) {
	minimums = make([]resources.Quantities, max(1, len(texts)))
	for i, text := range texts {
		if minimums[i], err = resources.ParseQuantities(text); err != nil {
			return nil, fmt.Errorf("min_allocatable: %w", err)
		}
	}
	return minimums, nil
}

func parseConstraint(groups [][]condition) (_ placement.Constraint, err error) {
	alternatives := make([]placement.Constraint, len(groups))
	for i, group := range groups {
		conditions := make([]placement.Condition, len(group))
		for j, c := range group {
			conditions[j] = placement.Condition{Name: c.Attribute, Value: c.Value}
			if err := conditions[j].Op.UnmarshalText([]byte(c.Op)); err != nil {
				return placement.Constraint{}, err
			}
		}
		if alternatives[i], err = placement.Require(conditions...); err != nil {
			return placement.Constraint{}, err
		}
	}
	return placement.AnyOf(alternatives...), nil
}
