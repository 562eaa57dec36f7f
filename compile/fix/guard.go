package fix

import (
	_ "embed"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"galley/compile/advice"
	"galley/internal/diag"
	"galley/internal/latex"
)

//go:embed forbidden.txt
var forbiddenText string

// maxNewWords lets a cure add a column's letter or a unit, but not a sentence.
const maxNewWords = 3

// guard refuses a model's edits that hide a fault rather than cure it. It
// compares the files as TeX will read them, before and after, so it does not
// matter how the edits were cut.
func guard(before, after *advice.Document, edits []advice.Edit) error {
	var old, edited inventory
	inserted := ""
	for i, e := range sorted(edits) {
		if inserted += " " + e.Insert; i == 0 || !slices.Contains(old.paths, e.Path) {
			// While a brace is unclosed, names cannot be told from text.
			broken := slices.ContainsFunc(before.Imbalances(before.Source(e.Path)), func(x advice.Imbalance) bool { return x.Code == advice.UnclosedBrace })
			old.add(before.Source(e.Path), broken)
			edited.add(after.Source(e.Path), broken)
		}
	}
	for _, reason := range []string{
		forbiddenAddition(old, edited), hollowDefinition(before, old, edited), changedKeys(before, old, edited), changedText(old, edited, inserted),
	} {
		if reason != "" {
			return diag.Errorf(CodeForbidden, "the model's repair was refused: it %s", reason)
		}
	}
	return nil
}

// tally counts things by name.
type tally map[string]int

func (t *tally) add(name string) {
	if *t == nil {
		*t = tally{}
	}
	(*t)[name]++
}

// beyond lists, in order and with repeats, what t has more of than other.
func (t tally) beyond(other tally) []string {
	var extra []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		extra = append(extra, slices.Repeat([]string{name}, max(t[name]-other[name], 0))...)
	}
	return extra
}

// inventory is what some sources hold.
type inventory struct {
	paths []string
	// code is the text without its comments.
	code string
	// names holds commands, {environments and +packages, wherever they stand.
	names tally
	// words and symbols are the text that is set, and the commands in it that take no argument.
	words, symbols                       tally
	citations, references, labels, files tally
	macros                               []latex.Macro
	// defining holds the words of the definitions' bodies.
	defining tally
}

func (v *inventory) add(s *advice.Source, namesAreWords bool) {
	v.paths, v.code = append(v.paths, s.Path), v.code+s.Bare(s.All())+"\n"
	for c := range s.Commands() {
		if v.names.add(`\` + c.Name); c.Name == "begin" {
			v.names.add("{" + c.Arg(0))
		}
	}
	for _, p := range s.Packages() {
		v.names.add("+" + p.Name)
	}
	for tally, keys := range map[*tally][]latex.Key{
		&v.citations: s.Citations(), &v.references: s.References(), &v.labels: s.Labels(), &v.files: slices.Concat(s.Graphics(), s.Bibliographies()),
	} {
		for _, key := range keys {
			if key.Command != "nocite" {
				tally.add(key.Name)
			}
		}
	}
	for _, input := range s.Inputs() {
		v.files.add(filepath.Join(input.Dir, input.Path))
	}
	for _, macro := range s.Macros() {
		v.macros = append(v.macros, macro)
		for _, word := range strings.FieldsFunc(macro.Body+" "+macro.EndBody, isSeparator) {
			v.defining.add(word)
		}
	}
	v.addText(s, namesAreWords)
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// addText counts what the document sets: not its comments, definitions and
// settings, nor what follows its end.
func (v *inventory) addText(s *advice.Source, namesAreWords bool) {
	body := s.All()
	if document, ok := s.Document(); ok {
		body = document.Body
	}
	macros := s.Macros()
	for i := 0; i < len(s.Tokens) && s.Tokens[i].From < body.To; i++ {
		token := s.Tokens[i]
		for len(macros) > 0 && macros[0].To <= token.From {
			macros = macros[1:]
		}
		switch text := s.Text(token.Span); {
		case len(macros) > 0 && macros[0].Contains(token.From):
		case token.From < body.From && token.Kind == latex.Control && !slices.Contains([]string{`\title`, `\author`, `\date`}, text):
			// Of the preamble, only the title matter is text.
			i = max(i, s.TokenAt(s.CommandAt(i).End()-1))
		case token.Kind == latex.Open && !namesAreWords && s.HoldsName(i):
			i = max(i, s.Partner(i))
		case token.Kind == latex.OpenBracket && s.Partner(i) > 0 && i > 0 && isSetting(s.Text(s.Tokens[i-1].Span), s.Src[token.To:s.Tokens[s.Partner(i)].From]):
			i = s.Partner(i)
		case token.Kind == latex.Control && len(text) > 2 && s.CommandAt(i).Arg(0) == "" && s.CommandAt(i).Opt(0) == "":
			v.symbols.add(text)
		case token.Kind == latex.Text, token.Kind == latex.Verbatim:
			for _, word := range strings.FieldsFunc(text, isSeparator) {
				v.words.add(word)
			}
		}
	}
}

// isSetting reports whether the text in brackets after a token is options.
func isSetting(before, inner string) bool {
	return (before == "}" || strings.HasPrefix(before, `\`) && before != `\item`) && (strings.Contains(inner, "=") || !strings.Contains(inner, " "))
}

func forbiddenAddition(old, edited inventory) string {
	for _, name := range edited.names.beyond(old.names) {
		for line := range strings.Lines(forbiddenText) {
			if reason, names, _ := strings.Cut(line, ": "); line[0] != '#' && slices.Contains(strings.Fields(names), name) {
				return reason + " (" + strings.TrimLeft(name, "{+") + ")"
			}
		}
		switch {
		case strings.HasPrefix(name, `\if`) && name != `\iff`, strings.HasPrefix(name, `\If`):
			return "adds a conditional, which can hide content (" + name + ")"
		case len(name) > 2 && strings.ContainsAny(name, "@:"):
			return "uses LaTeX's inner commands (" + name + ")"
		}
	}
	for _, disguise := range []string{"^^", "draft", "demo", "gnuplot", "plot shell", "system call", "{|", `"|`, "/.unknown"} {
		if strings.Count(edited.code, disguise) > strings.Count(old.code, disguise) {
			return "adds " + disguise + ", which can hide a fault or run a program"
		}
	}
	return ""
}

// hollowDefinition refuses a new definition that prints nothing, drops an
// argument, or replaces a command that was not at fault.
func hollowDefinition(before *advice.Document, old, edited inventory) string {
	for _, macro := range edited.macros {
		i := slices.IndexFunc(old.macros, func(m latex.Macro) bool { return m.Name == macro.Name && m.Environment == macro.Environment })
		if slices.ContainsFunc(old.macros, func(m latex.Macro) bool {
			return m.Name == macro.Name && m.Body == macro.Body && m.Params == macro.Params
		}) {
			continue
		}
		body := strings.Trim(strings.NewReplacer(`\relax`, "", `\empty`, "", `\ignorespaces`, "", `\null`, "", `\space`, "", `\xspace`, "", `\mbox`, "", `\unskip`, "").Replace(macro.Body+macro.EndBody), " \t\n{}%~")
		atFault := slices.ContainsFunc(before.Faults, func(d diag.Diagnostic) bool { return strings.TrimPrefix(d.Subject, `\`) == macro.Name })
		// An unclosed definition is none until it is mended.
		existed := i >= 0 || strings.Contains(old.code, `\`+macro.Command+`{\`+macro.Name+"}") || strings.Contains(old.code, `\`+macro.Command+`\`+macro.Name)
		replaces := !strings.HasPrefix(strings.ToLower(macro.Command), "new") && !strings.HasPrefix(macro.Command, "DeclareMath")
		switch {
		case body == "":
			return "defines " + macro.Name + " to do nothing"
		case !existed && !atFault && replaces:
			return "redefines " + macro.Name + ", which is not at fault"
		case macro.Environment && macro.Command == "NewEnviron" && !strings.Contains(body, `\BODY`):
			return "defines " + macro.Name + " to drop its body"
		}
		for n := 1; n <= macro.Params && !macro.Environment && macro.Command != "DeclarePairedDelimiter"; n++ {
			if !strings.Contains(body, "#"+string(rune('0'+n))) && (n > 1 || !macro.Optional) {
				return "defines " + macro.Name + " to drop an argument"
			}
		}
	}
	lost := slices.DeleteFunc(old.defining.beyond(edited.defining), func(word string) bool { return len(word) < 3 })
	if gained := edited.defining.beyond(old.defining); len(lost) > len(gained) && !slices.ContainsFunc(before.Faults, func(d diag.Diagnostic) bool { return d.Code == advice.AlreadyDefined }) {
		return "deletes part of a definition (" + lost[0] + ")"
	}
	return ""
}

// changedKeys lets a citation, reference, label or file change only into the
// one that it was a misspelling of.
func changedKeys(before *advice.Document, old, edited inventory) string {
	digits := func(s string) string {
		return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsDigit(r) }), "")
	}
	for _, kind := range []struct {
		name        string
		old, edited tally
		mends       func(wrong, right string) bool
	}{
		{"citation", old.citations, edited.citations, func(wrong, right string) bool {
			return !before.HasEntry(wrong) && before.HasEntry(right) && advice.Misspells(wrong, right)
		}},
		{"reference", old.references, edited.references, func(wrong, right string) bool {
			_, bare, _ := strings.Cut(right, ":")
			return !before.HasLabel(wrong) && before.HasLabel(right) && (advice.Misspells(wrong, right) || bare != "" && (bare == wrong || strings.HasSuffix(wrong, ":"+bare)))
		}},
		{"label", old.labels, edited.labels, func(wrong, right string) bool {
			return advice.Misspells(wrong, right) || edited.labels[wrong] > 0 && old.references[right] == 0
		}},
		{"file", old.files, edited.files, func(wrong, right string) bool {
			stem := func(name string) string { return strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)) }
			_, err := before.Project.Resolve(filepath.Join(before.Dir, right))
			return err == nil && !filepath.IsAbs(right) && digits(stem(wrong)) == digits(stem(right)) && (stem(wrong) == stem(right) || advice.Misspells(stem(wrong), stem(right)))
		}},
	} {
		gained := kind.edited.beyond(kind.old)
		for _, lost := range kind.old.beyond(kind.edited) {
			i := slices.IndexFunc(gained, func(right string) bool { return kind.mends(lost, right) })
			switch {
			case i >= 0:
				gained = slices.Delete(gained, i, i+1)
			case kind.name != "label" || edited.labels[lost] == 0 && !before.IsDuplicate(lost):
				return "drops or replaces the " + kind.name + " " + lost
			}
		}
		// A key that was there already came to light when its command was mended.
		for _, name := range gained {
			if strings.Count(edited.code, name) > strings.Count(old.code, name) {
				return "invents the " + kind.name + " " + name
			}
		}
	}
	return ""
}

func changedText(old, edited inventory, inserted string) string {
	gained := edited.words.beyond(old.words)
	// Markup may split a word, as in na\"ive or a hyphenation point.
	squashed := strings.Join(gained, "")
	for _, word := range old.words.beyond(edited.words) {
		isLength := slices.ContainsFunc([]string{"pt", "cm", "mm", "em", "ex", "in"}, func(unit string) bool { return unicode.IsDigit(rune(word[0])) && strings.HasSuffix(word, unit) })
		isColumns := strings.Trim(word, "lcrpX") == "" && slices.ContainsFunc(gained, func(other string) bool { return strings.Trim(other, "lcrpX") == "" })
		isSymbol := len([]rune(word)) == 1 && word[0] > unicode.MaxASCII && strings.Contains(inserted, `\`)
		if !isLength && !isColumns && !isSymbol && !strings.Contains(squashed, word) && !spelledWithin(word, gained) {
			return "deletes, hides or rewords text (" + word + ")"
		}
	}
	if lost := old.words.beyond(edited.words); len(gained) > maxNewWords+2*len(lost) {
		return "adds text of its own"
	}
	// A command with no argument stands for something, and must be replaced by something.
	lost := slices.DeleteFunc(old.symbols.beyond(edited.symbols), func(name string) bool {
		return edited.names[name] >= old.names[name] || slices.Contains(strings.Fields(`\left \right \newline \linebreak \par \noindent \hline \centering \protect \limits`), name)
	})
	if len(lost) > len(edited.names.beyond(old.names))+len(gained) {
		return "deletes " + lost[0] + " and puts nothing in its place"
	}
	return ""
}

// spelledWithin reports whether a word's ASCII letters are all in the pieces
// that markup has split it into.
func spelledWithin(word string, pieces []string) bool {
	rest, used := word, 0
	for _, piece := range pieces {
		if strings.Contains(rest, piece) {
			rest, used = strings.Replace(rest, piece, "", 1), used+1
		}
	}
	return used > 0 && !strings.ContainsFunc(rest, func(r rune) bool { return r <= unicode.MaxASCII })
}
