package pdf

import (
	"context"
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"galley/internal/align"
)

const (
	// contextWords stand on each side of a changed passage.
	contextWords = 4
	// sketchSize is enough to estimate the overlap of two pages within a tenth.
	sketchSize = 128
	// Under fewWords, a page is told from others by its look as well.
	fewWords = 20
)

// Pairing names a page of each of two documents, and what may differ unnoticed.
type Pairing struct {
	Old, New int
	// Masks are areas to leave out.
	Masks []Rect
	// Shift is how far anything may move, in points. Color is how much a channel
	// may change, out of 255.
	Shift float64
	Color int
}

// Difference is how two pages differ. It is zero if they look and read the same.
type Difference struct {
	Regions []Rect
	Edits   []Edit
	Resized bool
	// Renumbered says that only the printed page number differs, and by as much
	// as the page has moved.
	Renumbered bool
}

// Edit is a passage whose words changed, with a few of the words around it.
type Edit struct {
	Before string `json:"before,omitempty"`
	Delete string `json:"delete"`
	Insert string `json:"insert"`
	After  string `json:"after,omitempty"`
}

// Compare compares a page of d with one of newer, by text and by pixels.
func (d *Document) Compare(ctx context.Context, newer *Document, pair Pairing) (Difference, error) {
	return compareJob.on(ctx, pair, d, newer)
}

// Sketch samples the hashes of a page's word pairs, in ascending order. Similar
// pages share many of them.
func (d *Document) Sketch(ctx context.Context, page int) ([]uint32, error) {
	return sketchJob.on(ctx, page, d)
}

var compareJob = newJob("compare", func(docs []*source, pair Pairing) (Difference, error) {
	var pages [2]comparedPage
	for i, number := range []int{pair.Old, pair.New} {
		var err error
		if pages[i], err = readCompared(docs[i], number); err != nil {
			return Difference{}, err
		}
	}
	var old, fresh []Word
	// Most pages that are compared prove the same, and need no words.
	passages := sync.OnceValue(func() []align.Hunk {
		old, fresh = pages[0].words(pair.Masks), pages[1].words(pair.Masks)
		return ChangedPassages(spellings(old), spellings(fresh))
	})
	if offset := pair.New - pair.Old; offset != 0 {
		changes := passages() // which sets old and fresh
		if folios := movedFolios(old, fresh, changes, offset); folios != nil {
			without := pair
			without.Masks = slices.Concat(pair.Masks, folios)
			if found, err := comparePages(pages, without); err != nil || len(found.Regions) == 0 && !found.Resized {
				return Difference{Renumbered: true}, err
			}
		}
	}
	found, err := comparePages(pages, pair)
	if len(found.Regions) == 0 {
		return found, err // the same characters are in the same places, however they group
	}
	join := func(words []Word, from, to int) string {
		return strings.Join(spellings(words[max(from, 0):min(to, len(words))]), " ")
	}
	for _, c := range passages() {
		found.Edits = append(found.Edits, Edit{
			Before: join(old, c.A0-contextWords, c.A0), Delete: join(old, c.A0, c.A1),
			Insert: join(fresh, c.B0, c.B1), After: join(old, c.A1, c.A1+contextWords),
		})
	}
	return found, err
})

// ChangedPassages compares two lists of words. It joins the changes that only a word
// or two hold apart. Between long changes such words match by chance.
func ChangedPassages(old, fresh []string) []align.Hunk {
	const mostBetween = 2
	size := func(h align.Hunk) int { return max(h.A1-h.A0, h.B1-h.B0) }
	return align.Join(align.Hunks(align.IDs(old, fresh)), func(first, second align.Hunk) bool {
		return second.A0-first.A1 <= min(mostBetween, size(first)-1, size(second)-1)
	})
}

type comparedPage struct {
	source *source
	number int
	size   Size
	text   *Text
}

func readCompared(s *source, number int) (page comparedPage, err error) {
	page = comparedPage{source: s, number: number}
	if page.size, err = s.size(number); err == nil {
		page.text, err = s.text(number)
	}
	return page, err
}

func comparePages(pages [2]comparedPage, pair Pairing) (found Difference, err error) {
	a, b := pages[0].size, pages[1].size
	found.Resized = max(math.Abs(a.Width-b.Width), math.Abs(a.Height-b.Height)) > pair.Shift
	strays := strayChars(pages[0].chars(pair.Masks), pages[1].chars(pair.Masks), pair.Shift)
	found.Regions, err = changedRegions(pages, pair, strays)
	return found, err
}

func masked(box Rect, masks []Rect) bool {
	centre := box.Centre()
	return slices.ContainsFunc(masks, func(m Rect) bool { return m.Has(centre) })
}

func (p comparedPage) words(masks []Rect) []Word {
	return slices.Concat(p.text.WordsOutside(masks)...)
}

// WordsOutside gives, for each line that has some, the words that no mask covers.
func (t *Text) WordsOutside(masks []Rect) (lines [][]Word) {
	for _, line := range t.Lines {
		if words := slices.DeleteFunc(line.Words(), func(w Word) bool { return masked(w.Box, masks) }); len(words) > 0 {
			lines = append(lines, words)
		}
	}
	return lines
}

func (p comparedPage) chars(masks []Rect) []*Char {
	count := 0
	for _, line := range p.text.Lines {
		count += len(line.Chars)
	}
	chars := make([]*Char, 0, count)
	for _, line := range p.text.Lines {
		for i := range line.Chars {
			if c := &line.Chars[i]; !unicode.IsSpace(c.Rune) && !masked(c.Box, masks) {
				chars = append(chars, c)
			}
		}
	}
	return chars
}

func spellings(words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}

// movedFolios gives the places of the page numbers if every changed word is a
// number that went up by offset, and else nil.
func movedFolios(old, fresh []Word, changes []align.Hunk, offset int) []Rect {
	const mostFolios = 2 // one in the head and one in the foot
	var places []Rect
	for _, c := range changes {
		if len(changes) > mostFolios || c.A1-c.A0 != 1 || c.B1-c.B0 != 1 {
			return nil
		}
		was, now := old[c.A0], fresh[c.B0]
		n, err := strconv.Atoi(was.Text)
		if err != nil || now.Text != strconv.Itoa(n+offset) || !isOutermost(was, old) {
			return nil
		}
		places = append(places, was.Box.Union(now.Box).Grow(1))
	}
	return places
}

// isOutermost reports whether a word is on the page's top or bottom line.
func isOutermost(word Word, all []Word) bool {
	return !slices.ContainsFunc(all, func(w Word) bool { return w.Box.Y1 < word.Box.Y0 }) ||
		!slices.ContainsFunc(all, func(w Word) bool { return w.Box.Y0 > word.Box.Y1 })
}

// strayChars gives the boxes of the characters on either page that the other
// lacks at that place. The order of drawing does not matter.
func strayChars(old, fresh []*Char, shift float64) []Rect {
	// Places are single precision, which is a thousandth of a point on a poster.
	shift += 0.002
	near := func(a, b *Char) bool {
		return a.Rune == b.Rune && math.Abs(a.X-b.X) <= shift && math.Abs(a.Y-b.Y) <= shift
	}
	if slices.EqualFunc(old, fresh, near) {
		return nil
	}
	type cell struct {
		char rune
		x, y int32
	}
	cellOf := func(c *Char) cell {
		return cell{c.Rune, int32(math.Floor(c.X / shift)), int32(math.Floor(c.Y / shift))}
	}
	var strays []Rect
	for _, side := range [][2][]*Char{{old, fresh}, {fresh, old}} {
		// One character for each cell is enough, since all in a cell are near each other.
		others := make(map[cell]*Char, len(side[1]))
		for _, c := range side[1] {
			others[cellOf(c)] = c
		}
		for _, c := range side[0] {
			at, matched := cellOf(c), false
			for i := int32(0); i < 9 && !matched; i++ {
				other, ok := others[cell{at.char, at.x + (i+1)%3 - 1, at.y + (i/3+1)%3 - 1}]
				matched = ok && near(c, other)
			}
			if !matched {
				strays = append(strays, c.Box)
			}
		}
	}
	return strays
}

var sketchJob = newJob("sketch", func(docs []*source, number int) ([]uint32, error) {
	page, err := readCompared(docs[0], number)
	if err != nil {
		return nil, err
	}
	words := spellings(page.words(nil))
	var hashes []uint32
	add := func(feature string) { hashes = append(hashes, crc32.ChecksumIEEE([]byte(feature))) }
	for i := range words {
		add(strings.Join(words[i:min(i+2, len(words))], " "))
	}
	if len(words) < fewWords {
		const cells = 24
		thumbnail, err := docs[0].render(number, View{Width: cells, Height: cells})
		if err != nil {
			return nil, err
		}
		for i := 0; i < len(thumbnail.Pix); i += 3 {
			if c := thumbnail.Pix[i : i+3]; min(c[0], c[1], c[2]) < 0xe0 {
				add(string([]byte{byte(i), byte(i >> 8), c[0] >> 6, c[1] >> 6, c[2] >> 6}))
			}
		}
	}
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	return hashes[:min(len(hashes), sketchSize)], nil
})
