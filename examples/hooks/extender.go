package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tender/tender/allocator"
)

// An extender leaves the verdict on every accept to a service in another process.
type extender struct {
	url    string
	client *http.Client
}

// Permit gives the service half a second.
func (extender) Permit(allocator.Binding) allocator.Verdict {
	return allocator.Await(500 * time.Millisecond)
}

// ask returns nil if the service allows the tasks.
func (x extender) ask(ctx context.Context, tasks []allocator.TaskID) error {
	query := url.Values{}
	for _, task := range tasks {
		query.Add("task", string(task))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, x.url+"?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	response, err := x.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return nil
	}
	reason, err := io.ReadAll(io.LimitReader(response.Body, 200))
	return errors.Join(fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(string(reason))), err)
}

// review is that service. It bans miners, and cannot make up its mind about reports.
func review(w http.ResponseWriter, r *http.Request) {
	switch tasks := r.URL.Query()["task"]; {
	case slices.Contains(tasks, "miner"):
		http.Error(w, "no mining here", http.StatusForbidden)
	case slices.Contains(tasks, "report"):
		<-r.Context().Done()
	}
}
