package allocator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/internal/vec"
	"github.com/tender/tender/resources"
)

func (a *Allocator) checkRequests(f *cluster.Framework, specs []Request) ([]declaration, error) {
	checked := make([]declaration, len(specs))
	var shapes []resources.Resources
	seen := make(map[RequestID]bool, len(specs))
	for i := range specs {
		spec := &specs[i]
		if err := checkID("request", spec.ID); err != nil {
			return nil, err
		}
		if seen[spec.ID] {
			return nil, fmt.Errorf("%w: request %q is listed twice", ErrInvalid, spec.ID)
		}
		next, err := a.checkRequest(f, spec)
		if err != nil {
			return nil, fmt.Errorf("request %q: %w", spec.ID, err)
		}
		checked[i], seen[spec.ID] = next, true
		if i == 0 || !spec.Resources.Equal(specs[i-1].Resources) {
			shapes = append(shapes, spec.Resources)
		}
	}
	if err := a.state.AdmitResources(shapes...); err != nil {
		return nil, err
	}
	return checked, a.checkGangs(f, checked)
}

func (a *Allocator) checkRequest(f *cluster.Framework, spec *Request) (declaration, error) {
	role := spec.Role
	if role == "" {
		if n := len(f.Spec.Roles); n != 1 {
			return declaration{}, fmt.Errorf("%w: it needs a Role, since the framework subscribes to %d roles", ErrInvalid, n)
		}
		role = f.Spec.Roles[0]
	}
	c, err := subscription(f, role)
	if err = cmp.Or(err, spec.checkSize(), spec.validate(role)); err != nil {
		return declaration{}, err
	}
	known, err := spec.Hints.parse()
	if a.state.Settings.IgnoreHints {
		known = cluster.Hints{}
	}
	if known.Gang == "" && spec.Min > 0 {
		known.Gang = cluster.OwnGang(cluster.RequestID(spec.ID))
	}
	return declaration{spec, c, known, slices.Concat(spec.Tolerations, f.Spec.Tolerations)}, err
}

func (spec *Request) validate(role resources.Role) error {
	switch {
	case spec.Count < 0:
		return fmt.Errorf("%w: Count is negative", ErrInvalid)
	case spec.Count > maxCount:
		return fmt.Errorf("%w: Count is above %d", ErrLimit, maxCount)
	case spec.Min < 0:
		return fmt.Errorf("%w: Min is negative", ErrInvalid)
	case spec.Min > spec.Count && spec.Count > 0:
		return fmt.Errorf("%w: Min is %d, above the Count of %d", ErrInvalid, spec.Min, spec.Count)
	case spec.MinAvailable < 0:
		return fmt.Errorf("%w: MinAvailable is negative", ErrInvalid)
	case spec.Retry.Max < 0:
		return fmt.Errorf("%w: Retry.Max is negative", ErrInvalid)
	case spec.Ports < 0:
		return fmt.Errorf("%w: Ports is negative", ErrInvalid)
	case spec.Ports > maxPorts:
		return fmt.Errorf("%w: Ports is above %d", ErrLimit, maxPorts)
	case spec.Resources.IsEmpty() && spec.Ports == 0:
		return fmt.Errorf("%w: it asks for no resources", ErrInvalid)
	}
	for item := range spec.Resources.All() {
		if item.Amount() > vec.MaxTotal {
			return fmt.Errorf("%w: no cluster can have %v", ErrLimit, item)
		}
		if owner := item.Role(); owner != "" && !owner.Contains(role) {
			return fmt.Errorf("%w: role %q cannot use %v", ErrInvalid, role, item)
		}
	}
	for i, n := range spec.Neighbors {
		if err := n.Validate(); err != nil {
			return fmt.Errorf("neighbor %d: %w", i, err)
		}
	}
	return validateTolerations(spec.Tolerations)
}

func (spec Request) clone() Request {
	spec.Neighbors, spec.Tolerations, spec.Hints = slices.Clone(spec.Neighbors), slices.Clone(spec.Tolerations), maps.Clone(spec.Hints)
	spec.Prefer = slices.Clone(spec.Prefer)
	return spec
}

func (h Hints) parse() (known cluster.Hints, err error) {
	if len(h) == 0 {
		return known, nil
	}
	if len(h) > maxHints {
		return known, fmt.Errorf("%w: %d hints, more than %d", ErrLimit, len(h), maxHints)
	}
	for _, key := range cluster.SortedKeys(h) {
		if size := len(key) + len(h[key]); size > maxHintBytes {
			return known, fmt.Errorf("%w: hint %.32q has %d bytes, more than %d", ErrLimit, key, size, maxHintBytes)
		}
		if !utf8.ValidString(key) || !utf8.ValidString(h[key]) {
			return known, fmt.Errorf("%w: hint %q is not UTF-8", ErrInvalid, key)
		}
	}
	if text, given := h[HintDeadline]; given {
		known.Deadline, err = time.Parse(time.RFC3339, text)
		if err != nil {
			return known, fmt.Errorf("%w: the deadline hint %q is not a time such as 2030-01-02T15:04:05Z", ErrInvalid, text)
		}
	}
	if text, given := h[HintDuration]; given {
		known.Duration, err = time.ParseDuration(text)
		if err != nil || known.Duration <= 0 {
			return known, fmt.Errorf("%w: the duration hint %q is not a positive duration such as 90s", ErrInvalid, text)
		}
	}
	known.Gang, known.Deadline = h[HintGang], known.Deadline.UTC()
	return known, nil
}

// checkGangs refuses a gang that would be too large once the requests are set.
func (a *Allocator) checkGangs(f *cluster.Framework, checked []declaration) error {
	sizes := gangSizes{}
	for _, next := range checked {
		if old := f.Requests[cluster.RequestID(next.spec.ID)]; old != nil && old.Hints.Gang != "" {
			sizes.of(old.Client, old.Hints.Gang).Add(old.Shape.Bundle, -old.Spec.Count)
		}
	}
	for _, next := range checked {
		name := next.hints.Gang
		if name == "" {
			continue
		}
		if err := sizes.of(next.client, name).add(a.state.Ledger.Bundle(next.spec.Resources), next.spec.Count); err != nil {
			return fmt.Errorf("request %q: gang %q: %w", next.spec.ID, cluster.GangName(name), err)
		}
	}
	return nil
}

// gangSizes are copies of the sizes of gangs, on which a call is tried.
type gangSizes map[gangName]*gangSize

type gangName struct {
	client *cluster.Client
	name   string
}

type gangSize struct{ cluster.GangSize }

func (sizes gangSizes) of(c *cluster.Client, name string) *gangSize {
	size := sizes[gangName{c, name}]
	if size == nil {
		size = new(gangSize)
		if j := c.Gangs[name]; j != nil {
			size.Tasks, size.Amounts = j.Total.Tasks, slices.Clone(j.Total.Amounts)
		}
		sizes[gangName{c, name}] = size
	}
	return size
}

// add is Add within the limits.
func (s *gangSize) add(each *ledger.Bundle, count int) error {
	if count > maxGangTasks-s.Tasks {
		return fmt.Errorf("%w: it has more than %d tasks", ErrLimit, maxGangTasks)
	}
	if s.Amounts.Overflows(each.Scalars, int64(count)) >= 0 {
		return fmt.Errorf("%w: its resources add up to more than any cluster can have", ErrLimit)
	}
	s.Add(each, count)
	return nil
}
