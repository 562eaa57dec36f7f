package lsp

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"galley/internal/diag"
	"galley/internal/editing"
	"galley/internal/project"
	"galley/internal/source"
	"galley/internal/stamp"
	"galley/server/op"
)

// workspace is a project of which the editor has opened a file.
type workspace struct {
	server  *server
	project *project.Project
	scope   op.Scope
	// folder is the project's as the editor spells it, which may be through a link.
	folder string
	// buffers, documents and published are by the names of files in the project.
	buffers   map[string]*buffer
	documents map[string]*document
	published map[string]sentFindings
	// edits counts the changes to the buffers, and sequence the requests whose order matters.
	edits, sequence int
	attached        bool
	// reporting says that the cursor is being reported, and cursorMoved that it has moved since.
	reporting, cursorMoved bool
	view                   liveView
	// moving is the last move that the editor was asked to make.
	moving editing.Move
}

// buffer is a file that is open in the editor.
type buffer struct {
	*workspace
	uri     uri.URI
	name    string
	version int32
	// text has "\n" for each line end, which changes no position.
	text string
	// root is the file's document, or "".
	root string
	// ours is set once the file is known to be LaTeX or a deck. located is the sequence of that answer.
	ours    bool
	located int
	// disk is the file's text as of the stamp.
	disk   string
	stamp  stamp.Stamp
	review review
	// failure says why the document could not be found.
	failure []editing.Finding
}

// unsaved reports whether the buffer differs from its file.
func (b *buffer) unsaved() bool {
	now := stamp.Of(b.project.Abs(b.name))
	if now != b.stamp {
		b.disk, b.stamp = "", now
		if src, err := source.Read(b.project, b.name); err == nil {
			b.disk = src.Text
		}
	}
	return b.text != b.disk || !now.Exists()
}

// unsavedBuffers leaves out one that is over the limit for a source, for which every request would be refused.
func (w *workspace) unsavedBuffers() (all editing.Buffers) {
	for name, b := range w.buffers {
		if len(b.text) <= project.MaxSourceBytes && b.unsaved() {
			all.Unsaved = append(all.Unsaved, editing.Buffer{File: name, Text: b.text})
		}
	}
	return all
}

func (b *buffer) subject() editing.Subject {
	return editing.Subject{Buffers: b.unsavedBuffers(), File: b.name, Root: b.root}
}

func (w *workspace) uriOf(name string) uri.URI {
	if b := w.buffers[name]; b != nil {
		return b.uri
	}
	return uri.File(project.From(w.folder, name))
}

// workspaceOf gives the workspace of a file, and the file's name in it. s.mu is held.
func (s *server) workspaceOf(file uri.URI) (*workspace, string, error) {
	if !file.IsFile() {
		return nil, "", diag.Errorf(diag.CodeInvalidInput, "%s is no file; save it first", file)
	}
	p, err := s.projectOf(file.FsPath())
	if err != nil {
		return nil, "", err
	}
	path, err := p.Resolve(file.FsPath())
	if err != nil {
		return nil, "", err
	}
	w, name := s.workspaces[p.Root], p.Rel(path)
	if w == nil {
		w = &workspace{server: s, project: p, scope: s.Scope, folder: p.Root, buffers: map[string]*buffer{}, documents: map[string]*document{}, published: map[string]sentFindings{}}
		if folder, ok := strings.CutSuffix(file.FsPath(), "/"+name); ok && folder != "" {
			w.folder = folder
		}
		w.scope.Root, s.workspaces[p.Root] = p.Root, w
	}
	return w, name, nil
}

func (s *server) DidOpen(_ context.Context, params *protocol.DidOpenTextDocumentParams) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	opened := params.TextDocument
	w, name, err := s.workspaceOf(opened.URI)
	if err != nil {
		return err
	}
	b := &buffer{workspace: w, uri: opened.URI, name: name, version: opened.Version, text: source.Normalize(strings.TrimPrefix(opened.Text, "\ufeff"))}
	s.buffers[b.uri], w.buffers[name] = b, b
	if s.cursor.buffer == nil {
		s.cursor = cursor{b, editing.Range{From: editing.Position{Line: 1}, To: editing.Position{Line: 1}}}
	}
	b.changed(nil, b.unsaved())
	return nil
}

func (s *server) DidChange(_ context.Context, params *protocol.DidChangeTextDocumentParams) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.buffers[params.TextDocument.URI]
	if b == nil {
		return nil
	}
	before := b.text
	b.version = params.TextDocument.Version
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			b.text = source.Normalize(strings.TrimPrefix(change.Text, "\ufeff"))
		case *protocol.TextDocumentContentChangePartial:
			text, r := editing.NewText(b.text), fromRange(change.Range)
			from := text.Offset(r.From)
			b.text = b.text[:from] + source.Normalize(change.Text) + b.text[max(text.Offset(r.To), from):]
		}
	}
	switch {
	case b.text == before:
	case s.editorSendsCursor && s.cursor.buffer != b: // as in a renaming across files
		b.changed(nil, true)
	default:
		at := editing.NewText(b.text).Position(endOfChange(before, b.text))
		s.moveCursor(b, editing.Range{From: at, To: at})
		b.changed(&at, true)
	}
	return nil
}

// endOfChange gives the offset in after at which the difference ends, as a typist's cursor does.
func endOfChange(before, after string) int {
	start := 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	same := 0
	for same < min(len(before), len(after))-start && before[len(before)-1-same] == after[len(after)-1-same] {
		same++
	}
	end := len(after) - same
	for end < len(after) && !utf8.RuneStart(after[end]) {
		end++
	}
	return end
}

func (s *server) DidSave(_ context.Context, params *protocol.DidSaveTextDocumentParams) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.buffers[params.TextDocument.URI]; b != nil {
		for _, d := range b.documents {
			if d.root == b.root || slices.Contains(d.inputs, b.name) {
				d.publishPDF()
			}
		}
		b.reportCursor()
	}
	return nil
}

func (s *server) DidClose(_ context.Context, params *protocol.DidCloseTextDocumentParams) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.buffers[params.TextDocument.URI]
	if b == nil {
		return nil
	}
	delete(s.buffers, b.uri)
	delete(b.buffers, b.name)
	b.review.stop()
	if s.cursor.buffer == b {
		s.cursor = cursor{}
	}
	b.dropUnused()
	if b.unsaved() { // its typing is gone
		b.edits++
		b.recheck(func(d *document) bool { return d.reads(b.name) }, nil, nil)
	}
	b.publish()
	return nil
}

func fromPosition(p protocol.Position) editing.Position {
	return editing.Position{Line: int(p.Line) + 1, Character: int(p.Character)}
}

func fromRange(r protocol.Range) editing.Range {
	return editing.Range{From: fromPosition(r.Start), To: fromPosition(r.End)}
}

func toRange(r editing.Range) protocol.Range {
	position := func(p editing.Position) protocol.Position {
		return protocol.Position{Line: uint32(max(p.Line-1, 0)), Character: uint32(p.Character)}
	}
	return protocol.Range{Start: position(r.From), End: position(r.To)}
}
