package runner

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"galley/internal/panics"
)

// adopt takes over the waiting for a child.
func adopt(pid int) (*process, error) {
	fd, err := unix.PidfdOpen(pid, 0)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		_ = unix.Kill(pid, unix.SIGKILL)
		_, _ = wait(pid)
		return nil, fmt.Errorf("following a child: %w", err)
	}
	p := &process{pid: pid, done: make(chan struct{}), exit: 128 + int(unix.SIGKILL)}
	go func() {
		defer close(p.done)
		defer panics.Recover(nil)
		// Waiting in wait4 would cost a thread, and take the stops meant for ptrace.
		handle := os.NewFile(uintptr(fd), "pidfd")
		defer handle.Close()
		if conn, err := handle.SyscallConn(); err == nil {
			_ = conn.Read(func(fd uintptr) bool {
				n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
				return n > 0
			})
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		_ = unix.Kill(-pid, unix.SIGKILL)
		p.reaped = true
		if status, err := wait(pid); err == nil { // else it died while it was being forked
			p.exit = exitOf(status)
		}
	}()
	return p, nil
}

func adoptCmd(cmd *exec.Cmd) (*process, error) {
	defer func() { _ = cmd.Process.Release() }()
	return adopt(cmd.Process.Pid)
}

func wait(pid int) (status unix.WaitStatus, err error) {
	for {
		if _, err = unix.Wait4(pid, &status, unix.WALL, nil); !errors.Is(err, unix.EINTR) {
			return status, err
		}
	}
}

// cpu is the processor time used since the process was forked.
func (p *process) cpu() time.Duration {
	const schedulerClock = 2
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^p.pid<<3|schedulerClock), &t)
	return time.Duration(t.Nano())
}

func procPath(pid int, file string) string { return "/proc/" + strconv.Itoa(pid) + "/" + file }

// procField returns the number after a label in a file of /proc, or 0.
func procField(text []byte, label string, base int) int64 {
	_, rest, _ := bytes.Cut(text, []byte(label))
	for field := range bytes.FieldsSeq(rest) {
		n, _ := strconv.ParseInt(string(field), base, 64)
		return n
	}
	return 0
}
