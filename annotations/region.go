package annotations

import (
	"context"
	"errors"
	"slices"

	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/pdf"
	"galley/internal/printed"
	"galley/internal/project"
)

// Region is a part of a PDF page: some text on it, some areas of it, or both.
type Region struct {
	Page    int       `json:"page,omitempty" jsonschema:"A page of the PDF, in place of a path."`
	Printed string    `json:"text,omitempty" jsonschema:"Text that the page prints once."`
	Rects   []Rect    `json:"rects,omitempty" jsonschema:"Areas of the page, in points from its top left corner. They outrank text."`
	End     *PagePart `json:"end,omitempty" jsonschema:"For a selection that runs on to a later page, its part on the last."`
}

// areas gives rectangles as a PDF has them, whichever corners they were given by.
func areas(rects []Rect) (list []pdf.Rect) {
	for _, r := range rects {
		list = append(list, pdf.Rect{X0: min(r.X0, r.X1), Y0: min(r.Y0, r.Y1), X1: max(r.X0, r.X1), Y1: max(r.Y0, r.Y1)})
	}
	return list
}

// TargetOnPage gives the source of a region of a document's PDF.
func TargetOnPage(ctx context.Context, p *project.Project, t *Typeset, region Region) (Target, error) {
	at, err := newFiles(p).pinRegion(ctx, t, region)
	return Target{pinned: at, page: region.Page}, err
}

func (f *files) pinRegion(ctx context.Context, t *Typeset, region Region) (*place, error) {
	start, err := region.selection(ctx, t)
	last, end := region, start
	if err == nil && region.End != nil {
		last = Region{Page: region.End.Page, Rects: region.End.Rects}
		end, err = last.selection(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	hint := func(r Region, selection printed.Selection) printed.Hint {
		return f.hint(func() *Typeset { return t }, r.Page, append(selection.Boxes(), areas(r.Rects)...)[0])
	}
	// SyncTeX also knows the files that are read in ways that cannot be seen without TeX.
	path, _, _ := hint(region, start)()
	sources := f.printed(append(f.sources(t.Document), path), nil)
	at, err := f.pinPrinted(sources, start, hint(region, start), region.Printed == "")
	if errors.Is(err, printed.ErrNoSource) {
		if entry := f.pinEntry(document.Load(f.project, t.Document, nil), start); entry != nil {
			return entry, nil
		}
	}

	// Where a selection leaves its column or page, footnotes, floats and running heads
	// lie between its ends. It then reaches from its first line to its last.
	outermost := func(r Region, lines []printed.Selection) (printed.Passage, bool) {
		for _, line := range lines {
			if passage, err := sources.Place(line, hint(r, line)); err == nil {
				return passage, true
			}
		}
		return printed.Passage{}, false
	}
	if region.End == nil && (region.Printed == "" || !changesColumn(start.Boxes())) {
		return at, asUnplaced(region.Page, err)
	}
	lines := end.Lines()
	slices.Reverse(lines)
	head, hasHead := outermost(region, start.Lines())
	tail, hasTail := outermost(last, lines)
	switch {
	case !hasHead || !hasTail: // It has only strayed into a running head.
		return at, asUnplaced(region.Page, err)
	case head.Path != tail.Path || tail.To <= head.From:
		return nil, diag.Errorf(CodeUnplaced, "the selection's two ends are not one passage of the source; annotate each part on its own")
	}
	return f.pinPassage(printed.Passage{Path: head.Path, From: head.From, To: tail.To})
}

// changesColumn reports whether some line stands well above the one before it.
func changesColumn(lines []pdf.Rect) bool {
	const tallFormula = 60 // points
	for i := 1; i < len(lines); i++ {
		if lines[i].Y1 < lines[i-1].Y0-tallFormula {
			return true
		}
	}
	return false
}

func asUnplaced(page int, err error) error {
	if errors.Is(err, printed.ErrNoText) || errors.Is(err, printed.ErrNoSource) || errors.Is(err, printed.ErrAmbiguous) {
		return diag.Errorf(CodeUnplaced, "that part of page %d has no place in the source: %v; annotate the source instead", page, err)
	}
	return err
}

func (r Region) selection(ctx context.Context, t *Typeset) (printed.Selection, error) {
	page, err := (&pages{pdf: t.PDF}).get(ctx, r.Page)
	switch {
	case err != nil:
		return printed.Selection{}, err
	case len(r.Rects) == 1:
		return page.Select(areas(r.Rects)).Through().Trimmed(), nil
	case len(r.Rects) > 1:
		return page.Select(areas(r.Rects)).Trimmed(), nil
	}
	if err := checkLength("passage", r.Printed, maxPassageChars); err != nil {
		return printed.Selection{}, err
	}
	switch found := page.Search(r.Printed); {
	case r.Printed == "":
		return printed.Selection{}, diag.Errorf(diag.CodeInvalidInput, "say which part of page %d is meant, by its text or a rectangle", r.Page)
	case len(found) == 0:
		return printed.Selection{}, diag.Errorf(CodeQuoteNotFound, "page %d does not have %.80q", r.Page, r.Printed)
	case len(found) > 1:
		return printed.Selection{}, diag.Errorf(CodeQuoteAmbiguous, "page %d has %.80q %d times; quote more of it", r.Page, r.Printed, len(found))
	default:
		return found[0], nil
	}
}
