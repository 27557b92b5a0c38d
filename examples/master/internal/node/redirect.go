package node

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"
)

// A request waits this long for an election to end, looking again at this interval.
const (
	electionWait = 2 * time.Second
	electionPoll = 20 * time.Millisecond
)

const (
	forwardTimeout = 5 * time.Second
	// via marks a forwarded call, so that two nodes never pass one back and forth.
	via = "1.1 tender"
)

// Elsewhere answers a request that reached a follower. The URL is the same
// request's at the leader.
type Elsewhere func(w http.ResponseWriter, r *http.Request, leader *url.URL)

// Redirect sends the client to the leader.
func (*Node) Redirect(w http.ResponseWriter, r *http.Request, leader *url.URL) {
	http.Redirect(w, r, leader.String(), http.StatusTemporaryRedirect)
}

// Forward has the leader answer through this node. A leader that has not begun to
// answer in time is taken for frozen.
func (n *Node) Forward(w http.ResponseWriter, r *http.Request, leader *url.URL) {
	if r.Header.Get("Via") == via {
		n.Redirect(w, r, leader)
		return
	}
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	patience := time.AfterFunc(forwardTimeout, func() { cancel(fmt.Errorf("no answer in %v", forwardTimeout)) })
	defer patience.Stop()
	proxy := httputil.ReverseProxy{
		Transport: n.forwarder,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL = leader
			p.Out.Header.Set("Via", via)
		},
		ModifyResponse: func(*http.Response) error {
			patience.Stop() // The body may be a stream.
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "the leader does not answer: "+err.Error(), http.StatusServiceUnavailable)
		},
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
}

// LeaderOnly passes a request to here if this node leads, and to elsewhere if
// another does. If none does, the answer is 503.
func (n *Node) LeaderOnly(here http.Handler, elsewhere Elsewhere) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for range electionWait / electionPoll {
			if _, leading := n.Term(); leading {
				here.ServeHTTP(w, r)
				return
			}
			if leader, _ := n.raft.LeaderWithID(); leader != "" && string(leader) != n.config.Address {
				elsewhere(w, r, &url.URL{Scheme: n.link.scheme(), Host: string(leader), Path: r.URL.Path, RawQuery: r.URL.RawQuery})
				return
			}
			time.Sleep(electionPoll)
		}
		http.Error(w, "no leader is elected", http.StatusServiceUnavailable)
	})
}
