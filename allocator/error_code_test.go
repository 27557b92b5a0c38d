package allocator_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
)

func TestErrorKeepsItsKindAndMessageAcrossTheWire(t *testing.T) {
	kinds := map[string]error{
		"invalid": allocator.ErrInvalid, "limit": allocator.ErrLimit, "insufficient": allocator.ErrInsufficient,
		"not found": allocator.ErrNotFound, "exists": allocator.ErrExists, "stale": allocator.ErrStale,
		"in hook": allocator.ErrInHook, "snapshot": allocator.ErrSnapshot,
	}
	for code, kind := range kinds {
		sent := fmt.Errorf("task %q: %w", "t", kind)
		assert.Equal(t, code, allocator.ErrorCode(sent))

		back := allocator.CodeError(code, sent.Error())
		assert.EqualError(t, back, sent.Error())
		assert.Equal(t, code, allocator.ErrorCode(back))
		for otherCode, other := range kinds {
			assert.Equal(t, otherCode == code, errors.Is(back, other), "%s as %s", code, otherCode)
		}
	}
}

func TestDamagedSnapshotIsNotBlamedOnAnArgument(t *testing.T) {
	assert.Equal(t, "snapshot", allocator.ErrorCode(fmt.Errorf("%w: %w", allocator.ErrSnapshot, allocator.ErrInvalid)))
}

func TestOnlySuccessCrossesTheWireAsNil(t *testing.T) {
	assert.Empty(t, allocator.ErrorCode(nil))
	assert.NoError(t, allocator.CodeError("", ""))
	assert.Equal(t, "unknown", allocator.ErrorCode(io.EOF))
	assert.Equal(t, "unknown", allocator.ErrorCode(allocator.CodeError("", "disk full")))
	assert.EqualError(t, allocator.CodeError("stale", ""), "stale")
}

func TestCodeThatIsNotKnownIsKept(t *testing.T) {
	errBanned := allocator.CodeError("banned", "the user is banned")
	code := allocator.ErrorCode(fmt.Errorf("login: %w", errBanned))

	assert.Equal(t, "banned", code)
	assert.ErrorIs(t, allocator.CodeError(code, "other words"), errBanned)
	assert.NotErrorIs(t, errBanned, allocator.ErrInvalid)
	assert.NotErrorIs(t, allocator.CodeError("unknown", "one"), allocator.CodeError("unknown", "another"))
}
