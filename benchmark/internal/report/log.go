package report

import (
	"encoding/json"
	"io"

	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
	"github.com/tender/tender/resources"
)

type logLine struct {
	Policy    scenario.Policy     `json:"policy,omitempty"`
	Job       string              `json:"job"`
	Task      int                 `json:"task"`
	Role      string              `json:"role"`
	Agent     resources.AgentID   `json:"agent"`
	Resources map[string]float64  `json:"resources"`
	Devices   map[string][]string `json:"devices,omitempty"`
	Submit    float64             `json:"submit"`
	Start     float64             `json:"start"`
	End       float64             `json:"end"`
	Outcome   sim.Outcome         `json:"outcome"`
	Kept      float64             `json:"kept"`
}

// WriteLog writes a JSON line for each attempt. Given several runs, it marks
// each line with its policy.
func WriteLog(w io.Writer, summaries []*Summary) error {
	encoder := json.NewEncoder(w)
	amounts := map[*scenario.Shape]map[string]float64{}
	for _, s := range summaries {
		for _, a := range s.result.Attempts {
			job := &s.result.Scenario.Jobs[a.Job]
			shape := job.Shape(a.Task)
			if amounts[shape] == nil {
				amounts[shape] = scenario.Amounts(shape.Scalars)
			}
			line := logLine{
				Job: job.ID, Task: a.Task, Role: job.Role, Agent: a.Agent, Resources: amounts[shape],
				Submit: seconds(job.Submit), Start: seconds(a.Start), End: seconds(a.End), Outcome: a.Outcome, Kept: seconds(a.Kept),
			}
			if len(a.Devices) > 0 {
				line.Devices = map[string][]string{}
			}
			for _, d := range a.Devices {
				line.Devices[d.Resource] = append(line.Devices[d.Resource], d.ID)
			}
			if len(summaries) > 1 {
				line.Policy = s.Policy
			}
			if err := encoder.Encode(&line); err != nil {
				return err
			}
		}
	}
	return nil
}
