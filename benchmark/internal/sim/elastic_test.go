package sim_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestElasticJobs(t *testing.T) {
	for name, c := range map[string]struct {
		owner          int
		keys, settings string
		want           []string
	}{
		"it shrinks at no cost, and grows back": {1, ``, ``, []string{"owner 100-160 finished, kept 60",
			"train 0-100 shrunk, kept 100", "train 0-320 finished, kept 320", "train 0-320 finished, kept 320", "train 160-320 finished, kept 160"}},
		"as it does when killed": {1, ``, `"policy": "kill"`, []string{"owner 100-160 finished, kept 60",
			"train 0-100 shrunk, kept 100", "train 0-320 finished, kept 320", "train 0-320 finished, kept 320", "train 160-320 finished, kept 160"}},
		"below its minimum it loses all since a checkpoint": {3, `, "checkpoint_every": 70`, `"policy": "kill"`, slices.Concat(
			[]string{"owner 100-160 finished, kept 60"},
			slices.Repeat([]string{"train 0-100 killed, kept 70"}, 3), slices.Repeat([]string{"train 160-390 finished, kept 230"}, 3))},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, story(play(t, fmt.Sprintf(`{"agents": [{"id": "n", "resources": "gpus:3"}], "roles": [{"role": "a", "guarantee": "gpus:3"}], "jobs": [
				{"id": "train", "role": "b", "resources": "gpus:1", "tasks": 3, "min": 2, "duration": 300%s},
				{"id": "owner", "role": "a", "resources": "gpus:%d", "duration": 60, "submit": 100}], "settings": {%s}}`, c.keys, c.owner, c.settings))))
		})
	}
}

func TestAnElasticJobWorksInProportionToItsTasks(t *testing.T) {
	r := play(t, `{"agents": [{"id": "n", "resources": "gpus:1"}], "jobs": [{"id": "j", "role": "a", "resources": "gpus:1", "tasks": 4, "min": 1, "duration": 10}]}`)
	assert.Equal(t, []string{"j 0-40 finished, kept 40"}, story(r))
	assert.Empty(t, r.Fates[0].Why)
}

func TestTheWorkOfATaskThatLeftIsLostWithTheRest(t *testing.T) {
	r := play(t, `{"agents": [{"id": "n", "count": 2, "resources": "gpus:1"}], "events": [{"at": 10, "agent": "n-2", "remove": true}],
		"jobs": [{"id": "j", "role": "a", "resources": "gpus:1", "tasks": 2, "min": 1, "duration": 50, "fail_after": [20]}]}`)
	assert.Equal(t, []string{"j 0-10 lost, kept 0", "j 0-20 failed, kept 0", "j 25-125 finished, kept 100"}, story(r))
}
