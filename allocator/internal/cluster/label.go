package cluster

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/placement"
)

// A Label is one value of one attribute.
type Label struct{ Name, Value string }

// A Directory finds agents by label. The zero value is empty.
type Directory struct {
	// bearers counts the agents that have each attribute.
	bearers map[string]int
	// agents is by name and value, for the attributes that it has been asked about.
	agents map[string]map[string]map[*Agent]struct{}
}

// Labelled returns the agents that have a label.
func (st *State) Labelled(l Label) map[*Agent]struct{} {
	d := &st.Directory
	if d.agents[l.Name] == nil && d.bearers[l.Name] > 0 {
		d.agents[l.Name] = map[string]map[*Agent]struct{}{}
		for ag := range st.AgentList.All() {
			if value, ok := ag.Attributes.Get(l.Name); ok {
				d.put(Label{l.Name, value}, ag)
			}
		}
	}
	return d.agents[l.Name][l.Value]
}

func (d *Directory) put(l Label, ag *Agent) {
	byValue := d.agents[l.Name]
	if byValue[l.Value] == nil {
		byValue[l.Value] = map[*Agent]struct{}{}
	}
	byValue[l.Value][ag] = struct{}{}
}

func (d *Directory) add(ag *Agent) {
	if d.bearers == nil {
		d.bearers = map[string]int{}
		d.agents = map[string]map[string]map[*Agent]struct{}{}
	}
	for name, value := range ag.Attributes.All() {
		d.bearers[name]++
		if d.agents[name] != nil {
			d.put(Label{name, value}, ag)
		}
	}
}

// Remove forgets an agent, and the attributes that only it had.
func (d *Directory) Remove(ag *Agent) {
	for name, value := range ag.Attributes.All() {
		byValue := d.agents[name]
		delete(byValue[value], ag)
		if len(byValue[value]) == 0 {
			delete(byValue, value)
		}
		d.bearers[name]--
		if d.bearers[name] == 0 {
			delete(d.bearers, name)
			delete(d.agents, name)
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

// CountDomains returns how many values of an attribute the agents have, or for "" how many agents there are.
func (st *State) CountDomains(attribute string) int {
	if attribute == "" {
		return len(st.Agents)
	}
	st.Labelled(Label{Name: attribute})
	return len(st.Directory.agents[attribute])
}
