// Package pdf turns PDFs into pixels and text. PDFs are untrusted, so they are
// parsed only in confined worker processes, and a bad one costs one request.
// Pages count from 1. Places are in PDF points from the top left corner of the
// page as a viewer shows it, after CropBox and Rotate.
package pdf

import (
	"context"
	"time"

	"galley/internal/diag"
	"galley/internal/project"
)

// The codes of this package's errors, besides too_large and timeout.
const (
	CodeDamaged        = "pdf_damaged"
	CodeEncrypted      = "pdf_encrypted"
	CodePageOutOfRange = "page_out_of_range"
)

const (
	// MaxBytes bounds a file. A thesis full of photographs has about 100 MiB.
	MaxBytes = 512 << 20
	// MaxPages bounds a file's pages. The longest manuals have about 10,000.
	MaxPages = 50_000
	// MaxPixels bounds one picture. An A4 page at 600 dpi has 35 million.
	MaxPixels = 64 << 20
	// jobTimeout bounds one job. A page with a million points takes seconds.
	jobTimeout = time.Minute
	// workerMemory holds the largest file, the largest picture and the cache.
	workerMemory = 3 << 30
	// cacheBytes is MuPDF's allowance for decoded fonts and images.
	cacheBytes = 128 << 20
)

// Document is an open PDF. It is safe for concurrent use, and outlives the
// workers that read it.
type Document struct {
	// Pages holds the size of each page.
	Pages []Size
	// Repaired says that the file's structure is broken and was rebuilt, so
	// that some of it may be missing.
	Repaired bool

	pool   *Pool
	caller project.Caller
	id     uint64
	name   string
	data   []byte
}

// Link is a place on a page that leads somewhere. Page, X and Y give the target
// if it is in the same document; else Page is 0.
type Link struct {
	Box  Rect
	URI  string
	Page int
	X, Y float64
}

// Picture is a PNG file and its size in pixels.
type Picture struct {
	Width, Height int
	Data          []byte
}

type pageView struct {
	Page int
	View View
}

type contents struct {
	Pages    []Size
	Repaired bool
}

var (
	openJob = newJob("open", func(docs []*source, _ bool) (found contents, err error) {
		s := docs[0]
		if err := s.open(); err != nil {
			return found, err
		}
		found.Pages = make([]Size, s.pages)
		for i := range found.Pages {
			if found.Pages[i], err = s.size(i + 1); err != nil {
				return found, err
			}
		}
		found.Repaired = s.repaired()
		return found, nil
	})
	renderJob = newJob("render", func(docs []*source, in pageView) (*Pixmap, error) {
		return docs[0].render(in.Page, in.View)
	})
	pngJob = newJob("png", func(docs []*source, in pageView) (Picture, error) {
		pixmap, err := docs[0].render(in.Page, in.View)
		if err != nil {
			return Picture{}, err
		}
		return Picture{Width: pixmap.Width, Height: pixmap.Height, Data: pixmap.PNG()}, nil
	})
	svgJob = newJob("svg", func(docs []*source, in pageView) ([]byte, error) {
		return docs[0].svg(in.Page, in.View.Clip)
	})
	textJob  = newJob("text", func(docs []*source, page int) (*Text, error) { return docs[0].text(page) })
	linksJob = newJob("links", func(docs []*source, page int) ([]Link, error) { return docs[0].links(page) })
	inkJob   = newJob("ink", func(docs []*source, page int) (Rect, error) { return docs[0].ink(page) })
)

// Open reads a PDF, which errors call by name. The caller must not change data
// afterwards.
func (p *Pool) Open(ctx context.Context, caller project.Caller, name string, data []byte) (*Document, error) {
	d, err := p.hold(caller, name, data)
	if err != nil {
		return nil, err
	}
	found, err := openJob.on(ctx, true, d)
	if err != nil {
		d.Close()
		return nil, err
	}
	d.Pages, d.Repaired = found.Pages, found.Repaired
	return d, nil
}

// hold makes a Document that no worker has read yet.
func (p *Pool) hold(caller project.Caller, name string, data []byte) (*Document, error) {
	switch {
	case len(data) == 0:
		return nil, diag.Errorf(CodeDamaged, "%s is empty", name)
	case len(data) > MaxBytes:
		return nil, diag.Errorf(diag.CodeTooLarge, "%s is over the limit of %d MiB for a PDF", name, MaxBytes>>20)
	}
	return &Document{pool: p, caller: caller, id: p.documents.Add(1), name: name, data: data}, nil
}

// Close lets the workers drop the document at once, rather than when they need
// the room. It can still be used.
func (d *Document) Close() { d.pool.forget(d.id) }

// Render gives a page's pixels.
func (d *Document) Render(ctx context.Context, page int, view View) (*Pixmap, error) {
	return renderJob.on(ctx, pageView{page, view}, d)
}

// PNG gives a page as a PNG file.
func (d *Document) PNG(ctx context.Context, page int, view View) (Picture, error) {
	return pngJob.on(ctx, pageView{page, view}, d)
}

// SVG gives clip, or the whole page if clip is zero, with its text as outlines.
func (d *Document) SVG(ctx context.Context, page int, clip Rect) ([]byte, error) {
	return svgJob.on(ctx, pageView{page, View{Clip: clip}}, d)
}

// Text gives a page's text, in the order in which it is drawn.
func (d *Document) Text(ctx context.Context, page int) (*Text, error) {
	return textJob.on(ctx, page, d)
}

// Links gives a page's links.
func (d *Document) Links(ctx context.Context, page int) ([]Link, error) {
	return linksJob.on(ctx, page, d)
}

// Ink gives the box around all on a page that is not white. It is zero for a
// blank page.
func (d *Document) Ink(ctx context.Context, page int) (Rect, error) {
	return inkJob.on(ctx, page, d)
}
