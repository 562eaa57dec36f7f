package document

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"galley/internal/diag"
	"galley/internal/project"
	"galley/internal/stamp"
)

type files map[string]string

func article(preamble, body string) string {
	return "\\documentclass{article}\n" + preamble + "\n\\begin{document}\n" + body + "\n\\end{document}\n"
}

func open(t testing.TB, content files) *project.Project {
	t.Helper()
	p, err := project.Open(t.TempDir(), project.Caller{})
	if err != nil {
		t.Fatal(err)
	}
	write(t, p, content)
	return p
}

func write(t testing.TB, p *project.Project, content files) {
	t.Helper()
	for name, text := range content {
		if err := os.MkdirAll(filepath.Dir(p.Abs(name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(p.Abs(name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func codes(list []diag.Diagnostic) string {
	var names []string
	for _, d := range list {
		names = append(names, fmt.Sprintf("%s@%s:%d", d.Code, d.File, d.Line))
	}
	return strings.Join(names, " ")
}

func TestFindsTheRoot(t *testing.T) {
	plain, reads := article("", "x"), article("", `\input{ch/one}`)
	const sized = "\\documentclass[\\size]{book}\n\\begin{document}\\include{one}\\end{document}"
	for _, c := range []struct {
		name  string
		files files
		arg   string
		// want is a root, or an error's code and the roots it names.
		want, warnings string
	}{
		{"the only root", files{"p.tex": reads, "ch/one.tex": "x"}, "", "p.tex", ""},
		{"without its extension", files{"p.tex": plain}, "p", "p.tex", ""},
		{"in a folder below", files{"doc/a (1)/é.tex": plain, "doc/a (1)/old/p.tex": plain}, "", "doc/a (1)/é.tex", ""},
		{"several are named", files{"a.tex": plain, "b.tex": plain, "main.tex": plain}, "", "ambiguous_root a.tex b.tex main.tex", ""},
		{"several folders", files{"a/p.tex": plain, "b/c/p.tex": plain}, "", "ambiguous_root a/p.tex b/c/p.tex", ""},
		{"none", files{"a.tex": "% \\documentclass{article}\n\\verb|\\documentclass{x}|"}, "", "no_root", ""},
		{"missing", files{"a.tex": plain}, "b.tex", "not_found", ""},
		{"outside", files{"a.tex": plain}, "../b.tex", "outside_project", ""},
		{"pictures are no rivals", files{"p.tex": plain, "f.tex": `\documentclass{standalone}\begin{document}x\end{document}`}, "", "p.tex", ""},
		{"a chapter that reads a picture", files{"p.tex": article("", `\input{c}`), "c.tex": `\input{f}`, "f.tex": `\documentclass{standalone}\begin{document}x\end{document}`}, "c.tex", "p.tex", ""},
		{"the class is in another file", files{"p.tex": `\input head \begin{document}x\end{document}`, "head.tex": `\documentclass{article}`}, "", "p.tex", ""},
		{"a preamble stands for its root", files{"p.tex": `\input{head}\begin{document}x\end{document}`, "head.tex": `\documentclass{article}`}, "head.tex", "p.tex", ""},
		{"a wrapper that the class needs", files{"web.tex": `\input{opt}\input{main}`, "opt.tex": `\def\size{10pt}`, "main.tex": sized}, "", "web.tex", ""},
		{"a wrapper that makes a variant", files{"handout.tex": `\def\short{}\input{talk}`, "talk.tex": article(`\ifdefined\short\short\fi`, "x")}, "", "ambiguous_root handout.tex talk.tex", ""},
		{"comments choose among wrappers", files{"a4.tex": `\def\size{10pt}\input{main}`, "web.tex": `\def\size{12pt}\input{main}`, "main.tex": sized, "one.tex": "x\n%%% TeX-master: \"web\""}, "", "web.tex", "root_chosen@one.tex:2"},
		{"comments that disagree choose nothing", files{"a.tex": article("", `\input{x}`), "b.tex": article("", `\input{y}`), "x.tex": "%!TEX root=a.tex", "y.tex": "%!TEX root=b.tex"}, "", "ambiguous_root a.tex b.tex", ""},
		{"a chapter", files{"p.tex": reads, "q.tex": plain, "ch/one.tex": "x"}, "ch/one.tex", "p.tex", ""},
		{"a folder of chapters", files{"p.tex": reads, "q.tex": plain, "ch/one.tex": "x"}, "ch", "p.tex", ""},
		{"a chapter of two", files{"p.tex": reads, "q.tex": reads, "ch/one.tex": "x"}, "ch/one.tex", "ambiguous_root p.tex q.tex", ""},
		{"a chapter beside its root's folder", files{"p/p.tex": article("", `\input{../s/x}`), "s/x.tex": "x"}, "s/x.tex", "p/p.tex", ""},
		{"an imported chapter", files{"p.tex": article("", `\import{a/}{x}`), "q.tex": plain, "a/x.tex": `\subimport{b/}{y}`, "a/b/y.tex": `\input{z}`, "a/b/z.tex": ""}, "a/b/z.tex", "p.tex", ""},
		{"a chapter named by a macro", files{"p.tex": article(`\newcommand\c[1]{\input{ch/#1}}`, `\c{one}`), "ch/one.tex": "x"}, "ch/one.tex", "p.tex", ""},
		{"a chapter that nothing reads", files{"p.tex": plain + `\input{x}`, "x.tex": "x"}, "x.tex", "no_root", ""},
		{"a bibliography", files{"p.tex": article("", `\bibliography{r}`), "q.tex": plain, "r.bib": ""}, "r.bib", "p.tex", ""},
		{"a comment with BOM and CRLF", files{"p.tex": reads, "q.tex": reads, "ch/one.tex": "\ufeff% !TeX root = ..\\q.tex\r\nx"}, "ch/one.tex", "q.tex", ""},
		{"a comment naming a lost file", files{"p.tex": reads, "ch/one.tex": "x\n%!TEX root = ../old.tex"}, "ch/one.tex", "p.tex", "stale_comment@ch/one.tex:2"},
		{"a comment naming another paper", files{"p.tex": reads, "q.tex": plain, "ch/one.tex": "%!TEX root = ../q"}, "ch/one.tex", "p.tex", "stale_comment@ch/one.tex:1"},
		{"a comment copied into a root", files{"p.tex": plain, "q.tex": "%!TEX root = p.tex\n" + plain}, "q.tex", "q.tex", "stale_comment@q.tex:1"},
		{"a chapter marked as its own master", files{"p.tex": reads, "ch/one.tex": "%%% TeX-master: t"}, "ch/one.tex", "p.tex", ""},
		{"comments in a ring", files{"a.tex": "%!TEX root=b\n\\input{b}", "b.tex": "%!TEX root=a\n\\input{a}"}, "a.tex", "no_root", ""},
		{"a subfile", files{"p.tex": article("", `\subfile{s/x}`), "s/x.tex": `\documentclass[../p]{subfiles}\begin{document}x\end{document}`}, "s/x.tex", "p.tex", ""},
		{"a folder of subfiles", files{"p.tex": article("", `\subfile{s/x}`), "s/x.tex": `\documentclass[../p]{subfiles}\begin{document}x\end{document}`}, "s", "p.tex", ""},
		{"a broken root is left to TeX", files{"p.tex": `\documentclass{article}\begin{documnt}`}, "", "p.tex", ""},
		{"a lost preamble is left to TeX", files{"p.tex": `\input{../head}\begin{document}\subfile{s/x}\end{document}`, "s/x.tex": `\documentclass[../p]{subfiles}\begin{document}x\end{document}`}, "", "p.tex", ""},
		{"a lost preamble makes no rival", files{"p.tex": plain, "old.tex": `\input{head}\begin{document}x\end{document}`}, "", "p.tex", ""},
		{"XeTeX's extension", files{"cv.xtx": plain}, "", "cv.xtx", ""},
		{"a misspelt class is left to TeX", files{"p.tex": `\documentclas{article}\begin{document}`}, "p.tex", "p.tex", ""},
		{"galley.toml", files{"a.tex": plain, "b.tex": plain, "galley.toml": "root = 'b.tex'\nshell_escape = true"}, "", "b.tex", "setting_ignored@galley.toml:2"},
		{"galley.toml yields to a named file", files{"a.tex": plain, "b.tex": plain, "galley.toml": "root = 'b.tex'"}, "a.tex", "a.tex", ""},
		{"galley.toml with a lost root", files{"a.tex": plain, "galley.toml": "root = 'b.tex'"}, "", "invalid_settings", ""},
		{"galley.toml broken", files{"a.tex": plain, "galley.toml": "root = "}, "", "invalid_settings", ""},
		{"galley.toml reaching outside", files{"a.tex": plain, "galley.toml": "texinputs = ['..']"}, "", "invalid_settings", ""},
		{"latexmkrc with a bare word", files{"a.tex": plain, "b.tex": plain, ".latexmkrc": "@default_files = ( b );\n"}, "", "b.tex", ""},
		{"latexmkrc", files{"a.tex": plain, "b.tex": plain, ".latexmkrc": "# a\n@default_files = ('b');\n"}, "", "b.tex", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := open(t, c.files)
			doc, err := Find(p, c.arg, "")
			got := p.Rel(doc.Root)
			if e := diag.From(err); e != nil {
				roots, _ := e.Details["roots"].([]string)
				got = strings.Join(append([]string{e.Code}, roots...), " ")
			}
			if got != c.want || codes(doc.Warnings) != c.warnings {
				t.Errorf("got %q (%v) with %v, want %q with %q", got, err, doc.Warnings, c.want, c.warnings)
			}
		})
	}
}

func TestInfersTheEngine(t *testing.T) {
	const fontspec, pspicture = `\usepackage{fontspec}`, `\begin{pspicture}(1,1)\end{pspicture}`
	for _, c := range []struct {
		name, root string
		others     files
		want       Engine
		warnings   string
	}{
		{"by default", article(`% \usepackage{fontspec}`, `\verb|\directlua|`), nil, PDFLaTeX, ""},
		{"fontspec", article(`\usepackage{amsmath, fontspec}`, ""), nil, XeLaTeX, ""},
		{"Lua", article(fontspec+`\directlua{n=3}`, ""), nil, LuaLaTeX, ""},
		{"Makefile", article(fontspec, ""), files{"Makefile": "# not xelatex\np.pdf:\n\tlatexmk -lualatex p\n"}, LuaLaTeX, ""},
		{"Makefile with both", article(fontspec, ""), files{"Makefile": "a:\n\tlualatex p\nb:\n\txelatex p\n"}, XeLaTeX, ""},
		{"Makefile and no need", article("", ""), files{"Makefile": "a:\n\tlualatex p\n"}, PDFLaTeX, ""},
		{"Makefile's flag", article("", ""), files{"Makefile": "ARGS=-time -pdflua\na:\n\tlatexmk $(ARGS) p\n", "latexmkrc": "$pdf_mode = 1;"}, LuaLaTeX, ""},
		{"Makefile's flag with two dashes", article("", ""), files{"Makefile": "a:\n\tlatexmk --lualatex p\n"}, LuaLaTeX, ""},
		{"Makefile's flag for one target", article("", ""), files{"Makefile": "a:\n\tlatexmk -pdf p\nb:\n\tlatexmk -xelatex q\n"}, PDFLaTeX, ""},
		{"through an input", article(`\input{h}`, ""), files{"h.tex": `\usepackage{luacode}`}, LuaLaTeX, ""},
		{"through a local class", `\documentclass{own}\begin{document}`, files{"own.cls": `\newif\ifa\let\ifb\iftrue\ifa\fi\RequirePackage{s}`, "s.sty": `\RequirePackage{xeCJK}`}, XeLaTeX, ""},
		{"through a search path", article(`\usepackage{s}`, ""), files{"galley.toml": `texinputs = ["sty//"]`, "sty/a/s.sty": fontspec}, XeLaTeX, ""},
		{"not from a conditional", article(`\ifPDFTeX\relax\else`+fontspec+`\input{h}\fi\ifbool{xetex}{`+fontspec+`}{}`, ""), files{"h.tex": fontspec}, PDFLaTeX, ""},
		{"after a conditional", article(`\ifthenelse{a}{b}{c}\ifx\ifa\undefined\fi`+fontspec, ""), nil, XeLaTeX, ""},
		{"PSTricks in use", article(`\usepackage{pstricks}`, pspicture), nil, LaTeX, ""},
		{"PSTricks unused", article(`\usepackage{pstricks}`, ""), nil, PDFLaTeX, ""},
		{"PSTricks converted", article(`\usepackage{pstricks,auto-pst-pdf}`, pspicture), nil, PDFLaTeX, ""},
		{"dvips with a PNG", article(`\usepackage[dvips]{graphicx}`, `\includegraphics{a}`), files{"a.png": ""}, PDFLaTeX, ""},
		{"TeXShop", "%!TEX TS-program = LuaLaTeX\n" + article(fontspec, ""), nil, LuaLaTeX, ""},
		{"Emacs", article("", "") + "%%% TeX-engine: xetex\n", nil, XeLaTeX, ""},
		{"a stale program", "% !TeX program = pdflatex\n" + article(fontspec, ""), nil, XeLaTeX, "stale_comment@p.tex:1"},
		{"a command for a program", "% !TeX program = rm -rf x\n" + article("", ""), nil, PDFLaTeX, "stale_comment@p.tex:1"},
		{"galley.toml", "% !TeX program = xelatex\n" + article("", ""), files{"galley.toml": "\ufeffengine = 'lualatex'\r\n"}, LuaLaTeX, ""},
		{"galley.toml by root", article("", ""), files{"galley.toml": "engine = 'lualatex'\n[engines]\n'p.tex' = 'latex'"}, LaTeX, ""},
		{"pdf_mode", article("", ""), files{"latexmkrc": "$pdf_mode = 4; # lua\r\n$clean_ext = 'a;b';"}, LuaLaTeX, ""},
		{"a renamed pdflatex", article("", ""), files{"latexmkrc": "$pdf_mode = 1;\n$pdflatex = 'xelatex -synctex=1 %O %S';"}, XeLaTeX, ""},
		{"Perl is not run", article("", ""), files{"latexmkrc": "\nif ($x) { $pdf_mode = 4; }\nsystem('touch x');"}, PDFLaTeX, "setting_ignored@latexmkrc:2 unsupported_setting@latexmkrc:2"},
		{"shell escape is not granted", article("", ""), files{"latexmkrc": "$pdflatex = 'pdflatex -shell-escape %O %S';"}, PDFLaTeX, "setting_ignored@latexmkrc:1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := open(t, files{"p.tex": c.root})
			write(t, p, c.others)
			doc, err := Find(p, "p.tex", "")
			if err != nil || doc.Engine != c.want || codes(doc.Warnings) != c.warnings {
				t.Errorf("got %s with %v (%v), want %s with %q", doc.Engine, doc.Warnings, err, c.want, c.warnings)
			}
		})
	}
}

func TestAMakefileAboveChoosesTheEngineOfTheFoldersThatItNames(t *testing.T) {
	plain := article("", "")
	p := open(t, files{"demo/p.tex": plain, "doc/p.tex": plain, "other/p.tex": plain,
		"Makefile": "a: demo/p.tex\n\tlatexmk -cd -xelatex $<\nb:\n\tcd doc && latexmk -xelatex\n"})
	for root, want := range map[string]Engine{"demo/p.tex": XeLaTeX, "doc/p.tex": XeLaTeX, "other/p.tex": PDFLaTeX} {
		if doc, err := Find(p, root, ""); err != nil || doc.Engine != want {
			t.Errorf("%s gets %s (%v)", root, doc.Engine, err)
		}
	}
}

func TestTheFlagOverridesTheProject(t *testing.T) {
	p := open(t, files{"p.tex": article("", ""), "galley.toml": "engine = 'xelatex'"})
	if doc, err := Find(p, "", "lualatex"); err != nil || doc.Engine != LuaLaTeX {
		t.Errorf("got %s, %v", doc.Engine, err)
	}
	if _, err := Find(p, "", "context"); !diag.Is(err, diag.CodeInvalidInput) {
		t.Errorf("an unknown engine gave %v", err)
	}
}

func TestLatexmkrcSearchPathsStayInTheProject(t *testing.T) {
	p := open(t, files{"p.tex": article("", ""), "latexmkrc": `ensure_path('TEXINPUTS', './sty//', '/etc');
$ENV{'BIBINPUTS'} = './bib:' . ($ENV{'BIBINPUTS'} // '');
$ENV{TEXINPUTS} = "img:$ENV{TEXINPUTS}";`})
	doc, err := Find(p, "", "")
	if err != nil || !slices.Equal(doc.TeXInputs, []string{p.Abs("img"), p.Abs("sty") + "//"}) ||
		!slices.Equal(doc.BibInputs, []string{p.Abs("bib")}) || codes(doc.Warnings) != "setting_ignored@latexmkrc:3" {
		t.Errorf("got %+v, %v", doc, err)
	}
}

func TestLinksOutOfTheProjectAreNotRead(t *testing.T) {
	outside := open(t, files{"rc": "$pdf_mode = 4;", "h.tex": `\usepackage{fontspec}`})
	p := open(t, files{"p.tex": article(`\input{h}`, "")})
	for link, target := range map[string]string{".latexmkrc": "rc", "h.tex": "h.tex"} {
		if err := os.Symlink(outside.Abs(target), p.Abs(link)); err != nil {
			t.Fatal(err)
		}
	}
	if doc, err := Find(p, "", ""); err != nil || doc.Engine != PDFLaTeX {
		t.Errorf("got %s, %v", doc.Engine, err)
	}
}

func TestSeesAnEditOfTheSameSize(t *testing.T) {
	p := open(t, nil)
	for i, c := range []struct {
		name string
		want Engine
	}{{"fontspec", XeLaTeX}, {"graphicx", PDFLaTeX}, {"luacolor", LuaLaTeX}, {"hyperref", PDFLaTeX}} {
		write(t, p, files{"p.tex": article(`\usepackage{`+c.name+`}`, "")})
		if i == 2 {
			// Only a file that has stopped changing is cached, and till then no two stamps are equal.
			for last, now := (stamp.Stamp{}), stamp.Of(p.Abs("p.tex")); now != last; now = stamp.Settled(p.Abs("p.tex"), minChangeAge) {
				last = now
			}
		}
		if doc, err := Find(p, "", ""); err != nil || doc.Engine != c.want {
			t.Errorf("with %s: got %s, %v", c.name, doc.Engine, err)
		}
	}
}

func TestListsRootsAndSources(t *testing.T) {
	p := open(t, files{"p.tex": article(`\usepackage{s}`, `\include{c}`), "s.sty": "", "c.tex": "x", "old/q.tex": article("", ""), ".hidden/r.tex": article("", "")})
	if roots, err := Roots(p); err != nil || !slices.Equal(roots, []string{"old/q.tex", "p.tex"}) {
		t.Errorf("roots: %v, %v", roots, err)
	}
	if got := Sources(p, Document{Root: p.Abs("p.tex")}); !slices.Equal(got, []string{p.Abs("p.tex"), p.Abs("c.tex")}) {
		t.Errorf("sources: %v", got)
	}
}

func FuzzReadsAnyText(f *testing.F) {
	f.Add(article(`\ifx\a\b{\usepackage{x}}\fi % !TeX root = a`, `\input{b}`))
	f.Add(`sub a { "}" } $ENV{TEXINPUTS} = 'a;' . "b"; # c`)
	f.Fuzz(func(t *testing.T, text string) {
		if s := summarizeText(text); !slices.IsSortedFunc(s.steps, func(a, b step) int { return a.From - b.From }) {
			t.Error("steps are out of order")
		}
		for _, st := range splitStatements(text, 1) {
			if st.line < 1 || st.line > 1+strings.Count(text, "\n") {
				t.Errorf("statement %q is on line %d", st.text, st.line)
			}
		}
	})
}

func TestInfersTheEngineOfLooseText(t *testing.T) {
	for text, want := range map[string]Engine{
		`\tikz{}`: PDFLaTeX, `\usepackage{fontspec}`: XeLaTeX, "%!TEX program=lualatex\nx": LuaLaTeX,
		article(`\usepackage{pstricks}`, `\psline(1,1)`): LaTeX,
	} {
		if got := InferEngine(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
