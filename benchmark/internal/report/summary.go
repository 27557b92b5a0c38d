// Package report presents the results of simulations: as a summary, a table, a
// log, a chart and a web page.
package report

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
)

// Summary is the figures of one run. Times are in seconds.
type Summary struct {
	Policy scenario.Policy `json:"policy"`
	Totals
	// SkippedRows counts the unusable rows of a trace, of which BadRows could not be read.
	SkippedRows int     `json:"skipped_rows"`
	BadRows     int     `json:"bad_rows"`
	End         float64 `json:"end"`
	// Utilisation is the share of each resource that was in use, from 0 to End.
	Utilisation map[string]float64 `json:"utilisation"`
	// WastedShares is the wasted part of the time that each resource was in use.
	WastedShares map[string]float64 `json:"wasted_share"`
	// StrandedShares is the share of each resource with devices that was free, but of no use to tasks.
	StrandedShares map[string]float64 `json:"stranded_share,omitempty"`
	// WaitWithinGuarantee covers the jobs that fitted their role's guarantee when
	// they came. One that never started counts as having waited until End.
	WaitWithinGuarantee Spread `json:"wait_within_guarantee"`
	// Roles are those that have jobs, each without its subtree.
	Roles []RoleSummary `json:"roles"`
	// Sizes divides the jobs by how much they need, smallest first.
	Sizes []SizeSummary `json:"sizes"`
	// NeverStarted lists jobs of which no task ran, and Stranded those of which
	// some did, and others were left waiting or cancelled.
	NeverStarted []Stuck `json:"never_started"`
	Stranded     []Stuck `json:"stranded"`

	result *sim.Result
	tolls  []toll
	// resource is the one of which the jobs ask the largest share of the cluster.
	resource string
}

// RoleSummary is the figures of a role's own jobs.
type RoleSummary struct {
	Role string `json:"role"`
	Totals
}

// SizeSummary is the figures of the jobs whose whole need of a resource lies
// between two powers of four.
type SizeSummary struct {
	Resource string  `json:"resource"`
	Smallest float64 `json:"smallest"`
	Largest  float64 `json:"largest"`
	Totals
}

// Stuck is a job that did not get all it wanted, and why.
type Stuck struct {
	Job    string `json:"job"`
	Role   string `json:"role"`
	Reason string `json:"reason"`
}

// seconds is exact where [time.Duration.Seconds] may be off in the last digit.
func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

// Summarize adds up a result.
func Summarize(r *sim.Result) *Summary {
	s := &Summary{
		Policy: r.Settings.Policy, End: seconds(r.End), WaitWithinGuarantee: describe(waitsWithinGuarantee(r)),
		Utilisation: map[string]float64{}, WastedShares: map[string]float64{}, StrandedShares: strandedShares(r),
		Roles: []RoleSummary{}, Sizes: []SizeSummary{}, NeverStarted: []Stuck{}, Stranded: []Stuck{},
		result: r, tolls: tolls(r), resource: mainResource(r.Scenario),
	}
	if t := r.Scenario.Trace; t != nil {
		s.SkippedRows, s.BadRows = t.Skipped, t.Bad
	}
	all, byRole, bySize := make([]int, len(r.Fates)), map[string][]int{}, map[float64][]int{}
	for i, fate := range r.Fates {
		job := &r.Scenario.Jobs[i]
		class := sizeClass(job.Size(s.resource))
		all[i], byRole[job.Role], bySize[class] = i, append(byRole[job.Role], i), append(bySize[class], i)
		if stuck := (Stuck{job.ID, job.Role, fate.Why}); fate.Start == scenario.Never {
			s.NeverStarted = append(s.NeverStarted, stuck)
		} else if fate.Why != "" {
			s.Stranded = append(s.Stranded, stuck)
		}
	}
	s.Totals = s.addUp(all)
	for _, name := range slices.Sorted(maps.Keys(byRole)) {
		s.Roles = append(s.Roles, RoleSummary{name, s.addUp(byRole[name])})
	}
	for _, class := range slices.Sorted(maps.Keys(bySize)) {
		sizes := each(bySize[class], func(i int) float64 { return r.Scenario.Jobs[i].Size(s.resource) })
		s.Sizes = append(s.Sizes, SizeSummary{s.resource, slices.Min(sizes), slices.Max(sizes), s.addUp(bySize[class])})
	}
	for name, capacity := range r.Scenario.Capacity.All() {
		s.Utilisation[name] = ratio(s.Useful[name]+s.Wasted[name], capacity.Float64()*s.End)
		s.WastedShares[name] = s.WastedShare(name)
	}
	return s
}

// sizeClass rounds up to a power of four.
func sizeClass(size float64) float64 {
	class := 1.0
	for class < size {
		class *= 4
	}
	return class
}

// Warnings says why the figures of some runs of one scenario may mislead.
func Warnings(summaries []*Summary) []string {
	sc := summaries[0].result.Scenario
	estimated := func(j scenario.Job) bool { return j.Estimate != scenario.Never }
	// Estimates serve holds, which whole offers do not have.
	queued := func(s *Summary) bool { return s.Wait.P99 > 0 && s.result.Settings.Offers != scenario.Whole }
	if sc.Trace == nil || slices.ContainsFunc(sc.Jobs, estimated) || !slices.ContainsFunc(summaries, queued) {
		return nil
	}
	return []string{`jobs queue, but the trace has no estimates, so backfill is blind and delays may be far too long: ` +
		`give the jobs' time limits as an "estimate" column`}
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
	highest := 0.0
	for name, capacity := range sc.Capacity.All() {
		load := 0.0
		for i := range sc.Jobs {
			load += sc.Jobs[i].Size(name) * sc.Jobs[i].Duration.Seconds() / capacity.Float64()
		}
		if main == "" || load > highest {
			main, highest = name, load
		}
	}
	return main
}
