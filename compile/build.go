package compile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"galley/compile/picture"
	"galley/compile/runner"
	"galley/compile/texlog"
	"galley/compile/trace"
	"galley/internal/diag"
	"galley/internal/output"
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
	request Request
	waiters *waiters
	job     texJob
	// overlay holds the request's own files, by name.
	overlay map[string]trace.File
	state   *state
	// beforePass, if set, is called before TeX runs.
	beforePass func()
	// focus is where the sources changed since the last build.
	focus  map[string]int
	passes []Pass
	// notes are diagnostics about the build as a whole.
	notes []diag.Diagnostic
	// notMade tells of the files that the last pass wanted and no tool made.
	notMade []diag.Diagnostic
	// written holds the files that TeX has written in this build.
	written  map[string]bool
	pictures pictureSources
	// predicted says that no whole pass has run yet, and that the state has files made ahead of it.
	predicted bool
	// studied says that studyAhead has begun.
	studied   bool
	skeletons func() map[string]trace.Digest
	// externals are the builds of the documents that this one refers to, and
	// isExternal is set in each of those.
	externals  []*build
	isExternal bool
}

func (c *Compiler) newBuild(ctx context.Context, req Request, waiters *waiters) (*build, error) {
	s, err := c.newSession(ctx, req.Project, req.Document, req.Date, req.Class, req.Timeout)
	if err != nil {
		return nil, err
	}
	b := &build{session: s, request: req, waiters: waiters, job: newTeXJob(req.Document, req.Job), overlay: map[string]trace.File{}}
	b.written, b.pictures = map[string]bool{}, pictureSources{}
	b.skeletons = sync.OnceValue(b.findSkeletons)
	for path, data := range req.Overlay {
		b.overlay[b.name(path)] = trace.File{Data: data}
	}
	if b.job.prelude = oneLine(mapsPrelude); !req.Date.IsZero() {
		b.job.prelude += oneLine(seedPrelude)
	}
	b.job.prelude += req.Prelude
	if b.job.flags = []string{"-shell-restricted"}; req.Project.ShellEscape {
		b.job.flags = []string{"-shell-escape"}
	} else if req.NoShellEscape {
		b.job.flags = []string{"-no-shell-escape"}
	}
	if !req.OneShot {
		b.job.flags = append(b.job.flags, "-synctex=-1")
	}
	return b, nil
}

// sources is the project with the request's own files, and nothing generated.
func (b *build) sources() *trace.View { return b.view(b.dir(), b.overlay, nil) }

// update brings from up to date, as b.state.
func (b *build) update(ctx context.Context, from *state) error {
	root := b.name(b.document.Root)
	text, ok := b.sources().Read(root)
	if !ok {
		_, err := b.project.ReadFile(b.document.Root)
		return cmp.Or[error](err, diag.Errorf(diag.CodeInvalidInput, "%s is not a LaTeX source", b.project.Rel(b.document.Root)))
	}
	if b.job.file != root {
		b.overlay[b.job.file] = trace.File{Data: text}
	}
	if b.job.folder != "" { // which makes the folder, since TeX will not
		b.overlay[b.job.written(".galley")] = trace.File{}
	}
	b.state = from.clone()
	if last := from.Steps[texStep]; last != nil {
		b.focus = last.Trace.Edits(b.texView())
		maps.DeleteFunc(b.focus, func(name string, _ int) bool { _, isGenerated := from.Files[name]; return isGenerated })
	}
	b.dropOutdated()
	maps.DeleteFunc(b.state.Steps, func(_ string, s *step) bool { return s.Trace.Torn })
	if err := b.retryStandIns(ctx); err != nil {
		return err
	}
	if len(from.Files) == 0 && len(from.Steps) == 0 {
		b.predict(ctx)
	}
	err := b.converge(ctx, len(from.Files) > 0)
	b.forgetPrediction()
	unfilled := b.fillPictures(ctx)
	if err == nil && errors.Is(unfilled, picture.ErrUnsure) {
		return b.converge(ctx, false) // the generated files have just served a whole pass
	}
	return cmp.Or(err, unfilled)
}

// run builds the document, starting from an earlier state.
func (b *build) run(ctx context.Context, from *state) (*Result, error) {
	if err := b.update(ctx, from); err != nil {
		return nil, err
	}
	if b.takesOtherRoute() {
		last := b.state.Steps[texStep]
		return &Result{Log: last.Log, Passes: b.passes}, nil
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

// converge runs TeX and its tools until nothing changes. inherited says that the
// generated files come from an earlier build.
func (b *build) converge(ctx context.Context, inherited bool) error {
	for passes, rounds := 0, 0; ; rounds++ {
		command, err := b.passCommand(ctx)
		if err != nil {
			return err
		}
		reason, ran := b.reasonToRun(texStep, command), false
		if reason == "" && b.takesOtherRoute() {
			return nil
		}
		if reason == "" && texlog.Fatal(b.state.Steps[texStep].Log) {
			// It may have died of a generated file before it reached the mended source.
			reason = "the last run gave up"
		}
		if reason != "" && passes == maxPasses {
			b.notes = append(b.notes, diag.Diagnostic{
				Severity: diag.SeverityWarning, Code: diag.RerunNeeded, File: b.project.Rel(b.document.Root),
				Message: fmt.Sprintf("the document has not settled at the limit of %d passes: %s again", maxPasses, reason),
				Hint:    "A reference may move the very page break that it refers to; reword the text near it.",
			})
			return nil
		}
		before, guessed := b.state.clone(), b.predicted
		if reason != "" {
			passes++
			suspect, err := b.pass(ctx, command, reason, inherited)
			if err == nil && b.doubtPrediction() {
				continue
			}
			if err != nil || b.takesOtherRoute() {
				return err
			}
			if suspect && inherited {
				return b.retryClean(ctx)
			}
			ran = true
		}
		if texlog.Fatal(b.state.Steps[texStep].Log) {
			if made, err := b.makeMissingInputs(ctx); err != nil {
				return err
			} else if made {
				passes = max(passes-1, 0) // each source of pictures may cost one
			}
			// A file of the writer's may just have been revealed.
			if command.View = b.texView(); b.reasonToRun(texStep, command) == "" {
				return nil
			}
			continue
		}
		for _, step := range []func(context.Context) (bool, error){b.runTools, b.buildExternals, b.offerPages} {
			changed, err := step(ctx)
			if err != nil {
				return err
			}
			ran = ran || changed
		}
		if reason != "" {
			if err := b.setNewLists(ctx, before, guessed); err != nil {
				return err
			}
		}
		if !ran || rounds > 3*maxPasses { // other documents may unsettle each other without end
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
	if err := b.converge(ctx, false); err != nil {
		b.state = old
		return err
	}
	if failed := b.state.Steps[texStep]; texlog.Fatal(failed.Log) {
		b.state = old
		b.state.Steps[texStep] = failed
	}
	return nil
}

func (b *build) filesFor(key string) map[string]trace.File {
	files := b.state.filesFor(key)
	maps.Copy(files, b.overlay)
	return files
}

func (b *build) texView() *trace.View {
	return b.view(b.dir(), b.filesFor(texStep), b.job.leftovers(b.state.Revealed))
}

// reasonToRun says why a step is out of date, or "" if it is not.
func (b *build) reasonToRun(key string, command *runner.Command) string {
	last := b.state.Steps[key]
	if last == nil {
		return "first run"
	}
	change := last.Trace.Changed(command.Key(), command.View)
	if change == nil {
		return ""
	}
	name := b.project.Rel(command.View.Abs(change.Name))
	switch {
	case change.Name == ".":
		return "the project's files changed"
	case change.Name == "":
		return "the date or the settings changed"
	case change.Name == plainPictures && change.Appeared:
		return "a picture must be read anew"
	case change.Name == plainPictures:
		return "the sources changed"
	case strings.HasPrefix(change.Name, convertedName+"."):
		return "the pages changed"
	case change.Appeared:
		return name + " is new"
	case change.Removed:
		return name + " is gone"
	}
	return name + " changed"
}

// runStep runs one program, and tells the waiters.
func (b *build) runStep(ctx context.Context, command *runner.Command, reason string) (*runner.Result, error) {
	b.waiters.notify(Progress{Tool: command.Args[0], Reason: reason})
	run, err := b.session.run(ctx, command)
	b.notePass(command, reason, run)
	return run, err
}

func (b *build) notePass(command *runner.Command, reason string, run *runner.Result) {
	if run != nil {
		pass := Pass{Tool: command.Args[0], Reason: reason, Start: run.Start, Ms: run.Elapsed.Milliseconds()}
		if run.From.Name != "" {
			pass.From = fmt.Sprintf("%s:%d", b.project.Rel(b.report(nil).abs(run.From.Name)), run.From.Line)
		}
		b.passes = append(b.passes, pass)
	}
}

func (b *build) report(tex *step) report {
	return report{session: b.session, job: b.job, view: b.view(b.dir(), b.filesFor(""), b.job.leftovers(b.state.Revealed)), tex: tex, revealed: b.state.Revealed,
		generated: func(name string) bool {
			_, ok := b.state.Files[name]
			_, inFolder := b.state.Files[b.job.written(name)]
			return ok || inFolder
		}}
}

func (b *build) result(pdf []byte) *Result {
	report := b.report(b.state.Steps[texStep])
	for _, key := range slices.Sorted(maps.Keys(b.state.Steps)) {
		if key != texStep {
			report.tools = append(report.tools, b.reported(key))
		}
	}
	r := &Result{Engine: b.document.Engine, Log: report.tex.Log, Aux: b.state.aux(b.job), Passes: b.passes}
	r.Inputs, r.Sought = report.inputs()
	fatal := texlog.Fatal(r.Log)
	if fatal {
		// Their logs are of an earlier build, but for those that TeX still waits for.
		report.tools = slices.DeleteFunc(report.tools, func(s *step) bool { return !s.drawsPictures() })
	}
	// The digests have shown whether another pass is needed, whatever a package says.
	found := slices.DeleteFunc(report.diagnostics(), func(d diag.Diagnostic) bool { return d.Code == diag.RerunNeeded })
	r.Diagnostics = slices.Concat(b.document.Warnings, b.notMade, found, b.notes)
	if !fatal {
		r.Diagnostics = append(r.Diagnostics, b.silentMistakes(r)...)
		b.addExternals(r)
		r.Diagnostics = append(r.Diagnostics, b.refusedConverters()...)
	}
	r.Diagnostics = diag.Mute(r.Diagnostics, b.document.Mute)
	if bytes.HasPrefix(pdf, []byte("%PDF")) && pageCount(r.Log) > 0 {
		r.PDF, r.Pages, r.SyncTeX = pdf, pageCount(r.Log), b.state.Output[b.job.name+".synctex"].Data
	} else if diag.Count(r.Diagnostics, diag.SeverityError) == 0 {
		r.Diagnostics = append(r.Diagnostics, report.failure(codeNoPages, "the document has no pages", `Put some text between \begin{document} and \end{document}.`))
	}
	output.Remember(b.compiler.cacheDir, b.project, b.document.Root, r.Inputs)
	r.Success = diag.Count(r.Diagnostics, diag.SeverityError) == 0
	if !fatal {
		b.state.ErrorFree = r.Success
	}
	return r
}
