package proofread

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"galley/internal/diag"
	"galley/internal/project"
)

// paper is a project that is read with no model.
type paper struct {
	*testing.T
	project *project.Project
	reader  Reader
}

func newPaper(t *testing.T, files map[string]string, env ...string) *paper {
	p, err := project.Open(t.TempDir(), project.Caller{Env: env})
	if err != nil {
		t.Fatal(err)
	}
	writeFiles(t, p.Root, files)
	return &paper{T: t, project: p}
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func (p *paper) report(request Request) *Report {
	p.Helper()
	request.Project = p.project
	report, err := p.reader.Proofread(context.Background(), request)
	if err != nil {
		p.Fatal(err)
	}
	return report
}

// flagged writes each flag as its text and its first suggestion.
func flagged(flags []Flag) string {
	var parts []string
	for _, f := range flags {
		parts = append(parts, f.Text+">"+append(f.Suggestions, "")[0])
	}
	return strings.Join(parts, "|")
}

func (p *paper) wantFlags(file, want string) *Report {
	p.Helper()
	report := p.report(Request{File: file, Inputs: true})
	if got := flagged(report.AllAsFlags()); got != want {
		text, _ := p.project.ReadFile(file)
		p.Errorf("%s\n got %q\nwant %q", text, got, want)
	}
	return report
}

func wantFlags(t *testing.T, cases map[string]string) {
	t.Helper()
	p := newPaper(t, nil)
	for text, want := range cases {
		writeFiles(t, p.project.Root, map[string]string{"a.tex": text})
		p.wantFlags("a.tex", want)
	}
}

func withPreamble(preamble, body string) string {
	return "\\documentclass{article}\n" + preamble + "\n\\begin{document}\n" + body + "\n\\end{document}\n"
}

func TestMisspellingsAreFlaggedWithTheLikeliestWordFirst(t *testing.T) {
	wantFlags(t, map[string]string{
		"We kearn the lvst rule, and the imag is like that image of an imaginary owl.": "kearn>learn|lvst>last|imag>image",
		"We know that ith has a dual.":                            "ith>it",
		"Each replcia keeps a log.":                               "replcia>replica",
		"Mesurements of the \\emph{eigenvlaue} vary.":             "Mesurements>Measurements|eigenvlaue>eigenvalue",
		"It is the sum ofthe parts, and it doesnt grow.":          "ofthe>of the|doesnt>doesn't",
		"The well-knwon map is the grpah's dual.":                 "knwon>known|grpah>graph",
		"\\begin{theorem}[Uniqeness of limits] So.\\end{theorem}": "Uniqeness>Uniqueness",
	})
}

func TestGrammarIsFlagged(t *testing.T) {
	wantFlags(t, map[string]string{
		"It takes less then a second.":                 "then>than",
		"The results suggests a trend.":                "suggests>suggest",
		"This algorithm converge to a point.":          "converge>converges",
		"Hence we has a bound, and it satisfy $P$.":    "has>have|satisfy>satisfies",
		"There are a simple proof of it.":              "are>is",
		"The bound can be improve by a factor.":        "improve>improved",
		"We can easily shows that it holds.":           "shows>show",
		"We have chose a basis.":                       "chose>chosen",
		"Pick a vertices of the graph.":                "vertices>vertex",
		"The tree consists three levels.":              "three>of three",
		"We want compute the sum.":                     "compute>to compute",
		"Consider the a map of it.":                    "the a>the",
		"Hence it does does hold.":                     "does does>does",
		"Take the vector space space of maps.":         "space space>space",
		"It is one of the of the cases.":               "of the of the>of the",
		"Its a map with it's own kernel.":              "Its>It's|it's>its",
		"Take a $n$-cube, an $k$-cell and a 8 by two.": "a>an|an>a|a>an",
		"Take a $\\varepsilon$-net.":                   "a>an",
		"We train a LSTM on an European set.":          "a>an|an>a",
	})
}

func TestSoundProseIsNotFlagged(t *testing.T) {
	p := newPaper(t, nil)
	for _, text := range []string{
		"The cofibration is a homotopy pushout of presheaves, and truncatedness is functorial.",
		"Phosphorylation of the kinase alters the transcriptome of each hepatocyte.",
		"We thank Okonkwo and Szymanski. Nakagawa et al.\\ use PyTorch, resp.\\ an $n$-ary pseudo-random map.",
		"The set of maps is finite, and the chain sync client is slow. A number of them are not.",
		"We require that the map have a kernel; it need not. Does it have one? Let it be.",
		"If it is larger, then the map is onto. What it is is a sum, and that that map exists is clear.",
		"It is an hour, a unit, an MRI, a NASA probe, an $f$-divergence and a $\\sigma$-algebra.",
		"It is an $\\varepsilon$-net of a $\\varphi$-map.",
		"It needs pre- and post-processing of the ith row and an mth root.",
		"The data are noisy, the series converges, and the semantics is clear.",
		"See \\texttt{replcia}, \\cite{replcia}, $replcia$, replcia.txt and G\\\"odel. % replcia",
		"Lorem ipsum dolor sit amet, consectetur adipiscing elit.",
		"Tento odstavec popisuje výsledky našeho měření a jejich chyby.",
		"We set up the setup every day, as an everyday task.",
		"ClosedLoop is a task of closed-loop control, and so we train on ClosedLoop.",
		"Then compute the transform $T$ of the signal.",
		"The test has five df and passes with an atol of one. The dtype is complex, as a dtype may be.",
		"The imaginary part is in the imag field.",
		"The for loop holds an if statement, and the if statement holds a for loop.",
		"It is an in vitro assay of a SNP, with an a priori bound and an all order sum.",
		"To each kernel there corresponds a space, and one of the vertices is red.",
		"What it does does not matter, and what the old model did did not help.",
		"We need the verb it applies to to agree.",
		"The article \\emph{the} can mark it, as \\emph{an} in English does.",
		"TN & True Negative \\\\ We count each true negative (TN) once.",
		"That is the work a work-group processes.",
		"\\item TPC: The Transaction Processing Council (TPC) sets it.",
	} {
		writeFiles(t, p.project.Root, map[string]string{"a.tex": text})
		p.wantFlags("a.tex", "")
	}
}

func TestATermThatNoListHasPasses(t *testing.T) {
	wantFlags(t, map[string]string{
		"Activity rose in the precuneus, and fell with the dose of triethylammonium.": "",
		"The sign restricts it to the positive orthant, with a barostat.":             "",
		"Patients with vasculitis or anhedonia are a case of omnivory.":               "",
		"The perioperative risk is discretised by a microeconomist.":                  "",
		"The rule is exceptionless, and so is the overexploitation of it.":            "",
		"We saw Erigeron peregrinus and Myosorex muricauda there.":                    "",
		"It is like \\emph{lieben} or ``lachen'' in German.":                          "",
		"The completive form is discriminable in the centermost cell.":                "",
		"The bundle is lateralized, like a verb that subcategorizes for it.":          "",
		"We address the irreproducibility of the maximand.":                           "",
		"Each typeclass extends a typeclass, so these typeclasses form a tree.":       "",
		"We use the \\emph{iprior} package.":                                          "",
	})
}

func TestASlipInATermIsFlagged(t *testing.T) {
	wantFlags(t, map[string]string{
		"We measure the phosphorlyation of it.":           "phosphorlyation>phosphorylation",
		"It lies in an orthorhomic box.":                  "orthorhomic>orthorhombic",
		"That is a misspeficication of the model.":        "misspeficication>misspecification",
		"The subacute phase ends as a subactue one does.": "subactue>subacute",
		"We call it \\emph{tubercolosis} in cattle.":      "tubercolosis>tuberculosis",
		"The result is asdfasdf for now.":                 "asdfasdf>",
	})
}

func TestANameIsNotDoubtedForAChanceNeighbourInTheReferences(t *testing.T) {
	const references = "\\begin{thebibliography}{1}\\bibitem{a} George Boole and E. Kowalczyk.\\end{thebibliography}"
	wantFlags(t, map[string]string{"It is by Georg Cantor and Kowalczik." + references: "Kowalczik>Kowalczyk"})
}

func TestAWorkThatCitesForeignWordsMayCiteOneThatLooksLikeASlip(t *testing.T) {
	const text = "The ending of \\emph{langage} is an exampel of \\emph{tubercolosis}. "
	wantFlags(t, map[string]string{
		text: "langage>language|exampel>example|tubercolosis>tuberculosis",
		text + strings.Repeat("It is like \\emph{ku-vuga}. ", 20): "exampel>example|tubercolosis>tuberculosis",
	})
}

func TestGlossesAndListsOfReferencesAreNotProofread(t *testing.T) {
	wantFlags(t, map[string]string{
		"\\ex \\gll der den Teich fischt\\\\\n the the pond fishes\\\\\n\\glt `the one who fishes teh pond'":                      "teh>the",
		"We write \\gll for a replcia.\n\nSo\\\\ it\\\\ is.":                                                                      "replcia>replica",
		"Its colour and colour.\\begin{thebibliography}{1}\\bibitem{a} On the color of teh sky.\\end{thebibliography}":            "",
		"It is by Kowalczik.\\begin{thebibliography}{1}\\bibitem{a} E. Kowalczyk, On the sky, in the book.\\end{thebibliography}": "Kowalczik>Kowalczyk",
	})
}

func TestAnArticleThatMayBeASlipForAndIsNoEdit(t *testing.T) {
	for _, text := range []string{"We count the cats an dogs.", "It has sources, an target points.", "It means storing it an finding it."} {
		if report := newPaper(t, map[string]string{"a.tex": text}).report(Request{File: "a.tex"}); len(report.Edits) != 0 || !strings.HasPrefix(flagged(report.Flags), "an>") {
			t.Errorf("%s: edits %+v, flags %+v", text, report.Edits, report.Flags)
		}
	}
}

func TestTheDocumentsOwnWordsPassAndANearMissIsCaught(t *testing.T) {
	p := newPaper(t, map[string]string{
		"main.tex": withPreamble(`\newcommand{\tool}{zorblat}`, `A quandlet is small. Each quandlet has a dual quandlet. \input{one}\bibliography{refs}`),
		"one.tex":  "This quandlet is a zorblat with a frobnule, by Kowalczyk.\nThat quandelt is due to Kowalczik.\n",
		"refs.bib": "@book{k, author={Kowalczyk, Ewa}, title={The {F}robnule}}",
	})
	p.wantFlags("main.tex", "quandelt>quandlet|Kowalczik>Kowalczyk")
	p.wantFlags("one.tex", "quandelt>quandlet|Kowalczik>Kowalczyk")
}

func TestTheWordListIsAppendedToAndObeyed(t *testing.T) {
	p := newPaper(t, map[string]string{"a.tex": "We saw teh snaffel and a wuggle.", WordList: "# ours\r\nWuggle"})
	p.wantFlags("a.tex", "teh>the|snaffel>snaffle")
	if _, err := AddWords(p.project, []string{"snaffel", "wuggle", "teh", "snaffel"}); err != nil {
		t.Fatal(err)
	}
	if got, _ := p.project.ReadFile(WordList); string(got) != "# ours\r\nWuggle\r\nsnaffel\r\nteh\r\n" {
		t.Errorf("the list is %q", got)
	}
	p.wantFlags("a.tex", "")
	for _, bad := range []string{"", "two words", "a\nb", "#x", "-", "\xff"} {
		if _, err := AddWords(p.project, []string{bad}); !diag.Is(err, diag.CodeInvalidInput) {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

func TestAMisspellingWithTwoLikelyCorrectionsIsNoEdit(t *testing.T) {
	report := newPaper(t, map[string]string{"a.tex": "We start by introducting teh terms."}).wantFlags("a.tex", "introducting>introducing|teh>the")
	if len(report.Edits) != 1 || report.Edits[0].Delete != "teh" {
		t.Errorf("the edits are %+v", report.Edits)
	}
}

func TestInconsistencyIsFlaggedWhereItIsRarer(t *testing.T) {
	wantFlags(t, map[string]string{
		"Our modelling differs from their modeling, as modelling does.":      "modeling>modelling",
		"The dataset is a data set like any other dataset.":                  "data set>dataset",
		"The data set is a dataset like any other data set.":                 "dataset>data set",
		"A non-empty set has a nonempty part and a nonempty cover.":          "non-empty>nonempty",
		"We organize, realize and minimize the colour of its behaviour.":     "",
		"We organize, realize and minimize what others optimise.":            "optimise>optimize",
		withPreamble(`\usepackage[british]{babel}`, "We organize by color."): "color>colour",
		withPreamble(`\usepackage[USenglish]{babel}`, "It is a colour."):     "colour>color",
	})
}

func TestAnAcronymIsFlaggedBeforeItsDefinitionInReadingOrder(t *testing.T) {
	files := map[string]string{
		"main.tex":     withPreamble("", `\begin{abstract}\input{abstract}\end{abstract} \section{The DAG} We use a WAL. \input{one} The DAG and the WAL grow.`),
		"abstract.tex": "We study the DAG.",
		"one.tex":      "It is a directed acyclic graph (DAG) with a write-ahead log (WAL) on a CPU.",
	}
	report := newPaper(t, files).wantFlags("main.tex", "WAL>")
	if f := report.Flags[0]; !strings.HasSuffix(files["main.tex"][:f.To], "use a WAL") {
		t.Errorf("the flag is %+v", f)
	}
}

func TestEachPassageIsSpeltByItsOwnLanguage(t *testing.T) {
	dictionaries := t.TempDir()
	writeFiles(t, dictionaries, map[string]string{
		"eo.aff": "SET ISO8859-3\nTRY aeiou\xe6\nSFX P Y 1\nSFX P 0 j .\n",
		"eo.dic": "4\nhundo/P\nkato/P\n\xe6evalo/P\nkaj\n",
	})
	const words = "hundoj kaj ĉevaloj kaj ĉevlo"
	p := newPaper(t, map[string]string{"one.tex": words}, "DICPATH="+dictionaries)
	for text, want := range map[string]string{
		withPreamble(`\usepackage[english,esperanto]{babel}`, words+` \foreignlanguage{english}{a replcia}`):                                         "ĉevlo>ĉevalo|replcia>replica",
		withPreamble(`\usepackage[main=english,esperanto]{babel}`, `A replcia \begin{otherlanguage}{esperanto}`+words+`\end{otherlanguage} sleeps.`): "replcia>replica|ĉevlo>ĉevalo",
		withPreamble(`\usepackage[esperanto,english]{babel}`, `A horse. \selectlanguage{esperanto}\input{one}`):                                      "ĉevlo>ĉevalo",
		withPreamble(`\usepackage[esperanto,english]{babel}`, `{\selectlanguage{esperanto} hundoj} The horses sleep.`):                               "",
		withPreamble(`\usepackage{polyglossia}\setmainlanguage{english}`, `A horse, \textesperanto{`+words+`}.`):                                     "ĉevlo>ĉevalo",
		withPreamble(`\usepackage{polyglossia}\setmainlanguage[variant=british]{english}`, `A color.`):                                               "color>colour",
		withPreamble(`\usepackage[esperanto]{babel}`, `This is the text that we have, and it has a replcia.`):                                        "replcia>replica",
	} {
		writeFiles(t, p.project.Root, map[string]string{"main.tex": text})
		if report := p.wantFlags("main.tex", want); len(report.Warnings) > 0 {
			t.Errorf("%s: %v", text, report.Warnings)
		}
	}
	writeFiles(t, p.project.Root, map[string]string{"talk.md": "---\nlang: eo\n---\n" + words, "other.md": "---\nlang: zxx\n---\n" + words})
	p.wantFlags("talk.md", "ĉevlo>ĉevalo")
	// A capital marks a name inside a sentence, and not at its start, whichever comes first.
	for _, text := range []string{"Ĉevlo kaj Ĉevlo.", "Hundo kaj Ĉevlo kaj kato. Ĉevlo kaj kato."} {
		writeFiles(t, p.project.Root, map[string]string{"talk.md": "---\nlang: eo\n---\n" + text})
		p.wantFlags("talk.md", "Ĉevlo>Ĉevalo")
	}
	if report := p.wantFlags("other.md", ""); len(report.Warnings) != 1 || report.Warnings[0].Code != codeNoDictionary {
		t.Errorf("a language with no dictionary gives %v", report.Warnings)
	}
}

func TestFlagsCountTheBytesOfTheFileAsSaved(t *testing.T) {
	for _, text := range []string{"\xef\xbb\xbfOne.\r\nThe café is a replcia.\r\n", "One.\nThe caf\xe9 is a replcia.\n"} {
		f := newPaper(t, map[string]string{"a.tex": text}).wantFlags("a.tex", "replcia>replica").Flags[0]
		if text[f.From:f.To] != "replcia" || f.Line != 2 {
			t.Errorf("%q: %+v", text, f)
		}
	}
}

func TestARememberedDocumentGivesWhatAFreshReadingGives(t *testing.T) {
	p := newPaper(t, map[string]string{
		"main.tex": withPreamble("", `\input{one}\input{two}`), "one.tex": "It is sound.\nThe dataset has a quandelt, or a snaffel.\nIt is a replcia.", "two.tex": "Nothing.",
	})
	warm := Reader{Memory: &Memory{}}
	seen := map[string]bool{}
	for _, change := range []map[string]string{
		nil,
		{"two.tex": `A data set, a data set, and \term{quandlet, quandlet, quandlet}.`},
		{"main.tex": withPreamble(`\newcommand{\term}[1]{\emph{#1}}`, `\input{one}\input{two}`)},
		{WordList: "quandelt\nsnaffel"},
	} {
		writeFiles(t, p.project.Root, change)
		p.reader = Reader{}
		cold := p.report(Request{File: "one.tex", Lines: "2"})
		p.reader = warm
		if got := p.report(Request{File: "one.tex", Lines: "2"}); !reflect.DeepEqual(got, cold) || seen[flagged(cold.Flags)] {
			t.Errorf("after %v: warm %q, cold %q", change, flagged(got.Flags), flagged(cold.Flags))
		}
		seen[flagged(cold.Flags)] = true
	}
}

func TestLanguageToolGetsOnlyProseAndItsMatchesBecomeFlags(t *testing.T) {
	var sent []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text := r.FormValue("text")
		sent = append(sent, r.URL.Path+" "+r.FormValue("language")+" "+text)
		matches := []any{map[string]any{"offset": -1, "length": 9}, map[string]any{"offset": 0, "length": 9999}}
		for _, m := range [][3]string{{"in regards to", "regarding", "grammar"}, {"X", "Y", "grammar"}, {"snaffel", "snaffle", "misspelling"}, {"Snaffel’s", "Snaffle’s", "misspelling"}} {
			if before, _, found := strings.Cut(text, m[0]); found {
				matches = append(matches, map[string]any{
					"message": "Odd.", "offset": len(utf16.Encode([]rune(before))), "length": len([]rune(m[0])),
					"replacements": []any{map[string]string{"value": `\evil`}, map[string]string{"value": m[1]}}, "rule": map[string]string{"issueType": m[2]},
				})
			}
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"matches": matches})
	}))
	defer server.Close()
	p := newPaper(t, map[string]string{
		"a.tex":  withPreamble(`\usepackage[british]{babel}`, "We 😀 ask $secret$ % secret\nin regards\nto the snaffel~\\cite{secret}. Snaffel’s is ours."),
		WordList: "snaffel",
	})
	p.wantFlags("a.tex", "")
	if len(sent) > 0 {
		t.Fatalf("a server that was not chosen got %q", sent)
	}
	p.reader.LanguageTool = server.URL
	p.wantFlags("a.tex", "in regards\nto>regarding")
	if len(sent) != 1 || !strings.HasPrefix(sent[0], "/v2/check en-GB ") || !strings.Contains(sent[0], "We 😀 ask X in regards to the snaffel X.") || strings.Contains(sent[0], "secret") {
		t.Errorf("the server got %q", sent)
	}
}

func TestALanguageToolThatFailsIsAWarningAndIsNotFollowedElsewhere(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the text was sent on") }))
	defer elsewhere.Close()
	for _, answer := range []http.HandlerFunc{
		func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		},
		func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "<html>") },
		func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "{}") },
	} {
		server := httptest.NewServer(answer)
		p := newPaper(t, map[string]string{"a.tex": "It is a replcia."})
		p.reader.LanguageTool = server.URL
		if report := p.wantFlags("a.tex", "replcia>replica"); report.Failed != 1 || report.Warnings[0].Code != codeLanguageToolFailed {
			t.Errorf("%+v", report)
		}
		server.Close()
	}
}

func FuzzFlagsLieInTheTextAndNeverOverlap(f *testing.F) {
	for _, seed := range []string{
		"", "-", "a", "a ``", "The results suggests a replcia’s İİİ’s ȺȺȺx.", `\item[Ab $x$] an $n$- a 8 \begin{x}[Teh] }}{ (AB) AB (`,
		`\selectlanguage{x}\foreignlanguage{english}`, "the the the of of- -a data set dataset",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := newPaper(t, nil)
		report, err := p.reader.Proofread(context.Background(), Request{Project: p.project, File: "a.tex", Text: &text})
		if diag.Is(err, diag.CodeInvalidInput) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		done := 0
		for _, flag := range report.Flags {
			if flag.From < done || flag.To <= flag.From || flag.To > len(text) {
				t.Fatalf("%q: %+v", text, flag)
			}
			done = flag.To
		}
	})
}

func TestABookOfTwoLanguagesIsReadInOnePass(t *testing.T) {
	// A search from each switch to the end of its group would take many minutes.
	const pairs = 50_000
	body := strings.Repeat("\\selectlanguage{german}{}{}{}\n\\selectlanguage{english}{}{}{}\n", pairs)
	newPaper(t, map[string]string{"a.tex": withPreamble("", body+"It is a replcia.")}).wantFlags("a.tex", "replcia>replica")
}
