package cluster

import "github.com/tender/tender/allocator/internal/list"

// The rosters of tasks and offers. Each keeps the order of arrival.
type (
	// AgentTasks are the tasks on one agent.
	AgentTasks = list.Roster[Task, onAgent]
	// ClientTasks are the tasks of one client.
	ClientTasks = list.Roster[Task, ofClient]
	// RequestTasks are the tasks of one request.
	RequestTasks = list.Roster[Task, forRequest]
	// GroupTasks are the tasks of one group.
	GroupTasks = list.Roster[Task, inGroup]
	// ProtectedTasks are all the tasks that are protected.
	ProtectedTasks = list.Roster[Task, amongProtected]
	// ClientOffers are the offers to one client.
	ClientOffers = list.Roster[Offer, toClient]
	// RequestOffers are the offers for one request.
	RequestOffers = list.Roster[Offer, toRequest]
)

// These say which seat of a task or an offer belongs to which roster.
type (
	onAgent        struct{}
	ofClient       struct{}
	forRequest     struct{}
	inGroup        struct{}
	amongProtected struct{}
	toClient       struct{}
	toRequest      struct{}
)

func (onAgent) Seat(t *Task) *list.Seat        { return &t.onAgent }
func (ofClient) Seat(t *Task) *list.Seat       { return &t.ofClient }
func (forRequest) Seat(t *Task) *list.Seat     { return &t.forRequest }
func (inGroup) Seat(t *Task) *list.Seat        { return &t.inGroup }
func (amongProtected) Seat(t *Task) *list.Seat { return &t.amongProtected }
func (toClient) Seat(o *Offer) *list.Seat      { return &o.toClient }
func (toRequest) Seat(o *Offer) *list.Seat     { return &o.toRequest }
