// Package latex is Galley's one LaTeX scanner. It is pure: it reads no file and
// expands no macro. It is lossless: the tokens of a source, joined, are the
// source. It accepts any bytes, takes time in proportion to their number, and
// gives every place as a byte offset.
package latex

import (
	"sort"
	"strings"
	"sync"
	"unicode/utf8"
)

// Span is the bytes from From up to, but not including, To.
type Span struct{ From, To int }

// Contains reports whether the byte at offset lies in the span.
func (s Span) Contains(offset int) bool { return s.From <= offset && offset < s.To }

// Within reports whether an offset lies in one of some spans, which are in order.
func Within(spans []Span, offset int) bool {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].To > offset })
	return i < len(spans) && spans[i].From <= offset
}

// Start returns From, for code that is generic over the types that embed a Span.
func (s Span) Start() int { return s.From }

// Kind is the kind of a token.
type Kind uint8

// The kinds of token.
const (
	// Text is a run of ordinary characters. Each of * < > ( ) is a token of
	// its own, because commands take them as delimiters.
	Text Kind = iota
	// Space is white space with at most one line end, or a byte order mark.
	Space
	// Par is white space that holds a blank line.
	Par
	// Control is a backslash with its name, such as \emph or \%.
	Control
	Open
	Close
	OpenBracket
	CloseBracket
	// MathShift is $ or $$.
	MathShift
	// Comment runs from % up to the line end, or from an \iffalse that starts
	// a line to its \else or \fi.
	Comment
	// Verbatim is text that TeX does not interpret: the body of a verbatim
	// environment, the delimited text after \verb, the inside of \url{}.
	Verbatim
	// Special is one of & # _ ^ ~.
	Special
)

// Token is one piece of a source.
type Token struct {
	Span
	partner int32
	Kind    Kind
}

// File is a scanned source. It is safe for concurrent use.
type File struct {
	Src    string
	Tokens []Token

	dialect           dialect
	lineStarts        func() []int
	macros            func() []Macro
	environments      func() []Environment
	guarded           func() []Span
	classes, packages func() []Package
}

// Parse scans a source.
func Parse(src string) *File { return parse(src, dialect{}) }

func parse(src string, known dialect) *File {
	l := lexer{src: src, dialect: known.clone(), tokens: make([]Token, 0, len(src)/3+8)}
	l.run()
	pairDelimiters(l.tokens)
	f := &File{Src: src, Tokens: l.tokens, dialect: l.dialect}
	f.lineStarts = sync.OnceValue(f.findLineStarts)
	f.macros = sync.OnceValue(f.findMacros)
	f.environments = sync.OnceValue(f.findEnvironments)
	f.guarded = sync.OnceValue(f.findGuarded)
	f.classes = sync.OnceValue(func() []Package { return f.loaded("documentclass documentstyle") })
	f.packages = sync.OnceValue(func() []Package { return f.loaded("usepackage RequirePackage RequirePackageWithOptions") })
	return f
}

// pairDelimiters matches braces, and brackets as LaTeX does: an optional
// argument ends at the first ] of its own group and paragraph.
func pairDelimiters(tokens []Token) {
	var open []int32
	dropBrackets := func(partner int32) {
		for len(open) > 0 && tokens[open[len(open)-1]].Kind == OpenBracket {
			at := open[len(open)-1]
			open = open[:len(open)-1]
			if partner >= 0 {
				tokens[at].partner, tokens[partner].partner = partner, at
			}
		}
	}
	for i := range int32(len(tokens)) {
		switch tokens[i].Kind {
		case Open, OpenBracket:
			open = append(open, i)
		case CloseBracket:
			dropBrackets(i)
		case Par:
			dropBrackets(-1)
		case Close:
			dropBrackets(-1)
			if len(open) > 0 {
				at := open[len(open)-1]
				open = open[:len(open)-1]
				tokens[at].partner, tokens[i].partner = i, at
			}
		}
	}
}

// Partner returns the index of the brace or bracket that matches token i, or -1.
func (f *File) Partner(i int) int { return int(f.Tokens[i].partner) }

// Text returns the source of a span.
func (f *File) Text(s Span) string { return f.Src[s.From:s.To] }

// Bare returns the source of a span without comments or surrounding space.
func (f *File) Bare(s Span) string {
	text := f.Text(s)
	if strings.IndexByte(text, '%') < 0 {
		return strings.TrimSpace(text)
	}
	var bare strings.Builder
	first := f.TokenAt(s.From)
	for i := first; i < len(f.Tokens) && f.Tokens[i].From < s.To; i++ {
		t := f.Tokens[i]
		// A comment takes its line end and the next line's indent with it.
		if t.Kind == Comment || t.Kind == Space && i > first && f.Tokens[i-1].Kind == Comment {
			continue
		}
		bare.WriteString(f.Src[max(t.From, s.From):min(t.To, s.To)])
	}
	return strings.TrimSpace(bare.String())
}

// TokenAt returns the index of the token that holds offset, or len(f.Tokens)
// for an offset past the last byte.
func (f *File) TokenAt(offset int) int {
	return sort.Search(len(f.Tokens), func(i int) bool { return f.Tokens[i].To > offset })
}

// findLineStarts counts LF, CRLF and a lone CR as line ends, as TeX Live does.
func (f *File) findLineStarts() []int {
	starts := []int{0}
	for i := range len(f.Src) {
		if endsLine(f.Src, i) {
			starts = append(starts, i+1)
		}
	}
	return starts
}

// endsLine reports whether src[i] is the last byte of a line end.
func endsLine(src string, i int) bool {
	return src[i] == '\n' || src[i] == '\r' && (i+1 == len(src) || src[i+1] != '\n')
}

// LineCount returns the number of lines. A final line end starts no new line.
func (f *File) LineCount() int {
	starts := f.lineStarts()
	if starts[len(starts)-1] == len(f.Src) {
		return len(starts) - 1
	}
	return len(starts)
}

// Line returns the line that holds offset, from 1.
func (f *File) Line(offset int) int {
	return max(1, sort.SearchInts(f.lineStarts(), offset+1))
}

// Position returns the line and the column of offset, both from 1. Columns
// count characters.
func (f *File) Position(offset int) (line, column int) {
	offset = min(max(offset, 0), len(f.Src))
	line = f.Line(offset)
	before := f.Src[f.lineStarts()[line-1]:offset]
	if line == 1 {
		before = strings.TrimPrefix(before, byteOrderMark)
	}
	return line, utf8.RuneCountInString(before) + 1
}

// LineSpan returns a line without its line end. A line before the first is
// empty at the start of the source, one after the last is empty at its end.
func (f *File) LineSpan(line int) Span {
	starts := f.lineStarts()
	switch {
	case line < 1:
		return Span{}
	case line > len(starts):
		return Span{len(f.Src), len(f.Src)}
	}
	from := starts[line-1]
	if line == len(starts) {
		return Span{from, len(f.Src)}
	}
	return Span{from, lineEnd(f.Src, max(from, starts[line]-len("\r\n")))}
}

// lineEnd returns the offset of the first line end at or after from.
func lineEnd(src string, from int) int {
	for from < len(src) && src[from] != '\n' && src[from] != '\r' {
		from++
	}
	return from
}
