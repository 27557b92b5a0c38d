//go:build !linux

package agent

import (
	"errors"
	"os"
	"syscall"
)

// Only Linux has the means to find every process of a run. Elsewhere the master
// builds, and an agent stops at its lock, before any of the rest is called.

func lock(*os.File) error { return errors.New("agents run only on Linux") }

func inOwnGroup() *syscall.SysProcAttr { return nil }
func signalGroup(int, syscall.Signal)  {}
func killProcess(int)                  {}
func (*family) lead(int)               {}
func (*family) members() []int         { return nil }

// Memory is not known here.
func Memory() uint64 { return 0 }
