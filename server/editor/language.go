package editor

import (
	"context"

	"galley/internal/editing"
	"galley/language"
	"galley/server/op"
)

var indexes = op.PerProject[language.Index]()

// asking runs a question about the document of a file.
func asking[Out any](c *op.Call, subject editing.Subject, ask func(*language.Document) Out) (out Out, err error) {
	d, err := indexes.Get(c).Open(c.Project, subject)
	if err != nil {
		return out, err
	}
	return ask(d), nil
}

var completeOp = &op.Op[editing.Cursor, editing.Completions]{
	Name:    "editor/complete",
	Summary: "Say what may be written at the cursor",
	Run: func(_ context.Context, c *op.Call, in editing.Cursor) (editing.Completions, error) {
		return asking(c, in.Subject, func(d *language.Document) editing.Completions { return d.Complete(in.Position) })
	},
}

var definitionOp = &op.Op[editing.Cursor, editing.Locations]{
	Name:    "editor/definition",
	Summary: "Find the definition of the label, citation key, macro or file at the cursor",
	Run: func(_ context.Context, c *op.Call, in editing.Cursor) (editing.Locations, error) {
		return asking(c, in.Subject, func(d *language.Document) editing.Locations { return d.Definition(in.Position) })
	},
}

var referencesOp = &op.Op[editing.Search, editing.Locations]{
	Name:    "editor/references",
	Summary: "List the uses of the label, citation key, macro or file at the cursor",
	Run: func(_ context.Context, c *op.Call, in editing.Search) (editing.Locations, error) {
		return asking(c, in.Subject, func(d *language.Document) editing.Locations { return d.References(in.Position, in.Definitions) })
	},
}

var symbolsOp = &op.Op[editing.SymbolSearch, editing.Symbols]{
	Name:    "editor/symbols",
	Summary: "List a file's headings, floats, labels and macros, or search its document's",
	Run: func(_ context.Context, c *op.Call, in editing.SymbolSearch) (editing.Symbols, error) {
		return asking(c, in.Subject, func(d *language.Document) editing.Symbols { return d.Symbols(in.Query) })
	},
}

var renameOp = &op.Op[editing.Renaming, editing.Renamed]{
	Name:    "editor/rename",
	Summary: "Give the edits that rename the label, citation key, macro or file at the cursor",
	Run: func(_ context.Context, c *op.Call, in editing.Renaming) (editing.Renamed, error) {
		d, err := indexes.Get(c).Open(c.Project, in.Subject)
		if err != nil {
			return editing.Renamed{}, err
		}
		return d.Rename(in.Position, in.Name)
	},
}

var relinkOp = &op.Op[editing.Moving, editing.Change]{
	Name:    "editor/relink",
	Summary: "Give the edits by which the project's names follow a file or folder that is about to move",
	Run: withBuffers(func(_ context.Context, c *op.Call, in editing.Moving) (editing.Change, error) {
		return language.Follow(c.Project, in.Move)
	}),
}
