package allocator

import (
	"fmt"
	"strings"
	"time"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
	"github.com/tender/tender/sorter"
)

// A feature is part of the allocator that a history may use. Each history leaves
// out many, since one that used all would seldom get far with any.
type feature uint64

const (
	withWhole feature = 1 << iota
	withSized
	withReclaim
	withHolds
	withQuota
	withLimits
	withNesting
	withReservations
	withVolumes
	withPorts
	withGPUs
	withGangs
	withDurations
	withPriorities
	withConstraints
	withNeighbors
	withTaints
	withDrains
	withSync
	withChurn
	withRefusals
	withCaps
	withBrakes
	withLeases
	withMistakes
	withPureHooks
	withPurePanics
	withBindingHooks
	withSorters
	withRequests
	// withLostWork prices victims by the time that they have run. Whether the planner
	// finds a plan can depend on their order, so it may then come to find one by time alone.
	withLostWork
	withNames
	withRestarts
	allFeatures = 1<<iota - 1
)

// A world makes up the arguments of calls.
type world struct {
	dice
	features feature
}

func newWorld(seed uint64, always, never feature) world {
	d := newDice(seed)
	features := feature(d.Uint64())
	if d.oneIn(2) {
		features &= feature(d.Uint64()) | withSized | withReclaim | withQuota | withGangs | withHolds
	}
	if features&withWhole == 0 {
		features |= withSized
	}
	return world{d, (features&allFeatures | withRequests | always) &^ never}
}

func (w world) has(f feature) bool { return w.features&f == f }

// maybe uses a feature, if the world has it, once in n times.
func (w world) maybe(f feature, n int) bool { return w.oneIn(n) && w.has(f) }

// orElse returns value once in n times if the world has a feature, and otherwise zero.
func orElse[T any](w world, f feature, n int, value T) (zero T) {
	if w.maybe(f, n) {
		return value
	}
	return zero
}

func (w world) period(seconds ...time.Duration) Period { return For(w.seconds(seconds...)) }

func (w world) config() Config {
	c := Config{
		Seed:            orElse(w, withSorters, 1, w.Uint64N(9)),
		Sorter:          orElse(w, withSorters, 1, oneOf(w.dice, sorter.HierarchicalDRF(), sorter.HierarchicalDRF(), sorter.Random())),
		FairnessExclude: orElse(w, withGPUs, 4, []string{oneOf(w.dice, "gpus", "mem")}),
		Minimums:        orElse(w, withWhole, 4, w.minimums()),
		ShareGPUAgents:  w.maybe(withGPUs, 2),
		AgentsInIDOrder: w.maybe(withWhole, 5), CountClosedAgents: w.maybe(withWhole, 5),
		Lease:       Forever,
		Backoff:     orElse(w, withLeases, 2, oneOf(w.dice, w.period(0, 1, 20), w.period(0, 1, 20), Forever)),
		Patience:    orElse(w, withWhole, 2, oneOf(w.dice, For(0), For(time.Second), Forever)),
		Packing:     oneOf(w.dice, BestFit, BestFit, Spread),
		IgnoreHints: w.maybe(withDurations, 12),
		HoldAfter:   Forever,
		Lend:        w.maybe(withQuota, 3),
		Grace:       oneOf(w.dice, 0, w.period(0, 2, 5)),
		Unthrottled: w.maybe(withTaints, 2),
		Recovery:    orElse(w, withSync, 6, RecoveryConfig{Agents: w.between(1, 6), Timeout: w.period(0, 20)}),
		Reclaim:     orElse(w, withReclaim, 1, w.reclaimConfig()),
	}
	if w.has(withDevices) && w.oneIn(2) {
		c.Packing = LeastFragmentation
	}
	if lease := oneOf(w.dice, 0, w.period(3, 10)); w.has(withLeases) {
		c.Lease = lease
	}
	if after, most := w.period(0, 2, 10), oneOf(w.dice, 0, 0, 2, 3); w.has(withHolds) {
		c.HoldAfter, c.MaxHolds = after, most
	}
	return w.configWithLossRules(w.configWithLife(c))
}

func (w world) reclaimConfig() ReclaimConfig {
	return ReclaimConfig{
		Enabled:        true,
		ByPriority:     w.maybe(withPriorities, 2),
		KillTimeout:    oneOf(w.dice, 0, 0, w.period(3, 20), w.period(3, 20), Forever),
		Delay:          orElse(w, withBrakes, 3, w.seconds(1, 5)),
		Grace:          orElse(w, withBrakes, 3, w.period(0, 3, 30)),
		NoFairShare:    w.maybe(withBrakes, 6),
		MinRuntime:     orElse(w, withBrakes, 3, w.seconds(2, 10)),
		MaxUnderNotice: orElse(w, withBrakes, 3, resources.MustParseLimits(fmt.Sprint("cpus:", w.between(1, 6)))),
		DeadZone:       orElse(w, withBrakes, 4, 0.25),
		ObserveOnly:    w.maybe(withBrakes, 12),
	}
}

func (w world) minimums() (minimums []resources.Quantities) {
	for _, text := range someOf(w.dice, 3, "", "cpus:2", "cpus:1;mem:64", "mem:128", "ports:2") {
		minimums = append(minimums, resources.MustParseQuantities(text))
	}
	return minimums
}

var (
	agentIDs     = []resources.AgentID{"a0", "a1", "a2", "a3", "a4"}
	frameworkIDs = []FrameworkID{"f0", "f1", "f2", "f3", "f4"}
	requestIDs   = []RequestID{"r0", "r1", "r2", "r3"}
)

// paths lists the world's roles, parents first.
func (w world) paths() []roles.Path {
	if w.has(withNesting) {
		return []roles.Path{"a", "a/x", "a/x/p", "a/y", "b", "b/x", "c"}
	}
	return []roles.Path{"a", "b", "c"}
}

func (w world) path() roles.Path { return oneOf(w.dice, w.paths()...) }

// items parses those texts that are not empty.
func items(texts ...string) resources.Resources {
	return resources.MustParse(strings.Join(strings.Fields(strings.Join(texts, " ")), ";"))
}

func (w world) agent(id resources.AgentID) Agent {
	owner := w.path()
	total := items(
		fmt.Sprint("cpus:", oneOf(w.dice, 2, 4, 4, 6, 8)), fmt.Sprint("mem:", oneOf(w.dice, 128, 256, 512)),
		orElse(w, withGPUs, 3, fmt.Sprint("gpus:", w.between(1, 4))),
		orElse(w, withGPUs, 6, "cpus<revocable>:2"),
		orElse(w, withPorts, 2, "ports:[1-4]"), orElse(w, withPorts, 4, "devices:{d0,d1}"),
		orElse(w, withReservations, 3, fmt.Sprintf("cpus(%s):%d", owner, w.between(1, 3))),
		orElse(w, withReservations|withPorts, 4, fmt.Sprintf("ports(%s):[8-9]", owner)),
		orElse(w, withVolumes, 2, "disk:4"), orElse(w, withVolumes, 4, "disk<mount=/m>:3"),
		orElse(w, withVolumes, 2, fmt.Sprintf("disk(%s):4", owner)),
	)
	var attributes string
	if rack, zone := w.IntN(3), w.IntN(2); w.features&(withConstraints|withNeighbors|withTaints) != 0 && !w.oneIn(8) {
		attributes = fmt.Sprintf("rack:k%d;zone:z%d", rack, zone)
	}
	return w.equipped(Agent{ID: id, Resources: total, Attributes: placement.MustParseAttributes(attributes)})
}

func (w world) framework(id FrameworkID) Framework {
	spec := Framework{ID: id, Roles: []roles.Path{w.path()}, Sized: !w.maybe(withWhole, 2) && w.has(withSized)}
	if second := w.path(); w.oneIn(4) && second != spec.Roles[0] {
		spec.Roles = append(spec.Roles, second)
	}
	first := spec.Roles[0]
	spec.Suppressed = orElse(w, withRefusals, 10, []roles.Path{first})
	spec.GPU, spec.Revocable, spec.Shared = w.maybe(withGPUs, 2), w.maybe(withGPUs, 3), w.maybe(withVolumes, 2)
	spec.MaxOffers = orElse(w, withCaps, 2, w.between(1, 3))
	spec.Minimums = orElse(w, withCaps, 4, map[roles.Path][]resources.Quantities{first: w.minimums()})
	spec.Constraints = orElse(w, withConstraints, 5, map[roles.Path]placement.Constraint{first: w.constraint()})
	spec.Tolerations = orElse(w, withTaints, 4, w.tolerations())
	return spec
}

func (w world) constraint() placement.Constraint {
	op := oneOf(w.dice, placement.Equals, placement.NotEquals)
	return placement.MustRequire(placement.Condition{Name: "rack", Op: op, Value: fmt.Sprint("k", w.IntN(3))})
}

func (w world) taint() placement.Taint {
	effect := oneOf(w.dice, placement.NoExecute, placement.NoExecute, placement.NoSchedule, placement.PreferNoSchedule)
	return placement.Taint{Key: oneOf(w.dice, "hot", "old"), Value: oneOf(w.dice, "", "", "v"), Effect: effect}
}

func (w world) tolerations() []placement.Toleration {
	return []placement.Toleration{{Key: oneOf(w.dice, "", "hot", "old"), AnyValue: true, For: oneOf(w.dice, 0, w.period(0, 4, 30))}}
}

func (w world) labels() placement.Attributes {
	return placement.MustParseAttributes(oneOf(w.dice, "app:db", "app:web"))
}

func (w world) neighbors() (rules []placement.Neighbor) {
	for range oneOf(w.dice, 1, 1, 1, 2) {
		n := placement.Neighbor{
			Rule:      oneOf(w.dice, placement.Same, placement.Distinct, placement.With, placement.Away),
			Attribute: oneOf(w.dice, "", "rack", "zone"),
		}
		if app := oneOf(w.dice, "db", "web", ""); app != "" && n.Rule >= placement.With {
			n.Tasks = placement.MustRequire(placement.Condition{Name: "app", Op: placement.Equals, Value: app})
		}
		rules = append(rules, n)
	}
	return rules
}

func (w world) needs() resources.Resources {
	return w.onDevices(items(
		oneOf(w.dice, "cpus:1", "cpus:1", "cpus:2", "cpus:2", "cpus:3", "cpus:4", "cpus:1;mem:64", "cpus:1;mem:128", "cpus:2;mem:64", "mem:128"),
		orElse(w, withGPUs, 4, oneOf(w.dice, "gpus:1", "gpus:2", "cpus<revocable>:1")),
		orElse(w, withPorts, 6, oneOf(w.dice, "ports:[2-2]", "devices:{d0}")),
		orElse(w, withVolumes, 4, "disk:2"),
	))
}

func (w world) request(id RequestID, role roles.Path) Request {
	spec := Request{
		ID: id, Role: role, Resources: w.needs(), Count: oneOf(w.dice, 0, 1, 1, 1, 2, 2, 3, 4, 6, 20),
		Ports:       orElse(w, withPorts, 5, w.between(1, 2)),
		Priority:    orElse(w, withPriorities, 2, w.between(-1, 2)),
		Protected:   w.maybe(withPriorities, 5),
		Constraint:  orElse(w, withConstraints, 4, w.constraint()),
		Neighbors:   orElse(w, withNeighbors, 2, w.neighbors()),
		Labels:      orElse(w, withNeighbors, 2, w.labels()),
		Tolerations: orElse(w, withTaints, 4, w.tolerations()),
	}
	for key, value := range map[string]string{
		HintGang:     orElse(w, withGangs, 2, oneOf(w.dice, "g", "g", "h")),
		HintDuration: orElse(w, withDurations, 2, w.seconds(2, 10, 30, 100).String()),
		HintDeadline: orElse(w, withPriorities, 4, dawn.Add(w.seconds(10, 500)).Format(time.RFC3339)),
	} {
		if value == "" {
			continue
		}
		if spec.Hints == nil {
			spec.Hints = Hints{}
		}
		spec.Hints[key] = value
	}
	if spec.Hints[HintGang] != "" {
		spec.Count = min(spec.Count, 4)
	}
	return w.requestWithPlacement(w.requestWithLife(spec))
}

// roleConfigs returns a valid configuration, whose guarantees may exceed the cluster.
func (w world) roleConfigs() (configs []roles.Config) {
	left := map[roles.Path][2]int{"": {w.between(4, 24), oneOf(w.dice, 0, 0, 8)}}
	for _, path := range w.paths() {
		var own [2]int
		parent := left[path.Parent()]
		for i := range own {
			own[i] = orElse(w, withQuota, 1, w.between(0, parent[i])*min(w.IntN(4), 1))
			parent[i] -= own[i]
		}
		left[path.Parent()], left[path] = parent, own
		c := roles.Config{
			Path: path, Weight: oneOf(w.dice, 0, 0, 0, 0.5, 2, 3), LendAlways: w.maybe(withQuota|withWhole, 2),
			Guarantee: resources.MustParseQuantities(fmt.Sprintf("cpus:%d;mem:%d", own[0], 64*own[1])),
			Keep:      orElse(w, withQuota, 6, resources.MustParseQuantities(fmt.Sprint("cpus:", w.between(0, own[0])))),
			Limit: orElse(w, withLimits, 3, resources.MustParseLimits(oneOf(w.dice,
				fmt.Sprint("cpus:", own[0]+w.IntN(6)), fmt.Sprintf("cpus:%d;mem:%d;disk:2", own[0]+w.IntN(6), 64*(own[1]+w.IntN(4)))))),
		}
		if c.Weight != 0 || own != [2]int{} || !c.Limit.IsEmpty() {
			configs = append(configs, c)
		}
	}
	return w.rolesWithLife(configs)
}

// operation returns one that is likely to apply to some resources.
func (w world) operation(on resources.Resources, role roles.Path) Operation {
	var possible []Operation
	add := func(kind OperationKind, item resources.Item) {
		if r, err := resources.New(item); err == nil {
			possible = append(possible, Operation{Kind: kind, Resources: r})
		}
	}
	for item := range on.All() {
		if _, isVolume := item.Volume(); isVolume {
			add(DestroyVolume, item)
			continue
		}
		if item.Kind() == resources.KindScalar && item.Divisible() && w.oneIn(2) {
			item = item.WithAmount(min(item.Amount(), resources.Unit))
		}
		stack := item.Reservations()
		add(Reserve, item.WithReservations(append(stack, resources.Reservation{Role: role, Dynamic: true})...))
		if len(stack) > 0 && stack[len(stack)-1].Dynamic {
			add(Unreserve, item)
		}
		if len(stack) > 0 && item.Name() == "disk" {
			volume := item.WithVolume(resources.Volume{ID: oneOf(w.dice, "v0", "v1", "v2")})
			add(CreateVolume, volume)
			add(CreateVolume, volume.AsShared())
		}
	}
	return oneOf(w.dice, possible...)
}
