package allocator

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/placement"
)

// A label is one value of one attribute.
type label struct{ name, value string }

// A directory finds agents by label. It covers only the attributes that it has
// been asked about.
type directory map[string]map[string]map[*agent]struct{}

// labelled returns the agents that have a label.
func (a *Allocator) labelled(l label) map[*agent]struct{} {
	if a.directory[l.name] == nil {
		a.directory[l.name] = map[string]map[*agent]struct{}{}
		for ag := range a.fleet.All() {
			if value, ok := ag.Attributes.Get(l.name); ok {
				a.directory.put(label{l.name, value}, ag)
			}
		}
	}
	return a.directory[l.name][l.value]
}

func (d directory) put(l label, ag *agent) {
	if d[l.name][l.value] == nil {
		d[l.name][l.value] = map[*agent]struct{}{}
	}
	d[l.name][l.value][ag] = struct{}{}
}

func (d directory) add(ag *agent) {
	if len(d) == 0 {
		return
	}
	for name, value := range ag.Attributes.All() {
		if d[name] != nil {
			d.put(label{name, value}, ag)
		}
	}
}

func (d directory) remove(ag *agent) {
	if len(d) == 0 {
		return
	}
	for name, value := range ag.Attributes.All() {
		if delete(d[name][value], ag); len(d[name][value]) == 0 {
			delete(d[name], value)
		}
	}
}

// anchorsOf returns labels of which every agent that matches a constraint has
// one, the rarest that it can find, or nil if there are none.
func (a *Allocator) anchorsOf(constraint placement.Constraint) (anchors []label) {
	if constraint.IsZero() {
		return nil
	}
	for _, group := range constraint.Groups() {
		var rarest label
		for _, c := range group {
			l := label{c.Name, c.Value}
			if c.Op == placement.Equals && (rarest == label{} || len(a.labelled(l)) < len(a.labelled(rarest))) {
				rarest = l
			}
		}
		if rarest == (label{}) {
			return nil
		}
		anchors = append(anchors, rarest)
	}
	slices.SortFunc(anchors, func(x, y label) int { return cmp.Or(cmp.Compare(x.name, y.name), cmp.Compare(x.value, y.value)) })
	return slices.Compact(anchors)
}

// anchoredTo returns a bound on the number of agents that have any of some labels.
func (a *Allocator) anchoredTo(anchors []label) (n int) {
	for _, l := range anchors {
		n += len(a.labelled(l))
	}
	return n
}
