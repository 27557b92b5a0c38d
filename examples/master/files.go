package main

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/access"
	"github.com/tender/tender/examples/master/internal/jsonapi"
)

// readFiles reads those that the flags name, and makes the secret if it is wanted.
func (c *config) readFiles() (err error) {
	if c.configFile != "" {
		if c.allocator, err = readSettings(c.configFile); err != nil {
			return fmt.Errorf("-config %s: %w", c.configFile, err)
		}
	}
	if c.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
		if err != nil {
			return fmt.Errorf("-tls-cert and -tls-key: %w", err)
		}
		// It offers no HTTP/2, since Raft takes whole connections over.
		c.serverTLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
		if c.peerTLS, err = access.ClientTLS(cmp.Or(c.caFile, c.certFile)); err != nil {
			return fmt.Errorf("-tls-ca: %w", err)
		}
	}
	if c.secretFile != "" {
		c.secret, err = access.EnsureSecret(c.secretFile)
	}
	return err
}

func readSettings(path string) (settings allocator.Config, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return settings, err
	}
	return parseSettings(data)
}

func parseSettings(data []byte) (settings allocator.Config, err error) {
	if settings, err = jsonapi.Decode[allocator.Config](bytes.NewReader(data), "the allocator's settings"); err != nil {
		return settings, err
	}
	if err := checkReclaimNames(data); err != nil {
		return settings, err
	}
	if settings.Epoch != 0 || settings.Recovery.Agents != 0 || settings.EndedEvents {
		return settings, errors.New("the master sees to Epoch, Recovery and EndedEvents itself")
	}
	_, err = allocator.New(settings)
	return settings, err
}

// checkReclaimNames finds a misspelt setting of reclaim, which the library would
// take for one of a later release, and skip.
func checkReclaimNames(data []byte) error {
	var given struct{ Reclaim map[string]json.RawMessage }
	if err := json.Unmarshal(data, &given); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(given.Reclaim)) {
		_, known := reflect.TypeFor[allocator.ReclaimConfig]().FieldByNameFunc(func(field string) bool {
			return field != "_" && strings.EqualFold(field, name)
		})
		if !known {
			return fmt.Errorf("unknown field %q in Reclaim", name)
		}
	}
	return nil
}
