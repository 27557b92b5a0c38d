// Package placement says where work may run. It matches, and keeps no state.
//
// [Attributes] describe an agent or label a task, and a [Constraint] tests
// them. A [Neighbor] relates a task's place to that of other tasks. A [Taint]
// keeps work off an agent unless it has a [Toleration].
//
// Attributes and constraints are immutable, and safe to share between
// goroutines. Errors wrap [resources.ErrInvalid] or [resources.ErrLimit].
package placement
