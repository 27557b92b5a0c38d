package benchmark

import (
	"fmt"
	"testing"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

const mixedAgents, mixedFrameworks = 4_000, 500

// mixedCluster has agents of four sizes, no two alike and a fifth with a
// reservation, and whole-offer frameworks in 10×10 roles. A framework starts up to
// three tasks on an offer, with a port each, and refuses the rest for 5 s. A task
// lasts from 2 to 14 rounds, which are a second apart.
type mixedCluster struct {
	*cluster
	frameworks map[allocator.FrameworkID]*packer
	ending     map[int][]packedTask // by round
	rounds     int
}

// A packer is a framework with one shape of task, and a number that it wants running.
type packer struct {
	shape   resources.Resources
	missing int
}

type packedTask struct {
	id    allocator.TaskID
	owner *packer
}

// A cycle is the CPU time of a round, and of the releases and answers around it.
type cycle struct{ releases, round, answers time.Duration }

func (c cycle) roundAlone() time.Duration { return c.round }
func (c cycle) whole() time.Duration      { return c.releases + c.round + c.answers }

// measureMixed times a part of five cycles at a time, once tasks have begun to
// end. What frameworks do to choose their tasks is not timed.
func measureMixed(b *testing.B, part func(cycle) time.Duration) {
	const warmUp, measured = 12, 5
	var times []time.Duration
	for b.Loop() {
		c := newMixedCluster(b)
		for range warmUp {
			c.cycle()
		}
		for range measured {
			times = append(times, part(c.cycle()))
			if offers := len(c.offers); offers < mixedAgents*9/10 {
				b.Fatalf("a round made only %d offers", offers)
			}
		}
	}
	reportRounds(b, times)
}

func newMixedCluster(b *testing.B) *mixedCluster {
	c := &mixedCluster{
		cluster:    newCluster(b, allocator.Config{}),
		frameworks: map[allocator.FrameworkID]*packer{},
		ending:     map[int][]packedTask{},
	}
	c.tick = time.Second
	c.addWhole(mixedFrameworks, func(i int) roles.Path { return roles.Path(fmt.Sprintf("org%d/team%d", i%10, i/10%10)) })
	for i := range mixedFrameworks {
		shape := resources.MustParse(fmt.Sprintf("cpus:%d;mem:%d;disk:%d", 1+i%4, 1024*(1+i%7), 500*(1+i%3)))
		c.frameworks[frameworkID(i)] = &packer{shape: shape, missing: 20 + i*37%200}
	}
	for i := range mixedAgents {
		cpus := []int{16, 32, 48, 96}[i%4]
		text := fmt.Sprintf("cpus:%d;mem:%d;disk:%d;ports:[31000-32000]", cpus, cpus*4096-i%61, 200_000+i)
		if i%5 == 0 {
			text += fmt.Sprintf(";cpus(org%d):4;mem(org%[1]d):8192", i/5%10)
		}
		c.must(c.AddAgent(allocator.Agent{ID: agentID(i), Resources: resources.MustParse(text)}))
	}
	return c
}

func (c *mixedCluster) cycle() (took cycle) {
	took.releases = timed(func() {
		for _, t := range c.ending[c.rounds] {
			c.must(c.Release(t.id))
			t.owner.missing++
		}
	})
	delete(c.ending, c.rounds)
	took.round = timed(c.round)
	answers := make([]allocator.Accept, len(c.offers))
	for i, offer := range c.offers {
		answers[i] = c.pack(offer)
	}
	took.answers = timed(func() { c.send(answers) })
	c.expect("launches", c.accepted, c.launched)
	c.rounds++
	return took
}

func (c *mixedCluster) pack(offer *allocator.Offer) allocator.Accept {
	f, left := c.frameworks[offer.Framework], offer.Resources
	answer := allocator.Accept{Framework: offer.Framework, Offers: []allocator.OfferID{offer.ID}, Refuse: allocator.For(5 * time.Second)}
	for len(answer.Tasks) < 3 && f.missing > 0 {
		scalars, rest, err := left.Take(f.shape)
		if err != nil {
			break
		}
		port, rest, err := rest.TakePorts(1)
		c.must(err)
		both, err := scalars.Add(port)
		c.must(err)
		id, end := taskID(c.accepted), c.rounds+2+c.accepted*7%13
		answer.Tasks = append(answer.Tasks, allocator.Task{ID: id, Resources: both})
		c.ending[end] = append(c.ending[end], packedTask{id, f})
		c.accepted++
		f.missing--
		left = rest
	}
	return answer
}

// send accepts, or declines where there is no task, and counts the launches.
func (c *mixedCluster) send(answers []allocator.Accept) {
	for _, answer := range answers {
		if len(answer.Tasks) == 0 {
			c.must(c.Decline(allocator.Decline{Framework: answer.Framework, Offers: answer.Offers, Refuse: answer.Refuse}))
		} else {
			c.must(c.Accept(answer))
		}
	}
	for range c.Events() {
		c.launched++
	}
}
