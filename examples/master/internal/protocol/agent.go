// Package protocol has the JSON messages that the master exchanges with its real
// agents, and with those who submit jobs.
package protocol

import (
	"fmt"
	"strings"

	"github.com/tender/tender/allocator"
)

// RunID names one launch of a task. It is hexadecimal, and never used again.
type RunID string

// Want is what the master wants of a run.
type Want string

// A run is wanted in these ways in turn, and never goes back.
const (
	Run  Want = "run"
	Stop Want = "stop" // with SIGTERM
	Kill Want = "kill" // with SIGKILL
)

// Report is all that an agent has and does. Like the [Orders] that answer it, it is
// a whole state and not a change, so either may be lost or repeated.
type Report struct {
	Agent allocator.Agent `json:"agent"`
	// Instance names the agent's directory, and Start counts the starts in it.
	Instance string `json:"instance"`
	Start    uint64 `json:"start"`
	// Leaving says that it is shutting down, and starts nothing more.
	Leaving bool `json:"leaving,omitempty"`
	// Running has the order that each live run was last given.
	Running map[RunID]Want `json:"running,omitempty"`
	// Ended has the runs that have left no process, until a report is answered.
	Ended map[RunID]Exit `json:"ended,omitempty"`
}

// Exit says how a run ended.
type Exit struct {
	// Failure is empty if it exited with status 0.
	Failure string `json:"failure,omitempty"`
	// Interrupted says that the agent had signalled it, or never started it.
	Interrupted bool `json:"interrupted,omitempty"`
}

// Orders are all that an agent should run. It kills whatever they leave out.
type Orders struct {
	Runs map[RunID]Order `json:"runs"`
	// Outputs are the runs whose output somebody is waiting for.
	Outputs []RunID `json:"outputs,omitempty"`
}

// Order is what the master wants of one run.
type Order struct {
	Want Want `json:"want"`
	// Program and Checkpoint are left out once the agent has reported the run.
	Program Program `json:"program,omitzero"`
	// Checkpoint names the folder that the run shares with others of its job.
	Checkpoint string `json:"checkpoint,omitempty"`
}

// MaxOutput is how many bytes an agent sends from the end of a run's output.
const MaxOutput = 1 << 20

// AreNews reports whether the agent that made the report has anything to do or to
// forget, or waits only for its answer to leave.
func (o Orders) AreNews(r Report) bool {
	for id, order := range o.Runs {
		if r.Running[id] != order.Want {
			return true
		}
	}
	for id, want := range r.Running {
		if _, listed := o.Runs[id]; !listed && want != Kill {
			return true
		}
	}
	return len(r.Ended)+len(o.Outputs) > 0 || r.Leaving && len(r.Running) == 0
}

// Program is what a task runs.
type Program struct {
	// Command is the program and its arguments. No shell reads it.
	Command []string          `json:"command"`
	Env     map[string]string `json:"env,omitempty"`
}

// maxProgram bounds the bytes of a command and its environment.
const maxProgram = 64 << 10

// Validate reports whether a process could be started with the program.
func (p Program) Validate() error {
	if len(p.Command) == 0 || p.Command[0] == "" {
		return fmt.Errorf("%w: the command is missing", allocator.ErrInvalid)
	}
	var all strings.Builder
	for _, argument := range p.Command {
		all.WriteString(argument + " ")
	}
	for name, value := range p.Env {
		if name == "" || strings.Contains(name, "=") {
			return fmt.Errorf("%w: %.64q cannot name a variable", allocator.ErrInvalid, name)
		}
		all.WriteString(name + "=" + value + " ")
	}
	switch text := all.String(); {
	case len(text) > maxProgram:
		return fmt.Errorf("%w: the command and its environment have more than %d bytes", allocator.ErrLimit, maxProgram)
	case strings.ContainsRune(text, 0) || strings.ToValidUTF8(text, "") != text:
		return fmt.Errorf("%w: the command and its environment must be UTF-8 without NUL", allocator.ErrInvalid)
	}
	return nil
}
