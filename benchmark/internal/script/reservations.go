package script

import (
	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// A script writes static and dynamic reservations alike, as "cpus(eng):2". A role
// never has both kinds on one agent, so the agent's total tells which is meant.

// operate makes or undoes reservations.
func (p *player) operate(kind allocator.OperationKind, l line) error {
	written, err := resources.Parse(l.Resources)
	if err != nil {
		return err
	}
	reserved, err := withKind(written, func(roles.Path) bool { return true })
	if err != nil {
		return err
	}
	return p.Apply(l.Agent, allocator.Operation{Kind: kind, Resources: reserved})
}

// concrete reads resources of an agent as the allocator knows them.
func (p *player) concrete(agent resources.AgentID, text string) (resources.Resources, error) {
	written, err := resources.Parse(text)
	if err != nil {
		return written, err
	}
	info, err := p.Agent(agent)
	if err != nil {
		return written, err
	}
	dynamic := map[roles.Path]bool{}
	for item := range info.Agent.Resources.All() {
		for _, reservation := range item.Reservations() {
			dynamic[reservation.Role] = reservation.Dynamic
		}
	}
	return withKind(written, func(role roles.Path) bool { return dynamic[role] })
}

// withKind makes each role's reservations dynamic or static.
func withKind(r resources.Resources, dynamic func(roles.Path) bool) (resources.Resources, error) {
	var items []resources.Item
	for item := range r.All() {
		if role := item.Role(); role != "" {
			item = item.WithReservations(resources.Reservation{Role: role, Dynamic: dynamic(role)})
		}
		items = append(items, item)
	}
	return resources.New(items...)
}
