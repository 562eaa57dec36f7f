package hints

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"galley/internal/diag"
	"galley/internal/latex"
)

// habitual is how often a document uses a name before that is a habit, not a typo.
const habitual = 3

// names is what a document defines and uses.
type names struct {
	// commands and defined have names with their backslash.
	commands map[string]usage
	// words holds those of the defined that take no argument.
	defined, words                     map[string]bool
	environments                       map[string]int
	definedEnvironments                map[string]bool
	labels, references, citations, bib map[string]int
	// firstUses leaves out those within definitions.
	firstUses map[inMode]site
}

// inMode is a command as it is used in formulas, or outside them.
type inMode struct {
	name    string
	inMaths bool
}

// site is an offset in a source.
type site struct {
	*Source
	at int
}

// usage counts the uses of a command, and those among them of each sort.
type usage struct {
	count, inMaths, withGroup int
	// groups counts them by how many brace groups follow.
	groups [maxArguments + 1]int
}

func (d *Document) knownNames() *names {
	if d.names != nil {
		return d.names
	}
	n := &names{
		commands: map[string]usage{}, defined: map[string]bool{}, words: map[string]bool{},
		environments: map[string]int{}, definedEnvironments: map[string]bool{},
		labels: map[string]int{}, references: map[string]int{}, citations: map[string]int{}, firstUses: map[inMode]site{},
	}
	d.names = n
	for _, s := range d.Sources() {
		for i, token := range s.Tokens {
			if token.Kind != latex.Control {
				continue
			}
			name := s.token(i)
			use := n.commands[name]
			use.count++
			if s.findMaths().inside[i] {
				use.inMaths++
			}
			if s.takesGroup(i) {
				use.withGroup++
			}
			use.groups[s.groupsAfter(i)]++
			n.commands[name] = use
			if key := (inMode{name, s.findMaths().inside[i]}); n.firstUses[key].Source == nil && !s.inDefinition(token.From) {
				n.firstUses[key] = site{s, token.From}
			}
			if name == `\begin` {
				env, _ := s.environmentName(i)
				n.environments[env]++
			}
		}
		for _, macro := range s.Macros() {
			if macro.Environment {
				n.definedEnvironments[macro.Name] = true
			} else {
				n.defined[`\`+macro.Name], n.words[`\`+macro.Name] = true, macro.Params == 0 && (!strings.Contains(macro.Body, `\`) || printsWord().MatchString(macro.Body))
			}
		}
		for _, key := range s.Labels() {
			n.labels[key.Name]++
		}
		for _, key := range s.Citations() {
			n.citations[key.Name]++
		}
		for _, key := range s.References() {
			n.references[key.Name]++
		}
	}
	return n
}

func (s *Source) takesGroup(i int) bool {
	return s.is(i+1, latex.Open) || s.is(i+1, latex.OpenBracket) || s.token(i+1) == "*"
}

func (d *Document) isFault(code, subject string) bool {
	return slices.ContainsFunc(d.Faults, func(f diag.Diagnostic) bool { return f.Code == code && f.Subject == subject })
}

func (d *Document) hintForCommand(name string, s *Source, at int) Hint {
	n := d.knownNames()
	i := s.TokenAt(at)
	switch {
	case len(name) < 2 || len(name) > maxNameBytes:
		return Hint{}
	case n.defined[name]:
		hint := Hint{Text: "It is used before its definition, or outside the group that holds its definition."}
		late := slices.DeleteFunc(slices.Clone(s.Macros()), func(m latex.Macro) bool { return `\`+m.Name != name })
		if len(late) == 1 && late[0].Command == "newcommand" && late[0].From > at && at > s.Preamble().To && !s.IsGuarded(late[0].From) {
			hint.Edits = append(d.declare(s.Text(late[0].Span)), s.remove(late[0].Span))
		}
		return hint
	case strings.Contains(name, "@"):
		return Hint{Text: "This is an inner command of a package. Look for a misused command on this line, or for two packages that clash."}
	case s.inWindowsPath(at):
		return Hint{Text: `This looks like a path. Put it in \verb|...|.`}
	}
	if hint, ok := d.hintForKnownName(name); ok {
		return hint
	}
	if s.token(i) != name {
		return d.hintForProvider(name, nil)
	}
	if glued := d.unglue(name, s, i); glued.Text != "" {
		return glued
	}
	// One letter, which the formula has elsewhere without a backslash.
	if len(name) == len(`\Y`) && n.commands[name].count == 1 && s.InMaths(at) && among(s.token(i+1), "_ ^") && len(s.Find(name[1:]+s.token(i+1), s.Paragraph(at))) > 0 {
		return Hint{Text: "Did you mean " + name[1:] + ", without the backslash?", Edits: []Edit{s.replace(at, `\`, "")}}
	}
	near, distance := d.nearCommands(name)
	likely := d.likelyCommands(name, near, s, i)
	if distance > 1 {
		likely, near = nil, likely
	}
	if hint := d.hintForProvider(name, likely); hint.Text != "" {
		return hint
	}
	if command, rest := d.runTogether(name, s, i); command != "" && !slices.ContainsFunc(likely, func(other string) bool { return other != command }) {
		return Hint{Text: "Put a space between " + command + " and " + rest + ".", Edits: d.everywhere(name, command+" "+rest)}
	}
	if len(likely) == 0 {
		return Hint{Text: strings.TrimSpace(didYouMean(near) + ` If it is spelt right, define it with \newcommand or load its package.`)}
	}
	hint := Hint{Text: didYouMean(likely)}
	right := likely[0]
	use := n.commands[right]
	// \alphax may be \alpha x, and a short name may be the writer's own macro.
	runOn := name[:len(name)-1] == right && name[len(name)-1] != right[len(right)-1] && !s.takesGroup(i)
	short := len(name) <= len(`\ab`) && (use.count < habitual || !s.takesGroup(i)) || len(name) == len(`\abc`) && use.count == 0 && !s.takesGroup(i)
	// \vx beside \vy is one of a family, not a typo.
	sibling := n.defined[right] && len(name) == len(right) && name[:len(name)-1] == right[:len(right)-1] && (isCapital(name[len(name)-1]) || len(name) <= len(`\abcd`))
	if len(likely) == 1 && !runOn && !short && !sibling && (n.commands[name].count < habitual || everyday()[right] != unusual && len(name) > len(`\abcd`)) {
		hint.Edits = d.everywhere(name, right)
	}
	return hint
}

// runTogether splits the name that is token i into a command that takes no
// argument and what follows it: a letter in a formula, or a word in text.
func (d *Document) runTogether(name string, s *Source, i int) (command, rest string) {
	const beforeText = `\item \noindent \centering \newline \par \newpage \hline \midrule \toprule \quad \small \large \Large \bfseries \itshape \ldots`
	if s.takesGroup(i) || s.inDefinition(s.Tokens[i].From) || d.knownNames().commands[name].count >= habitual {
		return "", ""
	}
	if last := len(name) - 1; s.InMaths(s.Tokens[i].From) {
		// The letter is a stray one, unless other formulas have it as a variable.
		if everyday()[name[:last]] == forMaths && last > len(`\ab`) && name[last] != name[last-1] && slices.ContainsFunc(s.Find(name[last:], s.All()), s.InMaths) {
			return name[:last], name[last:]
		}
		return "", ""
	}
	for command := range strings.FieldsSeq(beforeText) {
		if rest, ok := strings.CutPrefix(name, command); ok && len(rest) > 1 && isCapital(rest[0]) {
			return command, rest
		}
	}
	return "", ""
}

// nearCommands gives the usable commands that are fewest typos from a name.
func (d *Document) nearCommands(name string) ([]string, int) {
	n := d.knownNames()
	near, distance := nearest(name, func(yield func(string) bool) {
		for command := range d.available(`\`) {
			_ = yield(`\` + command)
		}
		for command, use := range n.commands {
			if use.count > 1 || n.defined[command] {
				_ = yield(command)
			}
		}
	})
	return slices.DeleteFunc(near, func(other string) bool { return d.isFault(diag.UndefinedCommand, other) }), distance
}

// IsSymbol reports whether one of the usual packages of mathematics defines a command.
func (d *Document) IsSymbol(name string) bool {
	return slices.ContainsFunc(d.providersOf(name), func(p provider) bool { return among(p.name, "amsmath amssymb amsfonts latexsym mathtools stmaryrd") })
}

// Respelling gives the one command that the undefined one at an offset is
// nearest to, or "" if there is none or several.
func (d *Document) Respelling(name string, s *Source, at int) string {
	if len(name) > maxNameBytes {
		return ""
	}
	near, _ := d.nearCommands(name)
	if likely := d.likelyCommands(name, near, s, s.TokenAt(at)); len(likely) == 1 {
		return likely[0]
	}
	return ""
}

// likelyCommands keeps those near matches that would make sense as token i.
func (d *Document) likelyCommands(name string, near []string, s *Source, i int) []string {
	n := d.knownNames()
	at := s.Tokens[i].From
	inMaths, modeKnown := s.InMaths(at), !s.inDefinition(at) && (s.InMaths(at) || !s.inUnknownGroup(at))
	fitting := slices.DeleteFunc(slices.Clone(near), func(other string) bool {
		use, m := n.commands[other], everyday()[other]
		return modeKnown && (inMaths && m == forText && use.inMaths == 0 || !inMaths && m == forMaths) ||
			!s.takesGroup(i) && (use.count >= habitual && use.withGroup == use.count && len(near) > 1)
	})
	familiar := slices.DeleteFunc(slices.Clone(fitting), func(other string) bool {
		return n.commands[other].count == 0 && everyday()[other] == unusual
	})
	if len(familiar) == 0 {
		// A rare command is a match only for a name too long to be near it by chance.
		// \strong is a word of its own, and no typo of \string.
		if len(name) <= len(`\abcd`) || len(name) <= len(`\abcdefg`) && !slices.ContainsFunc(fitting, func(other string) bool { return sameLetters(name, other) }) {
			return nil
		}
		return fitting
	}
	// A command that the document uses often, and in just this way, outweighs
	// those that it never uses so.
	used := slices.DeleteFunc(slices.Clone(familiar), func(other string) bool {
		use := n.commands[other]
		asHere := use.count - use.withGroup
		if s.takesGroup(i) {
			asHere = use.withGroup
		}
		return asHere == 0 && (!n.defined[other] || use.count > 1)
	})
	if len(used) == 1 && n.commands[used[0]].count >= habitual {
		return used
	}
	if s.is(i+1, latex.Open) {
		withArgument := slices.DeleteFunc(slices.Clone(familiar), func(other string) bool {
			return n.commands[other].withGroup == 0 && (among(other, operators) || everyday()[other] == forMaths && len(other) <= len(`\abc`))
		})
		if len(withArgument) > 0 {
			return withArgument
		}
	}
	return familiar
}

// unglue finds a command that ran into its argument when the opening brace was lost.
func (d *Document) unglue(name string, s *Source, i int) Hint {
	at := s.Tokens[i].From
	paragraph := s.Paragraph(at)
	if !slices.ContainsFunc(s.Imbalances(), func(x Imbalance) bool { return x.Code == diag.ExtraBrace && x.At > at && paragraph.Contains(x.At) }) {
		return Hint{}
	}
	for end := len(name) - 1; end > len(`\ab`); end-- {
		if use := d.knownNames().commands[name[:end]]; use.withGroup > use.count/2 || (group{owner: name[:end]}).staysInParagraph() && everyday()[name[:end]] != unusual {
			return Hint{Text: fmt.Sprintf("Add { after %s.", name[:end]), Edits: s.insert(at+end, "{")}
		}
	}
	return Hint{}
}

// isEnvironment reports whether the document, or anything it loads, defines one.
func (d *Document) isEnvironment(name string) bool {
	n := d.knownNames()
	return !d.isFault(diag.UndefinedEnvironment, name) && (n.definedEnvironments[name] || n.environments[name] > 1 ||
		slices.ContainsFunc(d.loaded(), func(p provider) bool { return p.defines(itemEnvironment + name) }))
}

func (d *Document) hintForEnvironment(name string, s *Source, at int) Hint {
	n := d.knownNames()
	for _, imbalance := range s.Imbalances() {
		if imbalance.Code == diag.MismatchedEnvironment && imbalance.Reach.Contains(at) && s.Line(imbalance.Reach.From) == s.Line(at) && d.isEnvironment(imbalance.Subject) {
			hint := imbalance.hint()
			hint.Text = didYouMean([]string{imbalance.Subject})
			return hint
		}
	}
	candidates := slices.Concat(slices.Collect(d.available(itemEnvironment)), slices.Collect(maps.Keys(n.environments)), slices.Collect(maps.Keys(n.definedEnvironments)))
	near, distance := nearest(name, slices.Values(candidates))
	near = slices.DeleteFunc(near, func(other string) bool { return d.isFault(diag.UndefinedEnvironment, other) })
	if hint, ok := d.hintForStatement(name); ok && !slices.ContainsFunc(near, func(other string) bool { return distance == 1 && n.definedEnvironments[other] }) {
		return hint
	}
	if hint := d.hintForProvider(itemEnvironment+name, nil); hint.Text != "" {
		return hint
	}
	if len(near) == 0 {
		return Hint{Text: `Define it with \newenvironment, or load its package.`}
	}
	hint := Hint{Text: didYouMean(near)}
	// A star makes another environment, and is not a typo.
	if len(near) == 1 && distance == 1 && len(name) > 2 && strings.Contains(name, "*") == strings.Contains(near[0], "*") {
		hint.Edits = d.renameEnvironment(name, near[0])
	}
	return hint
}

// uses reports whether the document has one of the commands, or of the
// environments, which are named without a backslash.
func (d *Document) uses(names string) bool {
	n := d.knownNames()
	return slices.ContainsFunc(strings.Fields(names), func(name string) bool { return n.commands[name].count > 0 || n.environments[name] > 0 })
}
