package editor

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"galley/compile"
	"galley/compile/queue"
	"galley/deck"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/editing"
	"galley/language"
	"galley/server/op"
)

var locateOp = &op.Op[editing.Subject, editing.Located]{
	Name:    "editor/locate",
	Private: true,
	Run: withBuffers(func(_ context.Context, c *op.Call, in editing.Subject) (editing.Located, error) {
		if !isLaTeX(in.File) {
			root := deck.Around(c.Project, in.File)
			return editing.Located{Root: root, Foreign: root == ""}, nil
		}
		docs, err := document.FindAll(c.Project, in.File, nil)
		if diag.Is(err, document.CodeNoRoot) {
			return editing.Located{}, nil
		} else if err != nil {
			return editing.Located{}, err
		}
		// A file that several documents share stays with the one that the writer is at.
		at := slices.IndexFunc(docs, func(doc document.Document) bool { return c.Project.Rel(doc.Root) == in.Root })
		return editing.Located{Root: c.Project.Rel(docs[max(at, 0)].Root)}, nil
	}),
}

func isLaTeX(path string) bool { return document.KindOf(path) != document.Unknown }

// check finds a document's faults for an editor, and keeps its live view up to date. It publishes no PDF.
func (f Features) check(ctx context.Context, c *op.Call, in editing.Checking) (out editing.Findings, err error) {
	view := liveViews.Get(c)
	view.update(c, in.Root, in.Turn, func(d *liveDocument) { d.Busy = true })
	var faults []diag.Diagnostic
	if isLaTeX(in.Root) {
		faults, out.Inputs, err = checkPaper(ctx, c, in)
	} else {
		faults, err = f.checkDeck(ctx, c, in)
	}
	if diag.Is(err, editing.CodeSuperseded) || diag.Is(err, diag.CodeQueueFull) || ctx.Err() != nil {
		return out, cmp.Or(ctx.Err(), err)
	}
	if err != nil {
		failure := diag.From(err)
		faults = append([]diag.Diagnostic{{Severity: diag.SeverityError, Code: failure.Code, Message: failure.Message}}, failure.Diagnostics...)
	}
	view.update(c, in.Root, in.Turn, func(d *liveDocument) { d.finish(faults) })
	out.Findings = language.Mark(c.Project, in.Root, faults)
	return out, nil
}

func checkPaper(ctx context.Context, c *op.Call, in editing.Checking) (faults []diag.Diagnostic, inputs []string, err error) {
	view := liveViews.Get(c)
	request := typesetInput{documentRoot: documentRoot{in.Root}, Turn: in.Turn, File: in.File, Line: in.Line, Character: in.Character}
	request.PDF, request.Page = view.shown(in.Root)
	var last *lastBuild
	build := func(ctx context.Context, request compile.Request) (*compile.Result, []diag.Diagnostic, error) {
		result, diagnostics, err := buildAside(ctx, c, request)
		if err == nil {
			last = newLastBuild(c.Project, request.Document, result)
		}
		return result, diagnostics, err
	}
	out, err := typesetInTurn(ctx, c, request, build, func(page EarlyPage) {
		view.show(c, in.Root, in.Turn, func(d *liveDocument) { d.Early = &page })
	})
	if err != nil {
		return nil, nil, err
	}
	view.show(c, in.Root, in.Turn, func(d *liveDocument) {
		d.build, d.Old = last, out.PDF == nil && d.PDF != nil
		if out.PDF != nil {
			d.PDF, d.Early = out.PDF, nil
		}
	})
	return out.Diagnostics, slices.Concat(out.Inputs, settingsFiles(in.Root)), nil
}

// settingsFiles lists the files that may say how a root is built.
func settingsFiles(root string) (files []string) {
	for dir := filepath.Dir(root); ; dir = filepath.Dir(dir) {
		for _, name := range document.SettingsFiles {
			files = append(files, filepath.Join(dir, name))
		}
		if dir == filepath.Dir(dir) {
			return files
		}
	}
}

func (f Features) checkDeck(ctx context.Context, c *op.Call, in editing.Checking) (faults []diag.Diagnostic, err error) {
	liveViews.Get(c).show(c, in.Root, in.Turn, func(d *liveDocument) { d.deck, d.Deck = c.Project, d.Deck+1 })
	// Every slide is laid out, so that waits for a pause in the typing, as a half-typed command does.
	err = editorsTurns.Get(c).run(ctx, c.Project, in.Root, in.Turn, in.File != "", func(ctx context.Context, shown func()) error {
		shown() // the live view draws its slide by itself
		renderer, request, err := f.Deck(c, in.Root, queue.Build)
		if err != nil {
			return err
		}
		report, err := renderer.Check(ctx, request)
		if err != nil {
			return err
		}
		for _, finding := range report.Findings {
			faults = append(faults, finding.Diagnostic)
		}
		return nil
	})
	return faults, err
}

// publish builds the saved files of the document Root, and puts its PDF in its place.
func (f Features) publish(ctx context.Context, c *op.Call, in editing.Located) (struct{}, error) {
	if !isLaTeX(in.Root) {
		return struct{}{}, nil
	}
	doc, err := document.Find(c.Project, in.Root, "")
	if err == nil {
		_, _, err = f.Build(ctx, c, compile.Request{Project: c.Project, Document: doc}, false)
	}
	return struct{}{}, err
}
