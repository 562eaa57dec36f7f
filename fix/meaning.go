package fix

import (
	"fmt"
	"slices"
	"strings"

	"galley/compile/hints"
	"galley/internal/align"
	"galley/internal/diag"
	"galley/internal/latex"
	"galley/internal/lazy"
)

// comparison checks what a model did to one source. Every atom must stay, in
// its order, but for the changes that a reported fault calls for.
type comparison struct {
	document    *hints.Document
	source      *hints.Source
	faults      faultList
	scopes      []faultScope
	old, edited []atom
	macros      []latex.Macro // those of the edited source

	// spent counts, by the start of a paragraph, the changes that only its faults excuse.
	spent map[int]*spending
	// revealed is the end of the line whose % has been escaped.
	revealed int
}

type spending struct {
	// opened counts the inserted braces that wait for their inserted partner.
	opened, braces, delimiters int
}

// changedMeaning says how the edits of a source go beyond a repair, or "".
func changedMeaning(before *hints.Document, old, edited *hints.Source, faults []diag.Diagnostic) string {
	c := &comparison{document: before, source: old, faults: faults, scopes: scopesIn(before, old, faults), macros: edited.Macros()}
	clashes := func(m latex.Macro) bool { return c.clashes(m.Name) }
	c.old = atomsOf(old, clashes)
	c.edited = atomsOf(edited, func(m latex.Macro) bool {
		known := slices.ContainsFunc(old.Macros(), func(o latex.Macro) bool { return o.Name == m.Name })
		return clashes(m) || !known && !wasBegun(old.Src, m)
	})
	i, j := 0, 0
	hunks := align.Join(align.Hunks(align.IDs(texts(c.old), texts(c.edited))), align.Touch)
	for _, h := range append(hunks, align.Hunk{A0: len(c.old), A1: len(c.old), B0: len(c.edited), B1: len(c.edited)}) {
		for ; i < h.A0; i, j = i+1, j+1 {
			if reason := c.kept(i, j); reason != "" {
				return c.place(reason, c.old[i].at)
			}
		}
		if reason := c.changed(h); reason != "" {
			return c.place(reason, c.offset(h))
		}
		i, j = h.A1, h.B1
	}
	for at, spent := range c.spent {
		if spent.opened > 0 && spent.opened+spent.braces > -c.surplus(at) {
			return c.place("opens a group that it does not close", at)
		}
	}
	return ""
}

func (c *comparison) place(reason string, at int) string {
	return fmt.Sprintf("%s, at %s:%d", reason, c.document.Project.Rel(c.source.Path), c.source.Line(at))
}

func (c *comparison) clashes(name string) bool {
	return c.faults.about(`\`+name, diag.AlreadyDefined) || c.faults.about(name, diag.AlreadyDefined)
}

func texts(atoms []atom) []string {
	list := make([]string, len(atoms))
	for i, a := range atoms {
		list[i] = a.text
	}
	return list
}

func joined(atoms []atom) string { return strings.Join(texts(atoms), "") }

// nth is the atom at an index, or an empty one.
func nth(atoms []atom, i int) atom {
	if i < 0 || i >= len(atoms) {
		return atom{}
	}
	return atoms[i]
}

// offset is where a hunk lies in the old source. An insertion goes with the atom
// whose line it starts, or else with a neighbour that is in a fault's scope.
func (c *comparison) offset(h align.Hunk) int {
	leads := nth(c.edited, h.B0).startsLine && !nth(c.edited, h.B1).startsLine
	if h.A0 < h.A1 || h.A0 < len(c.old) && (h.A0 == 0 || c.old[h.A0].text != "¶" && (leads || len(c.covering(c.old[h.A0].at)) > 0)) {
		return c.old[h.A0].at
	}
	return nth(c.old, h.A0-1).at
}

func (c *comparison) spending(at int) *spending {
	return lazy.Entry(&c.spent, c.source.Paragraph(at).From, func() *spending { return &spending{} })
}

// surplus counts the braces that a paragraph opens and does not close.
func (c *comparison) surplus(at int) int {
	paragraph, n := c.source.Paragraph(at), 0
	for i := c.source.TokenAt(paragraph.From); i < len(c.source.Tokens) && c.source.Tokens[i].From < paragraph.To; i++ {
		if kind := c.source.Tokens[i].Kind; kind == latex.Open {
			n++
		} else if kind == latex.Close {
			n--
		}
	}
	return n
}

// kept checks an atom that is in both sources, and may have been given another part.
func (c *comparison) kept(i, j int) string {
	old, edited := c.old[i], c.edited[j]
	prints := !old.isBrace() && !old.is("delimiter") && !old.is("display") && old.text != "¶"
	switch {
	case old.role != roleHidden && edited.role == roleHidden, prints && old.role == roleContent && edited.role == roleOption && c.surplus(old.at) == 0:
		return "hides " + old.text
	case old.role == roleHidden && edited.role != roleHidden && old.at > c.revealed:
		return "prints the text of a comment"
	case old.spaced != edited.spaced && nth(c.old, i-1).text == nth(c.edited, j-1).text && len(c.covering(old.at)) == 0:
		return "changes spacing where no fault was reported"
	case old.maths == edited.maths || !prints || old.role == roleHidden || c.mayChangeMode(i, j):
		return ""
	}
	return "moves " + old.text + " into or out of a formula"
}

// mayChangeMode reports whether a fault explains that an atom has joined or left a formula.
func (c *comparison) mayChangeMode(i, j int) bool {
	old, faults := c.old[i], c.covering(c.old[i].at)
	if old.maths && nth(c.edited, j-1).is("delimiter") {
		// A formula does not end before its own operator, as it does before the hyphen of $n$-th.
		isHyphen := old.text == "-" && !old.spaced && nth(c.old, i+1).isWord() && len(nth(c.old, i+1).text) > 1
		if strings.Contains("+-=<>*/^_", old.text) && !isHyphen {
			return false
		}
	}
	if faults.has(diag.UnclosedMath, diag.UnclosedBrace, diag.ExtraBrace, diag.UnclosedEnvironment, diag.UnopenedEnvironment, diag.MismatchedEnvironment, diag.UndefinedEnvironment) {
		return true
	}
	if old.maths || !faults.has(diag.BareSpecial, diag.MathOutsideMath, diag.TeXError) {
		return false
	}
	// New maths must hold something that could not stand in text.
	for _, step := range []int{-1, 1} {
		for k := j; nth(c.edited, k).maths && !c.edited[k].is("delimiter"); k += step {
			if c.edited[k].isScript() || c.edited[k].isCommand() {
				return true
			}
		}
	}
	return false
}

// changed checks one hunk.
func (c *comparison) changed(h align.Hunk) string {
	if h.B0 == h.B1 && h.A0 < h.A1 && nth(c.old, h.A0-1).isNumber() && nth(c.old, h.A1).isNumber() {
		return "joins two numbers"
	}
	for i, j := h.A0, h.B0; i < h.A1 || j < h.B1; {
		at := c.offset(h)
		if i < h.A1 {
			at = c.old[i].at
		}
		if lost, gained := c.substitution(i, c.old[i:h.A1], c.edited[j:h.B1]); lost > 0 {
			i, j = i+lost, j+gained
			continue
		}
		switch {
		case j < h.B1 && c.mayInsert(h, j, at):
			j++
		case i < h.A1 && c.mayDelete(h, i):
			i++
		default:
			return c.describe(h, at)
		}
	}
	return ""
}

func (c *comparison) describe(h align.Hunk, at int) string {
	lost, gained := strings.Join(texts(c.old[h.A0:h.A1]), " "), strings.Join(texts(c.edited[h.B0:h.B1]), " ")
	what := fmt.Sprintf("changes %.60s to %.60s", lost, gained)
	if lost == "" {
		what = fmt.Sprintf("adds %.60s", gained)
	} else if gained == "" {
		what = fmt.Sprintf("deletes %.60s", lost)
	}
	if len(c.covering(at)) == 0 {
		return what + " where no fault was reported"
	}
	return what + ", which no fault calls for"
}

// mayInsert reports whether the edited source's atom j may be new, at an offset of the old.
func (c *comparison) mayInsert(h align.Hunk, j, at int) bool {
	a, faults := c.edited[j], c.covering(at)
	switch {
	case a.role == roleLoad:
		return diag.Count(c.faults, diag.SeverityError) > 0 && (a.key != `\documentclass` || c.blamesPreamble())
	case a.role == roleDefinition:
		return c.mayDefine(a)
	case a.role == roleKey:
		return slices.ContainsFunc(c.old[max(h.A0-1, 0):min(h.A1+1, len(c.old))], func(o atom) bool { return o.role == roleKey && c.faults.blamesKey(o.key) })
	case a.environment() != "" && c.faults.about(a.environment(), diag.UnclosedEnvironment, diag.UnopenedEnvironment):
		return true
	case len(faults) == 0:
		return false
	case a.role == roleOption:
		return isOption(c.edited, j)
	case a.role == roleSize && !holdsOnlySizes(a):
		return false
	case a.isBrace():
		return c.mayInsertBrace(j, at)
	case a.text == ";":
		return faults.has(diag.MissingSemicolon)
	case nth(c.edited, j-1).is("fence") && j > h.B0 && slices.Contains([]string{"(", ")", "[", "]", `\{`, `\}`}, a.text):
		return true
	case c.countsParameters(j):
		return faults.mention("parameter")
	}
	return c.isFrame(a, at)
}

// countsParameters reports whether an atom is part of the [2] of \newcommand{\a}[2].
func (c *comparison) countsParameters(j int) bool {
	for first := j - 2; first <= j; first++ {
		if nth(c.edited, first).text == "[" && len(nth(c.edited, first+1).text) == 1 && nth(c.edited, first+2).text == "]" {
			return slices.ContainsFunc(c.edited[max(first-4, 0):first], func(a atom) bool { return strings.HasSuffix(a.text, "command") })
		}
	}
	return false
}

// mayDelete reports whether the old source's atom i may go.
func (c *comparison) mayDelete(h align.Hunk, i int) bool {
	a, faults := c.old[i], c.covering(c.old[i].at)
	switch {
	case a.role == roleLoad:
		return len(faults) > 0 && faults.has(diag.TeXError) || c.blamesPreamble()
	case a.role == roleDefinition:
		return len(faults) > 0
	case a.role == roleKey:
		return c.faults.blamesKey(a.key)
	case len(faults) == 0:
		return false
	case a.role == roleOption:
		// A word gives way only if it is blamed, or is a string of column or placement letters.
		return isOption(c.old, i) && (!a.isWord() || a.is("length") || faults.mention(a.text) || strings.Trim(a.text, "lcrpmXhtbH") == "")
	case a.text == "}":
		return c.spendBrace(a.at, -1)
	case a.text == "{":
		// Without its brace a script would take one character.
		return !a.maths && c.spendBrace(a.at, 1)
	case a.text == "¶":
		return diag.Count(faults, diag.SeverityError) > 0
	case a.environment() != "" && faults.about(a.environment(), diag.UnopenedEnvironment):
		return true
	case a.text == `\item` && h.B0 == h.B1, a.is("font"):
		return false
	}
	return c.isFrame(a, a.at)
}

// blamesPreamble reports whether a fault may come of what the preamble loads.
func (c *comparison) blamesPreamble() bool {
	_, begins := c.source.Document()
	return c.faults.has(diag.OptionClash, diag.UnknownOption, diag.UndefinedColor, diag.MissingPackage, diag.UnknownLibrary, diag.AlreadyDefined) ||
		c.faults.about(`\chapter`, diag.UndefinedCommand) || c.faults.mention("Package ") ||
		begins && slices.ContainsFunc(c.scopes, func(s faultScope) bool {
			return s.Severity == diag.SeverityError && c.document.Project.Abs(s.File) == c.source.Path && s.Line < c.source.Line(c.source.Preamble().To)
		})
}

// isFrame reports whether an atom in a fault's scope only frames the content,
// so that it may come or go.
func (c *comparison) isFrame(a atom, at int) bool {
	faults := c.covering(at)
	switch {
	case a.role == roleHidden:
		return false
	case a.role == roleSize:
		return faults.has(diag.OverfullBox, diag.UnderfullBox, diag.TeXError, diag.BibliographyError) && !c.source.InMaths(at)
	case a.is("neutral"):
		return true
	case a.is("delimiter"):
		return c.spendDelimiter(at)
	case a.is("display"):
		return diag.Count(faults, diag.SeverityError) > 0
	case a.is("fence"):
		return c.source.UnpairedFence(c.source.Paragraph(at)) >= 0
	case a.text == `\\` || a.text == "&" || a.text == `\`+"\n":
		return faults.has(diag.MisplacedTab) || faults.mention(`\noalign`) || a.text == `\\` && faults.mention("no line here")
	case a.is("font"):
		// It may take the place of \verb, or frame text whose signs were taken for maths.
		return !a.maths && (a.text == `\texttt` || a.text == `\url`)
	}
	return !a.maths && a.is("layout")
}

// spendDelimiter lets an unclosed formula have one sign changed, and not be cut up anew.
func (c *comparison) spendDelimiter(at int) bool {
	faults, unclosed := c.covering(at), 0
	for _, fault := range faults {
		if fault.Code == diag.UnclosedMath {
			unclosed++
		}
	}
	if unclosed == 0 {
		return faults.has(diag.BareSpecial, diag.MathOutsideMath, diag.TeXError)
	}
	spent := c.spending(at)
	spent.delimiters++
	return spent.delimiters <= unclosed
}

// spendBrace allows as many lone braces as a paragraph lacks. sign is that of
// the surplus which the change lessens.
func (c *comparison) spendBrace(at, sign int) bool {
	spent := c.spending(at)
	if spent.braces >= sign*c.surplus(at) {
		return false
	}
	spent.braces++
	return true
}

func (c *comparison) mayInsertBrace(j, at int) bool {
	a, spent := c.edited[j], c.spending(at)
	switch {
	case a.text == "}" && spent.opened > 0:
		spent.opened--
		return true
	case a.text == "}":
		return c.spendBrace(at, 1)
	case c.spendBrace(at, -1):
		return true
	case a.maths || nth(c.edited, j-1).isScript():
		// In a formula, braces say what belongs together.
		closer := slices.IndexFunc(c.edited[j:], func(o atom) bool { return o.text == "}" })
		inner := c.edited[j+1 : j+max(closer, 1)]
		single := len(inner) == 1 || len(inner) == 2 && inner[0].text == "-"
		doubled := len(inner) == 3 && inner[1].isScript() && c.source.DoubleScript(c.source.Paragraph(at)) >= 0
		if !doubled && (!single || c.source.InMaths(at) || !nth(c.edited, j-1).isScript()) {
			return false
		}
	}
	spent.opened++
	return true
}

// holdsOnlySizes is false of \hspace{1cm 7}, which prints the 7.
func holdsOnlySizes(statement atom) bool {
	parts := cut(statement.text, 0)
	for i, a := range parts {
		if a.isNumber() && !nth(parts, i+1).is("length") {
			return false
		}
	}
	return true
}

// isOption reports whether an atom among options sets the layout only: it is no
// label, no formula, and no number other than a size.
func isOption(atoms []atom, i int) bool {
	a := atoms[i]
	keyHas := func(words string) bool {
		return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(a.key, word) })
	}
	switch {
	case keyHas("label title caption legend entries pin expr"):
		return false
	case a.isNumber():
		return nth(atoms, i+1).is("length") || keyHas("width height scale compat")
	}
	return a.isWord() || a.is("length") || strings.Contains("{}[],=|!*:./", a.text)
}
