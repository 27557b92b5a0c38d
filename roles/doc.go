// Package roles keeps the accounts of a tree of roles: what is reserved, offered
// and in use under each, and how much more its quota allows. A [Tree] is the code
// by which the allocator enforces quota, and needs no allocator.
//
// # Roles
//
// A role is a [Path] such as "eng/ml", and needs no declaration. It is in the
// tree while it or a descendant is configured, has a subscriber or a
// reservation, or holds something. Then it is pruned.
//
// # Quota
//
// A guarantee and a limit both cover a role's subtree. Reservations count against
// them whether or not they are held; revocable resources never do. An unused
// guarantee is held back from other roles, unless it is lent. A role's own
// subscribers count as one more child, with what its child roles leave of its
// guarantee.
//
// Only scalars are counted: a tree ignores the ranges and sets that it is given.
//
// # Errors
//
// A call that fails changes nothing. Its error wraps [resources.ErrInvalid],
// [resources.ErrLimit] or [resources.ErrInsufficient]. At most 256 resource names
// may be in use at once, counting both sides of a replacement, and the cluster
// may have at most 2^60 thousandths of each.
package roles
