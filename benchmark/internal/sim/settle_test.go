package sim

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/resources"
)

// evicting frameworks have each task killed as soon as it starts.
type evicting struct{ sized }

func (e evicting) answer(offers []*allocator.Offer) error {
	if err := e.sized.answer(offers); err != nil {
		return err
	}
	for id := range e.runs {
		return e.kill(id)
	}
	return nil
}

func TestACircleOfEvictionsEndsTheRun(t *testing.T) {
	const text = `{"agents": [{"id": "n", "resources": "cpus:1"}], "jobs": [{"id": "j", "role": "a", "resources": "cpus:1", "duration": 9}]}`
	sc, err := scenario.Options{}.Read(strings.NewReader(text), "circle.json")
	require.NoError(t, err)
	s := &simulation{scenario: sc, settings: sc.Settings, runs: map[allocator.TaskID]*run{}, removed: map[resources.AgentID]bool{}}
	require.NoError(t, s.setUp())
	s.frameworks = evicting{sized{s}}
	assert.ErrorContains(t, s.step(), `keeps starting and evicting job "j"`)
}
