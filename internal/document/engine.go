package document

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"galley/internal/diag"
	"galley/internal/project"
)

// EngineChoices names the Engines for a message.
const EngineChoices = "pdflatex, xelatex, lualatex, latex, dvipdfmx, platex or uplatex"

// parseEngine reads an engine's name as flags, editors and latexmk spell it.
func parseEngine(name string) (Engine, bool) {
	name = strings.TrimPrefix(strings.ToLower(name), "txs:///")
	words := strings.Fields(name)
	if len(words) > 0 {
		name = strings.TrimSuffix(filepath.Base(words[0]), ".exe")
	}
	switch name {
	case "pdflatex", "pdflatexmk", "pdftex":
		return PDFLaTeX, true
	case "xelatex", "xelatexmk", "xetex":
		return XeLaTeX, true
	case "lualatex", "lualatexmk", "luatex", "luahbtex", "luahblatex":
		return LuaLaTeX, true
	case "latex", "dvips":
		return LaTeX, true
	case "dvipdfmx", "platex", "uplatex":
		return Engine(name), true
	case "ptex2pdf":
		if slices.Contains(words, "-u") || slices.Contains(words, "(uplatex)") {
			return UpLaTeX, true
		}
		return PLaTeX, true
	}
	return "", false
}

// need is a set of demands that a preamble makes of its engine.
type need uint16

const (
	needUnicode need = 1 << iota // XeTeX or LuaTeX
	needXeTeX
	needLuaTeX
	needDVI        // says so outright
	needPostScript // loads PSTricks or psfrag, but may not use it
	needPDF        // says so outright, or converts its PostScript itself
	needDvipdfmx
	needPTeX // pLaTeX or upLaTeX
	needUpTeX
)

func commandNeed(name string) need {
	switch name {
	case "directlua", "RequireLuaTeX", "usegdlibrary":
		return needLuaTeX
	case "RequireXeTeX", "XeTeXlinebreaklocale", "XeTeXinputencoding":
		return needXeTeX
	case "setmainfont", "setsansfont", "setmonofont", "setmathfont", "newfontfamily", "babelfont", "setCJKmainfont", "RequireTUTeX":
		return needUnicode
	case "pdfoutput", "pdfinfo", "pdfminorversion":
		return needPDF
	}
	return 0
}

func packageNeed(name string) need {
	switch name {
	case "fontspec", "unicode-math", "polyglossia", "fontsetup", "realscripts", "ctex", "xunicode",
		"ctexart", "ctexrep", "ctexbook", "ctexbeamer", "thuthesis", "fduthesis":
		return needUnicode
	case "xeCJK", "xltxtra", "mathspec", "xepersian", "bidi", "ucharclasses", "xetexko", "zxjatype", "arabxetex", "xecyr":
		return needXeTeX
	case "luacode", "luaotfload", "luatextra", "luatexbase", "luamplib", "luacolor", "lua-ul", "lua-typo", "lua-visual-debug",
		"luavlna", "luatexko", "luabidi", "arabluatex", "luapackageloader", "selnolig", "emoji", "pyluatex", "lyluatex",
		"gregoriotex", "piton", "luacas", "luapstricks", "ltjarticle", "ltjbook", "ltjreport", "ltjsarticle", "ltjsbook", "ltjsreport":
		return needLuaTeX
	case "jarticle", "jreport", "jbook", "tarticle", "treport", "tbook", "jsarticle", "jsreport", "jsbook":
		return needPTeX
	case "ujarticle", "ujreport", "ujbook", "utarticle", "utreport", "utbook":
		return needUpTeX
	case "powerdot", "prosper":
		return needDVI
	case "auto-pst-pdf", "pst-pdf", "pstool", "pdftricks":
		return needPDF
	case "pstricks", "pstricks-add", "psfrag":
		return needPostScript
	}
	switch {
	case strings.HasPrefix(name, "luatexja"):
		return needLuaTeX
	case strings.HasSuffix(name, "-otf"):
		return needUnicode
	case strings.HasPrefix(name, "pst-"):
		return needPostScript
	}
	return 0
}

// optionNeeds are those of the options that name a driver or an engine.
var optionNeeds = map[string]need{
	"dvips": needDVI, "dvipdfmx": needDvipdfmx, "dvipdfm": needDvipdfmx, "pdftex": needPDF, "pdflatex": needPDF, "pdf": needPDF,
	"xetex": needXeTeX, "xelatex": needXeTeX, "luatex": needLuaTeX, "lualatex": needLuaTeX, "platex": needPTeX, "uplatex": needUpTeX,
}

func (st step) need() need {
	switch st.kind {
	case stepCommand:
		return commandNeed(st.Path)
	case stepClass, stepPackage:
	default:
		return 0
	}
	n := packageNeed(st.Path)
	switch st.Path {
	case "graphicx", "graphics", "hyperref", "color", "xcolor", "pstricks":
	default:
		if st.kind == stepPackage {
			return n
		}
	}
	for _, option := range st.options {
		n |= optionNeeds[option]
	}
	return n
}

// engineFor picks a root's engine: galley.toml, then a magic comment, then a Makefile's
// flag for latexmk, then latexmkrc, then the preamble. guessed says that it came to the last.
func (f *finder) engineFor(root string, config *settings) (engine Engine, guessed bool) {
	// The user's own statements come first, but for pdfLaTeX, which editors ask for unbidden.
	own := config.latexmk.engine != "" && config.latexmk.place.File == ""
	if engine := config.latexmk.engine; own && engine != PDFLaTeX && engine != LaTeX {
		return engine, false
	}
	if engine := cmp.Or(config.engines[root], config.engine); engine != "" {
		return engine, false
	}
	t := f.treeOf(root, preambleOnly)
	var needs need
	cause := ""
	for _, st := range t.preamble {
		n := st.need()
		if needs |= n; cause == "" && n&(needUnicode|needXeTeX|needLuaTeX) != 0 {
			cause = st.Path
		}
	}
	inferred := f.infer(root, needs)

	said, place := config.latexmk.engine, config.latexmk.place
	if engine, isFlag := f.makefileEngine(root); isFlag && f.options.Dir == "" {
		said = engine
	}
	for _, path := range slices.Compact([]string{cmp.Or(t.classFile, root), root}) {
		c := f.summary(path).engine
		if c.line == 0 || own {
			continue
		}
		here := diag.Diagnostic{Severity: diag.SeverityWarning, Code: codeStaleComment, File: f.project.Rel(path), Line: c.line}
		if engine, ok := parseEngine(c.value); ok {
			said, place = engine, here
		} else if path == root && !strings.Contains(c.value, "latexmk") {
			here.Message, here.Hint = fmt.Sprintf("the program %q was ignored", c.value), "Galley runs "+EngineChoices
			f.warnings = append(f.warnings, here)
		}
	}
	switch {
	case said == "":
		return inferred, true
	case said == LaTeX && (inferred == Dvipdfmx || inferred == PLaTeX || inferred == UpLaTeX):
		return inferred, false
	case cause != "" && (said == PDFLaTeX || said == LaTeX):
		place.Message = fmt.Sprintf("%s is named here, but %s cannot run under it, so %s was used", said, cause, inferred)
		place.Hint = "correct this line, or pass --engine"
		f.warnings = append(f.warnings, place)
		return inferred, false
	}
	return said, false
}

func (f *finder) infer(root string, needs need) Engine {
	switch {
	case needs&needLuaTeX != 0:
		return LuaLaTeX
	case needs&needXeTeX != 0:
		return XeLaTeX
	case needs&needUnicode != 0: // the two find different fonts, so the preamble alone cannot choose
		made, _ := f.makefileEngine(root)
		return cmp.Or(made, XeLaTeX)
	case needs&needUpTeX != 0:
		return UpLaTeX
	case needs&needPTeX != 0:
		return PLaTeX
	case needs&(needDvipdfmx|needPDF) == needDvipdfmx:
		return Dvipdfmx
	case needs&needPDF != 0 || needs&(needDVI|needPostScript) == 0:
		return PDFLaTeX
	}
	// Templates load PSTricks and pass the option dvips out of habit, so the body
	// has to bear the preamble out.
	draws := needs&needDVI != 0
	for _, path := range f.treeOf(root, allFiles).files {
		s := f.summary(path)
		draws = draws || s.postScript
		if slices.ContainsFunc(s.pictures, func(name string) bool { return f.beyondDvips(f.treeOf(root, allFiles).WorkDir(), name) }) {
			return PDFLaTeX
		}
	}
	if draws {
		return LaTeX
	}
	return PDFLaTeX
}

// makefileOf gives the text of the Makefile beside a root, or else of the nearest above
// that names the root's folder.
func (f *finder) makefileOf(root string) string {
	for dir, below := filepath.Dir(root), ""; project.Within(f.project.Root, dir) && dir != "/"; dir = filepath.Dir(dir) {
		if path := filepath.Join(dir, "Makefile"); f.exists(path) {
			data, _ := f.project.ReadFile(path) // one that cannot be read names no engine
			if text := string(data); strings.Contains(text, below) || strings.Contains(text, "cd "+filepath.Clean(below)) {
				return text
			}
		}
		below = filepath.Base(dir) + "/" + below
	}
	return ""
}

// makefileEngine gives XeLaTeX or LuaLaTeX if a root's Makefile names just one of them.
// isFlag says that it does so by latexmk's flag, and has no other way to make a PDF.
func (f *finder) makefileEngine(root string) (engine Engine, isFlag bool) {
	var code strings.Builder
	for line := range strings.Lines(f.makefileOf(root)) {
		before, _, _ := strings.Cut(line, "#")
		code.WriteString(before + "\n")
	}
	// latexmk takes its flags with one dash or two.
	words := strings.FieldsFunc(strings.ReplaceAll(code.String(), "--", "-"), func(r rune) bool { return r != '-' && !unicode.IsLetter(r) })
	has := func(names ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, word) })
	}
	switch lua, xe := has("lualatex", "-lualatex", "-pdflua"), has("xelatex", "-xelatex", "-pdfxe"); {
	case lua == xe:
		return "", false
	case lua:
		engine = LuaLaTeX
	default:
		engine = XeLaTeX
	}
	return engine, has("-lualatex", "-pdflua", "-xelatex", "-pdfxe") && !has("pdflatex", "-pdf", "-pdfdvi", "-pdfps")
}

// beyondDvips reports whether a picture comes only in a format that dvips lacks.
func (f *finder) beyondDvips(dir, name string) bool {
	path := filepath.Join(dir, name)
	if f.resolve(path) == "" || f.exists(path+".eps") {
		return false
	}
	return slices.ContainsFunc([]string{".pdf", ".png", ".jpg", ".jpeg"}, func(ext string) bool {
		return strings.EqualFold(filepath.Ext(name), ext) || f.exists(path+ext)
	})
}

// InferEngine picks the engine for source that is in no file, from its magic
// comment and from what it loads.
func InferEngine(text string) Engine {
	const path = "/source.tex"
	// No file can be read in a project with no real root.
	f := newFinder(&project.Project{Root: path, Flat: true}, nil)
	f.summaries[path], f.folders["/"] = summarizeText(text), &folder{}
	f.settings["/"] = &settings{}
	engine, _ := f.engineFor(path, f.settings["/"])
	return engine
}
