package latex

import (
	"maps"
	"strings"
	"unicode/utf8"
)

// maxShortArgument bounds the lexer's look ahead for a name, a language or
// options, which keeps it linear on unclosed ones. Real ones fit on a few lines.
const maxShortArgument = 512

// dialect is what a document has declared that changes how it is scanned.
type dialect struct {
	// environments and commands are the verbatim ones that it defines.
	environments, commands map[string]bool
	// shortVerb marks the characters that delimit verbatim text on their own.
	shortVerb [256]bool
	atLetter  bool
}

func (d dialect) clone() dialect {
	d.environments, d.commands = maps.Clone(d.environments), maps.Clone(d.commands)
	return d
}

func (d *dialect) add(other dialect) {
	for name := range other.environments {
		declare(&d.environments, name)
	}
	for name := range other.commands {
		declare(&d.commands, name)
	}
	for c, delimits := range other.shortVerb {
		d.shortVerb[c] = d.shortVerb[c] || delimits
	}
}

func declare(set *map[string]bool, name string) {
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[name] = true
}

func (d *dialect) isVerbatimEnvironment(name string) bool {
	name = strings.TrimSuffix(name, "*")
	switch name {
	case "verbatim", "Verbatim", "BVerbatim", "LVerbatim", "SaveVerbatim", "VerbatimOut", "spverbatim",
		"boxedverbatim", "verbatimtab", "verbatimwrite", "lstlisting", "minted", "tcblisting", "tcbverbatimwrite",
		"comment", "CCSXML", "filecontents", "luacode", "pycode", "pyblock", "pyverbatim", "pyconsole",
		"sageblock", "sagesilent", "asy", "asydef", "gnuplot", "markdown", "Sinput", "Soutput", "scontents":
		return true
	}
	return d.environments[name]
}

// verbatimAfter scans what follows the command just read, if that is verbatim.
func (l *lexer) verbatimAfter(name string) {
	switch name {
	case "begin":
		l.verbatimEnvironment()
	case "verb", "spverb":
		l.star()
		l.delimited()
	case "Verb", "lstinline", "pyv", "tcboxverb":
		l.inlineCode()
	case "mintinline", "mint":
		l.rawArgument('[', ']')
		if l.rawArgument('{', '}') {
			l.bracedOrDelimited()
		}
	case "url", "path", "nolinkurl":
		// TikZ has a \path too, which is followed by none of these.
		if strings.IndexByte(`{|!"`, l.peek(l.at)) >= 0 {
			l.bracedOrDelimited()
		}
	case "href":
		l.rawArgument('[', ']')
		l.braced()
	default:
		if l.dialect.commands[name] {
			l.inlineCode()
		} else {
			l.learnVerbatim(name)
		}
	}
}

func (l *lexer) learnVerbatim(name string) {
	switch name {
	case "lstnewenvironment", "DefineVerbatimEnvironment", "excludecomment", "newtcblisting",
		"NewTCBListing", "DeclareTCBListing":
		_, at, _ := l.shortArgument(l.at, '[', ']')
		if environment, _, ok := l.shortArgument(at, '{', '}'); ok {
			declare(&l.dialect.environments, environment)
		}
	case "newminted", "newmintinline":
		given, at, named := l.shortArgument(l.at, '[', ']')
		language, _, ok := l.shortArgument(at, '{', '}')
		set, suffix := &l.dialect.environments, "code"
		if name == "newmintinline" {
			set, suffix = &l.dialect.commands, "inline"
		}
		if named {
			declare(set, given)
		} else if ok {
			declare(set, language+suffix)
		}
	case "MakeShortVerb", "DefineShortVerb", "lstMakeShortInline",
		"DeleteShortVerb", "UndefineShortVerb", "lstDeleteShortInline":
		l.star()
		l.rawArgument('[', ']')
		rest := strings.TrimLeft(l.src[l.at:min(l.at+4, len(l.src))], `{\`)
		if rest != "" && strings.IndexByte("|!\"+@=;:?/`'", rest[0]) >= 0 {
			l.dialect.shortVerb[rest[0]] = strings.Contains(name, "Make") || name == "DefineShortVerb"
			if l.peek(l.at) == rest[0] {
				l.emit(Text, l.at+1)
			}
		}
	}
}

// shortArgument looks at a flat argument at from, and returns its inside and
// its end. Without one it returns from.
func (l *lexer) shortArgument(from int, open, closing byte) (inside string, to int, ok bool) {
	at := from
	for l.peek(at) == ' ' {
		at++
	}
	if l.peek(at) != open {
		return "", from, false
	}
	length := strings.IndexByte(l.src[at:min(at+maxShortArgument, len(l.src))], closing)
	if length < 0 {
		return "", from, false
	}
	return l.src[at+1 : at+length], at + length + 1, true
}

// rawArgument scans a flat argument as one text token between its delimiters.
func (l *lexer) rawArgument(open, closing byte) bool {
	inside, to, ok := l.shortArgument(l.at, open, closing)
	if !ok {
		return false
	}
	first, last := Open, Close
	if open == '[' {
		first, last = OpenBracket, CloseBracket
	}
	l.emit(Space, to-len(inside)-2)
	l.emit(first, l.at+1)
	l.emit(Text, to-1)
	l.emit(last, to)
	return true
}

func (l *lexer) star() {
	if l.peek(l.at) == '*' {
		l.emit(Text, l.at+1)
	}
}

func (l *lexer) verbatimEnvironment() {
	name, _, ok := l.shortArgument(l.at, '{', '}')
	if !ok || !l.dialect.isVerbatimEnvironment(name) {
		return
	}
	l.rawArgument('{', '}')
	// These arguments say which file or language the body is.
	if options, _, _ := l.shortArgument(l.at, '[', ']'); name != "verbatim" && !strings.Contains(options, `\end{`) {
		l.rawArgument('[', ']')
	}
	if name == "minted" || strings.HasPrefix(name, "filecontents") {
		l.rawArgument('{', '}')
	}
	length := strings.Index(l.src[l.at:], `\end{`+name+`}`)
	if length < 0 {
		length = len(l.src) - l.at
	}
	l.emit(Verbatim, l.at+length)
}

func (l *lexer) inlineCode() {
	l.star()
	l.rawArgument('[', ']')
	l.bracedOrDelimited()
}

func (l *lexer) bracedOrDelimited() {
	if !l.braced() {
		l.delimited()
	}
}

// braced scans verbatim text in balanced braces. Unclosed, it ends with its paragraph.
func (l *lexer) braced() bool {
	if l.peek(l.at) != '{' {
		return false
	}
	l.emit(Open, l.at+1)
	depth, blankFrom, to := 0, -1, l.at
	for ; to < len(l.src) && (depth > 0 || l.src[to] != '}'); to++ {
		switch c := l.src[to]; {
		case endsLine(l.src, to) && blankFrom >= 0:
			l.emit(Verbatim, blankFrom)
			return true
		case endsLine(l.src, to):
			blankFrom = to
		case c == '{':
			depth, blankFrom = depth+1, -1
		case c == '}':
			depth, blankFrom = depth-1, -1
		case !IsSpace(c):
			blankFrom = -1
		}
	}
	l.emit(Verbatim, to)
	return true
}

// delimited scans text between two equal characters. Unclosed, it ends with its
// line. What cannot be a delimiter shows that the command is only being named,
// as in \let\v\verb.
func (l *lexer) delimited() {
	if l.at == len(l.src) || IsSpace(l.src[l.at]) || l.src[l.at] == '}' || l.src[l.at] == '\\' {
		return
	}
	to, _ := l.delimitedEnd()
	l.emit(Verbatim, to)
}

func (l *lexer) delimitedEnd() (to int, closed bool) {
	_, size := utf8.DecodeRuneInString(l.src[l.at:])
	delimiter := l.src[l.at : l.at+size]
	for to = l.at + size; to < len(l.src) && l.src[to] != '\n' && l.src[to] != '\r'; to++ {
		if strings.HasPrefix(l.src[to:], delimiter) {
			return to + size, true
		}
	}
	return to, false
}

// shortVerb scans |text|. Maths and column lists use the bar as itself.
func (l *lexer) shortVerb() bool {
	if l.inlineMaths {
		return false
	}
	to, closed := l.delimitedEnd()
	if !closed || strings.Count(l.src[l.at:to], "}") > strings.Count(l.src[l.at:to], "{") && to-l.at > len("|}|") {
		return false
	}
	l.emit(Verbatim, to)
	return true
}
