package cluster

import (
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/resources"
)

// A Binding is an accept whose tasks are charged, but which hooks have yet to approve.
type Binding struct {
	Framework   *Framework
	Tasks       []*Task
	Conversions []Conversion
	// Permitted says that the PreBind hooks have been asked.
	Permitted bool
	Waits     []*Wait
	Link      list.Link[Binding]
}

// A Wait is a verdict that a hook has put off.
type Wait struct {
	ID      Serial
	Binding *Binding
	Hook    string
	Timer   timers.Timer[Wait]
}

// A Conversion is the net effect of some operations on one agent.
type Conversion struct {
	Agent    *Agent
	From, To resources.Resources
	// Spare is the part of to that no task takes. While hooks decide, it is set
	// aside as kept, so that the conversion can be undone.
	Spare resources.Resources
	Kept  *ledger.Bundle
}
