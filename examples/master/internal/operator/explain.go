package operator

import (
	"errors"
	"net/http"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/roles"
)

type explanation struct {
	Reasons []reasonView `json:"reasons"`
}

type reasonView struct {
	Kind      allocator.ReasonKind  `json:"kind"`
	Message   string                `json:"message"`
	Role      roles.Path            `json:"role,omitempty"`
	Framework allocator.FrameworkID `json:"framework,omitempty"`
	Agents    int                   `json:"agents,omitempty"`
	Until     time.Time             `json:"until,omitzero"`
}

func explain(s *state.State, r *http.Request) (explanation, error) {
	a := s.Allocator()
	query := r.URL.Query()
	subject := allocator.Subject{Role: roles.Path(query.Get("role")), Framework: allocator.FrameworkID(query.Get("framework"))}
	if subject.Role == "" && subject.Framework == "" {
		return explanation{}, errors.New("name a role, a framework or both, as in /explain?role=eng")
	}
	found, err := a.Explain(subject)
	result := explanation{[]reasonView{}}
	for _, reason := range found.Reasons {
		result.Reasons = append(result.Reasons, reasonView{
			Kind: reason.Kind, Message: reason.Message, Role: reason.Subject.Role, Framework: reason.Subject.Framework,
			Agents: reason.Agents, Until: reason.Until,
		})
	}
	return result, err
}
