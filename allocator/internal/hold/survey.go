package hold

import (
	"iter"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/internal/vec"
)

// A survey keeps the outlook of each agent that a job may use, so that a search can pass
// over those that cannot matter. Only the agents that change are surveyed again.
type survey struct {
	premises premises
	mark     cluster.Bookmark
	agents   []*cluster.Agent // oldest first
	seqs     []uint64         // of each agent
	rows     []outlook        // of each agent
	pages    []outlook        // the best of each pageSize rows
}

const pageSize = 32

// premises is all that outlooks depend on, but for the agents and the time.
type premises struct {
	// least is what every task of the job needs, and sizes the running total of its size.
	least, sizes vec.V
	since        timers.Time
	duration     time.Duration
}

func (pr *Planner) premisesOf(j *cluster.Job) premises {
	p := premises{least: slices.Clone(j.Wanted[0].Shape.Bundle.Scalars), since: j.Turn.Since, duration: j.Duration}
	for _, r := range j.Wanted[1:] {
		for i := range p.least {
			p.least[i] = min(p.least[i], r.Shape.Bundle.Scalars.At(i))
		}
	}
	p.sizes = make(vec.V, len(p.least))
	for i := range p.least {
		p.sizes[i] = pr.Index.Size(p.least[:i+1])
	}
	return p
}

func (p *premises) equal(o *premises) bool {
	return p.least.Equal(o.least) && p.sizes.Equal(o.sizes) && p.since == o.since && p.duration == o.duration
}

// surveyOf returns an up-to-date survey of some agents for a job. The agents are oldest
// first, and the caller must not change the slice.
func (pr *Planner) surveyOf(j *cluster.Job, agents []*cluster.Agent) *survey {
	v, premises := pr.surveys[j], pr.premisesOf(j)
	if v == nil || !v.premises.equal(&premises) {
		v = &survey{premises: premises}
		pr.surveys[j] = v
	}
	v.cover(agents)
	v.expire(&pr.Journal)
	for page := range v.pages {
		if v.pages[page].until <= pr.Now {
			pr.resurvey(v, page)
		}
	}
	return v
}

// tidySurveys drops the surveys of jobs that have no hold on agents.
func (pr *Planner) tidySurveys() {
	for j := range pr.surveys {
		if j.Hold == nil || len(j.Hold.Spaces) == 0 {
			delete(pr.surveys, j)
		}
	}
}

// cover makes it a survey of other agents, and keeps the rows of those that it had.
func (v *survey) cover(agents []*cluster.Agent) {
	if len(agents) == len(v.agents) && (len(agents) == 0 || &agents[0] == &v.agents[0]) {
		return
	}
	seqs, rows, old := make([]uint64, len(agents)), make([]outlook, len(agents)), 0
	for i, ag := range agents {
		for old < len(v.agents) && v.agents[old] != ag && v.seqs[old] < ag.Seq {
			old++
		}
		if old < len(v.agents) && v.agents[old] == ag {
			seqs[i], rows[i] = v.seqs[old], v.rows[old]
			old++
		} else {
			seqs[i] = ag.Seq
		}
	}
	v.agents, v.seqs, v.rows = agents, seqs, rows
	v.pages = make([]outlook, (len(agents)+pageSize-1)/pageSize)
}

// expire ends the outlooks of the agents that have changed.
func (v *survey) expire(journal *cluster.Journal) {
	changed, complete := journal.Read(&v.mark)
	if !complete || len(changed) > 4*len(v.agents) {
		clear(v.rows)
		clear(v.pages)
		return
	}
	for _, seq := range changed {
		if i, found := slices.BinarySearch(v.seqs, seq); found {
			v.rows[i].until, v.pages[i/pageSize].until = 0, 0
		}
	}
}

// rowOf returns the outlook of one of its agents.
func (v *survey) rowOf(ag *cluster.Agent) *outlook {
	if row := ag.Hold.Row; row >= len(v.agents) || v.agents[row] != ag {
		ag.Hold.Row, _ = slices.BinarySearch(v.seqs, ag.Seq)
	}
	return &v.rows[ag.Hold.Row]
}

// span returns the rows of a page.
func (v *survey) span(page int) (from, to int) {
	return page * pageSize, min((page+1)*pageSize, len(v.rows))
}

// resurvey renews the outlooks of a page that have ended.
func (pr *Planner) resurvey(v *survey, page int) {
	best := bleakest
	for i, to := v.span(page); i < to; i++ {
		if v.rows[i].until <= pr.Now {
			v.rows[i] = pr.outlookOf(v.agents[i], &v.premises)
		}
		best.include(&v.rows[i])
	}
	v.pages[page] = best
}

// promising yields, oldest first, the agents whose outlook passes a test. The test may grow
// stricter meanwhile, and must pass any outlook that is better than one that it passes.
func (v *survey) promising(passes func(*outlook) bool) iter.Seq[*cluster.Agent] {
	return func(yield func(*cluster.Agent) bool) {
		for page := range v.pages {
			if !passes(&v.pages[page]) {
				continue
			}
			for i, to := v.span(page); i < to; i++ {
				if passes(&v.rows[i]) && !yield(v.agents[i]) {
					return
				}
			}
		}
	}
}
