package agent

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/examples/master/internal/client"
	"github.com/tender/tender/examples/master/internal/protocol"
)

const secret = "not-a-secret-at-all"

func newAgent(t *testing.T) *agent {
	secretFile := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secretFile, []byte(secret), 0o600))
	c, err := client.New(client.Options{Masters: "127.0.0.1:0", SecretFile: secretFile})
	require.NoError(t, err)
	config := Config{Dir: t.TempDir(), Checkpoints: t.TempDir(), Client: c, Log: slog.New(slog.DiscardHandler)}
	h, err := openHome(config.Dir)
	require.NoError(t, err)
	a := newAgentIn(h, config)
	t.Cleanup(func() {
		a.obey(protocol.Orders{})
		h.close()
	})
	return a
}

// Run IDs mark processes across the whole machine, so each test has its own.
func runIDFor(t *testing.T) protocol.RunID {
	t.Helper()
	return protocol.RunID(strconv.FormatInt(time.Now().UnixNano(), 16) + strconv.Itoa(os.Getpid()))
}

func order(id protocol.RunID, want protocol.Want, command ...string) protocol.Orders {
	o := protocol.Order{Want: want, Program: protocol.Program{Command: command}, Checkpoint: "job"}
	return protocol.Orders{Runs: map[protocol.RunID]protocol.Order{id: o}}
}

// runToEnd returns a command's exit and output.
func runToEnd(t *testing.T, a *agent, command ...string) (protocol.Exit, string) {
	id := runIDFor(t)
	a.obey(order(id, protocol.Run, command...))
	if len(a.running) > 0 {
		a.note(<-a.exits)
	}
	return a.ended[id], string(a.home.output(id))
}

func awaitOutput(t *testing.T, a *agent, id protocol.RunID, lines int) []string {
	require.Eventually(t, func() bool { return bytes.Count(a.home.output(id), []byte("\n")) >= lines }, 30*time.Second, 10*time.Millisecond)
	return strings.Fields(string(a.home.output(id)))
}

func alive(pid string) bool {
	number, _ := strconv.Atoi(pid)
	s, exists := statOf(number)
	return exists && !s.gone
}

func TestArgumentsAreNotShellText(t *testing.T) {
	exit, output := runToEnd(t, newAgent(t), "printf", "%s|", "a b", "$HOME", "; true")
	assert.Equal(t, protocol.Exit{}, exit)
	assert.Equal(t, "a b|$HOME|; true|", output)
}

func TestFailures(t *testing.T) {
	a := newAgent(t)
	exit, _ := runToEnd(t, a, "false")
	assert.Equal(t, protocol.Exit{Failure: "exit status 1"}, exit)
	exit, _ = runToEnd(t, a, "no-such-program")
	assert.Contains(t, exit.Failure, `"no-such-program": executable file not found`)
}

func TestTasksDoNotSeeTheSecret(t *testing.T) {
	t.Setenv("TOKEN", "Bearer "+secret)
	t.Setenv(client.SecretVariable, "somewhere")
	t.Setenv("KEPT", "yes")
	_, output := runToEnd(t, newAgent(t), "env")
	assert.Contains(t, output, "KEPT=yes")
	assert.NotContains(t, output, secret)
	assert.NotContains(t, output, client.SecretVariable)
}

func TestOutputIsBounded(t *testing.T) {
	a := newAgent(t)
	_, output := runToEnd(t, a, "sh", "-c", "head -c 20000000 /dev/zero; echo the end >&2")
	assert.Len(t, output, protocol.MaxOutput)
	assert.True(t, strings.HasSuffix(output, "the end\n"))
	files, err := filepath.Glob(filepath.Join(a.Dir, runsName, "*", "output*"))
	require.NoError(t, err)
	require.Len(t, files, 2)
	for _, path := range files {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.LessOrEqual(t, info.Size(), int64(segmentSize))
	}
}

// children prints the IDs of a process that has left the group, and of one that has lost the mark.
const children = `setsid sh -c 'echo $$; exec sleep 60' & env -i sh -c 'echo $$; exec sleep 60' & `

func TestNoticeAndKill(t *testing.T) {
	a, id := newAgent(t), runIDFor(t)
	a.obey(order(id, protocol.Run, "sh", "-c", `trap 'echo saving' TERM; `+children+`while :; do sleep 1 & wait $!; done`))
	pids := awaitOutput(t, a, id, 2)
	a.obey(order(id, protocol.Stop))
	assert.Contains(t, awaitOutput(t, a, id, 3), "saving")

	a.obey(order(id, protocol.Kill))
	a.note(<-a.exits)
	assert.Equal(t, protocol.Exit{Failure: "signal: killed", Interrupted: true}, a.ended[id])
	assert.False(t, alive(pids[0]) || alive(pids[1]))
}

func TestRestartKillsOrphans(t *testing.T) {
	a, id := newAgent(t), runIDFor(t)
	p, err := a.launch(id, order(id, protocol.Run, "sh", "-c", children+"exit").Runs[id])
	require.NoError(t, err)
	require.NoError(t, p.command.Wait())
	pids := awaitOutput(t, a, id, 2)
	_, err = openHome(a.Dir)
	require.ErrorContains(t, err, "in use by another agent")
	require.True(t, alive(pids[0]) && alive(pids[1]))

	a.home.close()
	next, err := openHome(a.Dir)
	require.NoError(t, err)
	defer next.close()
	assert.False(t, alive(pids[0]) || alive(pids[1]))
	assert.Equal(t, identity{a.home.Instance, 2}, next.identity)
}

func TestOrphanWithADamagedNoteIsKilled(t *testing.T) {
	a, id := newAgent(t), runIDFor(t)
	p, err := a.launch(id, order(id, protocol.Run, "sh", "-c", "sleep 60 & echo $!").Runs[id])
	require.NoError(t, err)
	require.NoError(t, p.command.Wait())
	orphan := awaitOutput(t, a, id, 1)[0]
	require.Eventually(t, func() bool { // Its environment is out of sight while it starts.
		name, _ := os.ReadFile("/proc/" + orphan + "/cmdline")
		return bytes.HasPrefix(name, []byte("sleep"))
	}, 30*time.Second, 10*time.Millisecond)
	require.NoError(t, os.Truncate(filepath.Join(a.Dir, runsName, string(id), familyName), 5))

	a.home.close()
	next, err := openHome(a.Dir)
	require.NoError(t, err)
	defer next.close()
	assert.False(t, alive(orphan))
}

func TestLongListOfPeers(t *testing.T) {
	a, id := newAgent(t), runIDFor(t)
	peers := strings.Repeat(strings.Repeat("h", 70)+":31000,", 1000)
	orders := order(id, protocol.Run, "sh", "-c", "echo ${#TENDER_PEERS}")
	o := orders.Runs[id]
	o.Program.Env = map[string]string{"TENDER_PEERS": peers}
	orders.Runs[id] = o
	a.obey(orders)
	require.Empty(t, a.ended)
	assert.Equal(t, []string{strconv.Itoa(len(peers))}, awaitOutput(t, a, id, 1))
}

func TestReusedProcessNumberIsSpared(t *testing.T) {
	a, id := newAgent(t), runIDFor(t)
	a.obey(order(id, protocol.Run, "sleep", "60"))
	earlier := a.running[id].family
	require.Len(t, earlier.members(), 1)
	earlier.Mark, earlier.Born = markVariable+"=earlier", earlier.Born-1
	assert.Empty(t, earlier.members())
}
