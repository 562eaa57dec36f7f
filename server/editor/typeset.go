package editor

import (
	"context"
	"path/filepath"
	"slices"

	"galley/compile"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/editing"
	"galley/internal/project"
	"galley/language"
	"galley/server/op"
)

type typesetInput struct {
	documentRoot
	editing.Buffers
	editing.Turn
	Page      int    `json:"page,omitempty" jsonschema:"the page to send early, as progress of the kind early"`
	File      string `json:"file,omitempty" jsonschema:"with line and pdf, an edit: its page is sent instead, if it has one"`
	Line      int    `json:"line,omitempty"`
	Character int    `json:"character,omitempty" jsonschema:"the cursor's place in that line, in UTF-16 code units"`
	PDF       string `json:"pdf,omitempty"`
	Clean     bool   `json:"clean,omitempty"`
}

type typesetResult struct {
	// PDF is there whenever TeX gave one, in spite of errors too.
	PDF         *PDFInfo          `json:"pdf,omitempty"`
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
	// Inputs are the files that the build read or looked for, but for TeX's own.
	// Those outside the project are absolute.
	Inputs []string `json:"inputs"`
}

// EarlyPage is one page of a build that is still running.
type EarlyPage struct {
	PDF  *PDFInfo `json:"pdf"`
	Page int      `json:"page"`
	// Edited says that this is the edit's page.
	Edited bool `json:"edited"`
}

// typeset serves the page. Only a build of saved files publishes its PDF.
func (f Features) typeset(ctx context.Context, c *op.Call, in typesetInput) (typesetResult, error) {
	build := func(ctx context.Context, request compile.Request) (*compile.Result, []diag.Diagnostic, error) {
		request.Progress = func(p compile.Progress) { c.Emit("pass", p) }
		if c.Project.HasUnsaved() {
			return buildAside(ctx, c, request)
		}
		return f.Build(ctx, c, request, in.File == "" && !in.Clean)
	}
	return typesetInTurn(ctx, c, in, build, func(page EarlyPage) { c.Emit("early", page) })
}

// buffered is an input that carries editing.Buffers.
type buffered interface {
	Over(*project.Project) (*project.Project, error)
}

// withBuffers makes an operation's Run of a function whose project has the editor's unsaved texts.
// With any, that project is read-only, whatever the caller may do.
func withBuffers[In buffered, Out any](run func(context.Context, *op.Call, In) (Out, error)) func(context.Context, *op.Call, In) (Out, error) {
	return func(ctx context.Context, c *op.Call, in In) (out Out, err error) {
		p, err := in.Over(c.Project)
		if err != nil {
			return out, err
		}
		return run(ctx, c.With(p), in)
	}
}

// buildAside builds, and writes nothing in the project.
func buildAside(ctx context.Context, c *op.Call, request compile.Request) (*compile.Result, []diag.Diagnostic, error) {
	result, err := c.Compiler.Build(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	return result, append([]diag.Diagnostic{}, result.Diagnostics...), nil
}

type buildFunc func(context.Context, compile.Request) (*compile.Result, []diag.Diagnostic, error)

// typesetInTurn builds the call's project when the editor's turn comes, the edited page first.
func typesetInTurn(ctx context.Context, c *op.Call, in typesetInput, build buildFunc, early func(EarlyPage)) (out typesetResult, err error) {
	halfTyped, along := studyCursor(c, in)
	err = editorsTurns.Get(c).run(ctx, c.Project, in.Root, in.Turn, halfTyped, func(ctx context.Context, shown func()) error {
		doc, err := document.Find(c.Project, in.Root, "")
		if err != nil {
			return err
		}
		op.PDFPool.Get(c).Warm(c.Project.Caller)
		wanted := wantedPage(c, in, doc, along)
		wanted.Ready = func(set compile.Provisional) {
			// If this fails, the whole document is only moments away.
			if cached, err := CachePDF(ctx, c, in.Root, set.PDF, nil); err == nil {
				early(EarlyPage{cached, set.Page, wanted.File != ""})
				shown()
			}
		}
		request := compile.Request{Project: c.Project, Document: doc, Clean: in.Clean, Early: wanted}
		result, diagnostics, err := build(ctx, request)
		if err != nil {
			return err
		}
		out = typesetResult{Diagnostics: diagnostics, Inputs: followInputs(c, doc, result)}
		if result.PDF != nil {
			out.PDF, err = CachePDF(ctx, c, in.Root, result.PDF, result.SyncTeX)
		}
		return err
	})
	return out, err
}

// studyCursor says whether the cursor is in unsaved text that is half typed, and how far along its line it is.
func studyCursor(c *op.Call, in typesetInput) (halfTyped bool, along float64) {
	file, err := openText(c, in.File)
	if err != nil || !document.IsTeX(in.File) {
		return false, 0
	}
	from, to := file.positions.Line(in.Line)
	cursor := file.positions.Offset(editing.Position{Line: in.Line, Character: in.Character})
	return c.Project.HasUnsaved() && language.HalfTyped(file.Text, cursor), float64(cursor-from) / float64(max(to-from, 1))
}

// followInputs names a build's inputs, and has the watcher follow them.
func followInputs(c *op.Call, doc document.Document, result *compile.Result) []string {
	inputs := []string{}
	var followed []string
	for _, input := range slices.Concat(result.Inputs, result.Sought) {
		rel := c.Project.Rel(input)
		if filepath.IsAbs(rel) && isInstalled(input) {
			continue
		}
		inputs, followed = append(inputs, rel), append(followed, input)
	}
	Follow(c, doc.Root, followed)
	return inputs
}

// wantedPage asks for the edit's page. An edit that prints nowhere, as to a macro,
// asks for the page that the writer is reading.
func wantedPage(c *op.Call, in typesetInput, doc document.Document, along float64) *compile.Early {
	file, boxes, err := printedAt(c, in.PDF, sourceLine{File: in.File, Line: in.Line})
	edit := &compile.Early{File: file, Line: in.Line, Along: along}
	if len(boxes) > 0 {
		edit.Page = edit.PageAmong(boxes)
		return edit
	}
	// A new chapter has printed nothing so far.
	inBody := func(f *document.File) bool { return f.InBody && f.Source.Path == in.File }
	if err == nil && file != doc.Root && slices.ContainsFunc(document.Load(c.Project, doc, nil).Files, inBody) {
		return edit
	}
	return &compile.Early{Page: max(in.Page, 1)}
}
