package proofread

import (
	"slices"
	"strings"
	"unicode"

	"galley/internal/latex"
	"galley/proofread/lint"
)

// prose is a manuscript as the built-in checker and the linter read it.
type prose struct {
	checker
	tokens []lint.Token
}

// readProse cuts a manuscript into tokens. aside says that all of it is outside the order of reading.
func (m *manuscript) readProse(passages []languagePassage, aside bool) *prose {
	c := &comparison{manuscript: m, old: withEdges(m.joinRegions(nil, m.lex(m.text, latex.Span{To: len(m.text)})), len(m.text))}
	markSentences(m.text, c.old)
	p := &prose{checker: checker{comparison: c, locales: c.tokenLocales(passages)}, tokens: make([]lint.Token, 0, len(c.old))}
	asides := m.asides()
	// emphasis says, for each brace that is open, whether it only changes the look of the words.
	var emphasis []bool
	joined, starts := false, true
	for i := 1; i < len(c.old)-1; i++ {
		old, text := &c.old[i], c.oldText(i)
		for len(asides) > 0 && asides[0].To <= old.from {
			asides = asides[1:]
		}
		t := lint.Token{Text: text, From: old.from, To: old.to, Locale: p.locales[i], Joined: joined, Aside: aside || len(asides) > 0 && asides[0].From <= old.from}
		switch {
		case old.kind == paragraphBreak:
			starts = true
		case old.isProse() && text == "-" && len(p.tokens) > 0 && !old.spaced && !c.old[i+1].spaced:
			joined = true
			continue
		case old.isProse():
			t.Kind, t.SetOff = p.proseKind(i), p.isSetOff(i)
		case old.region != nil && old.region.Class == latex.Maths && old.region.Inline:
			t.Kind = lint.Formula
		case text == "~" || isInvisible(old.region, text):
			continue
		case strings.HasSuffix(text, "{"):
			emphasis = append(emphasis, isA("emphasis", strings.Trim(text, `\{`)))
			if emphasis[len(emphasis)-1] {
				continue
			}
			starts = starts || old.isStructure() || text == `\footnote{`
		case text == "}" && len(emphasis) > 0:
			plain := emphasis[len(emphasis)-1]
			emphasis = emphasis[:len(emphasis)-1]
			if plain {
				continue
			}
		default:
			if title := p.title(old, t); title != nil {
				p.tokens, starts, joined = append(p.tokens, title...), true, false
				continue
			}
			starts = starts || old.isStructure() && old.region.Class != latex.Maths
		}
		if t.Kind == lint.Word || t.Kind == lint.Formula || t.Kind == lint.Number || t.Kind == lint.Other && old.isProse() {
			t.Starts = (starts || p.followsFullStop()) && unicode.IsUpper(firstRune(text))
			starts = false
		} else if old.region != nil && old.region.Inline && !strings.HasSuffix(text, "{") {
			starts = false
		}
		p.tokens, joined = append(p.tokens, t), false
	}
	return p
}

// title gives the words of a title in brackets, as a theorem or an item has, between the ends of the
// protected token that holds them. No edit may touch them, but a reader sees them.
func (p *prose) title(old *token, around lint.Token) (tokens []lint.Token) {
	text := around.Text
	open := strings.IndexByte(text, '[')
	if open < 0 || !strings.HasSuffix(text, "]") || !strings.HasPrefix(text, `\begin{`) && !strings.HasPrefix(text, `\item`) ||
		old.region == nil || old.region.Class == latex.Maths || old.region.Class == latex.Literal ||
		!unicode.IsUpper(firstRune(text[open+1:])) || strings.ContainsAny(text[open:], "=%\n") || strings.Contains(text, `\end{`) {
		return nil
	}
	around.Text, around.To = text[:open+1], old.from+open+1
	tokens = append(tokens, around)
	for _, part := range old.parts {
		if part.from < around.To {
			continue
		}
		t := lint.Token{Text: p.text[part.from:part.to], From: part.from, To: part.to, Locale: around.Locale, Starts: len(tokens) == 1, Aside: true}
		// Beyond the first markup, a word may be part of a formula or a key.
		if part.kind == markup {
			t.To = old.to
			t.Text = p.text[t.From:t.To]
			return append(tokens, t)
		}
		if part.kind == word && (part.spaced || t.Starts) && strings.ContainsAny(p.text[part.to:part.to+1], " ,:]") && !isDigit(firstRune(t.Text)) {
			t.Kind = lint.Word
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// followsFullStop reports whether the tokens so far end a sentence, quotation marks and brackets aside.
func (p *prose) followsFullStop() bool {
	const reach = 3 // marks
	for at := len(p.tokens) - 1; at > 0 && at >= len(p.tokens)-reach && p.tokens[at].Kind == lint.Punctuation; at-- {
		if mark := p.tokens[at].Text; mark == "." || mark == "?" || mark == "!" {
			return !isInitial(p.tokens[at-1].Text)
		}
	}
	return false
}

func (p *prose) proseKind(i int) lint.Kind {
	text, next := p.oldText(i), p.old[i+1]
	switch {
	case p.old[i].kind == punctuation && (text == "!" || text == ".") && !next.spaced && next.kind != edge && next.kind != paragraphBreak && !strings.ContainsAny(p.oldText(i+1), `})'"”\%`):
		// It is part of something else, such as a file's name.
		return lint.Other
	case p.old[i].kind == punctuation:
		return lint.Punctuation
	case isDigit(firstRune(text)):
		return lint.Number
	case !p.standsAlone(i, true) || isIdeograph(firstRune(text)):
		return lint.Other
	}
	return lint.Word
}

// isSetOff reports whether a word, with any that hyphens join to it, has braces, brackets or quotation marks
// to itself. A heading's braces do not count.
func (p *prose) isSetOff(i int) bool {
	const reach = 8 // tokens
	isPart := func(at int) bool { return max(at-i, i-at) <= reach && (p.wordAt(at) != "" || p.oldText(at) == "-") }
	first, last := i, i
	for !p.old[first].spaced && isPart(first-1) {
		first--
	}
	for !p.old[last+1].spaced && isPart(last+1) {
		last++
	}
	i = first
	before, after := &p.old[i-1], &p.old[last+1]
	return !p.old[i].spaced && !after.spaced && strings.ContainsRune("{(`\"“‘", lastRune(p.oldText(i-1))) &&
		strings.ContainsRune(`})'"”’`, firstRune(p.text[after.from:])) && (!before.isStructure() || !isA("aside", strings.Trim(p.oldText(i-1), `\*{`)))
}

// isInvisible is true of source that leaves no trace between the words around it.
func isInvisible(region *latex.Region, text string) bool {
	return region != nil && region.Class == latex.Remark || strings.HasPrefix(text, `\label{`) || strings.HasPrefix(text, `\index{`)
}

func isAside(e latex.Environment) bool { return isA("aside", strings.TrimSuffix(e.Name, "*")) }

// asides gives, by their starts, the parts that are not read in the order of the text.
func (m *manuscript) asides() (spans []latex.Span) {
	if m.options.Markdown {
		return nil
	}
	for _, e := range m.file.Environments() {
		if isAside(e) {
			spans = append(spans, e.Span)
		}
	}
	for c := range m.file.Commands() {
		if isA("aside", c.Name) {
			spans = append(spans, latex.Span{From: c.From, To: c.End()})
		}
	}
	slices.SortFunc(spans, func(a, b latex.Span) int { return a.From - b.From })
	return spans
}
