package lint

import (
	"slices"
	"strings"
	"sync"

	"galley/proofread/dictionary"
)

// scholarly indexes the terms of words.txt.
var scholarly = sync.OnceValue(func() *dictionary.Index {
	var index dictionary.Index
	for text := range table().members["term"] {
		index.Add(text)
		if hasEnding(text, "ism or er ion oid et it ad ct ain el nd out ph ce") {
			index.Add(text + "s")
		}
	}
	return &index
})

func hasEnding(text, endings string) bool {
	return slices.ContainsFunc(strings.Fields(endings), func(ending string) bool { return strings.HasSuffix(text, ending) })
}

func isScholarly(text string) bool {
	terms := table().members["term"]
	return terms[text] || terms[strings.TrimSuffix(text, "s")]
}

// suffix makes a word of a stem that ends in replaces.
type suffix struct {
	ending, replaces string
	// of is what the stem must be able to be, where the dictionary knows its parts of speech.
	of dictionary.Tags
}

const (
	noun      = dictionary.Noun
	verb      = dictionary.Verb
	adjective = dictionary.Adjective | dictionary.Participle
)

// suffixes are those with which scholars coin words.
var suffixes = []suffix{
	{"s", "", noun}, {"als", "al", adjective}, {"ives", "ive", adjective}, {"bles", "ble", adjective}, {"ents", "ent", adjective},
	{"ings", "ing", dictionary.Gerund}, {"ies", "y", noun}, {"ness", "", adjective}, {"iness", "y", adjective}, {"ly", "", adjective}, {"ically", "ic", adjective},
	{"ity", "", adjective}, {"ity", "e", adjective}, {"bility", "ble", adjective}, {"able", "", verb}, {"able", "e", verb}, {"iable", "y", verb},
	{"ize", "", noun | adjective}, {"ise", "", noun | adjective}, {"ization", "ize", verb}, {"isation", "ise", verb}, {"ification", "ify", verb},
	{"al", "", noun}, {"ial", "", noun}, {"ic", "", noun}, {"ic", "y", noun}, {"ical", "y", noun}, {"ian", "", noun}, {"ism", "", noun | adjective}, {"ist", "", noun | adjective},
	{"er", "", verb}, {"er", "e", verb}, {"or", "e", verb}, {"wise", "", noun}, {"less", "", noun}, {"ful", "", noun}, {"like", "", noun}, {"hood", "", noun},
	{"tive", "te", verb}, {"nable", "nate", verb}, {"rable", "rate", verb},
	{"ed", "", noun}, {"ed", "e", noun}, {"ing", "", noun}, {"ing", "e", noun},
}

// isWord reports whether a dictionary or the document vouches for a word.
func (d *Document) isWord(text string) bool {
	return dictionary.Lookup(text).Rarity > 0 || isScholarly(text) || dictionary.IsTerm(text) || d.Listed[text] || d.Terms[text] || d.uses(text) >= established
}

// isDerived reports whether a word is made from a known one by so many prefixes and suffixes at most, as
// "cofibration" and "truncatedness" are.
func (d *Document) isDerived(text string, steps int) bool {
	const shortestStem = 4
	isStem := func(stem string) bool { return d.isWord(stem) || steps > 1 && d.isDerived(stem, steps-1) }
	for _, s := range suffixes {
		base, found := strings.CutSuffix(text, s.ending)
		if stem := base + s.replaces; found && (len(stem) >= shortestStem || len(s.ending) > 3 && len(stem) == 3) && s.fits(base, dictionary.Lookup(stem)) && isStem(stem) {
			return true
		}
	}
	for at := 2; at <= len(text)-3; at++ {
		if !table().members["prefix"][text[:at]] {
			continue
		}
		if rest := lexemeOf(text[at:]); (len(rest.text) >= shortestStem || at > 2 && rest.standsAlone()) && !rest.is("small") && isStem(rest.text) {
			return true
		}
	}
	return false
}

// isCompound reports whether a word is two ordinary ones, as "lengthscale" is.
func isCompound(text string) bool {
	for at := 3; at <= len(text)-3; at++ {
		first, second := lexemeOf(text[:at]), lexemeOf(text[at:])
		if first.isNounLike() && first.Tags&^(dictionary.Plural|dictionary.ThirdPerson|dictionary.Gerund) != 0 && second.isNounLike() && !second.is("ending") {
			return true
		}
	}
	return false
}

// fits is false where the dictionary would have the form if it were right, as with "occuring" and "tomatos".
func (s suffix) fits(base string, stem dictionary.Entry) bool {
	switch {
	case s.ending == "s" && strings.ContainsAny(base[len(base)-1:], "sxy"),
		s.ending == "ly" && (strings.HasSuffix(base, "ic") || strings.HasSuffix(base, "le") || strings.HasSuffix(base, "y")),
		s.replaces == "" && strings.HasSuffix(base, "e") && isVowel(s.ending[0]),
		(s.ending == "ed" || s.ending == "ing") && stem.Tags&verb != 0:
		return false
	}
	return stem.Tags == 0 && stem.Lemma == "" || stem.Tags&s.of != 0
}

func (l *lexeme) isNounLike() bool {
	return l.Rarity > 0 && l.Rarity <= ordinary && l.Tags != 0 && !l.is("small")
}

// withIze gives the American form of a word such as "discretised", which the lists of terms often have alone.
func withIze(text string) string {
	at := strings.LastIndex(text, "is")
	if at < 3 || !slices.Contains(strings.Fields("e es ed er ers ing able ability ation ations"), text[at+2:]) {
		return text
	}
	return text[:at] + "iz" + text[at+2:]
}

// withoutIzeEnding gives "lateralize" for "lateralized": a verb that is coined so has all its forms.
func withoutIzeEnding(text string) string {
	for _, ending := range []string{"izes", "ized", "izing", "izations"} {
		if stem, found := strings.CutSuffix(text, ending); found {
			return stem + "ize"
		}
	}
	return text
}

// learnedEndings are those of Greek and Latin words and of the terms that are made from them.
var learnedEndings = strings.Fields("a ae i o um us is ia y ic al ar ist ists ory ful less ase ases ate ates ide ides ine ines ite ites yte ytes")

// plainEndings are the others that the stem of such a term takes.
var plainEndings = []string{"", "e", "es", "s", "ics", "an", "ed", "on"}

// areRelatives reports whether a word is another one with a different ending or prefix, as "omnivory" is
// beside "omnivore" and "unaccusative" beside "accusative". Such a word is seldom a slip for the other.
func areRelatives(text, other string) bool {
	const shortestStem, shortestRoot = 4, 6
	prefixes := table().members["prefix"]
	for at := 2; at < len(text); at++ {
		if before, found := strings.CutSuffix(other, text[at:]); found && prefixes[text[:at]] && (before == "" || prefixes[before] && len(text)-at >= shortestRoot) {
			return true
		}
	}
	if other == text+"s" || text == other+"s" || text == other+"ly" && strings.HasSuffix(other, "al") {
		return true
	}
	return slices.ContainsFunc(learnedEndings, func(ending string) bool {
		stem, found := strings.CutSuffix(text, ending)
		rest, shared := strings.CutPrefix(other, stem)
		return found && shared && len(stem) >= shortestStem && (slices.Contains(learnedEndings, rest) || slices.Contains(plainEndings, rest))
	})
}
