package hints

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"galley/internal/latex"
	"galley/internal/lazy"
)

const displayNames = "equation align gather multline flalign alignat eqnarray displaymath"

// display is a displayed formula, of any of the three forms.
type display struct {
	latex.Span
	body latex.Span
	// name is "" for \[ and $$.
	name string
}

func (s *Source) findDisplays() []display {
	var all []display
	for env := range s.closed(displayNames) {
		all = append(all, display{env.Span, env.Body, env.Name})
		if before, after := s.TokenAt(s.trimEnd(env.From)-1), s.next(s.TokenAt(env.To-1)); s.token(before) == "$" && s.token(after) == "$" && s.InMaths(s.Tokens[before].From) {
			all = append(all, display{Span: latex.Span{From: s.Tokens[before].From, To: s.Tokens[after].To}, body: latex.Span{From: s.Tokens[before].To, To: s.Tokens[after].From}})
		}
	}
	open := -1
	for i, token := range s.Tokens {
		switch text := s.token(i); {
		case token.Kind != latex.Control && token.Kind != latex.MathShift:
		case open >= 0 && (text == `\]` && s.token(open) == `\[` || text == "$$" && s.token(open) == "$$"):
			if !s.inDefinition(token.From) {
				all = append(all, display{Span: latex.Span{From: s.Tokens[open].From, To: token.To}, body: latex.Span{From: s.Tokens[open].To, To: token.From}})
			}
			open = -1
		case text == `\[`, text == "$$":
			open = i
		}
	}
	return all
}

func (s *Source) inPictureWithin(at int, span latex.Span) bool {
	picture, ok := s.inside(at, "tikzpicture")
	return ok && span.Contains(picture.From)
}

func (s *search) displays() {
	for _, x := range s.findDisplays() {
		var dollars, tabs []int
		label, labelEnd := "", 0
		for i := range s.level(x.body) {
			switch text := s.token(i); {
			case s.is(i, latex.MathShift), text == `\[`, text == `\]`, text == `\(`, text == `\)`:
				dollars = append(dollars, i)
			case text == "&":
				tabs = append(tabs, i)
			case text == `\\` && x.name != "equation":
				label = ""
			case text == `\label`:
				c := s.CommandAt(i)
				if c.Arg(0) == label {
					s.suspect(c.From, x.Span, `Multiple \label`, "An equation has one label twice").repair("Remove this one.", s.remove(latex.Span{From: c.From, To: c.Read("m")[0].To}))
				}
				if label != "" && label != c.Arg(0) && among(strings.TrimSuffix(x.name, "*"), "align eqnarray") && s.dividesRows(labelEnd, c.From) {
					s.suspect(labelEnd, x.Span, `Multiple \label`, `A row is not ended by \\`).repair("End it with two backslashes.", s.endRow(labelEnd))
				}
				label, labelEnd = c.Arg(0), c.Read("m")[0].To
				// After the \\ that ends a line, a label is the next row's.
				if end := s.trimEnd(c.From); strings.HasSuffix(s.Src[:end], `\\`) && s.Line(end) == s.Line(c.From) && s.trimEnd(s.LineSpan(s.Line(end)).To) == c.Read("m")[0].To {
					own := latex.Span{From: end, To: c.Read("m")[0].To}
					s.suspect(c.From, x.Span, `Multiple \label`, `A \label stands after the \\ of its row`).
						repair(`Put it before the \\.`, s.put(end-len(`\\`), s.Src[c.From:own.To]+" "), s.rewrite(own, ""))
				}
			case text == `\begin`:
				s.nestedDisplay(x, i)
			}
		}
		s.Searched(x.body)
		var gaps []Edit
		for i := s.TokenAt(x.body.From); s.Tokens[i].From < x.body.To && !s.doc.Exhausted(); i++ {
			// A picture sets its contents in a box of its own, where a blank line does no harm.
			if s.is(i, latex.Par) && !s.inPictureWithin(s.Tokens[i].From, x.body) {
				gaps = append(gaps, s.closeGap(i))
			}
		}
		if len(gaps) > 0 {
			s.suspect(s.LineSpan(s.Line(gaps[0].From)+1).From, x.Span, "", "A formula holds a blank line").repair("Remove it.", gaps...).unbalances = x.name != "" && len(dollars) == 0 && depthOfBraces(s.Text(x.body)) == 0
		}
		if len(dollars) > 0 && len(dollars)%2 == 0 {
			s.dollarsInDisplay(x, dollars)
		}
		if len(tabs) > 0 && (x.name == "" || among(x.name, "equation equation* displaymath")) {
			suspect := s.suspect(s.Tokens[tabs[0]].From, x.Span, "Misplaced alignment tab", "A & stands in a display that has no columns")
			suspect.repair(`Use align for a number on each row or align* for none, or put the rows in \begin{aligned}...\end{aligned} for one in all.`)
			if at := s.Tokens[tabs[0]].From; len(tabs) == 1 && len(s.rows(x.body)) == 1 && strings.HasPrefix(s.token(s.next(tabs[0])), "=") {
				suspect.repair("One row has nothing to line up with. Remove it.", s.replace(at, "&", ""))
			}
		}
	}
	for env := range s.closed("tabular") {
		if body := s.Text(env.Body); s.InMaths(env.From) && !strings.Contains(body, "$") && !strings.Contains(body, `\(`) {
			s.suspect(env.From, env.Span, "Missing $ inserted|only in math mode", "The cells of a tabular are text, even within a formula").
				repair("Write array for tabular.", s.rename(env, "array")...).Derails = true
		}
	}
	for env := range s.closed("subequations") {
		if body := s.Text(env.Body); strings.Contains(body, "&") && !strings.Contains(body, `\begin`) {
			s.suspect(env.From, env.Span, "", "subequations only numbers the displays within it").
				repair(`Put the rows between \begin{align} and \end{align}.`, s.put(env.Body.From, "\n\\begin{align}"), s.put(env.Body.To, "\\end{align}\n")).Derails = true
		}
	}
	for env := range s.closed("aligned split gathered cases array " + matrices) {
		if _, first := s.indent(env.From); !s.InMaths(env.From) {
			x := s.suspect(env.From, env.Span, "Missing $ inserted|only in math mode|won't work here", "The environment "+env.Name+" stands outside a formula")
			x.repair(`Put the formula between \[ and \], or in an equation for a number.`)
			if before := s.excerptBefore(s.trimEnd(env.From)); first && !endsWithOperator(before) && !among(env.Name, "aligned split gathered") && s.trimEnd(s.LineSpan(s.Line(env.To)).To) == env.To {
				x.hint.Edits = []Edit{s.put(env.From, `\[`), s.put(env.To, `\]`)}
			}
		}
	}
}

// dividesRows reports whether an offset ends a line with a &, and a later one is on the next line, which has its own.
func (s *Source) dividesRows(end, later int) bool {
	line, next := s.LineSpan(s.Line(end)), s.LineSpan(s.Line(end)+1)
	return s.trimEnd(line.To) == end && next.Contains(later) && strings.Contains(s.Bare(line), "&") && strings.Contains(s.Bare(next), "&")
}

// nestedDisplay studies the environment that token i begins within a display.
func (s *search) nestedDisplay(outer display, i int) {
	for env := range s.Around(s.Tokens[i].From) {
		name := strings.TrimSuffix(env.Name, "*")
		if !env.Closed || env.From < outer.body.From || env.To > outer.body.To || !among(name, displayNames) {
			return
		}
		x := s.suspect(env.From, outer.Span, "", "The display "+env.Name+" stands within another")
		x.Derails = true
		alone := s.Bare(latex.Span{From: outer.body.From, To: env.From})+s.Bare(latex.Span{From: env.To, To: outer.body.To}) == ""
		switch inner := map[string]string{"align": "aligned", "gather": "gathered", "alignat": "alignedat"}[name]; {
		case alone && outer.name == "equation" && name == env.Name && inner != "":
			x.repair("Write " + inner + " for one number in all, or remove the equation around it for one on each row.")
		case alone && (outer.name == "" || outer.name == env.Name || outer.name == "equation*"):
			x.repair("It begins a formula itself. Remove the delimiters around it.",
				s.remove(latex.Span{From: outer.From, To: outer.body.From}), s.remove(latex.Span{From: outer.body.To, To: outer.To}))
		case inner != "":
			x.repair("Within a formula, write "+inner+".", s.rename(env, inner)...)
		default:
			x.repair("Keep one of the two.")
		}
		return
	}
}

func (s *search) dollarsInDisplay(x display, dollars []int) {
	suspect := s.suspect(s.Tokens[dollars[0]].From, x.Span, "", "A formula is opened within a display, which is one already")
	suspect.repair(`Remove the delimiters, and put any words in \text{...}.`).Derails = true
	outside, from := "", x.body.From
	for n, i := range dollars {
		if n%2 == 0 {
			outside += s.Src[from:s.Tokens[i].From] + " "
		}
		from = s.Tokens[i].To
	}
	// Words between the formulas would be set as symbols.
	if !slices.ContainsFunc(strings.Fields(outside+s.Src[from:x.body.To]), isProseWord) {
		for _, i := range dollars {
			suspect.hint.Edits = append(suspect.hint.Edits, s.remove(s.Tokens[i].Span))
		}
	}
}

var closers = map[string]string{"(": ")", "[": "]", `\{`: `\}`, `\langle`: `\rangle`, "|": "|", `\|`: `\|`, `\lfloor`: `\rfloor`, `\lceil`: `\rceil`}

// openerOf is the inverse of closers.
func openerOf(closer string) string {
	for opener := range closers {
		if closers[opener] == closer {
			return opener
		}
	}
	return ""
}

// fenceSizes finds the \left and \right that lack a delimiter or each other.
func (s *search) fenceSizes() {
	var bare []Edit
	studied, lastBrace := 0, 0
	for c := range s.commands("left right big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr") {
		i := s.TokenAt(c.From)
		if brace := s.next(i); s.is(brace, latex.Close) || s.is(brace, latex.Open) && (c.Name == "left" || s.Partner(brace) != brace+2) {
			lastBrace = s.Tokens[brace].To
			// A group that no \right or \big closes is meant as a group.
			if size := s.token(s.Partner(brace) - 1); s.is(brace, latex.Close) || s.Partner(brace) < 0 || size == `\right` || strings.HasPrefix(strings.ToLower(size), `\big`) {
				bare = append(bare, s.put(s.Tokens[brace].From, `\`))
			}
		}
		if next := s.next(i); c.Name == "right" && (s.is(next, latex.MathShift) || among(s.token(next), `\] \) \end \\ &`)) || c.Name == "left" && among(s.token(next), `\frac \dfrac \begin`) {
			s.emptyFence(c)
		}
		if c.From >= studied && (c.Name == "left" || c.Name == "right") {
			paragraph := s.Paragraph(c.From)
			studied = paragraph.To
			s.unpairedFence(paragraph)
		}
	}
	if len(bare) > 0 {
		x := s.suspect(bare[0].From, latex.Span{From: bare[0].From, To: lastBrace}, "Missing delimiter", "A brace that is to be printed lacks its backslash")
		x.repair(`Write \left\{ and \right\}.`, bare...).traits = traits{Derails: true, unbalances: true}
	}
}

// emptyFence studies a \left or \right that has no delimiter. A brace before rows
// and a bar after a derivative stand alone; any other is one of a pair.
func (s *search) emptyFence(c latex.Command) {
	paragraph, step, other := s.Paragraph(c.From), 1, `\right`
	if c.Name == "right" {
		step, other = -1, `\left`
	}
	for i, depth := s.TokenAt(c.From)+step, 0; i >= 0 && i < len(s.Tokens) && paragraph.Contains(s.Tokens[i].From); i += step {
		switch s.token(i) {
		case `\` + c.Name:
			depth++
		case other:
			depth--
		}
		if depth >= 0 {
			continue
		}
		sign, missing := s.token(s.next(i)), "."
		if step < 0 && (sign != `\{` || s.token(s.next(s.next(i))) != `\begin`) {
			missing = cmp.Or(closers[sign], missing)
		} else if step > 0 && among(sign, ") ]") {
			missing = openerOf(sign)
		}
		s.suspect(c.From, paragraph, "Missing delimiter", `\`+c.Name+" lacks its delimiter").repair(`Write \`+c.Name+missing+" here.", s.put(c.To, missing)).Derails = true
		return
	}
}

// oldForms finds plain TeX's fonts, matrices and cases, which some classes and amsmath refuse.
func (s *search) oldForms() {
	fonts := map[string]string{"bf": `\bfseries`, "it": `\itshape`, "rm": `\rmfamily`, "sf": `\sffamily`, "tt": `\ttfamily`, "sc": `\scshape`, "sl": `\slshape`}
	for c := range s.commands("bf it rm sf tt sc sl") {
		// KOMA-Script and memoir refuse them.
		if !s.InMaths(c.From) && (s.doc.isLoaded("scrkbase") || s.doc.hasClass("memoir")) {
			s.suspect(c.From, c.Span, "font command `\\"+c.Name+`|Font command \`+c.Name, `This class does not have the old font command \`+c.Name).
				repair("Write "+fonts[c.Name]+".", s.rewrite(c.Span, fonts[c.Name]))
		}
	}
	for env := range s.closed("matrix pmatrix cases") {
		if !s.doc.isLoaded("amsmath") {
			x := s.suspect(env.From, latex.Span{From: env.From, To: s.endOfSurroundings(env.From)}, "", "The environment "+env.Name+" needs amsmath")
			x.repair(`Add \usepackage{amsmath} to the preamble.`).needs, x.Derails = "amsmath", true
		}
	}
	for c := range s.commands("matrix pmatrix cases") {
		rows := c.Read("m")[0]
		if rows.Inner == rows.Span || !s.InMaths(c.From) {
			continue
		}
		x := s.suspect(c.From, latex.Span{From: c.From, To: s.endOfSurroundings(c.From)}, "Old form", "With amsmath, "+c.Name+" is an environment")
		x.repair(`Write \begin{`+c.Name+`}...\end{`+c.Name+"}.", s.rewrite(latex.Span{From: c.From, To: rows.Inner.From}, `\begin{`+c.Name+"}"), s.replace(rows.Inner.To, "}", `\end{`+c.Name+"}"))
		x.Derails = true
		for _, at := range s.Find(`\cr`, rows.Inner) {
			x.hint.Edits = append(x.hint.Edits, s.replace(at, `\cr`, `\\`))
		}
		// The conditions of the old cases are text, and those of the new are maths.
		if strings.Contains(s.Text(rows.Inner), "$") {
			x.hint.Edits = nil
		}
	}
}

func (s *search) unpairedFence(paragraph latex.Span) {
	at := s.UnpairedFence(paragraph)
	if at < 0 {
		return
	}
	i := s.TokenAt(at)
	x := s.suspect(at, paragraph, `Missing \right|Extra \right|forgotten \right|\eqno`, `A \left or \right has no partner`)
	x.repair(`Each \left needs a \right in the same cell of the formula; \left. and \right. print nothing.`)
	sign, step, partner, size := s.token(s.next(i)), 1, closers[s.token(s.next(i))], `\right`
	if s.token(i) == `\right` {
		step, partner, size = -1, openerOf(sign), `\left`
	}
	depth, breaks := 0, []int(nil)
	for j := max(i+step, s.next(i)*step+1); j >= 0 && j < len(s.Tokens) && paragraph.Contains(s.Tokens[j].From); j += step {
		switch text := s.token(j); {
		case text == partner && depth == 0:
			if len(breaks) == 0 && s.token(j-1) != size {
				x.repair("Write "+size+partner+" for its partner.", s.put(s.Tokens[j].From, size))
			} else if s.token(j-1) == `\right` && len(breaks) > 0 {
				x.hint.Edits = s.fenceCells(breaks)
			}
			return
		case text == partner:
			depth--
		case text == sign:
			depth++
		case text == "&", text == `\\`:
			breaks = append(breaks, j)
		case text == `\begin` && step > 0:
			// A brace before rows of cases has no partner to print.
			if end := s.endOf(j); sign == `\{` && j == s.next(s.next(i)) && !strings.Contains(s.Src[end:max(end, paragraph.To)], `\}`) {
				x.repair(`Add \right. after the rows.`, s.put(end, `\right.`))
				return
			}
			j = s.TokenAt(s.endOf(j)) - 1
		case s.is(j, latex.MathShift), among(text, `\end \begin \] \[`):
			return
		}
	}
}

// fenceCells closes a fence before each run of & and \\, and opens it again after.
func (s *Source) fenceCells(breaks []int) (edits []Edit) {
	for n, j := range breaks {
		if n == 0 || s.next(breaks[n-1]) != j {
			edits = append(edits, s.put(s.Tokens[j].From, `\right. `))
		}
		if n+1 == len(breaks) || s.next(j) != breaks[n+1] {
			edits = append(edits, s.put(s.Tokens[j].To, ` \left.`))
		}
	}
	return edits
}

// scriptEnd returns the end of the script whose sign is token i.
func (s *Source) scriptEnd(i int) int {
	if i+1 == len(s.Tokens) {
		return len(s.Src)
	}
	if s.is(i+1, latex.Text) {
		_, size := utf8.DecodeRuneInString(s.token(i + 1))
		return s.Tokens[i+1].From + size
	}
	return s.endOf(i + 1)
}

// scripts finds x_a_b and x^a'.
func (s *search) scripts() {
	for i, token := range s.Tokens {
		if token.Kind != latex.Special || !among(s.token(i), "_ ^") {
			continue
		}
		sign, end := s.token(i), s.scriptEnd(i)
		if sign == "^" && s.byteAt(end) == '\'' {
			x := s.suspect(end, latex.Span{From: token.From, To: end + 1}, "Double su", "A prime follows a superscript").repair(`Put the prime first, x'^2, or group the power, {x^2}'.`)
			// A star is part of the name, so the prime can only be of the whole.
			if at := token.From - 1; among(strings.Trim(s.Src[token.To:end], "{}"), `* \ast \star \dagger`) && latex.IsLetter(s.byteAt(at)) && !latex.IsLetter(s.byteAt(at-1)) && s.byteAt(at-1) != '\\' {
				x.hint.Edits = []Edit{s.put(at, "{"), s.put(end, "}")}
			}
		}
		if s.byteAt(end) != sign[0] || !s.InMaths(end) {
			continue
		}
		last := s.scriptEnd(s.TokenAt(end))
		x := s.suspect(end, latex.Span{From: token.From, To: last}, "Double su", "A symbol has two scripts of one kind")
		x.repair("Nest them, as in x" + sign + "{a" + sign + "b}, or join them, as in x" + sign + "{ab}.")
		// Two groups in a row may as well be meant side by side, as may i and j, or two digits.
		first, second := strings.Trim(s.Src[token.To:end], "{}"), s.byteAt(end+1)
		if len(first) == 1 && (first[0]+1 == second || isDigit(first[0]) && isDigit(second) && sign == "_") {
			continue
		}
		if s.byteAt(last) != sign[0] && !isAlphanumeric(s.byteAt(last)) && (s.byteAt(token.To) != '{' || sign == "^" && len(first) == 1) {
			x.hint.Edits = []Edit{s.rewrite(latex.Span{From: token.To, To: last}, "{"+first+s.Src[end:last]+"}")}
		}
	}
}

var (
	// scripted is a word whose scripts alone are maths: CO_2, km^2, H_2O.
	scripted = lazy.Regexp(`^(?:(?:[A-Z][a-z]?)+_(?:[0-9]+|\{[0-9]+\})){1,4}(?:[A-Z][a-z]?)*$|^(?:[kcm]?m|ft|m/s|[kgW]+/c?m)\^(?:[23]|\{-?[123]\})$`)
	script   = lazy.Regexp(`[_^](?:[0-9]+|\{[^{}]*\})`)
	ordinal  = lazy.Regexp(`^([0-9]+)\^\{?(st|nd|rd|th)\}?$`)
	// term is a word that can only be maths, once its commands are taken out.
	term        = lazy.Regexp(`^(?:[A-Za-z]{1,2}\b|[0-9.]+[A-Za-z]{0,2}|[-+=/*<>(){}\[\],'| ]|[_^](?:[A-Za-z0-9]\b|\{[^{}]*\}| )|[_^]\{|[A-Za-z]{1,2}[_^](?:[A-Za-z0-9]\b|[0-9]|\{[^{}]*\}|\{| ))+$`)
	commandName = lazy.Regexp(`\\[A-Za-z]+`)
)

// isTerm reports whether a word can be part of a formula.
func isTerm(word string) bool {
	maths := true
	bare := commandName().ReplaceAllStringFunc(word, func(name string) string {
		maths = maths && everyday()[name] == forMaths
		return " "
	})
	return maths && term().MatchString(bare) && !isProseWord(word)
}

// isMeasure reports whether a word is one that a unit follows.
func isMeasure(word string) bool {
	return number().MatchString(word) || among(strings.ToLower(word), "area surface volume per")
}

// encloseFormula puts dollars around the formula that stands in text at an offset,
// if words of prose show where it begins and ends.
func (s *Source) encloseFormula(at int) (Hint, bool) {
	line := s.LineSpan(s.Line(at))
	if line.To-line.From > maxGroupTokens {
		return Hint{}, false
	}
	// The formula lies within the innermost group of text.
	for i := s.TokenAt(at); i >= 0 && s.Tokens[i].From >= line.From; i-- {
		if !s.is(i, latex.Open) || s.endOf(i) <= at || s.Partner(i) < 0 {
			continue
		}
		if owner := s.groupAt(i).owner; owner == "" || everyday()[owner] == forText || everyday()[owner] == forBoth || among(strings.ToLower(owner), blockBegins+` \elsif \until`) {
			line = latex.Span{From: s.Tokens[i].To, To: min(line.To, s.endOf(i)-1)}
			break
		}
	}
	var words []latex.Span
	for i := range s.level(line) {
		if last := len(words) - 1; last >= 0 && words[last].To == s.Tokens[i].From && s.token(i) != "~" && s.token(i-1) != "~" {
			words[last].To = s.endOf(i)
		} else {
			words = append(words, latex.Span{From: s.Tokens[i].From, To: s.endOf(i)})
		}
	}
	first := slices.IndexFunc(words, func(w latex.Span) bool { return w.Contains(at) })
	if first < 0 || strings.Count(s.Text(s.Paragraph(at)), "$")%2 == 1 {
		return Hint{}, false
	}
	word := func(n int) string { return strings.TrimRight(s.Text(words[n]), ".,;:?") }
	trim := func(span latex.Span) (int, string) {
		text := strings.TrimRight(s.Text(span), ".,;:?")
		for depthOf(text) < 0 && strings.HasSuffix(text, ")") {
			text = text[:len(text)-1]
		}
		if depthOf(text) > 0 && text[0] == '(' || strings.HasPrefix(text, "(") && strings.Count(text, "(") == 1 && strings.HasSuffix(text, ")") && !strings.Contains(text, ",") {
			return span.From + 1, strings.TrimSuffix(text[1:], strings.Repeat(")", 1-min(depthOf(text), 1)))
		}
		return span.From, text
	}
	give := func(from int, text, right string) (Hint, bool) {
		return Hint{Text: "This is maths. Write " + right + ".", Edits: []Edit{s.replace(from, text, right)}}, true
	}
	switch from, text := trim(words[first]); {
	case ordinal().MatchString(text):
		return give(from, text, ordinal().ReplaceAllString(text, `$1\textsuperscript{$2}`))
	case scripted().MatchString(text) && len(script().ReplaceAllString(text, "")) > 1 || strings.HasPrefix(text, "m^") && first > 0 && isMeasure(word(first-1)):
		return give(from, text, script().ReplaceAllStringFunc(text, func(x string) string { return "$" + x[:1] + "{" + strings.Trim(x[1:], "{}") + "}$" }))
	case !isTerm(word(first)):
		return Hint{}, false
	}
	// A line that has only terms is one formula.
	if all := (latex.Span{From: words[0].From, To: words[len(words)-1].To}); len(words) > 2 && strings.Contains(s.Text(all), "=") && !slices.ContainsFunc(words, func(w latex.Span) bool {
		return !isTerm(strings.TrimRight(s.Text(w), ".,")) || among(s.Text(w), "a A I") && w.From == all.From && !strings.HasPrefix(s.Text(words[1]), "=")
	}) {
		if from, text := trim(all); depthOf(text) == 0 && !endsWithOperator(text) && !startsWithOperator(text) {
			if _, first := s.indent(from); first && line == s.LineSpan(s.Line(at)) {
				return Hint{Text: `This is maths. Put it between \[ and \] to display it, or between $ signs to keep it in the text.`}, true
			}
			return give(from, text, "$"+text+"$")
		}
	}
	joined := func(n int) bool {
		left, right := s.Text(words[n]), s.Text(words[n+1])
		return isTerm(left) && isTerm(word(n+1)) && (endsWithOperator(left) || startsWithOperator(right) || depthOf(left) > 0 || s.isOnlyMaths(left) && s.isOnlyMaths(right) && left == word(n))
	}
	last := first
	for first > 0 && joined(first-1) {
		first--
	}
	for last+1 < len(words) && joined(last) {
		last++
	}
	from, text := trim(latex.Span{From: words[first].From, To: words[last].To})
	// A lone letter beside it may be a factor or a word.
	unsure := func(n int) bool {
		return n >= 0 && n < len(words) && isTerm(word(n)) && !among(word(n), "a A I") && (n > last && word(last) == s.Text(words[last]) || n < first && word(n) == s.Text(words[n]))
	}
	if text == "" || depthOf(text) != 0 || strings.IndexByte("_^", text[0]) >= 0 || strings.Contains(text, " ") && (endsWithOperator(text) || startsWithOperator(text)) || unsure(first-1) || unsure(last+1) {
		return Hint{}, false
	}
	return give(from, text, "$"+text+"$")
}
