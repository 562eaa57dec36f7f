package outline

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"galley/compile/preview"
	"galley/compile/synctex"
	"galley/internal/align"
	"galley/internal/document"
	"galley/internal/lazy"
	"galley/internal/printed"
)

const (
	// titleLetters of a title are compared. Macros make the rest differ more often than not.
	titleLetters = 24
	// maxPairingCells bounds the table that pairs titles which differ.
	maxPairingCells = 1 << 20
)

// numbered is a section or a float, while its number and page are sought.
type numbered struct {
	document.Landmark
	number *string
	place  *Place
	record *record
}

// readBuild adds the numbers and the pages.
func (r *reader) readBuild(ctx context.Context, built *Built) error {
	places, err := synctex.Parse(built.SyncTeX)
	if err != nil {
		return err
	}
	r.Pages = built.Pages
	var aux auxFile
	aux.read(maps.Clone(built.Aux), r.model.JobName()+".aux")
	for _, key := range aux.cited {
		// Packages cite entries of their own, to pass options to the style.
		if key = strings.TrimSpace(key); key != "" && !strings.HasSuffix(key, "Control") && key != "biblatex-control" {
			c := r.cite(key)
			c.Uses = max(c.Uses, 1)
		}
	}
	for _, key := range aux.listed {
		r.listed[key] = true
	}
	labels := map[string]*record{}
	for _, rec := range aux.records {
		if rec.kind == "" {
			labels[rec.name] = rec
		}
	}

	var all []*numbered
	for i := range r.Sections {
		all = append(all, &numbered{Landmark: r.headings[i], number: &r.Sections[i].Number, place: &r.Sections[i].Place})
	}
	for i := range r.Floats {
		all = append(all, &numbered{Landmark: r.captions[i], number: &r.Floats[i].Number, place: &r.Floats[i].Place})
	}
	unpaired := pair(all, aux.records)

	// SyncTeX says roughly where things are, and the .aux file exactly what their pages are called.
	pageOf := func(at *Place) int {
		file := r.model.File(r.project.Abs(at.File))
		if file == nil {
			return 0
		}
		if boxes := places.Locate(file.Path, file.File, at.Line); len(boxes) > 0 {
			return boxes[0].Page
		}
		return 0
	}
	sources := map[*record]*Place{}
	for i, label := range r.Labels {
		sources[labels[label.Name]] = &r.Labels[i].Place
	}
	for _, n := range all {
		if n.record == nil && !n.Star {
			n.record = labels[n.Label]
		}
		sources[n.record] = n.place
	}
	findPages(aux.records, built.Pages, func(rec *record) int {
		if sources[rec] == nil {
			return 0
		}
		return pageOf(sources[rec])
	})

	for _, n := range all {
		if n.record != nil {
			*n.number = n.record.number
			n.place.setPage(n.record)
		} else if n.place.Page = pageOf(n.place); n.place.Page > 0 && !n.Star {
			if *n.number, err = printedNumber(ctx, built, n); err != nil {
				return err
			}
		}
	}
	r.numberLabels(aux.records, labels)
	r.addUnwritten(unpaired)
	r.findBodyEnd(places)
	return nil
}

func (p *Place) setPage(rec *record) {
	if p.Page = rec.page; rec.folio != strconv.Itoa(rec.page) {
		p.PrintedPage = rec.folio
	}
}

// numberLabels also adds the labels that the sources do not show.
func (r *reader) numberLabels(records []*record, labels map[string]*record) {
	written := map[string]bool{}
	for _, label := range r.Labels {
		written[label.Name] = true
	}
	for _, rec := range records {
		if labels[rec.name] == rec && !written[rec.name] {
			r.Labels = append(r.Labels, Label{Name: rec.name})
		}
	}
	for i := range r.Labels {
		if rec := labels[r.Labels[i].Name]; rec != nil {
			r.Labels[i].Number = rec.number
			r.Labels[i].setPage(rec)
		}
	}
}

var levels = []string{"part", "chapter", "section", "subsection", "subsubsection"}

// addUnwritten adds the numbered sections and floats that the sources do not show.
func (r *reader) addUnwritten(records []*record) {
	for _, rec := range records {
		var place Place
		place.setPage(rec)
		if level := slices.Index(levels, rec.kind); level >= 0 && rec.number != "" {
			at := len(r.Sections)
			for at > 0 && (r.Sections[at-1].Page > rec.page || r.Sections[at-1].Page == rec.page && numberedAfter(r.Sections[at-1].Number, rec.number)) {
				at--
			}
			r.Sections = slices.Insert(r.Sections, at, Section{Number: rec.number, Title: rec.name, Level: level - 1, Place: place})
		} else if kind := document.FloatKind(rec.kind); kind != "" && !strings.HasPrefix(kind, "sub") && !rec.inContents && rec.number != "" &&
			!slices.ContainsFunc(r.Floats, func(f Float) bool { return f.Kind == kind && f.Number == rec.number }) { // floats may be shipped out of order
			r.Floats = append(r.Floats, Float{Kind: kind, Number: rec.number, Caption: rec.name, Place: place})
		}
	}
}

func numberedAfter(a, b string) bool {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }) > 0
}

// pair gives each section and float its line of contents, and returns the lines that are left.
func pair(all []*numbered, records []*record) (unpaired []*record) {
	kindOf := func(name string) string {
		return cmp.Or(map[string]string{"addpart": "part", "addchap": "chapter", "addsec": "section", "appendix": "chapter", "algocf": "algorithm"}[name], name)
	}
	key := func(title string) string {
		letters := []rune(printed.Letters(title))
		return string(letters[:min(len(letters), titleLetters)])
	}
	written, lines := map[string][]*numbered{}, map[string][]*record{}
	for _, n := range all {
		written[kindOf(n.Name)] = append(written[kindOf(n.Name)], n)
	}
	for _, rec := range records {
		lines[kindOf(rec.kind)] = append(lines[kindOf(rec.kind)], rec)
	}
	paired := map[*record]bool{}
	for kind, ours := range written {
		theirs := lines[kind]
		var a, b []string
		for _, n := range ours {
			a = append(a, strconv.FormatBool(!n.Star)+key(document.PlainText(cmp.Or(n.Short, n.Text))))
		}
		for _, rec := range theirs {
			b = append(b, strconv.FormatBool(rec.number != "")+key(rec.name))
		}
		i, j := 0, 0
		for _, h := range append(align.Join(align.Hunks(align.IDs(a, b)), align.Touch), align.Hunk{A0: len(a), A1: len(a), B0: len(b), B1: len(b)}) {
			for ; i < h.A0; i, j = i+1, j+1 {
				ours[i].record = theirs[j]
			}
			pairAlike(ours[h.A0:h.A1], theirs[h.B0:h.B1])
			i, j = h.A1, h.B1
		}
		for _, n := range ours {
			paired[n.record] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(records), func(rec *record) bool { return paired[rec] })
}

// pairAlike pairs, in order, titles that are spelled differently: by their places if as
// many have numbers on both sides, and else by the words that they share.
func pairAlike(ours []*numbered, theirs []*record) {
	plain := slices.DeleteFunc(slices.Clone(ours), func(n *numbered) bool { return n.Star })
	counted := slices.DeleteFunc(slices.Clone(theirs), func(rec *record) bool { return rec.number == "" })
	if len(plain) == len(counted) && len(plain) > 0 {
		for i, n := range plain {
			n.record = counted[i]
		}
		return
	}
	if len(ours)*len(theirs) > maxPairingCells {
		return
	}
	for _, n := range ours {
		words := strings.Fields(strings.ToLower(document.PlainText(cmp.Or(n.Short, n.Text))))
		at := slices.IndexFunc(theirs, func(rec *record) bool {
			shared := 0
			for word := range strings.FieldsSeq(strings.ToLower(rec.name)) {
				if slices.Contains(words, word) {
					shared++
				}
			}
			return 2*shared > len(words) && (!n.Star || rec.number == "")
		})
		if at >= 0 {
			n.record, theirs = theirs[at], theirs[at+1:]
		}
	}
}

// numberBefore matches the start of a heading or a caption, such as "IV-B." or "Figure 3:".
var numberBefore = lazy.Regexp(`^(\p{Lu}\pL+\.? )?((?:[A-Z]?\d+|[IVXL]+|[A-Z])(?:[.-](?:\d+|[A-Z]))*) ?[.:|)—–]?$`)

// printedNumber reads the number that stands before a title on its page, for a class
// that writes no line of contents.
func printedNumber(ctx context.Context, built *Built, n *numbered) (string, error) {
	text, err := built.Document.Text(ctx, n.place.Page)
	if err != nil {
		return "", err
	}
	words := strings.Fields(document.PlainText(n.Text))
	// The longest start of the title that the page has.
	for page, count := printed.NewPage(text), min(len(words), 8); count > 0 && (count > 1 || len(words) == 1); count-- {
		for _, title := range page.Search(strings.Join(words[:count], " ")) {
			if found := numberBefore().FindStringSubmatch(title.Before()); found != nil && (found[1] != "" || n.Kind == document.Heading) {
				return found[2], nil
			}
		}
	}
	return "", nil
}

// findBodyEnd takes the end of the document if it has no references.
func (r *reader) findBodyEnd(places *synctex.File) {
	file, list, _ := r.model.ReferenceList()
	first := preview.ReferencesPage(r.model, places)
	page, fraction, ok := places.EndBefore(cmp.Or(first, r.Pages), func(path string, line int) bool {
		return first > 0 && (filepath.Ext(path) == ".bbl" || path == file.Path && line >= file.Line(list.From))
	})
	if ok {
		r.BodyEnd = &BodyEnd{page, fraction}
	}
}
