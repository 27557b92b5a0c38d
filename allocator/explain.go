package allocator

import (
	"fmt"
	"slices"
	"time"
)

// Explain says why a role's subtree, a framework or a request is not being
// offered more. It asks the code that decides, and changes nothing. It costs time
// in proportion to the agents, for each waiting request and whole-offer framework.
func (a *Allocator) Explain(about Subject) (Explanation, error) {
	clients, only, err := a.subjects(about)
	if err != nil {
		return Explanation{}, err
	}
	a.hooks.forget()
	a.hooks.quiet = true
	defer func() { a.hooks.quiet = false }()
	x := explainer{Allocator: a, about: about}
	if a.recovering {
		x.say(Reason{Kind: ReasonRecovering, Until: a.timeOf(a.recoveryEnd())},
			"must wait for recovery: %d of the %d agents that it needs are back", len(a.agents), a.settings.quorum)
		return Explanation{Reasons: x.reasons}, nil
	}
	for _, c := range clients {
		x.explainClient(c, only)
	}
	if len(x.reasons) == 0 {
		x.about = about
		says := "is asking for nothing more"
		if len(clients) == 0 && about.Framework != "" {
			says = "subscribes to no role"
		}
		x.say(Reason{Kind: ReasonNoDemand}, "%s", says)
	}
	return Explanation{Reasons: x.reasons}, nil
}

// subjects returns the subscribed clients that a subject names, and its request if it has one.
func (a *Allocator) subjects(about Subject) ([]*client, *request, error) {
	if a.inHook {
		return nil, nil, ErrInHook
	}
	if about.Framework == "" {
		if about.Role == "" || about.Request != "" {
			return nil, nil, fmt.Errorf("%w: a subject needs a role or a framework, and a request needs its framework", ErrInvalid)
		}
		_, err := a.role(about.Role)
		clients := slices.DeleteFunc(a.clientsUnder(about.Role), func(c *client) bool { return !c.subscribed })
		slices.SortFunc(clients, byClientName)
		return clients, nil, err
	}
	f, err := a.framework(about.Framework)
	if err != nil {
		return nil, nil, err
	}
	if about.Request != "" {
		r, err := f.declaredRequest(about.Request)
		if err != nil {
			return nil, nil, err
		}
		return []*client{r.client}, r, nil
	}
	if about.Role != "" {
		c, err := f.subscription(about.Role)
		return []*client{c}, nil, err
	}
	return slices.DeleteFunc(f.sortedClients(), func(c *client) bool { return !c.subscribed }), nil, nil
}

// An explainer collects reasons about one subject after another.
type explainer struct {
	*Allocator
	about   Subject
	reasons []Reason
}

// say adds a reason, whose message goes on from the name of the subject.
func (x *explainer) say(r Reason, format string, args ...any) {
	r.Subject, r.Message = x.about, x.about.phrase()+" "+fmt.Sprintf(format, args...)+"."
	x.reasons = append(x.reasons, r)
}

func (s Subject) phrase() string {
	switch {
	case s.Request != "":
		return fmt.Sprintf("Request %q of framework %q", s.Request, s.Framework)
	case s.Framework == "":
		return fmt.Sprintf("Role %q", s.Role)
	case s.Role == "":
		return fmt.Sprintf("Framework %q", s.Framework)
	}
	return fmt.Sprintf("Framework %q in role %q", s.Framework, s.Role)
}

// until returns a phrase such as " until 2030-01-02T15:04:05Z", or nothing.
func until(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return " until " + t.Format(time.RFC3339)
}

func (x *explainer) explainClient(c *client, only *request) {
	f := c.framework
	x.about = Subject{Role: c.role, Framework: f.spec.ID, Request: only.id()}
	if !x.explainEligible(c) {
		return
	}
	if x.fleet.Len() == 0 {
		x.say(Reason{Kind: ReasonCapacity}, "gets no offers, because there are no agents")
		return
	}
	if only != nil {
		x.explainRequest(only)
		return
	}
	if !f.spec.Sized {
		x.explainWhole(c)
	}
	explained := map[*job]bool{}
	for _, r := range f.declared() {
		if r.client == c && !explained[r.job] {
			explained[r.job] = r.waiting > 0
			x.about.Request = r.spec.ID
			x.explainRequest(r)
		}
	}
}

func (x *explainer) explainEligible(c *client) bool {
	switch f := c.framework; {
	case !f.active:
		x.say(Reason{Kind: ReasonInactive}, "gets no offers, because the framework is deactivated")
	case c.suppressed:
		x.say(Reason{Kind: ReasonSuppressed}, "gets no offers, because the framework has suppressed them")
	case f.backoff.until > x.now:
		end := x.timeOf(f.backoff.until)
		x.say(Reason{Kind: ReasonBackoff, Until: end}, "gets no offers%s, because the framework let a lease expire or had an accept rejected", until(end))
	default:
		return true
	}
	return false
}

func (x *explainer) explainRequest(r *request) {
	x.explainWaits(r)
	j := r.job
	if r.waiting == 0 {
		return
	}
	for c := range j.claims.All() {
		x.sayPlan(ReasonReclaiming, "has a claim under way", c.cause, c.victims, c.spots())
	}
	switch {
	case j.gang != "" && j.doomed > 0:
		x.say(Reason{Kind: ReasonBackoff}, "waits for %s of its gang to stop", counted(j.doomed, "task"))
	case !j.unclaimed():
	case j.backoff.until > x.now:
		end := x.timeOf(j.backoff.until)
		x.say(Reason{Kind: ReasonBackoff, Until: end}, "gets no offers%s, because its last accept was rejected", until(end))
	case r.framework.atCap(j.size):
		x.sayCap(r.framework)
	case x.fitsNow(x.seeker(j)):
		x.say(Reason{Kind: ReasonReady}, "fits, and can be offered in the next round")
	default:
		x.explainStuck(j)
		x.explainReclaim(j)
	}
}

func (x *explainer) sayCap(f *framework) {
	x.say(Reason{Kind: ReasonOfferCap}, "must wait, because the framework holds %s and its cap is %d", counted(f.offers, "offer"), f.spec.MaxOffers)
}

func (x *explainer) explainWaits(r *request) {
	if len(x.waits) == 0 {
		return
	}
	for _, w := range sortedValues(x.waits) {
		if slices.ContainsFunc(w.binding.tasks, func(t *task) bool { return t.request == r }) {
			end := x.timeOf(w.timer.At())
			x.say(Reason{Kind: ReasonHook, Name: w.hook, Until: end}, "has accepted tasks that wait for hook %q%s", w.hook, until(end))
		}
	}
}

// counted returns a phrase such as "1 agent" or "3 agents".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
