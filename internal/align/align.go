// Package align matches two long sequences, such as the words of two texts. The
// diff library alone gives up on a middle with more than a hundred differences.
package align

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// maxAnchorDepth bounds how often a stretch is searched for anchors, which
	// keeps the whole in proportion to the text.
	maxAnchorDepth = 4
	// exactTokens is the size of stretch for which the library's search is
	// exact. Beyond it the search may give up on the middle.
	exactTokens = 100
)

// Hunk says that a[A0:A1] became b[B0:B1].
type Hunk struct{ A0, A1, B0, B1 int }

// Hunks returns, in order, where two lists of ids differ. Two hunks may touch.
func Hunks(a, b []rune) []Hunk {
	al := aligner{a: a, b: b}
	al.anchored(Hunk{A1: len(a), B1: len(b)}, 0)
	return al.hunks
}

// Join makes one hunk of neighbours that belong together, and of what lies between them.
func Join(hunks []Hunk, together func(first, second Hunk) bool) (joined []Hunk) {
	for _, h := range hunks {
		if last := len(joined) - 1; last >= 0 && together(joined[last], h) {
			joined[last].A1, joined[last].B1 = h.A1, h.B1
		} else {
			joined = append(joined, h)
		}
	}
	return joined
}

// Touch reports whether nothing lies between two neighbours.
func Touch(first, second Hunk) bool { return first.A1 == second.A0 }

// Gaps returns the stretches that differ between anchors: the longest series of ids
// that occur once in each list, and in the same order. It does not search within them.
func Gaps(a, b []rune) (gaps []Hunk) {
	al, all := aligner{a: a, b: b}, Hunk{A1: len(a), B1: len(b)}
	for _, h := range all.between(al.anchors(all)) {
		if h = al.trim(h); h.size() > 0 {
			gaps = append(gaps, h)
		}
	}
	return gaps
}

// IDs numbers the strings of two lists, giving equal strings one id.
func IDs(a, b []string) (aIDs, bIDs []rune) {
	known := make(map[string]rune, len(a))
	ids := make([]rune, 0, len(a)+len(b))
	for _, text := range slices.Concat(a, b) {
		id, ok := known[text]
		if !ok {
			id = rune(len(known))
			known[text] = id
		}
		ids = append(ids, id)
	}
	return ids[:len(a):len(a)], ids[len(a):]
}

type aligner struct {
	a, b  []rune
	hunks []Hunk
}

func (al *aligner) trim(h Hunk) Hunk {
	for h.A0 < h.A1 && h.B0 < h.B1 && al.a[h.A0] == al.b[h.B0] {
		h.A0, h.B0 = h.A0+1, h.B0+1
	}
	for h.A0 < h.A1 && h.B0 < h.B1 && al.a[h.A1-1] == al.b[h.B1-1] {
		h.A1, h.B1 = h.A1-1, h.B1-1
	}
	return h
}

func (h Hunk) size() int { return h.A1 - h.A0 + h.B1 - h.B0 }

// isOneSided is true of a pure insertion or deletion.
func (h Hunk) isOneSided() bool { return h.A0 == h.A1 || h.B0 == h.B1 }

// anchored divides a long stretch at the tokens that occur once on each side,
// as patience diff does, and so leaves the search short ones.
func (al *aligner) anchored(h Hunk, depth int) {
	h = al.trim(h)
	var anchors [][2]int
	if h.size() > exactTokens && depth < maxAnchorDepth {
		anchors = al.anchors(h)
	}
	if len(anchors) == 0 {
		al.search(h)
		return
	}
	for _, part := range h.between(anchors) {
		al.anchored(part, depth+1)
	}
}

// between divides a stretch at its anchors, and leaves those out.
func (h Hunk) between(anchors [][2]int) (parts []Hunk) {
	for _, anchor := range anchors {
		parts = append(parts, Hunk{A0: h.A0, A1: anchor[0], B0: h.B0, B1: anchor[1]})
		h.A0, h.B0 = anchor[0]+1, anchor[1]+1
	}
	return append(parts, h)
}

// anchors returns the longest series of unique tokens that is in the same order
// on both sides.
func (al *aligner) anchors(h Hunk) [][2]int {
	type seen struct{ inA, inB, atB int32 }
	counts := make(map[rune]seen, (h.A1-h.A0)/4)
	for _, id := range al.a[h.A0:h.A1] {
		counts[id] = seen{inA: counts[id].inA + 1}
	}
	for j := h.B0; j < h.B1; j++ {
		if s, ok := counts[al.b[j]]; ok {
			counts[al.b[j]] = seen{s.inA, s.inB + 1, int32(j)}
		}
	}
	type link struct{ a, b, previous int }
	var links []link
	// ends[n] is the link that ends the best series of length n+1.
	var ends []int
	for i := h.A0; i < h.A1; i++ {
		s := counts[al.a[i]]
		if s.inA != 1 || s.inB != 1 {
			continue
		}
		l := link{i, int(s.atB), -1}
		n := sort.Search(len(ends), func(n int) bool { return links[ends[n]].b > l.b })
		if n > 0 {
			l.previous = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, 0)
		}
		ends[n] = len(links)
		links = append(links, l)
	}
	var series [][2]int
	if len(ends) > 0 {
		for at := ends[len(ends)-1]; at >= 0; at = links[at].previous {
			series = append(series, [2]int{links[at].a, links[at].b})
		}
	}
	slices.Reverse(series)
	return series
}

// search runs the library's diff, again and again on a middle that it gave up on.
func (al *aligner) search(h Hunk) {
	if h.isOneSided() || h.size() == 2 {
		if h.size() > 0 {
			al.hunks = append(al.hunks, h)
		}
		return
	}
	for _, d := range lcs.DiffRunes(al.a[h.A0:h.A1], al.b[h.B0:h.B1]) {
		part := al.trim(Hunk{A0: h.A0 + d.Start, A1: h.A0 + d.End, B0: h.B0 + d.ReplStart, B1: h.B0 + d.ReplEnd})
		// The library matches this much only where the texts are alike.
		if matched := h.size() - part.size(); h.size() > exactTokens && matched > 2*exactTokens || h.size() > exactTokens && part.size() <= exactTokens {
			al.search(part)
		} else if part.size() > 0 {
			al.hunks = append(al.hunks, part)
		}
	}
}
