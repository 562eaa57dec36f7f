// Package deflate compresses data in pieces, which can be made side by side or kept
// for later. End to end, and with LastBlock after them, they are one deflate stream.
package deflate

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

// LastBlock is an empty stored block, marked final.
const LastBlock = "\x01\x00\x00\xff\xff"

var writers = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // higher levels cost much and save little on pages
	return w
}}

// Piece compresses what fill writes. The writer cannot fail.
func Piece(fill func(io.Writer)) []byte {
	w := writers.Get().(*flate.Writer)
	defer writers.Put(w)
	var piece bytes.Buffer
	w.Reset(&piece)
	fill(w)
	_ = w.Flush()
	return piece.Bytes()
}
