package agent

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// inOwnGroup also has the process die with an agent that is killed.
func inOwnGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// Signals fail only if nobody is left to get them.
func signalGroup(leader int, signal syscall.Signal) { _ = syscall.Kill(-leader, signal) }
func killProcess(pid int)                           { _ = syscall.Kill(pid, syscall.SIGKILL) }

// lock holds until the file is closed or the process ends.
func lock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// lead records a process that has not been waited for as the family's first.
func (f *family) lead(pid int) {
	leader, _ := statOf(pid)
	f.Group, f.Boot, f.Born = pid, bootID(), leader.born
}

// members returns those that are alive, and that the agent may signal.
func (f *family) members() (pids []int) {
	leader, exists := statOf(f.Group)
	ownGroup := f.Group > 0 && f.Boot == bootID() && (!exists || leader.born == f.Born)
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		s, exists := statOf(pid)
		if !exists || s.gone || s.born < f.Born {
			continue
		}
		if (ownGroup && s.group == f.Group || hasVariable(pid, f.Mark)) && syscall.Kill(pid, 0) == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

type stat struct {
	gone  bool // though nobody has waited for it yet
	group int
	born  uint64
}

// statOf reads the fields that proc_pid_stat(5) numbers 3, 5, 20 and 22.
func statOf(pid int) (s stat, exists bool) {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return s, false
	}
	// The second field is a name in brackets, which may hold anything.
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	const first, state, group, threads, born = 3, 3, 5, 20, 22
	if len(fields) <= born-first {
		return s, false
	}
	// A process is a zombie as soon as its first thread is, while others hold its files.
	count, _ := strconv.Atoi(fields[threads-first])
	s.gone = fields[state-first] == "Z" && count <= 1
	s.group, _ = strconv.Atoi(fields[group-first])
	s.born, _ = strconv.ParseUint(fields[born-first], 10, 64)
	return s, true
}

func hasVariable(pid int, variable string) bool {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return err == nil && variable != "" && slices.Contains(strings.Split(string(data), "\x00"), variable)
}

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}

// Memory returns the machine's memory in MiB.
func Memory() uint64 {
	var info syscall.Sysinfo_t
	_ = syscall.Sysinfo(&info)                             // It fails only for a bad pointer.
	return uint64(info.Totalram) * uint64(info.Unit) >> 20 //nolint:unconvert // The types differ by architecture.
}
