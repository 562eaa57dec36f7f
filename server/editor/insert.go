package editor

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"galley/internal/document"
	"galley/internal/lazy"
	"galley/internal/project"
	"galley/internal/stamp"
	"galley/proofread"
	"galley/server/op"
)

var unusualInName = lazy.Regexp(`[^A-Za-z0-9_-]+`)

// plainStem gives a file's name, without its extension, in the letters that any TeX takes in a path or a label.
func plainStem(name string) string {
	stem := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(project.Stem(filepath.Base(name))))
	return cmp.Or(strings.Trim(unusualInName().ReplaceAllString(stem, "-"), "-"), "picture")
}

func pictureName(name string) string { return plainStem(name) + strings.ToLower(filepath.Ext(name)) }

// pictureFolder gives the folder in which a source's new pictures belong: that which
// holds most of its own, or of its document's, or else one with a usual name.
func pictureFolder(p *project.Project, file string) string {
	dir, usual := filepath.Dir(p.Abs(file)), []string{"images", "img", "assets", "figures"}
	if !proofread.IsMarkdown(file) {
		pictures := document.PicturesAround(p, file)
		if pictures.Folder != "" {
			return pictures.Folder
		}
		dir, usual = pictures.WorkDir(), []string{"figures", "figs", "fig", "images", "img", "pictures"}
	}
	if p.Flat {
		return dir
	}
	found := slices.IndexFunc(usual, func(name string) bool { return stamp.Of(filepath.Join(dir, name)).IsFolder() })
	return filepath.Join(dir, usual[max(found, 0)])
}

type insertionInput struct {
	File    string `json:"file" jsonschema:"the source that is to show the picture"`
	Picture string `json:"picture"`
}

type insertion struct {
	// Name leads from the source to the picture, as \includegraphics or Markdown takes it.
	Name string `json:"name"`
	// Label is one that the document does not have yet.
	Label string `json:"label,omitempty"`
	// NeedsGraphicx is the line of \begin{document}, if nothing before it defines \includegraphics.
	NeedsGraphicx *document.Place `json:"needsGraphicx,omitempty"`
}

var insertionOp = &op.Op[insertionInput, insertion]{
	Name:    "editor/insertion",
	Summary: "Say how a source can show a picture",
	Run: func(_ context.Context, c *op.Call, in insertionInput) (out insertion, err error) {
		file, fileErr := c.Project.Resolve(in.File)
		picture, pictureErr := c.Project.Resolve(in.Picture)
		if err := cmp.Or(fileErr, pictureErr); err != nil {
			return out, err
		}
		if proofread.IsMarkdown(file) {
			name, err := filepath.Rel(filepath.Dir(file), picture)
			return insertion{Name: (&url.URL{Path: filepath.ToSlash(name)}).EscapedPath()}, err
		}
		pictures := document.PicturesAround(c.Project, file)
		out.Label, out.NeedsGraphicx = freeLabel(pictures.Model, "fig:"+plainStem(picture)), pictures.NeedsGraphicx
		out.Name, err = pictures.Name(picture)
		return out, err
	},
}

func freeLabel(model *document.Model, wanted string) string {
	taken := map[string]bool{}
	for _, file := range model.Files {
		for _, label := range file.Labels() {
			taken[label.Name] = true
		}
	}
	label := wanted
	for n := 2; taken[label]; n++ {
		label = wanted + "-" + strconv.Itoa(n)
	}
	return label
}
