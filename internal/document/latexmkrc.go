package document

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"galley/internal/diag"
	"galley/internal/lazy"
	"galley/internal/platform"
	"galley/internal/project"
)

// maxLatexmkrcBytes is many times the longest latexmkrc that templates ship.
const maxLatexmkrcBytes = 256 << 10

// maxIncluded bounds the files that a latexmkrc reads, and so ends one that reads itself.
const maxIncluded = 8

// inherited stands, in a search path, for the value that the caller's environment gives it.
const inherited = "\x00"

const scalar = `\$ENV\{[^}]*\}|\$\w+`

// The forms of statement, and of their parts.
var (
	assignForm    = lazy.Regexp(`^(?:my\s+|our\s+|local\s+)?(` + scalar + `|@default_(?:excluded_)?files)\s*(\.|\|\||//)?=\s*([^=~\s])`)
	bareListForm  = lazy.Regexp(`^\([\w\s,]+\)\s*$`)
	callForm      = lazy.Regexp(`(?s)^&?(ensure_path|add_cus_dep|set_tex_cmds|alt_tex_cmds|std_tex_cmds|do|require|read_first_rc_file_in_list|process_rc_file)\b(.*)`)
	optionsForm   = lazy.Regexp(`(?s)^push\s*(\(?)\s*@(extra_\w+_options)\s*,(.*)`)
	fileTestForm  = lazy.Regexp(`^\s*(!?)\s*-([edf])\s+(.*)`)
	branchForm    = lazy.Regexp(`(?s)^(if|unless|elsif|else)\s*(?:\((.*?)\)\s*)?\{(.*)\}$`)
	testForm      = lazy.Regexp(`^\s*(?:defined|exists)?\s*(.*?)\s*(?:(eq|ne|==|!=)\s*(.*)|(=~|!~)\s*m?/\^?(\w+)/i?\s*)?$`)
	subForm       = lazy.Regexp(`^sub\s+(\w+)`)
	systemForm    = lazy.Regexp(`(?s)\b(?:system|Run_subst|Run_msg|Run)\b\s*(.*?)\s*(?:;|\}\s*$|\}\s*els|\s(?:if|unless|or)\b)`)
	mentionForm   = lazy.Regexp(`(` + scalar + `)\s*(?:\.|\|\||//)?=(?:[^=~]|~\s*s)`)
	inertForm     = lazy.Regexp(`^(?:1$|(?:use|no|print|warn|push|unshift|my|our|add_input_ext|remove_cus_dep)\b|[@%]\w+\s*=|\$\w+[\[{])`)
	referenceForm = lazy.Regexp(`\\&(\w+)`)
)

// value is what a variable was last set to.
type value struct {
	text string
	// unknown says that it would take Perl to know.
	unknown bool
	// line is 0 for the user's own statements.
	line int
}

// latexmkrc gathers the settings of one file, and then those of the user.
type latexmkrc struct {
	*finder
	settings *settings
	path     string
	values   map[string]value
	// subs holds the text of each subroutine, and rules the calls of add_cus_dep.
	subs   map[string]string
	rules  []customRule
	roots  []string
	unused []statement
	// patterns are the names with wildcards in @default_files, and excluded is @default_excluded_files.
	patterns, excluded []string
	// included holds the files that this one has read.
	included []string
}

type customRule struct {
	from, to, sub string
	line          int
}

// runLatexmkrc takes the statements of a latexmkrc, and the user's before and after
// them. path is "" for the user's alone.
func (f *finder) runLatexmkrc(s *settings, path string) *latexmkrc {
	rc := &latexmkrc{finder: f, settings: s, path: path, values: map[string]value{}, subs: map[string]string{}}
	rc.runOwn(f.options.UserLatexmkrc)
	rc.unused = nil // what serves all of a user's projects is no fault of this one
	if path != "" {
		if text, err := f.latexmkrcText(path); err != nil {
			rc.warn(1, "", "the file was ignored: %v", err)
		} else {
			rc.run(splitStatements(text, 1), 0)
		}
	}
	for _, text := range f.options.Latexmkrc {
		rc.runOwn(text)
	}
	return rc
}

func (rc *latexmkrc) runOwn(text string) { rc.run(placedAt(splitStatements(text, 1), 0), 0) }

func placedAt(statements []statement, line int) []statement {
	for i := range statements {
		statements[i].line = line
	}
	return statements
}

// readLatexmkrc adds the settings of runLatexmkrc to s.
func (f *finder) readLatexmkrc(s *settings, path string) {
	rc := f.runLatexmkrc(s, path)
	rc.interpret()
	if len(rc.unused) == 0 {
		return
	}
	var names []string
	for _, st := range rc.unused[:min(len(rc.unused), maxNamed)] {
		end := strings.IndexAny(st.text+"=", "=({\r\n'\"`")
		names = append(names, fmt.Sprintf("%.40s (line %d)", strings.ToValidUTF8(strings.TrimSpace(st.text[:max(end, 1)]), "?"), st.line))
	}
	if len(rc.unused) > maxNamed {
		names = append(names, fmt.Sprintf("%d more", len(rc.unused)-maxNamed))
	}
	rc.warn(rc.unused[0].line, "only plain settings are read, and only paths in the project",
		"this file is never executed, and these were ignored: %s", strings.Join(names, ", "))
}

// latexmkrcText opens .latexmkrc although it is a dotfile, but follows a link only to a
// file of the project.
func (f *finder) latexmkrcText(path string) (string, error) {
	if resolved, ok := f.project.Readable(path); ok {
		path = resolved
	}
	file, err := platform.OpenNoFollow(path)
	if err != nil {
		return "", fmt.Errorf("it is unreadable, or a link that leaves the project")
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxLatexmkrcBytes+1))
	if len(data) > maxLatexmkrcBytes {
		return "", fmt.Errorf("it is over the limit of %d KiB", maxLatexmkrcBytes>>10)
	}
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

// place is a warning, still without words, at a line of the file.
func (rc *latexmkrc) place(line int) diag.Diagnostic {
	d := diag.Diagnostic{Severity: diag.SeverityWarning, Code: codeUnusedSetting}
	if line > 0 {
		d.File, d.Line = rc.project.Rel(rc.path), line
	}
	return d
}

func (rc *latexmkrc) warn(line int, hint, format string, args ...any) {
	d := rc.place(line)
	d.Message, d.Hint = fmt.Sprintf(format, args...), hint
	rc.settings.warnings = append(rc.settings.warnings, d)
}

// lookup gives a variable's value. A project learns no more of the caller's
// environment than that a variable is not set there.
func (rc *latexmkrc) lookup(name string) (string, bool) {
	if v, set := rc.values[name]; set {
		return v.text, !v.unknown
	}
	switch variable, isEnv := strings.CutPrefix(name, "ENV "); {
	case name == "^O":
		return runtime.GOOS, true
	case name == "search_path_separator":
		return ":", true
	case slices.Contains([]string{"compiling_cmd", "success_cmd", "warning_cmd", "failure_cmd", "clean_ext", "clean_full_ext", "out_dir", "aux_dir", "jobname"}, name):
		return "", true
	case name == "_":
		return "%B", true
	case !isEnv:
		if _, isEngine := parseEngine(name); isEngine && name != "dvips" || name == "bibtex" || name == "biber" || name == "makeindex" || name == "dvips" {
			return name + " %O %S", true
		}
		return "", false
	case variable == "PWD":
		return ".", true
	case isPathVariable(variable):
		return inherited, true
	default:
		return "", rc.project.Getenv(variable) == ""
	}
}

// run takes statements in order, and enters the branches that Perl surely would.
func (rc *latexmkrc) run(statements []statement, depth int) {
	taken, unsure := false, false
	for _, st := range statements {
		m := branchForm().FindStringSubmatch(st.text)
		if m == nil || st.unclosed {
			if word := modifierWord().FindString(st.modifier); word != "" {
				if holds, known := rc.test(st.modifier[len(word):]); known && holds == (word == "unless") {
					continue
				} else if known {
					st.text = strings.TrimSuffix(st.text, st.modifier)
				}
			}
			if st.unclosed || !rc.apply(st) {
				rc.skip(st)
			}
			continue
		}
		if m[1] == "if" || m[1] == "unless" {
			taken, unsure = false, depth == maxNesting
		}
		holds, known := true, true
		if m[1] != "else" {
			holds, known = rc.test(m[2])
		}
		switch unsure = unsure || !known; {
		case taken:
		case unsure:
			rc.skip(st)
		case holds != (m[1] == "unless"):
			inner := splitStatements(m[3], max(st.line, 1)+strings.Count(st.text[:len(st.text)-len(m[3])-1], "\n"))
			if st.line == 0 {
				inner = placedAt(inner, 0)
			}
			rc.run(inner, depth+1)
			taken = true
		}
	}
}

// test decides a condition that compares known values, as of the operating system.
func (rc *latexmkrc) test(condition string) (holds, known bool) {
	if inner, ok := strings.CutPrefix(strings.TrimSpace(condition), "("); ok && strings.Index(inner, ")") == len(inner)-1 {
		condition = strings.TrimSuffix(inner, ")")
	}
	if m := fileTestForm().FindStringSubmatch(condition); m != nil {
		names := evaluate(m[3], rc.lookup)
		if len(names) != 1 {
			return false, false
		}
		path, own := rc.projectFile(names[0])
		if !own {
			return false, false
		}
		info, err := os.Stat(path)
		return (err == nil && (m[2] == "e" || info.IsDir() == (m[2] == "d"))) == (m[1] == ""), true
	}
	m := testForm().FindStringSubmatch(condition)
	if m == nil {
		return false, false
	}
	left, right := evaluate(m[1], rc.lookup), evaluate(cmp.Or(m[3], "0"), rc.lookup)
	switch {
	case len(left) != 1 || len(right) != 1 || strings.Contains(left[0], inherited):
		return false, false
	case m[2] != "":
		return (left[0] == right[0]) == (m[2] == "eq" || m[2] == "=="), true
	case m[4] != "":
		return strings.Contains(strings.ToLower(left[0]), strings.ToLower(m[5])) == (m[4] == "=~"), true
	}
	return left[0] != "" && left[0] != "0", true
}

// projectFile resolves a name from where latexmk starts, and reports whether that is
// a place in the project that a document could read.
func (rc *latexmkrc) projectFile(name string) (path string, own bool) {
	path, own = rc.project.Readable(project.From(rc.startDir(), name))
	return path, own && project.Within(rc.project.Root, path)
}

func (rc *latexmkrc) startDir() string {
	return cmp.Or(rc.options.Dir, rc.project.Abs(filepath.Dir(rc.path)))
}

// include takes the statements of the first of names that exists, as though they stood at
// line. The user's own statements include nothing, or a project's would count as theirs.
func (rc *latexmkrc) include(names []string, line int) bool {
	for _, name := range names {
		path, own := rc.projectFile(name)
		if !own || line == 0 || len(rc.included) == maxIncluded {
			return false
		}
		if rc.included = append(rc.included, path); !rc.exists(path) {
			continue
		}
		text, err := rc.latexmkrcText(path)
		if err != nil {
			return false
		}
		rc.run(placedAt(splitStatements(text, 1), line), 0)
		break
	}
	return len(names) > 0
}

// skip passes over a statement. What it may have set is unknown from here on.
func (rc *latexmkrc) skip(st statement) {
	for _, m := range mentionForm().FindAllStringSubmatch(st.text, -1) {
		name, _, _ := cutVariable(m[1])
		rc.values[name] = value{unknown: true, line: st.line}
	}
	if strings.Contains(st.text, "_tex_cmds") {
		rc.setEngines(value{unknown: true, line: st.line})
	}
	rc.unused = append(rc.unused, st)
}

func (rc *latexmkrc) setEngines(arguments value) {
	for _, name := range []string{"latex", "pdflatex", "xelatex", "lualatex"} {
		rc.values[name] = value{name + " " + arguments.text, arguments.unknown, arguments.line}
	}
}

// apply reports whether the statement was taken, or cannot matter to a build.
func (rc *latexmkrc) apply(st statement) bool {
	if m := subForm().FindStringSubmatch(st.text); m != nil {
		rc.subs[m[1]] = st.text
		return true
	}
	if assignForm().MatchString(st.text) {
		return rc.assign(st)
	}
	if m := optionsForm().FindStringSubmatch(st.text); m != nil {
		text := rc.values[m[2]].text + " " + strings.Join(evaluate(m[1]+m[3], rc.lookup), " ")
		rc.values[m[2]] = value{text: text[:min(len(text), maxValueBytes)], line: st.line}
		return true
	}
	m := callForm().FindStringSubmatch(st.text)
	if m == nil {
		return inertForm().MatchString(st.text)
	}
	switch args := evaluate(referenceForm().ReplaceAllString(m[2], "'$1'"), rc.lookup); {
	case m[1] == "alt_tex_cmds":
		rc.setEngines(value{text: "%O %P", line: st.line})
	case m[1] == "std_tex_cmds":
		rc.setEngines(value{text: "%O %S", line: st.line})
	case m[1] == "set_tex_cmds" && len(args) == 1:
		rc.setEngines(value{text: args[0], line: st.line})
	case m[1] == "add_cus_dep" && len(args) == 4:
		rc.rules = append(rc.rules, customRule{"." + args[0], "." + args[1], args[3], st.line})
	case m[1] == "ensure_path" && len(args) > 1:
		text, _ := rc.lookup("ENV " + args[0])
		old := strings.Split(text, ":")
		for _, dir := range args[1:] { // each goes in front, so the last is searched first
			if !slices.Contains(old, dir) && len(text) <= maxValueBytes {
				text = dir + ":" + text
			}
		}
		rc.values["ENV "+args[0]] = value{text[:min(len(text), maxValueBytes)], len(text) > maxValueBytes, st.line}
	case m[1] == "do" || m[1] == "require":
		// Perl seeks a bare name among its own modules.
		return len(args) == 1 && strings.IndexAny(args[0], "./") == 0 && rc.include(args, st.line)
	case strings.Contains(m[1], "rc_file"):
		return rc.include(args, st.line)
	default:
		return false
	}
	return true
}

// assign takes "$a = $b .= EXPRESSION".
func (rc *latexmkrc) assign(st statement) bool {
	var targets [][]string
	text := st.text
	for m := assignForm().FindStringSubmatch(text); m != nil; m = assignForm().FindStringSubmatch(text) {
		targets, text = append(targets, m), text[len(m[0])-len(m[3]):]
	}
	values := evaluate(text, rc.lookup)
	for _, m := range slices.Backward(targets) {
		name, _, isScalar := cutVariable(m[1])
		if !isScalar {
			if bareListForm().MatchString(text) {
				text = "qw" + strings.ReplaceAll(text, ",", " ")
			}
			// latexmk expands wildcards in these lists by itself.
			if values = evaluate(strings.TrimPrefix(text, "glob"), rc.lookup); m[1] == "@default_files" {
				return rc.setRoots(values)
			}
			rc.excluded = values
			return values != nil
		}
		v := value{strings.Join(values, ""), len(values) != 1, st.line}
		switch old, known := rc.lookup(name); {
		case m[2] == ".":
			v.text, v.unknown = old+v.text, v.unknown || !known
		case m[2] != "" && known && old != "" && old != inherited:
			continue
		}
		if len(v.text) > maxValueBytes {
			v.text, v.unknown = "", true
		}
		rc.values[name] = v
	}
	return !strings.Contains(text, "`") && !strings.HasPrefix(text, "system")
}

func (rc *latexmkrc) setRoots(names []string) bool {
	rc.roots, rc.patterns = nil, nil
	for _, name := range names {
		if root := rc.sibling(rc.path, name); root != "" {
			rc.roots = append(rc.roots, root)
		} else if strings.ContainsAny(name, "*?") {
			rc.patterns = append(rc.patterns, name)
		}
	}
	return len(rc.roots)+len(rc.patterns) == len(names) && names != nil
}
