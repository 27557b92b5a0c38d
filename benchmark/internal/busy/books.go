package busy

import (
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

// Figures are what has happened since the warm-up.
type Figures struct {
	// Rounds is the time of each Allocate. Library is that of all calls, those included.
	Rounds  []time.Duration
	Library time.Duration

	Launches, Evictions int
	// ProbeWait is the longest wait of a large task within its role's guarantee.
	ProbeWait time.Duration
	// CPUsUsed is a percentage, of the agents without GPUs: few jobs may go on the others.
	CPUsUsed float64
}

// Audit compares the books with the allocator's, and returns the figures so far.
func (c *Cluster) Audit() Figures {
	stats := c.allocator.Stats()
	c.expect(stats.Tasks == len(c.tasks), "the allocator has %d tasks, not %d", stats.Tasks, len(c.tasks))
	for i, name := range names {
		c.expect(stats.OfferedOrUsed.Get(name) == c.used[i], "the allocator has %v in use, not %v", stats.OfferedOrUsed, c.used)
	}
	for _, j := range c.jobs {
		c.noteWait(j)
	}
	var used, total resources.Amount
	for _, m := range c.machines {
		if m.up && m.size[gpus] == 0 {
			used, total = used+m.used[cpus], total+m.size[cpus]
		}
	}
	c.figures.CPUsUsed = 100 * float64(used) / float64(total)
	return c.figures
}

// book enters a launch, and checks it against every rule.
func (c *Cluster) book(t *task, given resources.Resources) {
	j, m := t.job, t.machine
	var size vector
	for item := range given.All() {
		if i := slices.Index(names[:], item.Name()); i >= 0 {
			size[i] += item.Amount()
		}
		c.bookPorts(t, item.Ranges())
	}
	c.expect(size == j.size && len(t.ports) == j.ports, "%s got %v", t.id, given)
	c.checkPlace(t)
	m.tasks = append(m.tasks, t)
	c.charge(t, 1)
	c.expect(m.up && m.size.covers(m.used), "%s is overbooked: %v of %v", m.id, m.used, m.size)
	for r := j.team.role; r != nil; r = r.parent {
		c.expect(r.limit == vector{} || r.limit.covers(r.used), "%s is past its limit: %v of %v", r.path, r.used, r.limit)
	}
}

func (c *Cluster) bookPorts(t *task, ranges []resources.Range) {
	m := t.machine
	for _, r := range ranges {
		for port := r.Begin; port <= r.End; port++ {
			c.expect(!m.ports[port] && port >= firstPort && port <= lastPort, "port %d of %s is not free", port, m.id)
			m.ports[port] = true
			t.ports = append(t.ports, port)
		}
	}
}

func (c *Cluster) bookDevices(t *task, devices []allocator.Device) {
	m := t.machine
	var sum resources.Amount
	for _, d := range devices {
		sum += d.Amount
		m.onDevice[d.ID] += d.Amount
		c.expect(m.onDevice[d.ID] <= resources.Unit, "device %s of %s is overbooked", d.ID, m.id)
	}
	c.expect(!c.options.Devices || sum == t.job.size[gpus], "%s got the devices %v", t.id, devices)
	t.devices = devices
}

func (c *Cluster) checkPlace(t *task) {
	j, m := t.job, t.machine
	c.expect(j.rule != inZone || m.zone == j.zone, "%s is in the wrong zone", t.id)
	c.expect(j.rule != notOnSmall || m.kind != small, "%s is on a small agent", t.id)
	for _, other := range m.tasks {
		if j.rule == spreadOut && other.job == j || j.rule == awayFromIO && other.job.heavyIO {
			c.tb.Fatalf("%s is beside %s", t.id, other.id)
		}
	}
}

func (c *Cluster) unbook(t *task) {
	m := t.machine
	t.gone = true
	m.tasks = slices.DeleteFunc(m.tasks, func(other *task) bool { return other == t })
	for _, port := range t.ports {
		delete(m.ports, port)
	}
	for _, d := range t.devices {
		m.onDevice[d.ID] -= d.Amount
	}
	c.charge(t, -1)
	delete(c.tasks, t.id)
}

func (c *Cluster) charge(t *task, sign resources.Amount) {
	c.used.add(t.job.size, sign)
	t.machine.used.add(t.job.size, sign)
	for r := t.job.team.role; r != nil; r = r.parent {
		r.used.add(t.job.size, sign)
	}
}
