package annotations

import (
	"cmp"
	"strings"

	"galley/internal/diag"
	"galley/internal/project"
)

// change adds the event that decide gives to an annotation, and returns the
// annotation as it then is. A decide that gives no kind of event changes nothing.
func change(p *project.Project, number int, decide func(*thread, *files) (event, error)) (changed Annotation, err error) {
	err = editStore(p, func(s *store) error {
		t, err := s.find(number)
		if err != nil {
			return err
		}
		files := newFiles(p)
		e, err := decide(t, files)
		if err == nil && e.Kind != "" {
			err = s.record(t, e)
		}
		if err == nil {
			changed = t.view(files.locate(t.place))
		}
		return err
	})
	return changed, err
}

func checkText(what, text string) error {
	if strings.TrimSpace(text) == "" {
		return diag.Errorf(diag.CodeInvalidInput, "the %s is empty", what)
	}
	return checkLength(what, text, maxNoteChars)
}

// checkNotClosed keeps models and agents away from what the writer has closed.
func (t *thread) checkNotClosed() error {
	if t.status.Closed() {
		return diag.Errorf(CodeClosed, "annotation %d is %s; only the writer can open it again", t.number, t.status)
	}
	return nil
}

// Answer adds a reply, which opens the annotation for another round. A proposal still stands.
func Answer(p *project.Project, number int, text, author string) (Annotation, error) {
	if err := cmp.Or(checkText("answer", text), checkLength("author's name", author, maxAuthorChars)); err != nil {
		return Annotation{}, err
	}
	return change(p, number, func(*thread, *files) (event, error) {
		return event{Kind: kindReply, Author: writerName(p, author), Text: strings.TrimSpace(text)}, nil
	})
}

// Ask puts a question to the writer.
func Ask(p *project.Project, number int, question, author string) (Annotation, error) {
	if err := checkText("question", question); err != nil {
		return Annotation{}, err
	}
	return change(p, number, func(t *thread, _ *files) (event, error) {
		return event{Kind: kindQuestion, Author: author, Text: strings.TrimSpace(question)}, t.checkNotClosed()
	})
}

// Resolve closes an annotation and leaves the text as it is, or with reopen opens it again.
func Resolve(p *project.Project, number int, reopen bool) (Annotation, error) {
	return change(p, number, func(t *thread, _ *files) (event, error) {
		switch {
		case reopen && t.status != StatusOpen:
			return event{Kind: kindReopen, Author: writerName(p, "")}, nil
		case !reopen && t.status != StatusResolved:
			return event{Kind: kindResolve, Author: writerName(p, "")}, nil
		}
		return event{}, nil
	})
}

// Delete removes an annotation with its replies, for good. Its number is not given again.
func Delete(p *project.Project, number int) (deleted Annotation, err error) {
	err = editStore(p, func(s *store) error {
		t, err := s.find(number)
		if err != nil {
			return err
		}
		deleted = t.view(newFiles(p).locate(t.place))
		return s.dir.Remove(t.name)
	})
	return deleted, err
}

// Update changes an annotation's note, intent or passage. What is nil or zero stays
// as it is, and a target with no path is in the annotation's own file.
func Update(p *project.Project, number int, text, intent *string, target Target) (Annotation, error) {
	return change(p, number, func(t *thread, files *files) (e event, err error) {
		note := Note{Text: *cmp.Or(text, &t.note), Intent: *cmp.Or(intent, &t.intent)}
		if err := note.check(); err != nil {
			return e, err
		}
		e = event{Kind: kindUpdate, Author: writerName(p, ""), Text: strings.TrimSpace(note.Text), Intent: note.Intent}
		if target != (Target{}) {
			target.Path = cmp.Or(target.Path, t.view(files.locate(t.place)).Path)
			e.Place, err = files.pinTarget(target)
		}
		return e, err
	})
}
