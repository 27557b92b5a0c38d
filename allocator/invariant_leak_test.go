package allocator

import (
	"reflect"
	"slices"
	"strings"
)

// keptOnPurpose names the fields that may have content in an empty allocator.
// Each is bounded, whatever has come and gone.
var keptOnPurpose = []string{
	"settings", "hooks", "scratch", "Names", "books", "excluded", "origin", "expiry",
	"spare", "events", "watching", "freelist", "sizes", "dirty", "scouts",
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
			must(path == "a" || !strings.HasPrefix(v.Type().Elem().String(), "allocator."), "leak: %s keeps a %v", path, v.Type())
			walkForLeaks(v.Elem(), path, seen)
		}
	case reflect.Struct:
		for field, inner := range v.Fields() {
			if !slices.Contains(keptOnPurpose, field.Name) {
				walkForLeaks(inner, path+"."+field.Name, seen)
			}
		}
	case reflect.Map:
		must(v.Len() == 0 || path == "a.directory", "leak: %s has %d entries", path, v.Len())
		for _, inner := range v.Seq2() { // the directory keeps the names that it was asked about
			walkForLeaks(inner, path+"[]", seen)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			walkForLeaks(v.Index(i), path+"[]", seen)
		}
	}
}
