package compile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"galley/compile/picture"
	"galley/compile/queue"
	"galley/compile/runner"
	"galley/compile/texlog"
	"galley/compile/trace"
	"galley/internal/diag"
)

const (
	fragmentTimeout = 45 * time.Second
	// fragmentOutputLimit leaves room for a plate of large photographs.
	fragmentOutputLimit = 256 << 20
)

// typeset is a fragment's result, with what it saw of the disk.
type typeset struct {
	result   *FragmentResult
	snapshot *trace.Snapshot
}

// Typeset runs a Fragment, by the route that Build would take. Identical requests are joined.
func (c *Compiler) Typeset(ctx context.Context, f Fragment) (*FragmentResult, error) {
	for route := 1; ; route++ {
		result, err := c.typesetAsAsked(ctx, f)
		if err != nil || route == maxRoutes || diag.Count(result.Diagnostics, diag.SeverityError) == 0 {
			return result, err
		}
		next, other := reroute(f.Project, f.Document, result.Log)
		if !other {
			return result, nil
		}
		f.Document = next
	}
}

func (c *Compiler) typesetAsAsked(ctx context.Context, f Fragment) (*FragmentResult, error) {
	h := sha256.New()
	fmt.Fprintf(h, "%#v %#v %v %q %v %v", *f.Project, f.Document, f.Class, f.Varying, f.Date, f.Timeout)
	for _, name := range slices.Sorted(maps.Keys(f.Files)) {
		fmt.Fprintf(h, "%q %d ", name, len(f.Files[name]))
		h.Write(f.Files[name])
	}
	for {
		t, shared, err := c.fragments.Do(ctx, string(h.Sum(nil)), func(ctx context.Context) (*typeset, error) {
			ctx, done := c.untilClosed(ctx)
			defer done()
			return c.typeset(ctx, f)
		})
		// Another caller's run may have read older files, also if it failed.
		if shared && t != nil && !t.snapshot.Fresh() {
			continue
		}
		if err != nil {
			return nil, err
		}
		return t.result, nil
	}
}

func (c *Compiler) typeset(ctx context.Context, f Fragment) (*typeset, error) {
	s, err := c.newSession(ctx, f.Project, besideRoot(f.Document), f.Date, f.Class, cmp.Or(f.Timeout, fragmentTimeout))
	if err != nil {
		return nil, err
	}
	s.outputLimit = fragmentOutputLimit
	job := newTeXJob(s.document, "")
	if job.flags = []string{"-no-shell-escape"}; f.Project.ShellEscape {
		job.flags = []string{"-shell-escape"}
	}
	job.prelude = oneLine(mapsPrelude) + oneLine(seedPrelude)
	files := c.lastExternals(f.Document)
	for name, data := range f.Files {
		// Newer than any source, so that a picture converted earlier counts as current.
		files[name] = trace.File{Data: data, Modified: time.Unix(1<<32, 0)}
	}
	view := s.view(s.dir(), files, job.leftovers(nil))
	if root, ok := view.Read(filepath.Base(f.Document.Root)); ok && job.file != filepath.Base(f.Document.Root) {
		files[job.file] = trace.File{Data: root}
		view = s.view(s.dir(), files, job.leftovers(nil))
	}
	command, err := s.texCommand(ctx, view, job)
	if err != nil {
		return nil, err
	}
	command.Impure = f.Project.ShellEscape
	command.Plan.Pause = func(name string) runner.Priority {
		switch _, overlay := f.Files[name]; {
		case name == f.Varying:
			return runner.Last
		case overlay && name != job.file:
			return runner.Worthwhile
		}
		return runner.Never
	}
	if f.Class != queue.Batch && c.runner.Start() == runner.Clone {
		c.drafts.plan(&command.Plan, f)
	}
	run, err := s.run(ctx, command)
	var revealed []string
	if err == nil {
		// A file that only the varying part wants is the writer's, whatever its name.
		revealed = slices.DeleteFunc(job.soughtLeftovers(run), func(name string) bool { return run.Trace.Order(name) < run.Trace.Order(f.Varying) })
		if len(revealed) > 0 {
			view = s.view(s.dir(), files, job.leftovers(revealed))
			if command.View = view; run.Trace.Changed(command.Key(), command.View) != nil {
				run, err = s.run(ctx, command)
			}
		}
	}
	if err == nil {
		err = fillRun(ctx, run, job, view, s.fillInTime)
	}
	if errors.Is(err, picture.ErrUnsure) || decodedStandIn(run) && ctx.Err() == nil {
		files[plainPictures] = trace.File{}
		view = s.view(s.dir(), files, job.leftovers(revealed))
		command.View = view
		run, err = s.run(ctx, command)
	}
	if run == nil {
		return nil, err
	}
	report := report{session: s, job: job, view: view, tex: newTeXStep(string(f.Document.Engine), job, run)}
	report.generated = func(name string) bool { _, ok := run.Files[name]; return ok }
	if err != nil {
		return &typeset{snapshot: s.snapshot}, report.stopped(err)
	}
	s.parkSpare(command)

	result := &FragmentResult{
		Log: report.tex.Log, Aux: map[string][]byte{}, Reached: run.Trace.Has(f.Varying),
		Engine: f.Document.Engine, Start: run.Start, From: run.From, EngineTime: run.Elapsed,
	}
	for name, file := range run.Files {
		if !job.isOutput(name) {
			result.Aux[name] = file.Data
		}
	}
	if !texlog.Fatal(result.Log) {
		var steps []*step
		if result.PDF, steps, err = s.convert(ctx, job, run.Files, files, true, s.run); err != nil {
			return nil, err
		} else if result.PDF == nil && len(steps) > 0 {
			report.tools = steps[len(steps)-1:]
		}
	}
	result.Diagnostics = report.diagnostics()
	if s.overdue != nil {
		return &typeset{snapshot: s.snapshot}, s.overdueError(result.Diagnostics)
	}
	result.Inputs, _ = report.inputs()
	traced, snapshot := !run.Trace.Torn && !command.Impure, s.snapshot
	result.Fresh = func() bool { return traced && snapshot.Fresh() }
	return &typeset{result, s.snapshot}, nil
}
