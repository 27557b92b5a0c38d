package node

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestStallIsNoticedWhoeverWakesFirst(t *testing.T) {
	var w stallWatch
	start := time.Now()
	w.note(start)
	assert.False(t, w.take(start.Add(tickSpacing)))
	assert.True(t, w.take(start.Add(time.Minute)))
	w.note(start.Add(2 * time.Minute))
	assert.True(t, w.take(start.Add(2*time.Minute)))
	assert.False(t, w.take(start.Add(2*time.Minute)), "one stall is told once")
}
