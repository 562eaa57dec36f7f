package hints

import (
	"strings"

	"galley/internal/diag"
	"galley/internal/latex"
	"galley/internal/lazy"
)

// mistakeSearch is the search of one file for silent mistakes.
type mistakeSearch struct {
	*Source
	*setting
	found []mistake
	// regions is nil until a candidate needs it, which in most files none does.
	regions []latex.Region
}

var (
	printsWord   = lazy.Regexp(`^(?:\\(?:text(?:sc|bf|it|sf|tt|rm)|emph|mbox)\{[\pL\pN .+-]*[\pL\pN.+]\}|[\pL\pN][\pL\pN .+-]*[\pL.+])$`)
	markdownBold = lazy.Regexp(`^\*\*([\pL\pN](?:[^*\n{}$%]*[^*\s{}$%\\])?)\*\*(?:[^*]|$)`)
	quotation    = lazy.Regexp(`^"([\pL\pN\\$.](?:[^"\n]|\n[^"\n]){0,300}?)("|'')`)
	htmlStyle    = lazy.Regexp(`^<(b|strong|i|em|u|sub|sup|code)>([^<>{}%\n]+)</(?:b|strong|i|em|u|sub|sup|code)>`)
	htmlStyles   = map[string]string{"b": `\textbf`, "strong": `\textbf`, "i": `\textit`, "em": `\emph`, "u": `\underline`, "sub": `\textsubscript`, "sup": `\textsuperscript`, "code": `\texttt`}
	twoPrices    = lazy.Regexp(`^\$[0-9][0-9.,]*[kKMB]?(?:[ ,;/]+[\pL]{2,}[.,;]?)+[ \n(]+\$[0-9]`)
)

func (p *mistakeSearch) warn(code string, at int, message, hint string, edits ...Edit) {
	if len(p.found) < maxMistakes {
		m := mistake{diag.Diagnostic{Severity: diag.SeverityWarning, Code: code, Message: message, Hint: hint}, edits}
		m.Line, m.Column = p.Position(at)
		p.found = append(p.found, m)
	}
}

// inProse reports whether an offset is in running text, set in the body's own font.
func (p *mistakeSearch) inProse(at int) bool {
	if p.regions == nil {
		p.regions = p.Classify(p.definitions)
	}
	if latex.RegionAt(p.regions, at).Class != latex.Prose || p.isInside(at, "alltt semiverbatim ttfamily tt") {
		return false
	}
	// A typewriter font prints each sign as it is.
	const reach = 400 // tokens
	for i, last := p.TokenAt(at), p.TokenAt(at); i >= max(last-reach, 0); i-- {
		switch {
		case p.is(i, latex.Close) && p.Partner(i) >= 0:
			i = p.Partner(i)
		case among(p.token(i), `\tt \ttfamily`):
			return false
		case p.is(i, latex.Open):
			if owner := p.groupAt(i).owner; owner == `\texttt` || owner != "" && everyday()[owner] == unusual {
				return false
			}
		}
	}
	return true
}

func (p *mistakeSearch) text() {
	for _, at := range p.SilentPercents() {
		p.warn(diag.SilentPercent, at, "A bare % hides the rest of the line", `Write \% for the sign itself.`, p.put(at, `\`))
		p.found[len(p.found)-1].Subject = "%"
	}
	tags := 0 // where the last pair of HTML's ends
	for i, token := range p.Tokens {
		at, first := token.From, p.Src[token.From]
		startsWord := at == 0 || latex.IsSpace(p.Src[at-1]) || p.Src[at-1] == '(' || p.Src[at-1] == '{'
		switch {
		case token.Kind == latex.Control && token.To == at+1:
			p.singleBackslash(at)
		case token.Kind == latex.Control && p.token(i) == `\includegraphics`:
			if edits := p.lostCommas(p.CommandAt(i).Read("o")[0].Inner); len(edits) > 0 {
				p.warn(diag.MissingComma, edits[0].From, lostComma+", so the second is lost", "Add one.", edits...)
			}
		case token.Kind == latex.Control:
			p.swallowedSpace(i)
		case token.Kind == latex.Comment, token.Kind == latex.Verbatim:
		case first == '<' && htmlStyle().MatchString(p.ahead(at)) && p.inProse(at):
			m := htmlStyle().FindStringSubmatch(p.ahead(at))
			command := htmlStyles[m[1]]
			tags = at + len(m[0])
			p.warn(diag.HTMLEntity, at, "HTML's <"+m[1]+"> prints as it stands", "Write "+command+"{"+m[2]+"}.", p.replace(at, m[0], command+"{"+m[2]+"}"))
		case first == '<', first == '>':
			if at >= tags {
				p.comparison(i)
			}
		case first == '~' && startsWord && p.byteAt(at-1) != '{' && isDigit(p.byteAt(at+1)) && !p.followsName(i) && p.inProse(at):
			p.warn(diag.TildeAsAbout, at, "A ~ before a number prints as a space", `For "about", write $\sim$.`, p.replace(at, "~", `$\sim$`))
		case first == '*' && startsWord && !p.markdown:
			if m := markdownBold().FindStringSubmatch(p.ahead(at)); m != nil && p.inProse(at) {
				p.warn(diag.MarkdownMarkup, at, "Markdown's ** prints as stars", `Write \textbf{`+m[1]+"}.", p.replace(at, "**", `\textbf{`), p.replace(at+len("**")+len(m[1]), "**", "}"))
			}
		case first == '"' && startsWord && p.plainQuotes:
			if m := quotation().FindStringSubmatch(p.ahead(at)); m != nil && p.inProse(at) && p.byteAt(at+len(m[1])) != '\\' {
				p.warn(diag.StraightQuotes, at, `A " does not print as an opening quotation mark`, "Write `` to open a quotation, and '' to close it.",
					p.replace(at, `"`, "``"), p.replace(at+1+len(m[1]), m[2], "''"))
			}
		case first == '$' && startsWord && isDigit(p.byteAt(at+1)):
			if m := twoPrices().FindString(p.ahead(at)); m != "" && at > 0 && p.inProse(at-1) {
				p.warn(diag.SilentDollar, at, "The words between two prices are set as a formula", `Write \$ for the sign itself.`, p.put(at, `\`), p.put(at+len(m)-len("$0"), `\`))
			}
		}
	}
	p.earlyLabels()
	// The & of an entity divides cells, and the rest of it is printed.
	for env := range p.closed(tabulars + " align eqnarray aligned split cases " + matrices) {
		if !p.isInside(env.From, tabulars+" align eqnarray") && strings.Contains(p.Text(env.Body), ";") {
			if edits := p.entitiesIn(env.Body); len(edits) > 0 {
				p.warn(diag.HTMLEntity, edits[0].From, "HTML's "+p.Src[edits[0].From:edits[0].To]+" prints as letters", "Write the sign that it stands for.", edits...)
			}
		}
	}
}

// ahead returns enough text from an offset on to hold a phrase.
func (p *mistakeSearch) ahead(at int) string {
	const phraseBytes = 400
	return p.Src[at:min(at+phraseBytes, len(p.Src))]
}

// followsName reports whether the ~ that is token i may tie a number to a name, as in "Table ~3".
func (p *mistakeSearch) followsName(i int) bool {
	word := p.token(i - 2)
	return p.is(i-1, latex.Space) && (!p.is(i-2, latex.Text) || isCapital(word[0]) && !among(word, "About Only With In For The It") || among(word, "page pp. p. line lines section figure table step equation chapter"))
}

func (p *mistakeSearch) comparison(i int) {
	at, sign := p.Tokens[i].From, p.token(i)
	// What follows a command directly is an overlay, as in \item<2->.
	overlay := func(j int) bool {
		return p.token(j) == "<" && (p.is(j-1, latex.Control) || p.is(j-1, latex.Close) || p.is(j-1, latex.OpenBracket) || p.is(j-1, latex.CloseBracket))
	}
	if !p.oldEncoding || p.byteAt(at-1) == sign[0] || p.byteAt(at+1) == sign[0] || overlay(i) || overlay(i-2) || p.byteAt(at+1) == '{' || !p.inProse(at) {
		return
	}
	right := "$" + sign + "$"
	if p.byteAt(at+1) == '=' {
		right, sign = map[string]string{"<": `$\leq$`, ">": `$\geq$`}[sign], sign+"="
	} else if p.byteAt(at-1) == '-' {
		right, sign, at = `$\rightarrow$`, "->", at-1
	}
	if p.byteAt(at-1) == '$' || p.byteAt(at+len(sign)) == '$' {
		right = `\ensuremath{` + strings.Trim(right, "$") + "}"
	}
	edit, whole := p.comparisonAround(at)
	if !whole {
		edit = p.replace(at, sign, right)
	}
	p.warn(diag.WrongGlyph, at, "In these fonts "+p.token(i)+" prints as "+map[string]string{"<": "¡", ">": "¿"}[p.token(i)],
		"Write "+edit.Insert+`, or add \usepackage[T1]{fontenc}.`, edit)
}

func (p *mistakeSearch) swallowedSpace(i int) {
	name, at := p.token(i), p.Tokens[i].To
	if name == `\TeX` && strings.TrimRight(p.token(i+2), ".,;:") == "book" {
		return // The TeXbook is spelt so
	}
	if p.is(i+1, latex.Space) && p.is(i+2, latex.Text) && p.words[name] && latex.IsLetter(p.token(i + 2)[0]) && p.token(i+2) != "s" &&
		!p.is(i-1, latex.Control) && p.inProse(p.Tokens[i+2].From) {
		p.warn(diag.SwallowedSpace, p.Tokens[i].From, name+" swallows the space after it, and runs into the next word", "Write "+name+"{} there.", p.put(at, "{}"))
	}
}

// singleBackslash studies a backslash that ends its line. Between two rows it is half a \\.
func (p *mistakeSearch) singleBackslash(at int) {
	line := p.Line(at)
	this, next := p.Bare(p.LineSpan(line)), p.Bare(p.LineSpan(line+1))
	if p.isInside(at, matrices) && strings.Contains(this, "&") && strings.Count(this, "&") == strings.Count(next, "&") || p.isInside(at, "align aligned eqnarray") && strings.Contains(this, "&=") && strings.Contains(next, "&=") {
		p.warn(diag.SingleBackslash, at, "One backslash prints a space, and does not end the row", `Write \\.`, p.replace(at, `\`, `\\`))
	}
}

// earlyLabels finds the \label that comes before the one caption of its float.
func (p *mistakeSearch) earlyLabels() {
	for env := range p.closed(floats + " subfigure subtable algorithm wrapfigure") {
		var labels, captions []latex.Command
		for i := range p.level(env.Body) {
			switch text := p.token(i); {
			case text == `\label` && len(captions) == 0:
				labels = append(labels, p.CommandAt(i))
			case text == `\caption`:
				captions = append(captions, p.CommandAt(i))
			case among(text, `\refstepcounter \captionof \subcaption \phantomcaption \phantomsubcaption \captionlistentry`) && len(captions) == 0:
				captions = append(captions, latex.Command{Star: true})
			}
		}
		if len(labels) != 1 || len(captions) != 1 || captions[0].Star {
			continue
		}
		label := latex.Span{From: labels[0].From, To: labels[0].Read("m")[0].To}
		p.warn(diag.LabelBeforeCaption, label.From, `This \label comes before its \caption, so references to it get another thing's number`,
			`Move it after the \caption.`, p.remove(label), p.put(captions[0].Read("om")[1].To, p.Text(label)))
	}
}

// database finds the entries whose authors BibTeX takes for one person.
func (p *mistakeSearch) database(text string, entries []latex.BibEntry) {
	for _, entry := range entries {
		if names, right := commaAuthors(text, entry); right != "" {
			p.found = append(p.found, mistake{diag.Diagnostic{
				Severity: diag.SeverityWarning, Code: diag.CommaAuthors, Line: entry.Line + strings.Count(text[entry.From:names.From], "\n"), Subject: entry.Key,
				Message: "The authors of " + entry.Key + " are divided by commas, and are read as one name", Hint: "Divide them by `and`: " + right + ".",
			}, []Edit{p.rewrite(names, right)}})
		}
	}
}
