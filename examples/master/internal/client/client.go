// Package client calls whichever of a cluster's masters leads.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tender/tender/examples/master/internal/access"
)

// SecretVariable gives the default of -secret-file.
const SecretVariable = "TENDER_SECRET_FILE"

const (
	// tryTimeout is when a master is taken for frozen. A poll is answered well within it.
	tryTimeout = 6 * time.Second
	// patience outlasts an election.
	patience   = 15 * time.Second
	retryPause = 200 * time.Millisecond
)

// Options say how to reach the masters.
type Options struct{ Masters, SecretFile, CAFile string }

// AddFlags lets the command line, or else the environment, set the options.
func (o *Options) AddFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.Masters, "master", cmp.Or(os.Getenv("TENDER_MASTER"), "127.0.0.1:5050"),
		"the masters' `addresses` with commas between, each after https:// for TLS (or set TENDER_MASTER)")
	flags.StringVar(&o.SecretFile, "secret-file", os.Getenv(SecretVariable), "the `file` with the cluster's secret (or set "+SecretVariable+")")
	flags.StringVar(&o.CAFile, "tls-ca", os.Getenv("TENDER_TLS_CA"), "the `file` of certificates to trust in place of the system's (or set TENDER_TLS_CA)")
}

// Client is safe for concurrent use.
type Client struct {
	masters   []*url.URL
	secret    access.Secret
	transport *http.Transport
	turn      atomic.Uint32
	leader    atomic.Pointer[url.URL] // nil if it is not known
}

// New reads the files that the options name.
func New(o Options) (*Client, error) {
	trust, err := access.ClientTLS(o.CAFile)
	if err != nil {
		return nil, err
	}
	c := &Client{transport: &http.Transport{TLSClientConfig: trust, IdleConnTimeout: time.Minute}}
	if o.SecretFile != "" {
		if c.secret, err = access.ReadSecret(o.SecretFile); err != nil {
			return nil, err
		}
	}
	for address := range strings.SplitSeq(o.Masters, ",") {
		master, err := c.parse(strings.TrimSpace(address))
		if err != nil {
			return nil, err
		}
		c.masters = append(c.masters, master)
	}
	return c, nil
}

func (c *Client) parse(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("%q is not of the form host:port or https://host:port", address)
	case c.secret != "" && u.Scheme == "http" && !access.IsLoopback(u.Hostname()):
		return nil, fmt.Errorf("the secret would cross the network in the clear: use https://%s", u.Host)
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host}, nil
}

// Secret returns the secret that it sends.
func (c *Client) Secret() access.Secret { return c.secret }

// Refusal is a master's answer to a request that is no use to repeat.
type Refusal struct {
	Status  int
	Message string `json:"error"`
}

func (r *Refusal) Error() string { return r.Message }

// Call sends a value as JSON, and reads the answer as an Out.
func Call[Out, In any](ctx context.Context, c *Client, method, path string, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	answer, err := c.Do(ctx, method, path, body)
	if err != nil {
		return out, err
	}
	return out, json.Unmarshal(answer, &out)
}

// Get reads an answer as an Out.
func Get[Out any](ctx context.Context, c *Client, path string) (out Out, err error) {
	answer, err := c.Do(ctx, http.MethodGet, path, nil)
	if err != nil {
		return out, err
	}
	return out, json.Unmarshal(answer, &out)
}

// Do returns the leader's answer. It tries one master after another for a while,
// so the request must be one that is safe to repeat.
func (c *Client) Do(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	giveUp := time.Now().Add(patience)
	for {
		answer, err := c.try(ctx, method, path, body)
		if _, refused := errors.AsType[*Refusal](err); err == nil || refused || time.Now().After(giveUp) {
			return answer, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(retryPause):
		}
	}
}

func (c *Client) try(parent context.Context, method, path string, body []byte) ([]byte, error) {
	master := c.leader.Load()
	if master == nil {
		master = c.masters[int(c.turn.Add(1)-1)%len(c.masters)]
	}
	ctx, cancel := context.WithTimeout(parent, tryTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, master.String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, &Refusal{Message: err.Error()}
	}
	c.secret.Sign(request)
	response, err := c.transport.RoundTrip(request)
	if _, distrusted := errors.AsType[*tls.CertificateVerificationError](err); distrusted && len(c.masters) == 1 {
		return nil, &Refusal{Message: fmt.Sprintf("%s: %v; see -tls-ca", master, err)}
	} else if err != nil {
		if parent.Err() == nil {
			c.leader.Store(nil)
		}
		return nil, fmt.Errorf("%s: %w", master, err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusOK:
		c.leader.Store(master)
		return answer, nil
	case response.StatusCode == http.StatusTemporaryRedirect:
		leader, err := c.parse(response.Header.Get("Location"))
		c.leader.Store(leader)
		return nil, cmp.Or(err, fmt.Errorf("%s does not lead", master))
	}
	refusal := &Refusal{Status: response.StatusCode}
	if json.Unmarshal(answer, refusal) != nil {
		refusal.Message = strings.TrimSpace(string(answer))
	}
	switch response.StatusCode {
	case http.StatusServiceUnavailable:
		c.leader.Store(nil)
		return nil, fmt.Errorf("%s: %s", master, refusal.Message)
	case http.StatusUnauthorized:
		refusal.Message += "; see -secret-file"
	}
	return nil, refusal
}
