package publish

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"hash/maphash"
	"io"
	"slices"

	"galley/internal/deflate"
	"galley/internal/panics"
)

// packer gzips one document's SyncTeX data, again and again. A book's runs to
// tens of megabytes, and an edit changes a few of its pages. So each page is
// deflated by itself and remembered.
type packer struct {
	seed  maphash.Seed
	pages map[uint64][]byte
}

const gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x04\x03" // deflate, no name or time, fastest, Unix

// pack gives the gzip file of text. The same text always gives the same bytes.
func (p *packer) pack(text []byte) ([]byte, error) {
	trailer := binary.LittleEndian.AppendUint32([]byte(deflate.LastBlock), crc32.ChecksumIEEE(text))
	trailer = binary.LittleEndian.AppendUint32(trailer, uint32(len(text)))
	pieces, err := p.deflate(text)
	return slices.Concat(slices.Concat([][]byte{[]byte(gzipHeader)}, pieces, [][]byte{trailer})...), err
}

func (p *packer) deflate(text []byte) ([][]byte, error) {
	if p.pages == nil {
		p.seed = maphash.MakeSeed()
	}
	pages := splitPages(text)
	keys, pieces := make([]uint64, len(pages)), make([][]byte, len(pages))
	if err := panics.Each(context.Background(), panics.AllCores, len(pages), func(_ context.Context, i int) error {
		keys[i] = maphash.Bytes(p.seed, pages[i])
		if pieces[i] = p.pages[keys[i]]; pieces[i] == nil {
			pieces[i] = bytes.Clone(deflate.Piece(func(w io.Writer) { _, _ = w.Write(pages[i]) }))
		}
		return nil
	}); err != nil {
		return nil, err
	}
	p.pages = make(map[uint64][]byte, len(pages))
	for i, key := range keys {
		p.pages[key] = pieces[i]
	}
	return pieces, nil
}

// splitPages cuts before each "{", which opens a page's record. A brace in a
// file's name makes one more cut, which does no harm.
func splitPages(text []byte) [][]byte {
	var pages [][]byte
	for len(text) > 0 {
		end := bytes.IndexByte(text[1:], '{') + 1
		if end == 0 {
			end = len(text)
		}
		pages, text = append(pages, text[:end]), text[end:]
	}
	return pages
}
