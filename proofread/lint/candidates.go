package lint

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"galley/proofread/dictionary"
)

// IsLikeliest reports whether a correction is clearly the one that the dictionary puts first, whatever the document.
func IsLikeliest(text, correction string) bool {
	if dictionary.Lookup(text).Rarity > 0 || isScholarly(text) {
		return false
	}
	found := new(Document).candidates(text, 0)
	// The other spelling of the same word is no rival.
	const margin = 0.2
	rival := func(c candidate) bool {
		v := lexemeOf(c.text).variant
		return c.text != correction && (v == nil || v.other != correction) && c.cost < found[0].cost+margin
	}
	return !slices.ContainsFunc(found, rival)
}

// candidate is a word that may have been meant.
type candidate struct {
	text                string
	typos, rarity, uses int
	// slip is how unlikely the typos are, and cost adds how unlikely the word is.
	slip, cost float64
	// own is set for a word of the document that the dictionary lacks.
	own bool
}

// candidates gives the corrections of a word, the likeliest first.
func (d *Document) candidates(text string, uses int) (found []candidate) {
	const shortestForTwo = 5 // bytes; two typos make any short word of any other
	limit := 1
	if len(text) >= shortestForTwo {
		limit = 2
	}
	add := func(other string, typos int, slip float64, own bool) {
		c := candidate{text: other, typos: typos, rarity: dictionary.Lookup(other).Rarity, uses: d.uses(other), slip: slip, own: own}
		c.cost = slip + float64(cmp.Or(c.rarity, ordinary))/80 - min(math.Log1p(float64(c.uses))/6, 0.7)
		if lexemeOf(other).is("small") {
			c.cost -= 0.3
		}
		found = append(found, c)
	}
	for other, typos := range dictionary.English().Near(text, limit) {
		add(other, typos, slipCost(text, other), false)
	}
	for other, typos := range scholarly().Near(text, limit) {
		add(other, typos, slipCost(text, other), false)
	}
	for other, typos := range d.ownWords().Near(text, limit) {
		if d.uses(other) > uses || d.Terms[other] || d.Listed[other] {
			add(other, typos, slipCost(text, other), true)
		}
	}
	// The rare words are many, so they are searched last, and only for a word too long to be near one by chance.
	if len(text) >= shortestSure && !slices.ContainsFunc(found, func(c candidate) bool { return c.typos == 1 }) {
		for other, typos := range dictionary.Rare().Near(text, limit) {
			// With another ending it is another term: "transcriptome", "transcriptomal".
			if strings.HasSuffix(other, text[len(text)-2:]) || hasSameLetters(text, other) {
				add(other, typos, slipCost(text, other), false)
			}
		}
		// No list has all that a prefix makes of a word.
		for at := 2; at <= len(text)-shortestSure; at++ {
			if prefix := text[:at]; table().members["prefix"][prefix] && !d.isWord(text[at:]) {
				for other, typos := range dictionary.English().Near(text[at:], limit) {
					if typos == 1 || hasSameLetters(text[at:], other) {
						add(prefix+other, typos, slipCost(text, prefix+other), false)
					}
				}
			}
		}
	}
	for at := 1; at < len(text); at++ {
		if lexemeOf(text[:at] + "'" + text[at:]).is("contraction") {
			add(text[:at]+"'"+text[at:], 1, 0.3, false)
		}
		first, second := lexemeOf(text[:at]), lexemeOf(text[at:])
		// "overexploitation", "exceptionless" and "centermost" are one word each.
		affixed := at > 2 && first.is("prefix") && !second.is("small") || (second.text == "less" || second.text == "most") && !first.is("small")
		// Many terms end as if in a small word: "maximand", "intestinalis".
		byChance := second.is("small") && !first.is("small") && first.Rarity > commonest && d.uses(first.text) == 0
		if !affixed && !byChance && first.standsAlone() && second.standsAlone() && (first.is("small") || second.is("small")) {
			slip := 1.3
			if first.is("small") && second.is("small") {
				slip = 0.6
			}
			add(first.text+" "+second.text, 1, slip, false)
		}
	}
	slices.SortFunc(found, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.text, b.text)) })
	seen := map[string]bool{}
	return slices.DeleteFunc(found, func(c candidate) bool {
		repeated := seen[c.text]
		seen[c.text] = true
		return repeated
	})
}

func (l *lexeme) standsAlone() bool {
	return l.is("small") || len(l.text) > 2 && l.Rarity > 0 && l.Rarity <= ordinary
}

// isSuggested reports whether dictionary.English has a word.
func isSuggested(e dictionary.Entry) bool { return e.Rarity > 0 && e.Rarity < rarest }

// ownWords indexes the document's terms and names.
func (d *Document) ownWords() *dictionary.Index {
	d.ownOnce.Do(func() {
		all := map[string]bool{}
		for _, c := range d.Files {
			for _, text := range c.unknown {
				all[text] = true
			}
		}
		maps.Copy(all, d.Listed)
		maps.Copy(all, d.Terms)
		for text := range all {
			if len(text) > 3 && !isSuggested(dictionary.Lookup(text)) {
				d.own.Add(text)
			}
		}
	})
	return &d.own
}

const (
	// likelySlip is the most that one typo of a common kind costs.
	likelySlip = 1.0
	// farSlip is the cost of a wrong letter that is neither beside the right one nor sounds like it.
	farSlip = 1.5
)

// slipCost weighs the typos that turn the word that was meant into the one that was typed, by how often people make them.
func slipCost(typed, meant string) float64 {
	const swapped, doubling, omitted, vowelOmitted, added, firstLetter = 0.7, 0.55, 0.85, 0.7, 1.15, 0.35
	rows := make([][]float64, len(typed)+1)
	for i := range rows {
		rows[i] = make([]float64, len(meant)+1)
		for j := range rows[i] {
			best := math.Inf(1)
			if i == 0 && j == 0 {
				best = 0
			}
			if i > 0 {
				best = rows[i-1][j] + added
				if i > 1 && typed[i-1] == typed[i-2] {
					best = rows[i-1][j] + doubling
				}
			}
			if j > 0 {
				cost := omitted
				if j > 1 && meant[j-1] == meant[j-2] {
					cost = doubling
				} else if isVowel(meant[j-1]) {
					cost = vowelOmitted
				}
				best = min(best, rows[i][j-1]+cost)
			}
			if i > 0 && j > 0 {
				best = min(best, rows[i-1][j-1]+substitution(typed[i-1], meant[j-1]))
			}
			if i > 1 && j > 1 && typed[i-1] == meant[j-2] && typed[i-2] == meant[j-1] {
				best = min(best, rows[i-2][j-2]+swapped)
			}
			rows[i][j] = best
		}
	}
	if typed[0] != meant[0] {
		return rows[len(typed)][len(meant)] + firstLetter
	}
	return rows[len(typed)][len(meant)]
}

func hasSameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

func isVowel(b byte) bool { return strings.IndexByte("aeiouy", b) >= 0 }

func substitution(a, b byte) float64 {
	const neighbours = "qwertyuiop asdfghjkl zxcvbnm csz ck dt"
	switch {
	case a == b:
		return 0
	case isVowel(a) && isVowel(b):
		return 0.95
	case strings.Contains(neighbours, string([]byte{a, b})) || strings.Contains(neighbours, string([]byte{b, a})):
		return 1.15
	}
	return farSlip
}
