package allocator_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// second returns the time that many seconds into a test.
func second(n int) time.Time { return time.Date(2030, 1, 1, 0, 0, n, 0, time.UTC) }

func forSeconds(n int) allocator.Period { return allocator.For(time.Duration(n) * time.Second) }

func res(text string) resources.Resources { return resources.MustParse(text) }

// A rig is an allocator whose helpers fail the test on any error. When the
// test ends it checks that the books balance.
type rig struct {
	*allocator.Allocator
	t       *testing.T
	started map[string]int // tasks, by the prefix of their IDs
}

func newRig(t *testing.T, config allocator.Config) *rig {
	t.Helper()
	a, err := allocator.New(config)
	require.NoError(t, err)
	r := &rig{Allocator: a, t: t, started: map[string]int{}}
	r.ok(a.Advance(second(0)))
	t.Cleanup(r.audit)
	return r
}

func (r *rig) ok(err error) {
	r.t.Helper()
	require.NoError(r.t, err)
}

func (r *rig) agent(id resources.AgentID, total string, attributes ...string) {
	r.t.Helper()
	r.ok(r.AddAgent(allocator.Agent{ID: id, Resources: res(total), Attributes: placement.MustParseAttributes(strings.Join(attributes, ";"))}))
}

// agents adds n more agents, numbered on from a1, and returns their IDs.
func (r *rig) agents(n int, total string, attributes ...string) (ids []resources.AgentID) {
	r.t.Helper()
	first := len(r.Agents()) + 1
	for i := range n {
		ids = append(ids, resources.AgentID(fmt.Sprint("a", first+i)))
		r.agent(ids[i], total, attributes...)
	}
	return ids
}

// frameworkIn describes a framework that is named after its only role.
func frameworkIn(role roles.Path) allocator.Framework {
	return allocator.Framework{ID: allocator.FrameworkID(role), Roles: []roles.Path{role}}
}

// whole adds, for each role, a whole-offer framework of that name.
func (r *rig) whole(in ...roles.Path) {
	r.t.Helper()
	for _, role := range in {
		r.ok(r.AddFramework(frameworkIn(role)))
	}
}

// want sets requests, first adding a sized framework in the role of its name if there is none.
func (r *rig) want(id allocator.FrameworkID, requests ...allocator.Request) {
	r.t.Helper()
	if !slices.Contains(r.Frameworks(), id) {
		r.ok(r.AddFramework(allocator.Framework{ID: id, Roles: []roles.Path{roles.Path(id)}, Sized: true}))
	}
	r.ok(r.SetRequests(id, requests...))
}

// ask builds a request. Each hint is "key=value".
func ask(id allocator.RequestID, count int, each string, hints ...string) allocator.Request {
	request := allocator.Request{ID: id, Count: count, Resources: res(each), Hints: allocator.Hints{}}
	for _, hint := range hints {
		key, value, _ := strings.Cut(hint, "=")
		request.Hints[key] = value
	}
	return request
}

func attributeIs(name, value string) placement.Constraint {
	return placement.MustRequire(placement.Condition{Name: name, Op: placement.Equals, Value: value})
}

func guaranteed(path roles.Path, amounts string) roles.Config {
	return roles.Config{Path: path, Guarantee: resources.MustParseQuantities(amounts)}
}

func limited(path roles.Path, amounts string) roles.Config {
	return roles.Config{Path: path, Limit: resources.MustParseLimits(amounts)}
}

func (r *rig) roles(configs ...roles.Config) {
	r.t.Helper()
	_, err := r.SetRoles(allocator.RoleUpdate{Roles: configs})
	r.ok(err)
}

func taskOf(id allocator.TaskID, uses string) allocator.Task {
	return allocator.Task{ID: id, Resources: res(uses)}
}

// run puts tasks on an agent without an offer, for the framework named after the role.
func (r *rig) run(role roles.Path, on resources.AgentID, tasks ...allocator.Task) {
	r.t.Helper()
	r.runGroup("", role, on, tasks...)
}

func (r *rig) runGroup(group string, role roles.Path, on resources.AgentID, tasks ...allocator.Task) {
	r.t.Helper()
	r.want(allocator.FrameworkID(role))
	report := r.report(on)
	for _, task := range tasks {
		report.Tasks = append(report.Tasks, allocator.ReportedTask{Task: task, Framework: allocator.FrameworkID(role), Role: role, Group: group})
	}
	_, err := r.SyncAgent(report)
	r.ok(err)
}

// report returns what an agent would report if it agreed with the allocator.
func (r *rig) report(id resources.AgentID) allocator.AgentReport {
	r.t.Helper()
	info := r.agentInfo(id)
	report := allocator.AgentReport{Agent: info.Agent}
	for _, task := range info.Tasks {
		t := r.task(task)
		report.Tasks = append(report.Tasks, allocator.ReportedTask{
			Task: allocator.Task{ID: t.ID, Resources: t.Resources}, Framework: t.Framework, Role: t.Role, Group: t.Group,
		})
	}
	return report
}

// acceptance puts one task on each offer. The tasks of request "web" are web1, web2 and so on.
func (r *rig) acceptance(offers ...*allocator.Offer) allocator.Accept {
	call := allocator.Accept{Framework: offers[0].Framework}
	for _, o := range offers {
		prefix := string(o.Request)
		if prefix == "" {
			prefix = string(o.Framework)
		}
		r.started[prefix]++
		call.Offers = append(call.Offers, o.ID)
		call.Tasks = append(call.Tasks, allocator.Task{ID: allocator.TaskID(fmt.Sprint(prefix, r.started[prefix])), Offer: o.ID})
	}
	return call
}

// take accepts offers in one call.
func (r *rig) take(offers ...*allocator.Offer) eventList {
	r.t.Helper()
	return r.after(r.Accept(r.acceptance(offers...)))
}

// fill runs a round and accepts all its offers, a gang's together. It returns the round's events.
func (r *rig) fill() eventList {
	r.t.Helper()
	events := r.round()
	for offers := events.offers(); len(offers) > 0; {
		n := max(1, offers[0].GangSize)
		r.take(offers[:n]...)
		offers = offers[n:]
	}
	return events
}

func (r *rig) decline(refuse allocator.Period, offers ...*allocator.Offer) {
	r.t.Helper()
	for _, o := range offers {
		r.ok(r.Decline(allocator.Decline{Framework: o.Framework, Offers: []allocator.OfferID{o.ID}, Refuse: refuse}))
	}
}

func (r *rig) release(ids ...allocator.TaskID) {
	r.t.Helper()
	for _, id := range ids {
		r.ok(r.Release(id))
	}
}

// after returns the events that are queued after a call that must succeed.
func (r *rig) after(err error) eventList {
	r.t.Helper()
	r.ok(err)
	events := slices.Collect(r.Events())
	for _, e := range events {
		require.NotEmpty(r.t, e.Recipient(), "every event names its framework")
	}
	return eventList{r.t, events}
}

// at runs a round at a second, and round runs one without moving the clock.
func (r *rig) at(n int) eventList { r.t.Helper(); return r.after(r.Allocate(second(n))) }
func (r *rig) round() eventList   { r.t.Helper(); return r.after(r.Allocate(r.Stats().Now)) }

// until runs rounds as a master does, only when NextDeadline says so, and then
// moves the clock to second n. It returns each event as "12s kill t1: taint".
func (r *rig) until(n int) (timeline []string) {
	r.t.Helper()
	next, due := r.Stats().Now, true
	for rounds := 0; due && !next.After(second(n)); next, due = r.NextDeadline() {
		rounds++
		require.Less(r.t, rounds, 10_000, "NextDeadline never moves on")
		for _, line := range r.after(r.Allocate(next)).lines() {
			timeline = append(timeline, fmt.Sprint(secondsOf(next), " ", line))
		}
	}
	r.ok(r.Advance(second(n)))
	return timeline
}

// expect checks all that happens until second n.
func (r *rig) expect(n int, timeline ...string) {
	r.t.Helper()
	require.Equal(r.t, timeline, r.until(n))
}

// refuses checks that a call fails with an error that names something, and changes nothing.
func (r *rig) refuses(kind error, names string, call func() error) {
	r.t.Helper()
	r.after(nil)
	before := r.dump()
	err := call()
	require.ErrorIs(r.t, err, kind)
	assert.ErrorContains(r.t, err, names)
	assert.Less(r.t, len(err.Error()), 1500, "an error must not repeat a huge argument")
	assert.Equal(r.t, before, r.dump())
	r.after(nil).none()
}

// dump returns all that the read-only views show.
func (r *rig) dump() string {
	views := []any{r.Stats()}
	for _, id := range r.Agents() {
		views = append(views, r.agentInfo(id))
	}
	for _, id := range r.Frameworks() {
		views = append(views, r.framework(id), r.outstanding(id).all)
	}
	for _, path := range r.Roles() {
		views = append(views, r.role(path))
	}
	text, err := json.Marshal(views)
	r.ok(err)
	return string(text)
}

func (r *rig) audit() {
	var held resources.Amount
	for _, id := range r.Agents() {
		info := r.agentInfo(id)
		taken, err := info.Offered.Add(info.Used)
		r.ok(err)
		total, err := taken.Add(info.Free)
		r.ok(err)
		assert.True(r.t, info.Overcommitted || total.Equal(info.Agent.Resources), "the parts of %s add up to %v", id, total)
		held += taken.Quantities().Get("cpus")
	}
	assert.Equal(r.t, held, r.Stats().OfferedOrUsed.Get("cpus"), "the agents and the shares disagree")
}

func (r *rig) agentInfo(id resources.AgentID) allocator.AgentInfo {
	r.t.Helper()
	info, err := r.Agent(id)
	r.ok(err)
	return info
}

func (r *rig) framework(id allocator.FrameworkID) allocator.FrameworkInfo {
	r.t.Helper()
	info, err := r.Framework(id)
	r.ok(err)
	return info
}

func (r *rig) role(path roles.Path) allocator.RoleInfo {
	r.t.Helper()
	info, err := r.Role(path)
	r.ok(err)
	return info
}

func (r *rig) task(id allocator.TaskID) allocator.TaskInfo {
	r.t.Helper()
	info, err := r.Task(id)
	r.ok(err)
	return info
}

func (r *rig) outstanding(id allocator.FrameworkID) eventList {
	r.t.Helper()
	events, err := r.Outstanding(id)
	r.ok(err)
	return eventList{r.t, events}
}

// uses checks what a role's subtree uses.
func (r *rig) uses(path roles.Path, amounts string) {
	r.t.Helper()
	assert.Equal(r.t, amounts, r.role(path).Used.String(), "use of role %s", path)
}

// An eventList is events that a test checks as lines of text.
type eventList struct {
	t   *testing.T
	all []allocator.Event
}

func (l eventList) is(lines ...string) eventList {
	l.t.Helper()
	require.Equal(l.t, lines, l.lines())
	return l
}

func (l eventList) none() { l.t.Helper(); l.is() }

func (l eventList) lines() (lines []string) {
	for _, e := range l.all {
		lines = append(lines, eventLine(e))
	}
	return lines
}

func (l eventList) offers() []*allocator.Offer { return eventsOf[*allocator.Offer](l) }
func (l eventList) offer() *allocator.Offer    { l.t.Helper(); return soleEvent[*allocator.Offer](l) }
func (l eventList) notice() *allocator.Notice  { l.t.Helper(); return soleEvent[*allocator.Notice](l) }

// agents returns the agent of each offer.
func (l eventList) agents() (ids []string) {
	for _, o := range l.offers() {
		ids = append(ids, string(o.Agent))
	}
	return ids
}

// requests returns the request of each offer.
func (l eventList) requests() (ids []string) {
	for _, o := range l.offers() {
		ids = append(ids, string(o.Request))
	}
	return ids
}

func eventsOf[E allocator.Event](l eventList) (events []E) {
	for _, e := range l.all {
		if e, ok := e.(E); ok {
			events = append(events, e)
		}
	}
	return events
}

func soleEvent[E allocator.Event](l eventList) E {
	l.t.Helper()
	events := eventsOf[E](l)
	require.Equal(l.t, 1, len(events), "want one %T among %q", *new(E), l.lines())
	return events[0]
}

func secondsOf(t time.Time) string { return fmt.Sprint(t.Sub(second(0)).Seconds(), "s") }

func eventLine(event allocator.Event) string {
	switch e := event.(type) {
	case *allocator.Offer:
		return fmt.Sprint("offer ", e.Recipient(), " ", e.Agent, " ", e.Resources)
	case *allocator.Rescind:
		return fmt.Sprint("rescind ", e.Recipient(), ": ", e.Cause)
	case *allocator.Launch:
		return fmt.Sprint("launch ", e.Task)
	case *allocator.Rejected:
		return fmt.Sprint("reject ", e.Task, ": ", e.Cause)
	case *allocator.Notice:
		return fmt.Sprint("notice ", victimsOf(e), " by ", secondsOf(e.Deadline), ": ", e.Cause)
	case *allocator.Withdrawal:
		return fmt.Sprint("withdraw ", e.Recipient())
	case *allocator.Kill:
		return fmt.Sprint("kill ", e.Task, ": ", e.Cause)
	case *allocator.Lost:
		return fmt.Sprint("lost ", e.Task)
	case *allocator.InverseOffer:
		return fmt.Sprint("inverse ", e.Recipient(), " ", e.Agent)
	case *allocator.Wait:
		return "wait " + e.Hook
	case *allocator.HookPanic:
		return "panic " + e.Hook
	}
	return fmt.Sprintf("%T", event)
}

// victimsOf returns a notice's tasks, sorted and joined by commas.
func victimsOf(n *allocator.Notice) string {
	var ids []string
	for _, v := range n.Victims {
		ids = append(ids, string(v.Task))
	}
	slices.Sort(ids)
	return strings.Join(ids, ",")
}

// errorOf drops a call's first result.
func errorOf[T any](_ T, err error) error { return err }
