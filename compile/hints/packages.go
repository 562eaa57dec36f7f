package hints

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/lazy"
)

var siunitxCommand = lazy.Regexp(`^\\(?:SI|si|num|qty|unit|ang$|tablenum|complex|DeclareSI)`)

// hintForProvider names the package or library that defines an item, and loads
// it. rivals are near matches of the item that are also plausible.
func (d *Document) hintForProvider(item string, rivals []string) Hint {
	// fontspec needs another engine, which only a choice of fonts calls for.
	// The units of siunitx, such as \hl, stand only within its commands, which fail first.
	providers := slices.DeleteFunc(d.providersOf(item), func(p provider) bool {
		return p.name == "fontspec" && !strings.Contains(item, "font") || p.name == "siunitx" && !siunitxCommand().MatchString(item)
	})
	// What is loaded and still lacks the item was loaded after its use.
	for _, p := range d.loaded() {
		if p.isPackage() && p.defines(item) && d.failsInPreamble(item) {
			return d.load(p)
		}
	}
	if len(providers) == 0 {
		return d.hintForOwnPackage(item)
	}
	best := d.bestProvider(providers)
	switch {
	case best.kind == "class":
		return Hint{Text: strings.TrimSpace(fmt.Sprintf("The class %s defines it, but this document's does not. %s", best.name, didYouMean(rivals)))}
	case best.kind == "tikz" && !d.isLoaded("tikz"), best.kind == "pgfplots" && !d.isLoaded("pgfplots"):
		return Hint{}
	}
	hint := d.load(best)
	// Few typos make a long name that a usual package defines, but short ones do.
	if len(rivals) > 0 && !d.isCommentedOut(best) && d.covers(best) == 1 && d.knownNames().commands[item].count == 1 &&
		(best.kind != "package" || everyday()[item] == unusual && !among(item, `\cref \Cref \bm \SI \si \qty \num \todo \sout \hl`) && d.knownNames().commands[rivals[0]].count > 0) {
		return Hint{Text: didYouMean(rivals) + " If not: " + hint.Text}
	}
	// Some names mean different things in different packages.
	if len(providers) > 1 && best.kind != "package" && !d.isCommentedOut(best) && d.covers(providers[1]) == d.covers(best) && providers[1].isPackage() {
		hint.Edits = nil
	}
	return hint
}

func (d *Document) failsInPreamble(item string) bool {
	root := d.Source(d.Root)
	return root != nil && slices.ContainsFunc(d.Faults, func(f diag.Diagnostic) bool {
		at := root.Offset(f.Line, f.Column)
		return f.Subject == item && d.Project.Abs(f.File) == d.Root && at < root.Preamble().To && !root.inDefinition(at) &&
			slices.ContainsFunc(root.Packages(), func(p latex.Package) bool { return p.From > at })
	})
}

// bestProvider prefers the one that a comment still loads, then the one that
// defines most of what is missing, then the most usual.
func (d *Document) bestProvider(providers []provider) provider {
	best := providers[0]
	for _, p := range providers {
		if d.isCommentedOut(p) {
			return p
		}
		if p.kind != "class" && d.covers(p) > d.covers(best) && (p.kind == best.kind || !p.isPackage() || d.covers(p) > d.covers(best)+1) {
			best = p
		}
	}
	// mathtools brings amsmath, so one line does for both.
	for _, p := range catalog() {
		if p.isPackage() && slices.Contains(p.loads, best.name) && best.isPackage() && !d.isLoaded(p.name) && d.needs(p) {
			return p
		}
	}
	return best
}

// needs reports whether p is the usual provider of something undefined.
func (d *Document) needs(p provider) bool {
	return slices.ContainsFunc(d.undefinedItems(), func(item string) bool {
		providers := d.providersOf(item)
		return p.kind == "package" && len(providers) > 0 && providers[0].name == p.name
	})
}

func (d *Document) undefinedItems() []string {
	var items []string
	for _, fault := range d.Faults {
		switch fault.Code {
		case diag.UndefinedCommand:
			items = append(items, fault.Subject)
		case diag.UndefinedEnvironment:
			items = append(items, itemEnvironment+fault.Subject)
		}
	}
	slices.Sort(items)
	return slices.Compact(items)
}

func (d *Document) covers(p provider) int {
	return len(slices.DeleteFunc(d.undefinedItems(), func(item string) bool {
		// Bringing another package along is no reason to choose one.
		return !p.defines(item) && (!among(p.name, "graphicx amssymb mathtools") || !p.supplies(item))
	}))
}

func (p provider) command() string {
	switch p.kind {
	case "tikz":
		return `\usetikzlibrary`
	case "pgfplots":
		return `\usepgfplotslibrary`
	}
	return `\usepackage`
}

func (d *Document) isCommentedOut(p provider) bool { return len(d.uncomment(p)) > 0 }

// uncomment revives a line that loads only p. It knows the options and the place.
func (d *Document) uncomment(p provider) []Edit {
	for _, s := range d.Sources() {
		for _, token := range s.Tokens[:s.TokenAt(s.Preamble().To)] {
			if token.Kind != latex.Comment {
				continue
			}
			text := s.Text(token.Span)
			line := strings.TrimLeft(text, "% \t")
			code, _, _ := strings.Cut(line, "%")
			if _, first := s.indent(token.From); first && strings.HasPrefix(line, p.command()) && strings.HasSuffix(strings.TrimSpace(code), "{"+p.name+"}") && strings.Count(code, `\use`) == 1 {
				return []Edit{s.replace(token.From, text[:len(text)-len(line)], "")}
			}
		}
	}
	return nil
}

// load gives the line that loads p, and puts it in the preamble.
func (d *Document) load(p provider) Hint {
	line := p.command() + "{" + p.name + "}"
	hint := Hint{Text: "Add " + line + " to the preamble."}
	// A \usepackage that has failed may be the one that was to define the name.
	if slices.ContainsFunc(d.Faults, func(f diag.Diagnostic) bool {
		return f.Code == diag.OptionClash || strings.Contains(f.Message, "used only in ")
	}) {
		return hint
	}
	hint.Edits = d.uncomment(p)
	if len(hint.Edits) > 0 {
		return hint
	}
	if s, at := d.placeFor(p); s != nil {
		// The line goes after any comment, unless more code shares the line.
		if end := s.LineSpan(s.Line(at)).To; s.trimEnd(end) <= at {
			at = end
		} else {
			line += "\n"
		}
		hint.Edits = s.insert(at, "\n"+line)
	}
	return hint
}

// load is a command that loads a class, a package or a library.
type load struct {
	source *Source
	latex.Span
	name string
}

// preambleLoads lists the loading commands at the top level of a source and of
// the files that its preamble inputs, in the order in which TeX meets them.
func (d *Document) preambleLoads(s *Source) []load {
	var loads []load
	if class, ok := s.Class(); ok {
		loads = append(loads, load{s, class.Span, ""})
	}
	for _, p := range s.Packages() {
		loads = append(loads, load{s, p.Span, p.Name})
	}
	for _, library := range s.Libraries() {
		loads = append(loads, load{s, library.Span, library.Command})
	}
	// An input stands in the list as a load whose source is the file that it reads.
	file := d.model().File(s.Path)
	for _, read := range file.Reads {
		if read.First && read.Kind == document.Text {
			loads = append(loads, load{d.Source(read.File.Path), latex.Span{From: file.Source.ByteOffset(read.From)}, ""})
		}
	}
	slices.SortStableFunc(loads, func(a, b load) int { return a.From - b.From })
	var all []load
	for _, l := range loads {
		if l.From >= s.Preamble().To || s.IsGuarded(l.From) {
			continue
		}
		if l.source == s {
			all = append(all, l)
		} else if l.source != nil {
			all = append(all, d.preambleLoads(l.source)...)
		}
	}
	return all
}

// placeFor returns the end of the command after which p should be loaded: late,
// but before its first use and before the packages that must come last.
func (d *Document) placeFor(p provider) (*Source, int) {
	root := d.Source(d.Root)
	if root == nil {
		return nil, 0
	}
	loads := d.preambleLoads(root)
	after := -1
	for i, l := range loads {
		late := among(l.name, "hyperref bookmark") && !among(p.name, "cleveref glossaries bookmark") || l.name == "cleveref"
		// The AMS packages come before the fonts and theorem tools that build on them.
		basic := among(p.name, "amsmath amssymb amsthm") && i > 0 && !among(l.name, "inputenc fontenc babel amsmath amssymb mathtools")
		if p.isPackage() && (late || basic) || d.usedBefore(p, l) {
			break
		}
		after = i
		if !p.isPackage() && (l.name == p.kind || l.name == "pgfplots") && (i+1 == len(loads) || loads[i+1].name != p.command()[1:]) {
			break
		}
		if !p.isPackage() && l.name == p.command()[1:] {
			break
		}
	}
	if after < 0 {
		return nil, 0
	}
	return loads[after].source, loads[after].To
}

// usedBefore reports whether something that p defines fails before a load.
func (d *Document) usedBefore(p provider, l load) bool {
	return slices.ContainsFunc(d.Faults, func(f diag.Diagnostic) bool {
		return f.Severity == diag.SeverityError && l.name != "" && p.supplies(f.Subject) &&
			(d.Project.Abs(f.File) == l.source.Path && f.Line <= l.source.Line(l.From) || filepath.Base(f.File) == filepath.Base(l.name)+".sty")
	})
}

// hintForOwnPackage looks for the item in the project's own packages that are not
// loaded. Of several, it takes the one that supplies most of what is missing.
func (d *Document) hintForOwnPackage(item string) Hint {
	var found []provider
	for _, name := range d.files() {
		stem, isPackage := strings.CutSuffix(name, ".sty")
		if !isPackage || strings.Contains(stem, "/") || d.isLoaded(stem) {
			continue
		}
		p := provider{kind: "package", name: stem, items: "\t"}
		for _, missing := range append(d.undefinedItems(), item) {
			if d.ownPackageDefines(stem, missing, 0) {
				p.items += missing + "\t"
			}
		}
		if p.defines(item) {
			found = append(found, p)
		}
	}
	if len(found) == 0 {
		return Hint{}
	}
	slices.SortStableFunc(found, func(a, b provider) int { return len(b.items) - len(a.items) })
	hint := d.load(found[0])
	if len(found) > 1 && len(found[1].items) == len(found[0].items) {
		hint.Edits = nil
	}
	return hint
}

// ownPackageDefines reports whether one of the project's packages, or one that it loads, may
// define an item. It may do so by means of its own; the build tells whether it did.
func (d *Document) ownPackageDefines(name, item string, depth int) bool {
	const deepest = 2
	s := d.Source(filepath.Join(d.Dir, name+".sty"))
	return s != nil && item != "" && (len(s.Find("{"+item+"}", s.All())) > 0 ||
		slices.ContainsFunc(s.Macros(), func(m latex.Macro) bool {
			return m.Name == item[1:] && m.Environment == strings.HasPrefix(item, itemEnvironment)
		}) ||
		depth < deepest && slices.ContainsFunc(s.Packages(), func(p latex.Package) bool { return !d.isLoaded(p.Name) && d.ownPackageDefines(p.Name, item, depth+1) }))
}

// CanLoad reports whether a package that is not loaded, or a set of colours, defines the name that a fault is about.
func (d *Document) CanLoad(fault diag.Diagnostic) bool {
	kind, named := map[string]string{diag.UndefinedCommand: "", diag.UndefinedEnvironment: itemEnvironment, diag.UndefinedColor: itemColor}[fault.Code]
	return named && fault.Subject != "" && len(d.providersOf(kind+fault.Subject)) > 0
}

// distributedAs names the TeX Live package that holds a file of another name.
func distributedAs(name string) string {
	for _, row := range []string{
		"pgf tikz pgffor pgfkeys", "amsfonts amssymb", "amscls amsthm amsart amsbook", "algorithmicx algpseudocode",
		"algorithms algorithm algorithmic", "caption subcaption", "jknapltx mathrsfs", "doublestroke dsfont", "units nicefrac",
		"bbm-macros bbm", "was upgreek", "revtex revtex4-2", "koma-script scrartcl scrreprt scrbook", "lm lmodern",
		"tools array tabularx longtable multicol bm xspace verbatim calc", "graphics graphicx color rotating", "l3packages xfrac xparse",
		"preprint authblk balance fullpage", "psnfss times helvet courier pifont mathptmx mathpazo", "newtx newtxtext newtxmath",
		"newpx newpxtext newpxmath", "bera beramono berasans beraserif",
	} {
		if bundle, members, _ := strings.Cut(row, " "); among(name, members) {
			return bundle
		}
	}
	return strings.ToLower(name)
}

// beamerThemes are those that come with Beamer, and the one most often added.
const beamerThemes = `AnnArbor Antibes Bergen Berkeley Berlin Boadilla CambridgeUS Copenhagen Darmstadt Dresden Frankfurt Goettingen Hannover
	Ilmenau JuanLesPins Luebeck Madrid Malmoe Marburg Montpellier PaloAlto Pittsburgh Rochester Singapore Szeged Warsaw metropolis`

// hintForNoPackage knows the names that are taken for a package's: those of a
// theme, of a TikZ library, and of a command or an environment.
func (d *Document) hintForNoPackage(fault diag.Diagnostic, name string) (Hint, bool) {
	if theme, ok := strings.CutPrefix(name, "beamertheme"); ok {
		near, distance := nearest(theme, strings.FieldsSeq(beamerThemes))
		if len(near) != 1 || distance != 1 || among(theme, beamerThemes) {
			return Hint{}, false
		}
		return Hint{Text: didYouMean(near), Edits: d.rekey(fault, theme, near[0])}, true
	}
	loads := d.loadsOf(name)
	if len(loads) != 1 || slices.ContainsFunc(catalog(), func(p provider) bool { return p.isPackage() && p.name == name }) {
		return Hint{}, false
	}
	l := loads[0]
	for _, p := range catalog() {
		switch {
		case p.kind == "tikz" && p.name == name && d.isLoaded("tikz"):
			line := p.command() + "{" + name + "}"
			return Hint{Text: "It is a library of TikZ. Write " + line + ".", Edits: []Edit{l.drop(), l.put(l.LineSpan(l.Line(l.To)+1).From, line+"\n")}}, true
		case !p.defines(itemEnvironment+name) && !p.defines(`\`+name) || !d.uses(name+` \`+name):
		case p.kind == "kernel" || p.isPackage() && d.isLoaded(p.name):
			return Hint{Text: "It needs no package. Remove it.", Edits: []Edit{l.drop()}}, true
		case p.kind == "package":
			return Hint{Text: "Its package is " + p.name + ".", Edits: d.rekey(fault, name, p.name)}, true
		}
	}
	return Hint{}, false
}

func (d *Document) hintForMissingPackage(fault diag.Diagnostic) Hint {
	extension := filepath.Ext(fault.Subject)
	name := strings.TrimSuffix(fault.Subject, extension)
	var known []string
	if extension == ".cls" {
		known = []string{"article", "report", "letter", "standalone", "acmart", "memoir"}
	}
	for _, p := range catalog() {
		if p.isPackage() && extension == ".sty" || p.kind == "class" && extension == ".cls" {
			known = append(known, p.name)
		}
	}
	for _, file := range d.files() {
		if base := filepath.Base(fault.Subject); file != fault.Subject && filepath.Base(file) == base {
			rel := d.Project.Rel(filepath.Join(d.Dir, file))
			if base != fault.Subject {
				return Hint{Text: fmt.Sprintf("The project has it as %s; from TeX's folder, its name is %s.", rel, strings.TrimSuffix(file, extension))}
			}
			return Hint{Text: fmt.Sprintf("The project has it as %s, where TeX does not look; add `texinputs = [%q]` to galley.toml.", rel, filepath.Dir(rel))}
		}
		if file == name+".ins" || file == name+".dtx" && !slices.Contains(d.files(), name+".ins") {
			return Hint{Text: fmt.Sprintf("The project has its source; make it with `tex %s`.", file)}
		}
		if stem, ok := strings.CutSuffix(file, extension); ok {
			known = append(known, stem)
		}
	}
	if hint, ok := d.hintForNoPackage(fault, name); ok && extension == ".sty" {
		return hint
	}
	install := fmt.Sprintf("Install it: `tlmgr install %s`, or on Debian and Ubuntu the package that `apt-file search /%s` names.", distributedAs(name), fault.Subject)
	if extension == ".cls" {
		install += " A publisher's class may have to be copied into the project."
	}
	near, distance := nearest(name, slices.Values(known))
	if len(near) == 0 || slices.Contains(known, name) {
		return Hint{Text: install}
	}
	hint := Hint{Text: didYouMean(near) + " If not: " + install}
	if len(near) == 1 && (distance == 1 && misnames(name, near[0]) || near[0] == "article" && strings.HasPrefix(name, "arti")) {
		hint.Edits = d.rekey(fault, name, near[0])
	}
	return hint
}
