package trace_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/benchmark/internal/trace"
)

var (
	plain = trace.Layout{Columns: trace.Columns{Submit: "at", Duration: "secs", Role: "team"}, Resources: map[string]string{"cpus": "cpus"}}
	swf   = trace.Layout{Format: trace.SWF}
)

func with(change func(*trace.Layout)) trace.Layout {
	layout := plain
	change(&layout)
	return layout
}

func dated(layout string) trace.Layout { return with(func(l *trace.Layout) { l.DateLayout = layout }) }

func decimal(mark string) trace.Layout { return with(func(l *trace.Layout) { l.Decimal = mark }) }

func table(first, second string) string {
	return fmt.Sprintf("at,secs,team,cpus\n%q,60,a,1.5\n%q,30,b,2\n", first, second)
}

func brief(t *trace.Trace) (rows []string) {
	for _, r := range t.Rows {
		rows = append(rows, fmt.Sprintf("#%s %s at %s for %s %v", r.ID, r.Role, r.Submit, r.Duration, r.Size))
	}
	return rows
}

func ExampleRead() {
	t, err := trace.Read(strings.NewReader("at,secs,team,cpus\n5,,a,1\n70,60,a,1.5\n10,30,b,2\n"), plain)
	fmt.Println(strings.Join(brief(t), "\n"))
	fmt.Println(t.Skipped, "skipped;", err)
	// Output:
	// #2 a at 1m0s for 1m0s [1.5]
	// #3 b at 0s for 30s [2]
	// 1 skipped; <nil>
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		layout trace.Layout
	}{
		"Windows":          {"\ufeffat,secs,team,cpus\r\n0,60,a,1.5\r\n3600,30,b,2", plain},
		"old Macintosh":    {"at,secs,team,cpus\r0,60,a,1.5\r3600,30,b,2\r", plain},
		"blank rows":       {"\nat,secs,team,cpus\n\n0,60,a,1.5\n,,,\n  \n3600,30,b,2\n\n", plain},
		"spaces and case":  {" AT , Secs , Team , CPUs \n 0 , 60 , \"a\", 1.5 \n3600, 30, b, 2\n", plain},
		"semicolons":       {"sep=;\nat;secs;team;cpus;\n0;60;a;1.5;\n3600;30;b;2\n", plain},
		"tabs":             {"note\tat\tsecs\tteam\tcpus\n\t0\t60\ta\t1.5\n\t3600\t30\tb\t2\n", plain},
		"a title":          {"Jobs, \"final\" version\n\nat,secs,team,cpus\n0,6e1,a,1.5\n3600,30,b,2\n", plain},
		"stated separator": {"at:secs:team:cpus\n0:60:a:1.5\n3600:30:b:2\n", with(func(l *trace.Layout) { l.Separator = ':' })},
		"decimal comma":    {"at;secs;team;cpus\n0,5;60;a;1,5\n3600,5;30;b;2\n", decimal(",")},
		"stated point":     {"at;secs;team;cpus\n0;60;a;1.500\n3600;30;b;2\n", decimal(".")},
		"Unix times":       {table("1507532515.25", "1507536115.25"), plain},
		"ISO":              {table("2017-10-09 23:30:00", "2017-10-10T00:30"), plain},
		"zones":            {table("2017-10-09T12:00:00.5+02:00", "2017-10-09 11:00:00.5 UTC"), plain},
		"month names":      {table("Oct 9, 2017 12:30 PM", "9 October 2017 13:30:00"), plain},
		"day first":        {table("1/2/2017 23:30", "02/02/2017 00:30"), dated("2/1/2006 15:04")},
		"stated seconds":   {table("43017.5", "46617.5"), dated("seconds")},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := trace.Read(strings.NewReader(c.text), c.layout)
			require.NoError(t, err)
			assert.Equal(t, []string{"#1 a at 0s for 1m0s [1.5]", "#2 b at 1h0m0s for 30s [2]"}, brief(got))
			assert.Zero(t, got.Skipped)
		})
	}
}

func TestCSVRefusesWhatItMightMisread(t *testing.T) {
	const header = "at,secs,team,cpus\n"
	for text, want := range map[string]string{
		table("01/02/2024 10:00", "0"):              `line 2: column "at": "01/02/2024 10:00": not seconds, nor a date that has only one reading: set "date_layout"`,
		table("2024-01-02 10:00:00 CET", "0"):       "date_layout",
		table("2024-01-02", "60"):                   "line 3: column \"at\": \"60\": seconds, but earlier rows have dates",
		table("60", "2024-01-02"):                   "a date, but earlier rows have seconds",
		table("20240102", "20240103"):               "the numbers could be dates",
		table("45293.25", "45294"):                  "a spreadsheet's count of days",
		table("1507532515000", "0"):                 "past a limit",
		table("100000", "4000000000"):               "line 3: past a limit: submitted more than 2000000000 seconds after line 2",
		table("", "0"):                              "the submission time is missing",
		header + "0,\"1,234\",a,1\n":                `line 2: column "secs": "1,234": a comma in a number`,
		"at;secs;team;cpus\n0;1.234;a;1\n":          "the point could group thousands",
		header + "0,60,a,1,5\n":                     "line 2: 5 fields, but the header on line 1 has 4",
		header + "0,60,a\n":                         "line 2: 3 fields",
		header + "0,NaN,a,1\n":                      "not a plain number",
		header + "0,1e300,a,1\n":                    "past a limit",
		header + "0,0,a,1\n":                        "no usable row (1 without",
		"title\n" + header + "0,1,a,1\n0,1,\"a,1\n": "line 4: extraneous or missing \" in quoted-field",
		"at,secs,team,gpus\n0,1,a,1\n":              `has the columns ["cpus"]`,
		"at,secs,team,cpus,cpus\n":                  `columns 4 and 5 are both named "cpus"`,
	} {
		_, err := trace.Read(strings.NewReader(text), plain)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestCheckDateLayout(t *testing.T) {
	for _, layout := range []string{"", "seconds", "2.1.2006", "1/2/06 3:04 PM", time.RFC3339} {
		assert.NoError(t, trace.CheckDateLayout(layout), layout)
	}
	for _, layout := range []string{"DD/MM/YYYY", "%d/%m/%Y", "1/2 15:04", "1/2/2006 3:04", time.RFC1123} {
		assert.Error(t, trace.CheckDateLayout(layout), layout)
	}
}

const wildSWF = "; Installation: Universit\xe9\r\n; MaxJobs: 999\n;maxprocs: 64 (of 70)\n; MaxNodes: -1\n\n" +
	"1 100.5 0 60.5 4 -1 -1 8 90 -1 1 7 1 -1 -1 -1 -1 -1 extra fields\n" +
	"2 110 0 -1 4 -1 -1 4 90 -1 0 7 1 -1 -1 -1 -1 -1 ; it failed\n" +
	"3\t120.5\t0\t30\t-1\t-1\t-1\t2\t2147483647\t-1\t1\t-1\n" +
	"4 -1 0 30 1 -1 -1 1 -1 -1 1 7 1 -1 -1 -1 -1 -1"

func TestSWFInTheWild(t *testing.T) {
	got, err := trace.Read(strings.NewReader(wildSWF), swf)
	require.NoError(t, err)
	assert.Equal(t, []string{"#1 7 at 0s for 1m0.5s [4]", "#3 -1 at 20s for 30s [2]"}, brief(got))
	assert.Equal(t, []time.Duration{90 * time.Second, 0}, []time.Duration{got.Rows[0].Estimate, got.Rows[1].Estimate})
	assert.Equal(t, []float64{2, 0, 64}, []float64{float64(got.Skipped), got.Nodes, got.Procs})
}

func TestSWFRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"; MaxProcs: 1,024\n":                 "line 1: MaxProcs: \"1,024\" is not a whole number",
		"; MaxProcs: 1.024\n":                 "not a whole number",
		"\n1 0 0 60 4\n":                      "line 2: 5 fields",
		"1 0 0 60,5 4 -1 -1 8 90 -1 1 7\n":    `line 1: field 4: "60,5" is not a plain number`,
		"1 1e18 0 60 4 -1 -1 8 90 -1 1 7\n":   "field 2: past a limit",
		"1 0 0 1e18 4 -1 -1 8 90 -1 1 7\n":    "field 4: past a limit",
		"; MaxProcs: 4\n; and nothing else\n": "has no rows",
	} {
		_, err := trace.Read(strings.NewReader(text), swf)
		assert.ErrorContains(t, err, want, text)
	}
}

// endless is what a gzip bomb looks like to a reader.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	for _, bomb := range []endless{'\n', '7'} {
		_, err := trace.Read(bomb, swf)
		assert.ErrorIs(t, err, input.ErrLimit)
		_, err = trace.Read(io.MultiReader(strings.NewReader("at,secs,team,cpus\n"), bomb), plain)
		assert.ErrorIs(t, err, input.ErrLimit)
	}
}

func checkRows(t *testing.T, got *trace.Trace) {
	earliest := input.MaxTime
	for _, row := range got.Rows {
		require.True(t, row.Duration > 0 && row.Duration <= input.MaxTime && row.Estimate >= 0 && row.Wait >= trace.Unknown, "%+v", row)
		require.True(t, row.Submit <= input.MaxTime && row.Size[0] > 0, "%+v", row)
		earliest = min(earliest, row.Submit)
	}
	require.Zero(t, earliest)
}

func FuzzReadSWF(f *testing.F) {
	f.Add(wildSWF)
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := trace.Read(strings.NewReader(text), swf); err == nil {
			checkRows(t, got)
		}
	})
}

func FuzzReadCSV(f *testing.F) {
	f.Add(table("0", "5.5"), "", "")
	f.Add(table("2017-10-09T12:00:00+02:00", "Oct 9, 2017"), "", ".")
	f.Add("title\nat;secs;team;cpus\n1.2.2017;0,5;a;1\n", "2.1.2006", ",")
	f.Fuzz(func(t *testing.T, text, dateLayout, mark string) {
		layout := with(func(l *trace.Layout) { l.DateLayout, l.Decimal = dateLayout, mark })
		if got, err := trace.Read(strings.NewReader(text), layout); err == nil {
			checkRows(t, got)
		}
	})
}
