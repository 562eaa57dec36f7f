package annotations

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"
)

// kind says what an event did.
type kind string

const (
	kindAdd      kind = "add"
	kindUpdate   kind = "update"
	kindRenumber kind = "renumber"
	kindReply    kind = "reply"
	kindQuestion kind = "question"
	kindProposal kind = "proposal"
	kindFailure  kind = "failure"
	kindAccept   kind = "accept"
	kindReject   kind = "rejection"
	kindUndo     kind = "undo"
	kindRedo     kind = "redo"
	kindResolve  kind = "resolve"
	kindReopen   kind = "reopen"
)

// event is one line of an annotation's file. Lines are only ever added, so git
// merges two branches by keeping the lines of both.
type event struct {
	Version int  `json:"version"`
	Kind    kind `json:"kind"`
	// Turn is one more than that of any event its author had seen. It orders
	// events where clocks differ.
	Turn   int       `json:"turn"`
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	Author string    `json:"author,omitempty"`
	Number int       `json:"number,omitempty"`
	// Text is the note, reply, question, reason or failure.
	Text   string `json:"text,omitempty"`
	Intent string `json:"intent,omitempty"`
	// Page and Origin tell of the PDF comment that this came from.
	Page   int    `json:"page,omitempty"`
	Origin string `json:"origin,omitempty"`
	// Base is the passage that a proposal revises. Its Edits count from Base's start.
	Base  string `json:"base,omitempty"`
	Edits []Edit `json:"edits,omitempty"`
	// Target is the proposal that is decided on, or the accept that is undone or redone.
	Target string `json:"target,omitempty"`
	// Decided lists the edits that are accepted or rejected. Final ends the round, which
	// on an accept of the first release dropped the held edits.
	Decided []int `json:"decided,omitempty"`
	Final   bool  `json:"final,omitempty"`
	// Place pins the annotation, or pins it anew.
	Place *place `json:"place,omitempty"`
}

// check refuses an event that later code could not rely on.
func (e *event) check() error {
	if e.Version < 1 || e.ID == "" || e.Number < 0 || e.Number > maxNumber || e.Kind == kindAdd && (e.Place == nil || e.Number == 0) {
		return errors.New("it is not an event")
	}
	done := 0
	for _, edit := range e.Edits {
		if edit.From < done || edit.To < edit.From || edit.To > len(e.Base) || e.Base[edit.From:edit.To] != edit.Delete {
			return errors.New("its edits do not fit its passage")
		}
		done = edit.To
	}
	return nil
}

// thread is an annotation's file, and the state that its events add up to.
type thread struct {
	name   string
	data   []byte
	events []event

	number       int
	note, intent string
	place        *place
	status       Status
	replies      []Reply
	// latest is the text of the last question or failure.
	latest string
	round  *round
	undone map[string]bool
}

// round is a proposal, and the decision on each of its edits.
type round struct {
	event
	states []EditState
	// ended says that nothing is left to decide.
	ended bool
}

// hasProposal reports whether a proposal waits for the writer's decision.
func (t *thread) hasProposal() bool { return t.round != nil && !t.round.ended && !t.status.Closed() }

func (t *thread) id() string { return t.events[0].ID }

// replay works out the state. It fails if the event that made the annotation is lost.
func (t *thread) replay() error {
	slices.SortStableFunc(t.events, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.Turn, b.Turn), a.Time.Compare(b.Time), strings.Compare(a.ID, b.ID))
	})
	t.events = slices.CompactFunc(t.events, func(a, b event) bool { return a.ID == b.ID })
	if len(t.events) == 0 || t.events[0].Kind != kindAdd {
		return errors.New("it does not begin with an annotation")
	}
	*t = thread{name: t.name, data: t.data, events: t.events, status: StatusOpen, undone: map[string]bool{}}
	for _, e := range t.events {
		if e.Kind == kindUndo || e.Kind == kindRedo {
			t.undone[e.Target] = e.Kind == kindUndo
		}
	}
	for i := range t.events {
		if !t.undone[t.events[i].ID] {
			t.apply(&t.events[i])
		}
	}
	return nil
}

func (t *thread) apply(e *event) {
	t.number, t.place = cmp.Or(e.Number, t.number), cmp.Or(e.Place, t.place)
	reply := Reply{Kind: string(e.Kind), Author: e.Author, Text: e.Text, Time: e.Time}
	switch e.Kind {
	case kindAdd, kindUpdate:
		t.note, t.intent = e.Text, e.Intent
		if t.status == StatusFailed || t.status == StatusRejected {
			t.status = StatusOpen
		}
	case kindReply:
		t.status, t.replies = StatusOpen, append(t.replies, reply)
	case kindQuestion:
		t.status, t.latest, t.replies = StatusAsked, e.Text, append(t.replies, reply)
	case kindFailure:
		t.status, t.latest = StatusFailed, e.Text
	case kindProposal:
		t.round = &round{event: *e, states: slices.Repeat([]EditState{EditPending}, len(e.Edits))}
		reply.Revised = t.round.revised(func(int) bool { return true })
		t.status, t.replies = StatusProposed, append(t.replies, reply)
	case kindAccept:
		t.decide(e, EditAccepted)
	case kindReject:
		t.decide(e, EditRejected)
		if e.Final || e.Text != "" {
			t.replies = append(t.replies, reply)
		}
	case kindResolve:
		t.status = StatusResolved
	case kindReopen:
		t.status = StatusOpen
	default:
	}
}

func (t *thread) decide(e *event, state EditState) {
	r := t.round
	if r == nil || r.ID != e.Target {
		return
	}
	for i, edit := range r.Edits {
		if r.states[i] == EditPending && slices.Contains(e.Decided, edit.ID) {
			r.states[i] = state
		}
	}
	// An accept that was undone leaves its edits pending, and the round with them.
	allDecided := !slices.Contains(r.states, EditPending)
	switch {
	case slices.Contains(r.states, EditAccepted) && (allDecided || e.Final && state == EditAccepted):
		t.status, r.ended = StatusAccepted, true
	case allDecided:
		t.status, r.ended = StatusRejected, true
	}
}
