package state

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
)

// stopGrace is the time from SIGTERM to SIGKILL for a task that its owner stops.
const stopGrace = 10 * time.Second

// maxPorts bounds the ports that a task is told of, since it may hold a vast range.
const maxPorts = 1024

// A process is a task on a real agent, from its launch until the agent says that it has ended.
type process struct {
	Run  protocol.RunID `json:"run"`
	Want protocol.Want  `json:"want"`
	// Started says that the agent has reported it.
	Started bool `json:"started,omitempty"`
	// Evicted says that it is being stopped to make room, and so is wanted again.
	Evicted bool `json:"evicted,omitempty"`
}

func (s *State) startProcess(f *framework, t *task) {
	s.launches++
	run := uuidOf(fmt.Sprint(s.epoch, "-", s.launches))
	t.Process = &process{Run: protocol.RunID(hex.EncodeToString(run)), Want: protocol.Run}
	s.reorder(f, t)
}

// signal has the agent stop or kill the task. An order is never softened.
func (s *State) signal(f *framework, t *task, want protocol.Want, evicted bool) {
	p := t.Process
	if p.Want == protocol.Run || !evicted {
		p.Evicted = evicted
	}
	if p.Want != protocol.Kill {
		p.Want = want
	}
	s.reorder(f, t)
}

// stopProcess gives the task a while to save before it is killed.
func (s *State) stopProcess(f *framework, t *task, evicted bool) {
	s.signal(f, t, protocol.Stop, evicted)
	s.killBy(f, t, s.now.Add(stopGrace))
}

// killBy never puts a kill off.
func (s *State) killBy(f *framework, t *task, deadline time.Time) {
	if t.Ends.IsZero() || deadline.Before(t.Ends) {
		s.setEnd(f, t, deadline)
	}
}

func (s *State) reorder(f *framework, t *task) {
	s.touch(f, t)
	stream := StreamOf(t.Agent)
	if len(s.outbox[stream]) == 0 {
		s.outbox[stream] = []Event{Reordered{}}
	}
}

// exited ends a task as its agent reports. One that had been signalled is never
// taken for finished, since a program that saves and stops may well exit with 0.
func (s *State) exited(f *framework, t *task, exit protocol.Exit) {
	p := t.Process
	toldToStop := p.Want != protocol.Run
	switch {
	case exit.Interrupted && !toldToStop:
		s.end(f, t, ending{Lost, allocator.Evicted, "its agent shut down"})
	case exit.Interrupted, toldToStop && (exit.Failure != "" || s.inGang(t)):
		s.end(f, t, killed(p.Evicted))
	case exit.Failure != "":
		s.end(f, t, ending{Failed, allocator.Failed, exit.Failure})
	default:
		s.end(f, t, finished)
	}
}

// programOf returns what a task runs, with all that it is told, and the name of its
// checkpoint folder.
func (s *State) programOf(f *framework, t *task) (program protocol.Program, checkpoint string) {
	info, err := s.alloc.Task(GlobalID(f.ID, t.ID))
	must(err)
	told := map[string]string{
		"TENDER_TASK":  string(t.ID),
		"TENDER_AGENT": string(t.Agent),
		"TENDER_PORTS": strings.Join(portsIn(info.Resources), ","),
		// Set but empty, it hides every GPU from a task that has none.
		"CUDA_VISIBLE_DEVICES": strings.Join(gpusIn(info.Devices), ","),
	}
	program, checkpoint = t.Program, hex.EncodeToString(uuidOf(string(info.ID)))
	if j, ok := s.jobs[t.Job]; ok {
		program, checkpoint = j.Spec.Program, j.checkpoint()
		maps.Copy(told, s.jobVariables(j, t))
	}
	env := map[string]string{}
	maps.Copy(env, program.Env)
	maps.Copy(env, told)
	return protocol.Program{Command: program.Command, Env: env}, checkpoint
}

func portsIn(r resources.Resources) (ports []string) {
	for item := range r.Filter(func(item resources.Item) bool { return item.Name() == "ports" }).All() {
		for _, span := range item.Ranges() {
			for port := span.Begin; port <= span.End && len(ports) < maxPorts; port++ {
				ports = append(ports, strconv.FormatUint(port, 10))
			}
		}
	}
	return ports
}

func gpusIn(devices []allocator.Device) (ids []string) {
	for _, device := range devices {
		if device.Resource == "gpus" {
			ids = append(ids, device.ID)
		}
	}
	return ids
}

// hostOf returns where the peers of a task reach it.
func (s *State) hostOf(id resources.AgentID) string {
	host, _ := s.machines[id].Attributes.Get(HostAttribute)
	return cmp.Or(host, string(id))
}
