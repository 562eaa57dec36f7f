package submit

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"galley/compile"
	"galley/compile/preview"
	"galley/internal/document"
	"galley/internal/lazy"
)

// This file takes out of a proven archive what no definition in the project shows to be
// hidden. Each cut is a guess, and holds only if the PDF keeps its very bytes, so that
// links, bookmarks and metadata are safe too.

// maxTrials bounds the builds that guesses may cost. One in vain among eight takes up to seven.
const maxTrials = 24

// trials holds an archive, and what it must go on giving.
type trials struct {
	Paper
	*packing
	bundle *Bundle
	format Format
	date   time.Time
	wanted *compile.Result
	left   int
}

// tryCuts brings the archive and its members down by the cuts that hold.
func (p Paper) tryCuts(ctx context.Context, k *packing, bundle *Bundle, format Format) error {
	printed, err := p.printedLetters(ctx, k.Build)
	if err != nil {
		return err
	}
	t := trials{Paper: p, packing: k, bundle: bundle, format: format, date: time.Now(), left: maxTrials}
	return t.try(ctx, k.guessCuts(printed))
}

func (p Paper) printedLetters(ctx context.Context, built preview.Build) (string, error) {
	pages, err := p.PDF.Open(ctx, p.Project.Caller, built.Root, built.PDF)
	if err != nil {
		return "", err
	}
	defer pages.Close()
	var letters strings.Builder
	for i := range pages.Pages {
		text, err := pages.Text(ctx, i+1)
		if err != nil {
			return "", err
		}
		letters.WriteString(wordsOf(text).letters)
	}
	return letters.String(), nil
}

// apply makes a cut in members, and reports whether it found anything to take.
func (t *trials) apply(c cut, members map[string]member) (changed bool) {
	root := slices.IndexFunc(t.model.Files, func(file *document.File) bool { _, ok := file.Class(); return ok })
	for name, m := range members {
		var text string
		switch {
		case m.isSource && c.source != nil:
			text = c.source(string(m.data), m.from == t.model.Files[max(root, 0)].Path)
		case !m.isSource && name == c.file:
			text = c.clean(string(m.data))
		default:
			continue
		}
		if text != string(m.data) {
			m.data, changed = []byte(text), true
			members[name] = m
		}
	}
	return changed
}

// try makes all of the cuts, or else tries each half.
func (t *trials) try(ctx context.Context, guessed []cut) (err error) {
	members, trial := maps.Clone(t.members), *t.bundle
	var cuts []cut
	var names []string
	for _, c := range guessed {
		if t.apply(c, members) {
			cuts, names = append(cuts, c), append(names, c.name)
		}
	}
	if t.left == 0 || len(cuts) == 0 {
		t.untried = append(t.untried, names...)
		return nil
	}
	if t.left--; t.wanted == nil {
		if t.wanted, err = t.buildPacked(ctx, t.format, t.bundle, t.members, t.date); err != nil {
			return err
		}
	}
	got, err := t.buildPacked(ctx, t.format, &trial, members, t.date)
	switch {
	case err != nil:
		return err
	case sameOutput(got, t.wanted):
		t.members, t.bundle.Archive, t.emptied = members, trial.Archive, append(t.emptied, names...)
	case len(cuts) > 1:
		if err = t.try(ctx, cuts[:len(cuts)/2]); err == nil {
			err = t.try(ctx, cuts[len(cuts)/2:])
		}
	}
	return err
}

var (
	// toolRequests are what TeX writes for BibTeX and the index programs, whose answers an archive holds already.
	toolRequests = strings.Fields(".aux .bcf .idx .glo .acn .nlo")
	// fileIdentity matches the numbers by which a PDF tells itself from any other, which depend on its folder.
	fileIdentity = lazy.Regexp(`/ID ?\[[^\]]*\]`)
)

func sameOutput(got, wanted *compile.Result) bool {
	for name, data := range wanted.Aux {
		if slices.Contains(toolRequests, path.Ext(name)) && !bytes.Equal(got.Aux[name], data) {
			return false
		}
	}
	return got.Success && bytes.Equal(fileIdentity().ReplaceAll(got.PDF, nil), fileIdentity().ReplaceAll(wanted.PDF, nil))
}
