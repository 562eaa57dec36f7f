package marp

import (
	"slices"
	"strings"

	textinput "github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

type token struct {
	kind css.TokenType
	text string
	line int
}

type tokens []token

// lex splits CSS that starts on the given line.
func lex(text string, line int) (all tokens) {
	lexer := css.NewLexer(textinput.NewInputString(text))
	for kind, data := lexer.Next(); kind != css.ErrorToken; kind, data = lexer.Next() {
		piece := string(data)
		all = append(all, token{kind: kind, text: piece, line: line})
		line += strings.Count(piece, "\n")
	}
	return all
}

func (ts tokens) String() string {
	var out strings.Builder
	for _, t := range ts {
		if t.kind != css.CommentToken {
			out.WriteString(t.text)
		}
	}
	return strings.TrimSpace(out.String())
}

// nesting is how much deeper in brackets the text is after the token.
func (t token) nesting() int {
	switch t.kind {
	case css.FunctionToken, css.LeftParenthesisToken, css.LeftBracketToken:
		return 1
	case css.RightParenthesisToken, css.RightBracketToken:
		return -1
	default:
		return 0
	}
}

// address gives the URL in a url() or a string.
func (t token) address() string {
	text := t.text
	if t.kind == css.URLToken {
		text = strings.TrimSpace(strings.TrimSuffix(text[len("url("):], ")"))
	}
	return strings.Trim(text, `"'`)
}

// firstValue gives text up to its first semicolon, or "" if that leaves a
// bracket or a string open.
func firstValue(text string) string {
	const end = "\n;"
	all, depth := lex(text+end, 0), 0
	for i, t := range all {
		depth += t.nesting()
		switch {
		case depth < 0, t.kind == css.BadStringToken, t.kind == css.BadURLToken, t.kind == css.LeftBraceToken, t.kind == css.RightBraceToken:
			return ""
		case t.kind == css.SemicolonToken && depth == 0:
			return all[:i].String()
		}
	}
	return ""
}

// statement is a rule, an at-rule or a declaration.
type statement struct {
	// head is what precedes the block or the semicolon. It is never empty.
	head     tokens
	hasBlock bool
	block    []statement
}

// name gives an at-rule's keyword or a declaration's property, in lower case.
func (s statement) name() string { return strings.ToLower(s.head[0].text) }

func (s statement) isAtRule() bool { return s.head[0].kind == css.AtKeywordToken }

func (s statement) value() tokens {
	return s.head[slices.IndexFunc(s.head, func(t token) bool { return t.kind == css.ColonToken })+1:]
}

// selectors splits a rule's head at its commas.
func (s statement) selectors() (list []tokens) {
	depth, start := 0, 0
	for i, t := range s.head {
		if depth += t.nesting(); depth == 0 && t.kind == css.CommaToken {
			list, start = append(list, s.head[start:i]), i+1
		}
	}
	return append(list, s.head[start:])
}

// cssParser builds statements from tokens, and takes any input.
type cssParser struct {
	rest tokens
	// brokenAt is the line of the first brace that has no partner, or 0.
	brokenAt int
}

func (p *cssParser) broken(line int) {
	if p.brokenAt == 0 {
		p.brokenAt = line
	}
}

// block reads statements up to a closing brace, and reports whether one came.
func (p *cssParser) block(level int) (list []statement, closed bool) {
	var head tokens
	depth := 0
	finish := func(s statement) {
		if s.head, head, depth = head, nil, 0; len(s.head) > 0 {
			list = append(list, s)
		}
	}
	for len(p.rest) > 0 {
		t := p.rest[0]
		p.rest = p.rest[1:]
		depth = max(depth+t.nesting(), 0)
		switch {
		case t.kind == css.LeftBraceToken && level >= maxNesting:
			p.broken(t.line)
			p.rest = nil
		case t.kind == css.LeftBraceToken:
			inner, closed := p.block(level + 1)
			if !closed {
				p.broken(t.line)
			}
			finish(statement{hasBlock: true, block: inner})
		case t.kind == css.RightBraceToken && level == 0:
			p.broken(t.line)
		case t.kind == css.RightBraceToken:
			finish(statement{})
			return list, true
		case t.kind == css.SemicolonToken && depth == 0:
			finish(statement{})
		case t.kind == css.CommentToken, len(head) == 0 && (t.kind == css.WhitespaceToken || t.kind == css.CDOToken || t.kind == css.CDCToken):
		default:
			head = append(head, t)
		}
	}
	finish(statement{})
	return list, false
}

// hasNestedRules reports whether any rule holds another.
func hasNestedRules(list []statement) bool {
	return slices.ContainsFunc(list, func(s statement) bool {
		if s.isAtRule() {
			return hasNestedRules(s.block)
		}
		return slices.ContainsFunc(s.block, func(inner statement) bool { return inner.hasBlock })
	})
}
