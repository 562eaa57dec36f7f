package texlog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxContextLines bounds the search for the "l.N" line that ends an error.
	// A document may raise \errorcontextlines, and each level takes two lines.
	maxContextLines = 400
	// classicWidth is where TeX wraps its log unless told otherwise.
	classicWidth = 79
	// maxEchoBytes holds a line of text with all its changes of font.
	maxEchoBytes = 4000
)

// kind is the shape of a message in the log.
type kind int

const (
	kindError kind = iota
	kindWarning
	kindBox
	kindGlyph
)

// entry is one message as TeX gave it, before the sources are consulted.
type entry struct {
	kind kind
	// origin is the package or class that speaks, if one does.
	origin string
	text   string
	// file and line are where TeX was reading. A box also has a lastLine.
	file           string
	line, lastLine int
	// parents are the files that were open around file, outermost first.
	parents []string
	// closed is the file that ended last, if no box was reported since.
	closed string
	// contexts are the macros and arguments being expanded, innermost first.
	contexts []context
	// source is the line of file, split where TeX stopped reading.
	source context
	// runaway is the start of an argument that never ended.
	runaway string
	help    string
	// echo is the text of a box, and page the first that was shipped after it.
	echo string
	page int
}

// context is a pair of lines from an error: what TeX had read, and had not.
type context struct{ read, unread string }

// parser walks a log once, line by line.
type parser struct {
	rest    string
	files   fileStack
	runaway string
	entries []entry
	// pageless indexes the messages since the last page was shipped, whose number is page.
	pageless []int
	page     int
}

// parse lists a log's messages, and every file that it shows being opened. It
// takes the terminal's output too, and a log that is cut short. known decides
// where a file's name ends when it holds spaces or brackets.
func parse(log string, known func(name string) bool) (entries []entry, opened []string) {
	p := parser{rest: log, files: fileStack{known: known}}
	for p.rest != "" {
		p.read(p.next())
	}
	return p.entries, p.files.opened
}

func (p *parser) next() string {
	var line string
	line, p.rest, _ = strings.Cut(p.rest, "\n")
	return strings.TrimSuffix(line, "\r")
}

func (p *parser) peek() string {
	line, _, _ := strings.Cut(p.rest, "\n")
	return strings.TrimSuffix(line, "\r")
}

func (p *parser) add(e entry) {
	e.file = cmp.Or(e.file, p.files.top())
	e.parents, e.closed = p.files.parents(), p.files.closed
	if e.page == 0 {
		p.pageless = append(p.pageless, len(p.entries))
	}
	p.entries = append(p.entries, e)
}

func (p *parser) read(line string) {
	switch {
	case line == "":
	case hasAnyPrefix(line, "File: ", "Package: ", "Document Class: ", "Language: ", "\\openout"):
	case line[0] == '\\' && strings.Contains(line, "=\\"): // a register's allocation
	case p.readError(line), p.readMessage(line):
	case isBox(line):
		p.readBox(line)
	case strings.HasPrefix(line, "Missing character: "):
		p.add(entry{kind: kindGlyph, text: line})
	case strings.HasSuffix(line, " is required to compile this document.") && strings.HasPrefix(strings.TrimSpace(line), "* "):
		p.add(entry{kind: kindError, text: strings.Trim(line, " *")})
	case strings.HasPrefix(line, "Runaway "):
		if _, ok := errorHeader(p.peek()); !ok {
			p.runaway = p.next()
		}
	case strings.HasPrefix(line, "No file ") && strings.HasSuffix(line, ".tex."):
		p.add(entry{kind: kindWarning, text: line})
	case strings.HasPrefix(line, "### ") && strings.Contains(line, " entered at line "):
		p.add(entry{kind: kindWarning, text: line[4:], line: numberAfter(line, " entered at line ")})
	case strings.HasPrefix(line, "(\\end occurred when "):
		p.add(entry{kind: kindWarning, text: strings.Trim(line, "()"), line: numberAfter(line, " on line ")})
	default:
		p.trackFiles(line)
	}
}

// trackFiles follows the files that open and close on a line. The engines
// print some messages of their own in the midst of such lines.
func (p *parser) trackFiles(line string) {
	p.notePage(line)
	for _, mark := range []string{"pdfTeX warning", "warning  (", "[\\directlua]:"} {
		at := strings.Index(line, mark)
		if at < 0 {
			continue
		}
		p.files.scan(line[:at])
		e := entry{kind: kindWarning, text: line[at:]}
		if strings.Contains(e.text, "duplicate ignored") || strings.Contains(e.text, "page group") {
			e.page = p.page // these come while it is being shipped
		}
		switch {
		case mark[0] == '[':
			e.kind = kindError
			p.readContext(&e)
		case strings.HasSuffix(line, "duplicate ignored") && hasAnyPrefix(p.peek(), "<", "\\", "l."):
			p.readContext(&e)
			// The log goes on in the context's last line, from the bracket that closes the page.
			p.add(e)
			if end := pageEnd().FindStringIndex(e.source.unread); end != nil {
				p.trackFiles(e.source.unread[end[1]:])
			}
			return
		}
		p.add(e)
		return
	}
	p.files.scan(line)
}

// errorHeader reads "! text", "file:line: text" and the error of a Lua module.
// The lines of Lua's traceback begin with a tab.
func errorHeader(line string) (entry, bool) {
	if text, ok := strings.CutPrefix(line, "!"); ok && hasAnyPrefix(text, " ", "pdfTeX error", "LuaTeX error") {
		return entry{text: strings.TrimSpace(text)}, true
	}
	if _, _, ok := speaker(line, " Error:"); ok && strings.HasPrefix(line, "Module ") {
		return entry{text: line}, true
	}
	if line == "" || strings.IndexByte(" \t()[<\\", line[0]) >= 0 {
		return entry{}, false
	}
	for from := 0; ; {
		colon := strings.IndexByte(line[from:], ':')
		if colon < 0 {
			return entry{}, false
		}
		colon += from
		n, rest := leadingNumber(line[colon+1:])
		file := strings.Trim(line[:colon], `"`)
		if text, ok := strings.CutPrefix(rest, ": "); ok && n > 0 && (isPath(file) || hasExtension(file) && !strings.Contains(file, " ")) {
			return entry{file: file, line: n, text: strings.TrimSpace(text)}, true
		}
		from = colon + 1
	}
}

func (p *parser) readError(line string) bool {
	e, ok := errorHeader(line)
	if !ok {
		return false
	}
	if strings.HasSuffix(e.file, ".lua") {
		if e.text == "" {
			return true // a module's error follows
		}
		// Lua names its own file; the line of TeX that called it follows.
		e = entry{text: line}
	}
	if e.file != "" {
		p.files.resume(e.file)
	}
	e.runaway, p.runaway = p.runaway, ""
	if origin, text, ok := speaker(e.text, " Error:"); ok {
		e.origin, e.text = origin, text
	}
	e.text = strings.TrimSpace(e.text + p.continuation(e.origin))
	if e.origin != "" {
		e.text = strings.TrimSpace(e.text + p.restOfError(e.origin))
	}
	if p.readContext(&e) {
		e.help = p.readHelp()
	} else if e.file == "" && !hasAnyPrefix(e.text, "File `", "pdfTeX error", "LuaTeX error", "==> Fatal", "error:", "TeX capacity") && !strings.Contains(e.text, ".lua:") {
		// TeX shows where it is after each error. A package wrote this line itself.
		e.kind = kindWarning
	}
	p.add(e)
	return true
}

// readContext reads up to the line of source that ends an error's context. If
// there is none it reads nothing, and returns false.
func (p *parser) readContext(e *entry) bool {
	start := p.rest
	var contexts []context
	for range maxContextLines {
		if p.rest == "" {
			break
		}
		line := p.next()
		if _, another := errorHeader(line); another {
			break
		}
		if n, read := leadingNumber(strings.TrimPrefix(line, "l.")); n > 0 && strings.HasPrefix(line, "l.") {
			e.source = context{strings.TrimPrefix(read, " "), strings.TrimLeft(p.next(), " ")}
			e.contexts = contexts
			// Text that is scanned again (\scantokens) counts lines of its own.
			for strings.HasPrefix(p.peek(), "l.") {
				n, read = leadingNumber(p.next()[2:])
				e.source = context{strings.TrimPrefix(read, " "), strings.TrimLeft(p.next(), " ")}
			}
			e.line = cmp.Or(e.line, n)
			return true
		}
		if strings.HasPrefix(line, "<*>") {
			p.next()
			e.contexts = contexts
			return true
		}
		if line != "" && strings.HasPrefix(p.peek(), "  ") {
			contexts = append(contexts, context{line, strings.TrimLeft(p.next(), " ")})
		}
	}
	p.rest = start
	return false
}

// readHelp reads the help text that follows an error. The terminal shows none, so
// anything that looks like the run going on ends it.
func (p *parser) readHelp() string {
	start := p.rest
	for {
		line := p.peek()
		_, isError := errorHeader(line)
		if line == "" || isError || isBox(line) || strings.Contains(line, " Warning: ") ||
			hasAnyPrefix(line, ")", "(.", "(/", "(\"", " (", "[", "Runaway ", "Missing character: ") {
			return start[:len(start)-len(p.rest)]
		}
		p.next()
	}
}

// speaker splits "Package NAME Warning: text" and its like. The origin of the
// kernel's own messages is empty.
func speaker(line, level string) (origin, text string, ok bool) {
	if !hasAnyPrefix(line, "LaTeX", "Package ", "Class ", "Module ", "Fatal ", "Critical ") {
		return "", "", false
	}
	head, text, ok := strings.Cut(line, level)
	if !ok || strings.Contains(head, ":") {
		return "", "", false
	}
	head = strings.TrimPrefix(strings.TrimPrefix(head, "Fatal "), "Critical ")
	_, origin, _ = strings.Cut(head, " ")
	return origin, strings.TrimSpace(text), true
}

// readMessage reads a warning, and skips a note: the brackets in either say
// nothing about files.
func (p *parser) readMessage(line string) bool {
	if origin, _, ok := speaker(line, " Info:"); ok {
		for continues(p.peek(), origin) {
			p.next()
		}
		return true
	}
	origin, text, ok := speaker(line, " Warning:")
	if !ok {
		return false
	}
	e := entry{kind: kindWarning, origin: origin, text: strings.TrimSpace(text + p.continuation(origin))}
	if at := strings.LastIndex(e.text, " on input line "); at >= 0 {
		n, rest := leadingNumber(e.text[at+len(" on input line "):])
		e.line, e.text = n, e.text[:at]+rest
	}
	p.add(e)
	return true
}

// continues reports whether line carries on a message from origin.
func continues(line, origin string) bool {
	if rest, ok := strings.CutPrefix(line, "("); ok {
		name, _, closed := strings.Cut(rest, ")")
		return closed && (name == origin || name == "LaTeX" || name == "LaTeX3")
	}
	return strings.HasPrefix(line, "    ") && strings.TrimSpace(line) != ""
}

func (p *parser) continuation(origin string) string {
	var text strings.Builder
	for continues(p.peek(), origin) {
		line := p.next()
		if line[0] == '(' {
			_, line, _ = strings.Cut(line, ")")
		}
		if line = strings.TrimSpace(line); line != "" {
			text.WriteString(" " + line)
		}
	}
	return text.String()
}

// maxMessageLines is more than the longest message of a package.
const maxMessageLines = 40

// restOfError reads the lines that a package broke by itself, and so left without
// its name. They reach as far as LaTeX's pointer to the package's manual.
func (p *parser) restOfError(origin string) string {
	start, text := p.rest, ""
	for range maxMessageLines {
		before, line := p.rest, p.next()
		if strings.HasPrefix(line, "See the "+origin+" ") {
			p.rest = before
			return text
		}
		if _, another := errorHeader(line); another || hasAnyPrefix(line, "l.", "Type ", "For immediate help") {
			break
		}
		if line = strings.TrimSpace(strings.TrimPrefix(line, "("+origin+")")); line != "" {
			text += " " + line
		}
	}
	p.rest = start
	return ""
}

func isBox(line string) bool {
	return hasAnyPrefix(line, "Overfull \\", "Underfull \\")
}

// readBox reads a box warning, and skips the echo of the box's text, which may
// hold anything.
func (p *parser) readBox(line string) {
	e := entry{kind: kindBox, text: line}
	after := ""
	if at := strings.Index(line, " at line"); at >= 0 {
		e.text = strings.TrimSuffix(line[:at], " detected")
		e.line, after = leadingNumber(strings.TrimLeft(line[at+len(" at line"):], "s "))
		if last, ok := strings.CutPrefix(after, "--"); ok {
			e.lastLine, after = leadingNumber(last)
		}
	} else if at := strings.Index(line, " has occurred while \\output is active"); at >= 0 {
		e.text, after = line[:at]+" while the page was being made", line[at:]
	}
	p.add(e)
	p.files.closed = ""
	p.notePage(after)
	if !strings.Contains(e.text, "\\hbox") {
		p.files.scan(after)
		return
	}
	echo := p.next()
	for last := echo; len(last) == classicWidth && p.peek() != ""; echo += last[:min(len(last), max(maxEchoBytes-len(echo), 0))] {
		last = p.next()
	}
	p.entries[len(p.entries)-1].echo = echo
	// The box's contents follow in full if the document raised \showboxdepth.
	if p.peek() == "" && hasAnyPrefix(strings.TrimLeft(p.rest, "\r\n"), "\\hbox(") {
		p.next()
		for p.next() != "" {
		}
	}
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// leadingNumber splits off the digits that s begins with. The number is 0 if
// there are none, or too many.
func leadingNumber(s string) (int, string) {
	end := 0
	for end < len(s) && '0' <= s[end] && s[end] <= '9' {
		end++
	}
	if end == 0 {
		return 0, s
	}
	n, err := strconv.ParseInt(s[:end], 10, 32)
	if err != nil {
		return 0, s[end:]
	}
	return int(n), s[end:]
}

func numberAfter(s, mark string) int {
	_, rest, _ := strings.Cut(s, mark)
	n, _ := leadingNumber(rest)
	return n
}
