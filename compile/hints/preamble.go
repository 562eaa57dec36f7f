package hints

import (
	"fmt"
	"slices"
	"strings"

	"galley/internal/latex"
)

// loadOf is a \usepackage, with the source that has it.
type loadOf struct {
	*Source
	latex.Package
}

// loadsOf lists the places that load one of the packages, in order.
func (d *Document) loadsOf(names string) (found []loadOf) {
	for _, s := range d.Sources() {
		for _, p := range s.Packages() {
			if among(p.Name, names) {
				found = append(found, loadOf{s, p})
			}
		}
	}
	return found
}

func (l loadOf) arguments() (options, names latex.Arg) {
	args := l.CommandAt(l.TokenAt(l.From)).Read("om")
	return args[0], args[1]
}

func (l loadOf) alone() bool {
	_, names := l.arguments()
	return l.Bare(names.Inner) == l.Name
}

// drop takes the package out, and leaves those that the same command loads.
func (l loadOf) drop() Edit {
	if l.alone() {
		return l.remove(l.Span)
	}
	_, names := l.arguments()
	return l.rewrite(names.Inner, strings.Join(slices.DeleteFunc(splitOptions(l.Bare(names.Inner)), func(name string) bool { return name == l.Name }), ","))
}

func (l loadOf) line() string {
	if l.Options == "" {
		return `\usepackage{` + l.Name + "}"
	}
	return `\usepackage[` + l.Options + "]{" + l.Name + "}"
}

// splitOptions divides a list at the commas outside braces.
func splitOptions(list string) (options []string) {
	depth := 0
	for _, part := range strings.Split(list, ",") {
		if depth > 0 {
			options[len(options)-1] += "," + part
		} else if option := strings.TrimSpace(part); option != "" {
			options = append(options, option)
		}
		depth += depthOfBraces(part)
	}
	return options
}

// addOption gives a package an option where the document loads it, or else before all else.
func (d *Document) addOption(name, option string) []Edit {
	if loads := d.loadsOf(name); len(loads) > 0 && loads[0].alone() {
		options, _ := loads[0].arguments()
		return []Edit{loads[0].withOption(options, option)}
	}
	return d.passOption(name, option)
}

func (d *Document) passOption(name, option string) []Edit {
	for _, s := range d.Sources() {
		if class, ok := s.Class(); ok {
			return s.insert(class.From, `\PassOptionsToPackage{`+option+"}{"+name+"}\n")
		}
	}
	return nil
}

// hintForClash has a package get its options when it is first loaded.
func (d *Document) hintForClash(name string, s *Source, at int) Hint {
	loads := d.loadsOf(name)
	n := slices.IndexFunc(loads, func(l loadOf) bool { return l.Source == s && l.Contains(at) })
	if n < 0 || loads[n].Options == "" {
		return Hint{Text: "Another package loads it with other options. Load that one first, or put " + `\PassOptionsToPackage{OPTIONS}{` + name + `} before \documentclass.`}
	}
	late, early := loads[n], loads[0]
	if n == 0 || !early.alone() || early.IsGuarded(early.From) {
		return Hint{
			Text:  `It is already loaded without these options. Put \PassOptionsToPackage{` + late.Options + "}{" + name + `} before \documentclass.`,
			Edits: d.passOption(name, late.Options),
		}
	}
	hint := Hint{Text: fmt.Sprintf("Line %d loads it too. Load it once, with all the options.", early.Line(early.From))}
	had, added := splitOptions(early.Options), []string(nil)
	for _, option := range splitOptions(late.Options) {
		key, _, _ := strings.Cut(option, "=")
		switch {
		case slices.Contains(had, option):
		case name == "inputenc" && len(had) > 0, slices.ContainsFunc(had, func(other string) bool { return strings.HasPrefix(other, key+"=") }):
			return hint // they contradict each other
		default:
			added = append(added, option)
		}
	}
	options, _ := early.arguments()
	hint.Edits = []Edit{early.withOption(options, strings.Join(added, ", ")), late.drop()}
	// Of two loads of hyperref, the later one stands where the package belongs.
	if name == "hyperref" && len(had) == 0 && len(d.loadsOf("cleveref bookmark")) == 0 {
		hint.Edits = []Edit{early.drop()}
	}
	return hint
}

// preambles finds what stands on the wrong side of \documentclass or \begin{document}.
func (s *search) preambles() {
	const symptom = "only in preamble|Two \\documentclass"
	file := s.doc.model().File(s.Path)
	inBody := file != nil && file.InBody
	class, hasClass := s.Class()
	document, hasDocument := s.Document()
	if inBody && hasClass && hasDocument && document.Closed {
		x := s.suspect(class.From, s.All(), symptom, "This file is read within a document, but has a preamble of its own")
		x.repair(`Keep only what stands between \begin{document} and \end{document}, and move the rest to the root's preamble.`,
			s.remove(latex.Span{From: class.From, To: document.Body.From}), s.remove(latex.Span{From: document.Body.To, To: document.To}))
		x.traits = traits{Derails: true, unbalances: true}
		if rest := s.newInPreamble(latex.Span{From: class.To, To: document.From}); rest != "" {
			x.hint.Edits = append(x.hint.Edits, s.doc.declare(rest)...)
		}
		return
	}
	for c := range s.commands("usepackage RequirePackage usetikzlibrary DeclareMathOperator addbibresource makeindex geometry DeclareUnicodeCharacter") {
		switch line := s.Text(whole(c)); {
		case hasClass && c.From < class.From && c.Name == "usepackage":
			s.suspect(c.From, whole(c), `before \documentclass`, `\usepackage stands before \documentclass`).
				repair(`Move it below \documentclass.`, s.remove(whole(c)), s.put(class.To, "\n"+line)).Derails = true
		case inBody || hasDocument && c.From > document.From:
			x := s.suspect(c.From, whole(c), symptom, `\`+c.Name+" can be used only in the preamble")
			x.repair(`Move it above \begin{document}.`, s.remove(whole(c))).Derails = true
			if c.Name != "usepackage" || c.Opt(0) != "" || !s.doc.isLoaded(c.Arg(0)) {
				x.hint.Edits = append(x.hint.Edits, s.doc.declareEarly(line)...)
			}
		}
	}
	if hasClass && !hasDocument && s.Path == s.doc.Root {
		s.missingBeginning(class)
	}
	if !hasDocument {
		return
	}
	for env := range s.closed("document") {
		if env.From > document.From && env.From < document.To {
			s.suspect(env.From, env.Span, symptom, `\begin{document} stands a second time`).repair("Remove it.", s.remove(latex.Span{From: env.From, To: env.Body.From})).unbalances = true
		}
	}
	s.earlyText(document)
}

// earlyText finds what is typeset in the preamble, up to the next thing that belongs there.
func (s *search) earlyText(document latex.Environment) {
	run := latex.Span{}
	for i := range s.level(latex.Span{To: document.From}) {
		at := s.Tokens[i].From
		name, _ := s.environmentName(i)
		_, first := s.indent(at)
		if first && run.To > 0 && s.is(i, latex.Control) && (s.inDefinition(at) || strings.HasPrefix(s.token(i), `\use`) || among(s.token(i), `\title \author \date`) || everyday()[s.token(i)] == unusual) {
			break
		}
		if run.To == 0 && first && !s.inDefinition(at) && (among(s.token(i), `\maketitle \tableofcontents \section \chapter`) || s.token(i) == `\begin` && among(name, "abstract titlepage frame") ||
			isProseWord(s.token(i)) && isProseWord(s.token(i+2))) && !s.IsGuarded(at) {
			run.From = at
		}
		if run.From > 0 && !s.is(i, latex.Par) {
			run.To = s.endOf(i)
		}
	}
	if run.To == 0 {
		return
	}
	text, to := s.Text(run), document.Body.From
	x := s.suspect(run.From, run, `Missing \begin{document}`, "This is typeset, but stands in the preamble")
	if titles := s.Find(`\maketitle`, document.Body); len(titles) > 0 {
		to = titles[0] + len(`\maketitle`)
	}
	x.repair(`Move it below \begin{document}, or put % before it if it is a remark.`).Derails = true
	if text[0] == '\\' {
		x.repair(`Move it below \begin{document}.`, s.remove(run), s.put(to, "\n"+text))
	}
}

// newInPreamble returns the lines of a second preamble that the first does not have.
func (s *search) newInPreamble(span latex.Span) string {
	root := s.doc.Source(s.doc.Root)
	var kept []string
	for line := range strings.Lines(s.Text(span)) {
		text := strings.TrimSpace(line)
		name := strings.TrimSuffix(text[strings.LastIndexByte(text, '{')+1:], "}")
		switch head, _, _ := strings.Cut(text, "{"); {
		case text == "", strings.HasPrefix(text, `\`) && depthOfBraces(text) == 0 && strings.Contains(root.Text(root.Preamble()), text):
		case head == `\usepackage` && s.doc.isLoaded(name), among(head, `\title \author \date`) && depthOfBraces(text) == 0 && len(root.Find(head, root.All())) > 0:
		default:
			kept = append(kept, strings.TrimRight(line, "\r\n"))
		}
	}
	return strings.Join(kept, "\n")
}

func depthOfBraces(text string) int { return strings.Count(text, "{") - strings.Count(text, "}") }

// missingBeginning puts \begin{document} before the first thing that is typeset.
func (s *search) missingBeginning(class latex.Package) {
	if len(s.Find(`\end{document}`, s.All())) == 0 {
		return
	}
	for i := range s.level(latex.Span{From: class.To, To: len(s.Src)}) {
		at := s.Tokens[i].From
		if _, first := s.indent(at); first && !s.inDefinition(at) && (s.is(i, latex.Text) && s.is(i-1, latex.Par) || s.is(i, latex.Text) && s.is(i-2, latex.Close) ||
			among(s.token(i), `\maketitle \section \chapter \begin \tableofcontents \noindent \frame`)) {
			s.suspect(at, s.All(), `Missing \begin{document}|\normalsize is not defined|Undefined control sequence \@`, `\begin{document} is missing`).
				repair("Add it before this line.", s.put(at, "\\begin{document}\n")).traits = traits{Remote: true, Derails: true}
			return
		}
	}
}

// rival is a package, with what only it defines among those that do the same job.
type rival struct{ names, own string }

// rivals cannot be loaded together. Where the document uses neither, the first stays.
var rivals = [][2]rival{
	{{"algpseudocode algorithmicx", `\State \EndIf \EndFor \EndWhile \Procedure \Function \Require`}, {"algorithmic", `\STATE \ENDIF \ENDFOR \ENDWHILE \REQUIRE`}},
	{{"algorithm algpseudocode algorithmic", "algorithmic"}, {"algorithm2e", `\KwIn \KwData \KwResult \KwOut \SetAlgoLined \eIf \SetKwInOut \DontPrintSemicolon`}},
	{{"subcaption", `subfigure subtable \subcaptionbox \subcaption`}, {"subfig", `\subfloat`}},
	{{"subcaption", `subfigure subtable \subcaptionbox \subcaption`}, {"subfigure", `\subfigure`}},
	{{"subfig", `\subfloat`}, {"subfigure", `\subfigure`}},
	{{"biblatex", `\printbibliography \addbibresource`}, {"natbib", `\bibliographystyle`}},
	{{"biblatex natbib", `\printbibliography \citep \citet`}, {"cite", `\citen`}},
	{{"amsthm", `\theoremstyle \qedhere proof`}, {"ntheorem", `\theorembodyfont \theoremheaderfont`}},
}

// packages finds those that clash, and those in the wrong order.
func (s *search) packages() {
	for _, pair := range rivals {
		stays, goes := pair[0], pair[1]
		if len(s.doc.loadsOf(stays.names)) == 0 || len(s.doc.loadsOf(goes.names)) == 0 {
			continue
		}
		if s.doc.uses(goes.own) && !s.doc.uses(stays.own) {
			stays, goes = goes, stays
		}
		kept, spare := s.doc.loadsOf(stays.names), s.doc.loadsOf(goes.names)
		if spare[0].Source != s.Source {
			continue
		}
		x := s.suspect(spare[0].From, s.Preamble(), `already defined|ncompatible|can't be used|cannot be used|Too many }|Extra \fi`, fmt.Sprintf("The packages %s and %s cannot be loaded together", spare[0].Name, kept[0].Name))
		x.repair("Keep one, and write all in its commands.").traits = traits{Remote: true, Derails: true}
		if !s.doc.uses(goes.own) {
			x.repair("Remove " + spare[0].Name + ", whose commands the document does not use.")
			for _, l := range spare {
				x.hint.Edits = append(x.hint.Edits, l.drop())
			}
			if goes.names == "natbib" && s.doc.uses(`\citep \citet`) {
				x.hint.Edits = append(x.hint.Edits, s.doc.addOption("biblatex", "natbib=true")...)
			}
		}
	}
	before := s.doc.loadsOf("hyperref amsmath mathtools varioref")
	for _, l := range s.doc.loadsOf("cleveref") {
		if len(before) == 0 || l.Source != s.Source {
			continue
		}
		if last := before[len(before)-1]; last.Source != s.Source || last.From > l.From {
			s.suspect(l.From, l.Span, "cleveref must be loaded after", "cleveref must be loaded after "+last.Name).
				repair("Move this line below that one.", l.drop(), last.put(last.To, "\n"+l.line())).traits = traits{Remote: true, Derails: true}
		}
	}
}

// bibliographySetup finds the commands of one way to make a bibliography in a document that uses another.
func (s *search) bibliographySetup() {
	biblatex, natbib := len(s.doc.loadsOf("biblatex")) > 0, s.doc.loadsOf("natbib")
	if len(natbib) > 0 && natbib[0].Source == s.Source {
		x := s.suspect(natbib[0].From, natbib[0].Span, "not compatible with author-year", "natbib is set to cite by author and year, but the bibliography has numbers only")
		x.repair(`Load it as \usepackage[numbers]{natbib}. For authors and years, use a style such as plainnat.`).Remote = true
		if !strings.Contains(natbib[0].Options, "authoryear") {
			x.hint.Edits = s.doc.addOption("natbib", "numbers")
		}
	}
	if !biblatex {
		return
	}
	var edits []Edit
	document, _ := s.Document()
	for c := range s.commands("bibliographystyle bibliography") {
		switch {
		case c.Name == "bibliography" && c.From < document.From:
		case c.Name == "bibliographystyle" || s.doc.uses(`\printbibliography`):
			edits = append(edits, s.remove(whole(c)))
		default:
			edits = append(edits, s.rewrite(whole(c), `\printbibliography`))
		}
		if c.Name == "bibliography" && c.From > document.From && !s.doc.uses(`\addbibresource`) {
			for _, name := range splitOptions(c.Arg(0)) {
				edits = append(edits, s.doc.declare(`\addbibresource{`+strings.TrimSuffix(name, ".bib")+".bib}")...)
			}
		}
	}
	if len(edits) > 0 {
		s.suspect(edits[0].From, latex.Span{From: edits[0].From, To: len(s.Src)}, `\bibliographystyle' invalid|only in preamble`, "BibTeX's commands stand in a document that uses biblatex").
			repair(`Name the database with \addbibresource, and write \printbibliography here. The style is an option of biblatex.`, edits...)
	}
}
