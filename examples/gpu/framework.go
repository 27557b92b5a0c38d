package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/roles"
)

// A framework keeps the tasks of one request running.
type framework struct {
	id      allocator.FrameworkID
	request allocator.Request
	say     func(format string, args ...any)

	offers   []allocator.OfferID // of a gang, until all have come
	accepted int
}

func (f *framework) spec() allocator.Framework {
	return allocator.Framework{ID: f.id, Roles: []roles.Path{roles.Path(f.id)}, Sized: true, GPU: true}
}

// Connected declares the request.
func (f *framework) Connected(a *allocator.Allocator) error {
	f.offers = nil
	return a.SetRequests(f.id, f.request)
}

// Handle accepts every offer, and says where tasks start and why they stop.
func (f *framework) Handle(a *allocator.Allocator, event allocator.Event) error {
	switch e := event.(type) {
	case *allocator.Offer:
		f.offers = append(f.offers, e.ID)
		if len(f.offers) >= e.GangSize {
			return f.accept(a)
		}
	case *allocator.Launch:
		f.say("%s starts on %s with CUDA_VISIBLE_DEVICES=%s", e.Task, e.Agent, visibleDevices(e.Devices))
	case *allocator.Kill:
		f.say("%s is stopped for a %s", e.Task, e.Cause)
	}
	return nil
}

// accept names no resources or devices, so each task gets those of its offer.
func (f *framework) accept(a *allocator.Allocator) error {
	call := allocator.Accept{Framework: f.id, Offers: f.offers}
	for _, offer := range f.offers {
		f.accepted++
		call.Tasks = append(call.Tasks, allocator.Task{ID: allocator.TaskID(fmt.Sprintf("%s-%02d", f.request.ID, f.accepted)), Offer: offer})
	}
	f.offers = nil
	if err := a.Accept(call); !errors.Is(err, allocator.ErrStale) {
		return err
	}
	return nil
}

// scale changes the count, and stops the newest tasks that are beyond it.
func (f *framework) scale(a *allocator.Allocator, count int) error {
	f.say("%s scales to %d tasks", f.id, count)
	f.request.Count = count
	if err := a.SetRequests(f.id, f.request); err != nil {
		return err
	}
	info, err := a.Framework(f.id)
	if err != nil {
		return err
	}
	for _, surplus := range info.Tasks[min(count, len(info.Tasks)):] {
		// A finished task would use up the count.
		if err := a.ReleaseAs(surplus, allocator.Evicted); err != nil {
			return err
		}
	}
	return nil
}

// visibleDevices is the value by which an agent shows a task only its own GPUs.
// Nothing keeps the tasks that share one within their parts.
func visibleDevices(devices []allocator.Device) string {
	var ids []string
	for _, device := range devices {
		if device.Resource == "gpus" {
			ids = append(ids, device.ID)
		}
	}
	return strings.Join(ids, ",")
}
