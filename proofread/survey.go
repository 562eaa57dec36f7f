package proofread

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/panics"
	"galley/internal/project"
	"galley/proofread/lint"
)

// Memory keeps what was counted in the files of the document last read, so that a
// paragraph of a book is checked without reading the book again. It is safe for
// concurrent use.
type Memory struct {
	mutex sync.Mutex
	// scans are the files from which learnt was learnt.
	scans  []*latex.File
	learnt *latex.Definitions
	// files were read with definitions.
	definitions *latex.Definitions
	files       map[fileState]*fileSurvey
}

// fileState is all that a file's survey depends on, besides the definitions.
type fileState struct {
	path, version, locale string
	isBody, aside         bool
}

// fileSurvey is what one file says about the document's words.
type fileSurvey struct {
	// census is nil unless the file has running text.
	census *lint.Census
	terms  []string
}

// learn gives a document's definitions. The model scans a file again only if it has changed.
func (m *Memory) learn(model *document.Model) *latex.Definitions {
	scans := make([]*latex.File, len(model.Files))
	for i, f := range model.Files {
		scans[i] = f.File
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !slices.Equal(scans, m.scans) {
		m.scans, m.learnt = scans, model.Definitions()
	}
	return m.learnt
}

func (m *Memory) recall(definitions *latex.Definitions) map[fileState]*fileSurvey {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !reflect.DeepEqual(definitions, m.definitions) {
		return nil
	}
	return m.files
}

func (m *Memory) keep(definitions *latex.Definitions, files map[fileState]*fileSurvey) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.definitions, m.files = definitions, files
}

// survey reads the prose of the targets, and counts the words of their whole document.
// The targets are the first of its Files. Markdown has no model.
func (m *Memory) survey(ctx context.Context, p *project.Project, model *document.Model, targets []*target) (*lint.Document, error) {
	// files has the model's file for each target, which may be nil, and then all the others.
	files := make([]*document.File, len(targets))
	var definitions *latex.Definitions
	if model != nil {
		definitions = m.learn(model)
		var others []*document.File
		position := map[string]int{}
		for i, d := range targets {
			position[d.Path] = i
		}
		for _, f := range slices.Concat(model.Files, model.Bibliographies) {
			if i, isTarget := position[f.Source.Path]; isTarget {
				files[i] = f
			} else if f.Err == nil && checkSize(len(f.Src)) == nil {
				others = append(others, f)
			}
		}
		files = slices.Concat(files, others)
	}
	named, known := documentLanguages(model), m.recall(definitions)
	states, surveys := make([]fileState, len(files)), make([]*fileSurvey, len(files))
	err := panics.Each(ctx, panics.AllCores, len(files), func(_ context.Context, i int) error {
		f, state := files[i], &states[i]
		if f != nil {
			*state = named.stateOf(f)
		}
		if i < len(targets) {
			d := targets[i]
			d.prose = d.readProse(named.passages(d.manuscript, state.path), state.aside)
			state.version, state.isBody = d.Version, true
			surveys[i] = &fileSurvey{lint.Count(d.prose.tokens), ownTerms(d.file)}
		} else if surveys[i] = known[*state]; surveys[i] == nil {
			surveys[i] = surveyFile(f, *state, named, definitions)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	doc := &lint.Document{Terms: map[string]bool{}}
	kept := map[fileState]*fileSurvey{}
	var counted []*document.File
	for i, s := range surveys {
		if i >= len(targets) {
			kept[states[i]] = s
		}
		if s.census != nil {
			doc.Files, counted = append(doc.Files, s.census), append(counted, files[i])
		}
		for _, term := range s.terms {
			doc.Terms[term] = true
		}
	}
	if len(kept) > 0 {
		m.keep(definitions, kept)
	}
	doc.Order = readingOrder(model, counted)
	doc.Listed, err = readWordList(p)
	return doc, err
}

func (l languages) stateOf(f *document.File) fileState {
	state := fileState{path: f.Path, version: f.Source.Version}
	if document.KindOf(f.Path) != document.Text {
		return state
	}
	_, begins := f.Document()
	state.isBody, state.locale = f.InBody || begins, l.atStart[f.Path]
	for _, general := range slices.Sorted(maps.Keys(l.variants)) {
		state.locale += " " + l.variants[general]
	}
	for inner := f; inner.Parent != nil; inner = inner.Parent {
		state.aside = state.aside || slices.ContainsFunc(slices.Collect(inner.Parent.Around(inner.At.From)), isAside)
	}
	return state
}

func surveyFile(f *document.File, state fileState, named languages, definitions *latex.Definitions) *fileSurvey {
	s := &fileSurvey{terms: ownTerms(f.File)}
	for _, entry := range f.Entries {
		s.terms = append(s.terms, referenceWords(entry.Title+" "+entry.Author)...)
	}
	if state.isBody {
		m := newManuscript(f.Source.Text, Options{Definitions: definitions})
		s.census = lint.Count(m.readProse(named.passages(m, f.Path), state.aside).tokens)
	}
	return s
}

var withoutBraces = strings.NewReplacer("{", "", "}", "")

func referenceWords(text string) []string {
	return lettersOnly(strings.ToLower(withoutBraces.Replace(text)))
}

// ownTerms gives the words of a file's lists of references and those that its macros print, and the macros'
// names if those are long enough to be words.
func ownTerms(f *latex.File) (terms []string) {
	const shortest = 5 // bytes; shorter names are abbreviations, which would hide typos
	for _, e := range f.Environments() {
		if isReferenceList(e) {
			terms = append(terms, referenceWords(f.Text(e.Span))...)
		}
	}
	for _, macro := range f.Macros() {
		for _, term := range lettersOnly(strings.ToLower(macro.Name + " " + macro.Body)) {
			if len(term) >= shortest {
				terms = append(terms, term)
			}
		}
	}
	return terms
}

// readingOrder ranks the places of some files as TeX meets them. A file that it never reads comes last.
func readingOrder(model *document.Model, files []*document.File) func(file, offset int) int {
	type part struct{ from, rank int }
	parts, total := map[*document.File][]part{}, 0
	if model != nil {
		for f, span := range model.Parts() {
			parts[f] = append(parts[f], part{span.From, total})
			// An unsaved text may be longer than the model's.
			total += MaxTextBytes
		}
	}
	return func(file, offset int) int {
		rank := total
		for _, p := range parts[files[file]] {
			if p.from <= offset {
				rank = p.rank
			}
		}
		return rank + offset
	}
}
