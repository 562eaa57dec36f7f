package advice

import (
	"fmt"
	"strings"

	"galley/internal/latex"
)

// extraBrace studies the closing brace that is token i. Either it is stray, or
// an opening brace is missing earlier in its paragraph.
func (s *Source) extraBrace(i int) Imbalance {
	at := s.Tokens[i].From
	paragraph := s.Paragraph(at)
	found := Imbalance{
		Code: ExtraBrace, Message: "A } closes nothing", At: at, Reach: paragraph,
		advise: func() Advice { return Advice{Hint: "Remove it, or add the { that it should close."} },
	}
	for _, env := range s.Environments() {
		if env.Contains(at) && env.Name != "document" {
			found.Reach.To = max(found.Reach.To, env.To)
		}
	}
	inMaths := s.InMaths(at)
	doubled := s.is(i-1, latex.Close)
	for j := i - 1; j >= 0 && s.Tokens[j].From >= paragraph.From; j-- {
		switch text := s.token(j); {
		case s.is(j, latex.Close) && s.Partner(j) >= 0:
			// A long group before it may have been closed too early.
			g := s.groupAt(s.Partner(j))
			long := among(g.owner, `\footnote \caption \thanks \title \author \newcommand`) || g.isHeading() || g.owner == ""
			endsLine := s.trimEnd(s.LineSpan(s.Line(s.Tokens[j].From)).To) == s.Tokens[j].To
			if j < i-1 && (long && !endsLine || inMaths && !doubled && s.InMaths(g.ownerAt) && !strings.Contains(s.Src[g.ownerAt:at], "$")) {
				return found
			}
			j = g.open
		case s.is(j, latex.Control) && !s.is(j+1, latex.Open) && !s.is(j+1, latex.OpenBracket) && s.token(j+1) != "*":
			g := group{owner: text}
			if g.staysInParagraph() && !among(text, `\textwidth \textstyle \textbackslash`) || text == `\footnote` {
				// The command's argument lost its opening brace.
				found.At, found.Message = s.Tokens[j].To, fmt.Sprintf("The { after %s is missing", text)
				found.Reach.From = s.Tokens[j].From
				edit := s.replace(s.Tokens[j].To, "", "{")
				if s.is(j+1, latex.Space) {
					edit.To = s.Tokens[j+1].To
				}
				found.advise = func() Advice { return Advice{Hint: "Add { after " + text + ".", Edits: []Edit{edit}} }
				return found
			}
			if among(text, `\bf \it \em \tt \sc \sf \rm \bfseries \itshape \ttfamily \small \footnotesize \large \Large \color`) {
				return found
			}
		case inMaths && among(text, "_ ^") && !s.is(j+1, latex.Open) && !strings.Contains(s.Src[s.Tokens[j].From:at], "$"):
			if script := s.Src[s.Tokens[j].To:at]; !strings.ContainsAny(script, " _^{") {
				found.At, found.Message = s.Tokens[j].To, fmt.Sprintf("The { after %s is missing", text)
				found.advise = func() Advice { return Advice{Hint: "Add { after " + text + ".", Edits: s.insert(s.Tokens[j].To, "{")} }
			}
			return found
		}
	}
	if _, first := s.indent(at); !first || doubled || s.Tokens[i].From == paragraph.From && !s.hasDeclarationBefore(i) {
		edit := s.replace(at, "}", "")
		if isSpace(s.byteAt(at-1)) && s.byteAt(at+1) == ' ' {
			edit.To++
		}
		found.advise = func() Advice { return Advice{Hint: "Remove it.", Edits: []Edit{edit}} }
	}
	return found
}

// hasDeclarationBefore reports whether a change of font stands outside all
// groups before token i, and so may have lost its opening brace.
func (s *Source) hasDeclarationBefore(i int) bool {
	for j := i - 1; j >= max(0, i-maxGroupTokens); j-- {
		if s.is(j, latex.Close) && s.Partner(j) >= 0 {
			j = s.Partner(j)
		} else if among(s.token(j), `\bf \it \em \tt \bfseries \itshape \small \footnotesize \large \color \centering`) {
			return true
		}
	}
	return false
}
