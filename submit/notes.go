package submit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"galley/compile/preview"
	"galley/compile/synctex"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/lazy"
	"galley/internal/pdf"
)

const (
	noteHint = "Deal with it, and take it out."
	// noteLetters of a note's start are sought on its page. Fewer than sureLetters may be there by chance.
	noteLetters, sureLetters = 24, 8
)

var (
	noteMarker = lazy.Regexp(`\b(TODOs?|FIXME|TBD|XXX:|To[Dd]o:|todo:)(\W|$)|(?i:\[(citation needed|cite|ref|to ?do)\])`)
	// A macro writes a note if it is named like one, or colours its argument behind a name.
	noteName   = lazy.Regexp(`(?i)todo|fixme|^tbd$|^xxx$`)
	signedNote = lazy.Regexp(`(?s)\\(textcolor|color|colorbox|hl|marginpar)\b.*[\pL}] ?:(\}| |~|\\ )*(\\\w+ ?\{)?#1`)
)

// printedNotes finds the markers that writers leave in their text.
func (in *inspection) printedNotes(p *page) (found []Finding) {
	for _, line := range p.text.Lines {
		text := line.String()
		if !strings.ContainsAny(text, "TFX[:") {
			continue
		}
		match := noteMarker().FindStringIndex(text)
		if match == nil {
			continue
		}
		box := boxOf(line, text, match[0], match[1])
		// What a paper shows in a listing or a picture may be about such markers.
		if pic, _ := in.pictureAt(p.number, box.Centre()); pic.name != "" || in.isReference(p.rowAt(box).Source) && text[match[0]] == '[' {
			continue
		}
		f := in.aboutWords(CodeLeftoverNote, p, box, "a note is left in the text: %q", diag.Shorten(strings.TrimSpace(text[match[0]:]), quotedRunes))
		f.Hint, f.resolve = noteHint, func(_ *Finding, at preview.Place) bool { return !in.isCode(at) }
		found = append(found, f)
	}
	return found
}

// isCode reports whether a place is in verbatim text or typewriter type.
func (in *inspection) isCode(at preview.Place) bool {
	file := in.model.File(at.File)
	if file == nil {
		return at.File != "" && !document.IsTeX(at.File) && !in.isReference(synctex.Source{File: at.File}) // a listed program
	}
	offset := synctex.Offset(file.File, at.Line, at.Column)
	i := file.TokenAt(offset)
	return i < len(file.Tokens) && file.Tokens[i].Kind == latex.Verbatim || strings.HasSuffix(file.Src[:offset], `\texttt{`)
}

// noteCommand is a command that prints a note.
type noteCommand struct {
	// sure is false if an option or another of its definitions may silence it.
	sure bool
	// text is the note of one that takes no argument.
	text string
}

func noteCommands(model *document.Model) map[string]noteCommand {
	notes := map[string]noteCommand{}
	for _, loaded := range document.InOrder(model, func(f *document.File) []latex.Package { return f.Packages() }) {
		names := map[string]string{"todonotes": "todo missingfigure", "luatodonotes": "todo missingfigure", "fixme": "fxnote fxwarning fxerror fxfatal"}[loaded.Name]
		for name := range strings.FieldsSeq(names) {
			notes[name] = noteCommand{sure: loaded.Options == "" && loaded.Name != "fixme"}
		}
	}
	for _, macro := range document.InOrder(model, func(f *document.File) []latex.Macro { return f.Macros() }) {
		_, known := notes[macro.Name]
		wrapped, wraps := wrappedNote(macro.Body, notes)
		switch {
		case macro.Environment && !known:
		case macro.Params == 0 && wraps:
			notes[macro.Name] = noteCommand{text: wrapped}
		case known || macro.Params > 0 && (wraps || noteName().MatchString(macro.Name) || signedNote().MatchString(macro.Body) && !strings.Contains(macro.Name, "@")):
			notes[macro.Name] = noteCommand{}
		}
	}
	return notes
}

// wrappedNote gives the text of the first note in a macro's body.
func wrappedNote(body string, notes map[string]noteCommand) (string, bool) {
	names := slices.Collect(maps.Keys(notes))
	if !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(body, name) }) {
		return "", false // a class has hundreds of macros, too many to parse
	}
	scan := latex.Parse(body)
	for c := range scan.Commands(names...) {
		return noteText(scan, c, notes[c.Name])
	}
	return "", false
}

func noteText(scan *latex.File, c latex.Command, note noteCommand) (string, bool) {
	if note.text != "" {
		return note.text, true
	}
	args := braced(c)
	if len(args) == 0 {
		return "", false
	}
	return scan.Bare(args[0].Inner), true
}

// markedNotes finds the uses of todonotes and of the writers' own macros for notes, if they are printed.
func (in *inspection) markedNotes(ctx context.Context, pages []pageReport) (found []Finding) {
	notes := noteCommands(in.model)
	uses := func(f *document.File) (all []latex.Command) {
		for c := range f.Commands() {
			if _, isNote := notes[c.Name]; isNote && isWriters(f) && !c.InDefinition() {
				all = append(all, c)
			}
		}
		return all
	}
	for file, c := range document.InOrder(in.model, uses) {
		note, line := notes[c.Name], file.Line(c.From)
		text, ok := noteText(file.File, c, note)
		if !ok {
			continue
		}
		// Markup and formulas print other letters than they have.
		letters := cmp.Or(lettersOf(text[:strings.IndexAny(text+"$", `\$`)]), lettersOf(document.PlainText(text)))
		letters = letters[:min(len(letters), noteLetters)]
		box, ok := in.locate(ctx, diag.Diagnostic{File: file.Source.Path, Line: line})
		if !ok {
			continue
		}
		for _, number := range []int{box.Page, box.Page + 1, box.Page - 1} {
			if number >= 1 && number <= len(pages) && (note.sure || len(letters) >= sureLetters) && strings.Contains(pages[number-1].letters, letters) {
				f := in.finding(diag.SeverityError, CodeLeftoverNote, number, pdf.Rect{}, synctex.Source{File: file.Path, Line: line},
					`a note is left in the text: "%s"`, diag.Shorten(cmp.Or(strings.Join(strings.Fields(text), " "), `\`+c.Name+"{}"), quotedRunes))
				f.Subject, f.Hint = `\`+c.Name, noteHint
				found = append(found, f)
				break
			}
		}
	}
	return found
}

// oneNoteToALine drops a printed marker where the command that printed it is reported.
func oneNoteToALine(all []Finding) []Finding {
	marked := map[synctex.Source]bool{}
	for _, f := range all {
		if f.Code == CodeLeftoverNote && f.Subject != "" {
			marked[synctex.Source{File: f.File, Line: f.Line}] = true
		}
	}
	return slices.DeleteFunc(all, func(f Finding) bool {
		return f.Code == CodeLeftoverNote && f.Subject == "" && marked[synctex.Source{File: f.File, Line: f.Line}]
	})
}
