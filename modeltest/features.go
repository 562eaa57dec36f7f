package modeltest

import (
	"context"
	"fmt"

	"galley/annotations"
	"galley/fix"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/project"
	"galley/proofread"
	"galley/relay"
)

// faultsOfTheModel are the errors that fail one case. Any other ends the test.
var faultsOfTheModel = []string{relay.CodeRefused, relay.CodeCutShort, relay.CodePromptCut, diag.CodeTimeout, proofread.CodeUnreadableReply, fix.CodeBadReply}

// outcome is what a feature reported, besides the edits that it wrote.
type outcome struct {
	held    []string
	asked   bool
	failure string
}

func (o *outcome) hold(deleted, inserted string) {
	o.held = append(o.held, fmt.Sprintf("%q to %q", deleted, inserted))
}

// try runs a case's feature on main.tex, and accepts all that a writer could accept at once.
func (t Tester) try(ctx context.Context, p *project.Project, c testCase) (outcome, error) {
	switch c.kind {
	case "proofread":
		return t.proofread(ctx, p)
	case "repair":
		return t.repair(ctx, p)
	}
	return t.annotate(ctx, p, c)
}

func (t Tester) proofread(ctx context.Context, p *project.Project) (o outcome, err error) {
	reader := proofread.Reader{Relay: t.Relay, CacheDir: p.Abs(".cache")}
	report, err := reader.Proofread(ctx, proofread.Request{Project: p, File: "main.tex", Model: &t.Model, Fresh: true})
	if err != nil {
		return o, err
	}
	for _, edit := range report.Held {
		o.hold(edit.Delete, edit.Insert)
	}
	if report.Failed > 0 {
		o.failure = report.Warnings[len(report.Warnings)-1].Message
	}
	if len(report.Edits) > 0 {
		_, err = proofread.Write(p, report.Edits, report.Versions)
	}
	return o, err
}

func (t Tester) repair(ctx context.Context, p *project.Project) (o outcome, err error) {
	proposal, err := fix.Attempt(ctx, fix.Request{
		Compiler: t.Compiler, Project: p, Document: document.Document{Root: p.Abs("main.tex"), Engine: document.PDFLaTeX}, ModelOnly: true,
		Ask: func(ctx context.Context, system, prompt string) (string, error) {
			return t.Relay.Run(ctx, relay.Request{Caller: p.Caller, Model: t.Model, Purpose: relay.PurposeRepair, System: system, Prompt: prompt})
		},
	})
	if err != nil {
		return o, err
	}
	for _, dropped := range proposal.Dropped {
		if dropped.Code == fix.CodeForbidden || dropped.Code == fix.CodeWorse {
			o.held = append(o.held, dropped.Message)
		} else {
			o.failure = dropped.Message
		}
	}
	if len(proposal.Changes) > 0 {
		_, err = proposal.Apply(p)
	}
	return o, err
}

func (t Tester) annotate(ctx context.Context, p *project.Project, c testCase) (o outcome, err error) {
	note, err := annotations.Add(p, annotations.Target{Path: "main.tex", Quote: c.fields["quote"][0]}, annotations.Note{Text: c.fields["note"][0], Author: "writer"})
	if err != nil {
		return o, err
	}
	round, err := (&annotations.Reviser{Relay: t.Relay}).Revise(ctx, annotations.Round{Project: p, Model: t.Model, Progress: func(int, int, *annotations.Annotation) {}})
	if err != nil {
		return o, err
	}
	if len(round.Skipped) > 0 {
		return o, diag.Errorf(round.Skipped[0].Code, "%s", round.Skipped[0].Reason)
	}
	revised := round.Annotations[0]
	o.asked, o.failure = revised.Status == annotations.StatusAsked, revised.Failure
	if revised.Status != annotations.StatusProposed {
		return o, nil
	}
	for _, edit := range revised.Proposal.Edits {
		if edit.Held != "" {
			o.hold(edit.Delete, edit.Insert)
		}
	}
	if len(o.held) < len(revised.Proposal.Edits) {
		_, _, err = annotations.Accept(p, annotations.Decision{Number: note.Number})
	}
	return o, err
}
