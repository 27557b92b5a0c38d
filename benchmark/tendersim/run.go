package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/tender/tender/benchmark/internal/report"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
	"github.com/tender/tender/benchmark/internal/trace"
)

type options struct {
	policy         scenario.Policy
	offers         scenario.Offers
	preset         scenario.Preset
	compare, json  bool
	log, html, svg string
	whatIf         scenario.Options
}

func (o *options) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("run", flag.ContinueOnError)
	flags.Func("policy", "run under `POLICY`: reserve, lend, kill or preserve", func(name string) (err error) {
		o.policy, err = scenario.ParsePolicy(name)
		return err
	})
	flags.Func("offers", "make offers of this `KIND`: sized or whole", func(name string) (err error) {
		o.offers, err = scenario.ParseOffers(name)
		return err
	})
	flags.Func("preset", "start from these `SETTINGS`: batch, for queues of long jobs, or none", func(name string) (err error) {
		o.preset, err = scenario.ParsePreset(name)
		return err
	})
	o.whatIfFlags(flags)
	flags.BoolVar(&o.compare, "compare", false, "run all four policies, side by side")
	flags.BoolVar(&o.json, "json", false, "print the summary as JSON")
	flags.StringVar(&o.log, "log", "", "write a JSON line for each attempt of each task to `FILE`")
	flags.StringVar(&o.html, "html", "", "write a report with charts to `FILE`")
	flags.StringVar(&o.svg, "svg", "", "write a chart of what each policy costs to `FILE`")
	return flags
}

func (o *options) whatIfFlags(flags *flag.FlagSet) {
	flags.Func("nodes", "run on `N` agents", func(text string) (err error) {
		if o.whatIf.Nodes, err = strconv.Atoi(text); err != nil || o.whatIf.Nodes < 1 {
			return errors.New("want a positive whole number")
		}
		return nil
	})
	flags.StringVar(&o.whatIf.Node, "node", "", "give each agent these `RESOURCES`, such as \"cpus:64;mem:262144;gpus:4\", with mem in MB")
	flags.Func("load", "make jobs arrive `X` times as fast", func(text string) (err error) {
		o.whatIf.Load, err = strconv.ParseFloat(text, 64)
		if valid := err == nil && o.whatIf.Load > 0 && !math.IsInf(o.whatIf.Load, 0); !valid {
			return errors.New("want a positive number, such as 1.2")
		}
		return nil
	})
	flags.Func("from", "leave out a trace's jobs from before this `DATE`, or time since its start such as 30d", func(text string) (err error) {
		o.whatIf.From, err = trace.ParseMoment(text)
		return err
	})
	flags.Func("to", "leave out a trace's jobs from this `DATE` or time on", func(text string) (err error) {
		o.whatIf.To, err = trace.ParseMoment(text)
		return err
	})
	flags.BoolVar(&o.whatIf.SkipBadRows, "skip-bad-rows", false, "count a trace's rows that cannot be read, and go on")
}

// outputs returns the files that were asked for.
func (o *options) outputs() []output {
	all := []output{{o.log, report.WriteLog}, {o.html, report.WriteHTML}, {o.svg, report.WriteChart}}
	return slices.DeleteFunc(all, func(out output) bool { return out.path == "" })
}

// settings returns those of each run to make.
func (o *options) settings(sc *scenario.Scenario) ([]scenario.Settings, error) {
	policies := []scenario.Policy{cmp.Or(o.policy, sc.Settings.Policy)}
	if o.compare {
		policies = scenario.Policies()
	}
	all := make([]scenario.Settings, len(policies))
	for i, policy := range policies {
		all[i] = sc.Settings
		all[i].Policy, all[i].Offers = policy, cmp.Or(o.offers, sc.Settings.Offers)
		all[i].Preset = cmp.Or(o.preset, sc.Settings.Preset)
		if err := sc.Check(all[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func run(args []string, std streams) error {
	var o options
	files, err := parseFiles(o.flags(), args)
	switch {
	case err != nil:
		return err
	case len(files) > 1:
		return usageError{errors.New("run takes at most one file")}
	case o.compare && o.policy != "":
		return usageError{errors.New("-compare runs every policy, so it does not go with -policy")}
	}
	sc, err := o.load(files)
	if err != nil {
		return err
	}
	settings, err := o.settings(sc)
	if err != nil {
		return fmt.Errorf("%s: %w", sc.Name, err)
	}
	if err := checkOutputs(o.outputs(), sc.Files); err != nil {
		return err
	}
	warn := func(warning string) {
		fmt.Fprintln(std.err, "tendersim: warning:", report.Printable(sc.Name+": "+warning))
	}
	for _, warning := range sc.Warnings() {
		warn(warning)
	}
	summaries, err := simulate(sc, settings, std.err)
	if err != nil {
		return fmt.Errorf("%s: %w", sc.Name, err)
	}
	for _, warning := range report.Warnings(summaries) {
		warn(warning)
	}
	return o.present(summaries, std.out)
}

func (o *options) present(summaries []*report.Summary, stdout io.Writer) error {
	for _, out := range o.outputs() {
		if err := out.save(summaries); err != nil {
			return err
		}
	}
	if o.json {
		return report.WriteJSON(stdout, summaries)
	}
	return report.WriteTable(stdout, summaries)
}

func (o *options) load(files []string) (*scenario.Scenario, error) {
	if len(files) == 0 {
		return o.whatIf.Builtin()
	}
	return o.whatIf.Open(files[0])
}

// simulate makes the runs at the same time.
func simulate(sc *scenario.Scenario, settings []scenario.Settings, stderr io.Writer) ([]*report.Summary, error) {
	progress := &progress{total: len(sc.Jobs) * len(settings)}
	if isTerminal(stderr) {
		defer progress.show(stderr)()
	}
	summaries, errs := make([]*report.Summary, len(settings)), make([]error, len(settings))
	var runs sync.WaitGroup
	for i := range settings {
		runs.Go(func() {
			var result *sim.Result
			if result, errs[i] = sim.Run(sc, settings[i], progress.advance); errs[i] == nil {
				summaries[i] = report.Summarize(result)
			}
		})
	}
	runs.Wait()
	return summaries, cmp.Or(errs...)
}
