package latex

import "strings"

// OpensConditional reports whether token i begins a conditional that a \fi ends. Macros
// such as \ifthenelse take their branches as arguments, and are told by their braces.
func (f *File) OpensConditional(i int) bool {
	if text := f.Text(f.Tokens[i].Span); f.is(i, Comment) {
		return text[0] != '%' && strings.HasSuffix(text, `\else`) // of an \iffalse
	} else if !f.is(i, Control) || !strings.HasPrefix(text, `\if`) || f.IsOperand(i) {
		return false
	}
	switch f.name(i) {
	case "iff", "ifdef", "ifundef", "ifdefempty", "ifdefstring", "ifdefvoid", "ifdefequal":
		return false
	case "iftrue", "iffalse", "ifmmode":
		return true
	}
	r := cursor{file: f, token: i + 1}
	first, second := r.group(Open), r.group(Open)
	return !f.is(i+1, Open) && (!first.Present() || !second.Present())
}

// IsOperand reports whether the command at token i is only named, and not carried
// out, as both conditionals are in \let\ifdraft\iffalse.
func (f *File) IsOperand(i int) bool { return isOperand(f.Src, f.Tokens[:i], f.name(i)) }

func isOperand(src string, before []Token, name string) bool {
	const reach = 16   // tokens: the operands of one command stand close together
	var last [3]string // the nearest first
	for i, n := len(before)-1, 0; i >= max(len(before)-reach, 0) && n < len(last); i-- {
		if t := before[i]; t.Kind != Space && t.Kind != Comment {
			last[n], n = src[t.From:t.To], n+1
		}
	}
	switch last[0] {
	case `\newif`, `\let`, `\def`, `\ifx`, `\ifdefined`, `\noexpand`, `\string`:
		return true
	case `\endcsname`: // \expandafter\let\csname ifdraft\endcsname\iffalse
		return name == "iftrue" || name == "iffalse"
	case "=":
		return last[2] == `\let`
	}
	return strings.HasPrefix(last[0], `\`) && (last[1] == `\let` || last[1] == `\ifx`)
}

// endsBranch reports whether \else or \fi comes next, from token i on.
func (f *File) endsBranch(i int) bool {
	for f.is(i, Space) || f.is(i, Par) || f.is(i, Comment) {
		i++
	}
	return f.is(i, Control) && (f.name(i) == "else" || f.name(i) == "fi")
}

// Guarded lists, in order, the outermost brace groups and \if...\fi blocks, which TeX may
// never carry out. The caller must not change the slice.
func (f *File) Guarded() []Span { return f.guarded() }

// IsGuarded reports whether an offset lies in one of those.
func (f *File) IsGuarded(offset int) bool { return Within(f.guarded(), offset) }

func (f *File) findGuarded() []Span {
	var spans []Span
	open, from := 0, 0
	for i := 0; i < len(f.Tokens); i++ {
		switch token := f.Tokens[i]; {
		case token.Kind == Open && f.Partner(i) > i:
			if i = f.Partner(i); open == 0 {
				spans = append(spans, Span{token.To, f.Tokens[i].To})
			}
		case token.Kind != Control && token.Kind != Comment:
		case f.OpensConditional(i):
			if open++; open == 1 {
				from = token.From
			}
		case open > 0 && f.Text(token.Span) == `\fi` && !f.IsOperand(i):
			if open--; open == 0 {
				spans = append(spans, Span{from, token.To})
			}
		}
	}
	if open > 0 {
		spans = append(spans, Span{from, len(f.Src)})
	}
	return spans
}
