package state

import "github.com/tender/tender/allocator"

// SetRoles replaces all weights and quota.
type SetRoles allocator.RoleUpdate

func (call SetRoles) apply(s *State) error {
	if _, err := s.alloc.SetRoles(allocator.RoleUpdate(call)); err != nil {
		return err
	}
	s.changed.roles = true
	return nil
}
