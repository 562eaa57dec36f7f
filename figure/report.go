package figure

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"galley/compile"
	"galley/compile/texlog"
	"galley/internal/diag"
	"galley/internal/latex"
	"galley/internal/pdf"
)

// The names by which diagnostics call the caller's texts.
const (
	nameCode     = "code"
	namePreamble = "preamble"
)

// The codes of the warnings that are Galley's own.
const (
	codeSmallText = "small_text"
	codeTooWide   = "too_wide"
	codeBlank     = "blank_figure"
)

const (
	// logMark starts the lines that the driver writes to the log.
	logMark = "\ngalley:"
	// maxReported bounds each kind of report. Later errors mostly follow from the first.
	maxReported = 20
	// inkSlackPt is how far ink may pass the column: half a thick line on each side.
	inkSlackPt = 1.5
)

func logged(log []byte, mark string) bool { return bytes.Contains(log, []byte(logMark+mark)) }

// loggedAfter gives the rest of the log's line that has a mark.
func loggedAfter(log []byte, mark string) string {
	_, rest, _ := bytes.Cut(log, []byte(logMark+mark+" "))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(line)
}

func leadingPoints(text string) float64 {
	number, _, _ := strings.Cut(text, "pt")
	points, _ := strconv.ParseFloat(strings.TrimSpace(number), 64) // zero if TeX gave none
	return hundredths(points)
}

// rename moves a diagnostic from the driver's files to the text it is about.
func (d *driver) rename(fault *diag.Diagnostic) {
	last := d.code.body.Line(len(strings.TrimRight(d.code.body.Src, " \t\n")))
	switch filepath.Base(fault.File) {
	case codeFile:
		fault.File, fault.Line = nameCode, min(fault.Line, last)
	case earlyFile, headFile:
		fault.File, fault.Column = nameCode, 0
	case preambleFile:
		fault.File = namePreamble
	case requestFile:
		// The figure left something open, or ended something that it did not begin.
		fault.File, fault.Line, fault.Column = nameCode, last, 0
		if !isError(*fault) {
			fault.Severity = diag.SeverityInfo // about the driver's own box
		} else if open, ok := d.code.unclosed(); ok {
			*fault = open
		}
	case settingsFile:
		fault.File, fault.Line = d.settingAt(fault.Line)
		fault.Column = 0
	case startFile, readyFile, layoutFile, frontFile, beamerFile, linesFile:
		fault.File, fault.Line, fault.Column = d.paper.name, 0, 0
	case filepath.Base(d.paper.Root):
		// Lua is refused a file without a word in the log, so no line is known. As
		// the paper's fault it would be passed over.
		refused := fault.Line == 0 && (fault.Code == diag.ReadRefused || fault.Code == compile.CodeWriteRefused)
		if d.paper.standIn || refused {
			fault.File, fault.Line, fault.Column = nameCode, 0, 0
		}
	}
}

// nameCode gives a diagnostic of the code the name of the file that the code is from.
func (d *driver) nameCode(fault *diag.Diagnostic) {
	if fault.File == nameCode {
		fault.File = d.request.name
	}
}

// unclosed finds the last brace or environment that the body leaves open. TeX
// notices it only in the driver, and words its errors in the driver's terms.
func (p *paste) unclosed() (fault diag.Diagnostic, found bool) {
	at := -1
	for _, env := range p.body.Environments() {
		if !env.Closed {
			at, fault = env.From, diag.Diagnostic{
				Code: diag.UnclosedEnvironment, Subject: env.Name,
				Message: `\begin{` + env.Name + `} is never ended`, Hint: `Add \end{` + env.Name + `}.`,
			}
		}
	}
	for i, token := range p.body.Tokens {
		if token.Kind == latex.Open && p.body.Partner(i) < 0 && token.From > at {
			at, fault = token.From, diag.Diagnostic{Code: diag.UnclosedBrace, Message: "This { is never closed"}
		}
	}
	fault.Severity, fault.File = diag.SeverityError, nameCode
	fault.Line, fault.Column = p.body.Position(at)
	return fault, at >= 0
}

// stopped gives the error of a run that was cut short. The errors
// that TeX met until then are put in the caller's terms.
func (d *driver) stopped(err error) error {
	failure := *diag.From(err)
	if !slices.Contains([]string{diag.CodeTimeout, compile.CodeOutputLimit, compile.CodeCrashed}, failure.Code) {
		return err
	}
	faults := errorsIn(failure.Diagnostics)
	failure.Diagnostics = faults[:min(len(faults), maxReported)]
	for i := range failure.Diagnostics {
		d.rename(&failure.Diagnostics[i])
		d.nameCode(&failure.Diagnostics[i])
	}
	return &failure
}

// split sorts a run's diagnostics into the caller's and the paper's. The
// caller's are in the caller's texts, or arose while the figure was being set.
func (d *driver) split(run *compile.FragmentResult) (callers, papers []diag.Diagnostic) {
	var during []diag.Diagnostic
	if at := bytes.Index(run.Log, []byte(logMark+"body")); at >= 0 && len(run.Diagnostics) > 0 {
		during = texlog.Skim(texlog.Run{Log: run.Log[at:], Dir: d.paper.dir(), Root: d.paper.Root, Project: d.paper.project})
	}
	for _, fault := range run.Diagnostics {
		arose := slices.ContainsFunc(during, func(other diag.Diagnostic) bool {
			return other.Severity == fault.Severity && (other.Message == fault.Message || other.Subject != "" && other.Subject == fault.Subject)
		})
		if fault.File == nameCode || fault.File == namePreamble || arose {
			callers = append(callers, fault)
		} else {
			papers = append(papers, fault)
		}
	}
	// An error during the figure must never pass as the paper's, however it was reworded.
	if slices.ContainsFunc(during, isError) && !slices.ContainsFunc(callers, isError) {
		return run.Diagnostics, nil
	}
	return callers, papers
}

// failure gives the error of a run that did not set the figure, or nil.
func (d *driver) failure(run *compile.FragmentResult) error {
	if run.PDF != nil && !slices.ContainsFunc(run.Diagnostics, isError) {
		return nil
	}
	callers, papers := d.split(run)
	faults := errorsIn(callers)
	if len(faults) == 0 && run.PDF != nil {
		return nil
	}
	// TeX's complaint about a file that it could not open comes before the reason.
	if at := slices.IndexFunc(faults, func(fault diag.Diagnostic) bool { return fault.Code == diag.ReadRefused }); at > 0 {
		faults = slices.Concat(faults[at:at+1], faults[:at], faults[at+1:])
	}
	// The paper's own errors may be the cause, so they follow.
	faults = append(faults, errorsIn(papers)...)
	for i := range faults {
		d.nameCode(&faults[i])
	}
	failure := &diag.Error{Code: CodeBuildFailed, Message: "the figure does not typeset: TeX ended without a page"}
	if len(faults) > 0 {
		failure.Message = "the figure does not typeset: " + strings.Replace(faults[0].String(), "error: ", "", 1)
	}
	failure.Diagnostics = faults[:min(len(faults), maxReported)]
	failure.Details = map[string]any{"engine": d.paper.Engine, "preambleFrom": d.paper.name}
	if d.fallback != "" {
		failure.Message += " (" + d.fallback + ")"
		failure.Details["preambleFallback"] = d.fallback
	}
	return failure
}

// warnings lists what the writer should know of a figure that was set.
func (d *driver) warnings(run *compile.FragmentResult, result *Result, small []pdf.SmallText) []diag.Diagnostic {
	list := []diag.Diagnostic{}
	warn := func(code string, line int, format string, args ...any) {
		list = append(list, diag.Diagnostic{Severity: diag.SeverityWarning, Code: code, File: nameCode, Line: line, Message: fmt.Sprintf(format, args...)})
	}
	callers, papers := d.split(run)
	overfull := false
	for _, fault := range callers {
		switch {
		case fault.Severity != diag.SeverityWarning || fault.Code == diag.UnderfullBox || fault.Code == diag.RerunNeeded || len(list) == maxReported:
			continue
		case fault.Code == diag.UnclosedBrace && fault.File != nameCode:
			continue // the run ends inside whatever the class has begun
		case strings.HasPrefix(fault.Message, "tagpdf: Parent-Child"):
			continue // the figure stands in no section of a tagged paper
		case fault.Code == diag.MissingGlyph && isInvisible(fault.Subject):
			continue
		case fault.Code == diag.OverfullBox && excessOf(fault) > max(result.Size.WidthPt, result.Size.HeightPt, result.LineWidthPt):
			continue // what sticks out is blank, since the whole figure is smaller
		case fault.Code == diag.OverfullBox && strings.Contains(fault.Message, "too wide"):
			fault, overfull = d.tooWide(fault, result), true
		}
		list = append(list, fault)
	}
	if excess := result.Size.WidthPt - result.LineWidthPt; excess > inkSlackPt && !overfull {
		warn(codeTooWide, 0, "The ink is %.1fpt wider than the column (%s)", excess, result.LineWidth)
	}
	for _, text := range small {
		line := 0
		if at := strings.Index(d.code.body.Src, text.Sample); at >= 0 && len(text.Sample) > 2 {
			line = d.code.body.Line(at)
		}
		warn(codeSmallText, line, "Text prints at %.1fpt, under %dpt: %q", text.Size*texPoints, smallTextPt, text.Sample)
	}
	if result.Size == (Size{}) {
		warn(codeBlank, 0, "The figure draws nothing that shows on the page")
	}
	if at := slices.IndexFunc(papers, isError); at >= 0 {
		fault := papers[at]
		fault.Severity, fault.Message = diag.SeverityWarning, "The paper has an error before the figure: "+fault.Message
		list = append(list, fault)
	}
	return list
}

// isInvisible reports whether a missing character would not have shown anyway. It
// is "" for one that strays between the commands of a picture, such as a second semicolon.
func isInvisible(character string) bool {
	return !strings.ContainsFunc(character, func(c rune) bool {
		return !unicode.IsSpace(c) && !unicode.In(c, unicode.Cf, unicode.Cc, unicode.Variation_Selector)
	})
}

// excessOf gives the points by which a box is overfull.
func excessOf(fault diag.Diagnostic) float64 {
	_, amount, _ := strings.Cut(fault.Message, "(")
	return leadingPoints(amount)
}

// tooWide words an overfull box. If the ink fits the column, the box was one
// inside the figure, such as a subfigure or a node.
func (d *driver) tooWide(fault diag.Diagnostic, result *Result) diag.Diagnostic {
	const frame = 20 // the most that a box's blank edges add to its ink
	excess := excessOf(fault)
	fault.Hint = "" // a figure has no page to name
	if result.Size.WidthPt+frame < result.LineWidthPt+excess && result.Size.WidthPt < result.LineWidthPt || fault.File != nameCode {
		fault.Message = fmt.Sprintf("Line %d is %.1fpt too wide for its box", fault.Line, excess)
		return fault
	}
	// TeX may blame a picture on its last line.
	body, first, last := d.code.body, fault.Line, fault.Line
	for _, env := range body.Environments() {
		if from, to := body.Line(env.From), body.Line(env.To-1); !isFloat(env.Name) && from < to && (from == fault.Line || to == fault.Line) {
			first, last = from, to
			break
		}
	}
	lines := fmt.Sprintf("Line %d is", first)
	if last > first {
		lines = fmt.Sprintf("Lines %d-%d are", first, last)
	}
	fault.Line, fault.Column, fault.Message = first, 0, fmt.Sprintf("%s %.1fpt wider than the column (%s)", lines, excess, result.LineWidth)
	return fault
}
