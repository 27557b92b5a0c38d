package allocatortest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// AddRival adds a framework that wants count tasks, each with the resources in
// text such as "cpus:2". It has a role of its own that is guaranteed all that, so
// it reclaims what is not free; reclaim must be enabled. It leaves when its stay
// has passed, which withdraws its notices, or never if that is zero. AddRival
// returns its ID, which is also its role.
func (c *Cluster) AddRival(count int, each string, stay time.Duration) allocator.FrameworkID {
	c.t.Helper()
	if !c.config.Allocator.Reclaim.Enabled {
		c.failf("AddRival needs Config.Allocator.Reclaim.Enabled")
	}
	if count < 1 {
		c.failf("AddRival needs a count of at least 1, not %d", count)
	}
	c.notNegative("the rival's stay", stay)
	shape, err := resources.Parse(each)
	c.must("AddRival", err)
	var guarantee resources.Quantities
	for range count {
		guarantee, err = guarantee.Add(shape.Quantities())
		c.must("AddRival", err)
	}

	c.rivals++
	r := &rival{
		id:      allocator.FrameworkID(fmt.Sprint("rival-", c.rivals)),
		request: allocator.Request{ID: "claim", Resources: shape, Count: count},
	}
	role := roles.Path(r.id)
	configs := append(c.allocator.RoleConfigs(), roles.Config{Path: role, Guarantee: guarantee})
	_, err = c.allocator.SetRoles(allocator.RoleUpdate{Roles: configs, Force: true})
	c.must("AddRival", err)
	spec := allocator.Framework{ID: r.id, Roles: []roles.Path{role}, Sized: true, GPU: true}
	c.addClient(spec, &client{Framework: r, id: r.id, rival: true})
	if stay > 0 {
		c.After(stay, r.leave)
	}
	return r.id
}

type rival struct {
	id      allocator.FrameworkID
	request allocator.Request
}

func (r *rival) Connected(a *allocator.Allocator) error { return a.SetRequests(r.id, r.request) }

func (r *rival) Handle(a *allocator.Allocator, event allocator.Event) error {
	offer, ok := event.(*allocator.Offer)
	if !ok {
		return nil
	}
	task := allocator.Task{ID: allocator.TaskID(fmt.Sprint(r.id, "-", offer.ID))}
	err := a.Accept(allocator.Accept{Framework: r.id, Offers: []allocator.OfferID{offer.ID}, Tasks: []allocator.Task{task}})
	if errors.Is(err, allocator.ErrStale) || errors.Is(err, allocator.ErrNotFound) {
		return nil // The offer is over, or the rival has left.
	}
	return err
}

func (r *rival) leave(a *allocator.Allocator) error {
	others := slices.DeleteFunc(a.RoleConfigs(), func(config roles.Config) bool { return config.Path == roles.Path(r.id) })
	_, err := a.SetRoles(allocator.RoleUpdate{Roles: others, Force: true})
	return errors.Join(err, a.RemoveFramework(r.id))
}
