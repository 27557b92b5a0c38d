package busy

import (
	"math"
	"math/rand/v2"
	"sort"
	"time"

	"github.com/tender/tender/resources"
)

// A source is a Poisson stream of jobs, either with GPUs or without. Most jobs
// have one task, and most tasks belong to a few large jobs. Sizes and run times
// spread over orders of magnitude, and hints overestimate.
type source struct {
	options     Options
	random      *rand.Rand
	gpu         bool
	teams       []*team
	cumulated   []float64 // the teams' entitlements
	rate        float64   // jobs a second that would exactly use the capacity
	meanRuntime float64   // of a task, in seconds
}

// newSource sets the rate by sampling. The capacity is in GPUs, or else in cpus.
func newSource(o Options, gpu bool, teams []*team, capacity resources.Amount) *source {
	s, scarce := &source{options: o, random: o.stream(streamPlainJobs), gpu: gpu, teams: teams}, cpus
	if gpu {
		s.random, scarce = o.stream(streamGPUJobs), gpus
	}
	sum := 0.0
	for _, t := range teams {
		sum += t.entitlement
		s.cumulated = append(s.cumulated, sum)
	}
	const samples = 50_000
	meanSize := 0.0
	for range samples {
		j := s.draw(0)
		meanSize += j.size[scarce].Float64() * float64(j.count) / samples
		s.meanRuntime += j.runtime.Seconds() / samples
	}
	s.rate = capacity.Float64() / (meanSize * s.meanRuntime)
	return s
}

func (s *source) draw(now time.Duration) *job {
	r := s.random
	j := &job{team: s.drawTeam(now), runtime: s.drawRuntime()}
	j.patience = seconds(r.ExpFloat64() * meanPatience.Seconds())
	j.size = s.drawSize()
	j.count, j.gang = s.drawCount()
	if j.gang && s.options.Elastic {
		j.least = j.count / 2
	}
	j.rule = s.drawRule(j)
	j.zone, j.priority = r.IntN(zones), r.IntN(3)
	j.heavyIO, j.saves = s.chance(0.03), s.chance(0.7)
	if hinted, excess := s.chance(0.3), 1.2+2*r.Float64(); hinted {
		j.hint = seconds(roundUp(j.runtime.Seconds()*excess, 60))
	}
	if listens, ports := s.chance(0.2), 1+r.IntN(3); listens {
		j.ports = ports
	}
	return j
}

// drawRunning draws a job that is found running. It has a uniform part left of a
// run time that is picked in proportion to its length.
func (s *source) drawRunning() *job {
	j, whole := s.draw(0), s.drawRuntime()
	for s.random.Int64N(int64(longestRuntime)) >= int64(whole) {
		whole = s.drawRuntime()
	}
	left := time.Second + time.Duration(s.random.Int64N(int64(whole)))
	j.hint = seconds(roundUp(j.hint.Seconds()*left.Seconds()/j.runtime.Seconds(), 60))
	j.runtime = left
	return j
}

// drawTeam goes by entitlement, times a swing of ±80% over an hour. So at any time
// some teams lend their guarantees, and others want theirs back.
func (s *source) drawTeam(now time.Duration) *team {
	for {
		t := s.teams[min(sort.SearchFloat64s(s.cumulated, s.random.Float64()), len(s.teams)-1)]
		if 1.8*s.random.Float64() < 1+0.8*math.Sin(2*math.Pi*now.Hours()+t.phase) {
			return t
		}
	}
}

const longestRuntime = 6 * time.Hour

func (s *source) drawRuntime() time.Duration {
	return min(max(seconds(logNormal(s.random, 300, 1.5)), 5*time.Second), longestRuntime)
}

func (s *source) drawSize() vector {
	r := s.random
	c, g := min(roundUp(logNormal(r, 1.5, 1.1), 0.25), 64), 0.0
	if c > 4 {
		c = math.Ceil(c)
	}
	if s.gpu {
		g = []float64{1, 1, 1, 1, 1, 1, 1, 2, 4, 8}[r.IntN(10)]
		c = g * float64(2+r.IntN(10))
		if s.options.Devices && g == 1 {
			g = []float64{1, 1, 0.5, 0.25}[r.IntN(4)]
		}
	}
	return amounts(c, min(roundUp(c*logNormal(r, 4096, 0.6), 256), 384<<10), g)
}

// drawCount makes 5% of jobs gangs of 2 to 64, and 20% arrays with a Pareto tail.
// Small clusters get smaller ones.
func (s *source) drawCount() (count int, gang bool) {
	p, tail := s.random.Float64(), math.Pow(1-s.random.Float64(), -1/1.1)
	switch {
	case p < 0.05:
		return min(2<<int(math.Log2(tail)), 64, s.options.Agents/12), true
	case p < 0.25:
		return min(int(3*tail), 2000, s.options.Agents), false
	}
	return 1, false
}

func (s *source) drawRule(j *job) rule {
	switch p := s.random.Float64(); {
	case p < 0.08:
		return inZone
	case p < 0.12:
		return notOnSmall
	case p < 0.14:
		return awayFromIO
	case p < 0.34 && j.gang:
		return sameZone
	case p < 0.34 && j.count > 1:
		return spreadOut
	}
	return anywhere
}

func (s *source) chance(p float64) bool { return s.random.Float64() < p }

func logNormal(r *rand.Rand, median, sigma float64) float64 {
	return median * math.Exp(sigma*r.NormFloat64())
}

func roundUp(x, step float64) float64 { return math.Ceil(x/step) * step }
