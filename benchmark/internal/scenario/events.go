package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

func (b *builder) addEvent(spec eventSpec) error {
	f := &fields{}
	f.require("at", spec.At != nil)
	e := Event{At: f.seconds("at", spec.At, 0), Agent: resources.AgentID(spec.Agent), Job: spec.Cancel}
	given := []bool{Taint: spec.Taint != "", Untaint: spec.Untaint != "", Remove: spec.Remove, Drain: spec.DrainBy != nil, Cancel: spec.Cancel != ""}
	first := slices.Index(given, true)
	if first < 0 || slices.Contains(given[first+1:], true) {
		return errors.New("want exactly one of taint, untaint, remove, drain_by and cancel")
	}
	switch e.Kind = EventKind(first); e.Kind {
	case Taint:
		e.Taint = parse(f, "taint", spec.Taint, placement.ParseTaint)
	case Untaint:
		e.Taint = placement.Taint{Key: spec.Untaint, Effect: placement.NoSchedule}
		f.check("untaint: want only a taint's key", e.Taint.Validate())
	case Drain:
		if e.DrainBy = f.seconds("drain_by", spec.DrainBy, 0); e.DrainBy < e.At {
			f.check("drain_by", errors.New("is before the event: give a time, not a length of time"))
		}
	}
	b.checkTarget(f, e)
	b.Events = append(b.Events, e)
	return f.err
}

func (b *builder) checkTarget(f *fields, e Event) {
	switch {
	case e.Kind != Cancel && e.Agent == "":
		f.check("agent", errMissing)
	case e.Kind != Cancel && !b.agentIDs[e.Agent]:
		f.check("agent", fmt.Errorf("there is no agent %.64q", e.Agent))
	case e.Kind == Cancel && e.Agent != "":
		f.check("agent", errors.New("does not go with cancel"))
	case e.Kind == Cancel && !b.jobIDs[e.Job]:
		f.check("cancel", fmt.Errorf("there is no job %.64q", e.Job))
	}
}
