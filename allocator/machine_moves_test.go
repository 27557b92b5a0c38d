package allocator

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

var openingMoves = []move{
	{4, 0, (*machine).addAgent},
	{4, 0, (*machine).addFramework},
	{1, 0, (*machine).setRoles},
	{1, withQuota, (*machine).setRoles},
}

var everyMove = []move{
	{2, 0, (*machine).addAgent},
	{2, 0, (*machine).addFramework},
	{14, withRequests, (*machine).setRequests},
	{3, 0, (*machine).setRoles},
	{22, 0, (*machine).allocate},
	{10, 0, (*machine).runToRest},
	{8, 0, (*machine).acceptAll},
	{10, 0, (*machine).fill},
	{6, 0, (*machine).acceptSome},
	{3, 0, (*machine).decline},
	{6, 0, (*machine).release},
	{5, 0, (*machine).obey},
	{2, 0, (*machine).editTask},
	{3, withRequests, (*machine).editRequest},
	{2, 0, (*machine).advance},
	{3, 0, (*machine).inspect},
	{4, withChurn, (*machine).changeAgent},
	{4, withChurn, (*machine).changeFramework},
	{3, withRefusals, (*machine).suppressOrRevive},
	{3, withRefusals, (*machine).decline},
	{3, withReclaim, (*machine).substitute},
	{3, withReservations, (*machine).apply},
	{3, withVolumes, (*machine).apply},
	{5, withTaints, (*machine).taintOrUntaint},
	{3, withDrains, (*machine).drainOrCancel},
	{3, withDrains, (*machine).maintain},
	{4, withSync, (*machine).syncAgent},
	{1, withSync, (*machine).raiseEpoch},
	{10, withBindingHooks, (*machine).resolve},
	{1, withPureHooks, (*machine).reconsider},
	{1, withNames | withChurn, (*machine).churnNames},
	{2, withRestarts, (*machine).reconfigure},
	{4, withMistakes, (*machine).blunder},
	{5, withLife, (*machine).crash},
	{2, withLife, (*machine).viewQueue},
	{2, withLife | withDrains, (*machine).drainAtLeisure},
	{2, withLife | withSync, (*machine).makeReport},
	{3, withLife | withSync, (*machine).deliverReport},
	{1, withLife | withSync, (*machine).awaitReports},
	{2, withDevices, (*machine).shrinkOnDevices},
	{2, withDevices, (*machine).failDevice},
}

// likely picks one of those that exist, or by mistake any.
func likely[T any](m *machine, existing, all []T) T {
	if m.maybe(withMistakes, 8) {
		existing = all
	}
	return oneOf(m.dice, existing...)
}

func absent[T comparable](existing, all []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(x T) bool { return slices.Contains(existing, x) })
}

func (m *machine) anAgent() resources.AgentID {
	return likely(m, absent(absent(m.a.Agents(), agentIDs), agentIDs), agentIDs)
}

func (m *machine) aFramework() FrameworkID { return likely(m, m.a.Frameworks(), frameworkIDs) }

func (m *machine) aTask() TaskID {
	return TaskID(likely(m, cluster.SortedKeys(m.a.state.Tasks), []cluster.TaskID{"t0", ""}))
}

func (m *machine) newTaskID() TaskID {
	m.lastTask++
	return TaskID(fmt.Sprint("t", m.lastTask))
}

func (m *machine) addAgent() {
	if id := likely(m, absent(m.a.Agents(), agentIDs), agentIDs); id != "" {
		spec := m.agent(id)
		m.do("AddAgent", func(a *Allocator) error { return a.AddAgent(spec) }, spec)
	}
}

func (m *machine) changeAgent() {
	switch id := m.anAgent(); m.IntN(6) {
	case 0:
		m.removeAgent(id)
	case 1:
		m.do("DeactivateAgent", func(a *Allocator) error { return a.DeactivateAgent(id) }, id)
	case 2, 3:
		m.do("ActivateAgent", func(a *Allocator) error { return a.ActivateAgent(id) }, id)
	default:
		spec := m.agent(id)
		m.do("UpdateAgent", func(a *Allocator) error { return a.UpdateAgent(spec) }, spec)
	}
}

func (m *machine) removeAgent(id resources.AgentID) {
	m.do("RemoveAgent", func(a *Allocator) error { return a.RemoveAgent(id) }, id)
}

func (m *machine) addFramework() {
	if id := likely(m, absent(m.a.Frameworks(), frameworkIDs), frameworkIDs); id != "" {
		spec := m.framework(id)
		m.do("AddFramework", func(a *Allocator) error { return a.AddFramework(spec) }, spec)
	}
}

func (m *machine) changeFramework() {
	switch id := m.aFramework(); m.IntN(6) {
	case 0:
		m.removeFramework(id)
	case 1:
		m.do("DeactivateFramework", func(a *Allocator) error { return a.DeactivateFramework(id) }, id)
	case 2, 3:
		m.do("ActivateFramework", func(a *Allocator) error { return a.ActivateFramework(id) }, id)
	default:
		spec := m.framework(id)
		m.do("UpdateFramework", func(a *Allocator) error { return a.UpdateFramework(spec) }, spec)
	}
}

func (m *machine) removeFramework(id FrameworkID) {
	m.do("RemoveFramework", func(a *Allocator) error { return a.RemoveFramework(id) }, id)
}

func (m *machine) rolesOf(id FrameworkID) []roles.Path {
	info, _ := m.a.Framework(id) // one that does not exist has no roles
	return info.Framework.Roles
}

func (m *machine) suppressOrRevive() {
	id := m.aFramework()
	in := someOf(m.dice, 2, likely(m, m.rolesOf(id), m.paths()))
	if m.oneIn(3) {
		m.do("Suppress", func(a *Allocator) error { return a.Suppress(id, in...) }, id, in)
	} else {
		m.do("Revive", func(a *Allocator) error { return a.Revive(id, in...) }, id, in)
	}
}

func (m *machine) setRoles() {
	update := RoleUpdate{Roles: m.roleConfigs(), Force: !m.maybe(withMistakes, 3), DryRun: m.oneIn(8)}
	call := func(a *Allocator) (any, error) { return a.SetRoles(update) }
	if update.DryRun {
		m.look("SetRoles", call, update)
	} else {
		m.ask("SetRoles", call, update)
	}
}

func (m *machine) setRequests() {
	id := m.aFramework()
	if id == "" {
		m.addFramework()
		return
	}
	var specs []Request
	for i, first := 0, m.IntN(len(requestIDs)); i == 0 || i < 3 && m.oneIn(3); i++ {
		spec := m.request(requestIDs[(first+i)%len(requestIDs)], likely(m, m.rolesOf(id), m.paths()))
		if ag := m.a.state.Agents[m.anAgent()]; m.oneIn(3) && ag != nil {
			named := ag.Total.Resources.Filter(func(item resources.Item) bool {
				return item.Role() != "" && item.Role().Contains(spec.Role) && m.oneIn(2)
			})
			spec.Resources, _ = spec.Resources.Add(named) // on an error it is empty, which is a mistake like any
		}
		specs = append(specs, spec)
	}
	m.declare(id, specs...)
}

func (m *machine) declare(id FrameworkID, specs ...Request) {
	m.do("SetRequests", func(a *Allocator) error { return a.SetRequests(id, specs...) }, id, specs)
}

// editRequest changes one thing about a request, or removes it.
func (m *machine) editRequest() {
	id := m.aFramework()
	info, _ := m.a.Framework(id) // one that does not exist has no requests
	spec := oneOf(m.dice, info.Requests...).Request
	switch other := m.request(spec.ID, spec.Role); m.IntN(7) {
	case 0, 1:
		m.do("RemoveRequests", func(a *Allocator) error { return a.RemoveRequests(id, spec.ID) }, id, spec.ID)
		return
	case 2:
		spec.Priority, spec.Protected = other.Priority, other.Protected
	case 3:
		spec.Hints = other.Hints
	default:
		spec.Count += m.between(-2, 2)
	}
	m.declare(id, spec)
}

func (m *machine) passTime() {
	next, due := m.a.NextDeadline()
	if step := m.seconds(0, 0, 0, 1, 1, 2, 5, 16, 70); m.oneIn(4) && due && next.Sub(m.now) < time.Hour {
		m.now = next
	} else {
		m.now = m.now.Add(step)
	}
}

func (m *machine) advance() {
	m.passTime()
	now := m.now.Add(-orElse(m.world, withMistakes, 3, time.Minute))
	if !m.a.state.Started {
		now = m.now
	}
	m.do("Advance", func(a *Allocator) error { return a.Advance(now) }, now)
}

func (m *machine) allocate() {
	m.passTime()
	m.round()
}

func (m *machine) round() {
	m.do("Allocate", func(a *Allocator) error { return a.Allocate(m.now) }, m.now)
}

// fill puts the cluster to use.
func (m *machine) fill() {
	m.round()
	m.acceptAll()
}

// maxRoundsAtOnce is far more than the claims that a small world has room for.
const maxRoundsAtOnce = 40

// rest runs rounds at the present time for as long as NextDeadline asks for them.
func (m *machine) rest() {
	rounds := maxRoundsAtOnce
	if m.has(withSmallBudget) {
		rounds *= 4 // each claim then takes several
	}
	for range rounds {
		m.round()
		if next, due := m.a.NextDeadline(); !due || next.After(m.now) {
			return
		}
	}
	must(false, "NextDeadline spins")
}

// runToRest also checks that NextDeadline does not sleep through any work.
func (m *machine) runToRest() {
	m.rest()
	next, due := m.a.NextDeadline()
	if later := m.now.Add(m.seconds(0, 1, 20)); (!due || later.Before(next)) && (!m.has(withLostWork) || !m.config.Reclaim.Enabled) {
		m.now = later
	}
	before := len(m.heard)
	m.round()
	events := m.heard[before:]
	must(len(events) == len(ofKind[*HookPanic](events)), "a round before NextDeadline had work to do")
}

func (m *machine) release() {
	id := m.aTask()
	if outcome := likely(m, []Outcome{Finished, Evicted}, []Outcome{Outcome(cluster.Lost), ""}); m.oneIn(3) {
		m.releaseAs(id, outcome)
	} else if id != "" {
		m.do("Release", func(a *Allocator) error { return a.Release(id) }, id)
	}
}

func (m *machine) releaseAs(id TaskID, outcome Outcome) {
	m.do("ReleaseAs", func(a *Allocator) error { return a.ReleaseAs(id, outcome) }, id, outcome)
}

// obey releases the killed tasks, and perhaps those under notice.
func (m *machine) obey() {
	promptly := m.oneIn(2)
	for _, t := range cluster.SortedValues(m.a.state.Tasks) {
		if t.Killed != "" || t.Leaving && promptly && !m.oneIn(4) {
			m.do("Release", func(a *Allocator) error { return a.Release(TaskID(t.ID)) }, t.ID)
		}
	}
}

func (m *machine) editTask() {
	id := m.aTask()
	if info, _ := m.a.Task(id); m.oneIn(2) { // one that does not exist has no resources
		by := oneOf(m.dice, items("cpus:1"), info.Resources.Filter(func(resources.Item) bool { return m.oneIn(2) }))
		m.do("Shrink", func(a *Allocator) error { return a.Shrink(id, by) }, id, by)
		return
	}
	update := TaskUpdate{
		ID: id, Checkpoint: m.now.Add(m.seconds(-5, 0, 5)), Save: oneOf(m.dice, 0, Forever, m.period(1, 20)),
		Restore: oneOf(m.dice, 0, m.period(1)), Tolerations: orElse(m.world, withTaints, 2, m.tolerations()),
	}
	m.do("UpdateTask", func(a *Allocator) error { return a.UpdateTask(update) }, update)
}

func (m *machine) apply() {
	id := m.anAgent()
	info, _ := m.a.Agent(id) // one that does not exist has no resources
	operations := m.operations(&info.Agent.Resources, m.path(), OfferID{})
	m.do("Apply", func(a *Allocator) error { return a.Apply(id, operations...) }, id, operations)
}

// operations returns a few, and changes the resources as they would.
func (m *machine) operations(on *resources.Resources, role roles.Path, offer OfferID) (operations []Operation) {
	for range m.between(1, 3) {
		op := m.operation(*on, role)
		if after, err := op.apply(*on); err == nil {
			*on = after
		}
		op.Offer = offer
		operations = append(operations, op)
	}
	return operations
}

func (m *machine) taintOrUntaint() {
	if id, mark := m.anAgent(), m.taint(); m.oneIn(2) {
		m.do("Taint", func(a *Allocator) error { return a.Taint(id, mark) }, id, mark)
	} else {
		m.do("Untaint", func(a *Allocator) error { return a.Untaint(id, mark.Key) }, id, mark.Key)
	}
}

func (m *machine) drainOrCancel() {
	ids := append(someOf(m.dice, 4, m.anAgent()), m.anAgent())
	if by := m.now.Add(m.seconds(-5, 3, 20, 60)); m.oneIn(2) {
		m.ask("Drain", func(a *Allocator) (any, error) { return a.Drain(ids, by) }, ids, by)
	} else {
		m.do("CancelDrain", func(a *Allocator) error { return a.CancelDrain(ids...) }, ids)
	}
}

func (m *machine) maintain() {
	if e := oneOf(m.dice, ofKind[*InverseOffer](m.live)...); e != nil && !m.oneIn(3) {
		answer := InverseAnswer{Framework: e.Framework, Offer: e.ID, Accept: m.oneIn(2), Refuse: m.refusal()}
		m.do("AnswerInverseOffer", func(a *Allocator) error { return a.AnswerInverseOffer(answer) }, answer)
		return
	}
	id, window := m.anAgent(), &Window{Start: dawn.Add(m.seconds(50, 500)), Duration: m.seconds(0, 10)}
	if m.oneIn(4) {
		window = nil
	}
	m.do("SetMaintenance", func(a *Allocator) error { return a.SetMaintenance(id, window) }, id, window)
}

// syncAgent reports an agent as it is, or with tasks missing, changed or added.
// Once taken, the same report must change nothing.
func (m *machine) syncAgent() {
	report := AgentReport{Agent: m.agent(oneOf(m.dice, agentIDs...))}
	info, err := m.a.Agent(report.Agent.ID)
	if err == nil && !m.oneIn(4) {
		report.Agent = info.Agent
	}
	for _, id := range info.Tasks {
		t := m.a.describeTask(m.a.state.Tasks[cluster.TaskID(id)])
		if m.oneIn(8) {
			t.Resources = m.needs()
		}
		if !m.oneIn(6) && (t.State != TaskStarting || m.oneIn(4)) {
			report.Tasks = append(report.Tasks, ReportedTask{Task: Task{ID: id, Resources: t.Resources, Devices: m.someDevices(t.Resources)}, Framework: t.Framework, Role: t.Role})
		}
	}
	for range m.IntN(3) {
		report.Tasks = append(report.Tasks, m.strayTask())
	}
	call := func(a *Allocator) (any, error) { return a.SyncAgent(report) }
	if m.ask("SyncAgent", call, report) && m.oneIn(3) {
		m.look("SyncAgent", call, report)
	}
}

const reportedGroup = "reported"

func (m *machine) strayTask() ReportedTask {
	r := ReportedTask{
		Task: m.task(), Framework: oneOf(m.dice, frameworkIDs...),
		Group: orElse(m.world, withGangs, 2, reportedGroup), Started: oneOf(m.dice, time.Time{}, m.now.Add(-m.seconds(1, 1000))),
	}
	r.Role = oneOf(m.dice, append(m.rolesOf(r.Framework), m.path())...)
	r.Task.Resources, r.Task.Request = m.needs(), oneOf(m.dice, "", oneOf(m.dice, requestIDs...))
	r.Task.Devices = m.someDevices(r.Task.Resources)
	return r
}

func (m *machine) raiseEpoch() {
	epoch := m.a.state.Epoch + m.Uint64N(3)
	m.do("RaiseEpoch", func(a *Allocator) error { return a.RaiseEpoch(epoch) }, epoch)
}

// churnNames brings in so many resource names that those out of use are forgotten,
// and their indexes go to others.
func (m *machine) churnNames() {
	var texts []string
	for i, batch := 0, m.IntN(2); i < 130; i++ {
		texts = append(texts, fmt.Sprintf("b%d-%d:1", batch, i))
	}
	spec := Agent{ID: "passing", Resources: items(texts...)}
	must(m.do("AddAgent", func(a *Allocator) error { return a.AddAgent(spec) }, Agent{ID: spec.ID}), "names that are out of use count against the limit")
	m.removeAgent(spec.ID)
}

// reconfigure restores the allocator under other settings.
func (m *machine) reconfigure() {
	was := m.features
	m.features ^= orElse(m.world, 0, 3, withReclaim) ^ orElse(m.world, 0, 3, withHolds) ^ orElse(m.world, 0, 3, withLeases)
	hooks := m.config.Hooks
	m.config, m.features = m.world.config(), was
	m.config.Hooks, m.config.Epoch = hooks, m.Uint64N(3)
	m.do("Restore", func(a *Allocator) (err error) {
		m.a, err = Restore(bytes.NewReader(snapshotOf(a)), m.config)
		must(err == nil, "Restore: %v", err)
		return m.a.Reconsider()
	}, m.config)
}

func (m *machine) reconsider() {
	m.mood = m.Uint64()
	m.do("Reconsider", (*Allocator).Reconsider)
}

func (m *machine) inspect() {
	id, role := m.aFramework(), m.path()
	about := oneOf(m.dice, Subject{Role: role}, Subject{Framework: id}, Subject{Framework: id}, Subject{Framework: id, Request: oneOf(m.dice, requestIDs...)})
	m.look("Explain", func(a *Allocator) (any, error) { return a.Explain(about) }, about)
	switch agent, task := m.anAgent(), m.aTask(); m.IntN(8) {
	case 0:
		m.look("Role", func(a *Allocator) (any, error) { return a.Role(role) }, role)
	case 1:
		m.look("HeldByAgent", func(a *Allocator) (any, error) { return a.HeldByAgent(role) }, role)
	case 2:
		m.look("Agent", func(a *Allocator) (any, error) { return a.Agent(agent) }, agent)
	case 3:
		m.look("Framework", func(a *Allocator) (any, error) { return a.Framework(id) }, id)
	case 4:
		m.look("Task", func(a *Allocator) (any, error) { return a.Task(task) }, task)
	case 5:
		m.look("Outstanding", func(a *Allocator) (any, error) { return a.Outstanding(id) }, id)
	case 6:
		m.look("RoleConfigs", func(a *Allocator) (any, error) { return a.RoleConfigs(), nil })
	case 7:
		if o := oneOf(m.dice, ofKind[*Offer](m.heard)...); o != nil {
			m.look("Offer", func(a *Allocator) (any, error) { return a.Offer(o.ID) }, o.ID)
		}
	}
}

// blunder makes a call that must fail, though all but its last part is in order.
func (m *machine) blunder() {
	id, agent := m.aFramework(), m.anAgent()
	role := oneOf(m.dice, m.rolesOf(id)...)
	good, bad := m.request("r0", role), m.request("r1", role)
	oneOf(m.dice,
		func() { bad.Count = -1 },
		func() { bad.ID = good.ID },
		func() { bad.Resources = items("cpus(other):1;unheard:1") },
		func() { bad.Hints = Hints{HintDuration: "soon"} },
		func() { bad.Count = maxCount + 1 },
		func() { bad.Neighbors = []placement.Neighbor{{}} },
	)()
	tooMuch := RoleUpdate{Roles: append(m.roleConfigs(), roles.Config{Path: "z/x", Guarantee: resources.MustParseQuantities("cpus:1")}), Force: true}
	calls := []func(*Allocator) error{
		func(a *Allocator) error { return a.SetRequests(id, good, bad) },
		func(a *Allocator) error { return a.RemoveRequests(id, "r0", "unknown") },
		func(a *Allocator) error { return a.Suppress(id, role, "unknown") },
		func(a *Allocator) error { return a.Revive(id, role, "unknown") },
		func(a *Allocator) error {
			return a.AddAgent(Agent{ID: resources.AgentID(strings.Repeat("x", maxIDBytes+1))})
		},
		func(a *Allocator) error {
			return a.AddFramework(Framework{ID: "new", Roles: []roles.Path{"a", "a//b"}})
		},
		func(a *Allocator) error { return a.UpdateFramework(Framework{ID: id, Suppressed: []roles.Path{"a"}}) },
		func(a *Allocator) error { return a.Taint(agent, placement.Taint{Key: "hot"}) },
		func(a *Allocator) error { return a.CancelDrain(agent, "unknown") },
		func(a *Allocator) error { return a.SetMaintenance(agent, &Window{}) },
		func(a *Allocator) error { _, err := a.SetRoles(tooMuch); return err },
		func(a *Allocator) error { _, err := a.Drain([]resources.AgentID{agent, "unknown"}, dawn); return err },
	}
	i := m.IntN(len(calls))
	must(!m.do("blunder", calls[i], i, id, agent), "a blunder went unnoticed")
}

// removeEverything takes agents and frameworks away in any order.
func (m *machine) removeEverything() {
	m.dice = newDice(m.mood)
	for len(m.a.state.Agents)+len(m.a.state.Frameworks) > 0 {
		if id := oneOf(m.dice, m.a.Agents()...); id != "" && m.oneIn(2) {
			m.removeAgent(id)
		} else if id := oneOf(m.dice, cluster.SortedKeys(m.a.state.Frameworks)...); id != "" {
			m.removeFramework(FrameworkID(id))
		}
	}
	m.ask("SetRoles", func(a *Allocator) (any, error) { return a.SetRoles(RoleUpdate{}) })
	m.now = m.now.Add(time.Hour)
	m.rest()
	for range m.a.Events() {
		m.queued = m.queued[1:]
	}
}
