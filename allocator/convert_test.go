package allocator

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator/internal/cluster"
)

func exportedFields[T any]() (names []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		if field.IsExported() {
			names = append(names, field.Name)
		}
	}
	return names
}

func TestTwinTypesHaveTheSameFields(t *testing.T) {
	assert.ElementsMatch(t, exportedFields[Framework](), exportedFields[cluster.FrameworkSpec]())
	assert.ElementsMatch(t, exportedFields[Request](), exportedFields[cluster.RequestSpec]())
	assert.ElementsMatch(t, exportedFields[Retry](), exportedFields[cluster.Retry]())
	assert.ElementsMatch(t, exportedFields[Window](), exportedFields[cluster.Window]())
}
