package reclaim

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/internal/roletree"
	"github.com/tender/tender/internal/sharetree"
	"github.com/tender/tender/internal/vec"
)

type shareNode = sharetree.Node[*cluster.Client]

// A giver is a subtree that a claimant may have a reason to take from: a sibling of
// one of its roles or, by priority, its own role.
type giver struct {
	mine, node *shareNode
	quota      *roletree.Node
	cause      cluster.Cause
	// slack is what it could give for a fair share; see [Rule.Slack].
	slack vec.V
}

// findGivers lists the givers, largest share first. It goes by amounts alone, so that
// a claimant who has no right to anything costs little. The claimant is not yet in the books.
func (s *search) findGivers() {
	own, j := s.who.Client, s.who.Job
	var level *roletree.Node
	var standing Standing
	var last *shareNode
	s.givers = s.givers[:0]
	s.Ledger.Later.Shares.Around(own.Later.Share, cluster.LaneHolding, func(mine, other *shareNode) {
		if other.Held.IsZero() && !s.mayHoldItems || mine == other && !s.Settings.Reclaim.ByPriority {
			return
		}
		if mine != last {
			last, level = mine, own.Later.Quota
			for n := own.Later.Share.Parent; n != mine; n = n.Parent {
				level = level.Parent
			}
			standing = s.fairShare().Standing(Side{Held: mine.Held, Change: j.Uses, Sign: 1, Weight: mine.Weight}, j.Uses)
		}
		s.givers = slices.Grow(s.givers, 1)
		g := &s.givers[:len(s.givers)+1][len(s.givers)] // whose slack may have memory to reuse
		g.mine, g.node = mine, other
		switch {
		case mine == other:
			g.cause = cluster.CausePriority
		case s.who.Coverage.At(level):
			g.cause = cluster.CauseGuarantee
		case !s.Settings.Reclaim.NoFairShare && s.fairShare().Slack(standing, side(other), j.Uses, &g.slack):
			g.cause = cluster.CauseFairShare
		default:
			s.objections |= NoReason
			return
		}
		g.quota = s.quotaOf(other)
		if mine != other && !other.Held.IsZero() && g.quota.CoversAll(other.Held) {
			s.objections |= Covered
			return
		}
		s.givers = s.givers[:len(s.givers)+1]
	})
	// A role that is within all that its guarantee names would only claim it back, so it gives last.
	if s.Ledger.Later.Roles.Partial() {
		slices.SortStableFunc(s.givers, func(x, y giver) int { return cluster.CompareBools(x.withinGuarantee(), y.withinGuarantee()) })
	}
}

func (pr *Planner) quotaOf(n *shareNode) *roletree.Node {
	if n.Role == "" {
		return pr.Ledger.Later.Roles.Find(n.Parent.Role).Own
	}
	return pr.Ledger.Later.Roles.Find(n.Role)
}

// remeasure works out the givers' slack again, with the claimant and its victims so far in the books.
func (s *search) remeasure() {
	for i := range s.givers {
		if g := &s.givers[i]; g.cause == cluster.CauseFairShare {
			s.fairShare().Slack(s.fairShare().Standing(side(g.mine), s.who.Job.Uses), side(g.node), s.who.Job.Uses, &g.slack)
		}
	}
}

func (g *giver) withinGuarantee() bool {
	within := false
	for i, held := range g.node.Held {
		if guarantee := g.quota.Guarantee(i); guarantee > 0 && g.cause != cluster.CausePriority {
			if held > guarantee {
				return false
			}
			within = within || held > 0
		}
	}
	return within
}

// mayGive reports false if a giver would have too small a share left without some amounts.
func (g *giver) mayGive(amounts vec.V) bool {
	if g.cause != cluster.CauseFairShare {
		return true
	}
	for i, most := range g.slack {
		if amounts.At(i) <= most {
			return true
		}
	}
	return false
}

// walk visits the candidates of the givers within a role, until visit returns false:
// in the reverse of the fair order, and each client's cheapest first. It skips those
// that the search has, or plainly may not take.
func (s *search) walk(within *roletree.Node, visit func(*candidate) bool) {
	rank := int32(0)
	through := func(g *giver, list []*candidate) bool {
		for _, c := range list {
			s.steps++
			if c.chosen || c.taken || !s.mode.allows(c) {
				continue
			}
			if !g.mayGive(c.scalars) {
				s.objections |= NoReason
				continue
			}
			c.rank = rank
			if !visit(c) {
				return false
			}
		}
		return true
	}
	more := true
	for i := 0; i < len(s.givers) && more; i++ {
		g := &s.givers[i]
		if !g.quota.Within(within) {
			continue
		}
		var lists [][]*candidate
		g.node.Descend(cluster.LaneHolding, func(c *cluster.Client) bool {
			if g.cause == cluster.CausePriority {
				lists = append(lists, s.listOf(c))
				return true
			}
			if g.cause == cluster.CauseFairShare && s.BehindInHistory(c, s.who.Client) {
				s.objections |= NoReason // and giving would only put it further behind
				return false
			}
			rank++
			more = through(g, s.listOf(c))
			return more
		})
		if len(lists) > 0 {
			// The lowest priority of the role goes first, whichever framework runs it.
			merged := slices.Concat(lists...)
			if len(lists) > 1 {
				slices.SortFunc(merged, compareCandidates)
			}
			rank++
			more = through(g, merged)
		}
	}
}

func (pr *Planner) fairShare() Rule {
	return Rule{Total: pr.Ledger.Counted(), DeadZone: pr.Settings.DeadZone}
}

func side(n *shareNode) Side { return Side{Held: n.Held, Weight: n.Weight} }
