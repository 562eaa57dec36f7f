package proofread

import (
	"slices"
	"strings"

	"galley/internal/latex"
	"galley/proofread/dictionary"
	"galley/proofread/lint"
)

// checker is the built-in proofreader. It reports only what is wrong in any
// context, and says nothing where it would have to guess.
type checker struct {
	*comparison
	// locales gives the language of each token.
	locales []string
	listed  map[string]bool
	edits   []Edit
	// used is the words of the prose. It is made when first needed.
	used map[string]bool
}

// check returns the built-in checker's edits within a span. It leaves the words that are listed.
func (c *checker) check(span latex.Span, listed map[string]bool) []Edit {
	c.listed = listed
	for i := 1; i < len(c.old)-1; i++ {
		if c.old[i].from >= span.From && c.old[i].to <= span.To && lint.IsEnglish(c.locales[i]) {
			c.token(i)
		}
	}
	return slices.DeleteFunc(c.edits, func(e Edit) bool { return e.From < span.From || e.To > span.To })
}

func (c *checker) token(i int) {
	if !c.old[i].isProse() {
		return
	}
	if c.old[i].kind == punctuation {
		c.punctuation(i)
	} else if !c.doubled(i) && !c.article(i) {
		c.spelling(i)
	}
}

// suggest adds an edit, unless it overlaps the last or the splitter would hold it.
func (c *checker) suggest(from, to int, insert, reason string) bool {
	e := Edit{From: from, To: to, Delete: c.text[from:to], Insert: insert, Reason: reason}
	if len(c.edits) > 0 && c.edits[len(c.edits)-1].To > from || c.holdReason(e) != "" {
		return false
	}
	c.edits = append(c.edits, e)
	return true
}

// wordAt returns token i if it is a word of prose, else "".
func (c *checker) wordAt(i int) string {
	if i < 0 || i >= len(c.old) || c.old[i].kind != word || !c.old[i].isProse() {
		return ""
	}
	return c.oldText(i)
}

// standsAlone is false of a word that is part of something longer, such as a
// file name, or, unless hyphens are allowed, a compound.
func (c *checker) standsAlone(i int, hyphens bool) bool {
	for _, side := range [][2]int{{i - 1, i}, {i + 1, i + 1}} {
		neighbour := side[0]
		if c.old[side[1]].spaced || c.old[neighbour].kind != punctuation {
			continue
		}
		beyond := 2*neighbour - i
		joins := !c.old[max(neighbour, beyond)].spaced && (c.old[beyond].kind == word || c.old[beyond].kind == markup && !endsWord(c.oldText(beyond)) && c.oldText(beyond) != "}")
		switch mark := c.oldText(neighbour); {
		case mark == "-" && !hyphens, mark == "/", mark == "@", mark == "=", mark == "*", mark == "<", mark == ">", mark == "|":
			return false
		case joins && (mark == "." || mark == "(" || mark == ")" || mark == "'" || mark == `"`):
			return false
		}
	}
	return isWholeWord(c.text, c.old, i)
}

func isLower(w string) bool {
	return w != "" && !strings.ContainsFunc(w, func(r rune) bool { return r < 'a' || r > 'z' })
}

func isCapitalised(w string) bool {
	return w != "" && w[0] >= 'A' && w[0] <= 'Z' && (len(w) == 1 || isLower(w[1:]))
}

func capitalise(w string) string { return strings.ToUpper(w[:1]) + w[1:] }

// isInitial is true of a word such as "J" or "Dr", after whose full stop comes a name.
func isInitial(w string) bool { return isCapitalised(w) && len(w) <= 4 }

// startsSentence is true where a capital says nothing about the word.
func (c *checker) startsSentence(i int) bool {
	previous := c.old[i-1]
	if c.oldText(i-1) == "." {
		return c.old[i].spaced && !isInitial(c.wordAt(i-2))
	}
	return previous.kind == edge || previous.sentence != c.old[i].sentence || previous.isStructure() && previous.region.Class != latex.Remark
}

func (c *checker) doubled(i int) bool {
	w, previous := c.oldText(i), c.wordAt(i-1)
	if len(w) != len(previous) || !isLower(w) || previous != w && previous != capitalise(w) {
		return false
	}
	letter := len(w) == 1 && (w != "a" || previous == "A" && !c.startsSentence(i-1) || len(c.wordAt(i+1)) < 2)
	// "Type type" may be a name and a noun, and three in a row are meant.
	// A second "it" may be a subject, or a slip for "is".
	if letter || isA("doubles", w) || w == "it" || previous != w && !isA("function", w) || c.wordAt(i+1) == w || c.wordAt(i-2) == w ||
		!c.standsAlone(i-1, false) || !c.standsAlone(i, false) {
		return false
	}
	// A pair that is set apart as a whole is quoted, not used.
	if strings.HasSuffix(c.oldText(i-2), "{") && c.oldText(i+1) == "}" {
		return false
	}
	// The first may belong to a verb, as in "agreed on on Monday" and "plug it in in time",
	// or be the argument of a command.
	verb := c.wordAt(i - 2)
	if isA("particles", w) && (strings.HasSuffix(verb, "ed") || isA("phrasal", verb) || verb == "it" || verb == "them" || verb != "" && c.endsRelativeClause(i-2)) ||
		!isA("function", w) && (len(w) < 3 || c.old[i-2].isStructure() && isNameRune(lastRune(c.oldText(i-2)))) {
		return false
	}
	// A noun may be meant twice: "protein protein binding", "log log n", "Mus musculus musculus".
	if c.endsRelativeClause(i-1) || isNoun(w) {
		return false
	}
	from, to := c.old[i-1].to, c.old[i].to
	switch {
	case !hasLineEnd(c.gap(i)):
	case c.old[i+1].spaced && !hasLineEnd(c.gap(i+1)):
		from, to = c.old[i].from, c.old[i+1].from
	case previous == w && c.old[i-1].spaced && !hasLineEnd(c.gap(i-1)):
		from, to = c.old[i-2].to, c.old[i-1].to
	}
	return c.suggest(from, to, "", "grammar: doubled word")
}

// isNoun is true of a word that is usually a noun, or is too rare to be known as anything else.
func isNoun(w string) bool {
	e := dictionary.Lookup(strings.ToLower(w))
	return w != "" && !isA("function", strings.ToLower(w)) && (e.Rarity == 0 || e.Usual&(dictionary.Noun|dictionary.Plural) != 0)
}

// endsRelativeClause reports whether a word may be the verb of a clause, after
// which the same verb can be the sentence's own: "the tools we use use Python".
func (c *checker) endsRelativeClause(i int) bool {
	const longestSubject = 3 // words
	if w := c.oldText(i); isA("function", w) && !isA("auxiliary", w) {
		return false
	}
	if noun := c.wordAt(i - 2); isA("subject", c.wordAt(i-1)) && noun != "" && !isA("function", noun) {
		return true
	}
	for k := i - 2; k >= i-1-longestSubject && c.wordAt(k) != ""; k-- {
		if isA("relative", strings.ToLower(c.wordAt(k))) {
			return true
		}
	}
	return false
}

func (c *checker) article(i int) bool {
	w := c.oldText(i)
	if w != "a" && w != "an" && (w != "A" && w != "An" || !c.startsSentence(i)) {
		return false
	}
	next := i + 1
	if opener := c.oldText(next); opener == `\emph{` || opener == `\textbf{` || opener == `\textit{` || opener == "~" {
		next++
	}
	noun := c.wordAt(next)
	// Before "and", "is" or "of" it is a letter that names something, or another typo.
	if !isLower(noun) || isA("function", noun) || isA("follows-a-name", noun) || isA("labelled", strings.ToLower(c.wordAt(i-1))) ||
		!c.old[i+1].spaced && c.oldText(i+1) != "~" || !c.standsAlone(i, false) || !c.standsAlone(next, true) {
		return false
	}
	if slices.Contains([]string{"a", "an", "the"}, strings.ToLower(c.wordAt(i-1))) {
		return false // one of the two has to go
	}
	if correction, wrong := misspellings()[noun]; wrong {
		noun = correction
	}
	switch article := articleFor(noun); {
	case article == "" || len(article) == len(w):
		return false
	case article == "an" && (mayBePlural(noun) || slices.Contains([]string{"let", "letting"}, strings.ToLower(c.wordAt(i-1)))):
		// Before a verb it is a variable: "if a exceeds b", "let a equal b".
		return false
	case w == "a" && c.old[i].spaced && isNoun(c.wordAt(i-1)) && dictionary.Lookup(c.wordAt(i-1)).Tags&(dictionary.Verb|dictionary.ThirdPerson) == 0:
		// After a noun it may be part of a name: "chlorophyll a absorption".
		return false
	case article == "an" && !isNoun(noun) && (c.oldText(next+1) == "." || isA("function", c.wordAt(next+1)) || isA("follows-a-name", c.wordAt(next+1))):
		// With no noun to come it is a variable: "the value of a obtained above".
		return false
	case article == "a" && (strings.HasSuffix(noun, "ing") || mayBePlural(noun) || c.oldText(i-1) == "," && mayBePlural(c.wordAt(next+1))):
		// It may be a slip for "and", so it is only flagged.
		return false
	case article == "an":
		return c.suggest(c.old[i].from, c.old[i].to, w+"n", `grammar: "an" before a vowel sound`)
	default:
		return c.suggest(c.old[i].from, c.old[i].to, w[:1], `grammar: "a" before a consonant sound`)
	}
}

// mayBePlural is true of a word that ends as a plural or a verb's third person does.
func mayBePlural(w string) bool {
	stem, found := strings.CutSuffix(w, "s")
	return found && !strings.ContainsRune("sui", lastRune(stem))
}

// articleFor returns the article that a word in lower case takes, or "" unless
// its sound is certain. A name in lower case may be spelt out, whole or in
// part: an sql query, an nth root, a udev rule, an sirna pool.
func articleFor(w string) string {
	const vowels = "aeiouy"
	if len(w) < 3 || !strings.ContainsAny(w[:min(4, len(w))], vowels) {
		return ""
	}
	for length := min(len(w), longestPrefix); length > 0; length-- {
		for _, article := range []string{"a", "an", "either"} {
			if isA("takes-"+article, w[:length]) {
				return strings.TrimPrefix(article, "either")
			}
		}
	}
	// What is left starts with a letter whose name starts with a vowel.
	if knownWords()[w] || len(w) > longestAcronym && dictionary.Lookup(w).Rarity > 0 {
		return "a"
	}
	return ""
}

const (
	// longestPrefix is that of the classes takes-a, takes-an and takes-either.
	longestPrefix = 9
	// longestAcronym is the most letters that are commonly spelt out, as in mimo.
	longestAcronym = 4
)
