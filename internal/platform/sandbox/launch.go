package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"galley/internal/diag"
)

const (
	launcherName = "galley-confine"
	specVariable = "GALLEY_CONFINE"
	reportReady  = "ready"
)

// launch is what the launcher is to become.
type launch struct {
	Policy Policy
	Watch  *Watch
	Path   string
	Args   []string
	Env    []string
	// Report is the descriptor that leads to the parent, and the first that
	// the program does not inherit.
	Report int
	// Canary, if set, has the launcher try its confinement in place of running a program.
	Canary *canary

	// password lets the launcher's own exec through a filter that forbids all others.
	password [2]uint32
}

// check says why cmd cannot be launched.
func (l *launch) check(cmd *exec.Cmd) error {
	if cmd.Err != nil {
		return diag.Errorf(diag.CodeMissingTool, "%v", cmd.Err)
	}
	if l.Policy.Off || l.Canary != nil {
		return nil
	}
	return Check()
}

// wrap turns cmd into the launcher of its program, in a process group of its own.
func (l *launch) wrap(cmd *exec.Cmd, report *os.File) {
	l.Path, l.Args, l.Env, l.Report = cmd.Path, cmd.Args, cmd.Env, 3+len(cmd.ExtraFiles)
	spec, _ := json.Marshal(l)
	// The program's own environment could steer the Go runtime or the loader
	// before confinement, so the launcher carries it unopened.
	cmd.Path, cmd.Args, cmd.Env = Self, []string{launcherName}, []string{specVariable + "=" + string(spec)}
	cmd.ExtraFiles = append(slices.Clip(cmd.ExtraFiles), report)
	cmd.SysProcAttr, cmd.WaitDelay = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{}), cmp.Or(cmd.WaitDelay, time.Second)
	cmd.SysProcAttr.Setpgid = true
	if cmd.Cancel != nil {
		cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
	}
}

// The launcher is entered here rather than from main: it then skips the start-up
// of most other packages, works in test binaries too, and runs on the main
// thread, whose filter and death signal the program inherits.
func init() {
	if n := len(os.Args); n == 0 || n > 2 || os.Args[n-1] != launcherName || os.Getenv(specVariable) == "" {
		return
	}
	var l launch
	err := json.Unmarshal([]byte(os.Getenv(specVariable)), &l)
	if err == nil {
		if err = l.confine(); err != nil {
			_, _ = unix.Write(l.Report, []byte(err.Error()))
		} else if l.Canary != nil {
			os.Exit(l.Canary.try())
		} else {
			l.limit()
			err = l.exec()
		}
	}
	fmt.Fprintf(os.Stderr, "cannot run %s: %v\n", l.Path, err)
	os.Exit(127)
}

func (l *launch) limit() {
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	for resource, limit := range map[int]int64{unix.RLIMIT_DATA: l.Policy.MemoryBytes, unix.RLIMIT_FSIZE: l.Policy.FileBytes} {
		if limit > 0 {
			// This fails only where a stricter limit is already in force.
			_ = unix.Setrlimit(resource, &unix.Rlimit{Cur: uint64(limit), Max: uint64(limit)})
		}
	}
}
