package main

import (
	"encoding/json"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDefaultIsLoopback(t *testing.T) {
	c, err := parseFlags(nil, io.Discard)
	require.NoError(t, err)
	assert.Equal(t, "127.0.0.1:5050", c.listen)
}

func TestWhichAddressesGetTheWarning(t *testing.T) {
	for ip, loopback := range map[string]bool{"127.0.0.1": true, "::1": true, "0.0.0.0": false, "::": false, "192.0.2.1": false} {
		assert.Equal(t, loopback, isLoopback(&net.TCPAddr{IP: net.ParseIP(ip)}), ip)
	}
}

func TestBadFlags(t *testing.T) {
	for args, cause := range map[string]string{
		"serve":                              `unexpected argument "serve"`,
		"-listen=":                           "-listen needs an address",
		"-agents -1":                         "-agents must be from 0 to 50000",
		"-agents 50001":                      "-agents must be from 0 to 50000",
		"-peers 127.0.0.1":                   "not of the form host:port",
		"-peers 127.0.0.1:5050,":             "not of the form host:port",
		"-peers 127.0.0.1:1,127.0.0.1:1":     "named twice",
		"-peers 127.0.0.1:1 -data d":         "must include the -listen address",
		"-peers 127.0.0.1:5050,127.0.0.1:51": "-peers needs -data",
		"-real-agents":                       "-real-agents needs -data",
		"-real-agents -data d -agents 2":     "a cluster has one kind",
		"-real-agents -data d -listen :5050": "the secret needs TLS",
		"-real-agents -data d -peers 127.0.0.1:5050,192.0.2.1:5050": "192.0.2.1:5050 is beyond loopback",
		"-tls-cert c": "needs both",
	} {
		var output strings.Builder
		_, err := parseFlags(strings.Fields(args), &output)
		assert.ErrorContains(t, err, cause)
		assert.Contains(t, output.String(), cause)
	}
}

func TestSettingsFile(t *testing.T) {
	settings, err := readSettings(writeFile(t, `{"grace": "1m", "reclaim": {"enabled": true, "Delay": "30s"}}`))
	require.NoError(t, err)
	assert.True(t, settings.Reclaim.Enabled)
	assert.Equal(t, 30*time.Second, settings.Reclaim.Delay)
	assert.Equal(t, time.Minute, settings.Grace.Or(0))

	for cause, content := range map[string]string{
		`"Graze"`:             `{"Graze": "1m"}`,
		`"Enable" in Reclaim`: `{"Reclaim": {"Enable": true}}`,
		"soon":                `{"Lease": "soon"}`,
		"MaxHolds":            `{"MaxHolds": -1}`,
		"sees to Epoch":       `{"Epoch": 7}`,
		"EOF":                 ``,
	} {
		_, err := readSettings(writeFile(t, content))
		assert.ErrorContains(t, err, cause)
	}
}

// FuzzSettings checks that settings that are taken can be compared between nodes, which is by their JSON.
func FuzzSettings(f *testing.F) {
	f.Add([]byte(`{"Reclaim": {"Enabled": true, "Delay": "30s", "LossRatio": 2, "MaxUnderNotice": "cpus:4"}, "Grace": "1m"}`))
	f.Add([]byte(`{"HalfLife": "24h", "Minimums": ["cpus:1"], "HoldAfter": "forever", "MaxHolds": 2, "FairnessExclude": ["gpus"]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		settings, err := parseSettings(data)
		if err != nil {
			return
		}
		written, err := json.Marshal(settings)
		require.NoError(t, err)
		again, err := parseSettings(written)
		require.NoError(t, err)
		rewritten, err := json.Marshal(again)
		require.NoError(t, err)
		assert.JSONEq(t, string(written), string(rewritten))
	})
}
