package page

import (
	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// maxExplained bounds the requests of other frameworks that get reasons, each of
// which costs a look at every agent.
const maxExplained = 50

// A workRow is a job, or a request of another framework.
type workRow struct {
	ID, Name         string
	Role             roles.Path
	Resources        resources.Resources
	Running, Waiting int
	Covered          bool
	Age, Start       string
	Reasons          []string
}

// addWork returns how many tasks wait in each role's subtree.
func (v *view) addWork(s *state.State) (map[roles.Path]int, error) {
	jobs := map[allocator.RequestID]protocol.JobStatus{}
	for _, j := range s.Jobs() {
		jobs[allocator.RequestID(j.Job.ID)] = j
		if j.Running > 0 {
			v.Running.add(workRow{
				ID: string(j.Job.ID), Name: j.Job.Name, Role: j.Job.Role, Resources: j.Job.Resources,
				Running: j.Running, Age: v.since(j.Submitted),
			})
		}
	}
	queue, err := s.Allocator().Queue("")
	waiting := map[roles.Path]int{}
	for i, q := range queue {
		who := q.Subject
		row := workRow{
			ID: string(who.Framework), Name: string(who.Request), Role: who.Role, Resources: q.Resources,
			Waiting: q.Waiting, Covered: q.Covered, Age: v.since(q.Since), Start: v.until(q.ExpectedStart),
		}
		if j := jobs[who.Request]; who.Framework == state.JobFramework(who.Role) {
			row.ID, row.Name, row.Reasons = string(j.Job.ID), j.Job.Name, j.Reasons
		} else if i < maxExplained {
			row.Reasons = state.Reasons(s.Allocator(), who.Framework, who.Request)
		}
		v.Queue.add(row)
		for p := who.Role; p != ""; p = p.Parent() {
			waiting[p] += q.Waiting
		}
	}
	return waiting, err
}
