package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"
)

const steps = 100

// A chain is a hash of a hash of a hash, and so on. A step that is lost or done
// twice changes the result.
type chain struct {
	Step int
	Hash [sha256.Size]byte
}

func newChain(seed string) chain { return chain{Hash: sha256.Sum256([]byte(seed))} }

func (c *chain) done() bool { return c.Step == steps }

func (c *chain) step() {
	for range 1000 {
		c.Hash = sha256.Sum256(c.Hash[:])
	}
	c.Step++
}

// work goes on until the chain is done or ctx ends, slowly enough to watch.
func (c *chain) work(ctx context.Context) {
	for !c.done() && ctx.Err() == nil {
		c.step()
		time.Sleep(10 * time.Millisecond)
	}
}

// load leaves the chain as it is if nothing has been saved.
func (c *chain) load(path string) error {
	saved, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(saved, c)
}

// save renames its file into place, so that a kill cannot leave half of one.
func (c *chain) save(path string) error {
	saved, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", saved, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// undisturbed returns what a worker computes if nothing stops it.
func undisturbed(seed string) chain {
	c := newChain(seed)
	for !c.done() {
		c.step()
	}
	return c
}
