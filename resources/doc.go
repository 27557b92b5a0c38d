// Package resources describes what an agent has and what a task needs: exact
// scalars such as cpus, ranges such as ports, and sets such as devices, each of
// which may be reserved to a role or revocable. A disk may also have a source
// and hold a persistent volume.
//
// A [Resources] is a bundle of such items on one agent. [Parse] reads one from
// Apache Mesos's text or JSON form, [New] builds one in code, and
// [Resources.Take] cuts a task's share from an offer. [Quantities] and [Limits]
// are bare amounts by name, for quota and for totals across agents.
//
// Values are immutable, so they are cheap to copy and safe to share between
// goroutines. Arithmetic is exact, and overflow is an error.
package resources
