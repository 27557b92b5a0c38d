package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxAgents = 50_000

type config struct {
	listen       string
	agents       int
	data         string
	peers        []string
	heartbeat    time.Duration
	fromSnapshot bool
	maxOffers    int
}

// parseFlags also prints its error to output, as package flag does.
func parseFlags(args []string, output io.Writer) (config, error) {
	c := config{heartbeat: 5 * time.Second}
	flags := flag.NewFlagSet("master", flag.ContinueOnError)
	flags.SetOutput(output)
	flags.StringVar(&c.listen, "listen", "127.0.0.1:5050", "`host:port` to serve on; there is no authentication")
	flags.IntVar(&c.agents, "agents", 4, "`number` of simulated agents")
	flags.StringVar(&c.data, "data", "", "`directory` for the log and snapshots (default: keep them in memory)")
	flags.IntVar(&c.maxOffers, "max-offers", 500, "`number` of offers that a Mesos framework may hold at once; 0 is no bound")
	flags.BoolVar(&c.fromSnapshot, "from-snapshot", false, "if the log is damaged, give up what was written after the snapshot")
	flags.Func("peers", "the -listen `addresses` of all nodes, this one included, with commas between", c.addPeers)
	if err := flags.Parse(args); err != nil {
		return c, err
	}
	err := c.check(flags.Args())
	if err != nil {
		fmt.Fprintln(output, err)
	}
	return c, err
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
		return fmt.Errorf("unexpected argument %q", rest[0])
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
