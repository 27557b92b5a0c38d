package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// progress counts the jobs that have finished, over all runs.
type progress struct {
	total int
	done  atomic.Int64
}

func (p *progress) advance() { p.done.Add(1) }

// show keeps a line up to date until stop is called, and then clears it.
func (p *progress) show(w io.Writer) (stop func()) {
	stopped := make(chan struct{})
	var shown sync.WaitGroup
	shown.Go(func() {
		for width, tick := 0, time.Tick(200*time.Millisecond); ; {
			select {
			case <-tick:
				width, _ = fmt.Fprintf(w, "\r%d of %d jobs finished", p.done.Load(), p.total)
			case <-stopped:
				fmt.Fprintf(w, "\r%*s\r", width, "")
				return
			}
		}
	})
	return func() {
		close(stopped)
		shown.Wait()
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
