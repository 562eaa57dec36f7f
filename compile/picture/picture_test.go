package picture

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"galley/internal/pngfile"

	"github.com/klauspost/compress/zlib"
)

func noise(random *rand.Rand) (*image.NRGBA, []byte) {
	m := image.NewNRGBA(image.Rect(0, 0, 1+random.IntN(40), 1+random.IntN(40)))
	for i := range m.Pix {
		m.Pix[i] = byte(i/4 + random.IntN(3))
	}
	var file bytes.Buffer
	_ = png.Encode(&file, m)
	return m, file.Bytes()
}

// decodePlane reads a prepared stream as the data of a PNG.
func decodePlane(t *testing.T, m *Image, colourType byte, data []byte) image.Image {
	t.Helper()
	file := pngfile.AppendChunk([]byte(pngfile.Signature), "IHDR", []byte{0, 0, 0, byte(m.Width), 0, 0, 0, byte(m.Height), 8, colourType, 0, 0, 0})
	plane, err := png.Decode(bytes.NewReader(pngfile.AppendChunk(pngfile.AppendChunk(file, "IDAT", data), "IEND", nil)))
	if err != nil {
		t.Fatal(err)
	}
	return plane
}

func TestPreparedPlanesHoldThePicturesSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		want, file := noise(random)
		prepared, err := Prepare(t.Context(), file)
		if err != nil {
			t.Fatal(err)
		}
		m := Decode(prepared.Encode())
		got := decodePlane(t, m, hasColour, m.Colour).(*image.RGBA).Pix
		for i, alpha := range decodePlane(t, m, 0, m.Mask).(*image.Gray).Pix {
			got[4*i+3] = alpha
		}
		if !bytes.Equal(got, want.Pix) {
			t.Fatalf("the samples of %v differ", want.Rect)
		}
		file[41+random.IntN(len(file)-53)]++ // in the IDAT chunk
		if _, err := Prepare(t.Context(), file); err == nil {
			t.Fatal("a damaged picture was prepared")
		}
	}
}

func TestBareSamplesAreThoseThatTheFiltersStandFor(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for colourType, channels := range map[byte]int{0: 1, hasColour: 3} {
		m := &Image{Width: 30, Height: 60}
		p := newPlane(m.Width, channels, true)
		for y := range m.Height {
			for i := range p.row {
				p.row[i] = byte(random.IntN(3 + y*y))
			}
			p.row[0] = byte(random.IntN(paeth + 1))
			p.addRow()
		}
		if !reflect.DeepEqual(decodePlane(t, m, colourType, p.bare.finish()), decodePlane(t, m, colourType, p.filtered.finish())) {
			t.Errorf("with %d channels they differ", channels)
		}
	}
}

// onePage is a PDF in pdfTeX's layout that draws a stand-in.
func onePage(digest Digest) []byte {
	pdf, table := []byte("%PDF-1.4\n"), "0000000000 65535 f \n"
	for i, object := range []string{
		"<<\n/Type /Page\n/Contents 9 0 R\n/Resources 2 0 R\n/Parent 9 0 R\n>>", "<<\n/XObject << /Im1 3 0 R >>\n>>",
		fmt.Sprintf("<<\n/Length 79\n/DecodeParms<</Predictor 10>>\n>>\nstream\n%s%x\nendstream", marker, digest),
	} {
		table += fmt.Sprintf("%010d 00000 n \n", len(pdf))
		pdf = fmt.Appendf(pdf, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(pdf, "xref\n0 4\n%strailer\n<< /Size 4\n/Root 9 0 R >>\nstartxref\n%d\n%%%%EOF\n", table, len(pdf))
}

func TestFilledObjectsAreWhereTheTableSays(t *testing.T) {
	images := map[Digest]*Image{{}: {Width: 1, Height: 1, Colour: []byte("colour"), Mask: []byte("mask")}}
	filled, err := Fill(onePage(Digest{}), images)
	if err != nil {
		t.Fatal(err)
	}
	f, err := open(filled)
	if err != nil {
		t.Fatal(err)
	}
	for n, want := range []string{1: "/Group 5 0 R", "/Im1", "/SMask 4 0 R\n/Length 6\n", "stream\nmask\nendstream", pageGroup} {
		if object := f.object(n); n > 0 && (!bytes.HasPrefix(object, fmt.Appendf(nil, "%d 0 obj", n)) || !bytes.Contains(object, []byte(want))) {
			t.Errorf("object %d is %q", n, object)
		}
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 { // no damage may cause a panic
		pdf := onePage(Digest{})
		pdf[random.IntN(len(pdf))] = "0123456789 \nfn"[random.IntN(14)]
		_, _ = Fill(pdf, images)
	}
}

func FuzzPrepare(f *testing.F) {
	_, file := noise(rand.New(rand.NewPCG(1, 2)))
	f.Add(file)
	f.Fuzz(func(t *testing.T, file []byte) {
		standIn := StandIn(bytes.NewReader(file), sha256.Sum256(file))
		m, err := Prepare(t.Context(), file)
		if err != nil {
			return
		}
		r, _ := zlib.NewReader(bytes.NewReader(m.Colour))
		if n, err := io.Copy(io.Discard, r); err != nil || standIn == nil || !slices.Contains([]int{1 + m.Width, 1 + 3*m.Width}, int(n)/m.Height) {
			t.Errorf("%d bytes for %d by %d: %v", n, m.Width, m.Height, err)
		}
	})
}

func FuzzFill(f *testing.F) {
	f.Add(onePage(Digest{}))
	f.Fuzz(func(t *testing.T, pdf []byte) {
		filled, err := Fill(pdf, map[Digest]*Image{{}: {Colour: []byte("colour"), Mask: []byte("mask")}})
		if err == nil && len(Wanted(filled)) > 0 {
			t.Error("a stand-in is left")
		}
	})
}
