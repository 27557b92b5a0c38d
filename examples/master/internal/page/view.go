package page

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// maxRows bounds each table but that of the roles.
const maxRows = 300

// fewRoles is how many fit a screen, and so are all shown.
const fewRoles = 20

// A view is all that the page shows, copied out of the state.
type view struct {
	Now time.Time
	// Resources name the columns of gauges.
	Resources []string
	Cluster   []gauge
	Roles     []roleRow
	// IdleRoles is how many are left out of Roles.
	IdleRoles int
	Queue     table[workRow]
	Running   table[workRow]
	Notices   table[noticeRow]
	Agents    table[agentRow]
}

type table[Row any] struct {
	Rows  []Row
	Total int
}

func (t *table[Row]) add(row Row) {
	if t.Total++; t.Total <= maxRows {
		t.Rows = append(t.Rows, row)
	}
}

// A gauge is what is used of a resource, against a guarantee or a total.
type gauge struct {
	Used, Of resources.Amount
	// Limit is empty if there is none.
	Limit string
}

// Within and Beyond are the lengths of the bar's two parts, in percent.
func (g gauge) Within() int { return g.percent(min(g.Used, g.Of)) }
func (g gauge) Beyond() int { return g.percent(max(g.Used-g.Of, 0)) }

func (g gauge) percent(part resources.Amount) int {
	return int(100 * part.Float64() / max(g.Used, g.Of, 1).Float64())
}

type roleRow struct {
	Path    roles.Path
	Name    string
	Depth   int
	Weight  float64
	Share   string
	Waiting int
	Gauges  []gauge
}

type noticeRow struct {
	Task  allocator.TaskID
	Agent resources.AgentID
	Cause allocator.Cause
	Due   string
}

type agentRow struct {
	ID     resources.AgentID
	Tasks  int
	Marks  []string
	Gauges []gauge
}

func viewOf(s *state.State, now time.Time) (*view, error) {
	a := s.Allocator()
	v := &view{Now: now.UTC()}
	total := a.Stats().Total
	v.Resources = resourcesOf(total, a.RoleConfigs())
	used, err := v.addAgents(a)
	if err != nil {
		return nil, err
	}
	v.Cluster = v.gauges(used, total, resources.Limits{})
	waiting, err := v.addWork(s)
	if err != nil {
		return nil, err
	}
	return v, cmp.Or(v.addRoles(a, waiting), v.addNotices(a))
}

func resourcesOf(total resources.Quantities, configs []roles.Config) []string {
	names := maps.Collect(total.All())
	for _, c := range configs {
		maps.Insert(names, c.Guarantee.All())
	}
	return slices.Sorted(maps.Keys(names))
}

func (v *view) gauges(used, of resources.Quantities, limits resources.Limits) []gauge {
	gauges := make([]gauge, len(v.Resources))
	for i, name := range v.Resources {
		gauges[i] = gauge{Used: used.Get(name), Of: of.Get(name)}
		if limit, set := limits.Get(name); set {
			gauges[i].Limit = limit.String()
		}
	}
	return gauges
}

// addAgents returns what is used on them all.
func (v *view) addAgents(a *allocator.Allocator) (used resources.Quantities, err error) {
	var plain []agentRow
	for _, id := range a.Agents() {
		info, err := a.Agent(id)
		if err != nil {
			return used, err
		}
		row := agentRow{ID: id, Tasks: len(info.Tasks), Marks: v.marksOf(info)}
		row.Gauges = v.gauges(info.Used.Quantities(), info.Agent.Resources.Quantities(), resources.Limits{})
		if used, err = used.Add(info.Used.Quantities()); err != nil {
			return used, err
		}
		if len(row.Marks) > 0 { // Those that need attention come first.
			v.Agents.add(row)
		} else {
			plain = append(plain, row)
		}
	}
	for _, row := range plain {
		v.Agents.add(row)
	}
	return used, nil
}

func (v *view) marksOf(info allocator.AgentInfo) (marks []string) {
	if !info.Active {
		marks = append(marks, "silent")
	}
	if info.Overcommitted {
		marks = append(marks, "overcommitted")
	}
	if !info.DrainBy.IsZero() {
		marks = append(marks, "drain "+v.until(info.DrainBy))
	}
	if info.Maintenance != nil {
		marks = append(marks, "maintenance "+v.until(info.Maintenance.Start))
	}
	for _, taint := range info.Taints {
		marks = append(marks, taint.String())
	}
	return marks
}

func (v *view) addRoles(a *allocator.Allocator, waiting map[roles.Path]int) error {
	paths := a.Roles()
	// In plain order, "a-b" would come between "a" and "a/b".
	slices.SortFunc(paths, func(x, y roles.Path) int {
		return slices.Compare(strings.Split(string(x), "/"), strings.Split(string(y), "/"))
	})
	for _, p := range paths {
		info, err := a.Role(p)
		if err != nil {
			return err
		}
		v.Roles = append(v.Roles, roleRow{
			Path: p, Name: path.Base(string(p)), Depth: strings.Count(string(p), "/"),
			Weight: cmp.Or(info.Config.Weight, 1), Share: fmt.Sprintf("%.0f%%", 100*info.Share), Waiting: waiting[p],
			Gauges: v.gauges(info.Consumed, info.Config.Guarantee, info.Limit),
		})
	}
	return nil
}

// AllRoles counts the idle ones too.
func (v *view) AllRoles() int { return len(v.Roles) + v.IdleRoles }

// hideIdleRoles keeps a large tree from burying the roles that use or want something.
func (v *view) hideIdleRoles() {
	all := len(v.Roles)
	if all <= fewRoles {
		return
	}
	v.Roles = slices.DeleteFunc(v.Roles, func(r roleRow) bool {
		return r.Waiting == 0 && !slices.ContainsFunc(r.Gauges, func(g gauge) bool { return g.Used > 0 })
	})
	v.IdleRoles = all - len(v.Roles)
}

func (v *view) addNotices(a *allocator.Allocator) error {
	for _, id := range a.Frameworks() {
		events, err := a.Outstanding(id)
		if err != nil {
			return err
		}
		for _, event := range events {
			switch e := event.(type) {
			case *allocator.Notice:
				for _, victim := range e.Victims {
					v.Notices.add(noticeRow{victim.Task, victim.Agent, e.Cause, v.until(victim.Deadline)})
				}
			case *allocator.Kill:
				v.Notices.add(noticeRow{e.Task, e.Agent, e.Cause, "being killed"})
			}
		}
	}
	return nil
}

func (v *view) until(t time.Time) string {
	switch left := t.Sub(v.Now).Round(time.Second); {
	case t.IsZero():
		return ""
	case left <= 0:
		return "now"
	default:
		return "in " + left.String()
	}
}

func (v *view) since(t time.Time) string { return max(v.Now.Sub(t), 0).Round(time.Second).String() }
