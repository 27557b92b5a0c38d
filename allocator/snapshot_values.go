package allocator

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/wire"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// pools hold the values that repeat in a snapshot.
type pools struct {
	resources   wire.Pool[resources.Resources]
	quantities  wire.Pool[resources.Quantities]
	limits      wire.Pool[resources.Limits]
	attributes  wire.Pool[placement.Attributes]
	constraints wire.Pool[placement.Constraint]

	// Many tasks share one bundle, which is then printed or summed only once.
	written map[*ledger.Bundle]int
	read    map[int]*ledger.Bundle
}

func newPools() *pools {
	return &pools{
		resources:   wire.Pool[resources.Resources]{Key: resources.Resources.String, Encode: resources.Resources.MarshalText, Decode: (*resources.Resources).UnmarshalText},
		quantities:  wire.Pool[resources.Quantities]{Key: resources.Quantities.String, Encode: resources.Quantities.MarshalText, Decode: (*resources.Quantities).UnmarshalText},
		limits:      wire.Pool[resources.Limits]{Key: resources.Limits.String, Encode: resources.Limits.MarshalText, Decode: (*resources.Limits).UnmarshalText},
		attributes:  wire.Pool[placement.Attributes]{Key: placement.Attributes.String, Encode: placement.Attributes.MarshalJSON, Decode: (*placement.Attributes).UnmarshalJSON},
		constraints: wire.Pool[placement.Constraint]{Key: placement.Constraint.String, Encode: placement.Constraint.MarshalBinary, Decode: (*placement.Constraint).UnmarshalBinary},
		written:     map[*ledger.Bundle]int{},
		read:        map[int]*ledger.Bundle{},
	}
}

func (s *archive) codeBundleResources(b **ledger.Bundle) {
	if !s.Reading() {
		if number, known := s.written[*b]; known {
			wire.Int(s.Codec, &number)
		} else {
			s.written[*b] = s.resources.Code(s.Codec, &(*b).Resources)
		}
		return
	}
	var r resources.Resources
	number := s.resources.Code(s.Codec, &r)
	*b = s.read[number]
	if *b == nil && s.Loaded() {
		if s.Fail(s.a.state.AdmitResources(r)); s.Loaded() {
			*b = s.a.state.Ledger.Bundle(r)
			s.read[number] = *b
		}
	}
}

func (s *archive) codeSpace(room *ledger.Space) {
	b := s.a.state.Ledger.Freeze(room)
	if s.codeBundle(&b); s.Loaded() {
		room.Set(&b.Space)
	}
}

func (s *archive) codeSerial(id *cluster.Serial) { wire.Int(s.Codec, &id.Epoch, &id.Seq) }

func (s *archive) codeBackoff(b *cluster.Backoff) {
	wire.Int(s.Codec, &b.Until)
	wire.Int(s.Codec, &b.Failures)
	s.Require(b.Failures >= 0 && b.Failures <= cluster.MaxDoublings, "a backoff is out of range")
}

func (s *archive) codeWindow(w **Window) {
	if !s.If(*w != nil) {
		return
	}
	if s.Reading() {
		*w = new(Window)
	}
	s.Time(&(*w).Start)
	wire.Int(s.Codec, &(*w).Duration)
}

func (s *archive) codeTolerations(tolerations *[]placement.Toleration) {
	wire.Slice(s.Codec, tolerations, func(t *placement.Toleration) {
		wire.Text(s.Codec, &t.Key, &t.Value)
		s.Bool(&t.AnyValue)
		wire.Int(s.Codec, &t.Effect)
		wire.Int(s.Codec, &t.For)
	})
}

func codeTexts[T ~string](s *archive, texts *[]T) {
	wire.Slice(s.Codec, texts, func(text *T) { wire.Text(s.Codec, text) })
}

// codeMap codes a map in the order of its keys. An empty one is read as nil.
func codeMap[M ~map[K]V, K ~string, V any](s *archive, m *M, each func(*V)) {
	keys := cluster.SortedKeys(*m)
	wire.Slice(s.Codec, &keys, func(key *K) {
		wire.Text(s.Codec, key)
		value := (*m)[*key]
		if each(&value); !s.Reading() {
			return
		}
		if *m == nil {
			*m = M{}
		}
		(*m)[*key] = value
	})
}

func (s *archive) codeFrameworkSpec(spec *Framework) {
	wire.Text(s.Codec, &spec.ID)
	codeTexts(s, &spec.Roles)
	codeTexts(s, &spec.Suppressed)
	s.Bool(&spec.Sized, &spec.GPU, &spec.Revocable, &spec.Shared)
	if s.version >= 2 {
		s.Bool(&spec.NoRefined)
	}
	wire.Int(s.Codec, &spec.MaxOffers)
	codeMap(s, &spec.Minimums, func(minimums *[]resources.Quantities) {
		wire.Slice(s.Codec, minimums, func(q *resources.Quantities) { s.quantities.Code(s.Codec, q) })
	})
	codeMap(s, &spec.Constraints, func(c *placement.Constraint) { s.constraints.Code(s.Codec, c) })
	s.codeTolerations(&spec.Tolerations)
}

func (s *archive) codeRequestSpec(spec *cluster.RequestSpec) {
	wire.Text(s.Codec, &spec.ID)
	s.resources.Code(s.Codec, &spec.Resources)
	wire.Int(s.Codec, &spec.Ports, &spec.Count, &spec.Priority)
	s.Bool(&spec.Protected)
	s.constraints.Code(s.Codec, &spec.Constraint)
	wire.Slice(s.Codec, &spec.Neighbors, func(n *placement.Neighbor) {
		wire.Int(s.Codec, &n.Rule)
		wire.Text(s.Codec, &n.Attribute)
		if s.constraints.Code(s.Codec, &n.Tasks); s.version >= 2 {
			s.Bool(&n.Gang, &n.Prefer)
			wire.Int(s.Codec, &n.Wait)
		}
	})
	if s.version >= 2 {
		wire.Int(s.Codec, &spec.Min)
		wire.Slice(s.Codec, &spec.Prefer, func(c *placement.Constraint) { s.constraints.Code(s.Codec, c) })
	}
	s.attributes.Code(s.Codec, &spec.Labels)
	s.codeTolerations(&spec.Tolerations)
	codeMap(s, &spec.Hints, func(value *string) { wire.Text(s.Codec, value) })
}
