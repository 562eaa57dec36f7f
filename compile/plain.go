package compile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"galley/compile/picture"
	"galley/compile/queue"
	"galley/compile/texlog"
	"galley/compile/trace"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/project"
)

// Plain asks for a document as a stranger would typeset it: the engine alone, until its
// files settle, with no shell escape. No BibTeX or other tool runs, and nothing is kept.
type Plain struct {
	Project  *project.Project
	Document document.Document
	// CopyOf is the project that this one was made from, whose font caches serve.
	CopyOf *project.Project
	// Date is as in Request.
	Date    time.Time
	Timeout time.Duration
}

// BuildPlain runs a Plain. The result's Aux holds what TeX wrote.
func (c *Compiler) BuildPlain(ctx context.Context, req Plain) (*Result, error) {
	ctx, done := c.untilClosed(ctx)
	defer done()
	s, err := c.newSession(ctx, req.Project, req.Document, req.Date, queue.Build, cmp.Or(req.Timeout, buildTimeout))
	if err == nil {
		err = s.useFontCache(c.fontCaches().Path(shortHash(req.CopyOf.Root)))
	}
	if err != nil {
		return nil, err
	}
	job := newTeXJob(req.Document, "")
	if job.flags = []string{"-no-shell-escape"}; !req.Date.IsZero() {
		job.prelude = oneLine(seedPrelude)
	}
	files, result := map[string]trace.File{}, &Result{Engine: req.Document.Engine, Aux: map[string][]byte{}}
	if root := filepath.Base(req.Document.Root); job.file != root && filepath.Dir(req.Document.Root) == s.dir() {
		text, _ := req.Project.ReadFile(req.Document.Root) // TeX reports an empty root
		files[job.file] = trace.File{Data: text}
	}
	r := report{session: s, job: job, generated: func(name string) bool { _, ok := result.Aux[name]; return ok }}
	var written map[string]trace.File
	for again := true; again && len(result.Passes) < maxPasses; {
		r.view = s.snapshot.View(s.dir(), maps.Clone(files), nil)
		command, err := s.texCommand(ctx, r.view, job)
		if err != nil {
			return nil, err
		}
		command.Plan.Pause, command.Plan.Spare = pauseAt(job.name+".aux"), false
		run, err := s.run(ctx, command)
		if err == nil {
			err = fillRun(ctx, run, job, r.view, s.fillInTime)
		}
		if errors.Is(err, picture.ErrUnsure) || decodedStandIn(run) && ctx.Err() == nil {
			files[plainPictures] = trace.File{}
			continue
		} else if err != nil {
			return nil, err
		}
		result.Passes = append(result.Passes, Pass{Tool: command.Args[0], Reason: "plain run", Start: run.Start, Ms: run.Elapsed.Milliseconds()})
		r.tex, written, again = newTeXStep(string(req.Document.Engine), job, run), run.Files, false
		for name, file := range written {
			if !job.isOutput(name) {
				old, had := result.Aux[name]
				again, files[name], result.Aux[name] = again || !had || !bytes.Equal(old, file.Data), file, file.Data
			}
		}
		again = again && !texlog.Fatal(r.tex.Log)
	}
	data, steps, err := s.convert(ctx, job, written, files, false, s.run)
	if err != nil {
		return nil, err
	}
	result.Log, r.tools = r.tex.Log, steps
	if result.Diagnostics = r.diagnostics(); bytes.HasPrefix(data, []byte("%PDF")) && !texlog.Fatal(result.Log) {
		result.PDF, result.Pages = data, pageCount(result.Log)
	}
	result.Success = result.PDF != nil && diag.Count(result.Diagnostics, diag.SeverityError) == 0
	result.Inputs, result.Sought = r.inputs()
	return result, nil
}

// Filter asks for one run of a program of the user's TeX installation, such as latexdiff.
type Filter struct {
	Project  *project.Project
	Document document.Document
	Program  string
	Args     []string
	// Files are laid over the project, by path from the document's working folder.
	Files   map[string][]byte
	Timeout time.Duration
}

// RunFilter runs a Filter, confined as TeX is, and gives its standard output.
func (c *Compiler) RunFilter(ctx context.Context, f Filter) ([]byte, error) {
	const outputName = "galley-filter.out"
	s, err := c.newSession(ctx, f.Project, f.Document, time.Time{}, queue.Build, cmp.Or(f.Timeout, buildTimeout))
	if err != nil {
		return nil, err
	}
	program := project.FindProgram(s.env.path, f.Program)
	if program == "" {
		return nil, diag.Errorf(diag.CodeMissingTool, "%s is not on the PATH; on Debian or Ubuntu, install %[1]s", f.Program)
	}
	files := map[string]trace.File{}
	for name, data := range f.Files {
		files[name] = trace.File{Data: data}
	}
	// The runner has one file for both of a program's streams.
	command, err := s.command(s.snapshot.View(s.dir(), files, nil), "sh", slices.Concat([]string{"-c", `exec "$0" "$@" >` + outputName, program}, f.Args)...)
	if err != nil {
		return nil, err
	}
	command.Policy.Read = append(command.Policy.Read, f.Project.Grant([]string{program})...)
	run, err := s.run(ctx, command)
	if err != nil {
		return nil, err
	}
	if run.Exit != 0 {
		return nil, diag.Errorf(codeToolFailed, "%s failed: %s", f.Program, lastWords(run.Terminal, run.Exit))
	}
	return run.Files[outputName].Data, nil
}
