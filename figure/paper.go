package figure

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/project"
)

// typeSizes are the options of the standalone class that an article takes over.
var typeSizes = []string{"10pt", "11pt", "12pt"}

// paper is the document whose preamble a figure is set with.
type paper struct {
	document.Document
	project *project.Project
	// name is the root's, or the class's if the paper is only a stand-in.
	name    string
	standIn bool
	// root is scanned from the bytes that TeX is given, not from decoded text.
	root *latex.File
	// inputs are the root and the files that its preamble inputs. A stand-in has none.
	inputs []*document.File
	// place is where the figure belongs, if that is known, and settings what the body has set there.
	place    place
	settings []setting
	// parts caches preamble.
	parts []*latex.File
}

// findPaper picks the paper that the caller named, else the project's only one,
// else the one that reads the figure's file, else a plain article.
func findPaper(p *project.Project, r Request, code *paste) (*paper, error) {
	if r.Plain {
		return plainPaper(p, r, code), nil
	}
	if r.Line > 0 && r.Document == "" {
		if around, err := document.Find(p, r.Origin, r.Engine); err == nil {
			r.Document = r.Origin
			return readPaper(p, r, code, around)
		}
	}
	found, err := document.Find(p, r.Document, r.Engine)
	if r.Document == "" && diag.Is(err, document.CodeAmbiguousRoot) && r.Origin != "" {
		if nearer, err := document.Find(p, r.Origin, r.Engine); err == nil {
			return readPaper(p, r, code, nearer)
		}
	}
	switch {
	case err == nil:
		return readPaper(p, r, code, found)
	case r.Document == "" && (diag.Is(err, document.CodeNoRoot) || diag.Is(err, document.CodeAmbiguousRoot) && (code.whole || onlyFigures(p))):
		return plainPaper(p, r, code), nil
	case diag.Is(err, document.CodeAmbiguousRoot):
		asked := *diag.From(err)
		asked.Message += "; name the figure's paper as its document"
		return nil, &asked
	case diag.Is(err, diag.CodeInternal):
		return nil, err
	}
	return nil, invalid("document: %v", err)
}

// onlyFigures reports whether all of a project's roots are figures themselves.
func onlyFigures(p *project.Project) bool {
	roots, err := document.Roots(p)
	return err == nil && !slices.ContainsFunc(roots, func(root string) bool {
		data, _ := p.ReadFile(root) // an unreadable root counts as a paper
		return !isFigure(latex.Parse(string(data)))
	})
}

func isFigure(file *latex.File) bool {
	class, _ := file.Class()
	return class.Name == "standalone"
}

func readPaper(p *project.Project, r Request, code *paste, found document.Document) (*paper, error) {
	data, err := p.ReadFile(found.Root)
	if err != nil {
		return nil, invalid("document: %v", err)
	}
	model := document.Load(p, found, nil)
	files := model.Files
	host := &paper{Document: found, project: p, name: p.Rel(found.Root), root: files[0].File, inputs: preambleFiles(files[0])}
	if raw := strings.TrimPrefix(string(data), "\ufeff"); raw != host.root.Src {
		host.root = latex.Parse(raw)
	}
	if found.Root == r.Origin && code.whole || r.Document == "" && isFigure(host.root) {
		return plainPaper(p, r, code), nil
	}
	if at, found := r.placeIn(p, model); found {
		// A draft that lacks a node has more likely misspelt it.
		host.place, host.settings = at, slices.DeleteFunc(settingsAt(model, at), func(s setting) bool { return s.isPicture && r.Line == 0 })
	}
	if isFigure(host.root) {
		// That class would box and crop the whole body, so only its preamble serves.
		text := host.root.Src
		own := readPaste(text)
		article := `\documentclass[` + own.options(typeSizes...) + `]{article}\newcommand\standaloneconfig[1]{}` + own.impliedLoads()
		host.root = latex.Parse(text[:own.class.From] + article + text[own.class.To:])
	}
	if own := r.folder(p); code.whole && r.Origin != "" && own != host.dir() {
		host.TeXInputs = append(slices.Clip(host.TeXInputs), own) // a whole file reads from its own folder
	}
	return host, nil
}

// folder is where a figure with no paper looks for its files.
func (r *Request) folder(p *project.Project) string {
	if info, err := os.Stat(r.Origin); err == nil && !info.IsDir() {
		return filepath.Dir(r.Origin)
	}
	return cmp.Or(r.Origin, p.Root)
}

// plainPaper stands in for a paper: the pasted file's class, or an article.
func plainPaper(p *project.Project, r Request, code *paste) *paper {
	class, options := code.class.Name, code.class.Options
	if class == "" || class == "subfiles" || code.standalone() {
		class, options = "article", code.options(typeSizes...)
	}
	engine := cmp.Or(document.Engine(r.Engine), document.InferEngine(r.Preamble+"\n"+r.Code))
	return &paper{
		Document: document.Document{Root: filepath.Join(r.folder(p), "galley-plain.tex"), Engine: engine, EngineGuessed: r.Engine == ""},
		project:  p, name: class, standIn: true,
		root: latex.Parse(`\documentclass[` + options + `]{` + class + "}\n\\begin{document}"),
	}
}

// fallback stands in for a paper whose preamble stops. It keeps the paper's
// folder and engine, and the usual drawing packages that the paper loads.
func (h *paper) fallback() *paper {
	drawing := []string{"amsmath", "amssymb", "array", "booktabs", "circuitikz", "forest", "graphicx", "mathtools",
		"multirow", "pgfplots", "subcaption", "tabularx", "tikz", "tikz-cd", "xcolor"}
	text := "\\documentclass{article}\n"
	var libraries string
	for _, file := range h.preamble() {
		for _, load := range file.Packages() {
			if slices.Contains(drawing, load.Name) {
				text += `\usepackage{` + load.Name + "}\n"
			}
		}
		for _, library := range file.Libraries() {
			libraries += `\ifdefined\` + library.Command + `\` + library.Command + `{` + library.Name + "}\\fi\n"
		}
	}
	plain := &paper{Document: h.Document, project: h.project, name: "article", standIn: true, root: latex.Parse(text + libraries + `\begin{document}`)}
	plain.Root = filepath.Join(h.dir(), "galley-plain.tex")
	return plain
}

func (h *paper) dir() string { return filepath.Dir(h.Root) }

// preambleFiles lists a file and all that it inputs before the body.
func preambleFiles(file *document.File) []*document.File {
	files := []*document.File{file}
	for _, read := range file.Reads {
		if read.First && read.Kind == document.Text && !read.File.InBody {
			files = append(files, preambleFiles(read.File)...)
		}
	}
	return files
}

// preamble gives the parts of the paper's preamble.
func (h *paper) preamble() []*latex.File {
	if h.parts == nil {
		h.parts = []*latex.File{latex.Parse(h.root.Text(h.root.Preamble()))}
		for _, file := range h.inputs {
			if file.Parent != nil {
				h.parts = append(h.parts, latex.Parse(file.Text(file.Preamble())))
			}
		}
	}
	return h.parts
}

// frontMatter gives the start of the paper's body, as far as it sets things up:
// the title, after which many classes change to two columns, and definitions.
// onlyTitle says that a paper that has its columns already can do without it.
func (h *paper) frontMatter() (file *document.File, front latex.Span, onlyTitle bool) {
	for _, file := range h.inputs {
		if body, begins := file.Document(); begins {
			end, onlyTitle := setUpEnd(file, body.Body, 0)
			return file, latex.Span{From: body.Body.From, To: max(end, body.Body.From)}, onlyTitle
		}
	}
	return nil, latex.Span{}, false
}

// setUpEnd finds the end of the last command before the text proper that
// changes the layout or defines something.
func setUpEnd(file *document.File, within latex.Span, depth int) (end int, onlyTitle bool) {
	onlyTitle = true
	for c := range outermost(file.File, within) {
		switch c.Name {
		case "part", "chapter", "section", "include", "frame", "tableofcontents", "appendix", "bibliography":
			return end, onlyTitle
		case "maketitle":
			end = c.To
		case "twocolumn", "onecolumn", "twocolumngrid", "onecolumngrid", "newgeometry", "graphicspath", "definecolor", "colorlet",
			"tikzset", "pgfplotsset", "usetikzlibrary", "usepgfplotslibrary":
			end, onlyTitle = c.End(), false
		case "begin":
			switch env := startingAt(file.Environments(), c.From); env.Name {
			case "frontmatter":
				end = env.To
			case "frame":
				return end, onlyTitle
			}
		case "input":
			read := startingAt(file.Reads, c.From)
			if depth > 0 || read.File == nil {
				continue
			}
			if len(read.File.Sections()) > 0 {
				return end, onlyTitle
			}
			if innerEnd, title := setUpEnd(read.File, latex.Span{To: len(read.File.Src)}, 1); innerEnd > 0 {
				end, onlyTitle = read.To, onlyTitle && title
			}
		default:
			if macro := startingAt(file.Macros(), c.From); macro.To > 0 {
				end, onlyTitle = macro.To, false
			}
		}
	}
	return end, onlyTitle
}

// startingAt gives the one of a file's environments, macros or reads that begins at an offset, or a zero one.
func startingAt[T interface{ Start() int }](list []T, from int) (found T) {
	if at, ok := slices.BinarySearchFunc(list, from, func(item T, from int) int { return item.Start() - from }); ok {
		return list[at]
	}
	return found
}

// outermost walks the commands of a span that are in no braces and in no
// environment that begins there.
func outermost(file *latex.File, within latex.Span) iter.Seq[latex.Command] {
	return func(yield func(latex.Command) bool) {
		for i := file.TokenAt(within.From); i < len(file.Tokens) && file.Tokens[i].From < within.To; i++ {
			switch token := file.Tokens[i]; token.Kind {
			case latex.Open:
				i = max(i, file.Partner(i))
			case latex.Control:
				if !yield(file.CommandAt(i)) {
					return
				}
				if env := startingAt(file.Environments(), token.From); env.Closed {
					i = file.TokenAt(env.To - 1)
				}
			}
		}
	}
}
