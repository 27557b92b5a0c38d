package allocator

import (
	"github.com/tender/tender/roles"
)

// DeactivateFramework rescinds a framework's offers, removes its filters, and
// makes it no more offers. Its tasks, requests and the notices to it stay.
func (a *Allocator) DeactivateFramework(id FrameworkID) error {
	f, err := a.framework(id)
	if err != nil {
		return err
	}
	f.active = false
	a.refreshFramework(f)
	for _, c := range f.sortedClients() {
		a.rescindAll(&c.offers, CauseFrameworkChanged)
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
	f.active = true
	a.endBackoff(f)
	a.askAgain(f)
	return nil
}

// Suppress stops a framework's offers in some roles, or in all if none is
// given. The offers that it holds, and its filters, stay.
func (a *Allocator) Suppress(id FrameworkID, in ...roles.Path) error {
	_, clients, err := a.subscriptions(id, in)
	for _, c := range clients {
		c.suppressed = true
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
		c.suppressed = false
		a.clearFilters(c)
		a.refresh(c)
	}
	if f.backoff != (backoff{}) {
		a.endBackoff(f)
	}
	return nil
}

// pause backs a framework off, unless it is paused already.
func (a *Allocator) pause(f *framework) {
	if f.backoff.until <= a.now {
		a.backOff(&f.backoff)
		a.refreshFramework(f)
	}
}

func (a *Allocator) endBackoff(f *framework) {
	f.backoff = backoff{}
	a.refreshFramework(f)
}

func (a *Allocator) refreshFramework(f *framework) {
	a.timers.frameworks.Stop(&f.timer)
	if f.backoff.until > a.now {
		a.timers.frameworks.Set(&f.timer, f, f.backoff.until, f.seq)
	}
	for _, role := range f.spec.Roles {
		a.refresh(f.clients[role])
	}
}

func (a *Allocator) subscriptions(id FrameworkID, in []roles.Path) (*framework, []*client, error) {
	f, err := a.framework(id)
	if err != nil {
		return nil, nil, err
	}
	if len(in) == 0 {
		in = f.spec.Roles
	}
	clients := make([]*client, len(in))
	for i, role := range in {
		clients[i], err = f.subscription(role)
		if err != nil {
			return nil, nil, err
		}
	}
	return f, clients, nil
}
