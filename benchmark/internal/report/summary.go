// Package report presents the results of simulations: as a summary, a table, a
// log, a chart and a web page.
package report

import (
	"encoding/json"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
)

// Summary is the figures of one run. Times are in seconds.
type Summary struct {
	Policy scenario.Policy `json:"policy"`
	Totals
	SkippedRows int     `json:"skipped_rows"`
	End         float64 `json:"end"`
	// Utilisation is the share of each resource that was in use, from 0 to End.
	Utilisation map[string]float64 `json:"utilisation"`
	// WastedShares is the wasted part of the time that each resource was in use.
	WastedShares map[string]float64 `json:"wasted_share"`
	// WaitWithinGuarantee covers the jobs that fitted their role's guarantee when
	// they came. One that never started counts as having waited until End.
	WaitWithinGuarantee Waits `json:"wait_within_guarantee"`
	// Roles are those that have jobs, each without its subtree.
	Roles []RoleSummary `json:"roles"`
	// NeverStarted lists jobs of which no task ran, and Stranded those of which
	// some did, and others were left waiting or cancelled.
	NeverStarted []Stuck `json:"never_started"`
	Stranded     []Stuck `json:"stranded"`

	result *sim.Result
}

// Totals are the figures of some jobs.
type Totals struct {
	Jobs         int `json:"jobs"`
	FinishedJobs int `json:"finished_jobs"`
	// Evictions counts the attempts that were saved or killed.
	Evictions int `json:"evictions"`
	// Useful and Wasted are the resource-seconds that were and were not kept.
	Useful map[string]float64 `json:"useful"`
	Wasted map[string]float64 `json:"wasted"`
	// Wait is from submission to the first start, of the jobs that started.
	Wait Waits `json:"wait"`

	waits []float64
}

// RoleSummary is the figures of a role's own jobs.
type RoleSummary struct {
	Role string `json:"role"`
	Totals
}

// Waits describes how long some jobs waited.
type Waits struct {
	Jobs    int     `json:"jobs"`
	Mean    float64 `json:"mean"`
	P95     float64 `json:"p95"`
	P99     float64 `json:"p99"`
	Longest float64 `json:"longest"`
}

// Stuck is a job that did not get all it wanted, and why.
type Stuck struct {
	Job    string `json:"job"`
	Role   string `json:"role"`
	Reason string `json:"reason"`
}

// usage is what the attempts of one job add up to.
type usage struct {
	kept, lost float64
	evictions  int
}

// seconds is exact where [time.Duration.Seconds] may be off in the last digit.
func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

// Summarize adds up a result.
func Summarize(r *sim.Result) *Summary {
	s := &Summary{
		Policy: r.Policy, Totals: newTotals(), SkippedRows: r.Scenario.SkippedRows, End: seconds(r.End),
		Utilisation: map[string]float64{}, WastedShares: map[string]float64{}, WaitWithinGuarantee: describe(waitsWithinGuarantee(r)),
		Roles: []RoleSummary{}, NeverStarted: []Stuck{}, Stranded: []Stuck{}, result: r,
	}
	byRole := map[string]*RoleSummary{}
	for i, used := range usageByJob(r) {
		job, fate := &r.Scenario.Jobs[i], r.Fates[i]
		if byRole[job.Role] == nil {
			byRole[job.Role] = &RoleSummary{job.Role, newTotals()}
		}
		s.add(job, fate, used)
		byRole[job.Role].add(job, fate, used)
		if stuck := (Stuck{job.ID, job.Role, fate.Why}); fate.Start == scenario.Never {
			s.NeverStarted = append(s.NeverStarted, stuck)
		} else if fate.Why != "" {
			s.Stranded = append(s.Stranded, stuck)
		}
	}
	s.Wait = describe(s.waits)
	for _, name := range slices.Sorted(maps.Keys(byRole)) {
		byRole[name].Wait = describe(byRole[name].waits)
		s.Roles = append(s.Roles, *byRole[name])
	}
	for name, capacity := range r.Scenario.Capacity.All() {
		s.Utilisation[name] = ratio(s.Useful[name]+s.Wasted[name], capacity.Float64()*s.End)
		s.WastedShares[name] = s.WastedShare(name)
	}
	return s
}

func usageByJob(r *sim.Result) []usage {
	jobs := make([]usage, len(r.Fates))
	for _, a := range r.Attempts {
		jobs[a.Job].kept += seconds(a.Kept)
		jobs[a.Job].lost += seconds(a.End - a.Start - a.Kept)
		if a.Outcome == sim.Saved || a.Outcome == sim.Killed {
			jobs[a.Job].evictions++
		}
	}
	return jobs
}

func newTotals() Totals { return Totals{Useful: map[string]float64{}, Wasted: map[string]float64{}} }

func (t *Totals) add(job *scenario.Job, fate sim.Fate, used usage) {
	t.Jobs++
	t.Evictions += used.evictions
	if fate.Finish != scenario.Never {
		t.FinishedJobs++
	}
	if fate.Start == scenario.Never {
		return
	}
	t.waits = append(t.waits, seconds(fate.Start-job.Submit))
	for name, size := range job.Shape.Scalars.All() {
		// The conversions keep the products from being fused, so that all machines agree.
		t.Useful[name] += float64(size.Float64() * used.kept)
		t.Wasted[name] += float64(size.Float64() * used.lost)
	}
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

// describe sorts the waits. Its percentiles are by nearest rank.
func describe(waits []float64) Waits {
	if len(waits) == 0 {
		return Waits{}
	}
	slices.Sort(waits)
	sum := 0.0
	for _, wait := range waits {
		sum += wait
	}
	n := float64(len(waits))
	rank := func(share float64) float64 { return waits[int(math.Ceil(share*n))-1] }
	return Waits{Jobs: len(waits), Mean: sum / n, P95: rank(0.95), P99: rank(0.99), Longest: rank(1)}
}

// WriteJSON writes one summary as an object, or several as a list.
func WriteJSON(w io.Writer, summaries []*Summary) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	if len(summaries) == 1 {
		return encoder.Encode(summaries[0])
	}
	return encoder.Encode(summaries)
}

// mainResource returns the resource of which the jobs ask the largest share of the cluster.
func mainResource(sc *scenario.Scenario) (main string) {
	load := map[string]float64{}
	for i := range sc.Jobs {
		job := &sc.Jobs[i]
		for name, size := range job.Shape.Scalars.All() {
			load[name] += ratio(size.Float64()*float64(job.Tasks)*job.Duration.Seconds(), sc.Capacity.Get(name).Float64())
		}
	}
	for name := range sc.Capacity.All() {
		if main == "" || load[name] > load[main] {
			main = name
		}
	}
	return main
}
