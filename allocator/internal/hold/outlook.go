package hold

import (
	"math"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

// An outlook is the best that a job can hope for on an agent. It goes by amounts alone:
// ports, devices, rules and other holds can only make things worse, so it need not follow them.
// The zero value has ended, and rules nothing out.
type outlook struct {
	// soonest is when a task may be known to have room: 0 if it has now, or else perhaps never.
	soonest timers.Time
	// missing is the least that the rank of an opening at no known time would have.
	missing int64
	// until is when time alone ends the outlook. The agent calls for no recheck before then.
	until timers.Time
}

var (
	// unsurveyed rules nothing out.
	unsurveyed outlook
	// bleakest is the outlook of no agent at all.
	bleakest = outlook{soonest: timers.Never, missing: math.MaxInt64, until: timers.Never}
)

// include makes it the outlook of some more agents too.
func (o *outlook) include(other *outlook) {
	o.soonest = min(o.soonest, other.soonest)
	o.missing = min(o.missing, other.missing)
	o.until = min(o.until, other.until)
}

func (pr *Planner) outlookOf(ag *cluster.Agent, p *premises) outlook {
	o := outlook{missing: 1 + pr.shortfall(ag, p.least, 1, nil), until: pr.steadyUntil(ag, p)}
	returns := pr.Returns(ag)
	for i, amount := range p.least {
		lacking, at := amount-ag.FreeScalars.At(i), timers.Time(0)
		for k := 0; k < len(returns) && lacking > 0; k++ {
			lacking, at = lacking-returns[k].Bundle.Scalars.At(i), returns[k].At
		}
		if lacking > 0 {
			o.soonest = timers.Never
			break
		}
		o.soonest = max(o.soonest, at)
	}
	return o
}

// steadyUntil returns the first time to come at which a search might think otherwise of an agent.
func (pr *Planner) steadyUntil(ag *cluster.Agent, p *premises) timers.Time {
	until := pr.TimelineUntil(ag)
	note := func(at timers.Time) {
		if at > pr.Now {
			until = min(until, at)
		}
	}
	for _, r := range pr.Returns(ag) {
		note(r.At - timers.Time(horizon))
	}
	note(pr.despairsFrom(ag, p.turn.Since))
	if ag.Restrictions.Draining() {
		note(pr.ClosesAt(ag, p.duration))
	}
	return until
}

// outlookOn returns the outlook of one of a search's agents.
func (s *siteSearch) outlookOn(ag *cluster.Agent) *outlook {
	if s.survey == nil {
		return &unsurveyed
	}
	return &s.survey.rows[s.survey.rowOf(ag)]
}

// bestRank returns a rank that no opening with some outlook beats.
func (s *siteSearch) bestRank(o *outlook) rank {
	if o.soonest != timers.Never && o.soonest <= s.unknown {
		return rank{at: max(o.soonest, s.Now)}
	}
	return rank{at: s.unknown, missing: o.missing}
}

// mayBeat reports whether an agent with some outlook may have a better opening than a rival.
func (s *siteSearch) mayBeat(o *outlook, rival *rank) bool {
	best := s.bestRank(o)
	return soonestFirst.compare(&best, rival) < 0
}

// mayHasten reports whether an agent with some outlook may bring the recheck forward.
func (s *siteSearch) mayHasten(o *outlook) bool { return o.until < s.recheck }
