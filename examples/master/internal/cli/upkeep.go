package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/examples/master/internal/client"
)

func agentPath(id string) string { return "/agents/" + url.PathEscape(id) }

func drain(flags *flag.FlagSet) action {
	within := flags.Duration("in", time.Minute, "the `time` after which the agents must be empty")
	undo := flags.Bool("cancel", false, "put the agents back in service")
	return func(ctx context.Context, s *session) error {
		method, body := http.MethodPut, map[string]time.Time{"by": time.Now().Add(*within)}
		if *undo {
			method = http.MethodDelete
		}
		for _, id := range s.arguments {
			if _, err := client.Call[struct{}](ctx, s.Client, method, agentPath(id)+"/drain", body); err != nil {
				return err
			}
		}
		return nil
	}
}

func taint(flags *flag.FlagSet) action {
	remove := flags.Bool("remove", false, "remove the taints with a key, given in place of the taint")
	return func(ctx context.Context, s *session) error {
		path, text := agentPath(s.arguments[0])+"/taints", s.arguments[1]
		mark, err := placement.ParseTaint(text)
		switch {
		case *remove && err == nil:
			_, err = s.Do(ctx, http.MethodDelete, path+"/"+url.PathEscape(mark.Key), nil)
		case *remove:
			_, err = s.Do(ctx, http.MethodDelete, path+"/"+url.PathEscape(text), nil)
		case err == nil:
			_, err = client.Call[struct{}](ctx, s.Client, http.MethodPost, path, mark)
		}
		return err
	}
}

func quota(*flag.FlagSet) action {
	return func(ctx context.Context, s *session) (err error) {
		method, body := http.MethodGet, []byte(nil)
		if len(s.arguments) > 0 {
			method = http.MethodPut
			if body, err = os.ReadFile(s.arguments[0]); err != nil {
				return err
			}
		}
		answer, err := s.Do(ctx, method, "/quota", body)
		if err != nil {
			return err
		}
		var indented bytes.Buffer
		if err := json.Indent(&indented, answer, "", "  "); err != nil {
			return err
		}
		_, err = indented.WriteTo(s.out)
		return err
	}
}
