package figure

import (
	"slices"
	"strings"

	"galley/internal/document"
	"galley/internal/latex"
)

// setUpCommands define or set something that a later figure may depend on. Each has
// the arguments that it takes, as latex.Command.Read spells them. A * marks those
// that outlast their group, and + those that take all the groups that follow.
var setUpCommands = func() map[string]string {
	all := map[string]string{}
	for arguments, names := range map[string]string{
		"": "makeatletter makeatother ExplSyntaxOn ExplSyntaxOff onecolumn restoregeometry",
		"+": "definecolor providecolor colorlet definecolorset graphicspath DeclareGraphicsExtensions setkeys newgeometry tikzset tikzcdset pgfkeys pgfqkeys " +
			"pgfplotsset pgfplotstableset pgfplotscreateplotcyclelist pgfplotscreatecolormap usetikzlibrary usepgflibrary usepgfplotslibrary pgfsetlayers " +
			"pgfmathdeclarefunction pgfmathsetseed pgfdeclareshape pgfdeclarearrow pgfdeclareplotmark pgfdeclaredecoration tdplotsetmaincoords " +
			"tdplotsetrotatedcoords ctikzset forestset psset lstset lstdefinestyle lstdefinelanguage setminted usemintedstyle captionsetup sisetup " +
			"tcbset newtcolorbox newtcbox newcolumntype setbeamercolor setbeamerfont",
		"*+": "newcounter pgfdeclarelayer pgfdeclareimage pgfdeclarehorizontalshading pgfdeclareverticalshading pgfdeclareradialshading " +
			"pgfdeclarepatternformonly pgfdeclarefading tikzfading newtoggle newboolean",
		"m":   "newif toggletrue togglefalse",
		"*m":  "newlength newsavebox newdimen newcount stepcounter refstepcounter",
		"*mm": "setcounter addtocounter",
		"mm":  "setlength addtolength settowidth settoheight sbox setboolean pgfmathsetmacro pgfmathtruncatemacro pgfmathsetlengthmacro pgfmathsetlength",
		"omm": "pgfplotstableread", "moom": "savebox",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = arguments
		}
	}
	return all
}()

// setting is a piece of the paper's body that is in force at the figure.
type setting struct {
	place
	text string
	// isImport marks Galley's own text, which enters the folder of an import.
	isImport bool
	// isPicture marks an earlier picture, which counts only if the figure uses one of its nodes.
	isPicture bool
}

// gatherer walks the body up to a place, and keeps the settings that still hold there.
type gatherer struct {
	target place
	// open maps the target's file, and those that lead to it, to where they do.
	open map[*document.File]int
	// calls are the writer's macros that set something, and switches the names that \newif made.
	calls, switches map[string]bool
	found           []setting
}

// settingsAt gives, in order, what the body has set when it reaches a place.
func settingsAt(model *document.Model, target place) []setting {
	g := &gatherer{target: target, open: map[*document.File]int{}, calls: map[string]bool{}, switches: map[string]bool{}}
	top := target.file
	for g.open[top] = target.offset; top.Parent != nil; top = top.Parent {
		g.open[top.Parent] = top.At.From
	}
	for _, file := range model.Files {
		for c := range file.Commands("newif") {
			g.switches[strings.TrimPrefix(file.Text(c.Read("m")[0].Inner), `\if`)] = true
		}
		for _, macro := range file.Macros() {
			if document.KindOf(file.Path) != document.Package && !macro.Environment && onlySets(macro.Body) {
				g.calls[macro.Name] = true
			}
		}
	}
	g.walk(top, false)
	return g.found
}

// onlySets reports whether a macro's body begins with a setting, and draws nothing.
func onlySets(body string) bool {
	name, _ := strings.CutPrefix(strings.TrimLeft(body, "% \t\n"), `\`)
	name = name[:len(name)-len(strings.TrimLeftFunc(name, func(c rune) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }))]
	_, sets := setUpCommands[name]
	return (sets || name == "def" || name == "renewcommand") && !strings.Contains(body, `\begin`) &&
		!slices.ContainsFunc(drawingCommands, func(command string) bool { return strings.Contains(body, `\`+command) })
}

// walk gathers from a file. grouped says that it is read in a group that has ended.
func (g *gatherer) walk(file *document.File, grouped bool) {
	within := file.Body()
	_, begins := file.Document()
	inBody := begins || file.InBody || file.Parent == nil && file == g.target.file
	end, leads := g.open[file]
	if leads {
		within.To = min(within.To, end)
	}
	if leads && file.Parent != nil && len(file.Imports) > len(file.Parent.Imports) {
		g.found = append(g.found, setting{place: place{file, 0}, text: `\galleyimport{` + file.Imports[0] + `}`, isImport: true})
	}
	closedUntil := 0
	for i := file.TokenAt(within.From); i < len(file.Tokens) && file.Tokens[i].From < within.To; i++ {
		token := file.Tokens[i]
		if closes := groupEnd(file.File, i); closes <= within.To {
			closedUntil = max(closedUntil, closes)
		}
		if token.Kind != latex.Control {
			continue
		}
		c, closed := file.CommandAt(i), grouped || token.From < closedUntil
		if c.Name == "endinput" && !closed && !leads {
			break
		}
		if read := startingAt(file.Reads, c.From); read.To > 0 {
			// A file that is read again sets its things again, but never one that leads to itself.
			if read.File != nil && read.Kind == document.Text && (read.First || len(read.File.Reads) == 0 && read.File.InBody) {
				_, whole := read.File.Document()
				g.walk(read.File, closed || whole && read.File.InBody)
			}
			continue
		}
		if env := startingAt(file.Environments(), c.From); inBody && env.Name == "tikzpicture" && env.Closed && env.To <= within.To {
			g.found = append(g.found, setting{place: place{file, c.From}, text: file.Text(env.Span), isPicture: true})
		}
		next, lasts := g.read(file, i)
		if next.text == "" || c.From+len(next.text) > within.To {
			continue
		}
		i = file.TokenAt(c.From + len(next.text) - 1)
		// An import restores the search paths when it ends.
		if inBody && (lasts || !closed) && (c.Name != "graphicspath" || leads || len(file.Imports) == 0) {
			g.found = append(g.found, next)
		}
	}
	for _, read := range file.Reads {
		if leads && read.First && read.From == end && file != g.target.file {
			g.walk(read.File, false)
		}
	}
}

// groupEnd gives the end of the group or environment that a token begins, or 0.
func groupEnd(file *latex.File, i int) int {
	switch token := file.Tokens[i]; {
	case token.Kind == latex.Open && file.Partner(i) > i:
		return file.Tokens[file.Partner(i)].To
	case token.Kind != latex.Control:
	case file.Text(token.Span) == `\begin`:
		return startingAt(file.Environments(), token.From).To
	case file.Text(token.Span) == `\begingroup`:
		return matching(file, i, func(i int) bool { return file.Text(file.Tokens[i].Span) == `\begingroup` }, `\endgroup`)
	}
	return 0
}

// matching gives the end of the command that closes what a token opens, or 0.
func matching(file *latex.File, i int, opens func(i int) bool, closer string) int {
	const farthest = 5000 // tokens, which keeps a file of unmatched ones linear
	depth := 0
	for n, token := range file.Tokens[i:min(i+farthest, len(file.Tokens))] {
		if opens(i + n) {
			depth++
		} else if token.Kind == latex.Control && file.Text(token.Span) == closer {
			if depth--; depth == 0 {
				return token.To
			}
		}
	}
	return 0
}

// read gives the setting that starts at a token, if one does, and whether it outlasts its group.
func (g *gatherer) read(file *document.File, i int) (s setting, lasts bool) {
	c, end := file.CommandAt(i), 0
	// A switch is a conditional even before a brace, where the scanner takes it for a macro.
	opens := func(i int) bool {
		name, ok := strings.CutPrefix(file.Text(file.Tokens[i].Span), `\if`)
		return ok && (file.OpensConditional(i) || g.switches[name] && !file.IsOperand(i))
	}
	arguments, listed := setUpCommands[c.Name]
	arguments, lasts = strings.CutPrefix(arguments, "*")
	switch macro, within := file.MacroAt(c.From); {
	case within && macro.From == c.From:
		end, lasts = macro.To, c.Name == "gdef" || c.Name == "xdef"
	case c.Name == "global" && i+1 < len(file.Tokens) && file.Tokens[i+1].Kind == latex.Control:
		if inner, _ := g.read(file, i+1); inner.text != "" {
			end, lasts = inner.offset+len(inner.text), true
		}
	case c.Name == "tikzstyle":
		end = c.Read("m")[0].To
		if open := strings.IndexByte(file.Src[end:min(end+10, len(file.Src))], '['); open >= 0 {
			end = file.Tokens[max(file.Partner(file.TokenAt(end+open)), i)].To
		}
	case c.Name == "twocolumn":
		end = file.Tokens[i].To
	case c.Name == "begin":
		if env := startingAt(file.Environments(), c.From); env.Closed && slices.Contains([]string{"filecontents", "filecontents*", "lrbox", "tikzfadingfrompicture"}, env.Name) {
			end, lasts = env.To, env.Name != "lrbox"
		}
	case arguments == "+" || g.calls[c.Name] || listed && arguments == "":
		end = c.End()
	case listed:
		end = c.Read(arguments)[len(arguments)-1].To
	case g.switches[strings.TrimSuffix(c.Name, "true")] && strings.HasSuffix(c.Name, "true"), g.switches[strings.TrimSuffix(c.Name, "false")] && strings.HasSuffix(c.Name, "false"):
		end = file.Tokens[i].To
	case opens(i):
		end = g.choice(file, i, matching(file.File, i, opens, `\fi`))
	case strings.HasPrefix(strings.ToLower(c.Name), "if") && c.Name != "iff":
		end = g.choice(file, i, c.End())
	}
	s.place, s.text = place{file, c.From}, file.Src[c.From:max(end, c.From)]
	return s, lasts
}

// choice gives the end of a conditional that chooses between settings, or 0. Only
// TeX knows which branch runs, so it gets them all, unless they hold more than text.
func (g *gatherer) choice(file *document.File, i, end int) int {
	sets := false
	for i++; i < len(file.Tokens) && file.Tokens[i].From < end; i++ {
		if file.Tokens[i].Kind != latex.Control {
			continue
		}
		switch name := file.CommandAt(i).Name; {
		case name == "begin" || name == "end" || name == "input" || name == "include":
			return 0
		case !strings.HasPrefix(strings.ToLower(name), "if"):
			if inner, _ := g.read(file, i); inner.text != "" {
				sets, i = true, file.TokenAt(inner.offset+len(inner.text)-1)
			}
		}
	}
	if !sets {
		return 0
	}
	return end
}

// within reports whether a place is in a span of a file, or in what that span reads.
func (p place) within(file *document.File, span latex.Span) bool {
	for p.file != file && p.file.Parent != nil {
		p = place{p.file.Parent, p.file.At.From}
	}
	return p.file == file && span.Contains(p.offset)
}
