package cluster

import (
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/roles"
)

type Framework struct {
	OfferCount int
	// Spec has no Suppressed: the clients know that.
	Spec FrameworkSpec
	Seq  uint64
	// Present is false while it is known only from the tasks that agents report.
	Present  bool
	Active   bool
	Backoff  Backoff
	Clients  map[roles.Path]*Client
	Requests map[RequestID]*Request

	Leaving       int // tasks that are victims, under strict notice or killed
	Notices       list.List[Notice]
	InverseOffers list.List[InverseOffer]
	Timer         timers.Timer[Framework]
}

func (f *Framework) SortedClients() []*Client { return SortedValues(f.Clients) }

// AtCap reports whether the framework may not be made n more offers at once.
func (f *Framework) AtCap(n int) bool {
	return f.Spec.MaxOffers > 0 && f.OfferCount > 0 && f.OfferCount+n > f.Spec.MaxOffers
}
