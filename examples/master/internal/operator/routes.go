// Package operator serves the routes for people who run the cluster: JSON views
// of roles, agents and quota, the upkeep of agents, explanations, and metrics.
package operator

import (
	"net/http"

	"github.com/tender/tender/examples/master/internal/jsonapi"
	"github.com/tender/tender/examples/master/internal/node"
)

// AddRoutes adds the routes to mux. Every node answers for its own metrics, and
// followers redirect the rest.
func AddRoutes(mux *http.ServeMux, n *node.Node) {
	for pattern, handler := range map[string]http.Handler{
		"GET /agents":  jsonapi.View(n, listAgents),
		"GET /roles":   jsonapi.View(n, listRoles),
		"GET /explain": jsonapi.View(n, explain),
		"GET /quota":   jsonapi.View(n, getQuota),
		"PUT /quota":   jsonapi.Route(n, putQuota(n)),
		"GET /metrics": metricsHandler(n),

		"PUT /agents/{agent}/drain":           jsonapi.Call(n, drain),
		"DELETE /agents/{agent}/drain":        jsonapi.Call(n, cancelDrain),
		"POST /agents/{agent}/taints":         jsonapi.Call(n, taint),
		"DELETE /agents/{agent}/taints/{key}": jsonapi.Call(n, untaint),
		"PUT /agents/{agent}/maintenance":     jsonapi.Call(n, setMaintenance),
		"DELETE /agents/{agent}/maintenance":  jsonapi.Call(n, cancelMaintenance),
	} {
		mux.Handle(pattern, handler)
	}
}
