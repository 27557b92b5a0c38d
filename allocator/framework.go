package allocator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/roles"
)

type framework struct {
	offers int
	// spec has no Suppressed: the clients know that.
	spec Framework
	seq  uint64
	// present is false while it is known only from the tasks that agents report.
	present  bool
	active   bool
	backoff  backoff
	clients  map[roles.Path]*client
	requests map[RequestID]*request

	leaving   int // tasks that are victims, under strict notice or killed
	notices   list.List[notice]
	inquiries list.List[inquiry]
	timer     timers.Timer[framework]
}

// AddFramework adds an active framework. It takes over the tasks that
// [Allocator.SyncAgent] has reported under its ID.
func (a *Allocator) AddFramework(spec Framework) error {
	if a.inHook {
		return ErrInHook
	}
	if err := spec.validate(); err != nil {
		return err
	}
	f := a.knownFramework(spec.ID)
	if f.present {
		return fmt.Errorf("framework %q: %w", spec.ID, ErrExists)
	}
	f.present, f.active = true, true
	a.absent--
	a.subscribe(f, spec)
	a.askAgain(f)
	return nil
}

// knownFramework returns a framework, making an absent one if there is none.
func (a *Allocator) knownFramework(id FrameworkID) *framework {
	f := a.frameworks[id]
	if f == nil {
		f = &framework{spec: Framework{ID: id}, seq: a.nextSeq()}
		a.fileFramework(f)
	}
	return f
}

func (a *Allocator) fileFramework(f *framework) {
	f.clients, f.requests = map[roles.Path]*client{}, map[RequestID]*request{}
	a.frameworks[f.spec.ID] = f
	if !f.present {
		a.absent++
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
	for _, role := range slices.Concat(spec.Suppressed, sortedKeys(spec.Minimums), sortedKeys(spec.Constraints)) {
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
	if err := spec.validate(); err != nil {
		return err
	}
	a.subscribe(f, spec)
	for _, r := range f.declared() {
		a.reshape(r)
	}
	a.news.rejudge = true
	a.settle()
	return nil
}

// subscribe gives a framework new settings, and moves it between roles.
func (a *Allocator) subscribe(f *framework, spec Framework) {
	before := f.sortedClients()
	for _, c := range before {
		a.setSubscribed(c, false)
	}
	f.spec = spec.clone()
	f.spec.Suppressed = nil
	suppressed := map[roles.Path]bool{}
	for _, role := range spec.Suppressed {
		suppressed[role] = true
	}
	// It joins before it leaves, so that a shared ancestor keeps its grants.
	for _, role := range spec.Roles {
		c := a.client(f, role)
		if c.suppressed && !suppressed[role] {
			a.clearFilters(c)
		}
		c.suppressed = suppressed[role]
		a.setSubscribed(c, true)
	}
	for _, r := range f.declared() {
		if !r.client.subscribed {
			a.undeclare(r, CauseFrameworkChanged)
		}
	}
	for _, c := range before {
		if !c.subscribed {
			a.leave(c, CauseFrameworkChanged)
		}
	}
	a.refreshFramework(f)
	a.demand.clusterChanged = true // what is held back depends on who subscribes
	a.whole.wakeAll = true
	a.loosen()
}

// RemoveFramework forgets a framework and frees all that it holds. The master
// stops its running tasks, which get no event.
func (a *Allocator) RemoveFramework(id FrameworkID) error {
	if a.inHook {
		return ErrInHook
	}
	f := a.frameworks[id]
	if f == nil {
		return notFound("framework", id)
	}
	a.rejectOf(f, CauseFrameworkRemoved)
	for _, r := range f.declared() {
		a.undeclare(r, CauseFrameworkRemoved)
	}
	for _, c := range f.sortedClients() {
		for _, t := range collect(&c.tasks) {
			a.release(t, Finished)
		}
		if c.subscribed {
			a.setSubscribed(c, false)
			a.leave(c, CauseFrameworkRemoved)
		}
	}
	a.forgetFramework(f)
	a.timers.frameworks.Stop(&f.timer)
	a.demand.clusterChanged = true
	a.ease()
	a.settle()
	return nil
}

func (a *Allocator) forgetFramework(f *framework) {
	for q := range f.inquiries.All() {
		a.dropInquiry(q)
	}
	delete(a.frameworks, f.spec.ID)
}

func (f *framework) subscription(role roles.Path) (*client, error) {
	if c := f.clients[role]; c != nil && c.subscribed {
		return c, nil
	}
	return nil, fmt.Errorf("%w: framework %q does not subscribe to role %.64q", ErrInvalid, f.spec.ID, role)
}

// framework is the first step of every call about a framework.
func (a *Allocator) framework(id FrameworkID) (*framework, error) {
	if a.inHook {
		return nil, ErrInHook
	}
	if f := a.frameworks[id]; f != nil && f.present {
		return f, nil
	}
	return nil, notFound("framework", id)
}

func (f *framework) sortedClients() []*client { return sortedValues(f.clients) }

// atCap reports whether the framework may not be made n more offers at once.
func (f *framework) atCap(n int) bool {
	return f.spec.MaxOffers > 0 && f.offers > 0 && f.offers+n > f.spec.MaxOffers
}
