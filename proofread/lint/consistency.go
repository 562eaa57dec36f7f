package lint

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"galley/internal/lazy"
	"galley/proofread/dictionary"
)

// families are the regular differences between American and British spelling, in that order.
// Each is counted apart, because Oxford and Canada take some from either side.
var families = [...][][2]string{
	{{"iz", "is"}}, {{"yz", "ys"}}, {{"or", "our"}}, {{"ter", "tre"}, {"ber", "bre"}, {"tered", "tred"}, {"bered", "bred"}},
	{{"l", "ll"}}, {{"ll", "l"}}, {{"ense", "ence"}}, {{"e", "ae"}, {"e", "oe"}}, {{"gray", "grey"}}, {{"artif", "artef"}},
}

// izeFamily is the one in which British spelling allows either side.
const izeFamily = 0

// variant says that a word has another spelling across the Atlantic.
type variant struct {
	family, side int
	other        string
}

func variantOf(text string, entry dictionary.Entry) *variant {
	side := dictionary.American
	if entry.In[dictionary.British] {
		side = dictionary.British
	}
	// "analyses" is also a plural on both sides.
	if !entry.In[side] || entry.In[1-side] || strings.HasSuffix(text, "yses") {
		return nil
	}
	for family, differences := range families {
		for _, difference := range differences {
			for at := range len(text) {
				rest, found := strings.CutPrefix(text[at:], difference[side])
				other := text[:at] + difference[1-side] + rest
				// A "meter" is an instrument, and a "license" a verb, in Britain too.
				if found && dictionary.Lookup(other).In[1-side] && (side == dictionary.British || !dictionary.Lookup(other).In[side]) {
					return &variant{family, side, other}
				}
			}
		}
	}
	return nil
}

func (d *Document) consistency(file int, words []word) (findings []Finding) {
	var splits map[string]pair
	for i, w := range words {
		if w.Kind != Word || w.Locale == "" || d.Listed[w.stem] {
			continue
		}
		add := func(from int, reason string, suggestions ...string) {
			findings = append(findings, Finding{from, w.To, Consistency, reason, suggestions})
		}
		if d.comesBeforeDefinition(file, w) {
			add(w.From, fmt.Sprintf("%s is used before it is defined", w.Text))
		}
		// A name keeps its own spelling.
		if !w.isEnglishWord() || w.isName() || w.stem != w.text {
			continue
		}
		if reason := d.otherVariant(w); reason != "" {
			add(w.From, reason, inCaseOf(w.Text, w.variant.other))
		}
		if p, ok := pairAt(words, i); ok && d.prefersClosed(p) && words[i-1].To+1 == w.From {
			add(words[i-1].From, elsewhere(p.first+p.second), inCaseOf(words[i-1].Text, p.first+p.second))
		}
		if p := lazy.Entry(&splits, w.text, func() pair { return d.preferredSplit(w.text) }); p.first != "" {
			add(w.From, elsewhere(p.first+p.between+p.second), inCaseOf(w.Text, p.first+p.between+p.second))
		}
	}
	return findings
}

func elsewhere(spelling string) string { return fmt.Sprintf("the document also has %q", spelling) }

// otherVariant says why a word should have its other spelling, or is "".
func (d *Document) otherVariant(w word) string {
	v := w.variant
	if v == nil {
		return ""
	}
	namesBritish := (w.Locale == "en_GB" || w.Locale == "en_AU") && v.family != izeFamily
	switch {
	case w.Locale == "en_US" && v.side == dictionary.British:
		return "the document's language is American English"
	case namesBritish && v.side == dictionary.American:
		return "the document's language has the British spelling"
	case w.Locale == "en_US", namesBritish:
		return ""
	}
	ours := d.sum(func(c *Census) int { return c.habits[v.family][v.side] })
	theirs := d.sum(func(c *Census) int { return c.habits[v.family][1-v.side] })
	// A habit is three uses to one. With even counts, one side must still be chosen.
	const habit = 3
	switch {
	case (theirs > ours || theirs == ours && v.side == dictionary.British) && d.uses(v.other) > 0:
		return elsewhere(v.other)
	case theirs >= habit*max(ours, 1):
		return "the document spells words like this one the other way"
	}
	return ""
}

// pairAt gives words[i] with the word before it, if the two could be written as one.
func pairAt(words []word, i int) (pair, bool) {
	if i == 0 || words[i-1].Kind != Word || words[i].Starts {
		return pair{}, false
	}
	first, second := words[i-1], words[i]
	if second.Joined {
		// In "first-order-like" and "run-time check" the hyphen has a job of its own.
		alone := !first.Joined && (i+1 == len(words) || !words[i+1].Joined)
		return pair{first.text, "-", second.text}, alone && len(first.text) > 1 && len(second.text) > 2 && !second.is("small")
	}
	// "data set" is two nouns. "set up" and "every day" mean something else when joined.
	return pair{first.text, " ", second.text}, !first.Joined && len(first.text) > 2 && len(second.text) > 2 &&
		first.Tags&dictionary.Noun != 0 && first.Usual&^(dictionary.Noun|dictionary.Plural|dictionary.Verb) == 0 &&
		second.Tags&(dictionary.Noun|dictionary.Plural) != 0 && !first.is("unjoined") && !second.is("unjoined")
}

// prefersClosed reports whether the document writes a pair as one word at least as often.
func (d *Document) prefersClosed(p pair) bool {
	closed := p.first + p.second
	return d.uses(closed) > d.usesAsName(closed) && d.uses(closed) >= d.usesOfPair(p) && !lexemeOf(closed).is("unjoined")
}

// preferredSplit gives the two words as which the document mostly writes a word, if it does.
func (d *Document) preferredSplit(text string) pair {
	const shortest, longest = 6, 30 // bytes
	if len(text) < shortest || len(text) > longest || lexemeOf(text).is("unjoined") {
		return pair{}
	}
	uses := d.uses(text)
	for at := 2; at < len(text)-2; at++ {
		if d.uses(text[at:]) <= uses {
			continue
		}
		for _, between := range []string{" ", "-"} {
			if p := (pair{text[:at], between, text[at:]}); d.usesOfPair(p) > uses {
				return p
			}
		}
	}
	return pair{}
}

// acronym gives the capitals of a word such as "CRDT" or "CRDTs", or "".
func acronym(text string) string {
	const longest = 8
	text = strings.TrimSuffix(text, "s")
	if len(text) < 2 || len(text) > longest || strings.ContainsFunc(text, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return ""
	}
	return text
}

func (c *Census) countAcronym(words []word, i int) {
	letters := acronym(words[i].Text)
	if letters == "" {
		return
	}
	first := c.used
	if isDefinition(words, i, letters) {
		first = c.defined
	} else if words[i].Aside {
		return
	}
	if _, seen := first[letters]; !seen {
		first[letters] = words[i].From
	}
}

// isDefinition recognises "long form (LF)", "LF (long form)" and the row "LF & long form".
func isDefinition(words []word, i int, letters string) bool {
	reach := 2*len(letters) + 2 // words
	spells := func(phrase []word) bool {
		rest := letters
		for _, w := range phrase {
			if rest != "" && w.Kind == Word && unicode.ToUpper(rune(w.Text[0])) == rune(rest[0]) {
				rest = rest[1:]
			}
		}
		return rest == ""
	}
	if i+1 == len(words) {
		return false
	}
	if words[i+1].Text == "&" {
		return spells(words[i+1 : min(i+2+len(letters), len(words))])
	}
	if words[i+1].Text == "(" {
		phrase := words[i+1 : min(i+1+reach, len(words))]
		end := slices.IndexFunc(phrase, func(w word) bool { return w.Text == ")" })
		return end > 0 && spells(phrase[:end])
	}
	return i > 0 && words[i-1].Text == "(" && strings.Contains("),;", words[i+1].Text) && spells(words[max(i-1-reach, 0):i-1])
}

// comesBeforeDefinition is true of an acronym's first use, if the document defines it only later.
func (d *Document) comesBeforeDefinition(file int, w word) bool {
	letters := acronym(w.Text)
	if at, used := d.Files[file].used[letters]; !used || at != w.From {
		return false
	}
	here, defined := d.Order(file, w.From), false
	for other, c := range d.Files {
		if at, used := c.used[letters]; used && d.Order(other, at) < here {
			return false
		}
		if at, defines := c.defined[letters]; defines {
			defined = true
			// A heading or an item's label is explained by the words that follow it.
			const soon = 160 // bytes
			if d.Order(other, at) < here || other == file && at > w.From && at < w.From+soon {
				return false
			}
		}
	}
	return defined
}
