package allocator

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/resources"
)

// An inquiry asks one framework about one agent's window, again and again.
type inquiry struct {
	agent     *agent
	framework *framework
	id        serial // of the inverse offer that is out, or zero
	// askAt is when the next goes out: never while one is out, or while the
	// framework has nothing on the agent.
	askAt              tick
	answered, accepted bool
	link               list.Link[inquiry]
}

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
	if ag.window().equal(window) {
		return nil
	}
	a.dropInquiries(ag, CauseAgentChanged)
	ag.maintained().window = window.clone()
	a.rescindAll(&ag.offers, CauseAgentChanged)
	a.refusals.ClearAgent(&ag.filters)
	for t := range ag.tasks.All() {
		a.inquire(ag, t.client.framework)
	}
	a.reopen(ag)
	a.settle()
	return nil
}

func (ag *agent) window() *Window {
	if ag.upkeep == nil {
		return nil
	}
	return ag.upkeep.window
}

func (w *Window) clone() *Window {
	if w == nil {
		return nil
	}
	return &Window{Start: w.Start.Round(0).UTC(), Duration: w.Duration}
}

func (w *Window) equal(o *Window) bool {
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
	q := a.inverses[answer.Offer.id.seq]
	if q == nil || q.id != answer.Offer.id {
		return staleOffer(answer.Offer)
	}
	if q.framework != f {
		return fmt.Errorf("%w: inverse offer %v was not made to framework %q", ErrInvalid, answer.Offer, f.spec.ID)
	}
	delete(a.inverses, q.id.seq)
	q.id, q.answered, q.accepted = serial{}, true, answer.Accept
	// A refusal for ever must not look like an inquiry that has merely lapsed.
	a.askAt(q, min(a.now.Add(max(answer.Refuse.Or(defaultRefusal), time.Second)), never-1))
	return nil
}

// inquire sees to it that a framework is asked about an agent's window, if it has one.
func (a *Allocator) inquire(ag *agent, f *framework) {
	if ag.window() == nil {
		return
	}
	q := ag.upkeep.inquiries[f.spec.ID]
	if q == nil {
		q = &inquiry{agent: ag, framework: f, askAt: never}
		q.file()
	}
	if q.id == (serial{}) && q.askAt == never {
		a.askAt(q, a.now)
	}
}

func (q *inquiry) file() {
	u, f := q.agent.upkeep, q.framework
	if u.inquiries == nil {
		u.inquiries = map[FrameworkID]*inquiry{}
	}
	u.inquiries[f.spec.ID] = q
	f.inquiries.Push(&q.link, q)
}

func (a *Allocator) askAt(q *inquiry, at tick) {
	q.askAt = at
	if at < min(never-1, q.agent.upkeep.askTimer.At()) {
		a.timers.inquiries.Set(&q.agent.upkeep.askTimer, q.agent, at, q.agent.seq)
	}
}

// askAgain renews the inquiries that lapsed while a framework was away.
func (a *Allocator) askAgain(f *framework) {
	for q := range f.inquiries.All() {
		a.inquire(q.agent, f)
	}
}

func (a *Allocator) makeInverseOffers() {
	for ag := range a.timers.inquiries.Due(a.now) {
		present := map[*framework]bool{}
		for t := range ag.tasks.All() {
			present[t.client.framework] = true
		}
		for o := range ag.offers.All() {
			present[o.client.framework] = true
		}
		for _, q := range sortedValues(ag.upkeep.inquiries) {
			if q.askAt > a.now {
				a.askAt(q, q.askAt)
			} else if q.askAt = never; q.framework.active && present[q.framework] {
				a.offers.seq++
				q.id = serial{a.epoch, a.offers.seq}
				a.inverses[q.id.seq] = q
				a.emit(q.describe())
			}
		}
	}
}

func (q *inquiry) describe() *InverseOffer {
	return &InverseOffer{ID: OfferID{q.id}, Framework: q.framework.spec.ID, Agent: q.agent.ID, Window: *q.agent.window()}
}

// inverseOffers describes those that a framework has yet to answer, oldest first.
func (f *framework) inverseOffers() []Event {
	out := slices.DeleteFunc(collect(&f.inquiries), func(q *inquiry) bool { return q.id == serial{} })
	slices.SortFunc(out, func(x, y *inquiry) int { return cmp.Compare(x.id.seq, y.id.seq) })
	events := make([]Event, len(out))
	for i, q := range out {
		events[i] = q.describe()
	}
	return events
}

func (a *Allocator) dropInquiries(ag *agent, cause Cause) {
	if ag.upkeep == nil {
		return
	}
	for _, q := range sortedValues(ag.upkeep.inquiries) {
		if q.id != (serial{}) {
			a.emit(&Rescind{Offer: OfferID{q.id}, Framework: q.framework.spec.ID, Cause: cause})
		}
		a.dropInquiry(q)
	}
	a.timers.inquiries.Stop(&ag.upkeep.askTimer)
}

func (a *Allocator) dropInquiry(q *inquiry) {
	delete(a.inverses, q.id.seq)
	delete(q.agent.upkeep.inquiries, q.framework.spec.ID)
	q.framework.inquiries.Remove(&q.link)
}
