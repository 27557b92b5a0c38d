package main

import (
	"context"
	"time"

	"github.com/tender/tender/allocator"
)

// volumeBinder keeps tasks with a "volume" label from starting until it is attached.
type volumeBinder struct{}

// PreBind only says that there is work to do: a hook must not block.
func (volumeBinder) PreBind(b allocator.Binding) allocator.Verdict {
	for _, task := range b.Tasks {
		if _, ok := task.Labels.Get("volume"); ok {
			return allocator.Await(time.Minute)
		}
	}
	return allocator.Allow()
}

// attach stands for a call to a storage system, which takes a second.
func attach(ctx context.Context, _ []allocator.TaskID) error {
	select {
	case <-time.After(time.Second):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
