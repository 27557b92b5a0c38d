package allocator

import (
	"slices"
	"strings"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/reclaim"
)

func (x *explainer) explainReclaim(j *cluster.Job) {
	if !x.state.Settings.Reclaim.Enabled {
		x.say(Reason{Kind: ReasonReclaimOff}, "takes nothing from others, because reclaim is off")
		return
	}
	if from := x.queue.ClaimsFrom(j); from > x.state.Now {
		why := "it has not waited long enough"
		if from == j.ClaimBackoff.Until {
			why = "its last claim failed"
		}
		x.say(Reason{Kind: ReasonReclaimDelayed, Until: x.state.TimeOf(from)}, "makes no claim%s, because %s", until(x.state.TimeOf(from)), why)
		return
	}
	x.reclaim.BeginPlanning()
	p := x.reclaim.BestPlan(j, nil)
	if len(x.reclaim.Planning.Unexposed) > 0 {
		p.Objections |= reclaim.ObjectCovered
	}
	x.reclaim.EndPlanning()
	switch {
	case len(p.Spots) == 0:
		x.say(Reason{Kind: ReasonNoVictims}, "makes no claim, because no lawful eviction would make it fit%s", describeObjections(p.Objections))
	case x.state.Settings.Reclaim.ObserveOnly:
		x.sayPlan(ReasonReclaimPlanned, "would make a claim, if reclaim were not only observing", "", p.Victims, p.Spots)
	default:
		x.sayPlan(ReasonReclaimPlanned, "can make a claim in the next round", "", p.Victims, p.Spots)
	}
}

func (x *explainer) sayPlan(kind ReasonKind, lead string, cause Cause, victims []*cluster.Victim, spots []*cluster.Spot) {
	r := Reason{Kind: kind, Cause: cause}
	var awaited, offers int
	for _, v := range victims {
		offers += len(v.Offers)
		if r.Cause == "" {
			r.Cause = Cause(v.Cause)
		}
		for t := range v.Live() {
			if v.Awaited {
				awaited++
			} else if r.Victims = append(r.Victims, TaskID(t.ID)); t.Negotiable != nil {
				r.Until = x.state.TimeOf(t.Negotiable.Deadline)
			}
		}
	}
	for _, s := range spots {
		r.Targets = append(r.Targets, s.Agent.ID)
	}
	slices.Sort(r.Victims)
	slices.Sort(r.Targets)
	r.Targets = slices.Compact(r.Targets)
	steps := []string{"evict " + counted(len(r.Victims), "task")}
	if r.Cause != "" {
		steps[0] += " for its " + string(r.Cause)
	}
	if offers > 0 {
		steps = append(steps, "rescind "+counted(offers, "offer"))
	}
	if awaited > 0 {
		steps = append(steps, "wait for "+counted(awaited, "task")+" to end")
	}
	x.say(r, "%s: %s, and run on %s", lead, strings.Join(steps, ", "), counted(len(r.Targets), "agent"))
}

var grounds = map[cluster.Objection]string{
	reclaim.ObjectNoReason:  "it has no right by guarantee, share or priority over some tasks",
	reclaim.ObjectCovered:   "some are covered by their guarantees",
	reclaim.ObjectProtected: "some are protected",
	reclaim.ObjectWon:       "some won their places after it was declared",
	reclaim.ObjectYoung:     "some have not run for the minimum time",
	reclaim.ObjectVeto:      "a hook vetoes some",
	reclaim.ObjectCap:       "the cap on what is under notice is reached",
	reclaim.ObjectAnchor:    "it asks to be with some",
	reclaim.ObjectBusy:      "some are starting, or were killed and have not exited",
}

// describeObjections returns the grounds as the end of a sentence.
func describeObjections(o cluster.Objection) string {
	var texts []string
	for _, ground := range cluster.SortedKeys(grounds) {
		if o&ground != 0 {
			texts = append(texts, grounds[ground])
		}
	}
	if len(texts) == 0 {
		return ""
	}
	return ": " + strings.Join(texts, "; ")
}
