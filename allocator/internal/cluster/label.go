package cluster

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/placement"
)

// A Label is one value of one attribute.
type Label struct{ Name, Value string }

// A Directory finds agents by label. It covers only the attributes that it has
// been asked about.
type Directory map[string]map[string]map[*Agent]struct{}

// Labelled returns the agents that have a label.
func (st *State) Labelled(l Label) map[*Agent]struct{} {
	if st.Directory[l.Name] == nil {
		st.Directory[l.Name] = map[string]map[*Agent]struct{}{}
		for ag := range st.AgentList.All() {
			if value, ok := ag.Attributes.Get(l.Name); ok {
				st.Directory.put(Label{l.Name, value}, ag)
			}
		}
	}
	return st.Directory[l.Name][l.Value]
}

func (d Directory) put(l Label, ag *Agent) {
	if d[l.Name][l.Value] == nil {
		d[l.Name][l.Value] = map[*Agent]struct{}{}
	}
	d[l.Name][l.Value][ag] = struct{}{}
}

func (d Directory) add(ag *Agent) {
	if len(d) == 0 {
		return
	}
	for name, value := range ag.Attributes.All() {
		if d[name] != nil {
			d.put(Label{name, value}, ag)
		}
	}
}

func (d Directory) Remove(ag *Agent) {
	if len(d) == 0 {
		return
	}
	for name, value := range ag.Attributes.All() {
		if delete(d[name][value], ag); len(d[name][value]) == 0 {
			delete(d[name], value)
		}
	}
}

// AnchorsOf returns labels of which every agent that matches a constraint has
// one, the rarest that it can find, or nil if there are none.
func (st *State) AnchorsOf(constraint placement.Constraint) (anchors []Label) {
	if constraint.IsZero() {
		return nil
	}
	for _, group := range constraint.Groups() {
		var rarest Label
		for _, c := range group {
			l := Label{c.Name, c.Value}
			if c.Op == placement.Equals && (rarest == Label{} || len(st.Labelled(l)) < len(st.Labelled(rarest))) {
				rarest = l
			}
		}
		if rarest == (Label{}) {
			return nil
		}
		anchors = append(anchors, rarest)
	}
	slices.SortFunc(anchors, func(x, y Label) int { return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Value, y.Value)) })
	return slices.Compact(anchors)
}

// AnchoredTo returns a bound on the number of agents that have any of some labels.
func (st *State) AnchoredTo(anchors []Label) (n int) {
	for _, l := range anchors {
		n += len(st.Labelled(l))
	}
	return n
}
