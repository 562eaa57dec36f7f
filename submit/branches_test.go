package submit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"galley/internal/diag"
)

// hidingPlaces are ways to keep text off the pages. The proof shows that what is printed has stayed.
var hidingPlaces = map[string]files{
	"switches": {"main.tex": article(`\usepackage{etoolbox,ifthen}\newcommand{\early}[1]{\iffull\else #1\fi}
\newif\ifdraft \draftfalse \newif\iffull \fulltrue \newtoggle{notes}\newboolean{final}\setboolean{final}{true}
\def\level{0}\newcommand{\blind}{0}\title{Owls}\author{\iffull Anonymous\else SECRET\fi}
\ifthenelse{\boolean{final}}{\newcommand{\kim}[1]{}}{\newcommand{\kim}[1]{SECRET #1}}\newcommand{\load}[1]{\input{#1}}`,
		`\maketitle a\ifdraft SECRET \ifx ab\else\fi\fi b \iffull c\else SECRET\fi d \iftrue e\else SECRET\fi
\iftoggle{notes}{SECRET}{f \ifdraft{SECRET}\fi} \ifnum0=1 SECRET\else g\fi \ifnum\level>0\relax SECRET\fi \if1\blind{SECRET}\fi
\begin{tabular}{ll} \ifdraft SECRET & \\ \fi \hline \multicolumn{2}{c}{h} \end{tabular}\footnote{i\ifdraft SECRET\fi}
\kim{SECRET}\early{SECRET}\input{latin}\load{loaded}
\iffull\end{document}\fi SECRET`),
		"latin.tex":  "j % caf\xe9\r\n\\ifdraft\r\nSECRET\r\n\r\n\\fi\r\nk\r\n\\iffull\\endinput\\fi l\r\nSECRET\r\n",
		"loaded.tex": "m \\ifdraft SECRET\\fi\n",
	},
	"macros": {"main.tex": article(`\makeatletter\let\cut\@gobble\makeatother\newcommand{\remark}[2]{}\def\kim{\remark{Kim}}
\newcommand{\edit}[2]{#2}\newcommand{\old}{We once held a SECRET view of it.}\newcommand{\fresh}{We now hold this view of it.\cut{SECRET words}}`,
		`a \cut{SECRET} \kim{SECRET} \edit{SECRET}{b} \fresh`)},
	"environments": {"main.tex": article(`\usepackage{environ,verbatim}\NewEnviron{one}{}\NewDocumentEnvironment{two}{+b}{}{}
\newenvironment{three}[1]{#1\setbox0\vbox\bgroup}{\egroup}\let\four\comment\let\endfour\endcomment\NewEnviron{shown}{\BODY}`,
		"a \\begin{one}SECRET\\end{one} \\begin{two}SECRET\\end{two} \\begin{three}{b}SECRET\\end{three}\n\\begin{four}\nSECRET\n\\end{four}\n\\begin{shown}c\\end{shown}")},
	"packages": {"main.tex": article(`\PassOptionsToPackage{disable}{todonotes}\usepackage{todonotes,fixme}`,
		"a \\todo[caption={SECRET words}]{SECRET}\\fxnote{SECRET}")},
	"changes":         {"main.tex": article(`\usepackage[final]{changes}`, `a \deleted{SECRET} \replaced{b}{SECRET} \added[comment={SECRET words}]{c}`)},
	"versions":        {"main.tex": article(`\usepackage{versions}\excludeversion{plan}`, "a\n\\begin{plan}\nSECRET\n\\end{plan}")},
	"speaker's notes": {"main.tex": `\documentclass{beamer}\begin{document}\begin{frame}a\note<1>[item]{SECRET}\end{frame}\end{document}`},
	"references": {
		"main.tex": article(`\usepackage{biblatex}\addbibresource{refs.bib}`, `\cite{a}\printbibliography`),
		"refs.bib": `@book{a, author={A}, title={T}, year=2000, annote={SECRET {and} weak}, file={/home/SECRET/a.pdf}, comment="SECRET"}`,
	},
}

func TestHiddenTextStaysOutOfABundle(t *testing.T) {
	for name, sources := range hidingPlaces {
		t.Run(name, func(t *testing.T) {
			bundle, err := open(t, write(t, t.TempDir(), sources), "main.tex").Bundle(t.Context(), BundleOptions{Bib: true})
			if err != nil {
				t.Fatal(err, diag.From(err).Diagnostics)
			}
			for name, text := range unpacked(t, TarGz, bundle) {
				if strings.Contains(text, "SECRET") {
					t.Errorf("%s has a secret:\n%s", name, text)
				}
			}
			if len(bundle.Diagnostics) == 0 || diag.Count(bundle.Diagnostics, diag.SeverityWarning) > 0 {
				t.Errorf("the notes are %v", bundle.Diagnostics)
			}
		})
	}
}

func TestTheWriterIsToldOfEachBranchThatStays(t *testing.T) {
	for name, c := range map[string]struct {
		preamble, body string
		// warned holds the line and the test of each warning.
		warned []string
	}{
		"not sure": {
			`\newif\ifa\def\on{\atrue}\newcommand{\kim}[1]{\ifa#1\fi}\newif\ifb\ifx\pdfoutput\undefined\else\typeout{plain words}\fi`,
			"a \\kim{KEPT}\\ifa KEPT words\\fi\n\\ifdefined\\draft KEPT words\\fi \\ifb\\ifdefined\\gone SECRET words\\fi\\fi \\ifmmode x\\fi",
			[]string{`2 \ifa`, `5 \ifdefined\draft`},
		},
		"set after it was stored": {`\newif\ifa\def\x{\ifa KEPT words\else KEPT too\fi}`, `\x\atrue\x`, []string{`2 \ifa`}},
		"a stand-in for a link":   {`\def\href#1#2{#2}\usepackage{hyperref}`, `\href{https://example.org/KEPT}{a}`, nil},
		"no end to be seen":       {`\newif\ifa\def\stop{\fi}`, `a \ifa KEPT\fi \iftrue b\stop`, []string{`4 \ifa`}},
		"set out of sight":        {`\newif\ifa\def\s{a}\csname\s true\endcsname`, `\ifa KEPT words\fi`, []string{`4 \ifa`}},
	} {
		t.Run(name, func(t *testing.T) {
			source := article(c.preamble, c.body)
			bundle, err := open(t, write(t, t.TempDir(), files{"main.tex": source}), "").Bundle(t.Context(), BundleOptions{})
			if err != nil {
				t.Fatal(err)
			}
			var warned []string
			for _, d := range bundle.Diagnostics {
				if d.Code == CodeBranchKept && d.Severity == diag.SeverityWarning && d.File == "main.tex" {
					warned = append(warned, fmt.Sprint(d.Line, " ", d.Subject))
				}
			}
			text := unpacked(t, TarGz, bundle)["main.tex"]
			if !slices.Equal(warned, c.warned) || strings.Count(text, "KEPT") != strings.Count(source, "KEPT") || strings.Contains(text, "SECRET") {
				t.Errorf("the notes are %v, for:\n%s", bundle.Diagnostics, text)
			}
		})
	}
}
