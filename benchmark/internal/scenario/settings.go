package scenario

import (
	"fmt"
	"slices"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/benchmark/internal/input"
	"github.com/tender/tender/resources"
	"github.com/tender/tender/sorter"
)

// Policy says what becomes of a guarantee that its role does not use.
type Policy string

// The policies.
const (
	// Reserve leaves it idle.
	Reserve Policy = "reserve"
	// Lend lends it, and never takes it back.
	Lend Policy = "lend"
	// Kill takes it back without notice, newest task first.
	Kill Policy = "kill"
	// Preserve takes it back by notice, cheapest task first.
	Preserve Policy = "preserve"
)

// Policies returns all policies, in the order in which they are compared.
func Policies() []Policy { return []Policy{Reserve, Lend, Kill, Preserve} }

// ParsePolicy checks the name of a policy.
func ParsePolicy(name string) (Policy, error) {
	if !slices.Contains(Policies(), Policy(name)) {
		return "", fmt.Errorf("%.40q is not reserve, lend, kill or preserve", name)
	}
	return Policy(name), nil
}

// Offers says how frameworks get resources.
type Offers string

// The kinds of offer.
const (
	// Sized offers answer a request for each job.
	Sized Offers = "sized"
	// Whole offers come unasked, and frameworks match their tasks to them.
	Whole Offers = "whole"
)

// ParseOffers checks the name of a kind of offer.
func ParseOffers(name string) (Offers, error) {
	if name != string(Sized) && name != string(Whole) {
		return "", fmt.Errorf("%.40q is not sized or whole", name)
	}
	return Offers(name), nil
}

// Preset is the configuration that a scenario's settings start from.
type Preset string

// The presets.
const (
	// None is the allocator's defaults.
	None Preset = "none"
	// Batch is [allocator.BatchConfig].
	Batch Preset = "batch"
)

// ParsePreset checks the name of a preset.
func ParsePreset(name string) (Preset, error) {
	if name != string(None) && name != string(Batch) {
		return "", fmt.Errorf("%.40q is not batch or none", name)
	}
	return Preset(name), nil
}

// Settings configure the allocator and the run.
type Settings struct {
	Policy Policy
	Offers Offers
	Preset Preset
	// Until is Never for a run that goes on while anything can happen.
	Until time.Duration
	Seed  uint64
	// Given lists the scenario's settings of the allocator, which have the last word.
	Given []Setting
}

// A Setting is a key of the scenario that changes the allocator's configuration.
type Setting struct {
	Key, Value string
	apply      func(*config)
}

type config = allocator.Config

// Config returns the allocator's configuration: the preset's, then the policy's, then what is given.
func (s Settings) Config() allocator.Config {
	var c config
	if s.Preset == Batch {
		c = allocator.BatchConfig()
	}
	c.Seed = s.Seed
	c.Lend = s.Policy == Lend
	c.Reclaim.Enabled = s.Policy == Kill || s.Policy == Preserve
	if s.Policy == Kill { // which stands for other schedulers, and takes no account of the loss
		c.Reclaim.StrictOrder, c.Reclaim.LossRatio = true, 0
	}
	for _, setting := range s.Given {
		setting.apply(&c)
	}
	c.Reclaim.ObserveOnly = c.Reclaim.ObserveOnly && c.Reclaim.Enabled // so that one scenario serves every policy
	if s.Policy == Kill {
		c.Reclaim.Grace = allocator.For(0)
	}
	return c
}

// Check refuses settings that the scenario cannot run under.
func (s *Scenario) Check(settings Settings) error {
	if settings.Offers != Whole {
		return nil
	}
	if settings.Policy != Reserve {
		return fmt.Errorf("settings: whole offers work only under the reserve policy, not %s: change the policy, or use -offers sized", settings.Policy)
	}
	if i := slices.IndexFunc(s.Jobs, func(j Job) bool { return j.Gang }); i >= 0 {
		return fmt.Errorf("job %q is a gang, which whole offers cannot start: use -offers sized", s.Jobs[i].ID)
	}
	if i := slices.IndexFunc(s.Jobs, Job.needsRequest); i >= 0 {
		return fmt.Errorf("job %q has neighbours, preferences or failures, which need a request: use -offers sized", s.Jobs[i].ID)
	}
	return nil
}

func (j Job) needsRequest() bool {
	return len(j.Shape(0).Neighbors)+len(j.Shape(0).Prefer)+len(j.FailAfter) > 0
}

// A tuner gathers the settings that a scenario gives.
type tuner struct {
	fields
	given []Setting
}

// tune records a setting, if it is given, as a value for a field of the configuration.
func tune[Spec, Value any](t *tuner, key string, spec *Spec, convert func(Spec) (Value, error), field func(*config) *Value) {
	if spec == nil {
		return
	}
	value, err := convert(*spec)
	t.check(key, err)
	t.given = append(t.given, Setting{key, fmt.Sprint(*spec), func(c *config) { *field(c) = value }})
}

func (b *builder) setSettings(spec settingsSpec) error {
	t := &tuner{}
	tune(t, "sorter", spec.Sorter, parseSorter, func(c *config) *sorter.Policy { return &c.Sorter })
	tune(t, "grace", spec.Grace, period, func(c *config) *allocator.Period { return &c.Grace })
	tune(t, "half_life", spec.HalfLife, period, func(c *config) *allocator.Period { return &c.HalfLife })
	tune(t, "packing", spec.Packing, parsePacking, func(c *config) *allocator.Packing { return &c.Packing })
	t.tuneHolds(spec)
	t.tuneReclaim(spec)
	b.Settings = Settings{
		Policy: parse(&t.fields, "policy", or(spec.Policy, string(Preserve)), ParsePolicy),
		Offers: parse(&t.fields, "offers", or(spec.Offers, string(Sized)), ParseOffers),
		Preset: parse(&t.fields, "preset", or(spec.Preset, string(None)), ParsePreset),
		Until:  t.seconds("until", spec.Until, Never),
		Seed:   uint64(or(spec.Seed, 1)),
		Given:  t.given,
	}
	return t.within("settings")
}

func (t *tuner) tuneHolds(spec settingsSpec) {
	tune(t, "hold_after", spec.HoldAfter, period, func(c *config) *allocator.Period { return &c.HoldAfter })
	tune(t, "guess_durations", spec.GuessDurations, asGiven, func(c *config) *bool { return &c.GuessDurations })
	if spec.MaxHolds != nil && *spec.MaxHolds == 0 { // which the allocator would take for its default
		t.given = append(t.given, Setting{"max_holds", "0", func(c *config) { c.HoldAfter = allocator.Forever }})
	} else {
		tune(t, "max_holds", spec.MaxHolds, notNegative, func(c *config) *int { return &c.MaxHolds })
	}
}

func (t *tuner) tuneReclaim(spec settingsSpec) {
	tune(t, "delay", spec.Delay, input.Seconds, func(c *config) *time.Duration { return &c.Reclaim.Delay })
	tune(t, "reclaim_grace", spec.ReclaimGrace, period, func(c *config) *allocator.Period { return &c.Reclaim.Grace })
	tune(t, "fair_share", spec.FairShare, negated, func(c *config) *bool { return &c.Reclaim.NoFairShare })
	tune(t, "by_priority", spec.ByPriority, asGiven, func(c *config) *bool { return &c.Reclaim.ByPriority })
	tune(t, "strict_order", spec.StrictOrder, asGiven, func(c *config) *bool { return &c.Reclaim.StrictOrder })
	tune(t, "loss_ratio", spec.LossRatio, notNegative, func(c *config) *float64 { return &c.Reclaim.LossRatio })
	tune(t, "min_runtime", spec.MinRuntime, input.Seconds, func(c *config) *time.Duration { return &c.Reclaim.MinRuntime })
	tune(t, "max_under_notice", spec.MaxUnderNotice, resources.ParseLimits, func(c *config) *resources.Limits { return &c.Reclaim.MaxUnderNotice })
	tune(t, "dead_zone", spec.DeadZone, notNegative, func(c *config) *float64 { return &c.Reclaim.DeadZone })
	tune(t, "observe_only", spec.ObserveOnly, asGiven, func(c *config) *bool { return &c.Reclaim.ObserveOnly })
	tune(t, "kill_timeout", spec.KillTimeout, period, func(c *config) *allocator.Period { return &c.Reclaim.KillTimeout })
}

func asGiven(on bool) (bool, error) { return on, nil }

func negated(on bool) (bool, error) { return !on, nil }

func notNegative[Number int | float64](n Number) (Number, error) {
	if n < 0 {
		return 0, fmt.Errorf("%v is negative", n)
	}
	return n, nil
}

func period(seconds float64) (allocator.Period, error) {
	d, err := input.Seconds(seconds)
	return allocator.For(d), err
}

func parsePacking(name string) (packing allocator.Packing, err error) {
	err = packing.UnmarshalText([]byte(name))
	return packing, err
}

func parseSorter(name string) (sorter.Policy, error) {
	switch name {
	case "drf":
		return sorter.DRF(), nil
	case "hdrf":
		return sorter.HierarchicalDRF(), nil
	case "random":
		return sorter.Random(), nil
	}
	return sorter.DRF(), fmt.Errorf("%.40q is not drf, hdrf or random", name)
}
