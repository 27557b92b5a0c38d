package allocator

import (
	"slices"
	"strings"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/reclaim"
	"github.com/tender/tender/allocator/internal/timers"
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
	x.reclaim.Begin()
	defer x.reclaim.End()
	switch p, why := x.reclaim.Plan(j, x.fit.Coverage(j)); {
	case p == nil && why.Affordable != timers.Never:
		from := x.state.TimeOf(why.Affordable)
		x.say(Reason{Kind: ReasonReclaimDelayed, Until: from}, "makes no claim%s, because it has not waited long enough for the work that would be lost", until(from))
	case p == nil:
		x.say(Reason{Kind: ReasonNoVictims}, "makes no claim, because no lawful eviction would make it fit%s", describeObjections(why.Objections))
	case x.state.Settings.Reclaim.ObserveOnly:
		x.sayPlan(ReasonReclaimPlanned, "would make a claim, if reclaim were not only observing", "", p.Victims, p.Spots)
	default:
		x.sayPlan(ReasonReclaimPlanned, "can make a claim in the next round", "", p.Victims, p.Spots)
	}
}

func (x *explainer) sayPlan(kind ReasonKind, lead string, cause Cause, victims []*cluster.Victim, spots []cluster.Spot) {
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

func spotsOf(c *cluster.Claim) []cluster.Spot {
	spots := make([]cluster.Spot, len(c.Spots))
	for i, s := range c.Spots {
		spots[i] = s.Spot
	}
	return spots
}

// explainCoverage names the resources that keep a job from being covered by a guarantee that has room for the rest.
func (x *explainer) explainCoverage(j *cluster.Job) {
	if !x.state.Settings.Reclaim.Enabled {
		return
	}
	for n := j.Client.Later.Quota.Parent; !n.IsRoot(); n = n.Parent {
		var names []string
		for _, i := range n.Uncovers(j.Uses, j.Extra) {
			if n.Guarantee(i) > 0 {
				names = nil
				break
			}
			names = append(names, x.state.Ledger.Names.Name(i))
		}
		if len(names) > 0 {
			name := slices.Min(names)
			x.say(Reason{Kind: ReasonUncovered, Name: name, By: Subject{Role: n.Path}},
				"is not covered by the guarantee of role %q, which leaves out %s, since more %s would take from the guarantee of another role", n.Path, name, name)
		}
	}
}

var grounds = map[reclaim.Objection]string{
	reclaim.NoReason:   "it has no right by guarantee, share or priority over some tasks",
	reclaim.Covered:    "some are covered by their guarantees",
	reclaim.Protected:  "some are protected",
	reclaim.Won:        "some won their places after it was declared",
	reclaim.Young:      "some have not run for the minimum time",
	reclaim.Vetoed:     "a hook vetoes some",
	reclaim.Capped:     "the cap on what is under notice is reached",
	reclaim.Wanted:     "it asks to be with some",
	reclaim.Busy:       "some are starting, or were killed and have not exited",
	reclaim.Needed:     "some keep their requests available",
	reclaim.Minimum:    "some are the minimum of an elastic gang",
	reclaim.Costly:     "some would lose more work than its wait justifies",
	reclaim.Preference: "it would fit but for a preference, which is no ground for eviction",
}

// describeObjections returns the grounds as the end of a sentence.
func describeObjections(o reclaim.Objection) string {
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
