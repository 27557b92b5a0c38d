// Package node is one member of a Raft cluster, which may have no other. It keeps
// a [state.Replica] and, while it leads, the [state.State] that decides.
package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/access"
	"github.com/tender/tender/examples/master/internal/state"
)

// ErrNotLeader means that this node does not lead, or stopped leading during the
// call. In that case the call may or may not have taken effect.
var ErrNotLeader = errors.New("this node is not the leader")

// solo stands for the address of a node without peers, so that its state does
// not depend on the port that it listens on.
const solo = "solo"

// Config describes a node.
type Config struct {
	// Peers are the HTTP addresses of all nodes, and Address is this node's among
	// them. A node without peers needs neither.
	Peers   []string
	Address string
	// Dir holds the log and snapshots. If it is empty, they are kept in memory.
	Dir string
	// FromSnapshot lets a node whose log is damaged go on from its snapshot.
	FromSnapshot bool
	// Allocator is the settings under which this node decides. Nodes whose settings
	// differ refuse each other, so that an election never changes them.
	Allocator allocator.Config
	// Secret goes with every connection to a peer, which uses TLS unless that is nil.
	Secret access.Secret
	TLS    *tls.Config
	// Lead is the first call of each term in which this node leads.
	Lead state.Lead
	// Deliver receives the events of every call, in order, once what came of the
	// call is stored. It must not block.
	Deliver func(state.Outbox)
	// Log receives the messages of the node and of Raft.
	Log *slog.Logger
}

// Node is a member of the cluster. It is safe for concurrent use.
type Node struct {
	config  Config
	raft    *raft.Raft
	machine *machine
	link    *link
	// forwarder ignores the proxy settings of the environment, as the link does.
	forwarder *http.Transport
	storage   io.Closer
	term      atomic.Pointer[term] // the latest in which this node led
}

// Open reads the node's stored state and joins the cluster. Call [Node.Run] next.
func Open(config Config) (*Node, error) {
	if len(config.Peers) == 0 {
		config.Address, config.Peers = solo, []string{solo}
	}
	settings := raftSettings(config)
	store, err := openStorage(config, settings.Logger)
	if err != nil {
		return nil, err
	}
	m := newMachine()
	n := &Node{config: config, machine: m, link: newLink(config), storage: store}
	n.forwarder = &http.Transport{TLSClientConfig: config.TLS, IdleConnTimeout: 30 * time.Second}
	transport := raft.NewNetworkTransportWithLogger(n.link, linkPoolSize, linkTimeout, settings.Logger)
	err = store.found(settings, transport, config.Peers)
	if err == nil {
		watched := watchedStore{store.log, config.Dir, m.fail}
		n.raft, err = raft.NewRaft(settings, m, watched, watched, store.snapshots, transport)
	}
	if err != nil {
		// Raft only logs why a snapshot was refused.
		return nil, errors.Join(cmp.Or(m.failure(), err), transport.Close(), store.Close())
	}
	if err := n.checkMembers(); err != nil {
		return nil, errors.Join(err, n.close())
	}
	return n, nil
}

func raftSettings(config Config) *raft.Config {
	settings := raft.DefaultConfig()
	settings.LocalID = raft.ServerID(config.Address)
	settings.Logger = hclog.FromStandardLogger(
		slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
		&hclog.LoggerOptions{Name: "raft", Level: hclog.Error},
	)
	if len(config.Peers) == 1 { // There is nobody to wait for.
		settings.HeartbeatTimeout, settings.ElectionTimeout = 20*time.Millisecond, 20*time.Millisecond
	}
	settings.LeaderLeaseTimeout = settings.HeartbeatTimeout
	return settings
}

// checkMembers checks that the stored state belongs to this cluster.
func (n *Node) checkMembers() error {
	peers := slices.Sorted(slices.Values(n.config.Peers))
	var stored []string
	for _, server := range n.raft.GetConfiguration().Configuration().Servers {
		stored = append(stored, string(server.ID))
	}
	if len(stored) > 0 && !slices.Equal(stored, peers) {
		return fmt.Errorf("%s belongs to the cluster %q, not to %q", n.config.Dir, stored, peers)
	}
	return nil
}

// Do makes a call, and waits until a majority has stored what came of it. It
// returns the error of the call.
func (n *Node) Do(call state.Call) error {
	t, leading := n.leading()
	if !leading {
		return n.whyNotLeading()
	}
	return t.do(call)
}

// Post is like [Node.Do], but does not wait until the outcome is stored. It is for
// a call that a change of leader may undo without harm.
func (n *Node) Post(call state.Call) error {
	t, leading := n.leading()
	if !leading {
		return n.whyNotLeading()
	}
	_, err := t.join(t.applying(call))
	return err
}

// View calls read between two calls, and then waits until a majority confirms
// that what it saw is current. Read must not change the state or keep it.
func (n *Node) View(read func(*state.State) error) error {
	t, leading := n.leading()
	if !leading {
		return n.whyNotLeading()
	}
	return t.use(read)
}

// Peek is like [Node.View] on any node, but the state may be stale. A follower's
// has no offers, and is built from its records for the occasion.
func (n *Node) Peek(read func(*state.State)) error {
	if t, leading := n.leading(); leading {
		t.peek(read)
		return nil
	}
	s, err := n.machine.state(n.config.Allocator)
	if err == nil {
		read(s)
	}
	return err
}

// LastIndex returns the number of the last entry in this node's log.
func (n *Node) LastIndex() uint64 { return n.raft.LastIndex() }

// checkpoint spares the next start a replay of the log.
func (n *Node) checkpoint() {
	err := await(n.machine.failed, n.raft.Snapshot())
	if err != nil && !errors.Is(err, raft.ErrNothingNewToSnapshot) {
		n.config.Log.Warn("no snapshot taken", "error", err)
	}
}

func (n *Node) close() error {
	return errors.Join(n.raft.Shutdown().Error(), n.storage.Close())
}

// await gives up when ctx ends, since Raft answers nothing once its store has failed.
func await(ctx context.Context, future raft.Future) error {
	done := make(chan error, 1)
	go func() { done <- future.Error() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
