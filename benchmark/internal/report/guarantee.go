package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// A stake is one resource of a role's subtree.
type stake struct {
	role     roles.Path
	resource string
}

// A change is in how many of a job's tasks are unfinished and wanted. Its parts
// are those of the job when it is submitted, and later have negative counts.
type change struct {
	at        time.Duration
	job       int
	submitted bool
	parts     []scenario.Part
}

// demandChanges lists them in order of time: ends, then submissions in their own order.
func demandChanges(r *sim.Result) []change {
	var ends, submissions []change
	finished, lastEnd := make([]int, len(r.Fates)), make([]time.Duration, len(r.Fates))
	for _, a := range r.Attempts {
		lastEnd[a.Job] = a.End
		if a.Outcome == sim.Finished {
			finished[a.Job]++
			ends = append(ends, change{a.End, a.Job, false, []scenario.Part{{Tasks: -1, Shape: r.Scenario.Jobs[a.Job].Shape(a.Task)}}})
		}
	}
	for i, fate := range r.Fates {
		job := &r.Scenario.Jobs[i]
		if job.Submit > r.End || fate.Cancel <= job.Submit {
			continue
		}
		submissions = append(submissions, change{job.Submit, i, true, job.Parts})
		if fate.Closed != scenario.Never && finished[i] < job.Tasks {
			// A job of several parts is a gang, so none of it has finished.
			left := each(job.Parts, func(p scenario.Part) scenario.Part {
				return scenario.Part{Tasks: min(0, finished[i]-p.Tasks), Shape: p.Shape}
			})
			ends = append(ends, change{max(fate.Closed, lastEnd[i]), i, false, left})
		}
	}
	changes := slices.Concat(ends, submissions)
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	return changes
}

func guarantees(sc *scenario.Scenario) map[stake]resources.Amount {
	amounts := map[stake]resources.Amount{}
	for _, role := range sc.Roles {
		for name, amount := range role.Guarantee.All() {
			amounts[stake{role.Path, name}] = amount
		}
	}
	return amounts
}

// waitsWithinGuarantee returns the waits of the jobs that fitted their role's
// guarantee when submitted, counting its earlier unfinished work. As for the
// allocator, a resource counts if the role or a sibling has a guarantee for it.
func waitsWithinGuarantee(r *sim.Result) (waits []float64) {
	guaranteed, governed := guarantees(r.Scenario), map[stake]bool{}
	if len(guaranteed) == 0 {
		return nil
	}
	for s := range guaranteed {
		governed[stake{s.role.Parent(), s.resource}] = true
	}
	demand := map[stake]float64{} // in thousandths, which stay exact
	for _, c := range demandChanges(r) {
		job, counted, within := &r.Scenario.Jobs[c.job], false, true
		for _, part := range c.parts {
			for name, size := range part.Shape.Scalars.All() {
				for role := job.Path; role != ""; role = role.Parent() {
					demand[stake{role, name}] += float64(part.Tasks) * float64(size)
				}
				if own := (stake{job.Path, name}); governed[stake{job.Path.Parent(), name}] {
					counted, within = true, within && demand[own] <= float64(guaranteed[own])
				}
			}
		}
		if fate := r.Fates[c.job]; c.submitted && counted && within {
			waits = append(waits, seconds(min(fate.Start, fate.Cancel, r.End)-job.Submit))
		}
	}
	return waits
}
