package state

import (
	"errors"
	"fmt"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
)

// ErrRefused means that an accept could not be carried out. The framework has
// been told through a status for each task, and its offers are gone.
var ErrRefused = errors.New("accept refused")

// Accept uses offers of one agent and role.
type Accept struct {
	Framework  allocator.FrameworkID `json:"framework"`
	Offers     []allocator.OfferID   `json:"offers"`
	Operations []allocator.Operation `json:"operations,omitempty"`
	Launches   []Launch              `json:"launches,omitempty"`
	Refuse     allocator.Period      `json:"refuse"`
	// Faults report the tasks and operations that the caller has left out.
	Faults []Event `json:"-"`
	// Feedback has the IDs of the operations whose outcome the framework asks for.
	Feedback []string `json:"-"`
}

// Launch is a task to start. A simulated agent needs its RunTime, and a real one its Program.
type Launch struct {
	Task      TaskID              `json:"task"`
	Agent     resources.AgentID   `json:"agent"`
	Resources resources.Resources `json:"resources"`
	RunTime   time.Duration       `json:"run_time"`
	Program   protocol.Program    `json:"-"`
}

func (l Launch) task() *task { return &task{ID: l.Task, RunTime: l.RunTime, Program: l.Program} }

func (call Accept) apply(s *State) error {
	f, err := s.framework(call.Framework)
	if err != nil {
		return err
	}
	must(Tell{f.ID, call.Faults}.apply(s))
	offer, err := s.commonOffer(call)
	if err != nil {
		return s.refuse(f, call, Dropped, err)
	}
	if err := s.checkLaunches(f, call.Launches, offer.Agent); err != nil {
		return s.refuse(f, call, Invalid, err)
	}
	if err := s.alloc.Accept(call.on(offer.ID, len(s.machines) == 0)); err != nil {
		return s.refuse(f, call, Invalid, err)
	}
	if len(call.Operations) > 0 {
		s.changed.agents.add(offer.Agent)
	}
	for _, l := range call.Launches {
		f.Tasks[l.Task] = l.task()
	}
	for _, id := range call.Feedback {
		s.send(f, Operated{ID: id, State: Finished})
	}
	return nil
}

// commonOffer returns an offer that stands for all those accepted. The allocator
// can accept across agents and roles, but a Mesos operation cannot say which it means.
func (s *State) commonOffer(call Accept) (*allocator.Offer, error) {
	if len(call.Offers) == 0 {
		return nil, errors.New("no offers are named")
	}
	var first *allocator.Offer
	for i, id := range call.Offers {
		switch offer, held := s.heldOffer(call.Framework, id); {
		case !held:
			return nil, fmt.Errorf("offer %d of %d is no longer valid", i+1, len(call.Offers))
		case first == nil:
			first = offer
		case offer.Agent != first.Agent || offer.Role != first.Role:
			return nil, fmt.Errorf("offers %s and %s differ in agent or role", first.ID, id)
		}
	}
	return first, nil
}

func (s *State) checkLaunches(f *framework, launches []Launch, agent resources.AgentID) error {
	for _, l := range launches {
		if l.Agent != agent {
			return fmt.Errorf("task %q names agent %q, but the offers are of %q", l.Task, l.Agent, agent)
		}
		if err := s.checkTask(f, l.task()); err != nil {
			return err
		}
	}
	return nil
}

func (s *State) checkTask(f *framework, t *task) error {
	// The allocator forgets a task when it ends, but its statuses may be pending.
	if _, used := f.Tasks[t.ID]; used {
		return fmt.Errorf("task ID %q %w", t.ID, allocator.ErrExists)
	}
	if err := t.Program.Validate(); err != nil && len(s.machines) > 0 {
		return fmt.Errorf("task %q: %w", t.ID, err)
	}
	return nil
}

// on returns the allocator's form of the call, with everything placed by the offer.
func (call Accept) on(offer allocator.OfferID, simulated bool) allocator.Accept {
	accept := allocator.Accept{Framework: call.Framework, Offers: call.Offers, Refuse: call.Refuse}
	for _, op := range call.Operations {
		op.Offer = offer
		accept.Operations = append(accept.Operations, op)
	}
	for _, l := range call.Launches {
		t := allocator.Task{ID: GlobalID(call.Framework, l.Task), Offer: offer, Resources: l.Resources}
		if simulated {
			t.Duration = l.RunTime
		}
		accept.Tasks = append(accept.Tasks, t)
	}
	return accept
}

// refuse answers an accept that failed. The allocator leaves its offers standing,
// but a Mesos framework counts them as spent, so they are declined for it.
func (s *State) refuse(f *framework, call Accept, state TaskState, cause error) error {
	for _, l := range call.Launches {
		s.send(f, Status{Task: l.Task, Agent: l.Agent, State: state, Time: s.now, Message: cause.Error()})
	}
	for _, id := range call.Feedback {
		s.send(f, Operated{ID: id, State: state, Message: cause.Error()})
	}
	if err := (Decline{Framework: f.ID, Offers: call.Offers, Refuse: call.Refuse}).apply(s); err != nil {
		return err
	}
	return fmt.Errorf("%w: %w", ErrRefused, cause)
}

// Decline gives offers back. It skips stale ones, since a lease may end while the
// answer is on its way.
type Decline allocator.Decline

func (call Decline) apply(s *State) error {
	named, seen := call.Offers, map[allocator.OfferID]bool{}
	call.Offers = nil
	for _, id := range named {
		if _, held := s.heldOffer(call.Framework, id); held && !seen[id] {
			call.Offers, seen[id] = append(call.Offers, id), true
		}
	}
	if len(call.Offers) == 0 {
		return nil
	}
	return s.alloc.Decline(allocator.Decline(call))
}

// AnswerInverse says whether a framework can leave agents before their maintenance.
// It skips stale inverse offers.
type AnswerInverse struct {
	Framework allocator.FrameworkID
	Offers    []allocator.OfferID
	Accept    bool
	Refuse    allocator.Period
}

func (call AnswerInverse) apply(s *State) error {
	f, err := s.framework(call.Framework)
	if err != nil {
		return err
	}
	for _, id := range call.Offers {
		answer := allocator.InverseAnswer{Framework: f.ID, Offer: id, Accept: call.Accept, Refuse: call.Refuse}
		if s.alloc.AnswerInverseOffer(answer) == nil {
			delete(f.inverseOffers, id)
		}
	}
	return nil
}

func (s *State) heldOffer(by allocator.FrameworkID, id allocator.OfferID) (*allocator.Offer, bool) {
	offer, err := s.alloc.Offer(id)
	return offer, err == nil && offer.Framework == by
}
