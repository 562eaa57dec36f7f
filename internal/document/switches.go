package document

import (
	"cmp"
	"slices"
	"strings"

	"galley/internal/latex"
)

// Typeset gives the model without what TeX surely skips: the branches that constants and
// the writer's switches rule out, and the files that only those read.
func (m *Model) Typeset() *Model {
	s := m.followSwitches(nil)
	if s.reread {
		return m
	}
	typeset := *m
	typeset.Files = slices.DeleteFunc(slices.Clone(m.Files), s.isUnread)
	typeset.Bibliographies = slices.DeleteFunc(slices.Clone(m.Bibliographies), s.isUnread)
	typeset.skipped, typeset.opening = s.skipped, s.opening
	return &typeset
}

// Skips reports whether a model that Typeset gave leaves out a place. Any other model leaves out none.
func (m *Model) Skips(f *File, offset int) bool {
	spans, read := m.skipped[f]
	return m.skipped != nil && (!read || latex.Within(spans, offset))
}

// Branch is source that TeX skips, or may skip. It has no \else, \fi or braces of its conditional.
// It is empty if the conditional's end cannot be told.
type Branch struct {
	latex.Span
	// Test is the conditional with its condition, or the command that ends the file early.
	Test latex.Span
	// Skipped says that TeX surely never takes it.
	Skipped bool
	// Switched says that the test asks for a switch or a macro that the document defines.
	Switched bool
}

// Branches gives those of each file, also within definitions, in the order of their tests.
// A branch that TeX surely takes is not among them.
func (m *Model) Branches() map[*File][]Branch {
	s := m.followSwitches(nil)
	if unseen := slices.DeleteFunc(slices.Clone(m.Files), func(f *File) bool { return !s.isUnread(f) || !m.built[f.Path] }); len(unseen) > 0 {
		s = m.followSwitches(unseen)
	}
	all := map[*File][]Branch{}
	for _, t := range s.tests {
		if t.stored {
			t.holds, t.known = t.condition.holds(func(name string) (string, bool) {
				value, known := s.value(name)
				return value, known && s.changedAt[name] <= max(t.clock, s.declaredAt[name])
			})
		}
		b := Branch{Test: t.test, Skipped: t.known && !s.reread && t.end > 0, Switched: s.defines(t.left) || s.defines(t.right)}
		for i, span := range []latex.Span{t.then, t.otherwise} {
			if b.Span = span; (!b.Skipped || t.holds == (i == 1)) && (span.To > span.From || t.end == 0 && i == 0) {
				all[t.file] = append(all[t.file], b)
			}
		}
	}
	return all
}

// certainty says when TeX carries out a command.
type certainty uint8

const (
	// surely: where it stands, whatever the conditions, and outside any group.
	surely certainty = iota
	// perhaps: where it stands, if at all, or for the length of a group.
	perhaps
	// anyTime: it is in a definition or an argument, which may be kept for later.
	anyTime
)

// unknown is the value of a switch that may have several.
const unknown = "\x00"

// switches follows a document's switches in the order in which TeX meets them. A switch goes by
// the macro that holds its value: \ifdraft, a toggle's, or one such as \def\draft{1} makes.
type switches struct {
	// declared holds the switches that are true or false, and tested the other macros that a test asks for.
	declared, tested map[string]bool
	// macros holds what the document defines, and inputMacros those that read files that the model does not have.
	macros, inputMacros map[string]bool
	// values are the present ones, and pending those that may be set at any time, as by a macro.
	values, pending map[string]string
	// clock counts the commands that could run a stored test. declaredAt and changedAt are its readings.
	clock                 int
	declaredAt, changedAt map[string]int
	inBody                bool
	// groups counts the open \begingroups.
	groups int
	// complete says that the model has every file that TeX reads.
	complete     bool
	conditionals map[*File]map[int]*conditional
	unbalanced   map[*File]bool
	tests        []test
	// skipped and opening are the Model's.
	skipped map[*File][]latex.Span
	opening map[*Read]bool
	// changes counts the settings so far, and readAfter is that count at the start of each file that tests or sets a switch.
	changes   int
	readAfter map[*File]int
	// reread says that a file is read again under other values, so that no one answer holds for it.
	reread bool
}

// test is a conditional that TeX comes to.
type test struct {
	conditional
	condition
	file         *File
	holds, known bool
	// stored says that it may run at any time from clock on.
	stored bool
	clock  int
}

// followSwitches takes the files that TeX reads at a time that cannot be seen.
func (m *Model) followSwitches(unseen []*File) *switches {
	s := &switches{
		declared: map[string]bool{}, tested: map[string]bool{}, macros: map[string]bool{}, inputMacros: map[string]bool{},
		values: map[string]string{`\iftrue`: "true", `\iffalse`: "false"}, pending: map[string]string{},
		declaredAt: map[string]int{}, changedAt: map[string]int{}, complete: m.built != nil,
		conditionals: map[*File]map[int]*conditional{}, unbalanced: map[*File]bool{},
		skipped: map[*File][]latex.Span{}, readAfter: map[*File]int{}, opening: map[*Read]bool{},
	}
	mayBePreset := func(name string) {
		if strings.Contains(m.Pretex, strings.TrimPrefix(strings.TrimPrefix(name, toggleName("")), `\if`)) {
			s.pending[name] = unknown
		}
	}
	for _, f := range m.Files {
		for c := range f.Commands(declarers...) {
			// The kernel and installed packages may set those with an @.
			if name, value := settingOf(f, c); value != unknown && !strings.Contains(strings.TrimPrefix(name, toggleName("")), "@") {
				s.declared[name] = true
				mayBePreset(name)
			}
		}
		for _, macro := range f.Macros() {
			if !macro.Environment && macro.Command != "let" {
				s.macros[`\`+macro.Name] = true
				s.inputMacros[macro.Name] = s.inputMacros[macro.Name] || strings.Contains(macro.Body, `\input`)
			}
		}
	}
	for _, f := range m.Files {
		all, balanced := s.conditionalsOf(f)
		s.conditionals[f], s.unbalanced[f] = all, !balanced
		for i, c := range all {
			test := conditionOf(f, i, c)
			for _, name := range []string{test.left, test.right} {
				if s.macros[name] && !s.declared[name] && !strings.Contains(name, "@") {
					s.tested[name] = true
					mayBePreset(name)
				}
			}
		}
	}
	for _, f := range unseen {
		s.follow(f, nil, anyTime)
	}
	s.read(m.Files[0], surely)
	return s
}

func (s *switches) isUnread(f *File) bool { _, read := s.skipped[f]; return !read }

func (s *switches) defines(name string) bool { return s.declared[name] || s.tested[name] }

func (s *switches) value(name string) (value string, known bool) {
	value, known = s.values[name]
	return value, known && value != unknown && cmp.Or(s.pending[name], value) == value
}

// read follows a file that another reads, unless it has been followed.
func (s *switches) read(f *File, when certainty) {
	if !s.isUnread(f) {
		changes, matters := s.readAfter[f]
		s.reread = s.reread || matters && changes != s.changes && !f.IsPackage()
		return
	}
	changes, tests := s.changes, len(s.tests)
	s.follow(f, f.Reads, when)
	if s.changes > changes || slices.ContainsFunc(s.tests[tests:], func(t test) bool { return s.defines(t.left) || s.defines(t.right) }) {
		s.readAfter[f] = changes
	}
}

func (s *switches) follow(f *File, reads []Read, ofFile certainty) {
	s.skipped[f] = nil
	// The text before these offsets is in braces, in a branch that may not be taken, and in a test.
	groupEnd, doubtEnd, testEnd := 0, 0, 0
	if s.unbalanced[f] {
		doubtEnd = len(f.Src)
	}
	// skips gives the end of each branch that is not taken by its first token, and taken holds the braces of those that are.
	skips, taken := map[int]latex.Span{}, map[int]bool{}
	// The packages that let one document read another pass over its preamble, and put its body in a group.
	if body, isDocument := f.Document(); isDocument && s.inBody {
		skips[0], ofFile = latex.Span{To: body.From}, max(ofFile, perhaps)
	}
	for i, end := 0, f.TokenAt(f.summary.end); i < end; i++ {
		token, when := f.Tokens[i], ofFile
		if span, ok := skips[i]; ok && span.To > token.From {
			s.skipped[f], i = append(s.skipped[f], span), f.TokenAt(span.To-1)
			continue
		}
		if token.From < groupEnd || token.Kind == latex.Control && f.CommandAt(i).InDefinition() {
			when = anyTime
		} else if token.From < doubtEnd || s.groups > 0 {
			when = max(when, perhaps)
		}
		for ; len(reads) > 0 && reads[0].From < token.To; reads = reads[1:] {
			switch read := &reads[0]; {
			case read.From < token.From: // it was skipped
			case read.File != nil:
				s.opening[read] = s.isUnread(read.File)
				s.read(read.File, max(when, inEnvironment(f, token.From)))
			case read.Kind == Text && strings.Contains(read.Dir+read.Path, `\`):
				s.readUnseen()
			}
		}
		if token.Kind == latex.Open && f.Partner(i) > i && !taken[token.To] {
			groupEnd = max(groupEnd, f.Tokens[f.Partner(i)].From)
		}
		if c := s.conditionals[f][i]; c != nil {
			t := s.test(f, i, when)
			live, dead := c.then, c.otherwise
			if !t.holds {
				live, dead = dead, live
			}
			if testEnd = c.test.To; t.known {
				skips[f.TokenAt(dead.From)], taken[live.From] = dead, c.braced
			} else {
				doubtEnd = max(doubtEnd, c.end)
			}
		}
		if token.Kind != latex.Control || token.From < testEnd {
			continue
		}
		switch c := f.CommandAt(i); {
		case c.Name != "endinput" && (c.Name != "end" || f.Parent != nil || c.Arg(0) != "document"):
			testEnd = max(testEnd, s.run(f, c, when))
		case !c.InDefinition():
			isSure := token.From >= max(groupEnd, doubtEnd)
			if s.endEarly(f, c, isSure); isSure {
				skips[i+1] = latex.Span{From: token.To, To: len(f.Src)}
			} else {
				ofFile = max(ofFile, perhaps)
			}
		}
	}
}

// inEnvironment tells whether a place is within an environment, and so in a group.
func inEnvironment(f *File, offset int) certainty {
	for env := range f.Around(offset) {
		if env.Name != "document" {
			return perhaps
		}
	}
	return surely
}

// readUnseen allows for a file whose name a macro makes. In the preamble it may well hold settings.
func (s *switches) readUnseen() {
	for name := range s.values {
		if !s.inBody && !s.complete && s.defines(name) {
			s.values[name] = unknown
		}
	}
}

// test notes the conditional at token i, with its value if that holds where it stands.
func (s *switches) test(f *File, i int, when certainty) test {
	c := s.conditionals[f][i]
	t := test{conditional: *c, condition: conditionOf(f, i, c), file: f, stored: when == anyTime, clock: s.clock}
	// In the body, what stands in braces is mostly typeset at once.
	if !t.stored || s.inBody && (f.Tokens[i].Kind != latex.Control || !f.CommandAt(i).InDefinition()) {
		t.holds, t.known = t.condition.holds(s.value)
		t.known = t.known && c.end > 0
	}
	s.tests = append(s.tests, t)
	s.clock++
	return t
}

// endEarly notes the rest of a file as the branch that an \endinput or an \end{document} leaves out.
func (s *switches) endEarly(f *File, c latex.Command, isSure bool) {
	rest := latex.Span{From: f.LineSpan(f.Line(c.From)).To, To: len(f.Src)} // TeX finishes the line
	if c.Name == "end" {
		c.To = c.Read("m")[0].To
		rest.From = c.To
	}
	s.tests = append(s.tests, test{conditional: conditional{test: c.Span, then: rest, end: rest.To}, file: f, known: isSure})
}

// set gives a switch a value.
func (s *switches) set(name, value string, when certainty) {
	if !s.defines(name) {
		return
	}
	s.changes++
	old, had := s.values[name]
	if when == anyTime {
		if value == "" || cmp.Or(s.pending[name], value) != value {
			value = unknown
		}
		s.pending[name] = value
		return
	}
	if !had {
		s.declaredAt[name] = s.clock
	}
	// A switch that is declared in a group has no other value outside it.
	if when == perhaps && old != value && (had || s.tested[name] || value != "false") {
		value = unknown
	}
	if s.values[name] = value; old != value {
		s.changedAt[name] = s.clock
	}
}

// declarers make a switch that is true or false.
var declarers = strings.Fields("newif let newboolean provideboolean newbool providebool newtoggle providetoggle")

// settingOf gives the switch that a command may set to true or false, and its new value.
func settingOf(f *File, c latex.Command) (name, value string) {
	switch c.Name {
	case "newif":
		return `\` + nameAfter(f.File, c), "false"
	case "let":
		args := c.Read("mmm")
		if f.Text(args[1].Span) == "=" {
			args[1] = args[2]
		}
		name, value = f.Text(args[0].Span), strings.TrimPrefix(f.Text(args[1].Span), `\if`)
	case "newboolean", "provideboolean", "newbool", "providebool", "boolfalse":
		return `\if` + c.Arg(0), "false"
	case "newtoggle", "providetoggle", "togglefalse":
		return toggleName(c.Arg(0)), "false"
	case "booltrue":
		return `\if` + c.Arg(0), "true"
	case "toggletrue":
		return toggleName(c.Arg(0)), "true"
	case "setboolean", "setbool":
		name, value = `\if`+c.Arg(0), strings.ToLower(c.Arg(1))
	case "settoggle":
		name, value = toggleName(c.Arg(0)), c.Arg(1)
	default:
		for _, value := range []string{"true", "false"} {
			if stem, ok := strings.CutSuffix(c.Name, value); ok {
				return `\if` + stem, value
			}
		}
	}
	if value != "true" && value != "false" {
		value = unknown
	}
	return name, value
}

// settersByName can change the switch whose name follows them.
var settersByName = strings.Fields("let def gdef renewcommand csname @nameuse")

// run notes what a command does to the switches. It gives the end of the name that it defines, if any.
func (s *switches) run(f *File, c latex.Command, when certainty) (nameEnd int) {
	name, value := settingOf(f, c)
	if _, had := s.values[name]; s.declared[name] {
		if !had || !strings.HasPrefix(c.Name, "provide") {
			s.set(name, value, max(when, inEnvironment(f, c.From)))
		}
		return 0
	}
	if macro, ok := f.MacroAt(c.From); ok && macro.From == c.From && s.tested[`\`+macro.Name] {
		if value = macro.Body; macro.Params > 0 || macro.Command == "let" || macro.Command == "providecommand" {
			value = unknown
		}
		s.set(`\`+macro.Name, value, max(when, inEnvironment(f, c.From)))
		return c.Read("m")[0].To
	}
	if !s.declared[`\`+c.Name] {
		s.clock++
	}
	switch {
	case s.tested[`\`+c.Name]: // outside a test it may be what \foreach or \pgfmathsetmacro defines
		s.set(`\`+c.Name, unknown, anyTime)
	case strings.Contains(name, "#"): // a macro that sets whichever switch it is given
		for declared := range s.declared {
			if prefix, _, _ := strings.Cut(name, "#"); strings.HasPrefix(declared, prefix) {
				s.set(declared, value, anyTime)
			}
		}
	case slices.Contains(settersByName, c.Name):
		named := nameAfter(f.File, c)
		for _, name := range []string{named, "if" + strings.TrimSuffix(named, "true"), "if" + strings.TrimSuffix(named, "false")} {
			if name != "if"+named {
				s.set(`\`+name, unknown, anyTime)
			}
		}
	case c.InDefinition():
	case c.Name == "begin" && !s.inBody:
		s.inBody = c.Arg(0) == "document"
	case c.Name == "begingroup":
		s.groups++
	case c.Name == "endgroup":
		s.groups = max(s.groups-1, 0)
	case s.inputMacros[c.Name]:
		s.readUnseen()
	}
	return 0
}
