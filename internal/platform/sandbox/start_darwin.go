package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"galley/internal/diag"
)

// Means names what confines children here.
const Means = "the system's sandbox-exec"

const sandboxExec = "/usr/bin/sandbox-exec"

// Self re-executes this binary.
var Self, _ = os.Executable()

// Watch has no use here: no child's calls can be watched.
type Watch struct{}

var children guardian

func available() error {
	if _, err := os.Stat(sandboxExec); err != nil {
		return diag.Errorf(diag.CodeNoSandbox, "this system has no %s, so documents cannot be confined; pass --no-sandbox for projects that you trust", sandboxExec)
	}
	return nil
}

// System lists what any program needs to start and to find its fonts. It must not hold
// /System whole, since /System/Volumes/Data is all of the user's disk.
func System() []string {
	list := []string{
		"/usr", "/bin", "/sbin", "/nix/store", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes",
		"/Library/Apple", "/Library/Fonts", "/Library/Perl", "/Library/Java", "/Library/TeX", "/Library/Developer/CommandLineTools",
		"/private/var/db/dyld", "/private/var/db/timezone", "/private/var/select", "/private/etc/localtime",
	}
	for _, prefix := range []string{"/opt/homebrew/", "/opt/local/"} { // their var folders hold users' databases
		for _, part := range []string{"bin", "lib", "libexec", "opt", "Cellar", "share", "etc/fonts", "var/cache/fontconfig"} {
			list = append(list, prefix+part)
		}
	}
	return list
}

func startLaunch(cmd *exec.Cmd, l launch) error {
	if err := l.check(cmd); err != nil {
		return err
	}
	report, theirs, err := os.Pipe()
	if err != nil {
		return fmt.Errorf("starting %s: %w", cmd.Path, err)
	}
	defer report.Close()
	// sandbox-exec cannot set a program's first argument, and drops some variables. The launcher can.
	l.wrap(cmd, theirs)
	if !l.Policy.Off {
		cmd.Path, cmd.Args = sandboxExec, slices.Concat([]string{sandboxExec}, seatbeltArguments(l.Policy, Self, l.Path), []string{"--", Self, launcherName})
	}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		return fmt.Errorf("starting %s: %w", l.Path, err)
	}
	if err = children.set(cmd.Process.Pid, true); err == nil {
		if said, _ := io.ReadAll(report); string(said) != reportReady {
			err = errors.New(cmp.Or(string(said), "it ended as it started"))
		}
	}
	if err != nil {
		_ = unix.Kill(-cmd.Process.Pid, unix.SIGKILL)
		_ = Wait(cmd)
		return fmt.Errorf("confining %s: %w", l.Path, err)
	}
	return nil
}

// Wait waits for a started cmd, and ends whatever it left in its group.
func Wait(cmd *exec.Cmd) error {
	pid := cmd.Process.Pid
	defer func() { _ = children.set(pid, false) }()
	// While the leader is not reaped, its number cannot name another group.
	if awaitExit(pid) {
		_ = unix.Kill(-pid, unix.SIGKILL)
	}
	return cmd.Wait()
}

// awaitExit returns true once a child has ended, and leaves it unreaped.
func awaitExit(pid int) bool {
	queue, err := unix.Kqueue()
	if err != nil {
		return false
	}
	defer unix.Close(queue)
	exit := []unix.Kevent_t{{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}}
	if _, err := unix.Kevent(queue, exit, nil, nil); err != nil {
		return errors.Is(err, unix.ESRCH) // it has ended already
	}
	for {
		if _, err := unix.Kevent(queue, nil, exit, nil); !errors.Is(err, unix.EINTR) {
			return err == nil
		}
	}
}

// confine has only to report, since sandbox-exec has done the rest.
func (l *launch) confine() error {
	if _, err := os.Stat(l.Path); err != nil {
		return err
	}
	_, err := unix.Write(l.Report, []byte(reportReady))
	return errors.Join(err, unix.Close(l.Report))
}

func (l *launch) exec() error { return syscall.Exec(l.Path, l.Args, l.Env) }
