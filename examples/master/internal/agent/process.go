package agent

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tender/tender/examples/master/internal/client"
	"github.com/tender/tender/examples/master/internal/protocol"
)

// markVariable is in the environment of all that a run starts, which is how a
// process that has left the run's group is found.
const markVariable = "TENDER_RUN"

// drainTimeout is how long output is read after the run's processes are gone, in
// case one that escaped holds the pipe open.
const drainTimeout = time.Second

// A process is the first of a run, and leads the run's process group.
type process struct {
	id      protocol.RunID
	command *exec.Cmd
	family  family
	pipe    *os.File
	drained chan struct{}

	mu     sync.Mutex
	given  protocol.Want
	exited bool
	exit   protocol.Exit
}

func (a *agent) launch(id protocol.RunID, order protocol.Order) (*process, error) {
	// The master has checked the program, before it added what the task is told.
	if len(order.Program.Command) == 0 {
		return nil, errors.New("the order has no command")
	}
	folder, err := a.home.folder(id)
	if err != nil {
		return nil, err
	}
	if !filepath.IsLocal(order.Checkpoint) {
		return nil, fmt.Errorf("%q cannot name a checkpoint folder", order.Checkpoint)
	}
	checkpoint, badPath := filepath.Abs(filepath.Join(a.Checkpoints, order.Checkpoint))
	work := filepath.Join(folder, workName)
	if err := errors.Join(badPath, os.MkdirAll(work, 0o700), os.MkdirAll(checkpoint, 0o700)); err != nil {
		return nil, err
	}
	command := exec.Command(order.Program.Command[0], order.Program.Command[1:]...)
	command.Dir, command.SysProcAttr = work, inOwnGroup()
	command.Env = append(a.environment(command, order), "TENDER_CHECKPOINT="+checkpoint, markOf(id))

	p := &process{id: id, command: command, given: protocol.Run, drained: make(chan struct{})}
	if err := p.start(folder); err != nil {
		a.home.retire(id)
		return nil, err
	}
	return p, nil
}

// environment is the agent's own and the order's, without the secret or its whereabouts.
func (a *agent) environment(command *exec.Cmd, order protocol.Order) []string {
	all := command.Environ()
	for name, value := range order.Program.Env {
		all = append(all, name+"="+value)
	}
	secret := string(a.Client.Secret())
	return slices.DeleteFunc(all, func(variable string) bool {
		return strings.HasPrefix(variable, client.SecretVariable+"=") || secret != "" && strings.Contains(variable, secret)
	})
}

func (p *process) start(folder string) error {
	// The note comes first, so that an agent that dies at any point finds the run again.
	p.family = family{Mark: markOf(p.id)}
	if err := p.family.save(folder); err != nil {
		return err
	}
	reading, writing, err := os.Pipe()
	if err != nil {
		return err
	}
	defer writing.Close()
	p.pipe, p.command.Stdout, p.command.Stderr = reading, writing, writing
	if err := p.command.Start(); err != nil {
		return errors.Join(err, reading.Close())
	}
	p.family.lead(p.command.Process.Pid)
	_ = p.family.save(folder) // Without the group, the mark still finds it.
	go func() {
		defer close(p.drained)
		output := &boundedOutput{folder: folder}
		defer output.close()
		_, _ = io.Copy(output, reading)
	}()
	return nil
}

func (p *process) want() protocol.Want {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.given
}

// obey signals the group, at most once in each way.
func (p *process) obey(want protocol.Want) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if want == protocol.Run || want == p.given || p.given == protocol.Kill {
		return
	}
	p.given = want
	if p.exited {
		return
	}
	p.exit.Interrupted = true
	signal := syscall.SIGKILL
	if want == protocol.Stop {
		signal = syscall.SIGTERM
	}
	signalGroup(p.command.Process.Pid, signal)
}

// wait returns when the process has exited and the rest of its family is gone. If
// they were told to stop, they have until the kill to save, like the process itself.
func (p *process) wait() {
	err := p.command.Wait()
	p.mu.Lock()
	p.exited = true
	if err != nil {
		p.exit.Failure = err.Error()
	}
	p.mu.Unlock()

	for p.want() == protocol.Stop && len(p.family.members()) > 0 {
		time.Sleep(sweepPause)
	}
	p.family.kill()
	_ = p.pipe.SetReadDeadline(time.Now().Add(drainTimeout))
	<-p.drained
	p.pipe.Close()
}
