package allocator

import (
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator/internal/cluster"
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
		x.say(Reason{Kind: ReasonRecovering, Until: a.state.TimeOf(a.recoveryEnd())},
			"must wait for recovery: %d of the %d agents that it needs are back", a.agentsBack(), a.state.Settings.Quorum)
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
func (a *Allocator) subjects(about Subject) ([]*cluster.Client, *cluster.Request, error) {
	if a.inHook {
		return nil, nil, ErrInHook
	}
	if about.Framework == "" {
		if about.Role == "" || about.Request != "" {
			return nil, nil, fmt.Errorf("%w: a subject needs a role or a framework, and a request needs its framework", ErrInvalid)
		}
		_, err := a.role(about.Role)
		clients := slices.DeleteFunc(a.clientsUnder(about.Role), func(c *cluster.Client) bool { return !c.Subscribed })
		slices.SortFunc(clients, cluster.ByClientName)
		return clients, nil, err
	}
	f, err := a.framework(about.Framework)
	if err != nil {
		return nil, nil, err
	}
	if about.Request != "" {
		r, err := declaredRequest(f, about.Request)
		if err != nil {
			return nil, nil, err
		}
		return []*cluster.Client{r.Client}, r, nil
	}
	if about.Role != "" {
		c, err := subscription(f, about.Role)
		return []*cluster.Client{c}, nil, err
	}
	return slices.DeleteFunc(f.SortedClients(), func(c *cluster.Client) bool { return !c.Subscribed }), nil, nil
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

func (x *explainer) explainClient(c *cluster.Client, only *cluster.Request) {
	f := c.Framework
	x.about = Subject{Role: c.Role, Framework: FrameworkID(f.Spec.ID), Request: RequestID(only.ID())}
	if !x.explainEligible(c) {
		return
	}
	if x.state.AgentList.Len() == 0 {
		x.say(Reason{Kind: ReasonCapacity}, "gets no offers, because there are no agents")
		return
	}
	if only != nil {
		x.explainRequest(only)
		return
	}
	if !f.Spec.Sized {
		x.explainWhole(c)
	}
	explained := map[*cluster.Job]bool{}
	for _, r := range f.Declared() {
		if r.Client == c && !explained[r.Job] {
			explained[r.Job] = r.Waiting > 0
			x.about.Request = RequestID(r.Spec.ID)
			x.explainRequest(r)
		}
	}
}

func (x *explainer) explainEligible(c *cluster.Client) bool {
	switch f := c.Framework; {
	case !f.Active:
		x.say(Reason{Kind: ReasonInactive}, "gets no offers, because the framework is deactivated")
	case c.Suppressed:
		x.say(Reason{Kind: ReasonSuppressed}, "gets no offers, because the framework has suppressed them")
	case f.Backoff.Until > x.state.Now:
		end := x.state.TimeOf(f.Backoff.Until)
		x.say(Reason{Kind: ReasonBackoff, Until: end}, "gets no offers%s, because the framework let a lease expire or had an accept rejected", until(end))
	default:
		return true
	}
	return false
}

func (x *explainer) explainRequest(r *cluster.Request) {
	x.explainWaits(r)
	x.explainLife(r)
	j := r.Job
	if r.Waiting == 0 {
		return
	}
	for c := range j.Claims.All() {
		x.sayPlan(ReasonReclaiming, "has a claim under way", Cause(c.Cause), c.Victims, spotsOf(c))
	}
	switch {
	case j.Gang != "" && j.Doomed > 0:
		x.say(Reason{Kind: ReasonBackoff}, "waits for %s of its gang to stop", counted(j.Doomed, "task"))
	case !j.Unclaimed():
	case j.Backoff.Until > x.state.Now:
		end := x.state.TimeOf(j.Backoff.Until)
		x.say(Reason{Kind: ReasonBackoff, Until: end}, "gets no offers%s, because %s", until(end), causeOfBackoff(j))
	case r.Framework.AtCap(j.Size):
		x.sayCap(r.Framework, j.Size)
	case x.fit.FitsNow(x.fit.Applicant(j)):
		x.say(Reason{Kind: ReasonReady}, "fits, and can be offered in the next round")
	default:
		x.explainStuck(j)
		x.explainCoverage(j)
		x.explainReclaim(j)
	}
}

func (x *explainer) sayCap(f *cluster.Framework, wanted int) {
	held, most := counted(f.OfferCount, "offer"), f.Spec.MaxOffers
	if !f.AtOwnCap(wanted) {
		held, most = counted(f.SizedOffers, "sized offer"), cluster.MaxSizedOffers
	}
	x.say(Reason{Kind: ReasonOfferCap}, "must wait, because the framework holds %s and its cap is %d", held, most)
}

func (x *explainer) explainWaits(r *cluster.Request) {
	if len(x.state.Waits) == 0 {
		return
	}
	for _, w := range cluster.SortedValues(x.state.Waits) {
		if slices.ContainsFunc(w.Binding.Tasks, func(t *cluster.Task) bool { return t.Request == r }) {
			end := x.state.TimeOf(w.Timer.At())
			x.say(Reason{Kind: ReasonHook, Name: w.Hook, Until: end}, "has accepted tasks that wait for hook %q%s", w.Hook, until(end))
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
