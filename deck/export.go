package deck

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"strings"
	"time"

	"galley/deck/bundle"
	"galley/deck/pptx"
	"galley/internal/diag"
	"galley/internal/pdf"
)

// Export is a deck as one file, and what is wrong with it.
type Export struct {
	Report
	Data []byte `json:"-"`
}

// IsPNG reads the name of a picture's format. The default is JPEG.
func IsPNG(format string) (bool, error) {
	if format != "" && format != "jpeg" && format != "png" {
		return false, diag.Errorf(diag.CodeInvalidInput, "the format is %q; it must be jpeg or png", format)
	}
	return format == "png", nil
}

// Export gives the deck as one file, named for its format. Pictures come as one "zip", or
// else one by one, named as their files should be.
func (s *Renderer) Export(ctx context.Context, request Request, format string, zipped bool, give func(name, mimeType string, data []byte)) (_ *Report, err error) {
	var file *Export
	name, mimeType, png := format, "", format == "png"
	switch format {
	case "pdf":
		mimeType = "application/pdf"
		file, err = s.PDF(ctx, request)
	case "html":
		mimeType = "text/html"
		file, err = s.HTML(ctx, request)
	case "pptx":
		mimeType = pptx.MimeType
		file, err = s.PowerPoint(ctx, request)
	case "jpeg", "png":
		if !zipped {
			return s.Images(ctx, request, png, func(page int, picture Image, _ string) error {
				give(PictureName(page, png), picture.MimeType, picture.Data)
				return nil
			})
		}
		name, mimeType = "zip", "application/zip"
		file, err = s.archive(ctx, request, png)
	default:
		err = diag.Errorf(diag.CodeInvalidInput, "the format is %q; it must be pdf, html, pptx, jpeg or png", format)
	}
	if err != nil {
		return nil, err
	}
	give(name, mimeType, file.Data)
	return &file.Report, nil
}

// export looks at every page of a deck, and has assemble make a file of it.
func (s *Renderer) export(ctx context.Context, request Request, format encoding, assemble func(deck slides, pages []*view) ([]byte, error)) (*Export, error) {
	deck, err := s.open(ctx, request)
	if err != nil {
		return nil, err
	}
	defer deck.close()
	var pages []*view
	report, err := s.captureAll(ctx, request, deck, format, func(_ int, v *view) error {
		pages = append(pages, v)
		return nil
	})
	if err != nil {
		return nil, err
	}
	data, err := assemble(deck, pages)
	return &Export{Report: *report, Data: data}, err
}

// PDF gives a page for each of the deck's, with every step revealed. Its text
// can be selected, and each page has a bookmark.
func (s *Renderer) PDF(ctx context.Context, request Request) (*Export, error) {
	s.pdfs.Warm(request.Project.Caller)
	return s.export(ctx, request, noPicture, func(deck slides, pages []*view) ([]byte, error) {
		printed, whole, err := deck.print(ctx)
		if err != nil {
			return nil, err
		}
		document, err := s.pdfs.Open(ctx, request.Project.Caller, deck.about().Deck, printed)
		if err != nil {
			return nil, err
		}
		defer document.Close()
		selection := pdf.Selection{Title: deck.about().Title, Pages: whole}
		for i, page := range pages {
			selection.Bookmarks = append(selection.Bookmarks, cmp.Or(page.title, fmt.Sprint("Page ", i+1)))
		}
		return document.Select(ctx, selection)
	})
}

// PowerPoint gives a slide for each page: its picture with every step revealed, and its notes.
func (s *Renderer) PowerPoint(ctx context.Context, request Request) (*Export, error) {
	return s.export(ctx, request, asPNG, func(deck slides, pages []*view) ([]byte, error) {
		about := deck.about()
		file := pptx.Deck{Title: about.Title, Shape: deck.shape(), PictureShape: float64(Width) / Height}
		for i, page := range pages {
			file.Slides = append(file.Slides, pptx.Slide{Title: page.title, Text: page.text, Notes: about.Pages[i].Notes, PNG: page.picture})
		}
		return file.Encode()
	})
}

// PictureName names the file of one page in an exported folder or archive.
func PictureName(page int, png bool) string {
	if png {
		return fmt.Sprintf("page-%03d.png", page)
	}
	return fmt.Sprintf("page-%03d.jpg", page)
}

// archive gives a ZIP file with a picture of each page.
func (s *Renderer) archive(ctx context.Context, request Request, png bool) (*Export, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	report, err := s.Images(ctx, request, png, func(page int, picture Image, _ string) error {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: PictureName(page, png), Modified: time.Now()})
		if err == nil {
			_, err = file.Write(picture.Data)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	err = archive.Close()
	return &Export{Report: *report, Data: data.Bytes()}, err
}

// presentation mirrors Presentation in bundle/src/player.ts.
type presentation struct {
	CSS     string            `json:"css"`
	DeckCSS string            `json:"deckCSS,omitempty"`
	Slides  []string          `json:"slides,omitempty"`
	Scripts []string          `json:"scripts,omitempty"`
	Width   float64           `json:"width"`
	Height  float64           `json:"height"`
	Notes   []string          `json:"notes"`
	Base    string            `json:"base"`
	Assets  map[string]string `json:"assets"`
}

func dataURL(mediaType string, data []byte) string {
	return "data:" + strings.Map(func(r rune) rune {
		if strings.ContainsRune(" ,\"'()\\", r) { // a remote server chose this text
			return -1
		}
		return r
	}, mediaType) + ";base64," + base64.StdEncoding.EncodeToString(data)
}

// embed takes in all that a page has fetched.
func (p *presentation) embed(s *site) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.Assets = map[string]string{}
	for address, response := range s.copies {
		p.Assets[address] = dataURL(response.Headers["Content-Type"], response.Body)
	}
}

// HTML gives one file to present from, which needs no other and fetches nothing.
func (s *Renderer) HTML(ctx context.Context, request Request) (*Export, error) {
	if err := bundle.Check(); err != nil {
		return nil, err
	}
	return s.export(ctx, request, noPicture, func(deck slides, _ []*view) ([]byte, error) {
		show, err := deck.present(ctx)
		if err != nil {
			return nil, err
		}
		about := deck.about()
		for _, page := range about.Pages {
			show.Notes = append(show.Notes, page.Notes)
		}
		data, err := json.Marshal(show) // it escapes "<", so no text can end the script element
		return []byte(strings.NewReplacer(
			"/*TITLE*/", html.EscapeString(cmp.Or(about.Title, about.Deck)), "/*STYLE*/", bundle.Text("stage.css"),
			"/*DATA*/", string(data), "/*GUARD*/", bundle.Text("guard.js"), "/*SCRIPT*/", bundle.Text("player.js"),
		).Replace(bundle.Text("player.html"))), err
	})
}
