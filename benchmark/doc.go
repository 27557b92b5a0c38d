// Package benchmark measures the allocator through its public API. It has no
// code to import:
//
//	go test -run '^$' -bench . ./benchmark
//
// Each benchmark checks its own result outside the timer, and reports its
// allocations. To compare machines, divide a time by that of
// BenchmarkCalibration in the same run.
//
// The simulator is in tendersim, and the comparison with other schedulers is
// in the module peers.
package benchmark
