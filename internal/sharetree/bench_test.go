package sharetree

import (
	"fmt"
	"testing"

	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

// BenchmarkGrant serves the first client, again and again.
func BenchmarkGrant(b *testing.B) {
	wide := func(i int) string { return fmt.Sprint("r", i%200) }
	deep := func(i int) string { return fmt.Sprintf("o%d/t%d/j%d", i/100, i/10%10, i%10) }
	flat := func(i int) string { return fmt.Sprint("r", i) }
	b.Run("wide", func(b *testing.B) { grantInTurn(b, 6000, wide, 1) })
	b.Run("tree", func(b *testing.B) { grantInTurn(b, 1000, deep, 1) })
	b.Run("unlike", func(b *testing.B) { grantInTurn(b, 1000, flat, 50) })
}

func grantInTurn(b *testing.B, clients int, role func(int) string, sizes int) {
	tree := New[int](DRF, 0, func(resources.Role) float64 { return 1 })
	tree.SetTotal(vec.V{1 << 40, 1 << 50, 1 << 50})
	var nodes []*Node[int]
	for i := range clients {
		nodes = append(nodes, tree.Add(resources.Role(role(i)), fmt.Sprint("f", i), i))
		tree.Enter(nodes[i], 0, 0)
	}
	for b.Loop() {
		tree.Ascend(0, func(i int) bool {
			tree.Hold(nodes[i], vec.V{int64(1 + i%sizes), 4096, 4096}, 1)
			tree.Grant(nodes[i])
			return false
		})
	}
}
