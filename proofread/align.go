package proofread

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

// aligner finds the hunks between two lists of token ids.
type aligner struct {
	a, b  []rune
	hunks []hunk
}

func ids(tokens []token) []rune {
	list := make([]rune, len(tokens))
	for i, t := range tokens {
		list[i] = t.id
	}
	return list
}

// align returns the hunks in order, with at least one kept token between them.
func align(old, revised []token) []hunk {
	al := aligner{a: ids(old), b: ids(revised)}
	al.anchored(hunk{a0: 1, a1: len(old) - 1, b0: 1, b1: len(revised) - 1}, 0)
	return al.compact()
}

func (al *aligner) trim(h hunk) hunk {
	for h.a0 < h.a1 && h.b0 < h.b1 && al.a[h.a0] == al.b[h.b0] {
		h.a0, h.b0 = h.a0+1, h.b0+1
	}
	for h.a0 < h.a1 && h.b0 < h.b1 && al.a[h.a1-1] == al.b[h.b1-1] {
		h.a1, h.b1 = h.a1-1, h.b1-1
	}
	return h
}

func (h hunk) size() int { return h.a1 - h.a0 + h.b1 - h.b0 }

// isOneSided is true of a pure insertion or deletion.
func (h hunk) isOneSided() bool { return h.a0 == h.a1 || h.b0 == h.b1 }

// anchored divides a long stretch at the tokens that occur once on each side,
// as patience diff does, and so leaves the search short ones.
func (al *aligner) anchored(h hunk, depth int) {
	h = al.trim(h)
	var anchors [][2]int
	if h.size() > exactTokens && depth < maxAnchorDepth {
		anchors = al.anchors(h)
	}
	if len(anchors) == 0 {
		al.search(h)
		return
	}
	a, b := h.a0, h.b0
	for _, anchor := range append(anchors, [2]int{h.a1, h.b1}) {
		al.anchored(hunk{a0: a, a1: anchor[0], b0: b, b1: anchor[1]}, depth+1)
		a, b = anchor[0]+1, anchor[1]+1
	}
}

// anchors returns the longest series of unique tokens that is in the same order
// on both sides.
func (al *aligner) anchors(h hunk) [][2]int {
	type seen struct{ inA, inB, atB int32 }
	counts := make(map[rune]seen, (h.a1-h.a0)/4)
	for _, id := range al.a[h.a0:h.a1] {
		counts[id] = seen{inA: counts[id].inA + 1}
	}
	for j := h.b0; j < h.b1; j++ {
		if s, ok := counts[al.b[j]]; ok {
			counts[al.b[j]] = seen{s.inA, s.inB + 1, int32(j)}
		}
	}
	type link struct{ a, b, previous int }
	var links []link
	// ends[n] is the link that ends the best series of length n+1.
	var ends []int
	for i := h.a0; i < h.a1; i++ {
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
func (al *aligner) search(h hunk) {
	if h.isOneSided() || h.size() == 2 {
		if h.size() > 0 {
			al.hunks = append(al.hunks, h)
		}
		return
	}
	for _, d := range lcs.DiffRunes(al.a[h.a0:h.a1], al.b[h.b0:h.b1]) {
		part := al.trim(hunk{a0: h.a0 + d.Start, a1: h.a0 + d.End, b0: h.b0 + d.ReplStart, b1: h.b0 + d.ReplEnd})
		// The library matches this much only where the texts are alike.
		if matched := h.size() - part.size(); h.size() > exactTokens && matched > 2*exactTokens || h.size() > exactTokens && part.size() <= exactTokens {
			al.search(part)
		} else if part.size() > 0 {
			al.hunks = append(al.hunks, part)
		}
	}
}

// compact joins hunks that repeated tokens let slide together. Without it, a
// word corrected to match its neighbour is one deletion and one insertion.
func (al *aligner) compact() []hunk {
	const maxSlide = 8 // tokens
	var hunks []hunk
	for _, h := range al.hunks {
		if len(hunks) > 0 {
			last := hunks[len(hunks)-1]
			between := h.a0 - last.a1
			whole := al.trim(hunk{a0: last.a0, a1: h.a1, b0: last.b0, b1: h.b1})
			if between == 0 || between <= maxSlide && (last.isOneSided() || h.isOneSided()) && whole.size() <= last.size()+h.size() {
				hunks, h = hunks[:len(hunks)-1], whole
			}
		}
		if h.size() > 0 {
			hunks = append(hunks, h)
		}
	}
	return hunks
}
