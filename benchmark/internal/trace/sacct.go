package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tender/tender/benchmark/internal/input"
)

// SacctCommand writes a log that has every column that is used.
const SacctCommand = "sacct -a -X -P -S 2024-01-01 -o JobID,User,Account,Submit,Start,Elapsed,Timelimit,AllocTRES"

// The names that sacct may give a column, best first.
var (
	sacctID      = []string{"JobID", "JobIDRaw"}
	sacctRole    = []string{"User", "Account", "UID", "Group"}
	sacctElapsed = []string{"Elapsed", "ElapsedRaw"}
	sacctTRES    = []string{"AllocTRES", "ReqTRES"}
	sacctCPUs    = []string{"AllocCPUS", "NCPUS", "ReqCPUS"}
	sacctNodes   = []string{"NNodes", "AllocNodes", "ReqNodes"}
)

// tresNames are Slurm's words for resources. Any other name is taken for one of Slurm's
// own, such as cpu, or else for a generic resource.
var tresNames = map[string]string{"cpus": "cpu", "gpus": "gres/gpu", "mem": "mem", "nodes": "node"}

// A sacctTable is the output of sacct -P.
type sacctTable struct {
	*table
	jobColumns
	elapsed, end, limitMinutes, tres, cpus, nodes, memory, name column
}

// readSacct reads the jobs of Slurm's accounting. Their steps are passed over,
// and those that never ran are skipped.
func (t *Trace) readSacct(r io.Reader, layout Layout) error {
	named := layout.Columns
	ids, roles, submits := orDefault(named.ID, sacctID...), orDefault(named.Role, sacctRole...), orDefault(named.Submit, "Submit")
	elapsed := orDefault(named.Duration, sacctElapsed...)
	needed := [][]string{ids, roles, submits, orDefault(named.Duration, "Elapsed", "ElapsedRaw", "End"), slices.Concat(sacctTRES, sacctCPUs, sacctNodes)}
	tb, err := openTable(r, layout, append(needed, each(named.Estimate, named.Wait, named.Start)...))
	if errors.Is(err, errNoHeader) {
		return fmt.Errorf("%w: write the log with %s", err, SacctCommand)
	} else if err != nil {
		return err
	}
	tb.spelling.slurm = true
	s := sacctTable{
		table: tb,
		jobColumns: jobColumns{
			id: tb.column(ids...), role: tb.column(roles...), submit: tb.column(submits...), wait: tb.column(named.Wait),
			estimate: tb.column(cmp.Or(named.Estimate, "Timelimit")), start: tb.column(cmp.Or(named.Start, "Start")),
		},
		elapsed: tb.column(elapsed...), end: tb.column("End"), limitMinutes: tb.column("TimelimitRaw"), name: tb.column("JobName"),
		tres: tb.column(sacctTRES...), cpus: tb.column(sacctCPUs...), nodes: tb.column(sacctNodes...), memory: tb.column("ReqMem"),
	}
	if !s.elapsed.present() && !s.start.present() {
		return fmt.Errorf("line %d: the header has End, but neither Start nor Elapsed", tb.headerLine)
	}
	t.Resources = slices.Sorted(maps.Keys(layout.Resources))
	records := tb.quotedRecords // a spreadsheet has saved it again
	if tb.separator == '|' && !tb.headerQuoted {
		records = s.plainRecords
	}
	return tb.readRows(t, records, s.submit, func(line int) { s.readJob(t, line) })
}

func orDefault(name string, defaults ...string) []string {
	if name == "" {
		return defaults
	}
	return []string{name}
}

// plainRecords reads the rest of the table as sacct writes it: a quote is
// ordinary text, and nothing marks a bar in a job's name.
func (s *sacctTable) plainRecords(visit func(int, []string, error) error) error {
	for number := s.headerLine + 1; ; number++ {
		line, readErr := s.text.ReadString('\n')
		if readErr != nil && readErr != io.EOF {
			return readErr
		}
		record := strings.Split(line, "|")
		if extra := len(record) - s.headerFields; extra > 0 && s.name.present() {
			record = slices.Delete(record, s.name.index, s.name.index+extra)
		}
		if err := visit(number, record, nil); err != nil || readErr == io.EOF {
			return err
		}
	}
}

func (s *sacctTable) readJob(t *Trace, line int) {
	if strings.Contains(s.cell(s.id), ".") { // a step, such as 7.batch, uses what its job was given
		return
	}
	if s.start.present() && isBlank(s.cell(s.start)) {
		t.Skipped++
		return
	}
	given := s.allocation()
	row := Row{Line: line, Duration: s.duration(), Nodes: int(min(given["node"], math.MaxInt32)), Size: make([]float64, len(t.Resources))}
	for i, name := range t.Resources {
		row.Size[i] = cmp.Or(given[tresNames[name]], given[name], given["gres/"+name])
	}
	if !s.estimate.present() && !isBlank(s.cell(s.limitMinutes)) {
		row.Estimate, _ = input.Seconds(60 * parseCell(s.table, s.limitMinutes, s.spelling.amount)) // too long a limit is none
	}
	s.addRow(t, row, s.jobColumns)
}

func (s *sacctTable) duration() time.Duration {
	switch {
	case s.elapsed.present():
		return parseCell(s.table, s.elapsed, s.spelling.span)
	case isBlank(s.cell(s.end)):
		return 0
	}
	took := parseCell(s.table, s.end, s.spelling.instant) - parseCell(s.table, s.start, s.spelling.instant)
	if took > input.MaxTime {
		s.err = cmp.Or(s.err, fmt.Errorf("%w: the job ends more than %.0f seconds after it starts", input.ErrLimit, input.MaxTime.Seconds()))
	}
	return took
}

// allocation returns a job's resources by Slurm's names, with memory in MB.
func (s *sacctTable) allocation() map[string]float64 {
	given := parseCell(s.table, s.tres, parseTRES)
	if given["node"] == 0 {
		given["node"] = parseCell(s.table, s.nodes, parseCount)
	}
	if given["cpu"] == 0 {
		given["cpu"] = parseCell(s.table, s.cpus, parseCount)
	}
	if given["mem"] == 0 {
		given["mem"] = parseCell(s.table, s.memory, func(text string) (float64, error) {
			// Before Slurm 21.08 it is for each cpu, or each node.
			for suffix, name := range map[string]string{"c": "cpu", "n": "node"} {
				if share, found := strings.CutSuffix(text, suffix); found {
					megabytes, err := parseMemory(share)
					return megabytes * max(1, given[name]), err
				}
			}
			return parseMemory(strings.TrimSuffix(text, "?"))
		})
	}
	return given
}

// parseTRES reads a list such as cpu=4,mem=16G,gres/gpu:a100=2.
func parseTRES(text string) (map[string]float64, error) {
	given, typed := map[string]float64{}, map[string]float64{}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		name, value, found := strings.Cut(item, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		parse := parseCount
		if name == "mem" {
			parse = parseMemory
		}
		amount, err := parse(strings.TrimSpace(value))
		if !found || err != nil {
			return given, fmt.Errorf("%.40q is not a resource and its amount, such as mem=16G", item)
		}
		if general, _, hasType := strings.Cut(name, ":"); hasType {
			typed[general] += amount
		} else {
			given[name] = amount
		}
	}
	// Where a total stands beside its types, it includes them.
	maps.Copy(typed, given)
	return typed, nil
}

// parseCount reads a number, which sacct may shorten: 2K is 2,048.
func parseCount(text string) (float64, error) { return scaled(text, 0) }

// parseMemory reads an amount as whole MB, which is also what a bare number is.
func parseMemory(text string) (float64, error) {
	megabytes, err := scaled(text, 2)
	return math.Ceil(megabytes), err
}

// scaled reads a number with a suffix for a power of 1,024, in units of the given power.
func scaled(text string, unit int) (float64, error) {
	if text == "" {
		return 0, nil
	}
	power := unit
	if i := strings.Index("KMGTP", strings.ToUpper(text[len(text)-1:])); i >= 0 {
		text, power = text[:len(text)-1], i+1
	}
	value, err := number(text)
	return math.Ldexp(max(0, value), 10*(power-unit)), err
}
