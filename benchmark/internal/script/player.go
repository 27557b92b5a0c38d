package script

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/roles"
)

// A place is how a script refers to offers and tasks, which have no IDs in it.
type place struct {
	Framework allocator.FrameworkID `json:"framework"`
	Role      roles.Path            `json:"role"`
	Agent     resources.AgentID     `json:"agent"`
}

// A player is the master: it keeps the IDs, and the configuration of roles.
type player struct {
	*allocator.Allocator
	clock   time.Duration
	roles   map[roles.Path]roles.Config
	offers  map[place][]allocator.OfferID
	offered map[allocator.OfferID]place
	// tasks may list some that went with their agent or framework.
	tasks     map[place][]allocator.TaskID
	tasksMade int
}

func newPlayer() *player {
	return &player{
		roles:   map[roles.Path]roles.Config{},
		offers:  map[place][]allocator.OfferID{},
		offered: map[allocator.OfferID]place{},
		tasks:   map[place][]allocator.TaskID{},
	}
}

func (p *player) now() time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Add(p.clock) }

func (p *player) newTask(at place, r resources.Resources) allocator.Task {
	p.tasksMade++
	id := allocator.TaskID(strconv.Itoa(p.tasksMade))
	p.tasks[at] = append(p.tasks[at], id)
	return allocator.Task{ID: id, Resources: r}
}

func (p *player) init(l line) error {
	config := allocator.MesosConfig()
	config.FairnessExclude = l.FairnessExclude
	config.ShareGPUAgents = l.FilterGPUs != nil && !*l.FilterGPUs
	texts, err := decodeMinimums[[]string](l)
	if texts != nil && err == nil {
		config.Minimums, err = parseMinimums(texts)
	}
	if err != nil {
		return err
	}
	if p.Allocator, err = allocator.New(config); err != nil {
		return err
	}
	return p.Advance(p.now())
}

func (p *player) advance(l line) error {
	step, err := input.Seconds(l.Seconds)
	if err != nil {
		return err
	}
	if p.clock += step; p.clock > input.MaxTime {
		return fmt.Errorf("%w: the clock would pass %.0f seconds", input.ErrLimit, input.MaxTime.Seconds())
	}
	return p.Advance(p.now())
}

func (p *player) addAgent(l line) (err error) {
	report := allocator.AgentReport{Agent: allocator.Agent{ID: l.Agent}}
	if report.Agent.Resources, err = resources.Parse(l.Resources); err != nil {
		return err
	}
	if report.Agent.Attributes, err = placement.ParseAttributes(l.Attributes); err != nil {
		return err
	}
	if err := p.AddAgent(report.Agent); err != nil || len(l.Used) == 0 {
		return err
	}
	free := report.Agent.Resources
	for _, u := range l.Used {
		used, err := resources.Parse(u.Resources)
		if err == nil {
			free, err = free.Sub(used)
		}
		if err != nil {
			return fmt.Errorf("used: %w", err)
		}
		task := p.newTask(place{u.Framework, u.Role, l.Agent}, used)
		report.Tasks = append(report.Tasks, allocator.ReportedTask{Task: task, Framework: u.Framework, Role: u.Role})
	}
	_, err = p.SyncAgent(report)
	return err
}

func (p *player) updateAgent(l line) error {
	info, err := p.Agent(l.Agent)
	if err != nil {
		return err
	}
	if info.Agent.Resources, err = p.concrete(l.Agent, l.Resources); err != nil {
		return err
	}
	return p.UpdateAgent(info.Agent)
}

func (p *player) setWeight(l line) error {
	if l.Weight <= 0 {
		return errors.New("the weight must be positive")
	}
	config := p.roles[l.Role]
	config.Weight = l.Weight
	return p.setRole(l.Role, config)
}

func (p *player) setQuota(l line) (err error) {
	config := p.roles[l.Role]
	if config.Guarantee, err = resources.ParseQuantities(l.Guarantees); err != nil {
		return fmt.Errorf("guarantees: %w", err)
	}
	if config.Limit, err = resources.ParseLimits(l.Limits); err != nil {
		return fmt.Errorf("limits: %w", err)
	}
	return p.setRole(l.Role, config)
}

func (p *player) setRole(path roles.Path, config roles.Config) error {
	config.Path = path
	p.roles[path] = config
	update := allocator.RoleUpdate{Force: true}
	for _, path := range slices.Sorted(maps.Keys(p.roles)) {
		update.Roles = append(update.Roles, p.roles[path])
	}
	_, err := p.SetRoles(update)
	return err
}

// accept answers all the offers of a place. A decline is an accept of nothing.
func (p *player) accept(l line) error {
	at := place{l.Framework, l.Role, l.Agent}
	offers := p.offers[at]
	if len(offers) == 0 {
		return fmt.Errorf("framework %.64q has no offer in role %.64q on agent %.64q", at.Framework, at.Role, at.Agent)
	}
	refuse, err := input.Seconds(l.RefuseSeconds)
	if err != nil {
		return fmt.Errorf("refuse_seconds: %w", err)
	}
	used, err := p.concrete(l.Agent, l.Resources)
	if err != nil {
		return err
	}
	delete(p.offers, at)
	for _, id := range offers {
		delete(p.offered, id)
	}
	accept := allocator.Accept{Framework: l.Framework, Offers: offers, Refuse: allocator.For(refuse)}
	if !used.IsEmpty() {
		accept.Tasks = []allocator.Task{p.newTask(at, used)}
		accept.Tasks[0].Offer = offers[0]
	}
	return p.Accept(accept)
}

// release shrinks as many of a place's tasks as it takes.
func (p *player) release(l line) error {
	at := place{l.Framework, l.Role, l.Agent}
	rest, err := p.concrete(l.Agent, l.Resources)
	if err != nil {
		return err
	}
	for i := 0; i < len(p.tasks[at]) && !rest.IsEmpty(); {
		task, err := p.Task(p.tasks[at][i])
		if err != nil {
			p.tasks[at] = slices.Delete(p.tasks[at], i, i+1)
			continue
		}
		if part := task.Resources.Intersect(rest); !part.IsEmpty() {
			if err := p.Shrink(task.ID, part); err != nil {
				return err
			}
			rest = rest.Without(part)
		}
		i++
	}
	if !rest.IsEmpty() {
		return fmt.Errorf("framework %q does not use %s in role %.64q on agent %q", at.Framework, rest, at.Role, at.Agent)
	}
	return nil
}
