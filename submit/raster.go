package submit

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"galley/internal/pngfile"
)

// This file takes PNG and JPEG files apart, and puts them together again without their
// metadata. Pixels are copied, never decoded.

const jpegSignature, exifSignature = "\xff\xd8\xff", "Exif\x00\x00"

type pngChunk struct {
	kind        string
	body, whole []byte
}

// pngChunks gives the chunks of a PNG file, as far as they are whole.
func pngChunks(data []byte) (chunks []pngChunk) {
	const frame = 12 // a chunk's length, type and checksum
	rest, more := bytes.CutPrefix(data, []byte(pngfile.Signature))
	for more && len(rest) >= frame && int64(binary.BigEndian.Uint32(rest)) <= int64(len(rest)-frame) {
		size, kind := int(binary.BigEndian.Uint32(rest)), string(rest[4:8])
		chunks = append(chunks, pngChunk{kind, rest[8 : 8+size], rest[:size+frame]})
		rest, more = rest[size+frame:], kind != "IEND"
	}
	return chunks
}

// drawingChunks hold pixels, transparency, colour and resolution.
var drawingChunks = strings.Fields("IHDR PLTE IDAT IEND tRNS bKGD gAMA cHRM sRGB iCCP sBIT cICP mDCV cLLI pHYs")

// barePNG gives nil for a file that breaks off before its pixels.
func barePNG(data []byte) []byte {
	chunks := pngChunks(data)
	if !slices.ContainsFunc(chunks, func(c pngChunk) bool { return c.kind == "IDAT" }) {
		return nil
	}
	out := []byte(pngfile.Signature)
	for _, chunk := range chunks {
		if slices.Contains(drawingChunks, chunk.kind) {
			out = append(out, chunk.whole...)
		} else if exif := bareExif(chunk.body); chunk.kind == "eXIf" && exif != nil {
			out = pngfile.AppendChunk(out, chunk.kind, exif)
		}
	}
	return out
}

// The markers of JPEG segments. Those from jfifMarker up are for applications, and hold no pixels.
const (
	endMarker, scanMarker                 = 0xd9, 0xda
	jfifMarker, exifMarker, profileMarker = 0xe0, 0xe1, 0xe2
	iptcMarker, adobeMarker               = 0xed, 0xee
	commentMarker                         = 0xfe
)

type jpegSegment struct {
	marker byte
	// coded holds the pixels that follow the header of a scan.
	body, coded []byte
}

// jpegSegments gives the segments of a JPEG file, up to the end of its first image.
func jpegSegments(data []byte) (segments []jpegSegment) {
	if !bytes.HasPrefix(data, []byte(jpegSignature)) {
		return nil
	}
	for rest := data[nextMarker(data[2:])+2:]; len(rest) >= 4 && rest[1] != endMarker; {
		end := min(max(2+int(binary.BigEndian.Uint16(rest[2:])), 4), len(rest))
		next := end + nextMarker(rest[end:])
		segment := jpegSegment{marker: rest[1], body: rest[4:end]}
		if segment.marker == scanMarker {
			segment.coded = rest[end:next]
		}
		segments, rest = append(segments, segment), rest[next:]
	}
	return segments
}

// nextMarker passes over coded pixels, their restart marks, and padding.
func nextMarker(data []byte) int {
	for i := range len(data) - 1 {
		if next := data[i+1]; data[i] == 0xff && next != 0 && next != 0xff && next&^7 != 0xd0 {
			return i
		}
	}
	return len(data)
}

// bareJPEG gives nil for a file that breaks off before its pixels.
func bareJPEG(data []byte) []byte {
	const jfifHeader = 12 // bytes, before the size of a thumbnail
	segments := jpegSegments(data)
	if !slices.ContainsFunc(segments, func(s jpegSegment) bool { return s.marker == scanMarker }) {
		return nil
	}
	out := []byte(jpegSignature[:2])
	for i, s := range segments {
		is := func(marker byte, name string) bool {
			return s.marker == marker && bytes.HasPrefix(s.body, []byte(name))
		}
		switch {
		case s.marker < jfifMarker, is(profileMarker, "ICC_PROFILE\x00"), is(adobeMarker, "Adobe"):
		case is(jfifMarker, "JFIF\x00") && len(s.body) >= jfifHeader:
			s.body = append(s.body[:jfifHeader:jfifHeader], 0, 0)
		case is(exifMarker, exifSignature) && bareExif(s.body[len(exifSignature):]) != nil:
			s.body = append([]byte(exifSignature), bareExif(s.body[len(exifSignature):])...)
		case i == 0: // pdfTeX takes the resolution from the first segment alone, so no other may move up
			s.marker, s.body = commentMarker, nil
		default:
			continue
		}
		out = binary.BigEndian.AppendUint16(append(out, 0xff, s.marker), uint16(len(s.body)+2))
		out = append(append(out, s.body...), s.coded...)
	}
	return append(out, 0xff, endMarker)
}

// drawingTags give an Exif record's orientation, resolution (in two forms), white point and primary colours.
var drawingTags = []uint16{0x112, 0x11a, 0x11b, 0x128, 0x5110, 0x5111, 0x5112, 0x13e, 0x13f}

// bareExif gives a record with only the drawingTags of its first directory, or nil if it has no directory.
func bareExif(tiff []byte) []byte {
	const header, entrySize, rational, mostRationals = 8, 12, 5, 6
	var order interface {
		binary.ByteOrder
		binary.AppendByteOrder
	} = binary.BigEndian
	if bytes.HasPrefix(tiff, []byte("II")) {
		order = binary.LittleEndian
	}
	part := func(from, size uint32) []byte {
		if end := int64(from) + int64(size); end <= int64(len(tiff)) {
			return tiff[from:end]
		}
		return nil
	}
	if len(tiff) < header || order.Uint16(tiff[2:]) != 42 || part(order.Uint32(tiff[4:]), 2) == nil {
		return nil
	}
	var entries, values [][]byte
	directory, unseen := order.Uint32(tiff[4:]), slices.Clone(drawingTags)
	for entry := range slices.Chunk(part(directory+2, entrySize*uint32(order.Uint16(tiff[directory:]))), entrySize) {
		at, kind, count := slices.Index(unseen, order.Uint16(entry)), order.Uint16(entry[2:]), order.Uint32(entry[4:])
		var value []byte
		if kind == rational && count <= mostRationals {
			value = part(order.Uint32(entry[8:]), 8*count)
		}
		// A single number of any other kind stands in the entry itself.
		if at >= 0 && (value != nil || count == 1 && kind < rational) {
			entries, values, unseen = append(entries, entry), append(values, value), slices.Delete(unseen, at, at+1)
		}
	}
	out := order.AppendUint16(order.AppendUint32(slices.Clone(tiff[:4]), header), uint16(len(entries)))
	offset := len(out) + entrySize*len(entries) + 4
	for i, entry := range entries {
		if out = append(out, entry...); values[i] != nil {
			order.PutUint32(out[len(out)-4:], uint32(offset))
			offset += len(values[i])
		}
	}
	return slices.Concat(order.AppendUint32(out, 0), slices.Concat(values...))
}
