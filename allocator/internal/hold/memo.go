package hold

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
)

// A memo is all that a wary search learnt of an agent for a gang. A large gang needs most
// of the agents that it looks at, so outlooks alone would spare it little.
type memo struct {
	// serial tells it from every other memo. It is 0 once the agent's outlook has ended.
	serial uint64
	// grades are those of the openings. The times that stand for now and for unknown are as they then were.
	grades  []grade
	recheck timers.Time
	shunned bool
}

// keepsMemos reports whether the search is for a gang whose openings
// on an agent change only when the journal or the outlook says so.
func (s *siteSearch) keepsMemos() bool {
	if s.survey == nil || !s.wary || s.who.Job.Size == 1 {
		return false
	}
	r := s.who.Request
	ranksAgents := len(r.Spec.Prefer) > 0 || r.Failures != nil
	mindsOthers := len(r.Neighbors) > 0 || !r.Spec.Labels.IsEmpty() && s.Claims.WithRules.Len() > 0
	filtered := s.fit.Hooks.Filter != nil || s.who.Client.Filters.Len() > 0
	return !ranksAgents && !mindsOthers && !filtered && !s.reserving
}

// memoOf returns the place for an agent's memo, or nil if none may be kept or used.
func (s *siteSearch) memoOf(ag *cluster.Agent) *memo {
	if !s.memos || s.contested(ag) {
		return nil
	}
	return s.survey.memoOf(ag)
}

// recallOpenings lists the room for a gang's tasks on an agent, from its memo if it can.
func (s *siteSearch) recallOpenings(openings []opening, ag *cluster.Agent) []opening {
	m := s.memoOf(ag)
	if m == nil {
		return s.admittedOpenings(openings, ag)
	}
	if m.serial == 0 {
		s.writeMemo(m, ag)
	}
	s.recheck, s.shunned = min(s.recheck, m.recheck), s.shunned || m.shunned
	for _, g := range m.grades {
		if g.missing > 0 {
			g.at = s.unknown
		}
		g.at = max(g.at, s.Now)
		openings = append(openings, opening{ag, g})
	}
	return openings
}

func (s *siteSearch) admittedOpenings(openings []opening, ag *cluster.Agent) []opening {
	if !s.admits(ag, &s.who) {
		return openings
	}
	return s.appendOpenings(openings, ag, nil)
}

// writeMemo looks at an agent as if the search had met no other.
func (s *siteSearch) writeMemo(m *memo, ag *cluster.Agent) {
	recheck, shunned := s.recheck, s.shunned
	s.recheck, s.shunned = timers.Never, false
	var buffer [4]opening
	m.grades = m.grades[:0]
	for _, o := range s.admittedOpenings(buffer[:0], ag) {
		m.grades = append(m.grades, o.grade)
	}
	s.memosMade++
	m.serial, m.recheck, m.shunned = s.memosMade, s.recheck, s.shunned
	s.recheck, s.shunned = recheck, shunned
}
