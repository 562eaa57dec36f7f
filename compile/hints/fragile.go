package hints

import (
	"cmp"
	"fmt"
	"strings"

	"galley/internal/latex"
)

// frames finds the slides that hold verbatim text without saying so.
func (s *search) frames() {
	for env := range s.closed("frame") {
		options := env.Begin.Read("moo")[1:]
		if said := s.Text(options[0].Span) + s.Text(options[1].Span); strings.Contains(said, "fragile") || strings.Contains(said, "containsverbatim") {
			if line := s.LineSpan(s.Line(env.Body.To)); strings.TrimSpace(s.Text(line)) != `\end{frame}` {
				x := s.suspect(env.Body.To, latex.Span{From: env.From, To: len(s.Src)}, "File ended|Extra }", "This fragile frame never ends")
				x.repair(`In a fragile frame, \end{frame} must stand alone on its line, with no comment after it.`, s.put(env.Body.To, "\n"), s.put(env.To, "\n"))
				x.traits = traits{Remote: true, Derails: true}
			}
			continue
		}
		for i := s.TokenAt(env.Body.From); s.Tokens[i].From < env.Body.To; i++ {
			name := ""
			if s.token(i) == `\begin` {
				name, _ = s.environmentName(i)
			}
			block := among(name, verbatimNames)
			grid := (name == "tikzcd" || s.token(i) == `\matrix`) && s.hasBareTabs(i)
			if !block && !grid && !among(s.token(i), `\verb \lstinline \mintinline`) && (s.token(i) != "#" || !s.inDefinition(s.Tokens[i].From)) {
				continue
			}
			edit := s.put(options[0].To, "[fragile]")
			if last := options[1]; last.Present() || options[0].Present() && !strings.HasPrefix(s.Text(options[0].Inner), "<") {
				edit = s.put(last.To-1, ",fragile")
			}
			x := s.suspect(env.From, env.Span, "|Undefined control sequence \\lst|Undefined control sequence \\pgf@matrix|File ended", "This frame holds "+cmp.Or(name, s.token(i))+", but is not marked [fragile]")
			x.repair(`Write \begin{frame}[fragile].`, edit).traits = traits{Derails: true, Loops: block, unbalances: true}
			if block {
				x.Reach.To = len(s.Src)
			}
			break
		}
	}
}

// hasBareTabs reports whether the TikZ matrix that starts at token i may divide its cells by &,
// which TikZ must read from the file itself. Another sign, set by "ampersand replacement", needs no care.
func (s *search) hasBareTabs(i int) bool {
	span := latex.Span{From: s.Tokens[i].From, To: s.endOfSurroundings(s.Tokens[i].To)}
	if env, ok := s.inside(s.Tokens[i].To, "tikzcd tikzpicture"); ok {
		span = env.Span
	}
	s.left -= span.To - span.From
	return s.left >= 0 && indexBare(s.Text(span), "&") >= 0 && !strings.Contains(s.Text(span), "ampersand replacement")
}

// fragileArguments finds what cannot stand in another command's argument.
func (s *search) fragileArguments() {
	const moving = "part chapter section subsection subsubsection paragraph caption"
	studied := 0
	for c := range s.commands(moving + " footnote thanks title textbf textit emph underline mbox fbox parbox multicolumn textcolor frametitle") {
		if c.From < studied {
			continue
		}
		studied = c.End()
		reach := latex.Span{From: c.From, To: studied}
		for i := s.TokenAt(c.To); i < len(s.Tokens) && s.Tokens[i].From < studied; i++ {
			at := s.Tokens[i].From
			switch text := s.token(i); {
			case text == `\verb` && s.is(i+1, latex.Verbatim) && len(s.token(i+1)) > 2:
				code := s.token(i + 1)
				right := `\texttt{` + asText(code[1:len(code)-1]) + "}"
				s.suspect(at, reach, "", `\verb stands in the argument of \`+c.Name).repair("Write "+right+".", s.replace(at, text+code, right)).Derails = true
			case among(text, `\url \href`) && s.is(i+2, latex.Verbatim):
				if address := s.token(i + 2); indexBare(address, "%#") >= 0 {
					x := s.suspect(s.Tokens[i+2].From+indexBare(address, "%#"), reach, "", `An address in the argument of \`+c.Name+" holds a bare % or #")
					x.repair(`Write \% and \#; with hyperref the link stays right.`, s.escape(s.Tokens[i+2].Span, "%#")...).needs = "hyperref"
					x.Derails, x.Remote = true, strings.Contains(address, "%")
					if x.Remote {
						x.symptoms = "File ended while scanning|Paragraph ended before"
					}
				}
			case among(c.Name, moving) && !c.Star && len(c.Args()) == 1 && s.token(i-1) != `\protect` && among(text, `\footnote \[ \begin \\ \item \tikz \includegraphics`):
				s.fragileCommand(c, s.CommandAt(i))
				i = s.TokenAt(c.End()) - 1
			}
		}
	}
}

// fragileCommand studies a command in a heading or a caption, whose text is also written to a file.
func (s *search) fragileCommand(c, fragile latex.Command) {
	title := c.Args()[0]
	x := s.suspect(fragile.From, whole(c), `has an extra }|doesn't match its definition|TeX capacity|Incomplete \if|Illegal parameter number|Undefined control sequence \@|\@xfootnote|\caption@`,
		fmt.Sprintf(`\%s is fragile, and breaks in the argument of \%s`, fragile.Name, c.Name))
	x.traits = traits{Remote: fragile.Name == "footnote", Derails: true}
	x.repair(fmt.Sprintf(`Give a plain text for the contents first: \%s[plain]{...}.`, c.Name))
	if end := s.Find(`\]`, title.Inner); fragile.Name == "[" && len(end) == 1 {
		x.symptoms += "|"
		x.repair("Put the formula between $ signs.", s.rewrite(fragile.Span, "$"), s.replace(end[0], `\]`, "$"))
	}
	if fragile.Name != "footnote" {
		return
	}
	short := "[{" + strings.TrimSpace(s.Src[title.Inner.From:fragile.From]+s.Src[min(fragile.End(), title.Inner.To):title.Inner.To]) + "}]"
	if !strings.ContainsAny(short[1:len(short)-1], "[]") {
		short = "[" + short[2:len(short)-2] + "]"
	}
	x.hint.Edits = s.insert(title.From, short)
	// A float drops its footnotes.
	if float, floating := s.inside(c.From, floats); floating {
		x.repair(`Write \footnotemark here, and \footnotetext{...} after the float.`,
			s.put(title.From, short), s.rewrite(whole(fragile), `\footnotemark`), s.put(float.To, "\n\\footnotetext"+s.Src[fragile.To:fragile.End()]))
	}
}
