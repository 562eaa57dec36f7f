// Package pngfile writes the chunks of a PNG file, for pixels that the caller has compressed.
package pngfile

import (
	"encoding/binary"
	"hash/crc32"
)

// Signature begins every PNG file.
const Signature = "\x89PNG\r\n\x1a\n"

// Start gives a file's signature and header.
func Start(width, height int, depth, colourType byte) []byte {
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(width)), uint32(height))
	return AppendChunk([]byte(Signature), "IHDR", append(header, depth, colourType, 0, 0, 0))
}

// AppendChunk adds one chunk.
func AppendChunk(png []byte, kind string, data []byte) []byte {
	png = binary.BigEndian.AppendUint32(png, uint32(len(data)))
	from := len(png)
	png = append(append(png, kind...), data...)
	return binary.BigEndian.AppendUint32(png, crc32.ChecksumIEEE(png[from:]))
}

// Finish adds the pixels, and ends the file.
func Finish(png, pixels []byte) []byte {
	return AppendChunk(AppendChunk(png, "IDAT", pixels), "IEND", nil)
}
