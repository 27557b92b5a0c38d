package allocator

import (
	"cmp"
	"fmt"

	"github.com/tender/tender/allocator/placement"
)

// These bound what every search for an agent, or every task, pays for. They hold
// for new work only: what a snapshot or an agent's report has is taken as it is.
const (
	maxTolerations = 128
	maxLabels      = 128
	maxRules       = 32
)

func (spec *Framework) checkSize() error {
	if err := checkTolerationCount(spec.Tolerations); err != nil {
		return fmt.Errorf("framework %q: %w", spec.ID, err)
	}
	return nil
}

func (spec *Request) checkSize() error {
	return cmp.Or(
		checkTolerationCount(spec.Tolerations),
		checkCount("labels", spec.Labels.Len(), maxLabels),
		checkCount("rules on neighbors", len(spec.Neighbors), maxRules),
		checkCount("preferences", len(spec.Prefer), maxRules),
	)
}

func (spec *Task) checkSize() error {
	return cmp.Or(checkTolerationCount(spec.Tolerations), checkCount("labels", spec.Labels.Len(), maxLabels))
}

func checkTolerationCount(tolerations []placement.Toleration) error {
	return checkCount("tolerations", len(tolerations), maxTolerations)
}

func checkCount(what string, n, most int) error {
	if n > most {
		return fmt.Errorf("%w: %d %s, more than %d", ErrLimit, n, what, most)
	}
	return nil
}
