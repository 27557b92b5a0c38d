package main

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/examples/master/internal/access"
	"github.com/tender/tender/examples/master/internal/client"
)

func TestSecretFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "secret")
	made, err := access.EnsureSecret(path)
	require.NoError(t, err)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	again, err := access.EnsureSecret(path)
	require.NoError(t, err)
	assert.Equal(t, made, again)

	require.NoError(t, os.Chmod(path, 0o640))
	_, err = access.EnsureSecret(path)
	require.ErrorContains(t, err, "chmod 600")
	_, err = access.EnsureSecret(writeFile(t, "\n"))
	require.ErrorContains(t, err, "at least 16")

	_, err = client.New(client.Options{Masters: "192.0.2.1:5050", SecretFile: writeFile(t, testSecret)})
	assert.ErrorContains(t, err, "in the clear")
}

func TestEveryRouteNeedsTheSecret(t *testing.T) {
	nodes := startCluster(t, 1, "-real-agents", "-secret-file", writeFile(t, testSecret))
	m, _ := leaderOf(t, nodes)
	for _, route := range []string{
		"GET /", "GET /metrics", "GET /agents", "GET /raft", "GET /jobs", "POST /jobs", "POST /reports",
		"POST /frameworks", "POST /api/v1/scheduler", "PUT /quota",
	} {
		method, path, _ := strings.Cut(route, " ")
		for _, given := range []string{"", "Bearer ", "Bearer " + testSecret + "x"} {
			assert.Equal(t, http.StatusUnauthorized, m.try(method, path, "", http.Header{"Authorization": {given}}).status, route)
		}
		assert.NotContains(t, []int{http.StatusUnauthorized, http.StatusNotFound}, m.try(method, path, "", http.Header{}).status, route)
	}
	const job = `{"role": "eng", "resources": "cpus:1", "command": ["true"]}`
	assert.Equal(t, http.StatusForbidden, m.try(http.MethodPost, "/jobs", job, http.Header{"Sec-Fetch-Site": {"cross-site"}}).status)
	assert.JSONEq(t, `{"jobs": []}`, m.get("/jobs?all").body)
}

func TestSimulatedClusterTakesNoJobs(t *testing.T) {
	m := startMaster(t, 1)
	for _, path := range []string{"/jobs", "/reports"} {
		assert.Equal(t, http.StatusNotFound, m.try(http.MethodPost, path, "{}", http.Header{}).status)
	}
}

func selfSigned(t *testing.T) (certFile, keyFile string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}))),
		writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

// TestClusterOverTLS has two nodes, so that nothing is stored unless they reach each other.
func TestClusterOverTLS(t *testing.T) {
	cert, key := selfSigned(t)
	secret := filepath.Join(t.TempDir(), "secret") // The first to start makes it.
	nodes := startCluster(t, 2, "-real-agents", "-secret-file", secret, "-tls-cert", cert, "-tls-key", key)
	eventually(t, "there is a secret", func() bool {
		_, err := os.Stat(secret)
		return err == nil
	})
	for _, p := range nodes {
		c, err := client.New(client.Options{Masters: "https://" + string(p.master), SecretFile: secret, CAFile: cert})
		require.NoError(t, err)
		_, err = c.Do(t.Context(), http.MethodPut, "/quota", []byte(`{"roles": [{"role": "eng"}]}`))
		require.NoError(t, err)
		assert.Equal(t, http.StatusBadRequest, p.get("/quota").status, "without TLS")
	}

	other, _ := selfSigned(t)
	c, err := client.New(client.Options{Masters: "https://" + string(nodes[0].master), SecretFile: secret, CAFile: other})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	_, err = c.Do(ctx, http.MethodGet, "/quota", nil)
	assert.ErrorContains(t, err, "certificate signed by unknown authority")
}
