package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/benchmark/internal/trace"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// maxSize keeps a row's thousandths exact in a float64.
const maxSize = 1e12

func (b *builder) addTrace(spec *traceSpec, folder string) error {
	if spec == nil {
		return nil
	}
	f := &fields{}
	f.require("file", spec.File != "")
	save, restore := f.seconds("save_seconds", spec.SaveSeconds, 0), f.seconds("restore_seconds", spec.RestoreSeconds, 0)
	f.share("saving_share", spec.SavingShare)
	f.share("failing_share", spec.FailingShare)
	layout := b.layout(f, spec)
	if f.err != nil {
		return f.within("trace")
	}
	path := spec.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	t, err := input.ReadFile(path, func(r io.Reader) (*trace.Trace, error) { return trace.Read(r, layout) })
	if err != nil {
		return fmt.Errorf("trace: %w", err)
	}
	b.Files = append(b.Files, path)
	listed := len(b.Jobs)
	if err := b.addRows(t); err != nil {
		return fmt.Errorf("trace: %s: %w", path, err)
	}
	jobs := b.Jobs[listed:]
	for _, i := range b.sample(len(jobs), spec.SavingShare, 0) {
		jobs[i].Save, jobs[i].Restore = save, restore
	}
	random := rand.New(rand.NewPCG(b.Settings.Seed, 2))
	for _, i := range b.sample(len(jobs), spec.FailingShare, 1) {
		after := time.Duration(random.Int64N(jobs[i].Duration.Microseconds())) * time.Microsecond
		jobs[i].FailAfter = []time.Duration{max(time.Microsecond, after)}
	}
	return nil
}

// sample picks a share of n indexes. Different streams pick independently.
func (b *builder) sample(n int, share float64, stream uint64) []int {
	return rand.New(rand.NewPCG(b.Settings.Seed, stream)).Perm(n)[:int(math.Round(share*float64(n)))]
}

func (b *builder) layout(f *fields, spec *traceSpec) trace.Layout {
	layout := trace.Layout{
		Format:      cmp.Or(trace.Format(strings.ToLower(spec.Format)), trace.FormatOf(spec.File), trace.CSV),
		SkipBadRows: spec.SkipBadRows || b.Options.SkipBadRows,
		Columns:     spec.Columns, Resources: spec.Resources, Decimal: spec.Decimal, DateLayout: spec.DateLayout,
	}
	switch layout.Format {
	case trace.SWF:
		return layout
	case trace.Sacct:
		if len(spec.Resources) > 0 {
			f.check("resources", errors.New("a sacct log gives whichever resources the agents have: leave this out"))
		}
		layout.Resources = names(b.Capacity)
	case trace.CSV:
		f.require("columns: submit", layout.Columns.Submit != "")
		f.require("columns: duration", layout.Columns.Duration != "")
		f.require("columns: role", layout.Columns.Role != "")
	default:
		f.check("format", fmt.Errorf("%.40q is not csv, sacct or swf", spec.Format))
	}
	f.require("resources", len(layout.Resources) > 0)
	for name, column := range layout.Resources {
		f.require("resources: a name and its column", name != "" && column != "")
	}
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

// names asks a sacct log for these resources.
func names(q resources.Quantities) map[string]string {
	all := map[string]string{}
	for name := range q.All() {
		all[name] = name
	}
	return all
}

// A rowReader makes jobs of a trace's rows.
type rowReader struct {
	*builder
	resources []string
	agents    []lot
	parts     map[string][]Part // by size
	repeats   map[string]int    // of IDs
}

func (b *builder) addRows(t *trace.Trace) error {
	if b.Options.hasWindow() {
		if err := t.Keep(b.Options.From, b.Options.To); err != nil {
			return err
		}
	}
	r := rowReader{b, t.Resources, b.agentLots(t.Resources), map[string][]Part{}, map[string]int{}}
	b.Jobs = slices.Grow(b.Jobs, len(t.Rows))
	for _, row := range t.Rows {
		job, err := r.job(row)
		switch {
		case err != nil:
			err = t.Reject(row.Line, err)
		case job.Tasks > maxTasks-b.tasks:
			err = fmt.Errorf("line %d: %w: the rows make more than %d tasks in all", row.Line, input.ErrLimit, maxTasks)
		default:
			b.keep(job)
		}
		if err != nil {
			return err
		}
	}
	b.Trace = &Trace{Resources: t.Resources, Origin: t.Origin, Skipped: t.Skipped, Bad: t.Bad, FirstBad: t.FirstBad}
	return nil
}

// agentLots counts the agents by what they have of some resources.
func (b *builder) agentLots(names []string) (lots []lot) {
	place := map[string]int{}
	for _, kind := range b.kinds {
		size := make(vector, len(names))
		for i, name := range names {
			size[i] = kind.size.Get(name)
		}
		key := fmt.Sprint(size)
		if _, known := place[key]; !known {
			place[key], lots = len(lots), append(lots, lot{0, size})
		}
		lots[place[key]].count += kind.count
	}
	return lots
}

func (r rowReader) job(row trace.Row) (Job, error) {
	parts, err := r.split(row)
	if err != nil {
		return Job{}, err
	}
	f := &fields{}
	job := Job{
		ID: r.unique(f.id("id", row.ID)), Role: cmp.Or(row.Role, "(none)"), Parts: parts,
		Submit: row.Submit, Duration: row.Duration, Estimate: cmp.Or(row.Estimate, Never), RecordedWait: row.Wait,
		Deadline: Never, CheckpointEvery: Never, Save: Never,
	}
	job.Path = parse(f, "role", job.Role, parseLoggedRole)
	if row.Wait == trace.Unknown {
		job.RecordedWait = Never
	}
	for _, part := range parts {
		job.Tasks += part.Tasks
	}
	job.Gang = job.Tasks > 1
	return job, f.err
}

// unique numbers the repeats of an ID. Logs repeat one for a job that was queued
// again, and when their counter starts over.
func (r rowReader) unique(id string) string {
	candidate := id
	for r.jobIDs[candidate] {
		r.repeats[id]++
		candidate = fmt.Sprintf("%s#%d", id, r.repeats[id]+1)
	}
	return candidate
}

// parseLoggedRole also takes names that no role may have, such as SWF's -1.
func parseLoggedRole(text string) (roles.Path, error) {
	path, err := parseRole(text)
	if errors.Is(err, resources.ErrInvalid) && utf8.ValidString(text) {
		return parseRole("role:" + url.PathEscape(text))
	}
	return path, err
}

func (r rowReader) split(row trace.Row) ([]Part, error) {
	key := fmt.Sprint(row.Size, row.Nodes)
	if parts := r.parts[key]; parts != nil {
		return parts, nil
	}
	size := make(vector, len(row.Size))
	for i, amount := range row.Size {
		if amount > maxSize {
			return nil, fmt.Errorf("%w: %g %s is more than %g", input.ErrLimit, amount, r.resources[i], maxSize)
		} else if amount > 0 {
			size[i] = max(1, resources.Amount(math.Round(amount*1000)))
		}
	}
	var parts []Part
	for _, tasks := range split(size, row.Nodes, r.agents) {
		var items []resources.Item
		for i, amount := range tasks.size {
			if amount > 0 {
				items = append(items, resources.Scalar(r.resources[i], amount))
			}
		}
		each, err := resources.New(items...)
		if err != nil {
			return nil, err
		}
		parts = append(parts, Part{tasks.count, r.share(Shape{Resources: each})})
	}
	r.parts[key] = parts
	return parts, nil
}
