package history

import (
	"slices"
	"strings"
	"unicode"

	"galley/internal/align"
	"galley/internal/source"
)

// merge gives the edits that make in ours the changes from base to theirs, word by
// word. It fails if both sides changed the same words in different ways.
func merge(base, theirs, ours string) ([]source.Edit, bool) {
	words := tokens(base)
	wanted, made := changesOf(words, tokens(theirs)), changesOf(words, tokens(ours))
	var edits []source.Edit
	shift := 0
	for _, w := range wanted {
		for len(made) > 0 && made[0].To <= w.From && made[0].From < w.To {
			shift += len(made[0].Insert) - (made[0].To - made[0].From)
			made = made[1:]
		}
		if len(made) > 0 && made[0] == w {
			continue
		}
		// Of two insertions at one place, neither is known to come first.
		if len(made) > 0 && (made[0].From < w.To || made[0].To == w.From) {
			return nil, false
		}
		edits = append(edits, source.Edit{From: w.From + shift, To: w.To + shift, Insert: w.Insert})
	}
	return edits, true
}

// tokens cuts a text into words and single other characters.
func tokens(text string) (cut []string) {
	start, inWord := 0, false
	for at, r := range text {
		isWord := unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !unicode.Is(unicode.Han, r)
		if at > 0 && (!isWord || !inWord) {
			cut, start = append(cut, text[start:at]), at
		}
		inWord = isWord
	}
	if start < len(text) {
		cut = append(cut, text[start:])
	}
	return cut
}

// changesOf gives the edits from one list of tokens to another, in bytes of the first.
func changesOf(from, to []string) (edits []source.Edit) {
	a, b := align.IDs(from, to)
	offsets := make([]int, len(from)+1)
	for i, token := range from {
		offsets[i+1] = offsets[i] + len(token)
	}
	// Hunks with only a space between them are one change of wording.
	hunks := align.Join(align.Hunks(a, b), func(first, second align.Hunk) bool {
		return align.Touch(first, second) || slices.Equal(from[first.A1:second.A0], []string{" "})
	})
	for i, h := range hunks {
		limit := len(a)
		if i+1 < len(hunks) {
			limit = hunks[i+1].A0 - 1
		}
		// A diff may put " b" after "a", or "b " after "a ". Both sides must make the same choice.
		for h.A1 < limit && (h.A0 == h.A1 || h.B0 == h.B1) && a[h.A0] == b[h.B0] {
			h = align.Hunk{A0: h.A0 + 1, A1: h.A1 + 1, B0: h.B0 + 1, B1: h.B1 + 1}
		}
		edits = append(edits, source.Edit{From: offsets[h.A0], To: offsets[h.A1], Insert: strings.Join(to[h.B0:h.B1], "")})
	}
	return edits
}
