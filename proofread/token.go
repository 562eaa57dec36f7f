package proofread

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"galley/internal/latex"
)

type tokenKind uint8

const (
	word tokenKind = iota
	punctuation
	// markup is a command's name, a character that is syntax, or a whole
	// protected region.
	markup
	paragraphBreak
	// edge stands before the first token and after the last.
	edge
)

// token is the unit of comparison. Space is no token, so rewrapping changes none.
type token struct {
	from, to int
	// parts are the words and signs of a token that has several.
	parts []token
	// region is set for protected source. Only the old text has regions.
	region *latex.Region
	// id is the same for tokens that are the same, space aside.
	id rune
	// sense is the id of a word in lower case.
	sense               rune
	sentence, paragraph int32
	kind                tokenKind
	spaced              bool
}

// isStructure is true of protected source that is no part of the running text.
func (t token) isStructure() bool { return t.kind == markup && t.region != nil && !t.region.Inline }

func (t token) isProse() bool { return t.region == nil && t.kind <= punctuation }

// flat walks the words and signs of tokens.
func flat(tokens []token) iter.Seq[*token] {
	return func(yield func(*token) bool) {
		for i := range tokens {
			parts := tokens[i].parts
			if parts == nil {
				parts = tokens[i : i+1]
			}
			for j := range parts {
				if !yield(&parts[j]) {
					return
				}
			}
		}
	}
}

func flatIDs(tokens []token) []rune {
	list := make([]rune, 0, len(tokens))
	for t := range flat(tokens) {
		list = append(list, t.id)
	}
	return list
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || isDigit(r)
	}
	return unicode.IsLetter(r) && !isIdeograph(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// isIdeograph is true in the scripts that put no space between words, where each
// character has to count as one.
func isIdeograph(r rune) bool {
	return r >= 0x3040 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

// lex cuts a span of text into words and signs. It needs no context, so a
// revision that has lost a $ or gained a % is cut like the original. The
// first token is left free for an edge.
func (m *manuscript) lex(text string, span latex.Span) []token {
	tokens := make([]token, 1, (span.To-span.From)*3/10+8)
	text = text[:span.To]
	for at := span.From; at < len(text); {
		from := at
		for at < len(text) && isSpace(rune(text[at])) {
			at++
		}
		if at == len(text) {
			break
		}
		spaced := at > from && len(tokens) > 1
		if spaced && at > from+1 && hasBlankLine(text[from:at]) {
			tokens = append(tokens, token{from: from, to: at, kind: paragraphBreak})
			spaced = false
		}
		length, kind := m.measure(text[at:])
		tokens = append(tokens, token{from: at, to: at + length, kind: kind, spaced: spaced})
		at += length
	}
	return tokens
}

// measure returns the length and the kind of the token that starts text.
func (m *manuscript) measure(text string) (int, tokenKind) {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case isWordRune(first):
		return wordLength(text), word
	case isIdeograph(first):
		return size, word
	case first == '\\':
		name := len(text) - 1 - len(strings.TrimLeftFunc(text[1:], isNameRune))
		if name == 0 && len(text) > 1 && !isSpace(rune(text[1])) {
			_, name = utf8.DecodeRuneInString(text[1:])
		}
		return 1 + name, markup
	case strings.ContainsRune(m.syntax(), first):
		return size, markup
	case first == '-' || first == '`' || first == '\'':
		return len(text) - len(strings.TrimLeft(text, text[:1])), punctuation
	}
	return size, punctuation
}

// syntax returns the characters that never stand for themselves.
func (m *manuscript) syntax() string {
	if m.options.Markdown {
		return "\\*_`[]<>#|$~&"
	}
	return `\{}[]$%&#_^~`
}

func isNameRune(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' || r == '@' }

// wordLength takes in the apostrophe of "it's" and the point of "3.5".
func wordLength(text string) int {
	var previous rune
	for at, r := range text {
		if !isWordRune(r) {
			_, size := utf8.DecodeRuneInString(text[at:])
			next := firstRune(text[at+size:])
			inWord := (r == '\'' || r == '’') && unicode.IsLetter(previous) && isWordRune(next)
			inNumber := (r == '.' || r == ',') && isDigit(previous) && isDigit(next)
			if !inWord && !inNumber {
				return at
			}
		}
		previous = r
	}
	return len(text)
}

// markSentences numbers the sentences and the paragraphs.
func markSentences(text string, tokens []token) {
	var sentence, paragraph int32
	for i := 1; i < len(tokens); i++ {
		previous, t := &tokens[i-1], &tokens[i]
		source := text[t.from:t.to]
		switch {
		case previous.kind == paragraphBreak:
			paragraph++
			sentence++
		case previous.kind == punctuation && strings.Contains("。！？", text[previous.from:previous.to]),
			previous.kind == punctuation && strings.Contains(".!?", text[previous.from:previous.to]) && t.spaced && !unicode.IsLower(firstRune(source)),
			strings.HasPrefix(source, `\item`):
			sentence++
		}
		t.sentence, t.paragraph = sentence, paragraph
	}
}
