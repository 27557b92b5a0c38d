package scenario

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/benchmark/internal/trace"
)

// Options change a workload as it is read, to ask "what if?". The zero value changes nothing.
type Options struct {
	// Nodes replaces the number of agents. Several kinds keep their proportions.
	Nodes int
	// Node replaces the resources of each agent.
	Node string
	// Load multiplies the rate at which jobs arrive.
	Load float64
	// From and To keep only the rows of a trace that were submitted between them.
	From, To *trace.Moment
	// SkipBadRows counts the rows of a trace that cannot be read, and goes on.
	SkipBadRows bool
}

// resize applies Nodes and Node to a list of agents.
func (o Options) resize(specs []agentSpec) ([]agentSpec, error) {
	specs = slices.Clone(specs)
	if o.Node != "" {
		if _, err := parseResources(o.Node); err != nil {
			return nil, fmt.Errorf("-node: %w", err)
		}
		if len(specs) > 1 {
			return nil, fmt.Errorf("-node replaces one kind of agent, but the scenario has %d", len(specs))
		}
		specs[0].Resources = o.Node
	}
	if o.Nodes == 0 {
		return specs, nil
	}
	if o.Nodes > maxAgents {
		return nil, fmt.Errorf("-nodes: %w: more than %d", input.ErrLimit, maxAgents)
	}
	f, before := &fields{}, []int{0}
	for i, spec := range specs {
		before = append(before, before[i]+f.count("count", spec.Count, before[i], maxAgents))
	}
	if f.err != nil {
		return nil, f.within("agents")
	}
	// Rounding the running totals makes the kinds add up.
	scaled := func(i int) float64 { return math.Round(float64(before[i]*o.Nodes) / float64(before[len(specs)])) }
	for i := range specs {
		if count := scaled(i+1) - scaled(i); count != or(specs[i].Count, 1) {
			specs[i].Count = &count
		}
	}
	return slices.DeleteFunc(specs, func(spec agentSpec) bool { return or(spec.Count, 1) == 0 }), nil
}

// hasten applies Load. Each deadline keeps its distance from its submission.
func (b *builder) hasten() error {
	if b.Options.Load == 0 {
		return nil
	}
	for i := range b.Jobs {
		job := &b.Jobs[i]
		submit, err := input.Seconds(job.Submit.Seconds() / b.Options.Load)
		if err != nil {
			return fmt.Errorf("-load: job %.64q: %w", job.ID, err)
		}
		if job.Deadline != Never {
			job.Deadline = max(0, job.Deadline+submit-job.Submit)
		}
		job.Submit = submit
	}
	return nil
}

func (o Options) hasWindow() bool { return o.From != nil || o.To != nil }

// readLog makes a scenario of a log alone. It runs under [Lend], on the agents of
// the options or else on the machine that an SWF header describes.
func (o Options) readLog(t *trace.Trace, path string) (*Scenario, error) {
	agents, err := o.machine(t)
	if err != nil {
		return nil, err
	}
	b := o.newBuilder(path)
	for _, spec := range agents {
		if err := b.addAgents(spec); err != nil {
			return nil, fmt.Errorf("the cluster's size: %w", err)
		}
	}
	if err := errors.Join(b.setSettings(settingsSpec{Policy: new(string(Lend))}), b.addRows(t), b.hasten()); err != nil {
		return nil, err
	}
	return b.finish(), nil
}

func (o Options) machine(t *trace.Trace) ([]agentSpec, error) {
	nodes, procs := min(t.Nodes, t.Procs), t.Procs
	switch {
	case o.Node != "" && o.Nodes == 0 && nodes == 0:
		return nil, errors.New("-node needs -nodes, since the log does not say how many there are")
	case o.Node != "":
		return o.resize([]agentSpec{{ID: "node", Count: new(max(1, nodes))}})
	case nodes == 0 && o.Nodes > 0:
		return nil, errors.New(`-nodes needs -node, such as -node "cpus:16", since the log does not say how large they are`)
	case max(t.Nodes, t.Procs) == 0:
		return nil, errors.New(`the header gives neither MaxNodes nor MaxProcs: add a line such as "; MaxProcs: 128", or give -nodes and -node`)
	case nodes == 0:
		nodes, procs = 1, max(t.Nodes, t.Procs)
	}
	// Processors that do not divide evenly go one each to some wider nodes.
	each, wider := math.Floor(procs/nodes), math.Mod(procs, nodes)
	agents := []agentSpec{{ID: "node", Count: new(nodes - wider), Resources: fmt.Sprintf("cpus:%.0f", each)}}
	if wider > 0 {
		agents = append(agents, agentSpec{ID: "wide", Count: &wider, Resources: fmt.Sprintf("cpus:%.0f", each+1)})
	}
	return o.resize(agents)
}
