package resources_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/resources"
)

func TestAVolumeIsTheSameHoweverItIsMounted(t *testing.T) {
	agent := parse("cpus:4;disk(db)<volume=v at=data>:50")
	for _, text := range []string{
		"disk(db)<volume=v at=input>:50", "disk(db)<volume=v at=data readonly>:50", "disk(db)<volume=v>:50",
	} {
		mounted := parse(text)
		assert.True(t, agent.Contains(mounted), text)
		assert.Equal(t, "cpus:4", agent.Without(mounted).String())
		assert.Equal(t, "disk(db)<volume=v at=data>:50", agent.Intersect(mounted).String())
		assert.False(t, agent.Intersect(mounted).Equal(mounted), "equal bundles print the same")

		taken, rest, err := agent.Take(mounted)
		require.NoError(t, err)
		assert.Equal(t, text, taken.String())
		assert.Equal(t, "cpus:4", rest.String())

		_, err = agent.Add(mounted)
		assert.ErrorContains(t, err, "appears twice")
	}
	for _, other := range []string{
		"disk(db)<volume=w at=data>:50", "disk(web)<volume=v at=data>:50", "disk(db)<volume=v at=data>:40",
		"disk(db)<volume=v at=data shared>:50",
	} {
		assert.False(t, agent.Contains(parse(other)), other)
	}
}

func TestASharedVolumeKeepsItsMountInTheRest(t *testing.T) {
	const written, read = "disk(db)<volume=v at=data shared>:50", "disk(db)<volume=v at=input readonly shared>:50"
	taken, rest, err := parse(written).Take(parse(read))
	require.NoError(t, err)
	assert.Equal(t, read, taken.String())
	assert.Equal(t, written, rest.String())

	both, err := rest.Add(taken)
	require.NoError(t, err)
	assert.Equal(t, written, both.String())

	_, err = resources.Parse(written + ";" + read)
	assert.ErrorContains(t, err, "appears twice")
}
