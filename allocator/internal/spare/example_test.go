package spare_test

import (
	"fmt"

	"github.com/tender/tender/allocator/internal/spare"
)

func Example() {
	var pile spare.Pile[string]
	first := pile.Take()
	*first = "used"
	pile.Put(first)
	second := pile.Take()
	fmt.Printf("%t %q %t\n", second == first, *second, pile.Take() == first)
	// Output: true "" false
}
