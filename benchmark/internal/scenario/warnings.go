package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tender/tender/roles"
)

// maxWarnings keeps a messy trace from filling the screen.
const maxWarnings = 5

// Warnings lists what is valid, but probably not meant: a role that is spelt in
// two ways has its jobs split, and its quota covers only some.
func (s *Scenario) Warnings() (warnings []string) {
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
		if other, ok := spelt[folded]; ok && len(warnings) < maxWarnings {
			warnings = append(warnings, fmt.Sprintf("%.64q and %.64q are separate roles, which differ only in letter case", other, path))
		}
		spelt[folded] = path
	}
	return warnings
}
