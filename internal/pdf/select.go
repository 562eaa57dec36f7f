package pdf

import (
	"bytes"
	"context"

	"github.com/pdfcpu/pdfcpu/pkg/api"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"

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
	api.DisableConfigDir()
	file, err := api.ReadValidateAndOptimize(ctx, bytes.NewReader(data), model.NewDefaultConfiguration(), nil)
	if err == nil && len(in.Pages) != file.PageCount {
		if file, err = pdfcpu.ExtractPages(ctx, file, in.Pages, false); err == nil {
			file.PageCount = len(in.Pages)
		}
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
