package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStatusPage(t *testing.T) {
	m := startMasterWith(t, config{realAgents: true, silence: patience, absence: patience})
	m.must(t, http.MethodPost, "/reports", `{"agent": {"ID": "<i>a", "Resources": "cpus:4"}, "leaving": true}`)
	m.must(t, http.MethodPut, "/quota", `{"roles": [{"role": "<u>eng", "guarantee": {"cpus": 3}}]}`)
	m.must(t, http.MethodPost, "/jobs", `{"name": "<b>x", "role": "<u>eng/ml", "resources": "cpus:1", "command": ["true"]}`)

	page := m.get("/")
	assert.Contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'")
	assert.NotRegexp(t, "<[biu]>|<script", page.body)
	for _, text := range []string{"&lt;b&gt;x", "&lt;i&gt;a", "&lt;u&gt;eng", " of 3", "silent", "Queue (1)"} {
		assert.Contains(t, page.body, text)
	}
}

func TestStatusPageHidesManyIdleRoles(t *testing.T) {
	m := startMaster(t, 1)
	var roles []string
	for i := range 200 {
		roles = append(roles, fmt.Sprintf(`{"role": "team-%d"}`, i))
	}
	m.must(t, http.MethodPut, "/quota", `{"roles": [`+strings.Join(roles, ",")+`]}`)
	subscribeWire(t, m, "team-7").post("/requests", `[{"ID": "r", "Resources": "cpus:99", "Count": 1}]`)

	page := m.get("/").body
	assert.Contains(t, page, "Roles (200)")
	assert.Contains(t, page, "199 more")
	assert.Contains(t, page, `title="team-7"`)
	assert.Equal(t, 200, strings.Count(m.get("/?all").body, `title="team-`))
}
