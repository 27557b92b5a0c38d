package cluster

import (
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/internal/vec"
)

// A Backlog is the classes of one client that have waited long enough for a hold.
type Backlog struct {
	Classes list.List[Class]
	Digest  Digest
	link    list.Link[Client]
}

// A Digest is what package hold has worked out from a [Backlog], so as not to walk it in every round.
type Digest struct {
	// First is the job that is served first. It is nil once the backlog has changed, and the rest is then void.
	First *Job
	// Priority is the highest, and Extra the most that any job would count against quota.
	Priority int
	Extra    vec.V
	// Open says that an agent that a new hold may have is large enough for some class. Pools dates that.
	Open  bool
	Pools uint64
}

// NoteJobs follows any change in the jobs of a class, which may have none left.
func (d *Demand) NoteJobs(k *Class) {
	if !k.MayHold {
		return
	}
	b := &k.Client.Backlog
	b.Classes.Keep(&k.Queue.HoldLink, k, k.Ranked.Len() > 0)
	b.Digest.First = nil
	d.Backlogged.Keep(&b.link, k.Client, b.Classes.Len() > 0)
}
