package compile

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"galley/compile/advice"
	"galley/compile/engine"
	"galley/compile/texlog"
	"galley/internal/diag"
)

const (
	buildTimeout = 5 * time.Minute
	// maxPasses is two more than a document with a bibliography, an index and a
	// table of contents needs from nothing.
	maxPasses = 7
)

// build is one attempt at bringing a document's state up to date. A program runs
// when it would not merely repeat its last trace, until none would.
type build struct {
	*session
	request  Request
	audience *audience
	job      texJob
	// laid holds the request's own files, by name.
	laid  map[string]engine.File
	state *state
	// focus is where the sources changed since the last build.
	focus  map[string]int
	passes []Pass
	// notes are diagnostics about the build as a whole.
	notes []diag.Diagnostic
}

func (c *Compiler) newBuild(ctx context.Context, req Request, audience *audience) (*build, error) {
	s, err := c.newSession(ctx, req.Project, req.Document, req.Date, req.Class, req.Timeout)
	if err != nil {
		return nil, err
	}
	b := &build{session: s, request: req, audience: audience, job: newTeXJob(req.Document.Root, req.Job), laid: map[string]engine.File{}}
	for path, data := range req.Overlay {
		name, _ := filepath.Rel(b.dir(), path)
		b.laid[name] = engine.File{Data: data}
	}
	if b.job.prelude = oneLine(mapsPrelude); !req.Date.IsZero() {
		b.job.prelude += oneLine(seedPrelude)
	}
	b.job.prelude += req.Prelude
	if b.job.flags = []string{"-shell-restricted"}; req.Project.ShellEscape {
		b.job.flags = []string{"-shell-escape"}
	}
	if !req.OneShot {
		b.job.flags = append(b.job.flags, "-synctex=-1")
	}
	return b, nil
}

// run brings from up to date, as b.state.
func (b *build) run(ctx context.Context, from *state) (*Result, error) {
	root := filepath.Base(b.document.Root)
	sources := b.snapshot.View(b.dir(), b.laid, nil)
	text, ok := sources.Read(root)
	if !ok {
		_, err := b.project.ReadFile(b.document.Root)
		return nil, cmp.Or[error](err, diag.Errorf(diag.CodeInvalidInput, "%s is not a LaTeX source", b.project.Rel(b.document.Root)))
	}
	if b.job.file != root {
		b.laid[b.job.file] = engine.File{Data: text}
	}
	b.state = from.clone()
	b.state.dropOldConversions(sources)
	if last := from.Steps[texStep]; last != nil {
		b.focus = last.Trace.Edits(b.texView())
		delete(b.focus, b.job.name+".aux")
	}
	maps.DeleteFunc(b.state.Steps, func(_ string, s *step) bool { return !s.Trace.Complete() })

	if err := b.settle(ctx, len(from.Files) > 0); err != nil {
		return nil, err
	}
	if texlog.Fatal(b.state.Steps[texStep].Log) {
		return b.result(nil), nil
	}
	pdf, err := b.makePDF(ctx)
	if err != nil {
		return nil, err
	}
	return b.result(pdf), nil
}

// settle runs TeX and its tools until nothing changes. inherited says that the
// generated files come from an earlier build.
func (b *build) settle(ctx context.Context, inherited bool) error {
	for passes := 0; ; {
		command, err := b.passCommand(ctx)
		if err != nil {
			return err
		}
		reason, ran := b.reasonToRun(texStep, command), false
		if reason == "" && texlog.Fatal(b.state.Steps[texStep].Log) {
			// It may have died of a generated file before it reached the mended source.
			reason = "the last run gave up"
		}
		if reason != "" && passes == maxPasses {
			b.notes = append(b.notes, diag.Diagnostic{
				Severity: diag.SeverityWarning, Code: advice.RerunNeeded, File: b.project.Rel(b.document.Root),
				Message: fmt.Sprintf("the document has not settled at the limit of %d passes: %s again", maxPasses, reason),
				Hint:    "A reference may move the very page break that it refers to; reword the text near it.",
			})
			return nil
		}
		if reason != "" {
			passes++
			suspect, err := b.pass(ctx, command, reason, inherited)
			if err != nil {
				return err
			}
			if suspect && inherited {
				return b.retryClean(ctx)
			}
			ran = true
		}
		if texlog.Fatal(b.state.Steps[texStep].Log) {
			return nil
		}
		if toolRan, err := b.runTools(ctx); err != nil {
			return err
		} else if !ran && !toolRan {
			if !b.request.OneShot && passes > 0 {
				b.parkSpare(command)
			}
			return nil
		}
	}
}

// retryClean builds from nothing, after TeX gave up in a way that old generated
// files could have caused. If it gives up again they were not the cause, and are
// kept for when the document is mended.
func (b *build) retryClean(ctx context.Context) error {
	old, scratch := b.state, b.request.Scratch
	b.state = newState()
	b.request.Scratch = true // the document's checkpoints stay too
	defer func() { b.request.Scratch = scratch }()
	if err := b.settle(ctx, false); err != nil {
		b.state = old
		return err
	}
	if failed := b.state.Steps[texStep]; texlog.Fatal(failed.Log) {
		b.state = old
		b.state.Steps[texStep] = failed
	}
	return nil
}

func (b *build) filesFor(key string) map[string]engine.File {
	files := b.state.filesFor(key)
	maps.Copy(files, b.laid)
	return files
}

func (b *build) texView() *engine.View {
	return b.snapshot.View(b.dir(), b.filesFor(texStep), b.job.staleFiles())
}

func (b *build) passCommand(ctx context.Context) (*engine.Command, error) {
	command, err := b.texCommand(ctx, b.texView(), b.job)
	if err != nil {
		return nil, err
	}
	command.Impure = b.project.ShellEscape
	_, rerun := b.state.Files[b.job.name+".aux"]
	command.Plan = engine.Plan{Preamble: true, Pause: func(name string) engine.Urge {
		switch {
		case name == b.job.name+".aux":
			return engine.Always
		case b.request.OneShot || name == b.job.file || !strings.HasPrefix(name, b.job.name+".") || strings.HasSuffix(name, ".tex"):
			return engine.Never
		}
		return engine.Worthwhile // the .bbl or the .ind may change alone
	}}
	if !b.request.Scratch && !b.request.OneShot {
		// A pass with no .aux to read is never the last.
		command.Plan.Owner, command.Plan.Body, command.Plan.Focus = b.document.Root+"\x00"+b.job.name+"\x00"+b.job.prelude, rerun, b.focus
	}
	return command, nil
}

// reasonToRun says why a step is out of date, or "" if it is not.
func (b *build) reasonToRun(key string, command *engine.Command) string {
	last := b.state.Steps[key]
	if last == nil {
		return "first run"
	}
	change := last.Trace.Changed(command)
	if change == nil {
		return ""
	}
	name := b.project.Rel(command.View.Abs(change.Name))
	switch {
	case change.Name == "" && !last.Trace.Complete():
		return "generated files changed"
	case change.Name == "":
		return "the date or the settings changed"
	case strings.HasPrefix(change.Name, convertedName+"."):
		return "the pages changed"
	case change.Appeared:
		return name + " is new"
	case change.Removed:
		return name + " is gone"
	}
	return name + " changed"
}

// runStep runs one program, and tells the audience.
func (b *build) runStep(ctx context.Context, command *engine.Command, reason string) (*engine.Result, error) {
	b.audience.tell(Progress{Tool: command.Args[0], Reason: reason})
	run, err := b.session.run(ctx, command)
	if run != nil {
		pass := Pass{Tool: command.Args[0], Reason: reason, Start: run.Start, Ms: run.Elapsed.Milliseconds()}
		if run.From.Name != "" {
			pass.From = fmt.Sprintf("%s:%d", b.project.Rel(b.report(nil).abs(run.From.Name)), run.From.Line)
		}
		b.passes = append(b.passes, pass)
	}
	return run, err
}

// pass runs TeX. suspect says that it gave up, and that the generated files it
// read may be why.
func (b *build) pass(ctx context.Context, command *engine.Command, reason string, early bool) (suspect bool, err error) {
	watched := *command
	sawPreambleEnd := false
	watched.Plan.Pause = func(name string) engine.Urge {
		urge := command.Plan.Pause(name)
		sawPreambleEnd = sawPreambleEnd || urge == engine.Always
		return urge
	}
	scout := b.newScout(&watched, reason, early)
	run, err := b.runStep(ctx, &watched, reason)
	if run == nil {
		return false, err
	}
	step := newTeXStep(command.Args[0], b.job, run)
	if err != nil {
		return false, b.report(step).stopped(err)
	}
	b.state.Steps[texStep] = step
	if texlog.Fatal(step.Log) {
		// Its files are cut short, so the older ones stay. Those of a sound build
		// are trusted if all that changed lies in the body.
		inBody := run.From.Name != "" && !sawPreambleEnd
		_, read := run.Trace.Found()[b.job.name+".aux"]
		damaged := slices.ContainsFunc(b.report(step).diagnostics(), func(d diag.Diagnostic) bool { return d.Code == advice.DamagedAux })
		return damaged || (read || !run.Trace.Complete()) && (!inBody || !b.state.Sound), nil
	}
	b.state.adoptPass(b.job, run, command.View)
	b.state.Output = map[string]engine.File{}
	for name, file := range run.Files {
		if b.job.isOutput(name) && name != b.job.name+".log" {
			b.state.Output[name] = file
		}
	}
	if next, err := b.passCommand(ctx); err == nil && b.reasonToRun(texStep, next) != "" {
		scout.offerWhole(ctx, run)
	}
	if syncTeX, ok := b.state.Output[b.job.name+".synctex"]; ok {
		syncTeX.Data = b.nameSources(syncTeX.Data, run.Folder)
		b.state.Output[b.job.name+".synctex"] = syncTeX
	}
	return false, nil
}

// runTools brings the bibliographies, indexes and glossaries up to date.
func (b *build) runTools(ctx context.Context) (ran bool, err error) {
	tools := b.state.neededTools(b.job)
	for key := range b.state.Steps {
		if key != texStep && !strings.HasPrefix(key, convertedName+".") && !slices.ContainsFunc(tools, func(t tool) bool { return t.output == key }) {
			delete(b.state.Steps, key)
			b.state.dropFiles(key, nil)
			ran = true
		}
	}
	for _, t := range tools {
		_, shipped := b.snapshot.View(b.dir(), b.laid, nil).Digest(t.output)
		command, err := b.toolCommand(t)
		if shipped && diag.Is(err, diag.CodeMissingTool) {
			continue
		} else if err != nil {
			return false, err
		}
		last := b.state.Steps[t.output]
		reason := b.reasonToRun(t.output, command)
		if reason == "" && lacksData(last.Log) && last.Excused != shipped {
			reason = t.output + " came or went"
		} else if reason == "" {
			continue
		}
		run, err := b.runStep(ctx, command, reason)
		if err != nil {
			return false, err
		}
		log, ok := run.Files[t.log]
		if !ok {
			log.Data = run.Terminal
		}
		step := newStep(t.program, run, log.Data)
		// Submissions carry the .bbl and leave the databases out.
		if step.Excused = shipped && lacksData(step.Log); step.Excused {
			clear(run.Files)
		}
		b.state.Steps[t.output], b.state.Sound, ran = step, false, true
		b.state.dropFiles(t.output, func(name string) bool { _, written := run.Files[name]; return written })
		for name, file := range run.Files {
			b.state.put(name, generated{File: file, By: t.output})
		}
	}
	return ran, nil
}

// makePDF converts TeX's output, unless that is a PDF already.
func (b *build) makePDF(ctx context.Context) ([]byte, error) {
	converters, data := conversions(b.job, b.state.Output, b.request.OneShot)
	files := b.filesFor("")
	maps.DeleteFunc(files, func(name string, _ engine.File) bool { return strings.HasPrefix(name, convertedName+".") })
	used := map[string]bool{}
	defer maps.DeleteFunc(b.state.Steps, func(key string, _ *step) bool { return strings.HasPrefix(key, convertedName+".") && !used[key] })
	for _, c := range converters {
		command, err := b.convertCommand(c, data, files)
		if err != nil {
			return nil, err
		}
		if reason := b.reasonToRun(c.to, command); reason != "" {
			run, err := b.runStep(ctx, command, reason)
			if err != nil {
				return nil, err
			}
			b.state.Steps[c.to] = newStep(c.program, run, run.Terminal)
			b.state.Files[c.to] = generated{File: run.Files[c.to], By: c.to}
		}
		used[c.to] = true
		if data = b.state.Files[c.to].Data; b.state.Steps[c.to].Exit != 0 || len(data) == 0 {
			return nil, nil
		}
	}
	return data, nil
}

func (b *build) report(tex *step) report {
	return report{session: b.session, job: b.job, view: b.snapshot.View(b.dir(), b.filesFor(""), b.job.staleFiles()), tex: tex,
		generated: func(name string) bool { _, ok := b.state.Files[name]; return ok }}
}

func (b *build) result(pdf []byte) *Result {
	report := b.report(b.state.Steps[texStep])
	for _, key := range slices.Sorted(maps.Keys(b.state.Steps)) {
		if key != texStep {
			report.tools = append(report.tools, b.state.Steps[key])
		}
	}
	r := &Result{Log: report.tex.Log, Aux: b.state.aux(), Passes: b.passes}
	r.Inputs, r.Sought = report.inputs()
	fatal := texlog.Fatal(r.Log)
	if fatal {
		report.tools = nil // their logs are of an earlier build
	}
	// The digests have shown whether another pass is needed, whatever a package says.
	found := slices.DeleteFunc(report.diagnostics(), func(d diag.Diagnostic) bool { return d.Code == advice.RerunNeeded })
	r.Diagnostics = slices.Concat(b.document.Warnings, found, b.notes)
	if bytes.HasPrefix(pdf, []byte("%PDF")) && pageCount(r.Log) > 0 {
		r.PDF, r.Pages, r.SyncTeX = pdf, pageCount(r.Log), b.state.Output[b.job.name+".synctex"].Data
	} else if diag.Count(r.Diagnostics, diag.SeverityError) == 0 {
		r.Diagnostics = append(r.Diagnostics, report.failure(codeNoPages, "the document has no pages", `Put some text between \begin{document} and \end{document}.`))
	}
	r.Success = diag.Count(r.Diagnostics, diag.SeverityError) == 0
	if !fatal {
		b.state.Sound = r.Success
	}
	return r
}

// nameSources rewrites a SyncTeX file to name the project's files, in place of
// their stand-ins in the scratch folder cwd.
func (b *build) nameSources(data []byte, cwd string) []byte {
	const label = "\nInput:"
	report := b.report(nil)
	out := make([]byte, 0, len(data)+len(data)/64+4096)
	for {
		at := bytes.Index(data, []byte(label))
		if at < 0 {
			return append(out, data...)
		}
		line, _, _ := bytes.Cut(data[at+1:], []byte("\n"))
		tag, path, _ := strings.Cut(string(line[len(label)-1:]), ":")
		if name, ok := strings.CutPrefix(path, cwd+"/"); ok {
			path = report.abs(filepath.Clean(name))
		}
		out = append(append(out, data[:at]...), label+tag+":"+path...)
		data = data[at+1+len(line):]
	}
}
