package printed

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"unicode"

	"galley/internal/pdf"
)

// What a reader means by a mark that was made by hand.

const (
	// nearPoints is how far from the text a note in the margin may stand.
	nearPoints = 150
	// The lines within columnPoints above and below one tell the width of its column.
	columnPoints = 50
	columnLines  = 4
	// A drag that takes up to slipLetters of one more word has overshot.
	slipLetters = 2
)

// row is a line of type.
type row struct {
	Selection
	box pdf.Rect
}

// rows lists the lines, less those that are a bare number, as of a page or a line.
func (p *Page) rows() (rows []row) {
	for _, line := range p.run(0, len(p.glyphs)-1).Lines() {
		if slices.ContainsFunc(line.glyphs, func(i int) bool { return !unicode.IsDigit(p.glyphs[i].char) }) {
			rows = append(rows, row{line, line.Boxes()[0]})
		}
	}
	return rows
}

// Nearest gives the line of text nearest to an area, or with word only the nearest word.
func (p *Page) Nearest(area pdf.Rect, word bool) Selection {
	x, y := (area.X0+area.X1)/2, (area.Y0+area.Y1)/2
	across := func(box pdf.Rect) float64 { return max(box.X0-x, x-box.X1, 0) }
	rows := p.rows()
	line, least := Selection{page: p}, float64(nearPoints)
	for i, r := range rows {
		// A note in the margin means the line beside it, however short that is.
		column := r.box
		for _, other := range rows[max(i-columnLines, 0):min(i+columnLines+1, len(rows))] {
			if !word && math.Abs(other.box.Y0-r.box.Y0) < columnPoints && other.box.X0 < r.box.X1 && r.box.X0 < other.box.X1 {
				column = column.Union(other.box)
			}
		}
		// The last two terms choose among lines whose boxes overlap, and among the cells of a row.
		d := across(column)/2 + 2*max(r.box.Y0-y, y-r.box.Y1, 0) + min(math.Abs((r.box.Y0+r.box.Y1)/2-y)/10, 1) + across(r.box)/500
		if d < least {
			line, least = r.Selection, d
		}
	}
	if !word || line.Empty() {
		return line
	}
	distance := func(i int) float64 {
		box := p.glyphs[i].box
		return across(box) + max(box.Y0-y, y-box.Y1, 0)
	}
	nearest := slices.MinFunc(line.glyphs, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	return p.run(nearest, nearest).Words()
}

// wordEdge gives the first glyph (step -1) or the last (step 1) of the word that has glyph i.
func (p *Page) wordEdge(i, step int) int {
	for next := i + step; next >= 0 && next < len(p.glyphs); i, next = next, next+step {
		if g := p.glyphs[next]; g.char == ' ' || g.line != p.glyphs[i].line || StandsAlone(g.char) || StandsAlone(p.glyphs[i].char) {
			break
		}
	}
	return i
}

// Words widens a selection at both ends to whole words, with their punctuation.
func (s Selection) Words() Selection {
	if s.Empty() {
		return s
	}
	first, last := s.glyphs[0], s.glyphs[len(s.glyphs)-1]
	return Selection{s.page, slices.Concat(s.page.run(s.page.wordEdge(first, -1), first-1).glyphs, s.glyphs, s.page.run(last+1, s.page.wordEdge(last, 1)).glyphs)}
}

// Trimmed leaves out, at each end, a word of which a selection has only a stray letter or two.
func (s Selection) Trimmed() Selection {
	if s.Empty() {
		return s
	}
	p := s.page
	slipped := func(part []int) bool {
		taken := len(Selection{p, part}.letters())
		return len(part) < len(s.glyphs) && taken <= slipLetters && 2*taken < len(Selection{p, part}.Words().letters())
	}
	if n := sort.SearchInts(s.glyphs, p.wordEdge(s.glyphs[0], 1)+1); slipped(s.glyphs[:n]) {
		s.glyphs = s.glyphs[n:]
	}
	if n := sort.SearchInts(s.glyphs, p.wordEdge(s.glyphs[len(s.glyphs)-1], -1)); slipped(s.glyphs[n:]) {
		s.glyphs = s.glyphs[:n]
	}
	return s
}

// letterRange gives the page's letters from a selection's first glyph to its last.
func (s Selection) letterRange() (from, to int) {
	if s.Empty() {
		return 0, 0
	}
	return sort.SearchInts(s.page.glyphOf, s.glyphs[0]), sort.SearchInts(s.page.glyphOf, s.glyphs[len(s.glyphs)-1]+1)
}

func (s Selection) letters() []rune {
	from, to := s.letterRange()
	return s.page.letters[from:to]
}

// SplitAt gives the parts of a selection on one line that come before and after the middle of an area.
func (s Selection) SplitAt(area pdf.Rect) (before, after Selection) {
	if s.Empty() {
		return s, s
	}
	glyphs := s.page.glyphs
	// On a page that is turned, a word runs up or down.
	dx, dy := 1.0, 0.0
	if a, b := glyphs[s.glyphs[0]].box, glyphs[s.glyphs[len(s.glyphs)-1]].box; math.Abs(b.X0-a.X0) < 1 && math.Abs(b.Y0-a.Y0) > 1 {
		dx, dy = 0, b.Y0-a.Y0
	}
	along := func(box pdf.Rect) float64 { return dx*(box.X0+box.X1) + dy*(box.Y0+box.Y1) }
	n := 0
	for n < len(s.glyphs) && along(glyphs[s.glyphs[n]].box) < along(area) {
		n++
	}
	return Selection{s.page, s.glyphs[:n]}, Selection{s.page, s.glyphs[n:]}
}

// Lines cuts a selection at the ends of lines.
func (s Selection) Lines() (lines []Selection) {
	start := 0
	for k := range s.glyphs {
		if k+1 == len(s.glyphs) || s.page.glyphs[s.glyphs[k+1]].line != s.page.glyphs[s.glyphs[k]].line {
			lines, start = append(lines, Selection{s.page, s.glyphs[start : k+1]}), k+1
		}
	}
	return lines
}

// Surroundings widens a selection to the whole of its lines.
func (s Selection) Surroundings() Selection {
	if s.Empty() {
		return s
	}
	first, last := s.page.glyphs[s.glyphs[0]].line, s.page.glyphs[s.glyphs[len(s.glyphs)-1]].line
	return s.page.selectWhere(func(_ int, g glyph) bool { return first <= g.line && g.line <= last })
}
