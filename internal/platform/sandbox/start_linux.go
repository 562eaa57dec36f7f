package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"galley/internal/diag"
)

// Means names what confines children here.
const Means = "Landlock and seccomp"

// Self re-executes this binary, even after its file has been replaced, if /proc is there.
var Self = func() string {
	const link = "/proc/self/exe"
	if _, err := os.Lstat(link); err == nil || len(os.Args) == 0 {
		return link
	}
	path, _ := exec.LookPath(os.Args[0])
	path, _ = filepath.Abs(path)
	return path
}()

func available() error {
	if _, err := ll.LandlockGetABIVersion(); err != nil {
		return diag.Errorf(diag.CodeNoSandbox, "this system offers no Landlock (%v), so documents cannot be confined; "+
			"use Linux 5.13 or later with Landlock on, or pass --no-sandbox for projects that you trust", err)
	}
	return nil
}

// System lists what any program needs to start and to find its fonts.
func System() []string {
	return []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
		"/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/alternatives",
		"/etc/localtime", "/etc/timezone", "/etc/locale.alias",
		"/etc/fonts", "/var/cache/fontconfig",
	}
}

// StartWatched is Start for a child whose file calls, and those of all its
// descendants, wait for an answer from the returned Listener. Calls on an open
// descriptor wait only from the numbers in w upwards.
func StartWatched(cmd *exec.Cmd, p Policy, w Watch) (*Listener, error) {
	return start(cmd, launch{Policy: p, Watch: &w})
}

func startLaunch(cmd *exec.Cmd, l launch) error {
	_, err := start(cmd, l)
	return err
}

// Wait waits for a started cmd, and ends whatever it left in its group.
func Wait(cmd *exec.Cmd) error {
	// While the leader is not reaped, its number cannot name another group.
	var info unix.Siginfo
	for errors.Is(unix.Waitid(unix.P_PID, cmd.Process.Pid, &info, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
		continue
	}
	_ = unix.Kill(-cmd.Process.Pid, unix.SIGKILL)
	return cmd.Wait()
}

func start(cmd *exec.Cmd, l launch) (*Listener, error) {
	if err := l.check(cmd); err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", cmd.Path, err)
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "report")
	l.wrap(cmd, theirs)
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL

	started := make(chan error)
	parentThread() <- func() { started <- cmd.Start() }
	err = <-started
	theirs.Close()
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", l.Path, err)
	}
	listener, err := readReport(pair[0])
	if err != nil {
		_ = unix.Kill(-cmd.Process.Pid, unix.SIGKILL)
		_ = Wait(cmd)
		return nil, fmt.Errorf("confining %s: %w", l.Path, err)
	}
	return listener, nil
}

// parentThread runs functions on a thread that lasts as long as the process.
// The kernel sends a child its death signal when the forking thread ends.
var parentThread = sync.OnceValue(func() chan<- func() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for f := range work {
			f()
		}
	}()
	return work
})

// readReport takes the launcher's one message: that it is confined, with the
// listener if there is one, or why not.
func readReport(socket int) (*Listener, error) {
	text, control := make([]byte, 1024), make([]byte, unix.CmsgSpace(4))
	n, controlLen, _, _, err := unix.Recvmsg(socket, text, control, unix.MSG_CMSG_CLOEXEC)
	for errors.Is(err, unix.EINTR) {
		n, controlLen, _, _, err = unix.Recvmsg(socket, text, control, unix.MSG_CMSG_CLOEXEC)
	}
	switch {
	case err != nil:
		return nil, err
	case n == 0:
		return nil, errors.New("it was killed as it started")
	case string(text[:n]) != reportReady:
		return nil, errors.New(string(text[:n]))
	case controlLen == 0:
		return nil, nil
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLen])
	if err != nil {
		return nil, err
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return newListener(fds[0])
}
