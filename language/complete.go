package language

import (
	"slices"
	"strings"

	"galley/internal/document"
	"galley/internal/editing"
	"galley/internal/latex"
)

// maxCompletions is more than anyone scrolls through. The next key asks again.
const maxCompletions = 200

// Complete says what may be written at a position of the edited file.
func (d *Document) Complete(at editing.Position) editing.Completions {
	text, cursor := d.Edited.Source.Text, d.positions(d.Edited).Offset(at)
	offer := offer{Span: latex.Span{From: cursor, To: cursor}}
	if document.IsTeX(d.Edited.Path) && !inertAt(d.Edited.File, cursor) {
		if backslash, ok := commandAt(text, cursor); ok {
			offer = d.completeCommand(backslash, cursor)
		} else if arg, ok := argumentAt(text, cursor); ok {
			offer = d.completeArgument(arg, cursor)
		}
	}
	items := append([]editing.Completion{}, offer.items[:min(len(offer.items), maxCompletions)]...)
	return editing.Completions{Range: d.locate(d.Edited, offer.Span).Range, Items: items, Exact: offer.exact}
}

// offer is items, and the text that one replaces.
type offer struct {
	latex.Span
	items []editing.Completion
	exact bool
}

// candidate is a name that may be offered. about is LaTeX, which is searched and shown as plain text.
type candidate struct{ name, about, more string }

func (d *Document) completeArgument(arg argument, cursor int) offer {
	text, naming := d.Edited.Source.Text, d.namingOf(arg)
	from := max(arg.open, strings.LastIndexAny(text[:cursor], ",\n")) + 1
	from = cursor - len(strings.TrimLeft(text[from:cursor], " \t"))
	o := offer{Span: latex.Span{From: from, To: cursor}}
	// The rest of a name goes with its start. In an argument that is not closed, what follows is prose.
	rest := text[cursor:min(cursor+reach, len(text))]
	if end := strings.IndexAny(rest, `{}[]\`); end >= 0 && (rest[end] == '}' || arg.optional && rest[end] == ']') && !hasBlankLine(" "+rest[:end]) {
		o.To += len(strings.TrimRight(rest[:strings.IndexAny(rest, ",%\n}]")], " \t"))
	}
	typed := text[from:cursor]
	var all []candidate
	switch naming.kind {
	case editing.Label:
		all = d.labelCandidates()
	case editing.Citation:
		listed := strings.FieldsFunc(text[arg.open+1:from], func(r rune) bool { return strings.ContainsRune(", \t\n", r) })
		all = slices.DeleteFunc(d.citationCandidates(), func(c candidate) bool { return slices.Contains(listed, c.name) })
	case editing.File:
		all = d.fileCandidates(naming)
	case editing.Environment:
		return d.completeEnvironment(arg, o, typed)
	}
	var named []candidate
	for _, c := range all {
		if name, ok := strings.CutPrefix(c.name, naming.prefix); ok {
			named = append(named, candidate{name, c.about, c.more})
		}
	}
	for _, c := range matching(named, typed) {
		o.items = append(o.items, editing.Completion{Label: c.name, Kind: naming.kind, Detail: document.PlainText(c.about), Insert: c.name})
		o.exact = o.exact || c.name == typed && o.To == cursor
	}
	return o
}

// matching keeps the names that are what is typed, start with it or hold it, in that
// order, and then those whose description has each of its words.
func matching(all []candidate, typed string) []candidate {
	var ranks [4][]candidate
	lower, seen := strings.ToLower(typed), map[string]bool{}
	words := strings.Fields(lower)
	for _, c := range all {
		rank := 3
		switch name := strings.ToLower(c.name); {
		case seen[c.name]:
			continue
		case c.name == typed:
			rank = 0
		case strings.HasPrefix(name, lower):
			rank = 1
		case strings.Contains(name, lower):
			rank = 2
		default:
			about := strings.ToLower(name + " " + strings.Map(withoutMarkup, c.about+" "+c.more))
			if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(about, word) }) {
				continue
			}
		}
		seen[c.name], ranks[rank] = true, append(ranks[rank], c)
	}
	found := slices.Concat(ranks[:]...)
	return found[:min(len(found), maxCompletions)]
}

// withoutMarkup drops what parts the letters of a word, as in {B}arn or G\"{o}del.
func withoutMarkup(r rune) rune {
	if strings.ContainsRune("{}\\\"'`^", r) {
		return -1
	}
	return r
}

// labelCandidates describes each label by its caption, or else its heading. The edited file's come first.
func (d *Document) labelCandidates() []candidate {
	var own, others []candidate
	heading, titles := "", map[string]string{}
	for file, l := range document.InOrder(d.Model, d.titlesAndLabels) {
		switch {
		case l.Kind == document.Heading:
			heading = l.Text
		case l.Kind == document.Caption:
			titles[l.Label] = l.Text
		case strings.ContainsAny(l.Name, `\#`):
		default:
			c := candidate{name: l.Name, about: heading}
			if caption, ok := titles[l.Name]; ok {
				c.about = caption
			}
			if file == d.Edited {
				own = append(own, c)
			} else {
				others = append(others, c)
			}
		}
	}
	if d.Edited.Parent == nil && d.Edited != d.Files[0] { // no document reads it yet
		for _, label := range d.Edited.Labels() {
			own = append(own, candidate{name: label.Name})
		}
	}
	return append(own, others...)
}

func (d *Document) titlesAndLabels(file *document.File) []document.Landmark {
	return slices.DeleteFunc(slices.Clone(d.landmarks(file)), func(l document.Landmark) bool { return l.Kind > document.Label })
}

func (d *Document) citationCandidates() (all []candidate) {
	for _, file := range d.all() {
		for _, entry := range file.Entries {
			if !entry.Commented {
				first, others, _ := strings.Cut(entry.Author, " and ")
				all = append(all, candidate{entry.Key, first + " " + entry.Year + " " + entry.Title, others})
			}
		}
		for _, item := range file.BibItems() {
			all = append(all, candidate{name: item.Name, about: file.Bare(item.Body)})
		}
	}
	return all
}
