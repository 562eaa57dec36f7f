package picture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"

	"galley/internal/lazy"
	"galley/internal/pngfile"
)

// xdvipdfmx decodes and compresses every PNG. Its stand-in has few bits a pixel, a palette by which it
// is found again, and the picture's own chunks of colour, so that xdvipdfmx itself chooses the colour space.
// Encryption hides the palette, and then FillConverted is unsure.

const (
	// palette is two colours.
	palette = "galley"
	// maxPixels keeps a damaged header from costing much.
	maxPixels  = 1 << 30
	digestBits = 8 * len(Digest{})
)

// ConverterStandIn gives the PNG that xdvipdfmx gets in place of a file, or nil if it gets the file.
func ConverterStandIn(file io.Reader, digest Digest) []byte {
	h, ok := readHead(file)
	if !ok || h.corrected || h.colourType&hasColour == 0 || h.width*h.height < digestBits || h.width*h.height > maxPixels {
		return nil
	}
	// Rows must end on a byte, since xdvipdfmx would fill them up with whatever its memory held.
	depth := 1
	for h.width*depth%8 != 0 {
		depth *= 2
	}
	// Each of the first pixels is one bit of the digest.
	rest := make([]byte, len(digest)*depth)
	for i := range digestBits {
		last := (i+1)*depth - 1
		rest[last/8] |= (digest[i/8] >> (i % 8) & 1) << (7 - last%8)
	}
	var pixels bytes.Buffer
	packer, _ := zlib.NewWriterLevel(&pixels, zlib.BestSpeed)
	row := make([]byte, 1+h.width*depth/8)
	for range h.height {
		clear(row)
		rest = rest[copy(row[1:], rest):]
		_, _ = packer.Write(row) // to a buffer
	}
	_ = packer.Close()
	png := slices.Concat(pngfile.Start(h.width, h.height, byte(depth), hasColour|hasPalette), h.resolution, h.colour)
	return pngfile.Finish(pngfile.AppendChunk(png, "PLTE", []byte(palette)), pixels.Bytes())
}

var (
	// convertedStandIn matches a stand-in's object up to its data: its number, the entries before the colour
	// space, that space, the entries that follow, its width, its depth, and its filter.
	convertedStandIn = lazy.Regexp(`^(\d+) 0 obj\n<<([^\[]*/ColorSpace)\s*\[/Indexed([^()]*?)\s*1\s*\(` + palette + `\)\]([^<>]*/Width\s(\d+)[^<>]*)/BitsPerComponent\s([1248])(/Filter/FlateDecode)?/Length\s\d+>>\nstream\n`)
	// convertedTrailer matches the end of the file, with a table or a stream of cross-references.
	convertedTrailer = lazy.Regexp(`(?s)^(?:xref\n.*?trailer\n|\d+ 0 obj\n)<<(.*?)>>\n(?:stream|startxref)\n`)
	// ownEntries are those of the trailer that are about one section alone.
	ownEntries = lazy.Regexp(`/Size\s(\d+)|/W\[[\d\s]*\]|/Filter/FlateDecode|/Length\s\d+`)
)

// FillConverted puts the images into a PDF of xdvipdfmx's, which must hold a stand-in for each. They
// are appended as an update of those objects. It fails only with ErrUnsure.
func FillConverted(pdf []byte, images map[Digest]*Image) ([]byte, error) {
	previous := numberAfter(pdf[max(bytes.LastIndex(pdf, []byte("startxref\n")), 0):], "startxref\n")
	if previous < 0 || previous > len(pdf) {
		return nil, ErrUnsure
	}
	trailer := convertedTrailer().FindSubmatch(pdf[previous:])
	if trailer == nil || !bytes.Contains(trailer[1], []byte("/Size")) {
		return nil, ErrUnsure
	}
	size, _ := number(trailer[1][bytes.Index(trailer[1], []byte("/Size"))+len("/Size"):])
	u, found := update{data: slices.Clip(pdf), size: size}, map[Digest]bool{}
	for at := 0; ; {
		next := bytes.Index(pdf[at:], []byte("("+palette+")]"))
		if next < 0 {
			break
		}
		at += next + 1
		start := bytes.LastIndexByte(pdf[:max(bytes.LastIndex(pdf[:at], []byte(" 0 obj\n")), 0)], '\n') + 1
		m := convertedStandIn().FindSubmatch(pdf[start:min(at+512, len(pdf))])
		if m == nil {
			return nil, ErrUnsure
		}
		n, _ := number(m[1])
		width, _ := number(m[5])
		depth, _ := number(m[6])
		digest := digestIn(pdf[start+len(m[0]):], depth, len(m[7]) > 0)
		image := images[digest]
		if image == nil || len(image.Mask) > 0 && string(pdf[:len(firstWithMasks)]) < firstWithMasks {
			return nil, ErrUnsure
		}
		found[digest] = true
		var mask []byte
		if len(image.Mask) > 0 {
			mask = fmt.Appendf(nil, "/SMask %d 0 R", u.size)
			u.put(u.size, image.maskObject()...)
		}
		u.put(n, fmt.Appendf(nil, "<<%s %s%s%s/BitsPerComponent 8/Filter/FlateDecode/DecodeParms<</Colors 3/Columns %d/Predictor 10>>/Length %d>>\nstream\n",
			m[2], m[3], m[4], mask, width, len(image.Colour)), image.Colour, []byte("\nendstream"))
	}
	if len(found) != len(images) {
		return nil, ErrUnsure
	}
	return u.end(previous, ownEntries().ReplaceAll(trailer[1], nil)), nil
}

// digestIn reads the digest from a stand-in's rows.
func digestIn(data []byte, depth int, isPacked bool) (digest Digest) {
	pixels := make([]byte, len(digest)*depth)
	if !isPacked {
		copy(pixels, data)
	} else if rows, err := zlib.NewReader(bytes.NewReader(data)); err == nil {
		_, _ = io.ReadFull(rows, pixels) // too few give a digest that nobody has
	}
	for i := range digestBits {
		last := (i+1)*depth - 1
		digest[i/8] |= (pixels[last/8] >> (7 - last%8) & 1) << (i % 8)
	}
	return digest
}

// update is a PDF with objects appended to it.
type update struct {
	data []byte
	// size counts its objects.
	size int
	// added holds the number and the offset of each that is new or replaced.
	added [][2]int
}

func (u *update) put(n int, text ...[]byte) {
	u.added, u.size = append(u.added, [2]int{n, len(u.data)}), max(u.size, n+1)
	u.data = fmt.Appendf(u.data, "%d 0 obj\n", n)
	for _, piece := range text {
		u.data = append(u.data, piece...)
	}
	u.data = append(u.data, "\nendobj\n"...)
}

// end adds the cross-references, in the form of the section at the offset previous.
func (u *update) end(previous int, trailer []byte) []byte {
	at, isTable := len(u.data), u.data[previous] == 'x'
	if !isTable {
		u.added, u.size = append(u.added, [2]int{u.size, at}), u.size+1
	}
	slices.SortFunc(u.added, func(a, b [2]int) int { return a[0] - b[0] })
	var table, index, rows []byte
	for _, object := range u.added {
		table, index = fmt.Appendf(table, "%d 1\n%010d 00000 n \n", object[0], object[1]), fmt.Appendf(index, "%d 1 ", object[0])
		rows = append(binary.BigEndian.AppendUint32(append(rows, plain), uint32(object[1])), 0)
	}
	trailer = fmt.Appendf(nil, "%s/Size %d/Prev %d", trailer, u.size, previous)
	if isTable {
		u.data = fmt.Appendf(u.data, "xref\n%strailer\n<<%s>>\n", table, trailer)
	} else {
		u.put(u.size-1, fmt.Appendf(nil, "<<%s/W[1 4 1]/Index[%s]/Length %d>>\nstream\n%s\nendstream", trailer, index, len(rows), rows))
	}
	return fmt.Appendf(u.data, "startxref\n%d\n%%%%EOF\n", at)
}
