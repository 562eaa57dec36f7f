package server

import (
	"cmp"
	"context"

	"galley/annotations"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/server/editor"
	"galley/server/op"
)

// AnnotatedBuild names a PDF of a document.
type AnnotatedBuild struct {
	Document string `json:"document,omitempty" jsonschema:"The root file, one of its chapters, or a folder. Default: the project's only document."`
	PDF      string `json:"pdf,omitempty" jsonschema:"The id of the PDF that the page shows."`
}

// typeset gives a build of a document: the one that the page shows, else the one
// that get gives, or nil if that is none. It goes in the page's cache, so that
// the next request finds its PDF open and its SyncTeX data indexed.
func typeset(ctx context.Context, c *op.Call, which AnnotatedBuild, get func(context.Context, *op.Call, document.Document) (pdf, syncTeX []byte, err error)) (*annotations.Typeset, error) {
	doc, err := document.Find(c.Project, which.Document, "")
	if err != nil {
		return nil, err
	}
	if which.PDF == "" {
		data, places, err := get(ctx, c, doc)
		if err != nil || data == nil {
			return nil, err
		}
		kept, err := editor.CachePDF(ctx, c, "the PDF of "+c.Project.Rel(doc.Root), data, places)
		if err != nil {
			return nil, err
		}
		which.PDF = kept.ID
	}
	shown, places, err := editor.FindBuild(c, which.PDF)
	if err != nil {
		return nil, err
	}
	return &annotations.Typeset{Document: doc, PDF: shown, SyncTeX: places}, nil
}

// currentPDF builds the document as it is on disk, and publishes nothing.
func currentPDF(ctx context.Context, c *op.Call, doc document.Document) (pdf, syncTeX []byte, err error) {
	built, err := currentBuild(ctx, c, BuildSubject{Document: doc.Root})
	if err != nil {
		return nil, nil, err
	}
	if built.PDF == nil {
		return nil, nil, built.Failed(built.Root + " gives no PDF; mend its errors first")
	}
	return built.PDF, built.SyncTeX, nil
}

// lastPDF never builds.
func lastPDF(_ context.Context, c *op.Call, doc document.Document) (pdf, syncTeX []byte, err error) {
	pdf, syncTeX = c.Compiler.LastPDF(doc)
	return pdf, syncTeX, nil
}

// AnnotationPassage names a passage of the source, or a part of a page.
type AnnotationPassage struct {
	annotations.Target
	AnnotatedBuild
	annotations.Region
}

func (in AnnotationPassage) target(ctx context.Context, c *op.Call) (annotations.Target, error) {
	if in.Page == 0 {
		return in.Target, nil
	}
	if in.Target != (annotations.Target{}) {
		return in.Target, diag.Errorf(diag.CodeInvalidInput, "name a passage of the source or a part of a page, not both")
	}
	t, err := typeset(ctx, c, in.AnnotatedBuild, currentPDF)
	if err != nil {
		return in.Target, err
	}
	return annotations.TargetOnPage(ctx, c.Project, t, in.Region)
}

// annotationPins are the places of the annotations that are not closed.
type annotationPins struct {
	Pins []annotations.Pin `json:"pins"`
}

var annotationsPins = &op.Op[AnnotatedBuild, annotationPins]{
	Name:    "annotations/pins",
	Summary: "Find the open annotations in the PDF of the last build",
	Run: func(ctx context.Context, c *op.Call, in AnnotatedBuild) (annotationPins, error) {
		out := annotationPins{Pins: []annotations.Pin{}}
		listing, err := annotations.List(c.Project, annotations.Filter{})
		if err != nil || len(listing.Annotations) == 0 {
			return out, err
		}
		t, err := typeset(ctx, c, in, lastPDF)
		if t != nil {
			out.Pins, err = annotations.Pins(ctx, c.Project, t, listing.Annotations)
		}
		return out, err
	},
}

// AnnotationsImportInput carries a reviewed PDF as the blob "pdf".
type AnnotationsImportInput struct {
	op.Binary
	Document string `json:"document,omitempty" jsonschema:"The document that was reviewed. Default: any of the project's."`
	Name     string `json:"name,omitempty" jsonschema:"What messages call the PDF."`
}

// AnnotationsImport turns a PDF's comments into annotations.
var AnnotationsImport = &op.Op[AnnotationsImportInput, annotations.Imported]{
	Name:    "annotations/import",
	Summary: `Turn the highlights and notes of a PDF, sent as the blob "pdf", into annotations`,
	Writes:  true,
	MaxBody: 128 << 20,
	Run: func(ctx context.Context, c *op.Call, in AnnotationsImportInput) (out annotations.Imported, err error) {
		if !in.HasBlob("pdf") {
			return out, diag.Errorf(diag.CodeInvalidInput, `send the reviewed PDF as the blob "pdf"`)
		}
		reviewed, err := op.PDFPool.Get(c).Open(ctx, c.Project.Caller, cmp.Or(in.Name, "the reviewed PDF"), in.Blob("pdf"))
		if err != nil {
			return out, err
		}
		defer reviewed.Close()
		// Where a folder has several documents, the PDF's own words tell them apart.
		docs, err := document.FindAll(c.Project, in.Document, nil)
		if err != nil {
			return out, err
		}
		out, err = annotations.Import(ctx, c.Project, docs, reviewed, func() *annotations.Typeset {
			if len(docs) > 1 {
				return nil
			}
			// A document that does not build only leaves more comments unplaced.
			today, _ := typeset(ctx, c, AnnotatedBuild{Document: docs[0].Root}, currentPDF)
			return today
		})
		numbers := []int{}
		for _, a := range out.Annotations {
			numbers = append(numbers, a.Number)
		}
		editor.AnnotationsChanged(c, numbers...)
		return out, err
	},
}

// AnnotationsExportResult carries the PDF as the blob "pdf".
type AnnotationsExportResult struct {
	op.Binary
	Root string `json:"root"`
	annotations.Exported
}

// AnnotationsExport gives a copy of the PDF that shows the open annotations.
var AnnotationsExport = &op.Op[AnnotatedBuild, AnnotationsExportResult]{
	Name:    "annotations/export",
	Summary: "Get a copy of the PDF with the open annotations as highlights",
	Run: func(ctx context.Context, c *op.Call, in AnnotatedBuild) (out AnnotationsExportResult, err error) {
		t, err := typeset(ctx, c, in, currentPDF)
		if err != nil {
			return out, err
		}
		out.Root = c.Project.Rel(t.Document.Root)
		out.Exported, err = annotations.Export(ctx, c.Project, t)
		out.Attach("pdf", "application/pdf", out.PDF)
		return out, err
	},
}
