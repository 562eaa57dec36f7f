// Package lint finds what is doubtful in prose: spelling, grammar that can be
// judged from a few words, and inconsistency across a document. It sees tokens
// and knows no LaTeX. A false alarm is a fault, so where the evidence is even
// it says nothing.
package lint

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"galley/proofread/dictionary"
)

// Kind is the kind of a token.
type Kind uint8

// The kinds of token.
const (
	// Other is source whose part in the sentence is unknown.
	Other Kind = iota
	Word
	Number
	// Formula is maths in the running text. Its Text is the source.
	Formula
	Punctuation
)

// Token is a word or a sign of the running text.
type Token struct {
	Text     string
	From, To int
	// Locale is the language, as "en", "en_GB" or "de_DE". With none, the token is not judged.
	Locale string
	Kind   Kind
	// Joined is set after a hyphen, which is no token itself.
	Joined bool
	// Starts is set at the start of a sentence, a heading or a cell.
	Starts bool
	// Aside is set where the order of reading is open: in a title, an abstract or a float.
	Aside bool
	// SetOff is set for a word that has braces, brackets or quotation marks to itself, as one that is named or defined has.
	SetOff bool
}

// IsEnglish reports whether a locale is one that the built-in dictionary serves.
func IsEnglish(locale string) bool { return locale == "en" || strings.HasPrefix(locale, "en_") }

// The kinds of finding.
const (
	Spelling    = "spelling"
	Grammar     = "grammar"
	Consistency = "consistency"
)

// Finding is a doubt about the text from From to To. Each suggestion would replace that text.
type Finding struct {
	From, To     int
	Kind, Reason string
	Suggestions  []string
}

// Speller is a dictionary of a language other than English.
type Speller interface {
	Has(word string) bool
	Suggest(word string) []string
}

// Document is what the whole of a document says about its words. Once its
// fields are set, it is safe for concurrent use.
type Document struct {
	// Files has the census of each file.
	Files []*Census
	// Listed holds the words that the writer vouches for, as Fold gives them.
	Listed map[string]bool
	// Terms holds the words of the macros' names and of the bibliography, in lower case.
	Terms map[string]bool
	// Order gives a place of a file its rank in the order of reading.
	Order func(file, offset int) int
	// Speller gives the dictionary of a locale, or nil.
	Speller func(locale string) Speller

	ownOnce sync.Once
	own     dictionary.Index
	// suspicions remembers what was found about each usage.
	suspicions sync.Map
}

// Check finds the doubts about some tokens of one of the files. They are in order, and no two overlap.
func (d *Document) Check(file int, tokens []Token) []Finding {
	words := describe(tokens)
	findings := slices.Concat(d.spelling(words), d.consistency(file, words), grammar(words))
	// Of two that overlap, the one of lower rank is kept: a misspelling explains the grammar around it.
	rank := map[string]int{Spelling: 0, Grammar: 1, Consistency: 2}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(a.From-b.From, rank[a.Kind]-rank[b.Kind]) })
	var kept []Finding
	for _, f := range findings {
		switch last := len(kept) - 1; {
		case last < 0 || kept[last].To <= f.From:
			kept = append(kept, f)
		case rank[f.Kind] < rank[kept[last].Kind]:
			kept[last] = f
		}
	}
	return kept
}

// word is a token with what the dictionary and the rules know of its text.
type word struct {
	*Token
	*lexeme
}

// Fold gives the form in which words are compared: in lower case, with a straight apostrophe.
func Fold(text string) string { return strings.ReplaceAll(strings.ToLower(text), "’", "'") }

func describe(tokens []Token) []word {
	words := make([]word, len(tokens))
	seen := make(map[string]*lexeme, len(tokens)/8)
	for i := range tokens {
		t := &tokens[i]
		key := t.Text
		if t.Kind != Word && t.Kind != Punctuation {
			key = placeholders[t.Kind]
		}
		if seen[key] == nil {
			seen[key] = lexemeOf(Fold(key))
		}
		words[i] = word{t, seen[key]}
	}
	return words
}

func (w word) isEnglishWord() bool { return w.Kind == Word && IsEnglish(w.Locale) }

// isName is true of a word whose capitals are its own: "Gauss" inside a sentence, and "ClosedLoop" anywhere.
func (w word) isName() bool {
	return startsUpper(w.Text) && !w.Starts || hasInnerCapital(w.Text)
}

func startsUpper(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsUpper(first)
}

// hasInnerCapital is true of acronyms and identifiers.
func hasInnerCapital(text string) bool {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ContainsFunc(text[size:], unicode.IsUpper)
}

// inCaseOf gives a suggestion the capital of the text that it would replace.
func inCaseOf(text, suggestion string) string {
	first, size := utf8.DecodeRuneInString(suggestion)
	if suggestion == "" || !startsUpper(text) {
		return suggestion
	}
	return string(unicode.ToUpper(first)) + suggestion[size:]
}
