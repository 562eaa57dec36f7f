package proofread

import (
	"slices"
	"strings"

	"galley/proofread/dictionary"
)

// linkAgreement links a held change to the corrections that only follow from it: "three passes"
// to "a single pass", "Table 1 shows" to "Tables 1 and 2 show", "a $k$-ary" to "an $n$-ary".
func (c *comparison) linkAgreement(changes changeList) {
	// A noun or a verb before the count is this near; one after it may be anywhere in the clause.
	const reachBack, reachOn = 3, 24 // tokens
	for i, ch := range changes {
		article := i > 0 && changes[i-1].a1 == ch.a0 && c.swaps(changes[i-1], func(a, b string) bool { return a+b == "aan" || a+b == "ana" })
		recounts := isSingle(c.text, c.old, ch.a0, ch.a1) != isSingle(c.revised, c.new, ch.b0, ch.b1)
		if !article && !recounts || c.edit(ch.hunk).Kind == "" {
			continue
		}
		if article {
			changes.link(i-1, i, false)
		}
		for j := i - 1; recounts && j >= 0 && ch.a0-changes[j].a1 < reachBack; j-- {
			if c.isOneClause(changes[j].a1, ch.a0) && c.swaps(changes[j], differInNumber) {
				changes.link(j, i, false)
			}
		}
		for j := i + 1; recounts && j < len(changes) && changes[j].a0-ch.a1 < reachOn && c.isOneClause(ch.a1, changes[j].a0); j++ {
			if c.swaps(changes[j], differInNumber) {
				changes.link(i, j, false)
			}
		}
	}
}

// swaps reports whether a change puts one word for another, to which it is related.
func (c *comparison) swaps(ch change, related func(before, after string) bool) bool {
	return len(ch.lost) == 1 && len(ch.gained) == 1 && related(c.spelling(ch.lost[0]), c.spelling(ch.gained[0]))
}

func differInNumber(a, b string) bool {
	numbers := wordClasses()["number-forms"]
	isPluralOf := func(plural, singular string) bool {
		return plural == singular+"s" || plural == singular+"es" || dictionary.Inflect(plural, dictionary.Noun|dictionary.Verb) == singular &&
			dictionary.Lookup(plural).Tags&(dictionary.Plural|dictionary.ThirdPerson) != 0
	}
	return numbers[a] != 0 && numbers[a] == numbers[b] || isPluralOf(a, b) || isPluralOf(b, a)
}

func (c *comparison) isOneClause(from, to int) bool {
	return !slices.ContainsFunc(c.old[from:to], func(t token) bool {
		return t.kind == paragraphBreak || t.kind == punctuation && strings.Contains(".;:!?", c.text[t.from:t.to])
	})
}

// isSingle is false of tokens that count or list several things: "three", "and 4", \cite{a,b}.
func isSingle(text string, tokens []token, from, to int) bool {
	keys := false
	for t := range flat(tokens[from:to]) {
		source := strings.ToLower(text[t.from:t.to])
		keys = keys || t.kind == markup && (strings.Contains(source, "cite") || strings.HasSuffix(source, "ref"))
		if keys && source == "," || source == "and" || !keys && (isDigit(firstRune(source)) && source != "1" || isA("number", source) || isA("several", source)) {
			return false
		}
	}
	return true
}
