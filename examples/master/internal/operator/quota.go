package operator

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// quota is the whole configuration of roles. What a GET returns, a PUT takes.
type quota struct {
	Roles []roleQuota `json:"roles"`
	Force bool        `json:"force,omitempty"`
}

type roleQuota struct {
	Role      roles.Path `json:"role"`
	Weight    *float64   `json:"weight"`
	Guarantee amounts    `json:"guarantee"`
	Limit     amounts    `json:"limit"`
}

func getQuota(a *allocator.Allocator, _ *http.Request) (quota, error) {
	q := quota{Roles: []roleQuota{}}
	for _, c := range a.RoleConfigs() {
		q.Roles = append(q.Roles, roleQuota{c.Path, new(cmp.Or(c.Weight, 1)), amountsOf(c.Guarantee.All()), amountsOf(c.Limit.All())})
	}
	return q, nil
}

func putQuota(n *node.Node) endpoint {
	return func(r *http.Request) (any, error) {
		update, err := readQuota(r.Body)
		if err != nil {
			return nil, err
		}
		if err := n.Do(state.SetRoles(update)); err != nil {
			return nil, err
		}
		return reading(n, getQuota)(r)
	}
}

// readQuota is strict, since whatever it overlooked would be taken as removed.
func readQuota(body io.Reader) (update allocator.RoleUpdate, err error) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	var q quota
	if err := decoder.Decode(&q); err != nil {
		return update, fmt.Errorf("the body is not a quota in JSON: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return update, errors.New("the body goes on after the quota")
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
	c.Path = q.Role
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
	return c, nil
}
