package lint

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"galley/proofread/dictionary"
)

// An unfamiliar word is either a slip or a term that the dictionaries lack. Each piece of evidence adds
// its weight to the logarithm of the odds of a slip, and the word is flagged if the sum is above 0. The
// weights are those of a logistic regression on the unfamiliar words of real papers, rounded. They change together.
const (
	// baseOdds puts the bar where about one word in four is a slip, since a missed one costs more than a glance.
	baseOdds = 6.3
	// perLikelihood weighs the logarithm of the chance that the writer meant a near word and typed this one.
	perLikelihood = 0.46
	// The longer a word, the less likely it is near another by chance. That says little of a word that is listed.
	perLetter, perListedLetter = 0.61, 0.15
	// perUse weighs the logarithm of the word's uses.
	perUse = -2.7

	// How the word is made.
	onceDerived, twiceDerived = -3.4, -1.2
	inflectedElsewhere        = -2.7
	clipped                   = -2.1

	// How it differs from the near word.
	lettersSwapped, otherStart, otherEnding = 1.8, -1.2, -1.0

	// How it stands in the text.
	asName, asOwnName                  = -1.5, 1.3
	setOff, beforeHyphen, withoutWords = -1.8, -0.7, -0.6
	besideUnknown, besideSmall         = -1.1, 1.1
)

// citedForm is added for a short word that is set off, in a document that cites the words of other languages so. It is not fitted.
const citedForm = -4.0

const (
	// longestConfusable bounds the words that are one typo from a common word by mere chance.
	longestConfusable = 5
	// shortestSure is the length from which a word is seldom near another by chance.
	shortestSure = 8
)

// usage is a word as it stands in the text. Its own odds depend on no more.
type usage struct {
	text          string
	capital, name bool
}

// suspicion is a doubt with the logarithm of the odds that it is right, wherever the word stands.
type suspicion struct {
	verdict
	odds float64
}

// judge decides about an English word that is not a familiar one.
func (d *Document) judge(words []word, i int) verdict {
	w := words[i]
	u := usage{w.stem, startsUpper(w.Text), startsUpper(w.Text) && (!w.Starts || looksLikeName(words, i))}
	known, ok := d.suspicions.Load(u)
	if !ok {
		known = d.suspect(u)
		d.suspicions.Store(u, known)
	}
	if s := known.(suspicion); s.odds+placeOdds(words, i)+when(w.SetOff && len(w.stem) <= shortestSure && d.citesForms(), citedForm) > 0 {
		return s.verdict
	}
	return verdict{}
}

// placeOdds weighs where a word stands. Slips are made in running English, while terms, names of
// programs and foreign words are set off, stand in tables, or come several together.
func placeOdds(words []word, i int) float64 {
	var neighbours []word
	for _, at := range []int{i - 1, i + 1} {
		if at >= 0 && at < len(words) && words[at].Kind == Word {
			neighbours = append(neighbours, words[at])
		}
	}
	isUnknown := func(w word) bool {
		return !w.familiar && w.Rarity == 0 && len(w.Text) > 1 && !hasInnerCapital(w.Text) && !isScholarly(w.stem) && !dictionary.IsTerm(w.stem)
	}
	return when(words[i].SetOff, setOff) +
		when(i+1 < len(words) && words[i+1].Joined, beforeHyphen) +
		when(len(neighbours) == 0, withoutWords) +
		when(slices.ContainsFunc(neighbours, isUnknown), besideUnknown) +
		when(slices.ContainsFunc(neighbours, func(w word) bool { return w.is("small") }), besideSmall)
}

func when(holds bool, weight float64) float64 {
	if holds {
		return weight
	}
	return 0
}

func (d *Document) suspect(u usage) suspicion {
	text, uses := u.text, max(d.uses(u.text), 1)
	listed := dictionary.Lookup(text).Rarity > 0 || dictionary.IsTerm(text)
	if d.isBeyondDoubt(u, listed) {
		return suspicion{}
	}
	name := u.name || u.capital && d.usesAsName(text) > 0
	candidates := d.candidates(text, uses)
	if len(candidates) == 0 && !listed && !name && uses < established && d.isGarbled(text) {
		return suspicion{verdict{reason: notInDictionary}, 1}
	}
	var meant candidate
	likelihood := math.Inf(-1)
	// An adverb that the dictionary lacks is more often a wrong form of one that it has: "publically".
	coined := !strings.HasSuffix(text, "ly") && d.isDerived(text, 1) || isCompound(text)
	for _, c := range candidates {
		// Two typos seldom happen to make a regular word.
		if coined && c.typos > 1 && !hasSameLetters(text, c.text) {
			continue
		}
		if l := d.likelihood(text, c); l > likelihood && c.mayBeMeant(text, uses, listed, name) {
			meant, likelihood = c, l
		}
	}
	if meant.text == "" || !listed && !name && d.isShorthand(text, uses, candidates) {
		return suspicion{}
	}
	s := suspicion{verdict{reason: notInDictionary}, baseOdds + perLikelihood*likelihood + perUse*math.Log(float64(uses))}
	s.odds += d.formOdds(text, listed) + differenceOdds(text, meant.text) + when(name && meant.own, asOwnName) + when(name && !meant.own, asName)
	for _, c := range candidates {
		if c.cost < candidates[0].cost+1 {
			s.suggestions = append(s.suggestions, c.text)
		}
	}
	if listed {
		s.reason = "a rare word, and one typo from a common one"
	} else if candidates[0].own {
		s.reason = "the document spells it otherwise elsewhere"
	}
	return s
}

// isBeyondDoubt is true of a word that passes whatever is near it.
func (d *Document) isBeyondDoubt(u usage, listed bool) bool {
	const longest = 40 // bytes; no longer word is one of English
	text := u.text
	if len(text) < 2 || len(text) > longest || strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return true
	}
	if american := withIze(text); american != text && (d.isWord(american) || d.isDerived(american, 2)) {
		return true
	}
	if plain := withoutIzeEnding(text); plain != text && (d.isWord(plain) || d.isDerived(plain, 1)) {
		return true
	}
	return d.Terms[text] || d.Terms[text+"s"] || isScholarly(text) ||
		u.capital && (listed || dictionary.IsTerm(inCaseOf("A", text))) || listed && (len(text) < 3 || d.uses(text) > 1)
}

// mayBeMeant rules out the near words that say nothing against a word which has something in its favour.
func (c candidate) mayBeMeant(text string, uses int, listed, name bool) bool {
	const shortestName = 5
	common := c.rarity > 0 && c.rarity <= ordinary
	switch {
	case listed:
		return c.typos == 1 && c.slip <= likelySlip && (c.rarity == commonest || len(text) > longestConfusable && common)
	case uses >= established && (c.uses < outnumbered*uses || c.typos > 1):
		return false
	case name && c.own && c.uses < established && dictionary.IsTerm(inCaseOf("A", c.text)):
		// Well-known names have many variants, and a long bibliography has one of each: "Georg" beside "George".
		return false
	case c.own && !name && areForms(text, c.text):
		return false
	case name:
		// A name is only doubted beside the document's own spelling of it, or as a long word in a title.
		return c.typos == 1 && (c.own && len(text) >= shortestName || common && len(text) >= shortestSure)
	}
	return true
}

// isShorthand is true of a short unknown word that is more likely meant than mistyped, as "atol", "df" and
// "imag" are. Nearly every short word is one typo from some other, so that alone says little.
func (d *Document) isShorthand(text string, uses int, candidates []candidate) bool {
	if len(text) > longestConfusable {
		return false
	}
	var common bool
	for _, c := range candidates {
		// An unlikely typo is not made twice, and makes a word of any two letters.
		if c.typos > 1 || len(c.text) == 1 || c.slip >= farSlip && (uses > 1 || len(text) < 3) {
			continue
		}
		if c.uses >= uses || c.own || strings.Contains(c.text, "'") || strings.Contains(c.text, " ") && uses == 1 {
			return false
		}
		common = common || c.rarity == commonest || c.rarity > 0 && c.rarity <= everyday && c.slip < farSlip
	}
	return !common || d.usesLonger(text)
}

// likelihood is the logarithm of the chance that a word of the document is a candidate, typed as text.
func (d *Document) likelihood(text string, c candidate) float64 {
	const (
		// English at large counts for as much as this many words of the document.
		priorWords = 1000
		// perSlip and relative turn the cost of the typos into the logarithm of their chance.
		perSlip, relative = -7, -8
	)
	total := d.sum(func(c *Census) int { return c.total })
	share := (float64(c.uses) + priorWords*c.frequency()) / float64(total+priorWords)
	return math.Log(share) + perSlip*c.slip + when(areRelatives(text, c.text), relative)
}

// frequency estimates a candidate's share of the words of a paper.
func (c candidate) frequency() float64 {
	switch twoWords := strings.Contains(c.text, " "); {
	case lexemeOf(c.text).is("small"):
		return 3e-3
	case c.rarity == commonest, strings.Contains(c.text, "'"), twoWords && c.slip < likelySlip:
		return 1e-4
	case c.rarity == everyday, twoWords:
		return 1e-5
	case c.rarity == ordinary, c.own, isScholarly(c.text):
		return 2e-6
	case c.rarity == 0, c.rarity == rarest:
		return 3e-8
	case c.rarity < obscure:
		return 4e-7
	}
	return 1e-7
}

// formOdds weighs how a word is made.
func (d *Document) formOdds(text string, listed bool) float64 {
	letters := float64(len(text))
	odds := when(listed, perListedLetter*letters) + when(!listed, perLetter*letters)
	if d.isDerived(text, 1) {
		odds += onceDerived
	} else if d.isDerived(text, 2) {
		odds += twiceDerived
	}
	return odds + when(d.usesOtherForm(text), inflectedElsewhere) + when(len(text) <= longestConfusable && d.usesLonger(text), clipped)
}

// differenceOdds weighs where a word differs from the one that may have been meant.
func differenceOdds(text, meant string) float64 {
	const ending = 2 // letters
	return when(hasSameLetters(text, meant), lettersSwapped) +
		when(text[0] != meant[0], otherStart) + when(strings.HasPrefix(meant, text[:len(text)-ending]), otherEnding)
}

// isGarbled is true of letters such as "asdfasdf", which are no word of any field.
func (d *Document) isGarbled(text string) bool {
	return len(text) > longestConfusable && !strings.Contains(text, "'") && dictionary.HasOddLetters(text) && !isCompound(text) && !d.isDerived(text, 2)
}
