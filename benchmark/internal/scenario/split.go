package scenario

import (
	"cmp"
	"math"
	"slices"

	"github.com/tender/tender/resources"
)

// A vector has an amount for each of a trace's resources.
type vector []resources.Amount

// A lot is some tasks, or some agents, of one size.
type lot struct {
	count int
	size  vector
}

func (v vector) isZero() bool { return slices.Max(v) == 0 }

// holds returns how many times v holds w, which is not zero.
func (v vector) holds(w vector) int {
	times := resources.Amount(math.MaxInt32)
	for i, amount := range w {
		if amount > 0 {
			times = min(times, v[i]/amount)
		}
	}
	return int(times)
}

func (v vector) less(times int, w vector) vector {
	rest := slices.Clone(v)
	for i, amount := range w {
		rest[i] -= resources.Amount(times) * amount
	}
	return rest
}

// covering returns how many agents of a size hold v between them, or 0 if no gang could.
func (v vector) covering(agent vector) int {
	needed := resources.Amount(1)
	for i, amount := range v {
		if amount > 0 && agent[i] == 0 {
			return 0
		} else if amount > 0 {
			needed = max(needed, (amount+agent[i]-1)/agent[i])
		}
	}
	if needed > maxGangTasks {
		return 0
	}
	return int(needed)
}

// split divides a row into tasks that the agents have room for, largest first. It
// keeps the number of nodes that the log gives if it can, and otherwise makes few
// tasks. A row that the cluster cannot hold never starts, and is explained.
func split(size vector, nodes int, agents []lot) []lot {
	agents = slices.DeleteFunc(slices.Clone(agents), func(kind lot) bool { return size.covering(kind.size) == 0 })
	if len(agents) == 0 {
		return []lot{{1, size}}
	}
	slices.SortStableFunc(agents, func(a, b lot) int {
		return cmp.Or(size.covering(a.size)-size.covering(b.size), slices.Compare(b.size, a.size))
	})
	var ways [][]lot
	if nodes > 1 && nodes <= maxGangTasks && slices.Max(size) >= resources.Amount(nodes)*resources.Unit {
		ways = append(ways, divide(size, nodes, make(vector, len(size))))
	}
	for _, kind := range agents {
		ways = append(ways, divide(size, size.covering(kind.size), kind.size))
	}
	if i := slices.IndexFunc(ways, func(tasks []lot) bool { return fit(tasks, agents) }); i >= 0 {
		return ways[i]
	}
	if tasks := fill(size, agents); tasks != nil {
		return tasks
	}
	return ways[0]
}

// A share gives the first tasks of a job more of a resource than the rest.
type share struct {
	first      int
	more, less resources.Amount
}

// shareOut makes equal shares where those are whole. Otherwise it fills agents and
// leaves a remainder or, if the resource needs fewer agents, is as even as whole units allow.
func shareOut(total resources.Amount, tasks int, agent resources.Amount) share {
	n, unit := resources.Amount(tasks), resources.Amount(1)
	if total%resources.Unit == 0 && agent%resources.Unit == 0 {
		unit = resources.Unit
	}
	each, over := total/unit/n*unit, total/unit%n
	if over > 0 && agent > 0 && total > (n-1)*agent {
		return share{tasks - 1, agent, total - (n-1)*agent}
	}
	return share{int(over), each + unit, each}
}

// divide cuts a size into so many tasks, for agents of a size that is zero if unknown.
func divide(size vector, tasks int, agent vector) (lots []lot) {
	shares := make([]share, len(size))
	for i, total := range size {
		shares[i] = shareOut(total, tasks, agent[i])
	}
	for from := 0; from < tasks; {
		to, each := tasks, make(vector, len(size))
		for i, s := range shares {
			if each[i] = s.less; from < s.first {
				to, each[i] = min(to, s.first), s.more
			}
		}
		if !each.isZero() {
			lots = append(lots, lot{to - from, each})
		}
		from = to
	}
	return lots
}

// fit reports whether the tasks, taken in order, find room on the empty agents.
func fit(tasks, agents []lot) bool {
	free := slices.Clone(agents)
	for _, task := range tasks {
		for i := 0; i < len(free) && task.count > 0; i++ {
			each := min(task.count, free[i].size.holds(task.size))
			if each == 0 || free[i].count == 0 {
				continue
			}
			used := min(free[i].count, task.count/each)
			task.count -= used * each
			// The agents that are left come next, for any tasks too few to fill one.
			free = slices.Insert(free, i+1, lot{free[i].count - used, free[i].size})
			free[i] = lot{used, free[i].size.less(each, task.size)}
		}
		if task.count > 0 {
			return false
		}
	}
	return true
}

// fill takes whole agents of every kind in turn, for a row that needs nearly all
// of a mixed cluster. It returns nil if they run out.
func fill(size vector, agents []lot) (tasks []lot) {
	total := 0
	for _, kind := range agents {
		for kind.count > 0 && !size.isZero() {
			each := make(vector, len(size))
			for i := range each {
				each[i] = min(size[i], kind.size[i])
			}
			count := min(kind.count, size.holds(each))
			tasks, size = append(tasks, lot{count, each}), size.less(count, each)
			kind.count -= count
			total += count
		}
	}
	if !size.isZero() || total > maxGangTasks {
		return nil
	}
	return tasks
}
