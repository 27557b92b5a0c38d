package cluster

import (
	"slices"
	"time"

	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/roles"
)

// A RoleRecord is what holds remember of a role, for as long as it is in the tree.
type RoleRecord struct {
	// Holds counts the holds that it has had.
	Holds uint64
	// Runs are how long its last finished work ran, oldest first.
	Runs []time.Duration
}

const (
	// MaxRuns is how many runs a guess goes by.
	MaxRuns    = 5
	firstGuess = time.Hour
)

// UpdateRecord changes the record of a role.
func (d *Demand) UpdateRecord(role roles.Path, change func(*RoleRecord)) {
	if d.Records == nil {
		d.Records = map[roles.Path]RoleRecord{}
	}
	record := d.Records[role]
	change(&record)
	d.Records[role] = record
}

// ForgetRecord drops the records of a role and its ancestors, if they have left the tree.
func (d *Demand) ForgetRecord(tree *roletree.Tree, role roles.Path) {
	for ; role != "" && tree.Find(role) == nil; role = role.Parent() {
		delete(d.Records, role)
	}
}

// Guess returns how long a client's work without a hint is taken to last, or 0 if
// durations are not guessed.
func (st *State) Guess(c *Client) time.Duration {
	if !st.Settings.GuessDurations {
		return 0
	}
	if runs := st.Demand.Records[c.Role].Runs; len(runs) > 0 {
		return slices.Max(runs)
	}
	return firstGuess
}

// RecordRun notes how long a task that has finished ran. A group is one run, which
// its last task ends.
func (st *State) RecordRun(t *Task) {
	if !st.Settings.GuessDurations || t.Group != nil && t.Group.Tasks.Len() > 1 {
		return
	}
	st.Demand.UpdateRecord(t.Client.Role, func(r *RoleRecord) {
		if len(r.Runs) == MaxRuns {
			r.Runs = slices.Delete(r.Runs, 0, 1)
		}
		r.Runs = append(r.Runs, max(time.Second, time.Duration(st.Now-t.Started)))
	})
}
