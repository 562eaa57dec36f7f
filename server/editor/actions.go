package editor

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"galley/annotations"
	"galley/compile"
	"galley/fix"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/editing"
	"galley/internal/project"
	"galley/internal/source"
	"galley/proofread"
	"galley/server/op"
)

// maxTitleChars keeps an action to one line of a menu.
const maxTitleChars = 100

// lastBuild is what actions and hovers need of a document's last check.
type lastBuild struct {
	project *project.Project
	faults  []diag.Diagnostic
	aux     map[string][]byte
	// evident lists the faults that a rule can repair.
	evident func() []diag.Diagnostic
}

func newLastBuild(p *project.Project, doc document.Document, result *compile.Result) *lastBuild {
	light := *result
	light.PDF, light.SyncTeX = nil, nil
	return &lastBuild{p, light.Diagnostics, light.Aux, sync.OnceValue(func() []diag.Diagnostic { return fix.Evident(p, doc, &light) })}
}

// isOf reports whether the build read the text that a file has in p, so that its lines hold.
func (b *lastBuild) isOf(p *project.Project, file string) bool {
	was, _ := b.project.ReadFile(file) // a file that cannot be read has no faults to repair
	is, _ := p.ReadFile(file)
	return bytes.Equal(was, is)
}

var actionsOp = &op.Op[editing.Selection, editing.Actions]{
	Name:    "editor/actions",
	Private: true,
	Run: withBuffers(func(_ context.Context, c *op.Call, in editing.Selection) (out editing.Actions, err error) {
		here := func(d diag.Diagnostic) bool {
			return d.File == in.File && d.Line >= in.From.Line && d.Line <= in.To.Line && d.Severity != diag.SeverityInfo
		}
		if last := liveViews.Get(c).lastBuild(in.Root); last != nil && slices.ContainsFunc(last.faults, here) && last.isOf(c.Project, in.File) {
			for _, d := range last.evident() {
				if here(d) {
					title := diag.Shorten("Repair: "+cmp.Or(d.Hint, d.Message), maxTitleChars)
					out.Actions = append(out.Actions, taskAction(title, editing.Task{Name: editing.TaskRepair, Number: d.Line, Text: d.Message}))
				}
			}
			out.Actions = append(out.Actions, taskAction("Fix all", editing.Task{Name: editing.TaskFixAll}))
		}
		if in.From == in.To {
			return out, nil
		}
		if isProse(in.File) {
			out.Actions = append(out.Actions, editing.Action{Title: "Proofread the selection", Task: &editing.Task{Name: editing.TaskProofread}})
		}
		if !c.Scope.Caller.ReadOnly {
			out.Actions = append(out.Actions, editing.Action{Title: "Annotate…", Task: &editing.Task{Name: editing.TaskAnnotate}})
		}
		return out, nil
	}),
}

// perform does a task. It changes no source: that is left to the editor, in the outcome.
func (f Features) perform(ctx context.Context, saved *op.Call, in editing.Performing) (editing.Outcome, error) {
	p, err := in.Over(saved.Project)
	if err != nil {
		return editing.Outcome{}, err
	}
	c := saved.With(p)
	switch in.Task.Name {
	case editing.TaskRepair, editing.TaskFixAll:
		return f.repair(ctx, c, in)
	case editing.TaskProofread:
		return f.proofread(ctx, c, in.Selection)
	}
	if err := saved.MayWrite(); err != nil {
		return editing.Outcome{}, err
	}
	if in.Task.Name == editing.TaskAddWord {
		entry, err := proofread.AddWords(saved.Project, []string{in.Task.Text})
		HistoryChanged(c, entry)
		return editing.Outcome{}, err
	}
	// Annotations are kept apart from the sources, so they may be written beside unsaved text.
	annotated := *c.Project
	annotated.ReadOnly = false
	return annotate(c.With(&annotated), in)
}

// repair proves the repair of one fault, or of all.
func (f Features) repair(ctx context.Context, c *op.Call, in editing.Performing) (out editing.Outcome, err error) {
	one := in.Task.Name == editing.TaskRepair
	request, err := f.Fix(c, cmp.Or(in.Root, in.File), one)
	if err != nil {
		return out, err
	}
	if one {
		request.Only = func(d diag.Diagnostic) bool {
			return d.File == in.File && d.Line == in.Task.Number && d.Message == in.Task.Text
		}
	}
	request.Progress = func(message string) { c.Progress(op.Progress{Message: message}) }
	proposal, err := fix.Attempt(ctx, request)
	if err != nil {
		return out, err
	}
	for _, change := range proposal.Changes {
		file, err := openText(c, change.Path)
		if err != nil {
			return out, err
		}
		mended, err := source.Decode(change.Path, change.Data)
		if err != nil {
			return out, err
		}
		if file.Version != change.Version {
			return out, diag.Errorf(diag.CodeConflict, "%s changed while the repair was being proven; ask for it again", change.Path)
		}
		for _, e := range udiff.Strings(file.Text, mended.Text) {
			out.Edits = append(out.Edits, editing.Edit{Location: editing.Location{File: file.Path, Range: file.positions.Range(e.Start, e.End)}, Insert: e.New})
		}
	}
	switch before, after := proposal.Before, proposal.After; {
	case len(out.Edits) == 0 && len(proposal.Dropped) > 0:
		out.Notes = []string{"Nothing was changed: " + proposal.Dropped[0].Message}
	case len(out.Edits) == 0:
		out.Notes = []string{"Nothing was changed: no repair is known."}
	case !one:
		out.Notes = []string{fmt.Sprintf("Fix all: errors %d to %d, warnings %d to %d.", before.Errors, after.Errors, before.Warnings, after.Warnings)}
	}
	return out, nil
}

// proofread gives the safe edits of a selection, or with an empty one of its file.
func (f Features) proofread(ctx context.Context, c *op.Call, in editing.Selection) (out editing.Outcome, err error) {
	file, err := openText(c, in.File)
	if err != nil {
		return out, err
	}
	request := proofread.Request{Project: c.Project, File: in.File, Version: file.Version}
	if in.From != in.To {
		request.From, request.To = new(file.byteOffset(in.From)), new(file.byteOffset(in.To))
	}
	report, err := f.Proofread(ctx, c, request)
	if err != nil {
		return out, err
	}
	for _, e := range report.Edits {
		out.Edits = append(out.Edits, editing.Edit{Location: file.at(e.From, e.To), Insert: e.Insert})
	}
	note := fmt.Sprintf("Proofread: %s.", diag.Plural(len(report.Edits), "edit"))
	if len(report.Held) > 0 {
		note += fmt.Sprintf(" %d that would touch protected LaTeX stayed out.", len(report.Held))
	}
	out.Notes = []string{note}
	return out, nil
}

// annotate does the tasks that change an annotation.
func annotate(c *op.Call, in editing.Performing) (out editing.Outcome, err error) {
	file, err := openText(c, in.File)
	if err != nil {
		return out, err
	}
	task := in.Task
	decision := annotations.Decision{Number: task.Number, Proposal: task.Text, InEditor: true}
	var changed annotations.Annotation
	switch {
	case task.Name == editing.TaskAnnotate && task.Text == "" && task.Intent == "":
		out.Question = "What does this passage need?"
		for _, intent := range annotations.Intents {
			out.Choices = append(out.Choices, editing.Action{Title: intent, Task: &editing.Task{Name: task.Name, Intent: intent}})
		}
		return out, nil
	case task.Name == editing.TaskAnnotate:
		target := annotations.Target{Path: in.File, From: file.byteOffset(in.From), To: file.byteOffset(in.To), Version: file.Version}
		if in.From == in.To {
			target = annotations.Target{Path: in.File, Line: in.From.Line}
		}
		changed, err = annotations.Add(c.Project, target, annotations.Note{Text: task.Text, Intent: task.Intent})
	case task.Name == editing.TaskAccept && !task.Edited:
		return proposalEdits(c, file, task)
	case task.Name == editing.TaskAccept:
		changed, _, err = annotations.Accept(c.Project, decision)
	case task.Name == editing.TaskReject:
		changed, err = annotations.Reject(c.Project, decision)
	case task.Name == editing.TaskResolve:
		changed, err = annotations.Resolve(c.Project, task.Number, false)
	default:
		err = diag.Errorf(diag.CodeInvalidInput, "there is no task %q", task.Name)
	}
	if err == nil {
		AnnotationsChanged(c, changed.Number)
	}
	return out, err
}

// proposalEdits has the editor make a proposal's edits. Only then is it accepted.
func proposalEdits(c *op.Call, file openFile, task editing.Task) (out editing.Outcome, err error) {
	listing, err := annotations.List(c.Project, annotations.Filter{Path: file.Path})
	if err != nil {
		return out, err
	}
	for _, a := range listing.Annotations {
		if p := a.Proposal; a.Number == task.Number && p != nil && p.ID == task.Text && !p.Stale {
			task.Edited, out.Then, out.Edits = true, &task, safeEdits(file, p)
			if slices.ContainsFunc(p.Edits, func(e annotations.Edit) bool { return e.Held != "" && e.State == annotations.EditPending }) {
				out.Notes = []string{"Edits that touch protected LaTeX stayed out. Galley's page and `galley annotate` show them."}
			}
			return out, nil
		}
	}
	return out, diag.Errorf(annotations.CodeStaleProposal, "the proposal for annotation %d, or its passage, has changed; look at it again", task.Number)
}
