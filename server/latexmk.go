package server

import (
	"context"

	"galley/compile/latexmk"
	"galley/server/op"
)

// LatexmkInput asks for the build of one file of latexmk's command line.
type LatexmkInput struct {
	latexmk.Request
	TimeoutSeconds float64 `json:"timeoutSeconds,omitempty"`
	// Watch asks for BuildResult.Watch.
	Watch bool `json:"watch,omitempty"`
}

// The blobs of Latexmk's result.
const (
	TranscriptBlob = "transcript"
	DepsBlob       = "deps"
)

// Latexmk is Build, with the files and the messages that latexmk would give.
var Latexmk = &op.Op[LatexmkInput, BuildResult]{
	Name:    "latexmk",
	Private: true,
	Writes:  true,
	Run: func(ctx context.Context, c *op.Call, in LatexmkInput) (out BuildResult, err error) {
		job, err := in.Find(c.Project)
		if err != nil {
			return out, err
		}
		request, err := requestFor(c, job.Document, in.TimeoutSeconds)
		if err != nil {
			return out, err
		}
		job.Watching = in.Watch
		request.Clean, request.Editing, request.NoShellEscape = in.Afresh, in.Watch, in.NoShellEscape
		finish, err := publisher.Get(c).Prepare(job.Target(c.Project))
		if err != nil {
			return out, err
		}
		result, err := c.Compiler.Build(ctx, request)
		if err != nil {
			return out, err
		}
		outcome, err := job.Publish(c.Project, c.Dirs.Cache, result, finish)
		if err != nil {
			return out, err
		}
		out = BuildResult{Success: result.Success, PDF: outcome.PDF, Log: outcome.Log, Diagnostics: outcome.Diagnostics, Passes: result.Passes}
		out.Attach(TranscriptBlob, "text/plain", outcome.Transcript)
		out.Attach(DepsBlob, "text/plain", outcome.Deps)
		if in.Watch {
			out.Watch = result.WatchList(c.Project, job.Document)
		}
		return out, nil
	},
}
