// Package dictionary knows words. English is built in: `make` merges public
// word lists into sorted tables, which are searched where they lie in the binary,
// so that nothing is loaded at start-up. Other languages come from the Hunspell
// dictionaries that are installed.
package dictionary

import (
	"cmp"
	"embed"
	"iter"
	"math/bits"
	"strconv"
	"strings"
	"sync"

	"galley/internal/align"
)

//go:embed all:dist
var dist embed.FS

// file gives a file of the bundle, or "" in a binary built without it.
func file(name string) func() string {
	return sync.OnceValue(func() string {
		data, _ := dist.ReadFile("dist/" + name)
		return string(data)
	})
}

var words, terms = file("words.txt"), file("terms.txt")

// Licenses gives the credits and the licences of the built-in word lists.
var Licenses = file("licenses.txt")

// HasEnglish is false in a binary that was not built by `make`.
func HasEnglish() bool { return words() != "" }

// Tags is a set of parts of speech.
type Tags uint16

// The parts of speech, in the order of tagLetters.
const (
	Noun Tags = 1 << iota
	Plural
	Verb
	ThirdPerson
	Past
	Participle
	Gerund
	Adjective
	Adverb
	Comparative
)

const tagLetters = "NPVZDTGJRC"

// ParseTags reads letters of "NPVZDTGJRC", which stand for the parts of speech in their order.
func ParseTags(letters string) (tags Tags) {
	for _, letter := range letters {
		if at := strings.IndexRune(tagLetters, letter); at >= 0 {
			tags |= 1 << at
		}
	}
	return tags
}

// The national spellings of English that are told apart.
const (
	American = iota
	British
)

// Entry is what is known of an English word. The zero Entry is no word.
type Entry struct {
	// Rarity is the size of the smallest SCOWL list that has the word: 10 for
	// the commonest 4,000 words, up to 70.
	Rarity int
	// Tags is what the word can be, and Usual what it mostly is, if that is known.
	Tags, Usual Tags
	// Article is "a" or "an" by the word's sound, or "" if that is unknown or varies.
	Article string
	// Lemma is the word of which this is a form, if any.
	Lemma string
	// In says of American and of British English whether it spells the word so.
	In         [2]bool
	participle string
}

// search finds the line of a sorted table that starts with a word, and gives the rest of it.
func search(table, word string) (rest string, found bool) {
	for table != "" {
		from := strings.LastIndexByte(table[:len(table)/2], '\n') + 1
		line, after, _ := strings.Cut(table[from:], "\n")
		switch key, rest, _ := strings.Cut(line, " "); {
		case key == word:
			return rest, true
		case key < word:
			table = after
		default:
			table = table[:from]
		}
	}
	return "", false
}

// Lookup gives the entry of a word in lower case.
func Lookup(word string) Entry {
	rest, found := search(words(), word)
	if !found {
		return Entry{}
	}
	next := func() (field string) {
		field, rest, _ = strings.Cut(rest, " ")
		return field
	}
	rarity, _ := strconv.Atoi(next()) // build.mjs wrote it
	variants := cmp.Or(next(), "ub")
	in := [2]bool{American: strings.Contains(variants, "u"), British: strings.Contains(variants, "b")}
	return Entry{Rarity: rarity, In: in, Tags: ParseTags(next()), Usual: ParseTags(next()), Article: next(), Lemma: next(), participle: next()}
}

// IsTerm reports whether a word that Lookup lacks is a rare or technical one,
// or, with a capital, a name.
func IsTerm(word string) bool {
	_, found := search(terms(), word)
	return found
}

// Inflect gives the form of a word that is one of the wanted parts of speech, or "".
func Inflect(word string, wanted Tags) string {
	lemma := Lookup(word).Lemma
	if lemma == "" || Lookup(word).Tags&Verb != 0 && wanted&(Noun|Verb) == 0 {
		lemma = word
	}
	if wanted&(Noun|Verb) != 0 {
		return lemma
	}
	if irregular := Lookup(lemma).participle; wanted == Participle && irregular != "" {
		return irregular
	}
	last := len(lemma) - 1
	for _, stem := range []string{lemma, lemma[:last], lemma[:last] + "i", lemma + lemma[last:]} {
		for _, ending := range []string{"s", "es", "ed", "ing"} {
			if form := Lookup(stem + ending); form.Tags&wanted != 0 && form.Lemma == lemma {
				return stem + ending
			}
		}
	}
	return ""
}

// Index finds the words that are a few typos away from another.
type Index struct{ byLength [longestWord + 1][]indexed }

type indexed struct {
	word    string
	letters uint32
}

// longestWord, in bytes, is beyond any word that could be suggested.
const longestWord = 32

func letterSet(word string) (set uint32) {
	for i := range len(word) {
		set |= 1 << (word[i] % 32)
	}
	return set
}

// Add makes a word one to be found.
func (x *Index) Add(word string) {
	if len(word) <= longestWord {
		x.byLength[len(word)] = append(x.byLength[len(word)], indexed{word, letterSet(word)})
	}
}

// Near walks the other words that are at most limit typos away, each with its distance.
func (x *Index) Near(word string, limit int) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		letters := letterSet(word)
		for length := max(len(word)-limit, 1); length <= min(len(word)+limit, longestWord); length++ {
			// A typo brings in or takes away at most one letter, and one that changes the length only does one of the two.
			mayLose, mayGain := limit-max(length-len(word), 0), limit-max(len(word)-length, 0)
			for _, other := range x.byLength[length] {
				if bits.OnesCount32(letters&^other.letters) > mayLose || bits.OnesCount32(other.letters&^letters) > mayGain {
					continue
				}
				if distance := align.EditDistance(word, other.word, limit); distance > 0 && distance <= limit && !yield(other.word, distance) {
					return
				}
			}
		}
	}
}

// indexWords indexes either the rarest words of Lookup or all the others.
func indexWords(rarest bool) *Index {
	var index Index
	for line := range strings.Lines(words()) {
		if word, rest, _ := strings.Cut(line, " "); (rest >= "70") == rarest {
			index.Add(word)
		}
	}
	return &index
}

// English indexes the words of Lookup that are common enough to be suggested.
var English = sync.OnceValue(func() *Index { return indexWords(false) })

// Rare indexes the other words of Lookup, and the terms that are no names.
var Rare = sync.OnceValue(func() *Index {
	index := indexWords(true)
	for term := range strings.Lines(terms()) {
		if term[0] >= 'a' {
			index.Add(strings.TrimSuffix(term, "\n"))
		}
	}
	return index
})
