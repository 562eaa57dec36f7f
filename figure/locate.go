package figure

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"galley/compile"
	"galley/internal/diag"
	"galley/internal/drawing"
	"galley/internal/latex"
	"galley/internal/pdf"
	"galley/internal/source"
)

// drawingCommands start the statements of a picture.
var drawingCommands = []string{
	"node", "draw", "path", "fill", "filldraw", "shade", "shadedraw", "pattern", "clip", "pic", "matrix", "graph", "addplot",
}

// optionsOf lists, for the parts of a plot that tex/lines.tex tells apart, the
// options that place them, the likeliest first.
func optionsOf(part string) []string {
	if axis, isTick := strings.CutSuffix(part, "tick"); isTick {
		return []string{axis + " tick label style", axis + "ticklabel", "tick label style", "ticklabel style", axis + "tick=", axis + "tick =", "symbolic " + axis + " coords"}
	} else if part == drawing.PartLegend {
		return []string{"legend pos", "legend style", "legend entries", `\legend`, `\addlegendentry`}
	}
	return nil
}

// locator finds the lines that draw the parts of a figure.
type locator struct {
	*driver
	run   *compile.FragmentResult
	scans map[string]*latex.File
}

// findings words what is wrong in the picture, numbered as it is there.
func (d *driver) findings(run *compile.FragmentResult, crop *pdf.Crop) (list []Warning) {
	l := locator{d, run, map[string]*latex.File{nameCode: d.code.body}}
	for i, f := range crop.Findings {
		fault := diag.Diagnostic{Severity: diag.SeverityWarning, Code: f.Code, Message: f.Message, Hint: f.Hint(), Subject: f.Subject.Text}
		fault.File, fault.Line = l.place(f.Subject)
		if file, line := l.place(f.Other); line > 0 && file == fault.File && line != fault.Line {
			fault.Message += fmt.Sprintf("; see also line %d", line)
		}
		list = append(list, Warning{Diagnostic: fault, Number: i + 1, Box: &crop.Boxes[i]})
	}
	return list
}

// place reads a part's note. Without one, its text is sought in the code.
func (l locator) place(part drawing.Part) (name string, line int) {
	if fields := strings.Split(part.Note, ":"); len(fields) == 3 {
		line, _ = strconv.Atoi(fields[1]) // zero if another program left the note
		if name = l.fileOf(fields[0]); l.scans[name] != nil && line > 0 && line <= l.scans[name].LineCount() {
			return name, statementLine(l.scans[name], line, part, optionsOf(fields[2]))
		}
	}
	return nameCode, part.LineIn(l.code.body, latex.Span{To: len(l.code.body.Src)})
}

// fileOf names and scans the file that a note gives by its number.
func (l locator) fileOf(number string) string {
	if number == "0" {
		return nameCode
	}
	logged := loggedAfter(l.run.Log, "file "+number)
	path := filepath.Join(l.paper.dir(), logged)
	if !slices.Contains(l.run.Inputs, path) {
		// It was found along a search path.
		at := slices.IndexFunc(l.run.Inputs, func(input string) bool { return strings.HasSuffix(input, filepath.Clean("/"+logged)) })
		if at < 0 {
			return ""
		}
		path = l.run.Inputs[at]
	}
	name := l.paper.project.Rel(path)
	if _, tried := l.scans[name]; !tried {
		l.scans[name] = nil
		if src, err := source.Read(l.paper.project, path); err == nil {
			l.scans[name] = latex.Parse(src.Text)
		}
	}
	return name
}

// statementLine goes back from the line that TeX had reached when it drew a part.
// That is the last line of a statement, and of a loop, a matrix or an axis.
func statementLine(file *latex.File, reached int, part drawing.Part, options []string) int {
	line := file.LineSpan(reached)
	var before []latex.Command
	for c := range file.Commands(drawingCommands...) {
		if c.From >= line.To {
			break
		}
		before = append(before, c)
	}
	if n := len(before); n > 0 && before[n-1].From >= line.From && options == nil {
		return reached
	}
	block, isEnvironment := blockEndingOn(file, line)
	for _, option := range options {
		if at := strings.Index(file.Text(block), option); at >= 0 {
			return file.Line(block.From + at)
		}
	}
	inner := slices.DeleteFunc(slices.Clone(before), func(c latex.Command) bool { return c.From < block.From })
	switch n := len(before); {
	case isEnvironment:
	case len(inner) > 0:
		// In a loop, text comes from a node and the rest most likely from another command.
		at := slices.IndexFunc(inner, func(c latex.Command) bool { return (c.Name == "node") == (part.Text != "") })
		return cmp.Or(part.LineIn(file, block), file.Line(inner[max(at, 0)].From))
	case n > 0 && !strings.Contains(file.Bare(latex.Span{From: before[n-1].From, To: line.From}), ";"):
		block.From = before[n-1].From
	}
	return cmp.Or(part.LineIn(file, block), file.Line(block.From))
}

// blockEndingOn gives the innermost environment, or else the outermost group, that
// ends on a line and began before it. With neither, it gives the line.
func blockEndingOn(file *latex.File, line latex.Span) (block latex.Span, isEnvironment bool) {
	for _, env := range slices.Backward(file.Environments()) {
		if env.From < line.From && line.Contains(env.To-1) {
			return env.Span, true
		}
	}
	block = line
	for i := file.TokenAt(line.From); i < len(file.Tokens) && file.Tokens[i].From < line.To; i++ {
		if open := file.Partner(i); file.Tokens[i].Kind == latex.Close && open >= 0 {
			block.From = min(block.From, file.Tokens[open].From)
		}
	}
	return block, false
}
