package proofread

import (
	"math"
	"slices"
	"sort"
)

// maxCandidates bounds the places, on each side, to which one word or sentence
// is traced. It keeps a text that repeats itself from taking quadratic time.
const maxCandidates = 6

// change is a hunk with what it does to the words.
type change struct {
	hunk
	// lost and gained are the words, in lower case, and the protected tokens
	// that it takes away and brings in. One that it only shifts is in neither.
	lost, gained []rune
	// likeness is set if it does no more than correct one word.
	likeness resemblance
	// sentences and paragraphs are the first and the last that it touches.
	sentences, paragraphs [2]int32
	newSentences          [2]int32
	// parent leads to the last change of its group.
	parent int
	// member is set if it is in a group, and binding if that group also changes
	// the sense of the words between its changes, as a move does.
	member, binding bool
}

// extent returns the tokens that a range touches: with none, its two neighbours.
func extent(tokens []token, from, to int) (first, last token) {
	if from == to {
		return tokens[from-1], tokens[from]
	}
	return tokens[from], tokens[to-1]
}

func (c *comparison) describe(h hunk) change {
	first, last := extent(c.old, h.a0, h.a1)
	ch := change{hunk: h, sentences: [2]int32{first.sentence, last.sentence}, paragraphs: [2]int32{first.paragraph, last.paragraph}}
	first, last = extent(c.new, h.b0, h.b1)
	ch.newSentences = [2]int32{first.sentence, last.sentence}
	before, after := contents(c.text, c.old[h.a0:h.a1]), contents(c.revised, c.new[h.b0:h.b1])
	if len(before) == 1 && len(after) == 1 && c.isAllProse(h) {
		ch.likeness = likeness(c.spelling(before[0]), c.spelling(after[0]))
	}
	ch.lost, ch.gained = without(before, after), without(after, before)
	return ch
}

// contents returns, sorted, the senses of the words among tokens and the ids of
// the protected pieces that could be moved.
func contents(text string, tokens []token) []rune {
	items := make([]rune, 0, len(tokens))
	for i := range tokens {
		if t := &tokens[i]; t.kind == markup && t.to-t.from > 2 && text[t.to-1] != '{' {
			items = append(items, t.id)
		}
	}
	for t := range flat(tokens) {
		if t.kind == word {
			items = append(items, t.sense)
		}
	}
	slices.Sort(items)
	return items
}

func (c *comparison) spelling(id rune) string { return c.vocabulary.entries[id].spelling }

// without returns what is in the sorted list a more often than in b.
func without(a, b []rune) []rune {
	var rest []rune
	for _, item := range a {
		for len(b) > 0 && b[0] < item {
			b = b[1:]
		}
		if len(b) > 0 && b[0] == item {
			b = b[1:]
		} else {
			rest = append(rest, item)
		}
	}
	return rest
}

func meet(a, b [2]int32) bool { return a[0] <= b[1] && b[0] <= a[1] }

func sameSentence(a, b change) bool {
	return meet(a.sentences, b.sentences) || meet(a.newSentences, b.newSentences)
}

// around returns the entries of a sorted list that are nearest to at.
func around(list []int, at int) []int {
	i := sort.SearchInts(list, at)
	return list[max(i-maxCandidates, 0):min(i+maxCandidates, len(list))]
}

// linkMoves links a change that loses words to one that gains them. The
// farther apart they are, the more they must share.
func (c *comparison) linkMoves(changes changeList) {
	losers, gained := map[rune][]int{}, map[rune]bool{}
	for i, ch := range changes {
		for _, item := range slices.Compact(slices.Clone(ch.lost)) {
			losers[item] = append(losers[item], i)
		}
		for _, item := range ch.gained {
			gained[item] = true
		}
	}
	// exchanges marks the changes that lose what another gains, or the reverse.
	exchanges := make([]bool, len(changes))
	for j, to := range changes {
		exchanges[j] = slices.ContainsFunc(to.lost, func(item rune) bool { return gained[item] }) ||
			slices.ContainsFunc(to.gained, func(item rune) bool { return losers[item] != nil })
		// A misspelling that is found nowhere else has not moved.
		if to.likeness != unlike && (len(to.lost) == 0 || !gained[to.lost[0]]) {
			continue
		}
		shared := map[int][]rune{}
		for _, item := range slices.Compact(slices.Clone(to.gained)) {
			for _, i := range around(losers[item], j) {
				shared[i] = append(shared[i], item)
			}
		}
		for i, items := range shared {
			if c.isMove(changes[i], to, items) {
				changes.link(i, j, true)
			}
		}
	}
	// Without such a pair no sentence has moved.
	if slices.Contains(exchanges, true) {
		c.linkMovedSentences(changes, exchanges)
	}
}

// isWeighty is true of what is seldom in two places by chance.
func (c *comparison) isWeighty(id rune) bool {
	return len(c.spelling(id)) != 1 && !isA("function", c.spelling(id))
}

func (c *comparison) isMove(from, to change, shared []rune) bool {
	weighty := slices.ContainsFunc(shared, c.isWeighty)
	corrections := from.likeness != unlike && to.likeness != unlike
	switch {
	case weighty && meet(from.paragraphs, to.paragraphs):
		return true
	case sameSentence(from, to):
		if corrections {
			return false
		}
		// An article dropped here and added there is no move worth holding.
		w := c.spelling(shared[0])
		slight := len(shared) == 1 && (len(w) == 1 || w == "an" || w == "the")
		first, last := min(from.a0, to.a0), max(from.a1, to.a1)
		return !slight || last-first <= maxBridgedTokens && !slices.ContainsFunc(c.old[first:last], notProse)
	case len(shared) == 1:
		return weighty && len(from.lost)+len(from.gained)+len(to.lost)+len(to.gained) == 2
	}
	return (weighty || len(shared) > 2) && 5*len(shared) >= 3*min(len(from.lost), len(to.gained))
}

// sentence is one that some change touches.
type sentence struct {
	words   []rune
	changes []int
}

func touchedSentences(text string, tokens []token, changes []change, touched func(change) [2]int32) []sentence {
	sentences := make([]sentence, tokens[len(tokens)-1].sentence+1)
	for i, ch := range changes {
		for s := touched(ch)[0]; s <= touched(ch)[1]; s++ {
			sentences[s].changes = append(sentences[s].changes, i)
		}
	}
	for from, to := 0, 0; from < len(tokens); from = to {
		for to < len(tokens) && tokens[to].sentence == tokens[from].sentence {
			to++
		}
		if s := &sentences[tokens[from].sentence]; s.changes != nil {
			s.words = contents(text, tokens[from:to])
		}
	}
	return sentences
}

// overlap is the share of two sorted lists that they have in common.
func overlap(a, b []rune) float64 {
	common := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			common, i, j = common+1, i+1, j+1
		}
	}
	return 2 * float64(common) / float64(max(len(a)+len(b), 1))
}

// linkMovedSentences finds a sentence that is more like one elsewhere in the
// revision than like the one it is aligned with. When sentences of one pattern
// change places, alignment sees only a few words replaced.
func (c *comparison) linkMovedSentences(changes changeList, exchanges []bool) {
	const alike, longest = 0.6, 400 // a share of the words; the words of a sentence worth tracing
	old := touchedSentences(c.text, c.old, changes, func(ch change) [2]int32 { return ch.sentences })
	revised := touchedSentences(c.revised, c.new, changes, func(ch change) [2]int32 { return ch.newSentences })
	holders := map[rune][]int{}
	for n, s := range revised {
		if len(s.words) > longest {
			continue
		}
		for _, item := range s.clues() {
			holders[item] = append(holders[item], n)
		}
	}
	for n, s := range old {
		if len(s.words) == 0 || len(s.words) > longest || !slices.ContainsFunc(s.changes, func(i int) bool { return exchanges[i] }) {
			continue
		}
		own, best := c.counterpart(changes, s, int32(n)), -1
		score := alike
		if own >= 0 && len(revised[own].words) <= 2*longest {
			score = max(score, overlap(s.words, revised[own].words))
		}
		for _, clue := range rarest(s.clues(), holders) {
			for _, other := range around(holders[clue], n) {
				if o := overlap(s.words, revised[other].words); o > score {
					best, score = other, o
				}
			}
		}
		if best >= 0 {
			for _, i := range slices.Concat(s.changes, revised[best].changes) {
				changes.link(s.changes[0], i, true)
			}
		}
	}
}

// clues gives the words by which a sentence is found, and a hash of them all, which finds it
// even if each is common. The hash is negative, and so is no id itself.
func (s sentence) clues() []rune {
	const multiplier = 16777619 // FNV's prime
	var hash rune
	for _, item := range s.words {
		hash = (hash ^ item) * multiplier
	}
	return append(slices.Compact(slices.Clone(s.words)), hash|math.MinInt32)
}

// rarest returns the few clues that the fewest sentences hold.
func rarest(clues []rune, holders map[rune][]int) []rune {
	const few = 3
	var best [few]rune
	var counts [few]int
	for _, clue := range clues {
		count := len(holders[clue])
		for i := 0; i < few && count > 0; i++ {
			if counts[i] == 0 || count < counts[i] {
				best[i], clue = clue, best[i]
				counts[i], count = count, counts[i]
			}
		}
	}
	return slices.DeleteFunc(best[:], func(clue rune) bool { return clue == 0 })
}

// counterpart returns the revised sentence that keeps most of an old one, or -1.
func (c *comparison) counterpart(changes []change, s sentence, number int32) int {
	kept := map[int32]int{}
	// Kept text may be cut into more tokens on one side, so both need their bounds.
	first := changes[s.changes[0]]
	for a, b := first.a0-1, first.b0-1; a > 0 && b > 0 && c.old[a].sentence == number; a, b = a-1, b-1 {
		kept[c.new[b].sentence]++
	}
	for _, i := range s.changes {
		end := len(c.old) - 1
		if i+1 < len(changes) {
			end = changes[i+1].a0
		}
		for a, b := changes[i].a1, changes[i].b1; a < end && b < len(c.new) && c.old[a].sentence == number; a, b = a+1, b+1 {
			kept[c.new[b].sentence]++
		}
		if changes[i].likeness != unlike {
			kept[changes[i].newSentences[0]]++
		}
	}
	best := int32(-1)
	for n, count := range kept {
		if count > kept[best] || count == kept[best] && n < best {
			best = n
		}
	}
	return int(best)
}
