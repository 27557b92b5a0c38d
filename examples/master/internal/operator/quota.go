package operator

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/jsonapi"
	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// quota is the whole configuration of roles. What a GET returns, a PUT takes.
type quota struct {
	Roles []roleQuota `json:"roles"`
	Force bool        `json:"force,omitempty"`
	// Warnings tell of quota that has no effect. A PUT answers with them, and ignores them.
	Warnings []string `json:"warnings,omitempty"`
}

type roleQuota struct {
	Role      roles.Path `json:"role"`
	Weight    *float64   `json:"weight"`
	Guarantee amounts    `json:"guarantee"`
	Limit     amounts    `json:"limit"`

	ChildLimit amounts `json:"child_limit,omitempty"`
	Keep       amounts `json:"keep,omitempty"`
	LendAlways bool    `json:"lend_always,omitempty"`
}

func getQuota(s *state.State, _ *http.Request) (quota, error) {
	a := s.Allocator()
	q := quota{Roles: []roleQuota{}}
	for _, c := range a.RoleConfigs() {
		q.Roles = append(q.Roles, roleQuota{
			Role: c.Path, Weight: new(cmp.Or(c.Weight, 1)), Guarantee: amountsOf(c.Guarantee.All()), Limit: amountsOf(c.Limit.All()),
			ChildLimit: amountsOf(c.ChildLimit.All()), Keep: amountsOf(c.Keep.All()), LendAlways: c.LendAlways,
		})
	}
	return q, nil
}

func putQuota(n *node.Node) func(*http.Request) (quota, error) {
	return func(r *http.Request) (quota, error) {
		update, err := readQuota(r.Body)
		if err != nil {
			return quota{}, err
		}
		if err := n.Do(state.SetRoles(update)); err != nil {
			return quota{}, err
		}
		return jsonapi.Read(n, func(s *state.State) (quota, error) {
			q, _ := getQuota(s, r)
			warnings, err := s.Allocator().RoleWarnings(update)
			for _, warning := range warnings {
				q.Warnings = append(q.Warnings, warning.Message)
			}
			return q, err
		})
	}
}

func readQuota(body io.Reader) (update allocator.RoleUpdate, err error) {
	q, err := jsonapi.Decode[quota](body, "a quota")
	if err != nil {
		return update, err
	}
	if q.Roles == nil {
		return update, errors.New("roles is missing; an empty list removes all quota")
	}
	update.Force = q.Force
	for _, role := range q.Roles {
		config, err := role.config()
		if err != nil {
			return update, fmt.Errorf("role %.64q: %w", role.Role, err)
		}
		update.Roles = append(update.Roles, config)
	}
	return update, nil
}

func (q roleQuota) config() (c roles.Config, err error) {
	c.Path, c.LendAlways = q.Role, q.LendAlways
	if q.Weight != nil {
		if c.Weight = *q.Weight; c.Weight <= 0 { // The allocator would read 0 as 1.
			return c, errors.New("weight must be above zero")
		}
	}
	if c.Guarantee, err = parseAmounts(q.Guarantee, resources.NewQuantities); err != nil {
		return c, fmt.Errorf("guarantee: %w", err)
	}
	if c.Limit, err = parseAmounts(q.Limit, resources.NewLimits); err != nil {
		return c, fmt.Errorf("limit: %w", err)
	}
	if c.ChildLimit, err = parseAmounts(q.ChildLimit, resources.NewLimits); err != nil {
		return c, fmt.Errorf("child_limit: %w", err)
	}
	if c.Keep, err = parseAmounts(q.Keep, resources.NewQuantities); err != nil {
		return c, fmt.Errorf("keep: %w", err)
	}
	return c, nil
}
