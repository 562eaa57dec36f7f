package submit

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"galley/internal/diag"
)

func unpacked(t *testing.T, format Format, bundle *Bundle) files {
	t.Helper()
	dir, found := t.TempDir(), files{}
	if err := format.unpack(bundle.Archive, dir); err != nil {
		t.Fatal(err)
	}
	_ = filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error {
		if data, err := os.ReadFile(path); err == nil {
			found[path[len(dir)+1:]] = string(data)
		}
		return nil
	})
	if names := slices.Sorted(maps.Keys(found)); !slices.Equal(names, bundle.Files) {
		t.Fatalf("the archive has %v, and is said to have %v", names, bundle.Files)
	}
	return found
}

func bundled(t *testing.T, paper Paper, options BundleOptions) files {
	t.Helper()
	bundle, err := paper.Bundle(t.Context(), options)
	if err != nil {
		t.Fatal(err, diag.From(err).Diagnostics)
	}
	return unpacked(t, options.Format, bundle)
}

func TestABundleHoldsWhatTeXReadsAndNoSecret(t *testing.T) {
	outside := write(t, t.TempDir(), files{"house.sty": "\\def\\house{Home} % SECRET\n"})
	dir := write(t, t.TempDir(), files{
		"galley.toml": `texinputs = ["styles//"]`,
		"paper/main.tex": article(`\usepackage{graphicx,makeidx,listings,own,house,lent}\makeindex\graphicspath{{../figures/}{./.logos/}}`,
			"% SECRET\n\\tableofcontents\\input{parts/one}\\includegraphics{plain}\\includegraphics{coarse}\\lstinputlisting{listed.tex}\n\\bibliographystyle{plain}\\bibliography{refs}\\printindex") + "SECRET",
		"paper/parts/one.tex": "\\section{One}\\house\\index{owl}\\cite{a} % SECRET\r\n",
		"paper/listed.tex":    "% printed\n",
		"paper/refs.bib":      "% SECRET\n@string{p = {Press}}\n@book{a, author={A}, title={T}, publisher=p, year=2000}\n@comment{SECRET}",
		"paper/unread.tex":    "SECRET", "paper/.env": "SECRET", "paper/main.pdf": "SECRET", "figures/unused.pdf": "SECRET",
		"styles/deep/own.sty": "% SECRET\n", "styles/lent.sty": "% Copyright somebody\n",
		"figures/plain.pdf": pictureFiles("")["plain.pdf"], "paper/.logos/coarse.png": pixels(400, 300, 0, ""),
	})
	paper := open(t, dir, "paper/main.tex", "TEXINPUTS="+outside+":")
	bundle, err := paper.Bundle(t.Context(), BundleOptions{Format: Zip})
	if err != nil {
		t.Fatal(err, diag.From(err).Diagnostics)
	}
	if want := "dot-logos/coarse.png house.sty lent.sty listed.tex main.bbl main.ind main.tex own.sty parent/figures/plain.pdf parts/one.tex"; strings.Join(bundle.Files, " ") != want {
		t.Errorf("the files are %v", bundle.Files)
	}
	if notes := bundle.Diagnostics; len(notes) != 2 || notes[0].Code != CodeOutsideFile || filepath.Base(notes[0].File) != "house.sty" || notes[1].Code != CodeCommentsKept {
		t.Errorf("the notes are %v", notes)
	}
	withBib := bundled(t, paper, BundleOptions{Bib: true})
	if !strings.Contains(withBib["refs.bib"], "@string{p") || !strings.Contains(withBib["refs.bib"], "@book{a") {
		t.Errorf("the database is %q", withBib["refs.bib"])
	}
	for _, contents := range []files{unpacked(t, Zip, bundle), withBib} {
		for name, text := range contents {
			if strings.Contains(text, "SECRET") {
				t.Errorf("%s has a secret: %q", name, text)
			}
		}
	}
}

func TestAnArchiveThatGivesOtherPagesIsRefused(t *testing.T) {
	// The scanner cannot know that this % is a character.
	dir := write(t, t.TempDir(), files{"main.tex": article("\\def\\sign{37 }", "One.\\newpage{\\catcode\\sign=12\nUp 5% this year.\n}")})
	_, err := open(t, dir, "").Bundle(t.Context(), BundleOptions{})
	if !diag.Is(err, diag.CodeBundleDiffers) || diag.From(err).Details["page"] != 2 || !strings.Contains(err.Error(), "this year") {
		t.Errorf("the error is %v", err)
	}
	write(t, dir, files{"main.tex": article("", `\undefined`)})
	if _, err := open(t, dir, "").Bundle(t.Context(), BundleOptions{}); !diag.Is(err, diag.CodeBuildFailed) {
		t.Errorf("the error is %v", err)
	}
}

func TestChanceAndConvertedPicturesPassTheProofAndGiveTheSameArchive(t *testing.T) {
	paper := open(t, write(t, t.TempDir(), files{
		"main.tex": article(`\usepackage{graphicx}`, `\pdfuniformdeviate 100000000 \includegraphics{box}\includegraphics{box.eps}`),
		"box.eps":  "%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 20 20\n0 0 20 20 rectfill\n",
	}), "")
	var archives [2][]byte
	for i := range archives {
		bundle, err := paper.Bundle(t.Context(), BundleOptions{})
		if err != nil {
			t.Fatal(err, diag.From(err).Diagnostics)
		}
		if archives[i] = bundle.Archive; !slices.Contains(bundle.Files, "box.pdf") || len(bundle.Diagnostics) != 1 {
			t.Errorf("the bundle has %v, with %v", bundle.Files, bundle.Diagnostics)
		}
	}
	if !bytes.Equal(archives[0], archives[1]) {
		t.Error("the same sources gave two archives")
	}
}

func TestRemarksThatPrintNothingStayOutOfABundle(t *testing.T) {
	// A macro sets the switch, so that only the pages tell its value.
	const preamble = `\usepackage{comment}\newif\ifdraft\def\on{\drafttrue}\def\off{\draftfalse}\DRAFT
\ifdraft\newcommand{\remark}[2]{[#1: #2]}\newenvironment{plan}{}{}\else\newcommand{\remark}[2]{\ignorespaces}\excludecomment{plan}\fi
\newcommand{\kim}[1]{\remark{Kim}{#1}}\newcommand{\cut}[1]{}\newcommand{\key}[1]{\emph{#1}}`
	const body = "Owls \\kim{SWITCHED {\\em x}} \\key{hunt}.\\cut{NEVER}\n\\begin{plan}\nSWITCHED\n\\end{plan}\n"
	for draft, kept := range map[string]int{`\off`: 0, `\on`: 2} {
		dir := write(t, t.TempDir(), files{"main.tex": article(strings.Replace(preamble, `\DRAFT`, draft, 1), body)})
		bundle, err := open(t, dir, "main.tex").Bundle(t.Context(), BundleOptions{})
		if err != nil {
			t.Fatal(err)
		}
		text, last := unpacked(t, TarGz, bundle)["main.tex"], bundle.Diagnostics[kept/2]
		if strings.Contains(text, "NEVER") || strings.Count(text, "SWITCHED") != kept || !strings.Contains(text, `\key{hunt}`) ||
			!strings.HasSuffix(last.Message, `\kim`) || last.Severity == diag.SeverityWarning != (kept > 0) {
			t.Errorf("%s gives %v:\n%s", draft, bundle.Diagnostics, text)
		}
	}
}
