package operator

import (
	"net/http"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

type agentList struct {
	Agents []agentView `json:"agents"`
}

type agentView struct {
	ID      resources.AgentID   `json:"id"`
	Total   resources.Resources `json:"total"`
	Free    resources.Resources `json:"free"`
	Offered resources.Resources `json:"offered"`
	Used    resources.Resources `json:"used"`
	Tasks   []allocator.TaskID  `json:"tasks"`

	Devices []allocator.Device `json:"devices,omitempty"`
	// Silent says that a real agent is not reporting, and gets no new tasks.
	Silent      bool              `json:"silent,omitempty"`
	Taints      []placement.Taint `json:"taints,omitempty"`
	DrainBy     time.Time         `json:"drain_by,omitzero"`
	Maintenance *allocator.Window `json:"maintenance,omitempty"`
	// Answers say which frameworks can leave before the maintenance.
	Answers map[allocator.FrameworkID]bool `json:"answers,omitempty"`
}

func listAgents(s *state.State, _ *http.Request) (agentList, error) {
	a := s.Allocator()
	list := agentList{[]agentView{}}
	for _, id := range a.Agents() {
		info, err := a.Agent(id)
		if err != nil {
			return list, err
		}
		list.Agents = append(list.Agents, agentView{
			ID: id, Total: info.Agent.Resources, Free: info.Free, Offered: info.Offered, Used: info.Used,
			Tasks: notNil(info.Tasks), Devices: info.Agent.Devices, Silent: !info.Active,
			Taints: info.Taints, DrainBy: info.DrainBy, Maintenance: info.Maintenance, Answers: info.Answers,
		})
	}
	return list, nil
}

type roleList struct {
	Roles []roleView `json:"roles"`
}

type roleView struct {
	Role       roles.Path              `json:"role"`
	Frameworks []allocator.FrameworkID `json:"frameworks"`
	Share      float64                 `json:"share"`
	Usage      float64                 `json:"usage,omitempty"`
	Offered    amounts                 `json:"offered"`
	Used       amounts                 `json:"used"`
	Reserved   amounts                 `json:"reserved"`
	Consumed   amounts                 `json:"consumed"`
}

func listRoles(s *state.State, _ *http.Request) (roleList, error) {
	a := s.Allocator()
	list := roleList{[]roleView{}}
	for _, path := range a.Roles() {
		info, err := a.Role(path)
		if err != nil {
			return list, err
		}
		list.Roles = append(list.Roles, roleView{
			Role: path, Frameworks: notNil(info.Frameworks), Share: info.Share, Usage: info.Usage,
			Offered: amountsOf(info.Offered.All()), Used: amountsOf(info.Used.All()),
			Reserved: amountsOf(info.Reserved.All()), Consumed: amountsOf(info.Consumed.All()),
		})
	}
	return list, nil
}

// notNil makes an empty list come out as [] and not as null.
func notNil[T any](list []T) []T { return append([]T{}, list...) }
