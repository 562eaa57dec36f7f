package document

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"galley/internal/diag"
	"galley/internal/lazy"
	"galley/internal/project"
)

// This file says what latexmk's variables mean for a build.

// latexmkSettings is what a latexmkrc says beyond the roots and the search paths.
type latexmkSettings struct {
	// file is the latexmkrc, from the top of the project.
	file string
	// dir is where latexmk starts, and changesDir says that it goes on to the root's folder.
	dir        string
	changesDir bool
	roots      []string
	// engine is "" if the file leaves it open. place is the line that names it.
	engine Engine
	place  diag.Diagnostic
	// modeFault is set if $pdf_mode is unknown.
	modeFault *diag.Diagnostic
	// calls holds the engines' command lines, by the engine that each runs.
	calls               map[Engine]engineCall
	job, outDir, auxDir value
	synctex             bool
	tools               Tools
}

// engineCall is what an engine's command line adds to a plain run.
type engineCall struct {
	options     []string
	job, pretex string
	synctex     bool
	// notes are warnings, or errors where the line cannot be honoured.
	notes []diag.Diagnostic
}

// treeFolders gives, for each search path, its folder in a TeX tree.
var treeFolders = map[string]string{
	"TEXINPUTS": "tex", "LUAINPUTS": "scripts", "BIBINPUTS": "bibtex/bib", "BSTINPUTS": "bibtex/bst", "INDEXSTYLE": "makeindex", "MPINPUTS": "metapost",
	"MFINPUTS": "fonts/source", "TFMFONTS": "fonts/tfm", "VFFONTS": "fonts/vf", "T1FONTS": "fonts/type1", "AFMFONTS": "fonts/afm", "ENCFONTS": "fonts/enc",
	"TTFONTS": "fonts/truetype", "OPENTYPEFONTS": "fonts/opentype", "TEXFONTMAPS": "fonts/map", "TEXFONTS": "", "TEXPICTS": "", "OSFONTDIR": "",
}

func isTreeVariable(name string) bool {
	return name == "TEXMFHOME" || name == "TEXMFLOCAL" || name == "TEXMFAUXTREES"
}

func isPathVariable(name string) bool {
	_, known := treeFolders[name]
	return known || isTreeVariable(name)
}

var (
	// passedVariable matches NAME=VALUE for the other variables that a project may set.
	passedVariable = lazy.Regexp(`^(TZ=[A-Za-z][\w+/:-]*|(SOURCE_DATE_EPOCH|FORCE_SOURCE_DATE|extra_mem_(top|bot)|(buf|pool|save|stack|nest|param|font_mem)_size|max_strings|hash_extra)=\d+)$`)
	// readsRoot matches the end of TeX code that goes on to read the root.
	readsRoot = lazy.Regexp(`\s*(?:\\input\s*\{?\s*)?(?:%[ST]|%[RB](?:\.tex)?)\s*\}?\s*$`)
)

// interpret turns the variables into settings.
func (rc *latexmkrc) interpret() {
	s, l := rc.settings, &rc.settings.latexmk
	l.dir, l.changesDir, l.roots = rc.startDir(), rc.values["do_cd"].text == "1" && rc.options.Dir == "", rc.roots
	l.file = rc.place(1).File
	l.job, l.outDir, l.auxDir, l.synctex = rc.values["jobname"], rc.values["out_dir"], rc.values["aux_dir"], !slices.Contains([]string{"", "0"}, rc.values["synctex"].text)
	if len(s.roots) == 0 {
		s.roots = rc.roots
	}
	if l.job.unknown || l.job.text != "" && !plainName().MatchString(strings.ReplaceAll(l.job.text, "%A", "A")) {
		rc.unused, l.job = append(rc.unused, statement{text: "$jobname", line: l.job.line}), value{}
	}
	rc.readTools()
	rc.readEngines()
	base := l.dir
	if l.changesDir && len(rc.roots) > 0 {
		base = filepath.Dir(rc.roots[0])
	}
	for _, name := range slices.Sorted(maps.Keys(rc.values)) {
		if variable, isEnv := strings.CutPrefix(name, "ENV "); isEnv && !rc.setVariable(base, variable, rc.values[name]) {
			rc.unused = append(rc.unused, statement{text: variable, line: rc.values[name].line})
		}
	}
	// Unless told to change folder, latexmk finds a root's inputs from its own.
	if !l.changesDir && rc.options.Dir == "" && slices.ContainsFunc(rc.roots, func(root string) bool { return filepath.Dir(root) != l.dir }) {
		rc.addSearchPath(s, "TEXINPUTS", l.dir, ".")
		rc.addSearchPath(s, "BIBINPUTS", l.dir, ".")
	}
	slices.SortStableFunc(rc.unused, func(a, b statement) int { return a.line - b.line })
}

// setVariable reports whether a variable of the environment was taken, or cannot matter.
func (rc *latexmkrc) setVariable(base, name string, v value) bool {
	tools := &rc.settings.latexmk.tools
	if !isPathVariable(name) {
		passed := !v.unknown && passedVariable().MatchString(name+"="+v.text)
		if passed {
			tools.Env = append(tools.Env, name+"="+v.text)
		}
		return passed || strings.HasSuffix(name, "_line")
	}
	all := !v.unknown
	for _, entry := range strings.FieldsFunc(v.text, func(r rune) bool { return strings.ContainsRune(inherited+":;,", r) }) {
		entry = strings.TrimPrefix(strings.NewReplacer("${PWD}", ".", "$PWD", ".", "{", "", "}", "").Replace(entry), "!!")
		switch {
		case entry == "$"+name:
		case strings.ContainsAny(entry, "$~`"):
			all = false
		case strings.HasSuffix(name, "FONTS") && project.Within("/usr/share/fonts", filepath.Clean(entry)):
			tools.Env = append(tools.Env, "OSFONTDIR=/usr/share/fonts//") // which every program may read
		case isTreeVariable(name):
			// A tree of the project's becomes search paths, which grant nothing.
			_, own := rc.project.InputFolder(project.From(base, entry))
			all = all && own
			for _, variable := range slices.Sorted(maps.Keys(treeFolders)) {
				if folder := filepath.Join(project.From(base, entry), treeFolders[variable]); treeFolders[variable] != "" && own && !rc.list(folder).empty() {
					rc.addSearchPath(rc.settings, variable, base, ".") // which TeX tries before any tree
					rc.addSearchPath(rc.settings, variable, base, folder+"//")
				}
			}
		default:
			all = rc.addSearchPath(rc.settings, name, base, entry) && all
		}
	}
	return all
}

func (rc *latexmkrc) refusal(line int, format string, args ...any) diag.Diagnostic {
	d := rc.place(line)
	d.Severity, d.Code, d.Message = diag.SeverityError, CodeUnsupportedSetting, fmt.Sprintf(format, args...)
	d.Hint = "latexmkrc is never executed. Write the setting plainly, or pass --engine (or set engine in galley.toml) to build without it."
	return d
}

// readEngines reads $pdf_mode, and the command that each mode runs: many files
// set $pdflatex = 'xelatex %O %S'.
func (rc *latexmkrc) readEngines() {
	l, mode := &rc.settings.latexmk, rc.values["pdf_mode"]
	used := map[string]string{"2": "latex", "3": "latex", "4": "lualatex", "5": "xelatex"}[mode.text]
	_, hasMode := rc.values["pdf_mode"]
	_, hasPDFLaTeX := rc.values["pdflatex"]
	if dvi := rc.values["latex"].text; mode.text == "0" && (rc.values["dvi_mode"].text == "1" || rc.values["postscript_mode"].text == "1") ||
		!hasMode && !hasPDFLaTeX && strings.Contains(dvi, "platex") {
		used = "latex"
	}
	used = cmp.Or(used, "pdflatex")
	if mode.unknown {
		l.modeFault = new(rc.refusal(mode.line, "it would take Perl to know $pdf_mode, and so the engine"))
	} else if hasMode && (mode.text != "0" || used == "latex") {
		l.engine, l.place = Engine(used), rc.place(mode.line)
	}
	l.calls = map[Engine]engineCall{}
	for _, name := range []string{"latex", "pdflatex", "xelatex", "lualatex", used} { // that of the mode counts most
		v, set := rc.values[name]
		if !set {
			continue
		}
		engine, call := rc.readCall(name, v, name == used)
		if l.calls[engine] = call; name == used && engine != Engine(name) {
			l.engine, l.place = engine, rc.place(v.line)
		}
	}
	switch converter := l.tools.Commands["dvipdf"]; {
	case mode.text == "2":
		l.tools.Commands["dvipdf"] = Command{Program: "dvipdf"}
	case l.engine == LaTeX && strings.HasSuffix(converter.Program, "dvipdfmx"):
		l.engine = Dvipdfmx
	}
	if code := rc.values["pre_tex_code"]; code.text != "" && !slices.ContainsFunc(slices.Collect(maps.Values(l.calls)), func(c engineCall) bool { return c.pretex != "" }) {
		rc.warn(code.line, "add the line &alt_tex_cmds;", "$pre_tex_code has no effect, since the engine's command has no %%P")
	}
}

// readCall reads the command line in an engine's variable. used says that $pdf_mode runs it.
func (rc *latexmkrc) readCall(name string, v value, used bool) (engine Engine, call engineCall) {
	engine = Engine(name)
	refuse := func(reason any) (Engine, engineCall) {
		return engine, engineCall{notes: []diag.Diagnostic{rc.refusal(v.line, "$%s cannot be honoured: %v", name, reason)}}
	}
	if v.unknown {
		return refuse("it would take Perl to know its value")
	}
	words, variables, err := mainCommand(v.text)
	if err != nil {
		return refuse(err)
	}
	// A subroutine that is handed the whole command, as in PythonTeX's recipe, does its work after it.
	if at := slices.IndexFunc(words, func(word string) bool { return slices.Contains(Engines, Engine(word)) }); words[0] == "internal" && at > 1 {
		words = words[at:]
	}
	named, ok := parseEngine(strings.Join(words, " "))
	if !ok {
		return refuse(fmt.Sprintf("%.40s is not an engine", words[0]))
	}
	engine = named
	for _, pair := range variables {
		if variable, text, _ := strings.Cut(pair, "="); used {
			rc.values["ENV "+variable] = value{text: text + rc.values["ENV "+variable].pathTail(variable), line: v.line}
		}
	}
	words = slices.DeleteFunc(words[1:], func(word string) bool {
		option := strings.TrimLeft(word, "-")
		call.synctex = call.synctex || strings.HasPrefix(option, "synctex") && option != "synctex=0"
		if (option == "shell-escape" || option == "enable-write18") && !rc.project.ShellEscape {
			d := rc.place(v.line)
			d.Message, d.Hint = "a project cannot turn shell escape on", "pass --shell-escape if you trust this project"
			call.notes = append(call.notes, d)
		}
		job, isJob := strings.CutPrefix(option, "jobname=")
		if isJob && plainName().MatchString(job) {
			call.job = job
		}
		return isJob || word == "%O" || strings.HasPrefix(strings.TrimLeft(word, "12"), ">") || strings.HasPrefix(word, "<")
	})
	var operands []string
	if call.options, operands, err = engineOptions.parse(words); err != nil {
		return refuse(err)
	}
	code, before := strings.Join(operands, " "), rc.values["pre_tex_code"]
	if before.unknown && (strings.Contains(code, "%P") || strings.Contains(code, "%U")) {
		return refuse("it would take Perl to know $pre_tex_code")
	}
	end := readsRoot().FindStringIndex(strings.ReplaceAll(code, "%P", "%S"))
	switch {
	case code == "":
	case end == nil || end[0] > 0 && !strings.HasPrefix(code, `\`) && !strings.HasPrefix(code, "%U"):
		return refuse(fmt.Sprintf("%.60s is not TeX code that ends by reading the root", code))
	case strings.Contains(code[end[0]:], "%P"):
		call.pretex = code[:end[0]] + before.text
	default:
		call.pretex = strings.ReplaceAll(code[:end[0]], "%U", before.text)
	}
	return engine, call
}

// pathTail gives what a search path held before more was put in front of it.
func (v value) pathTail(variable string) string {
	if isPathVariable(variable) {
		return ":" + v.text
	}
	return ""
}

// readTools reads the commands of the programs beside TeX, and the custom rules.
func (rc *latexmkrc) readTools() {
	tools := &rc.settings.latexmk.tools
	tools.Commands, tools.KeepsBibliography = map[string]Command{}, rc.values["bibtex_use"].text == "0"
	for _, name := range []string{"bibtex", "biber", "makeindex", "dvipdf", "xdvipdfmx", "dvips", "ps2pdf"} {
		v, set := rc.values[name]
		if !set {
			continue
		}
		c, _ := ParseCommand(v.text)
		if sub, isInternal := strings.CutPrefix(v.text, "internal "); isInternal {
			sub, _, _ = strings.Cut(sub, " ")
			c = rc.commandOf(sub)
		} else if v.unknown {
			c = Command{Refusal: "it would take Perl to know its value"}
		}
		if c.Refusal != "" {
			c.Refusal = fmt.Sprintf("$%s cannot be honoured: %s", name, c.Refusal)
		}
		c.File, c.Line = rc.place(v.line).File, v.line
		tools.Commands[name] = c
	}
	for _, rule := range rc.rules {
		c := rc.commandOf(rule.sub)
		if c.Refusal != "" {
			c.Refusal = fmt.Sprintf("the rule from %s to %s cannot be honoured: %s", rule.from, rule.to, c.Refusal)
		}
		c.File, c.Line = rc.place(rule.line).File, rule.line
		tools.Rules = append(tools.Rules, Rule{rule.from, rule.to, c})
	}
}

// commandOf gives the last command of a subroutine that Galley can honour, which
// in one that tests $silent is the usual one.
func (rc *latexmkrc) commandOf(sub string) Command {
	chosen := Command{Refusal: fmt.Sprintf("it would take Perl to know what %.40s does", sub)}
	// A subroutine's own variables are taken for parts of its file's name.
	lookup := func(name string) (string, bool) {
		if text, known := rc.lookup(name); known {
			return text, true
		}
		return "%B", true
	}
	for _, m := range systemForm().FindAllStringSubmatch(rc.subs[sub], -1) {
		e := expression{rest: m[1], lookup: lookup}
		if words := e.list(); len(words) > 0 {
			if c, _ := ParseCommand(strings.Join(words, " ")); c.Refusal == "" || chosen.Refusal != "" {
				chosen = c
			}
		}
	}
	return chosen
}

// applyLatexmk fills in what the user has left open. chosen says that the user or
// galley.toml named the engine, and so does without a command that cannot be honoured.
func (f *finder) applyLatexmk(doc *Document, l *latexmkSettings, chosen bool) {
	call := l.calls[Engine(doc.Engine.Program())]
	notes := call.notes
	if other, set := l.calls[cmp.Or(l.engine, PDFLaTeX)]; set && call.pretex == "" && len(notes) == 0 {
		// The preamble may have overruled the engine, but not the code before it.
		if call.pretex = other.pretex; diag.Count(other.notes, diag.SeverityError) > 0 {
			notes = other.notes
		}
	}
	if l.modeFault != nil {
		notes = append(slices.Clip(notes), *l.modeFault)
	}
	for _, d := range notes {
		if chosen && d.Line > 0 && d.Severity == diag.SeverityError {
			d.Severity, d.Code, d.Hint = diag.SeverityWarning, codeUnusedSetting, ""
		}
		f.warnings = append(f.warnings, d)
	}
	doc.Tools, doc.Pretex, doc.SyncTeX = l.tools, call.pretex+doc.Pretex, l.synctex || call.synctex
	doc.Tools.EngineOptions = call.options

	// Pictures, chapters and other documents must not take the name of the file's own.
	own := f.options.Dir != "" || slices.Contains(l.roots, doc.Root) || len(l.roots) == 0 && f.rankOf(doc.Root) == rankDocument
	if job := strings.ReplaceAll(cmp.Or(l.job.text, call.job), "%A", doc.JobName()); own {
		doc.Job = cmp.Or(doc.Job, job)
	}
	base := l.dir
	if l.changesDir {
		base = filepath.Dir(doc.Root)
	}
	if own && (len(l.roots) > 0 || doc.WorkDir() == base) || filepath.Dir(doc.Root) == base {
		out, aux := f.folderFor(base, l.outDir, l), f.folderFor(base, l.auxDir, l)
		doc.OutDir, doc.AuxDir, doc.SearchDir = cmp.Or(doc.OutDir, out), cmp.Or(doc.AuxDir, aux), cmp.Or(aux, out)
	}
}

// folderFor gives the absolute path of an output folder, or "" if the project may not choose it.
func (f *finder) folderFor(base string, v value, l *latexmkSettings) string {
	if v.text == "" && !v.unknown {
		return ""
	}
	dir := project.From(base, v.text)
	if v.line == 0 && !v.unknown {
		return dir
	}
	if resolved, own := f.project.InputFolder(dir); own && !v.unknown && !f.project.Flat {
		return resolved
	}
	f.warnings = append(f.warnings, diag.Diagnostic{
		Severity: diag.SeverityWarning, Code: codeUnusedSetting, File: l.file, Line: v.line,
		Message: "this output folder was ignored, since it is not plainly one of the project's", Hint: "pass -o or --aux-dir to write elsewhere",
	})
	return ""
}
