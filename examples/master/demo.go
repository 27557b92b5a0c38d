package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/tender/tender/examples/master/internal/demo"
)

// playDemo runs a master on loopback for as long as the story takes, and leaves nothing behind.
func playDemo(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "tender-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	c, err := parseFlags([]string{"-real-agents", "-data", filepath.Join(dir, "master")}, io.Discard)
	if err != nil {
		return err
	}
	if err := c.readFiles(); err != nil {
		return err
	}
	c.allocator.Reclaim.Enabled = true
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	// The master outlasts the story, to hear its agents leave.
	serving, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- serve(serving, listener, c, slog.New(slog.DiscardHandler)) }()
	err = demo.Play(ctx, demo.Stage{Master: listener.Addr().String(), SecretFile: c.secretFile, Dir: dir, Out: out})
	stop()
	return errors.Join(err, <-served)
}
