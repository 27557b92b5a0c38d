package packing

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/allocator/internal/heap"
	"github.com/tender/tender/allocator/internal/list"
)

// A build is what an agent has when it is empty.
type build struct {
	mask               uint64 // of the model's constraints that it meets
	devices, cpus, mem int64
}

// gaps is what is free on each device that is partly used, least first, in two bytes each.
type gaps string

func (g gaps) all() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i := 0; i < len(g); i += 2 {
			if !yield(int64(g[i])<<8 | int64(g[i+1])) {
				return
			}
		}
	}
}

// A profile is all that an agent's price depends on.
type profile struct {
	build
	// free is the scalar that is free, on devices or on an agent without any.
	free, freeCPUs, freeMem, idle int64
	gaps                          gaps
	taints                        string
}

// compareProfiles puts the least free first. The other fields only make the order total.
func compareProfiles(a, b *profile) int {
	switch {
	case a.free != b.free:
		return cmp.Compare(a.free, b.free)
	case a.freeCPUs != b.freeCPUs:
		return cmp.Compare(a.freeCPUs, b.freeCPUs)
	}
	return cmp.Or(cmp.Compare(a.freeMem, b.freeMem), cmp.Compare(a.idle, b.idle), cmp.Compare(a.gaps, b.gaps),
		cmp.Compare(a.devices, b.devices), cmp.Compare(a.cpus, b.cpus), cmp.Compare(a.mem, b.mem),
		cmp.Compare(a.mask, b.mask), cmp.Compare(a.taints, b.taints))
}

// A state is the agents of one profile, which are priced as one. It ends with its
// last agent. Even a large cluster has few, since agents and tasks come in few sizes.
type state struct {
	profile
	index  int // in the roll
	agents heap.Heap[*member, byArrival]

	// value and prospects are as appraiser worked them out.
	appraiser *tariff
	value     int64
	prospects []prospect
}

// A member is an agent's place in a packer.
type member struct {
	agent *cluster.Agent
	seq   uint64
	state *state // nil while it is out of service
	place heap.Place
	link  list.Link[member] // among those that have changed
	// mask is its build's, unless it has to be worked out again.
	mask   uint64
	masked bool
}

type byArrival struct{}

func (byArrival) Less(a, b *member) bool      { return a.seq < b.seq }
func (byArrival) Place(m *member) *heap.Place { return &m.place }

// inOrder yields the state's agents in the order of their arrival.
func (s *state) inOrder() iter.Seq[*cluster.Agent] {
	return func(yield func(*cluster.Agent) bool) {
		members := s.agents.Items()
		if !yield(members[0].agent) {
			return
		}
		next := heap.NewPile(nil, func(i, j *int) bool { return members[*i].seq < members[*j].seq })
		for i := 0; ; {
			for child := 2*i + 1; child < min(2*i+3, len(members)); child++ {
				next.Push(child)
			}
			if next.Len() == 0 {
				return
			}
			i = next.Pop()
			if !yield(members[i].agent) {
				return
			}
		}
	}
}

// changed notes that an agent may have another profile, or has gone.
func (p *Packer) changed(ag *cluster.Agent, reshaped bool) {
	m := p.members[ag]
	if m == nil {
		m = &member{agent: ag, seq: ag.Seq}
		p.members[ag] = m
	}
	m.masked = m.masked && !reshaped
	p.stale.Keep(&m.link, m, ag.Total != nil)
	if ag.Total == nil {
		p.leave(m)
		delete(p.members, ag)
		if len(p.members) == 0 {
			p.dropQueues()
		}
	}
}

// sync moves the agents that have changed to their states. A trial placement that has
// been taken back moves nothing.
func (p *Packer) sync() {
	for m := p.stale.First(); m != nil; m = p.stale.First() {
		p.stale.Remove(&m.link)
		if !m.agent.Active {
			p.leave(m)
		} else if now := p.profileOf(m); m.state == nil || m.state.profile != now {
			p.leave(m)
			p.join(m, now)
		}
	}
}

func (p *Packer) join(m *member, now profile) {
	s := p.states[now]
	if s == nil {
		s = &state{profile: now}
		p.states[now] = s
		p.roll.add(s)
	}
	s.agents.Put(m)
	m.state = s
}

func (p *Packer) leave(m *member) {
	s := m.state
	if s == nil {
		return
	}
	s.agents.Remove(m)
	m.state = nil
	if s.agents.Len() == 0 {
		delete(p.states, s.profile)
		p.roll.remove(s)
		s.prospects = nil // queues may keep the rest for a while
	}
}

func (p *Packer) profileOf(m *member) profile {
	ag := m.agent
	if !m.masked {
		m.mask, m.masked = p.model.maskOf(ag.Attributes), true
	}
	now := profile{
		build:    build{m.mask, int64(len(ag.Total.Devices.Of(p.Resource))), p.amount(ag.Total.Scalars, "cpus"), p.amount(ag.Total.Scalars, "mem")},
		freeCPUs: p.amount(ag.FreeScalars, "cpus"), freeMem: p.amount(ag.FreeScalars, "mem"),
	}
	if now.devices == 0 {
		now.free = p.amount(ag.FreeScalars, p.Resource)
	} else {
		now.readDevices(ag.Free.Devices.Of(p.Resource))
	}
	if ag.Restrictions != nil {
		for _, t := range ag.Restrictions.Taints {
			now.taints += t.Text + "\x00"
		}
	}
	return now
}

func (now *profile) readDevices(free device.Parts) {
	partial := make([]uint16, 0, 16)
	for _, part := range free {
		now.free += part.Amount
		if part.Amount == device.Whole {
			now.idle++
		} else {
			partial = append(partial, uint16(part.Amount))
		}
	}
	slices.Sort(partial)
	text := make([]byte, 0, 32)
	for _, amount := range partial {
		text = binary.BigEndian.AppendUint16(text, amount)
	}
	now.gaps = gaps(text)
}
