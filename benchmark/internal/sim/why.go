package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/roles"
)

// An explainer says why jobs did not finish, once the run is over. An answer
// costs the allocator a pass over all agents, so jobs that are alike share one.
type explainer struct {
	*simulation
	known map[plight]string
}

// A plight is all about a job that decides whether its next task can start.
type plight struct {
	role               roles.Path
	first, last        *scenario.Shape
	together, priority int
	estimate           time.Duration
}

func (e explainer) why(j *job) (string, error) {
	switch {
	case j.finished == j.Tasks:
		return "", nil
	case j.cancelled():
		return fmt.Sprintf("It was cancelled at %s s.", inSeconds(j.fate.Cancel)), nil
	case j.abandoned > 0:
		return fmt.Sprintf("It failed more often than its limit of retries, which is %d.", j.Retry.Max), nil
	case !j.submitted:
		return "The run ended before it was submitted.", nil
	case j.waiting() == 0 || j.growing != nil:
		return "", nil
	}
	key := plight{j.Path, j.Shape(0), j.Shape(j.Tasks - 1), j.together(), j.Priority, j.Estimate}
	if _, ok := e.known[key]; !ok {
		explanation, err := e.frameworks.explain(j)
		if err != nil {
			return "", err
		}
		e.known[key] = e.retell(explanation)
	}
	return e.known[key], nil
}

// retell speaks of the job, since the user never named a request or a framework.
func (e explainer) retell(explanation allocator.Explanation) string {
	var sentences []string
	if e.now == e.settings.Until {
		sentences = append(sentences, fmt.Sprintf("It was waiting when the run was stopped at %s s.", inSeconds(e.now)))
	}
	for _, reason := range explanation.Reasons {
		if reason.Kind == allocator.ReasonReclaimOff { // the policy says as much
			continue
		}
		subject := fmt.Sprintf("Request %q of framework %q", reason.Subject.Request, reason.Subject.Framework)
		// The parts of a gang may each give the same reason.
		if sentence := strings.Replace(reason.Message, subject, "It", 1); !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
	}
	return strings.Join(sentences, " ")
}
