package allocator

import "errors"

// errorCodes names each kind of error on the wire. The names are permanent. An
// error of two kinds gets the earlier, so those that wrap others come first.
var errorCodes = []struct {
	code string
	kind error
}{
	{"snapshot", ErrSnapshot},
	{"in hook", ErrInHook},
	{"stale", ErrStale},
	{"exists", ErrExists},
	{"not found", ErrNotFound},
	{"insufficient", ErrInsufficient},
	{"limit", ErrLimit},
	{"invalid", ErrInvalid},
}

const unknownCode = "unknown"

// ErrorCode returns a permanent name for the kind of an error, to send with its
// message: "invalid", "limit", "insufficient", "not found", "exists", "stale",
// "in hook" or "snapshot". An error that wraps one from [CodeError] has that
// code, any other has "unknown", and nil has "".
func ErrorCode(err error) string {
	if err == nil {
		return ""
	}
	if coded, ok := errors.AsType[*codedError](err); ok {
		return coded.code
	}
	for _, each := range errorCodes {
		if errors.Is(err, each.kind) {
			return each.code
		}
	}
	return unknownCode
}

// CodeError rebuilds an error from its [ErrorCode] and its message, so that
// [errors.Is] works on the far side of a wire. It returns nil if both are empty.
//
// It keeps a code that it does not know, and errors with the same code match each
// other, but for "unknown". So a master can declare errors of its own with it.
func CodeError(code, message string) error {
	switch {
	case code == "" && message == "":
		return nil
	case code == "":
		code = unknownCode
	case message == "":
		message = code
	}
	return &codedError{code, message}
}

type codedError struct{ code, message string }

func (e *codedError) Error() string { return e.message }

func (e *codedError) Is(target error) bool {
	if other, ok := target.(*codedError); ok {
		return other.code == e.code && e.code != unknownCode
	}
	for _, each := range errorCodes {
		if each.code == e.code {
			return each.kind == target
		}
	}
	return false
}
