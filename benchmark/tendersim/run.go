package main

import (
	"bufio"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/tender/tender/benchmark/internal/report"
	"github.com/tender/tender/benchmark/internal/scenario"
	"github.com/tender/tender/benchmark/internal/sim"
)

type options struct {
	policy        scenario.Policy
	offers        scenario.Offers
	compare, json bool
	log, html     string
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
	return flags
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
	case o.log != "" && o.log == o.html:
		return usageError{errors.New("-log and -html name the same file")}
	}
	sc, err := load(files)
	if err != nil {
		return err
	}
	settings, err := o.settings(sc)
	if err != nil {
		return fmt.Errorf("%s: %w", sc.Name, err)
	}
	if err := cmp.Or(checkOutput(o.log, sc), checkOutput(o.html, sc)); err != nil {
		return err
	}
	summaries, err := simulate(sc, settings, std.err)
	if err != nil {
		return fmt.Errorf("%s: %w", sc.Name, err)
	}
	if err := cmp.Or(save(o.log, report.WriteLog, summaries), save(o.html, report.WriteHTML, summaries)); err != nil {
		return err
	}
	if o.json {
		return report.WriteJSON(std.out, summaries)
	}
	return report.WriteTable(std.out, summaries)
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

// checkOutput refuses, before a long run, a file that has no folder or is the input.
func checkOutput(path string, sc *scenario.Scenario) error {
	if path == "" {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	output, _ := os.Stat(path) // nil, and so like no other, if it is new
	for _, name := range sc.Files {
		if source, err := os.Stat(name); err == nil && os.SameFile(source, output) {
			return fmt.Errorf("cannot write %s: it is input to this run", path)
		}
	}
	return nil
}

func save(path string, write func(io.Writer, []*report.Summary) error, summaries []*report.Summary) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<16)
	return cmp.Or(write(out, summaries), out.Flush(), file.Close())
}
