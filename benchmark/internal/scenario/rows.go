package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/benchmark/internal/trace"
	"github.com/tender/tender/resources"
)

// maxSize keeps a row's thousandths exact in a float64.
const maxSize = 1e12

// readSWF makes a scenario of a log alone, on the machine that its header describes.
func readSWF(r io.Reader, path string) (*Scenario, error) {
	t, err := trace.ReadSWF(r)
	if err != nil {
		return nil, err
	}
	count, size := 1.0, max(t.Nodes, t.Procs)
	if t.Nodes > 0 && t.Procs > 0 {
		count, size = t.Nodes, t.Procs/t.Nodes
	}
	if size == 0 {
		return nil, errors.New(`the header gives neither MaxNodes nor MaxProcs: add a line such as "; MaxProcs: 128", ` +
			`or name the log as the trace of a scenario that lists the agents`)
	}
	b := newBuilder(path)
	err = b.addAgents(agentSpec{ID: "node", Count: &count, Resources: fmt.Sprintf("cpus:%.3f", math.Floor(size*1000+1e-6)/1000)})
	if err != nil {
		return nil, fmt.Errorf("MaxNodes and MaxProcs: %w", err)
	}
	// Jobs are split by the unrounded size, or one for the whole machine would not fit it.
	b.agentSizes[0]["cpus"] = size
	if err := errors.Join(b.setSettings(settingsSpec{Policy: new(string(Lend))}), b.addRows(t)); err != nil {
		return nil, err
	}
	return b.finish(), nil
}

func (b *builder) addTrace(spec *traceSpec, folder string) error {
	if spec == nil {
		return nil
	}
	f := &fields{}
	f.require("file", spec.File != "")
	save, restore := f.seconds("save_seconds", spec.SaveSeconds, 0), f.seconds("restore_seconds", spec.RestoreSeconds, 0)
	if spec.SavingShare < 0 || spec.SavingShare > 1 {
		f.check("saving_share", fmt.Errorf("%g is not between 0 and 1", spec.SavingShare))
	}
	read := trace.ReadSWF
	if !trace.IsSWF(spec.File) {
		layout := f.layout(spec)
		read = func(r io.Reader) (*trace.Trace, error) { return trace.ReadCSV(r, layout) }
	}
	if f.err != nil {
		return f.within("trace")
	}
	path := spec.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	t, err := input.ReadFile(path, read)
	if err != nil {
		return fmt.Errorf("trace: %w", err)
	}
	b.Files = append(b.Files, path)
	listed := len(b.Jobs)
	if err := b.addRows(t); err != nil {
		return fmt.Errorf("trace: %s: %w", path, err)
	}
	jobs := b.Jobs[listed:]
	savers := int(math.Round(spec.SavingShare * float64(len(jobs))))
	for _, i := range rand.New(rand.NewPCG(b.Settings.Seed, 0)).Perm(len(jobs))[:savers] {
		jobs[i].Save, jobs[i].Restore = save, restore
	}
	return nil
}

func (f *fields) layout(spec *traceSpec) trace.Layout {
	layout := trace.Layout{
		Submit: spec.Columns.Submit, Duration: spec.Columns.Duration, Role: spec.Columns.Role,
		Resources: spec.Resources, Decimal: spec.Decimal, DateLayout: spec.DateLayout,
	}
	f.require("columns: submit", layout.Submit != "")
	f.require("columns: duration", layout.Duration != "")
	f.require("columns: role", layout.Role != "")
	f.require("resources", len(layout.Resources) > 0)
	f.check("date_layout", trace.CheckDateLayout(layout.DateLayout))
	if spec.Decimal != "" && spec.Decimal != "." && spec.Decimal != "," {
		f.check("decimal", fmt.Errorf(`%.40q is not "." or ","`, spec.Decimal))
	}
	if spec.Separator != "" {
		layout.Separator, _ = utf8.DecodeRuneInString(spec.Separator)
		if string(layout.Separator) != spec.Separator || strings.ContainsAny(spec.Separator, "\"\r\n\x00\ufffd") {
			f.check("separator", fmt.Errorf(`%.40q is not one character, such as ";" or "\t"`, spec.Separator))
		}
	}
	return layout
}

// A split is how a row of some size becomes tasks.
type split struct {
	tasks int
	shape *Shape
}

func (b *builder) addRows(t *trace.Trace) error {
	b.SkippedRows = t.Skipped
	b.Jobs = slices.Grow(b.Jobs, len(t.Rows))
	splits := map[string]split{}
	for _, row := range t.Rows {
		var err error
		key := fmt.Sprint(row.Size)
		if _, known := splits[key]; !known {
			splits[key], err = b.split(t.Resources, row.Size)
		}
		if err == nil {
			err = b.addRow(row, splits[key])
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", row.Line, err)
		}
	}
	return nil
}

func (b *builder) addRow(row trace.Row, s split) error {
	f := &fields{}
	path := row.Role
	if path == "-1" {
		path = "unknown:-1"
	}
	job := Job{
		ID: strconv.Itoa(row.Number), Role: row.Role, Path: parse(f, "role", path, parseRole),
		Tasks: f.count("tasks", new(float64(s.tasks)), b.tasks, maxTasks), Gang: s.tasks > 1, Shape: s.shape,
		Submit: row.Submit, Duration: row.Duration, Estimate: cmp.Or(row.Estimate, Never),
		Deadline: Never, CheckpointEvery: Never, Save: Never,
	}
	f.check("a row's number is its job's ID", claim(b.jobIDs, job.ID))
	b.Jobs = append(b.Jobs, job)
	b.tasks += job.Tasks
	return f.err
}

// split makes the fewest equal tasks that fit an agent. A size that no gang can
// meet stays one task, which never starts and is explained.
func (b *builder) split(names []string, size []float64) (split, error) {
	tasks := math.Inf(1)
	for _, agent := range b.agentSizes {
		needed := 1.0
		for i, name := range names {
			if size[i] > 0 {
				needed = max(needed, math.Ceil(size[i]/agent[name]*(1-1e-14))) // 2.1/0.7 is a hair over 3
			}
		}
		tasks = min(tasks, needed)
	}
	if tasks > maxGangTasks {
		tasks = 1
	}
	var items []resources.Item
	for i, name := range names {
		if size[i] > maxSize {
			return split{}, fmt.Errorf("%w: %g %s is more than %g", input.ErrLimit, size[i], name, maxSize)
		}
		if size[i] > 0 {
			each := resources.Amount(math.Round(size[i]*1000)) / resources.Amount(tasks)
			items = append(items, resources.Scalar(name, max(1, each)))
		}
	}
	r, err := resources.New(items...)
	return split{int(tasks), b.share(Shape{Resources: r})}, err
}
