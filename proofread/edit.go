// Package proofread turns a revision of a manuscript into edits that cannot
// damage it. The splitter cuts a revision into word-level edits, and holds back
// each one that touches protected source or changes a number. Whichever of the
// other edits are applied, in any subset, the protected source stays byte for
// byte the same and no word is dropped or doubled. Revisions come from a model,
// from the built-in checker or from the caller, and none is trusted.
package proofread

import (
	"cmp"
	"slices"
	"strings"

	"galley/internal/diag"
)

// Kind says why an edit is held.
type Kind string

// The reasons for holding an edit. The first eight name the protected source
// that it touches or would add.
const (
	KindMaths       Kind = "maths"
	KindCitation    Kind = "citation"
	KindReference   Kind = "reference"
	KindComment     Kind = "comment"
	KindCommand     Kind = "command"
	KindEnvironment Kind = "environment"
	KindVerbatim    Kind = "verbatim"
	KindParagraph   Kind = "paragraph"
	// KindNumber changes a number or its unit.
	KindNumber Kind = "number"
	// KindTie drops a ~.
	KindTie Kind = "tie"
	// KindSpecial adds a character that is syntax, such as a bare % or &.
	KindSpecial Kind = "special"
	// KindCharacter adds a character that is invisible, or that the document
	// may be unable to hold or to typeset.
	KindCharacter Kind = "character"
	// KindRewrite adds or drops more words than proofreading does.
	KindRewrite Kind = "rewrite"
)

// Edit replaces the bytes from From to To, which are Delete, with Insert.
type Edit struct {
	// ID counts from 1 through the safe and the held edits, in source order.
	ID     int    `json:"id"`
	From   int    `json:"from"`
	To     int    `json:"to"`
	Delete string `json:"delete"`
	Insert string `json:"insert"`
	Reason string `json:"reason,omitempty"`
	// Kind is set for a held edit.
	Kind Kind `json:"kind,omitempty"`
	// Group is shared by held edits that only make sense together. It is the ID
	// of the first. Safe edits have none: those that belong together are one edit.
	Group int `json:"group,omitempty"`
}

// Result is a revision, split. No two of its edits overlap.
type Result struct {
	// Edits are safe, in any subset.
	Edits []Edit `json:"edits"`
	// Held edits need the writer's explicit consent.
	Held []Edit `json:"held"`
	// Text is the old text with the safe edits.
	Text string `json:"text"`
}

// Select returns the edits with the given IDs, safe or held, and the rest of
// their groups, in source order.
func (r Result) Select(ids []int) ([]Edit, error) {
	all := inOrder(r.Edits, r.Held)
	wanted := map[int]bool{}
	for _, id := range ids {
		i, found := slices.BinarySearchFunc(all, id, func(e Edit, id int) int { return e.ID - id })
		if !found {
			return nil, diag.Errorf(diag.CodeNotFound, "there is no edit %d; the edits are numbered from 1 to %d", id, len(all))
		}
		wanted[cmp.Or(all[i].Group, id)] = true
	}
	return slices.DeleteFunc(all, func(e Edit) bool { return !wanted[cmp.Or(e.Group, e.ID)] }), nil
}

func inOrder(safe, held []Edit) []Edit {
	all := slices.Concat(safe, held)
	slices.SortFunc(all, func(a, b Edit) int { return a.ID - b.ID })
	return all
}

// Apply returns old with the edits. It refuses edits that overlap, or that were
// made for another text.
func Apply(old string, edits []Edit) (string, error) {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.From-b.From, a.To-b.To, a.ID-b.ID) })
	var text strings.Builder
	done := 0
	for _, e := range edits {
		if e.From < done || e.To < e.From || e.To > len(old) || old[e.From:e.To] != e.Delete {
			return "", diag.Errorf(diag.CodeConflict, "the edit at bytes %d-%d overlaps another or does not fit the text; ask for the edits again", e.From, e.To)
		}
		text.WriteString(old[done:e.From])
		text.WriteString(e.Insert)
		done = e.To
	}
	text.WriteString(old[done:])
	return text.String(), nil
}

// number gives edits, which are in source order, their IDs from first on, and
// makes each group's number the ID of its first edit.
func number(edits []Edit, first int) {
	firstOf := map[int]int{}
	for i := range edits {
		e := &edits[i]
		e.ID = first + i
		if e.Group != 0 {
			firstOf[e.Group] = cmp.Or(firstOf[e.Group], e.ID)
			e.Group = firstOf[e.Group]
		}
	}
}

// partition separates safe edits from held ones. Neither list is nil.
func partition(edits []Edit) (safe, held []Edit) {
	safe, held = []Edit{}, []Edit{}
	for _, e := range edits {
		if e.Kind == "" {
			safe = append(safe, e)
		} else {
			held = append(held, e)
		}
	}
	return safe, held
}
