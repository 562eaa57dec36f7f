package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"log"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"galley/internal/diag"
	"galley/internal/editing"
	"galley/server/op"
)

// reviewPause lets a word be finished before it is flagged, and the page come first.
const reviewPause = 400 * time.Millisecond

// The methods in this file are called with the server's lock held, unless they take it.

// document is a root or a deck of which a file is open.
type document struct {
	*workspace
	root string
	// inputs is empty while any file may matter, as after a build that could not run.
	inputs   []string
	findings []editing.Finding
	// asked is the sequence of the latest check, and current says that findings are its.
	asked   int
	current bool
	// over is closed when that check has ended.
	over chan struct{}
	// life ends when the document's last file is closed.
	life context.Context
	end  context.CancelFunc
}

func (d *document) reads(name string) bool {
	return len(d.inputs) == 0 || slices.Contains(d.inputs, name)
}

// review is what was found in one buffer without a build.
type review struct {
	findings []editing.Finding
	current  bool
	cancel   context.CancelFunc
}

func (r *review) stop() {
	r.current = false
	if r.cancel != nil {
		r.cancel()
	}
}

// changed follows a buffer that was opened, or edited at a position. differs says that builds would see another text.
func (b *buffer) changed(at *editing.Position, differs bool) {
	if b.ours {
		b.attach()
	}
	if differs {
		b.edits++
		b.recheck(func(d *document) bool { return d.root == b.root || d.reads(b.name) }, b, at)
	}
	if d := b.documents[b.root]; d == nil || !d.reads(b.name) {
		b.locate()
	}
	b.startReview(reviewPause)
}

// locate finds the buffer's document, and starts to check it if it is new.
func (b *buffer) locate() {
	b.sequence++
	s, subject, turn := b.server, b.subject(), b.sequence
	if at := s.cursor.buffer; subject.Root == "" && at != nil && at.workspace == b.workspace {
		subject.Root = at.root
	}
	s.spawn(func() {
		found, err := send(s.life, b.workspace, locateOp, subject)
		s.mu.Lock()
		defer s.mu.Unlock()
		if b.buffers[b.name] != b || turn < b.located || s.life.Err() != nil {
			return
		}
		b.located = turn
		b.root, b.failure = found.Root, nil
		if err != nil {
			start := editing.Position{Line: 1}
			b.failure = []editing.Finding{{Location: editing.Location{File: b.name, Range: editing.Range{From: start, To: start}}, Severity: diag.SeverityError, Code: diag.From(err).Code, Message: diag.From(err).Message}}
		}
		if ours := !found.Foreign; ours != b.ours {
			b.ours, b.review.findings = ours, nil
			if ours {
				b.attach()
			}
			b.startReview(0)
		}
		if b.root != "" && b.documents[b.root] == nil {
			d := &document{workspace: b.workspace, root: b.root}
			d.life, d.end = context.WithCancel(s.life)
			b.documents[b.root] = d
			d.check(nil, nil)
		}
		b.dropUnused()
		b.reportCursor()
		b.publish()
	})
}

// dropUnused forgets the documents that have no open file.
func (w *workspace) dropUnused() {
	buffers := slices.Collect(maps.Values(w.buffers))
	maps.DeleteFunc(w.documents, func(root string, d *document) bool {
		unused := !slices.ContainsFunc(buffers, func(b *buffer) bool { return b.root == root })
		if unused {
			d.end()
		}
		return unused
	})
}

func (w *workspace) recheck(affected func(*document) bool, edited *buffer, at *editing.Position) {
	for _, d := range w.documents {
		if affected(d) {
			d.check(edited, at)
		}
	}
}

// check starts a check at once. The workbench ends those that it makes useless.
func (d *document) check(edited *buffer, at *editing.Position) {
	s, over := d.server, make(chan struct{})
	d.sequence++
	d.asked, d.current, d.over = d.sequence, false, over
	in := editing.Checking{Turn: editing.Turn{Editor: s.editor, Sequence: d.asked}}
	in.Root, in.Buffers = d.root, d.unsavedBuffers()
	if at != nil {
		in.File, in.Position = edited.name, *at
	}
	s.spawn(func() {
		defer close(over)
		out, err := send(d.life, d.workspace, checkOp, in)
		if diag.Is(err, diag.CodeQueueFull) {
			op.Sleep(d.life, time.Duration(diag.From(err).RetryAfterMs)*time.Millisecond+retryPause)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		// A check that has been overtaken still tells which files matter. While all do, a program
		// that keeps writing in the project has every check overtaken.
		if err == nil && (d.asked == in.Sequence || len(d.inputs) == 0) {
			d.inputs = out.Inputs
		}
		switch {
		case d.asked != in.Sequence || d.life.Err() != nil:
		case diag.Is(err, diag.CodeQueueFull):
			d.check(nil, nil)
		default:
			if err != nil && !diag.Is(err, diag.CodeStopped) {
				s.showMessage(protocol.MessageTypeError, "Galley could not check "+d.root+": "+err.Error())
			}
			d.findings, d.current = out.Findings, true
			d.publish()
		}
	})
}

// publishPDF builds the saved files, once the check under way has done most of that work.
func (d *document) publishPDF() {
	s, over := d.server, d.over
	s.spawn(func() {
		<-over
		if _, err := send(s.life, d.workspace, publishOp, editing.Located{Root: d.root}); err != nil && s.life.Err() == nil {
			s.showMessage(protocol.MessageTypeError, "Galley could not write the PDF: "+err.Error())
		}
	})
}

func (b *buffer) startReview(after time.Duration) {
	s := b.server
	b.review.stop()
	if !b.ours {
		return
	}
	ctx, cancel := context.WithCancel(s.life)
	b.review.cancel = cancel
	s.spawn(func() {
		defer cancel()
		if !op.Sleep(ctx, after) {
			return
		}
		s.mu.Lock()
		subject := b.subject()
		s.mu.Unlock()
		out, err := send(ctx, b.workspace, reviewOp, subject)
		s.mu.Lock()
		defer s.mu.Unlock()
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			log.Printf("galley: %s: %v", b.name, err)
		}
		b.review.findings, b.review.current = out.Findings, true
		b.publish()
	})
}

// publish sends each file's findings if they have changed, or its text has. A file
// with findings from before the last edit waits until those have been made anew.
func (w *workspace) publish() {
	all, stale := map[string][]editing.Finding{}, map[string]bool{}
	add := func(findings []editing.Finding, current bool) {
		for _, f := range findings {
			all[f.File], stale[f.File] = append(all[f.File], f), stale[f.File] || !current
		}
	}
	for _, root := range slices.Sorted(maps.Keys(w.documents)) {
		add(w.documents[root].findings, w.documents[root].current)
	}
	for _, b := range w.buffers {
		add(b.failure, true)
		add(b.review.findings, b.review.current)
	}
	for name := range w.published {
		if _, still := all[name]; !still {
			all[name] = nil
		}
	}
	for name, findings := range all {
		params := &protocol.PublishDiagnosticsParams{URI: w.uriOf(name), Diagnostics: []protocol.Diagnostic{}}
		now := sentFindings{findings: findings}
		if b := w.buffers[name]; b != nil {
			now.version, params.Version = b.version, protocol.NewOptional(b.version)
		}
		if stale[name] || reflect.DeepEqual(now, w.published[name]) {
			continue
		}
		// Documents that share a file find the same faults in it.
		type identity struct {
			editing.Range
			message string
		}
		seen := map[identity]bool{}
		for _, f := range findings {
			if key := (identity{f.Range, f.Message}); !seen[key] {
				seen[key], params.Diagnostics = true, append(params.Diagnostics, toDiagnostic(f))
			}
		}
		w.published[name] = now
		if len(findings) == 0 {
			delete(w.published, name)
		}
		_ = w.server.client.PublishDiagnostics(w.server.life, params) // it fails only once the editor has left
	}
}

// sentFindings is what the editor was last sent for a file.
type sentFindings struct {
	findings []editing.Finding
	version  int32
}

var severities = map[diag.Severity]protocol.DiagnosticSeverity{
	diag.SeverityError: protocol.DiagnosticSeverityError, diag.SeverityWarning: protocol.DiagnosticSeverityWarning,
	diag.SeverityInfo: protocol.DiagnosticSeverityInformation,
}

func toDiagnostic(f editing.Finding) protocol.Diagnostic {
	severity := cmp.Or(severities[f.Severity], protocol.DiagnosticSeverityHint)
	return protocol.Diagnostic{Range: toRange(f.Range), Severity: severity, Code: protocol.String(f.Code), Source: protocol.NewOptional("galley"), Message: protocol.String(f.Message)}
}

// attach listens for the project's news, unless that is being done. After `galley stop`
// it waits for the writer's next edit.
func (w *workspace) attach() {
	if w.attached {
		return
	}
	s := w.server
	w.attached = true
	w.serveView()
	s.spawn(func() {
		_, err := sendWithRetries(s.life, w, attachOp, func() editing.Turn { return editing.Turn{Editor: s.editor} }, func(p op.Progress) {
			var news editing.News
			if json.Unmarshal(p.Data, &news) == nil {
				s.mu.Lock()
				defer s.mu.Unlock()
				w.handleNews(news)
			}
		})
		if s.life.Err() == nil && !diag.Is(err, diag.CodeStopped) {
			log.Printf("galley: %v", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		w.attached = false
	})
}

func (w *workspace) handleNews(news editing.News) {
	if news.Reveal != nil {
		w.reveal(*news.Reveal)
	}
	// A save brings nothing new: the buffer has been checked already.
	changed := slices.DeleteFunc(news.Changed, func(name string) bool { return w.buffers[name] != nil && !w.buffers[name].unsaved() })
	w.recheck(func(d *document) bool {
		return news.Everything || slices.ContainsFunc(changed, d.reads)
	}, nil, nil)
	settings := slices.ContainsFunc(changed, func(name string) bool { return strings.HasPrefix(filepath.Base(name), "galley") })
	for _, b := range w.buffers {
		if news.Everything || settings || len(changed) > 0 && b.root == "" {
			b.locate()
		}
		if news.Everything || settings || news.Annotations {
			b.startReview(0)
		}
	}
}
