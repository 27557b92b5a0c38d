package page

import (
	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// A workRow is a job, or a request of another framework.
type workRow struct {
	ID, Name         string
	Role             roles.Path
	Resources        resources.Resources
	Running, Waiting int
	Age, Start       string
	Reasons          []string
}

// addWork returns how many tasks wait in each role's subtree.
func (v *view) addWork(s *state.State) (map[roles.Path]int, error) {
	rows, err := v.requestRows(s.Allocator())
	if err != nil {
		return nil, err
	}
	waiting := map[roles.Path]int{}
	for _, row := range append(v.jobRows(s.Jobs()), rows...) {
		for p := row.Role; p != ""; p = p.Parent() {
			waiting[p] += row.Waiting
		}
		if row.Waiting > 0 {
			v.Queue.add(row)
		} else {
			v.Running.add(row)
		}
	}
	return waiting, nil
}

func (v *view) jobRows(jobs []protocol.JobStatus) (rows []workRow) {
	for _, j := range jobs {
		rows = append(rows, workRow{
			ID: string(j.Job.ID), Name: j.Job.Name, Role: j.Job.Role, Resources: j.Job.Resources,
			Running: j.Running, Waiting: j.Waiting, Age: v.since(j.Submitted), Start: v.until(j.ExpectedStart), Reasons: j.Reasons,
		})
	}
	return rows
}

// maxExplained bounds the requests that get reasons, each of which costs a look at every agent.
const maxExplained = 50

// requestRows returns the waiting requests of frameworks in other processes.
func (v *view) requestRows(a *allocator.Allocator) (rows []workRow, err error) {
	for _, id := range a.Frameworks() {
		info, err := a.Framework(id)
		if err != nil {
			return nil, err
		}
		for _, r := range info.Requests {
			if r.Waiting == 0 || id == state.JobFramework(r.Request.Role) {
				continue
			}
			row := workRow{
				ID: string(id), Name: string(r.Request.ID), Role: r.Request.Role, Resources: r.Request.Resources,
				Running: r.Running, Waiting: r.Waiting, Age: v.since(r.Since), Start: v.until(r.ExpectedStart),
			}
			if len(rows) < maxExplained {
				row.Reasons = state.Reasons(a, id, r.Request.ID)
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}
