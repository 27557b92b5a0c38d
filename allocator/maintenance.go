package allocator

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/resources"
)

// SetMaintenance announces an agent's next window, or with nil withdraws it. The
// agent's offers are rescinded and its filters removed, so that every framework
// sees the change. Those with tasks or offers there get an [InverseOffer].
// A window evicts nothing; [Allocator.Drain] does.
func (a *Allocator) SetMaintenance(id resources.AgentID, window *Window) error {
	ag, err := a.agent(id)
	if err != nil {
		return err
	}
	if window != nil && (window.Start.IsZero() || window.Duration < 0) {
		return fmt.Errorf("agent %q: %w: a window needs a start, and a duration that is not negative", id, ErrInvalid)
	}
	if sameWindow(ag.Window(), windowIn(window)) {
		return nil
	}
	a.dropInverseOffers(ag, CauseAgentChanged)
	ag.Restrict().Window = windowIn(window)
	a.rescindAll(&ag.Offers, CauseAgentChanged)
	a.state.Refusals.ClearAgent(&ag.Filters)
	for t := range ag.Tasks.All() {
		a.state.AskAboutWindow(ag, t.Client.Framework)
	}
	a.state.Reopen(ag)
	a.settle()
	return nil
}

func sameWindow(w, o *cluster.Window) bool {
	if w == nil || o == nil {
		return w == o
	}
	return w.Start.Equal(o.Start) && w.Duration == o.Duration
}

// AnswerInverseOffer records an answer, which [AgentInfo.Answers] shows.
func (a *Allocator) AnswerInverseOffer(answer InverseAnswer) error {
	f, err := a.framework(answer.Framework)
	if err != nil {
		return err
	}
	q := a.state.InverseOffers[answer.Offer.id.Seq]
	if q == nil || q.ID != answer.Offer.id {
		return staleOffer(answer.Offer)
	}
	if q.Framework != f {
		return fmt.Errorf("%w: inverse offer %v was not made to framework %q", ErrInvalid, answer.Offer, f.Spec.ID)
	}
	delete(a.state.InverseOffers, q.ID.Seq)
	q.ID, q.Answered, q.Accepted = cluster.Serial{}, true, answer.Accept
	// A refusal for ever must not look like an inverse offer that has merely lapsed.
	a.state.AskAt(q, min(a.state.Now.Add(max(answer.Refuse.Or(cluster.DefaultRefusal), time.Second)), timers.Never-1))
	return nil
}

func (a *Allocator) makeInverseOffers() {
	for ag := range a.state.Timers.InverseOffers.Due(a.state.Now) {
		present := map[*cluster.Framework]bool{}
		for t := range ag.Tasks.All() {
			present[t.Client.Framework] = true
		}
		for o := range ag.Offers.All() {
			present[o.Client.Framework] = true
		}
		for _, q := range cluster.SortedValues(ag.Restrictions.InverseOffers) {
			if q.AskAt > a.state.Now {
				a.state.AskAt(q, q.AskAt)
			} else if q.AskAt = timers.Never; q.Framework.Active && present[q.Framework] {
				a.state.Offers.Seq++
				q.ID = cluster.Serial{Epoch: a.state.Epoch, Seq: a.state.Offers.Seq}
				a.state.InverseOffers[q.ID.Seq] = q
				a.emit(describeInverseOffer(q))
			}
		}
	}
}

func describeInverseOffer(q *cluster.InverseOffer) *InverseOffer {
	return &InverseOffer{ID: OfferID{q.ID}, Framework: FrameworkID(q.Framework.Spec.ID), Agent: q.Agent.ID, Window: *windowOut(q.Agent.Window())}
}

// inverseOffersTo describes those that a framework has yet to answer, oldest first.
func inverseOffersTo(f *cluster.Framework) []Event {
	out := slices.DeleteFunc(cluster.Collect(&f.InverseOffers), func(q *cluster.InverseOffer) bool { return q.ID == cluster.Serial{} })
	slices.SortFunc(out, func(x, y *cluster.InverseOffer) int { return cmp.Compare(x.ID.Seq, y.ID.Seq) })
	events := make([]Event, len(out))
	for i, q := range out {
		events[i] = describeInverseOffer(q)
	}
	return events
}

func (a *Allocator) dropInverseOffers(ag *cluster.Agent, cause Cause) {
	if ag.Restrictions == nil {
		return
	}
	for _, q := range cluster.SortedValues(ag.Restrictions.InverseOffers) {
		if q.ID != (cluster.Serial{}) {
			a.emit(&Rescind{Offer: OfferID{q.ID}, Framework: FrameworkID(q.Framework.Spec.ID), Cause: cause})
		}
		a.state.DropInverseOffer(q)
	}
	a.state.Timers.InverseOffers.Stop(&ag.Restrictions.AskTimer)
}
