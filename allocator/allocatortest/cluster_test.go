package allocatortest_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/allocatortest"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// handler is a framework that does nothing when it connects.
type handler func(*allocator.Allocator, allocator.Event) error

func (handler) Connected(*allocator.Allocator) error                     { return nil }
func (h handler) Handle(a *allocator.Allocator, e allocator.Event) error { return h(a, e) }

var whole = allocator.Framework{ID: "whole", Roles: []roles.Path{"whole"}}

func TestFrameworkHearsOfEndsOnlyIfTheSettingsSaySo(t *testing.T) {
	c := allocatortest.New(t, allocatortest.Config{
		Agents: allocatortest.Agents(1, "cpus:1"), Work: allocatortest.InTurn(allocatortest.Work{Runs: time.Second}),
	})
	f := addEager(c, "f", tasks(1, "cpus:1"))
	c.Run(time.Minute)
	assert.Equal(t, 1, c.Count("f", allocator.Finished))
	assert.Empty(t, heard[*allocator.Ended](f))
}

func TestFrameworkThatAlwaysDeclinesDoesNotStopTheClock(t *testing.T) {
	c := allocatortest.New(t, allocatortest.Config{Agents: allocatortest.Agents(1, "cpus:1")})
	var offers int
	c.AddFramework(whole, handler(func(a *allocator.Allocator, e allocator.Event) error {
		offers++
		return a.Decline(allocator.Decline{Framework: whole.ID, Offers: []allocator.OfferID{e.(*allocator.Offer).ID}, Refuse: allocator.For(0)})
	}))
	c.Run(2 * time.Second)
	assert.Equal(t, 300, offers)
}

type permit func() allocator.Verdict

func (p permit) Permit(allocator.Binding) allocator.Verdict { return p() }

func TestMasterAnswersAHooksWait(t *testing.T) {
	var c *allocatortest.Cluster
	c = allocatortest.New(t, allocatortest.Config{
		Allocator: allocator.Config{Hooks: []allocator.Hook{{Name: "slow", Permit: permit(func() allocator.Verdict { return allocator.Await(time.Minute) })}}},
		Agents:    allocatortest.Agents(1, "cpus:1"),
		Master: func(_ *allocator.Allocator, event allocator.Event) error {
			if wait, ok := event.(*allocator.Wait); ok {
				c.After(10*time.Second, func(a *allocator.Allocator) error { return a.Resolve(allocator.Resolution{Wait: wait.ID, Allow: true}) })
			}
			return nil
		},
	})
	f := addEager(c, "f", tasks(1, "cpus:1"))
	c.Run(5 * time.Second)
	c.RestartFromSnapshot(20 * time.Second)

	assert.Equal(t, []string{"from 25s"}, story(c))
	assert.Empty(t, heard[*allocator.Wait](f))
}

func TestMistakeFailsTheTestAndNamesItsCause(t *testing.T) {
	oneAgent := allocatortest.Agents(1, "cpus:1")
	for want, config := range map[string]allocatortest.Config{
		"Config.Delay is -1s":  {Delay: -time.Second},
		"Config.Drop is 1":     {Drop: 1},
		"Config.Drop is NaN":   {Drop: math.NaN()},
		"Config.Allocator":     {Allocator: allocator.Config{MaxHolds: -1}},
		"already exists":       {Agents: append(oneAgent, oneAgent...)},
		"Work.Runs is -1ns":    {Agents: oneAgent, Work: allocatortest.InTurn(allocatortest.Work{Runs: -1})},
		"Config.Master: no":    {Agents: oneAgent, Master: func(*allocator.Allocator, allocator.Event) error { return errors.New("no") }},
		`hook "rash" panicked`: {Agents: oneAgent, Allocator: allocator.Config{Hooks: []allocator.Hook{{Name: "rash", Permit: permit(nil)}}}},
	} {
		assert.Contains(t, failure(t, func() {
			c := allocatortest.New(nil, config)
			addEager(c, "f", tasks(1, "cpus:1"))
			c.Run(0)
		}), want)
	}

	refuse := handler(func(*allocator.Allocator, allocator.Event) error { return errors.New("no") })
	for want, use := range map[string]func(*allocatortest.Cluster){
		`framework "whole": Handle(offer framework=whole`: func(c *allocatortest.Cluster) { c.AddFramework(whole, refuse) },
		`framework "f": Connected`:                        func(c *allocatortest.Cluster) { addEager(c, "f", tasks(-1, "cpus:1")) },
		`framework "whole" is nil`:                        func(c *allocatortest.Cluster) { c.AddFramework(whole, nil) },
		`agent "a9": not found`:                           func(c *allocatortest.Cluster) { c.LoseAgent("a9") },
		"needs Config.Allocator.Reclaim.Enabled":          func(c *allocatortest.Cluster) { c.AddRival(1, "cpus:1", 0) },
		"the time to run is -1ns":                         func(c *allocatortest.Cluster) { c.Run(-1) },
		"the outage is -1ns":                              func(c *allocatortest.Cluster) { c.RestartFromAgents(-1) },
		"from inside Run": func(c *allocatortest.Cluster) {
			c.After(0, func(*allocator.Allocator) error { c.RestartFromSnapshot(0); return nil })
		},
	} {
		assert.Contains(t, failure(t, func() {
			c := allocatortest.New(nil, allocatortest.Config{Agents: oneAgent})
			use(c)
			c.Run(0)
		}), want)
	}
}

func TestBooksCatchATaskThatComesOrGoesUnseen(t *testing.T) {
	c, _ := oneTask(nil, allocatortest.Work{})
	c.Run(0)
	require.NoError(t, c.Allocator().Release(c.History("f")[0].Task.ID))
	for range c.Allocator().Events() {
		continue // The cluster never hears of the end.
	}
	assert.Contains(t, failure(t, func() { c.Run(0) }), "is gone, and had no Ended")

	c = allocatortest.New(nil, allocatortest.Config{})
	stranger := allocator.ReportedTask{Task: allocator.Task{ID: "t", Resources: resources.MustParse("cpus:1")}, Framework: "f", Role: "f"}
	_, err := c.Allocator().SyncAgent(allocator.AgentReport{Agent: allocatortest.Agents(1, "cpus:1")[0], Tasks: []allocator.ReportedTask{stranger}})
	require.NoError(t, err)
	assert.Contains(t, failure(t, func() { c.Run(0) }), `task "t" is there, and had no Launch`)
}
