package allocator

import (
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/resources"
)

// takesDevicesAsOffered reports whether a task that takes all of an offer can have
// its devices unchecked. Those of a whole offer may be parts of several.
func takesDevicesAsOffered(spec *Task, o *cluster.Offer) bool {
	return len(spec.Devices) == 0 && (o.Request != nil || len(o.Bundle.Devices) == 0)
}

// A seating is the tasks of one pool being given its devices.
type seating struct {
	agent *cluster.Agent
	left  device.Parts
	seats []seat
}

// A seat is one task of a seating.
type seat struct {
	*part
	// These are copies: a pointer to the task would move every accept to the heap.
	id      TaskID
	named   []Device
	devices device.Parts
}

// checkDevices puts the tasks, which have their resources, on devices of their pools.
func (d *answer) checkDevices(a *Allocator, tasks []Task) error {
	var seatings []seating
	for i := range d.parts {
		p := &d.parts[i]
		if len(p.offer.Agent.Total.Devices)+len(tasks[i].Devices) == 0 {
			continue
		}
		if seatings == nil {
			seatings = make([]seating, len(d.pools))
		}
		s := &seatings[p.offer.Pool]
		s.agent, s.seats = p.offer.Agent, append(s.seats, seat{part: p, id: tasks[i].ID, named: tasks[i].Devices})
	}
	if seatings == nil {
		return nil
	}
	for _, o := range d.offers {
		seatings[o.Pool].left.Add(o.Bundle.Devices)
	}
	for i := range seatings {
		if err := seatings[i].check(a); err != nil {
			return err
		}
	}
	return nil
}

func (s *seating) check(a *Allocator) error {
	if s.agent == nil {
		return nil
	}
	for i := range s.seats {
		if err := s.takeNamed(a, &s.seats[i]); err != nil {
			return fmt.Errorf("task %q: %w", s.seats[i].id, err)
		}
	}
	for backed := range s.agent.Total.Devices.ByResource() {
		if err := s.giveRest(backed[0].Name); err != nil {
			return err
		}
	}
	for _, t := range s.seats {
		t.bundle = t.bundle.WithDevices(t.devices)
	}
	return nil
}

func (s *seating) takeNamed(a *Allocator, t *seat) error {
	named, err := a.taskDevices(t.named, t.bundle.Resources)
	if err != nil {
		return err
	}
	for _, p := range named {
		if s.agent.Total.Devices.At(p.Name) == 0 {
			return fmt.Errorf("%w: agent %q has no device %q of %s", ErrInvalid, s.agent.ID, p.ID, p.Resource)
		}
		if left := s.left.At(p.Name); left < p.Amount {
			return fmt.Errorf("%w: it needs %v of device %q of %s, and its offers have %v left",
				ErrInsufficient, resources.Amount(p.Amount), p.ID, p.Resource, resources.Amount(left))
		}
	}
	s.left.Sub(named)
	t.devices = named
	return nil
}

// giveRest finds devices of one resource for the tasks that named none. A task keeps
// those of its sized offer if it can, since its framework may have acted on them.
func (s *seating) giveRest(of *device.Name) error {
	var unseated []*seat
	var amounts []int64
	for i := range s.seats {
		t := &s.seats[i]
		amount := t.bundle.Scalars.At(of.Index)
		if err := checkPlaceable(of.Resource, amount); err != nil {
			return fmt.Errorf("task %q: %w", t.id, err)
		}
		switch offered := t.offer.Bundle.Devices.Of(of.Resource); {
		case t.devices.Of(of.Resource).Sum() == amount:
		case t.sized && offered.Sum() == amount && s.left.Contains(offered):
			s.left.Sub(offered)
			t.devices.Add(offered)
		default:
			unseated, amounts = append(unseated, t), append(amounts, amount)
		}
	}
	free := s.left.Of(of.Resource)
	given := device.Assign(free, amounts)
	if given == nil {
		largest := unseated[slices.Index(amounts, slices.Max(amounts))]
		return fmt.Errorf("task %q: %w: no way was found to put %s of %s on the devices of agent %q, of which the offers have left %.200s",
			largest.id, ErrInsufficient, counted(len(amounts), "task"), of.Resource, s.agent.ID, describeParts(free))
	}
	for i, t := range unseated {
		t.devices.Add(given[i])
	}
	return nil
}

// describeParts returns a phrase such as `["0":0.4 "1":1]`.
func describeParts(parts device.Parts) string {
	each := make([]string, len(parts))
	for i, p := range parts {
		each[i] = fmt.Sprintf("%q:%v", p.ID, resources.Amount(p.Amount))
	}
	return fmt.Sprint(each)
}
