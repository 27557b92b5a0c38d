package node

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/hashicorp/raft"

	"github.com/tender/tender/examples/master/internal/access"
)

// PeerPath is where a node expects [Node.ServePeer] on the others.
const PeerPath = "/raft"

const (
	linkProtocol   = "tender-raft/1"
	settingsHeader = "Tender-Settings"
	linkPoolSize   = 3
	linkTimeout    = 5 * time.Second
)

// link carries Raft over upgraded HTTP connections. A node then has one address,
// and the leader's address in Raft is also the one to redirect clients to.
type link struct {
	address  address
	secret   access.Secret
	tls      *tls.Config
	settings string // a digest of the allocator's
	incoming chan net.Conn
	closed   context.Context
	close    context.CancelFunc
}

func newLink(config Config) *link {
	closed, closeLink := context.WithCancel(context.Background())
	settings, _ := json.Marshal(config.Allocator) // They were read from JSON.
	return &link{
		address: address(config.Address), secret: config.Secret, tls: config.TLS,
		settings: fmt.Sprintf("%x", sha256.Sum256(settings)),
		incoming: make(chan net.Conn), closed: closed, close: closeLink,
	}
}

func (l *link) scheme() string {
	if l.tls != nil {
		return "https"
	}
	return "http"
}

// ServePeer takes a connection from another node.
func (n *Node) ServePeer(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Connection", "Upgrade")
	w.Header().Set("Upgrade", linkProtocol)
	if r.Header.Get("Upgrade") != linkProtocol {
		http.Error(w, "this route is for the other masters", http.StatusUpgradeRequired)
		return
	}
	if r.Header.Get(settingsHeader) != n.link.settings {
		http.Error(w, "its -config or its release differs from this node's", http.StatusConflict)
		return
	}
	w.WriteHeader(http.StatusSwitchingProtocols)
	// The peer sends nothing until it has the answer, so nothing is buffered.
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	select {
	case n.link.incoming <- conn:
	case <-n.link.closed.Done():
		conn.Close()
	}
}

func (l *link) Dial(peer raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	dialer := net.Dialer{Timeout: timeout}
	conn, err := dialer.DialContext(l.closed, "tcp", string(peer))
	if err != nil {
		return nil, err
	}
	if l.tls != nil {
		config := l.tls.Clone()
		config.ServerName, _, _ = net.SplitHostPort(string(peer))
		conn = tls.Client(conn, config)
	}
	if err := l.upgrade(conn, peer, time.Now().Add(timeout)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func (l *link) upgrade(conn net.Conn, peer raft.ServerAddress, deadline time.Time) error {
	if err := conn.SetDeadline(deadline); err != nil {
		return err
	}
	request, err := http.NewRequest(http.MethodGet, l.scheme()+"://"+string(peer)+PeerPath, nil)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {linkProtocol}, settingsHeader: {l.settings}}
	l.secret.Sign(request)
	if err := request.Write(conn); err != nil {
		return err
	}
	const maxAnswer = 4 << 10
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxAnswer)), request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusSwitchingProtocols {
		cause, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s refuses this node with status %d: %.200q", peer, response.StatusCode, bytes.TrimSpace(cause))
	}
	return conn.SetDeadline(time.Time{})
}

func (l *link) Accept() (net.Conn, error) {
	select {
	case conn := <-l.incoming:
		return conn, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

func (l *link) Addr() net.Addr { return l.address }

func (l *link) Close() error {
	l.close()
	return nil
}

type address string

func (address) Network() string  { return "tcp" }
func (a address) String() string { return string(a) }
