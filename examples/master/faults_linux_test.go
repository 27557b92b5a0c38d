package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// TestFullDisk stands a limit on the size of the node's files in for a full disk.
func TestFullDisk(t *testing.T) {
	nodes := startCluster(t, 1)
	p, _ := leaderOf(t, nodes)
	const size = 256 << 10
	require.NoError(t, unix.Prlimit(p.command.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: size}, nil))

	var last, refused answer
	for i := 0; refused.status == 0 && i < 1000; i++ {
		a := p.putQuota(fmt.Sprintf(`{"roles": [{"role": "%s%d"}]}`, strings.Repeat("r", 500), i))
		if a.status == http.StatusOK {
			last = a
		} else {
			refused = a
		}
	}
	assert.Equal(t, http.StatusServiceUnavailable, refused.status)
	assert.Contains(t, refused.body, "cannot write the log")
	require.ErrorContains(t, p.command.Wait(), "exit status 1")
	assert.Regexp(t, "master: cannot write the log in .*file too large; make room", p.log.String())

	p.start()
	leaderOf(t, nodes)
	assert.Equal(t, last.body, p.get("/quota").body)
}

func TestFrozenLeader(t *testing.T) {
	nodes := startCluster(t, 3)
	atLeader(t, nodes, func(leader, _ *process) bool { return leader.putQuota(`{"roles": []}`).status == http.StatusOK })
	var frozen, follower *process
	atLeader(t, nodes, func(l, f *process) bool {
		frozen, follower = l, f
		return f.get("/quota").header.Get("Location") == l.url("/quota")
	})
	require.NoError(t, frozen.command.Process.Signal(syscall.SIGSTOP))
	// Its threads run on for a moment, in which it could rightly answer.
	require.NoError(t, unix.Waitid(unix.P_PID, frozen.command.Process.Pid, new(unix.Siginfo), unix.WSTOPPED, nil))

	// The calls wait in the frozen node's socket, to be the first that it sees on waking.
	reads := make(chan answer)
	const readers = 5
	for range readers {
		go func() { reads <- frozen.get("/quota") }()
	}
	header := http.Header{"Content-Type": {"application/json"}, "Mesos-Stream-Id": {"s"}}
	forwarded := follower.try(http.MethodPost, "/api/v1/scheduler", `{"type": "REVIVE", "framework_id": {"value": "f"}}`, header)
	assert.Contains(t, []int{http.StatusServiceUnavailable, http.StatusForbidden}, forwarded.status, forwarded.body)

	var others []*process
	for _, p := range nodes {
		if p != frozen {
			others = append(others, p)
		}
	}
	atLeader(t, others, func(leader, _ *process) bool { return leader.putQuota(engQuota).status == http.StatusOK })
	require.NoError(t, frozen.command.Process.Signal(syscall.SIGCONT))
	for range readers {
		a := <-reads
		assert.Contains(t, []int{http.StatusServiceUnavailable, http.StatusTemporaryRedirect}, a.status, a.body)
	}
}

// TestDamagedNodeRejoins follows the advice that a node gives, with the secret in its default place.
func TestDamagedNodeRejoins(t *testing.T) {
	addresses := freeAddresses(t, 3)
	var nodes []*process
	for _, address := range addresses {
		data := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(data, "secret"), []byte(testSecret), 0o600))
		p := startProcess(t, "-real-agents", "-listen", address, "-peers", strings.Join(addresses, ","), "-data", data)
		p.master, p.data = master(address), data
		nodes = append(nodes, p)
	}
	atLeader(t, nodes, func(leader, _ *process) bool {
		return leader.try(http.MethodPost, "/reports", `{"agent": {"ID": "a", "Resources": "cpus:4"}}`, http.Header{}).status == http.StatusOK
	})
	_, p := leaderOf(t, nodes)
	require.ErrorContains(t, p.stop(syscall.SIGKILL), "killed")
	require.NoError(t, os.Truncate(filepath.Join(p.data, "raft.db"), 0))
	p.start()
	require.ErrorContains(t, p.command.Wait(), "exit status 1")

	advice := regexp.MustCompile(`move (\S+) and (\S+) out of (\S+) and start again`).FindStringSubmatch(p.log.String())
	require.NotNil(t, advice)
	for _, name := range advice[1:3] {
		require.NoError(t, os.RemoveAll(filepath.Join(advice[3], name)))
	}
	p.start()
	eventually(t, "it is sent the state", func() bool { return p.metric("tender_agents") == "1" })
}
