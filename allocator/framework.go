package allocator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/roles"
)

// AddFramework adds an active framework. It takes over the tasks that
// [Allocator.SyncAgent] has reported under its ID.
func (a *Allocator) AddFramework(spec Framework) error {
	if a.inHook {
		return ErrInHook
	}
	if err := cmp.Or(spec.validate(), spec.checkSize()); err != nil {
		return err
	}
	f := a.knownFramework(spec.ID)
	if f.Present {
		return fmt.Errorf("framework %q: %w", spec.ID, ErrExists)
	}
	f.Present, f.Active = true, true
	a.state.AbsentFrameworks--
	a.subscribe(f, spec)
	a.state.AskAgain(f)
	return nil
}

// knownFramework returns a framework, making an absent one if there is none.
func (a *Allocator) knownFramework(id FrameworkID) *cluster.Framework {
	f := a.state.Frameworks[cluster.FrameworkID(id)]
	if f == nil {
		f = &cluster.Framework{Spec: cluster.FrameworkSpec{ID: cluster.FrameworkID(id)}, Seq: a.state.NextSeq()}
		a.fileFramework(f)
	}
	return f
}

func (a *Allocator) fileFramework(f *cluster.Framework) {
	f.Clients, f.Requests = map[roles.Path]*cluster.Client{}, map[cluster.RequestID]*cluster.Request{}
	a.state.Frameworks[f.Spec.ID] = f
	if !f.Present {
		a.state.AbsentFrameworks++
	}
}

func (spec Framework) validate() error {
	if err := checkID("framework", spec.ID); err != nil {
		return err
	}
	if err := cmp.Or(spec.validateRoles(), validateTolerations(spec.Tolerations)); err != nil {
		return fmt.Errorf("framework %q: %w", spec.ID, err)
	}
	if spec.MaxOffers < 0 {
		return fmt.Errorf("framework %q: %w: MaxOffers is negative", spec.ID, ErrInvalid)
	}
	return nil
}

func (spec Framework) validateRoles() error {
	subscribed := make(map[roles.Path]bool, len(spec.Roles))
	for _, role := range spec.Roles {
		if err := role.Validate(); err != nil {
			return err
		}
		if subscribed[role] {
			return fmt.Errorf("%w: role %q is listed twice", ErrInvalid, role)
		}
		subscribed[role] = true
	}
	for _, role := range slices.Concat(spec.Suppressed, cluster.SortedKeys(spec.Minimums), cluster.SortedKeys(spec.Constraints)) {
		if !subscribed[role] {
			return fmt.Errorf("%w: it has settings for role %.64q, but does not subscribe to it", ErrInvalid, role)
		}
	}
	return nil
}

func validateTolerations(tolerations []placement.Toleration) error {
	for i, t := range tolerations {
		if err := t.Validate(); err != nil {
			return fmt.Errorf("toleration %d: %w", i, err)
		}
	}
	return nil
}

func (spec Framework) clone() Framework {
	spec.Roles, spec.Suppressed = slices.Clone(spec.Roles), slices.Clone(spec.Suppressed)
	spec.Tolerations, spec.Constraints = slices.Clone(spec.Tolerations), maps.Clone(spec.Constraints)
	spec.Minimums = maps.Clone(spec.Minimums)
	for role, minimums := range spec.Minimums {
		spec.Minimums[role] = slices.Clone(minimums)
	}
	return spec
}

// UpdateFramework replaces all of a framework's settings. In a role that it
// leaves, its offers are rescinded and its filters and requests removed, but its
// tasks stay. In a role that is no longer suppressed, its filters are removed.
func (a *Allocator) UpdateFramework(spec Framework) error {
	f, err := a.framework(spec.ID)
	if err != nil {
		return err
	}
	if err := cmp.Or(spec.validate(), spec.checkSize()); err != nil {
		return err
	}
	a.subscribe(f, spec)
	for _, r := range f.Declared() {
		a.queue.UpdateShape(r)
	}
	a.settle()
	return nil
}

// subscribe gives a framework new settings, and moves it between roles.
func (a *Allocator) subscribe(f *cluster.Framework, spec Framework) {
	before := f.SortedClients()
	for _, c := range before {
		a.setSubscribed(c, false)
	}
	f.Spec = frameworkIn(spec.clone())
	f.Spec.Suppressed = nil
	suppressed := map[roles.Path]bool{}
	for _, role := range spec.Suppressed {
		suppressed[role] = true
	}
	// It joins before it leaves, so that a shared ancestor keeps its grants.
	for _, role := range spec.Roles {
		c := a.client(f, role)
		if c.Suppressed && !suppressed[role] {
			a.clearFilters(c)
		}
		c.Suppressed = suppressed[role]
		a.setSubscribed(c, true)
	}
	for _, r := range f.Declared() {
		if !r.Client.Subscribed {
			a.undeclare(r, CauseFrameworkChanged)
		}
	}
	for _, c := range before {
		if !c.Subscribed {
			a.leave(c, CauseFrameworkChanged)
		}
	}
	a.refreshFramework(f)
	a.state.Note(cluster.RulesChanged)
}

// RemoveFramework forgets a framework and frees all that it holds. The master
// stops its running tasks, which get no event but [Ended].
func (a *Allocator) RemoveFramework(id FrameworkID) error {
	if a.inHook {
		return ErrInHook
	}
	f := a.state.Frameworks[cluster.FrameworkID(id)]
	if f == nil {
		return notFound("framework", id)
	}
	a.rejectOf(f, CauseFrameworkRemoved)
	for _, r := range f.Declared() {
		a.undeclare(r, CauseFrameworkRemoved)
	}
	for _, c := range f.SortedClients() {
		for _, t := range cluster.Collect(&c.Tasks) {
			a.releaseFor(t, Finished, CauseFrameworkRemoved)
		}
		if c.Subscribed {
			a.setSubscribed(c, false)
			a.leave(c, CauseFrameworkRemoved)
		}
	}
	a.forgetFramework(f)
	a.state.Timers.Frameworks.Stop(&f.Timer)
	a.state.Note(cluster.RulesChanged)
	a.settle()
	return nil
}

func (a *Allocator) forgetFramework(f *cluster.Framework) {
	for q := range f.InverseOffers.All() {
		a.state.DropInverseOffer(q)
	}
	delete(a.state.Frameworks, f.Spec.ID)
}

func subscription(f *cluster.Framework, role roles.Path) (*cluster.Client, error) {
	if c := f.Clients[role]; c != nil && c.Subscribed {
		return c, nil
	}
	return nil, fmt.Errorf("%w: framework %q does not subscribe to role %.64q", ErrInvalid, f.Spec.ID, role)
}

// framework is the first step of every call about a framework.
func (a *Allocator) framework(id FrameworkID) (*cluster.Framework, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if f := a.state.Frameworks[cluster.FrameworkID(id)]; f != nil && f.Present {
		return f, nil
	}
	return nil, notFound("framework", id)
}
