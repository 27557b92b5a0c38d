package report_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/benchmark/internal/report"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
)

const lent = `{"agents": [{"id": "n", "resources": "gpus:2;ports:[1-9]"}], "roles": [{"role": "<b>x", "guarantee": "gpus:2"}], "jobs": [
	{"id": "guest", "role": "b\u001b[2J", "resources": "gpus:2;ports:[1-1]", "duration": 300, "save_seconds": 10, "restore_seconds": 5},
	{"id": "owner", "role": "<b>x", "resources": "gpus:2", "duration": 50, "submit": 100},
	{"id": "<script>\n\u202e", "role": "<b>x", "resources": "gpus:3", "duration": 50, "submit": 101}]}`

func summarize(sc *scenario.Scenario, policies ...scenario.Policy) (summaries []*report.Summary) {
	for _, policy := range policies {
		settings := sc.Settings
		settings.Policy = policy
		result, err := sim.Run(sc, settings, nil)
		if err != nil {
			panic(err)
		}
		summaries = append(summaries, report.Summarize(result))
	}
	return summaries
}

func summarizeLent(policies ...scenario.Policy) []*report.Summary {
	sc, err := scenario.Options{}.Read(strings.NewReader(lent), "lent.json")
	if err != nil {
		panic(err)
	}
	return summarize(sc, policies...)
}

func written(t *testing.T, write func(io.Writer, []*report.Summary) error, summaries []*report.Summary) string {
	var text strings.Builder
	require.NoError(t, write(&text, summaries))
	return text.String()
}

func ExampleWriteLog() {
	if err := report.WriteLog(os.Stdout, summarizeLent(scenario.Preserve)); err != nil {
		panic(err)
	}
	// Output:
	// {"job":"guest","task":0,"role":"b\u001b[2J","agent":"n","resources":{"gpus":2},"submit":0,"start":0,"end":110,"outcome":"saved","kept":100}
	// {"job":"owner","task":0,"role":"\u003cb\u003ex","agent":"n","resources":{"gpus":2},"submit":100,"start":110,"end":160,"outcome":"finished","kept":50}
	// {"job":"guest","task":0,"role":"b\u001b[2J","agent":"n","resources":{"gpus":2},"submit":0,"start":160,"end":365,"outcome":"finished","kept":200}
}

func TestSummary(t *testing.T) {
	var got map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(written(t, report.WriteJSON, summarizeLent(scenario.Preserve))), &got))
	for key, want := range map[string]string{
		"jobs": "3", "finished_jobs": "2", "skipped_rows": "0", "evictions": "1", "end": "365", "stranded": "[]",
		"useful": `{"gpus": 700}`, "wasted": `{"gpus": 30}`, "utilisation": `{"gpus": 1}`,
		"wait":                  `{"jobs": 2, "mean": 5, "p95": 10, "p99": 10, "longest": 10}`,
		"wait_within_guarantee": `{"jobs": 1, "mean": 10, "p95": 10, "p99": 10, "longest": 10}`,
	} {
		assert.JSONEq(t, want, string(got[key]), key)
	}
	assert.JSONEq(t, fmt.Sprintf(`{"gpus": %v}`, 30.0/730), string(got["wasted_share"]))
	s := summarizeLent(scenario.Lend)[0]
	assert.Equal(t, []float64{200, 0}, []float64{s.Roles[0].Wait.Mean, s.Roles[1].Wait.Mean})
	require.Len(t, s.NeverStarted, 1)
	assert.NotEmpty(t, s.NeverStarted[0].Reason)
}

func TestNamesStayText(t *testing.T) {
	for _, summaries := range [][]*report.Summary{summarizeLent(scenario.Kill), summarizeLent(scenario.Policies()...)} {
		table := written(t, report.WriteTable, summaries)
		assert.Contains(t, table, `b\x1b[2J`)
		assert.Contains(t, table, `<script>\n\u202e (<b>x)`)
		assert.False(t, strings.ContainsAny(table, "\x1b\u202e"))

		page := written(t, report.WriteHTML, summaries)
		assert.Contains(t, page, "&lt;b&gt;x")
		for _, unwanted := range []string{"<b>x", "<script", "src=", "href=", "url(", "ZgotmplZ", "NaN", "\x1b"} {
			assert.NotContains(t, page, unwanted)
		}
	}
}

func TestPlotsShowUseAndWhatWasOwed(t *testing.T) {
	// The owner wants its guarantee from 100 s of 350, and has it from 300 s.
	page := written(t, report.WriteHTML, summarizeLent(scenario.Lend))
	assert.Contains(t, page, `<path class="owed" d="M0 100H68V`)
	assert.Contains(t, page, `d="M0 100H205V71H206V0H240V100"`)
}

func TestBuiltinWorkloadShowsTheTradeOff(t *testing.T) {
	sc, err := scenario.Options{}.Builtin()
	require.NoError(t, err)
	summaries := summarize(sc, scenario.Policies()...)
	reserve, lend, kill, preserve := summaries[0], summaries[1], summaries[2], summaries[3]
	for _, s := range summaries {
		assert.Equal(t, s.Jobs, s.FinishedJobs, s.Policy)
	}
	assert.Less(t, 3*preserve.Wait.Mean, reserve.Wait.Mean)
	assert.Less(t, 10*preserve.WaitWithinGuarantee.P99, lend.WaitWithinGuarantee.P99)
	assert.Less(t, 5*preserve.Wasted["gpus"], kill.Wasted["gpus"])

	var chart struct {
		Panels []struct {
			Bars []struct {
				Rect struct {
					Width int `xml:"width,attr"`
				} `xml:"rect"`
			} `xml:"g"`
		} `xml:"g"`
	}
	require.NoError(t, xml.Unmarshal([]byte(written(t, report.WriteChart, summaries)), &chart))
	require.Len(t, chart.Panels, 3)
	for worst, panel := range chart.Panels { // reserve waits, lend breaks guarantees, and kill wastes
		assert.Greater(t, panel.Bars[worst].Rect.Width, 3*panel.Bars[3].Rect.Width)
	}
}

func TestManyRolesAreFolded(t *testing.T) {
	jobs := make([]string, 30)
	for i := range jobs {
		jobs[i] = fmt.Sprintf(`{"id": "j%d", "role": "r%[1]d", "resources": "cpus:1", "duration": 100}`, i)
	}
	sc, err := scenario.Options{}.Read(strings.NewReader(`{"agents": [{"id": "n", "resources": "cpus:1"}], "jobs": [`+strings.Join(jobs, ",")+`]}`), "many.json")
	require.NoError(t, err)
	summaries := summarize(sc, scenario.Lend)

	open, folded, _ := strings.Cut(written(t, report.WriteHTML, summaries), "<details>")
	assert.Equal(t, []int{12, 18}, []int{strings.Count(open, `aria-label="r`), strings.Count(folded, `aria-label="r`)})
	table := written(t, report.WriteTable, summaries)
	assert.Contains(t, table, "and 10 roles with fewer jobs")
	assert.Regexp(t, `delay, mean +24.2 min \(1450 s\)`, table)
}

func summarizeText(t *testing.T, text string, policies ...scenario.Policy) []*report.Summary {
	sc, err := scenario.Options{}.Read(strings.NewReader(text), "/home/ann/test.json")
	require.NoError(t, err)
	return summarize(sc, policies...)
}

func TestDelayCountsWhatAFirstWaitHides(t *testing.T) {
	s := summarizeText(t, `{"agents": [{"id": "n", "resources": "cpus:8"}], "roles": [{"role": "a", "guarantee": "cpus:8"}], "jobs": [
		{"id": "guest", "role": "b", "resources": "cpus:1", "tasks": 8, "gang": true, "duration": 300},
		{"id": "first", "role": "a", "resources": "cpus:1", "duration": 50, "submit": 100},
		{"id": "second", "role": "a", "resources": "cpus:0.5", "duration": 1, "submit": 299}]}`, scenario.Kill)[0]
	assert.Zero(t, s.Wait.Longest)
	assert.Equal(t, report.Spread{Jobs: 3, Mean: 100, P95: 300, P99: 300, Longest: 300}, s.Delay)
	assert.Equal(t, []float64{4.0 / 3, 2}, []float64{s.Slowdown.Mean, s.Slowdown.Longest})
	assert.Equal(t, []int{16, 2}, []int{s.Evictions, s.MostEvictions})
	require.Len(t, s.Sizes, 2)
	assert.Equal(t, []float64{0.5, 1, 0}, []float64{s.Sizes[0].Smallest, s.Sizes[0].Largest, s.Sizes[0].Delay.Mean})
	assert.Equal(t, []float64{8, 8, 300}, []float64{s.Sizes[1].Smallest, s.Sizes[1].Largest, s.Sizes[1].Delay.Mean})
}

func TestThePageStandsAlone(t *testing.T) {
	summaries := summarizeText(t, `{"agents": [{"id": "n", "resources": "cpus:2"}], "roles": [{"role": "big lab/x", "guarantee": "cpus:2"}], "jobs": [
		{"id": "first", "role": "big lab/x", "resources": "cpus:2", "duration": 7200},
		{"id": "second", "role": "big lab/x", "resources": "cpus:1", "duration": 28800},
		{"id": "huge", "role": "b", "resources": "cpus:3", "duration": 1, "submit": 18000},
		{"id": "twin", "role": "b", "resources": "cpus:3", "duration": 1, "submit": 18000}], "settings": {"grace": 42}}`, scenario.Kill, scenario.Preserve)
	page := written(t, report.WriteHTML, summaries)
	assert.NotContains(t, page, "/home/ann")
	assert.Contains(t, page, "<th>grace</th><td>42</td>")
	assert.Contains(t, page, "No job can save on notice")
	assert.Contains(t, page, `<text x="40.0%" dx="3" y="14">4 h</text>`)
	assert.Regexp(t, `aria-label="cpus in use under kill".* d="M0 100H0V0H48V50H240V100"`, page)
	assert.Regexp(t, `aria-label="jobs waiting under kill".* d="M0 100H0V50H48V100H120V0H240V100"`, page)
	for _, role := range []string{"big lab", "big lab/x", "b"} {
		assert.Equal(t, []int{1, 1}, []int{strings.Count(page, "<th><b>"+role+"</b>"), strings.Count(page, "<th>"+role+"</th>")}, role)
	}
	for _, text := range []string{page, written(t, report.WriteTable, summaries)} {
		assert.Contains(t, text, "Under kill and preserve, 2 jobs never started")
		assert.Contains(t, text, "huge (b) and twin (b)")
		assert.Equal(t, 1, strings.Count(text, "cpus:3"))
	}
}

func TestWasteIsListedByRoleOnlyIfThereIsAny(t *testing.T) {
	assert.Contains(t, written(t, report.WriteHTML, summarizeLent(scenario.Lend, scenario.Kill)), "gpus wasted by role")
	assert.NotContains(t, written(t, report.WriteHTML, summarizeLent(scenario.Lend)), "wasted by role")
}

func TestARowHasOneUnit(t *testing.T) {
	text := strings.Replace(lent, `"duration": 300,`, `"duration": 36100,`, 1)
	assert.Regexp(t, `wait within guarantee, p99 +600 min +0.17 min\n`, written(t, report.WriteTable, summarizeText(t, text, scenario.Lend, scenario.Preserve)))
}

func TestStrandedDevices(t *testing.T) {
	summaries := summarizeText(t, `{"agents": [{"id": "n", "resources": "cpus:4;gpus:2", "devices": ["gpus"]}], "jobs": [
		{"id": "sliver", "role": "a", "resources": "cpus:1;gpus:0.75", "duration": 100},
		{"id": "hog", "role": "a", "resources": "cpus:4", "duration": 50, "submit": 100},
		{"id": "pair", "role": "a", "resources": "cpus:1;gpus:2", "duration": 50, "submit": 150},
		{"id": "huge", "role": "a", "resources": "gpus:3", "duration": 1}]}`, scenario.Lend)
	// Beside the sliver, another could not use 0.25 and a pair 1.25. Beside the hog, neither could use either device.
	assert.InDelta(t, (0.75*100+2*50)/(2*200), summaries[0].StrandedShares["gpus"], 1e-9)
	assert.Regexp(t, `gpus stranded +43.8%`, written(t, report.WriteTable, summaries))
	assert.Contains(t, written(t, report.WriteLog, summaries), `"devices":{"gpus":["0","1"]}`)
	assert.Nil(t, summarizeLent(scenario.Lend)[0].StrandedShares)
}

func TestAFailureIsNoEviction(t *testing.T) {
	s := summarizeText(t, `{"agents": [{"id": "n", "resources": "cpus:1"}], "jobs": [
		{"id": "j", "role": "a", "resources": "cpus:1", "duration": 100, "fail_after": [30], "retry": {"backoff": 7}}]}`, scenario.Lend)[0]
	assert.Equal(t, []float64{1, 0, 37, 30}, []float64{float64(s.Failures), float64(s.Evictions), s.Delay.Mean, s.Wasted["cpus"]})
}
