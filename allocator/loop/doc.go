// Package loop runs an allocator on the wall clock, for many goroutines at once.
//
// The master calls [Loop.Run], which runs rounds and hands it every event. Any
// goroutine reaches the allocator through [Loop.Do]. Each framework reads its
// own events through [Loop.Subscribe], from a queue of its own, so that one that
// stops reading holds up nobody else.
//
// The package starts no goroutine: each function that you pass runs on the
// goroutine that passed it.
//
// A replicated master does not use this package. Its time and its rounds must
// come from its log, so it calls the allocator directly.
package loop
