// Package sorter says whose turn it is. A [Sorter] holds clients under a tree of
// weighted roles, and yields them from the most deserving to the least, or back.
// It is the code by which the allocator orders frameworks, and needs no allocator.
//
// # Order
//
// Siblings are compared level by level from the top, so a role competes with
// all that its subtree holds. A role's own clients compete with its child roles
// as one more child, of weight 1 and named ".". Under [DRF], siblings go by
//
//  1. dominant share, the largest fraction held of any resource's total,
//     divided by weight;
//  2. the number of grants that they have had;
//  3. name.
//
// [HierarchicalDRF] and [Random] replace the first key. The same calls always
// give the same order.
//
// # Cost
//
// A change is noted in time proportional to the role's depth, and the next walk
// moves only the clients and roles that changed. Walks are lazy, so taking the
// first client costs little however many there are. Everything is sorted again
// after a change of the total or of what is saturated, and for each walk under
// [Random].
//
// # Errors
//
// A call that fails changes nothing. Its error wraps [resources.ErrInvalid],
// [resources.ErrLimit] or [resources.ErrInsufficient]. At most 256 resource names
// may be in use at once, and neither a resource's total nor the sum of what is
// held of it may pass 2^60 thousandths.
package sorter
