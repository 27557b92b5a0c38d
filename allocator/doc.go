// Package allocator decides which framework is offered which resources.
//
// An [Allocator] is a deterministic state machine. It starts no goroutine,
// reads no clock and does no I/O: a master calls it, gives it the time through
// [Allocator.Allocate], and carries out the events that [Allocator.Events]
// yields. The same calls give the same events on any machine, and the arguments
// of every call can be written as JSON, so the calls can form a replicated log.
// It is not safe for concurrent use; package loop wraps it for that.
//
// A call succeeds whole or changes nothing. Its error names the thing at fault
// and wraps one of the Err values of this package.
//
// # Vocabulary
//
// An agent is a machine. A framework subscribes to roles, which form a tree
// with weights and quota. An offer leases resources of one agent to a framework,
// which accepts it with tasks or declines it. A framework gets whole offers, of
// all that an agent has free, or declares requests and gets sized offers, each
// for one task. A hold keeps space for a request that has waited long. A claim
// takes resources back for a request, and a notice warns its victims.
package allocator
