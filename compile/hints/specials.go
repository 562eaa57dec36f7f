package hints

import (
	"strings"

	"galley/internal/latex"
)

// Misplaced returns the offsets in a span of the signs that cannot stand where
// they do, among those in signs: _ and ^ outside formulas, & outside tables, #
// outside definitions. A backslash in signs asks for maths commands in text.
func (s *Source) Misplaced(span latex.Span, signs string) []int {
	var found []int
	inside := s.findMaths().inside
	for i := s.TokenAt(span.From); i < len(s.Tokens) && s.Tokens[i].From < span.To; i++ {
		token, text := s.Tokens[i], s.token(i)
		switch {
		case token.Kind == latex.Open && s.Partner(i) > 0:
			if g := s.groupAt(i); g.takesKey() || among(g.owner, `\url \path`) || g.owner == `\href` && g.argument == 0 {
				i = s.Partner(i)
			}
		case token.Kind != latex.Special && token.Kind != latex.Control, !strings.Contains(signs, text[:1]), s.inDefinition(token.From):
		case text == "#", text == "&" && !s.inTable(token.From), (text == "_" || text == "^" || everyday()[text] == forMaths) && !inside[i]:
			found = append(found, token.From)
		}
	}
	return found
}

func (s *Source) inTable(at int) bool {
	for env := range s.Around(at) {
		x := delimiter{name: env.Name}
		if x.isDrawn() && env.Name != "algorithmic" || x.isMaths() && !strings.HasPrefix(env.Name, "equation") {
			return true
		}
	}
	return false
}

// endsParenthesis reports whether the % at an offset stands as a unit does in "(%)" or "[in %]".
func (s *Source) endsParenthesis(at int) bool {
	opener := map[byte]string{')': "(", ']': "["}[s.byteAt(at+1)]
	before := s.Src[max(at-len("(in "), 0):at]
	return s.byteAt(at) == '%' && opener != "" && (strings.HasSuffix(before, opener) || before == opener+"in ")
}

// followsNumber reports whether the % at an offset stands as the unit of a number.
func (s *Source) followsNumber(at int) bool {
	before := strings.TrimSuffix(strings.TrimSuffix(s.Src[:at], `\,`), "~")
	return s.byteAt(at) == '%' && before != "" && isDigit(before[len(before)-1]) && !strings.HasSuffix(before[:len(before)-1], "#")
}

// SilentPercents returns the offsets of the percent signs that follow a number
// in a sentence which goes on after them. TeX drops the rest of such a line
// and says nothing.
func (s *Source) SilentPercents() []int {
	var found []int
	body := s.Body()
	for i, token := range s.Tokens {
		if token.Kind != latex.Comment || !body.Contains(token.From) || s.inDefinition(token.From) {
			continue
		}
		if s.endsParenthesis(token.From) {
			found = append(found, token.From)
		}
		if !s.followsNumber(token.From) {
			continue
		}
		// A year or a count before a comment is not a percentage.
		number := strings.TrimLeft(s.token(i-1), "(")
		whole, _, _ := strings.Cut(number, ".")
		if strings.Trim(number, "0123456789.") != "" || len(whole) > 3 || s.InMaths(token.From) {
			continue
		}
		before := strings.Fields(s.Src[s.LineSpan(s.Line(token.From)).From:s.Tokens[i-1].From])
		rest := s.Text(token.Span)[1:]
		after := strings.Fields(rest)
		goesOn := len(after) > 0 && (strings.IndexByte(".,;)", rest[0]) >= 0 ||
			rest[0] == ' ' && 'a' <= after[0][0] && after[0][0] <= 'z' && !among(strings.Trim(after[0], ":"), "todo fixme"))
		inSentence := len(before) == 0 || isProseWord(before[len(before)-1]) || among(before[len(before)-1], "a (")
		if goesOn && inSentence {
			found = append(found, token.From)
		}
	}
	return found
}

func (d *Document) hintForSpecial(s *Source, at int) Hint {
	if pasted, ok := d.hintForPasted(s, at); ok {
		return pasted
	}
	sign := string(s.byteAt(at))
	escape := Hint{Text: `Write \` + sign + ` for the sign itself.`, Edits: s.insert(at, `\`)}
	switch sign {
	case "%":
		return escape
	case "&", "#":
		// In a formula or a definition the sign may be meant, and its frame missing.
		line := s.Text(s.LineSpan(s.Line(at)))
		cells := strings.Count(line, " & ")
		isRow := cells > 1 || cells > 0 && strings.Contains(line, `\\`) || strings.Contains(line, "&=") || strings.Contains(line, "& =") || strings.Contains(line, "=&")
		if s.InMaths(at) || s.inDefinition(at) || sign == "&" && (isRow || s.inTable(at)) {
			escape.Edits = nil
		}
		return escape
	case "_":
		word := s.wordAround(at)
		if !s.isIdentifier(word) {
			if hint, ok := s.encloseFormula(at); ok {
				return hint
			}
			return Hint{Text: `Write \_ for the sign itself, or put the subscript in a formula: $` + s.Text(word) + `$.`}
		}
		// TeX is in a formula after the first, and does not report the others.
		escape.Edits = nil
		for _, other := range s.Misplaced(latex.Span{From: word.From, To: s.Paragraph(at).To}, "_") {
			if s.isIdentifier(s.wordAround(other)) {
				escape.Edits = append(escape.Edits, s.insert(other, `\`)...)
			}
		}
		return escape
	case "^":
		if hint, ok := s.encloseFormula(at); ok {
			return hint
		}
		return Hint{Text: `Put the superscript in a formula, $` + s.Text(s.wordAround(at)) + `$, or write \textasciicircum{} for the sign itself.`}
	}
	return Hint{}
}

func (s *Source) wordAround(at int) latex.Span {
	return s.run(at, len(s.Src), func(c byte) bool { return isAlphanumeric(c) || c == '_' || c == '^' })
}

// isIdentifier tells file_name, which is text, from x_i and CO_2, which may be maths.
func (s *Source) isIdentifier(word latex.Span) bool {
	text := s.Text(word)
	if strings.Contains(text, "^") || s.byteAt(word.From-1) == '\\' || s.byteAt(word.To) == '{' {
		return false
	}
	const longestCode = 1000 // bytes of one \texttt
	before := s.Src[max(word.From-longestCode, 0):word.From]
	if strings.HasSuffix(before[:strings.LastIndexAny(before, "{}")+1], `\texttt{`) || strings.HasSuffix(before[:strings.LastIndexAny(before, "{}")+1], `\text{`) && len(text) > len("ab_cd") {
		return true
	}
	if len(text) > len("___") && strings.Trim(text, "_") == "" {
		return true // a blank to fill in
	}
	head, tail, _ := strings.Cut(strings.TrimLeft(text, "_"), "_")
	// _word_ is Markdown's emphasis, and theta_0 a symbol that has lost its backslash.
	if text[0] == '_' || text[len(text)-1] == '_' || everyday()[`\`+head] == forMaths && len(tail) < 2 || len(head) == 1 && len(tail) < len("abc_d") {
		return false
	}
	return strings.Count(text, "_") > 1 && len(text) > 5 || len(head) >= 2 && len(tail) >= 2 && latex.IsLetter(tail[0]) || len(head) >= 4 && len(tail) >= 1 ||
		among(head, "n k") && len(tail) >= len("folds") && latex.IsLetter(tail[0])
}

func (s *Source) hintForMathsInText(at int) Hint {
	i := s.TokenAt(at)
	switch {
	case s.is(i, latex.Par) && s.InMaths(at):
		return Hint{Text: "A formula cannot hold a blank line. Remove it.", Edits: []Edit{s.closeGap(i)}}
	case s.is(i, latex.Control) && everyday()[s.token(i)] == forMaths:
		if hint, ok := s.encloseFormula(at); ok {
			return hint
		}
		return Hint{Text: s.token(i) + " works only in a formula: put it between $ signs."}
	}
	return Hint{Text: "Something here works only in a formula, or a formula is not closed."}
}

func (s *Source) hintForSemicolon(at int) Hint {
	hint := Hint{Text: "End the path with a semicolon."}
	if strings.IndexByte(")}]", s.byteAt(at-1)) >= 0 && at == s.trimEnd(s.LineSpan(s.Line(at)).To) || strings.HasSuffix(s.Src[:at], "cycle") {
		hint.Edits = s.insert(at, ";")
	}
	return hint
}

// EndOfPath returns where a TikZ path should have ended, given the offset just
// past the command at which TikZ gave up on it, or -1 if that is no new command.
func (s *Source) EndOfPath(at int) int {
	line := s.LineSpan(s.Line(max(at-1, 0)))
	for i := s.TokenAt(at - 1); i >= 0 && i < len(s.Tokens) && s.Tokens[i].From >= line.From; i-- {
		if among(s.token(i), `\draw \node \path \fill \filldraw \coordinate \end \begin \foreach \shade \clip \addplot`) {
			if end := s.trimEnd(s.Tokens[i].From); s.byteAt(end-1) != ';' {
				return end
			}
			break
		}
	}
	return -1
}
