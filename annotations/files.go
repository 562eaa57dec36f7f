package annotations

import (
	"io/fs"
	"slices"
	"sort"
	"strings"
	"sync"

	"galley/annotations/anchor"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/lazy"
	"galley/internal/project"
	"galley/internal/source"
	"galley/proofread"
)

// maxSearchedFiles bounds the search for a file that was renamed.
const maxSearchedFiles = 2000

// place is where an annotation was pinned.
type place struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	anchor.Anchor
	// Offset holds in the text of this Version of the file, and saves the search.
	Offset  int    `json:"offset"`
	Version string `json:"version"`
	// AlsoIn lists the document's other files that had the same words.
	AlsoIn []string `json:"alsoIn,omitempty"`
	// Deleted says that an accepted proposal removed the whole passage.
	Deleted bool `json:"deleted,omitempty"`
	// Unplaced says why a comment of a PDF has no passage, and Printed is the text
	// that it marks. Path is then the document's root.
	Unplaced string `json:"unplaced,omitempty"`
	Printed  string `json:"printed,omitempty"`
	// Around is the line that a short Printed stands in.
	Around string `json:"around,omitempty"`
}

// files is the sources as one operation sees them. Each is read once, and
// indexed or scanned only if that is needed. It is safe for concurrent use.
type files struct {
	project *project.Project
	all     func() []string

	mu   sync.Mutex
	read map[string]func() (*file, error)

	finding   sync.Mutex
	documents map[string]documentFiles
}

type file struct {
	source *source.Source
	text   func() *anchor.Text
	scan   func() *latex.File
	breaks func() []int
}

func newFiles(p *project.Project) *files {
	return &files{project: p, read: map[string]func() (*file, error){}, all: sync.OnceValue(func() (paths []string) {
		_ = p.Walk("", func(path string) error { // What cannot be listed is not searched.
			if document.KindOf(path) == document.Text || proofread.IsMarkdown(path) {
				paths = append(paths, path)
			}
			if len(paths) == maxSearchedFiles {
				return fs.SkipAll
			}
			return nil
		})
		return paths
	})}
}

func (f *files) get(path string) (*file, error) {
	f.mu.Lock()
	read := lazy.Entry(&f.read, path, func() func() (*file, error) {
		return sync.OnceValues(func() (*file, error) {
			if _, err := f.project.Resolve(path); err != nil {
				return nil, err
			}
			src, err := source.Read(f.project, path)
			if err != nil {
				return nil, err
			}
			return newFile(src), nil
		})
	})
	f.mu.Unlock()
	return read()
}

// replace makes source the content of its file from now on.
func (f *files) replace(src *source.Source) *file {
	wrapped := newFile(src)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.read[src.Path] = func() (*file, error) { return wrapped, nil }
	return wrapped
}

func newFile(src *source.Source) *file {
	return &file{
		source: src,
		text:   sync.OnceValue(func() *anchor.Text { return anchor.NewText(src.Text) }),
		scan:   sync.OnceValue(func() *latex.File { return latex.Parse(src.Text) }),
		breaks: sync.OnceValue(func() (breaks []int) {
			end := 0
			for line := range strings.Lines(src.Text) {
				end += len(line)
				breaks = append(breaks, end)
			}
			return breaks
		}),
	}
}

// documentFiles is a document and the paths of its files.
type documentFiles struct {
	document.Document
	paths []string
}

// documentOf gives the document that a file is part of, or else the file on its own.
func (f *files) documentOf(in *file) documentFiles {
	f.finding.Lock()
	defer f.finding.Unlock()
	path := in.source.Path
	// Most projects have one document, and one look-up then serves all its files.
	for _, name := range []string{"", path} {
		found := lazy.Entry(&f.documents, name, func() documentFiles { return f.findDocument(name) })
		if slices.Contains(found.paths, path) {
			return found
		}
	}
	return documentFiles{document.Document{Root: f.project.Abs(path)}, []string{path}}
}

func (f *files) findDocument(name string) documentFiles {
	// Editions of a book share their chapters, and any of them will do.
	docs, err := document.FindAll(f.project, name, nil)
	if err != nil {
		return documentFiles{}
	}
	return documentFiles{docs[0], f.sources(docs[0])}
}

func (f *files) sources(doc document.Document) []string {
	var paths []string
	for _, path := range document.Sources(f.project, doc) {
		paths = append(paths, f.project.Rel(path))
	}
	return paths
}

func (f *file) line(offset int) int { return sort.SearchInts(f.breaks(), offset+1) + 1 }

// pin describes the text from..to of a file, which must not begin or end in space.
func (f *files) pin(in *file, from, to int) *place {
	p := &place{Path: in.source.Path, Line: in.line(from), Anchor: in.text().Anchor(from, to), Offset: from, Version: in.source.Version}
	words := strings.Fields(p.Quote)
	for _, path := range f.documentOf(in).paths {
		other, err := f.get(path)
		// Most files lack one of the words, which spares indexing them.
		if err == nil && path != p.Path && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(other.source.Text, word) }) && other.text().Holds(&p.Anchor) {
			p.AlsoIn = append(p.AlsoIn, path)
		}
	}
	return p
}

// located is where a passage is now, in the text of its file.
type located struct {
	file     *file
	from, to int
	status   AnchorStatus
	changed  bool
}

func (l located) found() bool  { return l.file != nil }
func (l located) text() string { return l.file.source.Text[l.from:l.to] }

func (f *files) locate(p *place) located {
	own, err := f.get(p.Path)
	switch {
	case p.Deleted || p.Quote == "":
		return located{status: AnchorMissing}
	case diag.Is(err, diag.CodeNotFound):
		return f.locateElsewhere(p, f.all())
	case err != nil:
		return located{status: AnchorMissing}
	}
	text := own.source.Text
	if own.source.Version == p.Version && p.Offset >= 0 && p.Offset <= len(text) && strings.HasPrefix(text[p.Offset:], p.Quote) {
		return located{file: own, from: p.Offset, to: p.Offset + len(p.Quote), status: AnchorExact}
	}
	match, outcome := own.text().Find(&p.Anchor)
	if outcome == anchor.Found {
		at := located{file: own, from: match.From, to: match.To, status: AnchorMoved, changed: !match.Intact}
		if at.text() == p.Quote && own.line(at.from) == p.Line {
			at.status = AnchorExact
		}
		return at
	}
	if outcome == anchor.InDoubt {
		return located{status: AnchorAmbiguous}
	}
	if own.text().Holds(&p.Anchor) || !p.IsDistinct() {
		return located{status: AnchorMissing}
	}
	// Only the document's own files count: a copy of an old draft has the words too.
	return f.locateElsewhere(p, f.documentOf(own).paths)
}

// locateElsewhere follows a passage into another file, if exactly one has gained it.
func (f *files) locateElsewhere(p *place, paths []string) located {
	missing := located{status: AnchorMissing}
	var holder *file
	for _, path := range paths {
		if path == p.Path || slices.Contains(p.AlsoIn, path) {
			continue
		}
		if other, err := f.get(path); err == nil && other.text().Holds(&p.Anchor) {
			if holder != nil && holder.source.Path != other.source.Path {
				return located{status: AnchorAmbiguous}
			}
			holder = other
		}
	}
	if holder == nil {
		return missing
	}
	match, outcome := holder.text().Find(&p.Anchor)
	if outcome == anchor.InDoubt {
		return located{status: AnchorAmbiguous}
	}
	if outcome == anchor.Gone || !match.Intact {
		return missing
	}
	return located{file: holder, from: match.From, to: match.To, status: AnchorMoved}
}

// passageOf finds a thread's passage, or says that it is missing or in doubt.
func (f *files) passageOf(t *thread) (located, error) {
	const advice = "resolve it, or pin it with `galley annotate update %[1]d --quote TEXT --line N`"
	at := f.locate(t.place)
	switch {
	case t.place.Unplaced != "":
		return at, diag.Errorf(CodeAnchorMissing, "annotation %[1]d has not been placed in %[2]s; "+advice, t.number, t.place.Path)
	case at.status == AnchorAmbiguous:
		return at, diag.Errorf(CodeAnchorAmbiguous, "the passage of annotation %[1]d, last seen in %[2]s, cannot be told from a copy; "+advice, t.number, t.place.Path)
	case !at.found():
		return at, diag.Errorf(CodeAnchorMissing, "the passage of annotation %[1]d is no longer in %[2]s; "+advice, t.number, t.place.Path)
	}
	return at, nil
}
