package allocator

import "github.com/tender/tender/resources"

// apply returns what an operation makes of some resources, without a stock.
func (op Operation) apply(to resources.Resources) (resources.Resources, error) {
	consumed, made, err := op.effect()
	if err != nil {
		return to, err
	}
	rest, err := to.Sub(consumed)
	if err != nil {
		return to, err
	}
	return rest.Add(made)
}
