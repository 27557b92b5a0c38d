package queue

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

func (q *Queue) joinClass(j *cluster.Job, mayHold, mayClaim bool) {
	r := j.Wanted[0]
	key := cluster.ClassKey{Client: j.Client, Shape: r.Shape, Size: j.Size, Priority: j.Priority, Duration: j.Duration, MayHold: mayHold, MayClaim: mayClaim, Surplus: j.Surplus}
	if len(j.Wanted) > 1 || len(r.Neighbors)+len(r.Spec.Prefer) > 0 || r.Failures != nil || j.Hold != nil || q.fit.Hooks.Placing() {
		key.Own = j
	}
	if q.Settings.Reclaim.Enabled && !r.Spec.Labels.IsEmpty() {
		key.Labels = r.Spec.Labels.String() // a claim may keep them out of its domain
	}
	if j.Class == nil || j.Class.ClassKey != key {
		q.leaveClass(j)
		j.Class = q.classFor(key)
		q.Note(cluster.JobChanged)
	}
	k := j.Class
	k.Ranked.Put(j)
	q.Demand.NoteJobs(k)
	if key.Own != nil {
		k.Forget() // its key does not say whether it has changed
	}
	q.reorder(k)
}

func (q *Queue) classFor(key cluster.ClassKey) *cluster.Class {
	d := &q.Demand
	k := d.Classes[key]
	if k == nil {
		k = &cluster.Class{ClassKey: key}
		d.Classes[key] = k
		k.Shape.Classes.Push(&k.Queue.OfShape, k)
		q.OfferLine.Aside.Push(&k.Queue.Seat, k)
		d.MayClaim.Keep(&k.Queue.ClaimLink, k, key.MayClaim)
	}
	return k
}

func (q *Queue) leaveClass(j *cluster.Job) {
	k, d := j.Class, &q.Demand
	if k == nil {
		return
	}
	j.Class = nil
	k.Ranked.Remove(j)
	d.NoteJobs(k)
	if k.Ranked.Len() > 0 {
		q.reorder(k)
		return
	}
	q.StepOut(k, cluster.ForClaims)
	q.unseat(k)
	d.MayClaim.Remove(&k.Queue.ClaimLink)
	k.Shape.Classes.Remove(&k.Queue.OfShape)
	q.OfferLine.file(k.Shape)
	delete(d.Classes, k.ClassKey)
}

// RefileJobs brings the classes and timers of all touched jobs up to date.
func (q *Queue) RefileJobs() {
	d := &q.Demand
	for i := 0; i < len(d.Touched); i++ { // refiling may touch more
		j := d.Touched[i]
		q.TrimClaims(j)
		q.ShareRules(j)
		d.Touched[i], j.Touched = nil, false
		q.refile(j)
	}
	d.Touched = d.Touched[:0]
}

// refile puts a job in its class if it can be served, and sets its timer for
// when time alone will change that.
func (q *Queue) refile(j *cluster.Job) {
	if j.Waiting > 0 {
		j.Summarize()
	}
	if !j.Unclaimed() || j.Backoff.Until > q.Now {
		if j.Hold != nil {
			q.EndHold(j.Hold)
		}
		q.leaveClass(j)
		q.wakeJobAt(j, j.Backoff.Until)
		return
	}
	if j.Hold != nil {
		q.Note(cluster.HolderChanged)
	}
	mayHold, mayClaim := j.Since.Add(q.Settings.HoldAfter), q.ClaimsFrom(j)
	if j.Surplus {
		mayHold = timers.Never // room is held only for work that cannot run at all
	}
	q.joinClass(j, mayHold <= q.Now, mayClaim <= q.Now)
	q.wakeJobAt(j, mayHold, mayClaim, j.Reclaim.Affordable, q.nextRelaxation(j))
}

// ClaimsFrom returns when reclaim may act for a job.
func (q *Queue) ClaimsFrom(j *cluster.Job) timers.Time {
	if !q.Settings.Reclaim.Enabled {
		return timers.Never
	}
	return max(j.Since.Add(q.Settings.Reclaim.Delay), j.ClaimBackoff.Until)
}

func (q *Queue) wakeJobAt(j *cluster.Job, times ...timers.Time) {
	next := timers.Never
	for _, t := range times {
		if t > q.Now && j.Waiting > 0 {
			next = min(next, t)
		}
	}
	if next != j.Timer.At() {
		q.Timers.Jobs.Set(&j.Timer, j, next, j.Seq)
	}
}

// nextRelaxation returns when the next of a job's preferences stops being binding, or never.
func (q *Queue) nextRelaxation(j *cluster.Job) timers.Time {
	next := timers.Never
	for _, r := range j.Wanted {
		for i := range r.Neighbors {
			if until := r.Neighbors[i].BindsUntil(j); until > q.Now {
				next = min(next, until)
			}
		}
	}
	return next
}
