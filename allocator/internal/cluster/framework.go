package cluster

import (
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/roles"
)

// A Framework is a scheduler, with its clients in all roles and its requests.
type Framework struct {
	// OfferCount is all the offers that it holds, SizedOffers included.
	OfferCount, SizedOffers int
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

// SortedClients returns the framework's clients in the order of their roles.
func (f *Framework) SortedClients() []*Client { return SortedValues(f.Clients) }

const (
	// MaxSizedOffers is the most that any framework holds at once. Without it, one
	// request for tiny tasks could fill the memory with offers.
	MaxSizedOffers = 250_000
	// MaxGangTasks is below that, so that any gang can be offered.
	MaxGangTasks = 100_000
)

// AtCap reports whether the framework may not be made n more sized offers at once.
func (f *Framework) AtCap(n int) bool { return f.AtOwnCap(n) || f.SizedOffers+n > MaxSizedOffers }

// AtOwnCap reports whether its MaxOffers forbids n more offers of either kind.
func (f *Framework) AtOwnCap(n int) bool {
	return f.Spec.MaxOffers > 0 && f.OfferCount > 0 && f.OfferCount+n > f.Spec.MaxOffers
}
