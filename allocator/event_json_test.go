package allocator_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// sampleEvents returns the events of testdata/events.jsonl. Add to the end of both.
func sampleEvents(t *testing.T) []allocator.Event {
	offer, notice := parsedID[allocator.OfferID](t, "o1-42"), parsedID[allocator.NoticeID](t, "n1-43")
	cpus, window := resources.MustParse("cpus:1.5"), allocator.Window{Start: second(60), Duration: time.Hour}
	halfGPU, devices := resources.MustParse("gpus:0.5"), []allocator.Device{{Resource: "gpus", ID: "0", Amount: resources.Unit / 2}}
	return []allocator.Event{
		&allocator.Offer{
			ID: offer, Framework: "f", Role: "eng/ml", Agent: "a1", Resources: cpus, Attributes: placement.MustParseAttributes("rack:r1"),
			Request: "r", GangSize: 2, Expires: second(30), Maintenance: &window,
		},
		&allocator.Rescind{Offer: offer, Framework: "f", Cause: allocator.CauseLeaseExpired},
		&allocator.Launch{Task: "t", Framework: "f", Role: "x", Agent: "a1", Resources: cpus, Request: "r"},
		&allocator.Rejected{Task: "t", Framework: "f", Request: "r", Cause: allocator.CauseHookRefused, Hook: "h", Message: "no\nroom"},
		&allocator.Notice{
			ID: notice, Revision: 2, Framework: "f", Cause: allocator.CauseFairShare, Negotiable: true, Amounts: resources.MustParseQuantities("cpus:1"),
			Victims: []allocator.Victim{{Task: "t", Agent: "a1", Deadline: second(15)}}, Deadline: second(15),
		},
		&allocator.Withdrawal{Notice: notice, Framework: "f"},
		&allocator.Kill{Task: "t", Framework: "f", Agent: "a1", Cause: allocator.CauseDrain},
		&allocator.Lost{Task: "t", Framework: "f", Agent: "a1"},
		&allocator.InverseOffer{ID: offer, Framework: "f", Agent: "a1", Window: window},
		&allocator.Wait{ID: parsedID[allocator.WaitID](t, "w1-44"), Framework: "f", Hook: "h", Tasks: []allocator.TaskID{"t", "u"}, Deadline: second(5)},
		&allocator.HookPanic{Framework: "f", Hook: "h", Message: "nil map"},
		&allocator.Ended{
			Task:    allocator.TaskInfo{ID: "t", Framework: "f", Role: "x", Agent: "a1", Resources: cpus, State: allocator.TaskKilled, Started: second(1)},
			Outcome: allocator.Evicted, At: second(15), Cause: allocator.CauseDrain,
		},
		&allocator.Offer{ID: offer, Framework: "f", Agent: "a1", Resources: halfGPU, Devices: devices},
		&allocator.Launch{Task: "t", Framework: "f", Agent: "a1", Resources: halfGPU, Devices: devices},
	}
}

func storedEvents(t testing.TB) [][]byte {
	stored, err := os.ReadFile("testdata/events.jsonl")
	require.NoError(t, err)
	return slices.Collect(bytes.Lines(stored))
}

func marshalled(t *testing.T, e allocator.Event) string {
	t.Helper()
	text, err := allocator.MarshalEvent(e)
	require.NoError(t, err)
	return string(text)
}

func unmarshalled(t *testing.T, text string) allocator.Event {
	t.Helper()
	e, err := allocator.UnmarshalEvent([]byte(text))
	require.NoError(t, err, text)
	return e
}

// Other programs read and write these lines, so none may ever need to change.
func TestEventsKeepTheirWireForm(t *testing.T) {
	lines, events := storedEvents(t), sampleEvents(t)
	require.Len(t, lines, len(events))
	for i, line := range lines {
		assert.JSONEq(t, string(line), marshalled(t, events[i]))
		assert.Equal(t, events[i], unmarshalled(t, string(line)))
	}
}

func TestEveryKindOfEventHasAWireFormAndPrints(t *testing.T) {
	sampled := map[string]bool{"UnknownEvent": true}
	for _, e := range sampleEvents(t) {
		sampled[reflect.TypeOf(e).Elem().Name()] = true
		assert.Implements(t, (*fmt.Stringer)(nil), e)
		assert.Implements(t, (*slog.LogValuer)(nil), e)
	}

	declared, marker := map[string]bool{}, regexp.MustCompile(`(?m)^func \(\w* ?\*?(\w+)\) event\(\)`)
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, found := range marker.FindAllSubmatch(source, -1) {
			declared[string(found[1])] = true
		}
	}
	assert.Equal(t, declared, sampled, "add a new kind to eventKinds, sampleEvents and testdata/events.jsonl")
}

func TestEmptyFieldsOfAnEventAreLeftOut(t *testing.T) {
	assert.JSONEq(t, `{"Kind":"notice","Framework":"f"}`, marshalled(t, &allocator.Notice{Framework: "f", Victims: []allocator.Victim{}}))
}

func TestReaderSkipsFieldsOfALaterRelease(t *testing.T) {
	events := sampleEvents(t)
	for i, line := range storedEvents(t) {
		later := regexp.MustCompile(`\{"[A-Z]`).ReplaceAllFunc(line, func(start []byte) []byte {
			return append([]byte(`{"Later":[{"Kind":1}],`), start[1:]...)
		})
		assert.Equal(t, events[i], unmarshalled(t, string(later)))
	}
}

func TestKindOfALaterReleaseCanBeRoutedAndPassedOn(t *testing.T) {
	text := []byte("{\"Kind\": \"moved\",\n\"Framework\": \"f\", \"To\": [1]}")
	e, err := allocator.UnmarshalEvent(text)
	require.NoError(t, err)
	clear(text)

	require.IsType(t, &allocator.UnknownEvent{}, e)
	assert.EqualValues(t, "f", e.Recipient())
	assert.Equal(t, "moved framework=f", fmt.Sprint(e))
	assert.Equal(t, `{"Kind":"moved","Framework":"f","To":[1]}`, marshalled(t, e))
}

func TestMalformedEventIsRefused(t *testing.T) {
	for text, cause := range map[string]string{
		``:                             "end of JSON",
		`null`:                         "no Kind",
		`{"Task":"t"}`:                 "no Kind",
		`{"Kind":"kill"} {}`:           "after top-level value",
		`{"Kind":"kill","Task":7}`:     "Task",
		`{"Kind":"offer","ID":"n1-2"}`: "n1-2",
		`{"Kind":"inverse offer","Window":{"Duration":"soon"}}`: "soon",
	} {
		e, err := allocator.UnmarshalEvent([]byte(text))
		assert.Nil(t, e)
		assert.ErrorIs(t, err, allocator.ErrInvalid, text)
		assert.ErrorContains(t, err, cause)
	}
}

func TestWhatIsNoEventIsNotWritten(t *testing.T) {
	type wrapped struct{ *allocator.Offer }
	tooLate := &allocator.Offer{Expires: time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC)}
	for _, e := range []allocator.Event{nil, (*allocator.Kill)(nil), (*allocator.UnknownEvent)(nil), &allocator.UnknownEvent{}, wrapped{}, tooLate} {
		_, err := allocator.MarshalEvent(e)
		assert.ErrorIs(t, err, allocator.ErrInvalid, "%T", e)
	}
}

func TestEventsPrintOnOneLine(t *testing.T) {
	events := sampleEvents(t)
	for i, want := range map[int]string{
		2: `launch framework=f task=t role=x agent=a1 resources=cpus:1.5 request=r`,
		3: `rejected framework=f task=t request=r cause="hook refused" hook=h message="no\nroom"`,
		4: `notice framework=f id=n1-43 revision=2 cause="fair share" negotiable=true amounts=cpus:1` +
			` victims="[t on a1 by 2030-01-01T00:00:15Z]" deadline=2030-01-01T00:00:15.000Z`,
		8:  `"inverse offer" framework=f id=o1-42 agent=a1 window.start=2030-01-01T00:01:00.000Z window.duration=1h0m0s`,
		13: `launch framework=f task=t agent=a1 resources=gpus:0.5 devices=[gpus[0]:0.5]`,
	} {
		assert.Equal(t, want, fmt.Sprint(events[i]))
	}
}

func TestEventIsLoggedAsAGroup(t *testing.T) {
	var log bytes.Buffer
	slog.New(slog.NewJSONHandler(&log, nil)).Info("sent", "event", sampleEvents(t)[0])

	var record struct{ Event json.RawMessage }
	require.NoError(t, json.Unmarshal(log.Bytes(), &record))
	assert.JSONEq(t, `{"kind":"offer","framework":"f","id":"o1-42","role":"eng/ml","agent":"a1","resources":"cpus:1.5",
		"attributes":"rack:r1","request":"r","gangsize":2,"expires":"2030-01-01T00:00:30Z",
		"maintenance":{"start":"2030-01-01T00:01:00Z","duration":"1h0m0s"}}`, string(record.Event))
}

func FuzzUnmarshalEvent(f *testing.F) {
	for _, line := range storedEvents(f) {
		f.Add(line)
	}
	f.Add([]byte(`{"Kind":"later","Framework":"f","More":{}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		e, err := allocator.UnmarshalEvent(text)
		if err != nil {
			require.Contains(t, []string{"invalid", "limit"}, allocator.ErrorCode(err), "%v", err)
			return
		}
		require.NotContains(t, fmt.Sprint(e), "\n")
		again, err := allocator.MarshalEvent(e)
		if err != nil {
			// Package time reads some zones that it does not write.
			require.ErrorContains(t, err, "Time.MarshalJSON")
			return
		}
		require.NotContains(t, string(again), "\n")
		require.Equal(t, string(again), marshalled(t, unmarshalled(t, string(again))))
	})
}

func ExampleMarshalEvent() {
	text, _ := allocator.MarshalEvent(&allocator.Kill{Task: "t1", Framework: "batch", Agent: "a1", Cause: allocator.CauseDrain})
	fmt.Printf("%s\n", text)

	event, _ := allocator.UnmarshalEvent(text)
	fmt.Println(event)
	// Output:
	// {"Kind":"kill","Framework":"batch","Task":"t1","Agent":"a1","Cause":"drain"}
	// kill framework=batch task=t1 agent=a1 cause=drain
}
