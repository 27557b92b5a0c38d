package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/resources"
)

// A master knows only its own calls and the events. What it makes of them must
// agree with the allocator's state.
type master struct {
	heard []Event
	// live holds what Outstanding should return.
	live   []Event
	stages map[TaskID]TaskState // never TaskUnderNotice
	ids    map[OfferID]bool
	warned map[TaskID]bool
}

func newMaster() master {
	return master{stages: map[TaskID]TaskState{}, ids: map[OfferID]bool{}, warned: map[TaskID]bool{}}
}

func ofKind[E Event](events []Event) (kept []E) {
	for _, e := range events {
		if e, ok := e.(E); ok {
			kept = append(kept, e)
		}
	}
	return kept
}

// end removes the live events of one kind that match, and returns how many there were.
func end[E Event](m *master, matches func(E) bool) int {
	before := len(m.live)
	m.live = slices.DeleteFunc(m.live, func(e Event) bool {
		own, ok := e.(E)
		return ok && matches(own)
	})
	return before - len(m.live)
}

func (m *master) endOffers(ids ...OfferID) int {
	return end(m, func(o *Offer) bool { return slices.Contains(ids, o.ID) }) +
		end(m, func(o *InverseOffer) bool { return slices.Contains(ids, o.ID) })
}

// note follows the arguments of a call that has succeeded.
func (m *master) note(args []any) {
	for _, arg := range args {
		switch call := arg.(type) {
		case Accept:
			mustEqual(m.endOffers(call.Offers...), len(call.Offers), "live offers among those accepted")
			for _, t := range call.Tasks {
				mustEqual(m.stages[t.ID], "", "the stage of a task being accepted")
				m.stages[t.ID] = TaskStarting
			}
		case Decline:
			mustEqual(m.endOffers(call.Offers...), len(call.Offers), "live offers among those declined")
		case InverseAnswer:
			m.endOffers(call.Offer)
		case Resolution:
			mustEqual(end(m, func(w *Wait) bool { return w.ID == call.Wait }), 1, "live waits among those resolved")
		case AgentReport:
			for _, r := range call.Tasks {
				if m.stages[r.Task.ID] == "" {
					m.stages[r.Task.ID] = TaskRunning
				}
			}
		}
	}
}

// hear follows the events of one call.
func (m *machine) hear(call string, events []Event) {
	m.heard = append(m.heard, events...)
	for _, e := range events {
		m.hearOf(call, e)
	}
	m.checkGangsWhole(events)
	for id, stage := range m.stages {
		if m.a.state.Tasks[cluster.TaskID(id)] == nil {
			must(stage != TaskStarting, "task %s went with neither Launch nor Rejected", id)
			m.forgetTask(id)
		}
	}
	end(&m.master, func(o *InverseOffer) bool { return m.a.state.Frameworks[cluster.FrameworkID(o.Framework)] == nil })
	end(&m.master, func(n *Notice) bool { return len(n.Victims) == 0 })
	clear(m.unreserved)
}

func (m *machine) hearOf(call string, e Event) {
	switch e := e.(type) {
	case *Offer:
		m.hearOfOffer(e.ID, e)
		m.checkOffer(e)
	case *InverseOffer:
		m.hearOfOffer(e.ID, e)
	case *Rescind:
		mustEqual(m.endOffers(e.Offer), 1, "live offers among those rescinded")
	case *Launch:
		m.advanceTask(e.Task, TaskRunning, TaskStarting)
		mustEqual(len(m.unreserved[e.Task]), 0, "calls of Unreserve for a launched task")
	case *Rejected:
		m.advanceTask(e.Task, "", TaskStarting)
		m.checkUnreserved(e.Task)
	case *Kill:
		m.checkWarned(e)
		m.advanceTask(e.Task, TaskKilled, TaskRunning)
		m.live = append(m.live, e)
	case *Lost:
		m.advanceTask(e.Task, "", TaskRunning, TaskKilled)
	case *Notice:
		m.checkFullGrace(e, call)
		m.hearOfNotice(e)
	case *Withdrawal:
		mustEqual(end(&m.master, func(n *Notice) bool { return n.ID == e.Notice }), 1, "live notices among those withdrawn")
	case *Wait:
		m.live = append(m.live, e)
	}
}

func (m *master) hearOfOffer(id OfferID, e Event) {
	must(!m.ids[id], "the ID %v is used again", id)
	m.ids[id], m.live = true, append(m.live, e)
}

func (m *master) advanceTask(id TaskID, to TaskState, from ...TaskState) {
	must(slices.Contains(from, m.stages[id]), "task %s went from %q to %q", id, m.stages[id], to)
	if m.forgetTask(id); to != "" {
		m.stages[id] = to
	}
}

func (m *master) forgetTask(id TaskID) {
	delete(m.stages, id)
	end(m, func(k *Kill) bool { return k.Task == id })
	end(m, func(w *Wait) bool { return slices.Contains(w.Tasks, id) })
	for _, n := range ofKind[*Notice](m.live) {
		n.Victims = slices.DeleteFunc(slices.Clone(n.Victims), func(v Victim) bool { return v.Task == id })
	}
}

func (m *master) hearOfNotice(e *Notice) {
	revision := 1
	end(m, func(was *Notice) bool {
		if was.ID != e.ID {
			return false
		}
		revision = was.Revision + 1
		for _, v := range e.Victims {
			extended := slices.ContainsFunc(was.Victims, func(old Victim) bool { return old.Task == v.Task && old.Deadline.Before(v.Deadline) })
			must(!extended || !e.Negotiable, "a revision extends the deadline of %s", v.Task)
		}
		return true
	})
	mustEqual(e.Revision, revision, "the revision of a notice")
	must(len(e.Victims) > 0, "a notice names no task")
	view := *e
	m.live = append(m.live, &view)
}

func (m *machine) checkUnreserved(id TaskID) {
	var want []string
	for _, h := range slices.Backward(m.config.Hooks) {
		if h.Reserve != nil {
			want = append(want, h.Name)
		}
	}
	mustMatch(m.unreserved[id], want, "calls of Unreserve for a rejected task")
}

func (m *machine) checkGangsWhole(events []Event) {
	for offers := ofKind[*Offer](events); len(offers) > 0; {
		first := offers[0]
		size := max(1, first.GangSize)
		must(size <= len(offers), "a gang is partly offered")
		for _, o := range offers[:size] {
			must(o.GangSize == first.GangSize && o.Framework == first.Framework && o.Expires.Equal(first.Expires), "a gang's offers are apart")
		}
		offers = offers[size:]
	}
}

// checkOutstanding compares the master's view with what a framework that
// reconnects would be told.
func (m *machine) checkOutstanding() {
	key := func(e Event) string {
		if n, ok := e.(*Notice); ok {
			return tersely([]any{n.ID, n.Revision, n.Cause, n.Victims}) // the rest may change without a revision
		}
		if o, ok := e.(*Offer); ok {
			return o.ID.String()
		}
		return tersely(e)
	}
	for _, id := range m.a.Frameworks() {
		var got, want []string
		events, err := m.a.Outstanding(id)
		must(err == nil, "Outstanding: %v", err)
		for _, e := range events {
			got = append(got, key(e))
		}
		for _, e := range m.live {
			if e.Recipient() == id {
				want = append(want, key(e))
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		mustMatch(got, want, "what is outstanding")
	}
	mustEqual(len(ofKind[*Offer](m.live)), m.a.state.Offers.Live, "offers that the master knows of")
	mustEqual(len(m.stages), len(m.a.state.Tasks), "tasks that the master knows of")
	for id, t := range m.a.state.Tasks {
		must(m.stages[TaskID(id)] == stateOf(t) || m.stages[TaskID(id)] == TaskRunning && stateOf(t) == TaskUnderNotice, "task %s is %s unannounced", id, stateOf(t))
	}
}

// sumOf adds up resources of one agent, but for shared volumes.
func sumOf(parts ...resources.Resources) (sum resources.Resources) {
	for _, part := range parts {
		part = part.Filter(cluster.Unshared)
		both := sum.Intersect(part).Filter(func(item resources.Item) bool { return item.Kind() != resources.KindScalar })
		must(both.IsEmpty(), "%v is booked twice", both)
		var err error
		sum, err = sum.Add(part)
		must(err == nil, "parts of an agent clash: %v", err)
	}
	return sum
}
