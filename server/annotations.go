package server

import (
	"cmp"
	"context"

	"galley/annotations"
	"galley/internal/history"
	"galley/relay"
	"galley/server/editor"
	"galley/server/op"
)

var annotationsOps = op.List(AnnotationsList, AnnotationsAdd, AnnotationsUpdate, AnnotationsRevise, AnnotationsAnswer, AnnotationsAccept, AnnotationsReject, AnnotationsResolve, AnnotationsDelete,
	annotationsPins, AnnotationsImport, AnnotationsExport, readEditorComments, proposeAnnotationEdit, askAboutAnnotation)

// AnnotationResult is an annotation after a change.
type AnnotationResult struct {
	Annotation annotations.Annotation `json:"annotation"`
	// Step is what an accept wrote.
	Step *history.Entry `json:"step,omitempty"`
}

func annotationChanged(c *op.Call, a annotations.Annotation, err error) (AnnotationResult, error) {
	if err == nil {
		annotations.ShowProposals(c.Listings(), a)
		editor.AnnotationsChanged(c, a.Number)
	}
	return AnnotationResult{Annotation: a}, err
}

// AnnotationsListInput selects annotations.
type AnnotationsListInput struct {
	Path            string `json:"path,omitempty" jsonschema:"Only those in this file or folder."`
	IncludeResolved bool   `json:"includeResolved,omitempty" jsonschema:"Also those that are accepted or resolved."`
}

// AnnotationsList lists annotations.
var AnnotationsList = &op.Op[AnnotationsListInput, annotations.Listing]{
	Name:    "annotations/list",
	Summary: "List annotations, with their passages as they are now",
	Run: func(_ context.Context, c *op.Call, in AnnotationsListInput) (annotations.Listing, error) {
		listing, err := annotations.List(c.Project, annotations.Filter{Path: in.Path, Closed: in.IncludeResolved})
		annotations.ShowProposals(c.Listings(), listing.Annotations...)
		return listing, err
	},
}

// AnnotationsAddInput is a note, and its passage in the source or on a page.
type AnnotationsAddInput struct {
	AnnotationPassage
	annotations.Note
}

// AnnotationsAdd pins a note to a passage.
var AnnotationsAdd = &op.Op[AnnotationsAddInput, AnnotationResult]{
	Name:    "annotations/add",
	Summary: "Pin a note to a passage of the source or of the PDF",
	Writes:  true,
	Run: func(ctx context.Context, c *op.Call, in AnnotationsAddInput) (AnnotationResult, error) {
		target, err := in.target(ctx, c)
		if err != nil {
			return AnnotationResult{}, err
		}
		a, err := annotations.Add(c.Project, target, in.Note)
		return annotationChanged(c, a, err)
	},
}

// AnnotationsUpdateInput changes what is given, and leaves the rest.
type AnnotationsUpdateInput struct {
	Annotation int     `json:"annotation"`
	Note       *string `json:"note,omitempty"`
	Intent     *string `json:"intent,omitempty"`
	AnnotationPassage
}

// AnnotationsUpdate changes an annotation.
var AnnotationsUpdate = &op.Op[AnnotationsUpdateInput, AnnotationResult]{
	Name:    "annotations/update",
	Summary: "Change an annotation's note or intent, or pin it to another passage",
	Writes:  true,
	Run: func(ctx context.Context, c *op.Call, in AnnotationsUpdateInput) (AnnotationResult, error) {
		target, err := in.target(ctx, c)
		if err != nil {
			return AnnotationResult{}, err
		}
		a, err := annotations.Update(c.Project, in.Annotation, in.Note, in.Intent, target)
		return annotationChanged(c, a, err)
	},
}

// AnnotationsDeleteInput names the annotation to remove.
type AnnotationsDeleteInput struct {
	Annotation int `json:"annotation"`
}

// AnnotationsDelete removes an annotation.
var AnnotationsDelete = &op.Op[AnnotationsDeleteInput, AnnotationResult]{
	Name:    "annotations/delete",
	Summary: "Remove an annotation and its replies for good, and give it as it was",
	Writes:  true,
	Run: func(_ context.Context, c *op.Call, in AnnotationsDeleteInput) (AnnotationResult, error) {
		a, err := annotations.Delete(c.Project, in.Annotation)
		return annotationChanged(c, a, err)
	},
}

// AnnotationsReviseInput names the annotations to revise.
type AnnotationsReviseInput struct {
	Annotations []int `json:"annotations,omitempty" jsonschema:"Default: all that are open, rejected or failed, or whose proposal is stale."`
}

// AnnotationsReviseResult is a finished round.
type AnnotationsReviseResult struct {
	Model relay.Model `json:"model"`
	annotations.Outcome
}

var reviser = &op.Shared[*annotations.Reviser]{Start: func(c *op.Call) *annotations.Reviser { return &annotations.Reviser{Relay: modelRelay.Get(c)} }}

// AnnotationsRevise has the model answer annotations.
var AnnotationsRevise = &op.Op[AnnotationsReviseInput, AnnotationsReviseResult]{
	Name:    "annotations/revise",
	Summary: "Have the model answer each open annotation with a proposal or a question",
	Writes:  true,
	Run: func(ctx context.Context, c *op.Call, in AnnotationsReviseInput) (out AnnotationsReviseResult, err error) {
		if out.Model, err = chooseModel(c, relay.PurposeGeneral); err != nil {
			return out, err
		}
		if err := out.Model.Ready(c.Project.Caller); err != nil {
			return out, err
		}
		out.Outcome, err = reviser.Get(c).Revise(ctx, annotations.Round{
			Project: c.Project, Model: out.Model, Numbers: in.Annotations,
			Progress: func(done, total int, latest *annotations.Annotation) {
				if latest != nil {
					editor.AnnotationsChanged(c, latest.Number)
				}
				c.Progress(op.Progress{Message: "Revising with " + out.Model.Label, Done: done, Total: total})
			},
		})
		annotations.ShowProposals(c.Listings(), out.Annotations...)
		return out, err
	},
}

// AnnotationsAnswerInput is the writer's reply.
type AnnotationsAnswerInput struct {
	Annotation int    `json:"annotation"`
	Text       string `json:"text"`
	Author     string `json:"author,omitempty"`
}

// AnnotationsAnswer replies to an annotation.
var AnnotationsAnswer = &op.Op[AnnotationsAnswerInput, AnnotationResult]{
	Name:    "annotations/answer",
	Summary: "Reply to an annotation, which opens it for another round",
	Writes:  true,
	Run: func(_ context.Context, c *op.Call, in AnnotationsAnswerInput) (AnnotationResult, error) {
		a, err := annotations.Answer(c.Project, in.Annotation, in.Text, in.Author)
		return annotationChanged(c, a, err)
	},
}

// AnnotationsAcceptInput names a proposal, or some of its edits.
type AnnotationsAcceptInput struct {
	Annotation int    `json:"annotation"`
	Edits      []int  `json:"edits,omitempty" jsonschema:"The ids of single edits. Default: the whole proposal, whose held edits are never accepted that way."`
	Proposal   string `json:"proposal,omitempty" jsonschema:"Refuse if the proposal no longer has this id. Default: that of the proposal last listed."`
}

func (in AnnotationsAcceptInput) decision(c *op.Call, text string) annotations.Decision {
	return annotations.Decision{Number: in.Annotation, Edits: in.Edits, Proposal: cmp.Or(in.Proposal, annotations.ShownProposals(c.Listings())[in.Annotation]), Text: text}
}

// AnnotationsAccept writes a proposal into the source.
var AnnotationsAccept = &op.Op[AnnotationsAcceptInput, AnnotationResult]{
	Name:    "annotations/accept",
	Summary: "Write a proposal, or some of its edits, into the source",
	Writes:  true,
	Run: func(_ context.Context, c *op.Call, in AnnotationsAcceptInput) (AnnotationResult, error) {
		accepted, step, err := annotations.Accept(c.Project, in.decision(c, ""))
		editor.HistoryChanged(c, step)
		out, err := annotationChanged(c, accepted, err)
		out.Step = step
		return out, err
	},
}

// AnnotationsRejectInput names what is turned down, and why.
type AnnotationsRejectInput struct {
	AnnotationsAcceptInput
	Text string `json:"text,omitempty" jsonschema:"The reason, which the next round reads."`
}

// AnnotationsReject turns down a proposal.
var AnnotationsReject = &op.Op[AnnotationsRejectInput, AnnotationResult]{
	Name:    "annotations/reject",
	Summary: "Turn down a proposal, or some of its edits",
	Writes:  true,
	Run: func(_ context.Context, c *op.Call, in AnnotationsRejectInput) (AnnotationResult, error) {
		a, err := annotations.Reject(c.Project, in.decision(c, in.Text))
		return annotationChanged(c, a, err)
	},
}

// AnnotationsResolveInput names the annotation to close.
type AnnotationsResolveInput struct {
	Annotation int  `json:"annotation"`
	Reopen     bool `json:"reopen,omitempty" jsonschema:"Open it again instead."`
}

// AnnotationsResolve closes an annotation.
var AnnotationsResolve = &op.Op[AnnotationsResolveInput, AnnotationResult]{
	Name:    "annotations/resolve",
	Summary: "Close an annotation and leave the text as it is",
	Writes:  true,
	Run: func(_ context.Context, c *op.Call, in AnnotationsResolveInput) (AnnotationResult, error) {
		a, err := annotations.Resolve(c.Project, in.Annotation, in.Reopen)
		return annotationChanged(c, a, err)
	},
}
