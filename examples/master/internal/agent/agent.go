// Package agent runs a master's tasks as processes of this machine. It does not
// isolate them: they run as the agent's user, and nothing holds them to their
// resources.
package agent

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/client"
	"github.com/tender/tender/examples/master/internal/protocol"
)

const (
	// leaveGrace is how long tasks have to save when the agent shuts down, and
	// leaveTimeout how long it goes on trying to tell the master.
	leaveGrace   = 10 * time.Second
	leaveTimeout = leaveGrace + 3*time.Second
	refusalPause = time.Second
)

// Config describes an agent.
type Config struct {
	Agent allocator.Agent
	// Dir holds a folder for each run. No other agent may use it.
	Dir string
	// Checkpoints holds a folder for each job. A job can resume on another agent
	// only if the two share this directory.
	Checkpoints string
	Client      *client.Client
	Log         *slog.Logger
}

// An agent belongs to the goroutine of [Run].
type agent struct {
	Config
	home    *home
	leaving bool
	running map[protocol.RunID]*process
	ended   map[protocol.RunID]protocol.Exit
	exits   chan *process
}

// Run obeys the master until ctx ends, and then stops its tasks. They go on while
// no master answers. It fails if the master refuses its first report.
func Run(ctx context.Context, config Config) error {
	h, err := openHome(config.Dir)
	if err != nil {
		return err
	}
	defer h.close()
	a := newAgentIn(h, config)
	if err := a.serve(ctx); err != nil {
		return err
	}
	a.leave()
	return nil
}

func newAgentIn(h *home, config Config) *agent {
	return &agent{
		Config: config, home: h, exits: make(chan *process),
		running: map[protocol.RunID]*process{}, ended: map[protocol.RunID]protocol.Exit{},
	}
}

func (a *agent) serve(ctx context.Context) error {
	known, connected := false, false
	for ctx.Err() == nil {
		err := a.exchange(ctx)
		_, refused := errors.AsType[*client.Refusal](err)
		switch {
		case err == nil && !connected:
			a.Log.Info("reporting", "agent", a.Agent.ID)
			known, connected = true, true
		case err == nil, ctx.Err() != nil:
		case refused && !known:
			return err
		default:
			a.Log.Warn("the report was not taken", "error", err)
			connected = false
			time.Sleep(refusalPause)
		}
	}
	return nil
}

// leave gives the tasks notice, and reports their ends so that they run elsewhere soon.
func (a *agent) leave() {
	a.leaving = true
	for _, p := range a.running {
		p.obey(protocol.Stop)
	}
	grace, cancelGrace := context.WithTimeout(context.Background(), leaveGrace)
	defer cancelGrace()
	for len(a.running) > 0 && grace.Err() == nil {
		if a.exchange(grace) != nil && grace.Err() == nil {
			time.Sleep(refusalPause)
		}
	}
	for _, p := range a.running {
		p.obey(protocol.Kill)
	}
	for len(a.running) > 0 {
		a.note(<-a.exits)
	}
	last, cancelLast := context.WithTimeout(context.Background(), leaveTimeout-leaveGrace)
	defer cancelLast()
	if err := a.exchange(last); err != nil {
		a.Log.Warn("the master has not heard that this agent leaves", "error", err)
	}
}

// exchange makes one report, and carries out the orders that answer it. If a run
// ends first, it drops that report to make way for the next.
func (a *agent) exchange(parent context.Context) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	report := a.report()
	var orders protocol.Orders
	answered := make(chan error, 1)
	go func() {
		var err error
		orders, err = client.Call[protocol.Orders](ctx, a.Client, http.MethodPost, "/reports", report)
		answered <- err
	}()
	select {
	case p := <-a.exits:
		a.note(p)
		return nil
	case err := <-answered:
		if err != nil {
			return err
		}
	}
	for id := range report.Ended {
		delete(a.ended, id)
	}
	a.obey(orders)
	for _, id := range orders.Outputs {
		if _, err := a.Client.Do(ctx, http.MethodPut, "/outputs/"+string(id), a.home.output(id)); err != nil {
			return err
		}
	}
	return nil
}

func (a *agent) report() protocol.Report {
	report := protocol.Report{
		Agent: a.Agent, Instance: a.home.Instance, Start: a.home.Starts, Leaving: a.leaving,
		Running: map[protocol.RunID]protocol.Want{}, Ended: maps.Clone(a.ended),
	}
	for id, p := range a.running {
		report.Running[id] = p.want()
	}
	return report
}

func (a *agent) obey(orders protocol.Orders) {
	// The master counts the resources of a run that it leaves out as free, so all
	// such runs must be gone before another starts.
	var strays []*process
	for id, p := range a.running {
		if order, listed := orders.Runs[id]; listed {
			p.obey(order.Want)
		} else {
			p.obey(protocol.Kill)
			strays = append(strays, p)
		}
	}
	for _, stray := range strays {
		for a.running[stray.id] != nil {
			a.note(<-a.exits)
		}
	}
	for id, order := range orders.Runs {
		if _, ended := a.ended[id]; !ended && a.running[id] == nil {
			a.start(id, order)
		}
	}
}

func (a *agent) start(id protocol.RunID, order protocol.Order) {
	if order.Want != protocol.Run || a.leaving {
		a.ended[id] = protocol.Exit{Interrupted: true}
		return
	}
	p, err := a.launch(id, order)
	if err != nil {
		a.Log.Warn("not started", "run", id, "error", err)
		a.ended[id] = protocol.Exit{Failure: err.Error()}
		return
	}
	a.Log.Info("started", "run", id, "task", order.Program.Env["TENDER_TASK"])
	a.running[id] = p
	go func() {
		p.wait()
		a.exits <- p
	}()
}

func (a *agent) note(p *process) {
	a.Log.Info("ended", "run", p.id, "failure", p.exit.Failure, "interrupted", p.exit.Interrupted)
	delete(a.running, p.id)
	a.ended[p.id] = p.exit
	a.home.retire(p.id)
}
