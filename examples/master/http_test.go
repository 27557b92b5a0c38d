package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rawClient speaks JSON as curl would, with nothing from mesos-go.
type rawClient struct {
	t          *testing.T
	master     master
	id, stream string
	records    *bufio.Reader
}

func subscribeRaw(t *testing.T, m master, capabilities ...string) *rawClient {
	t.Helper()
	call := `{"type": "SUBSCRIBE", "subscribe": {"framework_info": {"user": "foo", "name": "by hand", "roles": ["test"],
		"capabilities": [` + strings.Join(append(capabilities, `{"type": "MULTI_ROLE"}`), ",") + `]}}}`
	url := "http://anybody:" + testSecret + "@" + string(m) + "/master/api/v1/scheduler"
	response, err := plain.Post(url, "application/json; charset=utf-8", strings.NewReader(call)) //nolint:bodyclose // In the cleanup.
	require.NoError(t, err)
	t.Cleanup(func() { response.Body.Close() })
	require.Equal(t, http.StatusOK, response.StatusCode)
	assert.Equal(t, "application/json", response.Header.Get("Content-Type"))
	assert.Equal(t, []string{"chunked"}, response.TransferEncoding)

	c := &rawClient{t: t, master: m, stream: response.Header.Get("Mesos-Stream-Id"), records: bufio.NewReader(response.Body)}
	subscribed := c.next("SUBSCRIBED")
	c.id = field(t, subscribed, "framework_id")
	assert.Equal(t, "127.0.0.1", field(t, subscribed, "hostname"))
	return c
}

// next returns the next record that holds the JSON string.
func (c *rawClient) next(text string) string {
	c.t.Helper()
	for {
		var size int
		_, err := fmt.Fscanf(c.records, "%d\n", &size)
		require.NoError(c.t, err)
		record := make([]byte, size)
		_, err = io.ReadFull(c.records, record)
		require.NoError(c.t, err)
		require.True(c.t, json.Valid(record))
		require.NotContains(c.t, string(record), "null")
		if strings.Contains(string(record), `"`+text+`"`) {
			return string(record)
		}
	}
}

// field returns the first string in a record that follows the name.
func field(t *testing.T, record, name string) string {
	t.Helper()
	_, rest, found := strings.Cut(record, `"`+name+`":`)
	require.True(t, found, "no %s in %s", name, record)
	return strings.Split(strings.TrimPrefix(rest, `{"value":`), `"`)[1]
}

func (c *rawClient) header() http.Header {
	return http.Header{"Content-Type": {"application/json"}, "Mesos-Stream-Id": {c.stream}}
}

func (c *rawClient) call(members string) answer {
	body := fmt.Sprintf(`{"framework_id": {"value": %q}, %s}`, c.id, members)
	return c.master.try(http.MethodPost, "/api/v1/scheduler", body, c.header())
}

func launchCall(offer, task string) string {
	return fmt.Sprintf(`"type": "ACCEPT", "accept": {"offer_ids": [{"value": %q}], "filters": {"refuse_seconds": 5.0},
		"operations": [{"type": "LAUNCH", "launch": {"task_infos": [{%s}]}}]}`, offer, task)
}

const (
	taskNames = `"name": "My Task", "task_id": {"value": "t"}, "agent_id": {"value": "agent-1"}`
	oneCPU    = `"resources": [{"allocation_info": {"role": "test"}, "name": "cpus", "role": "*", "type": "SCALAR", "scalar": {"value": 1.0}}]`
)

func TestPlainJSONClient(t *testing.T) {
	c := subscribeRaw(t, startMaster(t, 1))
	const executor = `"executor": {"executor_id": {"value": "e"}, "command": {"shell": true, "value": "sleep 1000"}}`
	a := c.call(launchCall(field(t, c.next("OFFERS"), "id"), taskNames+","+oneCPU+","+executor))
	require.Equal(t, http.StatusAccepted, a.status, a.body)

	uuid := field(t, c.next("TASK_RUNNING"), "uuid")
	a = c.call(fmt.Sprintf(`"type": "ACKNOWLEDGE",
		"acknowledge": {"agent_id": {"value": "agent-1"}, "task_id": {"value": "t"}, "uuid": %q}`, uuid))
	require.Equal(t, http.StatusAccepted, a.status, a.body)
	assert.NotEqual(t, uuid, field(t, c.next("TASK_FINISHED"), "uuid"))
}

func TestMalformedCalls(t *testing.T) {
	m := startMaster(t, 1)
	c := subscribeRaw(t, m)
	offer := field(t, c.next("OFFERS"), "id")
	for cause, members := range map[string]string{
		"invalid character":         `"type": }`,
		"type is missing":           `"kill": {}`,
		"missing or unknown":        `"type": "FLY"`,
		"accept is missing":         `"type": "ACCEPT"`,
		"decline is missing":        `"type": "DECLINE"`,
		"reconcile is missing":      `"type": "RECONCILE"`,
		"task_id is missing":        `"type": "KILL", "kill": {}`,
		"uuid has 1 bytes":          `"type": "ACKNOWLEDGE", "acknowledge": {"task_id": {"value": "t"}, "uuid": "AA=="}`,
		"framework_info is missing": `"type": "SUBSCRIBE"`,
		"framework_id differs":      `"type": "SUBSCRIBE", "subscribe": {"framework_info": {}}`,
	} {
		a := c.call(members)
		assert.Equal(t, http.StatusBadRequest, a.status, cause)
		assert.Contains(t, a.body, cause)
	}
	for _, senseless := range []string{
		`"type": "SHUTDOWN", "shutdown": {"executor_id": {"value": "e"}, "agent_id": {"value": "agent-1"}}`,
		`"type": "SUPPRESS", "suppress": {"roles": ["test", "elsewhere"]}`,
		`"type": "REVIVE", "revive": {"roles": ["no role"]}`,
		`"type": "KILL", "kill": {"task_id": {"value": "other/t"}}`,
		`"type": "RECONCILE_OPERATIONS", "reconcile_operations": {}`,
		`"type": "ACCEPT", "accept": {"operations": [{"type": "LAUNCH"}, {"type": "MELT"}]}`,
		`"type": "DECLINE_INVERSE_OFFERS", "decline_inverse_offers": {"inverse_offer_ids": [{"value": "x"}]}`,
	} {
		assert.Equal(t, http.StatusAccepted, c.call(senseless).status, senseless)
	}

	c.call(launchCall(offer, taskNames+","+oneCPU))
	c.next("TASK_RUNNING") // None of them has cost the stream or the offer.
}

func TestBadTasksGetAStatus(t *testing.T) {
	c := subscribeRaw(t, startMaster(t, 1))
	for cause, task := range map[string]string{
		"holds a slash":         strings.Replace(taskNames, `"t"`, `"a/b"`, 1) + "," + oneCPU,
		"resources are missing": taskNames,
		"all zero":              taskNames + "," + strings.Replace(oneCPU, "1.0", `"0"`, 1),
		"negative":              taskNames + "," + strings.Replace(oneCPU, "1.0", "-1", 1),
		"label run_time":        taskNames + "," + oneCPU + `, "labels": {"labels": [{"key": "run_time", "value": "soon"}]}`,
	} {
		a := c.call(launchCall(field(t, c.next("OFFERS"), "id"), task))
		require.Equal(t, http.StatusAccepted, a.status, a.body)
		assert.Contains(t, c.next("TASK_ERROR"), cause)
		c.call(`"type": "REVIVE"`)
	}
}

func TestOfferConstraints(t *testing.T) {
	c := subscribeRaw(t, startMaster(t, 3))
	c.next("OFFERS")
	update := func(role, predicate string) answer {
		return c.call(fmt.Sprintf(`"type": "UPDATE_FRAMEWORK", "update_framework": {
			"framework_info": {"id": {"value": %q}, "user": "foo", "name": "by hand", "role": %q},
			"offer_constraints": {"role_constraints": {%[2]q: {"groups": [{"attribute_constraints": [
				{"selector": {"pseudoattribute_type": "HOSTNAME"}, "predicate": %s}]}]}}}}`, c.id, role, predicate))
	}
	bad := update("web", `{"text_matches": {"regex": "("}}`)
	assert.Equal(t, http.StatusBadRequest, bad.status)
	assert.Contains(t, bad.body, `offer_constraints of role "web"`)

	require.Equal(t, http.StatusOK, update("web", `{"text_equals": {"value": "agent-2.invalid"}}`).status)
	offers := c.next("OFFERS")
	assert.Equal(t, 1, strings.Count(offers, "agent_id"))
	assert.Equal(t, "agent-2", field(t, offers, "agent_id"))
	assert.Equal(t, "192.0.2.1", field(t, offers, "ip"))
	assert.NotContains(t, offers, "allocation_info", "it has given up MULTI_ROLE")
}

func TestOffersAreBounded(t *testing.T) {
	c := subscribeRaw(t, startMasterWith(t, config{agents: 10, maxOffers: 3}))
	assert.Equal(t, 3, strings.Count(c.next("OFFERS"), "agent_id"))
}

func TestRefusedRequests(t *testing.T) {
	m := startMaster(t, 1)
	c := subscribeRaw(t, m)
	revive := fmt.Sprintf(`{"type": "REVIVE", "framework_id": {"value": %q}}`, c.id)
	subscription := func(info string) string {
		return `{"type": "SUBSCRIBE", "subscribe": {"framework_info": {` + info + `}}}`
	}
	for _, tt := range []struct {
		body, header, value string
		status              int
		cause               string
	}{
		{revive, "Mesos-Stream-Id", "", 400, "Mesos-Stream-Id is missing"},
		{revive, "Mesos-Stream-Id", "other", 403, "not subscribed"},
		{`{"type": "REVIVE", "framework_id": {"value": "other"}}`, "", "", 403, "not subscribed"},
		{`{"type": "REVIVE"}`, "", "", 400, "framework_id is missing"},
		{revive, "Content-Type", "text/plain", 415, "Content-Type"},
		{revive, "Content-Type", "application/x-protobuf", 400, "not a call in application/x-protobuf"},
		{"\xfa\x01\xf0\xff\xff\xff\xff\xff\xff\xff\x7f", "Content-Type", "application/x-protobuf", 400, "not a call"},
		{revive + strings.Repeat(" ", 1<<20), "", "", 413, "at most 1048576 bytes"},
		{subscription(""), "Accept", "text/html", 406, "Accept"},
		{subscription(`"role": "a b"`), "", "", 400, "a b"},
		{subscription(`"roles": ["a"]`), "", "", 400, "MULTI_ROLE"},
		{subscription(`"failover_timeout": -1`), "", "", 400, "failover_timeout"},
		{subscription(`"id": {"value": "a\r\nb"}`), "", "", 400, "control character"},
	} {
		header := c.header()
		if tt.header != "" {
			header.Set(tt.header, tt.value)
		}
		a := m.try(http.MethodPost, "/api/v1/scheduler", tt.body, header)
		assert.Equal(t, tt.status, a.status, tt.cause)
		assert.Contains(t, a.body, tt.cause)
		assert.Equal(t, "text/plain; charset=utf-8", a.header.Get("Content-Type"))
	}
	assert.Equal(t, "1", m.metric("tender_frameworks"))
}

func TestIdleMasterAddsNoEntries(t *testing.T) {
	m := startMaster(t, 2)
	c := subscribeRaw(t, m)
	c.call(`"type": "SUPPRESS"`)
	const anHour = `"labels": {"labels": [{"key": "run_time", "value": "1h"}]}`
	offers := c.next("OFFERS")
	names := strings.Replace(taskNames, "agent-1", field(t, offers, "agent_id"), 1)
	c.call(launchCall(field(t, offers, "id"), names+","+oneCPU+","+anHour))

	before := m.metric("tender_log_index")
	for range 5 {
		c.next("TASK_RUNNING") // retried at each heartbeat
	}
	assert.Equal(t, before, m.metric("tender_log_index"))
}
