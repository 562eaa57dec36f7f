package proofread

import "slices"

// linkRewrites links the pieces of a rewritten phrase or sentence. There the
// few words that alignment keeps are kept by chance.
func (c *comparison) linkRewrites(changes changeList) {
	words := map[int32]int{}
	for _, t := range c.old {
		if t.kind == word || t.kind == markup && !t.isStructure() {
			words[t.sentence]++
		}
	}
	rewritten, first := map[int32]int{}, map[int32]int{}
	weights := make([]int, len(changes))
	for i, ch := range changes {
		weights[i] = c.rewrittenWords(ch)
		rewritten[ch.sentences[0]] += weights[i]
		if ch.sentences[1] != ch.sentences[0] {
			rewritten[ch.sentences[1]] += weights[i]
		}
	}
	lastOfOrigin, previous := map[int]int{}, -1
	for i, ch := range changes {
		if sibling, ok := lastOfOrigin[ch.origin]; ok && ch.origin != 0 {
			changes.link(sibling, i, false)
		}
		lastOfOrigin[ch.origin] = i
		if weights[i] == 0 {
			continue
		}
		for _, s := range ch.sentences {
			if j, ok := first[s]; !ok {
				first[s] = i
			} else if rewritten[s] > 3 && 2*rewritten[s] > words[s] {
				changes.link(j, i, true)
			}
		}
		if previous >= 0 && c.isOnePhrase(changes[previous], ch, weights[previous]+weights[i]) {
			changes.link(previous, i, true)
		}
		previous = i
	}
}

// isOnePhrase reports whether two changes, which rewrite so many words, are the
// halves of one: "make use of" to "use", or "not only ... but also" to "both ... and".
func (c *comparison) isOnePhrase(first, second change, words int) bool {
	changes := func(ch change, class string) bool {
		return slices.ContainsFunc(slices.Concat(ch.lost, ch.gained), func(id rune) bool { return isA(class, c.spelling(id)) })
	}
	switch between := c.old[first.a1]; {
	case !sameSentence(first, second):
		return false
	case changes(first, "opens-pair") && changes(second, "closes-pair"):
		return true
	default:
		return second.a0 == first.a1+1 && between.isProse() &&
			(words > 2 && !c.isWeighty(between.sense) || changes(second, "particles") && between.kind == word)
	}
}

// rewrittenWords counts the words of prose that a change replaces by others.
func (c *comparison) rewrittenWords(ch change) int {
	count := func(tokens []token) (n int) {
		for _, t := range tokens {
			if t.kind == word {
				n++
			}
		}
		return n
	}
	if ch.likeness != unlike {
		return 0
	}
	// The words of a new formula or command are not prose.
	if slices.ContainsFunc(c.new[ch.b0:ch.b1], notProse) || slices.ContainsFunc(c.old[ch.a0:ch.a1], notProse) {
		return count(c.old[ch.a0:ch.a1])
	}
	return max(count(c.old[ch.a0:ch.a1]), count(c.new[ch.b0:ch.b1]))
}

// The delimiters that come in pairs.
const (
	braces = iota
	brackets
	parentheses
	quotes
	environments
	formulas
	// toggles are opened and closed by the same sign.
	toggles
	delimiterKinds
)

// delimiters gives the pair that a token belongs to, and 1 if it opens it or -1 if it closes it.
var delimiters = map[string]struct{ kind, sign int }{
	"{": {braces, 1}, "}": {braces, -1},
	"[": {brackets, 1}, "]": {brackets, -1},
	"(": {parentheses, 1}, ")": {parentheses, -1},
	"``": {quotes, 1}, "''": {quotes, -1},
	"“": {quotes, 1}, "”": {quotes, -1},
	`\begin`: {environments, 1}, `\end`: {environments, -1},
	`\(`: {formulas, 1}, `\)`: {formulas, -1},
	`\[`: {formulas, 1}, `\]`: {formulas, -1},
	"$": {toggles, 1},
}

// linkDelimiters links a change that opens something to the one that closes it,
// so that accepting one cannot leave the source unbalanced.
func (c *comparison) linkDelimiters(changes changeList) {
	var open [delimiterKinds]struct{ depth, change int }
	for i, ch := range changes {
		var balance [delimiterKinds]int
		count := func(text string, tokens []token, direction int) {
			for t := range flat(tokens) {
				if source := text[t.from:t.to]; c.options.Markdown && (source == "*" || source == "_" || source == "`") {
					balance[toggles] += direction
				} else if t.kind != word {
					d := delimiters[source]
					balance[d.kind] += direction * d.sign
				}
			}
		}
		count(c.text, c.old[ch.a0:ch.a1], -1)
		count(c.revised, c.new[ch.b0:ch.b1], 1)
		balance[toggles] %= 2
		for kind, step := range balance {
			o := &open[kind]
			if step == 0 {
				continue
			}
			if kind != environments && !meet(changes[o.change].paragraphs, ch.paragraphs) {
				o.depth = 0
			}
			// Two missing parentheses, or quotation marks, are two corrections.
			if (kind == parentheses || kind == quotes) && o.depth*step > 0 {
				o.depth = 0
			}
			if o.depth != 0 {
				changes.link(o.change, i, kind == formulas || kind == toggles)
			}
			o.depth, o.change = o.depth+step, i
			if kind == toggles {
				o.depth %= 2
			}
		}
	}
}
