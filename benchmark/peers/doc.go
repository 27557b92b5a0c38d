// Package peers runs one workload on Apache YuniKorn core and on tender, in one
// process. It is a module of its own, and has no code to import:
//
//	cd benchmark/peers && go test -bench .
//
// The workload is that of Place/small: 10,000 tasks of 1 cpu and 10 of memory,
// from 2 roles or queues, on 5,000 agents of 3 cpus and 30 of memory.
// BenchmarkSplit divides the same tasks among 20 and 200 applications or
// frameworks in those two, and has tender declare a request for each task. Its
// rows are like those of BenchmarkPlace.
//
// Every figure starts when the agents and all tenants are registered, the task
// IDs are made, and no demand has been declared. It ends when the master has
// been told where the last task runs. Starting, stopping and checking that no
// agent is overfull are outside the timer. No figure includes a network, or
// starting a task.
//
// # BenchmarkPlace/yunikorn
//
// This includes submitting 10,000 asks, built beforehand, in one call for each
// application; the event queues in both directions; the scheduling goroutine and
// its metrics; and a callback for each allocation. Predicates always pass. The
// web service, logs below errors, event tracking, health checks and preemption
// are off, and nodes are sorted by "fair", the faster of its two policies here.
//
// # BenchmarkPlace/tender
//
// This includes declaring one request for each framework, the round, an offer
// and an accept for each task, and draining the launches. It uses the default
// Config, on one goroutine, with no lock or queue but the allocator's own.
//
// # BenchmarkPlace/tender-loop
//
// This is the same work through package loop, and the figure most like
// YuniKorn's. It adds the loop's lock, its pause between rounds, the master's
// goroutine, and a goroutine and a queue for each framework, which accepts each
// batch of offers in one Loop.Do.
//
// # What differs
//
// YuniKorn takes an ask for each task and places it outright, and also tracks
// use by user and group. tender takes a count, and has the extra step of an
// offer that the framework must accept. Most of YuniKorn's time goes in scanning
// an application's asks at each allocation, so it is slowest with two large
// applications. Those of BenchmarkSplit are the more usual case.
package peers
