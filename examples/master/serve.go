package main

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/tender/tender/examples/master/internal/agentapi"
	"github.com/tender/tender/examples/master/internal/jobapi"
	"github.com/tender/tender/examples/master/internal/mesosapi"
	"github.com/tender/tender/examples/master/internal/node"
	"github.com/tender/tender/examples/master/internal/operator"
	"github.com/tender/tender/examples/master/internal/page"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/examples/master/internal/stream"
	"github.com/tender/tender/examples/master/internal/wireapi"
	"github.com/tender/tender/resources"
)

// agentResources is what each simulated agent has.
const agentResources = "cpus:8;mem:16384;disk:102400;ports:[31000-32000]"

// maxPoll is the longest time between two reports of a real agent.
const maxPoll = 2 * time.Second

// serve runs one node on the listener until ctx ends or the node fails.
func serve(ctx context.Context, listener net.Listener, c config, log *slog.Logger) error {
	streams := new(stream.Set)
	n, err := node.Open(node.Config{
		Peers: c.peers, Address: c.listen, Dir: c.data, FromSnapshot: c.fromSnapshot,
		Allocator: c.allocator, Secret: c.secret, TLS: c.peerTLS,
		Lead: state.Lead{
			Agents: c.agents, Resources: resources.MustParse(agentResources),
			Real: c.realAgents, Silence: c.silence, Absence: c.absence,
		},
		Deliver: streams.Deliver,
		Log:     log,
	})
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	if c.serverTLS != nil {
		listener = tls.NewListener(listener, c.serverTLS)
	}
	mux := routes(c, &stream.Relay{Node: n, Streams: streams, Heartbeat: c.heartbeat, Log: log})
	// The read timeout covers a request, and not the stream that answers it.
	server := &http.Server{
		Handler: c.secret.Guard(mux), ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}

	ctx, stop := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() {
		defer stop()
		served <- server.Serve(listener)
	}()
	log.Info("listening", "address", listener.Addr())
	if c.secret != "" {
		log.Info("every route needs the secret", "file", c.secretFile)
	} else if !isLoopback(listener.Addr()) {
		log.Warn("there is no authentication: whoever can reach this address controls the cluster")
	}

	err = errors.Join(n.Run(ctx), shutDown(server))
	if cause := <-served; !errors.Is(cause, http.ErrServerClosed) {
		err = errors.Join(err, cause)
	}
	return err
}

func routes(c config, relay *stream.Relay) *http.ServeMux {
	mux, n := http.NewServeMux(), relay.Node
	(&mesosapi.API{Relay: relay, MaxOffers: c.maxOffers}).AddRoutes(mux)
	wireapi.AddRoutes(mux, relay)
	operator.AddRoutes(mux, n)
	page.AddRoutes(mux, n)
	if c.realAgents {
		agents := &agentapi.API{Node: n, Streams: relay.Streams, Poll: min(maxPoll, c.silence/4)}
		agents.AddRoutes(mux)
		(&jobapi.API{Node: n, Output: agents.Output}).AddRoutes(mux)
	}
	if len(c.peers) > 0 {
		mux.HandleFunc("GET "+node.PeerPath, n.ServePeer)
	}
	return mux
}

// shutDown gives the calls under way a moment to say why they failed.
func shutDown(server *http.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), 250*time.Millisecond)
	defer cancel()
	_ = server.Shutdown(ctx)
	return server.Close()
}

func isLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}
