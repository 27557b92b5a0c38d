package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tender/tender/benchmark/internal/report"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
)

type options struct {
	policy         scenario.Policy
	offers         scenario.Offers
	compare, json  bool
	log, html, svg string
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
	flags.BoolVar(&o.compare, "compare", false, "run all four policies, side by side")
	flags.BoolVar(&o.json, "json", false, "print the summary as JSON")
	flags.StringVar(&o.log, "log", "", "write a JSON line for each attempt of each task to `FILE`")
	flags.StringVar(&o.html, "html", "", "write a report with charts to `FILE`")
	flags.StringVar(&o.svg, "svg", "", "write a chart of what each policy costs to `FILE`")
	return flags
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
	sc, err := load(files)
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
	for _, warning := range sc.Warnings() {
		fmt.Fprintln(std.err, "tendersim: warning:", report.Printable(sc.Name+": "+warning))
	}
	summaries, err := simulate(sc, settings, std.err)
	if err != nil {
		return fmt.Errorf("%s: %w", sc.Name, err)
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

func load(files []string) (*scenario.Scenario, error) {
	if len(files) == 0 {
		return scenario.Builtin()
	}
	return scenario.Load(files[0])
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
