package allocatortest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
)

func TestTaskFailsAndItsRetryFinishes(t *testing.T) {
	c, f := oneTask(t, allocatortest.Work{Runs: 10 * time.Second, Fails: true}, allocatortest.Work{Runs: time.Minute})
	c.Run(time.Hour)

	assert.Equal(t, []string{"from 0s to 10s failed", "from 15s to 1m15s finished"}, story(c))
	assert.Len(t, heard[*allocator.Ended](f), 2)
	assert.Equal(t, midnight.Add(time.Hour), c.Now())
}

func TestWhatANoticeDoesToATask(t *testing.T) {
	for name, test := range map[string]struct {
		save allocator.Period
		stay time.Duration
		want []string
	}{
		"one that ignores it is killed, and starts over": {0, time.Minute, []string{"from 0s to 1m15s evicted", "from 2m0s to 12m0s finished"}},
		"one that cannot save does too":                  {allocator.Forever, time.Minute, []string{"from 0s to 1m15s evicted", "from 2m0s to 12m0s finished"}},
		"so does one that saves too slowly":              {allocator.For(time.Minute), time.Minute, []string{"from 0s to 1m15s evicted", "from 2m0s to 12m0s finished"}},
		"one that saves resumes":                         {allocator.For(5 * time.Second), time.Minute, []string{"from 0s to 1m5s evicted", "from 2m0s to 11m0s finished"}},
		"a save may take no time":                        {allocator.For(0), time.Minute, []string{"from 0s to 1m0s evicted", "from 2m0s to 11m0s finished"}},
		"a withdrawal does not stop a save":              {allocator.For(5 * time.Second), time.Second, []string{"from 0s to 1m5s evicted", "from 1m5s to 10m5s finished"}},
		"a withdrawal spares one that ignores it":        {0, time.Second, []string{"from 0s to 10m0s finished"}},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := oneTask(t, allocatortest.Work{Runs: 10 * time.Minute, Save: test.save})
			c.Run(time.Minute)
			c.AddRival(1, "cpus:1", test.stay)
			c.Run(time.Hour)
			assert.Equal(t, test.want, story(c))
			assert.Empty(t, c.Allocator().RoleConfigs())
		})
	}
}

func TestRivalWithNoEndToItsStayRunsOn(t *testing.T) {
	c, _ := oneTask(t, allocatortest.Work{Runs: time.Minute})
	c.Run(0)
	rival := c.AddRival(1, "cpus:1", 0)
	c.Run(time.Hour)
	assert.Equal(t, 1, c.Count(rival, allocatortest.Running))
}

func TestLostAgentCostsTheWorkSinceTheLastSave(t *testing.T) {
	c, f := oneTask(t, allocatortest.Work{Runs: 10 * time.Minute, Save: allocator.For(0)})
	c.Run(time.Minute)
	c.AddRival(1, "cpus:1", time.Minute)
	c.Run(4 * time.Minute)
	c.LoseAgent("a1")
	c.Run(time.Minute)
	require.NoError(t, c.Allocator().AddAgent(allocatortest.Agents(1, "cpus:1")[0]))
	c.Run(time.Hour)

	assert.Equal(t, []string{"from 0s to 1m0s evicted", "from 2m0s to 5m0s lost", "from 6m0s to 15m0s finished"}, story(c))
	assert.Len(t, heard[*allocator.Lost](f), 1)
}

func TestTaskThatIsReleasedStops(t *testing.T) {
	c, _ := oneTask(t, allocatortest.Work{})
	c.After(time.Minute, func(a *allocator.Allocator) error { return a.Release(c.History("f")[0].Task.ID) })
	c.Run(time.Hour)
	assert.Equal(t, []string{"from 0s to 1m0s finished"}, story(c))
}
