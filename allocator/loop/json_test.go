package loop_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
)

func TestLagIsReadInBothFormsAndWrittenAsText(t *testing.T) {
	for _, lag := range []string{`"30s"`, `30000000000`} {
		var config loop.Config
		require.NoError(t, json.Unmarshal([]byte(`{"Queue":2,"Lag":`+lag+`}`), &config))
		assert.Equal(t, loop.Config{Queue: 2, Lag: 30 * time.Second}, config)

		text, err := json.Marshal(config)
		require.NoError(t, err)
		assert.JSONEq(t, `{"Queue":2,"Lag":"30s"}`, string(text))
	}
}

func TestTheLoopsErrorsCrossTheWire(t *testing.T) {
	for code, err := range map[string]error{"stopped": loop.ErrStopped, "slow": loop.ErrSlow, "replaced": loop.ErrReplaced} {
		assert.Equal(t, code, allocator.ErrorCode(err))
		assert.ErrorIs(t, allocator.CodeError(code, "far away"), err)
	}
	assert.NotErrorIs(t, loop.ErrSlow, loop.ErrStopped)
}
