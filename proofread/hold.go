package proofread

import (
	"cmp"
	"slices"
	"strings"

	"galley/internal/latex"
)

// holdReason says why an edit must be held, or "" if it is safe. It looks only at
// the old text, never at other edits, so its word holds for any subset.
func (m *manuscript) holdReason(e Edit) Kind {
	if m.options.Citable != nil && !m.options.Markdown {
		if m.extendsCitation(e) {
			return ""
		}
		e.Insert = m.maskCitations(e)
	}
	if kind := cmp.Or(m.touches(e), m.addsSyntax(e)); kind != "" {
		return kind
	}
	s := m.seamOf(e)
	switch {
	case hasBlankLine(s.after):
		return KindParagraph
	case m.changesNumber(e):
		return KindNumber
	case strings.Count(e.Delete, "~") > strings.Count(e.Insert, "~"):
		return KindTie
	case strings.ContainsFunc(e.Insert, func(r rune) bool { return !m.allows(r) }):
		return KindCharacter
	case m.nearAddress(e):
		return KindVerbatim
	case m.options.Markdown:
		return cmp.Or(m.disturbsMarkdown(e, s), m.disturbsBreak(s))
	}
	return cmp.Or(m.disturbsBreak(s), m.feedsGreedy(e), m.disturbsLeft(s), m.disturbsRight(s))
}

func (m *manuscript) kindOf(region *latex.Region) Kind {
	if region.Class == latex.Reference {
		name, _, _ := strings.Cut(m.text[region.From:min(region.To, region.From+24)], "{")
		if strings.Contains(strings.ToLower(name), "cite") || strings.Contains(name, "cquote") {
			return KindCitation
		}
	}
	return Kind(region.Class)
}

// touches returns the kind of protected source that an edit reaches into. Of
// several, a formula or a citation says more than a brace does.
func (m *manuscript) touches(e Edit) Kind {
	var kind Kind
	for i := m.regionAt(e.From); i < len(m.regions) && m.regions[i].From < e.To; i++ {
		switch region := &m.regions[i]; {
		case region.Class == latex.Prose:
		case region.Class != latex.Markup && region.Class != latex.Break:
			return m.kindOf(region)
		case region.To-region.From == 2 && m.text[region.From] == '\\' && strings.Contains("%&#_$", m.text[region.From+1:region.To]):
			kind = cmp.Or(kind, KindSpecial)
		default:
			kind = cmp.Or(kind, m.kindOf(region))
		}
	}
	return kind
}

// addsSyntax returns the kind of source that new text would be, if not prose.
func (m *manuscript) addsSyntax(e Edit) Kind {
	has := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(e.Insert, text) })
	}
	switch {
	case strings.Count(e.Insert, "$") > 1 || has(`\(`, `\[`):
		return KindMaths
	case has(`\`) && has("cite"):
		return KindCitation
	case has("ref{", `\label`):
		return KindReference
	case has(`\begin`, `\end`):
		return KindEnvironment
	case strings.ContainsAny(e.Insert, `\{}[]`):
		return KindCommand
	case strings.ContainsAny(e.Insert, strings.TrimSuffix(m.syntax(), "~")):
		return KindSpecial
	}
	if slices.ContainsFunc([]byte(e.Insert), m.options.Definitions.Delimits) {
		return KindVerbatim
	}
	// These are active under babel, print as another sign in LaTeX's default font,
	// or are a model's code fence. An edit may carry them along, but not add one.
	for _, sign := range []string{`"`, "<", ">", "|", "@", "```"} {
		if !m.options.Markdown && strings.Count(e.Insert, sign) > strings.Count(e.Delete, sign) {
			return KindSpecial
		}
	}
	return ""
}

// nearAddress reports whether an edit is attached to what is, or could become,
// a web or mail address.
func (m *manuscript) nearAddress(e Edit) bool {
	const longestAddress = 256
	ends := func(r rune) bool { return isSpace(r) || strings.ContainsRune(`{}[]$%\`, r) }
	before := m.text[max(e.From-longestAddress, 0):e.From]
	after := m.text[e.To:min(e.To+longestAddress, len(m.text))]
	before = before[strings.LastIndexFunc(before, ends)+1:]
	if end := strings.IndexFunc(after, ends); end >= 0 {
		after = after[:end]
	}
	for _, mark := range []string{"//", "www", "@"} {
		// The space that sets an address apart may stay where it is.
		left, right := before+e.Insert, e.Insert+after
		if strings.Contains(e.Insert, mark) || !strings.ContainsFunc(e.Insert, isSpace) && strings.Contains(left+after, mark) ||
			!isSpace(firstRune(e.Insert)) && strings.Contains(left, mark) || !isSpace(lastRune(e.Insert)) && strings.Contains(right, mark) {
			return true
		}
	}
	return false
}
