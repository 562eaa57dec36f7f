package check

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"os"
	"slices"
	"sync/atomic"

	"galley/internal/diag"
	"galley/internal/panics"
	"galley/internal/pdf"
	"galley/internal/project"
)

const (
	// DefaultShift is in points. TeX and its drivers round places to less, and a
	// reader sees nothing so small.
	DefaultShift = 0.1
	// DefaultColor is out of 255, and covers the rounding of colour conversions.
	DefaultColor = 2
	// maxShift is half a line of text, past which a comparison says little.
	maxShift = 5
)

// Tolerance says what may differ between two PDFs unnoticed.
type Tolerance struct {
	Shift *float64 `json:"shift,omitempty" jsonschema:"Points that anything may move unnoticed. Default 0.1."`
	Color *int     `json:"color,omitempty" jsonschema:"Colour change to ignore, of 255. Default 2."`
	Masks []Mask   `json:"masks,omitempty" jsonschema:"Areas to leave out, in points."`
}

// Region is an area of a page, in PDF points from its top left corner.
type Region struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	W float64 `json:"w"`
	H float64 `json:"h"`
}

// Mask is an area that is not compared.
type Mask struct {
	Page int `json:"page,omitempty" jsonschema:"Of the old PDF. Default: all."`
	Region
}

func (t Tolerance) validate() error {
	switch {
	case t.Shift != nil && !(*t.Shift >= 0 && *t.Shift <= maxShift):
		return diag.Errorf(diag.CodeInvalidInput, "shift must be from 0 to %d points", maxShift)
	case t.Color != nil && (*t.Color < 0 || *t.Color > 254):
		return diag.Errorf(diag.CodeInvalidInput, "color must be from 0 to 254")
	case slices.ContainsFunc(t.Masks, func(m Mask) bool { return m.Page < 0 || !(m.W > 0 && m.H > 0) || math.IsNaN(m.X+m.Y) }):
		return diag.Errorf(diag.CodeInvalidInput, "a mask needs a positive w and h, in points, and its page counts from 1")
	}
	return nil
}

func (t Tolerance) pairing(p pair) pdf.Pairing {
	out := pdf.Pairing{Old: p.old, New: p.new, Shift: *cmp.Or(t.Shift, new(DefaultShift)), Color: *cmp.Or(t.Color, new(DefaultColor))}
	for _, m := range t.Masks {
		if m.Page == 0 || m.Page == p.old {
			out.Masks = append(out.Masks, pdf.Rect{X0: m.X, Y0: m.Y, X1: m.X + m.W, Y1: m.Y + m.H})
		}
	}
	return out
}

// Difference is how two PDFs differ.
type Difference struct {
	Same     bool   `json:"same"`
	OldPages int    `json:"oldPages"`
	NewPages int    `json:"newPages"`
	Pages    []Page `json:"pages"`
	// Renumbered counts the pages that only moved, and print their new number.
	Renumbered int `json:"renumbered,omitempty"`
	// Findings are flaws of the new PDF. They do not bear on Same.
	Findings []diag.Diagnostic `json:"findings,omitempty"`

	old, new *pdf.Document
}

// File is a PDF, and the name by which messages call it.
type File struct {
	Name string
	Data []byte
}

// ReadPDF reads a PDF of the project, which may be larger than any source.
func ReadPDF(p *project.Project, path string) ([]byte, error) {
	resolved, readable := p.Readable(path)
	info, err := os.Stat(resolved)
	switch {
	case !readable || err != nil || !info.Mode().IsRegular() || info.Size() <= project.MaxSourceBytes:
		return p.ReadFile(path)
	case info.Size() > pdf.MaxBytes:
		return nil, TooLarge(p.Rel(path))
	}
	return os.ReadFile(resolved)
}

// TooLarge is the error for a file of more than pdf.MaxBytes.
func TooLarge(name string) error {
	return diag.Errorf(diag.CodeTooLarge, "%s is over the limit of %d MiB for a PDF", name, pdf.MaxBytes>>20)
}

// inspected is an open PDF and what its objects tell.
type inspected struct {
	File
	*pdf.Inspection
	doc *pdf.Document
}

func inspect(ctx context.Context, pool *pdf.Pool, caller project.Caller, file File) (*inspected, error) {
	doc, err := pool.Open(ctx, caller, file.Name, file.Data)
	if err != nil {
		return nil, err
	}
	found, err := doc.Inspect(ctx)
	if err != nil {
		doc.Close()
		return nil, err
	}
	return &inspected{file, found, doc}, nil
}

// Diff compares two PDFs. progress is called from several goroutines.
func Diff(ctx context.Context, pool *pdf.Pool, caller project.Caller, old, fresh File, tolerance Tolerance, progress func(done, total int)) (*Difference, error) {
	if err := tolerance.validate(); err != nil {
		return nil, err
	}
	var sides [2]*inspected
	var errs [2]error
	_ = panics.Each(ctx, 2, 2, func(ctx context.Context, i int) error { // both run, so that the old file's error always comes first
		if sides[i], errs[i] = inspect(ctx, pool, caller, [...]File{old, fresh}[i]); errs[i] == nil {
			errs[i] = sides[i].damage()
		}
		return nil
	})
	for _, side := range sides {
		if side != nil {
			defer side.doc.Close()
		}
	}
	if err := cmp.Or(errs[0], errs[1], ctx.Err()); err != nil {
		return nil, err
	}
	d, err := compare(ctx, sides[0], sides[1], tolerance, progress)
	if err != nil {
		return nil, err
	}
	if err := d.followText(ctx, tolerance); err != nil {
		return nil, err
	}
	d.Findings, err = sides[1].flaws(ctx)
	for i := range d.Findings {
		d.Findings[i].Severity = diag.SeverityWarning
	}
	return d, err
}

// Close lets the PDF workers drop the two documents. Pictures can still be drawn.
func (d *Difference) Close() {
	if d.old != nil {
		d.old.Close()
		d.new.Close()
	}
}

func compare(ctx context.Context, old, fresh *inspected, tolerance Tolerance, progress func(done, total int)) (*Difference, error) {
	d := &Difference{OldPages: len(old.Pages), NewPages: len(fresh.Pages), Pages: []Page{}, old: old.doc, new: fresh.doc}
	if d.Same = bytes.Equal(old.Data, fresh.Data); d.Same {
		return d, nil
	}
	pairs, err := pairPages(ctx, old, fresh)
	if err != nil {
		return nil, err
	}
	pages, renumbered := make([]Page, len(pairs)), make([]bool, len(pairs))
	var done atomic.Int64
	err = panics.Each(ctx, panics.AllCores, len(pairs), func(ctx context.Context, i int) error {
		defer func() { progress(int(done.Add(1)), len(pairs)) }()
		switch p := pairs[i]; {
		case p.old == 0:
			pages[i] = Page{Change: Added, New: p.new}
		case p.new == 0:
			pages[i] = Page{Change: Removed, Old: p.old}
		default:
			was, now := old.Pages[p.old-1], fresh.Pages[p.new-1]
			var found pdf.Difference
			if was.Digest == "" || was.Digest != now.Digest {
				var err error
				if found, err = old.doc.Compare(ctx, fresh.doc, tolerance.pairing(p)); err != nil {
					return err
				}
			}
			pages[i], renumbered[i] = describe(p, found, was.LinkBorders != now.LinkBorders), found.Renumbered
		}
		return nil
	})
	for i, page := range pages {
		if page.Change != "" {
			d.Pages = append(d.Pages, page)
		} else if renumbered[i] {
			d.Renumbered++
		}
	}
	d.Same = len(d.Pages) == 0
	return d, err
}

// pairPages pairs the pages that are not plainly the same in both PDFs.
func pairPages(ctx context.Context, old, fresh *inspected) ([]pair, error) {
	var digests [2][]string
	for side, doc := range []*inspected{old, fresh} {
		for _, page := range doc.Pages {
			if page.Digest != "" {
				page.Digest += page.LinkBorders
			}
			digests[side] = append(digests[side], page.Digest)
		}
	}
	stretches := unmatched(digests[0], digests[1])
	var wanted [][2]int // a side and a page
	for _, s := range stretches {
		for side, span := range [][2]int{{s.A0, s.A1}, {s.B0, s.B1}} {
			for page := span[0]; page < span[1] && ambiguous(s); page++ {
				wanted = append(wanted, [2]int{side, page})
			}
		}
	}
	sketches := [2][][]uint32{make([][]uint32, len(old.Pages)), make([][]uint32, len(fresh.Pages))}
	err := panics.Each(ctx, panics.AllCores, len(wanted), func(ctx context.Context, i int) (err error) {
		side, page := wanted[i][0], wanted[i][1]
		sketches[side][page], err = [...]*inspected{old, fresh}[side].doc.Sketch(ctx, page+1)
		return err
	})
	if err != nil {
		return nil, err
	}
	var pairs []pair
	for _, s := range stretches {
		pairs = append(pairs, pairUp(s, func(i, j int) float64 {
			if digests[0][i] != "" && digests[0][i] == digests[1][j] {
				return 1
			}
			const unproven = 0.95 // so that an identical page beats one that only reads the same
			return unproven * overlap(sketches[0][i], sketches[1][j])
		})...)
	}
	return pairs, nil
}

// Strip draws a differing page as one PNG: the old page, the new one, and both
// overlaid. It keeps within side pixels and about maxBytes.
func (d *Difference) Strip(ctx context.Context, page Page, side, maxBytes int) ([]byte, error) {
	pictures, err := d.old.Overlay(ctx, d.new, pdf.Framing{Old: page.Old, New: page.New, Regions: page.regions, Side: side, StripBytes: maxBytes})
	return pictures.Strip, err
}
