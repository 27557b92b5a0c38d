package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/benchmark/internal/scenario"
)

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		keys string
		want []string
	}{
		"the pause doubles, and checkpoints are kept": {`"fail_after": [25, 5], "checkpoint_every": 20, "retry": {"backoff": 10}`,
			[]string{"j 0-25 failed, kept 20", "j 35-40 failed, kept 0", "j 60-140 finished, kept 80"}},
		"finishing comes first": {`"fail_after": [100]`, []string{"j 0-100 finished, kept 100"}},
		"a gang fails as one": {`"fail_after": [25], "tasks": 2, "gang": true`,
			[]string{"j 0-25 failed, kept 0", "j 0-25 failed, kept 0", "j 30-130 finished, kept 100", "j 30-130 finished, kept 100"}},
		"retries run out": {`"fail_after": [10, 10, 10], "retry": {"max": 1}`, []string{"j 0-10 failed, kept 0", "j 15-25 failed, kept 0"}},
		"for a gang too": {`"fail_after": [10, 10], "retry": {"max": 1}, "tasks": 2, "gang": true`,
			[]string{"j 0-10 failed, kept 0", "j 0-10 failed, kept 0", "j 15-25 failed, kept 0", "j 15-25 failed, kept 0"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := play(t, `{"agents": [{"id": "n", "resources": "cpus:2"}], "jobs": [{"id": "j", "role": "a", "resources": "cpus:1", "duration": 100, `+c.keys+`}]}`)
			assert.Equal(t, c.want, story(r))
			if r.Fates[0].Finish == scenario.Never {
				assert.Equal(t, "It failed more often than its limit of retries, which is 1.", r.Fates[0].Why)
			}
		})
	}
}

func TestHalfLifeSharesOutJobsThatTakeTheWholeCluster(t *testing.T) {
	shortJobs := func(settings string) (finished int) {
		r := play(t, `{"agents": [{"id": "n", "resources": "cpus:1"}], "settings": {"policy": "lend", "max_holds": 0, "until": 22000`+settings+`}, "jobs": [
			{"id": "long", "role": "a", "resources": "cpus:1", "duration": 1000, "tasks": 100},
			{"id": "short", "role": "b", "resources": "cpus:1", "duration": 100, "tasks": 1000}]}`)
		for _, a := range r.Attempts {
			if a.Job == 1 {
				finished++
			}
		}
		return finished
	}
	assert.InDelta(t, 20, shortJobs(``), 2)
	assert.InDelta(t, 110, shortJobs(`, "half_life": 10000`), 15)
	assert.InDelta(t, 20, shortJobs(`, "half_life": 0`), 2)
}
