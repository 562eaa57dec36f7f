package proofread

import (
	"strings"
	"unicode"
)

// punctuation checks the space around the mark at i.
func (c *checker) punctuation(i int) {
	mark, before, after := c.oldText(i), c.wordAt(i-1), c.wordAt(i+1)
	t, next := c.old[i], c.old[i+1]
	isWord := func(w string) bool { return len(w) > 1 && isLower(w[1:]) && unicode.IsLetter(rune(w[0])) }
	inline := c.old[i-1].region != nil && c.old[i-1].region.Inline && strings.ContainsRune("$}", lastRune(c.oldText(i-1)))
	strayBefore := t.spaced && !hasLineEnd(c.gap(i))
	// Spaced dots are an ellipsis, and a mark before another is an emoticon or code.
	closes := next.kind == edge || next.kind == paragraphBreak || next.spaced && next.kind != punctuation
	switch {
	case strayBefore && isA("needs-object", before):
		// The space is all that shows of a lost word or reference: "as shown in ."
	case mark == "," && strayBefore && isWord(before) && isWord(after) && !next.spaced:
		c.suggest(c.old[i-1].to, t.to, ", ", "punctuation: the space goes after the comma")
	case strayBefore && closes && (isWord(before) || inline) && (mark == "," || mark == ";" && after != "" && !isA("function", before) ||
		strings.Contains(".?", mark) && (next.kind != word || isCapitalised(after))):
		c.suggest(c.old[i-1].to, t.from, "", "punctuation: no space before this mark")
	case mark == "," && c.oldText(i+1) == "," && !t.spaced && !next.spaced && isWord(before) && c.old[i+2].spaced:
		c.suggest(next.from, next.to, "", "punctuation: doubled comma")
	case !t.spaced && !next.spaced && c.runsOn(i, mark, before, after):
		c.suggest(t.to, t.to, " ", "punctuation: a space is missing")
	}
}

// runsOn reports whether a mark joins two words that belong to a sentence, not
// to a list of options, a tuple or a file name.
func (c *checker) runsOn(i int, mark, before, after string) bool {
	if len(before) < 2 || !isLower(before[1:]) || after == "" || !c.old[i-1].spaced || !c.old[i+2].spaced || c.wordAt(i-2) == "" {
		return false
	}
	switch mark {
	case ",", ";":
		return isLower(after) && len(after) > 1 && (isA("function", after) || len(before) > 2 && c.wordAt(i+2) != "" && isA("function", c.wordAt(i+2)))
	case ".", "?", "!":
		return isLower(before) && len(before) > 2 && isCapitalised(after) && len(after) > 1 && isA("function", strings.ToLower(after))
	}
	return false
}
