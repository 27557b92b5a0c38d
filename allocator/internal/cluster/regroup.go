package cluster

import (
	"slices"
	"time"
)

// longestRegroup replaces a recovery timeout of forever, since a gang that is short does no work.
const longestRegroup = 10 * time.Minute

// Regroup follows the declaration of a request, or a report of one of its tasks. A gang that
// has been learnt of from agents waits for its other members to be reported too.
func (st *State) Regroup(r *Request) {
	j := r.Job
	if j == nil || !r.Reported {
		return
	}
	r.Reported = false
	if !r.StartsTogether() {
		return
	}
	if wait := st.Settings.Recovery; !j.Regrouping.Running() {
		if wait == Forever {
			wait = longestRegroup
		}
		st.Timers.Regrouping.Set(&j.Regrouping, j, st.Now.Add(wait), j.Seq)
	}
	st.TouchJob(j)
}

// AwaitsMembers reports whether a gang waits for members to be reported. It is never topped up:
// those may yet come, and otherwise the rest have lost a member.
func (j *Job) AwaitsMembers() bool { return j.Regrouping.Running() && j.LacksMembers() }

// LacksMembers reports whether fewer of a gang's tasks have started than start together.
func (j *Job) LacksMembers() bool {
	return slices.ContainsFunc(j.Members, func(r *Request) bool {
		optional := 0
		if r.Spec.Min > 0 {
			optional = max(0, r.Spec.Count-r.Spec.Min)
		}
		return r.Vacancies() > optional
	})
}

// EndRegrouping stops waiting for a gang's members.
func (st *State) EndRegrouping(j *Job) {
	if j.Regrouping.Running() {
		st.Timers.Regrouping.Stop(&j.Regrouping)
		st.TouchJob(j)
	}
}

// Dwindled follows a job's loss of a task or a request. With no task left it starts afresh.
func (st *State) Dwindled(j *Job) {
	if !j.Regrouping.Running() {
		return
	}
	st.TouchJob(j)
	if !slices.ContainsFunc(j.Members, func(r *Request) bool { return r.Tasks.Len() > 0 && r.StartsTogether() }) {
		st.EndRegrouping(j)
	}
}
