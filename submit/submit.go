// Package submit does the jobs of a paper's last day. Preflight says whether it is fit
// to send, Bundle packs its sources and proves that they give the same pages, and Redline
// marks what has changed since an earlier version. None of them writes in the project.
package submit

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"galley/compile"
	"galley/compile/preview"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/pdf"
)

// Paper is a document, and the means to typeset it and to read its pages.
type Paper struct {
	// Request builds the document as the writer does.
	compile.Request
	Compiler *compile.Compiler
	PDF      *pdf.Pool
}

func (p Paper) build(ctx context.Context, request compile.Request) (preview.Build, error) {
	result, err := p.Compiler.Build(ctx, request)
	built := preview.Build{Result: result, Project: request.Project, Document: request.Document, Root: request.Project.Rel(request.Document.Root)}
	if err == nil {
		built.Document.Engine = result.Engine
	}
	return built, err
}

// buildWhole fails for a document with errors, which has no pages to compare with.
func (p Paper) buildWhole(ctx context.Context) (preview.Build, error) {
	built, err := p.build(ctx, p.Request)
	if err == nil && !built.Success {
		err = built.Failed(built.Root + " has errors; mend them first")
	}
	return built, err
}

// scratchFolder makes a private folder, which the caller removes.
func scratchFolder() (string, error) {
	dir, err := os.MkdirTemp("", "galley-submit")
	if err != nil {
		return "", diag.Errorf(diag.CodeInternal, "cannot make a temporary folder: %v", err)
	}
	return filepath.EvalSymlinks(dir)
}

// braced gives a command's arguments without those in brackets.
func braced(c latex.Command) []latex.Arg {
	return slices.DeleteFunc(c.Args(), func(a latex.Arg) bool { return a.Optional })
}

// isWriters tells a source from the project's classes and packages, and their parts.
func isWriters(file *document.File) bool {
	return file.Parent == nil || !file.IsPackage() && document.KindOf(file.Path) != document.PackagePart
}

func writersFiles(model *document.Model) []*document.File {
	return slices.DeleteFunc(slices.Clone(model.Files), func(file *document.File) bool { return !isWriters(file) })
}
