package editor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"galley/annotations"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/editing"
	"galley/internal/source"
	"galley/proofread"
	"galley/server/op"
)

// maxQuoteChars is enough of a lost passage to know it by.
const maxQuoteChars = 200

// openFile is a file with what turns offsets in its bytes into positions.
type openFile struct {
	*source.Source
	positions editing.Text
}

func openText(c *op.Call, name string) (openFile, error) {
	src, err := source.Read(c.Project, name)
	if err != nil {
		return openFile{}, err
	}
	return openFile{src, editing.NewText(src.Text)}, nil
}

// at gives the location of a range of the file's bytes.
func (f openFile) at(from, to int) editing.Location {
	return editing.Location{File: f.Path, Range: f.positions.Range(f.TextOffset(from), f.TextOffset(to))}
}

// byteOffset gives the place of a position in the file's bytes.
func (f openFile) byteOffset(p editing.Position) int { return f.ByteOffset(f.positions.Offset(p)) }

func isProse(path string) bool {
	return document.KindOf(path) == document.Text || proofread.IsMarkdown(path)
}

// review finds what needs no build in one file: Proofread's flags, and the annotations.
func (f Features) review(ctx context.Context, c *op.Call, in editing.Subject) (editing.Findings, error) {
	out := editing.Findings{Findings: []editing.Finding{}}
	writable := !c.Scope.Caller.ReadOnly
	file, err := openText(c, in.File)
	if err != nil {
		return out, err
	}
	for _, buffer := range in.Unsaved {
		if buffer.File == in.File {
			out.Findings = append(out.Findings, unencodable(file, buffer.Text)...)
		}
	}
	if isProse(in.File) {
		// A file that Proofread refuses, as for its size, still has its annotations.
		flags, _ := f.Flags(ctx, c, in.File)
		for _, flag := range flags {
			out.Findings = append(out.Findings, flagFinding(file, flag, writable))
		}
	}
	listing, err := annotations.List(c.Project, annotations.Filter{Path: in.File})
	for _, a := range listing.Annotations {
		out.Findings = append(out.Findings, annotationFinding(file, a, writable))
	}
	return out, cmp.Or(ctx.Err(), err)
}

// unencodable marks the first character of an editor's text that its file's encoding lacks.
func unencodable(file openFile, text string) []editing.Finding {
	if file.Encoding != source.Latin1 {
		return nil
	}
	held := []rune(file.Text)
	for i, r := range []rune(source.Normalize(text)) {
		if i < len(held) && held[i] != r {
			at := len(string(held[:i]))
			return []editing.Finding{{
				Location: editing.Location{File: file.Path, Range: file.positions.Range(at, at+editing.Units(string(r)))},
				Severity: diag.SeverityError, Code: source.CodeUnencodable,
				Message: fmt.Sprintf("%s is saved as Latin-1, which has no %q\nWrite it as a LaTeX command, or convert the file to UTF-8.", file.Path, r),
			}}
		}
	}
	return nil
}

func flagFinding(file openFile, flag proofread.Flag, writable bool) editing.Finding {
	found := editing.Finding{Location: file.at(flag.From, flag.To), Severity: diag.SeverityInfo, Code: flag.Kind, Message: flag.Reason}
	for _, suggestion := range flag.Suggestions {
		title := fmt.Sprintf("Change to “%s”", suggestion)
		if strings.TrimSpace(suggestion) == "" {
			title = fmt.Sprintf("Remove “%s”", flag.Text)
		}
		found.Actions = append(found.Actions, editing.Action{Title: title, Mends: true, Edits: []editing.Edit{{Location: found.Location, Insert: suggestion}}})
	}
	if writable && flag.Kind == "spelling" {
		found.Actions = append(found.Actions, taskAction(fmt.Sprintf("Add “%s” to the project's dictionary", flag.Text), editing.Task{Name: editing.TaskAddWord, Text: flag.Text}))
	}
	return found
}

func taskAction(title string, task editing.Task) editing.Action {
	return editing.Action{Title: title, Mends: true, Task: &task}
}

func annotationFinding(file openFile, a annotations.Annotation, writable bool) editing.Finding {
	found := editing.Finding{Location: file.at(a.From, a.To), Severity: editing.SeverityHint, Code: "annotation"}
	lines := []string{fmt.Sprintf("Annotation %d, by %s: %s", a.Number, a.Author, strings.Trim(a.Intent+": "+a.Note, ": "))}
	if a.To <= a.From {
		found.Range = file.positions.Range(file.positions.Line(a.Line))
		lines = append(lines, "Its passage was not found. It was: "+diag.Shorten(a.Quote, maxQuoteChars))
	}
	if a.Question != "" {
		lines = append(lines, "Question: "+a.Question)
	}
	if p := a.Proposal; p != nil && !p.Stale {
		lines = append(lines, "Proposal: "+p.Revised, p.Reason)
		if len(safeEdits(file, p)) > 0 {
			found.Actions = append(found.Actions, taskAction(fmt.Sprintf("Accept the proposal for annotation %d", a.Number), editing.Task{Name: editing.TaskAccept, Number: a.Number, Text: p.ID}))
		}
		found.Actions = append(found.Actions, taskAction(fmt.Sprintf("Reject the proposal for annotation %d", a.Number), editing.Task{Name: editing.TaskReject, Number: a.Number, Text: p.ID}))
	}
	found.Actions = append(found.Actions, taskAction(fmt.Sprintf("Resolve annotation %d", a.Number), editing.Task{Name: editing.TaskResolve, Number: a.Number}))
	found.Message = strings.TrimSpace(strings.Join(lines, "\n"))
	if !writable {
		found.Actions = nil
	}
	return found
}

// safeEdits are those that accepting a whole proposal makes.
func safeEdits(file openFile, proposal *annotations.Proposal) (edits []editing.Edit) {
	for _, e := range proposal.Edits {
		if e.Held == "" && e.State == annotations.EditPending {
			edits = append(edits, editing.Edit{Location: file.at(e.From, e.To), Insert: e.Insert})
		}
	}
	return edits
}
