package texlog

import (
	"cmp"
	"slices"
	"strings"

	"galley/internal/document"
	"galley/internal/latex"
)

const (
	// maxOpenFiles is far above TeX's own limit of 15. It bounds the work on a
	// log that a document has filled with brackets.
	maxOpenFiles = 64
	// maxNameBytes is the longest path that Linux allows.
	maxNameBytes = 4096
)

// fileStack follows the "(name" and ")" by which TeX shows what it is reading.
// Documents print brackets of their own, so it must tell the two apart.
type fileStack struct {
	known  func(name string) bool
	open   []string
	opened []string
	closed string
	// asides counts the brackets of ordinary text that are still open.
	asides int
}

func (s *fileStack) top() string {
	if len(s.open) == 0 {
		return ""
	}
	return s.open[len(s.open)-1]
}

func (s *fileStack) parents() []string {
	return slices.Clone(s.open[:max(len(s.open)-1, 0)])
}

func (s *fileStack) push(name string) {
	// No package is open as the document begins, whatever the brackets said.
	for strings.HasSuffix(name, ".aux") && s.inPackage() {
		s.open = s.open[:len(s.open)-1]
	}
	if len(s.open) == maxOpenFiles {
		s.open = slices.Delete(s.open, 1, 2)
	}
	s.open, s.opened, s.asides = append(s.open, name), append(s.opened, name), 0
}

// resume makes name the current file. An error's header is never wrong about
// that, so it mends a stack that has gone astray.
func (s *fileStack) resume(name string) {
	for i, open := range slices.Backward(s.open) {
		if open == name {
			s.open = s.open[:i+1]
			return
		}
	}
	s.push(name)
}

func (s *fileStack) scan(line string) {
	// afterText says that what came last was a document's words, not TeX's marks.
	afterText := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; c {
		case '(':
			if name, length := s.nameAt(line[i+1:]); name != "" {
				s.push(name)
				i += length
				afterText = false
			} else {
				s.asides++
			}
		case ')':
			rest := line[i+1:]
			switch {
			case s.asides > 0 && i > 0:
				s.asides--
			case afterText && rest != "" && !hasAnyPrefix(rest, ")", " (", " [", " )") && !s.inPackage():
			case len(s.open) > 0:
				s.closed, s.open, s.asides = s.top(), s.open[:len(s.open)-1], 0
				afterText = false
			}
		case ' ':
		default:
			afterText = c != ']' && c != '>' && c != '}'
		}
	}
}

// nameAt returns the file name that text begins with, and the bytes it takes.
func (s *fileStack) nameAt(text string) (string, int) {
	text = text[:min(len(text), maxNameBytes)]
	if quoted, ok := strings.CutPrefix(text, `"`); ok {
		if name, _, closed := strings.Cut(quoted, `"`); closed && (isPath(name) || hasExtension(name)) {
			return name, len(name) + 2
		}
		return "", 0
	}
	if !isPath(text) {
		return "", 0
	}
	// A name may hold any of the characters that can follow one.
	const maxBreaks = 16
	first, plausible := "", ""
	for end, breaks := 0, 0; end <= len(text) && breaks < maxBreaks; end++ {
		if end < len(text) && !endsName(text[end]) {
			continue
		}
		name := text[:end]
		if breaks++; breaks == 1 {
			first = name
		}
		if plausible == "" && hasExtension(name) && (end == len(text) || strings.Contains(name, "/texmf")) || s.known(name) {
			return name, end
		}
		if plausible == "" && hasExtension(name) {
			plausible = name
		}
	}
	name := cmp.Or(plausible, first)
	return name, len(name)
}

func isPackage(name string) bool { return document.KindOf(name) == document.Package }

// inPackage reports whether TeX is reading a package, or an installed file for one.
func (s *fileStack) inPackage() bool {
	for _, name := range slices.Backward(s.open) {
		if isPackage(name) || !strings.HasPrefix(name, "/") {
			return isPackage(name)
		}
	}
	return false
}

func endsName(c byte) bool {
	return c == ' ' || c == '(' || c == ')' || c == '[' || c == '{' || c == '<'
}

func isPath(name string) bool {
	return hasAnyPrefix(name, "./", "../") || len(name) > 1 && name[0] == '/' && name[1] != ' ' && name[1] != ')'
}

func hasExtension(name string) bool {
	const longest = 12 // as in .pdf_tex and .pygstyle
	dot := strings.LastIndexByte(name, '.')
	extension := name[dot+1:]
	return dot > 0 && extension != "" && len(extension) <= longest && latex.IsLetter(extension[0]) && !strings.ContainsAny(extension, "/ ()")
}
