package mesosapi

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
)

// unmarshalLeniently reads JSON as Mesos does. A number or a boolean may be written
// as a string, and an enum value of a later release counts as not set.
func unmarshalLeniently[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into)
	if err == nil || !json.Valid(data) {
		return err
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return err
	}
	if data, err = json.Marshal(conform(tree, reflect.TypeFor[T]())); err != nil {
		return err
	}
	*into = *new(T)
	return json.Unmarshal(data, into)
}

// conform rewrites a JSON value to suit the Go type that it will be read into.
func conform(value any, to reflect.Type) any {
	for to.Kind() == reflect.Pointer {
		to = to.Elem()
	}
	switch v := value.(type) {
	case string:
		return conformString(v, to)
	case []any:
		for i := 0; i < len(v) && to.Kind() == reflect.Slice; i++ {
			v[i] = conform(v[i], to.Elem())
		}
	case map[string]any:
		for name, member := range v {
			if memberType, known := memberOf(to, name); known {
				v[name] = conform(member, memberType)
			}
		}
	}
	return value
}

func memberOf(t reflect.Type, name string) (reflect.Type, bool) {
	switch t.Kind() {
	case reflect.Map:
		return t.Elem(), true
	case reflect.Struct:
		for field := range t.Fields() {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name {
				return field.Type, true
			}
		}
	}
	return nil, false
}

func conformString(text string, to reflect.Type) any {
	zero := reflect.New(to)
	if enum, ok := zero.Interface().(json.Unmarshaler); ok && to.Kind() == reflect.Int32 {
		if enum.UnmarshalJSON([]byte(strconv.Quote(text))) != nil {
			return nil
		}
		return text
	}
	v := zero.Elem()
	plain := v.CanInt() || v.CanUint() || v.CanFloat() || v.Kind() == reflect.Bool
	if plain && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return text
}
