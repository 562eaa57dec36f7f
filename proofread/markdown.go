package proofread

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"galley/internal/latex"
)

// classifyMarkdown divides a Markdown file into regions. Only what the parser
// calls text is prose, less the maths and the directives that Marp finds in it.
func classifyMarkdown(src string) []latex.Region {
	classes := make([]latex.Class, len(src))
	mark := func(from, to int, class latex.Class) {
		for i := from; i < to; i++ {
			classes[i] = class
		}
	}
	mark(0, len(src), latex.Markup)
	body := frontMatterEnd(src)
	markSegment := func(s text.Segment, class latex.Class) { mark(body+s.Start, body+s.Stop, class) }
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Parser()
	// The visitor returns no error.
	_ = ast.Walk(parser.Parse(text.NewReader([]byte(src[body:]))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.Image:
			// Marp reads its options from the description.
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			if _, isCode := node.Parent().(*ast.CodeSpan); isCode {
				markSegment(node.Segment, latex.Literal)
			} else if !isLinkLabel(src[body:], node) {
				markSegment(node.Segment, latex.Prose)
			}
		case *ast.FencedCodeBlock, *ast.CodeBlock, *ast.HTMLBlock:
			for i := range node.Lines().Len() {
				if html, ok := node.(*ast.HTMLBlock); !ok {
					markSegment(node.Lines().At(i), latex.Literal)
				} else if html.HTMLBlockType == ast.HTMLBlockType2 {
					markSegment(node.Lines().At(i), latex.Remark)
				}
			}
		}
		return ast.WalkContinue, nil
	})
	markInlineSyntax(src, classes, mark)
	return markdownRegions(src, classes)
}

// isLinkLabel is true of the text of [label], by which the link finds its address.
func isLinkLabel(src string, node *ast.Text) bool {
	_, inLink := node.Parent().(*ast.Link)
	rest := src[node.Segment.Stop:]
	return inLink && strings.HasPrefix(rest, "]") && !strings.HasPrefix(rest, "](") && (!strings.HasPrefix(rest, "][") || strings.HasPrefix(rest, "][]"))
}

func frontMatterEnd(src string) int {
	if !strings.HasPrefix(src, "---") {
		return 0
	}
	const closing = "\n---"
	if at := strings.Index(src, closing); at >= 0 {
		return at + len(closing)
	}
	return 0
}

// markInlineSyntax protects what the parser leaves in text: formulas, escapes,
// entities, emoji names, addresses and stray marks.
func markInlineSyntax(src string, classes []latex.Class, mark func(from, to int, class latex.Class)) {
	const longestFormula, longestName = 4096, 32
	for at := range len(src) {
		if classes[at] != latex.Prose {
			continue
		}
		rest, length, class := src[at:], 0, latex.Markup
		switch {
		case rest[0] == '$':
			shift := rest[:len(rest)-len(strings.TrimPrefix(rest[1:], "$"))]
			inside := rest[len(shift):min(longestFormula, len(rest))]
			length = len(shift)
			if end := strings.Index(inside, shift); end >= 0 && (shift == "$$" || !hasBlankLine(inside[:end])) {
				length, class = end+2*len(shift), latex.Maths
			}
		case rest[0] == '\\':
			length = min(2, len(rest))
		case rest[0] == '&' || rest[0] == ':':
			name := rest[1:min(longestName, len(rest))]
			end := strings.IndexFunc(name, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("#_+-", r) })
			if end > 0 && (name[end] == ';' && rest[0] == '&' || name[end] == ':' && rest[0] == ':') {
				length = end + 2
			}
		case strings.HasPrefix(rest, "http://") || strings.HasPrefix(rest, "https://") || strings.HasPrefix(rest, "www."):
			if length, class = strings.IndexFunc(rest, isSpace), latex.Literal; length < 0 {
				length = len(rest)
			}
		case strings.IndexByte("*_`[]<>#|~", rest[0]) >= 0:
			length = 1
		}
		mark(at, at+length, class)
	}
}

// markdownRegions joins bytes of one class. Space between them is prose, or a
// paragraph break.
func markdownRegions(src string, classes []latex.Class) []latex.Region {
	var regions []latex.Region
	for from := 0; from < len(src); {
		class, to := classes[from], from+1
		if space := leadingSpace(src[from:]); space != "" && (class == latex.Markup || class == latex.Prose) {
			class, to = latex.Prose, from+len(space)
			if hasBlankLine(space) {
				class = latex.Break
			}
		} else {
			for to < len(src) && classes[to] == class && (class != latex.Markup && class != latex.Prose || !isSpace(rune(src[to]))) {
				to++
			}
		}
		if last := len(regions) - 1; last >= 0 && class == latex.Prose && regions[last].Class == latex.Prose {
			regions[last].To = to
		} else {
			inline := class != latex.Break && class != latex.Remark && from > 0 && src[from-1] != '\n'
			regions = append(regions, latex.Region{Span: latex.Span{From: from, To: to}, Class: class, Inline: inline})
		}
		from = to
	}
	return regions
}

// disturbsMarkdown refuses what could change the structure of Markdown, where
// lines matter, and a mark means one thing beside a letter and another beside a space.
func (m *manuscript) disturbsMarkdown(e Edit, s seam) Kind {
	sort := func(r rune) int {
		switch {
		case unicode.IsLetter(r):
			return 1
		case isSpace(r):
			return 2
		}
		return int(r)
	}
	ahead, behind := s.following[:min(4, len(s.following))], s.preceding[max(len(s.preceding)-4, 0):]
	startsAlike := sort(firstRune(trimSpace(s.before+ahead))) == sort(firstRune(trimSpace(s.after+ahead)))
	startsLine := s.preceding == "" || hasLineEnd(leadingSpace(s.before))
	switch {
	case hasLineEnd(e.Delete+e.Insert) || strings.Contains(s.after, "  \n") != strings.Contains(s.before, "  \n"):
		return KindParagraph
	case startsLine && !startsAlike, strings.HasSuffix(e.Insert, "!") && strings.HasPrefix(m.text[e.To:], "["):
		return KindCommand
	case s.left != nil && !strings.ContainsRune("`)", lastRune(behind)) && !attachesAlike(firstRune(s.before+ahead), firstRune(s.after+ahead)),
		s.left != nil && !s.left.Inline && !startsAlike,
		s.left != nil && strings.HasSuffix(behind, "]") && strings.HasPrefix(s.after, "("):
		return m.kindOf(s.left)
	case s.right != nil && s.right.Class != latex.Break && sort(lastRune(behind+s.before)) != sort(lastRune(behind+s.after)) && !hasLineEnd(trailingSpace(s.before)):
		return m.kindOf(s.right)
	case s.left != nil && s.right != nil && (trimSpace(s.before) == "") != (trimSpace(s.after) == ""):
		return m.kindOf(s.left)
	}
	return ""
}

func attachesAlike(a, b rune) bool { return isWordRune(a) == isWordRune(b) && isSpace(a) == isSpace(b) }
