package proofread

import "galley/internal/align"

// maxSlide bounds the kept tokens across which two hunks may be joined.
const maxSlide = 8

// innerIDs returns the ids of the tokens between the edges.
func innerIDs(tokens []token) []rune {
	list := make([]rune, len(tokens)-2)
	for i := range list {
		list[i] = tokens[i+1].id
	}
	return list
}

// align returns the hunks in order, with at least one kept token between them.
// It joins those that repeated tokens let slide together: otherwise a word
// corrected to match its neighbour is one deletion and one insertion.
func (c *comparison) align() []hunk {
	var hunks []hunk
	for _, found := range align.Hunks(innerIDs(c.old), innerIDs(c.new)) {
		h := hunk{a0: found.A0 + 1, a1: found.A1 + 1, b0: found.B0 + 1, b1: found.B1 + 1}
		if len(hunks) > 0 {
			last := hunks[len(hunks)-1]
			between, whole := h.a0-last.a1, c.trim(span(last, h))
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

func (c *comparison) trim(h hunk) hunk {
	for !h.isOneSided() && c.old[h.a0].id == c.new[h.b0].id {
		h.a0, h.b0 = h.a0+1, h.b0+1
	}
	for !h.isOneSided() && c.old[h.a1-1].id == c.new[h.b1-1].id {
		h.a1, h.b1 = h.a1-1, h.b1-1
	}
	return h
}

func (h hunk) size() int { return h.a1 - h.a0 + h.b1 - h.b0 }

// isOneSided is true of a pure insertion or deletion.
func (h hunk) isOneSided() bool { return h.a0 == h.a1 || h.b0 == h.b1 }
