package main

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/resources"
)

// patience is how long a test waits for what should happen at once.
const patience = 30 * time.Second

// testSecret goes with every request, and matters to the nodes that have it.
const testSecret = "not-a-secret-at-all"

// master is the address of a node.
type master string

// startMaster runs a single node in this process, with quick heartbeats.
func startMaster(t *testing.T, agents int) master {
	t.Helper()
	return startMasterWith(t, config{agents: agents})
}

func startMasterWith(t *testing.T, c config) master {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, c.readFiles())
	c.heartbeat = 100 * time.Millisecond
	done := make(chan error)
	ctx, stop := context.WithCancel(context.Background())
	go func() { done <- serve(ctx, listener, c, slog.New(slog.DiscardHandler)) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-done)
	})
	return master(listener.Addr().String())
}

func (m master) url(path string) string { return "http://" + string(m) + path }

// plain follows no redirect, so that a test sees which node answers.
var plain = &http.Client{
	Timeout:       patience,
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type answer struct {
	status int
	header http.Header
	body   string
}

// try gives the status 0 if the node cannot be reached.
func (m master) try(method, path, body string, header http.Header) answer {
	request, err := http.NewRequest(method, m.url(path), strings.NewReader(body))
	if err != nil {
		return answer{body: err.Error()}
	}
	request.Header = header
	if _, stated := header["Authorization"]; !stated {
		request.SetBasicAuth("anybody", testSecret)
	}
	response, err := plain.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{body: err.Error()}
	}
	return answer{response.StatusCode, response.Header, string(data)}
}

func (m master) must(t *testing.T, method, path, body string) {
	t.Helper()
	a := m.try(method, path, body, http.Header{})
	require.Equal(t, http.StatusOK, a.status, a.body)
}

func (m master) get(path string) answer { return m.try(http.MethodGet, path, "", http.Header{}) }

func (m master) putQuota(body string) answer {
	return m.try(http.MethodPut, "/quota", body, http.Header{})
}

// metric returns the value of a series, or nothing if there is none.
func (m master) metric(series string) string {
	_, rest, _ := strings.Cut(m.get("/metrics").body, "\n"+series+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

type agent struct {
	ID                         string
	Total, Free, Offered, Used resources.Resources
	Tasks                      []string
}

func (m master) agents(t *testing.T) []agent {
	t.Helper()
	a := m.get("/agents")
	require.Equal(t, http.StatusOK, a.status, a.body)
	var list struct{ Agents []agent }
	require.NoError(t, json.Unmarshal([]byte(a.body), &list))
	return list.Agents
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, 20*time.Millisecond, what)
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
