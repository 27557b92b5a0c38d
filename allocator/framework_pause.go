package allocator

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/roles"
)

// DeactivateFramework rescinds a framework's offers, removes its filters, and
// makes it no more offers. Its tasks, requests and the notices to it stay.
func (a *Allocator) DeactivateFramework(id FrameworkID) error {
	f, err := a.framework(id)
	if err != nil {
		return err
	}
	f.Active = false
	a.refreshFramework(f)
	for _, c := range f.SortedClients() {
		a.rescindAll(&c.Offers, CauseFrameworkChanged)
		a.clearFilters(c)
	}
	a.settle()
	return nil
}

// ActivateFramework resumes a framework's offers in the roles that are not
// suppressed, and ends a backoff.
func (a *Allocator) ActivateFramework(id FrameworkID) error {
	f, err := a.framework(id)
	if err != nil {
		return err
	}
	f.Active = true
	a.endBackoff(f)
	a.state.AskAgain(f)
	return nil
}

// Suppress stops a framework's offers in some roles, or in all if none is
// given. The offers that it holds, and its filters, stay.
func (a *Allocator) Suppress(id FrameworkID, in ...roles.Path) error {
	_, clients, err := a.subscriptions(id, in)
	for _, c := range clients {
		c.Suppressed = true
		a.refresh(c)
	}
	return err
}

// Revive undoes [Allocator.Suppress] and removes the framework's filters in
// some roles, or in all if none is given. It also ends a backoff.
func (a *Allocator) Revive(id FrameworkID, in ...roles.Path) error {
	f, clients, err := a.subscriptions(id, in)
	if err != nil {
		return err
	}
	for _, c := range clients {
		c.Suppressed = false
		a.clearFilters(c)
		a.refresh(c)
	}
	if f.Backoff != (cluster.Backoff{}) {
		a.endBackoff(f)
	}
	return nil
}

// pause backs a framework off, unless it is paused already.
func (a *Allocator) pause(f *cluster.Framework) {
	if f.Backoff.Until <= a.state.Now {
		a.state.BackOff(&f.Backoff)
		a.refreshFramework(f)
	}
}

func (a *Allocator) endBackoff(f *cluster.Framework) {
	f.Backoff = cluster.Backoff{}
	a.refreshFramework(f)
}

func (a *Allocator) refreshFramework(f *cluster.Framework) {
	a.state.Timers.Frameworks.Stop(&f.Timer)
	if f.Backoff.Until > a.state.Now {
		a.state.Timers.Frameworks.Set(&f.Timer, f, f.Backoff.Until, f.Seq)
	}
	for _, role := range f.Spec.Roles {
		a.refresh(f.Clients[role])
	}
}

func (a *Allocator) subscriptions(id FrameworkID, in []roles.Path) (*cluster.Framework, []*cluster.Client, error) {
	f, err := a.framework(id)
	if err != nil {
		return nil, nil, err
	}
	if len(in) == 0 {
		in = f.Spec.Roles
	}
	clients := make([]*cluster.Client, len(in))
	for i, role := range in {
		clients[i], err = subscription(f, role)
		if err != nil {
			return nil, nil, err
		}
	}
	return f, clients, nil
}
