package main

import (
	"errors"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
	"github.com/tender/tender/roles"
)

// direct reaches the service without a socket, so that a test can own the clock.
type direct struct{}

func (direct) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	review(w, r)
	return w.Result(), r.Context().Err()
}

func TestOthersAreDecidedWhileAVolumeAttaches(t *testing.T) {
	var out strings.Builder
	synctest.Test(t, func(*testing.T) {
		run(extender{url: "http://127.0.0.1", client: &http.Client{Transport: direct{}}}, log.New(&out, "", 0))
	})
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	require.Len(t, lines, 5)
	assert.Contains(t, lines[0], "db waits")
	assert.ElementsMatch(t, []string{
		"web is launched",
		"miner is rejected by approval (hook refused): 403 Forbidden: no mining here",
		"report is rejected by approval (hook timed out): no answer in time",
	}, lines[1:4])
	assert.Equal(t, "db is launched", lines[4])
}

func TestExtenderOverLoopback(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(review))
	defer service.Close()
	x := extender{url: service.URL, client: service.Client()}
	assert.NoError(t, x.ask(t.Context(), []allocator.TaskID{"web"}))
	assert.ErrorContains(t, x.ask(t.Context(), []allocator.TaskID{"web", "miner"}), "no mining here")
}

// apps is a framework with one task that needs a volume, and one that does not.
type apps struct{}

func (apps) Connected(a *allocator.Allocator) error {
	return errors.Join(submit(a, "db", "volume:db-data"), submit(a, "web", ""))
}

func (apps) Handle(a *allocator.Allocator, event allocator.Event) error {
	if offer, ok := event.(*allocator.Offer); ok {
		return accept(a, offer)
	}
	return nil
}

func TestVolumeThatNeverAttachesHoldsUpOnlyItsOwnTask(t *testing.T) {
	c := allocatortest.New(t, allocatortest.Config{
		Allocator: allocator.Config{Hooks: []allocator.Hook{{Name: "volumes", PreBind: volumeBinder{}}}},
		Agents:    allocatortest.Agents(1, "cpus:8"),
	})
	c.AddFramework(allocator.Framework{ID: "apps", Roles: []roles.Path{"prod"}, Sized: true}, apps{})
	c.Run(90 * time.Second)

	require.Len(t, c.History("apps"), 1)
	assert.EqualValues(t, "web", c.History("apps")[0].Task.ID)
	stats := c.Allocator().Stats()
	assert.EqualValues(t, 1, stats.TasksRejected, "the first try has timed out")
	assert.Equal(t, 1, stats.Waits, "the second is under way")
}
