package busy

import "github.com/tender/tender/resources"

// A vector is amounts of the scalars in names. The books use these, and none of
// the library's arithmetic.
type vector [3]resources.Amount

const (
	cpus = iota
	mem
	gpus
)

var names = [...]string{cpus: "cpus", mem: "mem", gpus: "gpus"}

func amounts(c, m, g float64) vector {
	const unit = float64(resources.Unit)
	return vector{resources.Amount(c * unit), resources.Amount(m * unit), resources.Amount(g * unit)}
}

func (v *vector) add(o vector, sign resources.Amount) {
	for i := range v {
		v[i] += sign * o[i]
	}
}

func (v vector) covers(o vector) bool {
	return v[cpus] >= o[cpus] && v[mem] >= o[mem] && v[gpus] >= o[gpus]
}

// times scales v, and rounds down to whole units.
func (v vector) times(f float64) vector {
	for i := range v {
		v[i] = resources.Amount(v[i].Float64()*f) * resources.Unit
	}
	return v
}

func (v vector) byName() map[string]resources.Amount {
	return map[string]resources.Amount{names[cpus]: v[cpus], names[mem]: v[mem], names[gpus]: v[gpus]}
}

func (v vector) quantities() resources.Quantities { return valid(resources.NewQuantities(v.byName())) }
func (v vector) limits() resources.Limits         { return valid(resources.NewLimits(v.byName())) }

func (v vector) resources(more ...resources.Item) resources.Resources {
	for i, name := range names {
		more = append(more, resources.Scalar(name, v[i]))
	}
	return valid(resources.New(more...))
}

// valid is for values that this package made up, where an error is its own bug.
func valid[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
