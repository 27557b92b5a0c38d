package allocator

import (
	"fmt"
	"reflect"
	"strings"
	"time"
)

var dawn = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// A transcript is the calls of a history and their events, printed only on failure.
type transcript [][]any

func (tr transcript) String() string {
	var text strings.Builder
	for _, line := range tr {
		fmt.Fprint(&text, line[0])
		for _, value := range line[1:] {
			fmt.Fprint(&text, " ", tersely(value))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// tersely prints a value without its zero fields.
func tersely(value any) string {
	switch x := value.(type) {
	case time.Time:
		return "@" + x.Sub(dawn).String()
	case fmt.Stringer, error, nil:
		return fmt.Sprint(x)
	}
	var parts []string
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return "nil"
		}
		return v.Type().Elem().Name() + tersely(v.Elem().Interface())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, tersely(v.Index(i).Interface()))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for field, inner := range v.Fields() {
			if !field.IsExported() || inner.IsZero() {
				continue
			}
			if text := tersely(inner.Interface()); text != "" {
				parts = append(parts, field.Name+"="+text)
			}
		}
		return "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(value)
}
