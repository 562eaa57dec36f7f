package submit

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"galley/compile/preview"
	"galley/compile/synctex"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/lazy"
	"galley/internal/pdf"
)

var (
	acknowledgements = lazy.Regexp(`^([\dA-Z]+\.? )?(Acknowledge?ments?|ACKNOWLEDGE?MENTS?|Funding|FUNDING)( and [\pL ]+| AND [\pL ]+)?($|[.:] ?| We\b| This\b| The\b)`)
	thanks           = lazy.Regexp(`\b(We (also |would like to |wish to )*thank|We (gratefully acknowledge|are grateful to)|(work|research) (is|was|has been) (\w+ly |in part )?(supported|funded) (in part )?by)\b`)
)

// leastLinkLetters are too many to stand in an address by chance.
const leastLinkLetters = 8

// checkAnonymity finds the authors, and their acknowledgements, on a page and in its links.
func (in *inspection) checkAnonymity(ctx context.Context, p *page) (found []Finding, err error) {
	if !in.limits.Anonymous {
		return nil, nil
	}
	var taken []pdf.Rect
	// An address comes first, since it may hold a name.
	byKind := slices.SortedStableFunc(slices.Values(in.identities), func(a, b identity) int { return len(b.letters) - len(a.letters) })
	for _, who := range byKind {
		for chars := range p.words.find(who.letters) {
			box := firstLine(chars)
			row := p.rowAt(box)
			// "Li Wei" is a name, and "li wei" may be anything.
			if in.isReference(row.Source) || len(who.letters) < leastLinkLetters && unicode.IsLower(chars[0].Rune) && who.kind == authorsName ||
				slices.ContainsFunc(taken, func(r pdf.Rect) bool { return r.Has(box.Centre()) }) {
				continue
			}
			f := in.aboutWords(CodeNotAnonymous, p, box, "%s %q is printed", who.kind, who.text)
			if pic, _ := in.pictureAt(p.number, box.Centre()); pic.name != "" {
				f = in.finding(diag.SeverityError, CodeNotAnonymous, p.number, box, pic.Source, "%s %q is printed in %s", who.kind, who.text, pic.name)
			} else if line := in.lineOfRowWith(row, who.letters); line > 0 {
				f.Line, f.word = line, pdf.Rect{} // a search of the words would also come upon the author block
			} else if p.number == 1 || row.File == "" {
				f.resolve = func(f *Finding, at preview.Place) bool {
					in.blameAuthorBlock(f, at, who)
					return true
				}
			}
			f.Subject, f.Hint = who.text, "Take it out, or use the class's option for review."
			found, taken = append(found, f), append(taken, box)
		}
	}
	links, err := in.pdf.Links(ctx, p.number)
	for _, link := range links {
		if link.Page > 0 || in.isReference(p.rowAt(link.Box).Source) || slices.ContainsFunc(taken, link.Box.Meets) {
			continue
		}
		if who, ok := in.identityIn(link.URI); ok {
			f := in.aboutWords(CodeNotAnonymous, p, link.Box, "a link leads to %s, which holds %s %q", diag.Shorten(link.URI, 2*quotedRunes), who.kind, who.text)
			if line := in.lineOfRowWith(p.rowAt(link.Box), lettersOf(link.URI)); line > 0 {
				f.Line, f.word = line, pdf.Rect{}
			}
			f.Subject, f.Hint = link.URI, "Link to an anonymous copy."
			found = append(found, f)
		}
	}
	return append(found, in.acknowledgementsOn(p)...), err
}

// lineOfRowWith gives the line, of those that a row was set from, that has some letters, or 0.
func (in *inspection) lineOfRowWith(row synctex.Row, letters string) int {
	file := in.model.File(row.File)
	for line := row.Line; file != nil && row.End.File == row.File && line <= row.End.Line; line++ {
		if strings.Contains(lettersOf(file.Bare(file.LineSpan(line))), letters) {
			return line
		}
	}
	return 0
}

// blameAuthorBlock moves a finding from the command that prints the title, or from a running
// head, to where the sources give the name.
func (in *inspection) blameAuthorBlock(f *Finding, at preview.Place, who identity) {
	if file := in.model.File(at.File); file != nil {
		line := file.Bare(file.LineSpan(at.Line))
		if strings.Contains(lettersOf(document.PlainText(line))+lettersOf(line), lettersOf(strings.Fields(who.text)[0])) {
			return
		}
	}
	if who.at.Line > 0 {
		f.File, f.Line = in.Project.Rel(who.at.File), who.at.Line
	}
}

// acknowledgementsOn gives the first heading or phrase of thanks on a page.
func (in *inspection) acknowledgementsOn(p *page) []Finding {
	for i, line := range p.text.Lines {
		text := line.String()
		match := acknowledgements().FindStringIndex(text)
		if match == nil && (strings.Contains(text, "We") || strings.Contains(text, "work") || strings.Contains(text, "research")) {
			next := ""
			if i+1 < len(p.text.Lines) {
				next = p.text.Lines[i+1].String()
			}
			if match = thanks().FindStringIndex(text + " " + next); match != nil && match[0] >= len(text) {
				match = nil
			}
		}
		if match == nil {
			continue
		}
		box := boxOf(line, text, match[0], min(match[1], len(text)))
		row := p.rowAt(box)
		if pic, _ := in.pictureAt(p.number, box.Centre()); pic.name != "" || row.Nested && match[0] == 0 && !strings.HasPrefix(text, "We") || in.isReference(row.Source) || filepath.Ext(row.File) == ".toc" {
			continue // a cell of a table, or a title of something else
		}
		f := in.aboutWords(CodeNotAnonymous, p, box, "acknowledgements are printed: %q", diag.Shorten(strings.TrimSpace(text[match[0]:]), quotedRunes))
		f.Hint = "Leave them out until the paper is accepted."
		return []Finding{f}
	}
	return nil
}

// identityIn finds an identity in text that may run its words together.
func (in *inspection) identityIn(text string) (identity, bool) {
	letters := lettersOf(text)
	for _, who := range in.identities {
		if len(who.letters) >= leastLinkLetters && strings.Contains(letters, who.letters) || strings.Contains(text, who.text) ||
			slices.ContainsFunc(strings.Split(text, "/"), func(part string) bool { return lettersOf(part) == who.letters }) {
			return who, true
		}
	}
	return identity{}, false
}

var (
	xmpCreator = lazy.Regexp(`(?s)<dc:creator>\s*(?:<[^/][^>]*>\s*)*([^<]+)`)
	homeFolder = lazy.Regexp(`(?:/Users/|/home/|\\Users\\)[\w.-]+`)
	// nobody matches the authors that programs fill in.
	nobody = lazy.Regexp(`(?i)^\W*$|\banon|author|unknown|\buser|\badmin|matplotlib|gnuplot|https?:|\bxx|submission`)
)

// checkMetadata looks through what the PDF, and the pictures in it, say of themselves.
func (in *inspection) checkMetadata(ctx context.Context) (found []Finding, err error) {
	fields, err := in.pdf.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	for _, input := range in.Inputs {
		if isRaster(input) {
			data, _ := in.Project.ReadFile(input) // an installed picture is nobody's
			fields = append(fields, rasterMetadata(in.Project.Rel(input), data)...)
		}
	}
	reported := map[string]bool{}
	for _, certain := range []bool{true, false} {
		for _, field := range fields {
			what := in.disclosure(field, certain)
			if what == "" || reported[field.File] {
				continue
			}
			reported[field.File] = true
			found = append(found, in.inMetadata(field, what, certain))
		}
	}
	return found, nil
}

// disclosure says what a field gives away: for certain, or else perhaps.
func (in *inspection) disclosure(field pdf.Field, certain bool) string {
	author := ""
	if creator := xmpCreator().FindStringSubmatch(field.Text); field.Name == "XMP" && creator != nil {
		author = strings.TrimSpace(creator[1])
	} else if field.Name == "Author" {
		author = strings.TrimSpace(field.Text)
	}
	who, known := in.identityIn(field.Text)
	switch home := homeFolder().FindString(field.Text); {
	case certain && known:
		return who.kind + ` "` + who.text + `"`
	case !nobody().MatchString(author) && certain == (field.File == ""): // a picture may be somebody else's
		return `the author "` + diag.Shorten(author, quotedRunes) + `"`
	case !certain && home != "":
		return "the home folder " + home
	}
	return ""
}

func (in *inspection) inMetadata(field pdf.Field, what string, certain bool) Finding {
	severity := diag.SeverityWarning
	if certain {
		severity = diag.SeverityError
	}
	if field.File == "" {
		f := in.finding(severity, CodeNotAnonymous, 1, pdf.Rect{}, in.metadataSource(), "the PDF's metadata (%s) has %s", field.Name, what)
		f.Hint = `Clear it, as with \hypersetup{pdfauthor={}}.`
		return f
	}
	name, number, pic := strings.TrimPrefix(field.File, "./"), 0, picture{}
	for i, pictures := range slices.Backward(in.pictures) {
		if at := slices.IndexFunc(pictures, func(p picture) bool {
			return p.name != "" && namesFile(p.name, name) || path.Base(p.name) == path.Base(name)
		}); at >= 0 {
			number, pic = i+1, pictures[at]
		}
	}
	f := in.finding(severity, CodeNotAnonymous, number, pic.Box, pic.Source, "the metadata of %s (%s) has %s", name, field.Name, what)
	if f.Subject, f.Hint = name, "Export it again without its metadata."; strings.EqualFold(path.Ext(name), ".png") {
		f.Hint += " It is not copied into the PDF, but goes wherever the sources go."
	}
	return f
}

// metadataSource gives the line that most likely fills the PDF's own fields.
func (in *inspection) metadataSource() synctex.Source {
	return cmp.Or(in.firstLineWith("pdfauthor", "/Author", `\hypersetup`, `\pdfinfo`, `\icmlauthor{`, `\author`), synctex.Source{File: in.Document.Root, Line: 1})
}

// rasterMetadata gives the text chunks of a PNG file, or such segments of a JPEG file.
// Exif and IPTC records hold their text plainly, or in UTF-16.
func rasterMetadata(name string, data []byte) (fields []pdf.Field) {
	add := func(field string, text []byte) {
		if bytes.Contains(text, []byte("<x:xmpmeta")) {
			field = "XMP"
		}
		fields = append(fields, pdf.Field{File: name, Name: field, Text: strings.ToValidUTF8(string(bytes.ReplaceAll(text, []byte{0}, nil)), " ")})
	}
	for _, chunk := range pngChunks(data) {
		switch chunk.kind {
		case "tEXt", "iTXt":
			key, text, _ := bytes.Cut(chunk.body, []byte{0})
			add(strings.ToValidUTF8(string(key), "?"), text)
		case "eXIf":
			add("Exif", chunk.body)
		}
	}
	for _, segment := range jpegSegments(data) {
		if field := map[byte]string{exifMarker: "Exif", iptcMarker: "IPTC", commentMarker: "Comment"}[segment.marker]; field != "" {
			add(field, segment.body)
		}
	}
	return fields
}
