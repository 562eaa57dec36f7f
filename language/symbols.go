package language

import (
	"cmp"
	"slices"
	"strings"

	"galley/internal/document"
	"galley/internal/editing"
	"galley/internal/latex"
)

// maxFoundSymbols bounds a search, which is made again at each key.
const maxFoundSymbols = 500

// Symbols lists the edited file's symbols, or with a query the document's that have each of its words.
func (d *Document) Symbols(query *string) editing.Symbols {
	found := []editing.Symbol{}
	if query == nil {
		return editing.Symbols{Symbols: append(found, d.symbols(d.Edited)...)}
	}
	words := strings.Fields(strings.ToLower(*query))
	for _, file := range d.all() {
		for _, s := range d.symbols(file) {
			text := strings.ToLower(s.Name + " " + s.Detail)
			if len(found) < maxFoundSymbols && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
				found = append(found, s)
			}
		}
	}
	return editing.Symbols{Symbols: found}
}

func (d *Document) symbols(file *document.File) (all []editing.Symbol) {
	add := func(kind editing.Kind, name, detail string, whole, head latex.Span) {
		whole = latex.Span{From: min(whole.From, head.From), To: max(whole.To, head.To)}
		all = append(all, editing.Symbol{Location: d.locate(file, whole), Name: cmp.Or(name, "(untitled)"), Kind: kind, Detail: detail, Head: d.locate(file, head).Range})
	}
	for _, entry := range file.Entries {
		if !entry.Commented {
			add(editing.Citation, entry.Key, document.PlainText(entry.Title), entry.Span, latex.Span{From: entry.From, To: entry.From + 1})
		}
	}
	for _, macro := range file.Macros() {
		if macro.Environment {
			add(editing.Environment, macro.Name, "", macro.Span, macro.Span)
		} else {
			add(editing.Command, `\`+macro.Name, "", macro.Span, macro.Span)
		}
	}
	landmarks, titled := d.titlesAndLabels(file), map[string]bool{}
	ends := sectionEnds(file, landmarks)
	for i, l := range landmarks {
		switch {
		case l.Kind == document.Label:
			if !titled[l.Name] {
				add(editing.Label, l.Name, "", l.Span, l.Span)
			}
			continue
		case l.Kind == document.Caption:
			add(editing.Float, document.PlainText(cmp.Or(l.Short, l.Text)), l.Label, enclosing(file, l.Span, func(name string) bool { return document.FloatKind(name) != "" }), l.Span)
		case l.Level == document.FrameLevel:
			add(editing.Section, document.PlainText(l.Text), l.Label, enclosing(file, l.Span, func(name string) bool { return name == "frame" }), l.Span)
		default:
			add(editing.Section, document.PlainText(l.Text), l.Label, latex.Span{From: l.From, To: ends[i]}, l.Span)
		}
		titled[l.Label] = true
	}
	slices.SortStableFunc(all, func(a, b editing.Symbol) int {
		return cmp.Or(first(a.From.Before(b.From), b.From.Before(a.From)), first(b.To.Before(a.To), a.To.Before(b.To)))
	})
	return all
}

// sectionEnds gives, by its index, where each heading's text ends: at the next that is not below it.
func sectionEnds(file *document.File, landmarks []document.Landmark) []int {
	ends, last := make([]int, len(landmarks)), file.Body().To
	var open []int
	for i, l := range landmarks {
		if l.Kind != document.Heading {
			continue
		}
		for ; len(open) > 0 && landmarks[open[len(open)-1]].Level >= l.Level; open = open[:len(open)-1] {
			ends[open[len(open)-1]] = l.From
		}
		ends[i], open = last, append(open, i)
	}
	return ends
}

// enclosing gives the innermost wanted environment around a span, or else the span.
func enclosing(file *document.File, span latex.Span, wanted func(name string) bool) latex.Span {
	for env := range file.Around(span.From) {
		if wanted(env.Name) {
			return env.Span
		}
	}
	return span
}
