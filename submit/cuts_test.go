package submit

import (
	"strings"
	"testing"
)

func TestOnlyTheCutsThatLeaveThePDFAsItIsAreMade(t *testing.T) {
	const subfile = "\\documentclass[main]{subfiles}\n\\def\\word{WORD}\n\\begin{document}\n\\word\n\\end{document}\n"
	for name, c := range map[string]struct {
		sources files
		// note ends the only note, and "" means that there is none.
		note string
	}{
		"a class's macros": {files{
			"own.cls": `\LoadClass{article}\RequirePackage{hyperref,environ}\newif\if@draft\newcommand\remark[3][]{#2\if@draft#3\fi}
\newcommand\store[1]{\def\@stored{#1}}\NewEnviron{plan}{\if@draft\BODY\fi}\newcommand\subject[1]{\hypersetup{pdfsubject={#1}}}\newcommand\entry[1]{\index{#1}}`,
			"main.tex": `\documentclass{own}\makeindex\store{a SECRET of the preamble}\subject{KEPT for the reader}\begin{document}
\remark[x]{KEPT on the page}{this is SECRET too}\remark{b}{SECRET}\entry{KEPT for the index}\begin{plan}our SECRET plan\end{plan}\end{document}`,
		}, `\remark, \store, plan`},
		"filecontents": {files{"main.tex": article(`\usepackage{verbatim}\newcommand{\cut}[1]{}\newcommand{\code}[1]{\verbatiminput{#1.tex}}
\begin{filecontents}{part.tex}
% SECRET
a\cut{SECRET} % SECRET
\end{filecontents}
\begin{filecontents*}[overwrite]{listed.tex}
% KEPT
\end{filecontents*}
\begin{filecontents}{\jobname.bib}
@book{a, author={A}, title={KEPT}, publisher={P}, year=2000, annote={SECRET}}
@book{b, title={SECRET}}
\end{filecontents}`, `\input{part}\code{listed}\cite{a}\bibliographystyle{plain}\bibliography{\jobname}`)}, "the remarks in main.bib, the remarks in part.tex"},
		"tables": {files{
			"main.tex": article(`\usepackage{pgfplotstable}`, `\pgfplotstabletypeset{a.dat}\pgfplotstabletypeset[skip first n=1]{b.dat}`),
			"a.dat":    "# SECRET\nx y\n% SECRET\n1 2\n", "b.dat": "# KEPT\nx y\n1 2\n3 4\n",
		}, "the comments in a.dat"},
		"a subfile": {files{
			"main.tex": article(`\usepackage{subfiles}\def\word{KEPT}`, `\subfile{one}`), "one.tex": strings.Replace(subfile, "WORD", "SECRET", 1),
		}, "the preambles of subfiles"},
		"a subfile whose preamble is read": {files{
			"main.tex": article(`\usepackage[v1]{subfiles}`, `\subfile{one}`), "one.tex": strings.Replace(subfile, "WORD", "KEPT", 1),
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			bundle, err := open(t, write(t, t.TempDir(), c.sources), "main.tex").Bundle(t.Context(), BundleOptions{})
			if err != nil {
				t.Fatal(err)
			}
			got := unpacked(t, TarGz, bundle)
			for name, text := range got {
				if source, ok := c.sources[name]; strings.Contains(text, "SECRET") || ok && strings.Count(text, "KEPT") != strings.Count(source, "KEPT") {
					t.Errorf("%s is:\n%s", name, text)
				}
			}
			if notes := bundle.Diagnostics; len(notes) != min(len(c.note), 1) || c.note != "" && !strings.HasSuffix(notes[0].Message, ": "+c.note) {
				t.Errorf("the notes are %v", notes)
			}
		})
	}
}
