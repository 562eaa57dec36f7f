package pdf

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/api"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"galley/internal/diag"
	"galley/internal/project"
)

// Bare gives a PDF with only what draws its pages: no metadata, annotations, bookmarks,
// attachments, editor's data or earlier revisions. If pages names any, the others are left
// blank. Each JPEG image goes through the given function. The same file gives the same bytes,
// which pdfcpu's own writer does not.
func (p *Pool) Bare(ctx context.Context, caller project.Caller, name string, data []byte, pages []int, jpeg func([]byte) []byte) ([]byte, error) {
	d, err := p.hold(caller, name, data)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	bare, err := bareJob.on(ctx, pages, d)
	if err != nil {
		return nil, err
	}
	file := fmt.Appendf(nil, "%%PDF-%s\n%%\xe2\xe3\xcf\xd3\n", bare.Version)
	table := fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(bare.Objects)+1)
	for i, o := range bare.Objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(file))
		if o.IsJPEG {
			o.Data = jpeg(o.Data)
		}
		if o.IsStream {
			file = fmt.Appendf(file, "%d 0 obj\n%s/Length %d>>\nstream\n%s\nendstream\nendobj\n", i+1, strings.TrimSuffix(o.Text, ">>"), len(o.Data), o.Data)
		} else {
			file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, o.Text)
		}
	}
	return fmt.Appendf(file, "%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", table, len(bare.Objects)+1, len(file)), nil
}

// bareFile holds the objects to write, numbered from 1. The first is the catalog.
type bareFile struct {
	Version string
	Objects []bareObject
}

type bareObject struct {
	// Text is the object, or a stream's dictionary without its length.
	Text             string
	IsStream, IsJPEG bool
	Data             []byte
}

var bareJob = newJob("bare", func(docs []*source, pages []int) (bareFile, error) {
	bare, err := bareObjects(docs[0].data, pages)
	if err != nil { // MuPDF reads, and writes anew, much that pdfcpu refuses
		var mended []byte
		if mended, err = docs[0].highlighted(nil); err == nil {
			bare, err = bareObjects(mended, pages)
		}
	}
	if err != nil {
		return bare, diag.Errorf(CodeDamaged, "its objects cannot be copied: %v", err)
	}
	return bare, nil
})

var (
	// drawingKeys are all that the catalog and the tree of pages keep.
	drawingKeys = strings.Fields("Type Version Pages OCProperties OutputIntents Parent Kids Count Resources Contents MediaBox CropBox BleedBox TrimBox ArtBox Rotate Group UserUnit")
	// describingKeys go from any other dictionary.
	describingKeys = strings.Fields("Metadata PieceInfo LastModified AF OPI Alternates CreatorInfo PTEX.FileName PTEX.InfoDict PTEX.PageNumber PTEX_FileName PTEX_InfoDict")
	// nameTables are the dictionaries whose keys are names that the file has chosen.
	nameTables = strings.Fields("Font XObject ExtGState ColorSpace Pattern Shading Properties CharProcs Colorants")
)

// objectCopier numbers objects in the order in which they are reached.
type objectCopier struct {
	numbers map[types.Integer]int
	reached []reachedObject
}

// reachedObject is an object with the key that led to it.
type reachedObject struct {
	ref types.IndirectRef
	key string
}

func bareObjects(data []byte, pages []int) (bare bareFile, err error) {
	ctx := context.Background()
	file, err := api.ReadContext(ctx, bytes.NewReader(data), model.NewStatelessConfiguration())
	if err == nil {
		err = file.EnsurePageCount()
	}
	if err != nil {
		return bare, err
	}
	if err := blankOthers(ctx, file, pages); err != nil {
		return bare, err
	}
	bare.Version = file.HeaderVersion.String()
	c := objectCopier{numbers: map[types.Integer]int{}}
	c.copy(*file.Root, "Root")
	for len(bare.Objects) < len(c.reached) {
		next := c.reached[len(bare.Objects)]
		object, err := file.Dereference(next.ref)
		if err != nil {
			return bare, err
		}
		o := bareObject{Text: "null"}
		if stream, ok := object.(types.StreamDict); ok {
			unwrapJPEG(&stream)
			delete(stream.Dict, "Length")
			object, o.IsStream, o.Data, o.IsJPEG = stream.Dict, true, stream.Raw, stream.HasSoleFilterNamed("DCTDecode")
		}
		if object != nil {
			o.Text = c.copy(object, next.key).PDFString()
		}
		bare.Objects = append(bare.Objects, o)
	}
	return bare, nil
}

// unwrapJPEG undoes the filters, such as ASCII85, that lie over a JPEG image.
func unwrapJPEG(stream *types.StreamDict) {
	last := len(stream.FilterPipeline) - 1
	if last < 1 || stream.FilterPipeline[last].Name != "DCTDecode" || stream.Dict["DecodeParms"] != nil {
		return
	}
	outer := *stream
	if outer.FilterPipeline = outer.FilterPipeline[:last]; outer.DecodeWithLimit(MaxBytes) == nil {
		stream.Raw, stream.FilterPipeline, stream.Dict["Filter"] = outer.Content, stream.FilterPipeline[last:], types.Name("DCTDecode")
	}
}

// blankOthers leaves each page with resources of its own. Those that pages share would keep the images of a blank one.
func blankOthers(ctx context.Context, file *model.Context, pages []int) error {
	some := len(pages) > 0 && len(pages) < file.PageCount
	for number := 1; number <= file.PageCount; number++ {
		blank := some && !slices.Contains(pages, number)
		page, _, inherited, err := file.PageDict(ctx, number, some && !blank)
		if err != nil { // pdfcpu cannot tell which resources the content uses
			page, _, inherited, err = file.PageDict(ctx, number, false)
		}
		switch {
		case err != nil:
			return err
		case blank:
			delete(page, "Contents")
			page["Resources"] = types.Dict{}
		case inherited.Resources != nil && (some || page["Resources"] == nil):
			page["Resources"] = inherited.Resources
		}
	}
	return nil
}

// copy gives what is kept of the value of a key, with the new numbers.
func (c *objectCopier) copy(object types.Object, key string) types.Object {
	switch o := object.(type) {
	case types.IndirectRef:
		if c.numbers[o.ObjectNumber] == 0 {
			c.reached = append(c.reached, reachedObject{o, key})
			c.numbers[o.ObjectNumber] = len(c.reached)
		}
		return *types.NewIndirectRef(c.numbers[o.ObjectNumber], 0)
	case types.Array:
		kept := make(types.Array, len(o))
		for i, element := range o {
			kept[i] = c.copy(element, key)
		}
		return kept
	case types.Dict:
		kept := types.Dict{}
		for _, name := range slices.Sorted(maps.Keys(o)) {
			keep := slices.Contains(nameTables, key) || !slices.Contains(describingKeys, name)
			if key == "Root" || key == "Pages" || key == "Kids" {
				keep = slices.Contains(drawingKeys, name) && (name != "Resources" || o["Kids"] == nil)
			}
			if keep {
				kept[name] = c.copy(o[name], name)
			}
		}
		return kept
	}
	return object
}
