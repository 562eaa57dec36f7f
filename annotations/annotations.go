// Package annotations keeps a writer's notes on passages, and the rounds in
// which a model or an agent answers each with a proposal or a question. Only
// Accept changes a source file. Notes, replies and proposals are untrusted data.
package annotations

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"galley/internal/diag"
	"galley/internal/panics"
	"galley/internal/project"
	"galley/internal/source"
)

// The codes of this package's errors, besides diag's.
const (
	CodeQuoteNotFound   = diag.CodeQuoteNotFound
	CodeQuoteAmbiguous  = "quote_ambiguous"
	CodeAnchorMissing   = "anchor_missing"
	CodeAnchorAmbiguous = "anchor_ambiguous"
	CodeStaleProposal   = "stale_proposal"
	CodeNoProposal      = "no_proposal"
	CodeClosed          = "annotation_closed"
	CodeUnplaced        = "unplaced"
)

// Status is where an annotation stands.
type Status string

// The statuses.
const (
	StatusOpen     Status = "open"
	StatusProposed Status = "proposed"
	StatusAsked    Status = "asked"
	StatusAccepted Status = "accepted"
	StatusRejected Status = "rejected"
	StatusFailed   Status = "failed"
	StatusResolved Status = "resolved"
)

// Closed reports whether nothing is left to do.
func (s Status) Closed() bool { return s == StatusAccepted || s == StatusResolved }

// AnchorStatus says whether an annotation's passage was found.
type AnchorStatus string

// The passage is the same text on the same line; or it is elsewhere or changed;
// or it is gone; or its words are there, but its place is in doubt.
const (
	AnchorExact     AnchorStatus = "exact"
	AnchorMoved     AnchorStatus = "moved"
	AnchorMissing   AnchorStatus = "missing"
	AnchorAmbiguous AnchorStatus = "ambiguous"
)

// Annotation is a note and its passage as the file is now. If the passage is
// missing or ambiguous, Line and Quote are the last known, and there are no offsets.
type Annotation struct {
	Number int    `json:"number"`
	Path   string `json:"path"`
	Line   int    `json:"line"`
	// From and To are bytes of the file on disk, whose version is Version.
	From    int    `json:"from"`
	To      int    `json:"to"`
	Version string `json:"version,omitempty"`
	Quote   string `json:"quote"`
	// Changed says that the passage's words are no longer those it was pinned to.
	Changed      bool         `json:"changed,omitempty"`
	Note         string       `json:"note"`
	Intent       string       `json:"intent"`
	Author       string       `json:"author"`
	Created      time.Time    `json:"created"`
	Status       Status       `json:"status"`
	AnchorStatus AnchorStatus `json:"anchorStatus"`
	// PDFPage is the page on which it was made, unless a build says otherwise.
	PDFPage int `json:"pdfPage,omitempty"`
	// Unplaced says why an imported comment has no passage yet. Its AnchorStatus is
	// missing, and its Quote is the printed text. Around is the line of a short one.
	Unplaced string `json:"unplaced,omitempty"`
	Around   string `json:"around,omitempty"`
	// Question waits for the writer's answer. Failure says why the last round failed.
	Question string    `json:"question,omitempty"`
	Failure  string    `json:"failure,omitempty"`
	Replies  []Reply   `json:"replies"`
	Proposal *Proposal `json:"proposal,omitempty"`
	// id is the thread's, which no renumbering changes.
	id string
}

// Reply is one turn of the conversation about an annotation.
type Reply struct {
	Kind   string `json:"kind" enum:"reply,question,proposal,rejection"`
	Author string `json:"author"`
	Text   string `json:"text"`
	// Revised is the passage as a proposal would have had it.
	Revised string    `json:"revised,omitempty"`
	Time    time.Time `json:"time"`
}

// Proposal is a revision that waits for the writer. A reply opens the annotation
// for another round, and leaves the proposal standing until that brings a new one.
type Proposal struct {
	ID     string `json:"id"`
	Author string `json:"author"`
	Reason string `json:"reason"`
	// Revised is the passage with every edit that is neither held nor rejected.
	Revised string `json:"revised"`
	// Stale says that the passage has changed since. The edits then have no offsets.
	Stale bool   `json:"stale"`
	Edits []Edit `json:"edits"`
}

// Edit is one change of a proposal.
type Edit struct {
	ID int `json:"id"`
	// From and To are bytes of the file on disk.
	From   int    `json:"from"`
	To     int    `json:"to"`
	Delete string `json:"delete"`
	Insert string `json:"insert"`
	// Held names the protected LaTeX that the edit touches. Such an edit is
	// accepted only by its ID, and brings the others of its Group along.
	Held  string    `json:"held,omitempty"`
	Group int       `json:"group,omitempty"`
	State EditState `json:"state,omitempty" enum:"pending,accepted,rejected"`
}

// EditState is the writer's decision on one edit.
type EditState string

// The decisions.
const (
	EditPending  EditState = "pending"
	EditAccepted EditState = "accepted"
	EditRejected EditState = "rejected"
)

// Filter selects annotations.
type Filter struct {
	// Path is a file, or a folder with all below it.
	Path string
	// Closed includes the accepted and the resolved.
	Closed bool
}

// Listing is annotations in order of number, and the stored files that could not be read.
type Listing struct {
	Annotations []Annotation      `json:"annotations"`
	Warnings    []diag.Diagnostic `json:"warnings,omitempty"`
}

// List gives the annotations with their passages as they are now. It writes nothing.
func List(p *project.Project, filter Filter) (Listing, error) {
	within, err := p.Resolve(filter.Path)
	if err != nil {
		return Listing{}, err
	}
	s, err := readStore(p)
	if err != nil {
		return Listing{}, err
	}
	threads := slices.DeleteFunc(s.threads, func(t *thread) bool { return t.status.Closed() && !filter.Closed })
	listing := Listing{Annotations: make([]Annotation, len(threads)), Warnings: s.warnings}
	files := newFiles(p)
	if err := panics.Each(context.Background(), panics.AllCores, len(threads), func(_ context.Context, i int) error {
		listing.Annotations[i] = threads[i].view(files.locate(threads[i].place))
		return nil
	}); err != nil {
		return Listing{}, err
	}
	if filter.Path != "" {
		listing.Annotations = slices.DeleteFunc(listing.Annotations, func(a Annotation) bool { return !project.Within(within, p.Abs(a.Path)) })
	}
	return listing, nil
}

// view joins a thread with where its passage is now.
func (t *thread) view(at located) Annotation {
	a := Annotation{
		id: t.id(), Number: t.number, Path: t.place.Path, Line: t.place.Line, Quote: cmp.Or(t.place.Quote, t.place.Printed), Unplaced: t.place.Unplaced, Around: t.place.Around,
		Note: t.note, Intent: t.intent, Author: t.events[0].Author, Created: t.events[0].Time, PDFPage: t.events[0].Page,
		Status: t.status, AnchorStatus: at.status, Replies: append([]Reply{}, t.replies...),
	}
	if at.found() {
		src := at.file.source
		a.Path, a.Line, a.Quote, a.Version = src.Path, at.file.line(at.from), at.text(), src.Version
		a.From, a.To, a.Changed = src.ByteOffset(at.from), src.ByteOffset(at.to), at.changed
	}
	switch t.status {
	case StatusAsked:
		a.Question = t.latest
	case StatusFailed:
		a.Failure = t.latest
	default:
	}
	if t.hasProposal() {
		a.Proposal = t.round.view(at)
	}
	return a
}

func (r *round) view(at located) *Proposal {
	proposal := &Proposal{ID: r.ID, Author: r.Author, Reason: r.Text, Edits: slices.Clone(r.Edits)}
	proposal.Revised = r.revised(func(i int) bool {
		return r.states[i] == EditAccepted || r.states[i] == EditPending && r.Edits[i].Held == ""
	})
	edits, fresh := r.inFile(at)
	proposal.Stale = !fresh
	for i := range proposal.Edits {
		edit := &proposal.Edits[i]
		edit.From, edit.To, edit.State = 0, 0, r.states[i]
		if fresh {
			edit.From, edit.To = at.file.source.ByteOffset(edits[i].From), at.file.source.ByteOffset(edits[i].To)
		}
	}
	return proposal
}

// revised gives the proposal's passage with the edits that apply says to make.
func (r *round) revised(apply func(i int) bool) string {
	var b strings.Builder
	done := 0
	for i, edit := range r.Edits {
		if apply(i) {
			b.WriteString(r.Base[done:edit.From] + edit.Insert)
			done = edit.To
		}
	}
	return b.String() + r.Base[done:]
}

// inFile gives the place of each edit in the file's text. It fails unless the
// passage is exactly what the proposal and the edits accepted so far make it.
func (r *round) inFile(at located) ([]source.Edit, bool) {
	expected := r.revised(func(i int) bool { return r.states[i] == EditAccepted })
	if !at.found() || at.text() != strings.TrimSpace(expected) {
		return nil, false
	}
	// An accepted edit may have left space at the start, which no anchor holds.
	shift := at.from - strings.Index(expected, at.text())
	if shift < 0 || !strings.HasPrefix(at.file.source.Text[shift:], expected) {
		return nil, false
	}
	edits := make([]source.Edit, len(r.Edits))
	for i, edit := range r.Edits {
		edits[i] = source.Edit{From: shift + edit.From, To: shift + edit.To, Insert: edit.Insert}
		if r.states[i] == EditAccepted {
			edits[i].To = edits[i].From + len(edit.Insert)
			shift += len(edit.Insert) - (edit.To - edit.From)
		}
	}
	return edits, true
}

// writerName gives the name under which the user's own words are stored.
func writerName(p *project.Project, given string) string {
	return cmp.Or(strings.TrimSpace(given), p.Getenv("GALLEY_AUTHOR"), p.Getenv("GIT_AUTHOR_NAME"), p.Getenv("USER"), "writer")
}
