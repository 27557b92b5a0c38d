package allocator_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
	"github.com/tender/tender/sorter"
)

func TestCallArgumentsSurviveJSON(t *testing.T) {
	for _, argument := range callArguments(t) {
		text, err := json.Marshal(argument)
		require.NoError(t, err)
		assertDecodesTo(t, argument, text)
	}
}

// A master keeps these forms in its log, so the file must never need to change.
func TestStoredCallArgumentsStillDecode(t *testing.T) {
	stored, err := os.ReadFile("testdata/calls.jsonl")
	require.NoError(t, err)
	lines, arguments := slices.Collect(bytes.Lines(stored)), callArguments(t)
	require.Len(t, lines, len(arguments))
	for i, line := range lines {
		assertDecodesTo(t, arguments[i], line)
	}
}

func assertDecodesTo(t *testing.T, want any, text []byte) {
	t.Helper()
	got, decoder := reflect.New(reflect.TypeOf(want)), json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(got.Interface()), "%s", text)
	assert.Equal(t, fmt.Sprintf("%+v", want), fmt.Sprintf("%+v", got.Elem().Interface()))
}

func parsedID[T any](t *testing.T, text string) (id T) {
	require.NoError(t, json.Unmarshal([]byte(`"`+text+`"`), &id))
	return id
}

func callArguments(t *testing.T) []any {
	offer := parsedID[allocator.OfferID](t, "o18446744073709551615-42")
	rich := res("cpus:0.001;cpus(eng)(eng/ml dynamic principal=p):2;cpus<revocable>:1;devices:{a,b};ports:[1-9];mem:1234567890123.456;" + dbVolume)
	labels, rack := placement.MustParseAttributes("app:db;keys:[1-2];level:10"), attributeIs("rack", "r1")
	amounts, limits := resources.MustParseQuantities("cpus:1.5"), resources.MustParseLimits("gpus:0")
	tolerations := []placement.Toleration{tolerating("k", allocator.For(0)), tolerating("", allocator.Forever), {Key: "k", Value: "v", Effect: placement.NoExecute}}
	agent := allocator.Agent{ID: "é<1>", Resources: rich, Attributes: labels}
	task := allocator.Task{ID: "t", Offer: offer, Resources: rich, Request: "r", Priority: -1, Protected: true, Duration: 1, Labels: labels, Tolerations: tolerations}

	return []any{
		agent,
		allocator.Framework{
			ID: "f", Roles: []roles.Path{"x", "y"}, Suppressed: []roles.Path{"y"}, Sized: true, GPU: true, Revocable: true, Shared: true, MaxOffers: 2,
			Minimums: map[roles.Path][]resources.Quantities{"x": {amounts, {}}, "y": {}}, Constraints: map[roles.Path]placement.Constraint{"x": rack}, Tolerations: tolerations,
		},
		allocator.Request{
			ID: "r", Role: "x", Resources: rich, Ports: 1, Count: 2, Priority: 3, Protected: true, Constraint: rack, Labels: labels, Tolerations: tolerations,
			Neighbors: []placement.Neighbor{{Rule: placement.Away, Attribute: "rack", Tasks: rack}, {Rule: placement.Distinct}}, Hints: allocator.Hints{"gang": "g"},
		},
		allocator.Accept{
			Framework: "f", Offers: []allocator.OfferID{offer}, Operations: []allocator.Operation{operate(allocator.CreateVolume, dbVolume)},
			Tasks: []allocator.Task{task, {ID: "bare"}}, Group: true, Refuse: allocator.For(0),
		},
		allocator.Decline{Framework: "f", Offers: []allocator.OfferID{offer}, Refuse: allocator.Forever},
		allocator.TaskUpdate{ID: "t", Checkpoint: second(1).Add(1), Save: allocator.For(0), Restore: allocator.For(1)},
		allocator.Substitution{Framework: "f", Notice: parsedID[allocator.NoticeID](t, "n1-2"), Revision: 3, Tasks: []allocator.TaskID{"t"}},
		allocator.Resolution{Wait: parsedID[allocator.WaitID](t, "w1-2"), Allow: true, Message: "m"},
		allocator.RoleUpdate{Roles: []roles.Config{{Path: "x", Weight: 0.1, Guarantee: amounts, Limit: limits, Keep: amounts, LendAlways: true}}, Force: true, DryRun: true},
		allocator.InverseAnswer{Framework: "f", Offer: offer, Accept: true, Refuse: forSeconds(1)},
		allocator.AgentReport{Agent: agent, Tasks: []allocator.ReportedTask{{Task: task, Framework: "f", Role: "x", Group: "g", Started: second(1)}}},
		allocator.Subject{Role: "x", Framework: "f", Request: "r"},
		*windowAt(1),
		placement.Taint{Key: "k", Value: "v", Effect: placement.PreferNoSchedule},
		allocator.Config{
			Epoch: 1, Seed: math.MaxUint64, Sorter: sorter.HierarchicalDRF(), Minimums: []resources.Quantities{{}}, Lease: allocator.Forever, Packing: allocator.Spread,
			Reclaim: allocator.ReclaimConfig{Enabled: true, Grace: allocator.For(0), MaxUnderNotice: limits, DeadZone: 0.1},
		},
	}
}

func TestJSONTellsNoTolerationsFromUnchangedOnes(t *testing.T) {
	for _, tolerations := range [][]placement.Toleration{nil, {}} {
		text, err := json.Marshal(allocator.TaskUpdate{Tolerations: tolerations})
		require.NoError(t, err)
		var back allocator.TaskUpdate
		require.NoError(t, json.Unmarshal(text, &back))
		assert.Equal(t, tolerations, back.Tolerations)
	}
}

func TestIDThatJSONWouldMangleIsRefused(t *testing.T) {
	r := newRig(t, allocator.Config{})
	r.refuses(allocator.ErrInvalid, "UTF-8", func() error { return r.AddAgent(allocator.Agent{ID: "\xff"}) })
}

func TestMalformedIDTextIsRefused(t *testing.T) {
	for _, text := range []string{"", "o1", "n1-2", "o1-2-3", "o-1-2", "o1-18446744073709551616"} {
		assert.ErrorIs(t, new(allocator.OfferID).UnmarshalText([]byte(text)), allocator.ErrInvalid, text)
	}
}

// durationFields lists, by type, the fields of type time.Duration that can be
// reached from some values.
func durationFields(values ...any) map[reflect.Type][]string {
	found := map[reflect.Type][]string{}
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		if _, seen := found[of]; seen {
			return
		}
		found[of] = nil
		switch of.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(of.Elem())
		case reflect.Struct:
			for field := range of.Fields() {
				switch {
				case !field.IsExported():
				case field.Type == reflect.TypeFor[time.Duration]():
					found[of] = append(found[of], field.Name)
				default:
					visit(field.Type)
				}
			}
		}
	}
	for _, value := range values {
		visit(reflect.TypeOf(value))
	}
	return found
}

func TestEveryDurationIsTextInJSONAndStillReadsNanoseconds(t *testing.T) {
	values := callArguments(t)
	for _, e := range sampleEvents(t) {
		values = append(values, e)
	}
	for method := range reflect.TypeFor[*allocator.Allocator]().Methods() {
		for result := range method.Type.Outs() {
			values = append(values, reflect.New(result).Interface())
		}
	}
	found := durationFields(values...)
	require.Contains(t, found[reflect.TypeFor[allocator.ReclaimConfig]()], "Delay")

	for of, fields := range found {
		for _, field := range fields {
			for text, want := range map[string]time.Duration{`"1m30s"`: 90 * time.Second, `30`: 30, `null`: 0} {
				value := reflect.New(of)
				require.NoError(t, json.Unmarshal(fmt.Appendf(nil, `{%q:%s}`, field, text), value.Interface()), "%v.%s", of, field)
				assert.Equal(t, want, value.Elem().FieldByName(field).Interface(), "%v.%s", of, field)

				written, err := json.Marshal(value.Elem().Interface())
				require.NoError(t, err)
				assert.Contains(t, string(written), fmt.Sprintf(`%q:%q`, field, want))
			}
		}
	}
}

func TestDurationWithoutAUnitIsRefused(t *testing.T) {
	for _, text := range []string{`"30"`, `1.5`, `true`, `""`} {
		err := json.Unmarshal([]byte(`{"Reclaim":{"Delay":`+text+`}}`), new(allocator.Config))
		assert.ErrorIs(t, err, allocator.ErrInvalid)
		assert.ErrorContains(t, err, text+` is neither a duration such as "30s"`)
	}
}

func TestJSONLeavesSettingsThatItDoesNotName(t *testing.T) {
	config := allocator.ReclaimConfig{Enabled: true, MinRuntime: time.Minute}
	require.NoError(t, json.Unmarshal([]byte(`{"delay":"5s"}`), &config))
	assert.Equal(t, allocator.ReclaimConfig{Enabled: true, MinRuntime: time.Minute, Delay: 5 * time.Second}, config)
}
