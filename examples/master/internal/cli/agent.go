package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/examples/master/internal/agent"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/resources"
)

type agentFlags struct {
	id, host, resources, attributes string
	devices                         []allocator.Device
}

func runAgent(flags *flag.FlagSet) action {
	var f agentFlags
	hostname, _ := os.Hostname() // Without one, -host is needed.
	flags.StringVar(&f.host, "host", hostname, "the `name` by which other tasks reach this machine")
	flags.StringVar(&f.id, "id", "", "the agent's `name` (default: -host)")
	flags.StringVar(&f.resources, "resources", fmt.Sprintf("cpus:%d;mem:%d;ports:[31000-32000]", runtime.NumCPU(), agent.Memory()), "what tasks may use")
	flags.StringVar(&f.attributes, "attributes", "", "what constraints can test, such as rack:a1;gpu:h100")
	flags.Func("devices", "a resource and the `IDs` of its devices, such as gpus:0,1; may be repeated", f.addDevices)
	dir := flags.String("dir", "", "`directory` for the tasks' folders and output (required)")
	checkpoints := flags.String("checkpoints", "", "`directory` for the jobs' checkpoints; share it among agents (default: in -dir)")
	return func(ctx context.Context, s *session) error {
		if *dir == "" {
			return errors.New("-dir is missing")
		}
		description, err := f.describe()
		if err != nil {
			return err
		}
		return agent.Run(ctx, agent.Config{
			Agent: description, Dir: *dir, Checkpoints: cmp.Or(*checkpoints, filepath.Join(*dir, "checkpoints")),
			Client: s.Client, Log: slog.New(slog.NewTextHandler(s.log, nil)),
		})
	}
}

func (f *agentFlags) addDevices(text string) error {
	resource, ids, ok := strings.Cut(text, ":")
	if !ok {
		return errors.New("it is not of the form gpus:0,1")
	}
	for id := range strings.SplitSeq(ids, ",") {
		f.devices = append(f.devices, allocator.Device{Resource: strings.TrimSpace(resource), ID: strings.TrimSpace(id)})
	}
	return nil
}

func (f *agentFlags) describe() (a allocator.Agent, err error) {
	a.ID, a.Devices = resources.AgentID(cmp.Or(f.id, f.host)), f.devices
	stated, err := resources.Parse(f.resources)
	if err != nil {
		return a, fmt.Errorf("-resources: %w", err)
	}
	// Devices count for themselves, unless -resources gives their number.
	items := slices.Collect(stated.All())
	for _, device := range f.devices {
		if stated.Quantities().Get(device.Resource) == 0 {
			items = append(items, resources.Scalar(device.Resource, resources.Unit))
		}
	}
	if a.Resources, err = resources.New(items...); err != nil {
		return a, fmt.Errorf("-devices: %w", err)
	}
	parsed, err := placement.ParseAttributes(f.attributes)
	if err != nil {
		return a, fmt.Errorf("-attributes: %w", err)
	}
	attributes := maps.Collect(parsed.All())
	attributes[state.HostAttribute] = f.host
	a.Attributes, err = placement.NewAttributes(attributes)
	return a, err
}
