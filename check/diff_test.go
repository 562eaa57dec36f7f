package check

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pdfcpu/pdfcpu/pkg/api"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"pgregory.net/rapid"

	"galley/compile"
	"galley/compile/queue"
	"galley/internal/diag"
	"galley/internal/output"
	"galley/internal/pdf"
	"galley/internal/project"
)

var producer Producer

func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "galley-check")
	if err == nil {
		producer.Compiler, err = compile.New(compile.Options{CacheDir: cache, Queue: queue.New(0, 0)})
	}
	if err != nil {
		panic(err)
	}
	producer.PDF = pdf.NewPool(0)
	code := m.Run()
	producer.Compiler.Close()
	producer.PDF.Close()
	_ = os.RemoveAll(cache)
	os.Exit(code)
}

func article(preamble, body string) string {
	return "\\documentclass{article}" + preamble + "\n\\begin{document}\n" + body + "\n\\end{document}\n"
}

func newProject(t *testing.T, files map[string]string, env ...string) *project.Project {
	t.Helper()
	p, err := project.Open(t.TempDir(), project.Caller{Env: append(os.Environ(), env...)})
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		write(t, p, name, text)
	}
	return p
}

func write(t *testing.T, p *project.Project, name, text string) {
	t.Helper()
	if err := output.Write(p.Abs(name), []byte(text)); err != nil {
		t.Fatal(err)
	}
}

func typeset(t *testing.T, p *project.Project, source string) []byte {
	t.Helper()
	write(t, p, "doc.tex", source)
	out, err := producer.Produce(t.Context(), p, Job{File: "doc.tex", Kind: KindDocument})
	if err != nil || diag.Count(out.Diagnostics, diag.SeverityError) > 0 {
		t.Fatalf("%v %+v", err, out)
	}
	return out.PDF
}

func tryDiff(t *testing.T, old, fresh []byte, tolerance Tolerance) (*Difference, error) {
	return Diff(t.Context(), producer.PDF, project.Caller{}, File{"old.pdf", old}, File{"new.pdf", fresh}, tolerance, func(int, int) {})
}

func diff(t *testing.T, old, fresh []byte, tolerance Tolerance) *Difference {
	t.Helper()
	d, err := tryDiff(t, old, fresh, tolerance)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func outline(d *Difference) string {
	var parts []string
	for _, p := range d.Pages {
		parts = append(parts, fmt.Sprintf("%s %d %d", p.Change, p.Old, p.New))
	}
	return strings.Join(parts, ", ")
}

// photo is a small gradient with one dot.
func photo(dot int) string {
	img := image.NewRGBA(image.Rect(0, 0, 24, 24))
	for i := range 24 * 24 {
		img.Set(i%24, i/24, color.RGBA{uint8(i % 24 * 10), uint8(i / 24 * 10), 128, 255})
	}
	img.Set(dot, 12, color.Black)
	var file bytes.Buffer
	_ = png.Encode(&file, img)
	return file.String()
}

// seededPages sets each snippet on a page of its own, at a random place.
func seededPages(t *testing.T, pairs [][2]string) (old, fresh []byte) {
	p := newProject(t, map[string]string{"a.png": photo(5), "b.png": photo(6)})
	var pdfs [2][]byte
	for side := range pdfs {
		random := rand.New(rand.NewPCG(1, 2))
		var body strings.Builder
		for i, pair := range pairs {
			size := []string{`\normalsize`, `\footnotesize`, `\tiny`}[i%3]
			fmt.Fprintf(&body, "case %d\\par\\vskip%.3fpt\\hskip%.3fpt{%s %s\\par}\\newpage\n", i, 9*random.Float64(), 9*random.Float64(), size, pair[side])
		}
		pdfs[side] = typeset(t, p, article(`\usepackage{xcolor,graphicx}\pagestyle{empty}\pdfpagewidth=3in\pdfpageheight=2in\hoffset=-1.6in\voffset=-1.6in`+
			`\AtBeginDocument{\pdfpagewidth=3in\pdfpageheight=2in}`, body.String()))
	}
	return pdfs[0], pdfs[1]
}

const (
	someText  = `Doses of 13 mg, $x_i^2$`
	someRule  = `\rule{2cm}{.4pt}`
	someCurve = `\pdfliteral{q .4 w 0 0 m 9 20 30 -9 40 9 c S .1 w 0 9 m 40 9 l S Q}`
	somePhoto = `\includegraphics[width=1cm]{a}`
)

func TestEverySeededChangeIsCaught(t *testing.T) {
	kinds := [][2]string{
		{`The dose was 13 mg.`, `The dose was 18 mg.`}, {`$x_{3}$`, `$x_{8}$`}, {`one, two`, `one. two`}, {`one two,`, `one two`},
		{someText, `\textcolor{black!90}{` + someText + `}`}, {`\textcolor{red}{i}`, `\textcolor{red!90!black}{i}`},
		{`\colorbox{blue!10}{a}`, `\colorbox{blue!13}{a}`}, {someRule, `\textcolor{black!85}{` + someRule + `}`},
		{`a \textit{l}`, `a \textsl{l}`}, {`a 1`, `a \textsf{1}`}, {`a.`, `a\textbf{.}`},
		{somePhoto, `\includegraphics[width=1cm]{b}`}, {someRule, `\rule{2cm}{.6pt}`}, {someRule, `\rule{2.02cm}{.4pt}`},
		{someCurve, strings.Replace(someCurve, ".4 w", ".6 w", 1)}, {`a`, `a\pdfliteral{3 Tr}b\pdfliteral{0 Tr}`},
		{`a\pdfannot width 9pt height 9pt{/Subtype/Link/C[1 0 0]}`, `a\pdfannot width 9pt height 9pt{/Subtype/Link/C[0 0 1]}`},
	}
	for _, thing := range []string{someText, someRule, someCurve, somePhoto} {
		kinds = append(kinds, [2]string{thing, `\kern.5pt ` + thing}, [2]string{`\strut\smash{` + thing + `}`, `\strut\smash{\raisebox{.5pt}{` + thing + `}}`})
	}
	pairs := slices.Repeat(kinds, 6)
	old, fresh := seededPages(t, pairs)
	caught := map[int]bool{}
	for _, page := range diff(t, old, fresh, Tolerance{}).Pages {
		caught[page.New] = page.Change == Changed && page.Old == page.New
	}
	for i, pair := range pairs {
		if !caught[i+1] {
			t.Errorf("page %d: missed %q", i+1, pair)
		}
	}
}

func TestMovesTooSmallToSeeAreNoise(t *testing.T) {
	var pairs [][2]string
	for _, thing := range []string{someText, someRule, someCurve, somePhoto, `\colorbox{blue!40}{\color{white}ab}`, `\rotatebox{30}{` + someText + `}`} {
		for _, by := range []string{".01pt", ".03pt", "-.05pt", ".06pt", "-.02pt"} {
			pairs = append(pairs, [2]string{`\strut\smash{` + thing + `}`, `\strut\kern` + by + `\smash{\raisebox{` + by + `}{` + thing + `}}`})
		}
	}
	old, fresh := seededPages(t, slices.Repeat(pairs, 2))
	for _, page := range diff(t, old, fresh, Tolerance{}).Pages {
		t.Errorf("%s: %q", page.Title(), pairs[(page.New-1)%len(pairs)])
	}
	if strict := diff(t, old, fresh, Tolerance{Shift: new(0.0)}); len(strict.Pages) < len(pairs) {
		t.Errorf("with no shift allowed only %d pages differ", len(strict.Pages))
	}
}

func TestNamesTheWordsAndHonoursMasks(t *testing.T) {
	p := newProject(t, nil)
	old, fresh := typeset(t, p, article("", "The dose was 13 mg.")), typeset(t, p, article("", "The dose was 18 mg."))
	d := diff(t, old, fresh, Tolerance{})
	want := []pdf.Edit{{Before: "The dose was", Delete: "13", Insert: "18", After: "mg. 1"}}
	if len(d.Pages) != 1 || !slices.Equal(d.Pages[0].Words, want) || len(d.Pages[0].Regions) != 1 || d.Pages[0].Regions[0].W > 20 {
		t.Fatalf("got %+v", d.Pages)
	}
	if region := d.Pages[0].Regions[0]; !diff(t, old, fresh, Tolerance{Masks: []Mask{{Region: region}}}).Same ||
		diff(t, old, fresh, Tolerance{Masks: []Mask{{Page: 2, Region: region}}}).Same {
		t.Error("a mask must hide the change on its own page only")
	}
	moved := typeset(t, p, article("", `\leavevmode\kern.8pt The dose was 13 mg.`))
	if diff(t, old, moved, Tolerance{}).Same || !diff(t, old, moved, Tolerance{Shift: new(1.0)}).Same || diff(t, old, fresh, Tolerance{Shift: new(1.0)}).Same {
		t.Error("a wider shift must hide the move, and not the digit")
	}
}

func TestAlignsPages(t *testing.T) {
	p := newProject(t, nil)
	// A capital is a page of text, and a small letter that page with one word changed.
	book := func(preamble, pages string) []byte {
		var body strings.Builder
		for _, page := range pages {
			for i := 0; i < 30 && page != '_'; i++ {
				fmt.Fprintf(&body, "w%c%d ", page|0x20, i)
			}
			if page >= 'a' {
				body.WriteString("more")
			}
			body.WriteString("\\null\\newpage\n")
		}
		return typeset(t, p, article(preamble, body.String()))
	}
	const unnumbered = `\pagestyle{empty}`
	for _, c := range []struct{ preamble, old, new, want string }{
		{unnumbered, "ABCD", "ABXCD", "added 0 3"},
		{unnumbered, "ABCD", "BCD", "removed 1 0"},
		{unnumbered, "ABCD", "AXbCd", "added 0 2, changed 2 3, changed 4 5"},
		{unnumbered, "ABCD", "AXCD", "changed 2 2"},
		{unnumbered, "ABCD", "XABC", "added 0 1, removed 4 0"},
		{unnumbered, "A_B_C", "A__B_C", "added 0 3"},
		{"", "ABCDEFGHIJ", "AXBCDEFGHIJ", "added 0 2"},
	} {
		d := diff(t, book(c.preamble, c.old), book(c.preamble, c.new), Tolerance{})
		if got := outline(d); got != c.want || d.Same || (d.Renumbered == 9) != (c.preamble == "") {
			t.Errorf("%s to %s: got %q with %d renumbered, want %q", c.old, c.new, got, d.Renumbered, c.want)
		}
	}
}

func TestAlignmentAccountsForEveryPage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digests := rapid.SliceOfN(rapid.SampledFrom(strings.Split(",a,b,c,d,e,f,g,h", ",")), 0, 12)
		old, fresh := digests.Draw(t, "old"), digests.Draw(t, "new")
		i, j := 0, 0
		skipTo := func(oldTo, newTo int) {
			if !slices.Equal(old[i:oldTo], fresh[j:newTo]) || slices.Contains(old[i:oldTo], "") {
				t.Fatalf("%q and %q were taken for the same", old[i:oldTo], fresh[j:newTo])
			}
			i, j = oldTo, newTo
		}
		for _, s := range unmatched(old, fresh) {
			skipTo(s.A0, s.B0)
			for _, p := range pairUp(s, func(a, b int) float64 { return float64((a*7+b*3)%5) / 4 }) {
				if p.old != 0 && p.old != i+1 || p.new != 0 && p.new != j+1 {
					t.Fatalf("%v is out of turn", p)
				}
				i, j = max(i, p.old), max(j, p.new)
			}
		}
		skipTo(len(old), len(fresh))
	})
}

func TestRefusesWhatCannotBeRead(t *testing.T) {
	good := typeset(t, newProject(t, nil), article(`\pdfobjcompresslevel=0`, strings.Repeat("Some words. ", 200)))
	scrambled := slices.Clone(good)
	copy(scrambled[bytes.Index(good, []byte("stream\n"))+20:], "not what was compressed")
	var locked bytes.Buffer
	settings := model.NewStatelessConfiguration()
	settings.UserPW, settings.OwnerPW = "user", "owner"
	if err := api.Encrypt(t.Context(), bytes.NewReader(good), &locked, settings); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		data []byte
		code string
	}{
		"empty": {nil, pdf.CodeDamaged}, "text": {[]byte("hello"), pdf.CodeDamaged}, "cut short": {good[:len(good)-300], pdf.CodeDamaged},
		"scrambled": {scrambled, pdf.CodeDamaged}, "encrypted": {locked.Bytes(), pdf.CodeEncrypted},
	} {
		if _, err := tryDiff(t, good, c.data, Tolerance{}); !diag.Is(err, c.code) || !strings.Contains(err.Error(), "new.pdf") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
