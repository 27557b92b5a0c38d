// Package sim runs a scenario against the allocator. It plays the master and
// one framework for each role, through the public API.
package sim

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/resources"
)

const never = scenario.Never

// horizon is as far as the clock goes: about 126 years. Work that starts by
// then still ends at a time that can be represented.
const horizon = 2 * input.MaxTime

// maxQuietRounds is how often the allocator may ask for another round at one
// instant without doing anything, before the run is given up.
const maxQuietRounds = 10_000

// maxEvictingRounds is how many rounds at one instant may stop tasks. Saves and kills
// can take no time, so a circle of evictions would otherwise hold the clock for ever.
const maxEvictingRounds = 10_000

// zero is the date of the scenario's time 0.
var zero = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// ErrAllocator means that the allocator failed a call that the scenario gave no cause to fail.
var ErrAllocator = errors.New("the allocator failed")

// errJobRefused means that a job asks for what no request may.
var errJobRefused = errors.New("the allocator refuses it")

type simulation struct {
	scenario   *scenario.Scenario
	settings   scenario.Settings
	alloc      *allocator.Allocator
	frameworks frameworks
	onFinish   func()

	now               time.Duration
	jobs              []job
	byID              map[string]*job
	nextJob           int
	nextEvent         int
	open              int // submitted jobs that are not over
	runs              map[allocator.TaskID]*run
	tasksStarted      int
	removed           map[resources.AgentID]bool
	ends, checkpoints timers // of runs: when they stop, and when they next checkpoint
	idleDeadlines     int    // followed in a row while nothing else was left
	attempts          []Attempt
	queue             []Queue
}

// Run simulates a scenario under the settings, which replace its own. It calls
// onFinish, unless nil, as each job finishes.
func Run(sc *scenario.Scenario, settings scenario.Settings, onFinish func()) (*Result, error) {
	if err := sc.Check(settings); err != nil {
		return nil, err
	}
	s := &simulation{
		scenario: sc, settings: settings, onFinish: onFinish,
		runs: map[allocator.TaskID]*run{}, removed: map[resources.AgentID]bool{},
	}
	if err := s.setUp(); err != nil {
		return nil, err
	}
	for {
		next := s.nextInstant()
		if next == never {
			return s.result()
		}
		s.now = min(next, settings.Until)
		if s.now > horizon {
			return nil, fmt.Errorf(`%w: the run goes on past %.0f seconds: set "until"`, input.ErrLimit, horizon.Seconds())
		}
		if err := s.step(); err != nil {
			return nil, s.blame(err)
		}
		if s.now == settings.Until {
			return s.result()
		}
	}
}

// blame tells the scenario's faults from the allocator's.
func (s *simulation) blame(err error) error {
	if errors.Is(err, errJobRefused) {
		return err
	}
	return fmt.Errorf("%w at %s s: %w", ErrAllocator, inSeconds(s.now), err)
}

func inSeconds(d time.Duration) string {
	return strconv.FormatFloat(float64(d.Microseconds())/1e6, 'f', -1, 64)
}

// nextInstant returns when something can next happen, or never.
func (s *simulation) nextInstant() time.Duration {
	next := s.ends.next()
	if s.nextJob < len(s.jobs) {
		next = min(next, s.jobs[s.nextJob].Submit)
	} else if s.open == 0 {
		return never
	}
	if s.nextEvent < len(s.scenario.Events) {
		next = min(next, s.scenario.Events[s.nextEvent].At)
	}
	if next != never {
		s.idleDeadlines = 0
		return min(next, s.deadline())
	}
	// Only waiting jobs are left. The end of a hold or a delay may yet start
	// one, but holds that lead nowhere are renewed for ever, so each job gets a
	// few turns and no more.
	s.idleDeadlines++
	if deadline := s.deadline(); deadline <= horizon && s.idleDeadlines <= 64+2*s.open {
		return deadline
	}
	return never
}

func (s *simulation) deadline() time.Duration {
	if at, ok := s.alloc.NextDeadline(); ok {
		return at.Sub(zero)
	}
	return never
}

// step plays one instant. At the end of the run, tasks may stop but nothing starts.
func (s *simulation) step() error {
	if err := s.alloc.Advance(zero.Add(s.now)); err != nil {
		return err
	}
	if err := s.releaseDue(); err != nil || s.now == s.settings.Until {
		return err
	}
	for _, stage := range []func() error{s.reportCheckpoints, s.applyEvents, s.submitJobs, s.settle} {
		if err := stage(); err != nil {
			return err
		}
	}
	return nil
}

// settle allocates until nothing changes.
func (s *simulation) settle() error {
	for quiet, evicting := 0, 0; quiet < maxQuietRounds; {
		stopped := len(s.attempts)
		if err := s.alloc.Allocate(zero.Add(s.now)); err != nil {
			return err
		}
		answered, err := s.answerEvents()
		if len(s.attempts) > stopped {
			evicting++
		}
		switch {
		case err != nil:
			return err
		case evicting > maxEvictingRounds:
			last := s.attempts[len(s.attempts)-1]
			return fmt.Errorf("it keeps starting and evicting job %.64q", s.jobs[last.Job].ID)
		case answered:
			quiet = 0
		case s.deadline() > s.now:
			return nil
		default:
			quiet++
		}
	}
	return errors.New("it keeps asking for another round, and does nothing in it")
}

// answerEvents empties the allocator's queue, and reports whether it held anything.
func (s *simulation) answerEvents() (answered bool, err error) {
	// Offers are answered last: an event further on may still rescind one.
	for more := true; more; {
		more = false
		var offers []*allocator.Offer
		rescinded := map[allocator.OfferID]bool{}
		for event := range s.alloc.Events() {
			more, answered = true, true
			switch e := event.(type) {
			case *allocator.Offer:
				offers = append(offers, e)
			case *allocator.Rescind:
				rescinded[e.Offer] = true
			case *allocator.Notice:
				err = s.heed(e)
			case *allocator.Kill:
				err = s.kill(e.Task)
			case *allocator.Lost:
				err = s.kill(e.Task)
			case *allocator.Rejected:
				err = fmt.Errorf("task %s was rejected: %s", e.Task, e.Cause)
			}
			if err != nil {
				return true, err
			}
		}
		if err := s.frameworks.answer(slices.DeleteFunc(offers, func(o *allocator.Offer) bool { return rescinded[o.ID] })); err != nil {
			return true, err
		}
	}
	return answered, s.releaseDue() // a save may take no time
}
