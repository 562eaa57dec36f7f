// Package editor holds what only an editor needs of the server: files to read and
// save, the document's index, news of changes on disk, and the PDFs on screen.
package editor

import (
	"context"

	"galley/compile"
	"galley/compile/queue"
	"galley/deck"
	"galley/fix"
	"galley/internal/diag"
	"galley/internal/editing"
	"galley/proofread"
	"galley/server/op"
)

// Features are those whose state or settings the server holds.
type Features struct {
	// Build builds a document and publishes its PDF. unasked says that the writer has only opened it.
	Build     func(ctx context.Context, c *op.Call, request compile.Request, unasked bool) (*compile.Result, []diag.Diagnostic, error)
	Deck      func(c *op.Call, name string, class queue.Class) (*deck.Renderer, deck.Request, error)
	Flags     func(ctx context.Context, c *op.Call, file string) ([]proofread.Flag, error)
	Proofread func(context.Context, *op.Call, proofread.Request) (*proofread.Report, error)
	Fix       func(c *op.Call, root string, rulesOnly bool) (fix.Request, error)
}

// Ops lists the editor's operations.
func Ops(f Features) op.Catalog {
	return op.List(
		filesOp, readOp, saveOp, folderOp, moveOp, deleteOp, addOp, zipOp, insertionOp, searchOp, replaceOp,
		sessionOp, pictureOp,
		rootOp, indexOp, imageOp, textOp, downloadOp,
		forwardOp, inverseOp, reportOp, Context,
		completeOp, definitionOp, referencesOp, renameOp, relinkOp, symbolsOp, hoverOp,
		locateOp, actionsOp, lookOp, attachOp, liveOp, revealOp,
		&op.Op[typesetInput, typesetResult]{Name: "editor/typeset", Summary: "Build a document for the page to show, the edited page first", Run: withBuffers(f.typeset)},
		&op.Op[editing.Checking, editing.Findings]{Name: "editor/check", Private: true, Run: withBuffers(f.check)},
		&op.Op[editing.Subject, editing.Findings]{Name: "editor/review", Private: true, Run: withBuffers(f.review)},
		&op.Op[editing.Performing, editing.Outcome]{Name: "editor/perform", Private: true, Run: f.perform},
		&op.Op[editing.Located, struct{}]{Name: "editor/publish", Private: true, Run: f.publish},
		&op.Op[struct{}, slideResult]{Name: slideOpName, Summary: "Draw the slide that the live view is to show", Run: f.slide},
	)
}

type sessionResult struct {
	Project  string `json:"project"`
	ReadOnly bool   `json:"readOnly"`
}

var sessionOp = &op.Op[struct{}, sessionResult]{
	Name:    "editor/session",
	Summary: "Say which project is served, and whether it may be changed",
	Run: func(_ context.Context, c *op.Call, _ struct{}) (sessionResult, error) {
		return sessionResult{Project: c.Project.Root, ReadOnly: c.Project.ReadOnly}, nil
	},
}
