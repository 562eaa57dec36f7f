package pdf

import (
	"context"
	"encoding/binary"
	"hash"
	"hash/adler32"
	"image"
	"image/draw"
	"io"

	"galley/internal/deflate"
	"galley/internal/panics"
	"galley/internal/pngfile"
)

// Pixmap holds rows of pixels with no padding: grey (1 channel), RGB (3), or
// RGB premultiplied by the alpha that follows it (4).
type Pixmap struct {
	Width, Height, Channels int
	Pix                     []byte
}

func (p *Pixmap) row(y int) []byte {
	stride := p.Width * p.Channels
	return p.Pix[y*stride : (y+1)*stride]
}

// Image gives an *image.Gray or an *image.RGBA, which may share p's pixels.
func (p *Pixmap) Image() image.Image {
	bounds := image.Rect(0, 0, p.Width, p.Height)
	switch p.Channels {
	case 1:
		return &image.Gray{Pix: p.Pix, Stride: p.Width, Rect: bounds}
	case 4:
		return &image.RGBA{Pix: p.Pix, Stride: 4 * p.Width, Rect: bounds}
	}
	img := image.NewRGBA(bounds)
	for from, to := 0, 0; from < len(p.Pix); from, to = from+3, to+4 {
		img.Pix[to], img.Pix[to+1], img.Pix[to+2], img.Pix[to+3] = p.Pix[from], p.Pix[from+1], p.Pix[from+2], 0xff
	}
	return img
}

// PNG encodes the pixels, in grey if they have no colour.
func (p *Pixmap) PNG() []byte {
	switch {
	case p.Channels == 4:
		return EncodePNG(p.Image())
	case p.Channels == 3 && p.colourless():
		return p.keep(1).encode()
	}
	return p.encode()
}

// EncodePNG encodes any image with 8 bits a channel. It is several times faster
// than image/png, which tries every filter on every row.
func EncodePNG(img image.Image) []byte {
	bounds := img.Bounds()
	size := image.Rect(0, 0, bounds.Dx(), bounds.Dy())
	p := &Pixmap{Width: size.Dx(), Height: size.Dy(), Channels: 4}
	if known, ok := img.(interface{ Opaque() bool }); ok && known.Opaque() {
		flat := image.NewRGBA(size) // draw has fast paths to this type alone
		draw.Draw(flat, size, img, bounds.Min, draw.Src)
		p.Pix = flat.Pix
		return p.keep(3).PNG()
	}
	straight := image.NewNRGBA(size)
	draw.Draw(straight, size, img, bounds.Min, draw.Src)
	p.Pix = straight.Pix
	return p.encode()
}

func (p *Pixmap) colourless() bool {
	for pix := p.Pix; len(pix) >= 3; pix = pix[3:] {
		if pix[0] != pix[1] || pix[1] != pix[2] {
			return false
		}
	}
	return true
}

// keep copies the first one or three channels.
func (p *Pixmap) keep(channels int) *Pixmap {
	pix := make([]byte, p.Width*p.Height*channels)
	for from, to := 0, 0; to < len(pix); from, to = from+p.Channels, to+channels {
		pix[to] = p.Pix[from]
		if channels == 3 {
			pix[to+1], pix[to+2] = p.Pix[from+1], p.Pix[from+2]
		}
	}
	return &Pixmap{Width: p.Width, Height: p.Height, Channels: channels, Pix: pix}
}

// bandBytes is how much one core compresses at a time, in about a millisecond.
const bandBytes = 512 << 10

// band is some rows of a PNG's data.
type band struct {
	packed   []byte
	checksum hash.Hash32
	size     int
}

// pack stores each row as its difference from the one above, which suits both line art and photographs.
func (b *band) pack(p *Pixmap, from, to int) {
	const filterUp = 2
	above := make([]byte, p.Width*p.Channels)
	line := append([]byte{filterUp}, above...)
	b.checksum, b.size = adler32.New(), (to-from)*len(line)
	b.packed = deflate.Piece(func(w io.Writer) {
		out := io.MultiWriter(w, b.checksum)
		for y := from; y < to; y++ {
			if y > 0 {
				above = p.row(y - 1)
			}
			subtract(line[1:], p.row(y), above)
			_, _ = out.Write(line) // neither writer can fail
		}
	})
}

// deflate gives the zlib stream of the rows.
func (p *Pixmap) deflate() []byte {
	const zlibHeader, modulus = "\x78\x01", 65521
	rows := bandBytes/(p.Width*p.Channels+1) + 1
	bands := make([]band, (p.Height+rows-1)/rows)
	if err := panics.Each(context.Background(), panics.AllCores, len(bands), func(_ context.Context, i int) error {
		bands[i].pack(p, i*rows, min((i+1)*rows, p.Height))
		return nil
	}); err != nil {
		panic(err) // it was one, and is the caller's
	}
	// Adler-32 is a sum of the bytes and a sum of those sums, so the bands' own can be joined.
	stream, low, high := []byte(zlibHeader), 1, 0
	for i := range bands {
		b, sum := &bands[i], int(bands[i].checksum.Sum32())
		stream = append(stream, b.packed...)
		low, high = (low+sum&0xffff+modulus-1)%modulus, (high+sum>>16+b.size*(low+modulus-1))%modulus
	}
	return binary.BigEndian.AppendUint32(append(stream, deflate.LastBlock...), uint32(high<<16|low))
}

// encode writes the channels as they are.
func (p *Pixmap) encode() []byte {
	colourType := [...]byte{1: 0, 3: 2, 4: 6}[p.Channels]
	return pngfile.Finish(pngfile.Start(p.Width, p.Height, 8, colourType), p.deflate())
}

// subtract sets each byte of out to a's less b's, eight at a time.
func subtract(out, a, b []byte) {
	const high = 0x8080808080808080
	i := 0
	for ; i+8 <= len(a); i += 8 {
		x, y := binary.NativeEndian.Uint64(a[i:]), binary.NativeEndian.Uint64(b[i:])
		binary.NativeEndian.PutUint64(out[i:], ((x|high)-(y&^high))^((x^^y)&high))
	}
	for ; i < len(a); i++ {
		out[i] = a[i] - b[i]
	}
}
