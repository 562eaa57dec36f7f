package pdf

// #include "inspect.h"
import "C"

import (
	"bytes"
	"context"
	"strings"
	"unsafe"

	"github.com/pdfcpu/pdfcpu/pkg/api"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
)

// inspectBatch keeps one job to about a second, whatever the document's length.
const inspectBatch = 256

// Inspection is what a PDF's objects tell without drawing it.
type Inspection struct {
	Producer string
	Pages    []PageReport
}

// PageReport describes one page.
type PageReport struct {
	// Digest is equal only for pages that draw the same. It may be "", and pages
	// that draw the same may have different ones.
	Digest string
	// LinkBorders digests the frames round links, which viewers draw and MuPDF does not.
	LinkBorders string
	// Fault says what is wrong with the page's content, if anything.
	Fault string
	// LooseFonts are not embedded. Later pages may not repeat them.
	LooseFonts []string
}

// Inspect reads every page's objects and content.
func (d *Document) Inspect(ctx context.Context) (*Inspection, error) {
	all := &Inspection{}
	for len(all.Pages) < len(d.Pages) {
		part, err := inspectJob.on(ctx, len(all.Pages), d)
		if err != nil {
			return nil, err
		}
		all.Producer, all.Pages = part.Producer, append(all.Pages, part.Pages...)
	}
	return all, nil
}

// Validate checks the file's structure against the PDF standard, as leniently
// as viewers read it. It returns the first breach, or "".
func (d *Document) Validate(ctx context.Context) (string, error) { return validateJob.on(ctx, true, d) }

var inspectJob = newJob("inspect", func(docs []*source, first int) (found Inspection, err error) {
	s := docs[0]
	s.close() // MuPDF complains of a broken object only when it first loads it
	if err := s.open(); err != nil {
		return found, err
	}
	reports := make([]C.page_report, min(inspectBatch, s.pages-first))
	if err := failure(C.inspect_pages(s.document, C.int(first), C.int(len(reports)), &reports[0])); err != nil {
		return found, err
	}
	text := func(c *C.char) string { return strings.ToValidUTF8(C.GoString(c), "?") }
	digest := func(c *C.uchar) string { return C.GoStringN((*C.char)(unsafe.Pointer(c)), C.digest_bytes) }
	for i := range reports {
		r := &reports[i]
		page := PageReport{LinkBorders: digest(&r.link_borders[0]), Fault: text(&r.fault[0])}
		if r.has_digest != 0 {
			page.Digest = digest(&r.digest[0])
		}
		for name := range strings.Lines(text(&r.loose_fonts[0])) {
			page.LooseFonts = append(page.LooseFonts, strings.TrimSpace(name))
		}
		found.Pages = append(found.Pages, page)
	}
	var producer [128]C.char
	if C.inspect_producer(s.document, &producer[0], C.int(len(producer))) == nil {
		found.Producer = text(&producer[0])
	}
	return found, nil
})

var validateJob = newJob("validate", func(docs []*source, _ bool) (string, error) {
	settings := model.NewStatelessConfiguration()
	settings.ValidationMode, settings.Optimize, settings.Offline = model.ValidationRelaxed, false, true
	if err := api.Validate(context.Background(), bytes.NewReader(docs[0].data), settings, nil); err != nil {
		return strings.ToValidUTF8(strings.Join(strings.Fields(err.Error()), " "), "?"), nil //nolint:nilerr // The breach is the result.
	}
	return "", nil
})
