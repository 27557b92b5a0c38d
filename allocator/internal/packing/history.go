package packing

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/allocator/placement"
)

const (
	// oneTask is what a task adds to a count, which leaves room to halve it.
	oneTask = 1024
	// forgottenBelow is the count at which a kind is too rare to remember.
	forgottenBelow = 64
	// shortestPeriod is the fewest tasks between two halvings of the counts.
	shortestPeriod = 4096
)

// A Kind is tasks that ask the same of devices.
type Kind struct {
	// Amount is their scalar: part of one device, or whole ones.
	Amount     int64
	Constraint placement.Constraint
	// CPUs and Mem are the mean of those tasks. Tasks of several devices are few
	// and large, so they are of one kind only if these are equal too.
	CPUs, Mem float64
	// Weight is a count of the tasks in a [History], and what they matter in a [Model].
	Weight int64
}

// split returns how many devices an amount takes, and how much of each.
func split(amount int64) (devices, each int64) {
	if amount < device.Whole {
		return min(amount, 1), amount
	}
	return amount / device.Whole, device.Whole
}

type kindKey struct {
	amount     int64
	constraint string
	cpus, mem  float64
}

func (k *Kind) key() kindKey {
	key := kindKey{amount: k.Amount, constraint: k.Constraint.String()}
	if k.Amount > device.Whole {
		key.cpus, key.mem = k.CPUs, k.Mem
	}
	return key
}

func compareKeys(a, b kindKey) int {
	return cmp.Or(cmp.Compare(a.amount, b.amount), cmp.Compare(a.constraint, b.constraint), cmp.Compare(a.cpus, b.cpus), cmp.Compare(a.mem, b.mem))
}

// History counts the recent tasks on the devices of one resource.
type History struct {
	// Arrivals and Ends count the tasks that have been seen and those that have ended.
	Arrivals, Ends int64
	// Gap is the number of tasks from one model to the next, and Fresh how many there
	// have been since the last. Unaged is how many there have been since a halving.
	Gap, Fresh, Unaged int

	kinds map[kindKey]*Kind
}

// Kinds returns a copy of the kinds, in an order that depends on nothing but them.
func (h *History) Kinds() (kinds []Kind) {
	for _, key := range slices.SortedFunc(maps.Keys(h.kinds), compareKeys) {
		kinds = append(kinds, *h.kinds[key])
	}
	return kinds
}

// Count adds tasks to their kind.
func (h *History) Count(tasks Kind) {
	key := tasks.key()
	k := h.kinds[key]
	if k == nil {
		if h.kinds == nil {
			h.kinds = map[kindKey]*Kind{}
		}
		h.kinds[key] = new(tasks)
		return
	}
	k.Weight += tasks.Weight
	// A division comes last, since some machines would fuse a product with the sum.
	k.CPUs += (tasks.CPUs - k.CPUs) * float64(tasks.Weight) / float64(k.Weight)
	k.Mem += (tasks.Mem - k.Mem) * float64(tasks.Weight) / float64(k.Weight)
}

// arrive counts some tasks of a kind, and reports whether a new model is due.
func (h *History) arrive(kind Kind, tasks int) bool {
	kind.Weight = int64(tasks) * oneTask
	h.Count(kind)
	h.Arrivals += kind.Weight
	h.Fresh += tasks
	h.Unaged += tasks
	return h.Fresh >= h.Gap
}

// age follows a new model. Models come ever more seldom, until there is one for each
// period, which is long enough to pay for pricing all the agents again.
func (h *History) age(agents int) {
	period := max(shortestPeriod, 2*agents)
	h.Gap, h.Fresh = min(max(h.Unaged, h.Gap), period), 0
	if h.Unaged < period {
		return
	}
	h.Arrivals, h.Ends, h.Unaged = h.Arrivals/2, h.Ends/2, 0
	for _, k := range h.kinds {
		k.Weight /= 2
	}
	maps.DeleteFunc(h.kinds, func(_ kindKey, k *Kind) bool { return k.Weight < forgottenBelow })
}
