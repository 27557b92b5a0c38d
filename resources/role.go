package resources

import (
	"fmt"
	"strings"
)

// AgentID names a machine that has resources.
type AgentID string

// Role is a path in the tree of resource consumers, such as "eng" or "eng/ml".
// The empty Role is not valid: it stands for the root above all roles.
type Role string

// defaultRole is a valid role that never has a reservation. Mesos writes it in
// the place of one to mean "unreserved".
const defaultRole Role = "*"

// Validate applies Mesos's rules. A role is "*", or up to 32 components joined
// by "/", in at most 1,024 bytes of UTF-8. No component is empty, ".", ".." or
// "*", starts with "-", or holds ASCII white space or DEL.
func (r Role) Validate() error {
	if r == defaultRole {
		return nil
	}
	path := string(r)
	if err := checkName("role", path); err != nil {
		return err
	}
	if strings.Count(path, "/") >= maxRoleDepth {
		return fmt.Errorf("%w: role %s is more than %d deep", ErrLimit, excerpt(path), maxRoleDepth)
	}
	if strings.ContainsAny(path, " \t\n\v\f\r\x7f") {
		return invalid("role %s holds white space or DEL", excerpt(path))
	}
	for part := range strings.SplitSeq(path, "/") {
		if part == "" || part == "." || part == ".." || part == "*" || part[0] == '-' {
			return invalid("role %s cannot have the component %s", excerpt(path), excerpt(part))
		}
	}
	return nil
}

// Parent returns the role one level up, or "" for a top-level role.
func (r Role) Parent() Role {
	return r[:max(strings.LastIndexByte(string(r), '/'), 0)]
}

// Contains reports whether other is r or a descendant of r. The empty role
// contains every role, so item.Role().Contains(role) tells whether role may use
// an item, reserved or not.
func (r Role) Contains(other Role) bool {
	if r == "" || r == other {
		return true
	}
	return len(other) > len(r) && other[len(r)] == '/' && other[:len(r)] == r
}
