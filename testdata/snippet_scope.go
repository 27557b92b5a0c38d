// Package snippet declares what the blocks of Go in docs/ may take for granted.
package snippet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/loop"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

var (
	ctx context.Context
	err error
	r   io.Reader
	t   *testing.T
	w   io.Writer

	a      *allocator.Allocator
	l      *loop.Loop
	config allocator.Config

	agent   allocator.Agent
	event   allocator.Event
	launch  *allocator.Launch
	offer   *allocator.Offer
	request allocator.Request
	running []allocator.ReportedTask

	now, savedAt   time.Time
	lastEpoch      uint64
	lastAgentCount int
	storedRoles    []roles.Config

	budget spending
	binder interface {
		allocator.ReserveHook
		allocator.PreBindHook
	}

	attach func(context.Context, []allocator.TaskID) error
	send   func(context.Context, []allocator.Event) error
)

type spending map[roles.Path]int

func (spending) Limit(roles.Path) resources.Limits { return resources.Limits{} }

// A block may use these packages too.
var _ = []any{errors.Is, fmt.Println, slog.Info, strings.Join, placement.For}
