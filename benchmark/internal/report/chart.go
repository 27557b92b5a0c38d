package report

import (
	"embed"
	"html/template"
	"io"
	"math"

	"github.com/tender/tender/benchmark/internal/scenario"
)

//go:embed chart.tmpl page.tmpl
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"printable": Printable}).ParseFS(files, "*.tmpl"))

// The chart's measures, in pixels.
const (
	panelWidth = 280
	barLength  = 130
	barPitch   = 26
	barsTop    = 62
)

// A chart has a panel for each cost, with a bar for each policy.
type chart struct {
	Width, Height int
	Panels        []panel
}

type panel struct {
	X              int
	Title, Measure string
	Bars           []bar
}

type bar struct {
	Policy        scenario.Policy
	Colour, Label string
	Y, Length     int
}

// These colours stay apart for colour-blind readers.
var colours = map[scenario.Policy]string{
	scenario.Reserve: "#8a929c", scenario.Lend: "#e69f00", scenario.Kill: "#d55e00", scenario.Preserve: "#0072b2",
}

// WriteChart writes an SVG image of what each run's policy costs.
func WriteChart(w io.Writer, summaries []*Summary) error {
	return templates.ExecuteTemplate(w, "chart.tmpl", newChart(summaries))
}

func newChart(summaries []*Summary) *chart {
	c := &chart{Width: 16, Height: barsTop + barPitch*len(summaries) + 8}
	resource := mainResource(summaries[0].result.Scenario)
	c.add("Waiting", "mean wait of all jobs", summaries, func(s *Summary) (float64, string) {
		return s.Wait.Mean, s.Wait.figure(s.Wait.Mean)
	})
	if len(guarantees(summaries[0].result.Scenario)) > 0 {
		c.add("Broken guarantees", "p99 wait of jobs within their guarantee", summaries, func(s *Summary) (float64, string) {
			return s.WaitWithinGuarantee.P99, s.WaitWithinGuarantee.figure(s.WaitWithinGuarantee.P99)
		})
	}
	c.add("Wasted work", "share of "+Printable(resource)+" time that was not kept", summaries, func(s *Summary) (float64, string) {
		return s.WastedShare(resource), percent(s.WastedShare(resource))
	})
	return c
}

func (c *chart) add(title, measure string, summaries []*Summary, cost func(*Summary) (float64, string)) {
	highest := 0.0
	for _, s := range summaries {
		value, _ := cost(s)
		highest = max(highest, value)
	}
	p := panel{X: c.Width, Title: title, Measure: measure}
	for i, s := range summaries {
		value, label := cost(s)
		length := int(math.Ceil(barLength * ratio(value, highest)))
		p.Bars = append(p.Bars, bar{s.Policy, colours[s.Policy], label, barsTop + barPitch*i, length})
	}
	c.Panels = append(c.Panels, p)
	c.Width += panelWidth
}
