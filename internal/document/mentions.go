package document

import (
	"slices"
	"strconv"
	"strings"

	"galley/internal/latex"
	"galley/internal/lazy"
)

// search says by which rule a name is looked for.
type search uint8

const (
	searchInput search = iota
	searchClass
	searchPackage
	searchBibliography
	searchStyle
	searchPicture
	searchData
	searchBeside      // from the folder of the file that gives the name
	searchFolder      // a folder, from the one that TeX runs in
	searchPictureDirs // an entry of \graphicspath
	searchInputDirs   // an entry of \input@path
)

// mention is the name of a file or a folder in a source. Its span is the name alone.
type mention struct {
	latex.Span
	name    string
	search  search
	command string
	// dir is the folder argument of \import and its kin.
	dir *mention
	// A macro may put a folder before the name, and more after it.
	under, suffix string
	// primitive marks TeX's own \input, which ends the name at a space.
	primitive bool
	// listed names end at a comma, and lose their spaces.
	listed bool
	// first marks the first entry of a list of folders, which replaces the list before.
	first bool
	// defined says that the name stands in a macro, which may be used anywhere.
	defined bool
}

// naming describes a command whose last argument names a file.
type naming struct {
	signature string
	search    search
	listed    bool
}

func namingOf(command string) (naming, bool) {
	switch command {
	case "input", "@input", "include", "subfile", "subfileinclude", "InputIfFileExists", "IfFileExists", "includestandalone", "loadglsentries":
		return naming{"om", searchInput, false}, true
	case "externaldocument":
		return naming{"oom", searchInput, false}, true
	case "import", "subimport", "inputfrom", "subinputfrom", "includefrom", "subincludefrom":
		return naming{"mm", searchInput, false}, true
	case "includeonly", "excludeonly":
		return naming{"m", searchInput, true}, true
	case "documentclass", "LoadClass", "LoadClassWithOptions":
		return naming{"om", searchClass, true}, true
	case "usepackage", "RequirePackage", "RequirePackageWithOptions":
		return naming{"om", searchPackage, true}, true
	case "bibliography", "nobibliography":
		return naming{"m", searchBibliography, true}, true
	case "addbibresource", "addglobalbib", "addsectionbib":
		return naming{"om", searchBibliography, false}, true
	case "bibliographystyle":
		return naming{"m", searchStyle, true}, true
	case "includegraphics", "includepdf", "includesvg", "pgfimage", "adjincludegraphics", "epsfbox", "epsffile":
		return naming{"oom", searchPicture, false}, true
	case "pgfdeclareimage", "adjustimage", "CenterWallPaper", "ThisCenterWallPaper", "ThisLLCornerWallPaper", "ThisLRCornerWallPaper",
		"ThisULCornerWallPaper", "ThisURCornerWallPaper":
		return naming{"omm", searchPicture, false}, true
	case "lstinputlisting", "verbatiminput", "VerbatimInput", "pgfplotstableread", "pgfplotstabletypeset",
		"csvreader", "csvautotabular", "csvautobooktabular", "attachfile", "embedfile":
		return naming{"om", searchData, false}, true
	case "inputminted", "DTLloaddb":
		return naming{"omm", searchData, false}, true
	}
	return naming{}, false
}

var (
	// passedName is a name that a macro makes of one argument: figures/#1.pdf
	passedName = lazy.Regexp(`^((?:[^\\#]*/)?)#([1-9])([^\\#/]*)$`)
	// macroFolder is a macro at the start of a name: \figures/plot
	macroFolder = lazy.Regexp(`^\\([a-zA-Z@]+)(?:\{\}|\s*)(/?)`)
	braced      = lazy.Regexp(`\{([^{}]*)\}`)
)

// nameMacros holds the document's macros that have a part in names.
type nameMacros struct {
	// folders are those whose whole text is a folder that names begin with.
	folders map[string]string
	// passing are those that hand an argument on as a name.
	passing map[string][]passed
}

type passed struct {
	mention
	signature string
}

func findNameMacros(files []*File) nameMacros {
	found := nameMacros{map[string]string{}, map[string][]passed{}}
	plain, defined := map[string]string{}, map[string]int{}
	for _, f := range files {
		for _, macro := range f.Macros() {
			if defined[macro.Name]++; macro.Params == 0 && !strings.ContainsAny(macro.Body, "\\#{}") {
				plain[macro.Name] = macro.Body
			}
		}
	}
	for _, f := range files {
		for _, m := range written(f.File) {
			if lead := macroFolder().FindStringSubmatch(m.name); lead != nil && defined[lead[1]] == 1 && plain[lead[1]] != "" {
				found.folders[lead[1]] = plain[lead[1]]
			}
			macro, within := f.MacroAt(m.From)
			parts := passedName().FindStringSubmatch(m.name)
			if parts == nil || !within || m.dir != nil {
				continue
			}
			// An argument that also makes a label, say, cannot be changed for the file's sake.
			n, _ := strconv.Atoi(parts[2])
			if macro.Environment || defined[macro.Name] > 1 || n > macro.Params || strings.Count(macro.Body, "#"+parts[2]) > 1 {
				continue
			}
			m.under, m.suffix = parts[1], parts[3]
			found.passing[macro.Name] = append(found.passing[macro.Name], passed{m, macro.Signature()[:n]})
		}
	}
	return found
}

// mentions lists the names in a source, in order, as far as they can be known without running it.
func (macros nameMacros) mentions(f *latex.File) []mention {
	all := written(f)
	for c := range f.Commands() {
		for _, p := range macros.passing[c.Name] {
			if m, ok := nameIn(f, lastArg(c, p.signature)); ok {
				p.Span, p.name, p.defined = m.Span, m.name, c.InDefinition()
				all = append(all, p.mention)
			}
		}
	}
	for _, macro := range f.Macros() {
		if folder := macros.folders[macro.Name]; folder != "" && macro.Body == folder {
			from := macro.From + strings.LastIndex(f.Text(macro.Span), folder)
			all = append(all, mention{Span: latex.Span{From: from, To: from + len(folder)}, name: folder, search: searchFolder})
		}
	}
	known := all[:0]
	for _, m := range all {
		if lead := macroFolder().FindStringSubmatch(m.name); lead != nil && m.under == "" && m.search < searchBeside {
			if under := macros.folders[lead[1]] + lead[2]; len(under) > 1 && strings.HasSuffix(under, "/") {
				m.under, m.name, m.From = under, m.name[len(lead[0]):], m.From+len(lead[0])
			}
		}
		if at := strings.IndexAny(m.name, `\#`); at >= 0 {
			// Of a name that a macro completes, the folder before the macro can be followed.
			m.name = m.name[:strings.LastIndex(m.name[:at], "/")+1]
			if m.To, m.search = m.From+len(m.name), searchFolder; m.under != "" || m.dir != nil {
				continue
			}
		}
		if m.name != "" {
			known = append(known, m)
		}
	}
	slices.SortStableFunc(known, func(a, b mention) int { return a.From - b.From })
	return known
}

// written lists the names that commands take directly, macros and all, in order.
func written(f *latex.File) (all []mention) {
	primitives := map[int]latex.Input{}
	for _, in := range f.Inputs() {
		if in.Primitive {
			primitives[in.From] = in
		}
	}
	// Commands within a name are passed over, so that no text is read twice.
	namesEnd := 0
	// Either branch of a conditional may set the graphics path, so the second adds to the first.
	guards, guardEnd := f.Guarded(), 0
	for c := range f.Commands() {
		if c.From < namesEnd {
			continue
		}
		found := namedBy(f, c)
		if in, ok := primitives[c.From]; ok {
			m, _ := nameIn(f, latex.Span{From: c.To, To: in.To})
			m.primitive = true
			found = []mention{m}
		}
		if c.Name == "graphicspath" && len(found) > 0 {
			found[0].first = c.From >= guardEnd
			for ; len(guards) > 0 && guards[0].From <= c.From; guards = guards[1:] {
				guardEnd = guards[0].To
			}
		}
		for _, m := range found {
			m.command, m.defined, namesEnd = c.Name, c.InDefinition(), max(namesEnd, m.To)
			all = append(all, m)
		}
	}
	for _, macro := range f.Macros() {
		if macro.Name == "input@path" {
			all = append(all, foldersIn(f, macro.Span, searchInputDirs)...)
		}
	}
	if root, _ := magicComments(f); root.value != "" && root.value != selfRoot {
		line := f.LineSpan(root.line)
		from := line.From + strings.LastIndex(f.Text(line), root.value)
		all = append(all, mention{Span: latex.Span{From: from, To: from + len(root.value)}, name: root.value, search: searchBeside})
	}
	slices.SortStableFunc(all, func(a, b mention) int { return a.From - b.From })
	return all
}

func namedBy(f *latex.File, c latex.Command) (found []mention) {
	add := func(span latex.Span, by search) {
		if m, ok := nameIn(f, span); ok {
			m.search = by
			found = append(found, m)
		}
	}
	switch {
	case c.Name == "graphicspath":
		return foldersIn(f, lastArg(c, "m"), searchPictureDirs)
	case c.Name == "begin" && strings.HasPrefix(f.Src[c.To:], "{overpic}"):
		add(lastArg(c, "mom"), searchPicture)
	case c.Name == "documentclass" && c.Arg(0) == "subfiles":
		add(lastArg(c, "o"), searchBeside)
	case c.Name == "addplot":
		add(plotData(f, c), searchData)
	}
	how, ok := namingOf(c.Name)
	if !ok {
		return found
	}
	args := c.Read(how.signature)
	last := args[len(args)-1]
	if last.Span == last.Inner {
		return found // no braces
	}
	if !how.listed {
		add(last.Inner, how.search)
	} else {
		for _, key := range f.List(c, last) {
			add(key.Span, how.search)
		}
	}
	for i := range found {
		found[i].listed = how.listed && found[i].search == how.search
		if how.signature == "mm" {
			dir, _ := nameIn(f, args[0].Inner)
			found[i].dir = &dir
		}
	}
	return found
}

func lastArg(c latex.Command, signature string) latex.Span {
	return c.Read(signature)[len(signature)-1].Inner
}

// nameIn takes the name out of the space, quotes and comments around it.
func nameIn(f *latex.File, span latex.Span) (mention, bool) {
	name := strings.Trim(f.Bare(span), `"`)
	at := strings.LastIndex(f.Text(span), name)
	if name == "" || at < 0 || strings.Contains(name, "\n") {
		return mention{Span: latex.Span{From: span.From, To: span.From}}, false
	}
	return mention{Span: latex.Span{From: span.From + at, To: span.From + at + len(name)}, name: name}, true
}

// foldersIn reads a list such as {{figures/}{plots/}}.
func foldersIn(f *latex.File, span latex.Span, by search) (found []mention) {
	for _, at := range braced().FindAllStringSubmatchIndex(f.Text(span), -1) {
		m, ok := nameIn(f, latex.Span{From: span.From + at[2], To: span.From + at[3]})
		if ok && f.Tokens[f.TokenAt(m.From)].Kind != latex.Comment && m.name != `\input@path` {
			m.search, m.first = by, len(found) == 0
			found = append(found, m)
		}
	}
	return found
}

// plotData finds the first group of "\addplot [...] table [...] {data.csv};".
func plotData(f *latex.File, c latex.Command) latex.Span {
	for i := f.TokenAt(c.To); i < len(f.Tokens) && f.Tokens[i].Kind != latex.Control; i++ {
		if partner := f.Partner(i); partner > i {
			if f.Tokens[i].Kind == latex.Open {
				return latex.Span{From: f.Tokens[i].To, To: f.Tokens[partner].From}
			}
			i = partner
		}
	}
	return latex.Span{}
}
