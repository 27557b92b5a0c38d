package hold

import (
	"iter"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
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
	memos    []*memo          // of each agent, or nil
}

// pageSize is how many rows a search can pass over at once.
const pageSize = 32

// premises is all that outlooks and memos depend on, but for the agents and the time.
type premises struct {
	// least is what every task of the job needs. sizes has the size of each prefix of it,
	// only so that the premises differ once the index has rescaled any of those resources.
	least, sizes vec.V
	terms
}

// terms are the premises that compare as they are.
type terms struct {
	job      uint64
	shape    string
	tasks    int
	turn     cluster.Turn
	duration time.Duration
}

func (pr *Planner) premisesOf(j *cluster.Job) premises {
	shape := j.Wanted[0].Shape
	p := premises{least: slices.Clone(shape.Bundle.Scalars), terms: terms{j.Seq, shape.Key, j.Size, j.Turn, j.Duration}}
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
	return p.least.Equal(o.least) && p.sizes.Equal(o.sizes) && p.terms == o.terms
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
	was, old := *v, 0
	v.agents, v.seqs = agents, make([]uint64, len(agents))
	v.rows, v.memos = make([]outlook, len(agents)), make([]*memo, len(agents))
	v.pages = make([]outlook, (len(agents)+pageSize-1)/pageSize)
	for i, ag := range agents {
		for old < len(was.agents) && was.agents[old] != ag && was.seqs[old] < ag.Seq {
			old++
		}
		if old == len(was.agents) || was.agents[old] != ag {
			v.seqs[i] = ag.Seq
			continue
		}
		v.seqs[i], v.rows[i], v.memos[i] = was.seqs[old], was.rows[old], was.memos[old]
		old++
	}
}

// expire ends the outlooks of the agents that have changed.
func (v *survey) expire(journal *cluster.Journal) {
	changed, complete := journal.Read(&v.mark)
	const lookUpsPerOutlook = 4 // that cost as much
	if !complete || len(changed) > lookUpsPerOutlook*len(v.agents) {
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

// rowOf returns the place of one of its agents.
func (v *survey) rowOf(ag *cluster.Agent) int {
	if row := ag.Hold.Row; row >= len(v.agents) || v.agents[row] != ag {
		ag.Hold.Row, _ = slices.BinarySearch(v.seqs, ag.Seq)
	}
	return ag.Hold.Row
}

func (v *survey) memoOf(ag *cluster.Agent) *memo {
	row := v.rowOf(ag)
	if v.memos[row] == nil {
		v.memos[row] = new(memo)
	}
	return v.memos[row]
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
			if m := v.memos[i]; m != nil {
				m.serial = 0
			}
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
