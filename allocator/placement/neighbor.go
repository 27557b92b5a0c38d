package placement

import (
	"cmp"
	"fmt"
)

// Rule is how a [Neighbor] relates tasks. The zero Rule is not valid.
type Rule uint8

// The rules. A domain is the agents that share one value of an attribute.
const (
	Same     Rule = iota + 1 // the request's tasks are all in one domain
	Distinct                 // no two of the request's tasks are in one domain
	With                     // each is in a domain that has a matching task
	Away                     // none is in a domain that has a matching task
)

var rules = enum[Rule]{"rule", Same, []string{"same", "distinct", "with", "away"}}

// String returns the rule's name, such as "distinct".
func (r Rule) String() string { return rules.name(r) }

// MarshalText returns the rule's name.
func (r Rule) MarshalText() ([]byte, error) { return rules.marshal(r) }

// UnmarshalText reads a rule's name.
func (r *Rule) UnmarshalText(text []byte) error { return rules.unmarshal(r, text) }

// Neighbor constrains where a request's tasks go by where other tasks are. It
// is only a description: the allocator counts the tasks.
type Neighbor struct {
	_ [0]func()

	// Rule is the relation asked for.
	Rule Rule `json:"rule"`
	// Attribute divides the agents into domains, such as racks. If it is
	// empty, each agent is its own domain.
	Attribute string `json:"attribute,omitempty"`
	// Tasks picks, by their labels, the tasks that With and Away refer to.
	// Zero picks every task that has labels. For Same and Distinct it must be zero.
	Tasks Constraint `json:"tasks,omitzero"`
}

// Validate reports whether the fields make sense together.
func (n Neighbor) Validate() error {
	if (n.Rule == Same || n.Rule == Distinct) && !n.Tasks.IsZero() {
		return invalid("rule %v is about the request's own tasks, and cannot pick others", n.Rule)
	}
	return cmp.Or(rules.check(n.Rule), checkText("attribute name", n.Attribute, maxNameBytes))
}

// String returns the rule as an operator would say it, such as
// `distinct "rack"` or `on an agent away from tasks matching app equals "db"`.
// Valid neighbors that differ give different strings.
func (n Neighbor) String() string {
	domain, place := "agent", "on an agent"
	if n.Attribute != "" {
		domain = fmt.Sprintf("%q", n.Attribute)
		place = "in a " + domain
	}
	switch n.Rule {
	case With:
		return fmt.Sprintf("%s with tasks matching %v", place, n.Tasks)
	case Away:
		return fmt.Sprintf("%s away from tasks matching %v", place, n.Tasks)
	}
	return fmt.Sprintf("%v %s", n.Rule, domain)
}
