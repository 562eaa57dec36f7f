package pdf

import (
	"bytes"
	"context"
	"slices"

	"github.com/pdfcpu/pdfcpu/pkg/api"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"galley/internal/diag"
)

// Selection names pages of a document, in rising order, with a bookmark for each.
type Selection struct {
	Title     string
	Pages     []int
	Bookmarks []string
}

// Select gives a PDF of the selected pages, with only their bookmarks.
func (d *Document) Select(ctx context.Context, selection Selection) ([]byte, error) {
	return selectJob.on(ctx, selection, d)
}

var selectJob = newJob("select", func(docs []*source, in Selection) ([]byte, error) {
	data, err := selectPages(context.Background(), docs[0].data, in)
	if err != nil {
		return nil, diag.Errorf(CodeDamaged, "its pages cannot be copied: %v", err)
	}
	return data, nil
})

func selectPages(ctx context.Context, data []byte, in Selection) ([]byte, error) {
	file, err := api.ReadValidateAndOptimize(ctx, bytes.NewReader(data), model.NewStatelessConfiguration(), nil)
	if err == nil && len(in.Pages) != file.PageCount {
		file, err = keepOnly(ctx, file, in.Pages)
	}
	if err != nil {
		return nil, err
	}
	var bookmarks []pdfcpu.Bookmark
	for i, title := range in.Bookmarks {
		bookmarks = append(bookmarks, pdfcpu.Bookmark{Title: title, PageFrom: i + 1})
	}
	if err := pdfcpu.AddBookmarks(ctx, file, bookmarks, true); err != nil {
		return nil, err
	}
	if in.Title != "" {
		if err := pdfcpu.PropertiesAdd(ctx, file, map[string]string{"Title": in.Title}); err != nil {
			return nil, err
		}
	}
	var out bytes.Buffer
	err = api.WriteContext(ctx, file, &out)
	return out.Bytes(), err
}

// keepOnly drops the other pages. A named link to one of them leads to the next that is kept.
func keepOnly(ctx context.Context, file *model.Context, pages []int) (*model.Context, error) {
	successors := map[types.IndirectRef]types.IndirectRef{}
	var next *types.IndirectRef
	for page := pages[len(pages)-1]; page >= 1; page-- {
		this, err := file.PageDictIndRef(ctx, page)
		if err != nil {
			return nil, err
		}
		if _, kept := slices.BinarySearch(pages, page); kept {
			next = this
		}
		successors[*this] = *next
	}
	if names := file.Names["Dests"]; names != nil {
		if err := names.Process(ctx, file.XRefTable, func(_ *model.XRefTable, name string, _ *types.Object) error {
			if destination, _ := file.DereferenceDestArray(ctx, name); len(destination) > 0 { // a broken link stays broken
				page, _ := destination[0].(types.IndirectRef)
				if successor, ok := successors[page]; ok {
					destination[0] = successor
				}
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	kept, err := pdfcpu.ExtractPages(ctx, file, pages, false)
	if err == nil {
		kept.PageCount = len(pages)
	}
	return kept, err
}
