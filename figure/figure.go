// Package figure typesets one figure as the paper would: with the paper's own
// preamble, at the width of its column, cropped to the ink. All that comes
// before the figure is the same from one request to the next, so the engine
// resumes from a checkpoint just before it.
package figure

import (
	"context"
	"time"

	"galley/compile"
	"galley/compile/queue"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/drawing"
	"galley/internal/pdf"
	"galley/internal/project"
)

// The codes of this package's errors.
const (
	CodeInvalidInput = diag.CodeFigureInvalidInput
	CodeBuildFailed  = diag.CodeFigureBuildFailed
)

const (
	// timeLimit bounds each run of TeX. A dense surface plot takes ten seconds.
	timeLimit = 45 * time.Second
	// maxPasses is what nicematrix needs. Most figures need one.
	maxPasses = 3
	// texPoints is the number of TeX's points in one of PDF's.
	texPoints = 72.27 / 72
)

// Result is a typeset figure. Lengths are in TeX's points.
type Result struct {
	Engine document.Engine `json:"engine"`
	// LineWidth is the width that the figure was given, as TeX writes it.
	LineWidth   string  `json:"lineWidth"`
	LineWidthPt float64 `json:"lineWidthPt"`
	// PreambleFrom is the paper's root file, or else the class that served.
	PreambleFrom string `json:"preambleFrom"`
	// PreambleFallback says why the paper's preamble was not used.
	PreambleFallback string `json:"preambleFallback,omitempty"`
	// PreambleToAdd holds the lines of the caller's preamble that the paper lacks.
	PreambleToAdd []string  `json:"preambleToAdd"`
	Warnings      []Warning `json:"warnings"`
	Size          Size      `json:"size"`
	// Figure is the environment to put in the paper.
	Figure string `json:"figure,omitempty"`
	Image  Image  `json:"image"`
	// Start and EngineMs tell how TeX's last run began, and how long all took.
	Start    compile.Start `json:"start"`
	EngineMs float64       `json:"engineMs"`
	// Inputs are the absolute paths of the files read.
	Inputs []string `json:"-"`
	// Fresh reports whether those that TeX read, or sought in vain, are unchanged.
	// It does not cover what is taken from the paper's own text and last build.
	Fresh func() bool `json:"-"`
}

// Warning is a diagnostic of a figure. A fault in the drawing has a place in the
// picture, and the number that it bears in Image.Numbered.
type Warning struct {
	diag.Diagnostic
	Number int          `json:"number,omitempty"`
	Box    *drawing.Box `json:"box,omitempty"`
}

// Size is the size of the ink.
type Size struct {
	WidthPt  float64 `json:"widthPt"`
	HeightPt float64 `json:"heightPt"`
}

// Image is the picture. Its size is in pixels for a PNG, else in PDF points.
type Image struct {
	MIMEType string `json:"mimeType"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Data     []byte `json:"-"`
	// Numbered is a PNG's copy in which the faults are marked, if it has any.
	Numbered []byte `json:"-"`
}

// Previewer makes previews. It is safe for concurrent use.
type Previewer struct {
	Compiler *compile.Compiler
	PDF      *pdf.Pool
}

// Preview typesets a figure. One that TeX cannot set is an error with the code
// CodeBuildFailed.
func (v Previewer) Preview(ctx context.Context, p *project.Project, request Request) (*Result, error) {
	if err := request.prepare(p); err != nil {
		return nil, err
	}
	v.PDF.Warm(p.Caller)
	code := readPaste(request.Code)
	host, err := findPaper(p, request, code)
	if err != nil {
		return nil, err
	}
	d := newDriver(request, code, host)
	run, err := v.start(ctx, d)
	if err == nil {
		run, err = v.rerun(ctx, d, run)
	}
	if err != nil {
		return nil, err
	}
	if err := d.failure(run); err != nil {
		return nil, err
	}
	crop, err := v.PDF.Crop(ctx, p.Caller, run.PDF, request.cropping())
	if err != nil {
		return nil, err
	}

	result := &Result{
		Engine: d.paper.Engine, PreambleFrom: d.paper.name, PreambleFallback: d.fallback,
		PreambleToAdd: d.linesToAdd(run.Log), Figure: code.environment(request),
		Size:   Size{WidthPt: hundredths(crop.Ink.Width() * texPoints), HeightPt: hundredths(crop.Ink.Height() * texPoints)},
		Image:  Image{MIMEType: request.Format.mimeType(), Width: crop.Width, Height: crop.Height, Data: crop.Data, Numbered: crop.Numbered},
		Inputs: run.Inputs, Start: run.Start, EngineMs: hundredths(d.engineTime.Seconds() * 1000),
	}
	result.LineWidth = loggedAfter(run.Log, "width")
	result.LineWidthPt = leadingPoints(result.LineWidth)
	result.Warnings, result.Fresh = []Warning{}, run.Fresh
	for _, fault := range d.warnings(run, result, crop.SmallText) {
		result.Warnings = append(result.Warnings, Warning{Diagnostic: fault})
	}
	result.Warnings = append(result.Warnings, d.findings(run, crop)...)
	for i := range result.Warnings {
		d.nameCode(&result.Warnings[i].Diagnostic)
	}
	return result, nil
}

// start runs TeX until it reaches the figure, giving up a part of the paper
// each time that it does not.
func (v Previewer) start(ctx context.Context, d *driver) (*compile.FragmentResult, error) {
	for {
		run, err := v.typeset(ctx, d)
		if err != nil || !d.passOptions(run) && !d.borrowNodes(run) && !d.leaveSurroundings(run) && (run.Reached || !d.fallBack(run)) {
			return run, err
		}
	}
}

// rerun runs TeX again while the figure needs what an earlier run wrote down.
func (v Previewer) rerun(ctx context.Context, d *driver, run *compile.FragmentResult) (_ *compile.FragmentResult, err error) {
	for pass := 1; pass < maxPasses && err == nil && d.failure(run) == nil && d.labels.learn(run); pass++ {
		run, err = v.typeset(ctx, d)
	}
	return run, err
}

func (v Previewer) typeset(ctx context.Context, d *driver) (*compile.FragmentResult, error) {
	if d.labels == nil {
		d.labels = newLabels(d.paper, v.Compiler, d.request)
	}
	class := queue.Preview
	if d.request.Batch {
		class = queue.Batch
	}
	run, err := v.Compiler.Typeset(ctx, compile.Fragment{
		Project: d.paper.project, Document: d.paper.Document, Class: class, Date: d.request.Date,
		Files: d.files(), Varying: requestFile, Edited: codeFile, Timeout: timeLimit,
	})
	if err != nil {
		return nil, d.stopped(err)
	}
	d.engineTime += run.EngineTime
	d.paper.Engine = run.Engine
	// The result may be shared with an identical request.
	own := *run
	own.Diagnostics = nil
	// A picture meets one error several times: for the fill and the border, or in each turn of a loop.
	seen := map[string]bool{}
	for _, fault := range run.Diagnostics {
		if d.rename(&fault); !seen[fault.String()] {
			seen[fault.String()], own.Diagnostics = true, append(own.Diagnostics, fault)
		}
	}
	return &own, nil
}
