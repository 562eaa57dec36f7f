package server

import (
	"context"

	"galley/check"
	"galley/compile"
	"galley/internal/diag"
	"galley/internal/stamp"
	"galley/server/op"
	"galley/submit"
)

var submitOps = op.List(Preflight, Bundle, Redline)

func (s BuildSubject) paper(c *op.Call) (submit.Paper, error) {
	request, err := s.request(c)
	return submit.Paper{Request: request, Compiler: c.Compiler, PDF: op.PDFPool.Get(c)}, err
}

// PreflightInput adds to the limits of galley.toml.
type PreflightInput struct {
	BuildSubject
	MaxPages  int  `json:"maxPages,omitempty" jsonschema:"The limit for the body, without references and appendices. Default: galley.toml's."`
	Anonymous bool `json:"anonymous,omitempty" jsonschema:"Also look for what gives the authors away."`
	Offset    int  `json:"offset,omitempty" jsonschema:"How many diagnostics to skip."`
}

// PreflightResult is a report, or for an agent a part of one.
type PreflightResult struct {
	submit.Report
	Omitted int `json:"omitted,omitempty" jsonschema:"How many diagnostics follow those returned."`
}

// Preflight says whether a paper is fit to send.
var Preflight = &op.Op[PreflightInput, PreflightResult]{
	Name:    "preflight",
	Summary: "Check that a paper is fit to submit",
	Tool:    "check_document",
	Description: "Check a LaTeX paper before it is submitted. `ready` means no errors: none of the build's, no undefined reference, body over the page limit, " +
		"Type 3 or unembedded font, ink in a margin, coarse picture or leftover note. Warnings add faults in figures and the bibliography. Each has its page and source line.",
	Portable: true,
	Run: func(ctx context.Context, c *op.Call, in PreflightInput) (out PreflightResult, err error) {
		if in.MaxPages < 0 || in.Offset < 0 {
			return out, diag.Errorf(diag.CodeInvalidInput, "the page limit and the offset cannot be negative")
		}
		paper, err := in.paper(c)
		if err != nil {
			return out, err
		}
		report, err := paper.Preflight(ctx, in.MaxPages, in.Anonymous)
		if err == nil {
			out.Report = *report
			out.Diagnostics, out.Omitted = op.Page(out.Diagnostics, in.Offset, c.AgentLimit(defaultAgentDiagnostics))
		}
		return out, err
	},
}

// BundleInput asks for an archive.
type BundleInput struct {
	BuildSubject
	submit.BundleOptions
}

// BundleResult has the archive as the blob "archive".
type BundleResult struct {
	op.Binary
	submit.Bundle
}

// Bundle packs a paper's sources.
var Bundle = &op.Op[BundleInput, BundleResult]{
	Name:    "bundle",
	Summary: "Pack what a paper's build reads, and prove that it gives the same pages",
	Run: func(ctx context.Context, c *op.Call, in BundleInput) (out BundleResult, err error) {
		paper, err := in.paper(c)
		if err != nil {
			return out, err
		}
		bundle, err := paper.Bundle(ctx, in.BundleOptions)
		if err == nil {
			out.Bundle = *bundle
			out.Attach("archive", in.Format.MIMEType(), bundle.Archive)
		}
		return out, err
	},
}

// RedlineInput names a paper and what to compare it with.
type RedlineInput struct {
	BuildSubject
	submit.Version
}

// Redline gives a build whose PDF, the blob "pdf", has the changes marked.
var Redline = &op.Op[RedlineInput, BuildResult]{
	Name:    "redline",
	Summary: "Typeset a paper with its changes since an earlier version marked",
	Run: func(ctx context.Context, c *op.Call, in RedlineInput) (out BuildResult, err error) {
		paper, err := in.paper(c)
		if err != nil {
			return out, err
		}
		r, err := paper.Redline(ctx, versionFor(c, in.Version))
		if err == nil {
			out = BuildResult{Success: r.Success, Root: r.Root, Engine: r.Engine, Pages: r.Pages, Diagnostics: r.Notes, Passes: append([]compile.Pass{}, r.Passes...)}
			out.Attach("pdf", "application/pdf", r.PDF)
		}
		return out, err
	},
}

// buildEarlier gives the old side of a comparison.
func buildEarlier(ctx context.Context, c *op.Call, document string, version submit.Version) (check.File, []diag.Diagnostic, error) {
	paper, err := BuildSubject{Document: document}.paper(c)
	if err != nil {
		return check.File{}, nil, err
	}
	version = versionFor(c, version)
	data, notes, err := paper.BuildEarlier(ctx, version)
	return check.File{Name: version.String(), Data: data}, notes, err
}

// versionFor reads a revision as a folder of the project, if there is one of that name.
// The command line has done so, from its own working folder.
func versionFor(c *op.Call, v submit.Version) submit.Version {
	if folder, err := c.Project.Resolve(v.Revision); err == nil && v.Revision != "" && c.Scope.Transport != op.TransportCLI && stamp.Of(folder).IsFolder() {
		return submit.Version{Folder: folder}
	}
	return v
}
