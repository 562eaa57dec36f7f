package annotations

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"galley/internal/pdf"
	"galley/internal/project"
)

// exportedPrefix begins the name of a comment that Export wrote. The id of its annotation follows.
const exportedPrefix = "galley:"

// exportedEnd closes the text of an exported comment. What follows it was typed since.
const exportedEnd = "[Reply below]"

// Exported is a PDF with the open annotations as highlights.
type Exported struct {
	PDF []byte `json:"-"`
	// Shown lists the annotations that it has. Unplaced lists the document's
	// others, whose passages are missing or print nothing.
	Shown    []int `json:"exported"`
	Unplaced []int `json:"unplaced"`
}

// Export writes the annotations that are not closed into a copy of a document's PDF.
func Export(ctx context.Context, p *project.Project, t *Typeset) (Exported, error) {
	result := Exported{Shown: []int{}, Unplaced: []int{}}
	listing, err := List(p, Filter{})
	if err != nil {
		return result, err
	}
	files, open := newFiles(p), listing.Annotations
	var comments []pdf.Comment
	err = eachPrinted(ctx, files, t, open, func(a Annotation, marks []PagePart) {
		for _, m := range marks {
			comments = append(comments, pdf.Comment{Page: m.Page, Areas: areas(m.Rects), Text: exportedText(a), Author: a.Author, Name: exportedPrefix + a.id})
		}
		result.Shown = append(result.Shown, a.Number)
	})
	if err != nil {
		return result, err
	}
	slices.Sort(result.Shown)
	own := files.sources(t.Document)
	for _, a := range open {
		if _, shown := slices.BinarySearch(result.Shown, a.Number); !shown && slices.Contains(own, a.Path) {
			result.Unplaced = append(result.Unplaced, a.Number)
		}
	}
	result.PDF, err = t.PDF.Highlighted(ctx, comments)
	return result, err
}

func exportedText(a Annotation) string {
	lines := []string{strings.TrimSpace(fmt.Sprintf("#%d %s", a.Number, a.Intent)) + ": " + a.Note}
	for _, reply := range a.Replies {
		if reply.Text != "" {
			lines = append(lines, reply.Author+": "+reply.Text)
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), exportedEnd, "") + "\n" + exportedEnd
}

// readExported takes apart the text of a comment that Export wrote. In a viewer
// with no replies, a colleague types into the comment itself.
func (r *remark) readExported() {
	text, typed, _ := strings.Cut(r.note.Text, exportedEnd)
	if strings.TrimSpace(typed) != "" {
		r.replies = append(r.replies, pdf.Comment{Page: r.Page, Text: typed})
	}
	head, rest, _ := strings.Cut(text, ":")
	_, intent, _ := strings.Cut(head, " ")
	if note := (Note{Text: strings.TrimSpace(rest), Intent: intent, Author: r.note.Author}); strings.HasPrefix(head, "#") && note.check() == nil {
		r.note = note
	} else {
		r.note.Text = cmp.Or(strings.TrimSpace(text), unworded)
	}
}
