package main

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const engQuota = `{"roles": [{"role": "eng", "weight": 2, "guarantee": {"cpus": 1.5}, "limit": {"cpus": 2}}]}`

func TestQuotaRolesAndExplain(t *testing.T) {
	m := startMaster(t, 1)
	assert.JSONEq(t, `{"roles": []}`, m.get("/quota").body)
	assert.JSONEq(t, engQuota, m.putQuota(engQuota).body)

	c := subscribe(t, m, bothCodecs[0], mesos.FrameworkInfo{Role: new("eng/ml"), ID: &mesos.FrameworkID{Value: "f"}})
	offer := c.offer()
	c.accept(offer, calls.OpLaunch(newTask("t", offer, time.Hour, offer.Resources...)))

	assert.JSONEq(t, engQuota, m.get("/quota").body)
	assert.Contains(t, m.get("/roles").body,
		`{"role":"eng/ml","frameworks":["f"],"share":1,"offered":{},"used":{"cpus":2,"disk":102400,"mem":16384},`)
	assert.Contains(t, m.get("/explain?role=eng/ml").body, `"kind":"limit"`)
	assert.Equal(t, http.StatusNotFound, m.get("/explain?framework=nobody").status)
	assert.Equal(t, http.StatusBadRequest, m.get("/explain").status)

	assert.Equal(t, "1", m.metric("tender_leader"))
	assert.Equal(t, "1", m.metric("tender_tasks_launched_total"))
	assert.Equal(t, "2", m.metric(`tender_role_consumed{resource="cpus",role="eng"}`))
}

func TestQuotaWithoutEffectGetsAWarning(t *testing.T) {
	const roles = `"roles":[{"role":"eng","weight":1,"guarantee":{},"limit":{},"child_limit":{"cpu":2}}]`
	m := startMaster(t, 1)
	answer := m.putQuota("{" + roles + "}").body
	assert.Regexp(t, `"warnings":\[".*cpu`, answer)
	assert.Equal(t, answer, m.putQuota(answer).body)
	assert.JSONEq(t, "{"+roles+"}", m.get("/quota").body)
}

func TestBadQuotaChangesNothing(t *testing.T) {
	m := startMaster(t, 1)
	require.Equal(t, http.StatusOK, m.putQuota(engQuota).status)
	for cause, body := range map[string]string{
		"not a quota":      `{"roles": [`,
		"goes on":          `{"roles": []} {}`,
		"roles is missing": `{}`,
		"limits":           `{"roles": [{"role": "a", "limits": {}}]}`,
		"weight":           `{"roles": [{"role": "a", "weight": 0}]}`,
		"negative":         `{"roles": [{"role": "a", "limit": {"cpus": -1}}]}`,
		"a//b":             `{"roles": [{"role": "a//b"}]}`,
		"cpus":             `{"roles": [{"role": "a", "guarantee": {"cpus": 9}}]}`,
	} {
		a := m.putQuota(body)
		assert.Equal(t, http.StatusBadRequest, a.status, cause)
		assert.Contains(t, a.body, cause)
	}
	assert.Equal(t, http.StatusRequestEntityTooLarge, m.putQuota(strings.Repeat(" ", 1<<20+1)).status)
	assert.JSONEq(t, engQuota, m.get("/quota").body)

	forced := m.putQuota(`{"force": true, "roles": [{"role": "a", "guarantee": {"cpus": 9}}]}`)
	assert.Equal(t, http.StatusOK, forced.status, forced.body)
}

func TestRoleNamesStayText(t *testing.T) {
	const role = `<b>"},x="`
	m := startMaster(t, 1)
	subscribe(t, m, bothCodecs[0], mesos.FrameworkInfo{Role: new(role)}).offer()

	assert.Equal(t, "1", m.metric(`tender_role_share{role="<b>\"},x=\""}`))
	for _, path := range []string{"/roles", "/explain?role=" + url.QueryEscape(role), "/explain?framework=<b>"} {
		a := m.get(path)
		assert.Equal(t, "application/json", a.header.Get("Content-Type"))
		assert.NotContains(t, a.body, "<b>")
	}
}
