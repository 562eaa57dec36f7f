package latex

import "strings"

// BibEntry is an entry of a .bib file. Title, Author and Year are on one line,
// without their outer delimiters.
type BibEntry struct {
	Span
	// Type is in lower case, without the @.
	Type, Key           string
	Title, Author, Year string
	Line                int
}

// BibEntries returns the entries of a BibTeX database, in order. An entry that
// is never closed ends where a line starts the next one.
func BibEntries(src string) []BibEntry {
	var entries []BibEntry
	line, counted := 1, 0
	r := bibReader{src: src}
	for r.skipUntil("@"); r.at < len(src); r.skipUntil("@") {
		entry, ok := r.entry()
		if !ok {
			continue
		}
		for ; counted < entry.From; counted++ {
			if endsLine(src, counted) {
				line++
			}
		}
		entry.Line = line
		entries = append(entries, entry)
	}
	return entries
}

type bibReader struct {
	src string
	at  int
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

// accept moves over white space, and then over c if that is next.
func (r *bibReader) accept(c byte) bool {
	for r.at < len(r.src) && IsSpace(r.src[r.at]) {
		r.at++
	}
	if r.at == len(r.src) || r.src[r.at] != c {
		return false
	}
	r.at++
	return true
}

func (r *bibReader) entry() (BibEntry, bool) {
	entry := BibEntry{Span: Span{From: r.at}}
	r.at++
	entry.Type = strings.ToLower(strings.TrimSpace(r.skipUntil("{(@\r\n")))
	closing := byte('}')
	if r.accept('(') {
		closing = ')'
	} else if !r.accept('{') {
		return entry, false
	}
	if entry.Type == "" || strings.ContainsAny(entry.Type, " .,") ||
		entry.Type == "comment" || entry.Type == "string" || entry.Type == "preamble" {
		return entry, false
	}
	entry.Key = strings.TrimSpace(r.skipUntil(",=" + string(closing)))
	for r.accept(',') {
		name := strings.ToLower(strings.TrimSpace(r.skipUntil("=@" + string(closing))))
		if !r.accept('=') {
			break
		}
		switch value := r.value(closing); {
		case name == "title":
			entry.Title = oneLine(value)
		case name == "author" || name == "editor" && entry.Author == "":
			entry.Author = oneLine(value)
		case name == "year" || name == "date" && entry.Year == "":
			entry.Year, _, _ = strings.Cut(oneLine(value), "-")
		}
	}
	r.accept(closing)
	entry.To = r.at
	return entry, entry.Key != "" && !strings.ContainsAny(entry.Key, "\r\n")
}

// value reads up to the comma or the delimiter that ends a field.
func (r *bibReader) value(closing byte) string {
	from, depth, quoted := r.at, 0, false
	for ; r.at < len(r.src); r.at++ {
		c := r.src[r.at]
		if depth == 0 && !quoted && (c == ',' || c == closing) || c == '@' && endsLine(r.src, r.at-1) {
			break
		}
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == '"' && depth == 0:
			quoted = !quoted
		}
	}
	value := strings.TrimSpace(r.src[from:r.at])
	if last := len(value) - 1; last > 0 && (value[0] == '{' && value[last] == '}' || value[0] == '"' && value[last] == '"') {
		return value[1:last]
	}
	return value
}
