package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/benchmark/internal/trace"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// Open reads a scenario, or a log that can run alone: SWF by its name, and
// sacct's output by its name or because the options give the agents. An error
// names the file, the place and the cause.
func (o Options) Open(path string) (*Scenario, error) {
	layout := trace.Layout{Format: trace.FormatOf(path), SkipBadRows: o.SkipBadRows}
	if o.Node != "" && layout.Format != trace.SWF && !strings.Contains(strings.ToLower(filepath.Base(path)), ".json") {
		layout.Format = trace.Sacct
	}
	switch layout.Format {
	case "":
		return input.ReadFile(path, func(r io.Reader) (*Scenario, error) { return o.Read(r, path) })
	case trace.CSV:
		return nil, fmt.Errorf(`%s: a CSV trace cannot run alone: name it as the "trace" of a scenario that lists the agents and the columns`, path)
	case trace.Sacct:
		if o.Node == "" {
			return nil, fmt.Errorf("%s: %w", path, errSacctAlone)
		}
		node, err := parseResources(o.Node)
		if layout.Resources = names(scalars(node)); len(layout.Resources) == 0 {
			return nil, fmt.Errorf("-node: %w", cmp.Or(err, errors.New("has no scalar, such as cpus:64")))
		}
	}
	return input.ReadFile(path, func(r io.Reader) (*Scenario, error) {
		t, err := trace.Read(r, layout)
		if err != nil {
			return nil, err
		}
		return o.readLog(t, path)
	})
}

var errSacctAlone = errors.New(`the output of sacct does not describe the cluster: add flags such as -nodes 100 -node "cpus:64;mem:262144"`)

// Read reads a scenario's JSON. Its trace, if it has one, is relative to path.
func (o Options) Read(r io.Reader, path string) (*Scenario, error) {
	data, err := io.ReadAll(input.Text(r, input.Bounds{Bytes: maxFileBytes, Lines: maxFileBytes, LineBytes: maxFileBytes}))
	if err != nil {
		return nil, err
	}
	spec, fault := input.DecodeJSON[fileSpec](data)
	if fault != nil && bytes.Contains(data, []byte("JobID|")) {
		return nil, errSacctAlone
	} else if fault != nil {
		return nil, fmt.Errorf("line %d: %s", fault.Line, fault.Cause)
	}
	return o.build(spec, path)
}

// A builder checks the parts of a scenario as it puts them together.
type builder struct {
	Scenario
	agentIDs    map[resources.AgentID]bool
	jobIDs      map[string]bool
	rolePaths   map[roles.Path]bool
	kinds       []agentKind
	shapes      map[string]*Shape
	deviceCount int
	tasks       int
}

func (o Options) newBuilder(path string) *builder {
	return &builder{
		Scenario: Scenario{Name: path, Files: []string{path}, Options: o},
		agentIDs: map[resources.AgentID]bool{}, jobIDs: map[string]bool{}, rolePaths: map[roles.Path]bool{},
		shapes: map[string]*Shape{},
	}
}

func (o Options) build(spec fileSpec, path string) (*Scenario, error) {
	switch {
	case len(spec.Agents) == 0:
		return nil, fmt.Errorf("agents: %w", errMissing)
	case spec.Jobs == nil && spec.Trace == nil:
		return nil, fmt.Errorf("jobs or trace: %w", errMissing)
	case spec.Trace == nil && o.hasWindow():
		return nil, errors.New("-from and -to cut a trace, and there is none")
	}
	agents, err := o.resize(spec.Agents)
	if err != nil {
		return nil, err
	}
	b := o.newBuilder(path)
	for _, add := range []func() error{
		func() error { return b.setSettings(spec.Settings) },
		func() error { return each("agents", agents, b.addAgents) },
		func() error { return each("roles", spec.Roles, b.addRole) },
		b.addParents,
		func() error { return each("jobs", spec.Jobs, b.addJob) },
		func() error { return b.addTrace(spec.Trace, filepath.Dir(path)) },
		b.hasten,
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
