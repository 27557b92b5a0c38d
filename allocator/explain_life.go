package allocator

import "github.com/tender/tender/allocator/internal/cluster"

// explainLife says what the tasks that a request has, or has had, mean for its next ones.
func (x *explainer) explainLife(r *cluster.Request) {
	x.explainFailures(r)
	if r.Waiting == 0 {
		return
	}
	if r.NeedsSuccessor() {
		x.say(Reason{Kind: ReasonDrain}, "wants one task beyond its count, so that %s can move for a drain", counted(r.Moving.Len(), "task"))
	}
	if j := r.Job; j.AwaitsMembers() {
		end := x.state.TimeOf(j.Regrouping.At())
		x.say(Reason{Kind: ReasonRecovering, Until: end}, "waits%s for agents to report the rest of its gang, which otherwise stops and starts again whole", until(end))
	}
}

// explainFailures says what a request's failed tasks keep it from.
func (x *explainer) explainFailures(r *cluster.Request) {
	f := r.Failures
	if f == nil {
		return
	}
	if f.Spent > 0 && r.Vacancies() <= 0 {
		x.say(Reason{Kind: ReasonNoDemand}, "has given up %s, because more failed than may be retried", counted(f.Spent, "task"))
	}
	if n := r.Pausing(); n > 0 {
		end := x.state.TimeOf(f.Pauses[0])
		x.say(Reason{Kind: ReasonBackoff, Until: end}, "puts off replacing %s%s", counted(n, "failed task"), until(end))
	}
}

// causeOfBackoff returns the end of a sentence about a job that is backing off.
func causeOfBackoff(j *cluster.Job) string {
	for _, r := range j.Members {
		if r.Failures != nil && r.Failures.Resume == j.Backoff.Until {
			return "a task of its gang failed"
		}
	}
	return "its last accept was rejected"
}
