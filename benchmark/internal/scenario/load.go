package scenario

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/benchmark/internal/trace"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
	"github.com/tender/tender/sorter"
)

// Load reads a scenario, or an SWF log if the file is named as one. An error
// names the file, the place and the cause.
func Load(path string) (*Scenario, error) {
	if trace.IsCSV(path) {
		return nil, fmt.Errorf(`%s: a CSV trace cannot run alone: name it as the "trace" of a scenario that lists the agents and the columns`, path)
	}
	return input.ReadFile(path, func(r io.Reader) (*Scenario, error) {
		if trace.IsSWF(path) {
			return readSWF(r, path)
		}
		return Read(r, path)
	})
}

// Read reads a scenario's JSON. Its trace, if it has one, is relative to path.
func Read(r io.Reader, path string) (*Scenario, error) {
	data, err := io.ReadAll(input.Text(r, input.Bounds{Bytes: maxFileBytes, Lines: maxFileBytes, LineBytes: maxFileBytes}))
	if err != nil {
		return nil, err
	}
	spec, fault := input.DecodeJSON[fileSpec](data)
	if fault != nil {
		return nil, fmt.Errorf("line %d: %s", fault.Line, fault.Cause)
	}
	return build(spec, path)
}

// A builder checks the parts of a scenario as it puts them together.
type builder struct {
	Scenario
	agentIDs  map[resources.AgentID]bool
	jobIDs    map[string]bool
	rolePaths map[roles.Path]bool
	// agentSizes holds the scalars of each kind of agent.
	agentSizes []map[string]float64
	shapes     map[string]*Shape
	tasks      int
}

func newBuilder(path string) *builder {
	return &builder{
		Scenario: Scenario{Name: path, Files: []string{path}},
		agentIDs: map[resources.AgentID]bool{}, jobIDs: map[string]bool{}, rolePaths: map[roles.Path]bool{},
		shapes: map[string]*Shape{},
	}
}

func build(spec fileSpec, path string) (*Scenario, error) {
	switch {
	case len(spec.Agents) == 0:
		return nil, fmt.Errorf("agents: %w", errMissing)
	case spec.Jobs == nil && spec.Trace == nil:
		return nil, fmt.Errorf("jobs or trace: %w", errMissing)
	}
	b := newBuilder(path)
	for _, add := range []func() error{
		func() error { return b.setSettings(spec.Settings) },
		func() error { return each("agents", spec.Agents, b.addAgents) },
		func() error { return each("roles", spec.Roles, b.addRole) },
		b.addParents,
		func() error { return each("jobs", spec.Jobs, b.addJob) },
		func() error { return b.addTrace(spec.Trace, filepath.Dir(path)) },
		func() error { return each("events", spec.Events, b.addEvent) },
	} {
		if err := add(); err != nil {
			return nil, err
		}
	}
	return b.finish(), nil
}

func each[Spec any](key string, specs []Spec, add func(Spec) error) error {
	for i, spec := range specs {
		if err := add(spec); err != nil {
			return fmt.Errorf("%s[%d]: %w", key, i, err)
		}
	}
	return nil
}

func (b *builder) finish() *Scenario {
	// Jobs are large, so sort their indexes.
	order := make([]int, len(b.Jobs))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(b.Jobs[i].Submit, b.Jobs[j].Submit), i-j) })
	s := b.Scenario
	s.Jobs = make([]Job, len(order))
	for i, from := range order {
		s.Jobs[i] = b.Jobs[from]
	}
	slices.SortStableFunc(s.Events, func(e, f Event) int { return cmp.Compare(e.At, f.At) })
	return &s
}

func (b *builder) setSettings(spec settingsSpec) error {
	f := &fields{}
	b.Settings = Settings{
		Policy:     parse(f, "policy", or(spec.Policy, string(Preserve)), ParsePolicy),
		Offers:     parse(f, "offers", or(spec.Offers, string(Sized)), ParseOffers),
		Sorter:     parse(f, "sorter", or(spec.Sorter, "drf"), parseSorter),
		Delay:      f.seconds("delay", spec.Delay, 0),
		Grace:      f.seconds("grace", spec.Grace, 15*time.Second),
		HoldAfter:  f.seconds("hold_after", spec.HoldAfter, time.Minute),
		FairShare:  or(spec.FairShare, true),
		ByPriority: spec.ByPriority,
		Until:      f.seconds("until", spec.Until, Never),
		Seed:       uint64(or(spec.Seed, 1)),
	}
	return f.within("settings")
}

func parseSorter(name string) (sorter.Policy, error) {
	switch name {
	case "drf":
		return sorter.DRF(), nil
	case "hdrf":
		return sorter.HierarchicalDRF(), nil
	case "random":
		return sorter.Random(), nil
	}
	return sorter.DRF(), fmt.Errorf("%.40q is not drf, hdrf or random", name)
}
