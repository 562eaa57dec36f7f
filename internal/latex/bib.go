package latex

import (
	"iter"
	"strings"
)

// BibEntry is an entry of a .bib file. Title, Author and Year are on one line,
// without their outer delimiters.
type BibEntry struct {
	Span
	// Type is in lower case, without the @.
	Type, Key           string
	Title, Author, Year string
	Line                int
	// Closed is unset when the closing delimiter is missing.
	Closed bool
	// Commented says that the entry stands behind a % or inside a @comment.
	// biber passes over it, though BibTeX does not.
	Commented bool
}

// BibField is a field of an entry, or the definition in a @string. Its span runs
// from the name to the end of the value.
type BibField struct {
	Span
	// Name is in lower case.
	Name string
	// Value includes the delimiters.
	Value Span
}

// BibEntries returns the entries of a BibTeX database, in order. An entry that
// is never closed ends where a line starts the next one.
func BibEntries(src string) []BibEntry {
	var entries []BibEntry
	line, counted := 1, 0
	for entry := range bibBlocks(src) {
		if entry.isDefinition() {
			continue
		}
		for ; counted < entry.From; counted++ {
			if src[counted] <= '\r' && endsLine(src, counted) {
				line++
			}
		}
		entry.Line = line
		entries = append(entries, entry)
	}
	return entries
}

// BibStrings adds the @string definitions of a database to defined, by their names in lower case.
func BibStrings(src string, defined map[string]string) {
	for block := range bibBlocks(src) {
		if block.Type == "string" && !block.Commented {
			for _, field := range block.Fields(src) {
				defined[field.Name] = field.Text(src, defined)
			}
		}
	}
}

// BibDefinitions returns the @strings and @preambles of a database, in order.
func BibDefinitions(src string) (definitions []BibEntry) {
	for block := range bibBlocks(src) {
		if block.isDefinition() {
			definitions = append(definitions, block)
		}
	}
	return definitions
}

func (e BibEntry) isDefinition() bool { return e.Type == "string" || e.Type == "preamble" }

// Fields returns the entry's fields, in order. src is the source that it was found in.
func (e BibEntry) Fields(src string) []BibField {
	r := bibReader{src: src[:e.To], at: e.From}
	r.block()
	return r.fields
}

// maxBibText bounds what @strings may add to one value, since each can double the one before.
const maxBibText = 16 << 10

// Text returns a value on one line, without delimiters, and with the pieces around
// each # joined. A name that is not among the defined strings stands for itself.
func (f BibField) Text(src string, defined map[string]string) string {
	var text string
	var joined strings.Builder
	for r := (bibReader{src: src[:f.Value.To], at: f.Value.From}); r.at < f.Value.To; {
		var piece string
		switch {
		case r.accept('{'):
			piece = r.delimited('}')
		case r.accept('"'):
			piece = r.delimited('"')
		default:
			piece = strings.TrimSpace(r.skipUntil("#"))
			if meaning, ok := defined[strings.ToLower(piece)]; ok && joined.Len()+len(meaning) <= maxBibText {
				piece = meaning
			}
		}
		more := r.accept('#')
		if text = piece; more || joined.Len() > 0 {
			joined.WriteString(piece)
			text = joined.String()
		}
		if !more {
			break
		}
	}
	if strings.ContainsAny(text, "\n\r\t") || strings.Contains(text, "  ") {
		return oneLine(text)
	}
	return strings.TrimSpace(text)
}

// WellFormed reports whether a field has a name and one value, as it has not where a comma is missing.
func (f BibField) WellFormed(src string) bool {
	r := bibReader{src: src[:f.Value.To], at: f.Value.From}
	for more := true; more; more = r.accept('#') {
		switch {
		case r.accept('{'):
			r.delimited('}')
		case r.accept('"'):
			r.delimited('"')
		case r.skipUntil("# \t\r\n={\"") == "":
			return false
		}
	}
	return r.at == f.Value.To && f.Name != "" && !strings.ContainsAny(f.Name, " \t\r\n,{\"") && !strings.ContainsRune(src[f.From:f.Value.From], '\u00a0')
}

// bibBlocks walks the entries, the @strings and the @preambles.
func bibBlocks(src string) iter.Seq[BibEntry] {
	return func(yield func(BibEntry) bool) {
		r := bibReader{src: src}
		commentEnd, behindPercent := 0, false
		for {
			between := r.skipUntil("@")
			if r.at == len(src) {
				return
			}
			lineEnd := strings.LastIndexAny(between, "\r\n")
			behindPercent = behindPercent && lineEnd < 0 || strings.Contains(between[lineEnd+1:], "%")
			entry, ok := r.block()
			entry.Commented = behindPercent || entry.From < commentEnd
			behindPercent = behindPercent && !strings.ContainsAny(src[entry.From:r.at], "\r\n")
			if entry.Type == "comment" && src[r.at-1] == '{' && !entry.Commented {
				body := r
				body.delimited('}')
				commentEnd = body.at
			}
			if ok && !yield(entry) {
				return
			}
		}
	}
}

type bibReader struct {
	src string
	at  int
	// fields are those of the latest block.
	fields []BibField
}

// skipUntil moves to the next of the given bytes, and returns what it passed.
func (r *bibReader) skipUntil(stops string) string {
	from := r.at
	if length := strings.IndexAny(r.src[from:], stops); length >= 0 {
		r.at += length
	} else {
		r.at = len(r.src)
	}
	return r.src[from:r.at]
}

func (r *bibReader) skipSpace() {
	for r.at < len(r.src) && IsSpace(r.src[r.at]) {
		r.at++
	}
}

// skipComments moves over white space, and the % comments that biber allows between fields.
func (r *bibReader) skipComments() {
	for r.accept('%') {
		r.skipUntil("\r\n")
	}
}

// accept moves over white space, and then over c if that is next.
func (r *bibReader) accept(c byte) bool {
	if r.skipSpace(); r.at == len(r.src) || r.src[r.at] != c {
		return false
	}
	r.at++
	return true
}

// delimited moves past the next closing delimiter outside braces, and returns what came before it.
func (r *bibReader) delimited(closing byte) string {
	from := r.at
	for depth := 0; r.at < len(r.src); r.at++ {
		switch c := r.src[r.at]; {
		case c == closing && depth == 0:
			r.at++
			return r.src[from : r.at-1]
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		}
	}
	return r.src[from:]
}

// block reads from an @, and reports whether an entry or a definition was there.
func (r *bibReader) block() (BibEntry, bool) {
	entry := BibEntry{Span: Span{From: r.at}}
	r.at++
	r.fields = r.fields[:0]
	entry.Type = strings.ToLower(strings.TrimSpace(r.skipUntil("{(@\r\n")))
	opening := r.at
	closing, keyEnds, nameEnds := byte('}'), ",=}", "=@}"
	if r.accept('(') {
		closing, keyEnds, nameEnds = ')', ",=)", "=@)"
	} else if !r.accept('{') {
		r.at = opening
		return entry, false
	}
	if entry.Type == "" || strings.ContainsAny(entry.Type, " .,") || entry.Type == "comment" {
		return entry, false
	}
	isString := entry.Type == "string"
	if entry.Type == "preamble" {
		r.value(closing)
	} else if !isString {
		entry.Key = r.key(keyEnds)
	}
	for isString && len(r.fields) == 0 || r.accept(',') {
		r.skipComments()
		field := BibField{Span: Span{From: r.at}}
		field.Name = strings.ToLower(strings.TrimSpace(r.skipUntil(nameEnds)))
		if !r.accept('=') {
			break
		}
		field.Value = r.value(closing)
		field.To = field.Value.To
		r.fields = append(r.fields, field)
		switch name := field.Name; {
		case name == "title":
			entry.Title = field.Text(r.src, nil)
		case name == "author" || name == "editor" && entry.Author == "":
			entry.Author = field.Text(r.src, nil)
		case name == "year" || name == "date" && entry.Year == "":
			entry.Year, _, _ = strings.Cut(field.Text(r.src, nil), "-")
		}
	}
	entry.Closed = r.accept(closing)
	entry.To = r.at
	return entry, entry.isDefinition() || entry.Key != "" && !strings.ContainsAny(entry.Key, "\r\n")
}

// key reads an entry's key. An = is part of it, unless a value follows, as where the key was forgotten.
func (r *bibReader) key(ends string) string {
	from := r.at
	if r.skipUntil(ends); r.at < len(r.src) && r.src[r.at] == '=' {
		if longer := *r; longer.skipUntil(",{}()\"@ \t\r\n") != "=" && longer.accept(',') {
			r.at = longer.at - 1
		}
	}
	return strings.TrimSpace(r.src[from:r.at])
}

// value reads up to the comma or the delimiter that ends a field.
func (r *bibReader) value(closing byte) Span {
	r.skipSpace()
	value, depth, quoted := Span{r.at, r.at}, 0, false
	for ; r.at < len(r.src); r.at++ {
		c, outside := r.src[r.at], depth == 0 && !quoted
		if outside && (c == ',' || c == closing) || c == '@' && r.startsEntry() {
			break
		}
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == '"' && depth == 0:
			quoted = !quoted
		case c == '%' && outside:
			r.skipUntil("\r\n")
			r.at--
			continue
		case IsSpace(c):
			continue
		}
		value.To = r.at + 1
	}
	return value
}

// startsEntry reports whether the @ at hand starts a line, with a type and a delimiter after it.
func (r *bibReader) startsEntry() bool {
	if !endsLine(r.src, r.at-1) {
		return false
	}
	next := bibReader{src: r.src, at: r.at + 1}
	for next.at < len(r.src) && IsLetter(r.src[next.at]) {
		next.at++
	}
	return next.accept('{') || next.accept('(')
}
