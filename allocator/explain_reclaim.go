package allocator

import (
	"slices"
	"strings"
)

func (x *explainer) explainReclaim(j *job) {
	if !x.settings.reclaim.Enabled {
		x.say(Reason{Kind: ReasonReclaimOff}, "takes nothing from others, because reclaim is off")
		return
	}
	if ripe := x.ripeAt(j); ripe > x.now {
		why := "it has not waited long enough"
		if ripe == j.claimBackoff.until {
			why = "its last claim failed"
		}
		x.say(Reason{Kind: ReasonReclaimDelayed, Until: x.timeOf(ripe)}, "makes no claim%s, because %s", until(x.timeOf(ripe)), why)
		return
	}
	x.beginPlanning()
	p := x.bestPlan(j, nil)
	if len(x.planning.unexposed) > 0 {
		p.objections |= objectCovered
	}
	x.endPlanning()
	switch {
	case len(p.spots) == 0:
		x.say(Reason{Kind: ReasonNoVictims}, "makes no claim, because no lawful eviction would make it fit%s", p.objections)
	case x.settings.reclaim.ObserveOnly:
		x.sayPlan(ReasonReclaimPlanned, "would make a claim, if reclaim were not only observing", "", p.victims, p.spots)
	default:
		x.sayPlan(ReasonReclaimPlanned, "can make a claim in the next round", "", p.victims, p.spots)
	}
}

func (x *explainer) sayPlan(kind ReasonKind, lead string, cause Cause, victims []*victim, spots []*spot) {
	r := Reason{Kind: kind, Cause: cause}
	var awaited, offers int
	for _, v := range victims {
		offers += len(v.offers)
		if r.Cause == "" {
			r.Cause = v.cause
		}
		for t := range v.live() {
			if v.awaited {
				awaited++
			} else if r.Victims = append(r.Victims, t.id); t.claimed != nil {
				r.Until = x.timeOf(t.claimed.deadline)
			}
		}
	}
	for _, s := range spots {
		r.Targets = append(r.Targets, s.agent.ID)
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

func (c *claim) spots() []*spot {
	spots := make([]*spot, len(c.berths))
	for i, b := range c.berths {
		spots[i] = &b.spot
	}
	return spots
}

var grounds = map[objection]string{
	objectNoReason:  "it has no right by guarantee, share or priority over some tasks",
	objectCovered:   "some are covered by their guarantees",
	objectProtected: "some are protected",
	objectWon:       "some won their places after it was declared",
	objectYoung:     "some have not run for the minimum time",
	objectVeto:      "a hook vetoes some",
	objectCap:       "the cap on what is under notice is reached",
	objectAnchor:    "it asks to be with some",
	objectBusy:      "some are starting, or were killed and have not exited",
}

// String returns the grounds as the end of a sentence.
func (o objection) String() string {
	var texts []string
	for _, ground := range sortedKeys(grounds) {
		if o&ground != 0 {
			texts = append(texts, grounds[ground])
		}
	}
	if len(texts) == 0 {
		return ""
	}
	return ": " + strings.Join(texts, "; ")
}
