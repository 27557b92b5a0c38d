package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/examples/master/internal/cli"
	"github.com/tender/tender/examples/master/internal/client"
	"github.com/tender/tender/examples/master/internal/demo"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
)

// user gives commands to a cluster with real agents.
type user struct {
	t     *testing.T
	reach client.Options
	dir   string
}

func newUser(t *testing.T) *user {
	return &user{t: t, dir: t.TempDir(), reach: client.Options{SecretFile: writeFile(t, testSecret)}}
}

func (u *user) flags(args ...string) []string {
	return append([]string{"-master", u.reach.Masters, "-secret-file", u.reach.SecretFile, "-tls-ca", u.reach.CAFile}, args...)
}

func (u *user) try(name string, args ...string) (string, error) {
	command, _ := cli.Find(name)
	var out bytes.Buffer
	ctx, cancel := context.WithTimeout(u.t.Context(), patience)
	defer cancel()
	err := command.Run(ctx, u.flags(args...), &out, io.Discard)
	return out.String(), err
}

func (u *user) run(name string, args ...string) string {
	u.t.Helper()
	out, err := u.try(name, args...)
	require.NoError(u.t, err)
	return out
}

// await repeats a command until its output holds the text.
func (u *user) await(text, name string, args ...string) {
	u.t.Helper()
	eventually(u.t, fmt.Sprint(name, args, " says ", text), func() bool {
		out, _ := u.try(name, args...)
		return strings.Contains(out, text)
	})
}

func (u *user) job(id string) protocol.JobStatus {
	u.t.Helper()
	c, err := client.New(u.reach)
	require.NoError(u.t, err)
	status, err := client.Get[protocol.JobStatus](u.t.Context(), c, "/jobs/"+id)
	require.NoError(u.t, err)
	return status
}

func (u *user) startAgent(id string) *process {
	flags := u.flags("-id", id, "-host", "127.0.0.1", "-resources", "cpus:4;ports:[31000-31009]", "-devices", "gpus:0,1",
		"-dir", filepath.Join(u.dir, id), "-checkpoints", filepath.Join(u.dir, "checkpoints"))
	return startProcess(u.t, append([]string{"agent"}, flags...)...)
}

func init() { asTask = trainOrMain }

// trainOrMain is "train DIR", a task that proves its GPU to be its own, leaves a child
// behind that holds the GPU too, and counts. It exits once DIR has the file
// "finish" or, if it was told to stop, "leave".
func trainOrMain() {
	if os.Args[1] != "train" {
		main()
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	dir := os.Args[2]
	gpu, err := os.Create(filepath.Join(dir, "gpu-"+os.Getenv("TENDER_AGENT")+"-"+os.Getenv("CUDA_VISIBLE_DEVICES")))
	if err == nil {
		err = syscall.Flock(int(gpu.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	}
	if err == nil {
		child := exec.Command("sleep", "120")
		child.ExtraFiles = []*os.File{gpu}
		err = child.Start()
	}
	if err == nil {
		err = demo.Count(ctx, os.Args[3:], os.Stdout)
	}
	if err != nil {
		_ = os.WriteFile(filepath.Join(dir, "trouble"), []byte(err.Error()), 0o600)
	}
	awaitFile(ctx, filepath.Join(dir, "finish"))
	if ctx.Err() != nil {
		fmt.Println("saved")
		awaitFile(context.Background(), filepath.Join(dir, "leave"))
	}
}

func awaitFile(parent context.Context, path string) {
	ctx, cancel := context.WithTimeout(parent, 2*time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return
		}
	}
}

// processesOf returns the live processes whose checkpoint folder is under dir.
func processesOf(dir string) (found []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if environment, _ := os.ReadFile(path); bytes.Contains(environment, []byte("TENDER_CHECKPOINT="+dir)) {
			found = append(found, filepath.Dir(path))
		}
	}
	return found
}

// TestRealWorkSurvives has three masters and three agents as processes. A job that
// borrows every GPU is reclaimed; while its tasks are saving the leader is killed,
// and then an agent.
func TestRealWorkSurvives(t *testing.T) {
	const steps = 200
	u := newUser(t)
	settings := writeFile(t, `{"Reclaim": {"Enabled": true, "Grace": "1m"}}`)
	nodes := startCluster(t, 3, "-real-agents", "-secret-file", u.reach.SecretFile, "-config", settings)
	u.reach.Masters = strings.Join([]string{string(nodes[0].master), string(nodes[1].master), string(nodes[2].master)}, ",")
	agents := map[string]*process{"a": u.startAgent("a"), "b": u.startAgent("b"), "c": u.startAgent("c")}
	leaderOf(t, nodes)
	u.run("quota", writeFile(t, `{"force": true, "roles": [{"role": "owner", "guarantee": {"gpus": 2}}]}`))
	train := []string{"-resources", "gpus:1", os.Args[0], "train", u.dir, "-steps", fmt.Sprint(steps), "-pause", "20ms"}

	u.run("submit", append([]string{"-id", "borrower", "-role", "guest", "-count", "6"}, train...)...)
	for rank := range 6 {
		u.await("starts at step 0", "logs", "-rank", fmt.Sprint(rank), "borrower")
	}
	time.Sleep(500 * time.Millisecond) // so that there are steps to save
	u.run("submit", append([]string{"-id", "owner", "-role", "owner", "-count", "2", "-gang"}, train...)...)
	var saved []int
	eventually(t, "two tasks save", func() bool {
		saved = nil
		for rank := range 6 {
			if out, _ := u.try("logs", "-rank", fmt.Sprint(rank), "borrower"); strings.Contains(out, "saved") {
				saved = append(saved, rank)
			}
		}
		return len(saved) == 2
	})

	leader, _ := leaderOf(t, nodes)
	require.ErrorContains(t, leader.stop(syscall.SIGKILL), "killed")
	require.NoError(t, os.WriteFile(filepath.Join(u.dir, "leave"), nil, 0o600))
	u.await("starts at step 0", "logs", "owner")

	victim := agents[string(u.job("owner").Ranks[0].Agent)]
	require.ErrorContains(t, victim.stop(syscall.SIGKILL), "killed")
	victim.start()
	leader.start()
	u.await("attempt 2", "logs", "owner")
	require.NoError(t, os.WriteFile(filepath.Join(u.dir, "finish"), nil, 0o600))

	for _, id := range []string{"owner", "borrower"} {
		u.await("finished  0 of", "queue", id)
		status := u.job(id)
		assert.Zero(t, status.Failures, status.Message)
		for rank := range status.Ranks {
			output := u.run("logs", "-rank", fmt.Sprint(rank), id)
			assert.Contains(t, output, demo.Result(steps))
			if id == "borrower" && slices.Contains(saved, rank) {
				assert.NotRegexp(t, "attempt 1 |at step 0\n", output, "it has resumed")
			}
		}
	}
	trouble, _ := os.ReadFile(filepath.Join(u.dir, "trouble"))
	assert.Empty(t, string(trouble), "a task could not lock its GPU")
	assert.Empty(t, processesOf(u.dir))
}

func startRealMaster(t *testing.T) (*user, *process) {
	u := newUser(t)
	node := startCluster(t, 1, "-real-agents", "-secret-file", u.reach.SecretFile, "-deactivate-after", "1m")[0]
	u.reach.Masters = string(node.master)
	return u, node
}

func TestCommands(t *testing.T) {
	u, node := startRealMaster(t)
	a := u.startAgent("a")
	u.run("submit", "-wait", "-id", "env", "-role", "eng", "-count", "2", "-gang", "-ports", "1", "-resources", "gpus:1", "-env", "A=b=c", "env")
	environment := u.run("logs", "-rank", "1", "env")
	assert.Regexp(t, `(?m)^TENDER_PEERS=127.0.0.1:310\d\d,127.0.0.1:310\d\d$`, environment)
	assert.Regexp(t, `(?m)^CUDA_VISIBLE_DEVICES=[01]$`, environment)
	assert.Subset(t, strings.Split(environment, "\n"), []string{"A=b=c", "TENDER_RANK=1", "TENDER_SIZE=2", "TENDER_ATTEMPT=1"})
	assert.NotContains(t, environment, testSecret)

	_, err := u.try("submit", "-wait", "-file", writeFile(t, `{"role": "eng", "resources": "cpus:1", "command": ["false"]}`))
	require.ErrorContains(t, err, "rank 0 on a: exit status 1")

	u.run("taint", "a", "hot:NoSchedule")
	u.run("submit", "-id", "long", "-name", "two\nlines", "-role", "eng", "sh", "-c", "echo attempt $TENDER_ATTEMPT; exec sleep 60")
	assert.Regexp(t, `long +"two\\nlines" +eng +waiting.*\n .*hot`, u.run("queue"))
	u.run("taint", "-remove", "a", "hot")
	u.await("attempt 1", "logs", "long")

	require.ErrorContains(t, node.stop(syscall.SIGKILL), "killed")
	node.start()
	u.await("attempt 1", "logs", "long") // The agent is back, with the same process.

	u.run("drain", "-in", "1s", "a")
	u.await("waiting", "queue", "long")
	u.run("drain", "-cancel", "a")
	u.await("attempt 2", "logs", "long")

	require.NoError(t, a.stop(syscall.SIGTERM))
	assert.Equal(t, protocol.Waiting, u.job("long").State)
	a.start()
	u.await("attempt 3", "logs", "long")
	u.run("cancel", "long")
	u.await("cancelled", "queue", "-all")
	assert.Empty(t, processesOf(u.dir))

	_, err = u.try("logs", "nobody")
	assert.ErrorContains(t, err, `job "nobody" not found`)
}

func TestFlagsThatPlaceAJob(t *testing.T) {
	u, node := startRealMaster(t)
	leaderOf(t, []*process{node})
	for id, rack := range map[string]string{"a": "small", "b": "large", "c": "large"} {
		node.must(t, http.MethodPost, "/reports", fmt.Sprintf(`{"agent": {"ID": %q, "Resources": "cpus:4", "Attributes": "host:%[1]s;rack:%s"}}`, id, rack))
	}
	u.run("submit", "-id", "pair", "-role", "eng", "-count", "2", "-gang", "-same", "rack", "-distinct", "host", "true")
	ranks := u.job("pair").Ranks
	assert.ElementsMatch(t, []resources.AgentID{"b", "c"}, []resources.AgentID{ranks[0].Agent, ranks[1].Agent})
}

func TestCommandsNameTheCause(t *testing.T) {
	u, _ := startRealMaster(t)
	_, err := u.try("submit", "-role", "eng", "-duration", "-5s", "true")
	require.ErrorContains(t, err, "it is negative")
	u.reach.SecretFile = ""
	_, err = u.try("queue")
	assert.ErrorContains(t, err, "see -secret-file")
}

func TestMesosTaskOnARealAgent(t *testing.T) {
	u, node := startRealMaster(t)
	u.startAgent("agent-1")
	leaderOf(t, []*process{node})
	c := subscribeRaw(t, node.master, `{"type": "GPU_RESOURCES"}`)
	c.call(launchCall(field(t, c.next("OFFERS"), "id"), taskNames+","+oneCPU+`, "command": {"value": "exit 7"}`))
	uuid := field(t, c.next("TASK_RUNNING"), "uuid")
	c.call(fmt.Sprintf(`"type": "ACKNOWLEDGE", "acknowledge": {"task_id": {"value": "t"}, "uuid": %q}`, uuid))
	assert.Contains(t, c.next("TASK_FAILED"), "exit status 7")
}

func TestDemo(t *testing.T) {
	t.Setenv(asMaster, "1") // Its tasks are this program.
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	var out bytes.Buffer
	require.NoError(t, playDemo(t.Context(), &out), &out)
	assert.Regexp(t, `(?s)borrows.*returns.*saving step.*attempt 2.*No step was lost`, out.String())
}
