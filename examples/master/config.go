package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/access"
	"github.com/tender/tender/examples/master/internal/cli"
)

const maxAgents = 50_000

type config struct {
	listen       string
	agents       int
	data         string
	peers        []string
	fromSnapshot bool
	maxOffers    int
	heartbeat    time.Duration

	realAgents       bool
	silence, absence time.Duration

	configFile, secretFile, certFile, keyFile, caFile string
	// These come from those files.
	allocator          allocator.Config
	secret             access.Secret
	serverTLS, peerTLS *tls.Config
}

// parseFlags also prints its error to output, as package flag does.
func parseFlags(args []string, output io.Writer) (config, error) {
	c := config{heartbeat: 5 * time.Second}
	flags := c.flags()
	flags.SetOutput(output)
	if err := flags.Parse(args); err != nil {
		return c, err
	}
	if c.realAgents {
		c.secretFile = cmp.Or(c.secretFile, filepath.Join(c.data, "secret"))
		stated := false
		flags.Visit(func(f *flag.Flag) { stated = stated || f.Name == "agents" })
		if !stated {
			c.agents = 0
		}
	}
	err := cmp.Or(c.check(flags.Args()), c.checkRealAgents(), c.checkTLS())
	if err != nil {
		fmt.Fprintln(output, err)
	}
	return c, err
}

func (c *config) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("master", flag.ContinueOnError)
	flags.StringVar(&c.listen, "listen", "127.0.0.1:5050", "`host:port` to serve on")
	flags.IntVar(&c.agents, "agents", 4, "`number` of simulated agents")
	flags.StringVar(&c.data, "data", "", "`directory` for the log and snapshots (default: keep them in memory)")
	flags.Func("peers", "the -listen `addresses` of all nodes, this one included, with commas between", c.addPeers)
	flags.BoolVar(&c.fromSnapshot, "from-snapshot", false, "if the log is damaged, give up what was written after the snapshot")
	flags.IntVar(&c.maxOffers, "max-offers", 100, "`number` of offers that a Mesos framework may hold at once; 0 is no bound")
	flags.StringVar(&c.configFile, "config", "", "`file` with the allocator's settings in JSON, the same on all nodes")
	flags.BoolVar(&c.realAgents, "real-agents", false, "take real agents and jobs in place of simulated agents; tasks are not isolated")
	flags.DurationVar(&c.silence, "deactivate-after", 10*time.Second, "`time` without a report after which a real agent gets no new tasks")
	flags.DurationVar(&c.absence, "remove-after", 2*time.Minute, "further `time` after which it is removed, and its tasks run elsewhere")
	flags.StringVar(&c.secretFile, "secret-file", "", "`file` with the secret that every route needs, made if it is missing (default with -real-agents: in -data)")
	flags.StringVar(&c.certFile, "tls-cert", "", "`file` with this node's certificate, to serve TLS")
	flags.StringVar(&c.keyFile, "tls-key", "", "`file` with the key of -tls-cert")
	flags.StringVar(&c.caFile, "tls-ca", "", "`file` of certificates by which to trust the other nodes (default: -tls-cert)")
	flags.Usage = func() {
		out := flags.Output()
		fmt.Fprintln(out, "master [flags]\n\trun a master\nmaster demo\n\tplay a story on a master and two real agents")
		for _, command := range cli.Commands {
			fmt.Fprintf(out, "master %s [flags] %s\n\t%s\n", command.Name, command.Arguments, command.Summary)
		}
		fmt.Fprintln(out, "\nThe flags of a master:")
		flags.PrintDefaults()
	}
	return flags
}

func (c *config) addPeers(list string) error {
	for peer := range strings.SplitSeq(list, ",") {
		peer = strings.TrimSpace(peer)
		host, port, _ := net.SplitHostPort(peer)
		if number, err := strconv.ParseUint(port, 10, 16); host == "" || err != nil || number == 0 {
			return fmt.Errorf("%q is not of the form host:port", peer)
		}
		if slices.Contains(c.peers, peer) {
			return fmt.Errorf("%s is named twice", peer)
		}
		c.peers = append(c.peers, peer)
	}
	return nil
}

func (c *config) check(rest []string) error {
	switch {
	case len(rest) > 0:
		return fmt.Errorf("unexpected argument %q; -help lists the commands", rest[0])
	case c.listen == "":
		return errors.New("-listen needs an address") // To net.Listen, it would mean all of them.
	case c.agents < 0 || c.agents > maxAgents:
		return fmt.Errorf("-agents must be from 0 to %d", maxAgents)
	case c.maxOffers < 0:
		return errors.New("-max-offers must not be negative")
	case len(c.peers) > 0 && !slices.Contains(c.peers, c.listen):
		return fmt.Errorf("-peers must include the -listen address, %s", c.listen)
	case len(c.peers) > 0 && c.data == "":
		return errors.New("-peers needs -data: a node that forgets its votes is not safe")
	case len(c.peers) > 0 && c.fromSnapshot:
		return errors.New("-from-snapshot is for a node without -peers: the others have all that this one lost")
	}
	return nil
}

func (c *config) checkRealAgents() error {
	switch {
	case !c.realAgents:
		return nil
	case c.agents > 0:
		return errors.New("-agents cannot go with -real-agents: a cluster has one kind")
	case c.data == "":
		return errors.New("-real-agents needs -data: a master that forgot its tasks would have them all killed")
	case c.silence < time.Second || c.absence < time.Second:
		return errors.New("-deactivate-after and -remove-after must be at least 1s")
	}
	return nil
}

func (c *config) checkTLS() error {
	switch {
	case (c.certFile == "") != (c.keyFile == "") || c.certFile == "" && c.caFile != "":
		return errors.New("TLS needs both -tls-cert and -tls-key")
	case c.certFile != "" || c.secretFile == "":
		return nil
	}
	for _, address := range append([]string{c.listen}, c.peers...) {
		if host, _, _ := net.SplitHostPort(address); !access.IsLoopback(host) {
			return fmt.Errorf("%s is beyond loopback, so the secret needs TLS: give -tls-cert and -tls-key", address)
		}
	}
	return nil
}
