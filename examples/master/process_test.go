package main

import (
	"bytes"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const asMaster = "TENDER_TEST_AS_MASTER"

// TestMain lets the test binary stand in for the command, so that the nodes of
// a cluster need no build of their own and share the test's race detector.
func TestMain(m *testing.M) {
	switch {
	case os.Getenv(asMaster) == "":
		m.Run()
	case os.Getenv("TENDER_RUN") != "":
		asTask()
	default:
		go func() { // However the test ends, its nodes do not outlive it.
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(1)
		}()
		main()
	}
}

// asTask is what the test binary does as an agent's task.
var asTask = main

// process is a node or an agent, which can be stopped and started again.
type process struct {
	master
	t       *testing.T
	data    string
	args    []string
	command *exec.Cmd
	log     bytes.Buffer
}

// startCluster gives the nodes three simulated agents, unless there are other flags.
func startCluster(t *testing.T, size int, flags ...string) []*process {
	t.Helper()
	if len(flags) == 0 {
		flags = []string{"-agents", "3"}
	}
	addresses := freeAddresses(t, size)
	var nodes []*process
	for _, address := range addresses {
		data := t.TempDir()
		p := startProcess(t, append([]string{"-listen", address, "-peers", strings.Join(addresses, ","), "-data", data}, flags...)...)
		p.master, p.data = master(address), data
		nodes = append(nodes, p)
	}
	return nodes
}

func startProcess(t *testing.T, args ...string) *process {
	t.Helper()
	p := &process{t: t, args: args}
	p.start()
	t.Cleanup(func() {
		_ = p.stop(os.Kill)
		assert.NotRegexp(t, "DATA RACE|panic", p.log.String())
		if t.Failed() {
			t.Logf("log of %s:\n%s", args, &p.log)
		}
	})
	return p
}

func freeAddresses(t *testing.T, n int) (addresses []string) {
	t.Helper()
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

func (p *process) start() {
	p.t.Helper()
	p.command = exec.Command(os.Args[0], p.args...)
	p.command.Env = append(os.Environ(), asMaster+"=1", "GORACE=atexit_sleep_ms=0")
	p.command.Stderr = &p.log
	_, err := p.command.StdinPipe()
	require.NoError(p.t, err)
	require.NoError(p.t, p.command.Start())
}

func (p *process) stop(signal os.Signal) error {
	if err := p.command.Process.Signal(signal); err != nil {
		return err
	}
	return p.command.Wait()
}

// leaderOf waits until a node leads, and returns it and another.
func leaderOf(t *testing.T, nodes []*process) (leader, follower *process) {
	t.Helper()
	eventually(t, "a node leads", func() bool {
		for i, p := range nodes {
			if p.metric("tender_leader") == "1" {
				leader, follower = p, nodes[(i+1)%len(nodes)]
			}
		}
		return leader != nil
	})
	return leader, follower
}
