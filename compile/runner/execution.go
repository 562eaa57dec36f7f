package runner

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"galley/compile/trace"
	"galley/internal/lazy"
	"galley/internal/panics"
	"galley/internal/platform/sandbox"
	"galley/internal/project"
)

const (
	// watchInterval is how often a run's output is measured and passed on.
	watchInterval = 100 * time.Millisecond
	// flushTime is how long an interrupted program gets to write out its log.
	flushTime = 300 * time.Millisecond
	// maxWrittenFiles is far above the listings and figures that a book generates.
	maxWrittenFiles = 10000
	// keptBytes is how much is kept of the terminal, and of each file of a run
	// that was cut short.
	keptBytes = 4 << 20
)

// execution is a program at work in a scratch folder. It does what every Runner
// needs: it passes the program's output on, holds it to its limits, and collects
// what it wrote.
type execution struct {
	command *Command
	view    *trace.View
	plan    Plan
	scratch *scratch
	folder  *folder
	process *process
	began   time.Time
	// own names the files and folders that the program has made. mu is held.
	own func() []string

	mu sync.Mutex
	// outside holds the paths that it has made in the caches and as temporary files.
	// It is nil where those are not known.
	outside map[string]bool
	// printed is how much of the terminal has been passed on.
	printed     int64
	interrupted bool
	// sawFull says that the disk has been full since the program began.
	sawFull bool
}

// prepare makes the command that starts the program, with tmp for temporary
// files. The caller closes the returned file once the program has started.
func (e *execution) prepare(tmp string, policy *sandbox.Policy) (*exec.Cmd, *os.File, error) {
	if err := os.Mkdir(tmp, 0o700); err != nil {
		return nil, nil, err
	}
	terminal, err := openFile(e.folder.path(terminalName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, nil, err
	}
	policy.Write = append(slices.Clip(policy.Write), tmp)
	return &exec.Cmd{
		Path: e.command.Program, Args: e.command.Args, Dir: e.folder.cwd,
		Env:    append(slices.Clip(e.command.Env), "TMPDIR="+cmp.Or(e.command.TempDir, tmp)),
		Stdout: terminal, Stderr: terminal,
	}, terminal, nil
}

// await returns when the program has ended or been stopped, or when parked is closed.
func (e *execution) await(ctx context.Context, parked <-chan struct{}) (overflowed bool, err error) {
	e.mu.Lock()
	e.mayHaveLostWrites()
	e.mu.Unlock()
	tick := time.NewTicker(watchInterval)
	defer tick.Stop()
	for {
		select {
		case <-e.process.done:
			return false, nil
		case <-parked:
			return false, nil
		case <-ctx.Done():
			if !errors.Is(context.Cause(ctx), ErrSuperseded) {
				e.interrupt()
			}
			e.process.kill()
			return false, ctx.Err()
		case <-tick.C:
			if err := panics.Catch(func() { overflowed = e.inspect() }); err != nil || overflowed {
				e.process.kill()
				return overflowed, err
			}
		}
	}
}

// inspect passes a running program's output on, and reports whether it has written too much.
func (e *execution) inspect() (overflowed bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.passOutput()
	e.mayHaveLostWrites()
	return e.overflowing()
}

// mayHaveLostWrites looks at the disk, and reports whether it was full at this look or an earlier
// one. TeX does not notice every failed write, and there may be room again by its end. mu is held.
func (e *execution) mayHaveLostWrites() bool {
	e.sawFull = e.sawFull || e.scratch.isFull()
	return e.sawFull
}

// failedWrite matches the last words of a pdfTeX or LuaTeX that has noticed one.
var failedWrite = lazy.Regexp(`(?m)^(?:!pdfTeX|!|.*:\d+:) error: .*\b(?:fwrite|putc|fflush)\(\) failed`)

// interrupt makes TeX say where it is and stop, since nobody answers its prompt.
func (e *execution) interrupt() {
	e.mu.Lock()
	e.interrupted = true
	e.mu.Unlock()
	e.process.signal(syscall.SIGINT)
	select {
	case <-e.process.done:
	case <-time.After(flushTime):
	}
}

func (e *execution) overflowing() bool {
	var total int64
	add := func(path string) {
		if info, err := os.Lstat(path); err == nil {
			total += info.Size()
		}
	}
	names, limit := e.own(), e.command.Policy.FileBytes
	for _, name := range names {
		add(e.folder.path(name))
	}
	for path := range e.outside {
		add(path)
	}
	return len(names)+len(e.outside) > maxWrittenFiles || limit > 0 && total >= limit
}

func (e *execution) passOutput() {
	if e.plan.Output == nil {
		return
	}
	if text, err := e.folder.read(terminalName, e.printed, keptBytes); err == nil && len(text.Data) > 0 {
		e.printed += int64(len(text.Data))
		e.plan.Output(text.Data)
	}
}

// collect gathers what an ended program wrote. stopped says that it was cut short. mu is held.
func (e *execution) collect(history *trace.Segment, overflowed, stopped bool) (*Result, error) {
	result := &Result{Exit: e.process.exit, Start: Cold, Folder: e.folder.cwd, Files: map[string]trace.File{}}
	if signal := e.process.exit - 128; signal > 0 && signal < 32 {
		result.Signal = syscall.Signal(signal).String()
	}
	result.Overflowed = overflowed || e.process.exit == 128+int(syscall.SIGXFSZ) || e.overflowing()
	e.limitCaches(result.Overflowed)
	for _, name := range e.own() {
		limit := int64(math.MaxInt64)
		if name == terminalName || stopped || result.Overflowed {
			limit = keptBytes
		}
		file, err := e.folder.read(name, 0, limit)
		switch {
		case name == terminalName:
			result.Terminal = file.Data
		case err == nil:
			result.Files[name] = file
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrInvalid) && !errors.Is(err, syscall.ELOOP) && !errors.Is(err, syscall.ENOTDIR):
			return nil, err
		}
	}
	result.Trace, result.Elapsed = history.Trace(e.command.Key(), e.view), time.Since(e.began)
	if e.mayHaveLostWrites() || result.Exit == 1 && !result.Overflowed && failedWrite().Match(result.Terminal) {
		return nil, syscall.ENOSPC
	}
	return result, nil
}

func (e *execution) mayWrite(name string) bool {
	return name != terminalName && (!strings.HasPrefix(name, "../") || e.command.Policy.Off || project.Within(e.view.Project().Root, e.view.Abs(name)))
}
