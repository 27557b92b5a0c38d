package node

import (
	"net/http"
	"net/url"
	"time"
)

// A request waits this long for an election to end, looking again at this interval.
const (
	electionWait = 2 * time.Second
	electionPoll = 20 * time.Millisecond
)

// Elsewhere answers a request that reached a follower. The URL is the same
// request's at the leader.
type Elsewhere func(w http.ResponseWriter, r *http.Request, leader *url.URL)

// Redirect sends the client to the leader.
func Redirect(w http.ResponseWriter, r *http.Request, leader *url.URL) {
	http.Redirect(w, r, leader.String(), http.StatusTemporaryRedirect)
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
				elsewhere(w, r, &url.URL{Scheme: "http", Host: string(leader), Path: r.URL.Path, RawQuery: r.URL.RawQuery})
				return
			}
			time.Sleep(electionPoll)
		}
		http.Error(w, "no leader is elected", http.StatusServiceUnavailable)
	})
}
