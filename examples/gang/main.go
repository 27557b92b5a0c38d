// Gang runs two training jobs on a cluster that has room for one at a time.
//
// Each job is a coordinator and six workers, which are useless apart. With the
// gang hint the allocator offers all seven at once. A master may ignore hints, so
// the same framework is run again without them: it is slower, and still right.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

func main() {
	fmt.Println("With hints:")
	simulate(allocator.Config{})
	fmt.Println("Without hints:")
	simulate(allocator.Config{IgnoreHints: true})
}

// simulate is the master. It steps its clock a second at a time until both jobs
// are done, and returns when each ended.
func simulate(config allocator.Config) (time.Time, time.Time) {
	a, err := allocator.New(config)
	check(err)
	for _, id := range []resources.AgentID{"a1", "a2", "a3", "a4"} {
		check(a.AddAgent(allocator.Agent{ID: id, Resources: resources.MustParse("cpus:16;gpus:2")}))
	}
	speech := &job{allocator: a, id: "speech", patience: 10 * time.Second}
	vision := &job{allocator: a, id: "vision", patience: 20 * time.Second}
	jobs := map[allocator.FrameworkID]*job{speech.id: speech, vision.id: vision}
	speech.submit()
	vision.submit()

	for now := start; !speech.done || !vision.done; now = now.Add(time.Second) {
		speech.tick(now)
		vision.tick(now)
		check(a.Allocate(now))
		for event := range a.Events() {
			jobs[event.Recipient()].handle(now, event)
		}
	}
	return speech.ends, vision.ends
}

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
