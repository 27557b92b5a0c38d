package report_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/benchmark/internal/scenario"
)

var long = flag.Bool("traces", false, "also run the KTH and Philly traces, which take some seconds each")

func longTrace(t *testing.T, name string) *scenario.Scenario {
	if !*long {
		t.Skip("run with -traces")
	}
	return publicTrace(t, name)
}

func publicTrace(t *testing.T, name string) *scenario.Scenario {
	path := filepath.Join("../../../../shared/data/traces", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("the public traces are not part of the repository, and ../shared/data is absent")
	}
	t.Parallel()
	sc, err := scenario.Options{}.Open(path)
	require.NoError(t, err)
	return sc
}

func TestAlibabaFinishesOnWholeOffers(t *testing.T) {
	s := summarize(publicTrace(t, "alibaba.json"), scenario.Reserve)[0]
	assert.Equal(t, []int{7255, 897}, []int{s.FinishedJobs, s.SkippedRows})
}

func TestKTHWaitsNoLongerThanWithEASYBackfilling(t *testing.T) {
	s := summarize(longTrace(t, "kth-sp2.swf.gz"), scenario.Lend)[0]
	assert.Equal(t, []int{28481, 8}, []int{s.FinishedJobs, s.SkippedRows})
	assert.InDelta(t, 2_024_618_666, s.Useful["cpus"], 0.5)
	assert.LessOrEqual(t, s.Wait.Mean, 6897.0)
	assert.LessOrEqual(t, s.Wait.Longest, 800_000.0)
}

func TestPhillyNeedsNoTradeOff(t *testing.T) {
	summaries := summarize(longTrace(t, "philly.json"), scenario.Reserve, scenario.Kill, scenario.Preserve)
	reserve, kill, preserve := summaries[0], summaries[1], summaries[2]
	assert.InDelta(t, 3_521_082_502, preserve.Useful["gpus"], 0.5)
	assert.LessOrEqual(t, 20*preserve.Wasted["gpus"], kill.Wasted["gpus"])
	assert.Less(t, preserve.WaitWithinGuarantee.P99, 120.0)
	assert.LessOrEqual(t, 10*preserve.Wait.Mean, reserve.Wait.Mean)
}
