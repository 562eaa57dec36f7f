package hints

import (
	"slices"
	"strings"

	"galley/internal/latex"
)

// part is something that works only within one environment.
type part struct {
	// names are commands, and environments without a backslash.
	names string
	// within are the environments that can hold it. The first is the one to supply.
	within   string
	symptoms string
}

const undefined = "Undefined control sequence"

var parts = []part{
	{axes + ` \draw \node \fill \filldraw \coordinate \path`, "tikzpicture circuitikz pgfpicture forest", "Environment axis|axis undefined|" + undefined},
	{"column", "columns", `\beamer@colclose`},
	{`\State \STATE \Require \REQUIRE \Ensure \ENSURE \Procedure \Function`, "algorithmic", `|Undefined control sequence \ALG|Undefined control sequence \STATE|Undefined control sequence \REQ`},
	{`\item`, "itemize enumerate description", `Lonely \item`},
	{`\bibitem`, "thebibliography", `Lonely \item`},
}

// strays finds the parts that stand outside their environment.
func (s *search) strays() {
	for _, p := range parts {
		if slices.ContainsFunc(s.Imbalances(), func(y Imbalance) bool { return among(y.Subject, p.within) }) {
			continue
		}
		studied := 0
		for c := range s.commands("begin " + strings.ReplaceAll(p.names, `\`, "")) {
			name := `\` + c.Name
			if c.Name == "begin" {
				name = c.Arg(0)
			}
			if c.From < studied || !among(name, p.names) {
				continue
			}
			if env, held := s.inside(c.From, p.within); held {
				studied = env.To
				continue
			}
			run := s.runOf(c.From, p)
			studied = run.To
			s.enclose(run, name, p)
		}
	}
}

// runOf returns the stretch from an offset on that holds parts of one kind: up to
// a blank line that no such part follows, or to the end of what is around them.
func (s *Source) runOf(from int, p part) latex.Span {
	run, limit := latex.Span{From: from, To: from}, len(s.Src)
	for env := range s.Around(from) {
		if env.From < from {
			limit = env.Body.To
			break
		}
	}
	for i := range s.level(latex.Span{From: from, To: limit}) {
		next := s.next(i)
		name, _ := s.environmentName(next)
		if s.is(i, latex.Close) || among(s.token(i), `\caption \section \subsection`) || s.is(i, latex.Par) && !among(s.token(next), p.names) && (s.token(next) != `\begin` || !among(name, p.names)) {
			break
		}
		if !s.is(i, latex.Par) {
			run.To = s.endOf(i)
		}
	}
	return run
}

func (s *search) enclose(run latex.Span, name string, p part) {
	outer, _, _ := strings.Cut(p.within, " ")
	// Items are of the one kind of list that the document has.
	kinds := slices.DeleteFunc(strings.Fields(p.within), func(kind string) bool { return !s.doc.uses(kind) })
	if name == `\item` && len(kinds) == 1 {
		outer = kinds[0]
	}
	begin, text := `\begin{`+outer+"}", s.Text(run)
	if outer == "thebibliography" {
		begin += s.widestLabel(run)
	}
	reach := latex.Span{From: run.From, To: s.endOfSurroundings(run.To)}
	if outer == "tikzpicture" && !s.doc.isLoaded(map[bool]string{true: "tikz", false: "pgfplots"}[name[0] == '\\']) || outer == "algorithmic" && !s.doc.isLoaded("algorithmic") && !s.doc.isLoaded("algpseudocode") {
		return // the package is what it lacks first
	}
	symptoms := p.symptoms
	if name[0] == '\\' && strings.HasSuffix(symptoms, undefined) {
		symptoms += " " + name // it may well be defined where it stands, as after \tikz or in a macro's picture
	}
	x := s.suspect(run.From, reach, symptoms, name+" stands outside "+map[bool]string{true: "a list", false: outer}[name == `\item`]).repair("Put it between " + begin + ` and \end{` + outer + "}.")
	x.Derails = name != `\item`
	switch last := s.TokenAt(s.trimEnd(run.From) - 1); {
	case name == `\item` && s.is(last, latex.Close) && s.Partner(last) > 0 && s.groupAt(s.Partner(last)).owner == `\end` && among(s.token(last-1), p.within):
		end := latex.Span{From: s.groupAt(s.Partner(last)).ownerAt, To: s.Tokens[last].To}
		indent, _ := s.indent(end.From)
		x.repair("Move the "+s.Text(end)+" that is above it below it.", s.remove(end), s.put(run.To, "\n"+indent+s.Text(end)))
	case name == `\item` && (len(kinds) != 1 || strings.Contains(text, `\item[`) != (outer == "description")):
		x.repair(`Put the items between \begin{itemize} and \end{itemize}, or use enumerate for numbers.`)
	case outer == "tikzpicture" && !strings.HasSuffix(text, ";") && !strings.HasSuffix(text, "axis}"):
	default:
		x.hint.Edits = []Edit{s.put(run.From, begin+"\n"), s.put(run.To, "\n\\end{"+outer+"}")}
	}
}

// order finds what comes before the thing that it needs.
func (s *search) order() {
	for c := range s.commands("maketitle") {
		var edits []Edit
		for late := range s.commands("title author date") {
			if late.From > c.From {
				edits = append(edits, s.move(whole(late), c.From)...)
			}
		}
		if len(edits) > 0 {
			s.suspect(c.From, s.Paragraph(c.From), `No \title given`, `\maketitle comes before \title`).repair(`Move the title, author and date above it.`, edits...)
		}
		break
	}
	declared := map[string]latex.Command{}
	theorems := slices.Collect(s.Commands("newtheorem"))
	for _, c := range theorems {
		declared[c.Arg(0)] = c
	}
	for _, c := range theorems {
		shared := s.Bare(c.Read("mo")[1].Inner)
		if first, ok := declared[shared]; ok && first.From > c.From {
			s.suspect(c.From, whole(c), "No counter '"+shared, "This statement shares the counter of "+shared+", which is declared after it").
				repair("Declare that one first.", s.move(whole(first), c.From)...).Derails = true
		}
	}
	for env := range s.closed("split aligned gathered") {
		if tags := s.Find(`\tag`, env.Body); len(tags) == 1 {
			tag := s.CommandAt(s.TokenAt(tags[0]))
			span := latex.Span{From: tag.From, To: tag.Read("m")[0].To}
			s.suspect(tag.From, latex.Span{From: env.From, To: s.endOfSurroundings(env.From)}, `\tag not allowed`, `\tag stands within `+env.Name).
				repair(`Move it after \end{`+env.Name+"}.", s.remove(span), s.put(env.To, s.Text(span)))
		}
	}
	s.crossedEnds()
	for c := range s.commands("resizebox scalebox adjustbox") {
		args := c.Args()
		float, floating := s.inside(c.From, floats)
		if floating && len(args) > 1 && args[len(args)-1].Contains(float.Body.To) && s.Bare(latex.Span{From: float.To, To: c.End() - 1}) == "" {
			brace := latex.Span{From: c.End() - 1, To: c.End()}
			s.suspect(brace.From, latex.Span{From: c.From, To: len(s.Src)}, "", `The } of \`+c.Name+" comes after the end of its float").
				repair("Move it before that.", s.move(brace, float.Body.To)...).traits = traits{Derails: true, unbalances: true}
		}
	}
}

// crossedEnds finds the two environments whose ends are the wrong way round.
func (s *search) crossedEnds() {
	all := s.activeDelimiters()
	var open []delimiter
	for n, x := range all {
		last := len(open) - 1
		switch {
		case x.begins:
			open = append(open, x)
		case last >= 0 && open[last].name == x.name:
			open = open[:last]
		default:
			if last > 0 && n+1 < len(all) && x.name == open[last-1].name && !all[n+1].begins && all[n+1].name == open[last].name {
				inner := all[n+1]
				// A caption between the two ends belongs to the outer one.
				y := s.suspect(x.From, latex.Span{From: open[last].From, To: len(s.Src)}, "", x.text(false)+" comes before "+inner.text(false))
				y.repair("End the inner environment first.", s.rewrite(x.Span, inner.text(false)), s.rewrite(inner.Span, x.text(false))).traits = traits{Derails: true, unbalances: true}
			}
			return
		}
	}
}

// classes finds a \documentclass too many or too few.
func (s *search) classes() {
	document, whole := s.Document()
	if !whole || s.Path != s.doc.Root {
		return
	}
	classes := slices.Collect(s.commands("documentclass"))
	switch {
	case len(classes) == 0 && !slices.ContainsFunc(s.doc.Sources(), func(other *Source) bool { _, has := other.Class(); return has }):
		name := "article"
		if s.doc.uses("frame") {
			name = "beamer"
		} else if s.doc.uses(`\chapter`) {
			name = "report"
		}
		at, line := s.Offset(1, 0), `\documentclass{`+name+"}"
		s.suspect(at, s.All(), `before \documentclass|\normalsize is not defined|Missing \begin{document}`, `The document has no \documentclass`).
			repair("Begin it with "+line+".", s.put(at, line+"\n")).traits = traits{Remote: true, Derails: true}
	case len(classes) == 2 && classes[1].From < document.From && !s.IsGuarded(classes[1].From):
		first, second := classes[0], classes[1]
		x := s.suspect(second.From, s.Preamble(), `Two \documentclass`, `\documentclass stands a second time`).repair("Keep one of the two.")
		x.Derails = true
		if first.Arg(0) == second.Arg(0) && (second.Opt(0) == "" || second.Opt(0) == first.Opt(0)) {
			x.repair("Remove it.", s.remove(latex.Span{From: second.From, To: second.End()}))
		}
	}
}
