// Package page serves the read-only status page. It has no scripts.
package page

import (
	_ "embed"
	"html/template"
	"net/http"
	"time"

	"github.com/tender/tender/examples/master/internal/jsonapi"
	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/state"
)

//go:embed page.html
var source string

var layout = template.Must(template.New("page").Parse(source))

// AddRoutes puts the page at the root of mux.
func AddRoutes(mux *http.ServeMux, n *node.Node) {
	mux.Handle("GET /{$}", jsonapi.Raw(n, func(w http.ResponseWriter, r *http.Request) error {
		v, err := jsonapi.Read(n, func(s *state.State) (*view, error) { return viewOf(s, time.Now()) })
		if err != nil {
			return err
		}
		if !r.URL.Query().Has("all") {
			v.hideIdleRoles()
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
		_ = layout.Execute(w, v) // It fails only if the client has gone.
		return nil
	}))
}
