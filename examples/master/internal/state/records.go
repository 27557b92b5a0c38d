package state

import (
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Records are the facts that outlive a leader. A snapshot has them all. An entry
// of the log has those that changed, with nil for one that is gone.
//
// Offers, filters, holds and claims are not among them: a new leader's allocator
// works those out again.
type Records struct {
	Version int `json:"version"`
	// Seq counts the entries. One that does not follow the last is from a leader
	// that had been replaced.
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
	// Whole says that these records replace all earlier ones.
	Whole    bool     `json:"whole,omitempty"`
	Epoch    uint64   `json:"epoch"`
	Counters Counters `json:"counters"`

	Roles      *[]roles.Config                            `json:"roles,omitempty"`
	Removed    []allocator.FrameworkID                    `json:"removed,omitempty"`
	Agents     map[resources.AgentID]*agentRecord         `json:"agents,omitempty"`
	Frameworks map[allocator.FrameworkID]*frameworkRecord `json:"frameworks,omitempty"`
	Tasks      map[allocator.TaskID]*taskRecord           `json:"tasks,omitempty"`
	Requests   map[requestKey]*request                    `json:"requests,omitempty"`
	Jobs       map[protocol.JobID]*job                    `json:"jobs,omitempty"`
}

type agentRecord struct {
	// Resources include the agent's reservations and volumes.
	Resources   resourceText      `json:"resources"`
	Taints      []placement.Taint `json:"taints,omitempty"`
	DrainBy     time.Time         `json:"drain_by,omitzero"`
	Maintenance *allocator.Window `json:"maintenance,omitempty"`
	// Machine is nil for a simulated agent.
	Machine *machine `json:"machine,omitempty"`
}

type frameworkRecord struct {
	Description allocator.Framework `json:"description"`
	Kind        Kind                `json:"kind,omitempty"`
	Failover    time.Duration       `json:"failover"`
	Expires     time.Time           `json:"expires,omitzero"`
}

type taskRecord struct {
	task
	Framework allocator.FrameworkID `json:"framework"`
	// Booking is what the allocator has charged for it, while it runs.
	Booking *allocator.ReportedTask `json:"booking,omitempty"`
}

// resourceText is stored in the text form, which is a sixth the size of the JSON.
type resourceText resources.Resources

func (r resourceText) MarshalText() ([]byte, error) { return resources.Resources(r).MarshalText() }

func (r *resourceText) UnmarshalText(text []byte) error {
	return (*resources.Resources)(r).UnmarshalText(text)
}

// merge applies an entry.
func (r *Records) merge(entry *Records) {
	if entry.Whole {
		*r = Records{}
	}
	r.Seq, r.Time, r.Epoch, r.Counters = entry.Seq, entry.Time, entry.Epoch, entry.Counters
	if entry.Roles != nil {
		r.Roles = entry.Roles
	}
	r.Removed = withRemoved(r.Removed, entry.Removed...)
	mergeTable(&r.Agents, entry.Agents)
	mergeTable(&r.Frameworks, entry.Frameworks)
	mergeTable(&r.Tasks, entry.Tasks)
	mergeTable(&r.Requests, entry.Requests)
	mergeTable(&r.Jobs, entry.Jobs)
}

func mergeTable[K comparable, V any](table *map[K]*V, changed map[K]*V) {
	if *table == nil {
		*table = make(map[K]*V, len(changed))
	}
	for key, record := range changed {
		if record == nil {
			delete(*table, key)
		} else {
			(*table)[key] = record
		}
	}
}

// Counters count from the cluster's first start. They are stored only along with
// other changes, so a new leader may miss the last few.
type Counters struct {
	Rounds          uint64 `json:"rounds"`
	OffersMade      uint64 `json:"made"`
	OffersAccepted  uint64 `json:"accepted"`
	OffersDeclined  uint64 `json:"declined"`
	OffersRescinded uint64 `json:"rescinded"`
	TasksLaunched   uint64 `json:"launched"`
}

// Counters returns the counts of this leader and all before it.
func (s *State) Counters() Counters { return s.earlier.plus(s.alloc.Stats()) }

func (c Counters) plus(stats allocator.Stats) Counters {
	return Counters{
		Rounds:          c.Rounds + stats.Rounds,
		OffersMade:      c.OffersMade + stats.OffersMade,
		OffersAccepted:  c.OffersAccepted + stats.OffersAccepted,
		OffersDeclined:  c.OffersDeclined + stats.OffersDeclined,
		OffersRescinded: c.OffersRescinded + stats.OffersRescinded,
		TasksLaunched:   c.TasksLaunched + stats.TasksLaunched,
	}
}
