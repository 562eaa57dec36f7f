package lint

import (
	"slices"
	"strings"

	"galley/proofread/dictionary"
)

// Census counts how one file uses its words. It never changes.
type Census struct {
	// words counts each word in lower case, and names its uses as a name.
	words, names map[string]int
	// total is the sum of words.
	total int
	// setOff counts the words that are set off, and cited those of them that the dictionary lacks.
	setOff, cited int
	// unknown lists the English words that the dictionary lacks or would not suggest, and its names.
	unknown []string
	// pairs counts the neighbours that could be one word.
	pairs map[pair]int
	// habits counts the American and the British spellings of each family.
	habits [len(families)][2]int
	// used and defined give the offset of each acronym's first use and first definition.
	used, defined map[string]int
}

// pair is two words with a space or a hyphen between them.
type pair struct{ first, between, second string }

// Count takes the census of a file.
func Count(tokens []Token) *Census {
	c := &Census{words: map[string]int{}, names: map[string]int{}, pairs: map[pair]int{}, used: map[string]int{}, defined: map[string]int{}}
	words := describe(tokens)
	for i, w := range words {
		if w.Kind != Word || w.Locale == "" {
			continue
		}
		c.total++
		c.words[w.stem]++
		if c.words[w.stem] == 1 && !isSuggested(w.Entry) && w.isEnglishWord() {
			c.unknown = append(c.unknown, w.stem)
		}
		if w.isName() {
			c.names[w.stem]++
		}
		if w.SetOff && !startsUpper(w.Text) && !hasInnerCapital(w.Text) {
			c.setOff++
			if w.Rarity == 0 && !w.familiar && !isScholarly(w.stem) {
				c.cited++
			}
		}
		c.countAcronym(words, i)
		if !w.isEnglishWord() {
			continue
		}
		if w.variant != nil && !startsUpper(w.Text) {
			c.habits[w.variant.family][w.variant.side]++
		}
		if p, ok := pairAt(words, i); ok {
			c.pairs[p]++
		}
	}
	return c
}

// withoutClitic takes the ending off "Noether's" and "they'll".
func withoutClitic(text string) string {
	stem, ending, _ := strings.Cut(text, "'")
	switch ending {
	case "s", "d", "ll", "re", "ve", "m":
		return stem
	}
	return text
}

func (d *Document) sum(count func(*Census) int) (total int) {
	for _, c := range d.Files {
		total += count(c)
	}
	return total
}

func (d *Document) uses(text string) int { return d.sum(func(c *Census) int { return c.words[text] }) }

func (d *Document) usesAsName(text string) int {
	return d.sum(func(c *Census) int { return c.names[text] })
}

func (d *Document) usesOfPair(p pair) int { return d.sum(func(c *Census) int { return c.pairs[p] }) }

// citesForms reports whether much of what the document sets off is not English, as in a work of linguistics.
func (d *Document) citesForms() bool {
	const fewest, oneIn = 20, 4
	cited := d.sum(func(c *Census) int { return c.cited })
	return cited >= fewest && oneIn*cited >= d.sum(func(c *Census) int { return c.setOff })
}

// usesLonger reports whether the document has a word of which a text could be the clipped form.
func (d *Document) usesLonger(text string) bool {
	const dropped = 3 // letters; fewer may only be an ending
	for _, c := range d.Files {
		for other := range c.words {
			if len(other) >= len(text)+dropped && strings.HasPrefix(other, text) {
				return true
			}
		}
	}
	return false
}

// inflections are the endings by which the forms of one term differ.
var inflections = []string{"", "s", "d", "e", "y", "ed", "ing", "ion", "ly", "al", "ic", "ies"}

// areForms reports whether two words differ only in the ending of a plural or a past tense.
func areForms(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	ending, found := strings.CutPrefix(a, b)
	return found && (ending == "s" || ending == "es" && hasEnding(b, "s x ch sh") || ending == "d" && strings.HasSuffix(b, "e"))
}

// usesOtherForm reports whether the document has an unfamiliar word with the stem of this one. A slip is seldom made twice.
func (d *Document) usesOtherForm(text string) bool {
	const shortestStem = 5
	for _, ending := range inflections {
		stem, found := strings.CutSuffix(text, ending)
		if found && len(stem) >= shortestStem && slices.ContainsFunc(inflections, func(other string) bool {
			return other != ending && d.uses(stem+other) > 0 && !isSuggested(dictionary.Lookup(stem+other))
		}) {
			return true
		}
	}
	return false
}
