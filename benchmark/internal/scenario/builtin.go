package scenario

import (
	"fmt"
	"math/rand/v2"
)

// Builtin generates two weeks of training jobs on 96 GPUs. Three teams are each
// guaranteed a third, and each is busy on different days, when it wants much
// more. Four jobs in five can save on notice, in 30 s, and take 30 s to resume.
func (o Options) Builtin() (*Scenario, error) {
	const (
		minute, hour, day = 60, 60 * 60, 24 * 60 * 60
		days              = 14
		quietJobs         = 24 // a day
		busyJobs          = 200
	)
	spec := fileSpec{
		Agents:   []agentSpec{{ID: "gpu", Count: new(12.0), Resources: "gpus:8"}},
		Settings: settingsSpec{Grace: new(60.0), FairShare: new(false)},
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(values ...int) int { return values[random.IntN(len(values))] }
	teams := []string{"language", "speech", "vision"}
	for t, team := range teams {
		spec.Roles = append(spec.Roles, roleSpec{Role: team, Guarantee: "gpus:32"})
		for d := range days {
			jobs, from, window := quietJobs, d*day, day
			if d%len(teams) == t {
				jobs, from, window = busyJobs, d*day+8*hour, 10*hour
			}
			for range jobs {
				length := pick(10*minute, 30*minute, hour, 2*hour, 4*hour, 6*hour)
				job := jobSpec{
					ID: fmt.Sprintf("%s-%d", team, len(spec.Jobs)+1), Role: team,
					Submit:    new(float64(from + random.IntN(window))),
					Duration:  new(float64(length/2 + random.IntN(length))),
					Resources: fmt.Sprintf("gpus:%d", pick(1, 1, 2, 2, 4, 4, 8)),
				}
				if random.IntN(5) > 0 {
					job.SaveSeconds, job.RestoreSeconds = new(30.0), new(30.0)
				}
				spec.Jobs = append(spec.Jobs, job)
			}
		}
	}
	return o.build(spec, "built-in workload")
}
