package submit

import (
	"maps"
	"path"
	"strings"
	"testing"
)

const sharedEntries = `@preamble{"\providecommand{\owl}{Owl}" # more}
@string{city = {Oslo}} @string{press = {Press, } # city} @string{parent = {proc}} @string{unused = {SECRET}}
@inproceedings{paper, author={A}, title={\owl}, crossref=parent, note={See \cite{inner}}}
@unpublished{draft, author={SECRET}, title={T}, note=unused}
@misc{inner, author={B}, title={Inner}}
@proceedings{proc, title={Proc}, booktitle={Proc}, publisher=press, year=2000}
`

// The list that BibTeX or biber makes from the archive's databases is the paper's own.
func TestADatabaseKeepsOnlyWhatGivesTheSameList(t *testing.T) {
	for name, c := range map[string]struct {
		main, more string
		secret     bool
	}{
		"BibTeX": {main: article("", `\cite{Paper,behind}\bibliographystyle{plain}\bibliography{strings,refs}`), more: "% @string{late = {Behind}}\n% @misc{behind, author={C}, title=late}\n% @misc{old, title={SECRET}}"},
		"all":    {main: article("", `\nocite{*}\bibliographystyle{plain}\bibliography{strings,refs}`), secret: true},
		"a printed annotation": {
			main: article(`\usepackage{biblatex}\addbibresource{strings.bib}\addbibresource{refs.bib}\renewbibmacro{finentry}{\printfield{annotation}}`, `\cite{paper,noted}\printbibliography`),
			more: `@book{noted, title={T}, annotation={A fine book}}`,
		},
		"biber": {
			main: article(`\usepackage{biblatex}\addbibresource{strings.bib}\addbibresource{refs.bib}\defbibentryset{both}{one,two}`, `\cite{paper,alias,set,both,a&b}\printbibliography`),
			more: `@book{real, ids={alias}, xdata={house}, author={xdata=people-author}, title={50\% off}, % SECRET
  related={first}, relatedtype={reprintof}}
@xdata{house, xdata={town}, publisher={P}} @xdata{town, location={L}} @xdata{people, author={D}} @xdata{other, note={SECRET}}
@book{first, title={First}} @set{set, entryset={member}} @book{member, title={Member}} @book{one, title={One}} @book{two, title={Two}} @book{a&b, title={And}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			sources := files{"main.tex": c.main, "strings.bib": `@string{more = {\relax}}`, "refs.bib": sharedEntries + c.more}
			got := bundled(t, open(t, write(t, t.TempDir(), sources), ""), BundleOptions{Bib: true})
			if strings.Contains(got["refs.bib"], "SECRET") != c.secret {
				t.Errorf("the database is:\n%s", got["refs.bib"])
			}
			list := got["main.bbl"]
			maps.DeleteFunc(got, func(name, _ string) bool { return path.Ext(name) == ".bbl" })
			again, err := open(t, write(t, t.TempDir(), got), "").buildWhole(t.Context())
			if err != nil || string(again.Aux["main.bbl"]) != list || !strings.Contains(list, "Oslo") {
				t.Errorf("%v: the list was\n%s\nand is\n%s", err, list, again.Aux["main.bbl"])
			}
		})
	}
}

func pruned(database, list string) string {
	return citationsIn(map[string][]byte{"a.aux": []byte(`\citation{a}`), "a.bbl": []byte(list)}, []string{database}).prune(database)
}

func TestADatabaseKeepsItsDefinitionsInAnyForm(t *testing.T) {
	const want = "@string(p = {Press (London)})\n@preamble{\"\\@ifundefined{url}{}{}\"}\n@string{q = {Q}}\n@book{a, publisher=p#q}\n\n"
	if got := pruned("@string(p = {Press (London)}) secret\n@preamble{\"\\@ifundefined{url}{}{}\"} @string{q = {Q}}\n% @string{r = {secret}}\n@book{a, publisher=p#q}", ""); got != want {
		t.Errorf("got %q", got)
	}
}

func TestAnAnnotationThatIsPrintedStaysInTheDatabase(t *testing.T) {
	if got := pruned(`@book{a, annote={A fine book}, review={Dull}}`, "\\bibitem{a} A fine\n  book"); got != "@book{a, annote={A fine book}, review={}}\n\n" {
		t.Errorf("got %q", got)
	}
}
