package report

import (
	"math"
	"slices"
	"time"

	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
)

// Totals are the figures of some jobs.
type Totals struct {
	Jobs         int `json:"jobs"`
	FinishedJobs int `json:"finished_jobs"`
	// Delay is all of a finished job's time, from submission to end, beyond its
	// duration: its waits, saves and lost work.
	Delay Spread `json:"delay"`
	// Slowdown is that whole time over the duration, which counts as at least 10 s.
	Slowdown Spread `json:"slowdown"`
	// Wait is from submission to the first start, of the jobs that started.
	Wait Spread `json:"wait"`
	// RecordedWait is the same on the cluster that logged the jobs, where the log has it.
	RecordedWait Spread `json:"recorded_wait,omitzero"`
	// Evictions counts the attempts that were saved, killed or shrunk.
	Evictions int `json:"evictions"`
	// MostEvictions is how often that happened to the worst hit job. Tasks that
	// were stopped at one instant count once.
	MostEvictions int `json:"most_evictions"`
	// Failures counts the attempts that failed.
	Failures int `json:"failures"`
	// Useful and Wasted are the resource-seconds that were and were not kept.
	Useful map[string]float64 `json:"useful"`
	Wasted map[string]float64 `json:"wasted"`
}

// Spread describes a figure that each of some jobs has.
type Spread struct {
	Jobs    int     `json:"jobs"`
	Mean    float64 `json:"mean"`
	P95     float64 `json:"p95"`
	P99     float64 `json:"p99"`
	Longest float64 `json:"longest"`
}

// shortestForSlowdown keeps jobs of a second from ruling the mean.
const shortestForSlowdown = 10 * time.Second

// A toll is what the attempts of one job add up to.
type toll struct {
	work                           []work // by part
	evictions, occasions, failures int
	lastEvicted                    time.Duration
}

// work is in task-seconds.
type work struct{ kept, lost float64 }

func tolls(r *sim.Result) []toll {
	all := make([]toll, len(r.Fates))
	for _, a := range r.Attempts {
		job, t := &r.Scenario.Jobs[a.Job], &all[a.Job]
		if t.work == nil {
			t.work = make([]work, len(job.Parts))
		}
		w := &t.work[job.PartOf(a.Task)]
		w.kept += seconds(a.Kept)
		w.lost += seconds(a.End - a.Start - a.Kept)
		if a.Outcome == sim.Failed {
			t.failures++
		}
		if !a.Outcome.IsEviction() {
			continue
		}
		if t.evictions == 0 || a.End > t.lastEvicted {
			t.occasions++
		}
		t.evictions++
		t.lastEvicted = a.End
	}
	return all
}

// addUp takes indexes into the scenario's jobs.
func (s *Summary) addUp(jobs []int) Totals {
	t := Totals{Jobs: len(jobs), Useful: map[string]float64{}, Wasted: map[string]float64{}}
	var delays, slowdowns, waits, recorded []float64
	for _, i := range jobs {
		job, fate, toll := &s.result.Scenario.Jobs[i], s.result.Fates[i], s.tolls[i]
		if job.RecordedWait != scenario.Never {
			recorded = append(recorded, seconds(job.RecordedWait))
		}
		if fate.Start != scenario.Never {
			waits = append(waits, seconds(fate.Start-job.Submit))
		}
		if fate.Finish != scenario.Never {
			took := fate.Finish - job.Submit
			delays = append(delays, seconds(took-job.Duration))
			slowdowns = append(slowdowns, max(1, seconds(took)/seconds(max(job.Duration, shortestForSlowdown))))
		}
		t.Evictions += toll.evictions
		t.Failures += toll.failures
		t.MostEvictions = max(t.MostEvictions, toll.occasions)
		for part, w := range toll.work {
			for name, size := range job.Parts[part].Shape.Scalars.All() {
				// The conversions keep the products from being fused, so that all machines agree.
				t.Useful[name] += float64(size.Float64() * w.kept)
				t.Wasted[name] += float64(size.Float64() * w.lost)
			}
		}
	}
	t.FinishedJobs = len(delays)
	t.Delay, t.Slowdown, t.Wait, t.RecordedWait = describe(delays), describe(slowdowns), describe(waits), describe(recorded)
	return t
}

// WastedShare returns the wasted part of all the time that a resource was in use.
func (t *Totals) WastedShare(name string) float64 {
	return ratio(t.Wasted[name], t.Useful[name]+t.Wasted[name])
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

// describe sorts the values. Its percentiles are by nearest rank.
func describe(values []float64) Spread {
	if len(values) == 0 {
		return Spread{}
	}
	slices.Sort(values)
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	n := float64(len(values))
	rank := func(share float64) float64 { return values[int(math.Ceil(share*n))-1] }
	return Spread{Jobs: len(values), Mean: sum / n, P95: rank(0.95), P99: rank(0.99), Longest: rank(1)}
}
