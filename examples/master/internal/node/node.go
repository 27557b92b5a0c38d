// Package node keeps a [state.State] on one node of a Raft cluster, which may
// have only that node.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/tender/tender/examples/master/internal/state"
)

// ErrNotLeader means that this node does not lead, or stopped leading during the
// call. In that case the entry may or may not have been applied.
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
	// Lead is the first entry of each term in which this node leads.
	Lead state.Lead
	// Deliver receives the events of every entry, in order. It runs while the
	// state is locked, and must not block.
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
	storage io.Closer
	term    atomic.Pointer[context.Context] // the latest in which this node led
}

// Open reads the node's stored state and joins the cluster. Call [Node.Run] next.
func Open(config Config) (*Node, error) {
	if len(config.Peers) == 0 {
		config.Address, config.Peers = solo, []string{solo}
	}
	m, err := newMachine(config.Deliver)
	if err != nil {
		return nil, err
	}
	settings := raftSettings(config)
	store, err := openStorage(config.Dir, settings.Logger)
	if err != nil {
		return nil, err
	}
	n := &Node{config: config, machine: m, link: newLink(config.Address), storage: store}
	transport := raft.NewNetworkTransportWithLogger(n.link, linkPoolSize, linkTimeout, settings.Logger)
	n.raft, err = raft.NewRaft(settings, m, store.log, store.votes, store.snapshots, transport)
	if err != nil {
		// Raft only logs why a snapshot was refused.
		return nil, errors.Join(cmp.Or(m.failure(), err), transport.Close(), store.Close())
	}
	if err := n.join(); err != nil {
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

// join founds the cluster, or checks that the stored state belongs to it. Every
// node founds it alike, so they can start in any order.
func (n *Node) join() error {
	peers := slices.Sorted(slices.Values(n.config.Peers))
	var stored []string
	for _, server := range n.raft.GetConfiguration().Configuration().Servers {
		stored = append(stored, string(server.ID))
	}
	if len(stored) > 0 {
		if !slices.Equal(stored, peers) {
			return fmt.Errorf("%s belongs to the cluster %q, not to %q", n.config.Dir, stored, peers)
		}
		return nil
	}
	var members raft.Configuration
	for _, peer := range peers {
		members.Servers = append(members.Servers, raft.Server{ID: raft.ServerID(peer), Address: raft.ServerAddress(peer)})
	}
	err := n.raft.BootstrapCluster(members).Error()
	if errors.Is(err, raft.ErrCantBootstrap) {
		return nil // It has heard from the cluster, which will send it the members.
	}
	return err
}

// Propose stamps the entry with the time, and waits until a majority has stored
// it and this node has applied it. It returns the error of the entry's call.
func (n *Node) Propose(entry state.Entry) error {
	entry.Time = time.Now().UTC()
	data, err := entry.Encode()
	if err != nil {
		return err
	}
	future := n.raft.Apply(data, 0)
	if err := future.Error(); err != nil {
		return fmt.Errorf("%w: %w", ErrNotLeader, err)
	}
	err, _ = future.Response().(error)
	return err
}

// View calls read between two entries. It must not change the state or keep it.
func (n *Node) View(read func(*state.State)) {
	n.machine.mu.Lock()
	defer n.machine.mu.Unlock()
	read(n.machine.state)
}

// LastIndex returns the number of the last entry in this node's log.
func (n *Node) LastIndex() uint64 { return n.raft.LastIndex() }

// checkpoint spares the next start a replay of the log.
func (n *Node) checkpoint() {
	if err := n.raft.Snapshot().Error(); err != nil && !errors.Is(err, raft.ErrNothingNewToSnapshot) {
		n.config.Log.Warn("no snapshot taken", "error", err)
	}
}

func (n *Node) close() error {
	return errors.Join(n.raft.Shutdown().Error(), n.storage.Close())
}
