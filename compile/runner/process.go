package runner

import (
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"galley/internal/panics"
	"galley/internal/platform"
	"galley/internal/platform/sandbox"
)

// process is a child of this process that leads its own group.
type process struct {
	pid int
	// done is closed once the group is killed and the leader reaped.
	done chan struct{}
	exit int

	mu     sync.Mutex
	reaped bool
}

// follow waits for a child that sandbox.Start has started.
func follow(cmd *exec.Cmd) *process {
	p := &process{pid: cmd.Process.Pid, done: make(chan struct{}), exit: 128 + int(unix.SIGKILL)}
	go func() {
		defer close(p.done)
		defer panics.Recover(nil)
		_ = sandbox.Wait(cmd) // the status tells all
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.reaped = true; cmd.ProcessState != nil {
			p.exit = exitOf(unix.WaitStatus(cmd.ProcessState.Sys().(syscall.WaitStatus)))
		}
	}()
	return p
}

// exitOf gives the exit status as a shell would.
func exitOf(status unix.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func (p *process) signal(sig unix.Signal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.reaped {
		_ = unix.Kill(-p.pid, sig)
	}
}

// kill ends the group and waits for its leader.
func (p *process) kill() {
	p.signal(unix.SIGKILL)
	<-p.done
}

func (p *process) alive() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// memory is the process's share of the pages that it maps, in bytes.
func (p *process) memory() int64 { return platform.Memory(p.pid) }
