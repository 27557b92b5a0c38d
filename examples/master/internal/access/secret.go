// Package access keeps strangers away from a master that runs commands: it has
// the cluster's secret, and the TLS that carries it.
package access

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// Secret is shared by all masters, agents and users of a cluster. The empty one
// guards nothing.
type Secret string

const minSecretBytes = 16

// EnsureSecret reads a file, which it first makes if there is none.
func EnsureSecret(path string) (Secret, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := makeSecret(path); err != nil {
			return "", fmt.Errorf("making the secret: %w", err)
		}
	}
	return ReadSecret(path)
}

// makeSecret links a finished file into place, so that nodes that start together
// all read the same one.
func makeSecret(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".secret") // Its mode is 0600.
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, rand.Text())
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// ReadSecret refuses a file that is open to other users.
func ReadSecret(path string) (Secret, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("reading the secret: %w", err)
	}
	if mode := info.Mode().Perm(); mode&0o077 != 0 {
		return "", fmt.Errorf("%s has mode %04o, which lets others at the secret: chmod 600 it", path, mode)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("reading the secret: %w", err)
	}
	text := strings.TrimSpace(string(data))
	if len(text) < minSecretBytes || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold one word of at least %d ASCII characters", path, minSecretBytes)
	}
	return Secret(text), nil
}

// Sign adds the secret to a request.
func (s Secret) Sign(r *http.Request) {
	if s != "" {
		r.Header.Set("Authorization", "Bearer "+string(s))
	}
}

// Guard lets through requests that bear the secret, or give it as their password
// as browsers and Mesos's clients do.
func (s Secret) Guard(next http.Handler) http.Handler {
	if s == "" {
		return next
	}
	// A browser would add the password to a form that another site sends here.
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, given, isBasic := r.BasicAuth()
		if !isBasic {
			given = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		}
		if subtle.ConstantTimeCompare([]byte(given), []byte(s)) != 1 {
			w.Header().Set("WWW-Authenticate", `Basic realm="tender"`)
			http.Error(w, "the secret is missing, or is not this cluster's", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
