package figure

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"galley/internal/latex"
)

func TestInvalidInputNamesTheCause(t *testing.T) {
	p := newProject(t, "a.tex", paperWith(`\documentclass{article}`, ""), "b.tex", paperWith(`\documentclass{article}`, ""), ".hidden.tex", "x")
	for _, c := range []struct {
		request Request
		says    string
	}{
		{Request{}, "empty"},
		{Request{Code: strings.Repeat("x", MaxCodeBytes+1)}, "256 KiB"},
		{Request{Code: "x", Preamble: strings.Repeat("%", MaxPreambleBytes+1)}, "32 KiB"},
		{Request{Code: "x\x00"}, "NUL"},
		{Request{Code: "x", File: "a.tex"}, "not both"},
		{Request{File: "../outside.tex"}, "not part of the project"},
		{Request{File: ".hidden.tex"}, "not part of the project"},
		{Request{File: "absent.tex"}, "does not exist"},
		{Request{Code: "x", Document: "../outside.tex"}, "outside"},
		{Request{Code: "x", Document: "a.tex", Engine: "troff"}, "troff"},
		{Request{Code: "x", LineWidth: `1cm}\input{a}`}, "not a length"},
		{Request{Code: "x", LineWidth: "-3cm"}, "not a length"},
		{Request{Code: "x", LineWidth: "0pt"}, "between"},
		{Request{Code: "x", LineWidth: "900in"}, "between"},
		{Request{Code: "x", Caption: "C", Label: "a b"}, "label"},
		{Request{Code: "x", Label: "a"}, "caption"},
		{Request{Code: "x", Caption: "8% more", Label: "a"}, `\%`},
		{Request{Code: "x", Caption: "a}{b", Label: "a"}, "brace"},
		{Request{Code: "x", Placement: "here"}, "placement"},
		{Request{Code: "x", Format: "gif"}, "format"},
	} {
		if failure := refusal(t, p, c.request, CodeInvalidInput); !strings.Contains(failure.Message, c.says) {
			t.Errorf("%q lacks %q", failure.Message, c.says)
		}
	}
	if failure := refusal(t, p, Request{Code: "x"}, "ambiguous_root"); !strings.Contains(failure.Message, "a.tex, b.tex") {
		t.Errorf("got %q", failure.Message)
	}
}

func TestEnvironment(t *testing.T) {
	r := Request{Caption: "New.", Label: "fig:new", Placement: "t"}
	for code, want := range map[string]string{
		"\n  \\draw;\n": "\\begin{figure}[t]\n\\centering\n  \\draw;\n\\caption{New.}\n\\label{fig:new}\n\\end{figure}",
		"% note\n\\begin{figure*}[h]\n  \\centering\n  \\subfloat{\\label{a}}\n  \\caption[o]{Old}\\label{old}\n\\end{figure*}\n": "" +
			"\\begin{figure*}[t]\n  \\centering\n  \\subfloat{\\label{a}}\n\\caption{New.}\n\\label{fig:new}\n\\end{figure*}",
		"\\documentclass{standalone}\n\\usepackage{tikz}\n\\begin{document}x\\end{document} rest": "" +
			"\\begin{figure}[t]\n\\centering\nx\n\\caption{New.}\n\\label{fig:new}\n\\end{figure}",
	} {
		if got := readPaste(code).environment(r); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

// checkPaste holds the reading of any code to what diagnostics rely on: what is
// left of each line is still on that line.
func checkPaste(t interface{ Fatalf(string, ...any) }, code string) {
	p := readPaste(code)
	lines := strings.Split(code, "\n")
	for i, line := range strings.Split(strings.ReplaceAll(p.body.Src, stacker, " "), "\n") {
		for word := range strings.FieldsSeq(line) {
			if i >= len(lines) || !strings.Contains(lines[i], word) {
				t.Fatalf("%q moved to line %d of %q", word, i+1, code)
			}
		}
	}
	if float := p.environment(Request{Caption: "C", Label: "l", Placement: "t"}); !strings.Contains(float, `\label{l}`) {
		t.Fatalf("no label in %q", float)
	}
	for _, s := range statements(latex.Parse(code)) {
		if s.From >= s.To || s.To > len(code) {
			t.Fatalf("statement %v of %q", s, code)
		}
	}
}

func TestPasteKeepsLines(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		`\documentclass[tikz]{standalone}`, `\begin{document}`, `\end{document}`, `\usepackage[a]{b,c}`, `\begin{figure}`, `\end{figure}`,
		`\begin{tikzpicture}`, `\end{tikzpicture}`, `\caption`, `\label{x}`, "{", "}", "[", "]", "\n", "\n\n", "%", " ", "word", "é",
	})
	rapid.Check(t, func(t *rapid.T) { checkPaste(t, strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, "pieces"), "")) })
}

func FuzzPaste(f *testing.F) {
	f.Add("\\documentclass[tikz]{standalone}\n\\usepackage{a}\n\\begin{document}\n\\begin{figure}[t]x\\caption{c}\\end{figure}\n\\end{document}")
	f.Fuzz(func(t *testing.T, code string) {
		if clean, err := cleanText("code", code, MaxCodeBytes); err == nil {
			checkPaste(t, clean)
		}
	})
}
