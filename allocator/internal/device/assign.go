package device

import (
	"cmp"
	"slices"
)

// maxBacktracks bounds how often [Assign] takes a choice back.
const maxBacktracks = 10_000

// Assign gives each of several tasks its amount out of the free parts of one
// resource: idle devices for its whole units, and part of another for the rest.
// It returns nil if it finds no way to fit them all.
func Assign(free Parts, amounts []int64) []Parts {
	left, given := slices.Clone(free), make([]Parts, len(amounts))
	next := 0
	for task, amount := range amounts {
		for range amount / Whole {
			for next < len(left) && left[next].Amount < Whole {
				next++
			}
			if next == len(left) {
				return nil
			}
			given[task] = append(given[task], Part{left[next].Name, Whole})
			left[next].Amount = 0
		}
	}
	tasks := largestFirst(amounts, func(amount int64) int64 { return amount % Whole })
	fractions := make([]int64, len(tasks))
	for k, task := range tasks {
		fractions[k] = amounts[task] % Whole
	}
	at, ok := pack(left, fractions)
	if !ok {
		return nil
	}
	for k, task := range tasks {
		given[task].Add(Parts{{left[at[k]].Name, fractions[k]}})
	}
	return given
}

// largestFirst returns the indexes of the amounts whose size is not zero.
func largestFirst(amounts []int64, size func(int64) int64) (order []int) {
	for i, amount := range amounts {
		if size(amount) > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(size(amounts[j]), size(amounts[i])) })
	return order
}

// pack returns the index in left of a device for each fraction. Each goes on the
// tightest, and on the next tightest if those after it then do not fit.
func pack(left Parts, fractions []int64) (at []int, ok bool) {
	var least int64
	for backtracks := 0; len(at) < len(fractions); {
		amount := fractions[len(at)]
		if i := left.tightest(max(least, amount), nil); i >= 0 {
			left[i].Amount -= amount
			at, least = append(at, i), 0
			continue
		}
		if len(at) == 0 || backtracks == maxBacktracks {
			return nil, false
		}
		backtracks++
		last := len(at) - 1
		left[at[last]].Amount += fractions[last]
		at, least = at[:last], left[at[last]].Amount+1
	}
	return at, true
}

// Impose is [Assign] for tasks that already run beside others that use some of all.
// If they do not fit, it overloads the emptiest devices. No amount may exceed all.
func Impose(all, used Parts, amounts []int64) []Parts {
	if given := Assign(all.Without(used), amounts); given != nil {
		return given
	}
	left, given := slices.Clone(all), make([]Parts, len(amounts))
	for i, part := range left {
		left[i].Amount -= used.At(part.Name)
	}
	for _, task := range largestFirst(amounts, func(amount int64) int64 { return amount }) {
		slices.SortStableFunc(left, func(a, b Part) int { return cmp.Compare(b.Amount, a.Amount) })
		for i, rest := 0, amounts[task]; rest > 0; i, rest = i+1, rest-Whole {
			part := Part{left[i].Name, min(rest, Whole)}
			left[i].Amount -= part.Amount
			given[task].Add(Parts{part})
		}
	}
	return given
}
