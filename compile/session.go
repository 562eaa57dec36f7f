package compile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"galley/compile/queue"
	"galley/compile/runner"
	"galley/compile/trace"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/platform/sandbox"
	"galley/internal/project"
)

const (
	// memoryLimit is for each process. LuaTeX needs about 2 GiB to digest a large
	// CJK font.
	memoryLimit = 3 << 30
	// outputLimit is for all that one program writes. A thesis full of
	// photographs stays under 300 MiB.
	outputLimit = 1 << 30
)

// session runs the programs of one request, within one limit of time.
type session struct {
	compiler *Compiler
	project  *project.Project
	document document.Document
	class    queue.Class
	snapshot *trace.Snapshot
	env      environment
	// fontCache is the one folder, besides its own, that a program may write.
	fontCache   string
	outputLimit int64
	// clock bounds the time in the queue's slots and in diagnosis. limit is that
	// of the first caller, and bounds work that is left for the background.
	clock    *clock
	limit    time.Duration
	admitted atomic.Bool
	// overdue is the error of a diagnosis that the clock cut short.
	overdue error
	// printed, if set, follows what TeX prints.
	printed *transcript
}

func (c *Compiler) newSession(ctx context.Context, p *project.Project, doc document.Document, date time.Time, class queue.Class, limit time.Duration) (*session, error) {
	c.probed.Do(func() { // while kpsewhich answers
		c.inBackground(func() { c.runner.Start() })
		c.inBackground(func() { _ = sandbox.Check() })
	})
	env, err := c.environment(ctx, p, doc, date)
	if err == nil && !p.NoSandbox {
		err = sandbox.Check()
	}
	if err != nil {
		return nil, err
	}
	s := &session{compiler: c, project: p, document: doc, class: class, snapshot: trace.NewSnapshot(p, &c.digests), env: env, outputLimit: outputLimit, limit: limit, clock: newClock(limit)}
	cache := shortHash(p.Root)
	if err := s.useFontCache(c.fontCaches().Path(cache)); err != nil {
		return nil, diag.Errorf(diag.CodeInternal, "cannot use the cache folder: %v; set XDG_CACHE_HOME to a folder that you can write", err)
	}
	c.fontCaches().Touch(cache)
	c.pruned.Do(func() { c.inBackground(c.fontCaches().Prune) })
	return s, nil
}

func (s *session) dir() string { return s.document.WorkDir() }

// name gives TeX's name for an absolute path.
func (s *session) name(path string) string { return project.Relative(s.dir(), path) }

func (s *session) command(view *trace.View, program string, args ...string) (*runner.Command, error) {
	path, err := s.env.find(program)
	if err != nil {
		return nil, err
	}
	return &runner.Command{
		Program: path, Args: append([]string{program}, args...), Env: s.env.list(), View: view, Salt: s.env.day,
		Plan: runner.Plan{Spare: s.class != queue.Batch},
		Policy: sandbox.Policy{
			Read: slices.Concat(s.env.read, s.project.AllowRead, []string{s.sharedFonts()}), Write: []string{s.fontCache},
			MemoryBytes: memoryLimit, FileBytes: s.outputLimit, Off: s.project.NoSandbox,
		},
	}, nil
}

// run runs a command in a slot of the queue. If the program was stopped, the
// error comes with what it had written.
func (s *session) run(ctx context.Context, command *runner.Command) (result *runner.Result, err error) {
	enter := s.compiler.queue.Do
	if s.admitted.Load() {
		enter = s.compiler.queue.Continue
	}
	err = enter(ctx, s.class, func(ctx context.Context) error {
		s.admitted.Store(true)
		limited, pause := s.clock.start(ctx, command.Args[0])
		defer pause()
		result, err = s.runWatched(limited, s.printed.follow(command))
		return s.stopError(ctx, command.Args[0], result, err)
	})
	return result, err
}

// stopError turns the ways in which a program can be stopped into errors.
func (s *session) stopError(ctx context.Context, program string, result *runner.Result, err error) error {
	switch {
	case errors.Is(err, context.Canceled) && ctx.Err() == nil:
		return cmp.Or(s.clock.err(), err)
	case err != nil:
		return err
	case result.Overflowed:
		return diag.Errorf(CodeOutputLimit, "%s was stopped for writing too much (the limit is %d MiB); look for a loop that writes", program, s.outputLimit>>20)
	case result.Signal != "":
		return diag.Errorf(CodeCrashed, "%s ended on a signal (%v); it was killed, crashed, or needed more than the limit of %d GiB of memory",
			program, result.Signal, memoryLimit>>30)
	}
	return nil
}

// parkSpare has an engine ready for the next request, where checkpoints cannot
// be copied. It costs nothing elsewhere.
func (s *session) parkSpare(command *runner.Command) {
	c := s.compiler
	if c.runner.Start() != runner.Once {
		return
	}
	c.inBackground(func() {
		_, _, _ = c.sharedJobs.Do(c.life, "spare "+s.document.Root+" "+command.Args[0], func(ctx context.Context) (struct{}, error) {
			return struct{}{}, c.queue.Do(ctx, queue.Batch, func(ctx context.Context) error {
				ctx, cancel := context.WithTimeout(ctx, s.limit)
				defer cancel()
				return c.runner.Park(ctx, command)
			})
		})
	})
}
