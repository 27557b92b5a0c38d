package allocator

import "github.com/tender/tender/allocator/internal/cluster"

// takenByLife returns how much of a request's count its failures account for.
func takenByLife(r *cluster.Request) int {
	if r.Failures == nil {
		return 0
	}
	return r.Failures.Spent + r.Pausing()
}
