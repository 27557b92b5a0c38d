package allocator

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/internal/cluster"
)

// keptOnPurpose names the fields that may have content in an empty allocator.
// Each is bounded, whatever has come and gone.
var keptOnPurpose = []string{
	"Settings", "hooks", "Hooks", "scratch", "answer", "Names", "books", "excluded", "Origin", "Expiry",
	"spare", "events", "watching", "freelist", "sizes", "dirty", "scouts",
	"kinds",   // of a packer's history, which halves its counts
	"retired", // it fades away
	"queues",  // of a packer, which outlast shapes since those come back
}

// checkNothingLeaked walks all that an allocator with no agents, frameworks or
// roles can reach, so that it also covers fields that are added later.
func (m *machine) checkNothingLeaked() {
	_, due := m.a.NextDeadline()
	must(!due || m.a.recovering, "an empty allocator has a deadline")
	walkForLeaks(reflect.ValueOf(m.a), "a", map[uintptr]bool{})
}

func walkForLeaks(v reflect.Value, path string, seen map[uintptr]bool) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() && !seen[v.Pointer()] {
			seen[v.Pointer()] = true
			must(!isRecord(v.Type().Elem()), "leak: %s keeps a %v", path, v.Type())
			walkForLeaks(v.Elem(), path, seen)
		}
	case reflect.Struct:
		for field, inner := range v.Fields() {
			if !slices.Contains(keptOnPurpose, field.Name) {
				walkForLeaks(inner, path+"."+field.Name, seen)
			}
		}
	case reflect.Map:
		must(v.Len() == 0, "leak: %s has %d entries", path, v.Len())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			walkForLeaks(v.Index(i), path+"[]", seen)
		}
	}
}

// isRecord reports whether a type is one of the things that come and go.
func isRecord(t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[cluster.State]().PkgPath() && t != reflect.TypeFor[cluster.State]()
}

func TestLeakCheckFindsARecordThatIsLeftOver(t *testing.T) {
	a, err := New(Config{})
	require.NoError(t, err)
	walk := func() { walkForLeaks(reflect.ValueOf(a), "a", map[uintptr]bool{}) }
	require.NotPanics(t, walk)
	a.state.Claims.Unneeded = []*cluster.Task{{}}
	require.Panics(t, walk)
}
