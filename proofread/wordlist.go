package proofread

import (
	"strings"
	"unicode/utf8"

	"galley/internal/diag"
	"galley/internal/history"
	"galley/internal/project"
	"galley/internal/source"
	"galley/proofread/lint"
)

// WordList is the file, at the top of a project, that lists the words which are right there.
const WordList = "galley-words.txt"

// openWordList gives nil for a project with no list.
func openWordList(p *project.Project) (*source.Source, error) {
	src, err := source.Read(p, p.Abs(WordList))
	if diag.Is(err, diag.CodeNotFound) {
		return nil, nil
	}
	return src, err
}

// readWordList gives the listed words in lower case.
func readWordList(p *project.Project) (map[string]bool, error) {
	src, err := openWordList(p)
	if src == nil {
		return nil, err
	}
	return listedWords(src.Text), nil
}

func listedWords(text string) map[string]bool {
	words := map[string]bool{}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		// The parts of "Bellman-Ford" are checked one by one.
		for _, w := range strings.FieldsFunc(line, func(r rune) bool { return isSpace(r) || r == '-' }) {
			words[lint.Fold(w)] = true
		}
	}
	return words
}

// AddWords appends words to the project's list, as one step of the history.
// If the list has them all, the entry is nil.
func AddWords(p *project.Project, words []string) (*history.Entry, error) {
	src, err := openWordList(p)
	if err != nil {
		return nil, err
	}
	text := ""
	if src != nil && src.Text != "" {
		text = strings.TrimSuffix(src.Text, "\n") + "\n"
	}
	listed := listedWords(text)
	var added []string
	for _, w := range words {
		if !utf8.ValidString(w) || !isWordRune(firstRune(w)) || strings.ContainsFunc(w, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("'’-", r) }) {
			return nil, diag.Errorf(diag.CodeInvalidInput, "%q is not a word; give letters, digits, hyphens and apostrophes only", w)
		}
		isNew := false
		for part := range listedWords(w) {
			isNew, listed[part] = isNew || !listed[part], true
		}
		if isNew {
			added = append(added, w)
		}
	}
	if len(added) == 0 {
		return nil, nil
	}
	text += strings.Join(added, "\n") + "\n"
	change := source.Change{Path: WordList, Data: []byte(text)}
	if src != nil {
		if change, err = src.Replace(text); err != nil {
			return nil, err
		}
	}
	return history.Write(p, history.Step{Kind: history.KindProofread, Summary: "Add " + diag.Plural(len(added), "word") + " to the dictionary"}, change)
}
