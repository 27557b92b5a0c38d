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

// A Digest is what package hold has worked out from a [Backlog], so as not to walk it in every
// round. The zero value has no findings.
type Digest struct {
	// First is the job that is served first, or nil if it is not known. Priority
	// is then the highest, and Extra the most that any job would count against quota.
	First    *Job
	Priority int
	Extra    vec.V
	// Open says that some class is small enough for an agent that a new hold may have.
	// Pools is the epoch of the holds' pools in which that was found, or 0.
	Open  bool
	Pools uint64
	// Hopeless is the [Changes.SizeEpoch] in which no class can have a site, or 0.
	Hopeless uint64
}

// NoteJobs follows any change in the jobs of a class, which may have none left.
func (d *Demand) NoteJobs(k *Class) {
	if !k.MayHold {
		return
	}
	b, before := &k.Client.Backlog, k.Client.Backlog.Classes.Len()
	b.Classes.Keep(&k.Queue.HoldLink, k, k.Ranked.Len() > 0)
	b.Digest.First, b.Digest.Hopeless = nil, 0
	if b.Classes.Len() > before || b.Digest.Open {
		b.Digest.Pools = 0
	}
	d.Backlogged.Keep(&b.link, k.Client, b.Classes.Len() > 0)
}
