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
	Even                     // each goes to a domain that has the fewest of the request's tasks
)

var rules = enum[Rule]{"rule", Same, []string{"same", "distinct", "with", "away", "even"}}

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
	// Zero picks every task that has labels. For the other rules it must be zero.
	Tasks Constraint `json:"tasks,omitzero"`
	// Gang applies the rule to all the members of the request's gang, as if their
	// tasks were those of one request.
	Gang bool `json:"gang,omitempty"`
	// Prefer makes the rule binding only for Wait, from when the request began to
	// wait. After that it is kept as nearly as can be.
	Prefer bool `json:"prefer,omitempty"`
	// Wait needs Prefer. The default is no time.
	Wait Period `json:"wait,omitempty"`
}

// Validate reports whether the fields make sense together.
func (n Neighbor) Validate() error {
	if (n.Rule == Same || n.Rule == Distinct || n.Rule == Even) && !n.Tasks.IsZero() {
		return invalid("rule %v is about the request's own tasks, and cannot pick others", n.Rule)
	}
	if n.Wait != 0 && !n.Prefer {
		return invalid("a wait needs Prefer, since any other rule is binding for ever")
	}
	return cmp.Or(rules.check(n.Rule), checkText("attribute name", n.Attribute, maxNameBytes))
}

// String returns the rule as an operator would say it, such as
// `distinct "rack"` or `on an agent away from tasks matching app equals "db"`.
// Valid neighbors that differ give different strings.
func (n Neighbor) String() string {
	text := n.relation()
	if n.Gang {
		text += " across its gang"
	}
	if n.Prefer {
		text += ", preferred"
	}
	if n.Wait != 0 {
		text += " after " + n.Wait.String()
	}
	return text
}

func (n Neighbor) relation() string {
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
