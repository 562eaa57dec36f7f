package proofread

import (
	"strings"
	"unicode"

	"galley/internal/latex"
)

const (
	// chunkBytes is the size of passage sent at once. A model has to write all
	// of it out again, well within the relay's time limit.
	chunkBytes = 6000
	// bulkyBytes is the size above which a protected region, such as a preamble
	// or a picture, is left out of what is sent.
	bulkyBytes = 2000
)

// paragraph is the smallest piece that is sent to a model or remembered.
type paragraph struct {
	latex.Span
	hasProse bool
	// afterBulk is set if a bulky region parts it from the one before.
	afterBulk bool
}

// paragraphs divides a span. One longer than a chunk is cut between sentences.
func (m *manuscript) paragraphs(span latex.Span) []paragraph {
	var list []paragraph
	current := paragraph{Span: latex.Span{From: span.From}}
	cut := func(to, next int) {
		text := m.text[current.From:to]
		if trimSpace(text) != "" {
			current.Span = latex.Span{From: current.From + len(leadingSpace(text)), To: to - len(trailingSpace(text))}
			list = append(list, current)
			current = paragraph{}
		}
		current.From = next
	}
	for _, region := range m.regions[m.regionAt(span.From):] {
		from, to := max(region.From, span.From), min(region.To, span.To)
		switch {
		case from >= to:
			cut(span.To, span.To)
			return list
		case region.Class == latex.Break:
			cut(from, to)
		case region.Class == latex.Prose:
			for to-current.From > chunkBytes {
				at := m.sentenceEnd(from, max(from, current.From+chunkBytes))
				current.hasProse = current.hasProse || at > from
				cut(at, at)
				from = at
			}
			current.hasProse = current.hasProse || strings.ContainsFunc(m.text[from:to], unicode.IsLetter)
		case to-from > bulkyBytes:
			cut(from, to)
			current.afterBulk = true
		case from-current.From > 2*chunkBytes:
			cut(from, from)
		}
	}
	cut(span.To, span.To)
	return list
}

// sentenceEnd returns the best place in the prose from from to to at which to cut.
func (m *manuscript) sentenceEnd(from, to int) int {
	text := m.text[from:to]
	if at := max(strings.LastIndex(text, ". "), strings.LastIndex(text, ".\n")); at >= 0 {
		return from + at + 1
	}
	if at := strings.LastIndexFunc(text, isSpace); at > 0 {
		return from + at
	}
	return from + len(strings.ToValidUTF8(text, ""))
}

// chunks packs a run of paragraphs into passages to send. Each begins and ends with prose.
func chunks(run []paragraph) [][]paragraph {
	var all [][]paragraph
	for len(run) > 0 {
		if !run[0].hasProse {
			run = run[1:]
			continue
		}
		end := 1
		for i := 1; i < len(run) && !run[i].afterBulk && run[i].To-run[0].From <= chunkBytes; i++ {
			if run[i].hasProse {
				end = i + 1
			}
		}
		all, run = append(all, run[:end]), run[end:]
	}
	return all
}

func extentOf(paragraphs []paragraph) latex.Span {
	return latex.Span{From: paragraphs[0].From, To: paragraphs[len(paragraphs)-1].To}
}
