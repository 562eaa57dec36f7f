package texlog

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"galley/compile/hints"
	"galley/internal/diag"
	"galley/internal/latex"
	"galley/internal/lazy"
)

func (r *report) addWarning(e *entry, d diag.Diagnostic) {
	switch {
	case d.Code == diag.UndefinedReference, d.Code == diag.UndefinedCitation, d.Code == diag.MissingFile:
		r.addKey(e, d)
	case d.Code == diag.DuplicateLabel:
		// cleveref and subcaption each set a label of their own beside the writer's.
		if !strings.HasSuffix(d.Subject, "@cref") && !strings.HasPrefix(d.Subject, "sub@") {
			r.addAt(d, r.secondLabel(d.Subject))
		}
	case d.Code == diag.UnclosedBrace:
		r.addOpenGroup(e, d)
	case d.Code == diag.UnicodeCharacter:
		r.addTextInMaths(e, d)
	case d.Code == diag.RerunNeeded:
		r.add(d)
	case r.own(e.file) && e.line > 0:
		d.File, d.Line = r.rel(e.file), e.line
		r.add(d)
	case strings.HasPrefix(e.text, "Unused global option"):
		r.addAt(d, r.anywhere(`\documentclass`))
	case e.file != "" && !r.own(e.file):
		r.addAt(d, r.caller(e))
	default:
		if e.file != "" {
			d.File = r.rel(e.file)
		}
		r.addAt(d, r.named(e))
	}
}

var namedInWarning = lazy.Regexp(`\\[a-zA-Z]{2,}|\(file [^)]*?([^/)]+)\.\w+\)`)

// named places a warning that has no line: at the command or the picture that it names, if the
// file has just one, or else where its package is loaded, since that is where its options are.
func (r *report) named(e *entry) place {
	has := func(path, text string) *hints.Source { // sound documents have such warnings, so few files are scanned
		if data, _ := r.Read(path); text == "" || !hints.IsTeX(path) || !bytes.Contains(data, []byte(text)) {
			return nil
		}
		return r.doc.Source(path)
	}
	if match := namedInWarning().FindStringSubmatch(e.text); match != nil && r.own(e.file) {
		name := cmp.Or(match[1], match[0])
		if s := has(r.abs(e.file), name); s != nil {
			found := s.Find(name, s.All())
			if len(found) > 1 && match[1] != "" { // a figure's label often repeats its file's name
				found = nil
				for c := range s.Commands("includegraphics") {
					found = append(found, s.Find(name, latex.Span{From: c.To, To: c.End()})...)
				}
			}
			if len(found) == 1 {
				return place{s, found[0], true}
			}
		}
	}
	for _, path := range append([]string{r.Root}, r.doc.Files...) {
		if s := has(path, e.origin); s != nil {
			s.Searched(latex.Span{To: len(s.Tokens) / 16}) // a glance at each token
			for _, p := range s.Packages() {
				if p.Name == e.origin {
					return place{s, p.From, false}
				}
			}
			if class, ok := s.Class(); ok && class.Name == e.origin {
				return place{s, class.From, false}
			}
		}
	}
	return place{}
}

// addKey places a warning at the label, key or file that it names.
func (r *report) addKey(e *entry, d diag.Diagnostic) {
	if s := r.source(e.file); s != nil && e.line > 0 {
		for _, text := range spellings(d) {
			stop := place{s, s.LineSpan(e.line).To, false}
			found := s.Find(text, s.LineSpan(e.line))
			if len(found) == 0 {
				found = s.Find(text, latex.Span{From: min(construct(stop).From, s.Paragraph(stop.at).From), To: stop.at})
			}
			if found = arguments(s, found, text); len(found) > 0 {
				r.addAt(d, place{s, r.nth(e, d, found), true})
				return
			}
		}
	}
	p := r.findKey(d)
	if p.Source == nil && r.own(e.file) {
		d.File, d.Line = r.rel(e.file), e.line
	} else if p.Source == nil {
		p = r.caller(e)
	}
	r.addAt(d, p)
}

// arguments keeps the offsets at which text is an argument or one of a list,
// not a word of a sentence.
func arguments(s *hints.Source, offsets []int, text string) []int {
	var kept []int
	for _, at := range offsets {
		before, after := strings.TrimRight(s.Src[:at], " \t\r\n"), strings.TrimLeft(s.Src[at+len(text):], " \t\r\n")
		if before != "" && after != "" && strings.IndexByte("{[,%", before[len(before)-1]) >= 0 && strings.IndexByte("}],%", after[0]) >= 0 {
			kept = append(kept, at)
		}
	}
	return kept
}

func (r *report) findKey(d diag.Diagnostic) place {
	for _, text := range spellings(d) {
		for _, s := range r.doc.Sources() {
			if found := arguments(s, s.Find(text, s.All()), text); len(found) > 0 {
				return place{s, found[0], true}
			}
		}
	}
	return place{}
}

func (r *report) secondLabel(name string) place {
	if r.labels == nil {
		r.labels = map[string][]place{}
		for _, s := range r.doc.Sources() {
			for _, label := range s.Labels() {
				r.labels[label.Name] = append(r.labels[label.Name], place{s, label.From, true})
			}
		}
	}
	if found := r.labels[name]; len(found) > 0 {
		return found[min(1, len(found)-1)]
	}
	return place{}
}

// addOpenGroup places a group that was still open at the end. TeX gives the
// line at which it began, but not the file.
func (r *report) addOpenGroup(e *entry, d diag.Diagnostic) {
	d.Hint = "Add } where the group should end."
	for _, path := range r.doc.Files {
		if !hints.IsTeX(path) {
			continue
		}
		// Such a document builds, so most files are ruled out without a scan.
		if data, _ := r.Read(path); !bytes.Contains(r.linesOf(path, e.line, e.line), []byte("{")) || unescaped(data, "{") == unescaped(data, "}") {
			continue
		}
		s := r.doc.Source(path)
		for _, x := range s.Imbalances() {
			if x.Code == diag.UnclosedBrace && s.Line(x.Reach.From) <= e.line && e.line <= s.Line(x.Due) {
				d.Message, d.Subject = x.Message, x.Subject
				r.addAt(d, place{s, x.At, true})
				return
			}
		}
	}
	d.Message = fmt.Sprintf("%s; it began on line %d of some file", d.Message, e.line)
	r.add(d)
}

func unescaped(data []byte, brace string) int {
	return bytes.Count(data, []byte(brace)) - bytes.Count(data, []byte(`\`+brace))
}

// addTextInMaths places LaTeX's complaint of a text symbol in a formula, which
// the writer typed as a Unicode character.
func (r *report) addTextInMaths(e *entry, d diag.Diagnostic) {
	d.Code = diag.TeXWarning
	s := r.source(e.file)
	if s == nil {
		r.addAt(d, r.caller(e))
		return
	}
	stop := place{s, s.LineSpan(e.line).To, false}
	span := construct(stop)
	for at, char := range s.Text(span) {
		if char >= 0x80 && s.InMaths(span.From+at) {
			d.Code, d.Subject = diag.UnicodeCharacter, string(char)
			d.Message = "The character " + d.Subject + " is set up for text, not for formulas"
			stop = place{s, span.From + at, true}
			break
		}
	}
	r.addAt(d, stop)
}

// addGlyph places a character that a font lacks. TeX gives no line at all.
func (r *report) addGlyph(e *entry, d diag.Diagnostic) {
	r.repeats[d.Message+e.file]++
	if r.repeats[d.Message+e.file] > 1 {
		return
	}
	if r.own(e.file) {
		d.File = r.rel(e.file)
	}
	if len(d.Subject) <= 1 {
		r.add(d)
		return
	}
	if s := r.source(e.file); s != nil {
		if found := s.Find(d.Subject, s.All()); len(found) > 0 {
			r.addAt(d, place{s, found[0], true})
			return
		}
	}
	r.addAt(d, r.anywhere(d.Subject))
}

// addBox places a box at the line where its paragraph begins. That line is in
// another file if the paragraph ran past the start or the end of one. Clean
// builds have such warnings by the hundred, so this scans no source.
func (r *report) addBox(e *entry, d diag.Diagnostic) {
	file := e.file
	switch {
	case filepath.Ext(file) == ".bbl" && len(r.Bibliography) > 0 && r.generated(file) && r.addInBibliography(e, d):
		return
	case !r.own(file):
		r.addAt(d, r.caller(e))
		return
	case e.lastLine > 0 && r.own(e.closed) && r.beganIn(e.closed, e):
		file = e.closed
	case e.line > e.lastLine && e.lastLine > 0 && len(e.parents) > 0 && r.own(e.parents[len(e.parents)-1]):
		file = e.parents[len(e.parents)-1]
	}
	if !r.inBrokenTable(file, e.line) {
		d.File, d.Line = r.rel(file), e.line
		r.add(d)
	}
}

// inBrokenTable reports whether a line is in a table that has an error, and whose widths so mean nothing.
func (r *report) inBrokenTable(file string, line int) bool {
	if len(r.cascades) == 0 || r.source(file) == nil {
		return false
	}
	s := r.source(file)
	at := s.LineSpan(line).To
	for env := range s.Around(at) {
		if strings.HasPrefix(env.Name, "tabular") {
			return r.inCascade(place{Source: s, at: at}, false)
		}
	}
	return false
}

// beganIn reports whether a box's paragraph began in a file that has closed.
func (r *report) beganIn(closed string, e *entry) bool {
	span := r.linesOf(e.file, e.line, e.lastLine-1)
	stem := strings.TrimSuffix(filepath.Base(closed), filepath.Ext(closed))
	if e.line <= e.lastLine && !hasBlankLine(span) && !bytes.Contains(span, []byte(`\documentclass`)) && !bytes.Contains(span, []byte(`\begin{document}`)) &&
		!bytes.Contains(r.linesOf(e.file, e.line, e.line), []byte(stem+"}")) {
		return false
	}
	tail := r.linesOf(closed, e.line, math.MaxInt)
	return len(tail) > 0 && !hasBlankLine(tail) && !bytes.Contains(tail, []byte(`\begin{document}`))
}

// linesOf returns the lines first to last of a file.
func (r *report) linesOf(name string, first, last int) []byte {
	path := r.abs(name)
	data, _ := r.Read(path)
	starts := r.lineStarts[path]
	if starts == nil {
		starts = []int{0}
		for line := range bytes.Lines(data) {
			starts = append(starts, starts[len(starts)-1]+len(line))
		}
		r.lineStarts[path] = starts
	}
	last = min(max(last, 0), len(starts)-1)
	return data[starts[min(max(first-1, 0), last)]:starts[last]]
}

func hasBlankLine(data []byte) bool {
	for line := range bytes.Lines(data) {
		if len(bytes.TrimSpace(line)) == 0 {
			return true
		}
	}
	return false
}
