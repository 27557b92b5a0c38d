package device

import (
	"cmp"
	"math"
	"slices"

	"github.com/tender/tender/internal/vec"
)

// Placeable reports whether an amount can go on devices: as part of one, or as whole ones.
func Placeable(amount int64) bool { return amount < Whole || amount%Whole == 0 }

// Copies returns how many tasks that need some scalars fit the free parts of an
// agent that has all. Scalars that no device backs set no bound.
func (p Parts) Copies(all Parts, needs vec.V) int64 {
	most := int64(math.MaxInt64)
	for backed := range all.ByResource() {
		if amount := needs.At(backed[0].Index); amount > 0 {
			most = min(most, p.Of(backed[0].Resource).copiesOf(amount))
		}
	}
	return most
}

func (p Parts) copiesOf(amount int64) (n int64) {
	if !Placeable(amount) {
		return 0
	}
	each := min(amount, Whole)
	for _, part := range p {
		if part.Amount >= each {
			n += int64(uint32(min(part.Amount, Whole)) / uint32(each))
		}
	}
	return n / (amount / each)
}

// Pick returns the parts that one task takes, of which [Parts.Copies] has found
// that it fits. Among equal devices it takes those of which liked has the most.
func (p Parts) Pick(all Parts, needs vec.V, liked Parts) (taken Parts) {
	for backed := range all.ByResource() {
		taken = p.Of(backed[0].Resource).AppendFewest(taken, needs.At(backed[0].Index), liked)
	}
	return taken
}

// AppendFewest appends an amount of p, which is of one resource, on as few devices
// as will hold it. What does not fill a device goes on the tightest, to leave the
// roomy ones for larger tasks. If p is too small, it appends all of it.
func (p Parts) AppendFewest(taken Parts, amount int64, liked Parts) Parts {
	if amount == 0 {
		return taken
	}
	if i := p.tightest(amount, liked); i >= 0 {
		return append(taken, Part{p[i].Name, amount})
	}
	start, rest := len(taken), slices.Clone(p)
	slices.SortStableFunc(rest, func(a, b Part) int {
		if a.Amount != b.Amount {
			return cmp.Compare(b.Amount, a.Amount)
		}
		return cmp.Compare(liked.At(b.Name), liked.At(a.Name))
	})
	for len(rest) > 0 && rest[0].Amount <= amount {
		amount -= rest[0].Amount
		taken, rest = append(taken, rest[0]), rest[1:]
	}
	if amount > 0 && len(rest) > 0 {
		taken = append(taken, Part{rest[rest.tightest(amount, liked)].Name, amount})
	}
	slices.SortFunc(taken[start:], Compare)
	return taken
}

// tightest returns the index of the least part that has an amount, or -1.
func (p Parts) tightest(amount int64, liked Parts) int {
	best := -1
	for i, part := range p {
		switch {
		case part.Amount < amount:
		case best < 0, part.Amount < p[best].Amount:
			best = i
		case part.Amount == p[best].Amount && liked != nil && liked.At(part.Name) > liked.At(p[best].Name):
			best = i
		}
	}
	return best
}
