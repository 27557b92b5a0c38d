package stream

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/examples/master/internal/state"
)

func TestSlowSubscriberIsCutOff(t *testing.T) {
	var streams Set
	slowCtx, slow := streams.Open(t.Context(), "slow")
	quickCtx, quick := streams.Open(t.Context(), "quick")

	burst := make([]state.Event, maxBacklog/2)
	for range 5 {
		streams.Deliver(state.Outbox{"slow": burst, "quick": burst, "elsewhere": burst})
		assert.Len(t, quick.Take(), len(burst))
	}
	assert.Equal(t, ErrTooSlow, context.Cause(slowCtx))
	assert.NoError(t, quickCtx.Err())
	assert.Len(t, slow.Take(), maxBacklog)
}
