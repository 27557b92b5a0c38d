package wireapi

import (
	"net/http"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/examples/master/internal/stream"
)

// lineWriter writes an event a line. An empty line is a heartbeat.
type lineWriter struct {
	response  http.ResponseWriter
	framework allocator.FrameworkID
}

func (w *lineWriter) Subscribed() error {
	w.response.Header().Set("Content-Type", "application/x-ndjson")
	return w.Heartbeat()
}

func (w *lineWriter) Heartbeat() error { return w.write(nil) }

func (w *lineWriter) Events(events []state.Event) error {
	for _, event := range events {
		var err error
		switch e := event.(type) {
		case state.Passed:
			err = w.writeEvent(e.Event)
		case state.Status:
			err = w.writeEnd(e)
		case state.Closed:
			err = stream.ErrClosed
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeEnd tells of a task's end from its stored status, which unlike the
// allocator's own event is repeated until it is acknowledged.
func (w *lineWriter) writeEnd(s state.Status) error {
	if s.Outcome == "" {
		return nil
	}
	task := allocator.TaskInfo{ID: state.GlobalID(w.framework, s.Task), Framework: w.framework, Agent: s.Agent, Request: s.Request}
	return w.writeEvent(&allocator.Ended{Task: task, Outcome: s.Outcome, At: s.Time, Cause: allocator.Cause(s.Message)})
}

func (w *lineWriter) writeEvent(e allocator.Event) error {
	line, err := allocator.MarshalEvent(e)
	if err != nil {
		return err
	}
	return w.write(line)
}

func (w *lineWriter) write(line []byte) error {
	control := http.NewResponseController(w.response)
	if err := control.SetWriteDeadline(time.Now().Add(stream.WriteTimeout)); err != nil {
		return err
	}
	if _, err := w.response.Write(append(line, '\n')); err != nil {
		return err
	}
	return control.Flush()
}
