package state

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/protocol"
)

// schedule is the framework of jobs: it accepts every offer, and passes every
// notice on to its victims.
func (s *State) schedule(f *framework, event allocator.Event) {
	switch e := event.(type) {
	case *allocator.Offer:
		f.gathered = append(f.gathered, e.ID)
		if len(f.gathered) >= e.GangSize {
			offers := f.gathered
			f.gathered = nil
			s.launchRanks(f, s.jobs[protocol.JobID(e.Request)], offers)
		}
	case *allocator.Launch:
		_, t := s.find(e.Task)
		j := s.jobs[t.Job]
		j.Ranks[t.Rank].Agent, j.Ranks[t.Rank].Run = t.Agent, t.Process.Run
		must(s.alloc.UpdateTask(allocator.TaskUpdate{ID: e.Task, Save: j.Spec.Save}))
	}
}

// launchRanks puts the lowest ranks that wait on the offers.
func (s *State) launchRanks(f *framework, j *job, offers []allocator.OfferID) {
	before := slices.Clone(j.Ranks)
	accept := allocator.Accept{Framework: f.ID, Offers: offers, Refuse: allocator.For(0)}
	var tasks []*task
	for rank := 0; rank < len(j.Ranks) && len(tasks) < len(offers); rank++ {
		if r := &j.Ranks[rank]; !r.Running && !r.Finished {
			r.Running, r.Attempts = true, r.Attempts+1
			accept.Tasks = append(accept.Tasks, allocator.Task{ID: GlobalID(f.ID, j.taskID(rank)), Offer: offers[len(tasks)]})
			tasks = append(tasks, &task{ID: j.taskID(rank), Job: j.Spec.ID, Rank: rank})
		}
	}
	s.changed.jobs.add(j.Spec.ID)
	if err := s.alloc.Accept(accept); err != nil {
		j.Ranks, j.Message = before, err.Error()
		must(Decline{Framework: f.ID, Offers: offers}.apply(s))
		return
	}
	for _, t := range tasks {
		f.Tasks[t.ID] = t
	}
}

func (s *State) rankEnded(j *job, rank int, how ending) {
	r := &j.Ranks[rank]
	r.Running, r.Finished = false, how.state == Finished
	s.changed.jobs.add(j.Spec.ID)
	if how.outcome == allocator.Finished {
		j.counted++
	}
	if how.state == Failed {
		j.Failures++
		j.Message = fmt.Sprintf("rank %d on %s: %s", rank, r.Agent, how.message)
	}
	_, finished := j.count()
	switch {
	case how.state == Failed && j.Result != protocol.Cancelled && (j.Failures > j.Spec.Retries || j.Result != ""):
		s.conclude(j, protocol.Failed)
	case j.Result != "":
	case r.Finished && (j.elastic() || finished == len(j.Ranks)):
		s.conclude(j, protocol.Finished)
	case !r.Finished && j.rigid():
		s.regroup(j)
	}
	s.closeIfDone(j)
}

// regroup has a broken gang start again with every rank, once the last has stopped.
func (s *State) regroup(j *job) {
	for rank := range j.Ranks {
		j.Ranks[rank].Finished = false
	}
	// The allocator kills the rest only in its next round. One that exits before then
	// must not count as finished.
	for _, t := range s.tasksOf(j) {
		if !stopping(t) {
			s.signal(s.frameworks[j.framework()], t, protocol.Kill, true)
		}
	}
	if running, _ := j.count(); running == 0 {
		must(s.declare(j))
	}
}

func (s *State) inGang(t *task) bool {
	j, ok := s.jobs[t.Job]
	return ok && j.rigid()
}

func (s *State) jobVariables(j *job, t *task) map[string]string {
	variables := map[string]string{
		"TENDER_JOB":     string(j.Spec.ID),
		"TENDER_RANK":    strconv.Itoa(t.Rank),
		"TENDER_SIZE":    strconv.Itoa(j.Spec.Size()),
		"TENDER_ATTEMPT": strconv.Itoa(j.Ranks[t.Rank].Attempts),
	}
	if j.rigid() || j.elastic() {
		variables["TENDER_PEERS"] = strings.TrimRight(strings.Join(s.peersOf(j), ","), ",")
	}
	return variables
}

// peersOf returns the host of each rank that runs, with its first port if it has one.
func (s *State) peersOf(j *job) []string {
	peers := make([]string, len(j.Ranks))
	for _, t := range s.tasksOf(j) {
		info, err := s.alloc.Task(GlobalID(j.framework(), t.ID))
		must(err)
		peers[t.Rank] = s.hostOf(t.Agent)
		if ports := portsIn(info.Resources); len(ports) > 0 {
			peers[t.Rank] = net.JoinHostPort(peers[t.Rank], ports[0])
		}
	}
	return peers
}
