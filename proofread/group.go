package proofread

import (
	"cmp"
	"slices"
)

// changeList is the changes of a comparison in order. Those that only make sense together are linked into groups.
type changeList []change

// last returns the last change of i's group.
func (l changeList) last(i int) int {
	for l[i].parent != i {
		l[i].parent = l[l[i].parent].parent
		i = l[i].parent
	}
	return i
}

func (l changeList) link(i, j int, binding bool) {
	if i == j {
		return
	}
	l[i].member, l[j].member = true, true
	if binding {
		l[i].binding, l[j].binding = true, true
	}
	i, j = l.last(i), l.last(j)
	l[min(i, j)].parent = max(i, j)
}

// edits turns hunks into edits. Groups that overlap are held together.
func (c *comparison) edits(hunks []hunk) []Edit {
	changes := make(changeList, len(hunks))
	for i, h := range hunks {
		changes[i] = c.describe(h)
		changes[i].parent = i
	}
	c.linkMoves(changes)
	c.linkRewrites(changes)
	c.linkDelimiters(changes)
	c.linkAgreement(changes)

	var edits []Edit
	for first := 0; first < len(changes); {
		last := first
		for i := first; i <= last; i++ {
			last = max(last, changes.last(i))
		}
		whole := c.edit(span(changes[first].hunk, changes[last].hunk))
		if first == last || whole.Kind == "" {
			edits = append(edits, whole)
		} else {
			edits = append(edits, c.hold(changes[first:last+1], whole)...)
		}
		first = last + 1
	}
	return slices.DeleteFunc(edits, func(e Edit) bool { return e.Delete == e.Insert })
}

// span returns the hunk that runs from the start of first to the end of last.
func span(first, last hunk) hunk {
	first.a1, first.b1, first.tightRight = last.a1, last.b1, last.tightRight
	return first
}

// hold holds a group, whose extent is whole. Independent edits inside that
// extent go free, and divide the group into several held edits.
func (c *comparison) hold(changes []change, whole Edit) []Edit {
	moved := map[int32]bool{}
	for _, ch := range changes {
		if ch.binding {
			moved[ch.sentences[0]], moved[ch.sentences[1]] = true, true
		}
	}
	belongs := func(ch change) bool {
		return ch.member || ch.likeness != respelt && (moved[ch.sentences[0]] || moved[ch.sentences[1]])
	}
	var edits []Edit
	var parts []int
	var kind Kind
	for i := 0; i < len(changes); i++ {
		if !belongs(changes[i]) {
			edits = append(edits, c.edit(changes[i].hunk))
			continue
		}
		first := i
		for i+1 < len(changes) && belongs(changes[i+1]) && changes[i+1].a0-changes[i].a1 <= maxBridgedTokens {
			i++
		}
		parts = append(parts, len(edits))
		edits = append(edits, c.edit(span(changes[first].hunk, changes[i].hunk)))
		kind = cmp.Or(kind, edits[len(edits)-1].Kind)
	}
	for _, at := range parts {
		edits[at].Kind = cmp.Or(edits[at].Kind, kind, whole.Kind)
		if len(parts) > 1 {
			edits[at].Group = whole.From + 1
		}
	}
	return edits
}

// maxBridgedTokens bounds the unchanged text that one held edit repeats to stay
// in one piece: a long paragraph.
const maxBridgedTokens = 400
