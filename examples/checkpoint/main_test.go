package main

import (
	"log"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEvictedWorkersResumeElsewhereAndLoseNothing(t *testing.T) {
	dir, out := t.TempDir(), new(strings.Builder)
	synctest.Test(t, func(*testing.T) { run(dir, log.New(out, "", 0)) })
	assert.Contains(t, out.String(), "prod starts")

	var moved int
	for _, name := range workers {
		var result chain
		require.NoError(t, result.load(filepath.Join(dir, string(name))))
		assert.Equal(t, undisturbed(string(name)), result)

		const agent, step = 1, 2
		lines := regexp.MustCompile(string(name)+` (?:starts|saves) on (\w+) at step (\d+)`).FindAllStringSubmatch(out.String(), -1)
		if len(lines) == 4 {
			saved, resumed := lines[1], lines[2]
			assert.NotEqual(t, saved[agent], resumed[agent])
			assert.Equal(t, saved[step], resumed[step])
			assert.NotEqual(t, "0", resumed[step])
			moved++
		}
	}
	assert.Equal(t, 2, moved, out)
}
