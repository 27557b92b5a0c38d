// Package cluster keeps the allocator's state: the records of agents, frameworks,
// requests, offers and tasks, their indexes and timers, and what has changed.
//
// It decides nothing and emits no event. Its methods keep the indexes right, so
// that the packages above it need not know them.
package cluster
