package annotations

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"galley/internal/diag"
	"galley/internal/panics"
	"galley/internal/project"
	"galley/references/library"
	"galley/relay"
)

// Reviser runs revision rounds. All of them together leave one of the relay's slots
// to Proofread, if it has several.
type Reviser struct {
	Relay *relay.Relay
	slots relay.Slots
}

// Round asks for a round of revisions.
type Round struct {
	Project *project.Project
	Model   relay.Model
	// Numbers are the annotations to revise. With none, it is all that are open,
	// rejected or failed, and those whose proposal is stale.
	Numbers []int
	// Progress is called at the start, and then with each annotation that got its
	// answer, one call at a time.
	Progress func(done, total int, latest *Annotation)
}

// Outcome is what a round did.
type Outcome struct {
	// Annotations are those that were put to the model, as they are now.
	Annotations []Annotation `json:"annotations"`
	Skipped     []Skipped    `json:"skipped"`
}

// Skipped is an annotation that was left as it was.
type Skipped struct {
	Number int    `json:"number"`
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

func skipped(number int, err error) Skipped {
	return Skipped{Number: number, Code: diag.From(err).Code, Reason: err.Error()}
}

// Revise puts each annotation to the model as a text task of its own. One that
// fails does not stop the rest. Each answer is stored as it comes, so a round
// that is cancelled keeps those it has.
func (r *Reviser) Revise(ctx context.Context, round Round) (Outcome, error) {
	outcome := Outcome{Annotations: []Annotation{}, Skipped: []Skipped{}}
	due, err := round.due(&outcome)
	if err != nil {
		return outcome, err
	}
	var mu sync.Mutex
	var tasks panics.Group
	done := 0
	round.Progress(done, len(due), nil)
	for _, t := range due {
		if r.slots.Take(ctx, max(round.Model.Requests()-1, 1)) != nil {
			break
		}
		tasks.Go(func() {
			defer r.slots.Free()
			revised, err := r.revise(ctx, round, t)
			mu.Lock()
			defer mu.Unlock()
			done++
			if err != nil {
				outcome.Skipped = append(outcome.Skipped, skipped(t.number, err))
				round.Progress(done, len(due), nil)
				return
			}
			outcome.Annotations = append(outcome.Annotations, revised)
			round.Progress(done, len(due), &revised)
		})
	}
	if err := tasks.Err(); err != nil {
		return outcome, err
	}
	slices.SortFunc(outcome.Annotations, func(a, b Annotation) int { return a.Number - b.Number })
	slices.SortFunc(outcome.Skipped, func(a, b Skipped) int { return a.Number - b.Number })
	return outcome, ctx.Err()
}

// due lists the annotations that the round is to revise.
func (round Round) due(outcome *Outcome) ([]*thread, error) {
	s, err := readStore(round.Project)
	if err != nil {
		return nil, err
	}
	for _, number := range round.Numbers {
		if _, err := s.find(number); err != nil {
			return nil, err
		}
	}
	files := newFiles(round.Project)
	var due []*thread
	for _, t := range s.threads {
		wanted := t.status == StatusOpen || t.status == StatusRejected || t.status == StatusFailed
		if len(round.Numbers) > 0 {
			wanted = slices.Contains(round.Numbers, t.number)
		} else if t.status == StatusProposed {
			_, fresh := t.round.inFile(files.locate(t.place))
			wanted = !fresh
		}
		if !wanted {
			continue
		}
		if _, err := files.revisable(t); err != nil {
			outcome.Skipped = append(outcome.Skipped, skipped(t.number, err))
		} else {
			due = append(due, t)
		}
	}
	return due, nil
}

func (r *Reviser) revise(ctx context.Context, round Round, t *thread) (_ Annotation, err error) {
	defer panics.Recover(&err) // One annotation's fault must not cost the others their answers.
	// The writer may have typed on while this one waited for its turn.
	now := newFiles(round.Project)
	at, err := now.revisable(t)
	if err != nil {
		return Annotation{}, err
	}
	e, err := r.askModel(ctx, round, t, now, at)
	if diag.Is(err, diag.CodeCanceled) {
		return Annotation{}, err
	}
	if err != nil {
		e = event{Kind: kindFailure, Text: fmt.Sprintf("%.*s", maxNoteChars, err)}
	}
	e.Author = round.Model.String()
	return change(round.Project, t.number, func(current *thread, _ *files) (event, error) {
		isNews := func(e event) bool {
			return e.Kind != kindRenumber && !slices.ContainsFunc(t.events, func(seen event) bool { return seen.ID == e.ID })
		}
		if current.id() != t.id() || slices.ContainsFunc(current.events, isNews) {
			return event{}, diag.Errorf(diag.CodeConflict, "annotation %d changed while the model worked, so its answer was dropped", t.number)
		}
		return e, nil
	})
}

// askModel gives the model's proposal or question.
func (r *Reviser) askModel(ctx context.Context, round Round, t *thread, files *files, at located) (event, error) {
	writer := writerName(round.Project, "")
	var all, citable []reference
	var evidence []library.Passage
	if t.wantsCitation() {
		evidence = files.evidence(at.file, at.text()+" "+t.note)
		all = files.bibliography(at.file)
		citable = fitting(all, t.note+" "+t.history(writer)+" "+at.text())
	}
	reply, err := r.Relay.Run(ctx, relay.Request{
		Caller: round.Project.Caller, Model: round.Model, Purpose: relay.PurposeGeneral,
		System: reviseInstructions, Prompt: t.prompt(writer, at, citable, len(all)-len(citable), evidence),
	})
	if err != nil {
		return event{}, err
	}
	a, err := parseAnswer(reply)
	if err != nil || a.question != "" {
		return event{Kind: kindQuestion, Text: a.question}, err
	}
	e, err := files.proposal(t, at, a.revision, citable)
	if err != nil && a.reason != "" {
		err = fmt.Errorf("%w (the model says: %s)", err, a.reason)
	}
	e.Text = a.reason
	return e, err
}
