package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
)

// wireClient is a framework that knows only HTTP and the library.
type wireClient struct {
	t     *testing.T
	m     master
	id    string
	lines *bufio.Scanner
}

func subscribeWire(t *testing.T, m master, id string) *wireClient {
	t.Helper()
	body := fmt.Sprintf(`{"ID": %q, "Roles": [%[1]q], "Sized": true, "Failover": "1h"}`, id)
	response, err := plain.Post(m.url("/frameworks"), "application/json", strings.NewReader(body)) //nolint:bodyclose // In the cleanup.
	require.NoError(t, err)
	t.Cleanup(func() { response.Body.Close() })
	require.Equal(t, http.StatusOK, response.StatusCode)
	return &wireClient{t, m, id, bufio.NewScanner(response.Body)}
}

func (c *wireClient) post(path, body string) {
	c.t.Helper()
	c.m.must(c.t, http.MethodPost, "/frameworks/"+c.id+path, body)
}

func (c *wireClient) launch(name, duration string) {
	c.t.Helper()
	offer := nextEvent[*allocator.Offer](c)
	c.post("/accept", fmt.Sprintf(`{"Offers": [%q], "Tasks": [{"ID": "%s/%s", "Duration": %q}]}`, offer.ID, c.id, name, duration))
}

// nextEvent passes over events of other kinds.
func nextEvent[E allocator.Event](c *wireClient) E {
	c.t.Helper()
	for {
		require.True(c.t, c.lines.Scan(), "the stream has ended")
		if c.lines.Text() == "" {
			continue
		}
		event, err := allocator.UnmarshalEvent(c.lines.Bytes())
		require.NoError(c.t, err)
		if match, ok := event.(E); ok {
			return match
		}
	}
}

func TestWireFrameworksGetOffersAndNotices(t *testing.T) {
	m := startMasterWith(t, config{agents: 1, configFile: writeFile(t, `{"Reclaim": {"Enabled": true, "Grace": "1h"}}`)})
	m.must(t, http.MethodPut, "/quota", `{"roles": [{"role": "owner", "guarantee": {"cpus": 4}}]}`)
	guest := subscribeWire(t, m, "guest")
	guest.post("/requests", `[{"ID": "r", "Resources": "cpus:4", "Count": 2}]`)
	guest.launch("a", "24h")
	guest.launch("b", "24h")

	owner := subscribeWire(t, m, "owner")
	owner.post("/requests", `[{"ID": "r", "Resources": "cpus:4", "Count": 1}]`)
	notice := nextEvent[*allocator.Notice](guest)
	assert.Equal(t, allocator.CauseGuarantee, notice.Cause)
	assert.Contains(t, m.get("/").body, "<td>"+string(notice.Victims[0].Task)+"</td>")
	other := map[allocator.TaskID]string{"guest/a": "b", "guest/b": "a"}[notice.Victims[0].Task]
	substitution := fmt.Sprintf(`{"Notice": %q, "Revision": %d, "Tasks": ["guest/%s"]}`, notice.ID, notice.Revision, other)
	guest.post("/substitute", substitution)
	guest.post("/tasks/"+other+"/stop", "")
	assert.Equal(t, allocator.Evicted, nextEvent[*allocator.Ended](guest).Outcome)
	assert.Equal(t, "cpus:4", nextEvent[*allocator.Offer](owner).Resources.String())

	var failure struct{ Error, Code string }
	late := m.try(http.MethodPost, "/frameworks/guest/substitute", substitution, http.Header{})
	require.NoError(t, json.Unmarshal([]byte(late.body), &failure))
	assert.ErrorIs(t, allocator.CodeError(failure.Code, failure.Error), allocator.ErrStale)
}

func TestWireRequestsOutliveTheMaster(t *testing.T) {
	nodes := startCluster(t, 1)
	p, _ := leaderOf(t, nodes)
	c := subscribeWire(t, p.master, "f")
	c.post("/requests", `[{"ID": "r", "Resources": "cpus:1", "Count": 3}]`)
	c.launch("done", "1ms")
	c.launch("running", "1h")
	nextEvent[*allocator.Ended](c)

	require.ErrorContains(t, p.stop(syscall.SIGKILL), "killed")
	p.start()
	leaderOf(t, nodes)
	c = subscribeWire(t, p.master, "f")
	assert.Equal(t, allocator.TaskID("f/done"), nextEvent[*allocator.Ended](c).Task.ID, "it was not acknowledged")
	c.post("/tasks/done/acknowledge", "")
	c.post("/requests", `[{"ID": "r", "Resources": "cpus:1", "Count": 3}]`)

	var info allocator.FrameworkInfo
	require.NoError(t, json.Unmarshal([]byte(p.get("/frameworks/f").body), &info))
	r := info.Requests[0]
	assert.Equal(t, []int{3, 1, 1, 1}, []int{r.Request.Count, r.Finished, r.Running, r.Offered + r.Waiting})
}
