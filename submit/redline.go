package submit

import (
	"cmp"
	"context"
	_ "embed" // for the coarse markup
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"galley/compile/preview"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/source"
)

// The codes of a redline's notes.
const (
	CodeCoarseMarkup = "coarse_markup"
	CodeNoChanges    = "no_changes"
)

// maxRedlineBuilds bounds the search for markup that builds. A passage that fails takes two or three.
const maxRedlineBuilds = 80

//go:embed coarse.tex
var coarseMacros string

// markup is how finely a passage's changes are shown. Each is tried when the one before fails.
type markup int

const (
	wordByWord markup = iota
	wholeFormulas
	wholePassages
	oldAsSource
	unmarked
)

var markupNotes = map[markup]string{
	wholeFormulas: "formulas that changed here are marked whole, and pictures are not framed",
	wholePassages: "this passage is shown whole, as it was in red and as it is in blue",
	oldAsSource:   "this passage is shown whole, and what it was is given as source, in red",
	unmarked:      "this passage has changed, but is not marked",
}

// Redline is a PDF with the changes marked.
type Redline struct {
	preview.Build
	// Notes tell where the markup is coarser. The build's own diagnostics are about a text that nobody has.
	Notes []diag.Diagnostic
}

// redliner makes one redline.
type redliner struct {
	Paper
	old, fresh *flat
	passages   []*passage
	// preamble is latexdiff's. plainPreamble counts the steps back from its finest.
	preamble      string
	plainPreamble int
	// databases lays over the bibliography the entries that only the old text had.
	databases map[string][]byte
	// standIns are the commands that deleted text uses and nothing defines any more.
	standIns []string
	builds   int
}

// Redline typesets a paper with what was deleted since a version struck out in red, and what
// was added underlined in blue.
func (p Paper) Redline(ctx context.Context, v Version) (*Redline, error) {
	old, err := p.openEarlier(ctx, v)
	if err != nil {
		return nil, err
	}
	defer old.close()
	built, err := p.buildWhole(ctx)
	if err != nil {
		return nil, err
	}
	r := &redliner{Paper: p}
	if r.fresh, err = flatten(document.Load(p.Project, built.Document, nil), built.Log); err != nil {
		return nil, err
	}
	if r.old, err = flatten(document.Load(old.project, old.document, nil), built.Log); err != nil {
		return nil, err
	}
	r.passages = passagesOf(r.old.blocks, r.fresh.blocks)
	r.databases = r.withOldEntries()
	if len(r.passages) == 1 && r.old.preamble == r.fresh.preamble {
		return &Redline{built, []diag.Diagnostic{{Severity: diag.SeverityInfo, Code: CodeNoChanges, File: built.Root, Message: "the text is the same as at " + v.String()}}}, nil
	}
	for {
		if err := r.mark(ctx); err != nil {
			return nil, err
		}
		if built, starts, err := r.typeset(ctx, len(r.passages)); err != nil {
			return nil, err
		} else if built.Success {
			return &Redline{built, r.notes()}, nil
		} else if err := r.coarsen(ctx, built, starts); err != nil {
			return nil, err
		}
	}
}

// mark makes the text of each passage that has none.
func (r *redliner) mark(ctx context.Context) error {
	oldPreamble, style := r.old.preamble, []string{}
	if r.plainPreamble > 0 {
		oldPreamble = r.fresh.preamble
	}
	if r.plainPreamble > 1 {
		style = []string{"--type=CFONT"}
	}
	for level, options := range [][]string{wordByWord: nil, wholeFormulas: {"--math-markup=whole", "--graphics-markup=none"}} {
		due := slices.DeleteFunc(slices.Clone(r.passages), func(p *passage) bool { return !p.changed || p.marked != "" || p.markup != markup(level) })
		if len(due) > 0 || r.preamble == "" {
			preamble, err := r.latexdiff(ctx, oldPreamble, due, slices.Concat(style, options)...)
			if r.preamble = cmp.Or(r.preamble, preamble); err != nil {
				return err
			}
		}
	}
	for _, p := range r.passages {
		if p.markup == wholeFormulas && p.marked == p.failed {
			p.markup, p.marked = wholePassages, ""
		}
		if p.marked != "" {
			continue
		}
		old, fresh := paragraphs(p.old), strings.Join(p.fresh, "")
		if p.changed && p.markup < unmarked && strings.TrimSpace(fresh) != "" {
			fresh = "\\galleyadded\n" + paragraphs(p.fresh) + "\\galleyendadded\n"
		}
		switch {
		case old == "" || p.markup == unmarked:
		case p.markup == wholePassages:
			fresh = "\\galleydeleted\n" + replaceCommands(old, `\relax `, "label") + "\\galleyenddeleted\n" + fresh
		default:
			old = unprintedIn(r.old.model, true).blank(old, latex.Parse, map[string]bool{})
			fresh = "\\galleysource{" + asSource.Replace(strings.TrimSpace(old)) + "}\n" + fresh
		}
		p.marked = fresh
	}
	return nil
}

// asSource makes source print as it is written, in typewriter type.
var asSource = strings.NewReplacer(`\`, `\allowbreak{\char92}`, "{", `{\char123}`, "}", `{\char125}`, "$", `{\char36}`, "&", `{\char38}`, "#", `{\char35}`,
	"^", `{\char94}`, "_", `{\char95}`, "~", `{\char126}`, "%", `{\char37}`, `"`, `{\char34}`, "|", `{\char124}`)

// typeset builds the document with so many of its passages marked. starts holds each passage's first line.
func (r *redliner) typeset(ctx context.Context, marked int) (built preview.Build, starts []int, err error) {
	if r.builds++; r.builds > maxRedlineBuilds {
		return built, nil, diag.Errorf(diag.CodeBuildFailed, "the markup still has errors at the limit of %d builds; compare with a later version", maxRedlineBuilds)
	}
	var text strings.Builder
	begin := strings.LastIndex(r.preamble, `\begin{document}`)
	text.WriteString(r.preamble[:max(begin, 0)] + "\n" + coarseMacros + "\\begin{document}\n" + r.oldMacros())
	line := strings.Count(text.String(), "\n") + 1
	for i, p := range r.passages {
		part := p.marked
		if i >= marked {
			part = strings.Join(p.fresh, "")
		}
		text.WriteString(part)
		starts, line = append(starts, line), line+strings.Count(part, "\n")
	}
	text.WriteString("\n" + endOfDocument)
	request := r.Request
	request.Overlay = map[string][]byte{r.Document.Root: r.fresh.encode(text.String())}
	maps.Copy(request.Overlay, r.databases)
	request.Document.TeXInputs = slices.Concat(r.Document.TeXInputs, r.fresh.folders)
	built, err = r.build(ctx, request)
	return built, starts, err
}

// encode gives a text the bytes of a document in an 8-bit encoding.
func (f *flat) encode(text string) []byte {
	input := f.model.Definitions().InputEncoding
	for _, file := range f.model.Files {
		if file.Source.Encoding == source.Latin1 && input != "" && !strings.HasPrefix(input, "utf8") {
			if change, err := file.Source.Replace(text); err == nil {
				return change.Data
			}
		}
	}
	return []byte(text)
}

// oldMacros defines the commands that only the old text has, for its formulas.
func (r *redliner) oldMacros() string {
	known := map[string]bool{}
	for _, file := range r.fresh.model.Files {
		for _, macro := range file.Macros() {
			known[macro.Name] = true
		}
	}
	var text strings.Builder
	for _, file := range r.old.model.Files {
		for _, macro := range file.Macros() {
			definition := file.Bare(macro.Span)
			if macro.Command == "DeclareMathOperator" { // which serves only in the preamble
				definition = `\def\` + macro.Name + `{\operatorname{` + macro.Body + `}}`
			} else if !slices.Contains([]string{"newcommand", "def", "newenvironment"}, macro.Command) {
				continue
			}
			if !known[macro.Name] && !strings.Contains(definition, "@") && !strings.HasSuffix(file.Path, ".cls") {
				known[macro.Name] = true
				fmt.Fprintf(&text, "\\ifcsname %s\\endcsname\\expandafter\\galleyskip\\else\\expandafter\\galleykeep\\fi{%s}\n", macro.Name, definition)
			}
		}
	}
	for _, name := range r.standIns {
		if strings.Contains(name, "cite") {
			fmt.Fprintf(&text, "\\def%s{\\cite}\n", name)
		} else {
			fmt.Fprintf(&text, "\\protected\\def%s{\\mbox{\\ttfamily %s}}\n", name, name[1:])
		}
	}
	return text.String()
}

// withOldEntries adds to the first database the entries that have gone, which deleted text may cite.
func (r *redliner) withOldEntries() map[string][]byte {
	if len(r.fresh.model.Bibliographies) == 0 {
		return nil
	}
	known, gone := map[string]bool{}, ""
	for i, file := range slices.Concat(r.fresh.model.Bibliographies, r.old.model.Bibliographies) {
		for _, entry := range file.Entries {
			key := strings.ToLower(entry.Key)
			if !known[key] && i >= len(r.fresh.model.Bibliographies) && entry.Closed && slices.ContainsFunc(r.passages, func(p *passage) bool {
				return slices.ContainsFunc(p.old, func(block string) bool { return strings.Contains(block, entry.Key) })
			}) {
				gone += "\n" + file.Source.Text[entry.From:entry.To] + "\n"
			}
			known[key] = true
		}
	}
	first := r.fresh.model.Bibliographies[0]
	change, err := first.Source.Replace(first.Source.Text + gone)
	if gone == "" || err != nil {
		return nil
	}
	return map[string][]byte{first.Path: change.Data}
}

// coarsen takes a step back in the passages that broke a build.
func (r *redliner) coarsen(ctx context.Context, built preview.Build, starts []int) error {
	known := len(r.standIns)
	for _, d := range built.Diagnostics {
		uses := func(block string) bool { return strings.Contains(block, d.Subject) }
		if d.Code == diag.UndefinedCommand && len(d.Subject) > 2 && d.Subject[0] == '\\' && !strings.Contains(d.Subject, "@") && !slices.Contains(r.standIns, d.Subject) && slices.ContainsFunc(r.old.blocks, uses) {
			r.standIns = append(r.standIns, d.Subject)
		}
	}
	if len(r.standIns) > known {
		return nil
	}
	var culprits []*passage
	for _, d := range built.Diagnostics {
		if d.Severity != diag.SeverityError {
			continue
		}
		// Any other error may leave a group open, and so cause errors in whatever comes next.
		isolated := slices.Contains([]string{diag.UndefinedCommand, diag.UndefinedColor, diag.MissingFile}, d.Code)
		at := sort.SearchInts(starts, d.Line+1) - 1
		if d.File != built.Root || at < 0 || !r.passages[at].changed || r.passages[at].markup == unmarked || r.passages[at].markup >= wholePassages && !isolated && d.Code != diag.UndefinedEnvironment {
			break // it may follow from something earlier
		}
		if culprits = append(culprits, r.passages[at]); !isolated {
			break
		}
	}
	if len(culprits) == 0 {
		culprit, err := r.bisect(ctx, built)
		if err != nil || culprit == nil {
			return err
		}
		culprits = []*passage{culprit}
	}
	var passages []*passage
	for _, p := range r.passages {
		if !slices.Contains(culprits, p) {
			passages = append(passages, p)
		} else if parts := p.split(); p.markup == wordByWord && len(parts) > 1 {
			passages = append(passages, parts...)
		} else {
			p.markup, p.failed, p.marked, passages = p.markup+1, p.marked, "", append(passages, p)
		}
	}
	r.passages = passages
	return nil
}

// bisect finds the first passage whose markup breaks the build. If the preamble does, it makes that plainer, and gives nil.
func (r *redliner) bisect(ctx context.Context, failed preview.Build) (culprit *passage, err error) {
	var suspects []int
	for i, p := range r.passages {
		if p.changed && p.markup < unmarked {
			suspects = append(suspects, i)
		}
	}
	// With the passages before suspects[n] marked, does it fail?
	n := sort.Search(len(suspects), func(n int) bool {
		if err != nil {
			return true
		}
		var built preview.Build
		built, _, err = r.typeset(ctx, suspects[n])
		return err != nil || !built.Success
	})
	switch {
	case err != nil:
		return nil, err
	case n > 0:
		return r.passages[suspects[n-1]], nil
	case r.plainPreamble == 2:
		return nil, failed.Failed("the document does not build as one text with latexdiff's preamble; the errors' lines count in that text")
	}
	r.plainPreamble, r.preamble = r.plainPreamble+1, ""
	for _, p := range r.passages {
		p.marked = ""
	}
	return nil, nil
}

// notes says, at the writer's own lines, where the markup is not the finest.
func (r *redliner) notes() []diag.Diagnostic {
	root := r.Project.Rel(r.Document.Root)
	list := []diag.Diagnostic{}
	if r.plainPreamble > 0 {
		message := "changes in the preamble, such as to the title, are not marked"
		if r.plainPreamble > 1 {
			message += ", and since the package ulem does not suit the document, changes are shown by colour and font alone"
		}
		list = append(list, diag.Diagnostic{Severity: diag.SeverityWarning, Code: CodeCoarseMarkup, File: root, Line: 1, Message: message})
	}
	if len(r.standIns) > 0 {
		list = append(list, diag.Diagnostic{Severity: diag.SeverityInfo, Code: CodeCoarseMarkup, File: root,
			Message: "deleted text uses commands that are no longer defined, which print as their names or as plain citations: " + strings.Join(r.standIns, " ")})
	}
	for i, p := range r.passages {
		if !p.changed || p.markup == wordByWord {
			continue
		}
		d := diag.Diagnostic{Severity: diag.SeverityWarning, Code: CodeCoarseMarkup, File: root, Message: "finer markup does not build, so " + markupNotes[p.markup]}
		// A passage that is only deleted stands where the next begins.
		if next := slices.IndexFunc(r.passages[i:], func(p *passage) bool { return paragraphs(p.fresh) != "" }); next >= 0 {
			if file, line := r.fresh.find(paragraphs(r.passages[i+next].fresh)); line > 0 {
				d.File, d.Line = file, line
			}
		}
		list = append(list, d)
	}
	return slices.Compact(list)
}

// find gives the place in the sources of the first line of a text that stands there only once.
func (f *flat) find(text string) (path string, line int) {
	skipped := 0
	for wanted := range strings.Lines(text) {
		wanted, count := strings.TrimSuffix(strings.TrimSpace(wanted), "%"), 0
		for _, file := range f.model.Files {
			if n := strings.Count(file.Src, wanted); n > 0 {
				path, line, count = file.Source.Path, file.Line(strings.Index(file.Src, wanted)), count+n
			}
		}
		if count == 1 {
			return path, max(line-skipped, 1)
		}
		skipped++
	}
	return "", 0
}
