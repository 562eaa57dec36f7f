package submit

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"galley/internal/diag"
)

func chunk(kind, body string) string {
	typed := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), kind+body...)
	return string(binary.BigEndian.AppendUint32(typed, crc32.ChecksumIEEE(typed[4:])))
}

func segment(marker byte, body string) string {
	return string(binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(len(body)+2))) + body
}

// The records turn a picture a quarter and give it 300 dpi. The first also names its artist.
const (
	turned      = "\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00"
	across      = "\x01\x1a\x00\x05\x00\x00\x00\x01\x00\x00\x00"
	down        = "\x01\x1b\x00\x05\x00\x00\x00\x01\x00\x00\x00"
	dpi         = "\x00\x00\x01\x2c\x00\x00\x00\x01"
	tiffHeader  = "MM\x00\x2a\x00\x00\x00\x08"
	signedExif  = tiffHeader + "\x00\x04" + turned + across + "\x46" + down + "\x46" + "\x01\x3b\x00\x02\x00\x00\x00\x08\x00\x00\x00\x3e\x00\x00\x00\x00SECRET\x00\x00" + dpi
	neutralExif = tiffHeader + "\x00\x03" + turned + across + "\x32" + down + "\x3a\x00\x00\x00\x00" + dpi + dpi
)

// photo gives a JPEG file that begins with some segments.
func photo(segments ...string) string {
	_, tables, _ := strings.Cut(pixels(60, 40, 0, "plain"), "plain")
	return "\xff\xd8" + strings.Join(segments, "") + tables
}

// drawing gives a PNG file with some chunks after its header.
func drawing(chunks ...string) string {
	const header = 33
	plain := pixels(60, 40, 0, "")
	return plain[:header] + strings.Join(chunks, "") + plain[header:]
}

// slides gives a PDF whose second page is private, as is all that does not draw the first.
func slides() string {
	stream := func(entries, data string) string {
		return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(data), data)
	}
	const picture = "/Subtype/Image/Width 60/Height 40/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter[/ASCIIHexDecode/DCTDecode]"
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R/Metadata 7 0 R/Outlines<</Title(SECRET)>>/Names<</EmbeddedFiles<</Names[(SECRET) 7 0 R]>>>>>>",
		"<</Type/Pages/Kids[3 0 R 4 0 R]/Count 2/MediaBox[0 0 60.125 40]/Resources<</XObject<</AF 8 0 R/Other 9 0 R>>>>>>",
		"<</Type/Page/Parent 2 0 R/Contents 5 0 R/Rotate 90/PieceInfo<</Editor<</Private 7 0 R>>>>/Annots[<</Subtype/Text/Rect[0 0 9 9]/Contents(SECRET)>>]>>",
		"<</Type/Page/Parent 2 0 R/Contents 6 0 R>>",
		stream("", "60 0 0 40 0 0 cm/AF Do"), stream("", "/Other Do % SECRET"), stream("/Type/Metadata/Subtype/XML", "<a>SECRET</a>"),
		stream(picture+"/Metadata 7 0 R", fmt.Sprintf("%x>", photo(segment(exifMarker, exifSignature+signedExif)))),
		stream("/Subtype/Form/BBox[0 0 9 9]", "% SECRET"), "<</Author(SECRET)>>", "(SECRET, of an earlier revision)",
	}
	file, table := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return file + table + fmt.Sprintf("trailer<</Size %d/Root 1 0 R/Info 10 0 R>>\nstartxref\n%d\n%%%%EOF\n", len(objects)+1, len(file))
}

// secretsIn names the files that hold the word, also in a compressed stream.
func secretsIn(contents files) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		text := contents[name]
		for stream := range strings.SplitSeq(contents[name], "stream\n") {
			if r, err := zlib.NewReader(strings.NewReader(stream)); err == nil {
				plain, _ := io.ReadAll(r)
				text += string(plain)
			}
		}
		if strings.Contains(text, "SECRET") || strings.Contains(text, fmt.Sprintf("%x", "SECRET")) {
			names = append(names, name)
		}
	}
	return names
}

const signedEPS = "%!PS-Adobe-3.0 EPSF-3.0\n%%Title: /home/SECRET\n%%+ SECRET\n%%For: SECRET\n%%BoundingBox: 0 0 20 20\n%%EndComments\n" +
	"0 0 20 20 rectfill\n%<x:xmpmeta>SECRET</x:xmpmeta>\n%%EOF\n%AI9_PrintingDataEnd\n%SECRET\n"

func TestPicturesLoseTheirMetadataAndKeepTheirSize(t *testing.T) {
	pictures := files{
		"camera.jpg":    photo(segment(exifMarker, exifSignature+signedExif), segment(iptcMarker, "SECRET")) + "SECRET",
		"commented.jpg": photo(segment(commentMarker, "SECRET"), segment(jfifMarker, "JFIF\x00\x01\x01\x01\x01\x2c\x01\x2c\x02\x01SECRET")),
		"drawn.png":     drawing(chunk("pHYs", "\x00\x00\x2e\x23\x00\x00\x2e\x23\x01"), chunk("tEXt", "mxfile\x00SECRET"), chunk("eXIf", signedExif), chunk("mkBF", "SECRET")) + "SECRET",
		"slides.pdf":    slides(),
		"plot.eps":      signedEPS,
	}
	for engine, names := range map[string]string{"pdflatex": "camera commented drawn slides plot", "xelatex": "camera commented drawn slides plot", "latex": "plot"} {
		t.Run(engine, func(t *testing.T) {
			main := "%!TEX program = " + engine + "\n" + article(`\usepackage{graphicx}`, `\includegraphics{`+strings.ReplaceAll(names, " ", `}\includegraphics{`)+"}")
			paper := open(t, write(t, write(t, t.TempDir(), pictures), files{"main.tex": main}), "")
			var archives [2][]byte
			for i := range archives {
				bundle, err := paper.Bundle(t.Context(), BundleOptions{})
				if err != nil {
					t.Fatal(err)
				}
				archives[i] = bundle.Archive
				if names := secretsIn(unpacked(t, TarGz, bundle)); names != nil || diag.Count(bundle.Diagnostics, diag.SeverityWarning) > 0 {
					t.Fatalf("%v have secrets, and the notes are %v", names, bundle.Diagnostics)
				}
			}
			if !bytes.Equal(archives[0], archives[1]) {
				t.Error("the same sources gave two archives")
			}
		})
	}
}

func TestColourAndOrientationStay(t *testing.T) {
	profile, adobe := segment(profileMarker, "ICC_PROFILE\x00\x01\x01colours"), segment(adobeMarker, "Adobe\x00\x64\x00\x00\x00\x00\x01")
	got := bareJPEG([]byte(photo(segment(exifMarker, exifSignature+signedExif), profile, segment(profileMarker, "MPF\x00"), adobe)))
	if string(got) != photo(segment(exifMarker, exifSignature+neutralExif), profile, adobe) {
		t.Errorf("the JPEG file is %q", got)
	}
	colour := chunk("iCCP", "name\x00\x00colours") + chunk("gAMA", "\x00\x00\xb1\x8f")
	if got := barePNG([]byte(drawing(colour, chunk("zTXt", "a"), chunk("eXIf", signedExif)))); string(got) != drawing(colour, chunk("eXIf", neutralExif)) {
		t.Errorf("the PNG file is %q", got)
	}
}

func TestTheWriterIsToldOfEachPictureThatKeepsItsMetadata(t *testing.T) {
	for body, reason := range map[string]string{
		`\includegraphics{slides}\pdffilesize{slides.pdf}`: "the pages change",
		`a\embedfile{slides.pdf}`:                          "it is attached",
	} {
		dir := write(t, t.TempDir(), files{"main.tex": article(`\usepackage{graphicx,embedfile}`, body), "slides.pdf": slides()})
		bundle, err := open(t, dir, "").Bundle(t.Context(), BundleOptions{})
		if err != nil {
			t.Fatal(err)
		}
		notes := bundle.Diagnostics
		if unpacked(t, TarGz, bundle)["slides.pdf"] != slides() || len(notes) != 1 || notes[0].Code != CodeMetadataKept || notes[0].File != "slides.pdf" || !strings.Contains(notes[0].Message, reason) {
			t.Errorf("%s gives %v", body, notes)
		}
	}
}

func FuzzBarePictures(f *testing.F) {
	for _, seed := range []string{photo(segment(exifMarker, exifSignature+signedExif)), drawing(chunk("eXIf", signedExif)), signedEPS, signedExif} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		bareEPS(data)
		if once := bareExif(data); !bytes.Equal(once, bareExif(once)) {
			t.Errorf("the record %q is not settled", once)
		}
		before, _, err := image.DecodeConfig(bytes.NewReader(data))
		if bare := slices.Concat(barePNG(data), bareJPEG(data)); err == nil && bare != nil {
			if after, _, err := image.DecodeConfig(bytes.NewReader(bare)); err == nil && (after.Width != before.Width || after.Height != before.Height) {
				t.Errorf("%v became %v", before, after)
			}
		}
	})
}
