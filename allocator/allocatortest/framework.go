package allocatortest

import (
	"errors"
	"fmt"

	"github.com/tender/tender/allocator"
)

// Framework is a scheduler under test. Its calls reach the allocator at once. It
// must not keep the allocator, which a restart replaces, and an error from it
// fails the test.
type Framework interface {
	// Connected is called when the framework has been added, and again after each
	// broken connection and each restart of the master. It may have missed events.
	// Those that are outstanding follow.
	Connected(*allocator.Allocator) error
	// Handle is given the framework's events in order, each as it has come through
	// [allocator.MarshalEvent] and back. It gets no Wait or HookPanic.
	Handle(*allocator.Allocator, allocator.Event) error
}

// A client is a framework as the master sees it.
type client struct {
	Framework
	id   allocator.FrameworkID
	link *link
	// rival says that its tasks are not the test's.
	rival bool
}

// AddFramework adds a framework to the allocator and connects it. Its events come
// during [Cluster.Run].
func (c *Cluster) AddFramework(spec allocator.Framework, f Framework) {
	c.t.Helper()
	if f == nil {
		c.failf("framework %q is nil", spec.ID)
	}
	c.addClient(spec, &client{Framework: f, id: spec.ID})
}

func (c *Cluster) addClient(spec allocator.Framework, f *client) {
	c.t.Helper()
	c.carryOutEvents()
	c.must("AddFramework", c.allocator.AddFramework(spec))
	if namesake := c.frameworks[f.id]; namesake != nil {
		namesake.link.broken = true
	}
	c.frameworks[f.id] = f
	c.connect(f)
}

// connect gives an active framework a new link, and what is outstanding.
func (c *Cluster) connect(f *client) {
	c.t.Helper()
	c.logf("framework %q connects", f.id)
	outstanding, err := c.allocator.Outstanding(f.id)
	c.must("Outstanding", err)
	f.link = &link{onDrop: func() { c.disconnect(f) }}
	for _, e := range outstanding {
		c.forward(e)
	}
	c.must(fmt.Sprintf("framework %q: Connected", f.id), f.Connected(c.allocator))
}

func (c *Cluster) disconnect(f *client) {
	c.logf("framework %q loses its connection", f.id)
	if !c.stillThere("DeactivateFramework", c.allocator.DeactivateFramework(f.id)) {
		return
	}
	master := c.allocator
	c.schedule(c.now.Add(reconnectAfter), func() {
		// A restart makes all connections anew.
		if !c.down && c.allocator == master && c.frameworks[f.id] == f {
			c.reconnect(f)
		}
	})
}

func (c *Cluster) reconnect(f *client) {
	if c.stillThere("ActivateFramework", c.allocator.ActivateFramework(f.id)) {
		c.carryOutEvents() // or it would hear of some things twice
		c.connect(f)
	}
}

// stillThere takes the error of a call about something that the test may have
// removed, and reports whether it has not.
func (c *Cluster) stillThere(what string, err error) bool {
	if errors.Is(err, allocator.ErrNotFound) {
		return false
	}
	c.must(what, err)
	return true
}

// forward sends an event to its framework, if that should have it.
func (c *Cluster) forward(event allocator.Event) {
	f := c.frameworks[event.Recipient()]
	_, isWait := event.(*allocator.Wait)
	if f == nil || isWait || !c.wanted(event) {
		return
	}
	text, err := allocator.MarshalEvent(event)
	c.must("MarshalEvent", err)
	c.send(f.link, func() {
		e, err := allocator.UnmarshalEvent(text)
		c.must("UnmarshalEvent", err)
		if err := f.Handle(c.allocator, e); err != nil {
			c.failf("framework %q: Handle(%v): %v", f.id, e, err)
		}
	})
}
