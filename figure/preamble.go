package figure

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"galley/internal/latex"
)

// statement is one step of a preamble.
type statement struct {
	latex.Span
	text string
}

// statements splits a preamble at the line ends outside braces and brackets,
// leaving out the commands that load packages and libraries.
func statements(file *latex.File) []statement {
	var loads []latex.Span
	for _, load := range file.Packages() {
		loads = append(loads, load.Span)
	}
	for _, library := range file.Libraries() {
		loads = append(loads, library.Span)
	}
	file = latex.Parse(blank(file.Src, loads...))
	var all []statement
	var current latex.Span
	end := func() {
		if current.To > 0 {
			all = append(all, statement{current, file.Text(current)})
		}
		current = latex.Span{}
	}
	newLine := false
	for i := 0; i < len(file.Tokens); i++ {
		token := file.Tokens[i]
		if token.Kind == latex.Space || token.Kind == latex.Par || token.Kind == latex.Comment {
			newLine = newLine || strings.Contains(file.Text(token.Span), "\n")
			continue
		}
		if newLine && token.Kind == latex.Control { // anything else continues a command
			end()
		}
		if newLine = false; current.To == 0 {
			current.From = token.From
		}
		if token.Kind == latex.Open || token.Kind == latex.OpenBracket {
			i = max(i, file.Partner(i))
		}
		current.To = file.Tokens[i].To
	}
	end()
	return all
}

// squeeze drops comments and spaces, which may differ between equal statements.
func squeeze(file *latex.File) string {
	return strings.Join(strings.Fields(file.Bare(latex.Span{To: len(file.Src)})), "")
}

// repeats gives a test of whether the paper's preamble already has a statement.
func (h *paper) repeats() func(statement) bool {
	var whole strings.Builder
	for _, file := range h.preamble() {
		whole.WriteString(squeeze(file))
	}
	return func(s statement) bool { return strings.Contains(whole.String(), squeeze(latex.Parse(s.text))) }
}

// withoutRepeats blanks the definitions that the paper has already, since LaTeX
// refuses to make one twice.
func (h *paper) withoutRepeats(preamble string) string {
	if !strings.Contains(preamble, `\new`) && !strings.Contains(preamble, `\Declare`) && !strings.Contains(preamble, `\New`) {
		return preamble
	}
	var spans []latex.Span
	repeats := h.repeats()
	for _, s := range statements(latex.Parse(preamble)) {
		if (strings.HasPrefix(strings.ToLower(s.text), `\new`) || strings.HasPrefix(s.text, `\Declare`)) && repeats(s) {
			spans = append(spans, s.Span)
		}
	}
	return blank(preamble, spans...)
}

// linesToAdd gives what the paper's preamble needs for the figure to set there.
func (d *driver) linesToAdd(log []byte) []string {
	lines := []string{}
	file := latex.Parse(d.callerPreamble())
	if file.Bare(latex.Span{To: len(file.Src)}) == "" {
		return lines
	}
	// The log also shows what the class and other packages loaded.
	log, _, _ = bytes.Cut(log, []byte(logMark+"preamble"))
	if d.fallback != "" {
		log = nil
	}
	repeats := d.named.repeats()
	missing := slices.Concat(d.packagesToAdd(file, log), d.librariesToAdd(file, log))
	others := statements(file)
	switches := func(s statement) bool { return s.text == `\makeatletter` || s.text == `\makeatother` }
	others = slices.DeleteFunc(others, func(s statement) bool { return !switches(s) && repeats(s) })
	if slices.ContainsFunc(others, func(s statement) bool { return !switches(s) }) {
		missing = append(missing, others...)
	}
	slices.SortStableFunc(missing, func(a, b statement) int { return cmp.Compare(a.From, b.From) })
	for _, s := range missing {
		lines = append(lines, s.text)
	}
	return lines
}

func (d *driver) packagesToAdd(file *latex.File, log []byte) []statement {
	// options holds those with which each package is loaded so far.
	options := map[string][]string{}
	for _, part := range d.named.preamble() {
		for _, load := range part.Packages() {
			options[load.Name] = append(options[load.Name], splitList(load.Options)...)
		}
	}
	var missing []statement
	for _, load := range file.Packages() {
		had, loaded := options[load.Name]
		loaded = loaded || bytes.Contains(log, []byte("/"+load.Name+".sty"))
		wanted := splitList(load.Options)
		options[load.Name] = append(had, wanted...)
		switch {
		case slices.Contains(d.passed, load):
			missing = append(missing, statement{load.Span, passOptionsLine(load) + ` % before \documentclass`})
			if !loaded {
				missing = append(missing, statement{load.Span, `\usepackage{` + load.Name + `}`})
			}
		case loaded && !slices.ContainsFunc(wanted, func(option string) bool { return !slices.Contains(had, option) }):
		case load.Options != "":
			missing = append(missing, statement{load.Span, `\usepackage[` + load.Options + `]{` + load.Name + `}`})
		default:
			missing = addName(missing, load.Span, "usepackage", load.Name)
		}
	}
	return missing
}

func (d *driver) librariesToAdd(file *latex.File, log []byte) []statement {
	loaded := map[[2]string]bool{}
	for _, part := range d.named.preamble() {
		for _, library := range part.Libraries() {
			loaded[[2]string{library.Command, library.Name}] = true
		}
	}
	var missing []statement
	for _, library := range file.Libraries() {
		key := [2]string{library.Command, library.Name}
		if !loaded[key] && (library.Command != "usetikzlibrary" || !bytes.Contains(log, []byte("/tikzlibrary"+library.Name+".code.tex"))) {
			missing = addName(missing, library.Span, library.Command, library.Name)
		}
		loaded[key] = true
	}
	return missing
}

// addName adds \command{name}. Names that the caller wrote in one command stay in one.
func addName(list []statement, span latex.Span, command, name string) []statement {
	if n := len(list); n > 0 && list[n-1].Span == span {
		list[n-1].text = strings.TrimSuffix(list[n-1].text, "}") + "," + name + "}"
		return list
	}
	return append(list, statement{span, `\` + command + `{` + name + `}`})
}
