package annotations

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"galley/compile/synctex"
	"galley/internal/document"
	"galley/internal/pdf"
	"galley/internal/printed"
)

func (f fixture) open(pool *pdf.Pool, data []byte) *pdf.Document {
	doc, err := pool.Open(f.Context(), f.p.Caller, "test.pdf", data)
	f.must(err)
	return doc
}

// typeset runs plain pdflatex, so that the PDF owes nothing to Galley.
func (f fixture) typeset(pool *pdf.Pool) *Typeset {
	for range 2 {
		cmd := exec.Command("pdflatex", "-synctex=-1", "-interaction=nonstopmode", "paper.tex")
		cmd.Dir = f.p.Root
		if out, err := cmd.Output(); err != nil {
			f.Fatalf("%v\n%s", err, out)
		}
	}
	places, err := synctex.Parse([]byte(f.text("paper.synctex")))
	f.must(err)
	return &Typeset{Document: document.Document{Root: f.p.Abs("paper.tex")}, PDF: f.open(pool, []byte(f.text("paper.pdf"))), SyncTeX: places}
}

func (f fixture) addOnPage(build *Typeset, region Region) (Annotation, error) {
	target, err := TargetOnPage(f.Context(), f.p, build, region)
	if err != nil {
		return Annotation{}, err
	}
	return Add(f.p, target, Note{Text: "note"})
}

func newPaper(t *testing.T) (fixture, *pdf.Pool) {
	f, pool := newFixture(t), pdf.NewPool(1)
	t.Cleanup(pool.Close)
	f.must(os.Remove(f.p.Abs("main.tex")))
	f.must(os.CopyFS(f.p.Root, os.DirFS("../testdata/annotations")))
	return f, pool
}

func TestPrintedTextLeadsToItsSourceAndBack(t *testing.T) {
	f, pool := newPaper(t)
	build := f.typeset(pool)
	if text, err := build.PDF.Text(t.Context(), 1); err != nil || !strings.Contains(text.String(), "-\n") {
		t.Fatalf("the page must have a hyphenated word: %v", err)
	}
	cases := [][2]string{
		{"efficient flight suffices for fluffy owls,", ""},
		{"extraordinarily inconspicuous, characteristically uncompromising counterparts", ""},
		{"are notoriously difficult", `are \emph{notoriously difficult}`},
		{"naïve observer of Tyto alba", `na\"ive observer of \bird`},
		{"nothing at all when v < 3 holds [1].", "nothing\\term{silence, acoustic} at all\nwhen $v < 3$ holds~\\cite{owls}."},
		{"holds [1]", `holds~\cite{owls}`},
		{"Infrared lamps", ""},
		{"Wading", ""},
		{"strike only once.", ""},
	}
	for _, c := range cases {
		if c[1] == "" {
			c[1] = c[0]
		}
		f.equal(f.got(f.addOnPage(build, Region{Page: 1, Printed: c[0]})).Quote, c[1])
	}
	f.fails(CodeQuoteAmbiguous)(f.addOnPage(build, Region{Page: 1, Printed: "The wings make no sound"}))
	f.fails(pdf.CodePageOutOfRange)(f.addOnPage(build, Region{Page: 9, Printed: "x"}))

	// The same sentence stands in both files, and each pin must lead back to its own.
	for _, path := range []string{"paper.tex", "herons.tex"} {
		a := f.got(Add(f.p, Target{Path: path, Quote: "The wings make no sound"}, Note{Text: "note"}))
		pins, err := Pins(t.Context(), f.p, build, []Annotation{a})
		f.must(err)
		region := Region{Page: pins[0].Page, Rects: pins[0].Rects}
		back := f.got(f.addOnPage(build, region))
		f.equal([]any{back.Path, back.From, back.To}, []any{path, a.From, a.To})
	}

	picture := f.got(Add(f.p, Target{Path: "paper.tex", Quote: `$\clubsuit\diamondsuit$`}, Note{Text: "note"}))
	pins, err := Pins(t.Context(), f.p, build, []Annotation{picture})
	f.must(err)
	back := f.got(f.addOnPage(build, Region{Page: pins[0].Page, Rects: pins[0].Rects[:1]}))
	if back.Path != picture.Path || back.Line < picture.Line-1 || back.Line > picture.Line+1 {
		t.Errorf("the picture led to %s:%d", back.Path, back.Line)
	}
}

func TestASelectionReachesOverAFloatAtTheTopOfAColumn(t *testing.T) {
	f, pool := newPaper(t)
	const passage = "strike only once.\n\\newpage\nKingfishers dive"
	caption := strings.Repeat("Counts of wading birds on the marsh. ", 5)
	f.put("paper.tex", `\documentclass[twocolumn]{article}\begin{document}\vspace*{15cm}\suppressfloats\begin{table}[t]\caption{`+caption+`}\end{table}
Herons stand in shallow water for hours on end, and `+passage+` from a perch above the stream.\end{document}`)
	build := f.typeset(pool)
	a := f.got(f.addOnPage(build, Region{Page: 1, Printed: "strike only once. Table 1: " + caption + "Kingfishers dive"}))
	f.equal(a.Quote, passage)
}

func TestExportedHighlightsImportIntoALaterDraft(t *testing.T) {
	f, pool := newPaper(t)
	quotes := []string{"official definition", "Kingfishers dive from a perch", "turning over pebbles as they go, and come up"}
	f.got(Add(f.p, Target{Path: "paper.tex", Quote: quotes[0]}, Note{Text: "Größe (of) \\ it", Author: "Zoë"}))
	for _, quote := range append(quotes[1:], "Dippers") {
		f.got(Add(f.p, Target{Path: "herons.tex", Quote: quote}, Note{Intent: "shorten"}))
	}
	f.got(Resolve(f.p, 4, false))
	build := f.typeset(pool)
	exported, err := Export(t.Context(), f.p, build)
	f.must(err)
	f.equal(exported.Shown, "[1 2 3]")
	reviewed, noBuild := f.open(pool, exported.PDF), func() *Typeset { return nil }
	same, err := Import(t.Context(), f.p, []document.Document{build.Document}, reviewed, noBuild)
	f.equal([]any{err, same.Known, len(same.Annotations)}, []any{nil, 3, 0})

	f.must(os.RemoveAll(f.p.Abs(".galley")))
	whole := f.text("herons.tex")
	herons, _, _ := strings.Cut(whole, "Dippers")
	f.put("herons.tex", "A new opening paragraph.\n\n"+herons)
	for _, known := range []int{0, 2} {
		imported, err := Import(t.Context(), f.p, []document.Document{build.Document}, reviewed, noBuild)
		f.equal([]any{err, imported.Known, len(imported.Unplaced)}, []any{nil, known, 1})
	}
	list := f.list().Annotations
	f.equal([]any{len(list), list[0].Quote, list[0].Author, list[0].Note, list[1].Quote, list[1].Intent}, []any{3, quotes[0], "Zoë", "Größe (of) \\ it", quotes[1], "shorten"})
	f.equal([]any{list[2].AnchorStatus, list[2].Unplaced != "", list[2].PDFPage, list[2].Intent}, "[missing true 1 shorten]")
	f.fails(CodeAnchorMissing)(Propose(f.p, 3, []Replacement{{"pebbles", "stones"}}, "reason", "agent"))

	// With its text back, the comment that was kept finds its place.
	f.put("herons.tex", whole)
	again, err := Import(t.Context(), f.p, []document.Document{build.Document}, reviewed, noBuild)
	f.must(err)
	f.equal([]any{again.Known, len(again.Unplaced), again.Annotations[0].Number, again.Annotations[0].Quote}, []any{2, 0, 3, quotes[2]})

	other := newFixture(t)
	foreign, err := Import(t.Context(), other.p, []document.Document{{Root: other.p.Abs("main.tex")}}, reviewed, noBuild)
	f.equal([]any{err, foreign.Foreign, len(foreign.Unplaced), len(other.list().Annotations)}, "[<nil> true 3 0]")

	typed := gather([]pdf.Comment{{Name: exportedPrefix + "x", Text: exportedText(list[0]) + "\rI agree."}})
	f.equal(commentText(typed[0].replies[0]), "I agree.")
}

func TestMarksOnTheReferencesLeadToTheirEntries(t *testing.T) {
	f, pool := newPaper(t)
	const (
		owls   = "@article{owls, author = {Weber, Ana}, title = {Notes on Silent Feathers}, journal = {Journal of Avian Flight}, year = 1999}\n"
		herons = "@article{herons, author = {Okoye, Ben}, title = {The Patience of Herons}, journal = {Journal of Avian Flight}, year = 2004}\n"
		swifts = "@book{swifts, author = {Lack, David}, title = {Swifts in a Tower}, publisher = {Methuen}, year = 1956}\n"
	)
	f.put("refs.bib", owls+herons+swifts)
	f.put("paper.tex", `\documentclass{article}\begin{document}Birds fly~\cite{owls,herons,swifts}.\bibliographystyle{abbrv}\bibliography{refs}\end{document}`)
	f.typeset(pool)
	bibtex := exec.Command("bibtex", "paper")
	bibtex.Dir = f.p.Root
	f.must(bibtex.Run())
	build := f.typeset(pool)
	f.must(os.Remove(f.p.Abs("paper.bbl")))
	for _, c := range [][2]string{{"2004", "2004"}, {"silent feathers", strings.TrimSpace(owls)}, {"Swifts in a Tower", "Swifts in a Tower"}} {
		a := f.got(f.addOnPage(build, Region{Page: 1, Printed: c[0]}))
		f.equal([]string{a.Path, a.Quote}, []string{"refs.bib", c[1]})
	}
	exported, err := Export(t.Context(), f.p, build)
	f.must(err)
	f.equal(len(exported.Shown), 3)

	// A mark on an entry that is gone is not given to its neighbour.
	f.must(os.RemoveAll(f.p.Abs(".galley")))
	f.put("refs.bib", owls+swifts)
	imported, err := Import(t.Context(), f.p, []document.Document{build.Document}, f.open(pool, exported.PDF), func() *Typeset { return nil })
	f.must(err)
	f.equal([]int{len(imported.Annotations), len(imported.Unplaced)}, "[2 1]")
}

func TestAMarkOnDeletedTextIsNotGivenToALikePhrase(t *testing.T) {
	f, pool := newPaper(t)
	const (
		gone = "Swifts sleep on the wing, and the experiment therefore measures nothing that a tired observer could see from below."
		kept = "Herons stand in shallow water for hours on end, and strike only once at whatever passes. The experiment therefore " +
			"measures how long a bird will wait, which depends on the tide, on the light, and on how well it has fed."
	)
	paper := func(body string) { f.put("paper.tex", `\documentclass{article}\begin{document}`+body+`\end{document}`) }
	paper(gone + "\n\n\\newpage\n" + kept)
	build := f.typeset(pool)
	for page := 1; page <= 2; page++ {
		f.got(f.addOnPage(build, Region{Page: page, Printed: "measures"}))
	}
	exported, err := Export(t.Context(), f.p, build)
	f.must(err)
	f.must(os.RemoveAll(f.p.Abs(".galley")))
	paper(kept)
	imported, err := Import(t.Context(), f.p, []document.Document{build.Document}, f.open(pool, exported.PDF), func() *Typeset { return nil })
	f.must(err)
	f.equal([]int{len(imported.Annotations), len(imported.Unplaced)}, "[1 1]")
	f.equal(imported.Unplaced[0].Page, 1)
}

func TestImportReadsEachKindOfMark(t *testing.T) {
	f, pool := newPaper(t)
	clean := f.text("paper.tex")
	f.put("paper.tex", strings.NewReplacer(
		`\begin{document}`, `\pdfpageattr{/Rotate 90 /CropBox [9 9 300 250]}\begin{document}
\def\note#1#2{\leavevmode\setbox0\hbox{#1}\pdfannot width\wd0 height 7pt depth 2pt{#2}\box0{}}`,
		"official", `\note{official}{/Subtype/Square/Contents(Says who?)/T(first)}\note{}{/Subtype/Text/IRT \the\pdflastannot\space 0 R/Contents(Agreed.)/T(second)}`,
		"fluffy", `\note{}{/Subtype/Caret/RC(<body><p>very &amp; truly</p></body>)}fluffy`,
		"The wings make no sound.", `The wings make no \note{sound}{/Subtype/Text/Contents(Sticky)}.`,
	).Replace(clean))
	build := f.typeset(pool)
	f.put("paper.tex", clean)
	imported, err := Import(t.Context(), f.p, []document.Document{build.Document}, build.PDF, func() *Typeset { return nil })
	f.must(err)
	list := imported.Annotations
	f.equal([]any{len(list), len(imported.Unplaced)}, "[3 0]")
	f.equal([]string{list[0].Quote, list[0].Note, list[0].Author, list[0].Replies[0].Text}, "[official Says who? first Agreed.]")
	f.equal([]string{list[1].Quote, list[1].Note}, "[fluffy Insert before “fluffy”: very & truly]")
	f.equal([]any{list[2].Path, strings.Contains(list[2].Quote, "sound")}, "[paper.tex true]")

	replaced := gather([]pdf.Comment{{ID: 1, Kind: "Caret", Text: "soft"}, {ID: 2, Parent: 1, Grouped: true, Kind: "StrikeOut", Areas: []pdf.Rect{{}}}})
	f.equal([]any{len(replaced), replaced[0].worded(printed.Selection{}).Text, len(replaced[0].Areas)}, "[1 Replace with: soft 1]")
}
