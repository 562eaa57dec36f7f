package submit

import (
	"bytes"
	"slices"
	"strings"

	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/lazy"
)

// stripper takes out of a source what TeX passes over, and leaves the tokens that TeX sees.
// It works on a file's own bytes, whatever their encoding and line ends.
type stripper struct {
	definitions *latex.Definitions
	// hidden holds the environments that print nothing, and literal those in which % is a character.
	hidden, literal map[string]bool
}

var (
	beginsVerbatim = lazy.Regexp(`\\(verbatim|Verbatim|alltt)\b|\\VerbatimEnvironment|\\begin\{(alltt|semiverbatim)\}`)
	// percentAsCharacter matches the ways to change what % means.
	percentAsCharacter = lazy.Regexp("^(\\\\catcode *(`\\\\%|37\\b)|\\\\@makeother *\\{?\\\\%|\\\\char_set_catcode_(other|letter):N *\\\\%)")
)

// newStripper takes the log of a build, which tells what a switch has hidden.
func newStripper(model *document.Model, log []byte) stripper {
	s := stripper{model.Definitions(), map[string]bool{"comment": true}, map[string]bool{"alltt": true, "semiverbatim": true}}
	var shown []string
	for _, file := range model.Files {
		for c := range file.Commands("excludecomment", "includecomment", "specialcomment") {
			// The ACM's class hides its CCSXML, which the publisher reads from the source.
			if c.Name != "excludecomment" {
				shown = append(shown, c.Arg(0))
			} else if c.Arg(0) != "CCSXML" {
				s.hidden[c.Arg(0)] = true
			}
		}
		for _, macro := range file.Macros() {
			switch {
			case !macro.Environment:
			case strings.TrimSpace(macro.Body) == `\comment`:
				s.hidden[macro.Name] = true
			default:
				shown, s.literal[macro.Name] = append(shown, macro.Name), beginsVerbatim().MatchString(macro.Body)
			}
		}
	}
	for _, name := range shown {
		if last := bytes.LastIndex(log, []byte(" comment '"+name+"'")); last < 0 || !bytes.HasSuffix(log[:last], []byte("Excluding")) {
			delete(s.hidden, name)
		}
	}
	return s
}

// replaceCommands puts a text in the place of some commands with their arguments.
func replaceCommands(text, with string, names ...string) string {
	var rest strings.Builder
	at := 0
	for c := range latex.Parse(text).Commands(names...) {
		if arg := c.Read("om")[1]; c.From >= at && arg.Present() {
			rest.WriteString(text[at:c.From] + with)
			at = arg.To
		}
	}
	return rest.String() + text[at:]
}

// stripping is the state of one file.
type stripping struct {
	*latex.File
	out []byte
	// at is how far the source has been copied or passed over.
	at int
}

func (s stripper) strip(src string) string {
	f := &stripping{File: s.definitions.Parse(src)}
	environments := map[int]latex.Environment{}
	for _, env := range f.Environments() {
		environments[env.From] = env
	}
	body, _ := f.Document()
	conditionals, braces, literalUntil, unclosed := 0, 0, 0, false
	for i, token := range f.Tokens {
		if token.From < f.at || token.From < literalUntil {
			continue
		}
		text := f.Text(token.Span)
		switch token.Kind {
		case latex.Open:
			braces++
		case latex.Close:
			braces--
		case latex.Comment:
			if text[0] == '%' {
				f.dropComment(token.Span)
			} else if f.dropFalseBranch(i, token.To, strings.HasSuffix(text, `\else`)); strings.HasSuffix(text, `\else`) {
				conditionals++
			}
		case latex.Control:
			c := f.CommandAt(i)
			env, begins := environments[token.From]
			switch {
			case begins && env.Closed && s.hidden[env.Name]:
				f.dropEnvironment(env)
			case begins && s.literal[env.Name]:
				literalUntil = env.To
			case begins && env.From == body.From:
				conditionals, braces = 0, 0
			case percentAsCharacter().MatchString(src[token.From:min(token.To+len(" {\\%"), len(src))]):
				literalUntil = f.endOfScope(i)
			case c.InDefinition() || f.IsOperand(i):
			case c.Name == "iffalse" || c.Name == "if" && alwaysFalse().MatchString(src[token.To:min(token.To+4, len(src))]):
				to, isElse := 0, false
				if !unclosed {
					to, isElse = f.endOfBranch(i)
					unclosed = to == 0
				}
				if to == 0 || !f.dropFalseBranch(i, to, isElse) || isElse {
					conditionals++
				}
			case f.OpensConditional(i):
				conditionals++
			case c.Name == "fi" || c.Name == "repeat": // which ends the test of a \loop
				conditionals = max(conditionals-1, 0)
			case braces <= 0 && c.Name == "end" && c.Arg(0) == "document" && (conditionals == 0 || !strings.Contains(src[token.To:], `\fi`)):
				// With no \fi to come, what was counted as a conditional is a macro.
				return f.upTo(c.Read("m")[0].To)
			case conditionals == 0 && braces == 0 && c.Name == "endinput" && f.startsLine(token.From) && f.restOfLineIsBlank(token.To):
				return f.upTo(token.To)
			}
		default:
		}
	}
	return string(append(f.out, src[f.at:]...))
}

// alwaysFalse matches what follows \if in the idiom "\if0".
var alwaysFalse = lazy.Regexp(`^ ?0[ \r\n]`)

func (f *stripping) upTo(end int) string { return string(f.out) + f.Src[f.at:end] + "\n" }

func (f *stripping) replace(from, to int, with string) {
	f.out, f.at = append(append(f.out, f.Src[f.at:from]...), with...), to
}

// lineStart steps back over the blanks before an offset.
func (f *stripping) lineStart(offset int) int {
	return max(len(strings.TrimRight(f.Src[:offset], " \t")), min(f.at, offset))
}

// startsLine reports whether only blanks precede an offset on its line, in what is written.
func (f *stripping) startsLine(offset int) bool {
	start := f.lineStart(offset)
	before := f.Src[:start]
	if start == f.at {
		before = strings.TrimRight(string(f.out[max(len(f.out)-longestIndent, 0):]), " \t")
	}
	return before == "" || before == "\ufeff" || strings.HasSuffix(before, "\n") || strings.HasSuffix(before, "\r")
}

// longestIndent is how far back startsLine looks in what is written.
const longestIndent = 200

func (f *stripping) skipBlanks(offset int) int {
	return len(f.Src) - len(strings.TrimLeft(f.Src[offset:], " \t"))
}

func (f *stripping) restOfLineIsBlank(offset int) bool {
	offset = f.skipBlanks(offset)
	return offset == len(f.Src) || strings.IndexByte("\r\n%", f.Src[offset]) >= 0
}

// nextLine gives the start of the line after an offset's.
func (f *stripping) nextLine(offset int) int {
	end := strings.IndexAny(f.Src[offset:], "\r\n")
	switch {
	case end < 0:
		return len(f.Src)
	case strings.HasPrefix(f.Src[offset+end:], "\r\n"):
		end++
	}
	return offset + end + 1
}

// dropComment keeps the % after text, where it swallows the line's end.
func (f *stripping) dropComment(comment latex.Span) {
	switch {
	case comment.From == 0 && strings.HasPrefix(f.Src, "%&"): // it names the format
	case f.startsLine(comment.From):
		f.replace(f.lineStart(comment.From), f.nextLine(comment.To), "")
	default:
		f.replace(comment.From, comment.To, "%")
	}
}

// before gives the text of the token before token i, not counting space and comments.
func (f *stripping) before(i int) string {
	const reach = 4 // tokens, which hold a comment and its line end
	for _, token := range slices.Backward(f.Tokens[max(i-reach, 0):i]) {
		if token.Kind != latex.Space && token.Kind != latex.Comment {
			return f.Text(token.Span)
		}
	}
	return ""
}

// endOfBranch gives the offset after the \else or \fi of the conditional at token i, or 0.
func (f *stripping) endOfBranch(i int) (to int, isElse bool) {
	depth := 0
	for i++; i < len(f.Tokens); i++ {
		switch text := f.Text(f.Tokens[i].Span); {
		case f.OpensConditional(i):
			depth++
		case f.Tokens[i].Kind != latex.Control:
		case depth == 0 && (text == `\fi` || text == `\else`):
			return f.Tokens[i].To, text == `\else`
		case text == `\fi`:
			depth--
		}
	}
	return 0, false
}

// dropFalseBranch takes out a branch that begins at token i, and reports whether it did.
func (f *stripping) dropFalseBranch(i, to int, isElse bool) bool {
	from := f.Tokens[i].From
	branch, last := f.Src[from:to], f.before(i)
	// \iffalse{\fi is how a macro balances its braces.
	if last == `\expandafter` || last == `\unless` || !strings.ContainsAny(branch, "\r\n") && strings.Count(branch, "{") != strings.Count(branch, "}") {
		return false
	}
	switch {
	case isElse:
		f.replace(from, to, `\iftrue`)
	case f.startsLine(from) && f.restOfLineIsBlank(to):
		f.replace(f.lineStart(from), f.nextLine(to), "")
	case strings.HasPrefix(last, `\`) && strings.HasSuffix(f.Src[:from], last) && latex.IsLetter(last[len(last)-1]):
		f.replace(from, to, " ") // which ends the command's name, and is skipped like the space after \fi
	case f.restOfLineIsBlank(to): // TeX skips the line's end after \fi
		f.replace(from, f.nextLine(to), "%\n")
	default:
		f.replace(from, f.skipBlanks(to), "")
	}
	return true
}

func (f *stripping) dropEnvironment(env latex.Environment) {
	if f.startsLine(env.From) && f.restOfLineIsBlank(env.To) {
		f.replace(f.lineStart(env.From), f.nextLine(env.To), "")
	} else {
		f.replace(env.Begin.Read("m")[0].To, env.Body.To, "\n")
	}
}

// endOfScope gives the end of the group that token i is in, or of the file.
func (f *stripping) endOfScope(i int) int {
	depth := 0
	for _, token := range f.Tokens[i:] {
		switch text := f.Text(token.Span); {
		case token.Kind == latex.Open || text == `\begingroup`:
			depth++
		case token.Kind == latex.Close || text == `\endgroup`:
			if depth--; depth < 0 {
				return token.To
			}
		}
	}
	return len(f.Src)
}
