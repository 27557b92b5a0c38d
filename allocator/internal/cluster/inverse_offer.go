package cluster

import (
	"github.com/tender/tender/allocator/internal/list"
	"github.com/tender/tender/allocator/internal/timers"
)

// An InverseOffer asks one framework about one agent's window, again and again.
type InverseOffer struct {
	Agent     *Agent
	Framework *Framework
	ID        Serial // of the inverse offer that is out, or zero
	// AskAt is when the next goes out: never while one is out, or while the
	// framework has nothing on the agent.
	AskAt              timers.Time
	Answered, Accepted bool
	link               list.Link[InverseOffer]
}

// Window returns the agent's next window of maintenance, or nil.
func (ag *Agent) Window() *Window {
	if ag.Restrictions == nil {
		return nil
	}
	return ag.Restrictions.Window
}

// AskAboutWindow sees to it that a framework is asked about an agent's window, if it has one.
func (st *State) AskAboutWindow(ag *Agent, f *Framework) {
	if ag.Window() == nil {
		return
	}
	q := ag.Restrictions.InverseOffers[f.Spec.ID]
	if q == nil {
		q = &InverseOffer{Agent: ag, Framework: f, AskAt: timers.Never}
		q.File()
	}
	if q.ID == (Serial{}) && q.AskAt == timers.Never {
		st.AskAt(q, st.Now)
	}
}

// File enters the inverse offer with its agent and its framework.
func (q *InverseOffer) File() {
	u, f := q.Agent.Restrictions, q.Framework
	if u.InverseOffers == nil {
		u.InverseOffers = map[FrameworkID]*InverseOffer{}
	}
	u.InverseOffers[f.Spec.ID] = q
	f.InverseOffers.Push(&q.link, q)
}

// AskAt sets when a framework is next asked about a window.
func (st *State) AskAt(q *InverseOffer, at timers.Time) {
	q.AskAt = at
	if at < min(timers.Never-1, q.Agent.Restrictions.AskTimer.At()) {
		st.Timers.InverseOffers.Set(&q.Agent.Restrictions.AskTimer, q.Agent, at, q.Agent.Seq)
	}
}

// AskAgain renews the inverse offers that lapsed while a framework was away.
func (st *State) AskAgain(f *Framework) {
	for q := range f.InverseOffers.All() {
		st.AskAboutWindow(q.Agent, f)
	}
}

// DropInverseOffer stops asking a framework about a window.
func (st *State) DropInverseOffer(q *InverseOffer) {
	delete(st.InverseOffers, q.ID.Seq)
	delete(q.Agent.Restrictions.InverseOffers, q.Framework.Spec.ID)
	q.Framework.InverseOffers.Remove(&q.link)
}
