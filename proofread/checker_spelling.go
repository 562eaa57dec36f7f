package proofread

import (
	"slices"
	"strings"
	"sync"

	"galley/internal/align"
	"galley/proofread/lint"

	"github.com/golangci/misspell"
)

// misspellings maps each known misspelling to its correction, in lower case.
var misspellings = sync.OnceValue(func() map[string]string {
	corrections := make(map[string]string, len(misspell.DictMain)/2)
	for pair := range slices.Chunk(misspell.DictMain, 2) {
		corrections[pair[0]] = pair[1]
	}
	for w := range wordClasses()["correct"] {
		delete(corrections, w)
	}
	return corrections
})

// knownWords holds the corrections, which are words of ordinary English.
var knownWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for _, correction := range misspellings() {
		words[correction] = true
	}
	return words
})

// otherSpellings maps British words to American ones, and back.
var otherSpellings = sync.OnceValue(func() map[string]string {
	others := map[string]string{}
	for pair := range slices.Chunk(slices.Concat(misspell.DictBritish, misspell.DictAmerican), 2) {
		others[pair[0]] = pair[1]
	}
	return others
})

// farthest is the most typos between a word and its correction. The list was
// gathered by machine, and its far guesses are often wrong.
const farthest = 2

func (c *checker) spelling(i int) {
	w := c.oldText(i)
	capital := isCapitalised(w)
	if capital {
		w = strings.ToLower(w)
	}
	correction, wrong := misspellings()[w]
	// In the middle of a sentence a capital marks a name.
	if !wrong || c.listed[w] || !c.standsAlone(i, true) || capital && !c.startsSentence(i) && !c.inHeading(i) {
		return
	}
	// It may be right in the language of the word before it: "du brocoli".
	if isA("foreign", c.wordAt(i-1)) {
		return
	}
	correction = c.ownSpelling(w, correction)
	if correction == "" || align.EditDistance(w, correction, farthest) > farthest ||
		!lint.IsLikeliest(w, correction) {
		return
	}
	// The list would make a noun of what was typed as a participle.
	if strings.HasSuffix(w, "ing") && !strings.Contains(correction, "ing") {
		return
	}
	if capital {
		correction = capitalise(correction)
	}
	c.suggest(c.old[i].from, c.old[i].to, correction, "spelling: a common misspelling")
}

// inHeading reports whether a word is in a heading, whose capitals mark no names.
func (c *checker) inHeading(i int) bool {
	const longest = 12 // words
	for at := i - 1; at > max(i-longest, 0); at-- {
		if source := c.oldText(at); !c.old[at].isProse() {
			return strings.HasPrefix(source, "#") || strings.HasSuffix(source, "{") &&
				(strings.Contains(source, "section") || strings.Contains(source, "title") || strings.Contains(source, "chapter"))
		}
	}
	return false
}

// ownSpelling chooses between the British and the American form of a correction:
// the one that the writer uses elsewhere, else the one nearer to what was typed.
// It returns "" if nothing decides.
func (c *checker) ownSpelling(typed, correction string) string {
	other, varies := otherSpellings()[correction]
	if !varies {
		return correction
	}
	if c.used == nil {
		c.used = map[string]bool{}
		for i := range c.old {
			c.used[c.wordAt(i)] = true
		}
	}
	lead := align.EditDistance(typed, other, farthest) - align.EditDistance(typed, correction, farthest)
	switch {
	case c.used[correction] && !c.used[other]:
		return correction
	case c.used[other] && !c.used[correction], lead < 0:
		return other
	case lead > 0:
		return correction
	}
	return ""
}
