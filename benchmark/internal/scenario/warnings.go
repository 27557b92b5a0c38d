package scenario

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// maxWarnings, of each kind, keeps a messy trace from filling the screen.
const maxWarnings = 5

// Warnings lists what is valid, but probably not meant.
func (s *Scenario) Warnings() (warnings []string) {
	if s.Trace != nil && s.Trace.Bad > 0 {
		warnings = append(warnings, fmt.Sprintf("bad rows skipped: %d; the first is at %v", s.Trace.Bad, s.Trace.FirstBad))
	}
	for _, some := range [][]string{s.absentResources(), s.twinRoles()} {
		warnings = append(warnings, some[:min(len(some), maxWarnings)]...)
	}
	return warnings
}

// absentResources finds misspelt names. Jobs that ask for one never start, a quota on one
// does nothing, and agents that have one set no bound on a trace.
func (s *Scenario) absentResources() (warnings []string) {
	const byJobs = "jobs ask for"
	wanted := map[string]string{}
	for _, role := range s.Roles {
		for _, quota := range []iter.Seq2[string, resources.Amount]{role.Guarantee.All(), role.Limit.All()} {
			for name := range quota {
				wanted[name] = "a quota names"
			}
		}
	}
	for i := range s.Jobs {
		for name := range s.Jobs[i].Parts[0].Shape.Scalars.All() {
			wanted[name] = byJobs
		}
	}
	had := strings.Join(slices.Sorted(maps.Keys(names(s.Capacity))), ", ")
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if s.Capacity.Get(name) == 0 {
			warnings = append(warnings, fmt.Sprintf("%s %.64q, which no agent has: they have %.200s", wanted[name], name, had))
		}
	}
	if s.Trace == nil {
		return warnings
	}
	for _, name := range s.Trace.Resources {
		if wanted[name] != byJobs {
			warnings = append(warnings, fmt.Sprintf("no job of the trace asks for %.64q: check its name, such as cpus, mem or gpus, and its column", name))
		}
	}
	return warnings
}

// twinRoles finds a role that is spelt in two ways. Its jobs are split, and its quota covers only some.
func (s *Scenario) twinRoles() (warnings []string) {
	paths := map[roles.Path]bool{}
	add := func(path roles.Path) {
		for ; path != "" && !paths[path]; path = path.Parent() {
			paths[path] = true
		}
	}
	for _, role := range s.Roles {
		add(role.Path)
	}
	for i := range s.Jobs {
		add(s.Jobs[i].Path)
	}
	spelt := map[string]roles.Path{}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		folded := strings.ToLower(string(path))
		if other, ok := spelt[folded]; ok {
			warnings = append(warnings, fmt.Sprintf("%.64q and %.64q are separate roles, which differ only in letter case", other, path))
		}
		spelt[folded] = path
	}
	return warnings
}
