package capacity

import (
	"hash/crc32"

	"github.com/tender/tender/allocator/placement"
)

// A Sketch is a Bloom filter of attributes. It lies beside an agent's free amounts in
// the index, so that a search for one zone passes the others' agents without reading them.
type Sketch uint64

// MatchesAll is the sketch of an agent that no search is to pass for its attributes.
const MatchesAll = ^Sketch(0)

// SketchOf returns the sketch of an agent's attributes.
func SketchOf(attributes placement.Attributes) (sketch Sketch) {
	for name, value := range attributes.All() {
		sketch |= bitsOf(name, value)
	}
	return sketch
}

// RequiredBy returns what is in the sketch of every agent that matches a constraint.
func RequiredBy(constraint placement.Constraint) (common Sketch) {
	for i, group := range constraint.Groups() {
		var sketch Sketch
		for _, c := range group {
			if c.Op == placement.Equals {
				sketch |= bitsOf(c.Name, c.Value)
			}
		}
		if i > 0 {
			sketch &= common
		}
		common = sketch
	}
	return common
}

func bitsOf(name, value string) Sketch {
	hash := crc32.ChecksumIEEE([]byte(name + ":" + value))
	return 1<<(hash%64) | 1<<(hash>>26)
}

func (s Sketch) contains(o Sketch) bool { return s&o == o }
