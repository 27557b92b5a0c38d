//go:build !unix

package benchmark

import "time"

var started = time.Now()

// cpuTime falls back on the wall clock, where no fine clock of CPU time is at hand.
func cpuTime() time.Duration { return time.Since(started) }
