package allocatortest

import "time"

const reconnectAfter = time.Second

// A link is one connection to the master. Once it is broken it carries nothing
// more, and its peer needs a new one.
type link struct {
	broken bool
	// onDrop is what the two ends do when a dropped message breaks it.
	onDrop func()
	// last is when the latest message arrives, which no other may overtake.
	last time.Time
}

// send has a message arrive, unless the link breaks first.
func (c *Cluster) send(l *link, arrive func()) {
	if l.broken {
		return
	}
	at := c.now.Add(time.Duration(c.random.Float64() * float64(c.config.Delay)))
	if at.After(l.last) {
		l.last = at
	}
	dropped := c.random.Float64() < c.config.Drop
	c.schedule(l.last, func() {
		switch {
		case l.broken:
		case dropped:
			l.broken = true
			l.onDrop()
		default:
			arrive()
		}
	})
}
