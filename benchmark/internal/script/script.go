// Package script replays a call-by-call script, one JSON object a line, against
// an allocator that has Mesos's settings. The format is in docs/simulator.md.
package script

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

var bounds = input.Bounds{Bytes: math.MaxInt, Lines: 5_000_000, LineBytes: 16 << 20}

// Replay plays a script, and writes each line back as soon as it is played. An
// allocate line gets the offers that were made, in place of any that it had.
// An error names its line.
func Replay(w io.Writer, r io.Reader) error {
	p := newPlayer()
	err := input.EachLine(r, bounds, func(_ int, text []byte) error {
		l, op, err := parseLine(text)
		if err != nil {
			return err
		}
		if first := p.Allocator == nil; first != (l.Op == "init") {
			return errors.New("init must be the first line, and only that")
		}
		if err := op.play(p, l); err != nil {
			return fmt.Errorf("%s: %w", l.Op, err)
		}
		made, err := p.collect()
		switch {
		case err != nil:
			return err
		case l.Op == "allocate":
			return writeOffers(w, made)
		}
		_, err = fmt.Fprintf(w, "%s\n", text)
		return err
	})
	if err == nil && p.Allocator == nil {
		return errors.New("the script is empty")
	}
	return err
}

func writeOffers(w io.Writer, made map[place]resources.Resources) error {
	type offer struct {
		place
		Resources string `json:"resources"`
	}
	result := struct {
		Op     string  `json:"op"`
		Offers []offer `json:"offers"`
	}{"allocate", []offer{}}
	for _, at := range slices.SortedFunc(maps.Keys(made), func(a, b place) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Framework, b.Framework), cmp.Compare(a.Role, b.Role))
	}) {
		result.Offers = append(result.Offers, offer{at, made[at].String()})
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// collect empties the queue of events, and returns the new offers added up by place.
func (p *player) collect() (map[place]resources.Resources, error) {
	made := map[place]resources.Resources{}
	for event := range p.Events() {
		switch e := event.(type) {
		case *allocator.Offer:
			at := place{e.Framework, e.Role, e.Agent}
			p.offers[at] = append(p.offers[at], e.ID)
			p.offered[e.ID] = at
			plain, err := withKind(e.Resources, func(roles.Path) bool { return false })
			if err != nil {
				return nil, err
			}
			if made[at], err = made[at].Add(plain); err != nil {
				return nil, err
			}
		case *allocator.Rescind:
			at := p.offered[e.Offer]
			p.offers[at] = slices.DeleteFunc(p.offers[at], func(id allocator.OfferID) bool { return id == e.Offer })
			delete(p.offered, e.Offer)
		}
	}
	return made, nil
}
