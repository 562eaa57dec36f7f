package submit

import (
	"bytes"
	"context"
	"encoding/binary"
	"path"
	"slices"
	"strconv"

	"galley/compile/preview"
	"galley/internal/diag"
	"galley/internal/lazy"
	"galley/internal/pdf"
	"galley/internal/pngfile"
	"galley/internal/project"
)

// barePictures takes out of an archive's pictures what draws nothing: who made them, where
// and with what, an editor's own copy, and the pages of a PDF that the paper does not show.
type barePictures struct {
	pool   *pdf.Pool
	caller project.Caller
	// pages holds those that the log says are shown, by a file's base name.
	pages map[string][]int
	// done keeps the results from one attempt at an archive to the next.
	done map[string]barePicture
}

type barePicture struct {
	// data is nil for a file that stays as it is. If that has metadata, reason says why.
	data   []byte
	reason string
}

var pageUse = lazy.Regexp(`<use "?(.+?)"?(?:, page (\d+))?>`)

func (p Paper) barePictures(built preview.Build) *barePictures {
	b := &barePictures{p.PDF, p.Project.Caller, map[string][]int{}, map[string]barePicture{}}
	for _, use := range pageUse().FindAllSubmatch(built.Log, -1) {
		page, _ := strconv.Atoi(string(use[2]))
		if name := path.Base(string(use[1])); !slices.Contains(b.pages[name], max(page, 1)) {
			b.pages[name] = append(b.pages[name], max(page, 1))
		}
	}
	return b
}

// replaceIn lays the bare pictures over an archive's.
func (b *barePictures) replaceIn(ctx context.Context, k *packing) error {
	attached := filesNamedBy(k.model, "embedfile", "attachfile", "textattachfile")
	for name, m := range k.members {
		picture, isDone := b.done[name]
		if isPDF(m.data) && attached.has(name) {
			picture.reason = "it is attached to the paper, whose reader may need all of it"
		} else if !isDone && !k.listed.has(name) {
			picture = b.bare(ctx, name, m.data)
			b.done[name] = picture
		}
		if m.keepsMetadata = picture.reason; picture.data != nil {
			m.data = picture.data
		}
		k.members[name] = m
	}
	return ctx.Err()
}

// giveUp has the pictures stay as they are, and reports whether that is a change.
func (b *barePictures) giveUp() (changed bool) {
	for name, picture := range b.done {
		if picture.data != nil {
			b.done[name], changed = barePicture{reason: "the pages change if the pictures lose theirs"}, true
		}
	}
	return changed
}

func isPDF(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(data, "\ufeff\r\n\t "), []byte("%PDF-"))
}

// bare goes by a file's first bytes, as pdfTeX does.
func (b *barePictures) bare(ctx context.Context, name string, data []byte) barePicture {
	var bare []byte
	switch begins := func(signature string) bool { return bytes.HasPrefix(data, []byte(signature)) }; {
	case begins(pngfile.Signature):
		bare = barePNG(data)
	case begins(jpegSignature):
		bare = bareJPEG(data)
	case begins("%!PS"), begins(previewedEPS):
		bare = bareEPS(data)
	case isPDF(data):
		var err error
		bare, err = b.pool.Bare(ctx, b.caller, name, data, b.pages[path.Base(name)], func(image []byte) []byte {
			if bare := bareJPEG(image); bare != nil {
				return bare
			}
			return image
		})
		if err != nil {
			return barePicture{reason: diag.From(err).Message}
		}
	default:
		return barePicture{}
	}
	switch {
	case bare == nil:
		return barePicture{reason: "it is damaged"}
	case bytes.Equal(bare, data):
		return barePicture{}
	}
	return barePicture{data: bare}
}

// previewedEPS begins a file that holds a thumbnail beside its PostScript.
const previewedEPS = "\xc5\xd0\xd3\xc6"

// epsMetadata matches the comments that name a file's title, owner and date, an XMP packet,
// Photoshop's resources, and the copy of the drawing that Illustrator keeps after the end.
var epsMetadata = lazy.Regexp(`[\r\n]%%(?:Title|For|Author|CreationDate|Routing|DocumentFiles):([^\r\n]*(?:[\r\n]+%%\+[^\r\n]*)*)` +
	`|(?s:<x:x[am]pmeta(.*?)</x:x[am]pmeta>|[\r\n]%BeginPhotoshop(.*?)[\r\n]%EndPhotoshop|%%EOF\s+%AI9_PrintingDataEnd(.*))`)

// bareEPS writes spaces over metadata, since PostScript may count its own bytes. It gives nil for a damaged file.
func bareEPS(data []byte) []byte {
	if header, ok := bytes.CutPrefix(data, []byte(previewedEPS)); ok && len(header) >= 8 {
		from, size := int64(binary.LittleEndian.Uint32(header)), int64(binary.LittleEndian.Uint32(header[4:]))
		if from+size > int64(len(data)) {
			return nil
		}
		data = data[from : from+size]
	}
	out := bytes.Clone(data)
	for _, match := range epsMetadata().FindAllSubmatchIndex(data, -1) {
		for span := range slices.Chunk(match[2:], 2) {
			for i := span[0]; i < span[1]; i++ {
				out[i] = ' '
			}
		}
	}
	return out
}
