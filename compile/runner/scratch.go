package runner

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"galley/internal/diag"
	"galley/internal/stamp"
)

// minFreeBytes is the free space under which a run's writes may have failed.
const minFreeBytes = 1 << 20

// scratch is this process's folder for runs. It is made on first use, and goes
// when the process ends, however that happens.
type scratch struct {
	parent  string
	minFree atomic.Uint64

	mu      sync.Mutex
	dir     string
	janitor *exec.Cmd
	// lifeline is the janitor's input, which closes when this process dies.
	lifeline io.Closer
}

func newScratch(parent string) *scratch {
	s := &scratch{parent: parent}
	s.minFree.Store(minFreeBytes)
	return s
}

func (s *scratch) root() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir != "" {
		// The process that this one replaced may not have been reaped at the first sweep.
		sweep(filepath.Dir(s.dir))
		return s.dir, os.MkdirAll(s.dir, 0o700) // the user may have emptied the cache
	}
	if err := os.MkdirAll(s.parent, 0o700); err != nil {
		return "", err
	}
	// The kernel reports paths without links, and they are compared with this one.
	parent, err := filepath.EvalSymlinks(s.parent)
	if err != nil {
		return "", err
	}
	sweep(parent)
	if s.dir, err = os.MkdirTemp(parent, owner(os.Getpid())+"."); err != nil {
		return "", err
	}
	s.janitor = exec.Command("/bin/sh", "-c", `read -r _; rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }`, "galley-janitor", s.dir)
	s.janitor.Env, s.janitor.Dir = []string{"PATH=/usr/bin:/bin"}, "/"
	s.janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if s.lifeline, err = s.janitor.StdinPipe(); err != nil || s.janitor.Start() != nil {
		s.janitor = nil // the next process sweeps instead
	}
	return s.dir, nil
}

// owner names a process among all that may share a cache folder: those of other
// containers and machines too.
func owner(pid int) string {
	host, _ := os.Hostname()
	return strings.ReplaceAll(host, ".", "_") + "-" + strconv.FormatUint(stamp.Of("/proc/self/ns/pid").Inode, 36) + "-" + strconv.Itoa(pid)
}

// sweep removes the folders of processes that ended together with their janitor.
func sweep(parent string) {
	found, _ := os.ReadDir(parent)
	for _, f := range found {
		name, _, _ := strings.Cut(f.Name(), ".")
		pid, err := strconv.Atoi(name[strings.LastIndexByte(name, '-')+1:])
		if err == nil && name == owner(pid) && errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			_ = os.RemoveAll(filepath.Join(parent, f.Name()))
		}
	}
}

func (s *scratch) make() (string, error) {
	root, err := s.root()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(root, "")
}

func (s *scratch) isFull() bool {
	var fs unix.Statfs_t
	return unix.Statfs(s.parent, &fs) == nil && fs.Blocks > 0 && fs.Bavail*uint64(fs.Bsize) < s.minFree.Load()
}

// explain words a full disk for the user, and leaves other errors alone.
func (s *scratch) explain(err error) error {
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return diag.Errorf(diag.CodeDiskFull, "the disk that holds %s is full; free some space, or set XDG_CACHE_HOME to another disk", s.parent)
	}
	return err
}

func (s *scratch) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir != "" {
		_ = os.RemoveAll(s.dir)
	}
	if s.janitor != nil {
		_ = s.janitor.Process.Kill()
		_ = s.janitor.Wait()
		s.janitor = nil
	}
}
