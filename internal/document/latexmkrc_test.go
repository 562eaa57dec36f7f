package document

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"galley/internal/project"
)

// describe gives what a latexmkrc has set, leaving out what it has not.
func describe(p *project.Project, doc Document) string {
	parts := []string{string(doc.Engine)}
	add := func(name, value string) {
		if value != "" {
			parts = append(parts, name+"="+strings.NewReplacer(p.Root+"/", "", p.Root, ".").Replace(value))
		}
	}
	add("job", doc.Job)
	add("pretex", doc.Pretex)
	add("out", doc.OutDir)
	if doc.AuxDir != doc.OutDir {
		add("aux", doc.AuxDir)
	}
	add("inputs", strings.Join(doc.TeXInputs, ":"))
	add("fonts", strings.Join(doc.Tools.Paths["T1FONTS"], ":"))
	add("env", strings.Join(doc.Tools.Env, " "))
	add("options", strings.Join(doc.Tools.EngineOptions, " "))
	line := func(c Command) string {
		if c.Refusal != "" {
			return "refused"
		}
		return strings.Join(append([]string{c.Program}, c.Options...), " ")
	}
	for _, name := range []string{"bibtex", "makeindex", "dvipdf"} {
		add(name, line(doc.Tools.Commands[name]))
	}
	for _, rule := range doc.Tools.Rules {
		add(rule.From+rule.To, line(rule.Command))
	}
	add("notes", codes(doc.Warnings))
	return strings.Join(parts, " ")
}

var latexmkrcs = []struct{ text, want string }{
	{`$out_dir = "build"; $aux_dir = "$out_dir/aux"; $jobname = '%A-print';`, "pdflatex job=p-print out=build aux=build/aux"},
	{"$out_dir = 'out';\u3000\n", "pdflatex out=out"},
	{`$aux_dir = $out_dir = '.out';`, "pdflatex out=.out"},
	{`$out_dir = '../elsewhere';`, "pdflatex notes=setting_ignored@latexmkrc:1"},
	{`$out_dir = '.git/hooks';`, "pdflatex notes=setting_ignored@latexmkrc:1"},
	{`$pdflatex = 'pdflatex %O "\def\anon{1}\input{%S}"';`, `pdflatex pretex=\def\anon{1}`},
	{`$pdflatex = "pdflatex %O '\\def\\anon{1} \\input %S'";`, `pdflatex pretex=\def\anon{1}`},
	{`$pdflatex = q{pdflatex %O "\\\\def\\\\anon{1}\\\\input{%S}"};`, `pdflatex pretex=\def\anon{1}`},
	{"$pre_tex_code = '\\def\\anon{1}';\n&alt_tex_cmds;", `pdflatex pretex=\def\anon{1}`},
	{`$pre_tex_code = '\def\a{}'; $pdf_mode = 5; $xelatex = 'xelatex %O %P';`, `xelatex pretex=\def\a{}`},
	{`$pre_tex_code = '\def\a{}';`, "pdflatex notes=setting_ignored@latexmkrc:1"},
	{"$v = `git describe`;\n$pdflatex = \"pdflatex %O '\\\\def\\\\v{$v}\\\\input{%S}'\";", "pdflatex notes=setting_ignored@latexmkrc:1 unsupported_setting@latexmkrc:2"},
	{`$pdflatex = "pdflatex %O '\\def\\v{$ENV{SECRET}}\\input{%S}'";`, "pdflatex notes=unsupported_setting@latexmkrc:1"},
	{`$pdflatex = './wrapper.sh %O %S';`, "pdflatex notes=unsupported_setting@latexmkrc:1"},
	{`$pdflatex = 'pdflatex -cnf-line=shell_escape=t %O %S';`, "pdflatex notes=unsupported_setting@latexmkrc:1"},
	{`$pdflatex = 'python3 tables.py && pdflatex %O %S';`, "pdflatex notes=unsupported_setting@latexmkrc:1"},
	{`$pdflatex = 'pdflatex %O %S 2>&1 | tee x; cp %D ..'; $lualatex = 'unused %S';`, "pdflatex"},
	{`$pdflatex = 'TEXINPUTS=./inc//: TZ=Asia/Tokyo pdflatex --jobname=x %O %S';`, "pdflatex job=x inputs=inc// env=TZ=Asia/Tokyo"},
	{`$ENV{TEXMFHOME} = getcwd() . "/texmf";`, "pdflatex inputs=.:texmf/tex// fonts=.:texmf/fonts/type1//"},
	{`$ENV{'T1FONTS'} = './inc//:' . ($ENV{'T1FONTS'} // ''); $ENV{max_print_line} = 1000;`, "pdflatex fonts=inc//"},
	{`$ENV{LD_PRELOAD} = './x.so'; $ENV{TEXMFHOME} = '/etc';`, "pdflatex notes=setting_ignored@latexmkrc:1"},
	{`$pdf_mode = 3; $dvipdf = 'dvipdfmx -p a4 %O -o %D %S';`, "dvipdfmx dvipdf=dvipdfmx -p a4"},
	{`$pdf_mode = 3; $dvipdf = 'dvipdfmx -D "sh -c x" %S';`, "dvipdfmx dvipdf=refused"},
	{`$latex = 'uplatex -kanji=utf8 %O %S'; $bibtex = 'upbibtex %O %B';`, "uplatex options=-kanji=utf8 bibtex=upbibtex"},
	{`$makeindex = 'texindy -L german-din -C utf8 %O -o %D %S';`, "pdflatex makeindex=texindy -L german-din -C utf8"},
	{`$makeindex = 'makeindex -s $(id) %S'; $bibtex = './bibtex.sh %B';`, "pdflatex bibtex=refused makeindex=refused"},
	{"add_cus_dep('nlo', 'nls', 0, 'n');\nsub n { if ($silent) { system(\"makeindex -q -s a.ist -o \\\"$_[0].nls\\\" \\\"$_[0].nlo\\\"\"); } }", "pdflatex .nlo.nls=makeindex -s a.ist"},
	{`add_cus_dep("svg", "pdf", 0, \&s); sub s { return system "inkscape", $_[0] }`, "pdflatex .svg.pdf=refused"},
	{"if ($^O eq 'MSWin32') { $pdf_mode = 5; } elsif ($^O =~ /plan9/) { $pdf_mode = 2 } else { $pdf_mode = 4; }", "lualatex"},
	{`if (defined $ENV{DRAFT}) { $jobname = 'draft'; } $pdf_mode = $ENV{MODE} || 5;`, "xelatex"},
	{`$pdflatex = 'internal after %R %Z xelatex %O %S';`, "xelatex"},
	{"sub a { s/'//g; $_ =~ /\"{/ }\n$pdf_mode = 4;", "lualatex"},
	{"=pod\n\nDon't use $pdf_mode = 5;\n\n=cut\n$pdf_mode = 4;\n__END__\n$pdf_mode = 2;", "lualatex"},
	{`$out_dir = 'a if b' unless $out_dir; $jobname = 'w' if $^O eq 'MSWin32'; $pdf_mode = 4 if ($^O ne 'MSWin32');`, "lualatex out=a if b"},
	{`$pdf_mode = 4 if $ENV{SECRET}; print 'x' if $ENV{SECRET};`, "pdflatex notes=unsupported_setting@latexmkrc:1"},
	{"\u3000\u3000 if 1;", "pdflatex notes=setting_ignored@latexmkrc:1"},
	{`if (-e 'absent') { $jobname = 'a' } elsif (-d 'inc') { $jobname = 'b' } $pdf_mode = 4 if !-f 'inc';`, "lualatex job=b"},
	{`$pdf_mode = 4 if -e '/etc';`, "pdflatex notes=unsupported_setting@latexmkrc:1"},
	{`ensure_path('TEXINPUTS', 'inc', 'texmf'); ensure_path('TEXINPUTS', 'inc');`, "pdflatex inputs=texmf:inc"},
	{`do './inc/common.pl'; $jobname .= 'b';`, "pdflatex job=ab notes=setting_ignored@latexmkrc:1"},
	{`read_first_rc_file_in_list('absent', 'inc/common.pl', 'p.tex');`, "pdflatex job=a notes=setting_ignored@latexmkrc:1"},
	{`do './latexmkrc'; do './latexmkrc'; do '../other.pl'; do './.private';`, "pdflatex notes=setting_ignored@latexmkrc:1"},
	{"sub a { s{'}{}g; }\n$pdf_mode = 4;", "pdflatex notes=setting_ignored@latexmkrc:1 unsupported_setting@latexmkrc:1"},
	{`push @generated_exts, 'glo'; $clean_ext .= ' %R.ist'; $pdf_previewer = 'open %S'; $hash_calc_ignore_pattern{'pdf'} = '^/ID';`, "pdflatex"},
}

func TestReadsLatexmkrcWithoutRunningIt(t *testing.T) {
	for _, c := range latexmkrcs {
		p := open(t, files{"p.tex": article("", ""), "latexmkrc": c.text, "inc/a.sty": "", "inc/common.pl": "$jobname = 'a';\n$out_dir = '/out';", ".private": "$pdf_mode = 4;",
			"texmf/tex/latex/a.sty": "", "texmf/fonts/type1/a.pfb": ""})
		p.Env = []string{"SECRET=x"}
		doc, err := Find(p, "", "")
		if got := describe(p, doc); err != nil || got != c.want {
			t.Errorf("%s\n got %s (%v)\nwant %s", c.text, got, err, c.want)
		}
	}
}

// A build whose search path differs from the last one's is run again.
func TestAProjectsTreeGivesTheSameSearchPathEachTime(t *testing.T) {
	p := open(t, files{"p.tex": article("", ""), "latexmkrc": `$ENV{TEXMFHOME} = './texmf';`, "texmf/bibtex/bib/a.bib": "", "texmf/bibtex/bst/a.bst": ""})
	want := []string{p.Root, p.Abs("texmf/bibtex/bib") + "//", p.Abs("texmf/bibtex/bst") + "//"}
	for range 20 {
		if doc, err := Find(p, "", ""); err != nil || !slices.Equal(doc.BibInputs, want) {
			t.Fatalf("got %q (%v), want %q", doc.BibInputs, err, want)
		}
	}
}

func TestTheUsersChoicesOverrideLatexmkrc(t *testing.T) {
	p := open(t, files{"p.tex": article("", ""), "latexmkrc": `$jobname = 'a'; $out_dir = 'a'; $pdflatex = './wrapper %S';`})
	for want, o := range map[string]Options{
		"pdflatex job=b out=a notes=setting_ignored@latexmkrc:1": {Engine: "pdflatex", Job: "b"},
		"xelatex job=a out=/out":                                 {Dir: p.Root, Latexmkrc: []string{`$pdflatex = 'xelatex %O %S'`, `$out_dir = '/out';`}},
		"pdflatex":                                               {NoLatexmkrc: true},
	} {
		if doc, err := FindWith(p, "", o); err != nil || describe(p, doc) != want {
			t.Errorf("%+v: got %s (%v), want %s", o, describe(p, doc), err, want)
		}
	}
}

func TestOnlyADocumentTakesLatexmkrcsJobName(t *testing.T) {
	p := open(t, files{"p.tex": article("", ""), "figs/f.tex": `\documentclass{standalone}\begin{document}x\end{document}`, "latexmkrc": `$jobname = 'a'; $out_dir = 'b';`})
	if doc, err := Find(p, "figs/f.tex", ""); err != nil || describe(p, doc) != "pdflatex" {
		t.Errorf("got %s (%v)", describe(p, doc), err)
	}
}

func TestPathsMayCountFromTheOutputFolder(t *testing.T) {
	for pictures, want := range map[string]bool{"../images/": true, "images/": false, "../absent/": false} {
		p := open(t, files{"main.tex": article(`\graphicspath{{`+pictures+`}}`, ""), "images/a.png": "", "latexmkrc": `$aux_dir = 'build';`})
		if doc, err := Find(p, "main.tex", ""); err != nil || (doc.PackagesDir == p.Abs("build")) != want {
			t.Errorf("%s: TeX writes in %q: %v", pictures, doc.PackagesDir, err)
		}
	}
}

func TestRunsTeXWhereTheRootsPathsStart(t *testing.T) {
	for _, c := range []struct{ body, want string }{
		{`\input{paper/intro}`, "."},
		{`\graphicspath{{./figs/}}\includegraphics{a}`, "."},
		{`\usepackage{house}\input{paper/intro}`, "."},
		{`\input{intro}\input{glyphtounicode}`, "paper"},
		{`\input{intro}\input{paper/intro}`, "paper"},
	} {
		p := open(t, files{"paper/p.tex": article("", c.body), "paper/intro.tex": "", "figs/a.pdf": "", "sty/house.sty": "", "galley.toml": `texinputs = ["sty"]`})
		if doc, err := Find(p, "paper/p.tex", ""); err != nil || doc.WorkDir() != p.Abs(c.want) {
			t.Errorf("%s: TeX runs in %s (%v), want %s", c.body, doc.WorkDir(), err, c.want)
		}
	}
}

// checkLatexmkrc fails if a text gets a program or a folder that is not the project's to choose.
func checkLatexmkrc(t *testing.T, p *project.Project, text string) {
	t.Helper()
	write(t, p, files{"latexmkrc": text})
	doc, err := Find(p, "p.tex", "")
	if err != nil || !slices.Contains(Engines, doc.Engine) {
		t.Fatalf("%q: %v, %v", text, doc.Engine, err)
	}
	for name, c := range doc.Tools.Commands {
		if _, known := optionsOf(c.Program); !known && c.Refusal == "" {
			t.Errorf("%q: $%s runs %s", text, name, c.Program)
		}
	}
	for _, path := range slices.Concat(doc.TeXInputs, doc.Tools.Paths["T1FONTS"], []string{doc.OutDir, doc.PackagesDir}) {
		if path != "" && !project.Within(p.Root, path) {
			t.Errorf("%q names %s", text, path)
		}
	}
}

func TestDamagedLatexmkrcsWidenNothing(t *testing.T) {
	p, random := open(t, files{"p.tex": article("", "")}), rand.New(rand.NewPCG(1, 2))
	for range 400 {
		a, b := latexmkrcs[random.IntN(len(latexmkrcs))].text, latexmkrcs[random.IntN(len(latexmkrcs))].text
		checkLatexmkrc(t, p, a[:random.IntN(len(a))]+b[random.IntN(len(b)):])
	}
	checkLatexmkrc(t, p, fmt.Sprintf("$a = 'x';%s$jobname = %s$a;", strings.Repeat("$a = $a . $a;", 80), strings.Repeat("(", 9000)))
}

func FuzzLatexmkrc(f *testing.F) {
	for _, c := range latexmkrcs {
		f.Add(c.text)
	}
	f.Add("$out_dir = 'r\xe9sultats';")
	p := open(f, files{"p.tex": article("", "")})
	f.Fuzz(func(t *testing.T, text string) { checkLatexmkrc(t, p, text) })
}
