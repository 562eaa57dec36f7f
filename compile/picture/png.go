// Package picture spares pdfTeX the work of PNG pictures. pdfTeX copies a plain PNG
// into its PDF unread, but one with an alpha channel or a colour chunk it decodes and
// compresses again, in every pass. So it is given a stand-in: a plain PNG of the same
// size and resolution, whose data only names the picture. The picture is prepared once,
// and Fill puts it in the stand-in's place, as the objects that pdfTeX would have written.
//
// What pdfTeX treats in any other way (palettes, 16 bits, interlacing, a colour key)
// gets no stand-in. xdvipdfmx is spared in a like way. The package starts no process and touches no file.
package picture

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zlib"

	"galley/internal/pngfile"
)

const (
	// marker begins a stand-in's data, and the picture's digest follows.
	marker = "galley-picture:"
	// screenGamma is 1/2.2, as a gAMA chunk has it.
	screenGamma = "\x00\x00\xb1\x8f"
	// maxSide is the most pixels that libpng takes in either direction.
	maxSide = 1_000_000
	// maxHeadBytes is far above the largest colour profile or metadata before the pixels.
	maxHeadBytes = 16 << 20
)

// The bits of a PNG's colour type.
const (
	hasPalette = 1
	hasColour  = 2
	hasAlpha   = 4
)

// ErrUnsure says that only the program can tell what the result would be, so that it must
// be given the pictures themselves.
var ErrUnsure = errors.New("the picture must be left to the program")

// Digest is the SHA-256 of a picture's file.
type Digest = [sha256.Size]byte

// Image is a prepared picture: the contents of its PDF streams. Mask is empty for
// one with no alpha channel.
type Image struct {
	Width, Height int
	Colour, Mask  []byte
}

// head is what a PNG says before its pixels.
type head struct {
	width, height int
	colourType    byte
	// resolution holds the pHYs chunks as they stand, and colour those of the colour space and the metadata.
	resolution, colour []byte
	// decoded says that pdfTeX would not copy the picture, and corrected that xdvipdfmx may change its colours.
	decoded, corrected bool
}

// readHead fails for a picture that gets no stand-in.
func readHead(file io.Reader) (h head, ok bool) {
	r := bufio.NewReader(io.LimitReader(file, maxHeadBytes))
	var start [len(pngfile.Signature) + 25]byte
	if _, err := io.ReadFull(r, start[:]); err != nil || string(start[:16]) != pngfile.Signature+"\x00\x00\x00\x0dIHDR" {
		return h, false
	}
	width, height := binary.BigEndian.Uint32(start[16:]), binary.BigEndian.Uint32(start[20:])
	h = head{width: int(width), height: int(height), colourType: start[25]}
	if width-1 >= maxSide || height-1 >= maxSide || start[24] != 8 || h.colourType&^(hasColour|hasAlpha) != 0 || string(start[26:29]) != "\x00\x00\x00" {
		return h, false
	}
	h.decoded = h.colourType&hasAlpha != 0
	for {
		next, err := r.Peek(8)
		if err != nil || binary.BigEndian.Uint32(next) > maxHeadBytes && string(next[4:]) != "IDAT" {
			return h, false
		}
		size, kept := 12+int(binary.BigEndian.Uint32(next)), new([]byte)
		switch kind := string(next[4:]); {
		case kind == "IDAT":
			return h, true
		case kind == "tRNS" || !isAncillary(kind):
			return h, false
		case kind == "gAMA" || kind == "cHRM" || kind == "iCCP" || kind == "sRGB":
			kept, h.decoded = &h.colour, true // though pdfTeX then makes no use of them
		case kind == "sBIT" || kind == "bKGD" || kind == "sPLT":
			h.decoded = true
		case kind == "iTXt":
			kept = &h.colour
		case kind == "pHYs":
			kept = &h.resolution
		}
		whole, _ := io.ReadAll(io.LimitReader(r, int64(size)))
		if len(whole) < size {
			return h, false
		}
		*kept = append(*kept, whole...)
		h.corrected = h.corrected || string(whole[4:8]) == "gAMA" && string(whole[8:12]) != screenGamma
	}
}

// isAncillary reports whether a chunk has a well-formed name, and may be passed over.
func isAncillary(kind string) bool {
	for _, c := range []byte(kind) {
		if lower := c | 0x20; lower < 'a' || lower > 'z' {
			return false
		}
	}
	return kind[0] >= 'a'
}

// StandIn gives the PNG that pdfTeX gets in place of a file, or nil if it gets the file.
// It reads only the file's beginning.
func StandIn(file io.Reader, digest Digest) []byte {
	h, ok := readHead(file)
	if !ok || !h.decoded {
		return nil
	}
	png := append(pngfile.Start(h.width, h.height, 8, h.colourType&hasColour), h.resolution...)
	return pngfile.Finish(png, fmt.Appendf(nil, "%s%x", marker, digest))
}

// pixelData joins the first run of IDAT chunks. Every chunk up to there must be whole.
func pixelData(png []byte) (data []byte, ok bool) {
	data = make([]byte, 0, len(png))
	for rest, begun := png[len(pngfile.Signature):], false; len(rest) >= 12; {
		size, isPixels := uint64(binary.BigEndian.Uint32(rest)), string(rest[4:8]) == "IDAT"
		if begun && !isPixels {
			return data, true
		}
		if size+12 > uint64(len(rest)) || crc32.ChecksumIEEE(rest[4:8+size]) != binary.BigEndian.Uint32(rest[8+size:]) {
			break
		}
		if begun = isPixels; isPixels {
			data = append(data, rest[8:8+size]...)
		}
		rest = rest[12+size:]
	}
	return nil, false
}

// Prepare splits a picture that has a stand-in into its colours and its mask. A damaged
// one gives ErrUnsure. The rows may keep their PNG filters, which work on each channel by
// itself, and which PDF knows as predictors.
func Prepare(ctx context.Context, png []byte) (*Image, error) {
	h, ok := readHead(bytes.NewReader(png))
	if !ok {
		return nil, ErrUnsure
	}
	data, ok := pixelData(png)
	if !ok {
		return nil, ErrUnsure
	}
	packed := bytes.NewReader(data)
	rows, err := zlib.NewReader(packed)
	if err != nil {
		return nil, ErrUnsure
	}
	colours, masked := 1+int(h.colourType&hasColour), h.colourType&hasAlpha != 0
	colour, mask := newPlane(h.width, colours, true), newPlane(h.width, 1, false)
	row := colour.row
	if masked {
		row = make([]byte, 1+h.width*(colours+1))
	}
	for range h.height {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if _, err := io.ReadFull(rows, row); err != nil || row[0] > paeth {
			return nil, ErrUnsure
		}
		if masked {
			split(row, colour.row, mask.row)
			mask.addRow()
		}
		colour.addRow()
	}
	if n, err := io.ReadFull(rows, row[:1]); n > 0 || !errors.Is(err, io.EOF) || packed.Len() > 0 {
		return nil, ErrUnsure
	}
	image := &Image{Width: h.width, Height: h.height, Colour: colour.finish()}
	if masked {
		image.Mask = mask.finish()
	}
	return image, nil
}

// split takes a row apart. Each of the three begins with the row's filter.
func split(row, colour, mask []byte) {
	colour[0], mask[0] = row[0], row[0]
	row, colour, mask = row[1:], colour[1:], mask[1:]
	if len(colour) == len(mask) {
		for x := range mask {
			colour[x], mask[x] = row[2*x], row[2*x+1]
		}
		return
	}
	for x := range mask {
		from, to := row[4*x:4*x+4], colour[3*x:3*x+3]
		to[0], to[1], to[2], mask[x] = from[0], from[1], from[2], from[3]
	}
}

// Encode gives the form in which an Image is stored.
func (m *Image) Encode() []byte {
	var data []byte
	for _, n := range []int{m.Width, m.Height, len(m.Colour)} {
		data = binary.BigEndian.AppendUint32(data, uint32(n))
	}
	data = append(append(data, m.Colour...), m.Mask...)
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// Decode is the inverse of Encode. It gives nil for data that is damaged.
func Decode(data []byte) *Image {
	end := len(data) - 4
	if end < 12 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	number := func(i int) int { return int(binary.BigEndian.Uint32(data[4*i:])) }
	if mask := 12 + number(2); mask <= end {
		return &Image{Width: number(0), Height: number(1), Colour: data[12:mask], Mask: data[mask:end]}
	}
	return nil
}
