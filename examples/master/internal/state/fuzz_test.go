package state

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// FuzzStored checks that a snapshot and a log are either refused, or give a state that can lead.
func FuzzStored(f *testing.F) {
	for _, name := range []string{"v1", "v2"} {
		snapshot, err := os.ReadFile("testdata/" + name + ".snapshot")
		require.NoError(f, err)
		log, err := os.ReadFile("testdata/" + name + ".log")
		require.NoError(f, err)
		f.Add(snapshot, []byte{})
		f.Add([]byte{}, log)
	}
	f.Fuzz(func(t *testing.T, snapshot, log []byte) {
		s, err := open(snapshot, log)
		if err != nil {
			return
		}
		lead := Lead{Real: len(s.machines)+len(s.jobs) > 0, Silence: time.Minute, Absence: time.Minute}
		if _, err := s.Apply(s.now, lead); err != nil {
			return
		}
		summary(s)
		s.Jobs()
		for range 3 {
			_, _ = s.Apply(s.now.Add(time.Hour), Tick{})
		}
		require.Empty(t, s.machines, "silent agents are removed")
	})
}

func open(snapshot, log []byte) (s *State, err error) {
	r := new(Replica)
	if len(snapshot) > 0 {
		if r, err = Restore(bytes.NewReader(snapshot)); err != nil {
			return nil, err
		}
	}
	for line := range bytes.Lines(log) {
		if err := r.Apply(line); err != nil {
			return nil, err
		}
	}
	return r.State(allocator.Config{})
}

// fuzzedCalls has the calls that the routes read from JSON.
type fuzzedCalls struct {
	Report    *Report
	Submit    *Submit
	Framework *allocator.Framework
	Requests  []allocator.Request
	Use       *Use
	Update    *UpdateTask
	Drain     *Drain
	Taint     *Taint
	Window    *SetMaintenance
}

// FuzzCalls checks that whatever a leader takes from outside, the next one can take over.
func FuzzCalls(f *testing.F) {
	f.Add(`{"Report": {"instance": "a", "start": 2, "agent": {"ID": "a", "Resources": "cpus:2;gpus:1;ports:[1-9]", "Attributes": "rack:1",
		"Devices": [{"Resource": "gpus", "ID": "x"}]}, "running": {"0f": "run"}, "ended": {"1f": {"failure": "no"}}}}`)
	f.Add(`{"Submit": {"id": "k", "role": "eng/ml", "command": ["x"], "env": {"A": "b"}, "resources": "gpus:0.5", "ports": 1, "count": 3,
		"min": 2, "duration": "1h", "save": "5s", "labels": {"a": "b"}, "neighbors": [{"rule": "same"}], "tolerations": [{"key": "hot"}]}}`)
	f.Add(`{"Framework": {"ID": "f", "Roles": ["eng", "ops"], "Sized": true, "MaxOffers": 2},
		"Requests": [{"ID": "s", "Role": "ops", "Resources": "gpus:1", "Count": 2, "Min": 1, "Hints": {"duration": "1m"}}]}`)
	f.Add(`{"Use": {"Tasks": [{"ID": "f/t", "Resources": "gpus:0.5", "Duration": "1m"}], "Group": true, "Programs": {"f/t": {"command": ["x"]}},
		"Operations": [{"Kind": "reserve", "Resources": "gpus(eng dynamic):0.5"}]}, "Update": {"ID": "f/t", "Save": "1s"}}`)
	f.Add(`{"Drain": {"Agent": "a", "By": "2030-01-01T00:00:20Z"}, "Taint": {"Agent": "b", "Taint": {"key": "hot", "effect": "NoExecute"}},
		"Window": {"Agent": "a", "Window": {"Start": "2031-01-01T00:00:00Z", "Duration": "1h"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var calls fuzzedCalls
		if json.Unmarshal([]byte(text), &calls) != nil {
			return
		}
		c := newCluster(t, "a", "b")
		c.submit(gpuJob("j", "eng", 1))
		wire := subscription("f", "s", 24*time.Hour)
		wire.Kind, wire.Framework.GPU = Wire, true
		wire.Framework.Minimums = map[roles.Path][]resources.Quantities{"eng": {{}}}
		c.must(wire)
		if calls.Use != nil {
			calls.Use.Framework, calls.Use.Offers = "f", []allocator.OfferID{c.offers("f")[0].ID}
		}
		tryIfGiven(c, calls.Use)
		if calls.Framework != nil {
			wire.Framework = *calls.Framework
			wire.Framework.ID = "f"
		}
		tryIfGiven(c, &wire)
		tryIfGiven(c, &SetRequests{"f", calls.Requests})
		tryIfGiven(c, calls.Report)
		tryIfGiven(c, calls.Submit)
		tryIfGiven(c, calls.Update)
		tryIfGiven(c, calls.Drain)
		tryIfGiven(c, calls.Taint)
		tryIfGiven(c, calls.Window)
		c.wait(time.Minute)

		next, err := restored(t, c.replica).State(otherDecisions)
		require.NoError(t, err)
		require.Equal(t, summary(c.State), summary(next))
	})
}

func tryIfGiven[C Call](c *cluster, call *C) {
	if call != nil {
		_, _ = c.try(*call)
	}
}
