package annotations

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"galley/internal/diag"
	"galley/internal/history"
	"galley/internal/project"
)

const (
	passage = "Owls is very quiet fliers, at $v=3$, and they hunts at night."
	paper   = "\\documentclass{article}\n\\begin{document}\nThe café is near the wood.\n" + passage + "\nHerons wade, and herons wait.\n\\bibliography{refs}\n\\end{document}\n"
)

type fixture struct {
	testing.TB
	p *project.Project
}

func newFixture(t *testing.T) fixture {
	p, err := project.Open(t.TempDir(), project.Caller{Env: []string{"USER=writer", "PATH=" + os.Getenv("PATH")}})
	f := fixture{t, p}
	f.must(err)
	f.put("main.tex", paper)
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) got(a Annotation, err error) Annotation { f.Helper(); f.must(err); return a }

func (f fixture) fails(code string) func(Annotation, error) {
	return func(_ Annotation, err error) {
		f.Helper()
		if !diag.Is(err, code) {
			f.Fatalf("got %v, want %s", err, code)
		}
	}
}

func (f fixture) put(path, text string) {
	f.must(os.MkdirAll(filepath.Dir(f.p.Abs(path)), 0o755))
	f.must(os.WriteFile(f.p.Abs(path), []byte(text), 0o644))
}

func (f fixture) text(path string) string {
	data, err := os.ReadFile(f.p.Abs(path))
	f.must(err)
	return string(data)
}

func (f fixture) add(quote, note string) Annotation {
	f.Helper()
	return f.got(Add(f.p, Target{Path: "main.tex", Quote: quote}, Note{Text: note}))
}

func (f fixture) list() Listing {
	f.Helper()
	listing, err := List(f.p, Filter{Closed: true})
	f.must(err)
	return listing
}

func (f fixture) accept(number int, edits ...int) (Annotation, error) {
	a, _, err := Accept(f.p, Decision{Number: number, Edits: edits})
	return a, err
}

func (f fixture) undo(step int) *history.Entry {
	f.Helper()
	entry, err := history.Undo(f.p, step)
	f.must(err)
	_, err = FollowHistory(f.p, entry)
	f.must(err)
	return entry
}

// proposed gives annotation 1 a proposal of three edits, of which the second is held.
func (f fixture) proposed() Annotation {
	f.Helper()
	f.add(passage, "grammar")
	return f.got(Propose(f.p, 1, []Replacement{{"hunts", "hunt"}, {"Owls is", "Owls are"}, {"v=3", "v=4"}}, "agreement", "agent"))
}

func (f fixture) equal(got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Fatalf("got %v, want %v", got, want)
	}
}

func TestAddRefusesWhatItCannotPinDown(t *testing.T) {
	f := newFixture(t)
	note := Note{Text: "x"}
	for code, targets := range map[string][]Target{
		CodeQuoteNotFound:       {{Path: "main.tex", Quote: "Eagles"}, {Path: "main.tex", Quote: "Owls", Line: 1}, {Path: "main.tex", Quote: " "}},
		CodeQuoteAmbiguous:      {{Path: "main.tex", Quote: "erons wa"}},
		diag.CodeInvalidInput:   {{}, {Path: "main.tex"}, {Path: "main.tex", Line: 99}, {Path: "main.tex", From: 5, To: 9999}, {Path: "main.tex", To: strings.Index(paper, "é") + 1}},
		diag.CodeOutsideProject: {{Path: "../main.tex", Line: 1}, {Path: ".git/config", Line: 1}},
		diag.CodeConflict:       {{Path: "main.tex", To: 5, Version: "older"}},
		diag.CodeTooLarge:       {{Path: "main.tex", Quote: strings.Repeat("x", maxPassageChars+1)}},
	} {
		for _, target := range targets {
			f.fails(code)(Add(f.p, target, note))
		}
	}
	f.fails(diag.CodeInvalidInput)(Add(f.p, Target{Path: "main.tex", Line: 1}, Note{Text: "x", Intent: "destroy"}))
	f.equal(len(f.list().Annotations), 0)
	if _, err := os.Stat(f.p.Abs(".galley")); err == nil {
		t.Error("a refused add or a listing made .galley")
	}
	f.equal(f.add("wood. Owls", "across lines").Quote, "wood.\nOwls")
}

func TestAnchorsReportWhatBecameOfTheirPassage(t *testing.T) {
	f := newFixture(t)
	f.add(passage, "note")
	check := func(want string) {
		t.Helper()
		a := f.list().Annotations[0]
		f.equal(fmt.Sprint(a.Path, ":", a.Line, " ", a.AnchorStatus, " ", a.Changed), want)
	}
	check("main.tex:4 exact false")
	f.put("main.tex", strings.Replace(paper, "near", "far from", 1))
	check("main.tex:4 exact false")
	f.put("main.tex", "% draft\n"+strings.Replace(paper, "quiet", "silent", 1))
	check("main.tex:5 moved true")
	f.put("main.tex", strings.Replace(paper, passage, passage+" "+passage, 1))
	check("main.tex:4 ambiguous false")

	f.put("old-draft.tex", paper)
	f.put("main.tex", strings.Replace(paper, passage, "", 1))
	check("main.tex:4 missing false")
	f.put("main.tex", strings.Replace(paper, passage, `\input{parts/owls}`, 1))
	f.put("parts/owls.tex", passage)
	check("parts/owls.tex:1 moved false")
	f.must(os.Remove(f.p.Abs("main.tex")))
	check("main.tex:4 ambiguous false")
	f.must(os.RemoveAll(f.p.Abs("parts")))
	check("old-draft.tex:4 moved false")

	f.got(Update(f.p, 1, nil, new("cite"), Target{Quote: "Herons wade"}))
	check("old-draft.tex:5 exact false")
}

func TestNothingIsRevisedWhereThePlaceIsInDoubt(t *testing.T) {
	f := newFixture(t)
	f.add(passage, "note")
	replacements := []Replacement{{Find: "Owls is", Replace: "Owls are"}}
	f.got(Propose(f.p, 1, replacements, "agreement", "agent"))
	doubled := strings.Replace(paper, passage, passage+" "+passage, 1)
	f.put("main.tex", doubled)
	f.fails(CodeAnchorAmbiguous)(f.accept(1))
	f.fails(CodeAnchorAmbiguous)(Propose(f.p, 1, replacements, "agreement", "agent"))
	f.equal(f.text("main.tex"), doubled)
}

func TestAcceptKeepsTheFilesOwnBytesAndHoldsBackMaths(t *testing.T) {
	for _, saved := range []*strings.Replacer{strings.NewReplacer(), strings.NewReplacer("\n", "\r\n", "é", "\xe9"), strings.NewReplacer(`\documentclass`, "\ufeff\\documentclass")} {
		f := newFixture(t)
		before := saved.Replace(paper)
		f.put("main.tex", before)
		a := f.proposed()
		f.equal(f.text("main.tex"), before)
		f.equal(before[a.From:a.To], passage)
		for _, edit := range a.Proposal.Edits {
			f.equal(before[edit.From:edit.To], edit.Delete)
		}
		f.equal(a.Proposal.Edits[1].Held, "maths")
		revised := "Owls are very quiet fliers, at $v=3$, and they hunt at night."
		a = f.got(f.accept(1))
		f.equal([]any{a.Status, a.AnchorStatus, a.Quote}, []any{StatusProposed, AnchorExact, revised})
		f.equal(f.text("main.tex"), strings.Replace(before, passage, revised, 1))
		f.equal([]any{a.Proposal.Stale, a.Proposal.Edits[1].State}, []any{false, EditPending})
		f.fails(diag.CodeInvalidInput)(f.accept(1))
		f.equal(f.got(Reject(f.p, Decision{Number: 1})).Status, StatusAccepted)
		f.fails(CodeNoProposal)(f.accept(1))
		f.fails(CodeClosed)(Ask(f.p, 1, "Why?", "agent"))
	}
}

func TestSingleEditsAreDecidedOneByOneAndUndone(t *testing.T) {
	f := newFixture(t)
	f.proposed()
	f.equal(f.got(f.accept(1, 1)).Status, StatusProposed)
	f.fails(diag.CodeConflict)(f.accept(1, 1))
	f.fails(diag.CodeInvalidInput)(f.accept(1, 9))
	f.got(Reject(f.p, Decision{Number: 1, Edits: []int{3}}))
	a := f.got(f.accept(1, 2))
	f.equal([]any{a.Status, a.Quote}, []any{StatusAccepted, "Owls are very quiet fliers, at $v=4$, and they hunts at night."})

	f.undo(0)
	undo := f.undo(0)
	a = f.list().Annotations[0]
	f.equal([]any{a.Status, a.Proposal.Stale, a.Proposal.Edits[0].State, f.text("main.tex")}, []any{StatusProposed, false, EditPending, paper})
	f.undo(undo.ID)
	f.equal(f.list().Annotations[0].Proposal.Edits[0].State, EditAccepted)
}

func TestAnnotationsFollowRestoresAndReverts(t *testing.T) {
	f := newFixture(t)
	for i, edit := range []Replacement{{"Owls is", "Owls are"}, {"Herons wade", "Herons stand"}} {
		f.add(edit.Find, "note")
		f.got(Propose(f.p, i+1, []Replacement{edit}, "reason", "agent"))
		f.got(f.accept(i + 1))
	}
	after := func(want string) func(*history.Entry, error) {
		return func(step *history.Entry, err error) {
			t.Helper()
			f.must(err)
			_, err = FollowHistory(f.p, step)
			f.must(err)
			f.equal(f.statuses(Outcome{Annotations: f.list().Annotations}, nil), want)
		}
	}
	after("[proposed proposed]")(history.Restore(f.p, 1, "", false))
	after("[accepted accepted]")(history.Undo(f.p, 0))
	after("[accepted proposed]")(history.Restore(f.p, 1, "", true))
	after("[accepted accepted]")(history.Restore(f.p, 2, "", true))
	after("[proposed accepted]")(history.Revert(f.p, 1))
	f.equal(f.text("main.tex"), strings.Replace(paper, "wade", "stand", 1))
	f.equal(f.got(f.accept(1)).Quote, "Owls are")

	// The text was put back by hand, so the undo has nothing to write.
	f.put("main.tex", strings.Replace(paper, "wade", "stand", 1))
	after("[proposed accepted]")(history.Undo(f.p, 0))
}

func TestAnAcceptInAnEditorWritesNoSource(t *testing.T) {
	f := newFixture(t)
	f.proposed()
	a, step, err := Accept(f.p, Decision{Number: 1, Edits: []int{1, 2, 3}, InEditor: true})
	f.equal([]any{err, step, a.Status, f.text("main.tex")}, []any{nil, nil, StatusAccepted, paper})
}

func TestAReplyLeavesTheProposalStanding(t *testing.T) {
	f := newFixture(t)
	seen := f.proposed().Proposal.ID
	a := f.got(Answer(f.p, 1, "Is the plural right?", ""))
	f.equal([]any{a.Status, a.Proposal.ID}, []any{StatusOpen, seen})
	f.equal(f.got(f.accept(1, 1, 2, 3)).Status, StatusAccepted)
	f.equal(f.got(Resolve(f.p, 1, true)).Proposal, "<nil>")
}

func TestAnAcceptOfTheFirstReleaseStillEndsItsRound(t *testing.T) {
	f := newFixture(t)
	f.proposed()
	a := f.got(change(f.p, 1, func(t *thread, _ *files) (event, error) {
		return event{Kind: kindAccept, Target: t.round.ID, Decided: []int{1, 3}, Final: true}, nil
	}))
	f.equal([]any{a.Status, a.Proposal}, []any{StatusAccepted, nil})
}

func TestADeletedAnnotationsNumberIsNotGivenAgain(t *testing.T) {
	f := newFixture(t)
	f.add("Owls is", "first")
	f.equal(f.got(Delete(f.p, 1)).Note, "first")
	f.fails(diag.CodeNotFound)(Delete(f.p, 1))
	f.equal([]int{f.add("Owls is", "second").Number, len(f.list().Annotations)}, "[2 1]")
}

func TestAProposalSurvivesEditsElsewhereButNotToItsPassage(t *testing.T) {
	f := newFixture(t)
	seen := f.proposed().Proposal.ID
	changed := strings.Replace(paper, "quiet", "silent", 1)
	f.put("main.tex", changed)
	f.equal(f.list().Annotations[0].Proposal.Stale, true)
	f.fails(CodeStaleProposal)(f.accept(1))
	f.equal(f.text("main.tex"), changed)

	f.got(Propose(f.p, 1, []Replacement{{"very silent", "silent"}}, "shorter", "agent"))
	_, _, err := Accept(f.p, Decision{Number: 1, Proposal: seen})
	f.fails(CodeStaleProposal)(Annotation{}, err)
	f.put("main.tex", "% draft\n"+changed)
	f.got(f.accept(1))
	f.equal(f.text("main.tex"), "% draft\n"+strings.Replace(paper, "very quiet", "silent", 1))
}

func TestEachFindOccursExactlyOnceInThePassage(t *testing.T) {
	f := newFixture(t)
	f.add("wood. Owls is very quiet fliers, at $v=3$, and they hunts at night.", "note")
	for code, replacements := range map[string][]Replacement{
		CodeQuoteNotFound: {{"Herons", "x"}}, CodeQuoteAmbiguous: {{" at ", "x"}}, diag.CodeInvalidInput: {{"very quiet", "x"}, {"quiet fliers", "y"}},
	} {
		f.fails(code)(Propose(f.p, 1, replacements, "reason", "agent"))
	}
	a := f.got(Propose(f.p, 1, []Replacement{{"wood. Owls is ", "wood. Owls are "}}, "reason", "agent"))
	f.equal(strings.HasPrefix(a.Proposal.Revised, "wood.\nOwls are very"), true)

	f.put("refs.bib", "@book{owl, title={Owls}}")
	f.got(Add(f.p, Target{Path: "refs.bib", Quote: "Owls"}, Note{Text: "note"}))
	f.fails(diag.CodeInvalidInput)(Propose(f.p, 2, []Replacement{{"Owls", "Birds"}}, "reason", "agent"))
}
