package editor

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"galley/internal/diag"
	"galley/internal/editing"
	"galley/internal/project"
	"galley/server/op"
)

func newCall(t *testing.T, files map[string]string) *op.Call {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	p, err := project.Open(dir, project.Caller{})
	if err != nil {
		t.Fatal(err)
	}
	return &op.Call{Workbench: &op.Workbench{}, Project: p}
}

func TestTheIndexFollowsTheDocumentInOrder(t *testing.T) {
	c := newCall(t, map[string]string{
		"doc/main.tex": "\\documentclass{book}\\usepackage{house}\\newcommand{\\first}{\\textsc{One}\\xspace}\\AtBeginSection{\\begin{frame}{Plan}\\end{frame}}\n\\begin{document}\n\\chapter{\\first}\n\\input{parts/a}\n" +
			"% \\section{Not this}\n\\chapter{Two}\\label{two}\n\\input{main}\\input{absent}\\bibliography{refs}\n\\end{document}\n",
		"doc/parts/a.tex": "\r\n\\section{Gr\xf6\xdfe}\\label{a}\r\n\\begin{frame}{Slide}\\end{frame}\r\n",
		"galley.toml":     `bibinputs = ["bib"]`,
		"doc/house.sty":   `\AtEndDocument{\section*{Colophon}}`,
		"bib/refs.bib":    `@book{owl, author={A. One and B. Two}, title={{Barn} Owls}, year=1999} % @book{gone, title={Gone}}`,
	})
	got, err := indexOp.Run(t.Context(), c, documentRoot{"doc/main.tex"})
	want := indexResult{
		Files: []string{"doc/main.tex", "doc/house.sty", "doc/parts/a.tex", "bib/refs.bib"},
		Outline: []outlineEntry{
			{"One", 0, "doc/main.tex", 3}, {"Größe", 1, "doc/parts/a.tex", 2}, {"Slide", 6, "doc/parts/a.tex", 3}, {"Two", 0, "doc/main.tex", 6},
		},
		Citations: []citable{{Name: "owl", Detail: "A. One 1999 Barn Owls"}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestTheOutlineFollowsSubimportToTheRightFile(t *testing.T) {
	c := newCall(t, map[string]string{
		"main.tex":         `\documentclass{article}\usepackage{import}\begin{document}\subimport{two/}{chapter}\end{document}`,
		"two/chapter.tex":  `\section{Two}\input{intro}\subimport{sub/}{last}`,
		"two/intro.tex":    `\subsection{Right}`,
		"two/sub/last.tex": `\subsection{Last}`,
		"intro.tex":        `\subsection{Wrong}`,
		"sub/last.tex":     `\subsection{Wrong}`,
	})
	got, err := indexOp.Run(t.Context(), c, documentRoot{"main.tex"})
	want := []outlineEntry{{"Two", 1, "two/chapter.tex", 1}, {"Right", 2, "two/intro.tex", 1}, {"Last", 2, "two/sub/last.tex", 1}}
	if err != nil || !slices.Equal(got.Outline, want) {
		t.Errorf("got %+v, %v", got.Outline, err)
	}
}

func TestALayoutCountsTheBytesOnDisk(t *testing.T) {
	const figure = "\\begin{figure}\r\n\\begin{tikzpicture}é\\end{tikzpicture}\\end{figure}"
	const text = "\ufeffé\r\n" + figure + "\n\\begin{table}"
	got, err := readOp.Run(t.Context(), newCall(t, map[string]string{"a.tex": text}), filePath{"a.tex"})
	if err != nil || !slices.Equal(got.LineStarts, []int{3, 7, 23, 8 + len(figure)}) {
		t.Fatalf("the lines start at %v, %v", got.LineStarts, err)
	}
	if len(got.Figures) != 1 || text[got.Figures[0].From:got.Figures[0].To] != figure {
		t.Errorf("the figures are %v", got.Figures)
	}
}

func TestTheEditorRefusesWhatWouldLoseAFile(t *testing.T) {
	c := newCall(t, map[string]string{"a.tex": "a", "b.tex": "b", "empty.tex": "", "big.txt": strings.Repeat("x", maxEditedBytes+1)})
	if err := os.Symlink("a.tex", c.Project.Abs("link.tex")); err != nil {
		t.Fatal(err)
	}
	expect := func(code string) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			if !diag.Is(err, code) {
				t.Errorf("got %v, want %s", err, code)
			}
		}
	}
	ctx := t.Context()
	expect(diag.CodeConflict)(saveOp.Run(ctx, c, saveInput{filePath: filePath{"a.tex"}, Text: "new", Version: "stale"}))
	expect(diag.CodeConflict)(saveOp.Run(ctx, c, saveInput{filePath: filePath{"empty.tex"}, Text: "new"}))
	expect(diag.CodeConflict)(moveOp.Run(ctx, c, moveInput{filePath{"a.tex"}, "b.tex"}))
	expect(codeNotRestorable)(deleteOp.Run(ctx, c, deleteInput{filePath: filePath{"link.tex"}}))
	expect(diag.CodeInvalidInput)(saveOp.Run(ctx, c, saveInput{filePath: filePath{"images/"}}))
	expect(diag.CodeTooLarge)(readOp.Run(ctx, c, filePath{"big.txt"}))
	for name, want := range map[string]string{"a.tex": "a", "b.tex": "b", "empty.tex": ""} {
		if got, err := c.Project.ReadFile(name); err != nil || string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}

func TestOnlyWhatALatin1FileLacksIsReplacedAndMarked(t *testing.T) {
	const typed = "“é” – λ"
	c := newCall(t, map[string]string{"a.tex": "\x93\xe9\x94"})
	p, err := editing.Buffers{Unsaved: []editing.Buffer{{File: "a.tex", Text: typed}}}.Over(c.Project)
	check(t, err)
	file, err := openText(c.With(p), "a.tex")
	check(t, err)
	if found := unencodable(file, typed); file.Text != "“é” – ?" || len(found) != 1 || found[0].From.Character != 6 {
		t.Errorf("the build reads %q, and the editor is told %+v", file.Text, found)
	}
}
