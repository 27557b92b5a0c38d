package allocator

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// notNaive is what the naive allocator knows nothing of.
const notNaive = withReclaim | withHolds | withVolumes | withNeighbors | withTaints | withDrains | withSync |
	withLeases | withPureHooks | withBindingHooks | withSorters | withRestarts

func TestWholeOffersAreThoseOfANaiveAllocator(t *testing.T) {
	checkHistories(t, 50, 100, playNaiveWhole)
}

func TestSizedOffersAreThoseOfANaiveAllocator(t *testing.T) {
	checkHistories(t, 50, 100, playNaiveSized)
}

func playNaiveWhole(t require.TestingT, h history) {
	m := newMachine(t, h, withWhole, notNaive|withSized|withRequests)
	m.config.Lend, m.config.Patience = false, Forever
	m.playAgainstNaive(h, (*naiveRound).offerWhole)
}

func playNaiveSized(t require.TestingT, h history) {
	newMachine(t, h, withSized, notNaive|withWhole).playAgainstNaive(h, (*naiveRound).offerSized)
}

// playAgainstNaive predicts each round from the views that the call before it left.
func (m *machine) playAgainstNaive(h history, decide func(*naiveRound)) {
	n := &naive{config: m.config, arrivals: map[any]int{}, jobs: map[[2]string]naiveJobKey{}, grants: map[string]int{}, broken: map[string]bool{}}
	m.watch = func(call string, args []any, events []Event) {
		if call == "Allocate" {
			n.rounds++
			round := n.newRound(m.now)
			decide(round)
			var got []*Offer
			for _, o := range ofKind[*Offer](events) {
				got = append(got, &Offer{Framework: o.Framework, Role: o.Role, Agent: o.Agent, Resources: o.Resources, Request: o.Request})
			}
			mustMatch(got, round.made, "the offers, against the naive ones")
		}
		n.follow(call, args, m.a.Stats().Now)
		n.read(m.a, ofKind[*Offer](m.live))
	}
	m.run(func() {
		m.do("Advance", func(a *Allocator) error { return a.Advance(m.now) }, m.now)
		m.play(h, everyMove)
	})
}

// naive is an allocator that shares no decision with the real one, and caches
// nothing. It reads the public views, and remembers only what they do not show.
type naive struct {
	config         Config
	agents         []AgentInfo // by ID
	frameworks     []FrameworkInfo
	offers         []*Offer
	tasks          []TaskInfo
	total, largest amounts // of the agents
	roles          []roles.Path
	quota          map[roles.Path]roles.Config

	arrivals map[any]int               // of agents and jobs
	jobs     map[[2]string]naiveJobKey // by framework and request
	calls    int
	grants   map[string]int // by node of the tree of members
	filters  []naiveFilter
	broken   map[string]bool // groups
	rounds   uint64
	// A round of whole offers starts after lastAgent, or again at it.
	lastAgent resources.AgentID
	again     bool
}

type naiveFilter struct {
	member
	agent   resources.AgentID
	refused resources.Resources
	until   time.Time
}

// A member is a framework in a role.
type member struct {
	framework FrameworkID
	role      roles.Path
}

func (n *naive) read(a *Allocator, offers []*Offer) {
	n.agents, n.frameworks, n.tasks, n.offers = nil, nil, nil, offers
	n.total, n.largest = amounts{}, amounts{}
	for _, id := range a.Agents() {
		info := sure(a.Agent(id))
		n.agents = append(n.agents, info)
		for name, amount := range (amounts{}).add(info.Agent.Resources, func(resources.Item) bool { return true }) {
			n.total[name], n.largest[name] = n.total[name]+amount, max(n.largest[name], amount)
		}
	}
	for _, id := range a.Frameworks() {
		info := sure(a.Framework(id))
		n.frameworks = append(n.frameworks, info)
		for _, task := range info.Tasks {
			n.tasks = append(n.tasks, sure(a.Task(task)))
		}
	}
	n.roles, n.quota = a.Roles(), map[roles.Path]roles.Config{}
	for _, c := range a.RoleConfigs() {
		n.quota[c.Path] = c
	}
	n.prune()
}

func sure[T any](value T, err error) T {
	must(err == nil, "%v", err)
	return value
}

// follow notes a call, while the views are still those from before it.
func (n *naive) follow(call string, args []any, now time.Time) {
	switch call {
	case "AddAgent":
		n.arrive(args[0].(Agent).ID)
	case "UpdateAgent":
		if spec := args[0].(Agent); !spec.Attributes.Equal(n.agent(spec.ID).Agent.Attributes) {
			n.unfilter(func(f naiveFilter) bool { return f.agent == spec.ID })
		}
	case "RemoveAgent", "ReleaseAs":
		for _, t := range n.tasks {
			if t.Group != "" && (t.Agent == args[0] || t.ID == args[0] && args[1] == Evicted) {
				n.broken[t.Group] = true
			}
		}
	case "AddFramework", "UpdateFramework":
		n.subscribe(args[0].(Framework))
	case "DeactivateFramework":
		n.unfilter(func(f naiveFilter) bool { return f.framework == args[0] })
	case "Revive":
		in := args[1].([]roles.Path)
		n.unfilter(func(f naiveFilter) bool {
			return f.framework == args[0] && (len(in) == 0 || slices.Contains(in, f.role))
		})
	case "SetRequests":
		for _, spec := range args[1].([]Request) {
			n.declare(args[0].(FrameworkID), spec)
		}
	case "Accept":
		n.refuse(args[0].(Accept), now)
	case "Decline":
		decline := args[0].(Decline)
		n.refuse(Accept{Offers: decline.Offers, Refuse: decline.Refuse}, now)
	}
}

func (n *naive) arrive(key any) {
	n.calls++
	n.arrivals[key] = n.calls
}

func (n *naive) agent(id resources.AgentID) (info AgentInfo) {
	if i := slices.IndexFunc(n.agents, func(ag AgentInfo) bool { return ag.Agent.ID == id }); i >= 0 {
		info = n.agents[i]
	}
	return info
}

func (n *naive) framework(id FrameworkID) (info FrameworkInfo) {
	if i := slices.IndexFunc(n.frameworks, func(f FrameworkInfo) bool { return f.Framework.ID == id }); i >= 0 {
		info = n.frameworks[i]
	}
	return info
}

func (n *naive) unfilter(ends func(naiveFilter) bool) { n.filters = slices.DeleteFunc(n.filters, ends) }

func (n *naive) subscribe(spec Framework) {
	for _, role := range spec.Roles {
		n.join(member{spec.ID, role})
	}
	was := n.framework(spec.ID).Framework
	n.unfilter(func(f naiveFilter) bool {
		return f.framework == spec.ID && slices.Contains(was.Suppressed, f.role) && !slices.Contains(spec.Suppressed, f.role)
	})
}

// refuse makes a filter of what an answer leaves on each agent in each role.
func (n *naive) refuse(call Accept, now time.Time) {
	if call.Refuse == For(0) {
		return
	}
	until := now.Add(min(max(call.Refuse.Or(5*time.Second), time.Second), 1e5*time.Hour))
	var made []*naiveFilter
	pools := map[OfferID]*naiveFilter{}
	for _, o := range n.offers {
		if !slices.Contains(call.Offers, o.ID) {
			continue
		}
		i := slices.IndexFunc(made, func(f *naiveFilter) bool { return f.agent == o.Agent && f.role == o.Role })
		if i < 0 {
			i, made = len(made), append(made, &naiveFilter{member: member{o.Framework, o.Role}, agent: o.Agent, until: until})
		}
		made[i].refused, pools[o.ID] = sumOf(made[i].refused, o.Resources), made[i]
	}
	for _, op := range call.Operations {
		pools[op.Offer].refused = sure(op.apply(pools[op.Offer].refused))
	}
	for _, t := range call.Tasks {
		if t.Resources.IsEmpty() {
			t.Resources = n.offers[slices.IndexFunc(n.offers, func(o *Offer) bool { return o.ID == t.Offer })].Resources
		}
		pools[t.Offer].refused = pools[t.Offer].refused.Without(t.Resources)
	}
	for _, f := range made {
		n.filters = append(n.filters, *f)
	}
}

// prune forgets what has gone from the views.
func (n *naive) prune() {
	n.unfilter(func(f naiveFilter) bool {
		return n.agent(f.agent).Agent.ID == "" || !slices.Contains(n.framework(f.framework).Framework.Roles, f.role)
	})
	maps.DeleteFunc(n.jobs, func(key [2]string, _ naiveJobKey) bool {
		return !slices.ContainsFunc(n.framework(FrameworkID(key[0])).Requests, func(r RequestInfo) bool { return string(r.Request.ID) == key[1] })
	})
	var nodes []string
	for _, f := range n.frameworks {
		for _, role := range f.Framework.Roles {
			nodes = append(nodes, member{f.Framework.ID, role}.nodes()...)
		}
	}
	for _, t := range n.tasks {
		nodes = append(nodes, member{t.Framework, t.Role}.nodes()...)
	}
	maps.DeleteFunc(n.grants, func(node string, _ int) bool { return !slices.Contains(nodes, node) })
}
