package submit

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/lazy"
	"galley/internal/project"
)

// cut is a guess that TeX makes nothing of some text.
type cut struct {
	name string
	// source gives a source without that text. The root is the file that sets the class.
	source func(text string, isRoot bool) string
	// file names one that is no source and holds the text too, and clean gives that without it.
	file  string
	clean func(text string) string
}

// guessCuts looks through an archive's sources for text that seems to go nowhere. printed holds the letters of the pages.
func (k *packing) guessCuts(printed string) []cut {
	s, uses := newStripper(k.model, k.Log), uses{}
	const subfiles = "the preambles of subfiles"
	cuts := map[string]cut{subfiles: {name: subfiles, source: s.withoutPreamble}}
	for _, name := range slices.Sorted(maps.Keys(k.members)) {
		if m := k.members[name]; !m.isSource {
			if isTable(name) && !k.listed.has(name) && m.from != "" {
				cuts[name] = cut{name: "the comments in " + name, file: name, clean: withoutTableComments}
			}
			continue
		}
		file := s.definitions.Parse(string(k.members[name].data))
		for _, env := range file.Environments() {
			if target, _ := writtenBy(file, env); target != "" && !k.listed.has(target) {
				c := k.cutWritten(s, target)
				cuts[c.name] = c
			}
		}
		if kind := document.KindOf(name); kind != document.Package && kind != document.PackagePart {
			uses.count(file, printed)
		}
	}
	for name, u := range uses.unprinted() {
		cuts[name] = cut{name: name, source: func(text string, _ bool) string { return u.blank(text, s.definitions.Parse, map[string]bool{}) }}
	}
	return slices.SortedFunc(maps.Values(cuts), func(a, b cut) int { return cmp.Compare(a.name, b.name) })
}

// withoutPreamble empties the preamble of a document within the document, which subfiles, standalone and docmute skip.
func (s stripper) withoutPreamble(text string, isRoot bool) string {
	if isRoot || !strings.Contains(text, `\documentclass`) {
		return text
	}
	file := s.definitions.Parse(text)
	class, hasClass := file.Class()
	body, hasBody := file.Document()
	if !hasClass || !hasBody || body.From < class.To || strings.TrimSpace(text[class.To:body.From]) == "" {
		return text
	}
	return text[:class.To] + "\n" + text[body.From:]
}

func isTable(name string) bool {
	return slices.Contains([]string{".dat", ".data", ".csv", ".tsv", ".txt", ".table"}, path.Ext(name))
}

// tableComment matches a line that pgfplots passes over.
var tableComment = lazy.Regexp(`(?m)^[ \t]*[#%].*\n?`)

func withoutTableComments(text string) string { return tableComment().ReplaceAllString(text, "") }

// writtenBy gives the file that a filecontents environment writes, and its lines.
func writtenBy(file *latex.File, env latex.Environment) (name string, lines latex.Span) {
	if !strings.HasPrefix(env.Name, "filecontents") || !env.Closed {
		return "", lines
	}
	target := env.Begin.Read("mom")[2]
	return file.Bare(target.Inner), latex.Span{From: min(file.LineSpan(file.Line(target.To)+1).From, env.Body.To), To: env.Body.To}
}

// cutWritten treats what filecontents writes as it would be treated in a file of its own.
func (k *packing) cutWritten(s stripper, target string) cut {
	clean := func(text string) string {
		switch ext := path.Ext(target); {
		case ext == ".bib":
			return k.citations(text).prune(text)
		case isTable(target):
			return withoutTableComments(text)
		case ext != "" && !document.IsTeX(target) || isLicensed(target, text):
			return text
		}
		return k.hidden.blank(s.strip(text), s.definitions.Parse, map[string]bool{})
	}
	written := path.Clean(strings.ReplaceAll(target, `\jobname`, project.Stem(path.Base(k.Root))))
	if path.Ext(written) == "" {
		written += ".tex"
	}
	return cut{name: "the remarks in " + written, file: written, clean: clean, source: func(text string, _ bool) string {
		if !strings.Contains(text, target) {
			return text
		}
		file := s.definitions.Parse(text)
		for _, env := range slices.Backward(file.Environments()) {
			if name, lines := writtenBy(file, env); name == target {
				text = text[:lines.From] + clean(file.Text(lines)) + text[lines.To:]
			}
		}
		return text
	}}
}

// uses tallies the prose that commands and environments are given, to tell which of them print none.
// That finds those of installed classes and packages too, however they are defined.
type uses map[argument]tally

// argument is a command's nth in braces, or the body of an environment that has n of those.
type argument struct {
	name   string
	n      int
	isBody bool
}

// tally counts letters of prose, and those of them that are on no page.
type tally struct{ all, unseen int }

var (
	phrase = lazy.Regexp(`(?:\pL{2,}[,.;:!?]?\s+(?:\pL\s+)?){2,}\pL{2,}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6,}`)
	// setsKeys matches a list of options.
	setsKeys = lazy.Regexp(`^[\w\s/.,-]*=`)
	// isNeededElsewhere matches the names of what publishers read from a source, and of the tests
	// whose other branch may be for another installation.
	isNeededElsewhere = lazy.Regexp(`(?i:title$|running$|keywords?$|^ccs|^acm|^mark(both|right)|^@?if)|If[A-Z]`)
	// silenceable are those of the standard commands and environments that classes drop.
	silenceable = strings.Fields("note marginpar endnote sidenote {acks} {acknowledgments} {acknowledgements} {proof}")
	// speakToPrograms are given words that are not meant for a page.
	speakToPrograms = strings.Fields("begin end hyphenation typeout message pdfinfo PackageError PackageWarning")
)

func (a argument) mayBeDropped() bool {
	key := a.name
	if a.isBody {
		key = "{" + key + "}"
	}
	return slices.Contains(silenceable, key) ||
		!latex.IsStandard(key) && !isNeededElsewhere().MatchString(a.name) && !slices.Contains(speakToPrograms, key) && !slices.Contains(leaveNoInk, key)
}

// tallyPhrases gives, for each token and the file's end, the tally of the phrases before it. Those in drawings are mostly code.
func tallyPhrases(file *latex.File, printed string) []tally {
	before, regions, found := make([]tally, len(file.Tokens)+1), file.Classify(nil), 0
	for i, end := 0, 0; i < len(file.Tokens); i++ {
		if before[i+1] = before[i]; i < end {
			continue
		}
		end = i
		for end < len(file.Tokens) && (file.Tokens[end].Kind == latex.Text || file.Tokens[end].Kind == latex.Space) {
			end++
		}
		if end == i || latex.RegionAt(regions, file.Tokens[i].From).Class == latex.Boundary {
			continue
		}
		for _, words := range phrase().FindAllString(file.Src[file.Tokens[i].From:file.Tokens[end-1].To], -1) {
			letters := lettersOf(words)
			before[i+1].all += len(letters)
			if at := strings.Index(printed[found:], letters); at >= 0 { // most follow the one before
				found += at
			} else if at = strings.Index(printed, letters); at >= 0 {
				found = at
			} else {
				before[i+1].unseen += len(letters)
			}
		}
	}
	return before
}

func (u uses) count(file *latex.File, printed string) {
	before := tallyPhrases(file, printed)
	add := func(a argument, span latex.Span) {
		from, to := before[file.TokenAt(span.From)], before[file.TokenAt(span.To)]
		if to.all > from.all && a.mayBeDropped() && !setsKeys().MatchString(file.Text(span)) {
			u[a] = tally{u[a].all + to.all - from.all, u[a].unseen + to.unseen - from.unseen}
		}
	}
	publishersEnd := 0
	for c := range file.Commands() {
		if _, isCode := file.MacroAt(c.From); slices.Contains(readByPublishers, c.Name) {
			publishersEnd = max(publishersEnd, c.End())
		} else if !isCode && c.From >= publishersEnd {
			for n, arg := range braced(c) {
				add(argument{c.Name, n, false}, arg.Inner)
			}
		}
	}
	for _, env := range file.Environments() {
		if env.Closed {
			add(argument{env.Name, len(braced(env.Begin)) - 1, true}, latex.Span{From: min(env.Begin.End(), env.Body.To), To: env.Body.To})
		}
	}
}

// unprinted gives, by the name that a note calls it, each command or environment with mostly unseen prose.
// A page's end or a float may part a printed phrase, and a hidden one may also stand elsewhere.
func (u uses) unprinted() map[string]unprinted {
	found := map[string]unprinted{}
	for _, a := range slices.SortedFunc(maps.Keys(u), func(a, b argument) int { return b.n - a.n }) {
		switch before := "o" + strings.Repeat("m", a.n); {
		case 2*u[a].unseen < u[a].all:
		case a.isBody:
			found[a.name] = unprinted{environments: map[string]string{a.name: before}}
		default:
			signature := []byte(cmp.Or(found[`\`+a.name].macros[a.name], before+"m"))
			signature[len(before)] = 'M'
			found[`\`+a.name] = unprinted{macros: map[string]string{a.name: string(signature)}}
		}
	}
	return found
}
