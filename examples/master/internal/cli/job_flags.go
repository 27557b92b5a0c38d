package cli

import (
	"errors"
	"flag"
	"strings"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/examples/master/internal/protocol"
	"github.com/tender/tender/resources"
)

// jobFlags declares the flags that describe a job.
func jobFlags(flags *flag.FlagSet, job *protocol.Job) {
	flags.StringVar((*string)(&job.ID), "id", "", "the job's `ID` (default: a random one)")
	flags.StringVar(&job.Name, "name", "", "a `name` for people")
	flags.StringVar((*string)(&job.Role), "role", "", "the `role` whose quota it uses (required)")
	flags.TextVar(&job.Resources, "resources", resources.MustParse("cpus:1"), "what each task needs, such as `cpus:2;gpus:1`")
	flags.IntVar(&job.Ports, "ports", 0, "`number` of ports for each task")
	flags.IntVar(&job.Count, "count", 1, "`number` of tasks")
	flags.BoolVar(&job.Gang, "gang", false, "start all tasks together, and all again if one stops")
	flags.IntVar(&job.Min, "min", 0, "be elastic: start with this `number` of tasks, and grow to -count")
	flags.IntVar(&job.Retries, "retries", 0, "`number` of failures to outlive")
	flags.IntVar(&job.Priority, "priority", 0, "higher goes first within the role")
	flags.BoolVar(&job.Protected, "protected", false, "never reclaim it while it fits in the role's guarantee")
	periodFlag(flags, &job.Duration, "duration", "the `time` that a task is expected to run")
	periodFlag(flags, &job.Save, "save", "the `time` that a task needs to save on SIGTERM, if it can")
	job.Env = map[string]string{}
	pairFlag(flags, "env", "`NAME=VALUE` for the tasks", func(name, value string) error {
		job.Env[name] = value
		return nil
	})
}

// placementFlags declares the flags that say where a job may run.
func placementFlags(flags *flag.FlagSet, job *protocol.Job) {
	var conditions []placement.Condition
	pairFlag(flags, "on", "an attribute that the agents must have, as `NAME=VALUE`", func(name, value string) (err error) {
		conditions = append(conditions, placement.Condition{Name: name, Op: placement.Equals, Value: value})
		job.Constraint, err = placement.Require(conditions...)
		return err
	})
	for rule, usage := range map[placement.Rule]string{
		placement.Same:     "an `attribute`, such as rack, that all tasks' agents must share",
		placement.Distinct: "an `attribute`, such as hostname, that no two tasks' agents may share",
	} {
		flags.Func(rule.String(), usage, func(attribute string) error {
			job.Neighbors = append(job.Neighbors, placement.Neighbor{Rule: rule, Attribute: attribute})
			return nil
		})
	}
	flags.Func("tolerate", "the `key` of a taint to ignore; may be repeated", func(key string) error {
		job.Tolerations = append(job.Tolerations, placement.Toleration{Key: key, AnyValue: true})
		return nil
	})
}

// periodFlag refuses a negative time, which the library would take for none.
func periodFlag(flags *flag.FlagSet, period *allocator.Period, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		if strings.HasPrefix(text, "-") {
			return errors.New("it is negative")
		}
		return period.UnmarshalText([]byte(text))
	})
}

func pairFlag(flags *flag.FlagSet, name, usage string, add func(name, value string) error) {
	flags.Func(name, usage+"; may be repeated", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("it is not of the form NAME=VALUE")
		}
		return add(name, value)
	})
}
