package language

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"galley/internal/diag"
	"galley/internal/editing"
	"galley/internal/lazy"
	"galley/internal/project"
	"galley/internal/source"
)

// Mark gives each diagnostic a range. One that is in no file of the project is put at the start of root.
func Mark(p *project.Project, root string, diagnostics []diag.Diagnostic) []editing.Finding {
	type file struct {
		text      string
		positions editing.Text
		own       bool
	}
	var files map[string]file
	read := func(name string) file {
		return lazy.Entry(&files, name, func() file {
			if _, err := p.Resolve(name); err == nil && name != "" {
				if src, err := source.Read(p, name); err == nil {
					return file{src.Text, editing.NewText(src.Text), true}
				}
			}
			return file{positions: editing.NewText("")}
		})
	}
	findings := []editing.Finding{}
	for _, d := range diagnostics {
		if !read(d.File).own {
			if d.File != "" {
				d.Message = fmt.Sprintf("%s: %s", strings.TrimSuffix(fmt.Sprint(d.File, ":", d.Line), ":0"), d.Message)
			}
			d.File, d.Line, d.Column = root, 1, 0
		}
		f := read(d.File)
		start, end := f.positions.Line(d.Line)
		from, to := extent(f.text[start:end], d)
		findings = append(findings, editing.Finding{
			Location: editing.Location{File: d.File, Range: f.positions.Range(start+from, start+to)},
			Severity: d.Severity, Code: d.Code, Message: strings.TrimSpace(d.Message + "\n" + d.Hint),
		})
	}
	return findings
}

// extent gives the part of its line that a diagnostic is about: its subject, else the
// command, word or character at its column, else all that is written there.
func extent(line string, d diag.Diagnostic) (from, to int) {
	for range d.Column - 1 {
		_, size := utf8.DecodeRuneInString(line[from:])
		from += size
	}
	if d.Subject != "" {
		if at := strings.Index(line[from:], d.Subject); at >= 0 {
			return from + at, from + at + len(d.Subject)
		}
		if at := strings.LastIndex(line, d.Subject); at >= 0 {
			return at, at + len(d.Subject)
		}
	}
	if d.Column == 0 || from == len(line) {
		to = len(strings.TrimRight(line, " \t"))
		return to - len(strings.TrimLeft(line[:to], " \t")), to
	}
	r, size := utf8.DecodeRuneInString(line[from:])
	if to = from + size; r == '\\' || unicode.IsLetter(r) {
		to = len(line) - len(strings.TrimLeftFunc(line[to:], unicode.IsLetter))
	}
	return from, to
}
