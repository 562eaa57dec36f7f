package texlog

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"galley/compile/hints"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/lazy"
	"galley/internal/project"
)

const (
	// These two count each severity apart, so that no number of warnings hides an error.

	// maxEntries bounds the messages that are studied. TeX itself stops at a
	// hundred errors in one paragraph, but a loop can warn without end.
	maxEntries = 20000
	// maxHints bounds the costly part. Nobody reads further before building again.
	maxHints = 200
)

// report gathers the diagnostics of one run.
type report struct {
	*Run
	doc     *hints.Document
	list    []diag.Diagnostic
	seen    map[diag.Diagnostic]bool
	entries map[diag.Severity]int
	errors  int
	// repeats counts the times that TeX gave one message at one place.
	repeats map[string]int
	// cascades are the stretches of source in which errors follow from earlier ones.
	cascades []cascade
	// derailed says that a fault has left TeX astray for the rest of the document.
	derailed bool
	// clashed says that a package was refused its options, and so lacks what they load.
	clashed bool
	// disabled holds the packages that have said that they cannot work in this build.
	disabled map[string]bool
	// lostFonts holds the names and the families of the fonts that were not found, and the places that asked for them.
	lostFonts map[string]bool
	// lacksDatabase says that a .bib file is missing, and all its entries with it.
	lacksDatabase bool
	// said holds TeX's own words for each error in a file of the project.
	said map[string]bool
	// neverDefined holds the commands whose \newcommand was misspelt.
	neverDefined map[string]bool
	// stale are the errors in generated files, with TeX's words for them.
	stale map[diag.Diagnostic]string
	// labels, loaders and lineStarts remember what many messages may ask.
	labels     map[string][]place
	loaders    map[[2]string]place
	lineStarts map[string][]int
	// reported holds the suspects that have proven to be faults, and explainsRest says
	// that one of them may be the cause of any later error.
	reported     map[*hints.Suspect]bool
	explainsRest bool
	// indexUses is nil until an index warning needs it.
	indexUses map[string]indexUse
}

// place is an offset in a source. Without exact, only its line is known.
type place struct {
	*hints.Source
	at    int
	exact bool
}

func newReport(run *Run, opened []string) *report {
	r := &report{
		Run: run, entries: map[diag.Severity]int{}, seen: map[diag.Diagnostic]bool{}, repeats: map[string]int{}, said: map[string]bool{},
		disabled: map[string]bool{}, lostFonts: map[string]bool{}, lineStarts: map[string][]int{},
		reported: map[*hints.Suspect]bool{}, neverDefined: map[string]bool{}, stale: map[diag.Diagnostic]string{},
	}
	r.doc = &hints.Document{Project: run.Project, Root: run.Root, Dir: run.Dir, Files: slices.Clip(run.Sources), Loaded: opened, Read: run.Read}
	for _, log := range run.Bibliography {
		for _, name := range databases(log) {
			r.doc.Files = append(r.doc.Files, run.abs(name))
		}
	}
	return r
}

// rel gives a file that the log names as a diagnostic names it.
func (r *report) rel(name string) string { return r.Project.Rel(r.abs(name)) }

// generated reports whether the build wrote a file that the log names.
func (r *report) generated(name string) bool {
	return name != "" && r.Generated != nil && r.Generated(r.abs(name))
}

// own reports whether a file that the log names is one that the writer edits.
func (r *report) own(name string) bool {
	abs := r.abs(name)
	return name != "" && !r.generated(name) && (project.Within(r.Project.Root, abs) || slices.Contains(r.Sources, abs))
}

// source returns a file that the log names, or nil unless it is the writer's and can be read.
func (r *report) source(name string) *hints.Source {
	if !r.own(name) {
		return nil
	}
	return r.doc.Source(r.abs(name))
}

func (r *report) add(d diag.Diagnostic) {
	d.Message, d.Subject = strings.ToValidUTF8(d.Message, "\uFFFD"), strings.ToValidUTF8(d.Subject, "\uFFFD")
	if d.File == "" {
		d.File = r.Project.Rel(r.Root)
	}
	if !r.seen[d] {
		r.seen[d], r.list = true, append(r.list, d)
		if d.Severity == diag.SeverityError {
			r.errors++
		}
	}
}

func (r *report) addAt(d diag.Diagnostic, p place) {
	if p.Source != nil {
		d.File = r.Project.Rel(p.Path)
		d.Line, d.Column = p.Position(p.at)
		if !p.exact {
			d.Column = 0
		}
	}
	r.add(d)
}

func (r *report) addEntry(e *entry) {
	d := classify(e)
	r.entries[d.Severity]++
	if d.Code == noise || r.entries[d.Severity] > maxEntries {
		return
	}
	if r.doc.Exhausted() {
		r.addUnstudied(e, d)
		return
	}
	before := len(r.list)
	switch e.kind {
	case kindError:
		r.addError(e, d)
	case kindBox:
		r.addBox(e, d)
	case kindGlyph:
		r.addGlyph(e, d)
	case kindWarning:
		r.addWarning(e, d)
	}
	if len(r.list) > before && (d.Code == diag.OverfullBox || r.list[before].Line == 0 && d.Subject == "" && (d.Code == diag.TeXWarning || d.Code == diag.MissingGlyph)) {
		r.list[before].Hint = describe(e)
	}
}

// addUnstudied places a message by the log alone.
func (r *report) addUnstudied(e *entry, d diag.Diagnostic) {
	if e.kind == kindError && r.errors > 0 && !namesSomething(d.Code) {
		return // it most likely follows from those
	}
	if r.own(e.file) {
		d.File, d.Line = r.rel(e.file), e.line
	}
	r.add(d)
}

// nth picks among the places that a message may be about. TeX reports each in
// turn, all at the end of the construct that holds them.
func (r *report) nth(e *entry, d diag.Diagnostic, offsets []int) int {
	key := fmt.Sprint(e.file, e.line, len(e.source.read), d.Message)
	n := r.repeats[key]
	r.repeats[key]++
	return offsets[n%len(offsets)]
}

// anywhere returns the first place in the document at which a text stands.
func (r *report) anywhere(text string) place {
	for _, s := range r.doc.Sources() {
		if found := s.Find(text, s.All()); len(found) > 0 {
			return place{s, found[0], true}
		}
	}
	return place{}
}

// caller returns the command by which the writer's own files led to the file
// of an entry: a \usepackage, an \input, a \bibliography.
func (r *report) caller(e *entry) place {
	chain := append(slices.Clone(e.parents), e.file)
	for i := len(chain) - 2; i >= 0; i-- {
		if s := r.source(chain[i]); s != nil {
			return lazy.Entry(&r.loaders, [2]string{s.Path, chain[i+1]}, func() place { return loader(s, chain[i+1]) })
		}
	}
	return place{}
}

// loader finds the command in a source that reads a file.
func loader(s *hints.Source, file string) place {
	extension := filepath.Ext(file)
	stem := strings.TrimSuffix(filepath.Base(file), extension)
	at := func(span latex.Span) place {
		if found := s.Find(stem, span); len(found) > 0 {
			return place{s, found[0], true}
		}
		return place{s, span.From, true}
	}
	if class, ok := s.Class(); ok && extension == ".cls" {
		return at(class.Span)
	}
	for _, p := range s.Packages() {
		if filepath.Base(p.Name) == stem && extension == ".sty" {
			return at(p.Span)
		}
	}
	for _, input := range s.Inputs() {
		if strings.TrimSuffix(filepath.Base(input.Path), extension) == stem && extension != ".aux" {
			return at(input.Span)
		}
	}
	for _, library := range s.Libraries() {
		if strings.HasSuffix(stem, library.Name+".code") {
			return at(library.Span)
		}
	}
	readers := document.ListPrinters(extension)
	if strings.HasPrefix(stem, "beamer") {
		readers = []string{"usetheme", "usecolortheme", "usefonttheme"}
	}
	if len(readers) > 0 {
		for c := range s.Commands(readers...) {
			return place{s, c.From, true}
		}
	}
	// The rest are read as the document begins.
	if body, ok := s.Document(); ok {
		return place{s, body.From, false}
	}
	return place{}
}

// finish drops what a broken run makes untrue, and adds the hints.
func (r *report) finish() []diag.Diagnostic {
	r.markRefused()
	if r.errors > 0 {
		fatal := Fatal(r.Log)
		// LaTeX warns of a missing picture, and then its driver fails on it.
		lost := map[string]bool{}
		for _, d := range r.list {
			if d.Severity == diag.SeverityError && (d.Code == diag.MissingFile || d.Code == diag.ReadRefused) {
				lost[fmt.Sprint(d.File, d.Line)] = true
			}
		}
		r.list = slices.DeleteFunc(r.list, func(d diag.Diagnostic) bool {
			switch d.Code {
			case diag.UndefinedReference:
				return r.doc.HasLabel(d.Subject)
			case diag.UndefinedCitation:
				return r.doc.HasEntry(d.Subject) || r.lacksDatabase
			case diag.BibliographyError:
				return d.Message == emptyBibliography && r.lacksDatabase
			case diag.MissingFile:
				return d.Severity != diag.SeverityError && lost[fmt.Sprint(d.File, d.Line)]
			case diag.DamagedAux:
				return r.said[r.stale[d]]
			case diag.FontSubstituted:
				return r.lostFonts[familyOf(d.Subject)]
			case diag.MissingGlyph:
				return d.Subject == ""
			case diag.UnclosedBrace:
				return d.Severity != diag.SeverityError
			}
			return fatal && d.Code == diag.RerunNeeded
		})
	}
	r.doc.Faults = r.list
	met := map[diag.Severity]int{}
	for i := range r.list {
		if r.abandoned() {
			return nil
		}
		d := &r.list[i]
		met[d.Severity]++
		if d.Hint == "" && met[d.Severity] <= maxHints {
			d.Hint = strings.ToValidUTF8(r.doc.HintFor(*d).Text, "\uFFFD")
		}
	}
	return r.list
}

// markRefused rewords the errors behind which lies a read that the sandbox
// refused. TeX sees only a file that is not there.
func (r *report) markRefused() {
	for _, path := range r.Refused {
		stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		refused := diag.Diagnostic{
			Severity: diag.SeverityError, Code: diag.ReadRefused, Subject: path,
			Message: fmt.Sprintf("The document may not read %s, which is not part of the project", path),
			Hint:    fmt.Sprintf("If you trust the document, pass --allow-read %s.", path),
		}
		explained := false
		for i, d := range r.list {
			missing := d.Code == diag.MissingFile || d.Code == diag.MissingPackage
			base := filepath.Base(d.Subject)
			if missing && (base == stem || strings.TrimSuffix(base, filepath.Ext(base)) == stem || base == filepath.Base(path)+".tex") ||
				d.Code == diag.TeXError && strings.Contains(d.Message, filepath.Base(path)) {
				refused.File, refused.Line, refused.Column = d.File, d.Line, d.Column
				r.list[i], explained = refused, true
			}
		}
		if !explained && !slices.ContainsFunc(r.list, func(d diag.Diagnostic) bool {
			return d.Code == diag.ReadRefused && strings.HasPrefix(filepath.Base(d.Subject), stem)
		}) {
			r.addAt(refused, r.anywhere(stem))
		}
	}
}
