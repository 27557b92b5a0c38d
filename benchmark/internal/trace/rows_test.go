package trace_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/benchmark/internal/trace"
)

func TestLengthsOfTime(t *testing.T) {
	lasting := func(text string) (*trace.Trace, error) {
		return trace.Read(strings.NewReader("at,secs,team,cpus\n0,\""+text+"\",a,1\n"), plain)
	}
	for _, text := range []string{"93600", "26:00:00", "1-02:00:00", "1-2:00", "1 day, 2:00:00", "1 days 02:00:00.000", "26h", "1d 1h 60m", "1560:00.0"} {
		got, err := lasting(text)
		require.NoError(t, err, text)
		assert.Equal(t, 26*time.Hour, got.Rows[0].Duration, text)
	}
	for text, want := range map[string]string{"10:30": "hours and minutes, or minutes and seconds", "1:75:00": "nor a time", "1.2.3h": "not a plain number"} {
		_, err := lasting(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestOptionalColumns(t *testing.T) {
	const text = "job,at,began,queued,secs,limit,team,cpus\nx,0,7,7,60,1:00:00,a,1\ny,5,,-1,60,UNLIMITED,a,1\n,9,9,0,60,-1,a,1\n"
	for _, columns := range []trace.Columns{{Wait: "queued"}, {Start: "began"}} {
		columns.Submit, columns.Duration, columns.Role, columns.ID, columns.Estimate = "at", "secs", "team", "job", "limit"
		got, err := trace.Read(strings.NewReader(text), with(func(l *trace.Layout) { l.Columns = columns }))
		require.NoError(t, err)
		assert.Equal(t, []string{
			"#x a at 0s for 1m0s [1] on 0, limit 1h0m0s, waited 7s",
			"#y a at 5s for 1m0s [1] on 0, limit 0s, waited " + trace.Unknown.String(),
			"#3 a at 9s for 1m0s [1] on 0, limit 0s, waited 0s",
		}, full(got))
	}
	_, err := trace.Read(strings.NewReader(text), with(func(l *trace.Layout) { l.Columns.Estimate = "wall" }))
	assert.ErrorContains(t, err, `has the columns ["wall"]`)
}

func TestFinerUnixTimes(t *testing.T) {
	for unit, zeros := range map[string]string{"milliseconds": "000", "microseconds": "000000", "nanoseconds": "000000000"} {
		text := table("1710493200"+zeros, "1710493260"+zeros)
		got, err := trace.Read(strings.NewReader(text), dated(unit))
		require.NoError(t, err, unit)
		assert.Equal(t, time.Minute, got.Rows[1].Submit, unit)
		assert.Equal(t, time.Date(2024, 3, 15, 9, 0, 0, 0, time.UTC), got.Origin, unit)
		_, err = trace.Read(strings.NewReader(text), plain)
		assert.ErrorContains(t, err, `"date_layout" in the scenario's trace, such as "milliseconds"`)
	}
}

func TestAMissingDateAmongRealOnes(t *testing.T) {
	for _, text := range []string{table("1710493200", "0"), table("1710493200", "-1"), table("2024-03-15 09:00", "1970-01-01 01:00")} {
		_, err := trace.Read(strings.NewReader(text), plain)
		assert.ErrorContains(t, err, "line 3: the submit time is about 0", text)
	}
}

func skipping(layout trace.Layout) trace.Layout {
	layout.SkipBadRows = true
	return layout
}

func TestAQuoteSwallowsNoRows(t *testing.T) {
	const header = "at,secs,note,team,cpus\n"
	for _, rows := range []string{"0,60,\"run,a,1\n5,60,size 5\",b,1\n", "0,60,\"run,a,1\n\n5,60,x,b,1\n5,60,y\",b,1\n", "0,60,\"run,a,1\n5,60,x,b,1\n"} {
		_, err := trace.Read(strings.NewReader(header+"0,1,x,a,1\n"+rows), skipping(plain))
		assert.ErrorContains(t, err, "line 3: a quote opens a field", rows)
	}
	got, err := trace.Read(strings.NewReader(header+"0,60,\"one, two\nthree\",a,1\n5,60,x,b,1\n"), plain)
	require.NoError(t, err)
	assert.Len(t, got.Rows, 2)
}

func TestBadRowsAreSkippedOnlyIfAsked(t *testing.T) {
	for text, layout := range map[string]trace.Layout{
		"at,secs,team,cpus\nsoon,60,a,1\n1710493200,60,a,1\n0,60,a,1\n1710493200,60\n1710493200,6\"0,a,1\n1710493200,0,a,1\n1710493260,60,b,1\n": plain,
		"; MaxProcs: 4\nx\n2 0 0 60 1 -1 -1 1 9 -1 1 a\n3 0\n4 0 0 y 1 -1 -1 1 9 -1 1 a\n5 0 0 1e18 1 -1 -1 1 9 -1 1 a\n" +
			"6 0 0 0 1 -1 -1 1 9 -1 1 a\n7 60 0 60 1 -1 -1 1 9 -1 1 b\n": swf,
	} {
		_, err := trace.Read(strings.NewReader(text), layout)
		require.ErrorIs(t, err, trace.ErrBadRow)

		got, err := trace.Read(strings.NewReader(text), skipping(layout))
		require.NoError(t, err)
		assert.Equal(t, []string{"#2 a at 0s for 1m0s [1]", "#7 b at 1m0s for 1m0s [1]"}, brief(got))
		assert.Equal(t, []int{5, 4}, []int{got.Skipped, got.Bad})
		assert.ErrorContains(t, got.FirstBad, "line 2: ")
	}
}

func TestSWFCountsAJobInPartsOnce(t *testing.T) {
	got, err := trace.Read(strings.NewReader(
		"10 0 3 100 8 -1 -1 8 -1 -1 1 a\n10 0 3 60 8 -1 -1 8 -1 -1 2 a\n"+
			"20 5 -1 30 2 -1 -1 2 -1 -1 2 b\n10 -1 9 40 8 -1 -1 8 -1 -1 3 a\n"+
			"30 7 0 1 1 -1 -1 1 -1 -1 2 c\n30 7 0 1 1 -1 -1 1 -1 -1 0 c\n20 -1 4 15 2 -1 -1 2 -1 -1 4 b\n"), swf)
	require.NoError(t, err)
	assert.Equal(t, []string{"#10 a at 0s for 1m40s [8]", "#20 b at 5s for 45s [2]", "#30 c at 7s for 1s [1]"}, brief(got))
	assert.Equal(t, []time.Duration{3 * time.Second, trace.Unknown}, []time.Duration{got.Rows[0].Wait, got.Rows[1].Wait})
	assert.Zero(t, got.Skipped)
}

func TestWindow(t *testing.T) {
	const rows = "1 3600 0 5 1 -1 -1 1 -1 -1 1 a\n2 86400 0 5 1 -1 -1 1 -1 -1 1 a\n3 90000 0 5 1 -1 -1 1 -1 -1 1 a\n4 172800 0 5 1 -1 -1 1 -1 -1 1 a\n"
	const march15 = "; UnixStartTime: 1710460800\n"
	keep := func(text, from, to string) (*trace.Trace, error) {
		got, err := trace.Read(strings.NewReader(text), swf)
		require.NoError(t, err)
		first, err := trace.ParseMoment(from)
		require.NoError(t, err)
		last, err := trace.ParseMoment(to)
		require.NoError(t, err)
		return got, got.Keep(first, last)
	}
	for from, to := range map[string]string{"2024-03-16": "17 Mar 2024", "23h": "1-23:00:00"} {
		got, err := keep(march15+rows, from, to)
		require.NoError(t, err)
		assert.Equal(t, []string{"#2 a at 0s for 5s [1]", "#3 a at 1h0m0s for 5s [1]"}, brief(got))
		assert.Equal(t, time.Date(2024, 3, 16, 0, 0, 0, 0, time.UTC), got.Origin)
	}
	_, err := keep(rows, "2024-03-16", "2d")
	assert.ErrorContains(t, err, "the log has no dates")
	_, err = keep(march15+rows, "2025-01-01", "2026-01-01")
	assert.ErrorContains(t, err, "the log goes from 2024-03-15 01:00:00 to 2024-03-17 00:00:00")
	for _, text := range []string{"", "2024", "01/02/2024"} {
		_, err = trace.ParseMoment(text)
		assert.Error(t, err, text)
	}
}

func FuzzWindow(f *testing.F) {
	f.Add("2024-03-16", "17 Mar 2024")
	f.Add("23h", "1-23:00:00")
	f.Fuzz(func(t *testing.T, from, to string) {
		const log = "; UnixStartTime: 1710460800\n1 3600 0 5 1 -1 -1 1 -1 -1 1 a\n2 90000 0 5 1 -1 -1 1 -1 -1 1 a\n"
		got, err := trace.Read(strings.NewReader(log), swf)
		require.NoError(t, err)
		// A moment that is refused is nil, which leaves that end open.
		first, _ := trace.ParseMoment(from)
		last, _ := trace.ParseMoment(to)
		if got.Keep(first, last) == nil {
			checkRows(t, got)
		}
	})
}
