package proofread

import (
	"cmp"
	"strings"

	"galley/internal/latex"
)

// seam is an edit with the space around it, out to its neighbours. TeX reads
// across it: new text can run into a command's name, or become its argument.
type seam struct {
	// left and right are the neighbours if they are protected, else nil.
	left, right *latex.Region
	// before and after are what lies between the neighbours, without and with the edit.
	before, after string
	// following is the source from the right neighbour on.
	following string
	// preceding is the source up to the end of the left neighbour.
	preceding string
}

func (m *manuscript) seamOf(e Edit) seam {
	var s seam
	from := len(strings.TrimRightFunc(m.text[:e.From], isSpace))
	to := len(m.text) - len(strings.TrimLeftFunc(m.text[e.To:], isSpace))
	for i := m.regionAt(e.From - 1); e.From > 0 && i >= 0 && m.regions[i].To >= from && s.left == nil; i-- {
		if m.regions[i].Class != latex.Prose {
			s.left, from = &m.regions[i], m.regions[i].To
		}
	}
	for i := m.regionAt(e.To); i < len(m.regions) && m.regions[i].From <= to && s.right == nil; i++ {
		if m.regions[i].Class != latex.Prose {
			s.right, to = &m.regions[i], m.regions[i].From
		}
	}
	s.preceding, s.before, s.following = m.text[:from], m.text[from:to], m.text[to:]
	s.after = m.text[from:e.From] + e.Insert + m.text[e.To:to]
	return s
}

func leadingSpace(text string) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, isSpace))]
}
func trailingSpace(text string) string { return text[len(strings.TrimRightFunc(text, isSpace)):] }

// disturbsBreak refuses what would lengthen a paragraph break, empty a paragraph,
// or join a line to structure that had its own.
func (m *manuscript) disturbsBreak(s seam) Kind {
	startsLine := s.left != nil && isSpace(lastRune(s.preceding)) && !strings.HasSuffix(s.preceding, `\ `)
	endsLine := s.right != nil && isSpace(firstRune(s.following))
	emptied := trimSpace(s.after) == ""
	respacedLeft := leadingSpace(s.after) != leadingSpace(s.before)
	// Where the next line is deleted whole, the line end before it is enough.
	keepsLineEnd := !respacedLeft || emptied && hasLineEnd(s.after[:min(1, len(s.after))])
	switch {
	case startsLine && (respacedLeft || emptied && endsLine), endsLine && trailingSpace(s.after) != trailingSpace(s.before):
		return KindParagraph
	case s.left != nil && ownsLine(s.left, s.preceding) && hasLineEnd(leadingSpace(s.before)) && !keepsLineEnd:
		return m.kindOf(s.left)
	case s.left != nil && s.left.Class == latex.Remark && s.before == "":
		return KindComment
	case s.right != nil && s.right.Class == latex.Boundary && hasLineEnd(trailingSpace(s.before)) && !hasLineEnd(trailingSpace(s.after)),
		s.right != nil && strings.HasPrefix(s.following, `\iffalse`):
		return m.kindOf(s.right)
	}
	return ""
}

// ownsLine is true of regions after which the rest of the line is not read as prose.
func ownsLine(region *latex.Region, preceding string) bool {
	return region.Class == latex.Remark || region.Class == latex.Boundary || region.Class == latex.Literal && !region.Inline ||
		strings.HasSuffix(preceding, `\`) && !strings.HasSuffix(preceding, `\\`)
}

// feedsGreedy refuses to change the first word after a command that may read on,
// as \hskip 1em would read a "plus".
func (m *manuscript) feedsGreedy(e Edit) Kind {
	const reach = 64 // bytes: a word and the space before it
	start := max(e.From-reach, 0)
	wordStart := start + strings.LastIndexFunc(m.text[start:e.From], isSpace) + 1
	from := start + len(strings.TrimRightFunc(m.text[start:wordStart], isSpace))
	for i := m.regionAt(e.From - 1); e.From > 0 && i >= 0 && m.regions[i].To >= from; i-- {
		if m.regions[i].Greedy {
			return m.kindOf(&m.regions[i])
		}
		if m.regions[i].Class != latex.Prose {
			break
		}
	}
	return ""
}

// disturbsLeft refuses text that the protected source before it would take in.
func (m *manuscript) disturbsLeft(s seam) Kind {
	if s.left == nil || s.left.Class == latex.Break {
		return ""
	}
	ahead := s.following[:min(4, len(s.following))]
	old, revised := s.before+ahead, s.after+ahead
	next, attached := firstRune(trimSpace(revised)), !isSpace(firstRune(revised))
	if next == firstRune(trimSpace(old)) && attached == !isSpace(firstRune(old)) {
		return ""
	}
	last := lastRune(s.preceding)
	switch {
	case attached && (isWordRune(last) || last == '@') && (isWordRune(next) || isIdeograph(next) || next == '@'),
		last == '$' && attached && next == '$',
		last != '{' && last != '$' && (strings.ContainsRune("{[*<=", next) || attached && next == '('):
		return m.kindOf(s.left)
	}
	return ""
}

// disturbsRight refuses to put words between two pieces of structure, where TeX
// may allow none, or to take away all the words that keep two pieces apart.
func (m *manuscript) disturbsRight(s seam) Kind {
	wasEmpty, isEmpty := trimSpace(s.before) == "", trimSpace(s.after) == ""
	if wasEmpty == isEmpty || s.right == nil && s.following != "" || s.left == nil && s.preceding != "" || s.left == nil && s.right == nil {
		return ""
	}
	leftInline := s.left != nil && s.left.Inline
	rightInline := s.right != nil && s.right.Inline
	awaitsArgument := s.left != nil && !leftInline && isNameRune(lastRune(s.preceding)) && !strings.HasSuffix(s.preceding, `\item`)
	emptiesArgument := isEmpty && strings.HasSuffix(s.preceding, "{") && strings.HasPrefix(s.following, "}")
	// Text after a name, as in \Coq{} and \LaTeX\ is, is what these stand for.
	endsName := wasEmpty && s.before == "" && strings.HasPrefix(s.following, "{")
	if !leftInline && !rightInline || awaitsArgument || emptiesArgument || endsName {
		return m.kindOf(cmp.Or(s.left, s.right))
	}
	return ""
}
