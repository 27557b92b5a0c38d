package allocator

import (
	"errors"
	"fmt"
	"io"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/timers"
	"github.com/tender/tender/allocator/internal/wire"
	"github.com/tender/tender/roles"
)

// snapshotVersion names the format that the methods of archive describe. Any
// change to what they code needs a new version, and code that reads the old.
const snapshotVersion = 2

// Snapshot writes the allocator's whole state, undelivered events and pending
// waits included. Equal states give equal bytes. Of the [Config] it holds only the
// epoch and the names of the hooks.
func (a *Allocator) Snapshot(w io.Writer) error {
	if a.inHook {
		return ErrInHook
	}
	if w == nil {
		return fmt.Errorf("%w: the writer is nil", ErrInvalid)
	}
	s := newArchive(a, wire.NewWriter(), snapshotVersion)
	if s.code(); s.Err() != nil {
		return fmt.Errorf("encoding the snapshot: %w", s.Err())
	}
	if err := wire.Seal(w, snapshotVersion, s.Bytes()); err != nil {
		return fmt.Errorf("writing the snapshot: %w", err)
	}
	return nil
}

// Restore reads a snapshot of this or an earlier release, and reads no further.
// Given the same [Config] and the same calls, the allocator then emits the same
// events as the one that wrote it. It calls no hook.
//
// The Config must name every hook that the writer had; to retire one, keep its
// name with no fields set. If it differs otherwise, call [Allocator.Reconsider].
// An Epoch above the snapshot's acts as [Allocator.RaiseEpoch].
func Restore(r io.Reader, config Config) (*Allocator, error) {
	if r == nil {
		return nil, fmt.Errorf("%w: the reader is nil", ErrInvalid)
	}
	a, err := New(config)
	if err != nil {
		return nil, err
	}
	body, version, err := wire.Open(r, snapshotVersion)
	if flaw, ok := errors.AsType[wire.Flaw](err); ok {
		return nil, fmt.Errorf("%w: %w", ErrSnapshot, flaw)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the snapshot: %w", err)
	}
	s := newArchive(a, wire.NewReader(body), version)
	s.code()
	switch s.Require(len(s.Bytes()) == 0, "there are bytes after the end"); {
	case s.missingHook != "":
		return nil, fmt.Errorf("the snapshot needs %w in the config", notFound("hook", s.missingHook))
	case s.Err() != nil:
		return nil, fmt.Errorf("%w: it is damaged: %w", ErrSnapshot, s.Err())
	case config.Epoch > a.state.Epoch:
		return a, a.RaiseEpoch(config.Epoch)
	}
	return a, nil
}

// An archive writes an allocator, or reads into a new one. Each of its methods
// codes the fields of one kind of thing and then, if it has read them, checks
// them and files the thing as a call would have. What can be worked out is not stored.
type archive struct {
	*wire.Codec
	*pools
	a *Allocator
	// version is that of the format. What a later one added is coded only from that version on.
	version uint32

	agents     wire.Table[cluster.Agent]
	frameworks wire.Table[cluster.Framework]
	clients    wire.Table[cluster.Client]
	jobs       wire.Table[cluster.Job]
	claims     wire.Table[cluster.Claim]

	seq         uint64 // no seq that it reads may be above it
	missingHook string
}

func newArchive(a *Allocator, c *wire.Codec, version uint32) *archive {
	return &archive{Codec: c, pools: newPools(), a: a, version: version}
}

func (s *archive) code() {
	a := s.a
	// Filing things disturbs these, so they are put in place last.
	stale, recovering, turns := a.state.Flags(), a.recovering, a.whole.Memory.Turns
	s.seq, a.recovering = a.state.Seq, false
	wire.Int(s.Codec, &s.seq, &turns)
	s.Bool(&recovering)
	for i := range stale {
		s.Bool(&stale[i])
	}
	for _, section := range []func(){
		s.codeHookNames, s.codeClock, s.codeEvents, s.codeRoles, s.codePackers, s.codeAgents, s.codeFrameworks, s.codeJobs,
		s.codeTasks, s.codeOffers, s.codeBindings, s.codeHolds, s.codeClaims, s.codeNotices, s.codeInverseOffers,
		s.codeLife, s.codeHistory,
		s.codeTurn,
	} {
		if s.Err() == nil {
			section()
		}
	}
	a.recovering = recovering
	if s.Loaded() {
		s.finish()
		a.state.SetFlags(stale)
		a.state.Seq, a.whole.Memory.Turns = s.seq, turns
		a.recovering = recovering && a.agentsBack() < a.state.Settings.Quorum
	}
}

func (s *archive) finish() {
	for _, t := range s.a.state.Tasks {
		if t.Binding == nil {
			s.a.state.WatchAge(t)
		}
	}
	for _, c := range s.clients.All() {
		s.Require(c.Subscribed || c.Tasks.Len() > 0, "a framework is in a role for no reason")
	}
	if !s.reclaiming() {
		s.a.state.WithdrawUnneeded()
	}
	s.a.settle()
}

func (s *archive) codeHookNames() {
	var names []string
	for _, h := range s.a.hooks.all {
		if !s.Reading() {
			names = append(names, h.Name)
		}
	}
	wire.Slice(s.Codec, &names, func(name *string) {
		if wire.Text(s.Codec, name); s.Loaded() && !s.Require(s.a.hooks.named(*name) != nil, "a hook is missing") {
			s.missingHook = *name
		}
	})
}

func (s *archive) codeClock() {
	a, n := s.a, &s.a.counters
	s.Time(&a.state.Origin)
	s.Bool(&a.state.Started)
	wire.Int(s.Codec, &a.state.Now)
	wire.Int(s.Codec, &a.state.Epoch, &a.state.Offers.Seq,
		&n.Rounds, &n.OffersMade, &n.OffersAccepted, &n.OffersDeclined, &n.OffersRescinded,
		&n.TasksLaunched, &n.TasksRejected, &n.TasksEvicted, &n.TasksKilled, &n.TasksLost,
		&n.NoticesSent, &n.NoticesWithdrawn, &n.HookPanics)
	s.Require(a.state.Now >= 0 && a.state.Now < timers.Never && max(s.seq, a.state.Offers.Seq) < 1<<63, "the clock is out of range")
}

func (s *archive) codeTurn() {
	if s.version >= 2 {
		wire.Text(s.Codec, &s.a.whole.Turn.Next)
	}
}

func (s *archive) codeRoles() {
	configs := s.a.roles
	wire.Slice(s.Codec, &configs, func(c *roles.Config) {
		wire.Text(s.Codec, &c.Path)
		s.Float(&c.Weight)
		s.quantities.Code(s.Codec, &c.Guarantee)
		s.quantities.Code(s.Codec, &c.Keep)
		s.limits.Code(s.Codec, &c.Limit)
		s.Bool(&c.LendAlways)
		if s.version >= 2 {
			s.limits.Code(s.Codec, &c.ChildLimit)
		}
	})
	if s.Loaded() {
		_, err := s.a.SetRoles(RoleUpdate{Roles: configs, Force: true})
		s.Fail(err)
	}
}

// codeSeq codes a number that orders things, which must be above that of the thing before.
func (s *archive) codeSeq(seq, last *uint64) {
	wire.Int(s.Codec, seq)
	s.Require(*seq > *last && *seq <= s.seq, "things are out of order")
	*last = *seq
}
