package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
)

func TestWithHintsNoTimeIsLost(t *testing.T) {
	speech, vision := simulate(allocator.Config{})
	assert.Equal(t, start.Add(runTime), speech)
	assert.Equal(t, start.Add(2*runTime), vision)
}

func TestWithoutHintsBothRunWholeInTurn(t *testing.T) {
	for _, packing := range []allocator.Packing{allocator.BestFit, allocator.Spread} {
		speech, vision := simulate(allocator.Config{IgnoreHints: true, Packing: packing})
		assert.GreaterOrEqual(t, speech.Sub(vision).Abs(), runTime)
		assert.WithinRange(t, speech, start.Add(runTime), start.Add(4*runTime))
		assert.WithinRange(t, vision, start.Add(runTime), start.Add(4*runTime))
	}
}
