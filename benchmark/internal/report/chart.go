package report

import (
	"embed"
	"html/template"
	"io"
	"math"
	"slices"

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
	times := func(title, measure string, figure func(*Summary) timing) {
		values := each(summaries, figure)
		c.add(title, measure, summaries, each(values, func(t timing) float64 { return max(0, float64(t)) }), inOneUnit(values))
	}
	times("Delay", "mean time that a job ends late", func(s *Summary) timing { return s.Delay.mean() })
	if len(guarantees(summaries[0].result.Scenario)) > 0 {
		times("Broken guarantees", "p99 wait of jobs within their guarantee", func(s *Summary) timing { return s.WaitWithinGuarantee.p99() })
	}
	resource := summaries[0].resource
	shares := each(summaries, func(s *Summary) float64 { return s.WastedShare(resource) })
	c.add("Wasted work", "share of "+Printable(resource)+" time that was not kept", summaries, shares, each(shares, percent))
	return c
}

func (c *chart) add(title, measure string, summaries []*Summary, costs []float64, labels []string) {
	p := panel{X: c.Width, Title: title, Measure: measure}
	for i, s := range summaries {
		length := int(math.Ceil(barLength * ratio(costs[i], slices.Max(costs))))
		p.Bars = append(p.Bars, bar{s.Policy, colours[s.Policy], labels[i], barsTop + barPitch*i, length})
	}
	c.Panels = append(c.Panels, p)
	c.Width += panelWidth
}
