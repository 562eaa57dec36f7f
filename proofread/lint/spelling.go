package lint

import (
	"strings"
	"unicode"

	"galley/internal/lazy"
	"galley/proofread/dictionary"
)

const (
	// established is how many uses make an unknown word one of the document's own.
	established = 3
	// outnumbered is how many times commoner a near word must be, to show that an established one is a slip all the same.
	outnumbered = 10
	// MaxSuggestions is as many as a writer will read.
	MaxSuggestions = 3
	// maxForeignSuggestions bounds the words of a file for which Hunspell is asked, at up to a quarter of a second each.
	maxForeignSuggestions = 30
)

// IsOwnWord reports whether a word is right in this document, whatever a general dictionary says.
func (d *Document) IsOwnWord(text string) bool {
	text = withoutClitic(Fold(text))
	return d.Listed[text] || d.Terms[text] || isScholarly(text) || dictionary.Lookup(text).Rarity == 0 && d.uses(text) >= established
}

// isForeign is true of a sentence that is in another language, or no prose: many of its words are
// unknown, and few are the small words of English.
func isForeign(sentence []word) bool {
	all, unknown, small := 0, 0, 0
	for _, w := range sentence {
		if !w.isEnglishWord() || !w.Starts && startsUpper(w.Text) {
			continue
		}
		all++
		if w.is("only-english") {
			small++
		} else if w.Rarity == 0 && !w.familiar && !isScholarly(w.stem) {
			unknown++
		}
	}
	const few = 3
	return unknown >= few && 5*unknown >= 2*all && 8*small < all
}

// verdict is a doubt about a word. With no reason there is none.
type verdict struct {
	reason      string
	suggestions []string
}

func (d *Document) spelling(words []word) (findings []Finding) {
	type foreignUse struct {
		locale, text string
		starts       bool
	}
	var foreign map[foreignUse]verdict
	asked, skip := 0, false
	for i, w := range words {
		if i == 0 || w.Starts {
			end := i + 1
			for end < len(words) && !words[end].Starts {
				end++
			}
			skip = isForeign(words[i:end])
		}
		if w.Kind != Word || w.Locale == "" || hasInnerCapital(w.Text) || d.Listed[w.stem] || d.Listed[w.text] || strings.ContainsFunc(w.Text, unicode.IsDigit) {
			continue
		}
		var v verdict
		to := w.To
		if !IsEnglish(w.Locale) {
			v = lazy.Entry(&foreign, foreignUse{w.Locale, w.Text, w.Starts}, func() verdict { return d.judgeForeign(w, &asked) })
		} else if !w.familiar && !skip && !isAbbreviated(words, i) {
			v = d.judge(words, i)
			if w.stem != w.text {
				to = w.From + strings.IndexAny(w.Text, "'’")
			}
		}
		if v.reason != "" {
			f := Finding{From: w.From, To: to, Kind: Spelling, Reason: v.reason}
			for _, s := range v.suggestions[:min(len(v.suggestions), MaxSuggestions)] {
				f.Suggestions = append(f.Suggestions, inCaseOf(w.Text, s))
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// isAbbreviated is true of "resp." in the middle of a sentence, of "the ith", and of parts of
// "pseudo-random", "pre- and post-processing" and "n-ary".
func isAbbreviated(words []word, i int) bool {
	hyphenFollows := i+1 < len(words) && (words[i+1].Joined || words[i+1].Text == "-")
	ordinal := words[i].text[1:] == "th" && i > 0 && words[i-1].is("determiner")
	if hyphenFollows && words[i].is("prefix") || words[i].Joined && len(words[i].Text) <= 3 || ordinal {
		return true
	}
	if i+2 >= len(words) || words[i+1].Text != "." || words[i+2].Starts {
		return false
	}
	// A sentence may start with a formula, so before one only a short word counts.
	const longest = 5
	next := words[i+2]
	return next.Kind == Word || next.Text == `\` || next.Text == "," || next.Kind != Other && len(words[i].Text) <= longest
}

// looksLikeName judges a word whose capital may only start the sentence.
func looksLikeName(words []word, i int) bool {
	if words[i].stem != words[i].text || i+1 == len(words) {
		return words[i].stem != words[i].text
	}
	next := words[i+1]
	return next.text == "et" || next.Joined && startsUpper(next.Text) || next.Kind == Word && startsUpper(next.Text) && !next.Starts && next.Rarity == 0 ||
		next.text == "and" && i+2 < len(words) && startsUpper(words[i+2].Text)
}

const notInDictionary = "not in the dictionary"

func (d *Document) judgeForeign(w word, asked *int) verdict {
	speller := d.Speller(w.Locale)
	// Scholars quote English in every language.
	if speller == nil || len(w.Text) < 3 || d.Terms[w.stem] || d.uses(w.stem) >= established || speller.Has(w.Text) || speller.Has(w.Text+".") ||
		w.Rarity > 0 && w.Rarity <= everyday {
		return verdict{}
	}
	// Where only names have capitals, an unknown one is no fault.
	if startsUpper(w.Text) && !w.Starts && !strings.HasPrefix(w.Locale, "de") || dictionary.IsTerm(inCaseOf("A", w.stem)) {
		return verdict{}
	}
	*asked++
	if *asked > maxForeignSuggestions {
		return verdict{reason: notInDictionary}
	}
	return verdict{notInDictionary, speller.Suggest(w.Text)}
}

// The rarities of dictionary.Entry that the verdicts turn on.
const (
	commonest = 10
	everyday  = 20
	ordinary  = 35
	// obscure words are more often slips for a common one than meant: "wat", "fro", "ans".
	obscure = 55
	rarest  = 70
)
