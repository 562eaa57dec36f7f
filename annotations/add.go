package annotations

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"galley/internal/diag"
	"galley/internal/project"
)

const (
	// maxPassageChars is about three printed pages.
	maxPassageChars = 12_000
	// maxNoteChars bounds a note, a reply, a question or a reason.
	maxNoteChars   = 8_000
	maxAuthorChars = 200
)

// Target names a passage of a source file: by Quote, by From and To, or by Line alone.
type Target struct {
	Path    string `json:"path,omitempty"`
	Quote   string `json:"quote,omitempty" jsonschema:"Source text that occurs once in the file, or once on the given line. White space may differ."`
	Line    int    `json:"line,omitempty" jsonschema:"With no quote, the whole line."`
	From    int    `json:"from,omitempty" jsonschema:"With to, in place of a quote: bytes of the file on disk."`
	To      int    `json:"to,omitempty"`
	Version string `json:"version,omitempty" jsonschema:"Refuse if the file no longer has this version."`
	// TargetOnPage sets these in place of the others.
	pinned *place
	page   int
}

// Intents are the kinds of change that a note can ask for.
var Intents = []string{"rewrite", "shorten", "clarify", "cite", "fix"}

// Note is what the writer says about a passage.
type Note struct {
	Text   string `json:"note,omitempty"`
	Intent string `json:"intent,omitempty" jsonschema:"rewrite, shorten, clarify, cite or fix."`
	// Author defaults to the user's name.
	Author string `json:"author,omitempty"`
}

func (n Note) check() error {
	if n.Intent != "" && !slices.Contains(Intents, n.Intent) {
		return diag.Errorf(diag.CodeInvalidInput, "the intent %.40q is none of %s", n.Intent, strings.Join(Intents, ", "))
	}
	if strings.TrimSpace(n.Text) == "" && n.Intent == "" {
		return diag.Errorf(diag.CodeInvalidInput, "an annotation needs a note or an intent")
	}
	return cmp.Or(checkLength("note", n.Text, maxNoteChars), checkLength("author's name", n.Author, maxAuthorChars))
}

func checkLength(what, text string, limit int) error {
	if n := utf8.RuneCountInString(text); n > limit {
		return diag.Errorf(diag.CodeTooLarge, "the %s has %d characters, over the limit of %d", what, n, limit)
	}
	return nil
}

// Add pins a note to a passage.
func Add(p *project.Project, target Target, note Note) (added Annotation, err error) {
	if err := note.check(); err != nil {
		return Annotation{}, err
	}
	files := newFiles(p)
	at, err := files.pinTarget(target)
	if err != nil {
		return Annotation{}, err
	}
	err = editStore(p, func(s *store) error {
		t, err := s.add(event{Author: writerName(p, note.Author), Text: strings.TrimSpace(note.Text), Intent: note.Intent, Page: target.page, Place: at})
		if err == nil {
			added = t.view(files.locate(at))
		}
		return err
	})
	return added, err
}

func (f *files) pinTarget(target Target) (*place, error) {
	if target.pinned != nil {
		return target.pinned, nil
	}
	if target.Path == "" {
		return nil, diag.Errorf(diag.CodeInvalidInput, "name the file that holds the passage")
	}
	in, err := f.get(target.Path)
	if err != nil {
		return nil, err
	}
	source := in.source
	if target.Version != "" && target.Version != source.Version {
		return nil, diag.Errorf(diag.CodeConflict, "%s has changed since it was read; select the passage again", source.Path)
	}
	var from, to int
	switch {
	case target.From != 0 || target.To != 0:
		if target.From < 0 || target.To <= target.From || target.To > len(source.Bytes) {
			return nil, diag.Errorf(diag.CodeInvalidInput, "bytes %d to %d are not a passage of %s, which has %d", target.From, target.To, source.Path, len(source.Bytes))
		}
		from, to = source.TextOffset(target.From), source.TextOffset(target.To)
	case target.Quote != "":
		if from, to, err = in.findQuote(target.Quote, target.Line); err != nil {
			return nil, err
		}
	case target.Line > 0:
		line := in.scan().LineSpan(target.Line)
		from, to = line.From, line.To
	default:
		return nil, diag.Errorf(diag.CodeInvalidInput, "say which passage of %s is meant, by a quote or a line", source.Path)
	}
	return f.pinText(in, from, to)
}

// pinText pins a stretch of a file's text, less the space around it.
func (f *files) pinText(in *file, from, to int) (*place, error) {
	from, to = trimmed(in.source.Text, from, to)
	quote := in.source.Text[from:to]
	switch {
	case quote == "":
		return nil, diag.Errorf(diag.CodeInvalidInput, "the passage in %s is empty", in.source.Path)
	case !utf8.ValidString(quote):
		return nil, diag.Errorf(diag.CodeInvalidInput, "the passage in %s begins or ends inside a character", in.source.Path)
	}
	if err := checkLength("passage", quote, maxPassageChars); err != nil {
		return nil, err
	}
	return f.pin(in, from, to), nil
}

// trimmed narrows a stretch of text to what is between the space at its ends.
func trimmed(text string, from, to int) (start, end int) {
	start = to - len(strings.TrimLeftFunc(text[from:to], unicode.IsSpace))
	return start, start + len(strings.TrimSpace(text[start:to]))
}

func (f *file) findQuote(quote string, line int) (from, to int, err error) {
	if err := checkLength("passage", quote, maxPassageChars); err != nil {
		return 0, 0, err
	}
	found := occurrences(f.source.Text, quote)
	where := f.source.Path
	if line > 0 {
		where = fmt.Sprintf("line %d of %s", line, where)
		found = slices.DeleteFunc(found, func(at [2]int) bool { return line < f.line(at[0]) || line > f.line(at[1]-1) })
	}
	if len(found) == 0 {
		return 0, 0, diag.Errorf(CodeQuoteNotFound, "%s does not have %.80q; quote the source as it is written, with its commands", where, quote)
	}
	if len(found) == 1 {
		return found[0][0], found[0][1], nil
	}
	const shown = 10
	var lines []int
	for _, at := range found {
		if line := f.line(at[0]); len(lines) < shown && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	ambiguous := diag.Errorf(CodeQuoteAmbiguous, "%s has %.80q %d times (first on lines %s); quote more of it, or give its line", where, quote, len(found), strings.ReplaceAll(strings.Trim(fmt.Sprint(lines), "[]"), " ", ", "))
	ambiguous.Details = map[string]any{"lines": lines}
	return 0, 0, ambiguous
}

// occurrences finds quote in text, overlapping places too. Any run of white
// space equals any other, and the quote's own at its ends is passed over.
func occurrences(text, quote string) [][2]int {
	wanted := strings.Join(strings.Fields(quote), " ")
	if wanted == "" {
		return nil
	}
	var squeezed strings.Builder
	offsets := make([]int32, 0, len(text))
	inSpace := false
	for at, r := range text {
		isSpace := unicode.IsSpace(r)
		if isSpace {
			r = ' '
		}
		if !isSpace || !inSpace {
			size, _ := squeezed.WriteRune(r)
			for i := range size {
				offsets = append(offsets, int32(at+i))
			}
		}
		inSpace = isSpace
	}
	var found [][2]int
	for at, rest := 0, squeezed.String(); ; at++ {
		next := strings.Index(rest[at:], wanted)
		if next < 0 {
			return found
		}
		at += next
		found = append(found, [2]int{int(offsets[at]), int(offsets[at+len(wanted)-1]) + 1})
	}
}
